//! Diagnostics for people. miette draws the quotations.

use std::fmt::Write;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};
use subsoil_syntax::{Diagnostic, Severity, Sources, Span};

use super::quotation::{Quotation, plain};

/// Of a longer span, only this many lines are shown.
const MOST_LINES: usize = 6;

pub fn terminal(sources: &Sources, diagnostics: &[Diagnostic], color: bool) -> String {
    let mut out = String::new();
    for diagnostic in diagnostics {
        render(sources, diagnostic, color, &mut out).expect("writing to a string cannot fail");
    }
    out
}

fn render(
    sources: &Sources,
    diagnostic: &Diagnostic,
    color: bool,
    out: &mut String,
) -> std::fmt::Result {
    let paint = |style: &str, text: &str| {
        if color { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let (style, title) = match diagnostic.severity {
        Severity::Error => ("1;31", "Error:"),
        Severity::Warning => ("1;33", "Warning:"),
        Severity::Notice => ("1;36", "Notice:"),
    };
    let (summary, code) = (plain(&diagnostic.summary), format!("[{}]", diagnostic.code.name));
    writeln!(out, "{} {} {}", paint(style, title), paint("1", &summary), paint("2", &code))?;

    let primary = diagnostic.span.map(|span| (span, None));
    let labels = diagnostic.labels.iter().map(|label| (label.span, Some(plain(&label.message))));
    let places: Vec<_> = primary.into_iter().chain(labels).collect();
    let line = |span: Span| sources.get(span.file).line(span.start);
    for near in
        places.chunk_by(|(a, _), (b, _)| a.file == b.file && line(*a).abs_diff(line(*b)) <= 3)
    {
        quote(sources, near, color, out)?;
    }

    for line in plain(&diagnostic.detail).lines() {
        writeln!(out, "  {line}")?;
    }
    if let Some(help) = &diagnostic.help {
        writeln!(out, "  {} {}", paint("36", "help:"), plain(help).replace('\n', "\n        "))?;
    }
    writeln!(out)
}

/// Draws places that lie close together in one file.
fn quote(
    sources: &Sources,
    places: &[(Span, Option<String>)],
    color: bool,
    out: &mut String,
) -> std::fmt::Result {
    let file = sources.get(places[0].0.file);
    let name = plain(&file.path().to_string_lossy());
    // A place at the very end is shown on the last line that has text.
    let end = file.text().trim_end().len() as u32;
    let shown = |span: Span| {
        let start = span.start.min(end);
        let (first, last) = (file.line(start), file.line(span.end.min(end)));
        let cut = if last - first < MOST_LINES {
            span.end.min(end)
        } else {
            file.line_range(first).end as u32
        };
        Span { start, end: cut.max(start), ..span }
    };
    let lines = || {
        places
            .iter()
            .flat_map(|(span, _)| [shown(*span).start, shown(*span).end])
            .map(|at| file.line(at))
    };
    let Some(quotation) =
        Quotation::new(&file, lines().min().unwrap_or(1)..=lines().max().unwrap_or(1))
    else {
        return places.iter().try_for_each(|(span, message)| {
            let position = file.position(span.start);
            writeln!(
                out,
                "  {name}:{}:{} {}",
                position.line,
                position.column,
                message.as_deref().unwrap_or_default()
            )
        });
    };
    let mut labels: Vec<_> = places
        .iter()
        .map(|(span, message)| {
            LabeledSpan::new_with_span(message.clone(), quotation.range(shown(*span)))
        })
        .collect();
    labels[0] = LabeledSpan::new_primary_with_span(places[0].1.clone(), *labels[0].inner());
    let snippet = Snippet { name, quotation, labels };

    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let mut drawn = String::new();
    GraphicalReportHandler::new_themed(theme)
        .with_links(false)
        .with_context_lines(1)
        .render_report(&mut drawn, &snippet)?;
    // The first line is miette's own headline.
    drawn
        .lines()
        .skip_while(|line| !line.contains('╭'))
        .try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

#[derive(thiserror::Error)]
#[error("")]
struct Snippet {
    name: String,
    quotation: Quotation,
    labels: Vec<LabeledSpan>,
}

impl std::fmt::Debug for Snippet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.labels.fmt(formatter)
    }
}

impl miette::Diagnostic for Snippet {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl SourceCode for Snippet {
    /// With any context, gives the whole quotation. With none, miette only wants the position.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        context: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let Quotation { text, first_line, .. } = &self.quotation;
        let before = if context == 0 { text.get(..span.offset()).unwrap_or_default() } else { "" };
        let line = first_line - 1 + before.matches('\n').count();
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        let (name, whole) = (self.name.clone(), (0, text.len()).into());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            text.as_bytes(),
            whole,
            line,
            column,
            text.lines().count(),
        )))
    }
}
