//! `subsoil get`

use std::path::Path;
use std::process::ExitCode;

use subsoil_analysis::Tree;
use subsoil_config::settings::Settings;
use subsoil_installer::cache::Cache;
use subsoil_installer::{Installation, Mode, Progress, Resolver, codes};
use subsoil_registry::Registry;
use subsoil_syntax::Diagnostic;

use crate::arguments::Switch;
use crate::progress::Transfers;
use crate::project::{Context, Failure, TreeFlags};
use crate::report::Stream;

#[derive(clap::Args)]
pub struct Flags {
    /// Install every module again, at the newest version that its call allows
    #[arg(long, switch = false)]
    update: bool,

    #[command(flatten)]
    modules: ModuleFlags,
}

/// The flags of every command that installs modules.
#[derive(clap::Args)]
pub struct ModuleFlags {
    /// Give each call that is installed a full copy of its package, with no symlinks
    #[arg(long)]
    copy: bool,

    #[command(flatten)]
    pub tree: TreeFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let settings = context.settings(Path::new("."))?;
    let registry = context.registry(&settings);
    let tree = install_modules(
        context,
        &settings,
        &registry,
        &flags.modules,
        flags.update,
        &Transfers::default(),
    )?;
    // Freeing the tree would be a large part of a run that has nothing to do.
    std::mem::forget(tree);
    Ok(ExitCode::SUCCESS)
}

pub fn cache() -> Result<Cache, Diagnostic> {
    Cache::from_env().map_err(|error| {
        Diagnostic::error(codes::INSTALL_FAILED, "Cannot find the cache")
            .with_detail(error.to_string())
    })
}

/// Installs the modules of the root in the working directory, and says what that took.
pub fn install_modules(
    context: &Context,
    settings: &Settings,
    registry: &Registry,
    flags: &ModuleFlags,
    update: bool,
    transfers: &Transfers,
) -> Result<Tree, Failure> {
    let root = Path::new(".");
    let options = context.tree_options(root, settings, &flags.tree)?;
    let report = |progress: Progress| transfers.show(progress);
    let mut resolver = Resolver::new(&cache()?, registry, update, &report);
    let mode = Mode { update, copy: flags.copy };
    let done = subsoil_installer::install(&context.workspace, root, options, &mut resolver, mode)?;
    Stream::Stdout.write(summary(&done));
    Ok(done.tree)
}

fn summary(&Installation { installed, kept, fetched, reused, .. }: &Installation) -> String {
    let count = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let before = if kept == 0 { String::new() } else { format!("; {kept} already installed") };
    match (installed, kept) {
        (0, 0) => "No remote modules to install.\n".to_owned(),
        (0, _) => format!("Modules are up to date{before}.\n"),
        _ => format!(
            "Installed {} ({} fetched, {reused} from the cache){before}.\n",
            count(installed, "module"),
            count(fetched, "package"),
        ),
    }
}
