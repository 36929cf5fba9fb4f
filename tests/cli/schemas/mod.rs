//! Provider schemas: from a file, from a provider, and from the cache.

mod faults;
mod files;
mod real;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use subsoil_analysis::tree::Requirement;
use subsoil_config::ProviderAddress;
use subsoil_registry::Platform;

use crate::support::{Outcome, Sandbox};

/// A project that installs providers from a directory of its own, which starts empty.
fn project(main: &str) -> Sandbox {
    let mut sandbox = Sandbox::with(&[("main.tf", main)]);
    let (config, mirror) = (sandbox.home().join("cli.tfrc"), sandbox.home().join("mirror"));
    std::fs::create_dir(&mirror).unwrap();
    let text = format!(
        "provider_installation {{\n  filesystem_mirror {{\n    path = {mirror:?}\n  }}\n}}\n"
    );
    sandbox.write(&config, text);
    sandbox.env("TF_CLI_CONFIG_FILE", config).env("SUBSOIL_DIALECT", "opentofu");
    sandbox
}

/// Puts a program in the project's mirror, as `hashicorp/NAME`.
fn publish(sandbox: &Sandbox, name: &str, version: &str, program: impl AsRef<[u8]>) -> PathBuf {
    let package =
        format!("registry.opentofu.org/hashicorp/{name}/{version}/{}", Platform::current());
    let path = sandbox.home().join(format!("mirror/{package}/terraform-provider-{name}"));
    sandbox.write(&path, program);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

fn any_version(name: &str) -> Requirement {
    let (constraints, span) = Default::default();
    Requirement { address: ProviderAddress::implied(name), constraints, span }
}

/// The files that hold cached schemas.
fn cached(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(sandbox.cache().join("schemas-v1")).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_none_or(|extension| extension != "lock")).collect()
}

/// Such as `error 3`: the severity and line of each diagnostic of a `-json` run.
fn findings(outcome: &Outcome) -> Vec<String> {
    let finding = |each: &serde_json::Value| {
        format!("{} {}", each["severity"].as_str().unwrap(), each["range"]["start"]["line"])
    };
    outcome.json()["diagnostics"].as_array().unwrap().iter().map(finding).collect()
}
