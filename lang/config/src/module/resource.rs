//! Resources, data sources, ephemeral resources and actions.

use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Block, Body, Expr, ExprKind, Name};

use super::meta::own_part;
use super::{Meta, ProviderRef, not_static, static_list, unquoted};
use crate::codes::{CONFLICTING_ARGUMENTS, INVALID_ADDRESS, UNSUPPORTED_ARGUMENT};
use crate::shape::top_level;
use crate::{Mode, Reference, ResourceAddress, Subject};

#[derive(Debug, Clone)]
pub struct Resource {
    pub address: ResourceAddress,
    pub block: Arc<Block>,
    /// What the provider's schema governs.
    pub config: Body,
    pub meta: Meta,
    /// As written, or as the type's first word implies.
    pub provider: ProviderRef,
    /// The `check` block that this data source is private to.
    pub check: Option<SmolStr>,
    /// Paths within the resource. Empty for `all`.
    pub ignore_changes: Vec<Expr>,
    /// References to managed resources, from `replace_triggered_by`.
    pub triggers: Vec<Expr>,
    /// References to actions, from `action_trigger` blocks.
    pub actions: Vec<Expr>,
    pub provisioners: Vec<Provisioner>,
}

#[derive(Debug, Clone)]
pub struct Provisioner {
    pub kind: Name,
    pub block: Arc<Block>,
    pub config: Body,
    pub on_destroy: bool,
}

impl Resource {
    pub(super) fn new(
        mode: Mode,
        block: &Arc<Block>,
        check: Option<&Name>,
        out: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let [kind, name, ..] = &block.labels[..] else { return None };
        let body = &block.body;
        let meta = Meta::new(body, out);
        if let Some(repeated) =
            meta.repetition.attribute().filter(|_| check.is_some() && meta.repetition.is_keyed())
        {
            let summary = format!("A data source in a check cannot have `{}`", repeated.name);
            out.push(Diagnostic::error(UNSUPPORTED_ARGUMENT, summary).at(repeated.name.span));
        }
        let mut config = match mode {
            Mode::Action => {
                body.block("config").map(|config| config.body.clone()).unwrap_or_default()
            }
            _ => own_part(body, top_level(mode.keyword()), None, out),
        };
        let reserved = |nested: &mut Arc<Block>| {
            matches!(&*nested.kind, "locals" | "provisioner") && body.block(&nested.kind).is_some()
        };
        for misplaced in config.blocks.extract_if(.., reserved) {
            out.push(crate::shape::unsupported_block(&misplaced.kind, [], []));
        }
        let implied = kind.split('_').next().unwrap_or_default().to_lowercase().into();
        let provider =
            body.value("provider").and_then(|provider| ProviderRef::parse(provider, out));

        let lifecycle = body.block("lifecycle").map(|lifecycle| &lifecycle.body);
        let argument = |name| lifecycle.and_then(|lifecycle| lifecycle.value(name));
        let mut actions = Vec::new();
        for trigger in lifecycle.iter().flat_map(|lifecycle| lifecycle.blocks_of("action_trigger"))
        {
            for event in
                trigger.body.value("events").map_or(&[][..], |events| static_list(events, out))
            {
                keyword(
                    event,
                    &["before_create", "after_create", "before_update", "after_update"],
                    out,
                );
            }
            actions.extend(instances_of(Mode::Action, trigger.body.value("actions"), out));
        }
        Some(Self {
            address: ResourceAddress { mode, kind: kind.text.clone(), name: name.text.clone() },
            block: block.clone(),
            config,
            meta,
            provider: provider.unwrap_or(ProviderRef {
                name: implied,
                alias: None,
                key: None,
                span: kind.span,
            }),
            check: check.map(|check| check.text.clone()),
            ignore_changes: argument("ignore_changes")
                .map(|list| ignored(list, out))
                .unwrap_or_default(),
            triggers: instances_of(Mode::Managed, argument("replace_triggered_by"), out),
            actions,
            provisioners: if mode == Mode::Managed {
                Provisioner::all(body, out)
            } else {
                Vec::new()
            },
        })
    }

    pub fn lifecycle(&self) -> Option<&Body> {
        self.block.body.block("lifecycle").map(|lifecycle| &lifecycle.body)
    }
}

fn ignored(list: &Expr, out: &mut Vec<Diagnostic>) -> Vec<Expr> {
    if unquoted(list).as_keyword() == Some("all") {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for element in static_list(list, out) {
        let path = unquoted(element).into_owned();
        match path.as_static_traversal() {
            Some(_) => paths.push(path),
            None if path.as_str() == Some("*") => {
                let wildcard =
                    Diagnostic::error(INVALID_ADDRESS, "`ignore_changes` has no wildcard");
                out.push(wildcard.at(path.span).with_help("Write `ignore_changes = all`."));
            }
            None => {
                out.push(not_static(&path, "Expected the name of an attribute, or a path into one"))
            }
        }
    }
    paths
}

/// A list of references to resources of one mode, whose keys may use only `count` and `each`.
fn instances_of(mode: Mode, list: Option<&Expr>, out: &mut Vec<Diagnostic>) -> Vec<Expr> {
    let mut references = Vec::new();
    for element in list.map_or(&[][..], |list| static_list(list, out)) {
        let subject = Reference::of(element).map(|reference| reference.subject);
        if !matches!(subject, Some(Subject::Resource(address)) if address.mode == mode) {
            out.push(not_static(element, &format!("Expected a reference to one {}", mode.noun())));
            continue;
        }
        element.free_traversals(&mut |inner, root, steps| {
            let name = steps.first().and_then(|step| step.name()).map(|name| &**name);
            let allowed = matches!((root, name), ("count", _) | ("each", Some("key")))
                || root == "each" && mode == Mode::Action;
            if inner.span != element.span && !allowed {
                out.push(not_static(
                    inner,
                    "An instance key here may use only `count.index` and `each.key`",
                ));
            }
        });
        references.push(element.clone());
    }
    references
}

impl Provisioner {
    pub(super) fn all(body: &Body, out: &mut Vec<Diagnostic>) -> Vec<Self> {
        let shape = top_level("resource").block("provisioner");
        let read = |block: &Arc<Block>| {
            check_alternatives(block, out);
            let mut choice = |name, words| keyword(block.body.value(name)?, words, out);
            choice("on_failure", &["fail", "continue"]);
            Some(Self {
                on_destroy: choice("when", &["create", "destroy"]) == Some("destroy"),
                kind: block.labels.first()?.clone(),
                block: block.clone(),
                config: own_part(&block.body, shape?, None, out),
            })
        };
        body.blocks_of("provisioner").filter_map(read).collect()
    }
}

/// Two of the built-in provisioners need exactly one of several arguments.
fn check_alternatives(block: &Block, out: &mut Vec<Diagnostic>) {
    let alternatives: &[_] = match block.labels.first().map(|kind| &**kind) {
        Some("file") => &["source", "content"],
        Some("remote-exec") => &["inline", "script", "scripts"],
        _ => return,
    };
    let set = Vec::from_iter(alternatives.iter().filter_map(|name| block.body.value(name)));
    // Any but a literal may be null.
    let literal =
        set.iter().filter(|value| matches!(value.kind, ExprKind::String(_) | ExprKind::Tuple(_)));
    if set.is_empty() && block.body.block("_").is_none() || literal.count() > 1 {
        let summary =
            format!("This provisioner needs exactly one of `{}`", alternatives.join("`, `"));
        out.push(Diagnostic::error(CONFLICTING_ARGUMENTS, summary).at(block.header));
    }
}

pub(super) fn keyword(
    expr: &Expr,
    words: &[&'static str],
    out: &mut Vec<Diagnostic>,
) -> Option<&'static str> {
    let written = unquoted(expr);
    let word = words.iter().copied().find(|word| written.as_keyword() == Some(word));
    if word.is_none() {
        out.push(not_static(expr, &format!("Expected `{}`", words.join("` or `"))));
    }
    word
}
