//! Makes half-typed text parse, so that completion can read the tree around the cursor.
//!
//! The word at the cursor gives way to a placeholder, followed by whatever the grammar still
//! wants. Offsets before the placeholder stay as they are.

use std::ops::Range;
use std::sync::Arc;

use subsoil_config::{File, FileKind};
use subsoil_syntax::ast::ExprKind;
use subsoil_syntax::{Edit, Span};

use crate::trail::Trail;

const PLACEHOLDER: &str = "_";

/// What may be missing: nothing, a value, the rest of a conditional or a `for`, or a closer.
const ENDINGS: [&str; 8] = ["", " = 0", " : 0", " => 0", " : 0 => 0", "}\"", "}", " {}"];

pub(super) fn around(file: &File, kind: FileKind, word: Span) -> Option<File> {
    let region = region(file, word);
    let attempt = |replaced: Span, replacement: String| {
        let (source, end) = (&file.source, file.source.text().len());
        let edits = [
            Edit { span: source.span(0..region.start), replacement: " ".repeat(region.start) },
            Edit { span: replaced, replacement },
            Edit { span: source.span(region.end..end), replacement: "\n".to_owned() },
        ];
        let repaired = File::parse(Arc::new(source.edited(&edits)), kind);
        let trail = Trail::find(&repaired.body, word.start);
        let is_whole = trail.expr().is_none_or(|expr| expr.kind != ExprKind::Error);
        (trail.header.is_some() || trail.attribute.is_some() && is_whole).then_some(repaired)
    };
    ENDINGS.iter().find_map(|ending| attempt(word, format!("{PLACEHOLDER}{ending}"))).or_else(
        || {
            // The mistake is elsewhere in the value, so only the reference at the cursor is kept.
            let value = Trail::find(&file.body, word.start).attribute?.value.span;
            let before = file.source.text().get(value.start as usize..word.start as usize)?;
            let in_reference = |c: char| c.is_alphanumeric() || "_-.[]*".contains(c);
            let dropped = before.trim_end_matches(in_reference).len();
            let kept = format!("{}{}{PLACEHOLDER}", " ".repeat(dropped), &before[dropped..]);
            let replaced = Span { end: value.end.clamp(word.end, region.end as u32), ..value };
            (region.start <= replaced.start as usize).then(|| attempt(replaced, kept))?
        },
    )
}

/// The top-level block that holds `word`, up to the next one. No more needs parsing again.
fn region(file: &File, word: Span) -> Range<usize> {
    let blocks = if file.body.json { &[][..] } else { &file.body.blocks };
    let starts = || blocks.iter().map(|block| block.header.start as usize);
    let start = starts().rfind(|&start| start <= word.start as usize);
    let end = starts().find(|&start| start > word.end as usize);
    start.unwrap_or(0)..end.unwrap_or(file.source.text().len())
}
