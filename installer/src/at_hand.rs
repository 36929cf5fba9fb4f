//! Finds remote modules with as few requests as can be, and writes nothing into the root.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use subsoil_analysis::{Packages, RemoteCall};
use subsoil_config::Version;
use subsoil_config::files::{Disk, Files};
use subsoil_syntax::{Diagnostic, Sources};

use crate::lock_file::LockFile;
use crate::resolver::Resolved;
use crate::{Installed, Resolver, codes};

/// Takes what the root has installed, which plan would use, unless its lock file says otherwise.
/// Then comes what the cache has for the lock file or from a recent run, and only then a request.
pub struct AtHand<'r, 'a> {
    installed: Installed,
    lock: Result<LockFile, Diagnostic>,
    /// Shared between roots, so that none asks what another has.
    resolver: &'r Mutex<Resolver<'a>>,
    offline: bool,
    /// Of the calls that are read from the cache, by key.
    versions: HashMap<String, Option<Version>>,
}

impl<'r, 'a> AtHand<'r, 'a> {
    pub fn new(root: &Path, resolver: &'r Mutex<Resolver<'a>>, offline: bool) -> Self {
        Self::within(&Disk, root, resolver, offline)
    }

    /// Follows the lock file that `files` has, which may be that of another revision.
    pub fn within(
        files: &dyn Files,
        root: &Path,
        resolver: &'r Mutex<Resolver<'a>>,
        offline: bool,
    ) -> Self {
        let lock = LockFile::read_within(files, root, &Sources::default());
        Self { installed: Installed::read(root), lock, resolver, offline, versions: HashMap::new() }
    }
}

impl Packages for AtHand<'_, '_> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        let lock = match &self.lock {
            Ok(lock) => lock,
            Err(invalid) => {
                return calls.iter().map(|call| Err(invalid.clone().at(call.span))).collect();
            }
        };
        let mut located = self.installed.locate(calls);
        let mut resolver = self.resolver.lock().unwrap_or_else(PoisonError::into_inner);
        let mut found = |call: &RemoteCall, resolved: Resolved| {
            let dir = resolved.module_directory();
            self.versions.insert(call.key.clone(), resolved.version);
            dir
        };
        let (mut open, mut requests) = (Vec::new(), Vec::new());
        for (slot, call) in located.iter_mut().zip(calls) {
            let pin = lock.pin(call);
            if slot.is_ok() && !pin.is_some_and(|pin| self.installed.contradicts(call, pin)) {
                continue;
            }
            match pin.is_none().then(|| resolver.last_answer(call)).flatten() {
                Some(answer) if answer.is_recent => *slot = Ok(found(call, answer.value)),
                older => {
                    open.push((slot, call, older));
                    requests.push((call.clone(), pin.cloned()));
                }
            }
        }
        for ((slot, call, older), resolved) in
            open.into_iter().zip(resolver.resolve_pinned(&requests))
        {
            let resolved = match (resolved, older) {
                (Err(failure), Some(older)) if failure.code == codes::FETCH_FAILED => {
                    Ok(older.value)
                }
                (resolved, _) => resolved,
            };
            *slot = resolved.map(|resolved| found(call, resolved));
        }
        located
    }

    fn transfers(&self) -> bool {
        !self.offline
    }

    fn version(&self, call: &RemoteCall) -> Option<Version> {
        self.versions.get(&call.key).cloned().unwrap_or_else(|| self.installed.version(call))
    }
}
