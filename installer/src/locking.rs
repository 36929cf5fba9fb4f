//! What the lock file decides in one installation, and what it has to say afterwards.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use subsoil_analysis::RemoteCall;
use subsoil_analysis::tree::ResolvedCall;
use subsoil_config::files;
use subsoil_syntax::{Diagnostic, Span};

use crate::cache::write_atomically;
use crate::contents::Digests;
use crate::lock_file::{Entry, LockFile, MODULE_LOCK_FILE, Pin};
use crate::manifest::{ModulesDir, Record};
use crate::package::Package;
use crate::{codes, listing};

/// Calls by their keys, each with all that lies below it. The empty key is the root.
#[derive(Debug, Default)]
pub(crate) struct Subtrees(pub BTreeSet<String>);

impl Subtrees {
    pub fn contains(&self, key: &str) -> bool {
        let above = key.match_indices('.').map(|(at, _)| &key[..at]);
        above.chain(["", key]).any(|top| self.0.contains(top))
    }
}

#[derive(Default)]
pub(crate) struct Locking {
    pub old: LockFile,
    /// What is resolved anew, whatever the file says.
    pub released: Subtrees,
    /// What the source map redirects. Its entries stay as they are.
    pub redirected: Subtrees,
}

impl Locking {
    pub fn pin(&self, call: &RemoteCall) -> Option<&Pin> {
        self.old.pin(call).filter(|_| !self.released.contains(&call.key))
    }

    /// The file that describes `calls`. `pin_of` has nothing for a directory on this machine.
    pub fn next(&self, calls: &[ResolvedCall], pin_of: impl Fn(&str) -> Option<Pin>) -> LockFile {
        let untouched = self.old.0.iter().filter(|(key, _)| self.redirected.contains(key));
        let mut next = LockFile(untouched.map(|(key, old)| (key.clone(), old.clone())).collect());
        for call in calls {
            let pin = pin_of(&call.key).filter(|_| !self.redirected.contains(&call.key));
            next.0.extend(pin.map(|pin| (call.key.clone(), Entry::new(&call.edge.source, pin))));
            if next.0.contains_key(&call.key) {
                let callers = std::iter::successors(call.parent, |&at| calls[at].parent);
                let callers = callers.map(|at| &calls[at]);
                for caller in callers.filter(|caller| !self.redirected.contains(&caller.key)) {
                    let unpinned = || Entry::new(&caller.edge.source, Pin::default());
                    next.0.entry(caller.key.clone()).or_insert_with(unpinned);
                }
            }
        }
        next
    }

    /// For `-locked`.
    pub fn check_unchanged(&self, next: &LockFile) -> Result<(), Diagnostic> {
        let keys = BTreeSet::from_iter(self.old.0.keys().chain(next.0.keys()));
        let changed = keys.into_iter().filter(|key| self.old.0.get(*key) != next.0.get(*key));
        match &Vec::from_iter(changed.map(|key| format!("\"{key}\""))).join(", ")[..] {
            "" => Ok(()),
            keys => Err(stale(format!("It would change for {keys}."))),
        }
    }

    /// For `-locked`, before any request.
    pub fn not_locked(&self, call: &RemoteCall) -> Diagnostic {
        let key = &call.key;
        let failure = match self.pin(call) {
            Some(_) => stale(format!("It has no hash for \"{key}\".")).with_help(COMPLETING),
            None if self.old.0.is_empty() => stale("The file is missing.".to_owned()),
            None if self.old.0.contains_key(key) => {
                stale(format!("The call \"{key}\" has changed since it was locked."))
            }
            None => stale(format!("It has no entry for \"{key}\".")),
        };
        failure.at(Some(call.span).filter(|_| !self.old.0.is_empty()))
    }
}

const COMPLETING: &str = "Delete the installed modules and run `subsoil get` to lock these \
                          versions fully, or run `subsoil get -update` for the newest.";

fn stale(detail: String) -> Diagnostic {
    let summary = format!("{MODULE_LOCK_FILE} does not describe the configuration");
    Diagnostic::error(codes::STALE_MODULE_LOCK, summary)
        .with_detail(detail)
        .with_help("Run `subsoil get` without -locked, and commit the result.")
}

/// What can be told of a module that a peer installed. Its files may be edited or incomplete.
pub(crate) fn adopt(modules: &ModulesDir, record: &Record) -> Pin {
    let clone = git2::Repository::open(modules.path().join(&record.key));
    let commit = clone.ok().and_then(|clone| Some(clone.head().ok()?.target()?.to_string()));
    Pin { version: record.version.clone(), commit, ..Pin::default() }
}

/// Says so if a file that is being written leaves some installed modules without a hash.
pub(crate) fn incomplete(next: &LockFile, is_remote: impl Fn(&str) -> bool) -> Option<Diagnostic> {
    let bare = next.0.iter().filter(|(key, entry)| entry.pin.hash.is_none() && is_remote(key));
    let keys = Vec::from_iter(bare.map(|(key, _)| format!("\"{key}\""))).join(", ");
    (!keys.is_empty()).then(|| {
        Diagnostic::warning(codes::STALE_MODULE_LOCK, "Some modules are locked without a hash")
            .with_detail(format!("Another program installed {keys}."))
            .with_help(COMPLETING)
    })
}

/// For `-verify`: names the files that differ from the `original` package.
pub(crate) fn edited(
    modules: &ModulesDir,
    key: &str,
    found: &Digests,
    original: &Package,
    span: Span,
) -> io::Result<Diagnostic> {
    let changes = found.changes_from(&Digests::of_package(original)?);
    let line = |(path, change): &(PathBuf, &str)| {
        format!("{change}: {}", modules.path().join(key).join(path).display())
    };
    let detail = match &changes[..] {
        [] => "The cache's copy has been edited alike. Run `subsoil cache clean`.".to_owned(),
        changes => Vec::from_iter(changes.iter().map(line)).join("\n"),
    };
    let summary = format!("The installed module \"{key}\" differs from {MODULE_LOCK_FILE}");
    let help = format!("To restore it, delete {} and run `subsoil get`.", modules.path().display());
    let diagnostic = Diagnostic::error(codes::MODULE_EDITED, summary).at(span);
    Ok(diagnostic
        .with_detail(detail.replace(|c: char| c.is_control() && c != '\n', " "))
        .with_help(help))
}

/// Replaces the root's file in one step, or removes it if it would be empty. The root must be held.
pub(crate) fn save(modules: &ModulesDir, next: &LockFile) -> io::Result<()> {
    let path = files::join(&modules.root, MODULE_LOCK_FILE);
    if next.0.is_empty() {
        return listing::remove(&path);
    }
    let (path, text) = (path.canonicalize().unwrap_or(path), next.render());
    // A killed run must leave no draft among the user's files.
    let draft = modules.path().join(".draft");
    let saved = fs_err::write(&draft, &text).and_then(|()| fs_err::rename(&draft, &path));
    match listing::remove(&draft).and(saved) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            write_atomically(&path, text.as_bytes())
        }
        outcome => outcome,
    }
}
