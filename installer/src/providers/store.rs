//! The one unpacked copy of each provider on a machine. Nothing enters it unverified.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use subsoil_config::{ProviderAddress, Version};
use subsoil_registry::Platform;
use subsoil_registry::http::{Http, shown};
use subsoil_registry::providers::Archive;

use super::digest::{self, Digests};
use super::installed::executable;
use super::lock_file::{LOCK_FILE, Locked};
use super::untrusted;
use crate::cache::{Bucket, Cache, Key};
use crate::failure::{Failure, Result};
use crate::fetcher::{Progress, Report};
use crate::listing;
use crate::unpack::{Format, unpack};

/// A version of a provider, and its entry in the lock file if that is for the same version.
pub(super) struct Wanted<'a> {
    pub address: &'a ProviderAddress,
    pub version: &'a Version,
    pub locked: Option<&'a Locked>,
}

/// A package that has passed every check.
#[derive(Debug, Clone)]
pub(super) struct Package {
    pub directory: PathBuf,
    pub executable: PathBuf,
    pub h1: String,
    pub attested: Attested,
    pub origin: Origin,
}

/// What the source said of a package.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Attested {
    /// For the lock file, besides `h1`.
    pub hashes: Vec<String>,
    pub signer: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Downloaded,
    /// In the cache already, or unpacked into it from a local archive.
    Cached,
    /// Left where it was found: in a mirror, in the plugin cache or in the root.
    InPlace,
}

/// The two hashes of an entry: of its files, and of the zip file that they came in.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Hashes {
    h1: String,
    zh: String,
}

pub(super) struct Store<'a> {
    /// Entries by `zh:` hash, and a record of [`Hashes`] under each of the two.
    packages: Bucket,
    /// What each source gave for a version, so that it need not be asked again.
    releases: Bucket,
    pub digests: Digests,
    http: &'a Http,
    /// Whether to ask the sources even so.
    refresh: bool,
    report: Report<'a>,
}

impl<'a> Store<'a> {
    pub fn new(cache: &Cache, http: &'a Http, refresh: bool, report: Report<'a>) -> Self {
        let (packages, releases) =
            (cache.bucket("providers", 1), cache.bucket("provider-releases", 1));
        Self { packages, releases, digests: Digests::new(cache), http, refresh, report }
    }

    /// A package that is unpacked already, outside the store.
    pub fn in_place(&self, directory: &Path, wanted: &Wanted) -> Result<Package> {
        let executable = wanted.executable_in(directory)?;
        let h1 = self.digests.h1(directory)?;
        wanted.check_lock(&[&h1])?;
        let (attested, origin) = (Attested::default(), Origin::InPlace);
        Ok(Package { directory: directory.to_owned(), executable, h1, attested, origin })
    }

    /// The package in a zip file on this machine.
    pub fn local_archive(&self, path: &Path, wanted: &Wanted) -> Result<Package> {
        let key = digest::identity(Path::new(""), &[std::path::absolute(path)?])?;
        self.remembered(key, wanted, || {
            let hashes = self.admit(&fs_err::File::open(path)?.into_file(), wanted, |_| Ok(()))?;
            Ok(Some((hashes, Attested::default(), Origin::Cached)))
        })?
        .ok_or_else(|| Failure::package(format!("{} has gone.", path.display())))
    }

    /// The package from the registry or mirror called `place`, which `locate` asks.
    pub fn remote(
        &self,
        place: &str,
        wanted: &Wanted,
        locate: impl FnOnce() -> Result<Option<Archive>>,
    ) -> Result<Option<Package>> {
        let release = format!("{} {} {}", wanted.address, wanted.version, Platform::current());
        self.remembered(Key::of([place, &release]), wanted, || {
            let Some(archive) = locate()? else { return Ok(None) };
            let known = archive.hashes.iter().find_map(|hash| self.find(hash));
            let (hashes, origin) = match known {
                Some(hashes) => (hashes, Origin::Cached),
                None => (self.download(&archive, wanted)?, Origin::Downloaded),
            };
            let mut attested = Attested { hashes: archive.vouched, signer: archive.signer };
            attested.hashes.extend(archive.hashes.into_iter().filter(|hash| *hash == hashes.zh));
            Ok(Some((hashes, attested, origin)))
        })
    }

    /// What `obtain` gave for `key` before, if that is whole and suits the lock file, or else what
    /// it gives now. Of several runs that want one release, one obtains it and the others wait.
    fn remembered(
        &self,
        key: Key,
        wanted: &Wanted,
        obtain: impl FnOnce() -> Result<Option<(Hashes, Attested, Origin)>>,
    ) -> Result<Option<Package>> {
        let recall = || {
            let (zh, attested): (String, _) = self.releases.read(key).filter(|_| !self.refresh)?;
            self.package(self.find(&zh)?, attested, Origin::Cached, wanted).ok()
        };
        if let Some(package) = recall() {
            return Ok(Some(package));
        }
        let _lock =
            self.releases.lock(Key::of([&*wanted.address.name, &wanted.version.to_string()]))?;
        if let Some(package) = recall() {
            return Ok(Some(package));
        }
        let Some((hashes, attested, origin)) = obtain()? else { return Ok(None) };
        self.releases.write(key, &(&hashes.zh, &attested))?;
        self.package(hashes, attested, origin, wanted).map(Some)
    }

    fn package(
        &self,
        Hashes { h1, zh }: Hashes,
        attested: Attested,
        origin: Origin,
        wanted: &Wanted,
    ) -> Result<Package> {
        wanted.check_lock(&[&h1, &zh])?;
        let entry = self.packages.get(Key::of([zh]));
        let directory = entry.ok_or_else(|| Failure::package("It has left the cache."))?.directory;
        let executable = wanted.executable_in(&directory)?;
        Ok(Package { directory, executable, h1, attested, origin })
    }

    /// The entry with this hash of either kind, unless it has been written to through a link.
    fn find(&self, hash: &str) -> Option<Hashes> {
        let hashes: Hashes = self.packages.read(Key::of([hash]))?;
        let entry = self.packages.get(Key::of([&hashes.zh]))?;
        (self.digests.h1(&entry.directory).ok()? == hashes.h1).then_some(hashes)
    }

    fn download(&self, archive: &Archive, wanted: &Wanted) -> Result<Hashes> {
        let mut file = self.packages.scratch_file()?;
        self.save(archive, &format!("{} {}", wanted.address, wanted.version), &mut file)?;
        self.admit(&file, wanted, |actual| verify(archive, actual))
    }

    /// Downloads an archive, as the transfer called `name`. Nothing is verified yet.
    pub fn save(&self, archive: &Archive, name: &str, file: &mut File) -> Result<()> {
        (self.report)(Progress::Began(name));
        let saved = self.http.get(&archive.url).save(file, |_, _| {});
        (self.report)(Progress::Ended(name));
        Ok(saved.map(drop)?)
    }

    /// Unpacks a zip file into an entry. `check` is given its `zh:` hash before, and both after.
    fn admit(
        &self,
        mut archive: &File,
        wanted: &Wanted,
        check: impl Fn(&[&String]) -> Result<()>,
    ) -> Result<Hashes> {
        let zh = digest::zh(archive)?;
        check(&[&zh])?;
        if let Some(hashes) = self.find(&zh) {
            return check(&[&hashes.h1, &zh]).map(|()| hashes);
        }
        let key = Key::of([&zh]);
        listing::remove(&self.packages.path(key))?;
        let entry = self.packages.get_or_build(key, |directory| {
            archive.rewind()?;
            unpack(archive, Format::Zip, directory)?;
            make_executable(&wanted.executable_in(directory)?)?;
            let h1 = self.digests.h1(directory)?;
            check(&[&h1, &zh]).and_then(|()| wanted.check_lock(&[&h1, &zh]))
        })?;
        let hashes = Hashes { h1: self.digests.h1(&entry.directory)?, zh };
        for hash in [&hashes.h1, &hashes.zh] {
            self.packages.write(Key::of([hash]), &hashes)?;
        }
        Ok(hashes)
    }
}

/// Checks the hashes that a download has against those that its source lists.
pub(super) fn verify(archive: &Archive, actual: &[&String]) -> Result<()> {
    // Until it is unpacked only the hash of the zip file is known.
    let undecided = actual.len() == 1 && archive.hashes.iter().any(|h| h.starts_with("h1:"));
    let listed = archive.hashes.iter().any(|hash| actual.contains(&hash));
    if archive.hashes.is_empty() || listed || undecided {
        return Ok(());
    }
    Err(untrusted(format!(
        "{} does not have the checksum that its source lists: {} instead of {}.",
        shown(&archive.url),
        actual[0],
        archive.hashes.join(" or "),
    )))
}

impl Wanted<'_> {
    fn executable_in(&self, directory: &Path) -> Result<PathBuf> {
        executable(directory, self.address).ok_or_else(|| {
            let name = &self.address.name;
            Failure::package(format!(
                "The package has no program called terraform-provider-{name}."
            ))
        })
    }

    pub fn check_lock(&self, hashes: &[&String]) -> Result<()> {
        if self.locked.is_none_or(|locked| locked.admits(hashes.iter().copied())) {
            return Ok(());
        }
        let (version, platform) = (self.version, Platform::current());
        Err(untrusted(format!(
            "The package of version {version} has the checksum {}, which is not in {LOCK_FILE}.",
            hashes[0]
        ))
        .with_help(format!(
            "If the lock file was written on another platform, add this one with the peers' \
             `providers lock -platform={platform}`. Otherwise the package has changed: find out \
             why before you remove its entry."
        )))
    }
}

/// Some archives were made where files have no such bit.
#[cfg_attr(not(unix), expect(unused_variables))]
fn make_executable(path: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}
