//! `subsoil init`

use std::path::Path;
use std::process::ExitCode;

use subsoil_analysis::Tree;
use subsoil_installer::Installed;

use super::get::{ModuleFlags, install_modules};
use crate::arguments::Switch;
use crate::project::{Context, Failure};

#[derive(clap::Args)]
pub struct Flags {
    /// Install everything again, at the newest versions that the configuration allows
    #[arg(long, switch = false)]
    upgrade: bool,

    /// Whether to install modules
    #[arg(long, switch = true)]
    get: bool,

    #[command(flatten)]
    modules: ModuleFlags,

    #[command(flatten)]
    _state: StateFlags,
}

/// The peers' flags about state and prompts. They are accepted, so that scripts need no change.
#[derive(clap::Args)]
struct StateFlags {
    #[arg(long, hide = true, switch = false)]
    #[arg(aliases = ["cloud", "compact-warnings", "consolidate-errors", "consolidate-warnings"])]
    #[arg(aliases = ["force-copy", "ignore-remote-version", "input", "lock"])]
    #[arg(aliases = ["migrate-state", "reconfigure"])]
    backend: bool,

    #[arg(long, hide = true, alias = "lock-timeout")]
    backend_config: Vec<String>,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let root = Path::new(".");
    let settings = context.settings(root)?;
    let registry = context.registry(&settings);
    let tree = if flags.get {
        install_modules(context, &settings, &registry, &flags.modules, flags.upgrade)?
    } else {
        let options = context.tree_options(root, &settings, &flags.modules.tree)?;
        Tree::load(&context.workspace, root, options, &mut Installed::read(root))?
    };
    let diagnostics = tree.diagnostics();
    if diagnostics.is_empty() { Ok(ExitCode::SUCCESS) } else { Err(diagnostics.into()) }
}
