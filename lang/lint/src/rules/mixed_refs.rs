use foldhash::HashMap;
use subsoil_syntax::Diagnostic;

use crate::LocalModules;
use crate::calls::Repository;
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// Two calls take modules from one repository at different revisions, which often means that an
    /// upgrade missed one.
    ///
    /// It looks at a module and the local modules that it calls. Tags with different prefixes, such
    /// as `vpc-v1.0` and `dns-v2.0`, are separate series and may differ.
    ///
    /// ```hcl
    /// module "vpc" {
    ///   source = "git::https://example.com/modules.git//vpc?ref=v2.0.0"
    /// }
    ///
    /// module "dns" {
    ///   source = "git::https://example.com/modules.git//dns?ref=v1.4.0"
    /// }
    /// ```
    ///
    /// Use one revision, or silence the finding where they differ on purpose:
    ///
    /// ```hcl
    /// module "vpc" {
    ///   source = "git::https://example.com/modules.git//vpc?ref=v2.0.0"
    /// }
    ///
    /// module "dns" {
    ///   source = "git::https://example.com/modules.git//dns?ref=v2.0.0"
    /// }
    /// ```
    "mixed-refs", Notice, Own, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let linter = lint.linter;
    let modules = match linter.config.follow_calls {
        true => LocalModules::of(linter.workspace, lint.module, linter.options.dialect).modules,
        false => vec![lint.module.clone()],
    };
    let mut first = HashMap::default();
    for repository in
        modules.iter().flat_map(|module| module.calls.values()).filter_map(Repository::of)
    {
        let Some(revision) = repository.revision() else { continue };
        let key = (identity(&repository.source.package.url), series(&revision).to_owned());
        let (other, span) =
            first.entry(key).or_insert_with(|| (revision.to_string(), repository.span));
        if *other != revision {
            let summary = format!("This repository is used at both `{revision}` and `{other}`");
            found.push(
                RULE.finding(repository.span, summary)
                    .with_label(*span, format!("pinned to `{other}`")),
            );
        }
    }
}

/// The host and path, which are the same over HTTPS and SSH.
fn identity(url: &str) -> String {
    let address = url.split('?').next().unwrap_or(url);
    let place =
        address.rsplit_once('@').or(address.split_once("://")).map_or(address, |(_, place)| place);
    place.trim_end_matches('/').trim_end_matches(".git").to_lowercase()
}

/// The `vpc` of `vpc-v1.0` or `vpc/1.0`.
fn series(revision: &str) -> &str {
    let starts_version = |rest: &str| {
        let major = rest.trim_start_matches('v').split_once('.');
        major.is_some_and(|(major, _)| major.parse::<u64>().is_ok())
    };
    let mut ends = revision.match_indices(['-', '/', '_', '@']).map(|(at, _)| at);
    ends.find(|&at| starts_version(&revision[at + 1..])).map_or("", |at| &revision[..at])
}
