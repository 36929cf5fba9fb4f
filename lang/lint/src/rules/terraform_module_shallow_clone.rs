use subsoil_config::source::Getter;
use subsoil_syntax::{Diagnostic, Fix};

use crate::calls::Repository;
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A git module source that names a tag or a branch lacks `depth=1`, so Terraform and OpenTofu
    /// clone its whole history.
    ///
    /// ```hcl
    /// module "network" {
    ///   source = "git::https://example.com/network.git?ref=v1.2.0"
    /// }
    /// ```
    ///
    /// The fix writes:
    ///
    /// ```hcl
    /// module "network" {
    ///   source = "git::https://example.com/network.git?depth=1&ref=v1.2.0"
    /// }
    /// ```
    "terraform_module_shallow_clone", Warning, Optional, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for call in lint.module.calls.values() {
        let Some(repository) = Repository::of(call) else { continue };
        let (package, span, depth) =
            (&repository.source.package, repository.span, repository.parameter("depth"));
        if package.getter != Getter::Git
            || package.url.starts_with("file:")
            || repository.parameter("ref").is_none_or(|name| is_commit(&name))
            || depth.as_deref() == Some("1")
        {
            continue;
        }
        let mut finding =
            RULE.finding(span, format!("The module `{}` is cloned with its history", call.name));
        let file = &lint.file(span).source;
        let parameter = ["?ref=", "&ref="].iter().find_map(|start| file.slice(span).find(start));
        finding.fix = parameter.filter(|_| depth.is_none()).map(|at| {
            let at = span.range().start + at + 1;
            Fix::safe("Add `depth=1`", file.span(at..at), "depth=1&")
        });
        found.push(finding.with_help("Add `depth=1` to the address."));
    }
}

/// A shallow clone cannot be asked for a commit.
fn is_commit(name: &str) -> bool {
    (4..=64).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
