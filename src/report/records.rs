//! Findings as the formats for other programs need them: placed, and with no secret.

use std::path::Path;

use subsoil_lint::fix::Round;
use subsoil_syntax::{Code, Diagnostic, Position, Severity, SourceFile, Span};

use super::quotation::plain;

pub struct Record {
    pub code: &'static Code,
    pub severity: Severity,
    /// One line.
    pub summary: String,
    /// The summary, then the detail and the help on lines of their own.
    pub message: String,
    pub place: Option<Place>,
    pub fixable: bool,
    pub fixed: bool,
}

pub struct Place {
    /// With forward slashes.
    pub path: String,
    pub start: Position,
    pub end: Position,
    /// The two columns in UTF-16 code units.
    pub utf16: [usize; 2],
}

impl Record {
    pub fn all(round: &Round, fixed: bool) -> impl Iterator<Item = Self> {
        round.diagnostics.iter().map(move |diagnostic: &Diagnostic| {
            let paragraphs =
                [&diagnostic.summary, &diagnostic.detail].into_iter().chain(&diagnostic.help);
            let paragraphs = paragraphs.filter(|text| !text.is_empty()).map(|text| plain(text));
            Self {
                code: diagnostic.code,
                severity: diagnostic.severity,
                summary: plain(&diagnostic.summary).replace('\n', " "),
                message: Vec::from_iter(paragraphs).join("\n"),
                place: diagnostic
                    .span
                    .map(|span| Place::new(&round.workspace.sources.get(span.file), span)),
                fixable: diagnostic.fix.as_ref().is_some_and(|fix| fix.safe),
                fixed,
            }
        })
    }

    /// The file, line and column, for formats that must have them.
    pub fn start(&self) -> (&str, usize, usize) {
        self.place
            .as_ref()
            .map_or((".", 1, 1), |place| (&place.path, place.start.line, place.start.column))
    }
}

impl Place {
    fn new(file: &SourceFile, span: Span) -> Self {
        let utf16 = |offset: u32| {
            let before = file.text().get(file.line_range(file.line(offset)).start..offset as usize);
            before.unwrap_or_default().encode_utf16().count() + 1
        };
        Self {
            path: file.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            start: file.position(span.start),
            end: file.position(span.end),
            utf16: [span.start, span.end].map(utf16),
        }
    }

    pub fn is_absolute(&self) -> bool {
        Path::new(&self.path).is_absolute()
    }
}
