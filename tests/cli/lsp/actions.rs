//! Code actions and formatting.

use serde_json::{Value, json};

use super::editor::{Editor, each, list};
use super::{editing, with_registry};

fn actions(editor: &mut Editor, marked: &str, only: Value) -> Value {
    let mut params = editor.find("main.tf", marked);
    params["range"] = json!({ "start": params["position"], "end": params["position"] });
    params["context"] = json!({ "diagnostics": [], "only": only });
    editor.ask("textDocument/codeAction", params)
}

#[track_caller]
fn take(editor: &mut Editor, marked: &str, title: &str) {
    let offered = actions(editor, marked, Value::Null);
    let action = list(&offered).find(|action| action["title"] == title);
    editor.apply(&action.unwrap_or_else(|| panic!("only {:?}", each(&offered, "title")))["edit"]);
}

#[test]
fn a_diagnostic_offers_its_fix() {
    let main = "resource \"acme_server\" \"a\" {\n  name = \"a\"\n  coers = 2\n}\n";
    let mut editor = editing(&[("main.tf", main)]);
    take(editor.open("main.tf"), "co‸ers", "Change to `cores`");
    assert_eq!(editor.text("main.tf"), main.replace("coers", "cores"));
}

#[test]
fn fix_all_makes_the_safe_fixes_of_one_file() {
    let main = "output \"a\" {\n  value = \"${[[1]].0[0]}\"\n}\noutput \"b\" {\nvalue = \"${uper(1)}\"\n}\n";
    let other = "output \"c\" {\n  value = \"${upper(1)}\"\n}\n";
    let mut editor = editing(&[("main.tf", main), ("other.tf", other)]);
    let offered = actions(editor.open("main.tf"), "‸", json!(["source.fixAll"]));
    assert_eq!(each(&offered, "kind"), ["source.fixAll.subsoil"]);
    editor.apply(&offered[0]["edit"]);
    assert_eq!(
        editor.text("main.tf"),
        "output \"a\" {\n  value = [[1]][0][0]\n}\noutput \"b\" {\n  value = uper(1)\n}\n"
    );
    assert_eq!(editor.text("other.tf"), other);
}

#[test]
fn required_arguments_are_filled_in() {
    let mut editor = editing(&[]);
    let title = "Fill in the required arguments";
    editor.write("main.tf", "resource \"acme_server\" \"a\" {}\n");
    take(&mut editor, "acme_‸", title);
    assert_eq!(editor.text("main.tf"), "resource \"acme_server\" \"a\" {\n  name = \"\"\n}\n");
    editor.write("main.tf", "module \"a\" {\r\n  source = \"./network\" # here\r\n}\r\n");
    take(&mut editor, "sou‸rce", title);
    assert_eq!(
        editor.text("main.tf"),
        "module \"a\" {\r\n  source = \"./network\" # here\r\n  cidr = \"\"\r\n}\r\n"
    );
}

#[test]
fn a_missing_variable_is_declared_with_the_type_that_its_use_needs() {
    let main = "resource \"acme_server\" \"a\" {\n  name = var.name\n  tags = var.labels\n}\n";
    let mut editor = editing(&[("main.tf", main), ("variables.tf", "variable \"name\" {}")]);
    take(&mut editor, "var.la‸bels", "Declare the variable `labels`");
    assert_eq!(
        editor.text("variables.tf"),
        "variable \"name\" {}\n\nvariable \"labels\" {\n  type = map(string)\n}\n"
    );
}

#[test]
fn modules_are_installed_only_when_asked() {
    let (sandbox, server) = with_registry();
    let mut editor = Editor::start(sandbox, &[], json!({ "window": { "workDoneProgress": true } }));
    editor.open("main.tf").sees_errors("main.tf", &["module-not-installed"]);
    let offered = actions(&mut editor, "my-‸registry", Value::Null);
    assert!(server.requests("/").is_empty());

    let action = list(&offered).find(|action| action["command"].is_object()).unwrap();
    editor.ask("workspace/executeCommand", action["command"].clone());
    editor.sees_errors("main.tf", &[]);
    let progress = editor.heard.iter().filter(|(method, _)| method == "$/progress");
    let mut kinds = each(&progress.map(|(_, params)| params["value"].clone()).collect(), "kind");
    kinds.dedup();
    assert_eq!(kinds, ["begin", "report", "end"]);
}

#[test]
fn formatting_changes_only_what_it_must() {
    let mut editor = Editor::with(&[]);
    editor.write("main.tf", "# é\nlocals {\na=1\n  long = \"😀\"   \n}\n");
    let edits = editor.ask("textDocument/formatting", editor.document("main.tf"));
    assert_eq!(edits[0]["range"]["start"]["line"], 2);
    editor.edit("main.tf", &edits);
    assert_eq!(editor.text("main.tf"), "# é\nlocals {\n  a    = 1\n  long = \"😀\"\n}\n");

    editor.write("main.tf", "locals {\na=\n");
    assert!(editor.ask("textDocument/formatting", editor.document("main.tf")).is_null());
}
