//! What could be typed at the cursor.

mod bodies;
mod expressions;
mod repair;

use subsoil_config::source::RegistryPackage;
use subsoil_config::{FileKind, ModuleSource, ProviderAddress, files};
use subsoil_syntax::Span;
use subsoil_syntax::ast::Expr;

use crate::Document;
use crate::trail::Trail;

pub struct Completion {
    /// What has been typed so far, which the chosen item replaces.
    pub span: Span,
    pub offer: Offer,
}

pub enum Offer {
    /// The most likely first.
    Items(Vec<Item>),
    /// The versions of a module, which only its registry knows.
    ModuleVersions(RegistryPackage),
    ProviderVersions(ProviderAddress),
}

pub struct Item {
    pub label: String,
    pub kind: ItemKind,
    pub detail: Option<String>,
    pub doc: Option<String>,
    /// What to insert in place of the label, with `$1` and `${1:name}` for the cursor's stops.
    pub snippet: Option<String>,
    pub deprecated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Argument,
    Attribute,
    Block,
    Directory,
    Function,
    Keyword,
    Reference,
    Type,
    Version,
}

impl Item {
    pub fn new(kind: ItemKind, label: impl ToString) -> Self {
        let label = label.to_string();
        Self { label, kind, detail: None, doc: None, snippet: None, deprecated: false }
    }
}

impl Document<'_> {
    pub fn complete(&self, offset: u32) -> Option<Completion> {
        let is_before = |comment: &Span| comment.start < offset && offset <= comment.end;
        if self.file.comments.iter().any(is_before) {
            return None;
        }
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        let (before, after) = self.text().split_at_checked(offset as usize)?;
        let mut lead = before.trim_end_matches(is_word);
        while let Some(namespaced) = lead.strip_suffix("::") {
            lead = namespaced.trim_end_matches(is_word);
        }
        // A name cannot start with a minus sign, so that is an operator.
        let start = before.len() - before[lead.len()..].trim_start_matches('-').len();
        let span = self.file.source.span(start..before.len());
        if let Some(items) = self.complete_label(span) {
            return Some(Completion { span, offer: Offer::Items(items) });
        }

        let end = self.text().len() - after.trim_start_matches(is_word).len();
        let repaired = repair::around(self.file, self.kind, Span { end: end as u32, ..span })?;
        let trail = Trail::find(&repaired.body, span.start);
        let items = match trail.expr() {
            None if repaired.body.json => return None,
            None => self.complete_member(&trail),
            Some(text) if text.as_str().is_some() && trail.keyed_object().is_none() => {
                let typed = self.file.source.span(text.span.start as usize + 1..before.len());
                return self.complete_text(&trail, typed);
            }
            Some(_) if before[start..].starts_with(|c: char| c.is_ascii_digit()) => return None,
            Some(expr) => self.complete_expression(&trail, expr),
        };
        Some(Completion { span, offer: Offer::Items(items) })
    }

    /// Completes a string, of which `typed` lies before the cursor.
    fn complete_text(&self, trail: &Trail, typed: Span) -> Option<Completion> {
        let text = self.file.source.slice(typed);
        let ending = |tail: &str| Span { start: typed.end - tail.len() as u32, ..typed };
        let version = ending(text.rsplit([' ', ',', '=', '>', '<']).next()?);
        let name = &trail.attribute?.name;
        let (span, offer) = match (&*trail.blocks.last()?.kind, &**name, &trail.exprs[..]) {
            ("module", "source", [_]) => {
                let (dir, partial) = text.rsplit_once('/').unwrap_or(("", text));
                (ending(partial), Offer::Items(self.local_sources(dir)))
            }
            ("module", "version", [_]) => {
                let source = trail.body.value("source").and_then(Expr::as_str)?.parse().ok()?;
                let ModuleSource::Registry(source) = source else { return None };
                (version, Offer::ModuleVersions(source.package))
            }
            ("required_providers", _, _) => {
                let line = &self.text()[..typed.start as usize - 1];
                let key = line.trim_end_matches([' ', '=', ':', '"']);
                if trail.exprs.len() > 1 && !key.ends_with("version") {
                    return None;
                }
                (version, Offer::ProviderVersions(self.module().provider_address(name)))
            }
            _ => return None,
        };
        Some(Completion { span, offer })
    }

    /// The directories in `dir`, those that hold a module first.
    fn local_sources(&self, dir: &str) -> Vec<Item> {
        let step = |label: &str| Item::new(ItemKind::Directory, label);
        if !dir.starts_with('.') {
            return if dir.is_empty() { vec![step("./"), step("../")] } else { Vec::new() };
        }
        let dir = files::join(&self.module().dir, dir);
        let list = |dir: &std::path::Path| self.workspace.files.list(dir).unwrap_or_default();
        let mut items = Vec::new();
        for entry in list(&dir).iter().filter(|at| at.is_dir && !at.name.starts_with('.')) {
            let is_module = list(&dir.join(&entry.name))
                .iter()
                .any(|file| FileKind::of(&file.name) == Some(FileKind::Configuration));
            items
                .push(Item { detail: is_module.then(|| "module".to_owned()), ..step(&entry.name) });
        }
        items.sort_by_key(|item| item.detail.is_none());
        items
    }
}
