//! The sources that are neither git repositories nor plain archives.
//!
//! Each asks its server what the address stands for now, and transfers that unless it is cached.

mod gcs;
mod hg;
mod objects;
mod oci;
mod s3;
mod signing;

use std::path::Path;
use std::sync::Arc;

use subsoil_config::source::Getter;

pub(crate) use self::objects::{Signers, Store};
use crate::cache::Key;
use crate::failure::Result;
use crate::fetcher::{Fetcher, Target};
use crate::package::Package;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    Objects(objects::Prefix),
    Oci(oci::Artifact),
    Hg(hg::Changeset),
}

/// What has to be fetched for an `s3::`, `gcs::`, `oci://` or `hg::` source.
pub(crate) fn target(getter: Getter, url: &str) -> Result<Target> {
    match getter {
        Getter::S3 => s3::target(url),
        Getter::Gcs => gcs::target(url),
        Getter::Oci => Ok(Target::Other(Address::Oci(oci::Artifact::parse(url)?))),
        _ => Ok(Target::Other(Address::Hg(hg::Changeset::parse(url)))),
    }
}

impl Address {
    pub fn fetch(&self, fetcher: &Fetcher) -> Result<Arc<Package>> {
        let package = match self {
            Self::Objects(prefix) => prefix.fetch(fetcher),
            Self::Oci(artifact) => artifact.fetch(fetcher),
            Self::Hg(changeset) => changeset.fetch(fetcher),
        };
        package.map(Arc::new)
    }
}

/// The package called `key`. If the cache lacks it, `transfer` fills a directory from `url`.
fn obtain(
    fetcher: &Fetcher,
    url: &str,
    key: Key,
    transfer: impl FnOnce(&Path) -> Result<()>,
) -> Result<Package> {
    let mut fetched = false;
    let entry = fetcher.packages.get_or_build(key, |directory| {
        let _task = fetcher.announce(url);
        fetched = true;
        transfer(directory)
    })?;
    Ok(Package::new(entry, fetched))
}
