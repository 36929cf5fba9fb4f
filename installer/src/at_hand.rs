//! Finds remote modules with as few requests as can be, and writes nothing into the root.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use subsoil_analysis::{Packages, RemoteCall};
use subsoil_syntax::{Diagnostic, Sources};

use crate::lock_file::LockFile;
use crate::{Installed, Resolver, codes};

/// Takes what the root has installed, which plan would use, unless its lock file says otherwise.
/// Then comes what the cache has for the lock file or from a recent run, and only then a request.
pub struct AtHand<'r, 'a> {
    installed: Installed,
    lock: Result<LockFile, Diagnostic>,
    /// Shared between roots, so that none asks what another has.
    resolver: &'r Mutex<Resolver<'a>>,
    offline: bool,
}

impl<'r, 'a> AtHand<'r, 'a> {
    pub fn new(root: &Path, resolver: &'r Mutex<Resolver<'a>>, offline: bool) -> Self {
        let lock = LockFile::read(root, &Sources::default());
        Self { installed: Installed::read(root), lock, resolver, offline }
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
        let (mut open, mut requests) = (Vec::new(), Vec::new());
        for (slot, call) in located.iter_mut().zip(calls) {
            let pin = lock.pin(call);
            if slot.is_ok() && !pin.is_some_and(|pin| self.installed.contradicts(call, pin)) {
                continue;
            }
            match pin.is_none().then(|| resolver.last_answer(call)).flatten() {
                Some(answer) if answer.is_recent => *slot = Ok(answer.value.module_directory()),
                older => {
                    open.push((slot, older));
                    requests.push((call.clone(), pin.cloned()));
                }
            }
        }
        for ((slot, older), resolved) in open.into_iter().zip(resolver.resolve_pinned(&requests)) {
            let resolved = match (resolved, older) {
                (Err(failure), Some(older)) if failure.code == codes::FETCH_FAILED => {
                    Ok(older.value)
                }
                (resolved, _) => resolved,
            };
            *slot = resolved.map(|resolved| resolved.module_directory());
        }
        located
    }

    fn transfers(&self) -> bool {
        !self.offline
    }
}
