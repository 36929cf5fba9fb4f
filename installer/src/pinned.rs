//! The cache's packages by their pins, so that a locked call needs no request and no hashing,
//! and what to say when a pin cannot be had.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use subsoil_analysis::RemoteCall;
use subsoil_config::ModuleSource;
use subsoil_registry::Memo;

use crate::cache::{Bucket, Cache, Key};
use crate::codes;
use crate::contents::Digests;
use crate::failure::Failure;
use crate::lock_file::{MODULE_LOCK_FILE, Pin, without_secrets};
use crate::package::Package;

/// A cached package, and the directory of it that the pin is for.
type Found = (Arc<Package>, Option<String>);

pub(crate) struct Pinned {
    packages: Bucket,
    /// Each package's hash, and for each pin its package. Losing one costs only time.
    records: Bucket,
    hashes: Memo<Key, Result<String, Arc<io::Error>>>,
    noted: Memo<Key, ()>,
    found: Mutex<HashMap<Key, Found>>,
}

impl Pinned {
    pub fn new(cache: &Cache, packages: Bucket) -> Self {
        let (hashes, noted, found) = Default::default();
        Self { packages, records: Self::records(cache), hashes, noted, found }
    }

    pub fn records(cache: &Cache) -> Bucket {
        cache.bucket("pins", 1)
    }

    /// The hash of a package. One `in_cache` is read only when it enters it.
    pub fn hash(&self, package: &Package, in_cache: bool) -> io::Result<String> {
        let hash = self.hashes.get(package.key, || {
            if let Some(known) = self.records.read(package.key) {
                return Ok(known);
            }
            let hash = Digests::of_package(package)?.hash();
            if in_cache {
                _ = self.records.write(package.key, &hash);
            }
            Ok(hash)
        });
        hash.map_err(|error| io::Error::new(error.kind(), error))
    }

    /// Remembers that `source` gave this package, of which `pin` describes the directory `crop`.
    pub fn note(&self, source: &ModuleSource, pin: &Pin, package: Key, crop: Option<&str>) {
        let (key, record) = (key(source, pin), (package, crop.map(str::to_owned)));
        self.noted.get(key, || {
            if self.records.read(key).as_ref() != Some(&record) {
                _ = self.records.write(key, &record);
            }
        });
    }

    pub fn find(&self, source: &ModuleSource, pin: &Pin) -> Option<Found> {
        let key = key(source, pin);
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        // An editor outlives what is in the cache.
        if let Some(known) = found.get(&key).filter(|(package, _)| package.directory.is_dir()) {
            return Some(known.clone());
        }
        let (package, crop): (Key, Option<String>) = self.records.read(key)?;
        let package = Package::new(self.packages.get(package)?, false);
        let package = Arc::new(Package { commit: pin.commit.clone(), ..package });
        found.insert(key, (package.clone(), crop.clone()));
        Some((package, crop))
    }
}

/// The address counts too, or a lock file could name any cached package for any call.
fn key(source: &ModuleSource, pin: &Pin) -> Key {
    let mut whole = source.clone();
    match &mut whole {
        ModuleSource::Registry(source) => source.subdir = None,
        ModuleSource::Remote(source) => source.subdir = None,
        ModuleSource::Local(_) => {}
    }
    Key::of([without_secrets(&whole), serde_json::json!(pin).to_string()])
}

pub(crate) fn changed(call: &RemoteCall, locked: &Pin, found: &Pin) -> Failure {
    let [locked, found] = [locked, found].map(|pin| pin.hash.as_deref().unwrap_or_default());
    let detail = format!(
        "{MODULE_LOCK_FILE} has the hash {locked} for \"{}\", but its source now gives {found}.",
        call.key
    );
    Failure::new(codes::MODULE_CHANGED, "The module has changed since it was locked", detail)
        .with_help(format!(
            "It was not used. If the change is expected, accept it with `subsoil get -update {}`.",
            call.key
        ))
}

pub(crate) fn not_cached(call: &RemoteCall, pin: Option<&Pin>) -> Failure {
    let locked = pin.and_then(|pin| pin.version.clone().or_else(|| pin.commit.clone()));
    let which = locked.or_else(|| call.version.as_ref().map(ToString::to_string));
    let which = which.map(|which| format!(" ({which})")).unwrap_or_default();
    let detail = format!("\"{}\" needs {}{which}.", call.key, without_secrets(&call.source));
    Failure::new(codes::MODULE_NOT_INSTALLED, "This module is neither installed nor cached", detail)
        .with_help("Fetch it with `subsoil init`, or run once without -offline.")
}

/// Adds what a failure owes to the lock file or to `-offline`.
pub(crate) fn explain(
    failure: Failure,
    call: &RemoteCall,
    pin: Option<&Pin>,
    offline: bool,
) -> Failure {
    if offline && failure.code() == codes::FETCH_FAILED {
        not_cached(call, pin)
    } else if !offline && pin.is_some() && failure.code() == codes::MODULE_NOT_FOUND {
        failure.with_help(format!(
            "{MODULE_LOCK_FILE} asks for this. If it is gone for good, run `subsoil get -update {}`.",
            call.key
        ))
    } else {
        failure
    }
}
