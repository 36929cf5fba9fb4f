use foldhash::HashSet;
use subsoil_config::module::Resource;
use subsoil_config::{Mode, Module, Reference, Subject};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Attribute, Expr, ExprKind, Name};

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A resource argument comes from `timestamp()`, `plantimestamp()`, `uuid()` or `bcrypt()`,
    /// directly or through local values, so every plan changes the resource.
    ///
    /// ```hcl
    /// resource "aws_vpc" "main" {
    ///   tags = { created = timestamp() }
    /// }
    /// ```
    ///
    /// Keep the first value in a `time_static` or `random_uuid` resource, or list the argument in
    /// `ignore_changes`. Write-only arguments are exempt. So are the triggers of `terraform_data` and
    /// `null_resource`, where running every time is the purpose.
    ///
    /// ```hcl
    /// resource "time_static" "created" {}
    ///
    /// resource "aws_vpc" "main" {
    ///   tags = { created = time_static.created.rfc3339 }
    /// }
    /// ```
    "changes-every-plan", Warning, Own, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    if !lint.expressions.iter().any(|placed| volatile_function(placed.expr).is_some()) {
        return;
    }
    for resource in lint.module.resources.values().filter(|each| each.address.mode == Mode::Managed)
    {
        let mut report = |Attribute { name, value }: &Attribute| {
            let Some(function) = cause(lint.module, value).filter(|_| !name.ends_with("_wo"))
            else {
                return;
            };
            let summary = format!("`{name}` comes from `{function}()`, so every plan changes it");
            let help = "Keep the first value in a resource such as `time_static` or `random_uuid`, \
                or list the argument in `ignore_changes`.";
            let mut finding = RULE.finding(value.span, summary).with_help(help);
            match value.span.contains(function.span) {
                true => finding.span = Some(function.span),
                false => finding = finding.with_label(function.span, "called here"),
            }
            found.push(finding);
        };
        let config = &resource.config;
        config
            .attributes
            .iter()
            .filter(|each| !is_exempt(resource, &each.name))
            .for_each(|each| report(each));
        for block in &config.blocks {
            if !is_exempt(resource, block.labels.first().unwrap_or(&block.kind)) {
                block.body.walk(&mut report);
            }
        }
    }
}

fn is_exempt(resource: &Resource, argument: &str) -> bool {
    let written = resource.lifecycle().and_then(|lifecycle| lifecycle.value("ignore_changes"));
    let mut ignored = resource.ignore_changes.iter().filter_map(Expr::as_traversal);
    written.is_some_and(|all| !matches!(all.kind, ExprKind::Tuple(_)))
        || ignored.any(|(root, _)| root == argument)
        || matches!(
            (&*resource.address.kind, argument),
            ("terraform_data", "triggers_replace") | ("null_resource", "triggers")
        )
}

fn volatile_function(expr: &Expr) -> Option<&Name> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    matches!(&*call.name, "timestamp" | "plantimestamp" | "uuid" | "bcrypt").then_some(&call.name)
}

/// The volatile function that `value` calls. A local value is followed only if all of it is used.
fn cause<'a>(module: &'a Module, value: &'a Expr) -> Option<&'a Name> {
    let (mut pending, mut seen, mut cause) = (vec![value], HashSet::default(), None);
    while let Some(next) = pending.pop().filter(|_| cause.is_none()) {
        next.walk(&mut |expr| {
            cause = cause.or(volatile_function(expr));
            if let Some(Reference { subject: Subject::Local(name), rest: [], .. }) =
                Reference::of(expr)
                && seen.insert(&name.text)
            {
                pending.extend(module.locals.get(&name.text).map(|local| &local.value));
            }
        });
    }
    cause
}
