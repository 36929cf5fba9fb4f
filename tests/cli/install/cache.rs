//! `subsoil cache`

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::time::{Duration, SystemTime};

use super::*;
use crate::support::Fault;

#[test]
fn clean_removes_all_that_is_ours_and_nothing_else() {
    let (server, root) = scene();
    assert_eq!(root.run(&["cache", "dir"]).succeeds().stdout, "[SANDBOX]/cache\n");
    root.run(&["cache", "clean"]).succeeds().says("Removed 0 entries");
    root.calls(&[("a", &server.tagged(&[("main.tf", module("x"))]).source(""))]).get();
    root.run(&["cache", "info"]).succeeds().says("packages-v1 1");
    let foreign = root.cache().join("thesis-v2/chapter");
    root.write(&foreign, "mine").run(&["cache", "clean"]).succeeds();
    assert_eq!(root.cached_files(), [root.cache().join("in-use"), foreign]);
    root.run(&["get", "-verify", "-offline"]).succeeds();
}

#[test]
fn prune_keeps_what_was_used_lately() {
    let (server, root) = scene();
    server.release(&["1.0.0", "2.0.0"]);
    let unused = root.sibling("unused");
    unused.write("main.tf", versioned("a", NET, "1.0.0")).get();
    root.calls(&[("a", NET)]).get();
    let then = SystemTime::now() - Duration::from_secs(40 * 24 * 60 * 60);
    for item in subsoil_installer::listing::list(&root.cache()).unwrap() {
        File::open(root.cache().join(item.path)).unwrap().set_modified(then).unwrap();
    }
    root.checkout("today").get();
    root.run(&["cache", "prune", "-days=60"]).succeeds().says("Removed 0 entries");
    root.run(&["cache", "prune"]).succeeds();
    root.checkout("kept").run(&["get", "-offline"]).succeeds();
    unused.checkout("gone").run(&["get", "-offline"]).fails();
}

#[test]
fn clean_waits_for_a_run_that_is_going() {
    let (server, mut root) = scene();
    let repository = server.tagged(&[("main.tf", module("x") + &call("inner", NET))]);
    server.release(&["1.0.0"]);
    server.fault("/files/", Fault::Stall, 1);
    root.env("SUBSOIL_HTTP_TIMEOUT", "3").calls(&[("a", &repository.source(""))]);
    let mut get = root.command(&["get"]).spawn().unwrap();
    server.wait_for_stall();
    let mut clean = root.command(&["cache", "clean"]).spawn().unwrap();
    let said = BufReader::new(clean.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(said.starts_with("Waiting"), "{said}");
    assert!(get.wait().unwrap().success() && clean.wait().unwrap().success());
    assert_eq!([root.marker("a"), root.marker("a.inner")], ["x", "1.0.0"]);
    assert_eq!(root.cached_files().len(), 1);
}
