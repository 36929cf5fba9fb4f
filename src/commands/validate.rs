//! `subsoil validate`

use std::path::Path;
use std::process::ExitCode;

use subsoil_analysis::{CheckOptions, Checker, Options, Tree, remove_silenced};
use subsoil_config::schema::NoSchemas;
use subsoil_installer::Installed;
use subsoil_syntax::Diagnostic;

use crate::arguments::Switch;
use crate::project::{Context, Failure, TreeFlags};
use crate::report::{self, Stream};

#[derive(clap::Args)]
pub struct Flags {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Give root variables the values that plan would. Implied by -var and -var-file
    #[arg(long)]
    with_inputs: bool,

    /// Warn about the code of installed packages too
    #[arg(long)]
    package_warnings: bool,

    /// Leave test files out
    #[arg(long)]
    no_tests: bool,

    /// The peers' ways to shorten their output, which change nothing here.
    #[arg(long, hide = true, switch = false)]
    #[arg(aliases = ["consolidate-warnings", "consolidate-errors"])]
    compact_warnings: bool,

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
    let options = Options { skip_tests: flags.no_tests, ..options };
    let tree = Tree::load(&context.workspace, dir, options, &mut Installed::read(dir))?;
    let options = CheckOptions {
        with_inputs: flags.with_inputs || !flags.tree.variables.is_empty(),
        package_warnings: flags.package_warnings,
        ..CheckOptions::default()
    };
    let mut report = Checker::new(&context.workspace, &tree, &NoSchemas, options).check();
    remove_silenced(&mut report.diagnostics, &context.workspace.sources, &settings.ignore);
    Ok(report.diagnostics)
}
