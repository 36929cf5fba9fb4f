//! Loads modules with what is at hand: nothing is fetched, and no provider is run.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use subsoil_analysis::{Packages, RemoteCall, Tree, Workspace};
use subsoil_config::schema::Schemas;
use subsoil_config::settings::Settings;
use subsoil_config::{Constraints, File, FileKind, ProviderAddress, Version};
use subsoil_ide::{Document, Symbol};
use subsoil_installer::cache::Cache;
use subsoil_lint::{Check, Loaded, Supplier};
use subsoil_registry::Registry;
use subsoil_syntax::Diagnostic;

use super::Server;
use crate::commands::check::supply::{self, Effort, Remote, SupplyFlags};
use crate::discovery::surroundings;
use crate::project::Context;

/// What stays the same while the server runs.
pub struct Setup {
    pub cache: Cache,
    pub flags: SupplyFlags,
    pub offline: [Registry; 3],
}

pub struct Roots {
    pub setup: &'static Setup,
    remote: Remote<'static>,
    /// Finding a root's providers takes far longer than checking it.
    schemas: Mutex<HashMap<PathBuf, Supplied>>,
    /// The modules that are called from anywhere in the repositories around the open folders.
    called_around: OnceLock<HashSet<PathBuf>>,
}

type Needs = Vec<(ProviderAddress, Constraints)>;
type Supplied = (Needs, Arc<dyn Schemas>);

/// A root through which a module is reached. The module has that root's providers and packages.
#[derive(Clone)]
pub struct Caller {
    pub dir: PathBuf,
    /// The names of the calls that lead from there to the module, joined by dots.
    pub key: String,
    pub schemas: Arc<dyn Schemas>,
}

/// A file and its module's tree.
pub struct Rooted {
    loaded: Rc<Loaded>,
    file: Arc<File>,
    kind: FileKind,
}

/// Supplies the check of one module.
pub struct AtHand<'a> {
    context: &'a Context,
    roots: &'a Roots,
    folders: &'a [PathBuf],
    caller: Option<Caller>,
}

impl Roots {
    pub fn new(setup: &'static Setup) -> Result<Self, Diagnostic> {
        let remote =
            Remote::new(&setup.cache, &setup.offline, &|_| {}, &setup.flags, Effort::None)?;
        Ok(Self { setup, remote, schemas: Mutex::default(), called_around: OnceLock::new() })
    }

    pub fn calls_changed(&mut self) {
        self.called_around.take();
    }
}

impl Rooted {
    pub fn document<'a>(&'a self, workspace: &'a Workspace) -> Document<'a> {
        let Loaded { tree, schemas, .. } = &*self.loaded;
        Document { workspace, tree, schemas: &**schemas, file: &self.file, kind: self.kind }
    }
}

impl Server {
    /// `context` is the server's own, or one that has other text.
    pub(super) fn supplier<'a>(&'a self, context: &'a Context, dir: &Path) -> AtHand<'a> {
        AtHand {
            context,
            roots: &self.roots,
            folders: &self.folders,
            caller: self.modules.caller(dir),
        }
    }

    pub(super) fn check<'a>(&self, supplier: &'a AtHand, dir: &Path) -> Check<'a> {
        let folder = self.folders.iter().find(|folder| dir.starts_with(folder));
        let top = folder.cloned().unwrap_or_else(|| dir.to_owned());
        Check { workspace: &supplier.context.workspace, supplier, top, home: std::env::home_dir() }
    }

    fn load(&self, dir: &Path) -> Option<Rc<Loaded>> {
        let supplier = self.supplier(&self.context, dir);
        supplier.load(dir, &supplier.settings(dir).unwrap_or_default()).ok().map(Rc::new)
    }

    pub(super) fn rooted(&self, path: &Path) -> Option<Rooted> {
        let kind = FileKind::of_path(path)?;
        let file = self.context.workspace.file(path, kind).ok()?;
        Some(Rooted { loaded: self.load(&self.owner(path)?)?, file, kind })
    }

    /// The files in which `symbol` may occur: of the workspace, and the one at `path`.
    pub(super) fn files_naming(&self, symbol: &Symbol, path: &Path) -> Vec<Rooted> {
        let others =
            self.modules.files().filter(|(_, other)| symbol.leaves_its_file() && *other != path);
        let (mut found, mut trees) = (Vec::from_iter(self.rooted(path)), HashMap::new());
        for (dir, path) in others {
            let Some(kind) = FileKind::of_path(path) else { continue };
            let Ok(file) = self.context.workspace.file(path, kind) else { continue };
            if file.source.text().contains(&*symbol.name) {
                let loaded = trees.entry(dir).or_insert_with(|| self.load(dir)).clone();
                found.extend(loaded.map(|loaded| Rooted { loaded, file, kind }));
            }
        }
        found.sort_by(|a, b| a.file.source.path().cmp(b.file.source.path()));
        found
    }

    pub(super) fn configuration_files(&self) -> impl Iterator<Item = Arc<File>> {
        let kind = FileKind::Configuration;
        let paths =
            self.modules.files().filter(move |(_, path)| FileKind::of_path(path) == Some(kind));
        paths.flat_map(move |(_, path)| self.context.workspace.file(path, kind))
    }

    /// Whether a file is part of a package, and so not the user's to change.
    pub(super) fn is_installed(&self, path: &Path) -> bool {
        let modules = subsoil_installer::data_dir().join("modules");
        path.starts_with(self.roots.setup.cache.root())
            || path.ancestors().any(|dir| dir.ends_with(&modules))
    }
}

impl Supplier for AtHand<'_> {
    fn settings(&self, dir: &Path) -> Result<Settings, Vec<Diagnostic>> {
        self.context.settings(dir).map_err(|failure| failure.0)
    }

    fn load(&self, dir: &Path, settings: &Settings) -> Result<Loaded, Vec<Diagnostic>> {
        let (context, remote) = (self.context, &self.roots.remote);
        if let Some(Caller { dir: root, key, schemas }) = &self.caller {
            let tree = remote.tree(
                context,
                dir,
                settings,
                &mut Below(key, remote.packages(root, settings)),
            )?;
            return Ok(Loaded { tree, schemas: schemas.clone(), failures: Vec::new() });
        }
        let tree = remote.tree(context, dir, settings, &mut remote.packages(dir, settings))?;
        let needs = needs(&tree);
        let known = || self.roots.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, schemas)) = known().get(dir).filter(|(known, _)| *known == needs) {
            return Ok(Loaded { tree, schemas: schemas.clone(), failures: Vec::new() });
        }
        let loaded = remote.with_schemas(context, tree, settings);
        // A failure points into text that may change.
        if loaded.failures.is_empty() {
            known().insert(dir.to_owned(), (needs, loaded.schemas.clone()));
        }
        Ok(loaded)
    }

    fn has_caller(&self, dir: &Path) -> bool {
        let around = || repositories_around(self.folders);
        supply::has_caller(&self.context.workspace, &self.roots.called_around, around, dir)
    }
}

/// The directories of each repository of which only a part is open. Callers may be there.
pub fn repositories_around(folders: &[PathBuf]) -> Vec<PathBuf> {
    let is_part = |folder: &&PathBuf| {
        folder.ancestors().position(|dir| dir.join(".git").exists()).is_some_and(|steps| steps > 0)
    };
    surroundings(&Vec::from_iter(folders.iter().filter(is_part).cloned()))
}

fn needs(tree: &Tree) -> Needs {
    tree.provider_requirements().into_iter().map(|each| (each.address, each.constraints)).collect()
}

/// The packages of a root, as a module that it calls by this key sees them.
struct Below<'a, P>(&'a str, P);

impl<P> Below<'_, P> {
    fn in_root(&self, call: &RemoteCall) -> RemoteCall {
        RemoteCall { key: format!("{}.{}", self.0, call.key), ..call.clone() }
    }
}

impl<P: Packages> Packages for Below<'_, P> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        self.1.locate(&Vec::from_iter(calls.iter().map(|call| self.in_root(call))))
    }

    fn transfers(&self) -> bool {
        self.1.transfers()
    }

    fn version(&self, call: &RemoteCall) -> Option<Version> {
        self.1.version(&self.in_root(call))
    }
}
