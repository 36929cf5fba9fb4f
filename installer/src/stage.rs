//! Moves a staged installation into place.
//!
//! Until then nothing installed has been touched. The steps are renames, in an order that never
//! leaves a record beside files that it does not describe, and are undone if one fails.

use std::io;
use std::path::{Path, PathBuf};

use crate::listing;

/// A directory beside the installed modules, where new ones are built and old ones end.
/// Only the holder of the root's lock may make one.
pub(crate) struct Stage {
    modules: PathBuf,
    directory: PathBuf,
    done: Vec<Step>,
}

enum Step {
    Moved { from: PathBuf, to: PathBuf },
    Exchanged(PathBuf, PathBuf),
}

impl Stage {
    const NAME: &str = ".stage";

    pub fn new(modules: &Path) -> io::Result<Self> {
        Self::clear(modules)?;
        let directory = modules.join(Self::NAME);
        fs_err::create_dir_all(&directory)?;
        Ok(Self { modules: modules.to_owned(), directory, done: Vec::new() })
    }

    /// Removes what a killed run has left.
    pub fn clear(modules: &Path) -> io::Result<()> {
        listing::remove(&modules.join(Self::NAME))
    }

    /// Where to build what will be at `name` among the modules.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.join(name)
    }

    /// Puts what was built for `name` in place, in one step where the file system can.
    pub fn publish(&mut self, name: impl AsRef<Path>) -> io::Result<()> {
        let (new, place) = (self.path(&name), self.modules.join(&name));
        if exchange(&new, &place).is_ok() {
            self.done.push(Step::Exchanged(new, place));
            return Ok(());
        }
        // A plain rename replaces a file in one step, but not a directory.
        if !new.is_file() {
            self.withdraw(name)?;
        }
        fs_err::create_dir_all(place.parent().unwrap_or(&self.modules))?;
        self.rename(new, place)
    }

    /// Takes away what is installed at `name`, if anything is.
    pub fn withdraw(&mut self, name: impl AsRef<Path>) -> io::Result<()> {
        let place = self.modules.join(name);
        if place.symlink_metadata().is_err() {
            return Ok(());
        }
        self.rename(place, self.path(format!(".old{}", self.done.len())))
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs_err::rename(&from, &to)?;
        self.done.push(Step::Moved { from, to });
        Ok(())
    }

    /// Keeps the changes. Dropping the stage without this undoes them.
    pub fn commit(mut self) {
        self.done.clear();
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let undone = self.done.iter().rev().try_for_each(|step| match step {
            Step::Moved { from, to } => std::fs::rename(to, from),
            Step::Exchanged(a, b) => exchange(a, b),
        });
        // The next run clears whatever cannot be removed now.
        let _ = undone.and_then(|()| Self::clear(&self.modules));
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_stage_that_is_not_committed_is_undone() {
        let modules = tempfile::tempdir().unwrap();
        let fill = |directory: PathBuf, text| {
            fs::create_dir(&directory).unwrap();
            fs::write(directory.join("file"), text).unwrap();
        };
        let read = |name| fs::read_to_string(modules.path().join(name).join("file")).ok();
        let state = || ["replaced", "removed", "added"].map(read);
        fill(modules.path().join("replaced"), "old");
        fill(modules.path().join("removed"), "old");
        let before = state();

        let mut stage = Stage::new(modules.path()).unwrap();
        for name in ["replaced", "added"] {
            fill(stage.path(name), "new");
            stage.publish(name).unwrap();
        }
        stage.withdraw("removed").unwrap();
        assert_eq!(state(), [Some("new".into()), None, Some("new".into())]);
        drop(stage);
        assert_eq!(state(), before);
    }
}
