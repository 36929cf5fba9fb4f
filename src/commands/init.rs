//! `subsoil init`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use subsoil_analysis::Tree;
use subsoil_config::settings::Settings;
use subsoil_installer::providers::{self, LOCK_FILE, Origin, Outcome, Providers};
use subsoil_installer::schemas::Running;
use subsoil_installer::{Installed, Progress};
use subsoil_registry::{Registry, dialects_on_path};
use subsoil_syntax::Severity;

use super::get::{ModuleFlags, cache, install_modules};
use crate::arguments::Switch;
use crate::progress::Transfers;
use crate::project::{Context, Failure};
use crate::report::Stream;
use crate::schemas::SchemaFlags;

#[derive(clap::Args)]
pub struct Flags {
    /// Install everything again, at the newest versions that the configuration allows
    #[arg(long, switch = false)]
    upgrade: bool,

    /// Whether to install modules
    #[arg(long, switch = true)]
    get: bool,

    /// Whether to run new providers once, to cache their schemas
    #[arg(long, switch = true)]
    schemas: bool,

    /// Never write .terraform.lock.hcl
    #[arg(long, value_name = "MODE", value_parser = ["readonly"])]
    lockfile: Option<String>,

    /// Take providers only from this directory; may be repeated
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,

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
    let (cache, transfers) = (cache()?, Transfers::default());
    let report = |progress: Progress| transfers.show(progress);
    let options = providers::Options {
        upgrade: flags.upgrade,
        readonly: flags.lockfile.is_some(),
        plugin_dirs: flags.plugin_dir.clone(),
        reuse_answers: false,
    };
    let sources = &context.workspace.sources;
    let providers = Providers::new(root, &registry, &cache, sources, options, &report)?;

    let tree =
        providers.prefetch_during(|| modules(context, &settings, &registry, flags, &transfers))?;
    let outcome = providers.install(&tree)?;
    context.report(&outcome.warnings);
    Stream::Stdout.write(summary(&outcome));
    if outcome.lock_file_written && settings.dialect.is_none() && dialects_on_path().len() > 1 {
        Stream::Stdout.write(
            "These providers are for tofu. To use terraform instead, run \
             `subsoil init -dialect=terraform`.\n",
        );
    }
    if flags.schemas {
        let (_, mut failures) =
            context.schemas(root, &tree, &registry, &SchemaFlags::default(), Running::IfNeeded);
        // The peers' `init` runs no provider, and so succeeds. `validate` fails, as theirs does.
        failures.iter_mut().for_each(|failure| failure.severity = Severity::Warning);
        context.report(&failures);
    }
    Ok(ExitCode::SUCCESS)
}

fn modules(
    context: &Context,
    settings: &Settings,
    registry: &Registry,
    flags: &Flags,
    transfers: &Transfers,
) -> Result<Tree, Failure> {
    if flags.get {
        return install_modules(
            context,
            settings,
            registry,
            &flags.modules,
            flags.upgrade,
            transfers,
        );
    }
    let root = Path::new(".");
    let options = context.tree_options(root, settings, &flags.modules.tree)?;
    let tree = Tree::load(&context.workspace, root, options, &mut Installed::read(root))?;
    let diagnostics = tree.diagnostics();
    if diagnostics.is_empty() { Ok(tree) } else { Err(diagnostics.into()) }
}

fn summary(outcome: &Outcome) -> String {
    let mut text = String::new();
    for provider in &outcome.providers {
        let how = match (provider.origin, &provider.signer) {
            (Origin::Downloaded, Some(key)) => format!(" (fetched, signed by {key})"),
            (Origin::Downloaded, None) => " (fetched, not signed)".to_owned(),
            (Origin::Cached, _) => " (from the cache)".to_owned(),
            (Origin::InPlace, _) => String::new(),
        };
        text += &format!("Using provider {} {}{how}.\n", provider.name, provider.version);
    }
    if outcome.lock_file_written {
        text += &format!("Wrote {LOCK_FILE}; keep it in version control.\n");
    }
    text
}
