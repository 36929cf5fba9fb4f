use subsoil_config::{Module, Reference, Subject};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Expr, ExprKind};

use crate::lint::Lint;
use crate::rule::rule;
use crate::secrets::{self, Secret};

rule! {
    /// A sensitive or write-only argument holds a literal, which everyone who can read
    /// the repository can read. The rule needs the provider's schema.
    ///
    /// ```hcl
    /// resource "aws_db_instance" "main" {
    ///   password = "correct horse"
    /// }
    /// ```
    ///
    /// Change the secret, since version control keeps it, and pass the new one in:
    ///
    /// ```hcl
    /// resource "aws_db_instance" "main" {
    ///   password = var.password
    /// }
    /// ```
    "literal-secret", Warning, Own, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    secrets::visit(lint.linter, lint.module, &mut |Secret { attribute, value, .. }| {
        let Some(literal) = literal(lint.module, value) else {
            return;
        };
        lint.linter.workspace.conceal(literal);
        let summary = format!("The sensitive argument `{}` holds a literal", attribute.name);
        let help = "Take it from a `sensitive` variable or a secret store, and change it if it was committed.";
        let elsewhere = (!value.span.contains(literal.span)).then_some(literal.span);
        found.push(
            RULE.finding(value.span, summary).with_label(elsewhere, "written here").with_help(help),
        );
    });
}

/// The text that `value` is, or that the local value that it names is.
fn literal<'a>(module: &'a Module, value: &'a Expr) -> Option<&'a Expr> {
    let value = match Reference::of(value.unwrapped()) {
        Some(Reference { subject: Subject::Local(name), rest: [], .. }) => {
            &module.locals.get(&name.text)?.value
        }
        _ => value,
    };
    let text = match &value.unwrapped().kind {
        ExprKind::Call(call) if call.name.text == "sensitive" => call.arguments.first()?,
        _ => value.unwrapped(),
    };
    text.as_str().is_some_and(|text| !text.is_empty()).then_some(text)
}
