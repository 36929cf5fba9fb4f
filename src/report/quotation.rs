//! Source text as a report may quote it: with no secrets and no control characters.

use std::ops::{Range, RangeInclusive};

use subsoil_config::secret;
use subsoil_syntax::{SourceFile, Span};

/// Whole lines of a file, at their own offsets.
pub struct Quotation {
    pub text: String,
    /// The offset in the file at which `text` starts.
    pub start: usize,
    pub first_line: usize,
}

impl Quotation {
    /// Longer lines, such as those of minified JSON, are not quoted.
    const LONGEST_LINE: usize = 1000;

    pub fn new(file: &SourceFile, lines: RangeInclusive<usize>) -> Option<Self> {
        let (first_line, last_line) =
            (*lines.start().max(&1), *lines.end().min(&file.line_starts().len()));
        if (first_line..=last_line).any(|line| file.line_range(line).len() > Self::LONGEST_LINE) {
            return None;
        }
        let start = file.line_range(first_line).start;
        let written = &file.text()[start..file.line_range(last_line).end];
        let within = |span: Span| {
            span.range().start.saturating_sub(start)..span.range().end.saturating_sub(start)
        };
        let mut hidden = secret::find(written);
        hidden.extend(
            file.concealed()
                .into_iter()
                .map(within)
                .filter(|range| range.end > 0 && range.start < written.len()),
        );

        let mut text = String::with_capacity(written.len());
        for (at, character) in written.char_indices() {
            let stand_in = match character {
                '\n' | '\t' => None,
                '\r' if written[at..].starts_with("\r\n") => None,
                _ if hidden.iter().any(|range| range.contains(&at)) => Some('*'),
                _ => character.is_control().then_some('?'),
            };
            match stand_in {
                Some(stand_in) => text.extend(std::iter::repeat_n(stand_in, character.len_utf8())),
                None => text.push(character),
            }
        }
        Some(Self { text, start, first_line })
    }

    /// The part of `span` that is quoted, as a range of `text`.
    pub fn range(&self, span: Span) -> Range<usize> {
        let within = |offset: u32| {
            self.text.floor_char_boundary((offset as usize).saturating_sub(self.start))
        };
        within(span.start)..within(span.end)
    }
}

/// A message with no secret, and with nothing that a terminal would obey.
pub fn plain(message: &str) -> String {
    secret::redact(message)
        .replace(|character: char| character.is_control() && character != '\n', "?")
}
