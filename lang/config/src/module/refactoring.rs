//! `moved`, `removed` and `import` blocks.

use std::sync::Arc;

use subsoil_syntax::ast::{Block, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Span};

use super::declare::duplicate;
use super::{ProviderRef, Provisioner, not_static};
use crate::codes::{CONFLICTING_ARGUMENTS, INVALID_ADDRESS, MISSING_ARGUMENT};
use crate::{Mode, Target};

#[derive(Debug, Clone)]
pub struct Moved {
    pub from: Target,
    pub to: Target,
    pub block: Arc<Block>,
}

#[derive(Debug, Clone)]
pub struct Removed {
    pub from: Target,
    pub block: Arc<Block>,
    pub provisioners: Vec<Provisioner>,
}

#[derive(Debug, Clone)]
pub struct Import {
    /// Its keys may be any expressions.
    pub to: Target,
    pub provider: Option<ProviderRef>,
    pub block: Arc<Block>,
}

impl Moved {
    pub(super) fn new(block: &Arc<Block>, out: &mut Vec<Diagnostic>) -> Option<Self> {
        let (from, to) = (literal_target(block, "from", out), literal_target(block, "to", out));
        let (from, to) = from.zip(to)?;
        if from.resource.is_some() != to.resource.is_some() {
            out.push(invalid(
                "`from` and `to` must both be resources or both be module calls",
                block.header,
            ));
            return None;
        }
        Some(Self { from, to, block: block.clone() })
    }
}

impl Removed {
    pub(super) fn new(block: &Arc<Block>, out: &mut Vec<Diagnostic>) -> Option<Self> {
        let from = literal_target(block, "from", out)?;
        if let Some(key) = from.keys().next() {
            out.push(invalid("`removed` takes an address without instance keys", key.span));
        }
        require_managed(&from, "removed", out);
        let provisioners = Provisioner::all(&block.body, out);
        for provisioner in provisioners.iter().filter(|provisioner| !provisioner.on_destroy) {
            let summary = "A provisioner in `removed` needs `when = destroy`";
            out.push(Diagnostic::error(MISSING_ARGUMENT, summary).at(provisioner.block.header));
        }
        if let Some(provisioner) = provisioners.first().filter(|_| from.resource.is_none()) {
            out.push(invalid("Only a resource can have a provisioner", provisioner.block.header));
        }
        Some(Self { from, block: block.clone(), provisioners })
    }
}

impl Import {
    pub(super) fn new(
        block: &Arc<Block>,
        earlier: &[Self],
        out: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        match (block.body.attribute("id"), block.body.attribute("identity")) {
            (None, None) => out.extend(crate::shape::missing_argument(
                &block.body,
                block.header,
                "id",
                |name| name == "to",
            )),
            (Some(_), Some(identity)) => {
                let both = Diagnostic::error(
                    CONFLICTING_ARGUMENTS,
                    "`id` and `identity` cannot both be set",
                );
                out.push(both.at(identity.name.span));
            }
            _ => {}
        }
        let to = target(block, "to", out)?;
        if to.resource.is_none() {
            out.push(invalid("Only a resource can be imported, not a module call", to.span));
            return None;
        }
        require_managed(&to, "imported", out);
        let same = |other: &&Self| {
            other.to.resource.as_ref().map(|(address, _)| address)
                == to.resource.as_ref().map(|(address, _)| address)
                && other.to.to_string() == to.to_string()
        };
        if to.keys().all(is_literal)
            && block.body.attribute("for_each").is_none()
            && let Some(first) = earlier.iter().find(same)
        {
            out.push(duplicate("import into", &to, to.span, first.to.span));
        }
        let provider =
            block.body.value("provider").and_then(|provider| ProviderRef::parse(provider, out));
        Some(Self { to, provider, block: block.clone() })
    }
}

fn target(block: &Block, name: &str, out: &mut Vec<Diagnostic>) -> Option<Target> {
    Target::parse(block.body.value(name)?).map_err(|invalid| out.push(invalid)).ok()
}

fn literal_target(block: &Block, name: &str, out: &mut Vec<Diagnostic>) -> Option<Target> {
    let target = target(block, name, out)?;
    if let Some(key) = target.keys().find(|key| !is_literal(key)) {
        out.push(not_static(
            key,
            "An instance key here must be a whole number or a string, written out",
        ));
        return None;
    }
    Some(target)
}

fn is_literal(key: &Expr) -> bool {
    match &key.kind {
        ExprKind::Number(number) => number.parse::<u64>().is_ok(),
        kind => matches!(kind, ExprKind::String(_)),
    }
}

fn require_managed(target: &Target, verb: &str, out: &mut Vec<Diagnostic>) {
    if target.resource.as_ref().is_some_and(|(address, _)| address.mode != Mode::Managed) {
        out.push(invalid(&format!("Only a managed resource can be {verb}"), target.span));
    }
}

fn invalid(summary: &str, span: Span) -> Diagnostic {
    Diagnostic::error(INVALID_ADDRESS, summary).at(span)
}
