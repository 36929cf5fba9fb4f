//! HCL's native and JSON syntax, source files and diagnostics.
//!
//! Text passes through three stages: [`lexer`] cuts it into tokens, `brackets` drops the
//! newlines that mean nothing and closes what was left open, and `parser` builds the [`ast`].
//! Broken text still gives a tree. This crate knows nothing about Terraform's blocks or values.

pub mod ast;
mod brackets;
pub mod codes;
mod diagnostic;
pub mod format;
pub mod json;
pub mod lexer;
mod parser;
mod source;
pub mod suggest;
mod token;

pub use diagnostic::{Code, Diagnostic, Edit, Finding, Fix, Label, Severity};
pub use parser::{Parsed, parse, parse_expression, parse_quoted, parse_template};
pub use source::{FileId, Position, SourceFile, Sources, Span};
pub use token::{Token, TokenKind};

/// How deeply brackets, operators and template directives may nest, taken together.
pub const MAX_NESTING: usize = 1000;
