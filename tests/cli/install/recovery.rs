//! Faults, kills and company.

use std::fs;
use std::os::unix::process::CommandExt;

use super::*;
use crate::support::Fault;

/// Calls `git` to a repository and `zip` to a registry's archive, each with the marker `old`.
fn two_calls() -> (Server, Sandbox, Repository) {
    let (server, root) = scene();
    let files = [("main.tf", module("old").into_bytes()), ("ballast", ballast())];
    let repository = server.tagged(&files);
    server.publish("acme/net/aws", "1.0.0", &server.file("a.zip", zip(&files)));
    root.calls(&[("git", &repository.source("?ref=main")), ("zip", NET)]);
    (server, root, repository)
}

#[track_caller]
fn assert_whole(root: &Sandbox) {
    for key in ["git", "zip"] {
        assert_eq!(root.marker(key), "old");
        assert_eq!(fs::read(root.file(key, "ballast")).unwrap(), ballast());
    }
}

/// Kills a run and its children in the middle of a download, as a cancelled CI job does.
fn kill_during(server: &Server, prefix: &str, root: &Sandbox, args: &[&str]) {
    server.fault(prefix, Fault::Stall, 1);
    let mut child = root.command(args).process_group(0).spawn().unwrap();
    server.wait_for_stall();
    root.run_program("sh", &["-c", &format!("kill -9 -{}", child.id())]).succeeds();
    child.wait().unwrap();
}

#[test]
fn flaky_downloads_are_retried() {
    for fault in [Fault::Status(503), Fault::Truncate, Fault::Stall] {
        let (server, mut root, _) = two_calls();
        if fault == Fault::Stall {
            root.env("SUBSOIL_HTTP_TIMEOUT", "2");
        }
        server.fault("/git/", fault, 1);
        server.fault("/files/", fault, 1);
        root.get();
        assert_whole(&root);
    }
}

#[test]
fn a_killed_first_run_leaves_a_sound_cache() {
    for prefix in ["/git/", "/files/"] {
        let (server, root, _) = two_calls();
        kill_during(&server, prefix, &root, &["get"]);
        root.get();
        assert_whole(&root);
    }
}

#[test]
fn a_killed_or_failed_update_leaves_the_old_installation() {
    let (server, root, repository) = two_calls();
    root.get();
    let before = root.records();
    repository.commit(&[("main.tf", module("new"))]);
    kill_during(&server, "/git/", &root, &["get", "-update"]);
    assert_whole(&root);
    server.fault("/files/", Fault::Status(404), 1);
    root.run(&["get", "-update"]).fails();
    assert_whole(&root);
    assert_eq!(root.records(), before);
    root.run(&["get", "-update"]).succeeds();
    assert_eq!(root.marker("git"), "new");
}

#[test]
fn a_cache_that_cannot_be_written_leaves_the_old_installation() {
    let (_server, mut root, _) = two_calls();
    root.get();
    let file = root.path("main.tf");
    root.env("SUBSOIL_CACHE_DIR", file)
        .run(&["get", "-update"])
        .fails()
        .says("Cannot write modules");
    assert_whole(&root);
}

#[test]
fn emptied_cache_files_are_fetched_again() {
    for ending in ["", ".pack", "main.tf", "HEAD"] {
        let (_server, root, repository) = two_calls();
        root.get();
        for path in
            root.cached_files().iter().filter(|path| path.to_str().unwrap().ends_with(ending))
        {
            fs::remove_file(path).unwrap();
            fs::write(path, "").unwrap();
        }
        repository.commit(&[("more", "")]);
        let other = root.sibling("other");
        other.write("main.tf", root.read("main.tf")).get();
        assert_whole(&other);
    }
}

#[test]
fn runs_at_once_transfer_each_package_once() {
    let (server, root, _) = two_calls();
    let roots: Vec<_> = (0..6).map(|n| root.sibling(&format!("root{}", n % 3))).collect();
    roots.iter().for_each(|each| _ = each.write("main.tf", root.read("main.tf")));
    std::thread::scope(|scope| roots.iter().for_each(|root| _ = scope.spawn(|| root.get())));
    roots.iter().for_each(assert_whole);
    assert_eq!(server.downloads().len(), 2);
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_installation_and_lock_file() {
    let (_server, root, repository) = two_calls();
    root.get();
    let lock = root.read(".subsoil.lock.hcl");
    repository.commit(&[("main.tf", module("new"))]);
    // No file may grow as large as the ballast: first in the cache, and then in the root.
    let limited = "trap '' XFSZ; ulimit -f 40; exec \"$0\" get -update git";
    for _ in 0..2 {
        root.run_program("sh", &["-c", limited, env!("CARGO_BIN_EXE_subsoil")]).fails();
        assert_whole(&root);
        assert_eq!(root.read(".subsoil.lock.hcl"), lock);
        root.checkout("other").run(&["get", "-update"]).succeeds();
    }
}
