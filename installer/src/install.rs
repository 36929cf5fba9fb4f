//! Brings a root's installed modules up to date with its configuration.
//!
//! The whole tree is loaded first, each remote module from the root if it can be kept and from the
//! cache if not. Only then is anything written: staged, renamed into place, and recorded.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use subsoil_analysis::tree::ResolvedCall;
use subsoil_analysis::{Options, Packages, RemoteCall, Tree, Workspace};
use subsoil_config::{Module, ModuleSource, files};
use subsoil_syntax::{Diagnostic, Span};

use crate::cache::{Key, Lock};
use crate::failure::Failure;
use crate::manifest::{Manifest, ModulesDir, Record};
use crate::package::Package;
use crate::resolver::{Contents, Resolved, Resolver};
use crate::stage::Stage;
use crate::{layout, listing, reach};

#[derive(Debug, Clone, Copy, Default)]
pub struct Mode {
    /// Install every call again, even if what is installed still suits it.
    pub update: bool,
    /// Give every call that is installed a full copy of its package.
    pub copy: bool,
}

/// What a run did.
#[derive(Debug)]
pub struct Installation {
    pub tree: Tree,
    /// Remote calls that were installed.
    pub installed: usize,
    /// Remote calls that were installed before.
    pub kept: usize,
    /// Packages that were transferred.
    pub fetched: usize,
    /// Packages that the cache had.
    pub reused: usize,
}

/// Installs all that the module in `root` calls. After a failure, what was installed is unchanged.
pub fn install(
    workspace: &Workspace,
    root: &Path,
    options: Options,
    resolver: &mut Resolver,
    mode: Mode,
) -> Result<Installation, Vec<Diagnostic>> {
    let mut run = Run {
        modules: ModulesDir::of(root),
        resolver,
        mode,
        previous: None,
        lock: None,
        kept: HashMap::new(),
        fresh: HashMap::new(),
        discarded: HashSet::new(),
        origins: HashMap::new(),
    };
    let mut tree = run.load(workspace, options.clone())?;
    if run.discard_under_changed_calls(&tree) {
        tree = run.load(workspace, options)?;
    }
    let calls = tree.calls().map_err(|failure| vec![failure])?;
    run.apply(&calls).map_err(|error| vec![Failure::from(error).at(None)])?;

    let packages = run.fresh.values().filter_map(|resolved| resolved.contents.package());
    let distinct = |only_fetched: bool| {
        let chosen = packages.clone().filter(|package| package.fetched || !only_fetched);
        chosen.map(|package| package.key).collect::<HashSet<_>>().len()
    };
    let (fetched, all) = (distinct(true), distinct(false));
    let (installed, kept) = (run.fresh.len(), run.kept.len());
    Ok(Installation { tree, installed, kept, fetched, reused: all - fetched })
}

struct Run<'a, 'r> {
    modules: ModulesDir,
    resolver: &'a mut Resolver<'r>,
    mode: Mode,
    /// The manifest as it was when the root was locked.
    previous: Option<Manifest>,
    lock: Option<Lock>,
    /// The remote calls, by key, that stay as they are and that are to be installed.
    kept: HashMap<String, Record>,
    fresh: HashMap<String, Resolved>,
    /// Those that must not be kept, though their own records suit them.
    discarded: HashSet<String>,
    /// For each remote call, the one in the user's own files that leads to it.
    origins: HashMap<String, Span>,
}

impl Packages for Run<'_, '_> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        if let Err(error) = self.lock() {
            return vec![Err(Failure::from(error).at(None)); calls.len()];
        }
        let mut wanted = Vec::new();
        for call in calls {
            let outer = call.package.as_ref().map(|package| self.origins[package]);
            self.origins.insert(call.key.clone(), outer.unwrap_or(call.span));
            match self.keepable(call) {
                Some(record) => drop(self.kept.insert(call.key.clone(), record)),
                None => wanted.push(call),
            }
        }
        let mut failures = HashMap::new();
        for (call, resolved) in wanted.iter().zip(self.resolver.resolve(&wanted)) {
            match resolved {
                Ok(resolved) => drop(self.fresh.insert(call.key.clone(), resolved)),
                Err(failure) => {
                    let origin = call.package.as_ref().map(|_| self.origins[&call.key]);
                    failures.insert(&call.key, failure.with_label(origin, "needed by this module"));
                }
            }
        }
        let outcome = |call: &RemoteCall| match failures.remove(&call.key) {
            Some(failure) => Err(failure),
            None => Ok(self.directory(&call.key)),
        };
        calls.iter().map(outcome).collect()
    }

    fn transfers(&self) -> bool {
        true
    }
}

/// A call that is to be installed, and the paths in its package that it must own, if not all.
struct Placement<'a> {
    key: &'a str,
    contents: &'a Contents,
    private: Option<Vec<PathBuf>>,
}

impl Run<'_, '_> {
    fn load(&mut self, workspace: &Workspace, options: Options) -> Result<Tree, Vec<Diagnostic>> {
        self.kept.clear();
        self.fresh.clear();
        let root = self.modules.root.clone();
        let tree = Tree::load(workspace, &root, options, self).map_err(|failure| vec![failure])?;
        let diagnostics = tree.diagnostics();
        if diagnostics.is_empty() { Ok(tree) } else { Err(diagnostics) }
    }

    /// As in the peers, nothing is kept below a local call whose source has changed. Only a loaded
    /// tree shows those calls. Returns whether that concerns anything.
    fn discard_under_changed_calls(&mut self, tree: &Tree) -> bool {
        let (Some(previous), Ok(calls)) = (&self.previous, tree.calls()) else { return false };
        let mut discarded = false;
        for call in calls.iter().filter(|call| matches!(call.edge.source, ModuleSource::Local(_))) {
            if previous.records.get(&call.key).is_some_and(|old| !old.is_from(&call.edge.source)) {
                let prefix = format!("{}.", call.key);
                for key in self.kept.keys().filter(|key| key.starts_with(&prefix)) {
                    discarded |= self.discarded.insert(key.clone());
                }
            }
        }
        discarded
    }

    /// Waits for any other run in this root, and reads what it left.
    fn lock(&mut self) -> io::Result<()> {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        if self.previous.is_some() {
            return Ok(());
        }
        match Lock::acquire(&self.modules.path().join(".lock")) {
            Ok(lock) => {
                self.lock = Some(lock);
                Stage::clear(&self.modules.path())?;
            }
            // A root that cannot be written to may have all that it needs.
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {}
            Err(error) => return Err(error),
        }
        self.previous = Some(Manifest::read(&self.modules));
        Ok(())
    }

    fn keepable(&self, call: &RemoteCall) -> Option<Record> {
        let in_new_package = call.package.as_ref().is_some_and(|key| self.fresh.contains_key(key));
        let replaced = self.mode.update || in_new_package || self.discarded.contains(&call.key);
        let previous = self.previous.as_ref().filter(|_| !replaced)?;
        previous.find(&self.modules, call).ok().cloned()
    }

    /// Where a remote call's module can be read now.
    fn directory(&self, key: &str) -> PathBuf {
        let Some(record) = self.kept.get(key) else { return self.fresh[key].module_directory() };
        let directory = self.modules.in_root(&record.dir);
        if self.is_link(key) { directory.canonicalize().unwrap_or(directory) } else { directory }
    }

    /// Whether a remote call names a directory on this machine.
    fn is_link(&self, key: &str) -> bool {
        match self.fresh.get(key) {
            Some(resolved) => matches!(resolved.contents, Contents::Link(_)),
            None => self.modules.path().join(key).is_symlink(),
        }
    }

    fn apply(&mut self, calls: &[ResolvedCall]) -> io::Result<()> {
        let owners = owners(calls);
        let manifest = self.manifest(calls, &owners);
        if self.previous.is_none() {
            let previous = Manifest::read(&self.modules);
            if previous == manifest || calls.is_empty() && !self.modules.path().exists() {
                return Ok(());
            }
            self.lock()?;
        }
        let previous = self.previous.take().unwrap_or_default();
        if self.fresh.is_empty() && previous == manifest {
            return Ok(());
        }
        let mut stage = Stage::new(&self.modules.path())?;
        let mut placements = self.placements(calls, &owners);
        let shared = self.share(&mut placements, &stage);
        build(&stage, &placements, &shared)?;

        for name in shared.keys() {
            stage.publish(name)?;
        }
        // Files must never stand under a record of something else, even if the run is killed here.
        let (changed, others): (Vec<_>, Vec<_>) =
            placements.iter().map(|each| each.key).partition(|key| {
                previous.records.get(*key).is_some_and(|old| *old != manifest.records[*key])
            });
        others.iter().try_for_each(|key| stage.publish(key))?;
        changed.iter().try_for_each(|key| stage.withdraw(key))?;
        fs_err::write(stage.path(Manifest::FILE), manifest.to_json()?)?;
        stage.publish(Manifest::FILE)?;
        changed.iter().try_for_each(|key| stage.publish(key))?;
        self.unused(&previous, &manifest).iter().try_for_each(|name| stage.withdraw(name))?;
        stage.commit();
        Ok(())
    }

    fn manifest(&self, calls: &[ResolvedCall], owners: &[Option<usize>]) -> Manifest {
        let mut records: Vec<Record> = Vec::new();
        for (call, owner) in calls.iter().zip(owners) {
            let (key, source) = (call.key.clone(), call.edge.source.to_string());
            records.push(if let Some(kept) = self.kept.get(&key) {
                Record { source, ..kept.clone() }
            } else if let Some(fresh) = self.fresh.get(&key) {
                let dir = files::join(&self.modules.recorded, Path::new(&key).join(&fresh.subdir));
                let version = fresh.version.as_ref().map(ToString::to_string);
                Record { key, source, version, dir: Record::spell(&dir) }
            } else {
                // The module was read somewhere else, but lies the same way from its caller.
                let (read_at, recorded) = match call.parent {
                    Some(parent) => (&calls[parent].module.dir, &*records[parent].dir),
                    None => (&self.modules.root, "."),
                };
                let here = &call.module.dir;
                let linked = owner.is_some_and(|owner| self.is_link(&calls[owner].key));
                let dir = if linked || here.is_absolute() != read_at.is_absolute() {
                    here.clone()
                } else {
                    files::join(Path::new(recorded), files::relative(read_at, here))
                };
                Record { key, source, version: None, dir: Record::spell(&dir) }
            });
        }
        let root =
            Record { key: String::new(), source: String::new(), version: None, dir: ".".into() };
        records.into_iter().chain([root]).collect()
    }

    fn placements<'a>(
        &'a self,
        calls: &'a [ResolvedCall],
        owners: &[Option<usize>],
    ) -> Vec<Placement<'a>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (call, owner) in calls.iter().zip(owners) {
            if let Some(owner) = owner {
                groups.entry(&*calls[*owner].key).or_default().push(&**call.module);
            }
        }
        let place = |(key, modules): (&'a str, Vec<&Module>)| {
            let contents = &self.fresh.get(key)?.contents;
            let private = contents.package().filter(|_| !self.mode.copy).and_then(|package| {
                let inside =
                    modules.iter().map(|module| files::relative(&package.directory, &module.dir));
                let private = layout::private_paths(package, inside.collect())?;
                (!modules.iter().any(|module| reach::may_leave_its_directory(module)))
                    .then_some(private)
            });
            Some(Placement { key, contents, private })
        };
        groups.into_par_iter().filter_map(place).collect()
    }

    /// Chooses the packages that the root needs a new copy of, by the name of the copy. A call that
    /// would have a copy to itself gets it in its own directory.
    fn share<'a>(
        &self,
        placements: &mut [Placement<'a>],
        stage: &Stage,
    ) -> HashMap<PathBuf, &'a Package> {
        let mut sharers = HashMap::<Key, usize>::new();
        for placement in placements.iter().filter(|placement| placement.private.is_some()) {
            placement
                .contents
                .package()
                .inspect(|package| *sharers.entry(package.key).or_default() += 1);
        }
        let can_link = !sharers.is_empty() && layout::can_link(&stage.path(""));
        let mut shared = HashMap::new();
        for placement in placements.iter_mut().filter(|placement| placement.private.is_some()) {
            let Some(package) = placement.contents.package() else { continue };
            let name = layout::shared_copy(package);
            if can_link && !self.mode.update && self.modules.path().join(&name).is_dir() {
                continue;
            } else if can_link && sharers[&package.key] > 1 {
                shared.insert(name, package);
            } else {
                placement.private = None;
            }
        }
        shared
    }

    /// What subsoil or a peer installed and no call uses any longer. The directory may also hold
    /// files of the user's, so only what a record or the layout accounts for is named.
    fn unused(&self, previous: &Manifest, manifest: &Manifest) -> BTreeSet<PathBuf> {
        let modules = self.modules.path();
        let holds = |record: &Record, key: &str| {
            Path::new(&record.dir).starts_with(files::join(&self.modules.recorded, key))
        };
        let was_package = |record: &&Record| {
            let remote = !matches!(record.source.parse(), Ok(ModuleSource::Local(_)));
            remote && Path::new(&record.key).file_name().is_some_and(|name| *name == *record.key)
        };
        let gone = previous.records.values().filter(was_package).filter(|old| {
            let live = self.kept.contains_key(&old.key) || self.fresh.contains_key(&old.key);
            !live
                && holds(old, &old.key)
                && !manifest.records.values().any(|new| holds(new, &old.key))
        });
        let keys = self.kept.keys().chain(self.fresh.keys());
        let used: HashSet<_> =
            keys.filter_map(|key| layout::shared_copy_of(&modules.join(key))).collect();
        let copies = layout::shared_copies(&modules).filter(|name| !used.contains(name));
        gone.map(|old| PathBuf::from(&old.key)).chain(copies).collect()
    }
}

/// For each call, the index of the remote call whose package holds its module, if one does.
fn owners(calls: &[ResolvedCall]) -> Vec<Option<usize>> {
    let mut owners = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        owners.push(match call.edge.source {
            ModuleSource::Local(_) => call.parent.and_then(|parent| owners[parent]),
            _ => Some(index),
        });
    }
    owners
}

fn build(
    stage: &Stage,
    placements: &[Placement],
    shared: &HashMap<PathBuf, &Package>,
) -> io::Result<()> {
    let copies = || {
        shared
            .par_iter()
            .try_for_each(|(name, package)| layout::copy_whole(package, &stage.path(name)))
    };
    let place = |placement: &Placement| {
        let to = stage.path(placement.key);
        match (placement.contents, &placement.private) {
            (Contents::Link(directory), _) => listing::symlink(directory, &to),
            (Contents::Package(package), None) => layout::copy_whole(package, &to),
            (Contents::Package(package), Some(private)) => {
                layout::copy_sparse(package, private, &to)
            }
        }
    };
    let (copied, placed) = rayon::join(copies, || placements.par_iter().try_for_each(place));
    copied.and(placed)
}
