//! The formats that CI systems read. Each escapes users' text in its own way.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subsoil_syntax::Severity;

use super::records::Record;
use super::{sarif, severity_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[value(alias = "default")]
    Text,
    /// One line for each finding
    Compact,
    Json,
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// GitLab code quality
    Gitlab,
    Junit,
    Checkstyle,
}

impl Format {
    /// `None` for text and JSON, which each command has its own form of.
    pub fn render(self, records: impl Iterator<Item = Record>) -> Option<String> {
        let render: fn(&[Record]) -> String = match self {
            Self::Text | Self::Json => return None,
            Self::Compact => |records| records.iter().map(compact).collect(),
            Self::Github => |records| records.iter().map(github).collect(),
            Self::Sarif => |records| format!("{:#}\n", sarif::log(records)),
            Self::Gitlab => |records| format!("{:#}\n", gitlab(records)),
            Self::Junit => junit,
            Self::Checkstyle => checkstyle,
        };
        Some(render(&Vec::from_iter(records)))
    }
}

/// As TFLint writes it, for the problem matchers that expect that.
fn compact(record: &Record) -> String {
    let ((path, line, column), severity) = (record.start(), record.severity);
    let path = path.replace(char::is_control, "?");
    format!("{path}:{line}:{column}: {severity:?} - {} ({})\n", record.summary, record.code.name)
}

fn github(record: &Record) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let mut out = format!("::{} title={}", severity_name(record.severity), record.code.name);
    if let Some(place) = &record.place {
        let (file, start, end) =
            (data(&place.path).replace(':', "%3A").replace(',', "%2C"), place.start, place.end);
        _ = write!(out, ",file={file},line={},endLine={}", start.line, end.line);
        // GitHub takes columns only within one line.
        if start.line == end.line {
            _ = write!(out, ",col={},endColumn={}", start.column, end.column);
        }
    }
    format!("{out}::{}\n", data(&record.message))
}

fn gitlab(records: &[Record]) -> Value {
    let mut repeats = HashMap::new();
    let issue = |record: &Record| {
        let (path, line, _) = record.start();
        // Without the line, so that a finding keeps its identity when text is added above it.
        let identity = format!("{path}\0{}\0{}", record.code.name, record.summary);
        let repeat = *repeats.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(0);
        json!({
            "description": record.summary,
            "check_name": record.code.name,
            "fingerprint": hex::encode(Sha256::digest(format!("{identity}\0{repeat}"))),
            "severity": match record.severity {
                Severity::Error => "major",
                Severity::Warning => "minor",
                Severity::Notice => "info",
            },
            "location": { "path": path, "lines": { "begin": line } },
        })
    };
    records.iter().map(issue).collect()
}

/// TFLint's and Checkstyle's name for a severity.
pub(super) fn level(severity: Severity) -> &'static str {
    if severity == Severity::Notice { "info" } else { severity_name(severity) }
}

const XML_DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";

fn checkstyle(records: &[Record]) -> String {
    let mut out = format!("{XML_DECLARATION}\n<checkstyle version=\"4.3\">\n");
    for file in records.chunk_by(|a, b| a.start().0 == b.start().0) {
        _ = writeln!(out, "  <file name=\"{}\">", xml(file[0].start().0));
        for record in file {
            let ((_, line, column), code) = (record.start(), record.code.name);
            let (severity, message) = (level(record.severity), xml(&record.message));
            _ = writeln!(
                out,
                "    <error source=\"{code}\" line=\"{line}\" column=\"{column}\" \
                 severity=\"{severity}\" message=\"{message}\" rule=\"{code}\"/>"
            );
        }
        out += "  </file>\n";
    }
    out + "</checkstyle>\n"
}

fn junit(records: &[Record]) -> String {
    let count = records.len();
    let mut out = format!(
        "{XML_DECLARATION}\n<testsuites>\n  \
         <testsuite name=\"subsoil\" tests=\"{count}\" failures=\"{count}\" time=\"0\">\n"
    );
    for record in records {
        let ((path, line, column), severity) = (record.start(), record.severity);
        let (path, code) = (xml(path), record.code.name);
        let (summary, message) = (xml(&record.summary), xml(&record.message));
        // Viewers merge test cases that have one name, so the name holds the position.
        _ = writeln!(
            out,
            "    <testcase classname=\"{path}\" name=\"{code} at {line}:{column}\" time=\"0\">\n      \
             <failure message=\"{path}:{line}:{column}: {summary}\" type=\"{severity:?}\">{message}</failure>\n    \
             </testcase>"
        );
    }
    out + "  </testsuite>\n</testsuites>\n"
}

/// Text for an attribute or an element. XML has no way to write most control characters.
fn xml(text: &str) -> String {
    let escape = |character| match character {
        '&' | '<' | '>' | '"' | '\n' | '\t' => format!("&#{};", u32::from(character)),
        ..' ' | '\u{fffe}' | '\u{ffff}' => "?".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
