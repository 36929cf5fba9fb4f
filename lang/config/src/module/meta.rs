//! The meta-arguments that resources and module calls share.

use std::sync::Arc;

use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Attribute, Body, Expr};

use super::{not_static, static_list, unquoted};
use crate::Dialect;
use crate::codes::CONFLICTING_ARGUMENTS;
use crate::shape::{Shape, available};

#[derive(Debug, Clone, Default)]
pub struct Meta {
    pub repetition: Repetition,
    pub depends_on: Vec<Expr>,
}

/// What decides how many instances there are.
#[derive(Debug, Clone, Default)]
pub enum Repetition {
    #[default]
    Single,
    Count(Arc<Attribute>),
    ForEach(Arc<Attribute>),
    /// OpenTofu's `lifecycle.enabled`: one instance or none.
    Enabled(Arc<Attribute>),
}

impl Repetition {
    pub fn attribute(&self) -> Option<&Attribute> {
        match self {
            Self::Single => None,
            Self::Count(attribute) | Self::ForEach(attribute) | Self::Enabled(attribute) => {
                Some(attribute)
            }
        }
    }

    /// Whether instances have keys.
    pub fn is_keyed(&self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }
}

impl Meta {
    pub fn new(body: &Body, out: &mut Vec<Diagnostic>) -> Self {
        let enabled =
            body.block("lifecycle").and_then(|lifecycle| lifecycle.body.attribute("enabled"));
        let mut set = [
            body.attribute("count").cloned().map(Repetition::Count),
            body.attribute("for_each").cloned().map(Repetition::ForEach),
            enabled.cloned().map(Repetition::Enabled),
        ]
        .into_iter()
        .flatten();
        let repetition = set.next().unwrap_or_default();
        // The peers do not look for a conflict that an override file brings in.
        let file = |repetition: &Repetition| Some(repetition.attribute()?.name.span.file);
        let rival = set.find(|other| file(other) == file(&repetition));
        if let Some((first, second)) =
            repetition.attribute().zip(rival.as_ref().and_then(Repetition::attribute))
        {
            let summary = format!("`{}` and `{}` cannot both be set", first.name, second.name);
            let conflict = Diagnostic::error(CONFLICTING_ARGUMENTS, summary).at(second.name.span);
            out.push(conflict.with_label(first.name.span, "also set"));
        }
        Self { repetition, depends_on: static_references(body.value("depends_on"), out) }
    }
}

/// A list of references whose steps are all literal.
pub(super) fn static_references(list: Option<&Expr>, out: &mut Vec<Diagnostic>) -> Vec<Expr> {
    let mut references = Vec::new();
    for element in list.map_or(&[][..], |list| static_list(list, out)) {
        let element = unquoted(element).into_owned();
        match element.as_static_traversal() {
            Some(_) => references.push(element),
            None => out.push(not_static(&element, "Expected a reference with no computed part")),
        }
    }
    references
}

/// What `body` holds for a provider or a called module: all that the language does not take for
/// itself, and the contents of the `_` block.
pub(super) fn own_part(
    body: &Body,
    shape: &Shape,
    dialect: Option<Dialect>,
    out: &mut Vec<Diagnostic>,
) -> Body {
    let is_meta =
        |name: &str| shape.argument(name).is_some_and(|argument| available(argument.only, dialect));
    let mut own = Body {
        attributes: body
            .attributes
            .iter()
            .filter(|attribute| !is_meta(&attribute.name))
            .cloned()
            .collect(),
        blocks: body
            .blocks
            .iter()
            .filter(|block| shape.block(&block.kind).is_none())
            .cloned()
            .collect(),
        ..*body
    };
    if let Some(escaped) = body.block("_") {
        own.attributes.extend_from_slice(&escaped.body.attributes);
        own.blocks.extend_from_slice(&escaped.body.blocks);
        own.drop_duplicates(|duplicate| out.push(duplicate));
    }
    own
}
