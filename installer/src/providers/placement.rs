//! Makes a package appear where the peers look for it, without another copy of its bytes.

use std::io;
use std::path::Path;

use super::Providers;
use super::store::{Origin, Package};
use crate::cache::Key;
use crate::listing::{self, Kind};

impl Providers<'_> {
    /// Puts `package` at `destination`, unless the same files are there.
    ///
    /// One from the cache is hard-linked, so that the root outlives the cache. Any other is
    /// symlinked, as the peers do.
    pub(super) fn place(&self, package: &Package, destination: &Path) -> io::Result<()> {
        let present = || self.store.digests.h1(destination).is_ok_and(|h1| h1 == package.h1);
        if present() {
            return Ok(());
        }
        // By type, version and platform alone, so that no lock is left behind for each root.
        let key = Key::of(destination.iter().rev().take(3).map(|part| part.as_encoded_bytes()));
        let _lock = self.cache.bucket("provider-places", 1).lock(key)?;
        if present() {
            return Ok(());
        }
        // The peers take this name for that of another platform, and pass it by.
        let draft = destination.with_extension("draft");
        listing::remove(&draft)?;
        fs_err::create_dir_all(destination.parent().unwrap_or(destination))?;
        let source = std::path::absolute(&package.directory)?;
        if package.origin != Origin::InPlace || listing::symlink(&source, &draft).is_err() {
            link_files(&source, &draft)?;
        }
        listing::remove(destination)?;
        fs_err::rename(draft, destination)
    }
}

fn link_files(source: &Path, destination: &Path) -> io::Result<()> {
    fs_err::create_dir(destination)?;
    for item in listing::list(source)? {
        let (from, to) = (source.join(&item.path), destination.join(&item.path));
        if item.kind == Kind::Directory {
            fs_err::create_dir(to)?;
        } else if std::fs::hard_link(&from, &to).is_err() {
            // Another file system.
            fs_err::copy(from, to)?;
        }
    }
    Ok(())
}
