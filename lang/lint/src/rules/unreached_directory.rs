use std::path::{Path, PathBuf};

use foldhash::HashSet;
use subsoil_config::FileKind;
use subsoil_config::files::{self, Entry};
use subsoil_syntax::Diagnostic;

use crate::calls::{is_plainly_root, local_calls, local_dir};
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A subdirectory holds configuration that no module call reaches. A module is one directory:
    /// its subdirectories are never loaded with it.
    ///
    /// Exempt are subdirectories that are roots themselves, that call modules outside themselves, or
    /// that have a name such as `examples` or `tests`. Those with a README, and those under `modules`,
    /// are taken to be published for others unless their parent is plainly a root: it has a backend
    /// or configures a provider.
    ///
    /// ```hcl
    /// # main.tf
    /// resource "aws_instance" "web" {}
    /// # network/vpc.tf
    /// resource "aws_vpc" "main" {}
    /// ```
    ///
    /// Move the files up, or call the directory:
    ///
    /// ```hcl
    /// # main.tf
    /// module "network" {
    ///   source = "./network"
    /// }
    /// # network/vpc.tf
    /// resource "aws_vpc" "main" {}
    /// ```
    "unreached-directory", Warning, Own, Plain(check)
}

/// Directories whose modules are there to be run, copied or generated from.
const SET_APART: &[&str] = &[
    "docs",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "samples",
    "templates",
    "test",
    "testdata",
    "tests",
    "vendor",
    "wrappers",
];

/// How far below the module its subdirectories' other callers are looked for.
const CALLER_DEPTH: usize = 3;

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let (module, plainly_root) = (lint.module, is_plainly_root(lint.module));
    let mut candidates = Vec::new();
    for dir in subdirectories(&module.dir, &lint.entries) {
        match dir.file_name().and_then(|name| name.to_str()) {
            Some("modules") if plainly_root => {
                candidates.extend(subdirectories(&dir, &list(lint, &dir)))
            }
            Some(name) if name == "modules" || SET_APART.contains(&name) => {}
            _ => candidates.push(dir),
        }
    }
    let called = HashSet::from_iter(local_calls(module).map(|(dir, _)| dir));
    candidates.retain(|dir| !called.contains(dir));

    let mut reached = None;
    for dir in candidates {
        let Ok(child) = lint.linter.workspace.module(&dir, lint.linter.options.dialect) else {
            continue;
        };
        let Some(first) = child.files.iter().find_map(|file| file.body.blocks.first()) else {
            continue;
        };
        let is_published =
            || list(lint, &dir).iter().any(|entry| entry.name.to_lowercase().starts_with("readme"));
        if is_plainly_root(&child)
            || local_calls(&child).any(|(callee, _)| !callee.starts_with(&dir))
            || !plainly_root && is_published()
            || reached.get_or_insert_with(|| called_below(lint)).contains(&dir)
        {
            continue;
        }
        let path = files::relative(&module.dir, &dir).to_string_lossy().replace('\\', "/");
        let finding = RULE.finding(first.header, format!("Nothing loads the directory `{path}`"));
        found.push(finding.with_detail("A module does not include its subdirectories.").with_help(
            format!(
                "Move its files up, or call it from a `module` block with `source = \"./{path}\"`."
            ),
        ));
    }
}

/// Every directory that a module or a test calls, in the linted module's directory or below it.
fn called_below(lint: &Lint) -> HashSet<PathBuf> {
    let (workspace, dialect) = (lint.linter.workspace, lint.linter.options.dialect);
    let (mut called, mut level) = (HashSet::default(), vec![lint.module.dir.clone()]);
    for _ in 0..=CALLER_DEPTH {
        for dir in &level {
            let module = workspace.module(dir, dialect).unwrap_or_default();
            called.extend(local_calls(&module).map(|(callee, _)| callee));
            for test in workspace.files_in(dir, FileKind::Test, dialect).unwrap_or_default().0 {
                let runs = test.body.blocks_of("run").filter_map(|run| run.body.block("module"));
                called.extend(runs.filter_map(|call| local_dir(lint.module, &call.body)));
            }
        }
        level = level.iter().flat_map(|dir| subdirectories(dir, &list(lint, dir))).collect();
    }
    called
}

fn list(lint: &Lint, dir: &Path) -> Vec<Entry> {
    lint.linter.workspace.files.list(dir).unwrap_or_default()
}

fn subdirectories(dir: &Path, entries: &[Entry]) -> Vec<PathBuf> {
    let visible = entries.iter().filter(|entry| entry.is_dir && !entry.name.starts_with('.'));
    visible.map(|entry| files::join(dir, &entry.name)).collect()
}
