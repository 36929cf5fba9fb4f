//! Renaming across a workspace.

use super::editing;
use super::editor::{Editor, errors};

/// Renames, and applies the edits.
fn rename(editor: &mut Editor, path: &str, marked: &str, name: &str) {
    let mut params = editor.find(path, marked);
    params["newName"] = name.into();
    let edit = editor.ask("textDocument/rename", params);
    editor.apply(&edit);
}

/// In these files `OLD` is the name that changes, and `old` is another thing with that name.
#[track_caller]
fn check(files: &[(&str, &str)], marked: &str) {
    let before = Vec::from_iter(files.iter().map(|(_, text)| text.replace("OLD", "old")));
    let mut editor =
        editing(&Vec::from_iter(files.iter().zip(&before).map(|(file, text)| (file.0, &**text))));
    let prepared = editor.ask("textDocument/prepareRename", editor.find(files[0].0, marked));
    assert_eq!(prepared["placeholder"], "old");
    rename(&mut editor, files[0].0, marked, "fresh");
    for (path, text) in files {
        assert_eq!(editor.text(path), text.replace("OLD", "fresh"));
    }
}

#[test]
fn a_variable_with_its_callers_values_and_tests() {
    check(
        &[
            (
                "lib/main.tf",
                "variable \"OLD\" {}\r\nlocals {\r\n  old = \"😀${var.OLD} var.old\"\r\n}\r\n",
            ),
            ("lib/more.tf.json", r#"{"output": {"a": {"value": "\"${var.OLD}"}}}"#),
            ("lib/override.tf", "variable \"OLD\" {\n  default = 1\n}\n"),
            ("lib/terraform.tfvars", "OLD = { old = 1 }\n"),
            ("lib/env/prod.tfvars.json", r#"{"OLD": 1}"#),
            ("lib/tests/a.tftest.hcl", "run \"a\" {\n  variables {\n    OLD = 1\n  }\n}\n"),
            (
                "app one/main.tf",
                "variable \"old\" {}\nmodule \"a\" {\n  source = \"../lib\"\n  OLD = var.old\n}\n",
            ),
            ("app one/terraform.tfvars", "old = 1\n"),
        ],
        "var.o‸ld}",
    );
}

#[test]
fn a_local_that_an_iterator_does_not_hide() {
    let main = "locals {\n  OLD = 1\n  a = [[for local in [] : local.old], local.OLD, var.m[local.OLD]]\n}\n";
    check(&[("main.tf", main)], "o‸ld = 1");
}

#[test]
fn an_output_however_callers_reach_it() {
    let caller = r#"module "one" {
  source = "./lib"
}
module "many" {
  source   = "./lib"
  for_each = {}
}
locals {
  alias = module.one
  other = { old = 1 }
  a = [module.one.OLD, module.one["OLD"], module.many["old"].OLD, local.alias.OLD, local.other.old]
  b = [[for each in module.many : each.OLD], values(module.many)[*].OLD]
}
"#;
    check(&[("lib/main.tf", "output \"OLD\" {\n  value = 1\n}\n"), ("main.tf", caller)], "o‸ld");
}

#[test]
fn a_data_source_needs_no_move() {
    let main = "data \"acme_image\" \"OLD\" {}\nlocals {\n  a = data.acme_image.OLD.id\n}\n";
    check(&[("main.tf", main)], "\"o‸ld");
}

#[test]
fn a_resource_is_moved_along_a_chain_and_back() {
    let text = |name: &str, moves: &[(&str, &str)]| {
        let moved = |(from, to): &(&str, &str)| {
            format!(
                "\nmoved {{\n  from = terraform_data.{from}\n  to   = terraform_data.{to}\n}}\n"
            )
        };
        let moves = String::from_iter(moves.iter().map(moved));
        let reader = format!("output \"a\" {{\n  value = terraform_data.{name}.id\n}}\n");
        format!("{reader}resource \"terraform_data\" \"{name}\" {{}} # why\n{moves}")
            .replace('\n', "\r\n")
    };
    let mut editor = editing(&[("main.tf", &text("a", &[]))]);
    for (name, moves) in [
        ("b", &[("a", "b")][..]),
        ("c", &[("b", "c"), ("a", "b")]),
        ("b", &[("c", "b"), ("a", "c")]),
    ] {
        rename(&mut editor, "main.tf", "value = terraform_data.‸", name);
        assert_eq!(editor.text("main.tf"), text(name, moves));
        assert_eq!(errors(&editor.diagnostics("main.tf")), [""; 0]);
    }
}

#[test]
fn a_module_call_is_moved_and_imports_follow() {
    let import = "import {\n  to = module.lib.module.net.terraform_data.a\n  id = \"1\"\n}\n";
    let mut editor = editing(&[
        ("main.tf", &format!("module \"lib\" {{\n  source = \"./lib\"\n}}\n{import}")),
        ("lib/main.tf.json", r#"{"module": {"net": {"source": "../network", "cidr": "1"}}}"#),
    ]);
    rename(&mut editor, "lib/main.tf.json", "\"n‸et\"", "vpc");
    assert!(editor.text("main.tf").contains("to = module.lib.module.vpc.terraform_data.a"));
    let json: serde_json::Value = serde_json::from_str(&editor.text("lib/main.tf.json")).unwrap();
    assert_eq!(json["moved"], serde_json::json!([{ "from": "module.net", "to": "module.vpc" }]));
    assert_eq!(json["module"]["vpc"]["cidr"], "1");
}

#[test]
fn what_would_break_the_module_is_refused() {
    let main = "variable \"a\" {}\nvariable \"b\" {}\nresource \"x\" \"r\" {}\nremoved {\n  from = x.gone\n}\n";
    let mut editor = editing(&[("main.tf", main)]);
    let refusal = |editor: &mut Editor, marked, name: &str| {
        let mut params = editor.find("main.tf", marked);
        params["newName"] = name.into();
        editor.refusal("textDocument/rename", params).message
    };
    assert_eq!(refusal(&mut editor, "\"‸a", "b"), "`b` is already declared.");
    assert_eq!(refusal(&mut editor, "\"‸a", "1 x"), "`1 x` is not a valid name.");
    assert!(refusal(&mut editor, "\"‸a", "count").contains("its own meaning"));
    assert!(refusal(&mut editor, "\"‸r", "gone").contains("`removed` block"));
    assert!(refusal(&mut editor, "res‸ource", "c").starts_with("Only a variable"));
    editor.write("broken.tf", "locals {\n  c = var.a +\n}\n");
    assert!(refusal(&mut editor, "\"‸a", "c").contains("broken.tf has a syntax error"));
}
