//! The one way in which the language crates reach files. The editor puts unsaved text behind it.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// The largest file that is read.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

pub trait Files: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The entries of a directory, in byte order of their names.
    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>>;

    /// Whether `path` is a directory, following symbolic links. Fails if nothing is there.
    fn is_dir(&self, path: &Path) -> io::Result<bool>;

    /// The absolute path with symbolic links resolved.
    fn canonical(&self, path: &Path) -> io::Result<PathBuf>;
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    /// Also true for a symbolic link to a directory.
    pub is_dir: bool,
}

/// The real file system.
#[derive(Debug, Clone, Copy)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Asked before opening, since opening a named pipe would wait for a writer.
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        check_size(metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        std::fs::File::open(path)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let entry = |entry: io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_dir = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            Ok(Entry { name: entry.file_name().to_string_lossy().into_owned(), is_dir })
        };
        let mut entries = std::fs::read_dir(dir)?.map(entry).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        Ok(entries)
    }

    fn is_dir(&self, path: &Path) -> io::Result<bool> {
        Ok(std::fs::metadata(path)?.is_dir())
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        std::fs::canonicalize(path)
    }
}

/// Refuses an input of more than [`MAX_FILE_SIZE`] bytes.
pub fn check_size(size: u64) -> io::Result<()> {
    if size <= MAX_FILE_SIZE {
        return Ok(());
    }
    let reason = format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, reason))
}

/// `base` joined with `path`, with `.` and `..` resolved without looking at the disk.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in base.join(path).components() {
        match (component, joined.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = joined.pop(),
            _ => joined.push(component),
        }
    }
    if joined.as_os_str().is_empty() { ".".into() } else { joined }
}

/// The way from the directory `base` to `path`. Both are clean, and both absolute or both not.
pub fn relative(base: &Path, path: &Path) -> PathBuf {
    let parts = |path| Path::components(path).filter(|part| *part != Component::CurDir);
    let shared = parts(base).zip(parts(path)).take_while(|(left, right)| left == right).count();
    let up = parts(base).skip(shared).map(|_| Component::ParentDir);
    join(Path::new(""), up.chain(parts(path).skip(shared)).collect::<PathBuf>())
}

/// `dir` and each directory above it, spelt from where `dir` is.
pub fn upwards(files: &dyn Files, dir: &Path) -> Vec<PathBuf> {
    let depth = files.canonical(dir).map_or(1, |real| real.components().count());
    std::iter::successors(Some(dir.to_owned()), |dir| Some(join(dir, ".."))).take(depth).collect()
}
