//! `subsoil get`

use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use subsoil_analysis::Tree;
use subsoil_installer::cache::Cache;
use subsoil_installer::{Installation, MODULE_LOCK_FILE, Mode, Redirect, Update, codes};
use subsoil_syntax::Diagnostic;

use super::roots::{Root, Transcript, install_each};
use crate::arguments::Switch;
use crate::project::{Context, Failure, TreeFlags};
use crate::report::count;

const SOURCE_MAP: &str = "SUBSOIL_SOURCE_MAP";

#[derive(clap::Args)]
pub struct Flags {
    /// Install modules again, at the newest versions that their calls allow
    #[arg(long, switch = false)]
    update: bool,

    #[command(flatten)]
    modules: ModuleFlags,
}

/// The flags of every command that installs modules.
#[derive(clap::Args)]
pub struct ModuleFlags {
    /// Update only these calls and what they call, such as `net` or `net.dns`
    #[arg(value_name = "CALL", conflicts_with = "recursive")]
    calls: Vec<String>,

    /// Fail if .subsoil.lock.hcl is missing or would change
    #[arg(long)]
    locked: bool,

    /// Fail if installed files differ from .subsoil.lock.hcl, and name them
    #[arg(long)]
    verify: bool,

    /// Make no request, and list all that the cache lacks
    #[arg(long, env = "SUBSOIL_OFFLINE", value_parser = BoolishValueParser::new())]
    pub offline: bool,

    /// Install every root under the working directory
    #[arg(long)]
    pub recursive: bool,

    /// Take addresses that begin with FROM from another repository or a checkout; may be repeated
    /// [env: SUBSOIL_SOURCE_MAP, with commas between them]
    #[arg(long, value_name = "FROM=TO")]
    source_map: Vec<String>,

    /// Give each call that is installed a full copy of its package, with no symlinks
    #[arg(long)]
    copy: bool,

    /// Print a line of JSON for each message
    #[arg(long, switch = false)]
    pub json: bool,

    #[command(flatten)]
    pub tree: TreeFlags,
}

impl ModuleFlags {
    pub fn mode(&self, update: bool) -> Result<Mode, Diagnostic> {
        let misuse = |summary: String| Diagnostic::error(codes::INSTALL_FAILED, summary);
        let key = |name: &String| {
            name.strip_prefix("module.").map_or(name.clone(), |rest| rest.replace(".module.", "."))
        };
        let update = match (update, &self.calls[..]) {
            (false, []) => Update::Nothing,
            (false, [first, ..]) => {
                return Err(misuse(format!("Unexpected argument \"{first}\"")).with_help(
                    "Calls are named only to update them. For a directory, use -chdir.",
                ));
            }
            _ if self.locked || self.offline => {
                return Err(misuse("Nothing can be updated with -locked or -offline".to_owned()));
            }
            (true, []) => Update::Everything,
            (true, calls) => Update::Calls(calls.iter().map(key).collect()),
        };
        // These are parsed here since clap would print a mistaken one, with any password in it.
        let variable = std::env::var(SOURCE_MAP).unwrap_or_default();
        let given = variable.split(',').map(str::trim).filter(|text| !text.is_empty());
        let given = given.chain(self.source_map.iter().map(String::as_str));
        let source_map = given.map(str::parse::<Redirect>).collect::<Result<_, _>>();
        let source_map =
            source_map.map_err(|reason| misuse(format!("Invalid source map: {reason}")))?;
        Ok(Mode { update, copy: self.copy, locked: self.locked, verify: self.verify, source_map })
    }
}

pub fn run(context: &Context, flags: &Flags) -> ExitCode {
    install_each(context, &flags.modules, flags.update, |root, transcript| {
        // Freeing the tree would be a large part of a run that has nothing to do.
        install_modules(context, root, &flags.modules, transcript).map(std::mem::forget)
    })
}

pub fn cache() -> Result<Cache, Diagnostic> {
    Cache::from_env().map_err(|error| {
        Diagnostic::error(codes::INSTALL_FAILED, "Cannot find the cache")
            .with_detail(error.to_string())
    })
}

/// Installs the modules of a root, and says what that took.
pub fn install_modules(
    context: &Context,
    root: &Root,
    flags: &ModuleFlags,
    transcript: &mut Transcript,
) -> Result<Tree, Failure> {
    let options = context.tree_options(root.dir, root.settings, &flags.tree)?;
    let done = subsoil_installer::install(
        &context.workspace,
        root.dir,
        options,
        root.resolver,
        root.mode,
    )?;
    transcript.lines.push(summary(&done, flags));
    if !done.redirected.is_empty() {
        transcript
            .lines
            .push(format!("Redirected, and not locked: {}.", done.redirected.join(", ")));
    }
    if done.lock_file_written {
        transcript.lines.push(format!("Wrote {MODULE_LOCK_FILE}; keep it in version control."));
    }
    transcript.diagnostics.extend(done.warnings);
    Ok(done.tree)
}

fn summary(done: &Installation, flags: &ModuleFlags) -> String {
    let &Installation { installed, kept, fetched, reused, .. } = done;
    let before = if kept == 0 { String::new() } else { format!("; {kept} already installed") };
    let modules = count(installed, "module");
    match (installed, kept) {
        (0, 0) => "No remote modules to install.".to_owned(),
        (0, _) => format!("Modules are up to date{before}."),
        // Roots share their transfers.
        _ if flags.recursive => format!("Installed {modules}{before}."),
        _ => {
            let fetched = count(fetched, "package");
            format!("Installed {modules} ({fetched} fetched, {reused} from the cache){before}.")
        }
    }
}
