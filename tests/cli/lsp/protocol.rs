//! Positions, URIs, folders, cancellation and the server's life.

use std::io::Write;

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

use super::editor::{Editor, list};
use super::wire::Wire;
use super::with_registry;
use crate::support::{Fault, Sandbox};

const UNDECLARED: &str = "output \"a\" {\n  value = var.a\n}\n";

#[test]
fn positions_in_both_encodings_with_crlf() {
    for (offered, character) in [("utf-16", 18), ("utf-8", 21)] {
        let capabilities = json!({ "general": { "positionEncodings": [offered] } });
        let mut editor = Editor::start(Sandbox::new(), &[], capabilities);
        assert_eq!(editor.capabilities["positionEncoding"], offered);
        let text = "output \"a\" {\r\n  value = [\"é😀\", 1]\r\n}\r\n";
        editor.write("main.tf", text);
        let at = text.find('1').unwrap();
        editor.replace("main.tf", at..at + 1, "var.x");
        let found = editor.diagnostics("main.tf");
        let error = list(&found).find(|each| each["severity"] == 1).unwrap();
        assert_eq!(error["range"]["start"], json!({ "line": 1, "character": character }));
        assert_eq!(editor.show(&editor.uri("main.tf").into(), &error["range"]), "main.tf:2 var.x");
    }
}

#[test]
fn a_byte_order_mark_on_disk_takes_no_column() {
    let mut editor =
        Editor::with(&[("main.tf", UNDECLARED), ("a.tf", "\u{feff}variable \"a\" {}")]);
    let found = editor.ask("textDocument/definition", editor.find("main.tf", "var.‸a"));
    assert_eq!(found[0]["range"]["start"], json!({ "line": 0, "character": 10 }));
}

#[test]
fn a_uri_is_given_back_as_the_editor_spelt_it() {
    let mut editor = Editor::with(&[("a b#é+/variables.tf", "variable \"b\" {}\n")]);
    let uri = editor.uri("DIR/main.tf").replace("DIR/main", "a%20b%23%c3%a9%2B/main");
    let document =
        json!({ "uri": uri, "version": 7, "text": UNDECLARED.replace("var.a", "[var.a, var.b]") });
    editor.wire.notify("textDocument/didOpen", json!({ "textDocument": document }));
    while !editor.published.contains_key(&uri) {
        editor.listen();
    }
    assert_eq!(editor.published[&uri]["version"], 7);
    assert_eq!(
        super::editor::errors(&editor.published[&uri]["diagnostics"]),
        ["undeclared-reference"]
    );
}

#[test]
fn folders_come_and_go() {
    let mut editor = Editor::with(&[("main.tf", UNDECLARED)]);
    let other = editor.sandbox.sibling("other");
    let path = other.write("main.tf", UNDECLARED).path("main.tf").display().to_string();
    let folders = json!([{ "uri": editor.uri(other.path("").to_str().unwrap()), "name": "other" }]);
    let method = "workspace/didChangeWorkspaceFolders";
    editor.wire.notify(method, json!({ "event": { "added": folders, "removed": [] } }));
    editor
        .sees_errors("main.tf", &["undeclared-reference"])
        .sees_errors(&path, &["undeclared-reference"]);
    editor.wire.notify(method, json!({ "event": { "added": [], "removed": folders } }));
    editor.sees_errors(&path, &[]);
}

#[test]
fn a_request_that_waits_on_the_network_blocks_nothing_and_can_be_cancelled() {
    let (sandbox, server) = with_registry();
    server.fault("/files/", Fault::Stall, 1);
    let mut editor = Editor::start(sandbox, &[], json!({}));
    let install = json!({ "command": "subsoil.install", "arguments": [editor.uri("main.tf")] });
    let id = editor.wire.request("workspace/executeCommand", install);
    server.wait_for_stall();
    assert!(editor.ask("textDocument/hover", editor.find("main.tf", "sou‸rce")).is_object());
    editor.wire.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.answer(&id).unwrap_err().code, ErrorCode::RequestCanceled as i32);
}

#[test]
fn bad_messages_are_refused_and_the_server_goes_on() {
    let mut editor = Editor::with(&[("main.tf", UNDECLARED)]);
    editor.wire.server.stdin.as_mut().unwrap().write_all(b"Content-Length: 3\r\n\r\n{{{").unwrap();
    editor.wire.notify("textDocument/didChange", json!([1]));
    editor.wire.notify("textDocument/didOpen", Value::Null);
    assert_eq!(editor.refusal("nothing/known", Value::Null).code, ErrorCode::MethodNotFound as i32);
    let refusal = editor.refusal("textDocument/hover", editor.document("main.tf"));
    assert_eq!(refusal.message, "The request has no valid `position`.");
    let position = json!({ "line": 99, "character": 99 });
    for uri in [
        editor.uri("main.tf"),
        editor.uri("gone/main.tf"),
        editor.uri("a.txt"),
        "untitled:1".into(),
    ] {
        let params = json!({ "textDocument": { "uri": uri }, "position": position });
        assert!(editor.ask("textDocument/hover", params).is_null());
    }
    editor.sees_errors("main.tf", &["undeclared-reference"]);
}

#[test]
fn the_server_starts_and_ends_in_order() {
    let sandbox = Sandbox::new();
    let mut early = Wire::start(&mut sandbox.command(&["lsp", "--stdio"]));
    early.request("shutdown", Value::Null);
    let Message::Response(response) = early.receive() else { panic!("expected a response") };
    assert_eq!(response.response_result.unwrap_err().code, ErrorCode::ServerNotInitialized as i32);
    assert_eq!(early.server.wait().unwrap().code(), Some(1), "its input has ended");

    let mut editor = Editor::with(&[]);
    editor.ask("shutdown", Value::Null);
    assert_eq!(
        editor.refusal("workspace/symbol", json!({})).code,
        ErrorCode::InvalidRequest as i32
    );
    editor.wire.notify("exit", Value::Null);
    assert!(editor.wire.server.wait().unwrap().success());
}
