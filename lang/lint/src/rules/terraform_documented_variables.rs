use subsoil_config::module::Declaration;
use subsoil_syntax::Diagnostic;

use crate::Rule;
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A variable has no `description`, or an empty one.
    ///
    /// ```hcl
    /// variable "region" {}
    /// ```
    ///
    /// Editors, prompts and generated documentation show it:
    ///
    /// ```hcl
    /// variable "region" {
    ///   description = "Where the network is made"
    /// }
    /// ```
    "terraform_documented_variables", Notice, All, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    found
        .extend(lint.module.variables.values().filter_map(|variable| undescribed(&RULE, variable)));
}

pub(super) fn undescribed(rule: &'static Rule, declaration: &Declaration) -> Option<Diagnostic> {
    let Declaration { name, block } = declaration;
    let is_missing =
        declaration.argument("description").is_none_or(|text| text.as_str() == Some(""));
    is_missing.then(|| {
        rule.finding(block.header, format!("The {} `{name}` has no description", block.kind))
    })
}
