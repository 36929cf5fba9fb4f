//! Diagnostics in the form of the peers' `validate -json`, with `code`, `related` and `fix` added.

use serde::Serialize;
use subsoil_config::secret::redact;
use subsoil_syntax::{Diagnostic, Sources, Span};

use super::quotation::Quotation;

#[derive(Serialize)]
pub struct Validation {
    format_version: &'static str,
    valid: bool,
    error_count: usize,
    warning_count: usize,
    diagnostics: Vec<Entry>,
    /// Those in use whose schema was not at hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked_providers: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Entry {
    severity: &'static str,
    code: &'static str,
    summary: String,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<Snippet>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Fix>,
}

#[derive(Serialize)]
struct Range {
    filename: String,
    start: Position,
    end: Position,
}

#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
    byte: u32,
}

#[derive(Serialize)]
struct Snippet {
    context: Option<String>,
    code: String,
    start_line: usize,
    highlight_start_offset: usize,
    highlight_end_offset: usize,
    /// The peers list the values of references here. Ours are in the message.
    values: [(); 0],
}

#[derive(Serialize)]
struct Related {
    message: String,
    range: Range,
}

#[derive(Serialize)]
struct Fix {
    title: String,
    safe: bool,
    edits: Vec<Edit>,
}

#[derive(Serialize)]
struct Edit {
    range: Range,
    replacement: String,
}

impl Validation {
    pub fn new(sources: &Sources, diagnostics: &[Diagnostic]) -> Self {
        let error_count = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        Self {
            format_version: "1.0",
            valid: error_count == 0,
            error_count,
            unchecked_providers: None,
            warning_count: diagnostics.len() - error_count,
            diagnostics: diagnostics
                .iter()
                .map(|diagnostic| Entry::new(sources, diagnostic))
                .collect(),
        }
    }
}

impl Entry {
    fn new(sources: &Sources, diagnostic: &Diagnostic) -> Self {
        let range = |span| Range::new(sources, span);
        let paragraphs = [Some(&diagnostic.detail), diagnostic.help.as_ref()].into_iter().flatten();
        let detail = Vec::from_iter(paragraphs.map(String::as_str).filter(|text| !text.is_empty()))
            .join("\n\n");
        let related = diagnostic.labels.iter().map(|label| Related {
            message: redact(&label.message).into(),
            range: range(label.span),
        });
        Self {
            severity: if diagnostic.is_error() { "error" } else { "warning" },
            code: diagnostic.code.name,
            summary: redact(&diagnostic.summary).into(),
            detail: redact(&detail).into(),
            range: diagnostic.span.map(range),
            snippet: diagnostic.span.and_then(|span| Snippet::new(sources, span)),
            related: related.collect(),
            fix: diagnostic.fix.as_ref().map(|fix| Fix {
                title: redact(&fix.title).into(),
                safe: fix.safe,
                edits: fix
                    .edits
                    .iter()
                    .map(|edit| Edit {
                        range: range(edit.span),
                        replacement: edit.replacement.clone(),
                    })
                    .collect(),
            }),
        }
    }
}

impl Range {
    fn new(sources: &Sources, span: Span) -> Self {
        let file = sources.get(span.file);
        let position = |byte| {
            let subsoil_syntax::Position { line, column } = file.position(byte);
            Position { line, column, byte }
        };
        Self {
            filename: file.path().to_string_lossy().into(),
            start: position(span.start),
            end: position(span.end),
        }
    }
}

impl Snippet {
    fn new(sources: &Sources, span: Span) -> Option<Self> {
        let file = sources.get(span.file);
        let first = file.line(span.start);
        let quotation = Quotation::new(&file, first..=file.line(span.end))?;
        let highlight = quotation.range(span);
        // In formatted text, the enclosing block starts at the last line that is not indented.
        let mut lines = (1..=first).rev().map(|line| &file.text()[file.line_range(line)]);
        let header = lines
            .find(|line| line.starts_with(|first: char| first.is_alphabetic() || first == '}'));
        let header = header
            .and_then(|line| line.split_once('{'))
            .filter(|(header, _)| !header.contains('='));
        Some(Self {
            context: header.map(|(header, _)| header.trim_end().to_owned()),
            code: quotation.text,
            start_line: first,
            highlight_start_offset: highlight.start,
            highlight_end_offset: highlight.end,
            values: [],
        })
    }
}
