use subsoil_syntax::Diagnostic;

use super::terraform_documented_variables::undescribed;
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// An output has no `description`, or an empty one.
    ///
    /// ```hcl
    /// output "id" {
    ///   value = aws_vpc.main.id
    /// }
    /// ```
    ///
    /// Editors and generated documentation show it:
    ///
    /// ```hcl
    /// output "id" {
    ///   description = "The network's identifier"
    ///   value       = aws_vpc.main.id
    /// }
    /// ```
    "terraform_documented_outputs", Notice, All, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    found.extend(lint.module.outputs.values().filter_map(|output| undescribed(&RULE, output)));
}
