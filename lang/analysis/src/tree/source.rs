//! Reads the `source` and `version` of a call, and refuses those that are not static.

use smol_str::SmolStr;
use subsoil_config::module::Call;
use subsoil_config::{Constraints, ModuleSource, secret};
use subsoil_syntax::ast::{Expr, ExprKind};
use subsoil_syntax::lexer::escape_templates;
use subsoil_syntax::{Diagnostic, Fix, Span};
use subsoil_value::{Type, quote};

use super::Options;
use super::constants::{Constants, Notes};
use super::load::Place;
use crate::Workspace;
use crate::codes::{DYNAMIC_SOURCE, INVALID_SOURCE};
use crate::conversion::Destination;
use crate::eval::Environment;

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
    workspace: &Workspace,
    options: &Options,
    place: &Place,
    call: &Call,
) -> Result<Address, Option<Diagnostic>> {
    let text = |name, expr: &Expr| match expr.as_str() {
        Some(literal) => Ok(Some(literal.into())),
        None => computed(workspace, options, place, name, expr),
    };
    let expr = call.source().ok_or(None)?;
    let span = expr.span;
    let source = text("source", expr)?.unwrap_or_default().parse::<ModuleSource>();
    let source = source
        .map_err(|invalid| invalid.diagnostic(INVALID_SOURCE, "Invalid module source", span))?;
    let version =
        call.version().map(|expr| Ok::<_, Diagnostic>(text("version", expr)?.zip(Some(expr))));
    let Some((version, expr)) = version.transpose()?.flatten() else {
        return Ok(Address { source, version: None, span });
    };
    let version = version.parse::<Constraints>();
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

/// The text of a `source` or `version` that is not a literal string. `None` if it is null.
fn computed(
    workspace: &Workspace,
    options: &Options,
    place: &Place,
    name: &str,
    expr: &Expr,
) -> Result<Option<SmolStr>, Diagnostic> {
    let root = place.ancestry().last().map_or(&place.module.dir, |root| &root.module.dir);
    let (environment, notes) =
        (Environment::new(workspace, root, options.dialect), Notes::default());
    let constants = Constants::new(&environment, place, &options.inputs, &notes);
    let mut evaluator = constants.evaluator();
    let value = evaluator.evaluate(expr);
    let to = Destination { ty: &Type::String, name: format_args!("{name}"), declared: None };
    let value = evaluator.convert_for(&value, expr, &to);

    let refusal =
        Diagnostic::error(DYNAMIC_SOURCE, format!("A module's `{name}` must be a literal string"))
            .at(expr.span);
    let never = |refusal: Diagnostic, why| {
        refusal.with_detail(why).with_help(
            "Write it out. To choose between modules, give each a call with its own `count`.",
        )
    };
    if let Some((span, reason)) = notes.obstacle.get() {
        return Err(never(
            refusal.with_label(span, reason),
            "Modules are installed before anything is planned.",
        ));
    } else if let Some(error) = evaluator.into_errors().next() {
        return Err(error);
    } else if !value.marks().is_empty() {
        return Err(never(
            refusal,
            "It holds a sensitive or ephemeral value, and the address is recorded on disk.",
        ));
    } else if !value.is_known() {
        return Err(never(refusal, "It calls a function whose result is not known until plan."));
    }
    let text = value.as_str().cloned();
    if options.constant_sources || matches!(expr.kind, ExprKind::Null | ExprKind::Number(_)) {
        return Ok(text);
    }
    let literal = text.as_deref().map_or("null".to_owned(), |text| escape_templates(&quote(text)));
    let mut refusal = refusal.with_detail("A literal lets every tool see what the configuration depends on.").with_help(format!(
        "Write `{name} = {literal}`.\nTo keep the expression, pass `-constant-sources`, set `SUBSOIL_CONSTANT_SOURCES=1`, \
         or put `constant_sources = true` in `subsoil.hcl`."
    ));
    // A fix travels in reports, so it cannot carry a secret.
    let fix = Fix {
        safe: !notes.used_variable.get(),
        ..Fix::safe("Write the literal", expr.span, &literal)
    };
    refusal.fix = secret::find(&literal).is_empty().then_some(fix);
    Err(refusal)
}
