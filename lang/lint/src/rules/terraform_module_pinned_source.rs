use std::sync::Arc;

use subsoil_syntax::Diagnostic;

use crate::calls::Repository;
use crate::config::Options;
use crate::rule::{Check, rule};

rule! {
    /// A git or Mercurial module source names no revision, or a default branch, so it can change
    /// between two installs.
    ///
    /// ```hcl
    /// module "network" {
    ///   source = "git::https://example.com/network.git"
    /// }
    /// ```
    ///
    /// Name a tag or a commit:
    ///
    /// ```hcl
    /// module "network" {
    ///   source = "git::https://example.com/network.git?ref=v1.2.0"
    /// }
    /// ```
    ///
    /// | Option | Default | Meaning |
    /// | --- | --- | --- |
    /// | `style` | `"flexible"` | `"semver"` accepts only semantic versions |
    /// | `default_branches` | `["master", "main", "default", "develop"]` | What `"flexible"` refuses |
    "terraform_module_pinned_source", Warning, Recommended, Configured(configure)
}

fn configure(options: &mut Options) -> Result<Check, Diagnostic> {
    let only_versions = options.one_of("style", &["flexible", "semver"])? == Some("semver");
    let usual = || ["master", "main", "default", "develop"].map(String::from).to_vec();
    let branches = options.texts("default_branches")?.unwrap_or_else(usual);
    Ok(Arc::new(move |lint, found| {
        for call in lint.module.calls.values() {
            let Some(repository) = Repository::of(call) else { continue };
            let problem = match repository.revision() {
                None => "is not pinned to a revision".to_owned(),
                Some(name) if only_versions && !is_version(&name) => {
                    format!("is pinned to `{name}`, which is not a semantic version")
                }
                Some(name) if !only_versions && branches.iter().any(|branch| *branch == name) => {
                    format!("follows the default branch `{name}`")
                }
                Some(_) => continue,
            };
            found.push(
                RULE.finding(repository.span, format!("The module `{}` {problem}", call.name)),
            );
        }
    }))
}

/// As TFLint does, accepts a `v` and missing numbers.
fn is_version(name: &str) -> bool {
    let name = name.strip_prefix('v').unwrap_or(name);
    let (numbers, rest) = name.split_at(name.find(['-', '+']).unwrap_or(name.len()));
    let is_number = |part: &str| part.parse::<u64>().is_ok();
    numbers.splitn(3, '.').all(is_number) && semver::Version::parse(&format!("0.0.0{rest}")).is_ok()
}
