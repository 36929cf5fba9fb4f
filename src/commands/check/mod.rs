//! `subsoil check`

mod changed;
pub mod supply;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use subsoil_lint::codes::UNFORMATTED;
use subsoil_lint::{Check, is_verdict, tidy};
use subsoil_syntax::{Diagnostic, Severity};

use self::supply::{Effort, Remote, Supply, SupplyFlags};
use super::cache;
use crate::discovery::{Discovered, Ignored};
use crate::findings::{self, FixFlags};
use crate::progress::Transfers;
use crate::project::{Context, Failure};
use crate::report::{self, Format, Stream, Validation};

#[derive(clap::Args)]
pub struct Flags {
    /// Directories to search for modules, or files whose modules to check
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    fixing: FixFlags,

    /// Check only the modules that differ from this git revision, and their callers
    #[arg(long, value_name = "REF")]
    changed: Option<String>,

    /// Fetch nothing
    #[arg(long)]
    offline: bool,

    /// How to print the findings
    #[arg(long, short, default_value = "text", default_value_if("json", "true", "json"))]
    format: Format,

    /// The same as -format=json
    #[arg(long, conflicts_with = "diff")]
    json: bool,

    /// Fail on every finding this severe, and on no other: error, warning or notice
    #[arg(long, value_name = "SEVERITY", value_parser = findings::severity)]
    minimum_failure_severity: Option<Severity>,

    #[command(flatten)]
    supply: SupplyFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let paths = Vec::from_iter(flags.paths.iter().map(|path| context.shortened(path)));
    let mut discovered = Discovered::under(&paths, Ignored::Skip);
    if let Some(revision) = &flags.changed {
        match changed::narrow(&context.workspace, &paths, &discovered, revision) {
            Ok(files) => discovered.files = files,
            Err(failure) => {
                discovered = Discovered { failures: vec![failure], ..Discovered::default() }
            }
        }
    }
    let (dirs, files) = (discovered.modules(), Vec::from_iter(discovered.files));

    let (cache, transfers) = (cache()?, Transfers::default());
    let progress = |progress: subsoil_installer::Progress| transfers.show(progress);
    let registries = supply::registries(context, flags.offline);
    let effort = if flags.offline { Effort::Offline } else { Effort::Fetch };
    let remote = Remote::new(&cache, &registries, &progress, &flags.supply, effort)?;
    let may_change = |path: &Path| files.binary_search_by(|file| file.as_path().cmp(path)).is_ok();
    let fixed = findings::find_and_fix(context, &flags.fixing, &paths, may_change, |context| {
        let (workspace, supplier) = (&context.workspace, &Supply::new(context, &remote, &paths));
        let mut found = Check { workspace, supplier, top: ".".into(), home: std::env::home_dir() }
            .run(&dirs, &files);
        found.extend_from_slice(&discovered.failures);
        tidy(&mut found, &workspace.sources);
        found
    });

    let remaining = &fixed.remaining;
    match flags.format.render(report::Record::all(remaining, false)) {
        Some(text) => Stream::Stdout.write(text),
        None if flags.format == Format::Json => {
            Stream::Stdout
                .write_json(&Validation::new(&remaining.workspace.sources, &remaining.diagnostics));
        }
        None => {
            findings::show(context, &flags.fixing, &fixed);
            if remaining.diagnostics.is_empty() && !flags.fixing.diff {
                let (modules, files) =
                    (report::count(dirs.len(), "module"), report::count(files.len(), "file"));
                Stream::Stdout.write(format!("Checked {modules} and {files}: no findings.\n"));
            }
        }
    }
    let failed = remaining.diagnostics.iter().any(|each| flags.fails_on(each))
        || flags.fixing.diff && !fixed.changes.is_empty();
    // Freeing every syntax tree would be a large part of the run.
    std::mem::forget(fixed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Flags {
    /// By default, on whatever would fail `fmt -check`, `validate` or `lint`.
    fn fails_on(&self, finding: &Diagnostic) -> bool {
        match self.minimum_failure_severity {
            Some(least) => finding.severity <= least,
            None => finding.is_error() || finding.code == UNFORMATTED || is_verdict(finding.code),
        }
    }
}
