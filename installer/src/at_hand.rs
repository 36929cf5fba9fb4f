//! Finds remote modules with as few requests as can be, and writes nothing into the root.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use subsoil_analysis::{Packages, RemoteCall};
use subsoil_config::ModuleSource;
use subsoil_config::source::Getter;
use subsoil_syntax::Diagnostic;

use crate::{Installed, Resolver, codes};

/// Takes what the root has installed, which plan would use. Then comes what the cache has from a
/// recent run, and only then a request.
pub struct AtHand<'r, 'a> {
    installed: Installed,
    /// Shared between roots, so that none asks what another has.
    resolver: &'r Mutex<Resolver<'a>>,
    offline: bool,
}

impl<'r, 'a> AtHand<'r, 'a> {
    pub fn new(root: &Path, resolver: &'r Mutex<Resolver<'a>>, offline: bool) -> Self {
        Self { installed: Installed::read(root), resolver, offline }
    }
}

impl Packages for AtHand<'_, '_> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        let mut located = self.installed.locate(calls);
        let mut resolver = self.resolver.lock().unwrap_or_else(PoisonError::into_inner);
        let mut open = Vec::new();
        for (slot, call) in located.iter_mut().zip(calls).filter(|(slot, _)| slot.is_err()) {
            let is_file = matches!(&call.source, ModuleSource::Remote(source) if source.package.getter == Getter::File);
            match resolver.last_answer(call).filter(|_| !is_file) {
                Some(answer) if answer.is_recent || self.offline => *slot = Ok(answer.value),
                None if self.offline && !is_file => *slot = Err(not_cached(call)),
                older => open.push((slot, call, older)),
            }
        }
        let resolved =
            resolver.locate(&Vec::from_iter(open.iter().map(|&(_, call, _)| call.clone())));
        for ((slot, _, older), resolved) in open.into_iter().zip(resolved) {
            *slot = match (resolved, older) {
                (Err(failure), Some(older)) if failure.code == codes::FETCH_FAILED => {
                    Ok(older.value)
                }
                (resolved, _) => resolved,
            };
        }
        located
    }

    fn transfers(&self) -> bool {
        !self.offline
    }
}

fn not_cached(call: &RemoteCall) -> Diagnostic {
    Diagnostic::error(codes::MODULE_NOT_INSTALLED, "This module is neither installed nor cached")
        .at(call.span)
        .with_help("Run once without -offline.")
}
