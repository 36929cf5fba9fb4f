//! SARIF 2.1.0, as code scanning services read it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use subsoil_syntax::{Code, Severity};

use super::records::{Place, Record};
use super::severity_name;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(records: &[Record]) -> Value {
    let codes = BTreeMap::from_iter(records.iter().map(|record| (record.code.name, record.code)));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "subsoil",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(codes.into_values().map(rule)),
            } },
            "columnKind": "utf16CodeUnits",
            "results": Vec::from_iter(records.iter().map(result)),
        }],
    })
}

fn rule(code: &Code) -> Value {
    let markdown = code.markdown();
    json!({
        "id": code.name,
        "shortDescription": { "text": code.headline() },
        "help": { "text": markdown, "markdown": markdown },
    })
}

fn result(record: &Record) -> Value {
    json!({
        "ruleId": record.code.name,
        "level": if record.severity == Severity::Notice { "note" } else { severity_name(record.severity) },
        // Even in plain text, SARIF reads `[text](target)` as a link.
        "message": { "text": record.message.replace("](", "\\](") },
        "locations": Vec::from_iter(record.place.iter().map(location)),
    })
}

fn location(place: &Place) -> Value {
    let path = utf8_percent_encode(place.path.trim_start_matches('/'), NOT_IN_PATH);
    let scheme = if place.is_absolute() { "file:///" } else { "" };
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": format!("{scheme}{path}") },
        "region": {
            "startLine": place.start.line,
            "startColumn": place.utf16[0],
            "endLine": place.end.line,
            "endColumn": place.utf16[1],
        },
    } })
}
