//! Hover, signature help and inlay hints.

use serde_json::json;

use super::editor::Editor;
use super::{editing, with_registry};

const MAIN: &str = r#"variable "token" {
  type      = string
  default   = "hunter2"
  sensitive = true
}
variable "size" {
  type        = number
  default     = 20
  description = "How large."
}
locals {
  name   = upper("web")
  secret = { plain = "a", key = sensitive("hunter2") }
  keys   = sensitive({ hunter2 = 1 })
  uses   = [var.token, var.size, local.name, local.secret, local.keys, [for n in [1, 2] : n]]
}
module "net" {
  source = "./network"
  cidr   = "10"
}
resource "acme_server" "web" {
  name = module.net.id
}
output "id" {
  value = acme_server.web.id
}
output "hidden" {
  value     = "hunter2"
  sensitive = true
}
"#;

fn hover(editor: &mut Editor, marked: &str) -> String {
    let shown = editor.ask("textDocument/hover", editor.find("main.tf", marked));
    let text = shown["contents"]["value"].as_str().unwrap_or_default();
    text.replace("```terraform\n", "").replace("\n```", "")
}

#[test]
fn hover_gives_the_type_the_value_and_the_description() {
    let mut editor = editing(&[("main.tf", MAIN)]);
    for (marked, expected) in [
        ("var.s‸ize", "var.size: number\ndefault = 20\n\nHow large."),
        ("lo‸cal.name", "local.name: string\nvalue = \"WEB\""),
        (": ‸n]", "n: number"),
        ("module.net.i‸d", "module.net.id: string\nvalue = \"net-10-0\"\n\nNames the network."),
        ("web.i‸d", "acme_server.web.id: string\n\nAssigned on creation."),
        ("na‸me = module", "name: string # required\n\nWhat it is called."),
        ("ci‸dr", "cidr: string # required\n\nThe range of addresses."),
        ("\"acme_‸server\"", "resource \"acme_server\"\n\nA virtual machine."),
        ("\"1‸0\"", ""),
    ] {
        assert_eq!(hover(&mut editor, marked), expected, "{marked}");
    }
    assert!(hover(&mut editor, "up‸per").starts_with("upper("));
}

#[test]
fn hover_shows_no_secret() {
    let mut editor = editing(&[("main.tf", MAIN)]);
    assert_eq!(hover(&mut editor, "var.t‸oken"), "var.token: string # sensitive");
    assert_eq!(hover(&mut editor, "\"hid‸den\""), "output.hidden: string # sensitive");
    for offset in 0..MAIN.len() {
        let shown = editor.ask("textDocument/hover", editor.at("main.tf", offset)).to_string();
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn signature_help_follows_the_cursor_in_an_open_call() {
    let mut editor = editing(&[]);
    for (value, name, active) in [
        ("substr(‸", "substr(", 0),
        ("substr(\"a,b\", [1, 2], ‸", "substr(", 2),
        ("substr(lower(a), max(1, 2, 3, ‸))", "max(", 1),
        ("provider::acme::zone_of(‸)", "provider::acme::zone_of(id string) string", 0),
    ] {
        let place = editor.place("main.tf", &format!("locals {{\n  a = {value}\n}}\n"));
        let help = editor.ask("textDocument/signatureHelp", place);
        assert!(help["signatures"][0]["label"].as_str().unwrap().starts_with(name), "{help}");
        assert_eq!(help["activeParameter"], active, "{value}");
    }
    let place = editor.place("main.tf", "locals {\n  a = lower(a)‸\n}\n");
    assert!(editor.ask("textDocument/signatureHelp", place).is_null());
}

#[test]
fn an_inlay_hint_gives_the_resolved_version() {
    let (sandbox, _server) = with_registry();
    sandbox.run(&["get"]).succeeds();
    let mut editor = Editor::start(sandbox, &[], json!({}));
    let mut params = editor.document("main.tf");
    params["range"] =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 5, "character": 0 } });
    let hint = json!({ "position": { "line": 2, "character": 20 }, "label": "1.10.0", "paddingLeft": true });
    assert_eq!(editor.ask("textDocument/inlayHint", params), json!([hint]));
}
