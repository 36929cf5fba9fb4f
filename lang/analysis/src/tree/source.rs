//! Reads the `source` and `version` of a call, and refuses those that are not static.

use subsoil_config::module::Call;
use subsoil_config::{Constraints, ModuleSource};
use subsoil_syntax::ast::Expr;
use subsoil_syntax::{Diagnostic, Span};

use super::Options;
use super::load::Place;
use crate::Workspace;
use crate::codes::{DYNAMIC_SOURCE, INVALID_SOURCE};

pub(super) struct Address {
    pub source: ModuleSource,
    pub version: Option<Constraints>,
    pub span: Span,
}

pub(super) fn is_literal(call: &Call) -> bool {
    call.source().into_iter().chain(call.version()).all(|expr| expr.as_str().is_some())
}

/// Fails without a diagnostic if the call has no `source`, which the module has reported.
pub(super) fn address_of(
    _workspace: &Workspace,
    _options: &Options,
    place: &Place,
    call: &Call,
) -> Result<Address, Option<Diagnostic>> {
    let _ = &place.caller;
    let text = |name, expr: &Expr| {
        let refusal = || {
            Diagnostic::error(
                DYNAMIC_SOURCE,
                format!("A module's `{name}` must be a literal string"),
            )
            .at(expr.span)
        };
        expr.as_str().map(str::to_owned).ok_or_else(refusal)
    };
    let expr = call.source().ok_or(None)?;
    let span = expr.span;
    let source = text("source", expr)?.parse::<ModuleSource>();
    let source = source
        .map_err(|invalid| invalid.diagnostic(INVALID_SOURCE, "Invalid module source", span))?;
    let Some(expr) = call.version() else { return Ok(Address { source, version: None, span }) };
    let version = text("version", expr)?.parse::<Constraints>();
    let version = version.map_err(|invalid| {
        invalid.diagnostic(INVALID_SOURCE, "Invalid version constraint", expr.span)
    })?;
    if !matches!(source, ModuleSource::Registry(_)) {
        return Err(Some(
            Diagnostic::error(INVALID_SOURCE, "Only a registry module can have a `version`")
                .at(span)
                .with_label(expr.span, "remove this")
                .with_help("To pin a git source, add `?ref=TAG` to its address."),
        ));
    }
    Ok(Address { source, version: Some(version), span })
}
