use subsoil_syntax::Diagnostic;

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A variable has no `type`, so a wrong value is found only where it is used.
    ///
    /// ```hcl
    /// variable "zones" {}
    /// ```
    ///
    /// Declare one, even if it is `any`:
    ///
    /// ```hcl
    /// variable "zones" {
    ///   type = list(string)
    /// }
    /// ```
    "terraform_typed_variables", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for variable in lint.module.variables.values().filter(|each| each.argument("type").is_none()) {
        let summary = format!("The variable `{}` has no type", variable.name);
        found.push(RULE.finding(variable.block.header, summary));
    }
}
