//! The files as a git revision has them, read from the repository with no checkout.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use git2::{FileMode, ObjectType, Oid, Repository};
use subsoil_config::files::{self, Disk, Entry, Files};
use subsoil_lint::codes::UNKNOWN_REVISION;
use subsoil_syntax::Diagnostic;

/// As many symbolic links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// What git does not keep is read from the disk: all that is outside the work tree or ignored, and
/// installed packages.
pub struct Revision {
    repository: Mutex<Repository>,
    tree: Oid,
    top: PathBuf,
    here: PathBuf,
    packages: Vec<PathBuf>,
}

enum Found {
    OnDisk,
    Directory(Oid),
    File(Oid),
}

impl Revision {
    /// `packages` are the directories that modules are installed or cached in.
    pub fn open(name: &str, packages: &[PathBuf]) -> Result<Self, Diagnostic> {
        let outside = |reason: &str| {
            Diagnostic::error(UNKNOWN_REVISION, "This directory is not in a git work tree")
                .with_detail(format!("`diff` compares it with a revision, but {reason}."))
        };
        let here = Disk.canonical(Path::new(".")).map_err(|error| outside(&error.to_string()))?;
        let repository = Repository::discover(&here).map_err(|error| outside(error.message()))?;
        let top = repository.workdir().and_then(|top| top.canonicalize().ok());
        let top = top.ok_or_else(|| outside("the repository is bare"))?;
        let tree = repository
            .revparse_single(name)
            .and_then(|found| Ok(found.peel_to_commit()?.tree_id()));
        let tree = tree.map_err(|_| {
            Diagnostic::error(UNKNOWN_REVISION, format!("The repository has no revision `{name}`"))
                .with_help("Name a branch, a tag or a commit. In CI, fetch the history first.")
        })?;
        let packages = packages.iter().map(|dir| files::join(&here, dir)).collect();
        Ok(Self { repository: Mutex::new(repository), tree, top, here, packages })
    }

    fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is at `path`, and its absolute form with the revision's symbolic links resolved.
    fn find(&self, path: &Path) -> io::Result<(PathBuf, Found)> {
        let (repository, mut path) = (self.repository(), files::join(&self.here, path));
        'links: for _ in 0..MOST_LINKS {
            let is_package = self
                .packages
                .iter()
                .any(|dir| path.starts_with(dir) && !self.here.starts_with(dir));
            let inside = path.strip_prefix(&self.top).ok().filter(|_| !is_package);
            let Some(inside) = inside.map(Path::to_owned) else { return Ok((path, Found::OnDisk)) };
            let (mut found, mut at) = (Found::Directory(self.tree), self.top.clone());
            let mut parts = inside.components();
            while let Some(Component::Normal(name)) = parts.next() {
                let Found::Directory(tree) = found else {
                    return Err(io::ErrorKind::NotADirectory.into());
                };
                let tree = repository.find_tree(tree).map_err(failure)?;
                let Some(entry) = tree.get_name_bytes(name.as_encoded_bytes()) else {
                    return match name == ".git" || repository.is_path_ignored(&inside) == Ok(true) {
                        true => Ok((path, Found::OnDisk)),
                        false => Err(io::Error::new(
                            io::ErrorKind::NotFound,
                            "the revision does not have it",
                        )),
                    };
                };
                if entry.filemode() == i32::from(FileMode::Link) {
                    let link = repository.find_blob(entry.id()).map_err(failure)?;
                    let target = files::join(&at, &*String::from_utf8_lossy(link.content()));
                    path = files::join(&target, parts.as_path());
                    continue 'links;
                }
                at.push(name);
                found = match entry.kind() {
                    Some(ObjectType::Tree) => Found::Directory(entry.id()),
                    Some(ObjectType::Commit) => {
                        Found::Directory(submodule(&repository, &at, entry.id()).map_err(failure)?)
                    }
                    _ => Found::File(entry.id()),
                };
            }
            return Ok((path, found));
        }
        Err(io::Error::other("its symbolic links form a cycle"))
    }
}

/// The tree of a submodule's commit, made readable through `repository` for this run.
fn submodule(repository: &Repository, dir: &Path, commit: Oid) -> Result<Oid, git2::Error> {
    let inner = Repository::open(dir)?;
    repository.odb()?.add_disk_alternate(&inner.path().join("objects").to_string_lossy())?;
    Ok(inner.find_commit(commit)?.tree_id())
}

fn failure(error: git2::Error) -> io::Error {
    io::Error::other(error.message().to_owned())
}

impl Files for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.find(path)? {
            (path, Found::OnDisk) => Disk.read(&path),
            (_, Found::Directory(_)) => Err(io::ErrorKind::IsADirectory.into()),
            (_, Found::File(id)) => {
                let repository = self.repository();
                let (size, _) =
                    repository.odb().and_then(|odb| odb.read_header(id)).map_err(failure)?;
                files::check_size(size as u64)?;
                Ok(repository.find_blob(id).map_err(failure)?.content().to_owned())
            }
        }
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let id = match self.find(dir)? {
            (path, Found::OnDisk) => return Disk.list(&path),
            (_, Found::File(_)) => return Err(io::ErrorKind::NotADirectory.into()),
            (_, Found::Directory(id)) => id,
        };
        let repository = self.repository();
        let tree = repository.find_tree(id).map_err(failure)?;
        let names =
            tree.iter().map(|entry| String::from_utf8_lossy(entry.name_bytes()).into_owned());
        let mut names = std::collections::BTreeSet::from_iter(names);
        drop(tree);
        drop(repository);
        // Variable files are often ignored, and they apply to both sides.
        let on_disk = Disk.list(dir).unwrap_or_default().into_iter();
        names.extend(
            on_disk.map(|entry| entry.name).filter(|name| self.find(&dir.join(name)).is_ok()),
        );
        let entry =
            |name: String| Entry { is_dir: self.is_dir(&dir.join(&name)).unwrap_or(false), name };
        Ok(names.into_iter().map(entry).collect())
    }

    fn is_dir(&self, path: &Path) -> io::Result<bool> {
        match self.find(path)? {
            (path, Found::OnDisk) => Disk.is_dir(&path),
            (_, found) => Ok(matches!(found, Found::Directory(_))),
        }
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        match self.find(path)? {
            (path, Found::OnDisk) => Disk.canonical(&path),
            (path, _) => Ok(path),
        }
    }
}
