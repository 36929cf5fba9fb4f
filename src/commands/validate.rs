//! `subsoil validate`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use subsoil_analysis::{Packages, RemoteCall, Tree};
use subsoil_syntax::Diagnostic;

use crate::project::{Context, Failure, TreeFlags};
use crate::report::{self, Stream};

#[derive(clap::Args)]
pub struct Flags {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    tree: TreeFlags,
}

struct NotInstalled;

impl Packages for NotInstalled {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        let missing = |call: &RemoteCall| {
            Diagnostic::error(subsoil_analysis::codes::INVALID_SOURCE, "Module not installed")
                .at(call.span)
        };
        calls.iter().map(missing).map(Err).collect()
    }

    fn transfers(&self) -> bool {
        false
    }
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let diagnostics = check(context, flags).unwrap_or_else(|failure| failure.0);
    let valid = !diagnostics.iter().any(Diagnostic::is_error);
    if flags.json {
        Stream::Stdout
            .write_json(&report::Validation::new(&context.workspace.sources, &diagnostics));
    } else {
        context.report(&diagnostics);
        let tally = report::tally(&diagnostics);
        match (valid, diagnostics.is_empty()) {
            (true, true) => Stream::Stdout.write("Success! The configuration is valid.\n"),
            (true, false) => Stream::Stdout
                .write(format!("Success! The configuration is valid, with {tally}.\n")),
            (false, _) => Stream::Stderr.write(format!("Found {tally}.\n")),
        }
    }
    Ok(if valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(context: &Context, flags: &Flags) -> Result<Vec<Diagnostic>, Failure> {
    let dir = Path::new(".");
    let settings = context.settings(dir)?;
    let options = context.tree_options(dir, &settings, &flags.tree)?;
    Ok(Tree::load(&context.workspace, dir, options, &mut NotInstalled)?.diagnostics())
}
