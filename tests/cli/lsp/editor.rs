//! An editor, as far as the server can tell.

use std::collections::BTreeMap;
use std::process::Stdio;

use lsp_server::{Message, RequestId, ResponseError};
use serde_json::{Value, json};
use url::Url;

use super::wire::Wire;
use crate::support::Sandbox;

/// Marks the cursor in a test's text.
pub const CURSOR: char = '‸';

pub struct Editor {
    pub sandbox: Sandbox,
    pub wire: Wire,
    /// The server's.
    pub capabilities: Value,
    /// The text of the open documents, by path.
    pub buffers: BTreeMap<String, String>,
    /// The latest `publishDiagnostics` for each URI.
    pub published: BTreeMap<String, Value>,
    /// The method and parameters of whatever else the server has sent unasked.
    pub heard: Vec<(String, Value)>,
    version: u32,
}

impl Editor {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::start(Sandbox::with(files), &[], json!({}))
    }

    /// `capabilities` replace the editor's usual ones of the same names.
    pub fn start(sandbox: Sandbox, flags: &[&str], mut capabilities: Value) -> Self {
        let wire =
            Wire::start(sandbox.command(&[&["lsp"], flags].concat()).stderr(Stdio::inherit()));
        let (buffers, published, heard) = Default::default();
        let mut editor = Self {
            sandbox,
            wire,
            capabilities: Value::Null,
            buffers,
            published,
            heard,
            version: 0,
        };
        if capabilities["textDocument"].is_null() {
            capabilities["textDocument"] = json!({
                "completion": { "completionItem": { "snippetSupport": true } },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            });
        }
        let folders = json!([{ "uri": editor.uri(""), "name": "project" }]);
        let parameters = json!({ "capabilities": capabilities, "workspaceFolders": folders });
        editor.capabilities = editor.ask("initialize", parameters)["capabilities"].take();
        editor.wire.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, path: &str) -> String {
        Url::from_file_path(self.sandbox.path(path)).unwrap().into()
    }

    /// The path in the project that a URI names.
    pub fn path(&self, uri: &str) -> String {
        let path = Url::parse(uri).unwrap().to_file_path().unwrap();
        path.strip_prefix(self.sandbox.path("")).unwrap_or(&path).display().to_string()
    }

    pub fn document(&self, path: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(path) } })
    }

    /// As it is in the editor, or else on disk.
    pub fn text(&self, path: &str) -> String {
        self.buffers.get(path).cloned().unwrap_or_else(|| self.sandbox.read(path))
    }

    pub fn open(&mut self, path: &str) -> &mut Self {
        self.write(path, &self.sandbox.read(path))
    }

    /// Sets the whole text of a document, without saving it.
    pub fn write(&mut self, path: &str, text: &str) -> &mut Self {
        self.version += 1;
        let mut document = json!({ "uri": self.uri(path), "version": self.version });
        if self.buffers.insert(path.to_owned(), text.to_owned()).is_some() {
            let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
            self.wire.notify("textDocument/didChange", change);
        } else {
            (document["text"], document["languageId"]) = (text.into(), "terraform".into());
            self.wire.notify("textDocument/didOpen", json!({ "textDocument": document }));
        }
        self
    }

    /// Replaces a range of bytes, and sends only that.
    pub fn replace(&mut self, path: &str, range: std::ops::Range<usize>, new: &str) {
        self.version += 1;
        let [start, end] =
            [range.start, range.end].map(|at| self.position(&self.buffers[path], at));
        self.buffers.get_mut(path).unwrap().replace_range(range, new);
        let change = json!({
            "textDocument": { "uri": self.uri(path), "version": self.version },
            "contentChanges": [{ "range": { "start": start, "end": end }, "text": new }],
        });
        self.wire.notify("textDocument/didChange", change);
    }

    pub fn close(&mut self, path: &str) {
        self.buffers.remove(path);
        self.wire.notify("textDocument/didClose", self.document(path));
    }

    /// Sets a document to a text that has a [`CURSOR`], and gives the parameters for that place.
    pub fn place(&mut self, path: &str, marked: &str) -> Value {
        self.write(path, &marked.replace(CURSOR, ""));
        self.at(path, marked.find(CURSOR).unwrap())
    }

    /// The parameters for the [`CURSOR`] in `marked`, which is an excerpt of the file.
    pub fn find(&self, path: &str, marked: &str) -> Value {
        let start = self.text(path).find(&marked.replace(CURSOR, "")).unwrap();
        self.at(path, start + marked.find(CURSOR).unwrap())
    }

    pub fn at(&self, path: &str, offset: usize) -> Value {
        let mut params = self.document(path);
        params["position"] = self.position(&self.text(path), offset);
        params
    }

    fn width(&self, text: &str) -> usize {
        if self.capabilities["positionEncoding"] == "utf-8" {
            text.len()
        } else {
            text.encode_utf16().count()
        }
    }

    fn position(&self, text: &str, offset: usize) -> Value {
        let (line, before) = text[..offset].split('\n').enumerate().last().unwrap();
        json!({ "line": line, "character": self.width(before) })
    }

    /// The bytes of `text` that a range covers.
    pub fn bytes(&self, text: &str, range: &Value) -> std::ops::Range<usize> {
        let offset = |position: &Value| {
            let lines =
                text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
            let start: usize = lines.map(str::len).sum();
            let mut ends = (start..=text.len()).filter(|&end| text.is_char_boundary(end));
            ends.find(|&end| position["character"] == self.width(&text[start..end])).unwrap()
        };
        offset(&range["start"])..offset(&range["end"])
    }

    /// `main.tf:3 name`: the file, the line and the text of a range.
    pub fn show(&self, uri: &Value, range: &Value) -> String {
        let path = self.path(uri.as_str().unwrap());
        let (text, line) = (self.text(&path), range["start"]["line"].as_u64().unwrap() + 1);
        format!("{path}:{line} {}", &text[self.bytes(&text, range)])
    }

    pub fn show_all(&self, locations: &Value) -> Vec<String> {
        list(locations).map(|each| self.show(&each["uri"], &each["range"])).collect()
    }

    /// Applies a list of `TextEdit`s, which are in order.
    pub fn edit(&mut self, path: &str, edits: &Value) {
        let (old, mut new) = (self.text(path), self.text(path));
        for edit in list(edits).rev() {
            new.replace_range(self.bytes(&old, &edit["range"]), edit["newText"].as_str().unwrap());
        }
        self.write(path, &new);
    }

    /// Applies a `WorkspaceEdit`.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            self.edit(&self.path(uri), edits);
        }
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.wire.request(method, params);
        self.answer(&id).unwrap_or_else(|error| panic!("{method}: {}", error.message))
    }

    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> ResponseError {
        let id = self.wire.request(method, params);
        self.answer(&id).unwrap_err()
    }

    pub fn answer(&mut self, id: &RequestId) -> Result<Value, ResponseError> {
        loop {
            if let Some(response) = self.listen().filter(|response| response.id == *id) {
                return response.response_result;
            }
        }
    }

    /// Takes one message, and gives it back if it is a response.
    #[track_caller]
    pub fn listen(&mut self) -> Option<lsp_server::Response> {
        match self.wire.receive() {
            Message::Response(response) => return Some(response),
            Message::Notification(sent) if sent.method == "textDocument/publishDiagnostics" => {
                self.published.insert(sent.params["uri"].as_str().unwrap().to_owned(), sent.params);
            }
            Message::Notification(sent) => self.heard.push((sent.method, sent.params)),
            Message::Request(sent) => self.heard.push((sent.method, sent.params)),
        }
        None
    }

    /// Waits until the errors that are pushed for a file have these codes.
    #[track_caller]
    pub fn sees_errors(&mut self, path: &str, codes: &[&str]) -> &mut Self {
        let uri = self.uri(path);
        loop {
            let shown = self.published.get(&uri).map(|latest| errors(&latest["diagnostics"]));
            if shown.as_ref().is_some_and(|shown| shown == codes) {
                return self;
            }
            eprintln!("{path}: waiting for {codes:?}, with {shown:?}");
            self.listen();
        }
    }

    /// The diagnostics of a file, with all that bears on it checked.
    pub fn diagnostics(&mut self, path: &str) -> Value {
        self.ask("textDocument/diagnostic", self.document(path))["items"].take()
    }
}

pub fn list(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().unwrap_or_else(|| panic!("not a list: {array}")).iter()
}

/// One field of each element of a list.
pub fn each(array: &Value, field: &str) -> Vec<String> {
    list(array).map(|each| each[field].as_str().unwrap().to_owned()).collect()
}

/// The codes of the errors among diagnostics.
pub fn errors(diagnostics: &Value) -> Vec<String> {
    each(&list(diagnostics).filter(|each| each["severity"] == 1).cloned().collect(), "code")
}
