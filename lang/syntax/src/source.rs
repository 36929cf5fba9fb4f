//! Source files, and ranges within them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use unicode_segmentation::UnicodeSegmentation;

use crate::Edit;

/// Names a path in one [`Sources`]. It stays the same when the file's text changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// A line and a column, both from 1. Columns count grapheme clusters, as in Terraform.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// One version of a file's contents.
#[derive(Debug)]
pub struct SourceFile {
    id: FileId,
    path: PathBuf,
    text: String,
    /// The bytes as read, where they are not UTF-8. HCL allows that in comments.
    undecoded: Option<Vec<u8>>,
    line_starts: OnceLock<Vec<u32>>,
    concealed: Mutex<BTreeSet<Span>>,
}

impl SourceFile {
    /// Stands in `text` for a byte that is not UTF-8. It is one byte wide, so offsets hold.
    const UNDECODED: char = '\x1a';

    pub(crate) fn new(id: FileId, path: PathBuf, bytes: Vec<u8>) -> Self {
        let (text, undecoded) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => {
                let bytes = error.into_bytes();
                let mut text = String::with_capacity(bytes.len());
                for chunk in bytes.utf8_chunks() {
                    text.push_str(chunk.valid());
                    text.extend(chunk.invalid().iter().map(|_| Self::UNDECODED));
                }
                (text, Some(bytes))
            }
        };
        Self {
            id,
            path,
            text,
            undecoded,
            line_starts: OnceLock::new(),
            concealed: Mutex::default(),
        }
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the name says that the file is in JSON syntax.
    pub fn is_json(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
    }

    /// The contents, at the same offsets as [`Self::bytes`].
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The contents exactly as read. Anything that rewrites a file starts from these.
    pub fn bytes(&self) -> &[u8] {
        self.undecoded.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// The text under `span`. Empty if the span belongs to another version of the file.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The version of this file that `edits` make. They may come in any order, but not overlap.
    pub fn edited<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| edit.span);
        let (mut bytes, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for Edit { span, replacement } in edits {
            bytes.extend_from_slice(&self.bytes()[copied..span.range().start]);
            bytes.extend_from_slice(replacement.as_bytes());
            copied = span.range().end;
        }
        bytes.extend_from_slice(&self.bytes()[copied..]);
        Self::new(self.id, self.path.clone(), bytes)
    }

    /// Records that `span` spells out a sensitive value, which quotations of the file must hide.
    pub fn conceal(&self, span: Span) {
        self.concealed.lock().unwrap_or_else(PoisonError::into_inner).insert(span);
    }

    pub fn concealed(&self) -> BTreeSet<Span> {
        self.concealed.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The offset at which each line starts.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }

    /// The line, from 1, that holds `offset`.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The range of a line, without its line ending or a leading byte order mark.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts[line - 1] as usize;
        let end = starts.get(line).map_or(self.text.len(), |&next| next as usize);
        let text = self.text[start..end].trim_end_matches(['\n', '\r']);
        let end = start + text.len();
        match text.strip_prefix('\u{feff}') {
            Some(rest) if line == 1 => end - rest.len()..end,
            _ => start..end,
        }
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let before = self.text.get(self.line_range(line).start..offset as usize);
        Position { line, column: before.unwrap_or_default().graphemes(true).count() + 1 }
    }
}

/// The current version of every file that has been read. Shared between threads.
#[derive(Debug, Default)]
pub struct Sources(RwLock<Table>);

#[derive(Debug, Default)]
struct Table {
    ids: HashMap<PathBuf, FileId>,
    files: Vec<Arc<SourceFile>>,
}

impl Sources {
    /// Records the contents of `path`, replacing any earlier version.
    pub fn add(&self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Arc<SourceFile> {
        let mut file = SourceFile::new(FileId::default(), path.into(), bytes.into());
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let next = FileId(table.files.len() as u32);
        file.id = *table.ids.entry(file.path.clone()).or_insert(next);
        let file = Arc::new(file);
        match table.files.get_mut(file.id.0 as usize) {
            Some(slot) => *slot = file.clone(),
            None => table.files.push(file.clone()),
        }
        file
    }

    /// # Panics
    /// If `id` came from another `Sources`.
    pub fn get(&self, id: FileId) -> Arc<SourceFile> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).files[id.0 as usize].clone()
    }

    pub fn find(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let table = self.0.read().unwrap_or_else(PoisonError::into_inner);
        table.ids.get(path).map(|id| table.files[id.0 as usize].clone())
    }

    /// The text under `span`.
    pub fn text(&self, span: Span) -> String {
        self.get(span.file).slice(span).to_owned()
    }
}

/// Text to parse: a whole file, or a decoded JSON string that holds native syntax.
pub(crate) struct Excerpt<'a> {
    pub file: &'a SourceFile,
    pub text: &'a str,
    /// Pairs of offsets in `text` and in the file, from which the two advance together.
    /// Empty for a whole file.
    pub anchors: Vec<(usize, usize)>,
}

impl<'a> Excerpt<'a> {
    pub fn whole(file: &'a SourceFile) -> Self {
        Self { file, text: file.text(), anchors: Vec::new() }
    }

    /// Where a range of `text` lies in the file.
    #[inline]
    pub fn span(&self, range: Range<usize>) -> Span {
        self.file.span(self.translate(range, |pair| pair))
    }

    #[inline]
    pub fn slice(&self, span: Span) -> &'a str {
        let range = self.translate(span.range(), |(text, file)| (file, text));
        self.text.get(range).unwrap_or_default()
    }

    #[inline]
    fn translate(
        &self,
        range: Range<usize>,
        direction: fn((usize, usize)) -> (usize, usize),
    ) -> Range<usize> {
        if self.anchors.is_empty() {
            return range;
        }
        let translate = |offset| {
            let after = self.anchors.partition_point(|&pair| direction(pair).0 <= offset);
            let (from, to) = direction(self.anchors[after.saturating_sub(1)]);
            (offset + to).saturating_sub(from)
        };
        translate(range.start)..translate(range.end)
    }

    /// The first byte in `range` that is not UTF-8. The peers let JSON strings hold any.
    pub fn first_undecoded(&self, mut range: Range<usize>) -> Option<Span> {
        let bytes = self.file.undecoded.as_ref().filter(|_| self.anchors.is_empty())?;
        let at = range.find(|&at| bytes[at] != self.text.as_bytes()[at])?;
        Some(self.span(at..at + 1))
    }
}
