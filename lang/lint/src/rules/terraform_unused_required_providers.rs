use subsoil_syntax::Diagnostic;

use crate::lint::Lint;
use crate::providers;
use crate::rule::rule;

rule! {
    /// `required_providers` names a provider that the module itself does not use.
    ///
    /// ```hcl
    /// terraform {
    ///   required_providers {
    ///     random = { source = "hashicorp/random" }
    ///   }
    /// }
    /// ```
    ///
    /// Remove the entry, unless it is there to constrain the modules that this one calls.
    ///
    /// ```hcl
    /// terraform {
    ///   required_providers {}
    /// }
    /// ```
    "terraform_unused_required_providers", Warning, All, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let used = providers::used(lint);
    for (name, entry) in
        providers::required(lint).into_iter().filter(|(name, _)| !used.contains_key(name))
    {
        found.push(
            RULE.finding(entry.span(), format!("The provider `{name}` is required but not used")),
        );
    }
}
