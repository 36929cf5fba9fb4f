//! The provider step of `subsoil init`.

mod lock_file;
mod mirrors;
mod peers;
mod registry;
mod releases;

use crate::support::{Outcome, Sandbox, Server};
use releases::{Release, publish};

const HOST: &str = "registry.opentofu.org";
const LOCK: &str = ".terraform.lock.hcl";
const INSTALLED: &str = ".terraform/providers";

/// A server that stands in for both default registries, and a root that requires `acme/dns`.
fn scene() -> (Server, Sandbox) {
    let (server, mut root) = (Server::start(), Sandbox::new());
    let services =
        format!("services = {{ \"providers.v1\" = \"{}\" }}", server.url("/v1/providers/"));
    let hosts =
        [HOST, "registry.terraform.io"].map(|host| format!("host \"{host}\" {{ {services} }}\n"));
    root.write(root.home().join(".terraform.d/hosts.tfrc"), hosts.concat());
    root.env("SUBSOIL_DIALECT", "opentofu").write("main.tf", requiring("dns", ">= 1"));
    (server, root)
}

/// [`scene`], with version 1.0.0 published.
fn published() -> (Server, Sandbox, Release) {
    let ((server, root), release) = (scene(), Release::fake("dns", "1.0.0"));
    publish(&server, &[&release]);
    (server, root, release)
}

fn requiring(name: &str, constraint: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    \
         {name} = {{ source = \"acme/{name}\", version = \"{constraint}\" }}\n  }}\n}}\n"
    )
}

/// Another root with the same configuration, and no lock file.
fn second(root: &Sandbox, name: &str) -> Sandbox {
    let other = root.sibling(name);
    other.write("main.tf", root.read("main.tf"));
    other
}

fn configure(root: &Sandbox, settings: &str) {
    root.write(root.home().join(".terraformrc"), settings);
}

fn init(root: &Sandbox, flags: &[&str]) -> Outcome {
    root.run(&[&["init"], flags].concat())
}

/// Checks that a failed run has left nothing in the root, and no program in the cache.
#[track_caller]
fn refuses(root: &Sandbox) -> Outcome {
    let outcome = init(root, &[]).fails();
    assert!(!root.path(LOCK).exists() && !root.path(INSTALLED).exists());
    let cached = subsoil_installer::listing::list(&root.cache()).unwrap_or_default();
    assert!(cached.iter().all(|item| !item.path.to_string_lossy().contains("terraform-provider")));
    outcome
}
