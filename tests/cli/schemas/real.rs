//! Real providers, behind a script that counts their starts.

use std::path::PathBuf;

use subsoil_config::schema::{Block, ProviderSchema, Schemas};
use subsoil_config::{Mode, ProviderAddress};
use subsoil_installer::cache::Cache;
use subsoil_installer::providers::installed;
use subsoil_installer::schemas::{Missing, RootSchemas, Running, SchemaFile, Supply};
use subsoil_registry::{Platform, Registry};

use super::{any_version, cached, findings, project, publish};
use crate::support::Sandbox;

const PET: &str = "resource \"random_pet\" \"p\" {\n  lenght = 2\n}\n";
const NAMES: [&str; 2] = ["random", "tls"];

fn with_providers(main: &str) -> Sandbox {
    let sandbox = project(main);
    let only = |dir: PathBuf| dir.read_dir().unwrap().next().unwrap().unwrap().path();
    let mirror = crate::support::real_mirror();
    for name in NAMES {
        let version = only(mirror.join("registry.terraform.io/hashicorp").join(name));
        let program = only(version.join(Platform::current().to_string()));
        let log = sandbox.home().join("starts");
        publish(&sandbox, name, "1.0.0", format!("#!/bin/sh\necho >>{log:?}\nexec {program:?}\n"));
    }
    sandbox
}

fn starts(sandbox: &Sandbox) -> usize {
    std::fs::read(sandbox.home().join("starts")).unwrap_or_default().len()
}

fn schemas(sandbox: &Sandbox, files: &[SchemaFile], running: Running) -> RootSchemas {
    let (root, registry) = (sandbox.path(""), Registry::new(None, Vec::new()));
    let installed = &installed(&root, &registry, &Default::default()).unwrap();
    let cache = &Cache::at(sandbox.cache()).unwrap();
    Supply { cache, installed, files, running }.schemas(&NAMES.map(any_version))
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn a_provider_is_started_once_for_all_roots() {
    let first = with_providers(PET);
    let roots = ["a", "b", "c"].map(|name| first.sibling(name));
    std::thread::scope(|scope| {
        for root in &roots {
            scope.spawn(|| root.write("main.tf", PET).run(&["init"]).succeeds());
        }
    });
    assert_eq!(starts(&first), 1);
    roots[0].run(&["validate"]).fails().says("Did you mean `length`?");
    assert_eq!(starts(&first), 1);

    first.write(&cached(&first)[0], "");
    roots[1].run(&["validate"]).fails().says("Did you mean `length`?");
    assert_eq!(starts(&first), 2);
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn a_new_program_gives_a_new_schema() {
    let sandbox = with_providers("resource \"random_pet\" \"p\" {}\n");
    let link = |name: &str| {
        let package = format!("hashicorp/{name}/1.0.0/{}", Platform::current());
        let script = format!("mirror/registry.opentofu.org/{package}/terraform-provider-{name}");
        let program = sandbox.path("built/terraform-provider-random");
        std::fs::copy(sandbox.home().join(script), program).unwrap();
    };
    let overrides = format!("\"hashicorp/random\" = {:?}", sandbox.path("built"));
    let config =
        format!("provider_installation {{\n  dev_overrides {{\n    {overrides}\n  }}\n}}\n");
    sandbox.write(sandbox.home().join("cli.tfrc"), config).write("built/README", "");
    link("random");
    sandbox.run(&["validate"]).succeeds().never_says("Not checked");
    link("tls");
    sandbox.run(&["validate"]).fails().says("random_pet");
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn an_editor_uses_only_what_is_cached() {
    let sandbox = with_providers("provider \"random\" {}\nprovider \"tls\" {}\n");
    sandbox.run(&["init", "-schemas=false"]).succeeds();
    let missing = Vec::from_iter(schemas(&sandbox, &[], Running::Never).missing.into_values());
    assert!(matches!(missing[..], [Missing::NotCached, Missing::NotCached]));
    assert_eq!(starts(&sandbox), 0);
    sandbox.run(&["validate"]).succeeds();
    assert!(schemas(&sandbox, &[], Running::Never).missing.is_empty());
}

#[test]
#[ignore = "needs tofu and SUBSOIL_TEST_PROVIDERS"]
fn what_a_peer_installed_has_the_schema_that_the_peer_prints() {
    let sandbox = with_providers("provider \"random\" {}\nprovider \"tls\" {}\n");
    sandbox.run_program("tofu", &["init"]).succeeds();
    let printed = sandbox.run_program("tofu", &["providers", "schema", "-json"]).succeeds();
    sandbox.write("schema.json", printed.stdout);
    let cache = Cache::at(sandbox.cache()).unwrap();
    let file = SchemaFile::read(&sandbox.path("schema.json"), &cache).unwrap();
    let both =
        [schemas(&sandbox, &[file], Running::Never), schemas(&sandbox, &[], Running::IfNeeded)];
    for name in NAMES {
        let [printed, asked] = both
            .each_ref()
            .map(|all| outline(&*all.provider(&ProviderAddress::implied(name)).unwrap()));
        assert!(printed.len() > 50);
        assert_eq!(printed, asked);
    }
}

/// A line for each block and attribute.
fn outline(schema: &dyn ProviderSchema) -> Vec<String> {
    let mut lines = Vec::new();
    outline_block(schema, "provider", &schema.config(), &mut lines);
    for mode in Mode::ALL {
        for kind in schema.resource_kinds(mode) {
            outline_block(schema, &kind, &schema.resource(mode, &kind).unwrap(), &mut lines);
        }
    }
    lines
}

fn outline_block(schema: &dyn ProviderSchema, path: &str, block: &Block, lines: &mut Vec<String>) {
    let text = |description: Option<_>| description.and_then(|it| schema.describe(it));
    lines.push(format!("{path} {:?} {}", text(block.description), block.deprecated.is_some()));
    for it in &block.attributes {
        let flags = [it.required, it.optional, it.computed, it.sensitive, it.write_only];
        let rest = (text(it.description), it.deprecated.is_some());
        lines.push(format!("{path}.{} {} {flags:?} {rest:?}", it.name, it.ty.to_json()));
    }
    for it in &block.blocks {
        let path = format!("{path}.{}{:?}", it.name, (it.nesting, it.min, it.max));
        outline_block(schema, &path, &it.block, lines);
    }
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn a_deprecation_is_reported_once() {
    let sandbox =
        with_providers("resource \"random_string\" \"s\" {\n  length = 1\n  number = true\n}\n");
    sandbox.run(&["init"]).succeeds();
    assert_eq!(findings(&sandbox.run(&["validate", "-with-providers", "-json"])), ["warning 3"]);
}

#[test]
#[ignore = "needs SUBSOIL_TEST_PROVIDERS"]
fn validators_are_asked_only_on_request() {
    let sandbox = with_providers(
        r#"resource "random_string" "s" {
          length = 0
        }
        resource "tls_self_signed_cert" "c" {
          private_key_pem       = var.key
          validity_period_hours = 1
          allowed_uses = [
            "server_auth",
            "juggling",
          ]
        }
        data "tls_public_key" "k" {}
        ephemeral "tls_private_key" "k" {
          algorithm = "DSA"
        }
        provider "tls" {
          proxy {
            url = "gopher://localhost"
          }
        }
        variable "key" {}
        resource "tls_private_key" "unknown" {
          algorithm = var.key
        }
        resource "tls_private_key" "secret" {
          algorithm = sensitive(lower("HUNTER2"))
        }
        "#,
    );
    sandbox.run(&["init"]).succeeds();
    sandbox.run(&["validate"]).succeeds();
    let outcome =
        sandbox.run(&["validate", "-with-providers", "-json"]).fails().never_says("hunter2");
    let lines = std::collections::BTreeSet::from_iter(findings(&outcome));
    assert_eq!(
        Vec::from_iter(lines),
        ["error 12", "error 14", "error 18", "error 2", "error 9"],
        "{outcome}"
    );
}
