//! What functions need from the outside world.

use std::io;
use std::path::{Path, PathBuf};

/// The file system and the clock, as one evaluation sees them. A relative path is relative to the
/// working directory, which is normally the root module's.
pub trait Host {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// What is at `path`, following symbolic links.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    /// The names in a directory, in any order. Empty if it cannot be listed.
    fn list(&self, directory: &Path) -> Vec<String>;

    /// The absolute path of the working directory.
    fn working_directory(&self) -> PathBuf;

    fn home(&self) -> Option<PathBuf>;

    /// Whether `timestamp`, `uuid` and `bcrypt` really run, as in the console, or give unknowns.
    fn runs_impure(&self) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    /// A device, pipe or socket, which is never read.
    Other,
}
