//! The provider schemas that a command checks with, and what to say of those that are missing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use subsoil_analysis::Tree;
use subsoil_config::ProviderAddress;
use subsoil_installer::cache::Cache;
use subsoil_installer::providers;
use subsoil_installer::schemas::{Missing, RootSchemas, Running, SchemaFile, Supply};
use subsoil_registry::Registry;
use subsoil_syntax::Diagnostic;

use crate::commands::cache;
use crate::project::Context;

/// The flags of every command that uses provider schemas.
#[derive(clap::Args, Default)]
pub struct SchemaFlags {
    /// Take provider schemas from this output of `providers schema -json`; may be repeated
    #[arg(long, value_name = "FILE")]
    schema: Vec<PathBuf>,
}

impl SchemaFlags {
    pub fn read(&self, cache: &Cache) -> impl Iterator<Item = Result<SchemaFile, Diagnostic>> {
        self.schema.iter().map(|path| SchemaFile::read(path, cache))
    }

    pub fn is_empty(&self) -> bool {
        self.schema.is_empty()
    }
}

impl Context {
    /// The schemas for the tree whose root is in `dir`, and the errors that kept any away.
    pub fn schemas(
        &self,
        dir: &Path,
        tree: &Tree,
        registry: &Registry,
        flags: &SchemaFlags,
        running: Running,
    ) -> (RootSchemas, Vec<Diagnostic>) {
        let requirements = tree.provider_requirements();
        if requirements.is_empty() && flags.is_empty() {
            return Default::default();
        }
        let cache = &match cache() {
            Ok(cache) => cache,
            Err(error) => return (RootSchemas::default(), vec![error]),
        };
        let mut errors = Vec::new();
        let files = flags.read(cache);
        let files =
            &Vec::from_iter(files.flat_map(|file| file.map_err(|error| errors.push(error))));
        let installed = providers::installed(dir, registry, &self.workspace.sources);
        let installed = &installed.map_err(|error| errors.push(error)).unwrap_or_default();
        let schemas = Supply { cache, installed, files, running }.schemas(&requirements);
        errors.extend(schemas.failures());
        (schemas, errors)
    }
}

/// One line on the providers that went unchecked. Those that failed have errors of their own.
pub fn unchecked_notice(
    unchecked: &BTreeSet<ProviderAddress>,
    schemas: &RootSchemas,
) -> Option<String> {
    let mut flag = "";
    let names = unchecked.iter().filter_map(|address| match schemas.missing.get(address) {
        Some(Missing::Failed(_)) => None,
        Some(Missing::RuledOut(version)) => {
            flag = " -upgrade";
            Some(format!("{address} (the constraints rule out the installed {version})"))
        }
        _ => Some(address.to_string()),
    });
    let names = Vec::from_iter(names).join(", ");
    let advice = format!("Run `subsoil init{flag}`, or give -schema FILE.");
    (!names.is_empty()).then(|| format!("Not checked, for lack of a schema: {names}. {advice}\n"))
}
