//! Module calls.

use std::sync::Arc;

use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Attribute, Block, Expr, ExprKind, Name};

use super::declare::duplicate;
use super::meta::own_part;
use super::{Meta, ProviderRef, not_static};
use crate::Dialect;
use crate::shape::top_level;

#[derive(Debug, Clone)]
pub struct Call {
    pub name: Name,
    pub block: Arc<Block>,
    /// Values for the called module's variables.
    pub arguments: Vec<Arc<Attribute>>,
    pub meta: Meta,
    pub providers: Vec<PassedProvider>,
}

/// One entry of a call's `providers`.
#[derive(Debug, Clone)]
pub struct PassedProvider {
    pub in_child: ProviderRef,
    pub in_parent: ProviderRef,
}

impl Call {
    /// Also reads the `module` block of a test's run, which has no label.
    pub fn new(
        name: &Name,
        block: &Arc<Block>,
        dialect: Option<Dialect>,
        out: &mut Vec<Diagnostic>,
    ) -> Self {
        Self {
            name: name.clone(),
            block: block.clone(),
            arguments: own_part(&block.body, top_level("module"), dialect, out).attributes,
            meta: Meta::new(&block.body, out),
            providers: block
                .body
                .value("providers")
                .map(|map| passed(map, out))
                .unwrap_or_default(),
        }
    }

    pub fn source(&self) -> Option<&Expr> {
        self.block.body.value("source")
    }

    pub fn version(&self) -> Option<&Expr> {
        self.block.body.value("version")
    }

    pub fn argument(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.arguments.iter().find(|argument| argument.name.text == name)
    }
}

fn passed(map: &Expr, out: &mut Vec<Diagnostic>) -> Vec<PassedProvider> {
    let ExprKind::Object(items) = &map.kind else {
        out.push(not_static(map, "Expected a map such as `{ aws = aws.west }`"));
        return Vec::new();
    };
    let mut all: Vec<PassedProvider> = Vec::new();
    for item in items {
        let (in_child, in_parent) =
            (ProviderRef::parse(&item.key, out), ProviderRef::parse(&item.value, out));
        let Some((in_child, in_parent)) = in_child.zip(in_parent) else { continue };
        match all.iter().find(|other| other.in_child.is_same(&in_child)) {
            Some(first) => {
                out.push(duplicate("provider", &in_child, in_child.span, first.in_child.span))
            }
            None => all.push(PassedProvider { in_child, in_parent }),
        }
    }
    all
}
