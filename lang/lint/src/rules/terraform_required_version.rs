use subsoil_syntax::Diagnostic;

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// The module does not say which versions of Terraform or OpenTofu it needs.
    ///
    /// ```hcl
    /// terraform {}
    /// ```
    ///
    /// With it, an older release stops with a clear message:
    ///
    /// ```hcl
    /// terraform {
    ///   required_version = ">= 1.9"
    /// }
    /// ```
    "terraform_required_version", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    if lint.blocks("terraform").any(|block| block.body.value("required_version").is_some()) {
        return;
    }
    let home = match &lint.module.files[..] {
        [only] => Some(&**only),
        _ => lint.file_called("terraform").or(lint.file_called("main")),
    };
    let span =
        match (lint.blocks("terraform").find(|block| !lint.file(block.header).is_override()), home)
        {
            (Some(block), _) => block.header,
            (None, Some(file)) => file.source.span(0..0),
            (None, None) => lint.missing_file("terraform.tf"),
        };
    let help = "Add it to a `terraform` block, such as `required_version = \">= 1.9\"`.";
    found.push(RULE.finding(span, "The module has no `required_version`").with_help(help));
}
