//! Turns a commit into the files that `git checkout` would give.
//!
//! Most files are a blob's bytes as they are. Those are written directly, on all cores, and only
//! once for all commits of a run. Whatever git might convert, and any submodule, is left to `git`.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use git2::{FileMode, Odb, Oid, Repository};
use rayon::prelude::*;

use super::transport::Transport;
use super::{Store, Trouble};
use crate::cache::{Bucket, Key};
use crate::failure::{Failure, Result};
use crate::listing;
use crate::package::Package;
use crate::unpack::{check_limits, create_file};

/// A file, symlink, directory or submodule of a commit.
struct Node {
    path: PathBuf,
    id: Oid,
    mode: i32,
}

impl Node {
    fn is(&self, mode: FileMode) -> bool {
        self.mode == i32::from(mode)
    }
}

/// The checkouts of one repository.
pub(super) struct Checkouts<'a> {
    transport: &'a Transport<'a>,
    /// Where a blob already is. Entries are never edited, so they can share a file.
    written: HashMap<(Oid, i32), PathBuf>,
}

impl<'a> Checkouts<'a> {
    pub fn new(transport: &'a Transport<'a>) -> Self {
        Self { transport, written: HashMap::new() }
    }

    pub fn check_out(
        &mut self,
        packages: &Bucket,
        key: Key,
        store: &Store,
        commit: Oid,
    ) -> Result<Package, Trouble> {
        let mut plain = None;
        let entry = packages.get_or_build(key, |directory| {
            self.write(store, commit, directory).map(|nodes| plain = Some(nodes))
        })?;
        let built = plain.is_some();
        let places = plain.into_iter().flatten();
        self.written
            .extend(places.map(|node| ((node.id, node.mode), entry.directory.join(node.path))));
        Ok(Package::new(entry, built))
    }

    /// Returns the files that hold nothing but their blob.
    fn write(&self, store: &Store, commit: Oid, directory: &Path) -> Result<Vec<Node>, Trouble> {
        let objects = store.repository.odb()?;
        let nodes = walk(&store.repository, commit)?;
        let size = |node: &Node| objects.read_header(node.id).map_or(0, |(size, _)| size as u64);
        check_limits(nodes.len(), nodes.iter().map(size).sum())?;

        let mut attributes = String::new();
        for node in nodes.iter().filter(|node| node.path.ends_with(".gitattributes")) {
            attributes += &String::from_utf8_lossy(objects.read(node.id)?.data());
            attributes.push('\n');
        }
        let mentions = |words: &[&str]| words.iter().any(|word| attributes.contains(word));
        let submodules: Vec<_> = nodes.iter().filter(|node| node.is(FileMode::Commit)).collect();
        if self.transport.settings.may_convert_any_file()
            || mentions(&["filter", "crlf", "working-tree-encoding"])
            || !submodules.is_empty()
        {
            let work_tree = WorkTree::new(self.transport, store, directory)?;
            work_tree.run(&["checkout", "--quiet", "--detach", &commit.to_string()])?;
            if !submodules.is_empty() && directory.join(".gitmodules").exists() {
                work_tree.add_submodules()?;
            }
            return Ok(Vec::new());
        }

        let (directories, others): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|node| node.is(FileMode::Tree));
        for node in directories {
            fs_err::create_dir(directory.join(node.path))?;
        }
        let has_ident = mentions(&["ident"]);
        let written =
            others.par_iter().map(|node| self.write_blob(&objects, node, directory, has_ident));
        let written = written.collect::<Result<Vec<_>, _>>()?;
        if written.contains(&false) {
            // Only the files that are still missing are written.
            let work_tree = WorkTree::new(self.transport, store, directory)?;
            work_tree.run(&["read-tree", &commit.to_string()])?;
            work_tree.run(&["checkout-index", "--all", "--quiet"]).or_else(|trouble| {
                // It exits with 1 because the others exist.
                let complete =
                    others.iter().all(|node| directory.join(&node.path).symlink_metadata().is_ok());
                if complete { Ok(()) } else { Err(trouble) }
            })?;
        }
        let plain = others.into_iter().zip(written).filter(|(_, written)| *written);
        Ok(plain.map(|(node, _)| node).collect())
    }

    /// Returns false, having written nothing, if the `ident` attribute might change the file.
    fn write_blob(
        &self,
        objects: &Odb,
        node: &Node,
        directory: &Path,
        has_ident: bool,
    ) -> Result<bool, Trouble> {
        let path = directory.join(&node.path);
        if let Some(twin) = self.written.get(&(node.id, node.mode))
            && std::fs::hard_link(twin, &path).is_ok()
        {
            return Ok(true);
        }
        let blob = objects.read(node.id)?;
        if node.is(FileMode::Link) {
            listing::symlink(&bytes_to_path(blob.data()), &path)?;
        } else if has_ident && memchr::memmem::find(blob.data(), b"$Id").is_some() {
            return Ok(false);
        } else {
            create_file(&path, node.is(FileMode::BlobExecutable))?.write_all(blob.data())?;
        }
        Ok(true)
    }
}

/// Everything in a commit, each directory before its contents.
fn walk(repository: &Repository, commit: Oid) -> Result<Vec<Node>, Trouble> {
    let mut nodes = Vec::new();
    let mut pending = vec![(PathBuf::new(), repository.find_commit(commit)?.tree_id())];
    while let Some((parent, tree)) = pending.pop() {
        for entry in &repository.find_tree(tree)? {
            let name = entry.name_bytes();
            let path = parent.join(bytes_to_path(name));
            if matches!(name, b"." | b"..")
                || name.eq_ignore_ascii_case(b".git")
                || name.contains(&b'/')
            {
                let detail =
                    format!("The entry \"{}\" is not allowed in a checkout.", path.display());
                return Err(Failure::package(detail).into());
            }
            let node = Node { path, id: entry.id(), mode: entry.filemode() };
            if node.is(FileMode::Tree) {
                pending.push((node.path.clone(), node.id));
            }
            nodes.push(node);
        }
        check_limits(nodes.len(), 0)?;
    }
    Ok(nodes)
}

fn bytes_to_path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// A directory that `git` writes into, through a passing repository that borrows a store's objects.
/// That repository knows the URL, for LFS and for submodules, so it lives outside the cache.
struct WorkTree<'a> {
    transport: &'a Transport<'a>,
    git_dir: tempfile::TempDir,
    directory: &'a Path,
}

impl<'a> WorkTree<'a> {
    fn new(transport: &'a Transport, store: &Store, directory: &'a Path) -> Result<Self, Trouble> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let git_dir = builder.tempdir()?;
        let mut options = git2::RepositoryInitOptions::new();
        let repository =
            Repository::init_opts(&git_dir, options.bare(true).external_template(false))?;
        let mut config = repository.config()?;
        config.set_bool("core.bare", false)?;
        config.set_str("remote.origin.url", &transport.remote.url)?;
        let objects = store.path.join("objects");
        let alternates = git_dir.path().join("objects/info/alternates");
        fs_err::write(alternates, objects.as_os_str().as_encoded_bytes())?;
        if store.repository.is_shallow() {
            fs_err::copy(store.path.join("shallow"), git_dir.path().join("shallow"))?;
        }
        Ok(Self { transport, git_dir, directory })
    }

    fn run(&self, args: &[&str]) -> Result<(), Trouble> {
        let mut command = self.transport.settings.git(&self.git_dir);
        command.env("GIT_WORK_TREE", self.directory).current_dir(self.directory).args(args);
        self.transport.run(&mut command).map(drop).map_err(|error| self.transport.trouble(&error))
    }

    fn add_submodules(&self) -> Result<(), Trouble> {
        let update = ["submodule", "--quiet", "update", "--init", "--recursive", "--jobs=4"];
        if let Err(trouble) = self.run(&[&update[..], &["--depth=1"]].concat()) {
            // Some servers give out nothing but whole branches and tags.
            self.run(&["submodule", "--quiet", "deinit", "--all", "--force"]).or(Err(trouble))?;
            listing::remove(&self.git_dir.path().join("modules"))?;
            self.run(&update)?;
        }
        let items = listing::list(self.directory)?;
        for item in items.iter().filter(|item| item.path.ends_with(".git")) {
            listing::remove(&self.directory.join(&item.path))?;
        }
        Ok(())
    }
}
