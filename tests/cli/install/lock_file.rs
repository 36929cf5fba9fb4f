//! `.subsoil.lock.hcl`.

use std::fs;

use super::*;

const LOCK: &str = ".subsoil.lock.hcl";

impl Sandbox {
    /// A fresh checkout of this root, with the same cache.
    pub(super) fn checkout(&self, name: &str) -> Sandbox {
        let other = self.sibling(name);
        other.write("main.tf", self.read("main.tf")).write(LOCK, self.read(LOCK));
        other
    }

    /// A fresh checkout on another machine.
    fn elsewhere(&self, name: &str) -> Sandbox {
        let mut other = self.checkout(name);
        let cache = other.home().join(name);
        other.env("SUBSOIL_CACHE_DIR", cache);
        other
    }

    /// What a peer's `init` makes of the manifest.
    fn rewrite_manifest(&self) {
        let manifest = serde_json::json!({"Modules": self.records()});
        self.write(".terraform/modules/modules.json", manifest.to_string());
    }
}

/// Installs a tag and a range, and then moves the tag and publishes a newer version.
fn outdated() -> (Server, Sandbox) {
    let (server, root) = scene();
    let repository = server.tagged(&[("main.tf", module("old"))]);
    server.release(&["1.0.0"]);
    let calls = [call("git", &repository.source("?ref=v1")), versioned("net", NET, "~> 1.0")];
    root.write("main.tf", calls.concat()).get().says("Wrote .subsoil.lock.hcl");
    repository.commit(&[("main.tf", module("new"))]);
    repository.tag("v1");
    server.release(&["1.1.0"]);
    server.reset();
    (server, root)
}

fn markers(root: &Sandbox) -> [String; 2] {
    ["git", "net"].map(|key| root.marker(key))
}

#[test]
fn the_file_names_each_call_without_secrets_and_goes_with_the_last() {
    let (server, root) = scene();
    let repository = server.repository("net");
    let commit = repository.commit(&[("main.tf", module("x"))]);
    let archive = server.file("a.zip", zip(&[("main.tf", module("x").replace('\n', "\r\n"))]));
    let git = repository.source("?ref=main");
    root.write("b/main.tf", call("c", &format!("{archive}?s={SECRET}&token={SECRET}")));
    root.calls(&[("b", "./b"), ("a", &git.replace("://", &format!("://ci:{SECRET}@")))]).get();
    // Committed files hold these, so they must never change.
    let hash = "m1:ZcyR4jyZgl7jAEr739CcfLq/W008rdFUirv5BbVHXxU=";
    let expected = format!(
        "# Written by `subsoil get` and `subsoil init`. Keep it in version control.\nformat = 1\n\n\
         module \"a\" {{\n  source = \"{git}\"\n  commit = \"{commit}\"\n  hash   = \"{hash}\"\n}}\n\n\
         module \"b\" {{\n  source = \"./b\"\n}}\n\n\
         module \"b.c\" {{\n  source = \"{archive}?s=~8e6d446656eb&token=***\"\n  hash   = \"{hash}\"\n}}\n"
    );
    assert_eq!(root.read(LOCK), expected);
    root.get().never_says("Wrote");
    root.calls(&[]).get();
    assert!(!root.path(LOCK).exists());
}

#[test]
fn an_empty_cache_gets_what_was_locked_and_resolves_nothing() {
    let (server, root) = outdated();
    let other = root.elsewhere("other");
    other.run(&["get", "-locked"]).succeeds();
    assert_eq!(markers(&other), ["old", "1.0.0"]);
    assert_eq!(other.read(LOCK), root.read(LOCK));
    assert!(server.requests("/v1/modules/acme/net/aws/versions").is_empty());
}

#[test]
fn a_warm_cache_takes_no_request() {
    let (server, root) = outdated();
    let other = root.checkout("other");
    other.get();
    assert_eq!(markers(&other), ["old", "1.0.0"]);
    assert!(server.requests("").is_empty());
}

#[test]
fn a_tag_that_moves_behind_a_registry_is_held_too() {
    let (server, root) = scene();
    let repository = server.tagged(&[("sub/main.tf", module("old"))]);
    server.publish("acme/net/aws", "1.0.0", &repository.source("//sub?ref=v1"));
    root.calls(&[("a", NET)]).get();
    repository.commit(&[("sub/main.tf", module("new"))]);
    repository.tag("v1");
    let other = root.elsewhere("other");
    other.get();
    assert_eq!(other.marker("a"), "old");
    let unlocked = other.sibling("unlocked");
    unlocked.calls(&[("a", NET)]).get();
    assert_eq!(unlocked.marker("a"), "new");
}

#[test]
fn a_replaced_archive_is_refused_until_it_is_updated() {
    let (server, root) = outdated();
    server.file("1.0.0.zip", zip(&[("main.tf", module("swapped"))]));
    let other = root.elsewhere("other");
    other.run(&["get"]).fails().says("has changed since it was locked").says("get -update net");
    other.run(&["check"]).fails().says("has changed since it was locked");
    assert!(!other.path(".terraform/modules/net").exists());

    let exact = other.read("main.tf").replace("~> 1.0", "1.0.0");
    other.write("main.tf", exact).run(&["get", "-update", "net"]).succeeds();
    // The first machine's cache still has the release as it was.
    root.write(LOCK, other.read(LOCK)).get();
    assert_eq!(markers(&root), ["old", "swapped"]);
}

#[test]
fn named_calls_are_updated_alone_and_colleagues_follow() {
    let (_server, root) = outdated();
    let colleague = root.checkout("colleague");
    colleague.get();
    root.run(&["get", "-update", "nett"]).fails().says("Did you mean `net`?");
    root.run(&["init", "-upgrade", "module.net"]).succeeds();
    assert_eq!(markers(&root), ["old", "1.1.0"]);
    colleague.write(LOCK, root.read(LOCK)).get().says("1 already installed");
    assert_eq!(markers(&colleague), ["old", "1.1.0"]);

    root.run(&["get", "-update"]).succeeds();
    colleague.rewrite_manifest();
    colleague.write(LOCK, root.read(LOCK)).get().says("1 already installed");
    assert_eq!(markers(&colleague), ["new", "1.1.0"]);
}

#[test]
fn locked_fails_on_any_change_before_any_request() {
    let (server, root) = outdated();
    let (main, lock) = (root.read("main.tf"), root.read(LOCK));
    for (text, reason) in [
        (main.replace("~> 1.0", "~> 1.1"), "\"net\" has changed"),
        (main.clone() + &call("more", NET), "no entry for \"more\""),
        (String::new(), "would change for \"git\", \"net\""),
    ] {
        root.write("main.tf", text).run(&["get", "-locked"]).fails().says(reason);
        assert_eq!(root.read(LOCK), lock);
    }
    fs::remove_file(root.path(LOCK)).unwrap();
    root.write("main.tf", main).run(&["get", "-locked"]).fails().says("is missing");
    root.get();
    assert_eq!(root.read(LOCK), lock);
    assert!(server.requests("").is_empty());
}

#[test]
fn what_a_peer_installed_is_kept_and_locked_as_far_as_is_known() {
    let (server, root) = outdated();
    root.rewrite_manifest();
    root.run(&["cache", "clean"]).succeeds();
    fs::remove_file(root.path(LOCK)).unwrap();
    root.get().says("locked without a hash");
    assert!(server.requests("").is_empty());
    root.run(&["get", "-locked"]).fails().says("no hash for \"net\"");
    fs::remove_dir_all(root.path(".terraform")).unwrap();
    root.get();
    assert_eq!(root.marker("net"), "1.0.0");
    root.run(&["get", "-locked"]).succeeds();
}

#[test]
fn after_a_peers_init_only_what_it_replaced_is_restored() {
    let (_server, root) = outdated();
    root.write(root.file("git", "build.zip"), "made by plan");
    fs::remove_dir_all(root.file("net", "")).unwrap();
    root.write(root.file("net", "main.tf"), module("replaced")).rewrite_manifest();
    root.get().says("1 already installed");
    assert_eq!(markers(&root), ["old", "1.0.0"]);
    assert_eq!(root.read(root.file("git", "build.zip")), "made by plan");
}

#[test]
fn verify_names_edits_in_a_calls_own_files_and_in_shared_ones() {
    let (server, root) = scene();
    let files =
        ["a/main.tf", "a/gone.txt", "b/main.tf", "docs/notes"].map(|name| (name, module("x")));
    let repository = server.tagged(&files);
    root.calls(&[("a", &repository.source("//a")), ("b", &repository.source("//b"))]);
    root.run(&["get", "-verify"]).succeeds();
    root.run(&["get", "-verify"]).succeeds();
    root.write(root.file("a", "main.tf"), module("y")).write(root.file("a", "new.tf"), "");
    fs::remove_file(root.file("a", "gone.txt")).unwrap();
    root.run(&["get", "-verify"])
        .fails()
        .says("edited: .terraform/modules/a/a/main.tf")
        .says("added: .terraform/modules/a/a/new.tf")
        .says("deleted: .terraform/modules/a/a/gone.txt")
        .never_says("modules/b");
    root.write(root.file("a", "../docs/notes"), "edited");
    root.run(&["get", "-verify"]).fails().says("edited: .terraform/modules/b/docs/notes");
    assert_eq!(root.marker("a"), "y");
}

#[test]
fn a_damaged_file_is_named_with_its_line_and_the_way_out() {
    let (_server, root) = outdated();
    let lock = root.read(LOCK);
    for (text, reason) in [
        (
            lock.replace("module \"net\"", "<<<<<<< HEAD\nmodule \"net\""),
            "Line 10: A merge conflict",
        ),
        (lock.replace("\"m1:", "\"m1:!"), "Line 7: This is not a hash"),
        (lock.replace("format = 1", "format = 2"), "Line 2: This subsoil reads only format 1"),
        (lock.replace("\"net\" {", "\"git\" {"), "Line 10: This call has two entries"),
        (lock[..lock.len() - 9].to_owned(), "Line 13"),
        (String::new(), "Line 1: `format` is missing"),
    ] {
        root.write(LOCK, &text).run(&["get"]).fails().says(reason).says("get -update");
        root.run(&["check"]).fails().says(reason);
        assert_eq!(root.read(LOCK), text);
    }
    root.write(LOCK, format!("\u{feff}{}", lock.trim_end().replace('\n', "\r\n")));
    root.run(&["get", "-locked"]).succeeds();
    root.write(LOCK, b"\xff\0").run(&["get"]).fails();
    root.run(&["get", "-update"]).succeeds();
    root.run(&["get", "-locked"]).succeeds();
}

#[test]
fn check_reads_the_locked_module_whatever_is_newest_or_installed() {
    let (server, root) = scene();
    let repository = server.tagged(&[("main.tf", module("old"))]);
    let output = "output \"x\" {\n  value = module.a.marker\n}\n";
    root.write("main.tf", call("a", &repository.source("?ref=v1")) + output).get();
    repository.commit(&[("main.tf", "")]);
    repository.tag("v1");
    let check = ["check", "-minimum-failure-severity=error"];
    let other = root.elsewhere("other");
    other.run(&check).succeeds();
    other.run(&["get", "-update"]).succeeds();
    other.run(&check).fails().says("marker");
    other.write(LOCK, root.read(LOCK)).run(&check).succeeds();
}
