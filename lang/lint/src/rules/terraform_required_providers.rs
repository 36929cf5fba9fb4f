use std::sync::Arc;

use subsoil_syntax::ast::{Attribute, ExprKind};
use subsoil_syntax::{Diagnostic, Fix};

use crate::config::Options;
use crate::fix::edits::{after, before, ends_in_heredoc, line_ending, rewrite};
use crate::lint::Lint;
use crate::providers;
use crate::rule::{Check, rule};

rule! {
    /// A provider is used without a `source` and a `version` in `required_providers`, so an install
    /// takes the newest release, however much it has changed.
    ///
    /// ```hcl
    /// resource "random_pet" "name" {}
    /// ```
    ///
    /// Declare it. The fix adds only the `source` that is already implied.
    ///
    /// ```hcl
    /// terraform {
    ///   required_providers {
    ///     random = { source = "hashicorp/random", version = "~> 3.0" }
    ///   }
    /// }
    ///
    /// resource "random_pet" "name" {}
    /// ```
    ///
    /// | Option | Default | Meaning |
    /// | --- | --- | --- |
    /// | `source` | `true` | Whether an entry needs a `source` |
    /// | `version` | `true` | Whether an entry needs a `version` |
    "terraform_required_providers", Warning, Recommended, Configured(configure)
}

#[derive(Clone, Copy)]
struct Needs {
    source: bool,
    version: bool,
}

fn configure(options: &mut Options) -> Result<Check, Diagnostic> {
    let needs = Needs {
        source: options.flag("source")?.unwrap_or(true),
        version: options.flag("version")?.unwrap_or(true),
    };
    Ok(Arc::new(move |lint, found| check(lint, needs, found)))
}

fn check(lint: &Lint, needs: Needs, found: &mut Vec<Diagnostic>) {
    for config in
        lint.module.providers.iter().filter(|config| config.block.body.value("version").is_some())
    {
        let summary = format!("The version of `{}` belongs in `required_providers`", config.name);
        found.push(RULE.finding(config.block.header, summary));
    }
    let required = providers::required(lint);
    for (name, span) in providers::used(lint) {
        match required.get(name) {
            _ if name == "terraform" || lint.module.provider_address(name).is_builtin() => {}
            Some(entry) => check_entry(lint, entry, needs, found),
            None => found.push(
                RULE.finding(span, format!("The provider `{name}` is not in `required_providers`")),
            ),
        }
    }
}

fn check_entry(
    lint: &Lint,
    Attribute { name, value }: &Attribute,
    needs: Needs,
    found: &mut Vec<Diagnostic>,
) {
    let (span, file) = (value.span, lint.file(value.span));
    let (title, newline) = ("Add the implied `source`", line_ending(&file.source));
    let source = format!("source = \"hashicorp/{name}\"{newline}");
    let mut report = |problem: &str, fix: Option<Fix>| {
        let mut finding = RULE.finding(span, format!("The provider `{name}` {problem}"));
        finding.fix = fix.filter(|_| !file.body.json);
        found.push(finding);
    };
    let ExprKind::Object(items) = &value.kind else {
        let edits = [
            (before(span, span), format!("{{{newline}{source}version = ")),
            (after(span, span), format!("{newline}}}")),
        ];
        let fix = rewrite(file, title, edits).filter(|_| !ends_in_heredoc(file, value));
        return report("is required in the old form, without a `source`", fix);
    };
    let lacks = |key| items.iter().all(|item| item.key.as_str() != Some(key));
    if needs.source && lacks("source") {
        let edit = match items.first() {
            Some(first) => (before(first.key.span, first.key.span), source),
            None => (span, format!("{{{newline}{source}}}")),
        };
        report("has no `source`", rewrite(file, title, [edit]));
    }
    if needs.version && lacks("version") {
        report("has no `version`", None);
    }
}
