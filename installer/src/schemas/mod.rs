//! Provider schemas. A provider is run once on a machine, and its schema is then read from the
//! cache, under a key for the contents of its package.

pub mod codes;
mod file;
mod format;
mod plugin;
mod stored;
mod validators;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use subsoil_analysis::tree::Requirement;
use subsoil_config::schema::{ProviderSchema, Schemas};
use subsoil_config::{Constraints, ProviderAddress, Version};
use subsoil_syntax::Diagnostic;

pub use self::file::SchemaFile;
use self::plugin::Plugin;
pub(crate) use self::stored::Store;
use self::stored::Stored;
use crate::cache::Cache;
use crate::parallel;
use crate::providers::Provider;

/// Where the schemas of a root come from.
pub struct Supply<'a> {
    pub cache: &'a Cache,
    pub installed: &'a [Provider],
    /// The later win over the earlier.
    pub files: &'a [SchemaFile],
    pub running: Running,
}

/// When providers are started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Running {
    /// For an editor, which must not run what it merely found in a folder.
    Never,
    /// For a schema that is neither in a file nor in the cache.
    IfNeeded,
    /// For [`RootSchemas::ask_providers`] too, so a file only stands in for what is not installed.
    ToValidate,
}

/// The schemas for one root.
#[derive(Default)]
pub struct RootSchemas {
    /// By the address as it is required.
    found: BTreeMap<ProviderAddress, Found>,
    pub missing: BTreeMap<ProviderAddress, Missing>,
}

struct Found {
    schema: Arc<Stored>,
    /// The verified program that the schema is from, unless it is from a file.
    provider: Option<Provider>,
}

/// Why a provider has no schema.
#[derive(Debug, Clone)]
pub enum Missing {
    NotInstalled,
    /// The constraints rule out the version that is installed.
    RuledOut(Version),
    /// It is installed, but may not be run.
    NotCached,
    /// It does not match the lock file, or did not give its schema.
    Failed(Diagnostic),
}

impl Supply<'_> {
    /// The schemas of the required providers, read in parallel.
    pub fn schemas(&self, requirements: &[Requirement]) -> RootSchemas {
        let addresses =
            Vec::from_iter(BTreeSet::from_iter(requirements.iter().map(|each| &each.address)));
        let results = parallel::map(&addresses, |address| {
            let mut given = self.files.iter().rev().flat_map(|file| &file.0);
            let provider = self.provider(address, requirements);
            if let Some((_, schema)) = given.find(|(other, _)| other.may_equal(address))
                && (provider.is_err() || self.running != Running::ToValidate)
            {
                return Ok(Found { schema: schema.clone(), provider: None });
            }
            let provider = provider?;
            Ok(Found { schema: self.schema_of(provider)?, provider: Some(provider.clone()) })
        });
        let mut schemas = RootSchemas::default();
        for (address, result) in addresses.into_iter().zip(results) {
            match result {
                Ok(found) => _ = schemas.found.insert(address.clone(), found),
                Err(missing) => _ = schemas.missing.insert(address.clone(), missing),
            }
        }
        schemas
    }

    fn provider(
        &self,
        address: &ProviderAddress,
        requirements: &[Requirement],
    ) -> Result<&Provider, Missing> {
        let mut missing = Missing::NotInstalled;
        for provider in self.installed.iter().filter(|each| each.address.may_equal(address)) {
            let mut constraints = Constraints::default();
            let needs =
                requirements.iter().filter(|each| each.address.may_equal(&provider.address));
            needs.for_each(|need| constraints.extend(&need.constraints));
            match provider.version().filter(|version| !constraints.allows(version)) {
                Some(version) => missing = Missing::RuledOut(version.clone()),
                None => return Ok(provider),
            }
        }
        Err(missing)
    }

    fn schema_of(&self, provider: &Provider) -> Result<Arc<Stored>, Missing> {
        let (store, key) =
            (Store::new(self.cache), provider.verify(self.cache).map_err(Missing::Failed)?);
        if self.running == Running::Never {
            return store.get(key).ok_or(Missing::NotCached);
        }
        store.get_or_build(key, || Plugin::start(provider)?.schema()).map_err(Missing::Failed)
    }
}

impl RootSchemas {
    /// The errors of the providers that failed. One may be required under two addresses.
    pub fn failures(&self) -> Vec<Diagnostic> {
        let mut failures = Vec::new();
        for missing in self.missing.values() {
            match missing {
                Missing::Failed(error) if !failures.contains(error) => failures.push(error.clone()),
                _ => {}
            }
        }
        failures
    }
}

impl Schemas for RootSchemas {
    fn provider(&self, address: &ProviderAddress) -> Option<Arc<dyn ProviderSchema>> {
        Some(self.found.get(address)?.schema.clone())
    }
}
