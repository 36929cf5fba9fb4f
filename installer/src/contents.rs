//! The hash of a package's contents, the same in the cache, in a root and on every platform.
//!
//! So it covers each file's path and bytes, or a symlink's target, but not modes, empty
//! directories, `.git`, or the line endings of text, which git converts on some machines.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{Context, SHA256, SHA256_OUTPUT_LEN};

use crate::listing::{self, Item, Kind};
use crate::manifest::Record;
use crate::package::Package;
use crate::{layout, parallel};

const SCHEME: &str = "m1:";
/// Files are read in pieces of this size. A larger one is not taken for text.
const PIECE: u64 = 16 << 20;

/// The digest of each file, by its slash-separated path.
pub(crate) struct Digests(BTreeMap<String, Vec<u8>>);

pub(crate) fn is_hash(text: &str) -> bool {
    let digest = text.strip_prefix(SCHEME).and_then(|digest| BASE64_STANDARD.decode(digest).ok());
    digest.is_some_and(|digest| digest.len() == SHA256_OUTPUT_LEN)
}

impl Digests {
    pub fn of_package(package: &Package) -> io::Result<Self> {
        Self::of(package.items.iter().map(|item| (package.directory.as_path(), item)))
    }

    /// Of the package as the call installed at `directory` sees it.
    pub fn of_installed(directory: &Path) -> io::Result<Self> {
        let own = listing::list(directory)?;
        let Some(anchor) = layout::anchor(directory) else {
            return Self::of(own.iter().map(|item| (directory, item)));
        };
        let (links, own): (Vec<_>, Vec<_>) = own.iter().partition(|item| layout::is_shared(item));
        let links = BTreeSet::from_iter(links.iter().map(|item| item.path.as_path()));
        let shared = listing::list(&anchor)?;
        let seen = shared.iter().filter(|item| item.path.ancestors().any(|up| links.contains(up)));
        let own = own.into_iter().map(|item| (directory, item));
        Self::of(own.chain(seen.map(|item| (anchor.as_path(), item))))
    }

    fn of<'a>(items: impl Iterator<Item = (&'a Path, &'a Item)>) -> io::Result<Self> {
        let files = Vec::from_iter(items.filter(|(_, item)| {
            item.kind != Kind::Directory && !item.path.iter().any(|part| part == ".git")
        }));
        let digest = |(top, item): &(&Path, &Item)| {
            let digest = match &item.kind {
                Kind::Symlink { target } => digest(Record::spell(target).as_bytes(), 0),
                Kind::File { size } => digest(fs_err::File::open(top.join(&item.path))?, *size),
                Kind::Directory => unreachable!("directories were left out"),
            };
            Ok((Record::spell(&item.path), digest?))
        };
        let batches = parallel::map(&Vec::from_iter(files.chunks(128)), |batch| {
            Vec::from_iter(batch.iter().map(digest))
        });
        batches.into_iter().flatten().collect::<io::Result<_>>().map(Self)
    }

    pub fn hash(&self) -> String {
        let mut context = Context::new(&SHA256);
        for (path, digest) in &self.0 {
            context.update(&[path.as_bytes(), b"\0", digest].concat());
        }
        format!("{SCHEME}{}", BASE64_STANDARD.encode(context.finish()))
    }

    /// Each path that differs from `original`, and what was done to it.
    pub fn changes_from(&self, original: &Self) -> Vec<(PathBuf, &'static str)> {
        let change = |path: &String| match (original.0.get(path), self.0.get(path)) {
            (before, after) if before == after => None,
            (None, _) => Some((path.into(), "added")),
            (_, None) => Some((path.into(), "deleted")),
            _ => Some((path.into(), "edited")),
        };
        let paths = BTreeSet::from_iter(self.0.keys().chain(original.0.keys()));
        paths.into_iter().filter_map(change).collect()
    }
}

fn digest(mut input: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut context = Context::new(&SHA256);
    let mut piece = Vec::with_capacity(size.min(PIECE) as usize + 1);
    while input.by_ref().take(PIECE).read_to_end(&mut piece)? > 0 {
        let mut start = 0;
        if size <= PIECE && memchr::memchr(0, &piece).is_none() {
            for at in memchr::memchr_iter(b'\r', &piece) {
                if piece.get(at + 1) == Some(&b'\n') {
                    context.update(&piece[start..at]);
                    start = at + 1;
                }
            }
        }
        context.update(&piece[start..]);
        piece.clear();
    }
    Ok(context.finish().as_ref().to_vec())
}
