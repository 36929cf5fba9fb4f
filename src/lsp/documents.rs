//! Follows the changes to files: in the editor, and on disk.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use subsoil_config::FileKind;

use super::Server;
use super::capabilities::paths;
use super::overlay::Change;
use super::text::{Range, path_of};

pub struct Opened {
    pub uri: String,
    pub version: Value,
    /// Whether the editor may still show what was pushed while the file was closed.
    pub is_new: Cell<bool>,
}

#[derive(Deserialize)]
struct ContentChange {
    /// Without one, the text is the whole document.
    range: Option<Range>,
    text: String,
}

impl Server {
    pub(super) fn open(&mut self, mut params: Value) -> Option<()> {
        let document = params.get_mut("textDocument")?;
        let path = path_of(&document["uri"])?;
        let Value::String(text) = document["text"].take() else { return None };
        let uri = document["uri"].as_str()?.to_owned();
        self.opened.insert(
            path.clone(),
            Opened { uri, version: document["version"].take(), is_new: true.into() },
        );
        self.overlay.unsaved().insert(path.clone(), text);
        self.edited(&path);
        Some(())
    }

    pub(super) fn change(&mut self, mut params: Value) -> Option<()> {
        let path = path_of(&params["textDocument"]["uri"])?;
        self.opened.get_mut(&path)?.version = params["textDocument"]["version"].take();
        let changes = Vec::<ContentChange>::deserialize(params["contentChanges"].take()).ok()?;
        for change in changes {
            let mut unsaved = self.overlay.unsaved();
            let text = unsaved.get_mut(&path)?;
            match change.range.map(|range| [range.start, range.end]) {
                Some(ends) => {
                    let [start, end] = ends.map(|end| self.client.encoding.offset(text, end));
                    text.replace_range(start.min(end)..end.max(start), &change.text);
                }
                None => *text = change.text,
            }
        }
        self.edited(&path);
        Some(())
    }

    pub(super) fn close(&mut self, params: &Value) -> Option<()> {
        let path = path_of(&params["textDocument"]["uri"])?;
        self.opened.remove(&path)?;
        self.overlay.unsaved().remove(&path);
        self.modules.rediscover();
        self.edited(&path);
        Some(())
    }

    fn edited(&mut self, path: &Path) {
        self.context.workspace.forget(path);
        if self.owner(path).is_some() {
            self.configuration_changed(path);
        } else if self.overlay.was_consulted(path) {
            self.surroundings_changed();
        }
        self.findings.edited(path);
    }

    pub(super) fn changed_on_disk(&mut self, path: &Path, change: Change) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_consulted = self.overlay.was_consulted(path);
        // Editors and git make and remove hidden files all the time.
        let is_listed = change == Change::Presence
            && !name.starts_with('.')
            && !name.ends_with('~')
            && path.parent().is_some_and(|dir| self.overlay.was_listed(dir));
        let is_inside = self.folders.iter().any(|folder| path.starts_with(folder));
        let is_news = match change {
            _ if self.opened.contains_key(path) => false,
            Change::Contents => is_consulted && !path.is_dir() || name == ".gitignore",
            Change::Presence => {
                is_consulted
                    || is_listed
                    || is_inside && FileKind::of(&name).is_some()
                    || name == ".gitignore"
            }
            Change::Unknown => true,
        };
        let is_new_dir =
            change == Change::Presence && is_inside && !name.starts_with('.') && path.is_dir();
        if is_new_dir {
            let below = ignore::Walk::new(path).flatten().filter(|entry| entry.path().is_dir());
            below.for_each(|dir| self.overlay.consult_listing(dir.path()));
        } else if !is_news {
            return;
        }
        self.context.workspace.forget_within(path);
        if change != Change::Contents || name == ".gitignore" {
            self.overlay.renew(path);
            self.modules.rediscover();
        }
        match self.owner(path) {
            Some(_) => self.configuration_changed(path),
            None => self.surroundings_changed(),
        }
    }

    /// `workspace/didChangeWatchedFiles`
    pub(super) fn told_of_changes(&mut self, params: &Value) {
        const CHANGED: u8 = 2;
        for change in params["changes"].as_array().into_iter().flatten() {
            let kind = if change["type"] == CHANGED { Change::Contents } else { Change::Presence };
            path_of(&change["uri"]).into_iter().for_each(|path| self.changed_on_disk(&path, kind));
        }
    }

    pub(super) fn change_folders(&mut self, event: &Value) {
        let removed = paths(&event["removed"]);
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(paths(&event["added"]));
        self.modules.rediscover();
    }

    /// The directory of the module that a file is part of. Variable and test files are often kept
    /// below their module.
    pub(super) fn owner(&self, path: &Path) -> Option<PathBuf> {
        let dir = path.parent()?;
        match FileKind::of_path(path) {
            Some(FileKind::Configuration) => return Some(dir.to_owned()),
            None if !FileKind::is_formatted(path.file_name()?.to_str()?) => return None,
            _ => {}
        }
        let is_module = |dir: &&Path| {
            let entries = self.context.workspace.files.list(dir).unwrap_or_default();
            entries.iter().any(|entry| FileKind::of(&entry.name) == Some(FileKind::Configuration))
        };
        let is_inside = |dir: &&Path| self.folders.iter().any(|folder| dir.starts_with(folder));
        Some(dir.ancestors().take_while(is_inside).find(is_module).unwrap_or(dir).to_owned())
    }
}
