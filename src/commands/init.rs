//! `subsoil init`

use std::path::PathBuf;
use std::process::ExitCode;

use subsoil_analysis::Tree;
use subsoil_installer::providers::{self, LOCK_FILE, Origin, Outcome, Providers};
use subsoil_installer::schemas::Running;
use subsoil_installer::{AtHand, Installed, Update, copy_module};
use subsoil_registry::dialects_on_path;
use subsoil_syntax::{Diagnostic, Severity};

use super::get::{ModuleFlags, install_modules};
use super::roots::{Root, Transcript, install_each};
use crate::arguments::Switch;
use crate::project::{Context, Failure};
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

    /// First copy this module into the working directory, which must have no configuration
    #[arg(long, value_name = "SOURCE", conflicts_with = "recursive")]
    from_module: Option<String>,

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

pub fn run(context: &Context, flags: &Flags) -> ExitCode {
    install_each(context, &flags.modules, flags.upgrade, |root, transcript| {
        initialize(context, root, flags, transcript)
    })
}

fn initialize(
    context: &Context,
    root: &Root,
    flags: &Flags,
    transcript: &mut Transcript,
) -> Result<(), Failure> {
    if let Some(source) = flags.from_module.as_ref().filter(|source| !source.is_empty()) {
        copy_module(source, root.dir, root.resolver)?;
    }
    let from_here = |dir: &PathBuf| {
        std::path::absolute(dir).ok().filter(|_| flags.modules.recursive).unwrap_or(dir.clone())
    };
    let options = providers::Options {
        upgrade: root.mode.update == Update::Everything,
        readonly: flags.lockfile.is_some(),
        plugin_dirs: flags.plugin_dir.iter().map(from_here).collect(),
        reuse_answers: flags.modules.offline,
    };
    let sources = &context.workspace.sources;
    let providers =
        Providers::new(root.dir, root.registry, root.cache, sources, options, root.report)?;

    let mut tree = providers.prefetch_during(|| modules(context, root, flags, transcript));
    if let (Err(failure), true) = (&mut tree, flags.modules.offline) {
        failure.0.extend(lacking_providers(context, root, flags, &providers)?);
    }
    let tree = tree?;
    let outcome = providers.install(&tree)?;
    transcript.lines.extend(summary(&outcome));
    transcript.diagnostics.extend(outcome.warnings);
    if outcome.lock_file_written && root.settings.dialect.is_none() && dialects_on_path().len() > 1
    {
        let advice = "These providers are for tofu. To use terraform instead, run \
                      `subsoil init -dialect=terraform`.";
        transcript.lines.push(advice.to_owned());
    }
    if flags.schemas {
        let (_, mut failures) = context.schemas(
            root.dir,
            &tree,
            root.registry,
            &SchemaFlags::default(),
            Running::IfNeeded,
        );
        // The peers' `init` runs no provider, and so succeeds. `validate` fails, as theirs does.
        failures.iter_mut().for_each(|failure| failure.severity = Severity::Warning);
        transcript.diagnostics.extend(failures);
    }
    Ok(())
}

fn modules(
    context: &Context,
    root: &Root,
    flags: &Flags,
    transcript: &mut Transcript,
) -> Result<Tree, Failure> {
    if flags.get {
        return install_modules(context, root, &flags.modules, transcript);
    }
    let options = context.tree_options(root.dir, root.settings, &flags.modules.tree)?;
    let tree = Tree::load(&context.workspace, root.dir, options, &mut Installed::read(root.dir))?;
    let diagnostics = tree.diagnostics();
    if diagnostics.is_empty() { Ok(tree) } else { Err(diagnostics.into()) }
}

/// Offline, the providers that are lacking too, as far as the modules at hand can tell.
fn lacking_providers(
    context: &Context,
    root: &Root,
    flags: &Flags,
    providers: &Providers,
) -> Result<Vec<Diagnostic>, Failure> {
    let options = context.tree_options(root.dir, root.settings, &flags.modules.tree)?;
    let packages = &mut AtHand::new(root.dir, root.resolver.resolver(), true);
    let tree = Tree::load(&context.workspace, root.dir, options, packages)?;
    let resolved = providers.resolve(&tree.provider_requirements());
    Ok(resolved.into_iter().filter_map(Result::err).collect())
}

fn summary(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    for provider in &outcome.providers {
        let how = match (provider.origin, &provider.signer) {
            (Origin::Downloaded, Some(key)) => format!(" (fetched, signed by {key})"),
            (Origin::Downloaded, None) => " (fetched, not signed)".to_owned(),
            (Origin::Cached, _) => " (from the cache)".to_owned(),
            (Origin::InPlace, _) => String::new(),
        };
        lines.push(format!("Using provider {} {}{how}.", provider.name, provider.version));
    }
    if outcome.lock_file_written {
        lines.push(format!("Wrote {LOCK_FILE}; keep it in version control."));
    }
    lines
}
