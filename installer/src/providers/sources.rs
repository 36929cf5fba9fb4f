//! Asks each of the places where a provider may be: registries, network mirrors and directories.

use std::path::{Path, PathBuf};

use subsoil_config::{ProviderAddress, Version};
use subsoil_registry::config::Source;
use subsoil_registry::providers::{Archive, Refusal, Releases, may_be_unsigned};
use subsoil_registry::{Platform, http::shown};

use super::installed::unpacked;
use super::store::{Package, Wanted};
use super::{Providers, untrusted};
use crate::failure::Result;

impl Providers<'_> {
    /// The places for a provider, in the order in which they are tried.
    pub(super) fn sources(&self, address: &ProviderAddress) -> Result<Vec<Source>> {
        let directory = |path: &PathBuf| Source::Directory(self.root.join(path));
        if !self.options.plugin_dirs.is_empty() {
            return Ok(self.options.plugin_dirs.iter().map(directory).collect());
        }
        let config = self.registry.config()?;
        if let Some(methods) = &config.installation.methods {
            let dialect = self.registry.default_dialect();
            let covering = methods.iter().filter(|method| method.covers(address, dialect));
            return Ok(covering.map(|method| method.source.clone()).collect());
        }
        // As with the peers, a provider that an implied mirror has is not sought anywhere else.
        let mut mirrors = config.implied_mirrors(self.root);
        mirrors.retain(|mirror| !versions_in(mirror, address).is_empty());
        if mirrors.is_empty() {
            return Ok(vec![Source::Direct]);
        }
        Ok(mirrors.into_iter().map(Source::Directory).collect())
    }

    /// What all the sources have between them.
    pub(super) fn releases(&self, address: &ProviderAddress) -> Result<Releases> {
        let mut all = Releases::default();
        for source in self.sources(address)? {
            let Releases { versions, warnings } = match &source {
                Source::Direct => self.registry.provider_releases(address)?,
                Source::NetworkMirror(base) => self.registry.mirror_releases(base, address)?,
                Source::Directory(mirror) => {
                    Releases { versions: versions_in(mirror, address), warnings: Vec::new() }
                }
                Source::Unsupported(_) => continue,
            };
            all.versions.extend(versions);
            all.warnings.extend(warnings);
        }
        all.versions.sort();
        all.versions.dedup();
        Ok(all)
    }

    /// The package from the first source that has this version for this platform.
    pub(super) fn fetch(&self, wanted: &Wanted) -> Result<Option<Package>> {
        let &Wanted { address, version, .. } = wanted;
        for source in self.sources(address)? {
            let locate = || self.archive(&source, address, version, &Platform::current());
            let package = match &source {
                Source::Direct => {
                    let host = self.registry.host(address.host.as_ref());
                    // What was let in unsigned must not be remembered once that is forbidden.
                    let place =
                        format!("{} {}", self.registry.identity(&host)?, may_be_unsigned(&host));
                    self.store.remote(&place, wanted, locate)?
                }
                Source::NetworkMirror(base) => self.store.remote(&shown(base), wanted, locate)?,
                Source::Directory(mirror) => self.take_from_directory(mirror, wanted)?,
                Source::Unsupported(_) => None,
            };
            if package.is_some() {
                return Ok(package);
            }
        }
        Ok(None)
    }

    /// Where a registry or a network mirror has a build.
    pub(super) fn archive(
        &self,
        source: &Source,
        address: &ProviderAddress,
        version: &Version,
        platform: &Platform,
    ) -> Result<Option<Archive>> {
        match source {
            Source::Direct => self.registry.provider_archive(address, version, platform).map_err(
                |why| match why {
                    Refusal::Failed(error) => error.into(),
                    Refusal::Untrusted(reason) => untrusted(reason),
                },
            ),
            Source::NetworkMirror(base) => {
                Ok(self.registry.mirror_archive(base, address, version, platform)?)
            }
            Source::Directory(_) | Source::Unsupported(_) => Ok(None),
        }
    }

    fn take_from_directory(&self, mirror: &Path, wanted: &Wanted) -> Result<Option<Package>> {
        let &Wanted { address, version, .. } = wanted;
        let directory = unpacked(mirror, address, version);
        if directory.is_dir() {
            return self.store.in_place(&directory, wanted).map(Some);
        }
        let name = archive_name(address, version, &Platform::current());
        let archive = mirror.join(address.to_string()).join(name);
        archive.is_file().then(|| self.store.local_archive(&archive, wanted)).transpose()
    }
}

/// Names sources in a sentence.
pub(super) fn describe(sources: &[Source], address: &ProviderAddress) -> String {
    let name = |source: &Source| match source {
        Source::Direct => address.host.iter().map(|host| format!("the registry {host}")).collect(),
        Source::NetworkMirror(base) => format!("the mirror {}", shown(base)),
        Source::Directory(path) => format!("the directory {}", path.display()),
        Source::Unsupported(kind) => format!("{kind} (which subsoil cannot read)"),
    };
    sources.iter().map(name).collect::<Vec<_>>().join(" or ")
}

/// The versions in a filesystem mirror, for any platform: unpacked in `VERSION/PLATFORM/`, or
/// packed as `terraform-provider-TYPE_VERSION_PLATFORM.zip`.
fn versions_in(mirror: &Path, address: &ProviderAddress) -> Vec<Version> {
    let prefix = archive_prefix(address);
    let entries = std::fs::read_dir(mirror.join(address.to_string())).into_iter().flatten();
    let version = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        match name.strip_prefix(&prefix) {
            Some(rest) => rest.strip_suffix(".zip")?.split('_').next()?.parse().ok(),
            None => name.parse().ok().filter(|_| {
                std::fs::read_dir(entry.path()).is_ok_and(|mut builds| builds.next().is_some())
            }),
        }
    };
    entries.flatten().filter_map(version).collect()
}

pub(super) fn archive_name(
    address: &ProviderAddress,
    version: &Version,
    platform: &Platform,
) -> String {
    format!("{}{version}_{platform}.zip", archive_prefix(address))
}

fn archive_prefix(address: &ProviderAddress) -> String {
    format!("terraform-provider-{}_", address.name)
}
