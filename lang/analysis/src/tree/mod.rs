//! A root module and all that it calls.
//!
//! Loading is the same for every command. They differ only in their [`Packages`]: `get` fetches
//! what is missing, and `validate` looks at what is installed.

mod constants;
mod load;
mod source;

use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_config::module::Table;
use subsoil_config::{Constraints, Dialect, File, Module, ModuleSource, ProviderAddress, Version};
use subsoil_syntax::codes::LIMIT;
use subsoil_syntax::{Diagnostic, Span};

/// The most calls that a root may make, directly or not, counting a module once for each caller.
pub const MAX_CALLS: usize = 100_000;
/// The longest chain of calls.
pub const MAX_CALL_DEPTH: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `None` accepts both.
    pub dialect: Option<Dialect>,
    /// Whether a `source` or `version` may be any constant expression.
    pub constant_sources: bool,
    pub inputs: crate::Inputs,
    pub skip_tests: bool,
    /// Where test files are, beside the root module itself. `tests` by default.
    pub test_directory: Option<String>,
}

/// Finds the modules that are not local.
pub trait Packages {
    /// The directory to read for each call. It gets all the calls that can be known at the time.
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>>;

    /// Whether it may make requests. If so, it is not asked once the configuration has an error.
    fn transfers(&self) -> bool;

    /// The release that a call of a registry's module has been located at.
    fn version(&self, _: &RemoteCall) -> Option<Version> {
        None
    }
}

#[derive(Debug, Clone)]
pub struct RemoteCall {
    /// The names of the calls that lead here, joined by dots.
    pub key: String,
    /// Never [`ModuleSource::Local`].
    pub source: ModuleSource,
    pub version: Option<Constraints>,
    /// Of the `source` expression.
    pub span: Span,
    pub version_span: Option<Span>,
    /// The key of the remote call whose package holds this call, if one does.
    pub package: Option<String>,
}

#[derive(Debug)]
pub struct Tree {
    /// The root comes first.
    nodes: Vec<Node>,
    /// The modules that test runs name, by key.
    pub test_modules: Table<SmolStr, Edge>,
    pub test_files: Vec<Arc<File>>,
    pub options: Options,
    /// What kept a module out of the tree.
    failures: Vec<Diagnostic>,
    /// Mistakes in the test files.
    test_diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) usize);

/// A module with its calls resolved. Callers share a node if everything below it is local.
#[derive(Debug)]
pub struct Node {
    pub module: Arc<Module>,
    /// By the name of the call. A call that failed has no entry.
    pub children: Table<SmolStr, Edge>,
    /// Whether it was installed, rather than written by the user.
    pub in_package: bool,
}

#[derive(Debug, Clone)]
pub struct Edge {
    pub node: NodeId,
    pub source: ModuleSource,
    /// See [`Packages::version`].
    pub version: Option<Version>,
    pub span: Span,
}

/// One call, as the manifest records it.
#[derive(Debug, Clone)]
pub struct ResolvedCall<'a> {
    pub key: String,
    pub edge: &'a Edge,
    /// The called module. Its `dir` is where it was read.
    pub module: &'a Arc<Module>,
    /// The index of the call that this one is made from. `None` in the root module.
    pub parent: Option<usize>,
}

/// One module's need for a provider.
#[derive(Debug, Clone)]
pub struct Requirement {
    /// As written, so it may lack a host.
    pub address: ProviderAddress,
    pub constraints: Constraints,
    /// A place that declares or implies it.
    pub span: Span,
}

impl Tree {
    pub const ROOT: NodeId = NodeId(0);

    pub fn root(&self) -> &Arc<Module> {
        &self[Self::ROOT].module
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index), node))
    }

    /// Each distinct module once.
    pub fn modules(&self) -> impl Iterator<Item = &Arc<Module>> {
        let mut seen = foldhash::HashSet::default();
        self.nodes
            .iter()
            .map(|node| &node.module)
            .filter(move |module| seen.insert(Arc::as_ptr(module)))
    }

    /// The mistakes of syntax in every file.
    pub fn syntax_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let files = self.modules().flat_map(|module| &module.files).chain(&self.test_files);
        files.flat_map(|file| &file.diagnostics)
    }

    /// Everything that loading found, mistakes of syntax first. With any, the tree may be partial.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let structural = self.modules().flat_map(|module| {
            let is_echo = |diagnostic: &&Diagnostic| {
                diagnostic.span.is_some_and(|span| module.is_damaged_at(span))
            };
            module.diagnostics.iter().filter(move |diagnostic| !is_echo(diagnostic))
        });
        let mut seen = foldhash::HashSet::default();
        let all = self
            .syntax_errors()
            .chain(structural)
            .chain(&self.test_diagnostics)
            .chain(&self.failures);
        all.filter(|diagnostic| seen.insert(*diagnostic)).cloned().collect()
    }

    /// Every call, callers before those they call.
    pub fn calls<'a>(&'a self) -> Result<Vec<ResolvedCall<'a>>, Diagnostic> {
        let resolved = |key, edge: &'a Edge, parent| ResolvedCall {
            key,
            edge,
            module: &self[edge.node].module,
            parent,
        };
        let top = self[Self::ROOT].children.iter().chain(&self.test_modules);
        let mut calls: Vec<_> =
            top.map(|(name, edge)| resolved(name.to_string(), edge, None)).collect();
        let mut next = 0;
        while let Some(ResolvedCall { key, edge, .. }) = calls.get(next).cloned() {
            let children = self[edge.node].children.iter();
            calls.extend(
                children.map(|(name, edge)| resolved(format!("{key}.{name}"), edge, Some(next))),
            );
            if calls.len() > MAX_CALLS {
                return Err(too_many_calls(edge.span));
            }
            next += 1;
        }
        Ok(calls)
    }

    /// What each module requires of each provider but the built-in one, the root's first.
    pub fn provider_requirements(&self) -> Vec<Requirement> {
        let mut all = Vec::new();
        for module in self.modules() {
            for (name, span) in module.provider_names() {
                let required = module.required_providers.get(name).map(|entry| &entry.constraints);
                let configs = module.providers.iter().filter(|config| config.name.text == name);
                let mut constraints = required.cloned().unwrap_or_default();
                configs.for_each(|config| constraints.extend(&config.constraints));
                all.push(Requirement { address: module.provider_address(name), constraints, span });
            }
        }
        all.retain(|requirement| !requirement.address.is_builtin());
        all
    }
}

fn too_many_calls(span: Span) -> Diagnostic {
    Diagnostic::error(LIMIT, format!("The configuration makes more than {MAX_CALLS} module calls"))
        .at(span)
}

impl std::ops::Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
