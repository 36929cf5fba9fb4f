//! `subsoil check`

use std::path::PathBuf;

use serde_json::json;

use crate::support::{Repository, Sandbox, Server};

/// A project in which a module needs no `required_version`.
fn project(files: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::with(files);
    project.write(
        "subsoil.hcl",
        "ignore = [\"terraform_required_version\", \"terraform_required_providers\"]\n",
    );
    project
}

/// Each finding as `file:line code`.
fn findings(project: &Sandbox, flags: &[&str]) -> Vec<String> {
    let report = project.run(&[&["check", "-json"], flags].concat()).json();
    let describe = |each: &serde_json::Value| {
        let (file, line) =
            (each["range"]["filename"].as_str().unwrap_or("-"), &each["range"]["start"]["line"]);
        format!("{file}:{line} {}", each["code"].as_str().unwrap())
    };
    report["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

fn call(source: &str, rest: &str) -> String {
    format!("module \"m\" {{\n  source = \"{source}\"\n{rest}}}\n")
}

#[test]
fn a_shared_module_is_reported_once_and_ignored_files_not_at_all() {
    let caller = call("../../library", "");
    let project = project(&[
        ("envs/a/main.tf", &caller),
        ("envs/b/main.tf", &caller),
        ("envs/b/prod.tfvars", "a=1\n"),
        ("library/main.tf", "output \"o\" {\n  value = \"${var.absent}\"\n}\n"),
        (".gitignore", "scratch/\n"),
        ("scratch/main.tf", "broken {"),
    ]);
    assert_eq!(
        findings(&project, &[]),
        [
            "envs/b/prod.tfvars:1 unformatted",
            "library/main.tf:2 terraform_deprecated_interpolation",
            "library/main.tf:2 unformatted",
            "library/main.tf:2 undeclared-reference",
        ]
    );
    assert_eq!(findings(&project, &["envs/a/main.tf"]), ["library/main.tf:2 undeclared-reference"]);
    project.run(&["check", "absent"]).fails().says("Cannot read absent");
}

#[test]
fn only_a_root_is_held_to_the_rules_for_roots() {
    let secret = "output \"o\" {\n  value = sensitive(1)\n}\n";
    let project = project(&[
        (".git/HEAD", ""),
        ("live/main.tf", &call("../called", "")),
        ("called/main.tf", secret),
        ("modules/published/main.tf", secret),
        ("root/main.tf", secret),
    ]);
    let found = findings(&project, &[]);
    assert!(
        matches!(&found[..], [only] if only.starts_with("root/main.tf") && only.ends_with("sensitive-value")),
        "{found:?}"
    );
    project.run(&["check", "called"]).succeeds().says("Checked 1 module and 1 file: no findings.");
}

#[test]
fn modules_in_a_cycle_are_still_checked() {
    let project = project(&[("a/main.tf", &call("../b", "")), ("b/main.tf", &call("../a", ""))]);
    project.run(&["check"]).fails().says("Module calls form a cycle");
}

#[test]
fn a_comparison_is_reported_once_and_can_be_silenced() {
    let text =
        "variable \"a\" {\n  type = list(string)\n}\n\noutput \"o\" {\n  value = var.a == []\n}\n";
    let project = project(&[("sub/main.tf", text)]);
    assert_eq!(findings(&project, &[]), ["sub/main.tf:6 terraform_empty_list_equality"]);
    project.run(&["check"]).fails();
    project.run(&["check", "-minimum-failure-severity=error"]).succeeds();

    project
        .write(".tflint.hcl", "rule \"terraform_empty_list_equality\" {\n  enabled = false\n}\n");
    project.run(&["check"]).succeeds().says("[constant-comparison]");
    project.write("sub/main.tf", text.replace("[]", "[] # subsoil-ignore: constant-comparison"));
    assert_eq!(findings(&project, &[]), [""; 0]);
}

#[test]
fn fix_fixes_and_formats_what_it_was_given() {
    let untidy = "output o {\nvalue=lookup({a=1},\"a\")\n}\n";
    let project = project(&[("a/main.tf", untidy), ("b/main.tf", untidy), ("a/x.tfvars", "x=1\n")]);
    project.run(&["check", "-diff", "a"]).fails().says("+x = 1");
    assert_eq!(project.read("a/main.tf"), untidy);
    project.run(&["check", "-fix", "a"]).succeeds().says("Fixed 3 findings in 2 files.");
    assert_eq!(project.read("a/main.tf"), "output \"o\" {\n  value = { a = 1 }[\"a\"]\n}\n");
    assert_eq!(project.read("b/main.tf"), untidy);
}

#[test]
fn changed_takes_touched_modules_and_their_callers() {
    let project = project(&[]);
    let repository = Repository::init(project.path(""), String::new());
    repository.commit(&[
        ("live/main.tf", call("../middle", "")),
        ("middle/main.tf", call("../leaf", "")),
        ("leaf/main.tf", String::new()),
        ("other/main.tf", "locals {\n  unused = 1\n}\n".to_owned()),
    ]);
    let changed = || project.run(&["check", "-changed", "HEAD"]);
    changed().succeeds().says("Checked 0 modules");
    project.write("leaf/templates/new.tftpl", "");
    changed().succeeds().says("Checked 3 modules");
    project.write("leaf/main.tf", "variable \"a\" {}\n");
    changed().fails().says("middle/main.tf").never_says("other/main.tf");
    std::fs::remove_dir_all(project.path("leaf")).unwrap();
    changed().fails().says("`../leaf` does not exist");
    project.write(".tflint.hcl", "");
    changed().fails().says("other/main.tf");
    project.run(&["check", "-changed", "absent"]).fails().says("Cannot compare with `absent`");
}

#[test]
fn remote_modules_are_fetched_once_and_nothing_is_written() {
    let server = Server::start();
    let repository = server.repository("net");
    repository.commit(&[("main.tf", "variable \"size\" {}\n")]);
    repository.tag("v1");
    server.publish("acme/net/aws", "1.0.0", &repository.source("?ref=v1"));
    let project = project(&[
        ("git/main.tf", &call(&repository.source("?ref=v1"), "")),
        (
            "registry/main.tf",
            "module \"m\" {\n  source  = \"registry.test/acme/net/aws\"\n  version = \"~> 1.0\"\n}\n",
        ),
    ]);
    project.write(project.home().join(".terraformrc"), server.host_blocks(&["registry.test"]));
    let both = |line, code| ["git", "registry"].map(|dir| format!("{dir}/main.tf:{line} {code}"));

    assert_eq!(findings(&project, &["-offline"]), both(2, "module-not-installed"));
    assert!(server.requests("/").is_empty());
    assert_eq!(findings(&project, &[]), both(1, "missing-argument"));
    server.reset();
    assert_eq!(findings(&project, &[]), both(1, "missing-argument"));
    assert_eq!(findings(&project, &["-offline"]), both(1, "missing-argument"));
    assert!(server.requests("/").is_empty());
    assert_eq!(std::fs::read_dir(project.path("git")).unwrap().count(), 1);
}

#[test]
fn roots_that_wait_for_a_fetch_leave_it_threads_to_run_on() {
    let server = Server::start();
    let mut calls = String::new();
    for name in ["a", "b"] {
        let repository = server.repository(name);
        let names = Vec::from_iter((0..100).map(|index| format!("{index}.tf")));
        repository.commit(&Vec::from_iter(names.iter().map(|file| (file.as_str(), ""))));
        repository.tag("v1");
        calls += &call(&repository.source("?ref=v1"), "").replace("\"m\"", &format!("{name:?}"));
    }
    let mut project = project(&[("x/main.tf", &calls), ("y/main.tf", &calls)]);
    project.env("RAYON_NUM_THREADS", "1").run(&["check"]).succeeds();
}

#[test]
fn what_get_has_cached_serves_another_root_offline() {
    let server = Server::start();
    let repository = server.repository("net");
    repository.commit(&[("a/main.tf", ""), ("b/main.tf", "")]);
    repository.tag("v1");
    let first = project(&[("main.tf", &call(&repository.source("//a?ref=v1"), ""))]);
    first.run(&["get"]).succeeds();
    let second = first.sibling("second");
    second.write("main.tf", call(&repository.source("//b?ref=v1"), ""));
    second.run(&["check", "-offline", "-minimum-failure-severity=error"]).succeeds();
}

#[test]
fn schemas_come_from_a_file_or_are_said_to_be_missing() {
    let project = project(&[
        ("main.tf", "resource \"acme_server\" \"a\" {\n  name  = \"a\"\n  coers = 2\n}\n"),
        ("acme.json", include_str!("../../fixtures/schemas/acme.json")),
    ]);
    project.run(&["check", "-offline"]).succeeds().says("hashicorp/acme were not checked");
    project.run(&["check", "-offline", "-schema=acme.json"]).fails().says("Did you mean `cores`?");
}

/// A finding whose file and message hold what each format would otherwise obey.
fn awkward() -> Sandbox {
    let key = r#""<&\"%0A\n::error::[a](b)""#;
    project(&[(
        "a,b: &é/main.tf",
        &format!("output \"o\" {{\n  value = {{ \"😀\" = 0, {key} = 1, {key} = 2 }}\n}}\n"),
    )])
}

#[test]
fn each_format_keeps_text_as_text() {
    let project = awkward();
    let report = |format| project.run(&["check", "-format", format]).fails();
    let rule = "terraform_map_duplicate_keys";
    assert_eq!(
        report("github").stdout,
        format!(
            "::warning title={rule},file=a%2Cb%3A &é/main.tf,line=2,endLine=2,col=54,endColumn=80\
             ::The key `<&\"%250A%0A::error::[a](b)` is set twice\n"
        )
    );
    assert_eq!(report("compact").stdout.lines().count(), 1);
    for format in ["checkstyle", "junit"] {
        report(format).says("a,b: &#38;é/main.tf").says("`&#60;&#38;&#34;%0A&#10;::error");
    }
    let gitlab = &report("gitlab").json()[0];
    assert_eq!(gitlab["location"], json!({ "path": "a,b: &é/main.tf", "lines": { "begin": 2 } }));

    let result = &report("sarif").json()["runs"][0]["results"][0];
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2Cb%3A%20%26%C3%A9/main.tf");
    assert_eq!(location["region"]["startColumn"], 55);
    assert!(result["message"]["text"].as_str().unwrap().contains("[a\\](b)"));
}

#[test]
#[ignore = "needs check-jsonschema, and the published schema at SUBSOIL_TEST_SARIF_SCHEMA"]
fn sarif_is_valid_by_the_published_schema() {
    let schema = PathBuf::from(std::env::var_os("SUBSOIL_TEST_SARIF_SCHEMA").unwrap());
    let project = awkward();
    project.write("other/main.tf", "resource \"acme_server\" \"a\" {\n a = var.absent\n}\n");
    project
        .write("check.json", project.run(&["check", "-offline", "-format=sarif"]).fails().stdout);
    project
        .run_program(
            "check-jsonschema",
            &["--regex-variant=python", "--schemafile", schema.to_str().unwrap(), "check.json"],
        )
        .succeeds();
}
