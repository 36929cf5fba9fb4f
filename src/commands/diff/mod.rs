//! `subsoil diff`

mod revision;
mod views;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use subsoil_analysis::Workspace;
use subsoil_analysis::changes::{Changes, Rename, Snapshot};
use subsoil_config::codes::{UNREADABLE, UNWRITABLE};
use subsoil_config::files;
use subsoil_syntax::Diagnostic;

use self::revision::Revision;
use self::views::Review;
use super::cache;
use crate::project::{Context, Failure};
use crate::report::Stream;
use crate::rewrite;
use crate::survey::{Survey, SurveyFlags};

#[derive(clap::Args)]
pub struct Flags {
    /// The git revision to compare the working tree with
    #[arg(value_name = "REF", default_value = "HEAD")]
    revision: String,
    /// Add the unambiguous `moved` blocks to moved.tf
    #[arg(long)]
    write: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Print the result as Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    survey: SurveyFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let packages = [subsoil_installer::data_dir(), cache()?.root().to_owned()];
    let revision = Arc::new(Revision::open(&flags.revision, &packages)?);
    let past = Context { workspace: Workspace::new(revision), global: context.global.clone() };

    let new = Survey::lenient(context, &flags.survey)?.sound()?;
    let old = old_survey(&past, flags).map_err(|Failure(mistakes)| {
        // They quote the revision's files, which only its own workspace has.
        past.report(&mistakes);
        Diagnostic::error(
            UNREADABLE,
            format!("The configuration at `{}` cannot be read", flags.revision),
        )
    })?;
    new.warn(context);
    let after = Snapshot::take(&context.workspace, &new.tree)?;
    let mut changes = match &old {
        Some(old) => {
            if new.unavailable.is_empty() {
                old.warn(&past);
            }
            let before = Snapshot::take(&past.workspace, &old.tree);
            Changes::between(&before.map_err(|limit| limit.at(None))?, &after)
        }
        // An empty directory is refused as it is by the other commands.
        None => Survey::of(context, &flags.survey).map(|_| Changes::default())?,
    };

    let written = if flags.write { write(&changes.renames)? } else { Vec::new() };
    if flags.write {
        changes.destroyed.retain(|each| !each.renamed);
    }
    let review = Review {
        revision: &flags.revision,
        is_new: old.is_none(),
        changes: &changes,
        written: &written,
    };
    match (flags.json, flags.markdown) {
        (true, _) => Stream::Stdout.write_json(&review.json()),
        (_, true) => Stream::Stdout.write(review.markdown()),
        _ => Stream::Stdout.write(review.text()),
    }
    // Freeing every syntax tree would be a large part of the run.
    std::mem::forget((old, past));
    Ok(if changes.is_harmful() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// `None` if the revision has no module here. Only mistakes that hide declarations count, since
/// the past cannot be put right.
fn old_survey(past: &Context, flags: &Flags) -> Result<Option<Survey>, Failure> {
    if past.workspace.files.is_dir(Path::new(".")).is_err() {
        return Ok(None);
    }
    let survey = Survey::lenient(past, &flags.survey)?;
    let mistakes = survey.tree.syntax_errors().chain(&survey.tree.options.inputs.diagnostics);
    let unreadable = survey.tree.modules().flat_map(|module| &module.diagnostics);
    let mistakes = mistakes.chain(unreadable.filter(|each| each.code == UNREADABLE));
    match Vec::from_iter(mistakes.filter(|each| each.is_error()).cloned()) {
        mistakes if !mistakes.is_empty() => Err(mistakes.into()),
        _ => Ok(Some(survey).filter(|survey| !survey.tree.root().files.is_empty())),
    }
}

/// The file that a rename's block belongs in. OpenTofu would pass over a `.tf` beside a `.tofu`.
fn file_for(rename: &Rename) -> PathBuf {
    let tofu = files::join(&rename.dir, "moved.tofu");
    if tofu.exists() { tofu } else { files::join(&rename.dir, "moved.tf") }
}

fn block(rename: &Rename) -> String {
    format!("moved {{\n  from = {}\n  to   = {}\n}}\n", rename.from, rename.to)
}

/// Appends the unambiguous blocks, and returns the files that got any.
fn write(renames: &[Rename]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut additions = BTreeMap::<_, Vec<_>>::new();
    for rename in renames.iter().filter(|rename| rename.unambiguous) {
        additions.entry(file_for(rename)).or_default().push(block(rename));
    }
    for (path, blocks) in &additions {
        let created = std::fs::File::options().append(true).create(true).open(path);
        let old = created.and_then(|_| std::fs::read(path)).map_err(|error| {
            Diagnostic::error(UNWRITABLE, format!("Cannot write `{}`: {error}", path.display()))
        })?;
        let gap = match old.last() {
            None => "",
            Some(b'\n') => "\n",
            Some(_) => "\n\n",
        };
        let ending = if old.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        let added = format!("{gap}{}", blocks.join("\n")).replace('\n', ending);
        rewrite::replace(path, &[&old, added.as_bytes()].concat())?;
    }
    Ok(additions.into_keys().collect())
}
