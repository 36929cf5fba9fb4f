//! `-schema FILE`, and checking with no schema at all.

use serde_json::json;
use subsoil_config::schema::Schemas;
use subsoil_config::{Mode, ProviderAddress};
use subsoil_installer::cache::Cache;
use subsoil_installer::schemas::{Running, SchemaFile, Supply};

use super::{any_version, cached, findings, project};
use crate::support::{Outcome, Sandbox};

const ACME: &str = include_str!("../../../fixtures/schemas/acme.json");
const MISSPELT: &str = "resource \"acme_server\" \"web\" {\n  name  = \"web\"\n  coers = 2\n}\n";

fn with_schema(main: &str) -> Sandbox {
    let sandbox = project(main);
    sandbox.write("the schema.json", ACME);
    sandbox
}

fn validate(sandbox: &Sandbox) -> Outcome {
    sandbox.run(&["validate", "-json", "-schema", "the schema.json"])
}

#[test]
fn every_kind_of_block_can_be_right() {
    let outcome = validate(&with_schema(
        r#"
        terraform {
          required_providers {
            acme = { source = "hashicorp/acme" }
          }
        }
        provider "acme" { region = "north" }
        data "acme_image" "base" {}
        ephemeral "acme_token" "login" {}
        resource "acme_server" "web" {
          name        = provider::acme::join("web", data.acme_image.base.id, null)
          password_wo = ephemeral.acme_token.login.value
          mounts      = [{ path = "/srv", key = ephemeral.acme_token.login.value }]
          rule { port = 80 }
          disk { size = 10 }
        }
        output "size" { value = acme_server.web.disk[0].size }
        "#,
    ));
    assert_eq!(outcome.json()["unchecked_providers"], json!([]));
    assert_eq!(findings(&outcome.succeeds()), [""; 0]);
}

#[test]
fn every_part_of_a_schema_is_used() {
    const SECRET: &str = "variable \"secret\" { ephemeral = true }";
    const ANY: &str = "variable \"any\" {}";
    let server =
        |body: &str| format!("resource \"acme_server\" \"web\" {{\n  name = \"web\"\n{body}\n}}\n");
    let cases = [
        (MISSPELT.to_owned(), "error 3", "Did you mean `cores`?"),
        ("resource \"acme_sever\" \"web\" {}".to_owned(), "error 1", "Did you mean `acme_server`?"),
        ("resource \"acme_server\" \"web\" {}".to_owned(), "error 1", "name"),
        ("data \"acme_image\" \"base\" { id = 1 }".to_owned(), "error 1", "id"),
        ("ephemeral \"acme_token\" \"login\" { x = 1 }".to_owned(), "error 1", "`x`"),
        (
            "action \"acme_reboot\" \"web\" {\n  config {\n server = []\n}\n}".to_owned(),
            "error 3",
            "string",
        ),
        (server("cores = \"many\""), "error 3", "number"),
        (server("mounts = [{ read_only = true }]"), "error 3", "path"),
        (server("disk { size = 1 }\ndisk { size = 2 }"), "error 4", "disk"),
        (server("mounts = [{ path = null }]"), "error 3", "`path` is required"),
        (server("mounts = [{ path = 1, device = 2 }]"), "error 3", "`device` cannot be set"),
        (server("mounts = [{ path = 1, mode = 2 }]"), "warning 3", "`mode` is deprecated"),
        (server("mounts = [{ path = 1, readonly = true }]"), "warning 3", "`read_only`?"),
        (server("mounts = [{ path = 1, key = [] }]"), "error 3", "mounts[0].key"),
        (server("mounts = [{ path = var.secret }]") + SECRET, "error 3", "ephemeral value"),
        (server("rule = []\nrule {}"), "error 4", "both an argument and a block"),
        (server("disk {\nsize = 1\nserial = 1\n}"), "error 5", "`serial` cannot be set"),
        (server("disk {\nsize = 1\nserial = var.any\n}") + ANY, "warning 5", "cannot be set"),
        (server("") + "locals { a = try(acme_server.web.mounts[0].pth, 1) }", "error 5", "`path`?"),
        (server("flavor = \"large\""), "warning 3", "Use cores."),
    ];
    let mut sandbox = with_schema("");
    sandbox.env("SUBSOIL_DIALECT", "terraform");
    for (main, finding, words) in cases {
        let outcome = validate(sandbox.write("main.tf", &main)).says(words);
        assert_eq!(findings(&outcome), [finding], "{main}\n{outcome}");
    }
}

#[test]
fn an_inner_for_each_is_evaluated_behind_an_unknown_one() {
    let main = |inner: &str| {
        format!(
            r#"variable "names" {{ type = list(string) }}
            resource "acme_server" "web" {{
              name = "web"
              dynamic "rule" {{
                for_each = var.names
                content {{
                  dynamic "source" {{
                    for_each = {inner}
                    content {{}}
                  }}
                }}
              }}
            }}"#
        )
    };
    assert_eq!(findings(&validate(&with_schema(&main("keys({}, 1)")))), ["error 8"]);
    assert_eq!(findings(&validate(&with_schema(&main("rule.value.typo")))), ["warning 8"]);
}

#[test]
fn a_nested_secret_is_not_quoted() {
    let main =
        "resource \"acme_server\" \"web\" {\n  mounts = [{ path = null, key = \"hunter2\" }]\n}";
    validate(&with_schema(main)).fails().says("`path` is required").never_says("hunter2");
}

#[test]
fn without_a_schema_the_rest_is_checked() {
    let sandbox = project(MISSPELT);
    let outcome = sandbox.run(&["validate"]).succeeds();
    let notice = "Not checked, for lack of a schema: hashicorp/acme. \
                  Run `subsoil init`, or give -schema FILE.\n";
    assert_eq!(outcome.stderr, notice);

    sandbox.write("outputs.tf", "output \"o\" {\n  value = acme_server.wbe.id\n}\n");
    let outcome = sandbox.run(&["validate", "-json"]).fails();
    assert_eq!(findings(&outcome), ["error 2"]);
    assert_eq!(outcome.json()["unchecked_providers"], json!(["hashicorp/acme"]));
}

#[test]
fn a_provider_of_another_registry_is_another_provider() {
    let sandbox = with_schema(MISSPELT);
    sandbox.write("the schema.json", ACME.replace("registry.opentofu.org", "example.com"));
    assert_eq!(
        validate(&sandbox).succeeds().json()["unchecked_providers"],
        json!(["hashicorp/acme"])
    );
}

#[test]
fn a_file_has_no_validators() {
    let sandbox = with_schema("data \"acme_image\" \"base\" {}");
    let outcome = sandbox.run(&["validate", "-with-providers", "-schema", "the schema.json"]);
    outcome.succeeds().says("Provider hashicorp/acme was not asked");
}

#[test]
fn a_changed_file_is_read_again() {
    let sandbox = with_schema(MISSPELT);
    validate(&sandbox).fails();
    sandbox.write("the schema.json", ACME.replace("\"cores\"", "\"coers\""));
    validate(&sandbox).succeeds();
}

#[test]
fn a_file_saved_on_windows() {
    let sandbox = with_schema(MISSPELT);
    sandbox.write("the schema.json", format!("\u{feff}{}", ACME.replace('\n', "\r\n")));
    assert_eq!(findings(&validate(&sandbox)), ["error 3"]);
}

#[test]
fn a_damaged_entry_is_built_again() {
    let sandbox = with_schema(MISSPELT);
    let expected = validate(&sandbox).stdout;
    let [entry] = &cached(&sandbox)[..] else { panic!("one schema is cached") };
    let whole = std::fs::read(entry).unwrap();
    let mut altered = whole.clone();
    altered[whole.windows(5).position(|bytes| bytes == b"cores").unwrap()] = b'b';
    for damaged in [&[], &whole[..whole.len() / 2], &whole[..whole.len() - 1], &altered] {
        sandbox.write(entry, damaged);
        assert_eq!(validate(&sandbox).stdout, expected);
        assert_eq!(std::fs::read(entry).unwrap(), whole);
    }
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let sandbox = with_schema(MISSPELT);
    sandbox.write(sandbox.cache(), "not a directory");
    assert_eq!(findings(&validate(&sandbox)), ["error 3"]);
}

#[test]
fn bad_files_are_refused() {
    let sandbox = project(MISSPELT);
    validate(&sandbox)
        .fails()
        .says("Cannot read schemas from the schema.json")
        .says("No such file");
    let cases = [
        (String::new(), "EOF"),
        ("{}".to_owned(), "format_version"),
        (
            r#"{"format_version": "1.2", "terraform_version": "1.9.0"}"#.to_owned(),
            "a plan or a state",
        ),
        (ACME.replace("\"1.0\"", "\"2.0\""), "only 1.x is known"),
        (ACME.replace("\"bool\"", "\"truth\""), "is not a type"),
        (ACME.replace("\"list\"", "\"heap\""), "unknown variant `heap`"),
    ];
    for (text, cause) in cases {
        validate(sandbox.write("the schema.json", text)).fails().says(cause);
    }
    assert!(cached(&sandbox).is_empty());
}

#[test]
fn descriptions_are_kept_and_equal_blocks_are_shared() {
    let sandbox = with_schema("");
    let cache = &Cache::at(sandbox.cache()).unwrap();
    let files = &[SchemaFile::read(&sandbox.path("the schema.json"), cache).unwrap()];
    let address = ProviderAddress::implied("acme");
    let schemas = Supply { cache, installed: &[], files, running: Running::Never }
        .schemas(&[any_version("acme")]);
    let schema = schemas.provider(&address).unwrap();

    let server = schema.resource(Mode::Managed, "acme_server").unwrap();
    let name = server.attribute("name").unwrap();
    let texts =
        [server.description, name.description, schema.function("join").unwrap().description]
            .map(|description| schema.describe(description.unwrap()).unwrap());
    assert_eq!(texts, ["A server.", "What it is called.", "Joins the parts of an address."]);

    let image = schema.resource(Mode::Data, "acme_image").unwrap();
    assert!(std::sync::Arc::ptr_eq(&server.blocks[0].block, &image.blocks[0].block));
}
