//! The demo, and whether the peers accept what subsoil installs.

use std::path::Path;

use subsoil_installer::listing::{Kind, list};

use super::*;

fn install_demo() -> Sandbox {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/demo");
    let root = Sandbox::new();
    for item in list(&demo).unwrap() {
        if item.kind != Kind::Directory && !item.path.starts_with(".terraform") {
            root.write(&item.path, std::fs::read(demo.join(&item.path)).unwrap());
        }
    }
    root.run(&["init", "-host", "registry.example.com=registry"]).succeeds();
    root
}

#[test]
fn the_demo_installs_without_a_network() {
    let root = install_demo();
    assert_eq!(root.record("network")["Version"], "1.2.0");
    assert_eq!(root.record("api.name")["Version"], "1.0.0");
    assert!(root.file("web_firewall", "../../data/ports.json").is_file());
}

/// The peer must neither download nor complain, and subsoil must then keep what it rewrote.
fn accepts(peer: &str) {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let repository = server.tagged(&[
        ("mods/a/main.tf", call("b", "../b")),
        ("mods/b/main.tf", call("leaf", "acme/net/aws")),
        ("data/text", "text".to_owned()),
    ]);
    let (a, b) = (repository.source("//mods/a?ref=v1"), repository.source("//mods/b?ref=v1"));
    root.calls(&[("a", &a), ("b", &b), ("c", NET)]).get();
    assert!(root.path(".terraform/modules/a/data").is_symlink());
    root.write("read.tf", "output \"text\" { value = file(\".terraform/modules/a/data/text\") }");
    server.reset();
    for root in [&root, &install_demo()] {
        root.run_program(peer, &["validate"]).succeeds();
        root.run_program(peer, &["init", "-backend=false"]).succeeds().never_says("Downloading");
        root.run_program(peer, &["plan"]).succeeds();
        root.get().says("already installed");
    }
    assert!(server.requests("").is_empty());
}

#[test]
#[ignore = "needs tofu"]
fn tofu_accepts_the_installation() {
    accepts("tofu");
}

#[test]
#[ignore = "needs terraform"]
fn terraform_accepts_the_installation() {
    accepts("terraform");
}
