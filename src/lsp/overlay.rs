//! The files as the editor sees them: unsaved text over the disk, whose changes are watched.
//!
//! A directory is watched from just before anything in it is first looked at. So whatever a check
//! depended on, a template or a settings file as much as a module, cannot change unnoticed.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use notify::event::ModifyKind;
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use subsoil_config::files::{self, Disk, Entry, Files};

use super::events::Event;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Contents,
    /// It has come or gone.
    Presence,
    /// The system lost events, so anything may have changed.
    Unknown,
}

pub struct Overlay {
    unsaved: Mutex<HashMap<PathBuf, String>>,
    seen: Mutex<Seen>,
}

struct Seen {
    /// `None` if the system has no watcher to give.
    watcher: Option<RecommendedWatcher>,
    watched: foldhash::HashSet<PathBuf>,
    /// Each path that was read or tested for. A directory that was listed has [`ANY`] in it.
    consulted: BTreeSet<PathBuf>,
}

const ANY: &str = "*";

impl Overlay {
    pub fn new(events: Sender<Event>) -> Self {
        let forward = move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            let change = match event.kind {
                _ if event.need_rescan() => {
                    _ = events.send(Event::Changed(PathBuf::new(), Change::Unknown));
                    return;
                }
                EventKind::Access(_) => return,
                EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)) => {
                    Change::Contents
                }
                _ => Change::Presence,
            };
            event.paths.into_iter().for_each(|path| _ = events.send(Event::Changed(path, change)));
        };
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(forward, config)
            .inspect_err(|error| eprintln!("Cannot watch for changes on disk: {error}"))
            .ok();
        let seen = Seen { watcher, watched: Default::default(), consulted: BTreeSet::new() };
        Self { unsaved: Mutex::default(), seen: Mutex::new(seen) }
    }

    pub fn unsaved(&self) -> MutexGuard<'_, HashMap<PathBuf, String>> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records that something depends on `path`, which need not exist.
    pub fn consult(&self, path: &Path) {
        let mut seen = self.seen();
        if !seen.consulted.contains(path) {
            seen.consulted.insert(path.to_owned());
            seen.watch_above(path);
        }
    }

    /// Records that something depends on what `dir` holds.
    pub fn consult_listing(&self, dir: &Path) {
        self.consult(&dir.join(ANY));
    }

    /// Whether `path`, or something within it, has been consulted.
    pub fn was_consulted(&self, path: &Path) -> bool {
        self.seen().within(path).next().is_some()
    }

    pub fn was_listed(&self, dir: &Path) -> bool {
        self.seen().consulted.contains(&dir.join(ANY))
    }

    /// Watches anew within `path`, which may be another directory than before.
    pub fn renew(&self, path: &Path) {
        let mut seen = self.seen();
        seen.watched.retain(|dir| !dir.starts_with(path));
        Vec::from_iter(seen.within(path).cloned()).iter().for_each(|path| seen.watch_above(path));
    }
}

impl Seen {
    fn within(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        let after = self.consulted.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        after.take_while(move |other| other.starts_with(path))
    }

    /// Watches the nearest directory above `path` that exists.
    fn watch_above(&mut self, path: &Path) {
        let Some(watcher) = &mut self.watcher else { return };
        for dir in path.ancestors().skip(1).take_while(|dir| !self.watched.contains(*dir)) {
            if dir.is_dir() && watcher.watch(dir, RecursiveMode::NonRecursive).is_ok() {
                self.watched.insert(dir.to_owned());
                break;
            }
        }
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.consult(path);
        let unsaved = self.unsaved().get(path).cloned();
        match unsaved {
            Some(text) => files::check_size(text.len() as u64).map(|()| text.into_bytes()),
            None => Disk.read(path),
        }
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        self.consult_listing(dir);
        let mut entries = Vec::new();
        for path in self.unsaved().keys().filter(|path| path.parent() == Some(dir)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            entries.push(Entry { name, is_dir: false });
        }
        match Disk.list(dir) {
            Ok(on_disk) => entries.extend(on_disk),
            Err(error) if entries.is_empty() => return Err(error),
            Err(_) => {}
        }
        entries.sort();
        entries.dedup();
        Ok(entries)
    }

    fn is_dir(&self, path: &Path) -> io::Result<bool> {
        self.consult(path);
        if self.unsaved().contains_key(path) { Ok(false) } else { Disk.is_dir(path) }
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        self.consult(path);
        Disk.canonical(path)
    }
}
