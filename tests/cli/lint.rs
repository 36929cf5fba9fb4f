//! `subsoil lint` and `subsoil explain`

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Sandbox;

const VERSION: &str = "terraform {\n  required_version = \">= 1.5\"\n}\n";

/// Each issue of a JSON report as `rule file:line`.
fn issues(report: &Value) -> BTreeSet<String> {
    let describe = |issue: &Value| {
        let (rule, range) = (issue["rule"]["name"].as_str().unwrap(), &issue["range"]);
        format!("{rule} {}:{}", range["filename"].as_str().unwrap(), range["start"]["line"])
    };
    report["issues"].as_array().unwrap().iter().map(describe).collect()
}

/// The inputs are model-written. The results were recorded from TFLint 0.62.1.
#[test]
fn agrees_with_tflint() {
    for line in include_str!("../../fixtures/lint.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (id, project) = (&case["id"], Sandbox::new());
        for (path, text) in case["files"].as_object().unwrap() {
            project.write(path, text.as_str().unwrap());
        }
        let outcome = project.run(&["lint", "--format", "json"]);
        let mut found = issues(&outcome.json());
        found.retain(|issue| issue.starts_with("terraform_"));
        let expected = case["issues"].as_array().unwrap().iter();
        let expected = expected
            .map(|at| format!("{} {}:{}", at[0].as_str().unwrap(), at[1].as_str().unwrap(), at[2]));
        assert_eq!(found, expected.collect(), "{id}");
        assert_eq!(outcome.code.map(Value::from).as_ref(), Some(&case["exit"]), "{id}");

        if let Some(fixed) = case["fixed"].as_object() {
            project.run(&["lint", "--fix"]).exits(2);
            fixed.iter().for_each(|(path, text)| assert_eq!(&project.read(path), text, "{id}"));
        }
    }
}

#[test]
fn flags_choose_rules_and_the_exit_status() {
    let project = Sandbox::with(&[("main.tofu", "variable \"a\" {}\n"), ("versions.tf", VERSION)]);
    let (typed, unused) = ("terraform_typed_variables", "terraform_unused_declarations");
    let documented = "terraform_documented_variables";
    for (flags, code, rules) in [
        (&[][..], 2, &[typed, unused][..]),
        (&["--force"], 0, &[typed, unused]),
        (&["--only", documented, "--only", typed], 2, &[documented, typed]),
        (&["--enable-rule", documented, "--disable-rule", unused], 2, &[documented, typed]),
        (&["--only", documented, "--minimum-failure-severity=warning"], 0, &[documented]),
        (&["--filter", "v*.tf"], 0, &[]),
    ] {
        let report = project.run(&[&["lint", "-f", "json"], flags].concat()).exits(code).json();
        assert_eq!(
            issues(&report),
            rules.iter().map(|rule| format!("{rule} main.tofu:1")).collect(),
            "{flags:?}"
        );
    }
    project
        .run(&["lint", "--only", "terraform_typed_variable"])
        .fails()
        .says(&format!("Did you mean `{typed}`?"));
}

#[test]
fn recursion_reads_each_module_s_own_configuration() {
    let off = r#"{"rule": {"terraform_required_version": {"enabled": false}}}"#;
    let project = Sandbox::with(&[
        ("a/main.tf", ""),
        ("b/main.tf", ""),
        ("b/.tflint.json", off),
        ("b/examples/main.tf", ""),
        (".hidden/main.tf", ""),
    ]);
    let found = |flags: &[&str]| {
        Vec::from_iter(issues(&project.run(&[&["lint", "-f", "json"], flags].concat()).json()))
    };
    let [a, b] =
        ["a", "b/examples"].map(|dir| format!("terraform_required_version {dir}/main.tf:1"));
    assert_eq!(found(&["--recursive"]), [a.clone(), b]);
    assert_eq!(found(&["--chdir=a"]), [a]);
    assert_eq!(
        found(&["--recursive", "--config", project.path("b/.tflint.json").to_str().unwrap()]),
        [""; 0]
    );
}

#[test]
fn a_plugin_that_is_missing_gets_one_notice() {
    let config = "plugin \"aws\" {\n  enabled = true\n}\nrule \"aws_instance_invalid_type\" {\n  enabled = true\n}\n";
    let project = Sandbox::with(&[
        ("a/main.tf", VERSION),
        ("a/.tflint.hcl", config),
        ("b/main.tf", VERSION),
        ("b/.tflint.hcl", config),
    ]);
    let outcome = project.run(&["lint", "--recursive", "-f", "json"]).succeeds();
    assert_eq!(outcome.stdout, "{\"errors\":[],\"issues\":[]}\n");
    assert_eq!(outcome.stderr.matches("`aws` plugin did not run").count(), 1);
}

#[test]
fn a_called_module_must_be_readable_unless_none_is_called() {
    let project = Sandbox::with(&[
        ("main.tf", "module \"m\" {\n  source = \"./absent\"\n}\n"),
        ("versions.tf", VERSION),
    ]);
    project.run(&["lint"]).fails().says("Cannot read `absent`");
    project.run(&["lint", "--call-module-type=none"]).succeeds();
}

#[test]
fn diff_shows_the_fixes_and_writes_nothing() {
    let text = "output \"o\" {\n  value = \"${1}\"\n}\n";
    let project = Sandbox::with(&[("main.tf", text), ("versions.tf", VERSION)]);
    let diff = project.run(&["lint", "--diff"]).exits(2).stdout;
    assert!(
        diff.starts_with("--- old/main.tf\n")
            && diff.contains("-  value = \"${1}\"\n+  value = 1\n"),
        "{diff}"
    );
    assert_eq!(project.read("main.tf"), text);
}

#[cfg(unix)]
#[test]
fn a_variable_stays_if_a_caller_elsewhere_or_a_link_needs_it() {
    let project = Sandbox::with(&[
        (".git/HEAD", ""),
        ("live/prod/main.tf", "module \"m\" {\n  source = \"../../lib/m\"\n  passed = 1\n}\n"),
        ("lib/m/main.tf", "variable \"passed\" {}\nvariable \"spare\" {}\n"),
        ("lib/m/shared.tf", "variable \"linked\" {}\n"),
    ]);
    std::os::unix::fs::symlink("../../lib/m/shared.tf", project.path("live/prod/shared.tf"))
        .unwrap();
    project.finish(project.command(&["lint", "--fix"]).current_dir(project.path("lib/m"))).exits(2);
    assert_eq!(project.read("lib/m/main.tf"), "variable \"passed\" {}\n");
    assert_eq!(project.read("lib/m/shared.tf"), "variable \"linked\" {}\n");
}

#[test]
fn secrets_are_reported_and_never_quoted() {
    let project = Sandbox::with(&[
        ("main.tf", "resource \"acme_server\" \"a\" {\n  password = \"hunter2\" // old\n}\n"),
        ("terraform.tfvars", "pasword = \"hunter3\"\n"),
        ("acme.json", include_str!("../../fixtures/schemas/acme.json")),
    ]);
    let outcome = project
        .run(&["lint", "-schema=acme.json", "--enable-rule=terraform_comment_syntax"])
        .exits(2);
    outcome
        .says("[literal-secret]")
        .says("`password_wo`")
        .says("[undeclared-tfvars]")
        .never_says("hunter");
}

#[test]
fn explain_knows_every_code_once() {
    let project = Sandbox::new();
    let list = project.run(&["explain"]).succeeds().stdout;
    let names = Vec::from_iter(list.lines().filter_map(|line| line.split(' ').next()));
    assert_eq!(names.len(), BTreeSet::from_iter(&names).len());
    project
        .run(&["explain", "mixed-refs"])
        .succeeds()
        .says("A notice, on by default.")
        .says("```hcl");
    project.run(&["explain", "type-mismach"]).fails().says("Did you mean `type-mismatch`?");
}

#[test]
fn the_reference_page_is_current() {
    let page = Sandbox::new().run(&["explain", "-markdown"]).succeeds().stdout;
    assert!(
        page == std::fs::read_to_string("docs/rules.md").unwrap(),
        "run `cargo run -- explain -markdown > docs/rules.md`"
    );
}
