//! `subsoil validate`

use std::path::Path;
use std::process::ExitCode;

use subsoil_analysis::Tree;
use subsoil_installer::Installed;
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
    Ok(Tree::load(&context.workspace, dir, options, &mut Installed::read(dir))?.diagnostics())
}
