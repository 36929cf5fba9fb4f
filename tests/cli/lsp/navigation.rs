//! Definitions, references, symbols and links, and the layout of a file.

use serde_json::{Value, json};

use super::editor::{Editor, each, list};
use super::{editing, with_registry};

const MAIN: &str = r#"# One
# two
module "net" {
  source = "./network"
  cidr   = local.range
}
locals {
  range = file("${path.module}/range.txt")
  ids = [
    for id in [module.net.id] : upper(id)
  ]
}
"#;

fn project() -> Editor {
    editing(&[("main.tf", MAIN), ("range.txt", "10"), ("network/a.tfvars", "cidr = \"1\"\n")])
}

#[test]
fn definitions_cross_modules() {
    let mut editor = project();
    for (marked, expected) in [
        ("local.r‸ange", "main.tf:8 range"),
        ("lo‸cal.range", "main.tf:8 range"),
        ("module.n‸et", "main.tf:3 net"),
        ("net.i‸d", "network/main.tf:11 id"),
        ("c‸idr", "network/main.tf:1 cidr"),
        ("upper(i‸d)", "main.tf:10 id"),
        ("./net‸work", "network/main.tf:1 "),
    ] {
        let found = editor.ask("textDocument/definition", editor.find("main.tf", marked));
        assert_eq!(editor.show_all(&found), [expected], "{marked}");
    }
}

#[test]
fn a_definition_may_be_in_an_installed_package() {
    let (sandbox, _server) = with_registry();
    sandbox.run(&["get"]).succeeds();
    let mut editor = Editor::start(sandbox, &[], json!({}));
    let installed = ".terraform/modules/net/main.tf";
    let found = editor.ask("textDocument/definition", editor.find("main.tf", "ci‸dr"));
    assert_eq!(editor.show_all(&found), [format!("{installed}:1 cidr")]);
    let found = editor.ask("textDocument/definition", editor.find(installed, "var.sub‸nets"));
    assert_eq!(editor.show_all(&found), [format!("{installed}:6 subnets")]);

    for path in ["main.tf", installed] {
        let mut params = editor.find(path, "ci‸dr");
        params["newName"] = "range".into();
        assert!(
            editor.refusal("textDocument/rename", params).message.contains("installed package")
        );
    }
}

#[test]
fn references_reach_callers_and_variable_files() {
    let mut editor = project();
    let mut params = editor.find("network/main.tf", "\"ci‸dr\"");
    let found = editor.ask("textDocument/documentHighlight", params.clone());
    assert_eq!(Vec::from_iter(list(&found).map(|each| &each["kind"])), [3, 2]);

    params["context"] = json!({ "includeDeclaration": false });
    let found = editor.ask("textDocument/references", params);
    assert_eq!(
        editor.show_all(&found),
        ["main.tf:5 cidr", "network/a.tfvars:1 cidr", "network/main.tf:13 cidr"]
    );
}

#[test]
fn symbols_and_links() {
    let mut editor = project();
    let outline = editor.ask("textDocument/documentSymbol", editor.document("main.tf"));
    assert_eq!(each(&outline, "name"), ["module.net", "locals"]);
    assert_eq!(each(&outline[1]["children"], "name"), ["local.range", "local.ids"]);
    let found = editor.ask("workspace/symbol", json!({ "query": "ID" }));
    assert_eq!(each(&found, "name"), ["local.ids", "var.cidr", "output.id"]);

    let links = editor.ask("textDocument/documentLink", editor.document("main.tf"));
    assert_eq!(each(&links, "target"), [editor.uri("network/main.tf"), editor.uri("range.txt")]);
}

#[test]
fn folding_and_selection() {
    let mut editor = project();
    let folds = editor.ask("textDocument/foldingRange", editor.document("main.tf"));
    let lines = list(&folds).map(|fold| format!("{}-{}", fold["startLine"], fold["endLine"]));
    assert_eq!(Vec::from_iter(lines), ["0-1", "2-4", "6-10", "8-9"]);

    let mut params = editor.find("main.tf", "local.r‸ange");
    params["positions"] = json!([params["position"]]);
    let found = editor.ask("textDocument/selectionRange", params);
    let ranges = std::iter::successors(Some(&found[0]), |each| each.get("parent"));
    let texts = Vec::from_iter(ranges.map(|each| &MAIN[editor.bytes(MAIN, &each["range"])]));
    assert_eq!(texts[..3], ["range", "local.range", "cidr   = local.range"]);
    assert_eq!(texts.last(), Some(&MAIN));
}

#[test]
fn semantic_tokens_never_span_lines() {
    let text = "/* é\r\n*/\r\ndata \"t\" \"n\" {\r\n  a = f(var.b, 1)\r\n}\r\n";
    let mut editor = Editor::with(&[("main.tf", text)]);
    let tokens = editor.ask("textDocument/semanticTokens/full", editor.document("main.tf"));
    let data =
        Vec::from_iter(list(&tokens["data"]).map(|number| number.as_u64().unwrap() as usize));
    let legend: &Value = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let (mut line, mut column, mut shown) = (0, 0, Vec::new());
    for token in data.chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let word =
            String::from_iter(text.lines().nth(line).unwrap().chars().skip(column).take(token[2]));
        shown.extend(
            (word != "\"").then(|| format!("{word}:{}", legend[token[3]].as_str().unwrap())),
        );
    }
    let expected = "/* é:comment */:comment data:keyword t:type n:enumMember a:property f:function \
        var:variable b:property 1:number";
    assert_eq!(shown.join(" "), expected);
}
