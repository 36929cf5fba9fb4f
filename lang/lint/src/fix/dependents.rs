//! Whether something outside a module relies on a declaration that the module itself does not use.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use subsoil_analysis::Workspace;
use subsoil_config::{FileKind, Module};
use subsoil_syntax::ast::{Body, Step};
use subsoil_syntax::{Diagnostic, lexer};

use crate::calls::local_calls;

/// What the modules of a project need from each other. All paths are canonical.
#[derive(Default)]
pub(super) struct Dependents {
    /// By module: the names that its callers, tests and variable files mention.
    names: HashMap<PathBuf, HashSet<String>>,
    /// Files that symbolic links make part of other modules.
    linked: HashSet<PathBuf>,
}

impl Dependents {
    /// Looks at every directory of the project.
    pub fn survey(workspace: &Workspace, dirs: &[PathBuf]) -> Self {
        let real = |path: &Path| workspace.files.canonical(path).unwrap_or_default();
        let modules: Vec<_> =
            dirs.par_iter().filter_map(|dir| workspace.module(dir, None).ok()).collect();
        let mut found = Self::default();
        for module in &modules {
            let dir = real(&module.dir);
            for (callee, call) in local_calls(module) {
                let passed = call.arguments.iter().map(|argument| argument.name.to_string());
                found.names.entry(real(&callee)).or_default().extend(passed);
            }
            let links =
                module.files.iter().map(|file| (real(file.source.path()), dir.join(file.name())));
            found
                .linked
                .extend(links.filter(|(target, link)| target != link).map(|(target, _)| target));

            let names = mentions(workspace, module);
            // Tests and variable files are also kept in subdirectories of their module.
            let owners = dir.ancestors().take(if module.files.is_empty() { 3 } else { 2 });
            for owner in owners.filter(|_| !names.is_empty()) {
                found.names.entry(owner.to_owned()).or_default().extend(names.iter().cloned());
            }
        }
        found
    }

    /// Whether to keep the declaration that `unused` reports.
    pub fn rely_on(&self, workspace: &Workspace, unused: &Diagnostic) -> bool {
        let Some(span) = unused.span else { return false };
        let file = workspace.sources.get(span.file);
        let real = workspace.files.canonical(file.path()).unwrap_or_default();
        // The finding is on `name = …`, or on a block's header, which ends in its name.
        let mut words =
            file.slice(span).split(['"', ' ', '\t', '=']).filter(|word| lexer::is_identifier(word));
        let name = if file.slice(span).contains('=') { words.next() } else { words.next_back() };
        let names = real.parent().and_then(|dir| self.names.get(dir));
        self.linked.contains(&real)
            || names.zip(name).is_some_and(|(names, name)| names.contains(name))
    }
}

/// Every name that the tests and variable files in a module's directory set or refer to.
fn mentions(workspace: &Workspace, module: &Module) -> HashSet<String> {
    let mut names = HashSet::default();
    let mut read = |body: &Body| {
        body.walk(&mut |attribute| {
            names.insert(attribute.name.to_string());
            attribute.value.free_traversals(&mut |_, _, steps| {
                names.extend(steps.iter().take(2).filter_map(Step::name).map(ToString::to_string));
            });
        });
    };
    for kind in [FileKind::Test, FileKind::Variables] {
        let (found, _) = workspace.files_in(&module.dir, kind, None).unwrap_or_default();
        found.iter().for_each(|file| read(&file.body));
    }
    names
}
