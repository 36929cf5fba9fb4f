//! `diff` and `graph -target` against what OpenTofu plans: as recorded, and as it runs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::*;
use crate::support::real_mirror;

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Change {
    id: String,
    before: Files,
    after: Files,
    destroyed: BTreeSet<String>,
    renamed: bool,
}

#[derive(Deserialize)]
struct Targeting {
    id: String,
    files: Files,
    target: String,
    planned: BTreeSet<String>,
}

fn cases<T: DeserializeOwned>(lines: &str) -> impl Iterator<Item = T> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn changes() -> impl Iterator<Item = Change> {
    cases(include_str!("../../../fixtures/changes.jsonl"))
}

fn targetings() -> impl Iterator<Item = Targeting> {
    cases(include_str!("../../../fixtures/targets.jsonl"))
}

fn borrowed(files: &Files) -> Vec<(&str, &str)> {
    files.iter().map(|(path, text)| (&**path, &**text)).collect()
}

fn edit(project: &Sandbox, files: &Files) {
    files.iter().for_each(|(path, text)| _ = project.write(path, text));
}

fn diff(project: &Sandbox, flags: &[&str]) -> BTreeSet<String> {
    let report = project.run(&[&["diff", "-json", "-dialect=opentofu"], flags].concat()).json();
    column(&report["destroyed"], "address").into_iter().map(String::from).collect()
}

fn pulled_in(project: &Sandbox, target: &str) -> BTreeSet<String> {
    let report = project.run(&["graph", "-json", "-target", target]).succeeds().json();
    let live =
        report["resources"].as_array().unwrap().iter().filter(|each| each["dormant"] == false);
    live.map(|each| each["address"].as_str().unwrap().to_owned()).collect()
}

fn without_keys(addresses: &BTreeSet<String>) -> BTreeSet<String> {
    addresses.iter().map(|address| address.split(['[', ']']).step_by(2).collect()).collect()
}

/// The instances that plan takes this action on.
fn plan(project: &Sandbox, action: &str, flags: &[&str]) -> BTreeSet<String> {
    let planned = project.run_program("tofu", &[&["plan", "-json"], flags].concat()).succeeds();
    let messages = cases::<Value>(&planned.stdout);
    let changes = messages
        .filter(|each| each["type"] == "planned_change" && each["change"]["action"] == action);
    changes.map(|each| each["change"]["resource"]["addr"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn diff_names_what_plan_was_seen_to_destroy() {
    let failures = changes().filter_map(|case| {
        let (project, _) = committed(&borrowed(&case.before));
        edit(&project, &case.after);
        let (named, said, left) =
            (diff(&project, &[]), diff(&project, &["-write"]), diff(&project, &[]));
        let expected = if case.renamed { BTreeSet::new() } else { case.destroyed.clone() };
        let is_right = named == case.destroyed && said == expected && left == expected;
        (!is_right).then(|| format!("{}: {named:?}, then {said:?} and {left:?}", case.id))
    });
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
fn graph_names_what_plan_was_seen_to_target() {
    let failures = targetings().filter_map(|case| {
        let named = pulled_in(&Sandbox::with(&borrowed(&case.files)), &case.target);
        (named != without_keys(&case.planned)).then(|| format!("{}: {named:?}", case.id))
    });
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
#[ignore = "needs tofu"]
fn diff_names_what_plan_destroys_before_and_after_writing() {
    for case in changes() {
        let (project, _) = committed(&borrowed(&case.before));
        project.run(&["get"]).succeeds();
        project.run_program("tofu", &["apply", "-auto-approve"]).succeeds();
        edit(&project, &case.after);
        project.run(&["get"]).succeeds();
        assert_eq!(diff(&project, &[]), plan(&project, "delete", &[]), "{}", case.id);
        if case.renamed {
            diff(&project, &["-write"]);
            assert_eq!(plan(&project, "delete", &[]), BTreeSet::new(), "{}", case.id);
        }
    }
}

#[test]
#[ignore = "needs tofu and the tls provider"]
fn graph_names_what_plan_targets() {
    let mirror = format!("-plugin-dir={}", real_mirror().display());
    for case in targetings() {
        let project = Sandbox::with(&borrowed(&case.files));
        project.run_program("tofu", &["init", &mirror]).succeeds();
        let planned = plan(&project, "create", &["-target", &case.target]);
        assert_eq!(pulled_in(&project, &case.target), without_keys(&planned), "{}", case.id);
    }
}
