//! Checks a tree of modules, and decides what is an error and what a warning.
//!
//! An error is what the peers' `validate` refuses, or what plan is certain to fail on. A mistake
//! that only the types prove is a warning.

mod memory;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use subsoil_config::schema::{self, ProviderSchema, Schemas, builtin};
use subsoil_config::{Mode, ProviderAddress};
use subsoil_syntax::ast::Body;
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::Value;

pub use self::memory::Memory;
use crate::eval::{Environment, MAX_STEPS, Pass, shares_its_place};
use crate::instance::{Instance, Outcome};
use crate::lazy::Lazy;
use crate::structure::Structure;
use crate::tree::NodeId;
use crate::{Tree, Workspace};

/// The steps that the concrete pass may take over the whole tree. Beyond them it proves nothing more.
const CONCRETE_STEPS: usize = 3_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CheckOptions {
    /// Whether root variables take the values that plan would give them, or stay unknown.
    pub with_inputs: bool,
    /// Whether the root is a module for others to call, so that the rules for roots do not apply.
    pub library: bool,
    /// Whether to warn about the code of installed packages too.
    pub package_warnings: bool,
    /// Whether to fill [`Report::configured`].
    pub collect_configured: bool,
}

#[derive(Debug, Default)]
pub struct Report {
    /// Mistakes of syntax first, then the rest by file and position.
    pub diagnostics: Vec<Diagnostic>,
    /// The providers in use whose schema was not at hand.
    pub unchecked: BTreeSet<ProviderAddress>,
    pub configured: Vec<Configured>,
}

/// A block with no mistake of its own, evaluated as the peers' `validate` gives it to its provider.
#[derive(Debug, Clone)]
pub struct Configured {
    pub provider: ProviderAddress,
    /// The mode and type of a resource. `None` for a `provider` block.
    pub resource: Option<(Mode, SmolStr)>,
    pub header: Span,
    pub body: Body,
    pub schema: Arc<schema::Block>,
    /// An object with every attribute and block type of the schema. Those not set are null or empty.
    pub value: Value,
    /// Whether warnings about it are unwanted, since it is in an installed package.
    pub quiet: bool,
}

/// A module, the values of its variables, and whether plan is sure to make the instance.
type Invocation = (NodeId, Vec<Value>, bool);

pub struct Checker<'a> {
    pub tree: &'a Tree,
    pub environment: Environment<'a>,
    pub options: CheckOptions,
    schemas: &'a dyn Schemas,
    /// For each node, the first that has the same module and the same children.
    representatives: Vec<NodeId>,
    structures: Vec<Lazy<Arc<Structure>>>,
    typed: Vec<Lazy<Arc<Outcome>>>,
    peer: Vec<Lazy<Arc<Outcome>>>,
    concrete: RefCell<HashMap<Invocation, Arc<Outcome>>>,
    /// Concrete outcomes of an earlier check that this one has not asked for yet.
    recalled: RefCell<HashMap<Invocation, Arc<Outcome>>>,
    providers: RefCell<HashMap<ProviderAddress, Option<Arc<dyn ProviderSchema>>>>,
    pub(crate) configured: RefCell<Vec<Configured>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        workspace: &'a Workspace,
        tree: &'a Tree,
        schemas: &'a dyn Schemas,
        options: CheckOptions,
    ) -> Self {
        let count = tree.nodes().count();
        Self {
            tree,
            environment: Environment::new(workspace, &tree.root().dir, tree.options.dialect),
            options,
            schemas,
            representatives: representatives(tree),
            structures: Lazy::many(count),
            typed: Lazy::many(count),
            peer: Lazy::many(count),
            concrete: RefCell::default(),
            recalled: RefCell::default(),
            providers: RefCell::default(),
            configured: RefCell::default(),
        }
    }

    pub fn check(&self) -> Report {
        let mut findings = Findings {
            checker: self,
            all: Vec::new(),
            places: HashSet::default(),
            wide: Vec::new(),
        };
        let mut warnings = Vec::new();
        for (id, _) in self.tree.nodes().filter(|(id, _)| self.representatives[id.0] == *id) {
            let structure = self.structure(id);
            findings.add_structural(id, &structure.diagnostics);
            let typed = self.typed(id);
            // The typed pass knows all that the peers know, so if it met no fault, neither do they.
            if typed.met_fault || self.options.collect_configured {
                for finding in &self.opaque(id, Pass::Peer, &self.peer).findings {
                    findings.add(finding.node, finding.diagnostic.clone());
                }
            }
            warnings.extend(typed.findings.iter().cloned());
        }
        let concrete = self.environment.with_budget(CONCRETE_STEPS, || Instance::root(self).run());
        let (errors, concrete): (Vec<_>, Vec<_>) =
            concrete.findings.into_iter().partition(|finding| finding.diagnostic.is_error());
        for finding in errors.into_iter().chain(warnings).chain(concrete) {
            findings.add(finding.node, finding.diagnostic);
        }

        let sources = &self.environment.workspace.sources;
        let syntax = self.tree.syntax_errors().count();
        let mut diagnostics = self.tree.diagnostics();
        let inputs = &self.tree.options.inputs;
        diagnostics.extend(
            inputs
                .diagnostics
                .iter()
                .cloned()
                .chain(inputs.undeclared(self.tree.root()))
                .chain(findings.all),
        );
        let syntax = syntax.min(diagnostics.len());
        diagnostics[syntax..].sort_by_cached_key(|each| {
            each.span.map(|span| (sources.get(span.file).path().to_owned(), span.start))
        });
        let providers = self.providers.borrow();
        let unchecked = providers
            .iter()
            .filter(|(_, schema)| schema.is_none())
            .map(|(address, _)| address.clone());
        Report { diagnostics, unchecked: unchecked.collect(), configured: self.configured.take() }
    }

    /// The module that `call` in `node` leads to, unless it could not be loaded whole.
    pub fn child(&self, node: NodeId, call: &str) -> Option<NodeId> {
        let child = self.tree[node].children.get(call)?.node;
        (!self.tree[child].module.is_damaged()).then(|| self.representatives[child.0])
    }

    pub fn provider(&self, address: &ProviderAddress) -> Option<Arc<dyn ProviderSchema>> {
        if address.is_builtin() {
            return Some(Arc::new(builtin::Provider));
        }
        let mut providers = self.providers.borrow_mut();
        providers.entry(address.clone()).or_insert_with(|| self.schemas.provider(address)).clone()
    }

    /// Whether warnings about `node` are left out.
    pub(crate) fn is_quiet(&self, node: NodeId) -> bool {
        self.tree[node].in_package && !self.options.package_warnings
    }

    /// Whether the rules for root modules apply to `node`.
    pub(crate) fn is_root(&self, node: NodeId) -> bool {
        node == Tree::ROOT && !self.options.library
    }

    pub(crate) fn structure(&self, node: NodeId) -> &Structure {
        let read =
            || Arc::new(self.environment.with_budget(MAX_STEPS, || Structure::read(self, node)));
        self.structures[node.0].get(read).expect("the tree has no cycle of calls")
    }

    pub(crate) fn typed(&self, node: NodeId) -> &Outcome {
        self.opaque(node, Pass::Typed, &self.typed)
    }

    /// Evaluates a module for any values of its variables, unless it is among `outcomes`.
    fn opaque<'o>(
        &self,
        node: NodeId,
        pass: Pass,
        outcomes: &'o [Lazy<Arc<Outcome>>],
    ) -> &'o Outcome {
        let run = || Instance::opaque(self, node, pass).run();
        let outcome =
            outcomes[node.0].get(|| Arc::new(self.environment.with_budget(MAX_STEPS, run)));
        outcome.expect("the tree has no cycle of calls")
    }

    /// Evaluates a module with these values for its variables, unless the budget is spent.
    pub(crate) fn concrete(
        &self,
        node: NodeId,
        variables: Vec<Value>,
        certain: bool,
    ) -> Option<Arc<Outcome>> {
        let key = (node, variables, certain);
        if let Some(outcome) = self.concrete.borrow().get(&key) {
            return Some(outcome.clone());
        } else if self.environment.is_exhausted() {
            return None;
        }
        let recalled = self.recalled.borrow_mut().remove(&key);
        let outcome = recalled.unwrap_or_else(|| {
            Arc::new(Instance::new(self, node, Pass::Concrete, key.1.clone(), certain).run())
        });
        self.concrete.borrow_mut().insert(key, outcome.clone());
        Some(outcome)
    }
}

/// Keeps the first report on each place, since the passes find the same mistakes again.
struct Findings<'a> {
    checker: &'a Checker<'a>,
    all: Vec<Diagnostic>,
    places: HashSet<(Span, bool)>,
    /// Malformed references. Evaluating one fails somewhere within it.
    wide: Vec<Span>,
}

impl Findings<'_> {
    fn add_structural(&mut self, node: NodeId, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.keep(node, diagnostic.clone());
            self.wide.extend(
                diagnostic.span.filter(|_| diagnostic.code == crate::codes::INVALID_REFERENCE),
            );
            self.places.extend(
                diagnostic.span.filter(|_| diagnostic.is_error()).map(|span| (span, false)),
            );
        }
    }

    fn add(&mut self, node: NodeId, diagnostic: Diagnostic) {
        let many = shares_its_place(&diagnostic);
        let is_new = diagnostic.span.is_none_or(|span| {
            let first = self.places.insert((span, many));
            let differs = || {
                !self.all.iter().any(|other| {
                    other.span == diagnostic.span && other.summary == diagnostic.summary
                })
            };
            (first || many && differs()) && !self.wide.iter().any(|wide| wide.contains(span))
        });
        if is_new {
            self.keep(node, diagnostic);
        }
    }

    fn keep(&mut self, node: NodeId, diagnostic: Diagnostic) {
        let quiet = !diagnostic.is_error() && self.checker.is_quiet(node);
        let node = &self.checker.tree[node];
        if !quiet && !diagnostic.span.is_some_and(|span| node.module.is_damaged_at(span)) {
            self.all.push(diagnostic);
        }
    }
}

fn representatives(tree: &Tree) -> Vec<NodeId> {
    type Signature = (*const subsoil_config::Module, bool, Vec<(SmolStr, NodeId)>);
    fn find(
        tree: &Tree,
        id: NodeId,
        found: &mut [Option<NodeId>],
        first: &mut HashMap<Signature, NodeId>,
    ) -> NodeId {
        if let Some(representative) = found[id.0] {
            return representative;
        }
        let node = &tree[id];
        let children = node
            .children
            .iter()
            .map(|(name, edge)| (name.clone(), find(tree, edge.node, found, first)));
        let signature = (Arc::as_ptr(&node.module), node.in_package, children.collect());
        let representative =
            if id == Tree::ROOT { id } else { *first.entry(signature).or_insert(id) };
        *found[id.0].insert(representative)
    }
    let (mut found, mut first) = (vec![None; tree.nodes().count()], HashMap::default());
    tree.nodes().map(|(id, _)| find(tree, id, &mut found, &mut first)).collect()
}
