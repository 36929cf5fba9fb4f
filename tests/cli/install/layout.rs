//! What each call owns, and what it shares.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

/// Installs two calls of the module `mods/app`, whose text is `app`.
fn twins(app: &str, flags: &[&str]) -> Sandbox {
    let (server, root) = scene();
    let repository = server.repository("net");
    fs::create_dir_all(repository.path.join("mods/app")).unwrap();
    symlink("../../common/settings", repository.path.join("mods/app/settings")).unwrap();
    repository.commit(&[
        ("mods/app/main.tf", &*(call("lib", "../lib") + app)),
        ("mods/app/files/notes", "pristine"),
        ("mods/lib/notes", "pristine"),
        ("mods/other/notes", "pristine"),
        ("common/settings", "pristine"),
        (".hidden/notes", "pristine"),
    ]);
    let source = repository.source("//mods/app");
    root.calls(&[("a", &source), ("b", &source)]).run(&[&["get"], flags].concat()).succeeds();
    root
}

fn shares(root: &Sandbox) -> bool {
    root.file("a", "../other").is_symlink()
}

#[test]
fn a_call_sees_the_whole_package_and_owns_what_it_can_write() {
    let root = twins("", &[]);
    assert!(shares(&root));
    assert_eq!(root.read(root.file("b", "../../.hidden/notes")), "pristine");
    for name in ["files/notes", "../lib/notes", "settings"] {
        root.write(root.file("a", name), "edited");
        assert_eq!(root.read(root.file("b", name)), "pristine", "{name}");
    }
    assert!(root.cached_files().iter().all(|path| fs::read(path).unwrap() != b"edited"));
}

#[test]
fn a_module_that_could_reach_further_gets_a_full_copy() {
    let local = |value: &str| format!("locals {{\n  x = {value}\n}}\n");
    let reaching = [
        local("path.module"),
        local(r#""${path.module}/../other/notes""#),
        local(r#""${path.module}/${terraform.workspace}""#),
        local(r#"dirname(dirname("${path.module}/files"))"#),
        local(r#"format("%s/../..", "${path.module}/files")"#),
        "resource \"terraform_data\" \"x\" {\n  provisioner \"local-exec\" { command = \"make\" }\n}\n".into(),
        "data \"external\" \"x\" {\n  program = [\"make\"]\n}\n".into(),
    ];
    for app in reaching {
        assert!(!shares(&twins(&app, &[])), "{app}");
    }
    assert!(shares(&twins(&local(r#""${path.module}/files/out.zip""#), &[])));
    assert!(!shares(&twins("", &["-copy"])));
}

#[test]
fn a_root_can_move_and_lose_the_cache() {
    let root = twins("", &[]);
    let moved = root.sibling("moved");
    fs::rename(root.path(""), moved.path("")).unwrap();
    fs::remove_dir_all(root.cache()).unwrap();
    assert_eq!(moved.read(moved.file("a", "../other/notes")), "pristine");
    moved.get();
}

#[test]
fn the_shared_copy_lasts_as_long_as_a_call_uses_it() {
    let root = twins("", &[]);
    let source = root.record("a")["Source"].as_str().unwrap().to_owned();
    root.calls(&[("b", &source)]).get();
    assert_eq!(root.read(root.file("b", "../other/notes")), "pristine");
    root.calls(&[]).get();
    let left = subsoil_installer::listing::list(&root.path(".terraform/modules")).unwrap();
    assert!(left.iter().all(|item| !item.path.ends_with("notes")), "{left:?}");
}

#[test]
fn an_absolute_path_is_linked() {
    let root = Sandbox::new();
    let elsewhere = root.home().join("my modules");
    root.write(elsewhere.join("main.tf"), module("before"));
    root.calls(&[("a", elsewhere.to_str().unwrap())]).get();
    root.write(elsewhere.join("main.tf"), module("after"));
    assert_eq!(root.marker("a"), "after");
    root.calls(&[]).get();
    assert!(elsewhere.join("main.tf").exists());
}
