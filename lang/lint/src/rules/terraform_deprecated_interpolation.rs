use subsoil_syntax::ast::{BinaryOperator, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Fix};

use crate::fix::edits::{after, before, ends_in_heredoc, rewrite, stands_alone, takes_steps};
use crate::lint::{Lint, Placed};
use crate::rule::rule;

rule! {
    /// A string holds one interpolation and nothing else. Since Terraform 0.12 the expression can
    /// stand by itself.
    ///
    /// ```hcl
    /// locals {
    ///   name  = "${var.name}"
    ///   twice = "${var.size + 1}" * 2
    /// }
    /// ```
    ///
    /// The fix adds parentheses where the meaning needs them:
    ///
    /// ```hcl
    /// locals {
    ///   name  = var.name
    ///   twice = (var.size + 1) * 2
    /// }
    /// ```
    "terraform_deprecated_interpolation", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for placed in &lint.expressions {
        if let ExprKind::Wrapped(inner) = &placed.expr.kind
            && !placed.file.body.json
        {
            let mut finding =
                RULE.finding(placed.expr.span, "This string is only an interpolation");
            finding.fix = unwrap(placed, inner);
            found.push(finding);
        }
    }
}

fn unwrap(&Placed { expr, parent, file }: &Placed, inner: &Expr) -> Option<Fix> {
    if ends_in_heredoc(file, inner) {
        return None;
    }
    let needs_parentheses = parent.is_some_and(|parent| would_regroup(parent, expr, inner))
        || inner.as_traversal().is_some_and(|(root, _)| root == "for")
        || !stands_alone(file, inner);
    // Without the quotes, `"${a}"-1` would be one name.
    let gap = |neighbour: Option<char>| {
        if neighbour.is_some_and(|c| c.is_alphanumeric() || "_-".contains(c)) { " " } else { "" }
    };
    let (text, range) = (file.source.text(), expr.span.range());
    let (open, close) = match needs_parentheses {
        true => ("(", ")"),
        false => {
            (gap(text[..range.start].chars().next_back()), gap(text[range.end..].chars().next()))
        }
    };
    let edits = [(before(expr.span, inner.span), open), (after(expr.span, inner.span), close)];
    rewrite(file, "Remove the quotes", edits)
}

/// Whether `parent` would be read differently with `inner` in the place of `string`.
fn would_regroup(parent: &Expr, string: &Expr, inner: &Expr) -> bool {
    let is_first = parent.span.start == string.span.start;
    match &parent.kind {
        ExprKind::Object(items) => items.iter().any(|item| item.key.span == string.span),
        ExprKind::Traversal(..) => is_first && !takes_steps(inner),
        ExprKind::Conditional(_) if !is_first => false,
        ExprKind::Conditional(_) => binding(inner) <= binding(parent),
        ExprKind::Binary(..) if is_first => binding(inner) < binding(parent),
        ExprKind::Binary(..) | ExprKind::Unary(..) => binding(inner) <= binding(parent),
        _ => false,
    }
}

/// How tightly an expression holds its operands.
fn binding(expr: &Expr) -> u8 {
    use BinaryOperator::*;
    match expr.kind {
        ExprKind::Conditional(_) => 0,
        ExprKind::Binary(Or, _) => 1,
        ExprKind::Binary(And, _) => 2,
        ExprKind::Binary(Equal | NotEqual, _) => 3,
        ExprKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual, _) => 4,
        ExprKind::Binary(Add | Subtract, _) => 5,
        ExprKind::Binary(Multiply | Divide | Modulo, _) => 6,
        ExprKind::Unary(..) => 7,
        _ => 8,
    }
}
