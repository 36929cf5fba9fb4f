//! Tells whether a peer that rewrote a root's manifest, and so dropped its pins, kept its modules.
//!
//! A peer replaces a module by deleting its directory, so the time of a directory's creation tells.
//! That is particular to a machine, and is therefore kept in the cache and not in the root.

use std::collections::HashMap;
use std::time::SystemTime;

use crate::cache::{Bucket, Cache, Key};
use crate::lock_file::Pin;
use crate::manifest::ModulesDir;

pub(crate) struct Receipts(Bucket);

/// By the key of the call.
type Receipt = HashMap<String, (SystemTime, Pin)>;

impl Receipts {
    pub fn new(cache: &Cache) -> Self {
        Self(cache.bucket("receipts", 1))
    }

    /// Without a receipt the installed files are hashed instead, so a failure does not matter.
    pub fn note<'a>(
        &self,
        modules: &ModulesDir,
        pins: impl Iterator<Item = (&'a String, &'a Pin)>,
    ) {
        let dated = pins
            .filter_map(|(call, pin)| Some((call.clone(), (created(modules, call)?, pin.clone()))));
        let receipt = Receipt::from_iter(dated);
        if let Some(key) = key(modules).filter(|_| !receipt.is_empty()) {
            _ = self.0.write(key, &receipt);
        }
    }

    /// What subsoil installed for `call`, if that directory is still there.
    pub fn pin(&self, modules: &ModulesDir, call: &str) -> Option<Pin> {
        let (then, pin) = self.0.read::<Receipt>(key(modules)?)?.remove(call)?;
        (created(modules, call)? == then).then_some(pin)
    }
}

fn key(modules: &ModulesDir) -> Option<Key> {
    Some(Key::of([modules.path().canonicalize().ok()?.as_os_str().as_encoded_bytes()]))
}

/// Some file systems give every file the same time.
fn created(modules: &ModulesDir, call: &str) -> Option<SystemTime> {
    let created = modules.path().join(call).symlink_metadata().ok()?.created().ok();
    created.filter(|time| *time > SystemTime::UNIX_EPOCH)
}
