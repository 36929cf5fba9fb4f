//! The providers that a module uses, and those that it requires.

use subsoil_config::module::Table;
use subsoil_syntax::Span;
use subsoil_syntax::ast::{Attribute, ExprKind};

use crate::lint::Lint;

/// Each local name in use, with the last block or function call that uses it. TFLint blames the
/// same, but takes files in no fixed order.
pub(crate) fn used<'a>(lint: &Lint<'a>) -> Table<&'a str, Span> {
    let module = lint.module;
    let resources = module.resources.values().map(|each| (&*each.provider.name, each.block.header));
    let configured = module.providers.iter().map(|config| (&*config.name, config.block.header));
    let passed = module.calls.values().flat_map(|call| {
        call.providers.iter().map(|passed| (&*passed.in_parent.name, call.block.header))
    });
    let mut blocks = Vec::from_iter(resources.chain(configured).chain(passed));
    blocks.sort_by_cached_key(|(_, span)| (lint.file(*span).source.path().as_os_str(), span.start));

    let functions = lint.expressions.iter().filter_map(|placed| {
        let ExprKind::Call(call) = &placed.expr.kind else { return None };
        Some((call.name.strip_prefix("provider::")?.split_once("::")?.0, placed.expr.span))
    });
    blocks.into_iter().chain(functions).collect()
}

/// The entries of `required_providers` that are in force.
pub(crate) fn required<'a>(lint: &Lint<'a>) -> Table<&'a str, &'a Attribute> {
    let blocks =
        lint.blocks("terraform").flat_map(|block| block.body.blocks_of("required_providers"));
    blocks.flat_map(|block| &block.body.attributes).map(|entry| (&*entry.name, &**entry)).collect()
}
