//! Gives each call a private view of its whole package, without a full copy for each.
//!
//! Modules write into their own directories and read `../` files. So a call gets real copies of
//! the directories of its modules, and symlinks for the rest, into one copy for the whole root:
//!
//! ```text
//! modules/.packages/KEY/          the root's copy of a package
//! modules/net/.package         -> ../.packages/KEY
//! modules/net/README.md        -> .package/README.md
//! modules/net/modules/dns      -> ../.package/modules/dns
//! modules/net/modules/vpc/        the call's own directory
//! ```

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use subsoil_config::files;

use crate::listing::{self, Item, Kind};
use crate::package::Package;

/// The directory of the root's copies. No call's name starts with a dot.
const SHARED: &str = ".packages";
/// The one symlink through which a call reaches the root's copy.
const ANCHOR: &str = ".package";

/// Where the root's copy of a package is, among the modules.
pub(crate) fn shared_copy(package: &Package) -> PathBuf {
    Path::new(SHARED).join(package.key.to_string())
}

/// All such copies in a `modules` directory.
pub(crate) fn shared_copies(modules: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = modules.join(SHARED).read_dir().into_iter().flatten().flatten();
    entries.map(|entry| Path::new(SHARED).join(entry.file_name()))
}

/// The copy that the call installed at `directory` uses, if it uses one.
pub(crate) fn shared_copy_of(directory: &Path) -> Option<PathBuf> {
    let target = directory.join(ANCHOR).read_link().ok()?;
    Some(target.strip_prefix("..").ok().filter(|name| name.starts_with(SHARED))?.to_owned())
}

/// The way to that copy.
pub(crate) fn anchor(directory: &Path) -> Option<PathBuf> {
    shared_copy_of(directory).map(|_| directory.join(ANCHOR))
}

/// Whether an item of a call that uses the root's copy is only a way into that.
pub(crate) fn is_shared(item: &Item) -> bool {
    let Kind::Symlink { target } = &item.kind else { return false };
    item.path == Path::new(ANCHOR) || *target == way_to_shared(&item.path)
}

fn way_to_shared(path: &Path) -> PathBuf {
    path.iter().skip(1).map(|_| "..").collect::<PathBuf>().join(ANCHOR).join(path)
}

/// Whether the call installed at `directory` uses a copy that has been deleted.
pub(crate) fn has_lost_package(directory: &Path) -> bool {
    shared_copy_of(directory).is_some() && !directory.join(ANCHOR).exists()
}

/// The paths that a call must own, given the directories of its modules. `None` if that is the
/// whole package.
pub(crate) fn private_paths(package: &Package, modules: Vec<PathBuf>) -> Option<Vec<PathBuf>> {
    let mut private = modules;
    let is_directory = |path: &PathBuf| package.kind_of(path) == Some(&Kind::Directory);
    if !private.iter().all(is_directory) || package.kind_of(Path::new(ANCHOR)).is_some() {
        return None;
    }
    // A write can go through a symlink, so the call must own its target too.
    let mut targets = Vec::new();
    for item in &package.items {
        if let Kind::Symlink { target } = &item.kind
            && is_within(&item.path, &private)
        {
            let target = files::join(item.path.parent()?, target);
            match package.kind_of(&target)? {
                _ if is_within(&target, &private) => {}
                Kind::File { .. } => targets.push(target),
                Kind::Directory | Kind::Symlink { .. } => return None,
            }
        }
    }
    private.extend(targets);
    Some(private)
}

fn is_within(path: &Path, directories: &[PathBuf]) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    // Much quicker than comparing components, and both sides are clean.
    directories.iter().any(|directory| {
        let rest = bytes.strip_prefix(directory.as_os_str().as_encoded_bytes());
        rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    })
}

/// Copies all of a package to the new directory `to`.
pub(crate) fn copy_whole(package: &Package, to: &Path) -> io::Result<()> {
    fs_err::create_dir_all(to)?;
    copy(package, package.items.iter().collect(), to)
}

/// Makes the new directory `to` hold copies of the `private` paths, and symlinks for the rest.
pub(crate) fn copy_sparse(package: &Package, private: &[PathBuf], to: &Path) -> io::Result<()> {
    let above: HashSet<_> =
        private.iter().flat_map(|path| path.ancestors().skip(1)).map(Path::as_os_str).collect();
    let (real, others): (Vec<_>, Vec<_>) = package
        .items
        .iter()
        .partition(|item| is_within(&item.path, private) || above.contains(item.path.as_os_str()));
    fs_err::create_dir(to)?;
    listing::symlink(&Path::new("..").join(shared_copy(package)), &to.join(ANCHOR))?;
    copy(package, real, to)?;
    for item in others {
        if item.path.parent().is_some_and(|parent| above.contains(parent.as_os_str())) {
            listing::symlink(&way_to_shared(&item.path), &to.join(&item.path))?;
        }
    }
    Ok(())
}

/// Whether symlinks can be made in `directory`.
pub(crate) fn can_link(directory: &Path) -> bool {
    let probe = directory.join(ANCHOR);
    cfg!(unix)
        && listing::symlink(Path::new("."), &probe).and_then(|()| listing::remove(&probe)).is_ok()
}

fn copy(package: &Package, items: Vec<&Item>, to: &Path) -> io::Result<()> {
    let (directories, others): (Vec<_>, Vec<_>) =
        items.into_iter().partition(|item| item.kind == Kind::Directory);
    for directory in directories {
        fs_err::create_dir(to.join(&directory.path))?;
    }
    others.into_par_iter().with_min_len(16).try_for_each(|item| {
        let path = to.join(&item.path);
        match &item.kind {
            Kind::Symlink { target } => listing::symlink(target, &path),
            _ => reflink_copy::reflink_or_copy(package.directory.join(&item.path), &path)
                .map(drop)
                .map_err(|error| {
                    io::Error::new(
                        error.kind(),
                        format!("cannot write {}: {error}", path.display()),
                    )
                }),
        }
    })
}
