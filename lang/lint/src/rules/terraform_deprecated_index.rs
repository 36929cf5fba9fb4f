use subsoil_syntax::ast::{ExprKind, Step, StepKind};
use subsoil_syntax::{Diagnostic, Span};

use crate::fix::edits::{after, before, rewrite};
use crate::lint::{Lint, Placed};
use crate::rule::rule;

rule! {
    /// An index or a splat is written with a dot, as it was before Terraform 0.12.
    ///
    /// ```hcl
    /// locals {
    ///   first = var.zones.0
    ///   names = var.services.*.name
    /// }
    /// ```
    ///
    /// The fix writes brackets. An index after `.*` applies to the whole result and one after `[*]`
    /// to each element, so `a.*.b[0]` becomes `(a[*].b)[0]`.
    ///
    /// ```hcl
    /// locals {
    ///   first = var.zones[0]
    ///   names = var.services[*].name
    /// }
    /// ```
    "terraform_deprecated_index", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for &Placed { expr, file, .. } in &lint.expressions {
        let ExprKind::Traversal(_, steps) = &expr.kind else { continue };
        for step in steps {
            let summary = match step.kind {
                StepKind::LegacyIndex(_) => "This index is written with a dot, not brackets",
                StepKind::AttributeSplat if !file.body.json => {
                    "This splat is written `.*`, not `[*]`"
                }
                _ => continue,
            };
            let mut finding = RULE.finding(step.span, summary);
            finding.fix =
                bracketed(expr.span, steps).and_then(|edits| rewrite(file, "Use brackets", edits));
            found.push(finding);
        }
    }
}

/// The edits for a whole traversal, since the meaning of one step depends on those before it.
fn bracketed(whole: Span, steps: &[Step]) -> Option<Vec<(Span, &'static str)>> {
    let mut edits = Vec::new();
    let (mut in_dotted_splat, mut in_full_splat) = (false, false);
    for step in steps {
        match &step.kind {
            StepKind::LegacyIndex(key) => {
                edits.extend([
                    (before(step.span, key.span), "["),
                    (after(step.span, key.span), "]"),
                ]);
            }
            StepKind::AttributeSplat => {
                edits.push((step.span, "[*]"));
                in_dotted_splat = true;
            }
            StepKind::Index(_) | StepKind::Splat if std::mem::take(&mut in_dotted_splat) => {
                // Within a full splat, no parentheses can end only the inner one.
                if in_full_splat {
                    return None;
                }
                edits.extend([(before(whole, whole), "("), (before(step.span, step.span), ")")]);
            }
            _ => {}
        }
        in_full_splat |= step.kind == StepKind::Splat;
    }
    Some(edits)
}
