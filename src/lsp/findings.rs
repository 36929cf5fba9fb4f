//! Runs the checks that are due, and tells the editor what has changed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use subsoil_syntax::{Diagnostic, Severity, SourceFile};

use super::text::{parameter, path_of};
use super::{Answer, Server, ask, notify};

#[derive(Default)]
pub struct Findings {
    /// The documents that were edited, and are owed diagnostics even if those are the same.
    edited: BTreeSet<PathBuf>,
    /// What the editor has been told of each file that has findings.
    shown: HashMap<PathBuf, Shown>,
    hints_changed: bool,
}

struct Shown {
    found: Vec<Diagnostic>,
    /// In another text, the same spans are other ranges.
    source: Option<Arc<SourceFile>>,
}

impl PartialEq for Shown {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|shown| shown.source.as_ref().map(|it| it.text()));
        self.found == other.found
            && (ours.map(str::as_ptr) == theirs.map(str::as_ptr) || ours == theirs)
    }
}

impl Findings {
    pub fn of(&self, path: &Path) -> &[Diagnostic] {
        self.shown.get(path).map_or(&[], |shown| &shown.found)
    }

    pub fn edited(&mut self, path: &Path) {
        self.edited.insert(path.to_owned());
    }

    pub fn refresh_hints(&mut self) {
        self.hints_changed = true;
    }

    pub fn is_urgent(&self) -> bool {
        !self.edited.is_empty()
    }
}

impl Server {
    /// Checks the edited modules, or if there are none, one of the others.
    pub(super) fn check_next(&mut self) {
        let edited = std::mem::take(&mut self.findings.edited);
        self.discover();
        for dir in Vec::from_iter(edited.iter().filter_map(|path| self.owner(path))) {
            if self.modules.is_due(&dir) {
                self.check_module(&dir, true);
            }
        }
        if edited.is_empty() {
            let mut open = self.opened.keys().filter_map(|path| self.owner(path));
            let due =
                open.find_map(|dir| self.modules.due_for(&dir)).or_else(|| self.modules.any_due());
            if let Some(dir) = due {
                self.check_module(&dir, false);
                if self.modules.is_due(&dir) {
                    return;
                }
            }
        }
        self.publish(&edited);
    }

    /// Brings the findings in a file up to date. Unless `whole`, its module's callers may lag.
    pub(super) fn settle(&mut self, path: &Path, whole: bool) {
        if self.findings.is_urgent() {
            self.check_next();
        }
        self.discover();
        let Some(dir) = self.owner(path) else { return };
        let next = |server: &Self| match whole {
            true => server.modules.due_for(&dir),
            false => server.modules.is_due(&dir).then(|| dir.clone()),
        };
        let mut has_checked = false;
        while let Some(due) = next(self) {
            self.check_module(&due, true);
            has_checked = true;
        }
        if has_checked {
            self.publish(&BTreeSet::new());
        }
    }

    /// `textDocument/diagnostic`
    pub(super) fn pull_diagnostics(&mut self, params: &Value) -> Answer {
        parameter::<&str>(&params["textDocument"], "uri")?;
        let items = path_of(&params["textDocument"]["uri"]).map(|path| {
            self.settle(&path, !self.client.refreshes_diagnostics);
            self.diagnostics(&path)
        });
        Ok(json!({ "kind": "full", "items": items.unwrap_or_default() }))
    }

    /// What `check` finds in each file.
    fn findings_by_file(&self) -> HashMap<PathBuf, Shown> {
        let sources = &self.context.workspace.sources;
        let mut files = HashMap::new();
        for (dir, found) in self.modules.findings() {
            let path = found.span.map(|span| sources.get(span.file).path().to_owned());
            let Some(path) = path.or_else(|| self.modules.front(dir).cloned()) else { continue };
            let new = |path: &PathBuf| Shown { found: Vec::new(), source: sources.find(path) };
            files.entry(path).or_insert_with_key(new).found.push(found.clone());
        }
        files.values_mut().for_each(|shown| subsoil_lint::merge(&mut shown.found, sources));
        files
    }

    fn publish(&mut self, edited: &BTreeSet<PathBuf>) {
        let now = self.findings_by_file();
        let before = std::mem::replace(&mut self.findings.shown, now);
        let now = &self.findings.shown;
        let changed =
            now.keys().chain(before.keys()).filter(|path| now.get(*path) != before.get(*path));
        let others = BTreeSet::from_iter(changed.filter(|path| !edited.contains(*path)));

        let mut must_pull = false;
        for path in edited.iter().chain(others) {
            let opened = self.opened.get(path);
            let is_pulled = self.client.pulls && opened.is_some();
            must_pull |= is_pulled && !edited.contains(path);
            // What was pushed before the file was opened must go, or it would show twice.
            let diagnostics = if is_pulled { Vec::new() } else { self.diagnostics(path) };
            if !is_pulled || opened.is_some_and(|opened| opened.is_new.replace(false)) {
                let mut params = json!({ "uri": self.uri(path), "diagnostics": diagnostics });
                opened.into_iter().for_each(|opened| params["version"] = opened.version.clone());
                notify("textDocument/publishDiagnostics", params);
            }
        }
        if must_pull && self.client.refreshes_diagnostics {
            ask("workspace/diagnostic/refresh", Value::Null);
        }
        if std::mem::take(&mut self.findings.hints_changed) && self.client.refreshes_hints {
            ask("workspace/inlayHint/refresh", Value::Null);
        }
    }

    fn diagnostics(&self, path: &Path) -> Vec<Value> {
        self.findings.of(path).iter().map(|found| self.diagnostic(found)).collect()
    }

    pub(super) fn diagnostic(&self, found: &Diagnostic) -> Value {
        const UNNECESSARY: u8 = 1;
        const DEPRECATED: u8 = 2;
        let parts = [&*found.summary, &found.detail, found.help.as_deref().unwrap_or_default()];
        let message = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n");
        let related = found.labels.iter().map(
            |label| json!({ "location": self.location(label.span), "message": label.message }),
        );
        let tag = match found.code.name {
            name if name.contains("unused") => Some(UNNECESSARY),
            name => name.contains("deprecated").then_some(DEPRECATED),
        };
        json!({
            "range": found.span.map(|span| self.range(span)).unwrap_or_default(),
            "severity": match found.severity {
                Severity::Error => 1,
                Severity::Warning => 2,
                Severity::Notice => 3,
            },
            "code": found.code.name,
            "source": "subsoil",
            "message": subsoil_config::secret::redact(&message),
            "relatedInformation": Vec::from_iter(related),
            "tags": Vec::from_iter(tag),
        })
    }
}
