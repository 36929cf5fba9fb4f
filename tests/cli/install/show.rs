//! `registry show` and `registry search`.

use serde_json::json;

use super::*;
use crate::support::Reply;

const INTERFACE: &str = r#"
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 5.0" }
  }
}
variable "zones" {
  type    = list(string)
  default = [
    "a",
  ]
}
variable "name" {
  description = "What to call it.\nKeep it short."
}
variable "password" {
  sensitive = true
  default   = "s3cr3t"
}
output "id" {
  description = "Its \u001b[2JID."
  value       = random_id.this.hex
}
resource "random_id" "this" {}
"#;

#[test]
fn show_reads_the_package() {
    let (server, root) = scene();
    server.release(&["1.0.0"]);
    let files = [("top/main.tf", INTERFACE), ("top/modules/dns/main.tf", &module("dns"))];
    server.publish("acme/net/aws", "2.0.0", &format!("{}//top", server.file("2.zip", zip(&files))));
    assert_eq!(
        root.run(&["registry", "show", NET]).succeeds().stdout,
        r#"registry.example.test/acme/net/aws 2.0.0

INPUT     TYPE          DEFAULT      DESCRIPTION
name      any           (required)   What to call it.
zones     list(string)  [ "a", ]
password  any           (sensitive)

OUTPUT  DESCRIPTION
id      Its ?[2JID.

PROVIDER  SOURCE            VERSION
aws       hashicorp/aws     >= 5.0.0
random    hashicorp/random

SUBMODULE
//modules/dns
"#
    );
    let show = |args: &[&str]| root.run(&[&["registry", "show", "-json"], args].concat());
    assert_eq!(show(&[NET]).never_says(SECRET).json()["inputs"][1]["required"], true);
    assert_eq!(show(&[NET, "< 2"]).json()["version"], "1.0.0");
    assert_eq!(show(&[&format!("{NET}//modules/dns")]).json()["outputs"][0]["name"], "marker");
    assert_eq!(show(&[NET, "3"]).fails().says("No matching version").json()["valid"], false);
    root.run(&["registry", "show", &format!("{NET}//modules/dsn")]).fails().says("modules/dns");
    assert!(!root.path(".terraform").exists());
}

#[test]
fn search_works_where_it_is_offered() {
    let (server, root) = scene();
    let search =
        |flag: &str| root.run(&["registry", "search", "vpc", "a&b", "-registry", HOST, flag]);
    search("-limit=1").fails().says("registry.example.test does not offer search");
    let found = |name| json!({"namespace": "acme", "name": name, "provider": "aws", "version": "1.0.0", "description": "A\nVPC"});
    server
        .route("/v1/modules/search", Reply::json(json!({"modules": [found("net"), found("dns")]})));
    search("-limit=1").succeeds().says(&format!("{NET} 1.0.0 A VPC")).never_says("dns");
    assert_eq!(server.requests("/v1/modules/search")[1].query, "q=vpc+a%26b&limit=1");
    assert_eq!(search("-json").json()["modules"][0]["address"], NET);
    server.route("/v1/modules/search", Reply::json(json!({"modules": []})));
    search("-limit=1").succeeds().says("No modules found");
}
