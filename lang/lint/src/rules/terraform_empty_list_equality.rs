use subsoil_config::module::Declaration;
use subsoil_config::{Module, Reference, Subject};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{BinaryOperator, Expr, ExprKind};

use crate::fix::edits::{after, before, rewrite};
use crate::lint::{Lint, Placed};
use crate::rule::rule;

rule! {
    /// A value is compared with `[]`. That is a tuple, and never equals a list or a set, even an
    /// empty one.
    ///
    /// ```hcl
    /// locals {
    ///   is_empty = var.zones == []
    /// }
    /// ```
    ///
    /// The fix writes the test that was meant, so an empty list now passes it. It is withheld
    /// where the value may be null, or no collection, since `length` would then fail.
    ///
    /// ```hcl
    /// locals {
    ///   is_empty = length(var.zones) == 0
    /// }
    /// ```
    "terraform_empty_list_equality", Warning, Recommended, Plain(check)
}

/// How many local values are followed to see what an operand is.
const MOST_HOPS: usize = 4;

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let is_empty = |expr: &Expr| matches!(&expr.kind, ExprKind::Tuple(all) if all.is_empty());
    for &Placed { expr, file, .. } in &lint.expressions {
        let (ending, [left, right]) = match &expr.kind {
            ExprKind::Binary(BinaryOperator::Equal, operands) => (") == 0", &**operands),
            ExprKind::Binary(BinaryOperator::NotEqual, operands) => (") != 0", &**operands),
            _ => continue,
        };
        if file.body.json || !is_empty(left) && !is_empty(right) {
            continue;
        }
        let value = if is_empty(left) { right } else { left };
        let mut finding = RULE
            .finding(expr.span, "A list or a set never equals `[]`")
            .with_help("Compare its `length` with 0.");
        if !may_lack_length(lint.module, value, MOST_HOPS) {
            let edits = [
                (before(expr.span, value.span), "length("),
                (after(expr.span, value.span), ending),
            ];
            finding.fix = rewrite(file, "Compare the length", edits);
        }
        found.push(finding);
    }
}

fn may_lack_length(module: &Module, value: &Expr, hops: usize) -> bool {
    let any = |values: &[Expr]| values.iter().any(|value| may_lack_length(module, value, hops));
    match &value.unwrapped().kind {
        ExprKind::Tuple(_) | ExprKind::For(_) => false,
        ExprKind::Conditional(parts) => any(&parts[1..]),
        ExprKind::Call(call) => match &*call.name {
            "try" | "tolist" | "toset" => any(&call.arguments),
            name => matches!(
                name,
                "lookup" | "one" | "element" | "length" | "jsondecode" | "yamldecode"
            ),
        },
        ExprKind::Traversal(_, steps) if steps.iter().any(|step| step.is_splat()) => false,
        ExprKind::Traversal(..) => match Reference::of(value.unwrapped()) {
            Some(Reference { subject: Subject::Variable(name), rest: [], .. }) => {
                module.variables.get(&name.text).is_some_and(is_null_or_primitive)
            }
            Some(Reference { subject: Subject::Local(name), rest: [], .. }) => {
                let local = module.locals.get(&name.text);
                hops == 0
                    || local.is_some_and(|local| may_lack_length(module, &local.value, hops - 1))
            }
            // An attribute or an element, which nothing here shows to be set.
            _ => true,
        },
        _ => true,
    }
}

fn is_null_or_primitive(variable: &Declaration) -> bool {
    let is_primitive = |ty: &Expr| matches!(ty.as_keyword(), Some("string" | "number" | "bool"));
    variable.argument("type").is_some_and(is_primitive)
        || variable
            .argument("default")
            .is_some_and(|default| !matches!(default.kind, ExprKind::Tuple(_)))
}
