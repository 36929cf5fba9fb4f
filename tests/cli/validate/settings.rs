//! Flags, variables and `subsoil.hcl`: the dialect, inputs, constant sources and silencing.

use super::findings;
use crate::support::Sandbox;

#[test]
fn the_dialect_comes_from_flags_then_settings_then_the_projects_files() {
    let main =
        "output \"a\" { value = tofu.workspace }\noutput \"b\" { value = convert(1, string) }\n";
    let (terraform, opentofu) =
        (["error other-dialect main.tf:1"], ["error other-dialect main.tf:2"]);
    let project = Sandbox::with(&[("live/main.tf", main), (".git/HEAD", "")]);
    let check = |flags: &[&str]| findings(&project, &[&["-chdir=live"], flags].concat());
    assert_eq!(check(&[]), [""; 0]);
    project.write(".tool-versions", "nodejs 22\nterraform 1.15.5\n");
    assert_eq!(check(&[]), terraform);
    project.write("live/extra.tofu", "");
    assert_eq!(check(&[]), opentofu);
    project.write("subsoil.hcl", "dialect = \"terraform\"\n");
    assert_eq!(check(&[]), terraform);
    assert_eq!(check(&["-dialect=opentofu"]), opentofu);
    project.write("subsoil.hcl", "dialct = \"terraform\"\n");
    assert_eq!(check(&[]), ["error invalid-setting ../subsoil.hcl:1"]);
}

#[test]
fn inputs_take_precedence_as_in_plan() {
    let main = "variable \"a\" { default = \"default\" }\noutput \"o\" { value = {}[var.a] }\n";
    let mut project = Sandbox::with(&[("main.tf", main), ("given.tfvars", "a = \"given\"")]);
    let says = |project: &Sandbox, flags: &[&str], value: &str| {
        project
            .run(&[&["validate", "-with-inputs"], flags].concat())
            .fails()
            .says(&format!("No attribute `{value}`"));
    };
    says(&project, &[], "default");
    says(project.env("TF_VAR_a", "environment"), &[], "environment");
    says(project.write("terraform.tfvars", "a = \"file\""), &[], "file");
    says(project.write("b.auto.tfvars.json", r#"{"a": "automatic"}"#), &[], "automatic");
    says(&project, &["-var-file=given.tfvars", "-var", "a=flag"], "flag");
    says(&project, &["-var", "a=flag", "-var-file=given.tfvars"], "given");
    project.run(&["validate", "-var", "b=1"]).fails().says("`-var` sets `b`");
    project.run(&["validate", "-var-file=absent"]).fails().says("Cannot read `absent`");
}

#[test]
fn a_constant_source_is_refused_with_its_literal_until_it_is_admitted() {
    let main = "variable \"kind\" { default = \"a\" }\nmodule \"m\" {\n  source = \"./m\"\n  kind = var.kind\n}\n";
    let inner = "variable \"kind\" {}\nmodule \"n\" {\n  source = \"./${var.kind}\"\n}\n";
    let project = Sandbox::with(&[
        ("main.tf", main),
        ("m/main.tf", inner),
        ("m/a/main.tf", ""),
        ("m/b/main.tf", "oops {}"),
    ]);
    project.run(&["validate"]).fails().says("Write `source = \"./a\"`").says("-constant-sources");
    assert_eq!(findings(&project, &["-constant-sources"]), [""; 0]);
    project.write("subsoil.hcl", "constant_sources = true");
    assert_eq!(findings(&project, &["-var", "kind=b"]), ["error unsupported-block m/b/main.tf:1"]);
}

#[test]
fn a_source_that_is_not_constant_is_always_refused() {
    for source in [
        "true ? \"./m\" : terraform_data.a.id",
        "each.key",
        "uuid()",
        "sensitive(\"./m\")",
        "var.unset",
    ] {
        let main = format!(
            "module \"m\" {{\n  source = {source}\n}}\nvariable \"unset\" {{}}\nresource \"terraform_data\" \"a\" {{}}\n"
        );
        let project = Sandbox::with(&[("main.tf", &main), ("m/main.tf", "")]);
        assert_eq!(
            findings(&project, &["-constant-sources"]),
            ["error dynamic-source main.tf:2"],
            "{source}"
        );
    }
}

#[test]
fn a_computed_default_points_to_locals() {
    let project = Sandbox::with(&[("main.tf", "variable \"a\" { default = toset([]) }")]);
    project.run(&["validate"]).fails().says("A function call is not allowed here").says("`locals`");
}

#[test]
fn warnings_can_be_silenced_and_errors_cannot() {
    let main = r##"variable "n" { type = number }
locals {
  a = var.n == "1" # subsoil-ignore: constant-comparison
  # subsoil-ignore: dropped-key, constant-comparison (the caller is being fixed)
  b = var.n == "1"
  c = var.n == "# subsoil-ignore: constant-comparison"
  d = var.m # subsoil-ignore: undeclared-reference
}
"##;
    let project = Sandbox::with(&[("main.tf", main)]);
    let error = "error undeclared-reference main.tf:7";
    assert_eq!(findings(&project, &[]), ["warning constant-comparison main.tf:6", error]);
    project.write("subsoil.hcl", r#"ignore = ["constant-comparison", "undeclared-reference"]"#);
    assert_eq!(findings(&project, &[]), [error]);
}
