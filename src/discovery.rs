//! Finds the configuration files and the modules under some paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use subsoil_config::codes::UNREADABLE;
use subsoil_config::{FileKind, files};
use subsoil_syntax::Diagnostic;

#[derive(Default)]
pub struct Discovered {
    /// Configuration, test and variable files.
    pub files: BTreeSet<PathBuf>,
    pub failures: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ignored {
    /// What `.gitignore` excludes is left out.
    Skip,
    Include,
}

impl Discovered {
    /// Hidden entries and linked directories are always left out, unless they are among `paths`.
    pub fn under(paths: &[PathBuf], ignored: Ignored) -> Self {
        let mut found = Self::default();
        let walks = paths.iter().flat_map(|path| {
            let mut walk = ignore::WalkBuilder::new(path);
            walk.standard_filters(ignored == Ignored::Skip)
                .ignore(false)
                .hidden(true)
                .require_git(false)
                .build()
        });
        for entry in walks {
            match entry {
                Ok(entry) => {
                    let name = entry.file_name().to_string_lossy();
                    let is_wanted = FileKind::of(&name).is_some() || FileKind::is_formatted(&name);
                    if is_wanted && entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                        found.files.insert(files::join(Path::new(""), entry.path()));
                    }
                }
                Err(error) => found
                    .failures
                    .push(Diagnostic::error(UNREADABLE, format!("Cannot read {error}"))),
            }
        }
        found
    }

    /// The directories that hold a configuration file.
    pub fn modules(&self) -> Vec<PathBuf> {
        self.directories(|path| FileKind::of_path(path) == Some(FileKind::Configuration))
    }

    fn directories(&self, holding: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let dirs =
            self.files.iter().filter(|path| holding(path)).map(|path| files::join(path, ".."));
        BTreeSet::from_iter(dirs).into_iter().collect()
    }
}

/// Every directory that may hold a caller, a test or a variable file of the modules at `paths`: all
/// of their repositories, or without one, the working directory and the two above each path.
pub fn surroundings(paths: &[PathBuf]) -> Vec<PathBuf> {
    let (mut tops, mut near) = (BTreeSet::new(), Vec::new());
    for path in paths {
        let above = files::upwards(&files::Disk, path);
        match above.iter().find(|dir| dir.join(".git").exists()) {
            Some(top) => _ = tops.insert(top.clone()),
            None => {
                tops.extend([path.clone(), ".".into()]);
                near.extend(above.into_iter().take(3));
            }
        }
    }
    near.extend(Discovered::under(&Vec::from_iter(tops), Ignored::Include).directories(|_| true));
    near
}
