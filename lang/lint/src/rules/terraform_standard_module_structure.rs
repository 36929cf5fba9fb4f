use subsoil_syntax::Diagnostic;

use crate::lint::{Lint, has_stem};
use crate::rule::rule;

rule! {
    /// The module lacks `main.tf`, `variables.tf` or `outputs.tf`, or declares a variable or an
    /// output in another file. `.tofu` files of those names count, and JSON files are exempt.
    ///
    /// ```hcl
    /// # main.tf
    /// variable "region" {}
    /// ```
    ///
    /// Readers look for a module's interface in these places:
    ///
    /// ```hcl
    /// # main.tf
    /// # variables.tf
    /// variable "region" {}
    /// # outputs.tf
    /// ```
    "terraform_standard_module_structure", Warning, All, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let module = lint.module;
    if module.files.iter().all(|file| file.body.json) {
        return;
    }
    for (stem, declarations) in
        [("main", None), ("variables", Some(&module.variables)), ("outputs", Some(&module.outputs))]
    {
        if lint.file_called(stem).is_none() && declarations.is_none_or(|all| all.is_empty()) {
            let name = format!("{stem}.tf");
            found.push(
                RULE.finding(lint.missing_file(&name), format!("The module has no `{name}`")),
            );
        }
        for declared in declarations.iter().flat_map(|all| all.values()) {
            let (block, file) = (&declared.block, lint.file(declared.block.header));
            if !file.body.json && !has_stem(file, stem) {
                let summary =
                    format!("The {} `{}` belongs in `{stem}.tf`", block.kind, declared.name);
                found.push(RULE.finding(block.header, summary));
            }
        }
    }
}
