//! Carries the work on unchanged modules from one check of a root to the next.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;
use subsoil_config::schema::ProviderSchema;
use subsoil_config::{Dialect, Module, ProviderAddress};

use super::{CheckOptions, Checker, Invocation, Report};
use crate::Tree;
use crate::instance::Outcome;
use crate::structure::Structure;
use crate::tree::NodeId;

/// It notices changes to modules, schemas and options by itself. Whoever keeps it must drop it
/// when any other file changes, such as a template.
#[derive(Default)]
pub struct Memory {
    setting: Setting,
    nodes: Vec<Remembered>,
    concrete: HashMap<Invocation, Arc<Outcome>>,
    providers: HashMap<ProviderAddress, Option<Arc<dyn ProviderSchema>>>,
}

/// What the check of one module takes from the rest of the tree.
#[derive(Default, PartialEq)]
struct Setting {
    options: CheckOptions,
    dialect: Option<Dialect>,
    /// The directory of each node, and its calls.
    shape: Vec<(PathBuf, Vec<(SmolStr, NodeId)>)>,
    /// The addresses that any module moves, removes or imports.
    refactored: Vec<String>,
}

struct Remembered {
    module: Arc<Module>,
    structure: Option<Arc<Structure>>,
    typed: Option<Arc<Outcome>>,
    peer: Option<Arc<Outcome>>,
}

impl Checker<'_> {
    /// As [`Self::check`], without doing again what `memory` holds.
    pub fn check_again(&self, memory: &mut Memory) -> Report {
        let (old, setting) = (std::mem::take(memory), self.setting());
        let same_schema = |(address, known): (_, &Option<Arc<dyn ProviderSchema>>)| {
            let place = |schema: &Arc<dyn ProviderSchema>| Arc::as_ptr(schema).cast::<()>();
            self.schemas.provider(address).as_ref().map(place) == known.as_ref().map(place)
        };
        if old.setting == setting && old.providers.iter().all(same_schema) {
            self.recall(old);
        }
        let report = self.check();
        let remembered = self.tree.nodes().map(|(id, node)| Remembered {
            module: node.module.clone(),
            structure: self.structures[id.0].peek().cloned(),
            typed: self.typed[id.0].peek().cloned(),
            peer: self.peer[id.0].peek().cloned(),
        });
        // A finding may point at where its value was written, in a caller that is being edited.
        let mut concrete = self.concrete.take();
        concrete.retain(|_, outcome| outcome.findings.is_empty());
        let providers = self.providers.take();
        *memory = Memory { setting, nodes: remembered.collect(), concrete, providers };
        report
    }

    fn setting(&self) -> Setting {
        let shape = self.tree.nodes().map(|(_, node)| {
            let calls = node.children.iter();
            let calls = calls.map(|(name, edge)| (name.clone(), self.representatives[edge.node.0]));
            (node.module.dir.clone(), calls.collect())
        });
        let refactored = self.tree.modules().flat_map(|module| {
            let moved = module.moved.iter().map(|each| format!("moved {}", each.from));
            let removed = module.removed.iter().map(|each| format!("removed {}", each.from));
            moved.chain(removed).chain(module.imports.iter().map(|each| each.to.to_string()))
        });
        Setting {
            options: self.options,
            dialect: self.tree.options.dialect,
            shape: shape.collect(),
            refactored: refactored.collect(),
        }
    }

    fn recall(&self, mut old: Memory) {
        // Whether a `provider` block is used depends on every other module.
        let mut holds =
            Vec::from_iter(self.tree.nodes().zip(&old.nodes).map(|((id, node), old)| {
                id != Tree::ROOT
                    && Arc::ptr_eq(&node.module, &old.module)
                    && node.module.providers.is_empty()
            }));
        while let Some((id, _)) = self.tree.nodes().find(|(id, node)| {
            holds[id.0] && node.children.values().any(|edge| !holds[edge.node.0])
        }) {
            holds[id.0] = false;
        }
        for (index, node) in old.nodes.into_iter().enumerate().filter(|(index, _)| holds[*index]) {
            self.structures[index].offer(node.structure);
            self.typed[index].offer(node.typed);
            self.peer[index].offer(node.peer);
            let used = node.module.provider_names().into_keys();
            let used = used.map(|name| node.module.provider_address(name));
            self.providers
                .borrow_mut()
                .extend(used.filter_map(|it| old.providers.remove_entry(&it)));
        }
        old.concrete.retain(|(node, ..), _| holds[node.0]);
        self.recalled.replace(old.concrete);
    }
}
