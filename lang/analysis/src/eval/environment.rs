//! What all evaluations for one root module share: its files, its dialect and a budget of work.

use std::cell::{Cell, RefCell};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use subsoil_config::{Dialect, files};
use subsoil_syntax::Parsed;
use subsoil_syntax::ast::Expr;
use subsoil_value::Value;
use subsoil_value::functions::{FileKind, Host, read_text};

use crate::Workspace;

/// The steps that one pass over a module may take. Real modules take under a hundredth of it.
pub const MAX_STEPS: usize = 10_000_000;

pub struct Environment<'a> {
    pub workspace: &'a Workspace,
    /// The root module's directory, where the peers would run.
    pub root: &'a Path,
    pub dialect: Option<Dialect>,
    /// Whether a person is asking, so that `timestamp` really runs and `type` exists.
    pub console: bool,
    steps: Cell<usize>,
    templates: RefCell<HashMap<String, Rc<Parsed<Expr>>>>,
}

impl<'a> Environment<'a> {
    pub fn new(workspace: &'a Workspace, root: &'a Path, dialect: Option<Dialect>) -> Self {
        Self {
            workspace,
            root,
            dialect,
            console: false,
            steps: Cell::new(MAX_STEPS),
            templates: RefCell::default(),
        }
    }

    /// Runs `work` on a budget of its own.
    pub fn with_budget<T>(&self, steps: usize, work: impl FnOnce() -> T) -> T {
        let outer = self.steps.replace(steps);
        let result = work();
        self.steps.set(outer);
        result
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() == 0
    }

    pub(crate) fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get().saturating_sub(steps));
    }

    /// `path.NAME` in the module at `dir`.
    pub fn path(&self, name: &str, dir: &Path) -> Value {
        let path = match name {
            "cwd" => self.working_directory(),
            "root" => PathBuf::from("."),
            _ if dir.is_absolute() != self.root.is_absolute() => {
                self.workspace.files.canonical(dir).unwrap_or_default()
            }
            _ => files::relative(self.root, dir),
        };
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").into()
    }

    pub(super) fn template(&self, path: &str) -> subsoil_value::Result<Rc<Parsed<Expr>>> {
        if let Some(template) = self.templates.borrow().get(path) {
            return Ok(template.clone());
        }
        let file = self.workspace.sources.add(self.locate(Path::new(path)), read_text(self, path)?);
        let template = Rc::new(subsoil_syntax::parse_template(&file));
        self.templates.borrow_mut().insert(path.to_owned(), template.clone());
        Ok(template)
    }

    fn locate(&self, path: &Path) -> PathBuf {
        files::join(self.root, path)
    }
}

impl Host for Environment<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.workspace.files.read(&self.locate(path))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let is_dir = self.workspace.files.is_dir(&self.locate(path)).ok()?;
        Some(if is_dir { FileKind::Directory } else { FileKind::File })
    }

    fn list(&self, directory: &Path) -> Vec<String> {
        let entries = self.workspace.files.list(&self.locate(directory)).unwrap_or_default();
        entries.into_iter().map(|entry| entry.name).collect()
    }

    fn working_directory(&self) -> PathBuf {
        self.workspace.files.canonical(self.root).unwrap_or_else(|_| self.root.to_owned())
    }

    fn home(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }

    fn runs_impure(&self) -> bool {
        self.console
    }
}
