//! Applies the policies of `subsoil.hcl` to the module that is being linted.

use std::path::PathBuf;

use subsoil_analysis::codes::{POLICY, UNDECIDED_POLICY};
use subsoil_analysis::{CheckOptions, Checker, Options, Packages, RemoteCall, Tree, inspect};
use subsoil_config::Module;
use subsoil_syntax::{Code, Diagnostic};

use crate::codes::UNCHECKED;
use crate::{Linter, Rule};

/// Whether a code is that of a rule or a policy. Its findings fail a run that was itself sound.
pub fn is_verdict(code: &'static Code) -> bool {
    Rule::of(code).is_some() || code == POLICY || code == UNDECIDED_POLICY
}

pub(crate) fn apply(linter: Linter, module: &Module) -> Vec<Diagnostic> {
    let Linter { workspace, policies, schemas, .. } = linter;
    if policies.is_empty() {
        return Vec::new();
    }
    let options =
        Options { dialect: linter.options.dialect, skip_tests: true, ..Options::default() };
    match Tree::load(workspace, &module.dir, options, &mut NoPackages) {
        Ok(tree) => inspect::judge(
            &Checker::new(workspace, &tree, schemas, CheckOptions::default()),
            policies,
        ),
        Err(unreadable) => vec![unreadable],
    }
}

/// A verdict must not depend on what happens to be installed.
struct NoPackages;

impl Packages for NoPackages {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        vec![Err(Diagnostic::error(UNCHECKED, "Policies read no remote module")); calls.len()]
    }

    fn transfers(&self) -> bool {
        false
    }
}
