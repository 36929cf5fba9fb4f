//! The cases in `fixtures/`, whose format is in its README.

use std::collections::BTreeMap;

use base64::prelude::*;
use serde::Deserialize;

use crate::support::{Sandbox, real_mirror};

type Place = (Option<String>, Option<u64>);
type Texts = BTreeMap<String, String>;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Case {
    id: String,
    files: Texts,
    files_base64: Texts,
    providers: bool,
    args: Vec<String>,
    env: Texts,
    first_error: Vec<Option<Place>>,
    errors: Vec<Vec<Place>>,
    level: String,
    at: Vec<Place>,
    fixed: Texts,
}

#[derive(Debug)]
struct Found {
    errors: Vec<Place>,
    warnings: Vec<Place>,
}

/// Runs those of the cases that need `providers`, or those that do not, and lists the failures.
fn run(cases: &str, providers: bool, passes: fn(&Case, &Sandbox) -> Result<(), Found>) {
    let home = Sandbox::new();
    if providers {
        let mirror = format!(
            "provider_installation {{\n filesystem_mirror {{\n path = {:?}\n}}\n}}",
            real_mirror()
        );
        home.write(home.home().join(".terraformrc"), mirror);
    }
    let cases = cases.lines().map(|line| serde_json::from_str::<Case>(line).unwrap());
    let cases = Vec::from_iter(cases.filter(|case| case.providers == providers));
    assert!(cases.len() > 10);
    let failures = cases.iter().enumerate().filter_map(|(number, case)| {
        let mut project = home.sibling(&number.to_string());
        case.env.iter().for_each(|(name, value)| _ = project.env(name, value));
        case.files.iter().for_each(|(path, text)| _ = project.write(path, text));
        for (path, encoded) in &case.files_base64 {
            project.write(path, BASE64_STANDARD.decode(encoded).unwrap());
        }
        if providers {
            project.run(&["init"]);
        }
        passes(case, &project).err().map(|found| format!("{}: {found:?}", case.id))
    });
    let failures = Vec::from_iter(failures);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn validate(case: &Case, project: &Sandbox) -> Found {
    let args = Vec::from_iter(
        ["validate", "-json"].into_iter().chain(case.args.iter().map(String::as_str)),
    );
    let outcome = project.run(&args);
    let report = outcome.json();
    let places = |severity: &str| {
        let all = report["diagnostics"].as_array().unwrap().iter();
        let ranges = all.filter(|each| each["severity"] == severity).map(|each| &each["range"]);
        Vec::from_iter(ranges.map(|range| {
            (range["filename"].as_str().map(Into::into), range["start"]["line"].as_u64())
        }))
    };
    let found = Found { errors: places("error"), warnings: places("warning") };
    outcome.exits(i32::from(!found.errors.is_empty()));
    found
}

fn fails_first_where_a_peer_does(case: &Case, project: &Sandbox) -> Result<(), Found> {
    let found = validate(case, project);
    if case.first_error.contains(&found.errors.first().cloned()) { Ok(()) } else { Err(found) }
}

fn finds_all_that_a_peer_does(case: &Case, project: &Sandbox) -> Result<(), Found> {
    let found = validate(case, project);
    let agrees = |theirs: &Vec<Place>| {
        theirs.is_empty() == found.errors.is_empty()
            && theirs.iter().all(|place| place.0.is_none() || found.errors.contains(place))
    };
    if case.errors.iter().any(agrees) { Ok(()) } else { Err(found) }
}

fn foresees(case: &Case, project: &Sandbox) -> Result<(), Found> {
    let is_clean = |found: &Found| found.errors.is_empty() && found.warnings.is_empty();
    let is_placed = |places: &[Place]| places.iter().any(|place| case.at.contains(place));
    let found = validate(case, project);
    match case.level.as_str() {
        "error" if is_placed(&found.errors) => {}
        "warning" if is_placed(&found.warnings) && found.errors.is_empty() => {}
        "none" if is_clean(&found) => {}
        _ => return Err(found),
    }
    case.fixed.iter().for_each(|(path, text)| _ = project.write(path, text));
    let corrected = (!case.fixed.is_empty()).then(|| validate(case, project));
    corrected.filter(|found| !is_clean(found)).map_or(Ok(()), Err)
}

const VALIDATE: &str = include_str!("../../../fixtures/validate.jsonl");
const FORESIGHT: &str = include_str!("../../../fixtures/foresight.jsonl");

#[test]
fn syntax() {
    run(include_str!("../../../fixtures/syntax.jsonl"), false, fails_first_where_a_peer_does);
}

#[test]
fn what_the_peers_refuse() {
    run(VALIDATE, false, finds_all_that_a_peer_does);
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn what_the_peers_refuse_with_providers() {
    run(VALIDATE, true, finds_all_that_a_peer_does);
}

#[test]
fn foresight() {
    run(FORESIGHT, false, foresees);
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn foresight_with_providers() {
    run(FORESIGHT, true, foresees);
}
