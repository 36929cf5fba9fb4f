//! A package's files, and the directories that addresses name within it.

use std::path::{Path, PathBuf};

use crate::cache::{Entry, Key};
use crate::codes;
use crate::failure::{Failure, Result, alternatives};
use crate::listing::{Item, Kind};

/// All the files that one address brings, ready to be read or copied. They must not be written to.
#[derive(Debug)]
pub struct Package {
    /// Packages with one key have the same contents.
    pub key: Key,
    pub directory: PathBuf,
    pub items: Vec<Item>,
    /// Whether this run had to transfer it.
    pub fetched: bool,
    /// For a package from git or Mercurial.
    pub commit: Option<String>,
}

impl Package {
    pub(crate) fn new(entry: Entry, fetched: bool) -> Self {
        let Entry { key, directory, items } = entry;
        Self { key, directory, items, fetched, commit: None }
    }

    pub(crate) fn at_commit(self, commit: git2::Oid) -> Self {
        Self { commit: Some(commit.to_string()), ..self }
    }

    /// One of its directories as a package of its own.
    pub(crate) fn crop(&self, pattern: &str) -> Result<Self> {
        let subdir = find_subdir(&self.directory, pattern)?;
        let directory = fs_err::canonicalize(self.directory.join(&subdir))?;
        Ok(Self {
            key: Key::of([self.key.to_string(), subdir]),
            items: crate::listing::list(&directory)?,
            directory,
            fetched: self.fetched,
            commit: self.commit.clone(),
        })
    }

    pub(crate) fn kind_of(&self, path: &Path) -> Option<&Kind> {
        self.items.iter().find(|item| item.path.as_os_str() == path).map(|item| &item.kind)
    }
}

/// The one directory under `root` that a `//SUBDIR` names, as a slash-separated path.
pub(crate) fn find_subdir(root: &Path, pattern: &str) -> Result<String> {
    let subdir =
        if root.join(pattern).is_dir() { pattern.to_owned() } else { expand(root, pattern)? };
    if !fs_err::canonicalize(root.join(&subdir))?.starts_with(fs_err::canonicalize(root)?) {
        return Err(Failure::package(format!(
            "The subdirectory \"{subdir}\" leads through a symlink out of the package."
        )));
    }
    Ok(subdir)
}

/// Follows a pattern one level at a time, so that a failure can say where it went wrong.
fn expand(root: &Path, pattern: &str) -> Result<String> {
    let mut matches = vec![String::new()];
    for part in pattern.split('/').filter(|part| *part != ".") {
        let glob = glob::Pattern::new(part).ok();
        let children: Vec<_> =
            matches.iter().flat_map(|parent| directories(root, parent)).collect();
        let fits =
            |name: &str| name == part || glob.as_ref().is_some_and(|glob| glob.matches(name));
        let fitting = children.iter().filter(|path| path.rsplit('/').next().is_some_and(fits));
        let next: Vec<_> = fitting.map(|path| format!("{path}/")).collect();
        if next.is_empty() {
            let names: Vec<_> = children.iter().map(String::as_str).collect();
            let wanted = format!("{}{part}", matches[0]);
            let detail = format!("The package has no directory \"{pattern}\".");
            return Err(Failure::new(codes::MODULE_NOT_FOUND, "No such subdirectory", detail)
                .with_help(alternatives(&wanted, "directories at that level", &names)));
        }
        matches = next;
    }
    let mut matches: Vec<_> = matches.iter().map(|path| path.trim_end_matches('/')).collect();
    if let [only] = matches[..] {
        return Ok(only.to_owned());
    }
    let count = matches.len();
    matches.truncate(8);
    let detail = format!("\"{pattern}\" matches {count} directories: {}.", matches.join(", "));
    Err(Failure::new(codes::MODULE_NOT_FOUND, "Ambiguous subdirectory", detail)
        .with_help("Write a pattern that matches exactly one."))
}

/// The directories in `parent`, which is empty or ends in a slash, in order.
fn directories(root: &Path, parent: &str) -> Vec<String> {
    let entries = root.join(parent).read_dir().into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| format!("{parent}{}", entry.file_name().to_string_lossy()))
        .collect();
    found.sort();
    found
}
