//! What `lint` and `check` share: finding things in a repository, fixing them and reporting them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use subsoil_analysis::Workspace;
use subsoil_config::files::Files;
use subsoil_lint::fix::{Fixed, Round, fix_all};
use subsoil_syntax::{Diagnostic, Severity};

use crate::discovery::surroundings;
use crate::project::Context;
use crate::report::{self, Record, Stream};
use crate::rewrite;

#[derive(clap::Args)]
pub struct FixFlags {
    /// Apply the fixes that are safe
    #[arg(long)]
    fix: bool,

    /// Show what -fix would change, and write nothing
    #[arg(long, conflicts_with = "format")]
    pub diff: bool,
}

/// The value of `-minimum-failure-severity`.
pub fn severity(name: &str) -> Result<Severity, &'static str> {
    let mut all = [Severity::Error, Severity::Warning, Severity::Notice].into_iter();
    all.find(|severity| report::severity_name(*severity) == name)
        .ok_or("write error, warning or notice")
}

/// Runs `find` on the modules under `dirs`, and writes or prints the fixes as `flags` say.
pub fn find_and_fix(
    context: &Context,
    flags: &FixFlags,
    dirs: &[PathBuf],
    may_change: impl Fn(&Path) -> bool,
    find: impl Fn(&Context) -> Vec<Diagnostic>,
) -> Fixed {
    let round = |files: Arc<dyn Files>| {
        let context = Context { workspace: Workspace::new(files), global: context.global.clone() };
        let diagnostics = find(&context);
        Round { workspace: context.workspace, diagnostics }
    };
    let files = context.workspace.files.clone();
    if !flags.fix && !flags.diff {
        return Fixed {
            resolved: Vec::new(),
            remaining: round(files),
            changes: Default::default(),
        };
    }
    let mut fixed = fix_all(&files, may_change, || surroundings(dirs), round);
    for (path, change) in &fixed.changes {
        if flags.diff {
            Stream::Stdout.write(rewrite::diff(path, &change.old, &change.new));
        } else {
            fixed.remaining.diagnostics.extend(rewrite::replace(path, &change.new).err());
        }
    }
    fixed
}

/// The findings that were fixed, then those that remain.
pub fn records(fixed: &Fixed) -> impl Iterator<Item = Record> {
    let resolved = fixed.resolved.iter().flat_map(|round| Record::all(round, true));
    resolved.chain(Record::all(&fixed.remaining, false))
}

/// Shows a person what was fixed and what remains, or only sums up after a diff.
pub fn show(context: &Context, flags: &FixFlags, fixed: &Fixed) {
    let Round { workspace, diagnostics } = &fixed.remaining;
    let resolved = Vec::from_iter(fixed.resolved.iter().flat_map(|round| Record::all(round, true)));
    let (stream, verb) =
        if flags.diff { (Stream::Stderr, "Would fix") } else { (Stream::Stdout, "Fixed") };
    let mut text = String::new();
    for record in resolved.iter().filter(|_| !flags.diff) {
        let (path, line, _) = record.start();
        text += &format!(
            "Fixed {}:{line}: {} [{}]\n",
            report::plain(path),
            record.summary,
            record.code.name
        );
    }
    text += &report::terminal(&workspace.sources, diagnostics, context.wants_color(stream));
    if !resolved.is_empty() {
        let (findings, files) =
            (report::count(resolved.len(), "finding"), report::count(fixed.changes.len(), "file"));
        text += &format!("{verb} {findings} in {files}.\n");
    }
    if !diagnostics.is_empty() {
        let fixable =
            diagnostics.iter().filter(|each| each.fix.as_ref().is_some_and(|fix| fix.safe)).count();
        let offer =
            if fixable > 0 { format!(" -fix can resolve up to {fixable}.") } else { String::new() };
        text += &format!("Found {}.{offer}\n", report::tally(diagnostics));
    }
    stream.write(text);
}
