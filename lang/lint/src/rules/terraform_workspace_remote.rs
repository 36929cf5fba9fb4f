use subsoil_config::{Constraints, Reference, Subject, Version};
use subsoil_syntax::Diagnostic;

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// `terraform.workspace` is used with the `remote` backend, and `required_version` admits
    /// Terraform 1.0, whose remote runs always give `default`.
    ///
    /// ```hcl
    /// terraform {
    ///   required_version = ">= 1.0"
    ///   backend "remote" {}
    /// }
    ///
    /// locals {
    ///   stage = terraform.workspace
    /// }
    /// ```
    ///
    /// Use a variable, or require a later release:
    ///
    /// ```hcl
    /// terraform {
    ///   required_version = ">= 1.1"
    ///   backend "remote" {}
    /// }
    ///
    /// locals {
    ///   stage = terraform.workspace
    /// }
    /// ```
    "terraform_workspace_remote", Warning, Recommended, Plain(check)
}

/// Terraform 1.0 ended with this patch.
const LAST_PATCH: u64 = 11;

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let backend = lint.blocks("terraform").flat_map(|block| block.body.blocks_of("backend")).last();
    if backend.and_then(|backend| backend.labels.first()).is_none_or(|kind| kind.text != "remote") {
        return;
    }
    let written = lint.module.required_versions.iter();
    let required: Vec<Constraints> =
        written.filter_map(|expr| expr.as_str()?.parse().ok()).collect();
    let admits = |patch| required.iter().all(|each| each.allows(&Version::new(1, 0, patch)));
    if required.is_empty() || !(0..=LAST_PATCH).any(admits) {
        return;
    }
    for reference in lint.expressions.iter().filter_map(|placed| Reference::of(placed.expr)) {
        if matches!(reference.subject, Subject::Engine(name) if name.text == "workspace") {
            let summary =
                "`terraform.workspace` is always `default` in remote runs of Terraform 1.0";
            found.push(RULE.finding(reference.span, summary));
        }
    }
}
