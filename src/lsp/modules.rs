//! The modules of the workspace, what was found in each, and which are due for a check.
//!
//! `check` validates a called module only through the roots that reach it. To answer an edit at
//! once, the server also validates the module alone, and shows that until those roots catch up.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use subsoil_analysis::Memory;
use subsoil_config::FileKind;
use subsoil_config::schema::Schemas;
use subsoil_installer::MODULE_LOCK_FILE;
use subsoil_installer::providers::LOCK_FILE;
use subsoil_lint::local_calls;
use subsoil_syntax::Diagnostic;

use super::Server;
use super::roots::{Caller, Roots};
use crate::discovery::{Discovered, Ignored};

#[derive(Default)]
pub struct Modules {
    /// By directory.
    all: BTreeMap<PathBuf, Module>,
    /// Whether `all` has the files that are there now.
    is_discovered: bool,
    /// Those whose calls must be read again.
    edited: BTreeSet<PathBuf>,
    /// Of the module that was last edited. The next edit is likely to be there too.
    memory: Memory,
}

/// Also stands for a directory that has only variable or test files.
#[derive(Default)]
struct Module {
    /// Each with the findings on its format, unless it has changed since.
    files: BTreeMap<PathBuf, Option<Vec<Diagnostic>>>,
    calls: Vec<PathBuf>,
    is_called: bool,
    has_tests: bool,
    is_fresh: bool,
    /// Every module below it, with the key of a call that leads there.
    reach: HashMap<PathBuf, String>,
    schemas: Option<Arc<dyn Schemas>>,
    validated: Vec<Diagnostic>,
    linted: Vec<Diagnostic>,
}

impl Module {
    /// Whether `check` validates it in its own right.
    fn is_root(&self) -> bool {
        !self.is_called || self.has_tests
    }

    fn has_configuration(&self) -> bool {
        self.files.keys().any(|path| FileKind::of_path(path) == Some(FileKind::Configuration))
    }

    fn formats(&self) -> impl Iterator<Item = &Diagnostic> {
        self.files.values().flatten().flatten()
    }
}

impl Modules {
    /// Each file with the directory of its module.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.all.iter().flat_map(|(dir, module)| module.files.keys().map(|path| (&**dir, &**path)))
    }

    pub fn rediscover(&mut self) {
        self.is_discovered = false;
    }

    pub fn is_settled(&self) -> bool {
        self.is_discovered && self.all.values().all(|module| module.is_fresh)
    }

    fn roots_above(&self, dir: &Path) -> impl Iterator<Item = (&PathBuf, &Module)> {
        self.all.iter().filter(move |(_, root)| root.is_root() && root.reach.contains_key(dir))
    }

    /// The first root that reaches the module in `dir`, unless that is a root itself.
    pub fn caller(&self, dir: &Path) -> Option<Caller> {
        let is_root = self.all.get(dir).is_some_and(Module::is_root);
        let (root, module) = self.roots_above(dir).next().filter(|_| !is_root)?;
        Some(Caller {
            dir: root.clone(),
            key: module.reach[dir].clone(),
            schemas: module.schemas.clone()?,
        })
    }

    /// The module to check next, of those that `matter`. Roots go first, since others borrow from them.
    fn due(&self, matter: impl Fn(&Path, &Module) -> bool) -> Option<PathBuf> {
        let due = self.all.iter().filter(|(dir, module)| !module.is_fresh && matter(dir, module));
        due.min_by_key(|(_, module)| !module.is_root()).map(|(dir, _)| dir.clone())
    }

    pub fn any_due(&self) -> Option<PathBuf> {
        self.due(|_, _| true)
    }

    /// A module that is due, and whose check may change what is found in the one in `dir`.
    pub fn due_for(&self, dir: &Path) -> Option<PathBuf> {
        self.due(|other, module| {
            let may_reach = module.schemas.is_none() && !module.calls.is_empty();
            other == dir || may_reach || module.reach.contains_key(dir)
        })
    }

    pub fn is_due(&self, dir: &Path) -> bool {
        self.all.get(dir).is_some_and(|module| !module.is_fresh)
    }

    pub fn is_called(&self, dir: &Path) -> bool {
        self.all.get(dir).is_some_and(|module| module.is_called)
    }

    /// What `check` finds, each with the directory of the module whose check found it.
    pub fn findings(&self) -> impl Iterator<Item = (&Path, &Diagnostic)> {
        self.all.iter().flat_map(|(dir, module)| {
            let stands_alone = || !self.roots_above(dir).any(|(_, root)| root.is_fresh);
            let counts = module.validated.is_empty() || module.is_root() || stands_alone();
            let validated = module.validated.iter().filter(move |_| counts);
            validated.chain(&module.linted).chain(module.formats()).map(|found| (&**dir, found))
        })
    }

    /// The file that shows the findings of a module that have no place of their own.
    pub fn front(&self, dir: &Path) -> Option<&PathBuf> {
        let files = self.all.get(dir)?.files.keys();
        files.min_by_key(|path| {
            let is_main = path.file_stem().is_some_and(|stem| stem == "main");
            (FileKind::of_path(path) != Some(FileKind::Configuration), !is_main)
        })
    }
}

impl Server {
    /// A configuration, variable or test file has changed, come or gone.
    pub(super) fn configuration_changed(&mut self, path: &Path) {
        let Some(dir) = self.owner(path) else { return };
        let modules = &mut self.modules;
        match modules.all.get_mut(&dir).and_then(|module| module.files.get_mut(path)) {
            Some(format) => *format = None,
            None => modules.is_discovered = false,
        }
        // What callers found within the module is out of date, and its own check stands in.
        let sources = &self.context.workspace.sources;
        let is_within = |found: &Diagnostic| {
            found.span.is_some_and(|span| sources.get(span.file).path().parent() == Some(&dir))
        };
        for (other, module) in &mut modules.all {
            if *other == dir || module.reach.contains_key(&dir) || module.calls.contains(&dir) {
                module.is_fresh = false;
                module.validated.retain(|found| !is_within(found));
            }
        }
        modules.edited.insert(dir);
    }

    /// Something has changed that any module may depend on, such as settings or what is installed.
    pub(super) fn surroundings_changed(&mut self) {
        if let Ok(roots) = Roots::new(self.roots.setup) {
            self.roots = roots;
        }
        for (dir, module) in &mut self.modules.all {
            module.is_fresh = false;
            module.files.values_mut().for_each(|format| *format = None);
            self.modules.edited.insert(dir.clone());
        }
        self.modules.memory = Memory::default();
        self.findings.refresh_hints();
    }

    /// Brings the lists of modules and of their calls up to date.
    pub(super) fn discover(&mut self) {
        let mut calls_changed = !self.modules.is_discovered;
        if !std::mem::replace(&mut self.modules.is_discovered, true) {
            self.find_files();
        }
        let workspace = &self.context.workspace;
        let calls = |dir: PathBuf| {
            let dialect = self.context.settings(&dir).ok().and_then(|settings| settings.dialect);
            let module = workspace.module(&dir, dialect).into_iter();
            let calls =
                module.flat_map(|module| Vec::from_iter(local_calls(&module).map(|(dir, _)| dir)));
            (Vec::from_iter(calls), subsoil_lint::has_tests(workspace, &dir), dir)
        };
        let edited = Vec::from_iter(std::mem::take(&mut self.modules.edited));
        for (calls, has_tests, dir) in edited.into_par_iter().map(calls).collect::<Vec<_>>() {
            let Some(module) = self.modules.all.get_mut(&dir) else { continue };
            calls_changed |= (&module.calls, module.has_tests) != (&calls, has_tests);
            (module.calls, module.has_tests) = (calls, has_tests);
        }
        if calls_changed {
            self.roots.calls_changed();
            let called =
                BTreeSet::from_iter(self.modules.all.values().flat_map(|it| it.calls.clone()));
            for (dir, module) in &mut self.modules.all {
                let is_called = called.contains(dir);
                module.is_fresh &= module.is_called == is_called;
                module.is_called = is_called;
            }
        }
    }

    fn find_files(&mut self) {
        self.folders.iter().for_each(|folder| self.overlay.consult_listing(folder));
        let mut files = Discovered::under(&self.folders, Ignored::Skip).files;
        files.extend(self.opened.keys().filter(|path| !self.is_installed(path)).cloned());
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (dir, path) in files.into_iter().filter_map(|path| Some((self.owner(&path)?, path))) {
            found.entry(dir).or_default().push(path);
        }
        let Modules { all, edited, .. } = &mut self.modules;
        all.retain(|dir, _| found.contains_key(dir));
        for (dir, paths) in found {
            let module = all.entry(dir.clone()).or_default();
            if !module.files.keys().eq(&paths) {
                module.files = paths.into_iter().map(|path| (path, None)).collect();
                module.is_fresh = false;
                // The installer reads these itself.
                let data = dir.join(subsoil_installer::data_dir());
                let installed = [
                    data.join("modules/modules.json"),
                    data.join("providers"),
                    dir.join(LOCK_FILE),
                    dir.join(MODULE_LOCK_FILE),
                ];
                installed.iter().for_each(|path| self.overlay.consult(path));
                edited.insert(dir);
            }
        }
    }

    /// Checks a module, unless it is not `urgent` and the editor has something to say first.
    pub(super) fn check_module(&mut self, dir: &Path, urgent: bool) {
        // If the check panics, it is not tried again before the next change.
        let Some(module) = self.modules.all.get_mut(dir) else { return };
        module.is_fresh = true;
        let mut memory =
            if urgent { std::mem::take(&mut self.modules.memory) } else { Memory::default() };
        let module = &self.modules.all[dir];
        let supplier = self.supplier(&self.context, dir);
        let check = self.check(&supplier, dir);
        let unformatted = module.files.iter().filter(|(_, format)| format.is_none());
        let work = || {
            let mut formats = Vec::new();
            let checked = rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    formats.extend(
                        unformatted.map(|(path, _)| (path.clone(), Some(check.format(path)))),
                    )
                });
                module.has_configuration().then(|| check.module(dir, module.is_called, &mut memory))
            });
            (checked, formats)
        };
        let outcome = if urgent {
            Some(work())
        } else {
            self.context.workspace.interruption.unless_raised(work)
        };

        if urgent {
            self.modules.memory = memory;
        }
        let Some(module) = self.modules.all.get_mut(dir) else { return };
        let Some((checked, formats)) = outcome else { return module.is_fresh = false };
        let checked = checked.unwrap_or_default();
        module.files.extend(formats);
        (module.validated, module.linted) = (checked.validated, checked.linted);
        let calls =
            checked.loaded.iter().flat_map(|loaded| loaded.tree.calls().unwrap_or_default());
        let reach = Vec::from_iter(calls.map(|call| (call.module.dir.clone(), call.key)));
        module.reach = reach.into_iter().rev().filter(|(below, _)| below != dir).collect();
        module.schemas = checked.loaded.map(|loaded| loaded.schemas);

        for below in Vec::from_iter(module.reach.keys().cloned()) {
            let lent = self.modules.caller(&below).map(|caller| caller.schemas);
            if let Some((module, lent)) = self.modules.all.get_mut(&below).zip(lent) {
                module.is_fresh &=
                    module.schemas.as_ref().is_none_or(|own| Arc::ptr_eq(own, &lent));
            }
        }
    }
}
