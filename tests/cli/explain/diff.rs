//! `diff`: its reports, its revisions and what it writes.

use super::*;

#[test]
fn lost_guards_come_first_and_fail_the_run() {
    let guarded = resource("db", "lifecycle { prevent_destroy = true }");
    let (project, _) = committed(&[("main.tf", &(resource("a", "") + &guarded))]);
    project.run(&["diff"]).succeeds().says("The configuration is the same as at HEAD.");
    project.write("main.tf", "");
    assert_eq!(
        project.run(&["diff"]).fails().stdout,
        "Destroyed, though it had prevent_destroy\n  terraform_data.db  was at main.tf:4\n\n\
         Destroyed\n  terraform_data.a  was at main.tf:1\n\n\
         Since HEAD: 2 resources destroyed, 0 breaking changes. A release needs a major version.\n"
    );
    project.run(&["diff", "-markdown"]).fails().says("| `terraform_data.a` | was at main.tf:1 |");
}

#[test]
fn a_resource_that_other_inputs_make_counts_too() {
    let switch = "variable \"on\" { default = false }\n";
    let counted = |name| format!("{switch}{}", resource(name, "count = var.on ? 1 : 0"));
    let (project, _) = committed(&[("main.tf", &counted("a"))]);
    project.write("main.tf", counted("b"));
    project.run(&["diff"]).fails().says("Destroyed where other inputs made it terraform_data.a[*]");
    project.run(&["diff", "-write"]).succeeds();
    assert_eq!(
        project.read("moved.tf"),
        "moved {\n  from = terraform_data.a\n  to   = terraform_data.b\n}\n"
    );
}

#[test]
fn only_unambiguous_blocks_are_written_and_the_file_is_kept() {
    let before = resource("a", "input = 1") + &resource("b", "input = 2");
    let (project, _) = committed(&[("main.tf", &before), ("moved.tf", "# Old.\r\n# Older.")]);
    project.write("main.tf", resource("c", "input = 1") + &resource("d", "input = 3"));
    project
        .run(&["diff", "-write"])
        .fails()
        .says("Perhaps renamed")
        .says("from = terraform_data.b");
    assert_eq!(
        project.read("moved.tf"),
        "# Old.\r\n# Older.\r\n\r\nmoved {\r\n  from = terraform_data.a\r\n  to   = terraform_data.c\r\n}\r\n"
    );
}

#[test]
fn keys_that_are_not_known_are_never_written() {
    let names = "variable \"names\" { type = list(string) }\n".to_owned();
    let (project, _) =
        committed(&[("main.tf", &(names.clone() + &resource("a", "count = length(var.names)")))]);
    project.write("main.tf", names + &resource("a", "for_each = toset(var.names)"));
    project.run(&["diff", "-write"]).fails().says("to = terraform_data.a[\"*\"]");
    assert!(!project.path("moved.tf").exists());
    project.run(&["diff", "-write", "-var", r#"names=["$${x}"]"#]).succeeds();
    assert!(project.read("moved.tf").contains(r#"terraform_data.a["$${x}"]"#));
}

#[test]
fn each_change_to_the_interface_calls_for_its_bump() {
    let variable = |body: &str| format!("variable \"v\" {{\n{body}\n}}\n");
    let typed = |ty: &str| variable(&format!("type = {ty}"));
    let output = |more: &str| format!("output \"o\" {{\nvalue = 1\n{more}\n}}\n");
    let none = || "locals {}\n".to_owned();
    for (before, after, bump) in [
        (none(), variable(""), "major"),
        (none(), variable("default = 1"), "minor"),
        (variable("default = 1"), none(), "major"),
        (variable("default = 1"), variable(""), "major"),
        (variable(""), variable("nullable = false"), "major"),
        (variable(""), variable("description = \"d\""), "patch"),
        (typed("any"), typed("string"), "major"),
        (typed("list(string)"), typed("list(number)"), "major"),
        (typed("list(number)"), typed("set(string)"), "minor"),
        (typed("object({ a = optional(bool) })"), typed("object({ a = bool })"), "major"),
        (typed("object({ a = bool })"), typed("object({ a = bool, b = optional(bool) })"), "minor"),
        (output(""), none(), "major"),
        (output(""), output("sensitive = true"), "major"),
        (none(), output(""), "minor"),
    ] {
        let (project, _) = committed(&[("main.tf", &before)]);
        let outcome = project.write("main.tf", &after).run(&["diff", "-json"]);
        assert_eq!(
            outcome.exits(i32::from(bump == "major")).json()["bump"],
            bump,
            "{before}{after}"
        );
    }
}

#[test]
fn a_called_modules_breaking_change_is_shown_and_does_not_fail() {
    let call = "module \"m\" {\n  source = \"./m\"\n}\n";
    let (project, _) =
        committed(&[("main.tf", call), ("m/main.tf", "output \"o\" { value = 1 }\n")]);
    project.write("m/main.tf", "").run(&["diff"]).succeeds().says("module.m.output.o is removed");
}

#[test]
fn too_many_instances_are_refused() {
    let call = "module \"m\" {\n  source = \"./m\"\n  count = 1000\n}\n";
    let (project, _) = committed(&[
        ("main.tf", call),
        ("m/main.tf", call),
        ("m/m/main.tf", call),
        ("m/m/m/main.tf", ""),
    ]);
    project.run(&["diff"]).fails().says("too many instances");
}

#[test]
fn a_new_version_of_a_module_is_followed() {
    let (project, _) = committed(&[("main.tf", &net("n", "1.0.0"))]);
    let _server =
        registry(&project, &[("1.0.0", &resource("a", "")), ("2.0.0", &resource("b", ""))]);
    project.run(&["get"]).succeeds();
    project.write("main.tf", net("n", "2.0.0"));
    project.run(&["diff", "-offline"]).fails().says("Not compared module.n");
    project.run(&["diff"]).fails().says("module.n.terraform_data.a was at").says("1.0.0 →");
    project.run(&["diff", "-write"]).succeeds();
    assert!(project.read("moved.tf").contains("from = module.n.terraform_data.a"));
}

#[test]
fn each_side_has_its_own_lock_file() {
    let (project, repository) = committed(&[(".gitignore", ".terraform\n")]);
    let server = registry(&project, &[("1.0.0", &resource("a", ""))]);
    project.write("main.tf", net("n", "~> 1.0")).run(&["get"]).succeeds();
    repository.commit(&[("README", "")]);
    server.publish(
        "acme/net/aws",
        "1.1.0",
        &server.file("new.zip", zip(&[("main.tf", "locals {}\n")])),
    );
    project.run(&["get", "-update"]).succeeds();
    project.run(&["diff"]).fails().says("module.n.terraform_data.a was at");
}

#[cfg(unix)]
#[test]
fn the_revision_is_read_through_links_from_a_subdirectory() {
    let call = "module \"m\" {\n  source = \"../link\"\n}\n";
    let (project, repository) =
        committed(&[("my root/main.tf", call), ("real/main.tf", &resource("a", ""))]);
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    repository.commit(&[("README", "")]);
    repository.tag("v1");
    repository.commit(&[("real/main.tf", "")]);
    project.run(&["-chdir=my root", "diff"]).succeeds();
    project.run(&["-chdir=my root", "diff", "v1"]).fails().says("module.m.terraform_data.a was at");
}

#[test]
fn what_cannot_be_compared_is_explained() {
    Sandbox::with(&[("main.tf", "")]).run(&["diff"]).fails().says("not in a git work tree");
    let (project, _) = committed(&[("main.tf", "resource {{\n")]);
    project.write("main.tf", "").write("new/main.tf", "variable \"v\" {}\n");
    project.run(&["diff", "nope"]).fails().says("The repository has no revision `nope`");
    project.run(&["diff"]).fails().says("The configuration at `HEAD` cannot be read");
    project.run(&["-chdir=new", "diff"]).succeeds().says("This module is new since HEAD.");
}
