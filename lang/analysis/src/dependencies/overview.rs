//! The graph as people want to see it: resources and module calls, without the values in between.

use std::collections::BTreeSet;

use foldhash::HashSet;
use subsoil_config::Mode;
use subsoil_config::module::Table;

use super::{Dependencies, Vertex};
use crate::structure::Object;

pub struct Overview {
    /// Those of one module are together.
    pub nodes: Vec<Shown>,
    /// For each node, those that it depends on.
    pub needs: Vec<BTreeSet<usize>>,
}

pub struct Shown {
    pub address: String,
    /// The address of the module that it is in. Empty for the root.
    pub module: String,
    /// Its address within that module.
    pub name: String,
    /// `None` for a module call, which stands for all that is in it.
    pub mode: Option<Mode>,
}

impl Dependencies<'_> {
    /// Opens the module calls down to `depth`. Each of the others is one node.
    pub fn overview(&self, depth: usize) -> Overview {
        let mut shown = Table::<Vertex, ()>::default();
        for (index, scope) in
            self.scopes.iter().enumerate().filter(|(_, scope)| scope.depth <= depth)
        {
            let resources = scope.module.resources.keys().cloned().map(Object::Resource);
            let calls = scope.module.calls.keys().cloned().map(Object::Call);
            let all = resources.chain(calls).map(|object| (index, object));
            shown.extend(all.filter_map(|vertex| Some((self.owner(&vertex, depth)?, ()))));
        }

        let needs = shown.keys().map(|start| {
            let (mut needs, mut seen) = (BTreeSet::new(), HashSet::default());
            let mut pending = vec![start.clone()];
            while let Some(vertex) = pending.pop() {
                for need in self.needs(&vertex) {
                    match self.owner(&need.vertex, depth).filter(|owner| owner != start) {
                        Some(owner) => needs.extend(shown.get_index_of(&owner)),
                        None if seen.insert(need.vertex.clone()) => pending.push(need.vertex),
                        None => {}
                    }
                }
            }
            needs
        });
        let nodes = shown.keys().map(|vertex @ (scope, object)| Shown {
            address: self.name(vertex),
            module: self.scopes[*scope].prefix.trim_end_matches('.').to_owned(),
            name: object.to_string(),
            mode: match object {
                Object::Resource(address) => Some(address.mode),
                _ => None,
            },
        });
        Overview { nodes: nodes.collect(), needs: needs.collect() }
    }

    /// The node that a vertex is drawn in. `None` for a value that only passes dependencies on.
    fn owner(&self, (index, object): &Vertex, depth: usize) -> Option<Vertex> {
        let scope = &self.scopes[*index];
        match (object, scope.caller) {
            (_, Some((caller, call))) if scope.depth > depth => {
                self.owner(&(caller, Object::Call(call.name.text.clone())), depth)
            }
            (Object::Resource(_), _) => Some((*index, object.clone())),
            (
                Object::Call(call)
                | Object::Expansion(call)
                | Object::Argument(call, _)
                | Object::Result(call, _),
                _,
            ) if scope.depth == depth || !scope.children.contains_key(call) => {
                Some((*index, Object::Call(call.clone())))
            }
            _ => None,
        }
    }
}

impl Overview {
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.needs.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)))
    }

    /// Leaves out the nodes that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&Shown) -> bool) {
        let kept = Vec::from_iter((0..self.nodes.len()).filter(|&index| keep(&self.nodes[index])));
        let renumbered = |old: &usize| kept.binary_search(old).ok();
        let needs = kept.iter().map(|&old| self.needs[old].iter().filter_map(renumbered).collect());
        self.needs = needs.collect();
        self.nodes.retain(keep);
    }

    /// Drops each edge that a longer way implies. Two calls may need each other, so edges go one
    /// at a time.
    pub fn reduce(&mut self) {
        for (from, to) in Vec::from_iter(self.edges()) {
            self.needs[from].remove(&to);
            let (mut seen, mut pending) = (vec![false; self.nodes.len()], vec![from]);
            while let Some(index) = pending.pop().filter(|_| !seen[to]) {
                let unseen = |next: &usize| !std::mem::replace(&mut seen[*next], true);
                pending.extend(self.needs[index].iter().copied().filter(unseen));
            }
            if !seen[to] {
                self.needs[from].insert(to);
            }
        }
    }
}
