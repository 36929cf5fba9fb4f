use subsoil_config::{FileKind, files};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::Attribute;

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A variable file beside the module sets a name that no variable declares. The value is
    /// dropped, and the variable that was meant keeps its default.
    ///
    /// A file that is not read automatically counts only if it also sets a declared variable, since
    /// it may be meant for a backend or another module.
    ///
    /// ```hcl
    /// # main.tf
    /// variable "region" {}
    /// # terraform.tfvars
    /// regoin = "eu-west-1"
    /// ```
    ///
    /// Correct the name, or remove the line:
    ///
    /// ```hcl
    /// # main.tf
    /// variable "region" {}
    /// # terraform.tfvars
    /// region = "eu-west-1"
    /// ```
    "undeclared-tfvars", Warning, Own, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let (workspace, variables) = (lint.linter.workspace, &lint.module.variables);
    let names = lint.entries.iter().map(|entry| &*entry.name);
    for name in names.filter(|name| FileKind::of(name) == Some(FileKind::Variables)) {
        let Ok(file) = workspace.file(&files::join(&lint.module.dir, name), FileKind::Variables)
        else {
            continue;
        };
        let is_declared = |each: &Attribute| variables.contains_key(&each.name.text);
        if !is_automatic(name) && !file.body.attributes.iter().any(|each| is_declared(each)) {
            continue;
        }
        for Attribute { name, value } in
            file.body.attributes.iter().map(|each| &**each).filter(|each| !is_declared(each))
        {
            // No declaration says whether it is sensitive.
            workspace.conceal(value);
            let finding = RULE.finding(name.span, format!("No variable is called `{name}`"));
            found.push(finding.suggesting(
                name,
                name.span,
                variables.keys().map(|key| key.as_str()),
            ));
        }
    }
}

fn is_automatic(name: &str) -> bool {
    let name = name.trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}
