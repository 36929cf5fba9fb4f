//! `subsoil lsp`, through the protocol.

mod actions;
mod completion;
mod diagnostics;
mod editor;
mod hover;
mod navigation;
mod neovim;
mod protocol;
mod rename;
mod typing;
mod wire;

use serde_json::json;

use self::editor::Editor;
use crate::support::{Sandbox, Server, zip};

const VERSIONS: &str = r#"terraform {
  required_version = ">= 1.0"
  required_providers {
    acme = {
      source  = "acme/acme"
      version = "~> 1.0"
    }
  }
}
"#;

const NETWORK: &str = r#"variable "cidr" {
  type        = string
  description = "The range of addresses."
}

variable "subnets" {
  type    = list(object({ zone = string, dns = optional(object({ ttl = number })) }))
  default = []
}

output "id" {
  description = "Names the network."
  value       = "net-${var.cidr}-${length(var.subnets)}"
}
"#;

/// A project with a provider's schema and a module in `network`, and the flag that gives the schema.
fn project(files: &[(&str, &str)]) -> (Sandbox, String) {
    let sandbox = Sandbox::with(
        &[&[("versions.tf", VERSIONS), ("network/main.tf", NETWORK)], files].concat(),
    );
    let schema = sandbox.home().join("schema.json");
    sandbox.write(&schema, include_str!("../../../fixtures/editor/schema.json"));
    (sandbox, format!("-schema={}", schema.display()))
}

fn editing(files: &[(&str, &str)]) -> Editor {
    let (sandbox, flag) = project(files);
    Editor::start(sandbox, &[&flag], json!({}))
}

const REMOTE_CALL: &str = r#"module "net" {
  source  = "my-registry.test/acme/net/aws"
  version = "~> 1.2"
  cidr    = "10.0.0.0/8"
}
"#;

/// A project with [`REMOTE_CALL`], and the registry that `~/.terraformrc` leads to.
fn with_registry() -> (Sandbox, Server) {
    let (sandbox, server) = (Sandbox::with(&[("main.tf", REMOTE_CALL)]), Server::start());
    let package = server.file("net.zip", zip(&[("main.tf", NETWORK)]));
    for version in ["1.2.0", "1.10.0", "2.0.0-rc.1"] {
        server.publish("acme/net/aws", version, &package);
    }
    sandbox.write(sandbox.home().join(".terraformrc"), server.host_blocks(&["my-registry.test"]));
    (sandbox, server)
}
