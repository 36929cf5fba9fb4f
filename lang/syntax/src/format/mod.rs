//! The canonical format: byte for byte that of the peers, except where theirs destroys text.
//!
//! `rewrite` modernises a few constructs, and `layout` then changes only the spaces between tokens.

mod layout;
mod rewrite;

pub use layout::layout;
pub use rewrite::quoted;

use crate::SourceFile;
use crate::ast::Body;
use crate::lexer::lex;

/// The canonical form of a native file that parsed, without diagnostics, into `body`.
pub fn format(file: &SourceFile, body: &Body) -> Vec<u8> {
    let tokens = lex(file).tokens;
    let edits = rewrite::edits(file, &tokens, body);
    if edits.is_empty() { layout::arrange(file, &tokens) } else { layout(&file.edited(&edits)) }
}
