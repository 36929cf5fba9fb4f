//! Views of diagnostics, and the streams that they are written to.

mod formats;
mod json;
pub mod markdown;
mod quotation;
mod records;
mod sarif;
mod terminal;
mod tflint;

use std::io::{IsTerminal, Write};

use subsoil_syntax::{Diagnostic, Severity};

pub use formats::Format;
pub use json::Validation;
pub use quotation::plain;
pub use records::Record;
pub use terminal::terminal;
pub use tflint::tflint_json;

/// Results go to standard output. Progress and complaints go to standard error.
#[derive(Debug, Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// A reader that has left, such as `head`, is no error. Any other failure ends the process.
    pub fn write(self, text: impl AsRef<[u8]>) {
        let send = |out: &mut dyn Write| out.write_all(text.as_ref()).and_then(|()| out.flush());
        let outcome = match self {
            Self::Stdout => send(&mut std::io::stdout().lock()),
            Self::Stderr => send(&mut std::io::stderr().lock()),
        };
        if let Err(error) = outcome
            && error.kind() != std::io::ErrorKind::BrokenPipe
        {
            _ = writeln!(std::io::stderr(), "Error: Cannot write the output: {error}");
            std::process::exit(1);
        }
    }

    pub fn write_json(self, value: &impl serde::Serialize) {
        let text = serde_json::to_string_pretty(value).expect("reports have only string keys");
        self.write(text + "\n");
    }

    pub fn wants_color(self) -> bool {
        let is_terminal = match self {
            Self::Stdout => std::io::stdout().is_terminal(),
            Self::Stderr => std::io::stderr().is_terminal(),
        };
        is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Notice => "notice",
    }
}

/// Such as `2 errors and 1 warning`.
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let counts =
        [Severity::Error, Severity::Warning, Severity::Notice].into_iter().filter_map(|severity| {
            let count =
                diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
            (count > 0).then(|| self::count(count, severity_name(severity)))
        });
    match &Vec::from_iter(counts)[..] {
        [errors, warnings, notices] => format!("{errors}, {warnings} and {notices}"),
        fewer => fewer.join(" and "),
    }
}

/// Such as `1 file` or `2 files`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Aligned columns under a heading, or nothing if there are no rows.
pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows = rows.map(|row| row.map(|cell| plain(&cell).replace('\n', " ")));
    let rows = Vec::from_iter([heading.map(str::to_owned)].into_iter().chain(rows));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or_default().min(200));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        String::from_iter(cells).trim_end().to_owned() + "\n"
    };
    rows.iter().filter(|_| rows.len() > 1).map(line).collect()
}
