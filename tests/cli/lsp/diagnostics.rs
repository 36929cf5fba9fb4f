//! Diagnostics, and that none goes stale.

use std::fs;

use serde_json::json;

use super::editor::{Editor, each, errors, list};
use super::{NETWORK, editing, project, with_registry};
use crate::support::Sandbox;

const CALLER: &str = "module \"net\" {\n  source = \"./network\"\n  cidr   = \"10\"\n}\n";

#[test]
fn every_kind_of_finding_shows_in_unsaved_text() {
    let mut editor = editing(&[]);
    for (path, text, code) in [
        ("main.tf", "locals {\n  a = \n", "syntax"),
        ("main.tf", "output \"a\" {\n  value = 1 + []\n}\n", "type-mismatch"),
        ("main.tf", "resource \"acme_server\" \"a\" {}\n", "missing-argument"),
        (
            "main.tf",
            "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {\n  count = length(terraform_data.a.id)\n}\n",
            "unknown-until-apply",
        ),
        ("main.tf", "variable \"unused\" {\n  type = string\n}\n", "terraform_unused_declarations"),
        ("a.tofu", "output \"b\" {\n  value = var.b\n}\n", "undeclared-reference"),
        ("b.tf.json", r#"{"output": {"c": {"value": "${var.c}"}}}"#, "undeclared-reference"),
        ("terraform.tfvars", "unused = \n", "syntax"),
    ] {
        let codes = each(&editor.write(path, text).diagnostics(path), "code");
        assert!(codes.iter().any(|each| each == code), "{text} gave {codes:?}");
    }
}

#[test]
fn editing_a_module_updates_its_callers_until_it_is_closed_unsaved() {
    let mut editor = editing(&[("main.tf", CALLER)]);
    editor.write(
        "network/main.tf",
        &NETWORK.replace("variable \"cidr\"", "variable \"zzz\"").replace("var.cidr", "var.zzz"),
    );
    editor.sees_errors("main.tf", &["missing-argument", "unsupported-argument"]);
    editor.close("network/main.tf");
    editor.sees_errors("main.tf", &[]);
}

#[test]
fn changes_on_disk_are_followed_with_no_word_from_the_editor() {
    let main =
        "output \"a\" {\n  value = templatefile(\"${path.module}/t/a.tpl\", { b = var.b })\n}\n";
    let mut editor = editing(&[("main.tf", main), ("t/a.tpl", "${b}")]);
    editor.open("main.tf").sees_errors("main.tf", &["undeclared-reference"]);
    editor.sandbox.write("variables.tf", "variable \"b\" {}\n");
    editor.sees_errors("main.tf", &[]);
    editor.sandbox.write("t/a.tpl", "${b");
    editor.sees_errors("main.tf", &["syntax"]);
    editor.sandbox.write("t/a.tpl", "${b}");
    editor.sees_errors("main.tf", &[]);

    editor.sandbox.write("new/deep/main.tf", "locals {\n");
    editor.sees_errors("new/deep/main.tf", &["syntax"]);
    fs::remove_dir_all(editor.sandbox.path("new")).unwrap();
    editor.sees_errors("new/deep/main.tf", &[]);
}

#[test]
fn a_branch_switch_is_followed() {
    let mut editor = editing(&[("main.tf", CALLER)]);
    let sandbox = editor.sandbox.clone();
    let git = |line: &str| {
        let line = format!("-c user.name=test -c user.email=test@example.com {line}");
        sandbox.run_program("git", &Vec::from_iter(line.split(' '))).succeeds();
    };
    [
        "init -b with",
        "add .",
        "commit -m with",
        "switch -c without",
        "rm -r network",
        "commit -m without",
    ]
    .into_iter()
    .for_each(git);
    editor.open("main.tf").sees_errors("main.tf", &["invalid-source"]);
    git("switch with");
    editor.sees_errors("main.tf", &[]);
    sandbox.write("network/more.tf", "variable \"more\" {}\n");
    editor.sees_errors("main.tf", &["missing-argument"]);
}

#[test]
fn an_init_outside_is_followed() {
    let (sandbox, _server) = with_registry();
    let mut editor = Editor::start(sandbox, &[], json!({}));
    editor.open("main.tf").sees_errors("main.tf", &["module-not-installed"]);
    editor.sandbox.run(&["init"]).succeeds();
    editor.sees_errors("main.tf", &[]);
}

#[test]
fn settings_are_followed() {
    let mut editor = editing(&[("main.tf", "variable \"a\" {\n  type = string\n}\n")]);
    assert_eq!(
        each(&editor.open("main.tf").diagnostics("main.tf"), "code"),
        ["terraform_unused_declarations"]
    );
    editor.sandbox.write("subsoil.hcl", "ignore = [\"terraform_unused_declarations\"]\n");
    let change = json!({ "uri": editor.uri("subsoil.hcl"), "type": 1 });
    editor.wire.notify("workspace/didChangeWatchedFiles", json!({ "changes": [change] }));
    assert_eq!(editor.diagnostics("main.tf"), json!([]));
}

#[test]
fn an_editor_that_pulls_is_told_when_to_ask_again() {
    let (sandbox, _) = project(&[("main.tf", CALLER)]);
    let capabilities = json!({
        "textDocument": { "diagnostic": {}, "publishDiagnostics": {} },
        "workspace": { "diagnostics": { "refreshSupport": true } },
    });
    let mut editor = Editor::start(sandbox, &[], capabilities);
    assert!(editor.capabilities["diagnosticProvider"].is_object());
    assert_eq!(editor.open("main.tf").diagnostics("main.tf"), json!([]));
    editor.write("network/more.tf", "variable \"more\" {}\n");
    while !editor.heard.iter().any(|(method, _)| method == "workspace/diagnostic/refresh") {
        editor.listen();
    }
    assert_eq!(errors(&editor.diagnostics("main.tf")), ["missing-argument"]);
    let pushed = editor.published.get(&editor.uri("main.tf"));
    assert!(pushed.is_none_or(|pushed| list(&pushed["diagnostics"]).len() == 0));
}

#[cfg(unix)]
#[test]
fn a_program_in_the_folder_is_never_run() {
    use std::os::unix::fs::PermissionsExt;
    let lock = "provider \"registry.opentofu.org/acme/acme\" {\n  version = \"1.0.0\"\n}\n";
    let main = "resource \"acme_server\" \"a\" {\n  name = var.a\n}\n";
    let sandbox = Sandbox::with(&[
        ("main.tf", main),
        ("versions.tf", super::VERSIONS),
        (".terraform.lock.hcl", lock),
    ]);
    let (platform, trace) = (subsoil_registry::Platform::current(), sandbox.home().join("ran"));
    let program = format!(
        ".terraform/providers/registry.opentofu.org/acme/acme/1.0.0/{platform}/terraform-provider-acme"
    );
    sandbox.write(&program, format!("#!/bin/sh\ntouch '{}'\n", trace.display()));
    fs::set_permissions(sandbox.path(&program), PermissionsExt::from_mode(0o755)).unwrap();

    let mut editor = Editor::start(sandbox, &[], json!({}));
    editor.open("main.tf").sees_errors("main.tf", &["undeclared-reference"]);
    editor.ask("textDocument/completion", editor.find("main.tf", "na‸me"));
    assert!(!trace.exists());
    editor.sandbox.run(&["validate"]).fails();
    assert!(trace.exists(), "the program is one that `validate` runs");
}

#[test]
fn a_locked_module_is_read_from_the_cache_which_the_editor_does_not_hold() {
    let (sandbox, _server) = with_registry();
    sandbox.run(&["get"]).succeeds();
    fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    // Only the lock file can now lead to the package.
    fs::remove_dir_all(sandbox.cache().join("answers-v1")).unwrap();
    fs::remove_dir_all(sandbox.cache().join("releases-v2")).unwrap();
    let mut editor = Editor::start(sandbox.clone(), &[], json!({}));
    editor.open("main.tf").sees_errors("main.tf", &[]);
    sandbox.run(&["cache", "clean"]).succeeds().never_says("Waiting");
}

#[test]
fn policies_apply_to_unsaved_text() {
    let policy = "policy \"none\" {\n  scope = \"resource\"\n  condition = resource.prevent_destroy\n  error_message = \"Guard it.\"\n}\n";
    let mut editor = editing(&[("subsoil.hcl", policy)]);
    editor.write("main.tf", "resource \"terraform_data\" \"a\" {}\n");
    editor.sees_errors("main.tf", &["policy"]);
}
