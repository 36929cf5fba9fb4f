//! Remote modules and provider schemas for `check` and the editor, from the cache and with no `init`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use subsoil_analysis::tree::Requirement;
use subsoil_analysis::{Packages, Tree, Workspace};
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

use crate::discovery::surroundings;
use crate::project::{Context, Failure, TreeFlags};
use crate::schemas::SchemaFlags;

#[derive(clap::Args)]
pub struct SupplyFlags {
    #[command(flatten)]
    tree: TreeFlags,

    #[command(flatten)]
    schemas: SchemaFlags,
}

/// What may be done to get something that the cache lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Fetch,
    /// Providers that are on this machine may be run.
    Offline,
    /// Nothing, as in an editor that has merely opened a folder.
    None,
}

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
    flags: &'a SupplyFlags,
    effort: Effort,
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
        flags: &'a SupplyFlags,
        effort: Effort,
    ) -> Result<Self, Diagnostic> {
        let client =
            |registry| (registry, Mutex::new(Resolver::new(cache, registry, false, progress)));
        Ok(Self {
            cache,
            progress,
            flags,
            effort,
            clients: registries.each_ref().map(client),
            schema_files: flags.schemas.read(cache).collect::<Result<_, _>>()?,
            schemas: Memo::default(),
        })
    }

    pub fn packages(&self, root: &Path, settings: &Settings) -> AtHand<'_, 'a> {
        AtHand::new(root, &self.client(settings).1, self.effort != Effort::Fetch)
    }

    pub fn tree(
        &self,
        context: &Context,
        dir: &Path,
        settings: &Settings,
        packages: &mut dyn Packages,
    ) -> Result<Tree, Vec<Diagnostic>> {
        let options =
            context.tree_options(dir, settings, &self.flags.tree).map_err(|failure| failure.0)?;
        Tree::load(&context.workspace, dir, options, packages).map_err(|failure| vec![failure])
    }

    pub fn with_schemas(&self, context: &Context, tree: Tree, settings: &Settings) -> Loaded {
        let ((registry, _), mut requirements) =
            (self.client(settings), tree.provider_requirements());
        let given = self.supply(&[], &self.schema_files, &requirements);
        requirements.retain(|requirement| given.provider(&requirement.address).is_none());

        let (sources, options) = (
            &context.workspace.sources,
            providers::Options { reuse_answers: true, ..Default::default() },
        );
        let resolved = match Providers::new(
            &tree.root().dir,
            registry,
            self.cache,
            sources,
            options,
            self.progress,
        ) {
            Ok(providers) => providers.resolve(&requirements),
            Err(failure) => vec![Err(failure)],
        };
        let (mut fetched, mut failures) = (Vec::new(), Vec::new());
        for provider in resolved {
            match provider {
                Ok(provider) => {
                    let schemas = self.schema_of(&provider);
                    failures.extend(schemas.failures());
                    fetched.extend(
                        schemas
                            .provider(&provider.address)
                            .map(|schema| (provider.address, schema)),
                    );
                }
                // The check then says that the provider went unchecked.
                Err(failure)
                    if self.effort != Effort::Fetch && failure.code == codes::FETCH_FAILED => {}
                // The network fails alike for every root, which is said once.
                Err(failure) if failure.code == codes::FETCH_FAILED => {
                    failures.push(failure.at(None))
                }
                Err(failure) => failures.push(failure),
            }
        }
        Loaded { tree, schemas: Arc::new(TreeSchemas { given, fetched }), failures }
    }

    fn client(&self, settings: &Settings) -> &(&'a Registry, Mutex<Resolver<'a>>) {
        &self.clients
            [DIALECTS.iter().position(|dialect| *dialect == settings.dialect).unwrap_or_default()]
    }

    fn supply(
        &self,
        installed: &[Provider],
        files: &[SchemaFile],
        requirements: &[Requirement],
    ) -> RootSchemas {
        let running = if self.effort == Effort::None { Running::Never } else { Running::IfNeeded };
        schemas::Supply { cache: self.cache, installed, files, running }.schemas(requirements)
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
}

impl Supplier for Supply<'_, '_> {
    fn settings(&self, dir: &Path) -> Result<Settings, Vec<Diagnostic>> {
        self.context.settings(dir).map_err(|Failure(diagnostics)| diagnostics)
    }

    fn load(&self, dir: &Path, settings: &Settings) -> Result<Loaded, Vec<Diagnostic>> {
        let (context, remote) = (self.context, self.remote);
        let tree = remote.tree(context, dir, settings, &mut remote.packages(dir, settings))?;
        Ok(remote.with_schemas(context, tree, settings))
    }

    fn has_caller(&self, dir: &Path) -> bool {
        has_caller(&self.context.workspace, &self.called, || surroundings(self.paths), dir)
    }
}

/// Whether a module in one of the `project`'s directories calls the one in `dir`. `called` keeps
/// the answer for all of them.
pub fn has_caller(
    workspace: &Workspace,
    called: &OnceLock<HashSet<PathBuf>>,
    project: impl FnOnce() -> Vec<PathBuf>,
    dir: &Path,
) -> bool {
    let real = |dir: &Path| workspace.files.canonical(dir).ok();
    // Not `get_or_init`: parsing may run another root's check on this thread, which asks again.
    if called.get().is_none() {
        let modules = Vec::from_iter(project().iter().flat_map(|dir| workspace.module(dir, None)));
        let calls = modules.iter().flat_map(|module| local_calls(module));
        _ = called.set(calls.filter_map(|(callee, _)| real(&callee)).collect());
    }
    called.get().zip(real(dir)).is_some_and(|(called, dir)| called.contains(&dir))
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
