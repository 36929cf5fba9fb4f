//! Everything that talks to a registry, and the one HTTP client.
//!
//! A [`Registry`] lasts for one run and is shared by its threads. It reads no file and opens no
//! connection until it is asked something, and it asks each question once.

pub mod codes;
pub mod config;
mod credentials;
mod discovery;
mod error;
pub mod http;
mod memo;
mod modules;
mod platform;
pub mod providers;
mod search;
mod signature;

use std::sync::{Arc, OnceLock};

use subsoil_config::{Dialect, Host, Version, source::RegistryPackage, source::RemoteSource};

pub use discovery::{HostOverride, Origin, Service};
pub use error::{Error, Result};
pub use memo::Memo;
pub use modules::{available, choose_version};
pub use platform::{Platform, dialects_on_path};
pub use search::Found;
pub use url::Url;

use crate::{config::CliConfig, credentials::Credentials, discovery::Services, http::Http};

/// The client for all registries.
#[derive(Default)]
pub struct Registry {
    dialect: Option<Dialect>,
    overrides: Vec<HostOverride>,
    http: Http,
    offline: bool,
    default_dialect: OnceLock<Dialect>,
    config: OnceLock<Result<CliConfig>>,
    credentials: Memo<Host, Credentials>,
    services: Memo<Host, Result<Arc<Services>>>,
    module_versions: Memo<RegistryPackage, Result<Arc<[Version]>>>,
    module_locations: Memo<(RegistryPackage, Version), Result<RemoteSource>>,
}

impl Registry {
    /// `dialect` is the project's, if it has one; `overrides` come from `-host`.
    pub fn new(dialect: Option<Dialect>, overrides: Vec<HostOverride>) -> Self {
        Self { dialect, overrides, ..Self::default() }
    }

    /// The same client, but making no request.
    pub fn offline(self) -> Self {
        Self { http: Http::offline(), offline: true, ..self }
    }

    pub fn is_offline(&self) -> bool {
        self.offline
    }

    pub fn http(&self) -> &Http {
        &self.http
    }

    /// The user's CLI configuration.
    pub fn config(&self) -> Result<&CliConfig> {
        self.config.get_or_init(|| CliConfig::load(self.dialect)).as_ref().map_err(Error::clone)
    }

    /// The dialect whose registry an address without a host refers to: the project's, or else
    /// Terraform if only that is on the PATH, or else OpenTofu.
    pub fn default_dialect(&self) -> Dialect {
        *self.default_dialect.get_or_init(|| {
            self.dialect.unwrap_or_else(|| match dialects_on_path()[..] {
                [only] => only,
                _ => Dialect::OpenTofu,
            })
        })
    }

    /// The registry for an address whose host is `written`.
    pub fn host(&self, written: Option<&Host>) -> Host {
        written.cloned().unwrap_or_else(|| self.default_dialect().default_registry())
    }
}
