//! All that a comparison needs of one revision of a configuration, as plain data.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use subsoil_config::module::{Repetition, Table};
use subsoil_config::schema::NoSchemas;
use subsoil_config::{Dialect, Mode, Module, ResourceAddress};
use subsoil_syntax::{Diagnostic, Sources};
use subsoil_value::{Marks, Value};

use super::address::{Address, BlockPath, Move, call_step};
use crate::eval::Keys;
use crate::inspect::{Branch, branches};
use crate::instance::{Counted, Key};
use crate::tree::NodeId;
use crate::variable::declared_marks;
use crate::{CheckOptions, Checker, Instance, Tree, Variable, Workspace};

pub struct Snapshot {
    pub(super) dialect: Option<Dialect>,
    pub(super) objects: Vec<Object>,
    /// The indices of each block's objects.
    blocks: HashMap<BlockPath, Vec<usize>>,
    pub(super) modules: Table<BlockPath, Called>,
    /// The calls whose module could not be read.
    pub(super) unread: Vec<BlockPath>,
    pub(super) moves: Vec<Move>,
    /// What each `removed` block names, and whether it has that destroyed.
    pub(super) removals: Vec<(BlockPath, bool)>,
    pub(super) calls: Vec<Branch>,
}

pub(super) struct Called {
    pub module: Arc<Module>,
    pub in_package: bool,
    pub variables: Vec<Variable>,
    pub outputs: Table<SmolStr, Marks>,
}

/// An instance of a managed resource.
pub(super) struct Object {
    pub address: Address,
    pub kind: SmolStr,
    /// Whether only other inputs than the present ones make it.
    pub dormant: bool,
    pub prevent_destroy: bool,
    pub place: (PathBuf, usize),
    /// In order of name. Those of nested blocks are among them.
    pub arguments: Vec<(SmolStr, Argument)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Known(Value),
    /// The words of an expression whose value is not known.
    Written(Vec<SmolStr>),
}

impl Snapshot {
    pub fn take(workspace: &Workspace, tree: &Tree) -> Result<Self, Diagnostic> {
        let options = CheckOptions { with_inputs: true, ..CheckOptions::default() };
        let checker = &Checker::new(workspace, tree, &NoSchemas, options);
        let mut snapshot = Self {
            dialect: tree.options.dialect,
            calls: branches(tree)?,
            objects: Vec::new(),
            blocks: HashMap::default(),
            modules: Table::default(),
            unread: Vec::new(),
            moves: Vec::new(),
            removals: Vec::new(),
        };
        snapshot.read_module(checker, Tree::ROOT, Vec::new());
        snapshot.count(checker, Instance::root(checker), false)?;
        if !tree.root().variables.is_empty() {
            snapshot.count(
                checker,
                Instance::opaque(checker, Tree::ROOT, crate::Pass::Concrete),
                true,
            )?;
        }
        Ok(snapshot)
    }

    fn read_module(&mut self, checker: &Checker, node: NodeId, path: BlockPath) {
        let (module, in_package) = (&checker.tree[node].module, checker.tree[node].in_package);
        self.moves.extend(module.moved.iter().map(|moved| Move {
            module: path.clone(),
            from: Address::of(&moved.from),
            to: Address::of(&moved.to),
        }));
        for removed in &module.removed {
            let flag =
                removed.block.body.block("lifecycle").and_then(|each| each.body.value("destroy"));
            // Unless it is told, OpenTofu forgets and Terraform destroys.
            let destroys =
                checker.environment.flag(flag).unwrap_or(self.dialect != Some(Dialect::OpenTofu));
            self.removals
                .push(([path.clone(), Address::of(&removed.from).block()].concat(), destroys));
        }
        let marks = |output| declared_marks(&checker.environment, output);
        let called = Called {
            module: module.clone(),
            in_package,
            variables: checker.structure(node).variables.clone(),
            outputs: module
                .outputs
                .iter()
                .map(|(name, each)| (name.clone(), marks(each)))
                .collect(),
        };
        self.modules.insert(path.clone(), called);
        for name in module.calls.keys() {
            let below = [&path[..], &[call_step(name)]].concat();
            match checker.child(node, name) {
                Some(child) => self.read_module(checker, child, below),
                None => self.unread.push(below),
            }
        }
    }

    /// Adds the instances of the blocks that have none yet.
    fn count(
        &mut self,
        checker: &Checker,
        root: Instance,
        dormant: bool,
    ) -> Result<(), Diagnostic> {
        let counted_before = HashSet::from_iter(self.blocks.keys().cloned());
        let mut visit = |counted: Counted| {
            let calls = counted.calls.iter().map(|(name, key)| (call_step(name), key.clone()));
            let own = (counted.resource.address.to_string().into(), counted.key.clone());
            let address = Address(calls.chain([own]).collect());
            let block = address.block();
            if counted.resource.address.mode == Mode::Managed && !counted_before.contains(&block) {
                self.blocks.entry(block).or_default().push(self.objects.len());
                let sources = &checker.environment.workspace.sources;
                self.objects.push(Object::new(sources, &counted, address, dormant));
            }
        };
        root.census(&mut visit)
    }

    /// The objects of the block at `path`, with their indices.
    pub(super) fn objects_of(&self, path: &[SmolStr]) -> impl Iterator<Item = (usize, &Object)> {
        self.blocks.get(path).into_iter().flatten().map(|&index| (index, &self.objects[index]))
    }

    /// How the resource or call at `path` tells its instances apart. `None` if none is declared.
    pub(super) fn kind_of_key(&self, path: &[SmolStr]) -> Option<Key> {
        let (name, module) = path.split_last()?;
        let module = &self.modules.get(module)?.module;
        let meta = match name.split_once('.')? {
            ("module", call) => &module.calls.get(call)?.meta,
            (kind, name) => {
                let address =
                    ResourceAddress { mode: Mode::Managed, kind: kind.into(), name: name.into() };
                &module.resources.get(&address)?.meta
            }
        };
        Some(match meta.repetition {
            Repetition::Count(_) => Key::AnyIndex,
            Repetition::ForEach(_) => Key::AnyName,
            Repetition::Single | Repetition::Enabled(_) => Key::None,
        })
    }
}

impl Object {
    fn new(sources: &Sources, counted: &Counted, address: Address, dormant: bool) -> Self {
        let resource = counted.resource;
        let value = |expr| counted.instance.evaluator(Keys::clone(&counted.keys)).evaluate(expr);
        let mut arguments = Vec::new();
        resource.config.walk(&mut |attribute| {
            let argument = match value(&attribute.value) {
                known if known.is_wholly_known() => Argument::Known(known.unmarked_deep()),
                _ => Argument::Written(words(&sources.text(attribute.value.span))),
            };
            arguments.push((attribute.name.text.clone(), argument));
        });
        arguments.sort_by(|(name, _), (other, _)| name.cmp(other));
        let guard = resource.lifecycle().and_then(|lifecycle| lifecycle.value("prevent_destroy"));
        let file = sources.get(resource.block.header.file);
        Self {
            address,
            kind: resource.address.kind.clone(),
            dormant,
            prevent_destroy: guard.is_some_and(|guard| value(guard).as_bool() != Some(false)),
            place: (file.path().to_owned(), file.line(resource.block.header.start)),
            arguments,
        }
    }
}

/// A dotted reference is one word.
fn words(text: &str) -> Vec<SmolStr> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    words.filter(|word| !word.is_empty()).map(SmolStr::from).collect()
}
