//! Changes to the user's own files: written in one step, or shown as a diff.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use subsoil_config::codes::UNWRITABLE;
use subsoil_syntax::Diagnostic;

/// Replaces the contents of `path`, so that a reader sees the old or the new and nothing between.
/// Its mode and owner stay, and a symbolic link goes on leading to it.
pub fn replace(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    let write = || -> io::Result<()> {
        let real = fs::canonicalize(path)?;
        // A rename would get around the file's own permissions.
        let old = File::options().write(true).open(&real)?.metadata()?;
        let mut new = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        new.write_all(contents)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only root's doing so is a surprise to others.
            _ = fchown(&new, Some(old.uid()), Some(old.gid()));
        }
        new.as_file().set_permissions(old.permissions())?;
        new.persist(real)?;
        Ok(())
    };
    write().map_err(|error| {
        Diagnostic::error(UNWRITABLE, format!("Cannot write `{}`: {error}", path.display()))
    })
}

/// A unified diff with the peers' headers, which `patch -p1` applies.
pub fn diff(path: &Path, old: &[u8], new: &[u8]) -> String {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let name = |side| format!("{side}/{}", path.display());
    let changes = similar::TextDiff::from_lines(&old, &new);
    changes.unified_diff().header(&name("old"), &name("new")).to_string()
}
