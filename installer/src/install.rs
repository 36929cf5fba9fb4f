//! Brings a root's installed modules up to date with its configuration.
//!
//! The whole tree is loaded first, each remote module from the root if it can be kept and from the
//! cache if not. Only then is anything written: staged, renamed into place, and recorded.

mod apply;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
use std::path::{Path, PathBuf};

use subsoil_analysis::tree::ResolvedCall;
use subsoil_analysis::{Options, Packages, RemoteCall, Tree, Workspace};
use subsoil_config::ModuleSource;
use subsoil_config::source::Getter;
use subsoil_syntax::{Diagnostic, Severity, Sources, Span};

use crate::cache::Lock;
use crate::contents::Digests;
use crate::failure::{Failure, alternatives};
use crate::lock_file::{LockFile, MODULE_LOCK_FILE, Pin};
use crate::locking::{self, Locking};
use crate::manifest::{Manifest, ModulesDir, Record};
use crate::resolver::{Contents, Request, Resolved};
use crate::source_map::{Redirect, stand_in_version};
use crate::stage::Stage;
use crate::{SharedResolver, codes};

/// Lists the calls that a source map led elsewhere. Unlike the manifest, no peer rewrites it.
const REDIRECTED: &str = ".redirected";

#[derive(Debug, Clone, Default)]
pub struct Mode {
    pub update: Update,
    /// Give every call that is installed a full copy of its package.
    pub copy: bool,
    /// Fail if the lock file is missing or would change.
    pub locked: bool,
    /// Fail if installed files differ from the lock file.
    pub verify: bool,
    pub source_map: Vec<Redirect>,
}

/// What to resolve and install again, whatever is installed or locked.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Update {
    #[default]
    Nothing,
    /// The calls with these keys, and all below them.
    Calls(Vec<String>),
    Everything,
}

impl Update {
    fn keys(&self) -> Vec<String> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Calls(keys) => keys.clone(),
            Self::Everything => vec![String::new()],
        }
    }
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
    /// Remote calls that the source map led elsewhere.
    pub redirected: Vec<String>,
    pub lock_file_written: bool,
    pub warnings: Vec<Diagnostic>,
}

/// Installs all that the module in `root` calls. After a failure, what was installed is unchanged.
pub fn install(
    workspace: &Workspace,
    root: &Path,
    options: Options,
    resolver: &SharedResolver,
    mode: &Mode,
) -> Result<Installation, Vec<Diagnostic>> {
    let mut run = Run {
        modules: ModulesDir::of(root),
        sources: &workspace.sources,
        resolver,
        mode,
        previous: None,
        hold: None,
        locking: Locking::default(),
        was_redirected: BTreeSet::new(),
        renews_copies: mode.update != Update::Nothing,
        kept: HashMap::new(),
        fresh: HashMap::new(),
        discarded: HashSet::new(),
        origins: HashMap::new(),
    };
    run.locking.released.0.extend(mode.update.keys());
    if root.join(MODULE_LOCK_FILE).exists() {
        run.begin().map_err(|failure| vec![failure])?;
    }
    let mut tree = run.load(workspace, options.clone())?;
    if run.discard_under_changed_calls(&tree) {
        tree = run.load(workspace, options)?;
    }
    let calls = tree.calls().map_err(|failure| vec![failure])?;
    let (lock_file_written, warning) = run.finish(&calls).map_err(|failure| vec![failure])?;

    let packages = run.fresh.values().filter_map(|resolved| resolved.contents.package());
    let distinct = |only_fetched: bool| {
        let chosen = packages.clone().filter(|package| package.fetched || !only_fetched);
        chosen.map(|package| package.key).collect::<HashSet<_>>().len()
    };
    let (fetched, all) = (distinct(true), distinct(false));
    let (installed, kept) = (run.fresh.len(), run.kept.len());
    let (redirected, warnings) =
        (Vec::from_iter(run.locking.redirected.0), Vec::from_iter(warning));
    let reused = all - fetched;
    Ok(Installation {
        tree,
        installed,
        kept,
        fetched,
        reused,
        redirected,
        lock_file_written,
        warnings,
    })
}

struct Run<'a, 'r> {
    modules: ModulesDir,
    sources: &'a Sources,
    resolver: &'a SharedResolver<'r>,
    mode: &'a Mode,
    /// The manifest as it was when the root was taken.
    previous: Option<Manifest>,
    hold: Option<Lock>,
    locking: Locking,
    was_redirected: BTreeSet<String>,
    /// Whether the root's shared copies of packages are not to be relied on.
    renews_copies: bool,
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
        if let Err(failure) = self.begin() {
            return vec![Err(failure); calls.len()];
        }
        let (mut wanted, mut requests, mut failures) = (Vec::new(), Vec::new(), HashMap::new());
        for call in calls {
            let outer = call.package.as_ref().map(|package| self.origins[package]);
            self.origins.insert(call.key.clone(), outer.unwrap_or(call.span));
            match self.keep_or_request(call) {
                Ok(None) => {}
                Ok(Some(request)) => {
                    wanted.push(call);
                    requests.push(request);
                }
                Err(failure) => drop(failures.insert(&call.key, failure)),
            }
        }
        for (call, resolved) in wanted.into_iter().zip(self.resolver.resolve(&requests)) {
            match resolved {
                Ok(resolved) => self.accept(call, resolved),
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
        !self.resolver.is_offline
    }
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
            let (key, source) = (&call.key, &call.edge.source);
            let changed = self.locking.old.0.get(key).is_some_and(|old| !old.is_from(source));
            if changed && !self.locking.released.contains(key) {
                discarded |= self.locking.released.0.insert(key.clone());
            }
            if previous.records.get(key).is_some_and(|old| !old.is_from(source)) {
                let prefix = format!("{key}.");
                for key in self.kept.keys().filter(|key| key.starts_with(&prefix)) {
                    discarded |= self.discarded.insert(key.clone());
                }
            }
        }
        discarded
    }

    /// Takes the root, and only then reads its lock file, which another run may have been writing.
    fn begin(&mut self) -> Result<(), Diagnostic> {
        if self.previous.is_some() {
            return Ok(());
        }
        self.hold_root().map_err(unwritable)?;
        self.locking.old = match LockFile::read(&self.modules.root, self.sources) {
            Err(_) if self.mode.update == Update::Everything => LockFile::default(),
            read => read?,
        };
        Ok(())
    }

    /// Waits for any other run in this root, and reads what it left.
    fn hold_root(&mut self) -> io::Result<()> {
        match Lock::acquire(&self.modules.path().join(".lock")) {
            Ok(lock) => {
                self.hold = Some(lock);
                Stage::clear(&self.modules.path())?;
            }
            // A root that cannot be written to may have all that it needs.
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {}
            Err(error) => return Err(error),
        }
        self.previous = Some(Manifest::read(&self.modules));
        let keys = std::fs::read_to_string(self.modules.path().join(REDIRECTED));
        self.was_redirected = keys.unwrap_or_default().lines().map(str::to_owned).collect();
        Ok(())
    }

    fn keep_or_request(&mut self, call: &RemoteCall) -> Result<Option<Request>, Diagnostic> {
        if let Some(redirected) = Redirect::apply(&self.mode.source_map, call) {
            self.locking.redirected.0.insert(call.key.clone());
            return Ok(Some((redirected.map_err(|failure| failure.at(call.span))?, None)));
        }
        let pin = self.locking.pin(call).cloned();
        let is_file = matches!(&call.source, ModuleSource::Remote(source) if source.package.getter == Getter::File);
        let must_be_locked =
            self.mode.locked && !is_file && !self.locking.redirected.contains(&call.key);
        if must_be_locked && pin.as_ref().is_none_or(|pin| pin.hash.is_none()) {
            return Err(self.locking.not_locked(call));
        }
        match self
            .keepable(call)
            .map(|record| self.held_to(call, record, pin.as_ref()))
            .transpose()?
            .flatten()
        {
            Some(record) => drop(self.kept.insert(call.key.clone(), record)),
            None => return Ok(Some((call.clone(), pin))),
        }
        Ok(None)
    }

    fn keepable(&self, call: &RemoteCall) -> Option<Record> {
        let key = &call.key;
        let in_new_package = call.package.as_ref().is_some_and(|key| self.fresh.contains_key(key));
        let replaced = in_new_package
            || self.locking.released.contains(key)
            || self.discarded.contains(key)
            || self.was_redirected.contains(key);
        let previous = self.previous.as_ref().filter(|_| !replaced)?;
        let mut record = previous.find(&self.modules, call).ok()?.clone();
        if record.pin.is_none() && !self.is_link(key) {
            record.pin = self.resolver.receipts.pin(&self.modules, key);
        }
        Some(record)
    }

    /// `record` if it is what the lock file asks for. Its files are read only for `-verify`, or if
    /// a peer may have replaced them.
    fn held_to(
        &mut self,
        call: &RemoteCall,
        record: Record,
        locked: Option<&Pin>,
    ) -> Result<Option<Record>, Diagnostic> {
        let Some(pin) = locked.or(record.pin.as_ref()).cloned() else { return Ok(Some(record)) };
        if record.version != pin.version || record.pin.as_ref().is_some_and(|own| !pin.admits(own))
        {
            return Ok(None);
        } else if pin.hash.is_none() {
            return Ok(Some(record));
        }
        let is_known = record.pin.is_some();
        let record = Record { pin: Some(pin.clone()), ..record };
        if is_known && !self.mode.verify {
            return Ok(Some(record));
        }
        let found =
            Digests::of_installed(&self.modules.path().join(&call.key)).map_err(unwritable)?;
        if pin.hash == Some(found.hash()) {
            return Ok(Some(record));
        }
        if self.mode.verify {
            let original = self.resolver.resolve(&[(call.clone(), Some(pin))]).remove(0)?;
            if let Some(original) = original.contents.package() {
                return Err(locking::edited(&self.modules, &call.key, &found, original, call.span)
                    .map_err(unwritable)?);
            }
        }
        self.renews_copies = true;
        Ok(None)
    }

    fn accept(&mut self, call: &RemoteCall, mut resolved: Resolved) {
        let locked = self.locking.pin(call);
        if self.locking.redirected.0.contains(&call.key) {
            let locked = locked.and_then(Pin::version);
            resolved.version = resolved.version.or_else(|| stand_in_version(call, locked));
            resolved.pin = None;
        } else if locked.is_none() && resolved.pin.is_some() {
            // As in the peers, all that a new package calls is chosen anew.
            self.locking.released.0.insert(call.key.clone());
        }
        self.fresh.insert(call.key.clone(), resolved);
    }

    /// What the lock file is to say of a call, if that is to a package.
    fn pin_of(&self, key: &str) -> Option<Pin> {
        let Some(record) = self.kept.get(key) else { return self.fresh.get(key)?.pin.clone() };
        record.pin.clone().or_else(|| {
            let source = record.source.parse().ok().filter(|_| !self.is_link(key))?;
            let old = self
                .locking
                .old
                .0
                .get(key)
                .filter(|old| old.is_from(&source) && old.pin.version == record.version);
            Some(old.map_or_else(|| locking::adopt(&self.modules, record), |old| old.pin.clone()))
        })
    }

    /// Writes the modules and then the lock file. Returns whether that was written, and a warning.
    fn finish(&mut self, calls: &[ResolvedCall]) -> Result<(bool, Option<Diagnostic>), Diagnostic> {
        if let Update::Calls(named) = &self.mode.update {
            let keys = Vec::from_iter(calls.iter().map(|call| call.key.as_str()));
            if let Some(unknown) = named.iter().find(|key| !keys.contains(&key.as_str())) {
                let summary = format!("There is no module call \"{unknown}\" to update");
                let failure = Diagnostic::error(codes::MODULE_NOT_FOUND, summary);
                return Err(failure.with_help(alternatives(unknown, "calls", &keys)));
            }
        }
        let next = self.locking.next(calls, |key| self.pin_of(key));
        if self.mode.locked {
            self.locking.check_unchanged(&next)?;
        }
        let changes = self.apply(calls).map_err(unwritable)?;
        let is_current = next == self.locking.old;
        let outcome = match if is_current { Ok(()) } else { locking::save(&self.modules, &next) } {
            Ok(()) if is_current || next.0.is_empty() => (false, None),
            Ok(()) => (
                true,
                locking::incomplete(&next, |key| self.kept.contains_key(key) && !self.is_link(key)),
            ),
            // The peers can install for a read-only checkout, into a data directory elsewhere.
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                let mut warning =
                    unwritable(error).with_help("Other installations may differ from this one.");
                warning.summary = format!("Cannot write {MODULE_LOCK_FILE}");
                warning.severity = Severity::Warning;
                (false, Some(warning))
            }
            Err(error) => return Err(unwritable(error)),
        };
        if let Some(changes) = changes {
            changes.commit();
            let kept = self.kept.iter().map(|(key, record)| (key, &record.pin));
            let all = kept.chain(self.fresh.iter().map(|(key, resolved)| (key, &resolved.pin)));
            let pins = all.filter_map(|(key, pin)| Some((key, pin.as_ref()?)));
            self.resolver.receipts.note(&self.modules, pins);
        }
        Ok(outcome)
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
}

fn unwritable(error: io::Error) -> Diagnostic {
    Failure::from(error).at(None)
}
