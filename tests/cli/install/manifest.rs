//! The records in `modules.json`, and when what is installed is kept.

use std::fs;

use serde_json::json;

use super::*;

#[test]
fn records_are_those_of_the_peers() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let repository = server.tagged(&[
        ("mods/a/main.tf", call("sibling", "../b")),
        ("mods/b/main.tf", call("leaf", "acme/net/aws")),
    ]);
    let source = repository.source("//mods/a?ref=v1");
    root.write("local/main.tf", "").calls(&[("a", &source), ("l", "./x/../local/")]);
    root.write("tests/t.tftest.hcl", "run \"r\" {\n  module {\n    source = \"./local\"\n  }\n}\n")
        .get();
    let leaf = ".terraform/modules/a.sibling.leaf";
    let expected = [
        json!({"Key": "", "Source": "", "Dir": "."}),
        json!({"Key": "a", "Source": source, "Dir": ".terraform/modules/a/mods/a"}),
        json!({"Key": "a.sibling", "Source": "../b", "Dir": ".terraform/modules/a/mods/b"}),
        json!({"Key": "a.sibling.leaf", "Source": "acme/net/aws", "Version": "1.0.0", "Dir": leaf}),
        json!({"Key": "l", "Source": "./local", "Dir": "local"}),
        json!({"Key": "test.tests.t.r", "Source": "./local", "Dir": "local"}),
    ];
    assert_eq!(root.records(), expected);
    root.get();
    assert_eq!(root.records(), expected);
}

#[test]
fn a_local_call_is_recorded_with_its_symlinks_followed() {
    let root =
        Sandbox::with(&[("real/mod/main.tf", &call("up", "../up")), ("real/up/main.tf", "")]);
    std::os::unix::fs::symlink("real/mod", root.path("link")).unwrap();
    root.calls(&[("a", "./link")]).get();
    assert_eq!([&root.record("a")["Dir"], &root.record("a.up")["Dir"]], ["real/mod", "real/up"]);
}

#[test]
fn a_root_without_calls_gets_no_data_directory() {
    let root = Sandbox::with(&[("main.tf", &module("root"))]);
    root.get();
    assert!(!root.path(".terraform").exists());
}

#[test]
fn the_data_directory_can_be_moved() {
    let (server, mut root) = scene();
    server.release(&["1.0.0"]);
    root.env("TF_DATA_DIR", "build/tf/").calls(&[("a", NET)]).get();
    assert!(root.read("build/tf/modules/modules.json").contains(r#""Dir":"build/tf/modules/a""#));
    assert!(!root.path(".terraform").exists());
}

#[test]
fn a_second_run_asks_nothing_and_keeps_edits() {
    let (server, root) = scene();
    let source = server.tagged(&[("notes", "pristine")]).source("?ref=main");
    root.calls(&[("a", &source)]).get();
    root.write(root.file("a", "notes"), "edited");
    server.reset();
    root.get().says("1 already installed");
    assert!(server.requests("").is_empty());
    assert_eq!(root.read(root.file("a", "notes")), "edited");
    root.run(&["get", "-update"]).succeeds();
    assert_eq!(root.read(root.file("a", "notes")), "pristine");
}

#[test]
fn a_changed_source_takes_its_descendants_with_it() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let repository = server.tagged(&[("main.tf", call("kept", NET) + &call("gone", NET))]);
    repository.commit(&[("main.tf", call("kept", NET))]);
    root.calls(&[("a", &repository.source("?ref=v1"))]).get();
    server.release(&["2.0.0"]);
    root.calls(&[("a", &repository.source("?ref=main"))]).get();
    assert_eq!(root.keys(), ["", "a", "a.kept"]);
    assert_eq!(root.marker("a.kept"), "2.0.0");
    assert!(!root.path(".terraform/modules/a.gone").exists());
}

#[test]
fn a_deleted_module_and_a_broken_manifest_are_repaired() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    root.calls(&[("a", NET)]).get();
    fs::remove_dir_all(root.path(".terraform/modules/a")).unwrap();
    root.get();
    assert_eq!(root.marker("a"), "1.0.0");
    root.write(".terraform/modules/modules.json", "{\"Modules\":[{").get();
    assert_eq!(root.marker("a"), "1.0.0");
}

#[test]
fn a_record_cannot_make_get_delete_other_files() {
    let root = Sandbox::with(&[("main.tf", ""), ("mine/notes", "mine")]);
    let record = json!({"Key": "../../mine", "Source": NET, "Dir": "mine"});
    root.write(".terraform/modules/modules.json", json!({"Modules": [record]}).to_string()).get();
    assert_eq!(root.read("mine/notes"), "mine");
}

#[test]
fn a_remote_cycle_is_named() {
    let (server, root) = scene();
    let repository = server.repository("net");
    repository.commit(&[("main.tf", call("again", &repository.source("")))]);
    root.calls(&[("a", &repository.source(""))]).run(&["get"]).fails().says("cycle");
}

#[test]
fn a_changed_local_source_takes_its_descendants_too() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    root.write("one/main.tf", call("net", NET)).write("two/main.tf", call("net", NET));
    root.calls(&[("a", "./one"), ("b", "./one")]).get();
    server.release(&["2.0.0"]);
    root.calls(&[("a", "./two"), ("b", "./one")]).get();
    assert_eq!([root.marker("a.net"), root.marker("b.net")], ["2.0.0", "1.0.0"]);
}

#[test]
fn a_failure_within_a_package_points_at_the_users_call() {
    let (server, root) = scene();
    let repository = server.tagged(&[("inner.tf", call("net", NET))]);
    root.calls(&[("a", &repository.source(""))]);
    root.run(&["get"]).fails().says("inner.tf:2").says("needed by this module");
}

#[test]
fn validate_says_why_init_is_needed() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let validate = |text: String| root.write("main.tf", text).run(&["validate"]);
    validate(call("a", NET)).fails().says("Module not installed").says("Run `subsoil init`");
    root.run(&["init", "-get=false"]).fails().says("Module not installed");
    root.get();
    validate(versioned("a", NET, "~> 1.0")).succeeds();
    validate(versioned("a", NET, "~> 2.0")).fails().says("1.0.0, no longer meets");
    validate(call("a", "acme/other/aws")).fails().says("Module source has changed");
}
