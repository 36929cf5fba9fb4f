use foldhash::HashSet;
use subsoil_config::Mode;
use subsoil_config::module::Declaration;
use subsoil_syntax::ast::{Expr, Step};
use subsoil_syntax::{Diagnostic, Fix, Span};

use crate::fix::edits::declaration;
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A variable, local value, data source or provider alias is declared and never used.
    ///
    /// ```hcl
    /// variable "region" {}
    /// ```
    ///
    /// Use it, or let the fix remove it with the comments that are attached to it. The fix keeps
    /// what a caller in the repository, a test, a variable file, an override file or a symbolic link
    /// relies on, and a data source that has conditions.
    ///
    /// ```hcl
    /// variable "region" {}
    ///
    /// output "region" {
    ///   value = var.region
    /// }
    /// ```
    "terraform_unused_declarations", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let (module, used) = (lint.module, uses(lint));
    let mut report = |what: String, name: &str, span: Span, whole: Option<Span>| {
        let file = lint.file(span);
        let mut finding = RULE.finding(span, format!("The {what} is declared but not used"));
        let whole = whole.filter(|_| !file.body.json && !is_overridden(lint, name));
        finding.fix = whole.map(|whole| Fix::safe("Remove it", declaration(file, whole), ""));
        found.push(finding);
    };
    for (name, variable) in
        module.variables.iter().filter(|(name, _)| !used.contains(&["var", name, ""]))
    {
        report(
            format!("variable `{name}`"),
            name,
            variable.block.header,
            Some(variable.block.span()),
        );
    }
    for (name, local) in
        module.locals.iter().filter(|(name, _)| !used.contains(&["local", name, ""]))
    {
        report(format!("local value `{name}`"), name, local.span(), Some(local.span()));
    }
    for (address, data) in module.resources.iter().filter(|(address, _)| address.mode == Mode::Data)
    {
        if !used.contains(&["data", &address.kind, &address.name]) {
            let whole = data.lifecycle().is_none().then(|| data.block.span());
            report(format!("data source `{address}`"), &address.name, data.block.header, whole);
        }
    }
    for config in &module.providers {
        if let Some(alias) = config
            .alias
            .as_ref()
            .filter(|alias| !used.contains(&[&*config.name, alias.as_str(), ""]))
        {
            let what = format!("provider configuration `{}.{alias}`", config.name);
            report(what, &config.name, config.block.header, Some(config.block.span()));
        }
    }
}

/// The leading names of every reference: three for a data source, otherwise two.
fn uses<'a>(lint: &Lint<'a>) -> HashSet<[&'a str; 3]> {
    let module = lint.module;
    let names = |expr: &'a Expr| {
        let (root, steps) = expr.as_traversal()?;
        let name = |index: usize| steps.get(index).and_then(Step::name).map(|name| &**name);
        let first = name(0)?;
        // A variable's own validation is no use of it.
        let is_within = |variable: &Declaration| variable.block.span().contains(expr.span);
        let is_own = root == "var" && module.variables.get(first).is_some_and(is_within);
        (!is_own).then_some([root, first, if root == "data" { name(1)? } else { "" }])
    };
    // The module model has taken the quotes off these, where they had them.
    let metas = module
        .resources
        .values()
        .map(|each| &each.meta)
        .chain(module.calls.values().map(|call| &call.meta));
    let passed =
        module.calls.values().flat_map(|call| &call.providers).map(|passed| &passed.in_parent);
    let providers = module.resources.values().map(|each| &each.provider).chain(passed);
    let aliases =
        providers.filter_map(|provider| Some([&*provider.name, provider.alias.as_deref()?, ""]));

    let expressions = lint.expressions.iter().map(|placed| placed.expr);
    expressions
        .chain(metas.flat_map(|meta| &meta.depends_on))
        .filter_map(names)
        .chain(aliases)
        .collect()
}

/// An override with nothing to override is an error.
fn is_overridden(lint: &Lint, name: &str) -> bool {
    let overrides = lint.module.files.iter().filter(|file| file.is_override());
    overrides.flat_map(|file| &file.body.blocks).any(|block| match block.labels.last() {
        Some(label) => label.text == name,
        None => block.body.attribute(name).is_some(),
    })
}
