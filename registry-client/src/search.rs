//! Searching a module registry. It is no part of the protocol, so only some hosts offer it.

use serde::{Deserialize, Serialize};
use subsoil_config::Host;

use crate::{Error, Registry, Result};

/// A module that a search found.
#[derive(Debug, Serialize)]
pub struct Found {
    pub address: String,
    pub version: Option<String>,
    pub description: Option<String>,
    pub downloads: Option<u64>,
}

#[derive(Deserialize)]
struct Page {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Module {
    namespace: String,
    name: String,
    provider: String,
    version: Option<String>,
    description: Option<String>,
    downloads: Option<u64>,
}

impl Registry {
    /// The first `limit` modules that `host` has for `words`, in its own order.
    pub fn search(&self, host: &Host, words: &str, limit: usize) -> Result<Vec<Found>> {
        let mut url = self.service(host, "modules.v1")?.url("search");
        url.query_pairs_mut().append_pair("q", words).append_pair("limit", &limit.to_string());
        let page = match self.call(host, &url) {
            Ok(reply) => reply.json::<Page>("a list of modules").ok(),
            Err(error) if matches!(error.status, Some(400 | 404 | 405 | 410 | 501)) => None,
            Err(error) => return Err(error),
        };
        let page = page.ok_or_else(|| {
            Error::new(format!("{host} does not offer search.")).with_help(
                "Choose another registry with -registry=HOST. `subsoil registry show ADDRESS` works \
                 on all of them.",
            )
        })?;
        let found = |Module { namespace, name, provider, version, description, downloads }| {
            let address = format!("{host}/{namespace}/{name}/{provider}");
            Found { address, version, description, downloads }
        };
        Ok(page.modules.into_iter().take(limit).map(found).collect())
    }
}
