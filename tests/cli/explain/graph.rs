//! `graph` and `tree`.

use super::*;

fn project() -> Sandbox {
    let call = "module \"m\" {\n  source = \"./m\"\n  v      = terraform_data.a.id\n}\n";
    let user = resource("b", "input = module.m.o\n  depends_on = [terraform_data.a]");
    let inside = "variable \"v\" {}\noutput \"o\" { value = terraform_data.r.id }\n";
    Sandbox::with(&[
        ("main.tf", &(resource("a", "") + call + &user)),
        ("m/main.tf", &(resource("r", "input = var.v") + inside)),
    ])
}

#[test]
fn a_target_comes_with_its_reasons() {
    let project = project();
    let targeted = |address| project.run(&["graph", "-target", address]);
    targeted("terraform_data.b")
        .succeeds()
        .says("terraform_data.a terraform_data.b depends_on terraform_data.a (main.tf:10)")
        .says("refers to module.m.o (main.tf:9) refers to module.m.terraform_data.r (m/main.tf:5)")
        .says("Plan takes in 3 resources.");
    targeted("terraform_dat.b").fails().says("Did you mean `terraform_data.b`?");
    targeted("module.absent").fails().says("The configuration has no `module.absent`");
    targeted("a b").fails().says("`a b` is not an address");
}

#[test]
fn drawings_leave_implied_edges_out_and_json_has_all() {
    let project = project();
    let implied = r#""terraform_data.b" -> "terraform_data.a""#;
    project.run(&["graph"]).says(r#""module.m" -> "terraform_data.a""#).never_says(implied);
    project.run(&["graph", "-all-edges"]).says(implied);
    let graph = project.run(&["graph", "-json"]).succeeds().json();
    assert_eq!(column(&graph["edges"], "to"), ["terraform_data.a", "module.m", "terraform_data.a"]);
    project.run(&["graph", "-format=mermaid", "-depth=1"]).says(
        r#"subgraph m1 ["module.m"] n2("terraform_data.r"):::resource end n1 --> n2 n2 --> n0"#,
    );
}

#[test]
fn the_tree_has_versions_and_marks_what_is_shared() {
    let local = "module \"app\" {\n  source = \"./app\"\n}\n".to_owned();
    let project = Sandbox::with(&[
        ("main.tf", &(local + &net("a", "~> 1.0") + &net("b", "2.0.0"))),
        ("app/main.tf", &net("c", "1.2.0")),
    ]);
    let _server = registry(&project, &[("1.2.0", ""), ("2.0.0", "")]);
    project.run(&["tree", "-offline"]).fails().says("[not read]");
    let expected = format!(
        ".\n├── app  ./app\n│   └── c  {NET} 1.2.0  [shared by 2]\n\
         ├── a  {NET} 1.2.0 (from ~> 1.0)  [shared by 2]\n└── b  {NET} 2.0.0\n"
    );
    // From the registry, from the cache, and as installed.
    for install in [false, false, true] {
        if install {
            project.run(&["get"]).succeeds();
        }
        assert_eq!(project.run(&["tree"]).succeeds().stdout, expected);
    }
}
