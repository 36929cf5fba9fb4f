use std::sync::Arc;

use subsoil_config::ModuleSource;
use subsoil_syntax::Diagnostic;

use crate::config::Options;
use crate::rule::{Check, rule};

rule! {
    /// A registry module has no `version`, so each install takes the newest.
    ///
    /// ```hcl
    /// module "network" {
    ///   source = "acme/network/aws"
    /// }
    /// ```
    ///
    /// Constrain it:
    ///
    /// ```hcl
    /// module "network" {
    ///   source  = "acme/network/aws"
    ///   version = "~> 1.2"
    /// }
    /// ```
    ///
    /// | Option | Default | Meaning |
    /// | --- | --- | --- |
    /// | `exact` | `false` | Whether it must be one full version, such as `"1.2.0"` |
    "terraform_module_version", Warning, Recommended, Configured(configure)
}

fn configure(options: &mut Options) -> Result<Check, Diagnostic> {
    let exact = options.flag("exact")?.unwrap_or_default();
    Ok(Arc::new(move |lint, found| {
        for call in lint.module.calls.values() {
            let source = call.source().and_then(|source| source.as_str()?.parse().ok());
            let Some(ModuleSource::Registry(_)) = source else { continue };
            let (span, problem) = match call.block.body.attribute("version") {
                None => (call.block.header, "has no `version`"),
                Some(version) if exact && version.value.as_str().is_some_and(is_range) => {
                    (version.span(), "does not name one exact version")
                }
                Some(_) => continue,
            };
            found.push(RULE.finding(span, format!("The module `{}` {problem}", call.name)));
        }
    }))
}

fn is_range(constraint: &str) -> bool {
    semver::Version::parse(constraint.trim().trim_start_matches('=').trim_start()).is_err()
}
