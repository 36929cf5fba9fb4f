//! What a report says, and what it must not.

use serde_json::json;

use super::findings;
use crate::support::{Sandbox, Server};

const FIREWALL: &str = r#"variable "rules" {
  type = map(object({ port = number }))
}
"#;

#[test]
fn a_type_error_names_its_place_in_the_value_and_the_declaration() {
    let call =
        "module \"wall\" {\n  source = \"./wall\"\n  rules  = { web = { port = \"http\" } }\n}\n";
    let project = Sandbox::with(&[("main.tf", call), ("wall/main.tf", FIREWALL)]);
    project
        .run(&["validate"])
        .fails()
        .says(r#"Invalid value for `var.rules["web"].port`"#)
        .says("wall/main.tf:2")
        .says("declared here")
        .says("Found 1 error.");
}

#[test]
fn a_failure_shows_its_trail_through_each_call() {
    let project = Sandbox::with(&[
        (
            "main.tf",
            "variable \"size\" {}\nmodule \"app\" {\n  source = \"./app\"\n  size = var.size\n}\n",
        ),
        ("terraform.tfvars", "size = \"huge\"\n"),
        (
            "app/main.tf",
            "variable \"size\" {}\nlocals { size = var.size }\nmodule \"vm\" {\n  source = \"../vm\"\n  kind = local.size\n}\n",
        ),
        (
            "vm/main.tf",
            "variable \"kind\" {}\noutput \"cpus\" { value = { small = 1 }[var.kind] }\n",
        ),
    ]);
    assert_eq!(findings(&project, &[]), [""; 0]);
    let report = project.run(&["validate", "-json", "-with-inputs"]).fails().json();
    let [found] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report}") };
    let related = found["related"].as_array().unwrap().iter().map(|each| &each["range"]);
    let trail = related
        .map(|range| format!("{}:{}", range["filename"].as_str().unwrap(), range["start"]["line"]));
    assert_eq!(found["range"]["filename"], "vm/main.tf");
    assert!(Vec::from_iter(trail).ends_with(
        &["app/main.tf:5", "app/main.tf:2", "main.tf:4", "terraform.tfvars:1"].map(String::from)
    ));
}

#[test]
fn a_packages_failure_is_reported_at_the_argument_and_its_warnings_stay_quiet() {
    let server = Server::start();
    let repository = server.repository("vm");
    let module = "variable \"kind\" { type = string }\noutput \"cpus\" { value = { small = 1 }[var.kind] }\noutput \"odd\" { value = var.kind == 1 }\n";
    repository.commit(&[("main.tf", module)]);
    let call = format!(
        "module \"vm\" {{\n  source = \"{}\"\n  kind = \"huge\"\n}}\n",
        repository.source("")
    );
    let project = Sandbox::with(&[("main.tf", &call)]);
    assert_eq!(findings(&project, &[]), ["error module-not-installed main.tf:2"]);
    project.run(&["get"]).succeeds();
    assert_eq!(findings(&project, &[]), ["error missing-attribute main.tf:3"]);
    let warning = "warning constant-comparison .terraform/modules/vm/main.tf:3";
    assert_eq!(findings(&project, &["-package-warnings"])[0], warning);
}

#[test]
fn independent_mistakes_are_all_reported_and_each_once() {
    let main = r#"locals {
  broken = var.missing
  user   = upper(local.broken.name)
  sum    = 1 + "one"
}
resource "terraform_data" "many" {
  count = 3
  input = cidrhost("nonsense", count.index)
}
output "unfinished" {
  value = [local.sum,
}
output "later" { value = local.usr }
"#;
    let expected = [
        "error syntax main.tf:12",
        "error invalid-value main.tf:4",
        "error invalid-value main.tf:8",
    ];
    assert_eq!(findings(&Sandbox::with(&[("main.tf", main)]), &[]), expected);
    let whole = Sandbox::with(&[("main.tf", &main.replace("sum,", "sum]"))]);
    let expected = [
        "error undeclared-reference main.tf:2",
        expected[1],
        expected[2],
        "error undeclared-reference main.tf:13",
    ];
    assert_eq!(findings(&whole, &[]), expected);
}

#[test]
fn json_counts_columns_in_graphemes_and_offsets_in_bytes() {
    let project = Sandbox::with(&[(
        "main.tf",
        "\u{feff}locals {\r\n  日本 = var.nmae\r\n}\r\nvariable \"name\" {}\r\n",
    )]);
    let report = project.run(&["validate", "--json"]).fails().json();
    let found = &report["diagnostics"][0];
    assert_eq!(found["range"]["start"], json!({"line": 2, "column": 8, "byte": 24}));
    let snippet = json!({
        "context": "locals", "code": "  日本 = var.nmae", "start_line": 2,
        "highlight_start_offset": 11, "highlight_end_offset": 19, "values": [],
    });
    assert_eq!(found["snippet"], snippet);
    assert_eq!(found["fix"]["edits"][0]["replacement"], "name");
}

#[test]
fn a_sensitive_value_is_never_shown() {
    let declared = |rest: &str| format!("variable \"key\" {{\n  sensitive = true\n  {rest}\n}}\n");
    let used =
        |expr: &str| declared("default = \"hunter2\"") + &format!("locals {{\n  a = {expr}\n}}\n");
    for (main, values, flags) in [
        (declared("type = number\n  default = \"hunter2\""), "", &[][..]),
        (declared("type = number"), "key = \"hunter2\"", &["-with-inputs"]),
        (declared("type = number"), "key = hunter2 x", &[]),
        (declared("type = list(number)"), "", &["-var", "key=[1 hunter2]"]),
        (declared("type = list(number)"), "", &["-var", "key=hunter2"]),
        (declared("type = map(number)"), "", &["-var", "key={hunter2 = \"x\"}"]),
        (used("tonumber(var.key)"), "", &["-with-inputs"]),
        (used("{ a = 1 }[var.key]"), "", &["-with-inputs"]),
        (used("file(var.key)"), "", &["-with-inputs"]),
        (used("{ for key in [var.key, var.key] : key => 1 }"), "", &["-with-inputs"]),
        (used("templatestring(\"$${${var.key}}\", {})"), "", &["-with-inputs"]),
        (used("jsondecode(sensitive(\"hunter2\"))"), "", &[]),
        (
            declared(
                "default = \"hunter2\"\n  validation {\n  condition = var.key == \"\"\n  error_message = var.key\n}",
            ),
            "",
            &["-with-inputs"],
        ),
    ] {
        let project = Sandbox::with(&[("main.tf", &main), ("terraform.tfvars", values)]);
        for format in ["-no-color", "-json"] {
            project.run(&[&["validate", format], flags].concat()).fails().never_says("hunter2");
        }
    }
}

#[test]
fn a_files_text_cannot_drive_the_terminal() {
    let project = Sandbox::with(&[("main.tf", "variable \"\\u001b[2Ja\" {} # \x1b]0;title\x07\n")]);
    project.run(&["validate"]).fails().says("is not a valid name").never_says("\x1b");
}

#[test]
fn a_value_that_fails_its_validation_is_one_mistake() {
    let main = r#"variable "stage" {
  validation {
    condition     = var.stage == "dev"
    error_message = "Use dev."
  }
}
output "size" { value = { dev = 1 }[var.stage] }
"#;
    let project = Sandbox::with(&[("main.tf", main), ("terraform.tfvars", "\nstage = \"deev\"")]);
    assert_eq!(
        findings(&project, &["-with-inputs"]),
        ["error failed-condition terraform.tfvars:2"]
    );
}
