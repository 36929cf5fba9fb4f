//! Reads the literal settings of one block, and refuses those that nobody asked for.

use std::sync::Arc;

use subsoil_config::shape::{check_labels, json_blocks};
use subsoil_syntax::ast::{Attribute, Block, Body, Expr, ExprKind, Name};
use subsoil_syntax::{Diagnostic, Span};

use crate::codes::LINT_CONFIGURATION;

#[derive(Default, Clone)]
pub(crate) struct Options {
    body: Body,
    asked: Vec<&'static str>,
}

/// A setting's value, and where it is written.
pub(crate) type Setting<T> = Result<Option<(T, Span)>, Diagnostic>;

pub(crate) fn invalid(summary: impl Into<String>, span: impl Into<Option<Span>>) -> Diagnostic {
    Diagnostic::error(LINT_CONFIGURATION, summary).at(span)
}

impl Options {
    pub fn new(body: Body) -> Self {
        Self { body, asked: Vec::new() }
    }

    /// Lets settings pass that have no effect here.
    pub fn allow(&mut self, names: &[&'static str]) {
        self.asked.extend(names);
    }

    /// The setting called `name`, which `read` must accept as `what`.
    pub fn get<T>(
        &mut self,
        name: &'static str,
        what: &str,
        read: impl FnOnce(&Expr) -> Option<T>,
    ) -> Setting<T> {
        self.asked.push(name);
        let Some(value) = self.body.value(name) else { return Ok(None) };
        match read(value) {
            Some(read) => Ok(Some((read, value.span))),
            None => Err(invalid(format!("`{name}` must be {what}"), value.span)),
        }
    }

    pub fn flag(&mut self, name: &'static str) -> Result<Option<bool>, Diagnostic> {
        let read = |value: &Expr| match value.kind {
            ExprKind::Bool(on) => Some(on),
            _ => value.as_str()?.parse().ok(),
        };
        Ok(self.get(name, "true or false", read)?.map(|(on, _)| on))
    }

    pub fn text(&mut self, name: &'static str) -> Setting<String> {
        self.get(name, "a string", |value| Some(value.as_str()?.to_owned()))
    }

    pub fn texts(&mut self, name: &'static str) -> Result<Option<Vec<String>>, Diagnostic> {
        let read = |value: &Expr| {
            let ExprKind::Tuple(elements) = &value.kind else { return None };
            elements.iter().map(|element| Some(element.as_str()?.to_owned())).collect()
        };
        Ok(self.get(name, "a list of strings", read)?.map(|(texts, _)| texts))
    }

    pub fn one_of(
        &mut self,
        name: &'static str,
        words: &[&'static str],
    ) -> Result<Option<&'static str>, Diagnostic> {
        let what = format!("one of `{}`", words.join("`, `"));
        let read = |value: &Expr| words.iter().copied().find(|word| value.as_str() == Some(word));
        Ok(self.get(name, &what, read)?.map(|(word, _)| word))
    }

    /// The nested blocks of one type, which must have these `labels`.
    pub fn blocks(
        &mut self,
        kind: &'static str,
        labels: &[&str],
    ) -> Result<Vec<Arc<Block>>, Diagnostic> {
        self.asked.push(kind);
        let mut mistakes = Vec::new();
        let blocks = match self.body.attribute(kind) {
            Some(attribute) if self.body.json => {
                json_blocks(attribute, labels.len(), &mut mistakes)
            }
            Some(attribute) => {
                return Err(invalid(format!("`{kind}` must be a block"), attribute.name.span));
            }
            None => self.body.blocks_of(kind).cloned().collect(),
        };
        mistakes.extend(blocks.iter().filter_map(|block| check_labels(block, labels)));
        mistakes.into_iter().next().map_or(Ok(blocks), Err)
    }

    /// The settings of a nested block without labels. There are none if it is absent.
    pub fn block(&mut self, kind: &'static str) -> Result<Self, Diagnostic> {
        Ok(self
            .blocks(kind, &[])?
            .pop()
            .map(|block| Self::new(block.body.clone()))
            .unwrap_or_default())
    }

    pub fn finish(self) -> Result<(), Diagnostic> {
        let arguments = self.body.attributes.iter().map(|attribute| &attribute.name);
        let mut names = arguments.chain(self.body.blocks.iter().map(|block| &block.kind));
        let Some(name) = names.find(|name| !self.asked.contains(&&*name.text)) else {
            return Ok(());
        };
        let unknown = invalid(format!("Unknown setting `{name}`"), name.span);
        Err(unknown.suggesting(name, name.span, self.asked.iter().copied()))
    }
}

/// A JSON object as a body.
pub(super) fn json_body(value: Expr) -> Result<Body, Diagnostic> {
    let whole = Attribute { name: Name { text: "".into(), span: value.span }, value };
    let mut mistakes = Vec::new();
    let body = json_blocks(&whole, 0, &mut mistakes).pop().map(|block| block.body.clone());
    mistakes.into_iter().next().map_or(Ok(body.unwrap_or_default()), Err)
}
