//! Between the protocol's URIs and positions, and paths and byte offsets.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use subsoil_config::files;
use subsoil_syntax::{Edit, SourceFile, Span};
use url::Url;

use super::{Refusal, Server};

/// What a position's `character` counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Encoding {
    pub fn width(self, text: &str) -> u32 {
        (if self == Self::Utf8 { text.len() } else { text.encode_utf16().count() }) as u32
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(self, text: &str, position: Position) -> usize {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
        let ends = breaks.filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at + 1);
        let start =
            std::iter::once(0).chain(ends).nth(position.line as usize).unwrap_or(text.len());
        let mut width = 0;
        let is_past = |c: char| {
            width += self.width(c.encode_utf8(&mut [0; 4]));
            width > position.character || matches!(c, '\n' | '\r')
        };
        text[start..].find(is_past).map_or(text.len(), |column| start + column)
    }
}

/// `None` for what is not a file, such as a buffer that was never saved.
pub fn path_of(uri: &Value) -> Option<PathBuf> {
    let url = Url::parse(uri.as_str()?).ok().filter(|url| url.scheme() == "file")?;
    Some(files::join(&url.to_file_path().ok()?, ""))
}

pub fn parameter<'a, T: Deserialize<'a>>(params: &'a Value, name: &str) -> Result<T, Refusal> {
    T::deserialize(&params[name]).map_err(|_| Refusal::invalid(name))
}

impl Server {
    /// As the editor spelt it, if the file is open.
    pub(super) fn uri(&self, path: &Path) -> String {
        match self.opened.get(path) {
            Some(opened) => opened.uri.clone(),
            None => Url::from_file_path(path).map(String::from).unwrap_or_default(),
        }
    }

    pub(super) fn position(&self, file: &SourceFile, offset: u32) -> Position {
        let line = file.line(offset);
        // Editors drop a byte order mark as they open a file. If one sent it, it counts.
        let counts_mark = line == 1 && self.opened.contains_key(file.path());
        let start = if counts_mark { 0 } else { file.line_range(line).start };
        let before = file.text().get(start..offset as usize).unwrap_or_default();
        Position { line: line as u32 - 1, character: self.client.encoding.width(before) }
    }

    pub(super) fn range(&self, span: Span) -> Range {
        let file = self.context.workspace.sources.get(span.file);
        Range { start: self.position(&file, span.start), end: self.position(&file, span.end) }
    }

    pub(super) fn uri_of(&self, span: Span) -> String {
        self.uri(self.context.workspace.sources.get(span.file).path())
    }

    pub(super) fn location(&self, span: Span) -> Value {
        json!({ "uri": self.uri_of(span), "range": self.range(span) })
    }

    pub(super) fn text_edit(&self, edit: &Edit) -> Value {
        json!({ "range": self.range(edit.span), "newText": edit.replacement })
    }

    pub(super) fn workspace_edit(&self, edits: &[Edit]) -> Value {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| edit.span);
        let by_file = edits.chunk_by(|a, b| a.span.file == b.span.file).map(|edits| {
            (self.uri_of(edits[0].span), edits.iter().map(|edit| self.text_edit(edit)).collect())
        });
        json!({ "changes": Map::from_iter(by_file) })
    }

    /// Code and a description, for a hover or a completion's documentation.
    pub(super) fn markup(&self, code: Option<&str>, doc: Option<&str>) -> Value {
        if !self.client.markdown {
            let text = Vec::from_iter(code.into_iter().chain(doc)).join("\n\n");
            return json!({ "kind": "plaintext", "value": text });
        }
        let fenced = code.map(|code| {
            let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            format!("{fence}terraform\n{code}\n{fence}")
        });
        // Showing an image would have the editor fetch whatever a description names.
        let doc = doc.map(|doc| doc.replace("![", "!\\["));
        json!({ "kind": "markdown", "value": Vec::from_iter(fenced.into_iter().chain(doc)).join("\n\n") })
    }
}
