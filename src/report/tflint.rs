//! Findings in the form of `tflint --format json`.

use std::path::Path;

use serde_json::{Value, json};
use subsoil_lint::{Rule, is_verdict};
use subsoil_syntax::{Position, Severity};

use super::formats::level;
use super::records::{Place, Record};

pub fn tflint_json(records: impl Iterator<Item = Record>) -> String {
    let (mut issues, mut errors) = (Vec::new(), Vec::new());
    for record in records {
        let range = record.place.as_ref().map(|place| range(place, &record));
        if is_verdict(record.code) {
            // A rule's message is TFLint's, and a policy's is in its detail.
            let is_rule = Rule::of(record.code).is_some();
            issues.push(json!({
                "rule": { "name": record.code.name, "severity": level(record.severity), "link": "" },
                "message": if is_rule { &record.summary } else { &record.message },
                "range": range,
                "callers": [],
                "fixable": record.fixable,
                "fixed": record.fixed,
            }));
        } else if record.severity == Severity::Error {
            errors.push(json!({
                "summary": record.summary,
                "message": record.message,
                "severity": "error",
                "range": range,
            }));
        }
    }
    format!("{}\n", json!({ "issues": issues, "errors": errors }))
}

fn range(place: &Place, record: &Record) -> Value {
    // Where no file is the natural home of `required_version`, TFLint names one with no position.
    let nowhere =
        record.code.name == "terraform_required_version" && !Path::new(&place.path).exists();
    let position = |Position { line, column }| match nowhere {
        true => json!({ "line": 0, "column": 0 }),
        false => json!({ "line": line, "column": column }),
    };
    json!({ "filename": place.path, "start": position(place.start), "end": position(place.end) })
}
