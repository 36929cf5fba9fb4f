//! `subsoil registry search`

use serde::Serialize;
use subsoil_config::Host;
use subsoil_registry::{Found, Registry};
use subsoil_syntax::Diagnostic;

use super::{Answer, invalid};
use crate::report::table;

#[derive(clap::Args)]
pub struct Flags {
    /// What to look for
    #[arg(required = true)]
    words: Vec<String>,

    /// Ask this registry instead of the default one
    #[arg(long, value_name = "HOST")]
    registry: Option<String>,

    /// Show at most this many modules
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=100))]
    limit: u8,
}

#[derive(Serialize)]
pub struct Results {
    modules: Vec<Found>,
}

pub fn run(registry: &Registry, flags: &Flags) -> Result<Results, Diagnostic> {
    let named = flags.registry.as_deref().map(str::parse::<Host>).transpose();
    let host = registry.host(named.map_err(invalid("Invalid registry host"))?.as_ref());
    let modules = registry.search(&host, &flags.words.join(" "), flags.limit.into());
    Ok(Results {
        modules: modules.map_err(|error| error.diagnostic(format!("Cannot search {host}")))?,
    })
}

impl Answer for Results {
    fn text(&self) -> String {
        if self.modules.is_empty() {
            return "No modules found.\n".to_owned();
        }
        let cells = self.modules.iter().map(|found| {
            let downloads = found.downloads.map(|count| count.to_string());
            [
                Some(found.address.clone()),
                found.version.clone(),
                downloads,
                found.description.clone(),
            ]
            .map(Option::unwrap_or_default)
        });
        table(["MODULE", "VERSION", "DOWNLOADS", "DESCRIPTION"], cells)
    }
}
