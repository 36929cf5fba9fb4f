//! Applies safe fixes in memory, round after round, until none is left.

mod dependents;
pub(crate) mod edits;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use subsoil_analysis::Workspace;
use subsoil_config::files::{Entry, Files};
use subsoil_syntax::{Diagnostic, FileId, Fix, SourceFile, Span, format};

use crate::codes::UNFORMATTED;
use crate::rules::terraform_unused_declarations;
use dependents::Dependents;

/// One fix can lead to the next, as when a local value goes and leaves another unused.
const MOST_ROUNDS: usize = 32;

/// Findings, with the versions of the files that they were made in.
pub struct Round {
    pub workspace: Workspace,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Change {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

pub struct Fixed {
    /// The findings that each round resolved.
    pub resolved: Vec<Round>,
    /// What is still found with all changes made.
    pub remaining: Round,
    pub changes: BTreeMap<PathBuf, Change>,
}

/// Fixes what `find` reports in the files that it is given, and writes nothing.
///
/// Findings also arise in installed packages, which `may_change` must refuse. `project` lists
/// the directories of everything that might call the modules. It is asked only
/// before a declaration is removed.
pub fn fix_all(
    files: &Arc<dyn Files>,
    may_change: impl Fn(&Path) -> bool,
    project: impl FnOnce() -> Vec<PathBuf>,
    find: impl Fn(Arc<dyn Files>) -> Round,
) -> Fixed {
    let dependents =
        LazyCell::new(|| Dependents::survey(&Workspace::new(files.clone()), &project()));
    let (mut resolved, mut changes) = (Vec::new(), BTreeMap::<PathBuf, Change>::new());
    loop {
        let changed = changes.iter().map(|(path, change)| (path.clone(), change.new.clone()));
        let overlay = Overlay { base: files.clone(), changed: changed.collect() };
        let Round { workspace, mut diagnostics } = find(Arc::new(overlay));
        for diagnostic in &mut diagnostics {
            if diagnostic.code == &terraform_unused_declarations::RULE.code
                && diagnostic.fix.is_some()
                && dependents.rely_on(&workspace, diagnostic)
            {
                diagnostic.fix = None;
            }
        }
        let mut applied = Vec::new();
        for (id, group) in
            by_file(&diagnostics).into_iter().filter(|_| resolved.len() < MOST_ROUNDS)
        {
            let old = workspace.sources.get(id);
            let chosen = independent(group);
            let Some(new) = may_change(old.path()).then(|| apply(&old, &chosen)).flatten() else {
                continue;
            };
            applied.extend(chosen.into_iter().map(|(diagnostic, _)| diagnostic.clone()));
            let unchanged = || Change { old: old.bytes().to_vec(), new: Vec::new() };
            changes.entry(old.path().to_owned()).or_insert_with(unchanged).new = new;
        }
        if applied.is_empty() {
            return Fixed { resolved, remaining: Round { workspace, diagnostics }, changes };
        }
        resolved.push(Round { workspace, diagnostics: applied });
    }
}

type Fixable<'a> = (&'a Diagnostic, &'a Fix);

/// The findings with safe fixes, by the file that those change.
fn by_file(diagnostics: &[Diagnostic]) -> BTreeMap<FileId, Vec<Fixable<'_>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for diagnostic in diagnostics {
        if let Some(fix @ Fix { safe: true, edits, .. }) = &diagnostic.fix
            && let Some(Span { file, .. }) = diagnostic.span
            && edits.iter().all(|edit| edit.span.file == file)
        {
            groups.entry(file).or_default().push((diagnostic, fix));
        }
    }
    groups
}

/// Of fixes that lie within each other, the outermost goes first: each was judged safe for the text
/// as it stands. Several findings may share one fix.
fn independent(mut all: Vec<Fixable>) -> Vec<Fixable> {
    let extent = |fix: &Fix| {
        let spans = fix.edits.iter().map(|edit| edit.span);
        spans
            .reduce(|a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end), ..a })
            .unwrap_or_default()
    };
    all.sort_by_key(|(_, fix)| (extent(fix).start, std::cmp::Reverse(extent(fix).end)));
    let mut last: Option<&Fix> = None;
    all.retain(|&(_, fix)| {
        let fits = last.is_none_or(|last| last == fix || extent(last).end <= extent(fix).start);
        last = if fits { Some(fix) } else { last };
        fits
    });
    all
}

/// The file with the fixes made and its spacing put right, as TFLint leaves it. `None` if they
/// change nothing, or would leave it broken.
fn apply(file: &SourceFile, fixes: &[Fixable]) -> Option<Vec<u8>> {
    let formats = fixes.iter().any(|(diagnostic, _)| diagnostic.code == UNFORMATTED);
    let mut fixes = Vec::from_iter(fixes.iter().map(|(_, fix)| &fix.edits));
    fixes.dedup();
    let edited = file.edited(fixes.into_iter().flatten());
    let bytes = if file.is_json() {
        subsoil_syntax::json::parse(&edited).diagnostics.is_empty().then(|| edited.bytes().to_vec())
    } else {
        let parsed = subsoil_syntax::parse(&edited);
        let format = || {
            if formats { format::format(&edited, &parsed.tree) } else { format::layout(&edited) }
        };
        parsed.diagnostics.is_empty().then(format)
    };
    bytes.filter(|bytes| bytes != file.bytes())
}

/// Files as the fixes so far have left them.
struct Overlay {
    base: Arc<dyn Files>,
    changed: BTreeMap<PathBuf, Vec<u8>>,
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.changed.get(path).map_or_else(|| self.base.read(path), |bytes| Ok(bytes.clone()))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        self.base.list(dir)
    }

    fn is_dir(&self, path: &Path) -> io::Result<bool> {
        self.base.is_dir(path)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        self.base.canonical(path)
    }
}
