//! The way from a call, through a registry and any indirection, to what must be fetched.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use subsoil_analysis::RemoteCall;
use subsoil_config::source::{Getter, RegistryPackage, RemoteSource, clean_path};
use subsoil_config::{Constraints, ModuleSource, Version};
use subsoil_registry::choose_version;

use super::Resolver;
use crate::archive::{self, Archive};
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::fetcher::Target;
use crate::lock_file::Pin;
use crate::package::Package;
use crate::pinned::not_cached;
use crate::{codes, getters, git, query};

const MAX_INDIRECTIONS: usize = 10;

/// Which part of what was fetched is the package, and where in that a registry's module is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Trim {
    pub crop: Option<String>,
    pub subdir: Option<String>,
}

/// What the cache remembers of a registry's release, so that it needs no request.
#[derive(Serialize, Deserialize)]
pub(super) struct Release {
    pub package: Key,
    pub trim: Trim,
    /// For a package from git, the settings that it was checked out with.
    pub git_settings: Option<Key>,
    pub commit: Option<String>,
}

#[derive(Clone)]
pub(super) struct Route {
    pub end: End,
    pub trim: Trim,
    pub version: Option<Version>,
    /// Where among the cache's releases to remember the outcome.
    pub release: Option<Key>,
}

#[derive(Clone)]
pub(super) enum End {
    Cached(Arc<Package>),
    Fetch(Target),
}

impl Resolver<'_> {
    pub(super) fn route_cached(&self, call: &RemoteCall, pin: &Pin) -> Option<Route> {
        let (package, crop) = self.pinned.find(&call.source, pin)?;
        let trim = Trim { crop, subdir: pin.subdir.clone() };
        Some(Route { end: End::Cached(package), trim, version: pin.version(), release: None })
    }

    pub(super) fn route(&self, call: &RemoteCall, pin: Option<&Pin>) -> Result<Route> {
        let mut route = match &call.source {
            ModuleSource::Registry(source) => {
                let wanted = call.version.clone().unwrap_or_default();
                self.route_registry(&source.package, &wanted, pin.and_then(Pin::version))?
            }
            ModuleSource::Remote(source) => {
                let (target, crop) = self.target(source)?;
                let trim = Trim { crop, subdir: None };
                Route { end: End::Fetch(target), trim, version: None, release: None }
            }
            ModuleSource::Local(path) => {
                return Err(Failure::address(format!("{path} is not remote.")));
            }
        };
        let End::Fetch(target) = &mut route.end else { return Ok(route) };
        if let Some(pin) = pin {
            // What the pin leads to need not be what the registry gives today, nor the reverse.
            route.release = None;
            let commit = pin.commit.as_ref().and_then(|commit| commit.parse().ok());
            match (&mut *target, commit) {
                (Target::Git(address), Some(commit)) => address.hold_to(commit),
                (Target::Other(getters::Address::Hg(hg)), Some(commit)) => hg.hold_to(commit),
                (Target::Archive(archive), _) => archive.release = None,
                _ => {}
            }
        }
        if self.is_offline() && !target.is_local() {
            return Err(not_cached(call, pin));
        }
        Ok(route)
    }

    fn route_registry(
        &self,
        package: &RegistryPackage,
        wanted: &Constraints,
        locked: Option<Version>,
    ) -> Result<Route> {
        let registry = self.fetcher.registry;
        let failed = |error| Failure::of_request("Cannot get the module from its registry", error);
        let identity = registry.identity(&registry.host(package.host.as_ref())).map_err(failed)?;
        let key = |version: &Version| Key::of([&identity, &package.path(), &version.to_string()]);
        let recall = |version: &Version| {
            let (cached, trim) = self.recalled.get(key(version), || self.recall(key(version)))?;
            Some(Route {
                end: End::Cached(cached),
                trim,
                version: Some(version.clone()),
                release: None,
            })
        };
        let locate = |version: Version| {
            self.release_routes.get(key(&version), || {
                let location = registry.module_location(package, &version).map_err(failed)?;
                let (mut target, crop) = self.target(&location)?;
                let (trim, release) = (Trim { crop, subdir: location.subdir }, Some(key(&version)));
                if let Target::Archive(archive) = &mut target {
                    archive.release = release;
                }
                Ok(Route { end: End::Fetch(target), trim, version: Some(version), release })
            })
        };
        if let Some(version) = locked {
            return locate(version);
        }
        if let Some(route) = wanted.exact().filter(|exact| wanted.allows(exact)).and_then(recall) {
            return Ok(route);
        }
        let versions = registry.module_versions(package).map_err(failed)?;
        let version = choose_version(&package.to_string(), &versions, wanted).map_err(|error| {
            let help = error.help.unwrap_or_else(|| "Publish a version first.".to_owned());
            Failure::new(codes::MODULE_NOT_FOUND, "No matching version", error.message)
                .with_help(help)
        })?;
        recall(&version).map_or_else(|| locate(version), Ok)
    }

    fn recall(&self, key: Key) -> Option<(Arc<Package>, Trim)> {
        let release: Release = self.releases.read(key).filter(|_| !self.fetcher.update)?;
        let entry = self.fetcher.packages.get(release.package)?;
        let current =
            release.git_settings.is_none_or(|then| then == self.fetcher.git_settings().key());
        let package = Package { commit: release.commit, ..Package::new(entry, false) };
        current.then(|| (Arc::new(package), release.trim))
    }

    /// Follows any indirection. Also gives the directory that it made the whole package.
    fn target(&self, source: &RemoteSource) -> Result<(Target, Option<String>)> {
        let (mut package, mut crop) = (source.package.clone(), None);
        for _ in 0..=MAX_INDIRECTIONS {
            let url = &package.url;
            let target = match package.getter {
                Getter::Git => Target::Git(git::Address::parse(url)?),
                Getter::Http | Getter::File => match Archive::parse(url)? {
                    Some(archive) => Target::Archive(archive),
                    None if package.getter == Getter::File => Target::Directory(directory_at(url)?),
                    None => {
                        let next = self
                            .pointers
                            .get(url.clone(), || archive::follow(&self.fetcher, url))?;
                        crop = join(next.subdir.as_deref(), crop.as_deref());
                        package = next.package;
                        continue;
                    }
                },
                Getter::Hg | Getter::S3 | Getter::Gcs | Getter::Oci => {
                    getters::target(package.getter, url)?
                }
            };
            return Ok((target, crop));
        }
        let url = query::shown(&source.package.url);
        Err(Failure::address(format!("{url} points on more than {MAX_INDIRECTIONS} times.")))
    }
}

pub(super) fn join(outer: Option<&str>, inner: Option<&str>) -> Option<String> {
    match (outer, inner) {
        (Some(outer), Some(inner)) => Some(clean_path(&format!("{outer}/{inner}"))),
        _ => outer.or(inner).map(str::to_owned),
    }
}

fn directory_at(url: &str) -> Result<PathBuf> {
    let path = archive::parse_url(url)?.to_file_path().ok();
    let path = path.and_then(|path| path.canonicalize().ok()).filter(|path| path.is_dir());
    path.ok_or_else(|| {
        let detail = format!("{} is not a directory on this machine.", query::shown(url));
        Failure::new(codes::MODULE_NOT_FOUND, "No such directory", detail)
    })
}
