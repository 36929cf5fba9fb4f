//! The providers that are installed for a root, by subsoil or by a peer.

use std::path::{Path, PathBuf};

use subsoil_config::{ProviderAddress, Version};
use subsoil_registry::{Platform, Registry};
use subsoil_syntax::{Diagnostic, Sources};

use super::codes;
use super::digest::{self, Digests};
use super::lock_file::{LOCK_FILE, LockFile, Locked};
use crate::cache::{Cache, Key};

/// A provider on this machine.
#[derive(Debug, Clone)]
pub struct Provider {
    /// Has a host.
    pub address: ProviderAddress,
    /// Call [`Self::verify`] before running it.
    pub executable: PathBuf,
    /// `None` for a development override.
    pub(super) locked: Option<Locked>,
}

/// The providers that the lock file of `root` selects and its data directory holds, after those
/// that `dev_overrides` names. Nothing is hashed or run.
pub fn installed(
    root: &Path,
    registry: &Registry,
    sources: &Sources,
) -> Result<Vec<Provider>, Diagnostic> {
    let overrides = dev_overrides(registry)?;
    let mut locked = LockFile::read(root, sources)?.0;
    locked.retain(|address, _| overrides.iter().all(|(other, _)| other != address));
    let overridden = overrides.into_iter().map(|(address, directory)| (address, directory, None));
    let selected = locked.into_iter().map(|(address, locked)| {
        let directory = unpacked(&providers_directory(root), &address, &locked.version);
        (address, directory, Some(locked))
    });
    let present = overridden.chain(selected).filter_map(|(address, directory, locked)| {
        Some(Provider { executable: executable(&directory, &address)?, address, locked })
    });
    Ok(present.collect())
}

impl Provider {
    /// `None` for a development override.
    pub fn version(&self) -> Option<&Version> {
        self.locked.as_ref().map(|locked| &locked.version)
    }

    /// Checks the package against the lock file, and returns a key for its contents. Only the
    /// first call for a package on a machine reads it.
    pub fn verify(&self, cache: &Cache) -> Result<Key, Diagnostic> {
        let directory = self.executable.parent().unwrap_or(Path::new("."));
        let problem = |detail: String| {
            let summary = format!("Provider {} cannot be trusted", self.address);
            Diagnostic::error(codes::UNTRUSTED_PROVIDER, summary)
                .with_detail(detail)
                .with_help("Run `subsoil init` to install it again.")
        };
        let unreadable = |error| problem(format!("It cannot be read: {error}."));
        let Some(locked) = &self.locked else {
            let name = self.executable.file_name().unwrap_or_default();
            return digest::identity(directory, &[name.into()]).map_err(unreadable);
        };
        let hash = Digests::new(cache).h1(directory).map_err(unreadable)?;
        if !locked.admits([&hash]) {
            let directory = directory.display();
            let detail = format!("The package in {directory} matches no checksum in {LOCK_FILE}.");
            return Err(problem(detail).at(locked.span));
        }
        Ok(Key::of([hash]))
    }
}

/// The directories of the providers under development, by addresses that have a host.
pub(super) fn dev_overrides(
    registry: &Registry,
) -> Result<Vec<(ProviderAddress, PathBuf)>, Diagnostic> {
    let config = registry.config().map_err(|error| {
        Diagnostic::error(codes::INVALID_CLI_CONFIGURATION, "Invalid CLI configuration")
            .with_detail(error.message)
    })?;
    let overrides = config.installation.dev_overrides.iter();
    let qualified = |address: &ProviderAddress| address.qualified(registry.default_dialect());
    Ok(overrides.map(|(address, directory)| (qualified(address), directory.clone())).collect())
}

pub(super) fn providers_directory(root: &Path) -> PathBuf {
    root.join(crate::data_dir()).join("providers")
}

/// A package's place in the layout of data directories, plugin caches and unpacked mirrors.
pub(super) fn unpacked(base: &Path, address: &ProviderAddress, version: &Version) -> PathBuf {
    unpacked_for(base, address, version, &Platform::current())
}

pub(super) fn unpacked_for(
    base: &Path,
    address: &ProviderAddress,
    version: &Version,
    platform: &Platform,
) -> PathBuf {
    base.join(format!("{address}/{version}/{platform}"))
}

/// As for the peers: the first file called `terraform-provider-TYPE`, perhaps with a suffix.
pub(super) fn executable(directory: &Path, address: &ProviderAddress) -> Option<PathBuf> {
    let stem = format!("terraform-provider-{}", address.name);
    let named = |path: &PathBuf| {
        let suffix = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&stem));
        suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(['_', '.']))
    };
    let entries = std::fs::read_dir(directory).ok()?.flatten();
    entries.map(|entry| entry.path()).filter(named).filter(|path| path.is_file()).min()
}
