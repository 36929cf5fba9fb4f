//! The hashes that lock files record. A provider can be a gigabyte, so each is worked out once.

use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
// Unlike the sha2 crate, ring is fast in unoptimised builds too.
use ring::digest::{Context, Digest, SHA256};

use crate::cache::{Bucket, Cache, Key};
use crate::listing::{self, Kind};

/// `h1:` hashes, remembered by the identity of the files. Hard links share an identity.
pub(super) struct Digests(Bucket);

impl Digests {
    pub fn new(cache: &Cache) -> Self {
        Self(cache.bucket("provider-hashes", 1))
    }

    /// The hash of an unpacked package: that of a list of its files and their hashes.
    pub fn h1(&self, directory: &Path) -> io::Result<String> {
        let files = files(directory)?;
        let key = identity(directory, &files)?;
        if let Some(known) = self.0.read(key) {
            return Ok(known);
        }
        // A cache that cannot be written costs time, not correctness.
        let _lock = self.0.lock(key);
        if let Some(known) = self.0.read(key) {
            return Ok(known);
        }
        let mut list = String::new();
        for name in &files {
            let hash = hex::encode(sha256(fs_err::File::open(directory.join(name))?)?);
            list += &format!("{hash}  {}\n", name.to_string_lossy().replace('\\', "/"));
        }
        let hash = format!("h1:{}", BASE64_STANDARD.encode(sha256(list.as_bytes())?));
        let _ = self.0.write(key, &hash);
        Ok(hash)
    }
}

/// The hash of a zip file, read from where it stands.
pub(super) fn zh(archive: impl Read) -> io::Result<String> {
    Ok(subsoil_registry::providers::zip_hash(&hex::encode(sha256(archive)?)))
}

/// The files of a package, in the byte order of their paths.
fn files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let items = listing::list(directory)?.into_iter().filter(|item| item.kind != Kind::Directory);
    let mut files: Vec<_> = items.map(|item| item.path).collect();
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

/// A key that changes when one of the files is written to, replaced or renamed.
pub(crate) fn identity(directory: &Path, files: &[PathBuf]) -> io::Result<Key> {
    let describe = |name: &PathBuf| {
        let path = directory.join(name);
        let file = fs_err::metadata(&path)?;
        let times = (file.modified()?, file.created().ok());
        Ok(format!("{name:?} {} {times:?} {}", file.len(), place(&path, &file)))
    };
    Ok(Key::of(files.iter().map(describe).collect::<io::Result<Vec<_>>>()?))
}

#[cfg(unix)]
fn place(_path: &Path, file: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}:{}", file.dev(), file.ino())
}

#[cfg(not(unix))]
fn place(path: &Path, _file: &Metadata) -> String {
    format!("{:?}", path.canonicalize())
}

fn sha256(mut input: impl Read) -> io::Result<Digest> {
    let (mut context, mut buffer) = (Context::new(&SHA256), vec![0; 256 << 10]);
    while let count @ 1.. = input.read(&mut buffer)? {
        context.update(&buffer[..count]);
    }
    Ok(context.finish())
}
