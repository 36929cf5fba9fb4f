//! `subsoil cache`

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::HumanBytes;
use subsoil_installer::cache::{Cache, Usage};
use subsoil_installer::codes;
use subsoil_syntax::Diagnostic;

use crate::project::Failure;
use crate::report::Stream;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print where the cache is
    Dir,
    /// Show what the cache holds
    Info,
    /// Remove what has not been used lately, and what killed runs have left
    Prune {
        /// Keep what was used in this many days
        #[arg(long, default_value_t = 30)]
        days: u32,
    },
    /// Remove everything
    Clean,
}

pub fn run(action: &Action) -> Result<ExitCode, Failure> {
    let cache = super::cache()?;
    let text = match action {
        Action::Dir => Ok(format!("{}\n", cache.root().display())),
        Action::Info => info(&cache),
        Action::Prune { days } => prune(&cache, *days),
        Action::Clean => prune(&cache, 0),
    };
    Stream::Stdout.write(text.map_err(|error| {
        Diagnostic::error(codes::INSTALL_FAILED, "Cannot work on the cache")
            .with_detail(error.to_string())
    })?);
    Ok(ExitCode::SUCCESS)
}

fn info(cache: &Cache) -> io::Result<String> {
    let buckets = cache.usage()?;
    let total = Usage {
        entries: buckets.values().map(|usage| usage.entries).sum(),
        bytes: buckets.values().map(|usage| usage.bytes).sum(),
    };
    let mut text =
        format!("{}\n\n{:24}{:>8}{:>13}\n", cache.root().display(), "", "Entries", "Size");
    for (name, Usage { entries, bytes }) in buckets.into_iter().chain([("Total".into(), total)]) {
        text += &format!("{name:24}{entries:>8}{:>13}\n", HumanBytes(bytes).to_string());
    }
    Ok(text)
}

fn prune(cache: &Cache, days: u32) -> io::Result<String> {
    let waiting = || Stream::Stderr.write("Waiting for the runs that are using the cache.\n");
    let Usage { entries, bytes } =
        cache.prune(Duration::from_secs(24 * 60 * 60) * days, waiting)?;
    let noun = if entries == 1 { "entry" } else { "entries" };
    Ok(format!("Removed {entries} {noun} ({}).\n", HumanBytes(bytes)))
}
