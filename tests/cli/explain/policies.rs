//! Policies, through `lint` and `check`.

use super::*;

/// A project with no other findings.
fn project(policies: &str, module: &str) -> Sandbox {
    let no_rules = "config {\n  disabled_by_default = true\n}\n";
    Sandbox::with(&[("subsoil.hcl", policies), ("main.tf", module), (".tflint.hcl", no_rules)])
}

fn policy(name: &str, scope: &str, condition: &str) -> String {
    format!(
        "policy \"{name}\" {{\n{scope}\ncondition = {condition}\nerror_message = \"Mind {name}.\"\n}}\n"
    )
}

#[test]
fn the_documented_policies_hold_and_fail() {
    let page = include_str!("../../../docs/policies.md");
    let policies = page.split("```hcl\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let module = |default, guard, source| {
        format!(
            "variable \"foo\" {{ default = \"{default}\" }}\nresource \"aws_vpc\" \"v\" {{}}\n\
             resource \"aws_db_instance\" \"main\" {{\n  lifecycle {{ prevent_destroy = {guard} }}\n}}\n\
             module \"m\" {{ source = \"{source}/acme/net/aws\" }}\n"
        )
    };
    let project =
        project(&String::from_iter(policies), &module("bar", true, "registry.example.com"));
    project.run(&["lint"]).succeeds();
    project.write("main.tf", module("baz", false, "other.example.com"));
    project
        .run(&["lint"])
        .exits(2)
        .says("The module in `.` breaks the policy `foo_is_bar`")
        .says("`aws_db_instance.main` breaks the policy `databases_are_guarded`")
        .says("main.tf:3")
        .says("`module.m` breaks the policy `our_registry`")
        .says("Found 3 errors.");
}

#[test]
fn each_policy_speaks_in_lint_and_check() {
    let policies = ["one", "two"]
        .map(|name| policy(name, "scope = \"resource\"", "resource.arguments.input > 1"));
    let project = project(&policies.concat(), &resource("a", "input = 1"));
    project.run(&["check"]).fails().says("Mind one.").says("Mind two.");
    let report = project.run(&["lint", "-format=json"]).exits(2).json();
    assert!(column(&report["issues"], "message")[1].contains("Mind two."), "{report}");
    project.write("main.tf", resource("a", "input = 2")).run(&["check"]).succeeds();
}

#[test]
fn what_is_not_known_is_undecided_and_never_passes() {
    let module =
        "variable \"n\" {\n  default = 5\n}\n".to_owned() + &resource("a", "input = var.n");
    for condition in ["resource.arguments.input > 1", "try(resource.arguments.input.big, true)"] {
        let project = project(&policy("big", "scope = \"resource\"", condition), &module);
        project.run(&["lint"]).exits(2).says("may break the policy `big`").says("undecided");
        project.run(&["check"]).fails().says("undecided");
    }
}

#[test]
fn a_message_shows_no_secret() {
    let leak = "policy \"p\" {\ncondition = variables.t.default == \"\"\nerror_message = variables.t.default\n}\n";
    let project =
        project(leak, "variable \"t\" {\n  default   = \"hunter2\"\n  sensitive = true\n}\n");
    project.run(&["lint"]).exits(2).says("breaks the policy").never_says("hunter2");
}

#[test]
fn a_mistake_in_a_policy_is_an_error() {
    for (policies, message) in [
        (policy("p", "", "var.x"), "This policy cannot refer to `var`"),
        (policy("p", "scope = \"module\"", "true"), "`scope` must be"),
        (policy("p", "", "true").repeat(2), "Duplicate policy `p`"),
        (policy("p", "", "3"), "Unsuitable value in a policy"),
        (policy("p", "scope = \"resource\"", "resource.prevent_destory"), "prevent_destory"),
        ("policy \"p\" {}\n".to_owned(), "needs `condition`"),
    ] {
        project(&policies, &resource("a", "")).run(&["lint"]).fails().says(message);
    }
}
