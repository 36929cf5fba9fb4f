//! Validation, lint and format as one list of findings, for `subsoil check` and the editor alike.
//!
//! A module that another calls is validated through its callers, with the providers that they
//! choose, and is linted once however many they are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use subsoil_analysis::codes::CONSTANT_COMPARISON;
use subsoil_analysis::{
    CheckOptions, Checker, Inputs, Memory, Options, Tree, Workspace, remove_silenced,
};
use subsoil_config::schema::{NoSchemas, Schemas};
use subsoil_config::settings::{Settings, unreadable};
use subsoil_config::{File, FileKind, Module, files};
use subsoil_syntax::{Diagnostic, Fix, Severity, Sources, format};

use crate::calls::{is_plainly_root, local_calls};
use crate::codes::{UNCHECKED, UNFORMATTED};
use crate::rules::terraform_empty_list_equality;
use crate::{Config, Linter, Selection, tidy};

/// What a check needs from outside the language crates.
pub trait Supplier: Sync {
    fn settings(&self, dir: &Path) -> Result<Settings, Vec<Diagnostic>>;

    /// The module in `dir` with all that it calls, and their providers' schemas.
    fn load(&self, dir: &Path, settings: &Settings) -> Result<Loaded, Vec<Diagnostic>>;

    /// Whether any module of the project calls the one in `dir`, checked or not.
    fn has_caller(&self, dir: &Path) -> bool;
}

pub struct Loaded {
    pub tree: Tree,
    pub schemas: Arc<dyn Schemas>,
    /// What kept a schema away.
    pub failures: Vec<Diagnostic>,
}

pub struct Check<'a> {
    pub workspace: &'a Workspace,
    pub supplier: &'a dyn Supplier,
    /// Where a project ends that is in no repository: the working directory, or the open folder.
    pub top: PathBuf,
    /// Where `.tflint.hcl` is sought if the repository has none.
    pub home: Option<PathBuf>,
}

/// What [`Check::module`] found.
#[derive(Default)]
pub struct Checked {
    pub loaded: Option<Loaded>,
    pub validated: Vec<Diagnostic>,
    pub linted: Vec<Diagnostic>,
}

/// A module that was asked for.
struct Subject {
    module: Arc<Module>,
    settings: Settings,
}

impl Check<'_> {
    /// Validates and lints the modules in `dirs`, and checks the format of `files`. The findings
    /// are in order of place, each once, without those that are silenced.
    pub fn run(&self, dirs: &[PathBuf], files: &[PathBuf]) -> Vec<Diagnostic> {
        let opened: Vec<_> = dirs.par_iter().map(|dir| self.open(dir)).collect();
        let mut found = Vec::new();
        let subjects =
            opened.into_iter().flat_map(|each| each.map_err(|failures| found.extend(failures)));
        let subjects = Vec::from_iter(subjects);

        let calls = subjects.iter().flat_map(|subject| local_calls(&subject.module));
        let called = HashSet::from_iter(calls.map(|(dir, _)| dir));
        let mut schemas = HashMap::<PathBuf, Arc<dyn Schemas>>::default();
        // The second wave takes what no root reached: modules in a cycle, or behind a failure.
        for is_first in [true, false] {
            let is_due = |subject: &&Subject| match is_first {
                true => {
                    !called.contains(&subject.module.dir)
                        || has_tests(self.workspace, &subject.module.dir)
                }
                false => !schemas.contains_key(&subject.module.dir),
            };
            let due = Vec::from_iter(subjects.iter().filter(is_due));
            let validate = |(subject, loaded): (&&Subject, Result<Loaded, _>)| {
                loaded.map(|loaded| {
                    let is_called = called.contains(&subject.module.dir);
                    let found = self.validate(subject, &loaded, is_called, &mut Memory::default());
                    (loaded, found)
                })
            };
            for outcome in due.par_iter().zip(self.load(&due)).map(validate).collect::<Vec<_>>() {
                let Ok((loaded, diagnostics)) = outcome.map_err(|failures| found.extend(failures))
                else {
                    continue;
                };
                found.extend(diagnostics);
                for module in loaded.tree.modules() {
                    schemas.entry(module.dir.clone()).or_insert_with(|| loaded.schemas.clone());
                }
            }
        }

        let lint = |subject: &Subject| {
            self.lint(subject, schemas.get(&subject.module.dir).map_or(&NoSchemas, Arc::as_ref))
        };
        found.par_extend(subjects.par_iter().flat_map_iter(lint));
        found.par_extend(files.par_iter().flat_map_iter(|path| self.format(path)));

        merge(&mut found, &self.workspace.sources);
        found
    }

    /// The share of one module in [`Self::run`], for an editor that keeps those of the others.
    pub fn module(&self, dir: &Path, is_called: bool, memory: &mut Memory) -> Checked {
        let subject = &match self.open(dir) {
            Ok(subject) => subject,
            Err(linted) => return Checked { linted, ..Checked::default() },
        };
        let loaded = self.supplier.load(dir, &subject.settings);
        let (validated, linted) = rayon::join(
            || {
                loaded
                    .as_ref()
                    .map_or_else(Clone::clone, |it| self.validate(subject, it, is_called, memory))
            },
            || self.lint(subject, loaded.as_ref().map_or(&NoSchemas, |it| &*it.schemas)),
        );
        Checked { loaded: loaded.ok(), validated, linted }
    }

    fn open(&self, dir: &Path) -> Result<Subject, Vec<Diagnostic>> {
        let settings = self.supplier.settings(dir)?;
        let module = self.workspace.module(dir, settings.dialect);
        Ok(Subject { module: module.map_err(|error| vec![unreadable(dir, &error)])?, settings })
    }

    /// Loading may wait for a fetch, which itself needs rayon's threads. So it runs on others.
    fn load(&self, subjects: &[&Subject]) -> Vec<Result<Loaded, Vec<Diagnostic>>> {
        let load = |share: &[&Subject]| {
            Vec::from_iter(
                share.iter().map(|each| self.supplier.load(&each.module.dir, &each.settings)),
            )
        };
        let mut shares =
            subjects.chunks(subjects.len().div_ceil(rayon::current_num_threads()).max(1));
        std::thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let others = Vec::from_iter(shares.map(|share| scope.spawn(move || load(share))));
            let mut loaded = load(own);
            for other in others {
                loaded
                    .extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            loaded
        })
    }

    fn validate(
        &self,
        Subject { module, settings }: &Subject,
        loaded: &Loaded,
        is_called: bool,
        memory: &mut Memory,
    ) -> Vec<Diagnostic> {
        let mut check = |library| {
            let options = CheckOptions { library, ..CheckOptions::default() };
            Checker::new(self.workspace, &loaded.tree, &*loaded.schemas, options)
                .check_again(memory)
        };
        let library = is_called || !is_plainly_root(module) && self.looks_like_library(module);
        let mut report = check(library);
        // Looking for callers is costly, and matters only if there is something to report.
        if !library
            && report.diagnostics.iter().any(Diagnostic::is_error)
            && self.supplier.has_caller(&module.dir)
        {
            report = check(true);
        }
        let unchecked = report.unchecked.iter().map(|address| {
            let summary =
                format!("The resources of {address} were not checked, for lack of its schema");
            Diagnostic::new(Severity::Notice, UNCHECKED, summary)
        });
        let mut found = report.diagnostics;
        found.extend(unchecked.chain(loaded.failures.iter().cloned()));
        remove_silenced(&mut found, &self.workspace.sources, &settings.ignore);
        found
    }

    /// Whether a module that nothing here calls is meant to be called all the same.
    fn looks_like_library(&self, module: &Module) -> bool {
        let real = self.workspace.files.canonical(&module.dir).unwrap_or_default();
        let mut parents =
            real.ancestors().skip(1).take(self.within_repository(&module.dir).len().max(2) - 1);
        parents.any(|dir| dir.ends_with("modules"))
            || module.required_providers.values().any(|provider| !provider.aliases.is_empty())
    }

    /// `dir` and each directory above it, up to the top of its repository. Outside one, they end
    /// at [`Self::top`].
    fn within_repository(&self, dir: &Path) -> Vec<PathBuf> {
        let mut above = files::upwards(&*self.workspace.files, dir);
        let top =
            above.iter().position(|dir| self.workspace.files.is_dir(&dir.join(".git")).is_ok());
        above.truncate(1 + top.or(above.iter().position(|dir| *dir == self.top)).unwrap_or(0));
        above
    }

    fn lint(
        &self,
        Subject { module, settings }: &Subject,
        schemas: &dyn Schemas,
    ) -> Vec<Diagnostic> {
        let workspace = self.workspace;
        let path = Config::file_among(
            workspace,
            self.within_repository(&module.dir).into_iter().chain(self.home.clone()),
        );
        let config = &match Config::read(workspace, path.as_deref(), &Selection::default()) {
            Ok(config) => config,
            Err(invalid) => return vec![invalid],
        };
        let inputs =
            Inputs::read(workspace, &module.dir, &config.given_in(&module.dir, Vec::new()));
        let options = &Options { dialect: settings.dialect, inputs, ..Options::default() };
        let mut found =
            Linter { workspace, config, options, schemas, policies: &settings.policies }
                .lint(module)
                .unwrap_or_else(|obstacles| obstacles);
        found.extend_from_slice(&config.notices);
        remove_silenced(&mut found, &workspace.sources, &settings.ignore);
        found
    }

    pub fn format(&self, path: &Path) -> Vec<Diagnostic> {
        let kind = FileKind::of_path(path).unwrap_or(FileKind::Test);
        let file = match self.workspace.file(path, kind) {
            Ok(file) => file,
            Err(unreadable) => return vec![unreadable],
        };
        let mut found = file.diagnostics.clone();
        if found.is_empty() && !file.body.json {
            found.extend(unformatted(&file));
        }
        if found.is_empty() {
            return found;
        }
        // Nothing here says which values of a test or a variable file are secrets.
        if kind != FileKind::Configuration {
            file.body.walk(&mut |attribute| self.workspace.conceal(&attribute.value));
        }
        if let Ok(settings) = self.supplier.settings(&files::join(path, "..")) {
            remove_silenced(&mut found, &self.workspace.sources, &settings.ignore);
        }
        found
    }
}

/// Whether the module in `dir` has tests, and so is validated in its own right even if it is called.
pub fn has_tests(workspace: &Workspace, dir: &Path) -> bool {
    let entries =
        [dir, &dir.join("tests")].map(|dir| workspace.files.list(dir).unwrap_or_default());
    entries.iter().flatten().any(|entry| FileKind::of(&entry.name) == Some(FileKind::Test))
}

/// Puts the findings of several modules in order of place, each once.
pub fn merge(found: &mut Vec<Diagnostic>, sources: &Sources) {
    // Where the checker and a rule say the same, the rule has the fix.
    let compared =
        found.iter().filter(|each| each.code == &terraform_empty_list_equality::RULE.code);
    let compared = HashSet::from_iter(compared.map(|each| each.span));
    found.retain(|each| each.code != CONSTANT_COMPARISON || !compared.contains(&each.span));
    tidy(found, sources);
}

/// Points at the first byte that formatting changes.
fn unformatted(file: &File) -> Option<Diagnostic> {
    let (source, canonical) = (&file.source, format::format(&file.source, &file.body));
    if canonical == source.bytes() {
        return None;
    }
    let same = canonical.iter().zip(source.bytes()).take_while(|(new, old)| new == old).count();
    let at = source.text().floor_char_boundary(same).max(source.line_range(1).start);
    // A fix without edits stands for formatting the file.
    let fix = Fix { title: "Format the file".into(), edits: Vec::new(), safe: true };
    Some(
        Diagnostic::warning(UNFORMATTED, "This file is not formatted")
            .at(source.span(at..at))
            .with_fix(fix),
    )
}
