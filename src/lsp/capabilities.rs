//! What the editor can do, and what the server offers it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::actions::{FIX_ALL, INSTALL};
use super::queries::TOKEN_TYPES;
use super::text::{Encoding, path_of};

pub struct Client {
    pub encoding: Encoding,
    pub snippets: bool,
    pub markdown: bool,
    pub nested_symbols: bool,
    pub progress: bool,
    /// Whether it asks for the diagnostics of open documents, which are then not pushed.
    pub pulls: bool,
    /// Whether it can be told to ask for diagnostics again.
    pub refreshes_diagnostics: bool,
    pub refreshes_hints: bool,
    watches_files: bool,
}

impl Client {
    /// From the parameters of `initialize`.
    pub fn new(parameters: &Value) -> Self {
        let get = |path| parameters["capabilities"].pointer(path).unwrap_or(&Value::Null);
        let can = |path| *get(path) == true;
        let lists =
            |path, word| get(path).as_array().is_some_and(|all| all.iter().any(|it| it == word));
        let refreshes_diagnostics = can("/workspace/diagnostics/refreshSupport");
        Self {
            encoding: if lists("/general/positionEncodings", "utf-8") {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            snippets: can("/textDocument/completion/completionItem/snippetSupport"),
            markdown: get("/textDocument/hover/contentFormat").is_null()
                || lists("/textDocument/hover/contentFormat", "markdown"),
            nested_symbols: can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            progress: can("/window/workDoneProgress"),
            // An editor that cannot be told to ask again would miss what an edit does to callers.
            pulls: get("/textDocument/diagnostic").is_object()
                && (refreshes_diagnostics || get("/textDocument/publishDiagnostics").is_null()),
            refreshes_diagnostics,
            refreshes_hints: can("/workspace/inlayHint/refreshSupport"),
            watches_files: can("/workspace/didChangeWatchedFiles/dynamicRegistration"),
        }
    }

    /// The answer to `initialize`.
    pub fn welcome(&self) -> Value {
        let mut capabilities = json!({
            "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": { "openClose": true, "change": 2 },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            "codeActionProvider": { "codeActionKinds": ["quickfix", FIX_ALL] },
            "completionProvider": { "triggerCharacters": [".", "\"", "/"] },
            "executeCommandProvider": { "commands": [INSTALL], "workDoneProgress": true },
            "renameProvider": { "prepareProvider": true },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "documentLinkProvider": {},
            "semanticTokensProvider": {
                "legend": { "tokenTypes": TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": [] },
                "full": true,
            },
        });
        let plain = "declaration definition documentFormatting documentHighlight documentSymbol \
            foldingRange hover inlayHint references selectionRange workspaceSymbol";
        for feature in plain.split(' ') {
            capabilities[format!("{feature}Provider")] = true.into();
        }
        if self.pulls {
            capabilities["diagnosticProvider"] =
                json!({ "interFileDependencies": true, "workspaceDiagnostics": false });
        }
        let server = json!({ "name": "subsoil", "version": env!("CARGO_PKG_VERSION") });
        json!({ "capabilities": capabilities, "serverInfo": server })
    }

    /// The server watches the disk itself. The editor's word also counts, for where that fails.
    pub fn register_watchers(&self) {
        if self.watches_files {
            let watchers = [json!({ "globPattern": "**/*.{tf,tofu,tfvars,hcl,json}" })];
            let registration = json!({
                "id": "files",
                "method": "workspace/didChangeWatchedFiles",
                "registerOptions": { "watchers": watchers },
            });
            super::ask("client/registerCapability", json!({ "registrations": [registration] }));
        }
    }
}

/// The folders that `initialize` opens.
pub fn folders(parameters: &Value) -> Vec<PathBuf> {
    match &parameters["workspaceFolders"] {
        Value::Null => Vec::from_iter(path_of(&parameters["rootUri"])),
        folders => paths(folders),
    }
}

/// The paths of a list of things that each have a `uri`.
pub fn paths(list: &Value) -> Vec<PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|each| path_of(&each["uri"])).collect()
}
