//! `subsoil validate`

use std::path::Path;
use std::process::ExitCode;

use subsoil_analysis::{CheckOptions, Checker, Options, Report, Tree, remove_silenced};
use subsoil_installer::Installed;
use subsoil_installer::schemas::{RootSchemas, Running};
use subsoil_syntax::Diagnostic;

use crate::arguments::BrevityFlags;
use crate::project::{Context, Failure, TreeFlags};
use crate::report::{self, Stream};
use crate::schemas::{SchemaFlags, unchecked_notice};

#[derive(clap::Args)]
pub struct Flags {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Give root variables the values that plan would. Implied by -var and -var-file
    #[arg(long)]
    with_inputs: bool,

    /// Also ask the providers' own validators. No provider is configured
    #[arg(long)]
    with_providers: bool,

    /// Warn about the code of installed packages too
    #[arg(long)]
    package_warnings: bool,

    /// Leave test files out
    #[arg(long)]
    no_tests: bool,

    #[command(flatten)]
    brevity: BrevityFlags,

    #[command(flatten)]
    tree: TreeFlags,

    #[command(flatten)]
    schemas: SchemaFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let failed = |Failure(diagnostics)| {
        (Report { diagnostics, ..Report::default() }, RootSchemas::default())
    };
    let (Report { diagnostics, unchecked, .. }, schemas) =
        check(context, flags).unwrap_or_else(failed);
    let valid = !diagnostics.iter().any(Diagnostic::is_error);
    if flags.json {
        let mut validation = report::Validation::new(&context.workspace.sources, &diagnostics);
        validation.unchecked_providers = Some(unchecked.iter().map(ToString::to_string).collect());
        Stream::Stdout.write_json(&validation);
    } else {
        context.report(&diagnostics);
        Stream::Stderr.write(unchecked_notice(&unchecked, &schemas).unwrap_or_default());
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

fn check(context: &Context, flags: &Flags) -> Result<(Report, RootSchemas), Failure> {
    let dir = Path::new(".");
    let settings = context.settings(dir)?;
    let options = context.tree_options(dir, &settings, &flags.tree)?;
    let options = Options { skip_tests: flags.no_tests, ..options };
    let tree = Tree::load(&context.workspace, dir, options, &mut Installed::read(dir))?;
    let options = CheckOptions {
        with_inputs: flags.with_inputs || !flags.tree.variables.is_empty(),
        package_warnings: flags.package_warnings,
        collect_configured: flags.with_providers,
        ..CheckOptions::default()
    };
    let running = if flags.with_providers { Running::ToValidate } else { Running::IfNeeded };
    let registry = context.registry(&settings);
    let (schemas, failures) = context.schemas(dir, &tree, &registry, &flags.schemas, running);
    let mut report = Checker::new(&context.workspace, &tree, &schemas, options).check();
    report.diagnostics.extend(failures);
    report.diagnostics.extend(schemas.ask_providers(&report.configured));
    remove_silenced(&mut report.diagnostics, &context.workspace.sources, &settings.ignore);
    Ok((report, schemas))
}
