//! Completion, mostly in text that does not parse.

use serde_json::{Value, json};

use super::editor::{Editor, each, list};
use super::{REMOTE_CALL, editing, with_registry};
use crate::support::{Reply, Sandbox};

const DECLARED: &str = r#"variable "sites" {
  type = map(object({ owner = object({ mail = string }), ports = list(object({ from = number })) }))
}
locals {
  known  = { a = 1, b = 2 }
  secret = sensitive({ hunter2 = true })
}
resource "acme_server" "web" {
  name = "web"
}
resource "acme_server" "many" {
  count = 0
  name  = "many"
}
data "acme_image" "base" {}
module "net" {
  source = "./network"
  cidr   = "x"
}
provider "acme" {
  alias = "west"
}
"#;

fn items(editor: &mut Editor, path: &str, marked: &str) -> Value {
    let place = editor.place(path, marked);
    match editor.ask("textDocument/completion", place) {
        Value::Null => json!([]),
        mut list => list["items"].take(),
    }
}

/// Each case is a text, and the labels that its completion starts with. A final `$` is the end.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let mut editor = editing(&[("declared.tf", DECLARED)]);
    let mut wrong = Vec::new();
    for (marked, expected) in cases {
        let mut labels = each(&items(&mut editor, "main.tf", marked), "label");
        labels.push("$".to_owned());
        labels.truncate(expected.split(' ').count());
        if labels.join(" ") != *expected {
            wrong.push(format!("{marked:?} gave {labels:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn blocks_and_their_types() {
    check(&[
        ("‸", "resource data variable output"),
        ("locals {}\nreso‸\nlocals {}\n", "resource data"),
        ("resource \"‸", "acme_server terraform_data $"),
        ("resource \"acme_s‸\" \"a\" {\n}\n", "acme_server terraform_data $"),
        ("data \"‸\"\n", "acme_image terraform_remote_state $"),
        ("resource \"acme_server\" \"‸\" {}\n", "$"),
        ("provider \"‸", "acme $"),
        ("resource \"acme_server\" \"a\" {\n  dynamic \"‸\n}\n", "disk $"),
        ("# ‸", "$"),
    ]);
}

#[test]
fn arguments_come_required_first_and_only_once() {
    check(&[
        ("resource \"acme_server\" \"a\" {\n  ‸\n}\n", "name cores password tags disk count"),
        ("resource \"acme_server\" \"a\" {\n  name = 1\n  c‸", "cores password"),
        ("resource \"acme_server\" \"a\" {‸}\n", "name"),
        ("resource \"acme_server\" \"a\" {\n  disk {\n    ‸\n  }\n}\n", "size kind $"),
        (
            "resource \"acme_server\" \"a\" {\n dynamic \"disk\" {\n content {\n ‸\n }\n }\n}\n",
            "size kind $",
        ),
        ("resource \"acme_server\" \"a\" {\n  lifecycle {\n ‸\n }\n}\n", "create_before_destroy"),
        ("provider \"acme\" {\n  ‸\n}\n", "region alias"),
        ("module \"a\" {\n  source = \"./network\"\n  ‸\n}\n", "cidr subnets version"),
        ("variable \"a\" {\n  ‸\n}\n", "type default"),
    ]);
}

#[test]
fn references_to_any_depth() {
    let cases = [
        ("var.‸", "sites $"),
        ("local.k‸", "known secret $"),
        ("local.known.‸", "a b $"),
        ("local.secret.‸", "$"),
        ("var.sites[\"a\"].‸", "owner ports $"),
        ("var.sites.a.owner.‸", "mail $"),
        ("var.sites.a.ports[*].‸", "from $"),
        ("values(var.sites)[0].‸", "owner ports $"),
        ("module.‸", "net $"),
        ("module.net.‸", "id $"),
        ("data.‸", "acme_image.base $"),
        ("data.acme_image.base.‸", "id $"),
        ("acme_server.‸", "web many $"),
        ("acme_server.many[0].‸", "cores disk id name password tags $"),
        ("acme_server.web.disk[0].‸", "kind size $"),
        ("upper(var.‸", "sites $"),
        ("true ? var.‸", "sites $"),
        ("1 + + var.‸ +", "sites $"),
        ("\"a-${var.‸", "sites $"),
        ("\"a-${var.‸}\"", "sites $"),
        ("\"var.‸\"", "$"),
        ("<<EOT\n%{ for s in var.sites }${s.‸}%{ endfor }\nEOT", "owner ports $"),
        ("[for s in var.‸]", "sites $"),
        ("[for s in var.sites : [for p in s.ports : p.‸", "from $"),
        ("{ for k, s in var.sites : s.‸ }", "owner ports $"),
        ("[for k, s in var.sites : ‸]", "k s var.sites local.known"),
    ];
    let cases =
        cases.map(|(value, labels)| (format!("output \"a\" {{\n  value = {value}\n}}\n"), labels));
    check(&cases.each_ref().map(|(text, labels)| (text.as_str(), *labels)));
}

#[test]
fn names_that_blocks_bind() {
    let server = "resource \"acme_server\" \"a\" {\n  for_each = var.sites\n";
    let disk = "dynamic \"disk\" {\n for_each = each.value.ports\n content {\n size = disk.value.‸";
    check(&[
        (&format!("{server}  name = each.‸\n}}\n"), "key value $"),
        (&format!("{server}  name = each.value.owner.‸\n}}\n"), "mail $"),
        (&format!("{server}{disk}\n}}\n}}\n}}\n"), "from $"),
        (
            &format!("{server} provisioner \"local-exec\" {{\n command = self.‸\n}}\n}}\n"),
            "cores disk id",
        ),
        ("resource \"acme_server\" \"a\" {\n  name = each.‸\n}\n", "$"),
    ]);
}

#[test]
fn keys_keywords_and_paths() {
    let call = "module \"a\" {\n  source = \"./network\"\n";
    check(&[
        (&format!("{call}  subnets = [{{ ‸ }}]\n}}\n"), "zone dns $"),
        (&format!("{call}  subnets = [{{\n zone = 1\n d‸\n }}]\n}}\n"), "dns $"),
        (&format!("{call}  subnets = [for s in [] : {{ dns = {{ ‸\n}}\n"), "ttl $"),
        ("variable \"a\" {\n  type = list(‸)\n}\n", "string number"),
        ("resource \"acme_server\" \"a\" {\n  provider = acme.‸\n}\n", "west $"),
        ("module \"a\" {\n  source = \"./‸\"\n}\n", "network $"),
        ("module \"a\" {\n  source = \"./net‸\n}\n", "network $"),
    ]);
}

#[test]
fn snippets_replace_what_was_typed() {
    let mut editor = editing(&[]);
    let mut insertion = |marked: &str, label: &str| {
        let items = items(&mut editor, "main.tf", marked);
        let item = list(&items).find(|item| item["label"] == label).unwrap();
        editor.edit("main.tf", &json!([item["textEdit"]]));
        editor.text("main.tf")
    };
    assert_eq!(insertion("out‸", "output"), "output \"${1:name}\" {\n\tvalue = $2\n}");
    assert_eq!(insertion("locals {\na = up‸\n}", "upper"), "locals {\na = upper($0)\n}");
    assert_eq!(
        insertion("locals {\na = provider::ac‸\n}", "provider::acme::zone_of"),
        "locals {\na = provider::acme::zone_of($0)\n}"
    );

    let mut plain = Editor::start(Sandbox::new(), &[], json!({ "textDocument": {} }));
    assert_eq!(items(&mut plain, "main.tf", "‸")[0]["textEdit"]["newText"], "resource");
}

#[test]
fn in_variable_files_and_json() {
    let mut editor = editing(&[("declared.tf", DECLARED)]);
    let mut labels = |path, marked| each(&items(&mut editor, path, marked), "label");
    assert_eq!(labels("network/a.tfvars", "‸"), ["cidr", "subnets"]);
    assert_eq!(labels("network/env/b.tfvars", "cidr = 1\ns‸"), ["subnets"]);
    assert_eq!(labels("network/a.tfvars", "subnets = [{ ‸ }]"), ["zone", "dns"]);
    assert_eq!(labels("a.tf.json", r#"{"locals": {"a": "${module.net.‸}"}}"#), ["id"]);
}

#[test]
fn versions_come_from_the_registry() {
    let (mut sandbox, server) = with_registry();
    server.require("/v1/", "Bearer s3cr3t");
    sandbox.env("TF_TOKEN_my__registry_test", "s3cr3t");
    let listing = json!({ "versions": [{ "version": "3.0.0" }, { "version": "3.1.0" }] });
    server.route("/v1/providers/acme/acme/versions", Reply::json(listing));
    let config = sandbox.home().join(".terraformrc");
    let providers =
        format!("\"providers.v1\" = \"{}\"\n\"modules.v1\"", server.url("/v1/providers/"));
    sandbox.write(&config, sandbox.read(&config).replace("\"modules.v1\"", &providers));
    let mut editor = Editor::start(sandbox, &[], json!({}));
    let found = items(&mut editor, "main.tf", &REMOTE_CALL.replace("1.2", "1.‸"));
    assert_eq!(each(&found, "label"), ["1.10.0", "1.2.0", "2.0.0-rc.1"]);
    editor.edit("main.tf", &json!([found[0]["textEdit"]]));
    assert_eq!(editor.text("main.tf"), REMOTE_CALL.replace("1.2", "1.10.0"));

    let required = super::VERSIONS
        .replace("acme/acme", "my-registry.test/acme/acme")
        .replace("1.0\"\n    }", "‸\"\n    }");
    assert_eq!(each(&items(&mut editor, "versions.tf", &required), "label"), ["3.1.0", "3.0.0"]);
    assert!(server.requests("/files/").is_empty());
}

#[test]
fn versions_follow_a_host_override() {
    let (_, server) = with_registry();
    let flag = format!("-host=my-registry.test={}", server.url("/"));
    let mut editor = Editor::start(Sandbox::new(), &[&flag], json!({}));
    let found = items(&mut editor, "main.tf", &REMOTE_CALL.replace("~> 1.2", "‸"));
    assert_eq!(found[0]["label"], "1.10.0");
}
