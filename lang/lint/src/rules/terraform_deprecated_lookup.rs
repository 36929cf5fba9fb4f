use subsoil_syntax::ast::ExprKind;
use subsoil_syntax::{Diagnostic, Span};

use crate::fix::edits::{after, before, ends_in_heredoc, rewrite, stands_alone, takes_steps};
use crate::lint::{Lint, Placed};
use crate::rule::rule;

rule! {
    /// `lookup` is called without a default, which is deprecated and the same as an index.
    ///
    /// ```hcl
    /// locals {
    ///   owner = lookup(var.tags, "owner")
    /// }
    /// ```
    ///
    /// The fix writes:
    ///
    /// ```hcl
    /// locals {
    ///   owner = var.tags["owner"]
    /// }
    /// ```
    "terraform_deprecated_lookup", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for &Placed { expr, file, .. } in &lint.expressions {
        let ExprKind::Call(call) = &expr.kind else { continue };
        let ("lookup", [map, key], false) = (&*call.name, &call.arguments[..], file.body.json)
        else {
            continue;
        };
        let mut finding = RULE.finding(expr.span, "`lookup` without a default is deprecated");
        if !call.expand && !ends_in_heredoc(file, map) && !ends_in_heredoc(file, key) {
            let is_bare = takes_steps(map) && stands_alone(file, map);
            let (open, middle) = if is_bare { ("", "[") } else { ("(", ")[") };
            let edits = [
                (before(expr.span, map.span), open),
                (Span { start: map.span.end, end: key.span.start, ..expr.span }, middle),
                (after(expr.span, key.span), "]"),
            ];
            finding.fix = rewrite(file, "Use an index", edits);
        }
        found.push(finding);
    }
}
