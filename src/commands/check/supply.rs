//! Remote modules and provider schemas for `check`, from the cache and with no `init`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use subsoil_analysis::Tree;
use subsoil_analysis::tree::Requirement;
use subsoil_config::schema::{ProviderSchema, Schemas};
use subsoil_config::settings::Settings;
use subsoil_config::{Dialect, ProviderAddress};
use subsoil_installer::cache::Cache;
use subsoil_installer::providers::{self, Provider, Providers};
use subsoil_installer::schemas::{self, RootSchemas, Running, SchemaFile};
use subsoil_installer::{AtHand, Progress, Resolver, codes};
use subsoil_lint::{Loaded, Supplier, local_calls};
use subsoil_registry::{Memo, Registry};
use subsoil_syntax::Diagnostic;

use super::Flags;
use crate::discovery::surroundings;
use crate::project::{Context, Failure};

/// The modules of one repository may differ in dialect, and so in their default registry.
const DIALECTS: [Option<Dialect>; 3] = [None, Some(Dialect::Terraform), Some(Dialect::OpenTofu)];

pub fn registries(context: &Context, offline: bool) -> [Registry; 3] {
    DIALECTS.map(|dialect| {
        let registry = context.registry(&Settings { dialect, ..Settings::default() });
        if offline { registry.offline() } else { registry }
    })
}

/// What all roots share, so that nothing is asked for or read twice.
pub struct Remote<'a> {
    cache: &'a Cache,
    progress: &'a (dyn Fn(Progress) + Sync),
    flags: &'a Flags,
    /// For each of [`DIALECTS`].
    clients: [(&'a Registry, Mutex<Resolver<'a>>); 3],
    schema_files: Vec<SchemaFile>,
    /// By the provider's program.
    schemas: Memo<PathBuf, Arc<RootSchemas>>,
}

impl<'a> Remote<'a> {
    pub fn new(
        cache: &'a Cache,
        registries: &'a [Registry; 3],
        progress: &'a (dyn Fn(Progress) + Sync),
        flags: &'a Flags,
    ) -> Result<Self, Diagnostic> {
        let client =
            |registry| (registry, Mutex::new(Resolver::new(cache, registry, false, progress)));
        Ok(Self {
            cache,
            progress,
            flags,
            clients: registries.each_ref().map(client),
            schema_files: flags.schemas.read(cache).collect::<Result<_, _>>()?,
            schemas: Memo::default(),
        })
    }

    fn supply(
        &self,
        installed: &[Provider],
        files: &[SchemaFile],
        requirements: &[Requirement],
    ) -> RootSchemas {
        schemas::Supply { cache: self.cache, installed, files, running: Running::IfNeeded }
            .schemas(requirements)
    }

    fn schema_of(&self, provider: &Provider) -> Arc<RootSchemas> {
        self.schemas.get(provider.executable.clone(), || {
            let (address, (constraints, span)) = (provider.address.clone(), Default::default());
            Arc::new(self.supply(
                std::slice::from_ref(provider),
                &[],
                &[Requirement { address, constraints, span }],
            ))
        })
    }
}

pub struct Supply<'r, 'a> {
    context: &'r Context,
    remote: &'r Remote<'a>,
    paths: &'r [PathBuf],
    /// The canonical directory of every module that the project calls.
    called: OnceLock<HashSet<PathBuf>>,
}

impl<'r, 'a> Supply<'r, 'a> {
    pub fn new(context: &'r Context, remote: &'r Remote<'a>, paths: &'r [PathBuf]) -> Self {
        Self { context, remote, paths, called: OnceLock::new() }
    }

    fn schemas(&self, tree: &Tree, registry: &Registry) -> (TreeSchemas, Vec<Diagnostic>) {
        let (remote, mut requirements) = (self.remote, tree.provider_requirements());
        let given = remote.supply(&[], &remote.schema_files, &requirements);
        requirements.retain(|requirement| given.provider(&requirement.address).is_none());

        let (sources, options) = (
            &self.context.workspace.sources,
            providers::Options { reuse_answers: true, ..Default::default() },
        );
        let resolved = match Providers::new(
            &tree.root().dir,
            registry,
            remote.cache,
            sources,
            options,
            remote.progress,
        ) {
            Ok(providers) => providers.resolve(&requirements),
            Err(failure) => vec![Err(failure)],
        };
        let (mut fetched, mut failures) = (Vec::new(), Vec::new());
        for provider in resolved {
            match provider {
                Ok(provider) => {
                    let schemas = remote.schema_of(&provider);
                    failures.extend(schemas.failures());
                    fetched.extend(
                        schemas
                            .provider(&provider.address)
                            .map(|schema| (provider.address, schema)),
                    );
                }
                // The check then says that the provider went unchecked.
                Err(failure) if remote.flags.offline && failure.code == codes::FETCH_FAILED => {}
                // The network fails alike for every root, which is said once.
                Err(failure) if failure.code == codes::FETCH_FAILED => {
                    failures.push(failure.at(None))
                }
                Err(failure) => failures.push(failure),
            }
        }
        (TreeSchemas { given, fetched }, failures)
    }
}

impl Supplier for Supply<'_, '_> {
    fn settings(&self, dir: &Path) -> Result<Settings, Vec<Diagnostic>> {
        self.context.settings(dir).map_err(|Failure(diagnostics)| diagnostics)
    }

    fn load(&self, dir: &Path, settings: &Settings) -> Result<Loaded, Vec<Diagnostic>> {
        let flags = self.remote.flags;
        let client =
            DIALECTS.iter().position(|dialect| *dialect == settings.dialect).unwrap_or_default();
        let (registry, resolver) = &self.remote.clients[client];
        let options =
            self.context.tree_options(dir, settings, &flags.tree).map_err(|failure| failure.0)?;
        let packages = &mut AtHand::new(dir, resolver, flags.offline);
        let tree = Tree::load(&self.context.workspace, dir, options, packages)
            .map_err(|failure| vec![failure])?;
        let (schemas, failures) = self.schemas(&tree, registry);
        Ok(Loaded { tree, schemas: Arc::new(schemas), failures })
    }

    fn has_caller(&self, dir: &Path) -> bool {
        let workspace = &self.context.workspace;
        let real = |dir: &Path| workspace.files.canonical(dir).ok();
        // Not `get_or_init`: parsing may run another root's check on this thread, which asks again.
        if self.called.get().is_none() {
            let modules = Vec::from_iter(
                surroundings(self.paths).iter().flat_map(|dir| workspace.module(dir, None)),
            );
            let calls = modules.iter().flat_map(|module| local_calls(module));
            _ = self.called.set(calls.filter_map(|(callee, _)| real(&callee)).collect());
        }
        self.called.get().zip(real(dir)).is_some_and(|(called, dir)| called.contains(&dir))
    }
}

struct TreeSchemas {
    given: RootSchemas,
    fetched: Vec<(ProviderAddress, Arc<dyn ProviderSchema>)>,
}

impl Schemas for TreeSchemas {
    fn provider(&self, address: &ProviderAddress) -> Option<Arc<dyn ProviderSchema>> {
        let fetched =
            || Some(self.fetched.iter().find(|(other, _)| other.may_equal(address))?.1.clone());
        self.given.provider(address).or_else(fetched)
    }
}
