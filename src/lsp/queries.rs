//! The requests that only read: each asks `subsoil_ide`, and words its answer for the protocol.

use serde_json::{Value, json};
use subsoil_ide::{Color, Document, Heading, HeadingKind, Role, outline};
use subsoil_syntax::Span;

use super::text::{Position, Range, parameter, path_of};
use super::{Answer, Refusal, Server};

/// The legend of semantic tokens.
pub const TOKEN_TYPES: [(Color, &str); 10] = [
    (Color::Comment, "comment"),
    (Color::String, "string"),
    (Color::Number, "number"),
    (Color::Operator, "operator"),
    (Color::Keyword, "keyword"),
    (Color::Type, "type"),
    (Color::Function, "function"),
    (Color::Variable, "variable"),
    (Color::Property, "property"),
    (Color::Label, "enumMember"),
];

/// Editors ask again as the query grows.
const MOST_SYMBOLS: usize = 500;

impl Server {
    /// Answers a request about a document. The answer is null if that is no configuration file.
    pub(super) fn about(&self, params: &Value, query: impl FnOnce(Document) -> Answer) -> Answer {
        parameter::<&str>(&params["textDocument"], "uri")?;
        let file = path_of(&params["textDocument"]["uri"]).and_then(|path| self.rooted(&path));
        file.map_or(Ok(Value::Null), |file| query(file.document(&self.context.workspace)))
    }

    /// Answers a request about a position.
    pub(super) fn at(&self, params: &Value, query: impl FnOnce(Document, u32) -> Answer) -> Answer {
        let position = parameter(params, "position")?;
        self.about(params, |document| query(document, self.offset(document, position)))
    }

    pub(super) fn offset(&self, document: Document, position: Position) -> u32 {
        self.client.encoding.offset(document.file.source.text(), position) as u32
    }

    pub(super) fn hover(&self, params: &Value) -> Answer {
        self.at(params, |document, offset| {
            let hover = document.hover(offset).map(|hover| {
                let contents = self.markup(Some(&hover.code), hover.doc.as_deref());
                json!({ "contents": contents, "range": self.range(hover.span) })
            });
            Ok(hover.into())
        })
    }

    pub(super) fn signature_help(&self, params: &Value) -> Answer {
        self.at(params, |document, offset| {
            let help = document.signature_help(offset).map(|(signature, active)| {
                let parameters = signature.parameters.iter().map(|label| json!({ "label": label }));
                let signature = json!({
                    "label": signature.text,
                    "documentation": self.markup(None, signature.doc.as_deref()),
                    "parameters": Vec::from_iter(parameters),
                });
                json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": active })
            });
            Ok(help.into())
        })
    }

    pub(super) fn definition(&self, params: &Value) -> Answer {
        self.at(params, |document, offset| {
            Ok(document.definition(offset).into_iter().map(|span| self.location(span)).collect())
        })
    }

    pub(super) fn highlights(&self, params: &Value) -> Answer {
        const READ: u8 = 2;
        const WRITE: u8 = 3;
        self.at(params, |document, offset| {
            let found = document.occurrence_at(offset);
            let all = found.iter().flat_map(|found| document.occurrences_of(&found.symbol));
            let highlights = all.map(|each| {
                let kind = if each.role == Role::Declaration { WRITE } else { READ };
                json!({ "range": self.range(each.span), "kind": kind })
            });
            Ok(highlights.collect())
        })
    }

    pub(super) fn references(&mut self, params: &Value) -> Answer {
        self.discover();
        let with_declaration = params["context"]["includeDeclaration"] != false;
        self.at(params, |document, offset| {
            let Some(found) = document.occurrence_at(offset) else { return Ok(json!([])) };
            let files = self.files_naming(&found.symbol, document.file.source.path());
            let documents = files.iter().map(|file| file.document(&self.context.workspace));
            let all = documents.flat_map(|document| document.occurrences_of(&found.symbol));
            let wanted = all.filter(|each| with_declaration || each.role != Role::Declaration);
            Ok(wanted.map(|each| self.location(each.span)).collect())
        })
    }

    pub(super) fn prepare_rename(&self, params: &Value) -> Answer {
        self.at(params, |document, offset| {
            let found = document.renamable(offset).map_err(Refusal::failed)?;
            Ok(json!({ "range": self.range(found.span), "placeholder": found.symbol.name }))
        })
    }

    pub(super) fn rename(&mut self, params: &Value) -> Answer {
        self.discover();
        let name: &str = parameter(params, "newName")?;
        self.at(params, |document, offset| {
            let symbol = document.renamable(offset).map_err(Refusal::failed)?.symbol;
            let path = document.file.source.path();
            if self.is_installed(path) {
                return Err(Refusal::failed("This file is part of an installed package."));
            }
            let files = self.files_naming(&symbol, path);
            let documents = files.iter().map(|file| file.document(&self.context.workspace));
            let edits = symbol.rename(name, &Vec::from_iter(documents)).map_err(Refusal::failed)?;
            Ok(self.workspace_edit(&edits))
        })
    }

    pub(super) fn links(&self, params: &Value) -> Answer {
        self.about(params, |document| {
            let links = document.links().into_iter();
            Ok(links
                .map(|(span, to)| json!({ "range": self.range(span), "target": self.uri(&to) }))
                .collect())
        })
    }

    pub(super) fn inlay_hints(&self, params: &Value) -> Answer {
        let range: Range = parameter(params, "range")?;
        self.about(params, |document| {
            let hints = document.resolved_versions().into_iter().filter_map(|(span, version)| {
                let position = self.range(span).end;
                let hint = json!({ "position": position, "label": version.to_string(), "paddingLeft": true });
                (range.start..=range.end).contains(&position).then_some(hint)
            });
            Ok(hints.collect())
        })
    }

    pub(super) fn document_symbols(&self, params: &Value) -> Answer {
        self.about(params, |document| {
            let headings = outline(document.file);
            Ok(match self.client.nested_symbols {
                true => self.nested_symbols(&headings),
                false => declarations(&headings).map(|each| self.flat_symbol(each)).collect(),
            })
        })
    }

    fn nested_symbols(&self, headings: &[Heading]) -> Value {
        let symbol = |heading: &Heading| {
            json!({
                "name": heading.name,
                "kind": symbol_kind(heading.kind),
                "range": self.range(heading.span),
                "selectionRange": self.range(heading.header),
                "children": self.nested_symbols(&heading.children),
            })
        };
        headings.iter().map(symbol).collect()
    }

    fn flat_symbol(&self, Heading { name, kind, span, .. }: &Heading) -> Value {
        json!({ "name": name, "kind": symbol_kind(*kind), "location": self.location(*span) })
    }

    /// Those with the query's letters in order. The ones that hold it whole come first.
    pub(super) fn workspace_symbols(&mut self, params: &Value) -> Answer {
        self.discover();
        let query = parameter::<&str>(params, "query")?.to_lowercase();
        let outlines = Vec::from_iter(self.configuration_files().map(|file| outline(&file)));
        let mut found = Vec::new();
        for heading in outlines.iter().flat_map(|headings| declarations(headings)) {
            let name = heading.name.to_lowercase();
            let mut letters = name.chars();
            if query.chars().all(|wanted| letters.any(|letter| letter == wanted)) {
                found.push((!name.contains(&query), heading));
            }
        }
        found.sort_by_key(|(is_scattered, _)| *is_scattered);
        Ok(found.iter().take(MOST_SYMBOLS).map(|(_, heading)| self.flat_symbol(heading)).collect())
    }

    pub(super) fn folding_ranges(&self, params: &Value) -> Answer {
        self.about(params, |document| {
            let lines =
                |span: Span| [span.start, span.end].map(|at| document.file.source.line(at) - 1);
            // The line of a closing bracket stays in sight.
            let code = document
                .folds()
                .into_iter()
                .map(lines)
                .map(|[start, end]| (start, end.saturating_sub(1), "region"));
            let comments = document
                .comment_folds()
                .into_iter()
                .map(lines)
                .map(|[start, end]| (start, end, "comment"));
            let mut folds =
                Vec::from_iter(code.chain(comments).filter(|(start, end, _)| start < end));
            folds.sort_by_key(|&(start, end, _)| (start, std::cmp::Reverse(end)));
            folds.dedup_by_key(|(start, ..)| *start);
            let fold = |(start, end, kind)| match kind {
                "comment" => json!({ "startLine": start, "endLine": end, "kind": kind }),
                _ => json!({ "startLine": start, "endLine": end }),
            };
            Ok(folds.into_iter().map(fold).collect())
        })
    }

    pub(super) fn selection_ranges(&self, params: &Value) -> Answer {
        let positions: Vec<Position> = parameter(params, "positions")?;
        self.about(params, |document| {
            let within = |parent: Value, span: Span| match parent {
                Value::Null => json!({ "range": self.range(span) }),
                parent => json!({ "range": self.range(span), "parent": parent }),
            };
            let each =
                positions.into_iter().map(|at| document.selections(self.offset(document, at)));
            Ok(each.map(|spans| spans.into_iter().fold(Value::Null, within)).collect())
        })
    }

    pub(super) fn semantic_tokens(&self, params: &Value) -> Answer {
        self.about(params, |document| {
            let source = &document.file.source;
            let (mut data, mut last) = (Vec::new(), Position { line: 0, character: 0 });
            for (span, color) in document.colors() {
                let kind = TOKEN_TYPES.iter().position(|(each, _)| *each == color).unwrap_or(0);
                let mut start = span.start;
                // Not every editor takes a token of several lines.
                for line in source.slice(span).split_inclusive('\n') {
                    let at = self.position(source, start);
                    let width = self.client.encoding.width(line.trim_end_matches(['\r', '\n']));
                    let column =
                        at.character - if at.line == last.line { last.character } else { 0 };
                    if width > 0 {
                        data.extend([at.line - last.line, column, width, kind as u32, 0]);
                        last = at;
                    }
                    start += line.len() as u32;
                }
            }
            Ok(json!({ "data": data }))
        })
    }
}

/// The top-level headings, with local values in place of their blocks.
fn declarations(headings: &[Heading]) -> impl Iterator<Item = &Heading> {
    headings.iter().flat_map(|heading| match &heading.children[..] {
        [Heading { kind: HeadingKind::Local, .. }, ..] => &heading.children[..],
        _ => std::slice::from_ref(heading),
    })
}

/// The protocol's `SymbolKind`.
fn symbol_kind(kind: HeadingKind) -> u8 {
    match kind {
        HeadingKind::Call => 2,
        HeadingKind::Resource => 5,
        HeadingKind::Argument => 7,
        HeadingKind::Output => 8,
        HeadingKind::Variable => 13,
        HeadingKind::Local => 14,
        HeadingKind::Block => 23,
    }
}
