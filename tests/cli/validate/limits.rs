//! Configurations whose work would explode.

use super::findings;
use crate::support::Sandbox;

#[test]
fn a_deep_fan_out_of_modules_is_checked_without_visiting_each_instance() {
    let project = Sandbox::new();
    for level in 0..30 {
        let call = |name| {
            format!(
                "module \"{name}\" {{\n  source = \"../{}\"\n  path = \"${{var.path}}{name}\"\n}}\n",
                level + 1
            )
        };
        project.write(
            format!("{level}/main.tf"),
            format!("variable \"path\" {{}}\n{}{}", call("a"), call("b")),
        );
    }
    project.write(
        "30/main.tf",
        "variable \"path\" { type = string }\noutput \"o\" { value = var.path == 1 }\n",
    );
    project.write("main.tf", "module \"top\" {\n  source = \"./0\"\n  path = \"\"\n}\n");
    assert_eq!(findings(&project, &[]), ["warning constant-comparison 30/main.tf:2"]);
}

#[test]
fn thousands_of_instances_get_one_typed_pass() {
    let main = r#"locals {
  pairs = { for pair in setproduct(range(100), range(50)) : join("-", pair) => { size = pair[0] } }
}
resource "terraform_data" "each" {
  for_each = local.pairs
  input    = each.value.szie
}
resource "terraform_data" "counted" {
  count = 1000000000
}
"#;
    assert_eq!(
        findings(&Sandbox::with(&[("main.tf", main)]), &[]),
        ["error missing-attribute main.tf:6"]
    );
}

#[test]
fn a_long_cycle_is_one_error() {
    let locals: String = (0..20_000)
        .map(|index| format!("  l{index} = local.l{}\n", (index + 1) % 20_000))
        .collect();
    let project = Sandbox::with(&[("main.tf", &format!("locals {{\n{locals}}}\n"))]);
    assert_eq!(findings(&project, &[]), ["error cycle main.tf:2"]);
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let project = Sandbox::new();
    std::fs::File::create(project.path("main.tf")).unwrap().set_len(65 << 20).unwrap();
    project.run(&["validate"]).fails().says("larger than the limit of 64 MiB");
}
