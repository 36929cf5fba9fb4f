//! `check -changed`: the modules that differ from a git revision, and their callers.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use git2::{DiffOptions, Repository};
use rayon::prelude::*;
use subsoil_analysis::Workspace;
use subsoil_config::settings::SETTINGS_FILE;
use subsoil_config::{FileKind, files};
use subsoil_lint::codes::UNKNOWN_REVISION;
use subsoil_lint::{CONFIG_FILES, local_calls};
use subsoil_syntax::Diagnostic;

use crate::discovery::Discovered;

/// Those of the `discovered` files that are to be checked.
pub fn narrow(
    workspace: &Workspace,
    paths: &[PathBuf],
    discovered: &Discovered,
    revision: &str,
) -> Result<BTreeSet<PathBuf>, Diagnostic> {
    let changed = changed_files(paths, revision).map_err(|error| {
        Diagnostic::error(
            UNKNOWN_REVISION,
            format!("Cannot compare with `{revision}`: {}", error.message()),
        )
        .with_help(
            "-changed needs a git repository that has this revision. In CI, fetch the history.",
        )
    })?;
    // A path that is gone is taken by its name.
    let here = workspace.files.canonical(Path::new(".")).unwrap_or_default();
    let real =
        |path: &Path| workspace.files.canonical(path).unwrap_or_else(|_| files::join(&here, path));

    let (mut callers, mut modules) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    let read: Vec<_> =
        discovered.modules().par_iter().flat_map(|dir| workspace.module(dir, None)).collect();
    for module in &read {
        modules.insert(real(&module.dir));
        local_calls(module).for_each(|(callee, _)| {
            callers.entry(real(&callee)).or_default().push(real(&module.dir))
        });
    }

    // A file belongs to the nearest module at or above it, which may be outside the paths or gone.
    let owner = |file: &Path| {
        let is_own = |dir: &Path| {
            FileKind::of_path(file) == Some(FileKind::Configuration) && Some(dir) == file.parent()
        };
        let mut above = file.ancestors().skip(1);
        above
            .find(|dir| is_own(dir) || modules.contains(*dir) || callers.contains_key(*dir))
            .map(Path::to_owned)
    };
    let mut pending = Vec::new();
    for file in
        changed.iter().filter(|file| file.extension().is_none_or(|extension| extension != "md"))
    {
        if CONFIG_FILES.iter().chain([&SETTINGS_FILE]).any(|name| file.ends_with(name)) {
            pending.extend(
                modules
                    .iter()
                    .filter(|dir| file.parent().is_some_and(|top| dir.starts_with(top)))
                    .cloned(),
            );
        }
        pending.extend(owner(file));
    }
    // Where a link leads decides whether it has changed. Where it stands decides whose it is.
    let placed =
        |file: &Path| real(&files::join(file, "..")).join(file.file_name().unwrap_or_default());
    let is_changed = |file: &Path| changed.contains(&real(file));
    pending.extend(
        discovered
            .files
            .iter()
            .filter(|file| is_changed(file))
            .filter_map(|file| owner(&placed(file))),
    );

    let mut due = HashSet::new();
    while let Some(dir) = pending.pop() {
        if !due.contains(&dir) {
            pending.extend(callers.get(&dir).into_iter().flatten().cloned());
            due.insert(dir);
        }
    }
    let is_due = |file: &&PathBuf| {
        is_changed(file) || owner(&placed(file)).is_some_and(|dir| due.contains(&dir))
    };
    Ok(discovered.files.iter().filter(is_due).cloned().collect())
}

/// What differs between the working tree and the commit at which it branched from `revision`,
/// untracked and deleted files included.
fn changed_files(paths: &[PathBuf], revision: &str) -> Result<HashSet<PathBuf>, git2::Error> {
    let (mut changed, mut seen) = (HashSet::new(), HashSet::new());
    for path in paths {
        let repository = Repository::discover(path)?;
        let top = repository.workdir().and_then(|top| top.canonicalize().ok());
        let top = top.ok_or_else(|| git2::Error::from_str("the repository has no working tree"))?;
        if !seen.insert(top.clone()) {
            continue;
        }
        let given = repository.revparse_single(revision)?.peel_to_commit()?.id();
        // A shallow clone may lack the commit that the two share.
        let base = repository
            .merge_base(given, repository.head()?.peel_to_commit()?.id())
            .unwrap_or(given);
        let mut options = DiffOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).include_typechange(true);
        let tree = repository.find_commit(base)?.tree()?;
        let diff = repository.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options))?;
        changed.extend(diff.deltas().filter_map(|delta| Some(top.join(delta.new_file().path()?))));
    }
    Ok(changed)
}
