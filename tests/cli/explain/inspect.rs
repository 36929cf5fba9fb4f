//! `inspect`.

use serde_json::json;

use super::*;

const MODULE: &str = r#"
variable "names" {
  description = "A | <b>bold</b>\n[link](x)"
  type        = list(string)
  default     = ["a`b|c"]
}
variable "token" {
  default   = "hunter2"
  sensitive = true
}
variable "size" { type = number }
resource "terraform_data" "a" {
  input            = { plain = "seen", secret = "x${var.token}" }
  triggers_replace = var.size
}
resource "acme_db" "main" {
  password = "hunter2"
  replicas = 2
}
output "lengths" { value = [for name in var.names : length(name)] }
"#;

#[test]
fn json_has_types_and_values_and_no_secrets() {
    let project = Sandbox::with(&[("main.tf", MODULE)]);
    let module =
        project.run(&["inspect", "-json", "-with-inputs"]).succeeds().never_says("hunter2").json();
    assert_eq!(module["format_version"], "1");
    assert_eq!(module["variables"]["names"]["default"], json!(["a`b|c"]));
    assert_eq!(module["variables"]["size"]["required"], true);
    assert_eq!(module["outputs"]["lengths"]["type"], "list(number)");
    assert_eq!(module["providers"]["acme"]["source"], "hashicorp/acme");
    let (known, unknown) =
        (&module["resources"]["terraform_data.a"], &module["resources"]["acme_db.main"]);
    assert_eq!(known["arguments"]["input"], json!({ "plain": "seen", "secret": null }));
    assert_eq!(known["unknown"], json!(["triggers_replace"]));
    assert_eq!(unknown["arguments"], json!({ "password": null, "replicas": 2 }));
    assert_eq!(unknown["withheld"], json!(["password"]));
}

#[test]
fn text_and_markdown_keep_the_users_text_as_text() {
    let project = Sandbox::with(&[("main.tf", MODULE)]);
    project.run(&["inspect"]).succeeds().says("size: number (required)").never_says("hunter2");
    project
        .run(&["inspect", "-markdown"])
        .says(r#"| `names` | A \| \<b\>bold\</b\><br>\[link\](x) | `list(string)` | `` ["a`b\|c"] `` |"#)
        .says("| `token` | | `any` | *sensitive* |");
}

#[test]
fn a_broken_or_absent_module_is_refused() {
    Sandbox::new().run(&["inspect"]).fails().says("no configuration files");
    Sandbox::with(&[("main.tf", "variable \"a\" {")]).run(&["inspect"]).fails().says("main.tf:1");
}
