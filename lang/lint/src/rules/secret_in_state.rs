use subsoil_config::Mode;
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::ExprKind;

use crate::lint::Lint;
use crate::rule::rule;
use crate::secrets::{self, Secret};

rule! {
    /// A secret will be stored in state, although the resource has a write-only argument for it.
    /// The rule needs the provider's schema.
    ///
    /// ```hcl
    /// resource "aws_db_instance" "main" {
    ///   password = var.password
    /// }
    /// ```
    ///
    /// A write-only argument reaches the provider and is stored nowhere. It needs release 1.11 of
    /// Terraform or OpenTofu.
    ///
    /// ```hcl
    /// resource "aws_db_instance" "main" {
    ///   password_wo         = var.password
    ///   password_wo_version = 1
    /// }
    /// ```
    "secret-in-state", Notice, Own, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    secrets::visit(lint.linter, lint.module, &mut |secret| {
        let Secret { attribute, span, value, schema, siblings, resource } = secret;
        let twin = format!("{}_wo", attribute.name);
        if resource.is_some_and(|resource| resource.address.mode == Mode::Managed)
            && schema.attribute(&twin).is_some_and(|twin| twin.write_only)
            && value.kind != ExprKind::Null
            && !siblings.contains(&&*twin)
        {
            let finding =
                RULE.finding(span, format!("`{}` will be stored in state", attribute.name));
            found.push(finding.with_help(format!("Set the write-only `{twin}` instead.")));
        }
    });
}
