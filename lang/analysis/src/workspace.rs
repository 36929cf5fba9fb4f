//! Reads and parses each file and each module once, however many roots and calls use them.

use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use rayon::prelude::*;
use subsoil_config::files::{self, Files};
use subsoil_config::settings::unreadable;
use subsoil_config::{Dialect, File, FileKind, Module};
use subsoil_syntax::ast::{Expr, ExprKind};
use subsoil_syntax::{Diagnostic, SourceFile, Sources};

use crate::Interruption;

/// With less text than this, parsing it takes less time than starting threads.
const WORTH_THREADS: usize = 64 << 10;

/// Paths are relative to the process's working directory, or absolute. Shared between threads.
pub struct Workspace {
    pub files: Arc<dyn Files>,
    pub sources: Sources,
    pub interruption: Arc<Interruption>,
    parsed: Cache<PathBuf, Arc<Slot>>,
    modules: Cache<(PathBuf, Option<Dialect>), Arc<Module>>,
}

/// A file that has been read, and is parsed when first needed.
struct Slot {
    source: Arc<SourceFile>,
    kind: FileKind,
    file: OnceLock<Arc<File>>,
}

impl Slot {
    fn file(&self) -> Arc<File> {
        self.file.get_or_init(|| Arc::new(File::parse(self.source.clone(), self.kind))).clone()
    }
}

impl Workspace {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self {
            files,
            sources: Sources::default(),
            interruption: Arc::default(),
            parsed: Cache::default(),
            modules: Cache::default(),
        }
    }

    /// The module in `dir`. A file that cannot be read is one of its diagnostics.
    pub fn module(&self, dir: &Path, dialect: Option<Dialect>) -> io::Result<Arc<Module>> {
        self.modules.get((dir.to_owned(), dialect), || {
            let (files, unreadable) = self.files_in(dir, FileKind::Configuration, dialect)?;
            let mut module = Module::new(dir.to_owned(), files, dialect);
            module.diagnostics.extend(unreadable);
            Ok(Arc::new(module))
        })
    }

    /// The files of one kind in `dir`, in order of name, and a report on each that is unreadable.
    pub fn files_in(
        &self,
        dir: &Path,
        kind: FileKind,
        dialect: Option<Dialect>,
    ) -> io::Result<(Vec<Arc<File>>, Vec<Diagnostic>)> {
        let entries = self.files.list(dir)?;
        let names: Vec<_> =
            entries.iter().filter(|entry| !entry.is_dir).map(|entry| &*entry.name).collect();
        let (mut slots, mut failures) = (Vec::new(), Vec::new());
        for name in kind.select(&names, dialect) {
            match self.slot(&files::join(dir, name), kind) {
                Ok(slot) => slots.push(slot),
                Err(failure) => failures.push(failure),
            }
        }
        let unparsed = slots.iter().filter(|slot| slot.file.get().is_none());
        let files = if unparsed.map(|slot| slot.source.text().len()).sum::<usize>() < WORTH_THREADS
        {
            slots.iter().map(|slot| slot.file()).collect()
        } else {
            slots.par_iter().map(|slot| slot.file()).collect()
        };
        Ok((files, failures))
    }

    pub fn file(&self, path: &Path, kind: FileKind) -> Result<Arc<File>, Diagnostic> {
        Ok(self.slot(path, kind)?.file())
    }

    /// Drops what was read from a file, so that it is read again. It keeps its id.
    pub fn forget(&self, file: &Path) {
        self.parsed.lock().remove(file);
        // Paths are clean, and comparing their bytes is far quicker than comparing their parts.
        let parent = file.parent().map(Path::as_os_str);
        self.modules.lock().retain(|(dir, _), _| Some(dir.as_os_str()) != parent);
    }

    /// As [`Self::forget`], for a path that may be or have been a directory.
    pub fn forget_within(&self, path: &Path) {
        self.forget(path);
        self.parsed.lock().retain(|file, _| !file.starts_with(path));
        self.modules.lock().retain(|(dir, _), _| !dir.starts_with(path));
    }

    /// Keeps the literals in `secret` out of every quotation of its file.
    pub fn conceal(&self, secret: &Expr) {
        match &secret.kind {
            ExprKind::String(_) | ExprKind::Number(_) | ExprKind::Template(_) | ExprKind::Error => {
                self.sources.get(secret.span.file).conceal(secret.span);
            }
            ExprKind::Object(items) => items.iter().for_each(|item| self.conceal(&item.value)),
            ExprKind::Traversal(..) => {}
            _ => secret.children(&mut |child, _| self.conceal(child)),
        }
    }

    fn slot(&self, path: &Path, kind: FileKind) -> Result<Arc<Slot>, Diagnostic> {
        self.interruption.checkpoint();
        self.parsed.get(path.to_owned(), || {
            let bytes = self.files.read(path).map_err(|error| unreadable(path, &error))?;
            Ok(Arc::new(Slot {
                source: self.sources.add(path, bytes),
                kind,
                file: OnceLock::new(),
            }))
        })
    }
}

/// Keeps the first success for each key. No lock is held while a value is made, since making one
/// may run other threads' work.
struct Cache<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    fn lock(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(value) = self.lock().get(&key) {
            return Ok(value.clone());
        }
        let value = make()?;
        Ok(self.lock().entry(key).or_insert(value).clone())
    }
}
