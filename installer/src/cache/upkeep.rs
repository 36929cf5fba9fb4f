//! Measures the cache and removes from it.
//!
//! Every run that uses the cache holds a shared lock on it, so removal waits until it is alone.
//! `SUBSOIL_CACHE_DIR` may name any directory, so only what is named like our own is touched.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Cache, open_in_use};
use crate::listing::{self, Kind};

/// How much a bucket holds, or how much was removed.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

impl Usage {
    fn add(&mut self, path: &Path) {
        let size =
            |item: &listing::Item| if let Kind::File { size } = item.kind { size } else { 0 };
        // Other runs may be at work, so what has gone counts as nothing.
        self.bytes += match listing::list(path) {
            Ok(items) => items.iter().map(size).sum(),
            Err(_) => path.symlink_metadata().map_or(0, |file| file.len()),
        };
        self.entries += usize::from(!is_leftover(path));
    }
}

impl Cache {
    /// What each bucket holds, by its name.
    pub fn usage(&self) -> io::Result<BTreeMap<String, Usage>> {
        let mut all = BTreeMap::<_, Usage>::new();
        for bucket in self.buckets()? {
            let name = bucket.file_name().unwrap_or_default().to_string_lossy().into_owned();
            for path in children(&bucket, is_ours)? {
                all.entry(name.clone()).or_default().add(&path);
            }
        }
        Ok(all)
    }

    /// Removes what killed runs have left, and whatever has not been used for `unused`; everything
    /// if that is zero. `waiting` is called if other runs have to end first.
    pub fn prune(&self, unused: Duration, waiting: impl FnOnce()) -> io::Result<Usage> {
        let mut removed = Usage::default();
        if self.buckets()?.is_empty() {
            return Ok(removed);
        }
        let _alone = self.wait_until_alone(waiting)?;
        let is_stale = |path: &PathBuf| {
            unused.is_zero() || last_use(path).elapsed().is_ok_and(|idle| idle >= unused)
        };
        for bucket in self.buckets()? {
            let (leftovers, mut entries): (Vec<_>, Vec<_>) =
                children(&bucket, is_ours)?.into_iter().partition(|path| is_leftover(path));
            entries.retain(is_stale);
            for path in leftovers.iter().chain(&entries) {
                removed.add(path);
                // Half an entry must not be found under its name, if this run is killed.
                let aside =
                    if is_leftover(path) { path.clone() } else { path.with_extension("draft") };
                fs_err::rename(path, &aside)?;
                listing::remove(&aside)?;
            }
            // It stays if anything is left in it.
            _ = std::fs::remove_dir(&bucket);
        }
        Ok(removed)
    }

    fn wait_until_alone(&self, waiting: impl FnOnce()) -> io::Result<File> {
        let file = open_in_use(&self.root)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                waiting();
                file.lock()?;
            }
            outcome => outcome?,
        }
        Ok(file)
    }

    fn buckets(&self) -> io::Result<Vec<PathBuf>> {
        let is_bucket = |name: &str| {
            name.rsplit_once("-v").is_some_and(|(_, version)| version.parse::<u32>().is_ok())
        };
        let mut buckets = children(&self.root, is_bucket)?;
        buckets.retain(|path| path.is_dir());
        Ok(buckets)
    }
}

fn children(directory: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
    let entries = match fs_err::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let entries = entries.iter().filter(|entry| entry.file_name().to_str().is_some_and(&wanted));
    Ok(entries.map(fs_err::DirEntry::path).collect())
}

fn is_ours(name: &str) -> bool {
    let (key, extension) = name.split_once('.').unwrap_or((name, ""));
    match extension {
        "" | "json" | "lock" | "draft" => key.len() == 32 && hex::decode(key).is_ok(),
        _ => name.starts_with(super::DRAFT_PREFIX),
    }
}

fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(super::DRAFT_PREFIX) || name.ends_with(".lock") || name.ends_with(".draft")
}

/// Reading an entry or a record renews its time, and fetching renews that of a repository's store.
fn last_use(path: &Path) -> SystemTime {
    let parts = children(path, |_| true).unwrap_or_else(|_| vec![path.to_owned()]);
    let times = parts.iter().filter_map(|part| part.symlink_metadata().ok()?.modified().ok());
    times.max().unwrap_or(SystemTime::UNIX_EPOCH)
}
