//! What depends on what across a whole configuration: each module's graph, joined at its calls.

mod overview;
mod target;

use smol_str::SmolStr;
use subsoil_config::Module;
use subsoil_config::module::{Call, Table};
use subsoil_syntax::{Diagnostic, Span};

pub use self::overview::{Overview, Shown};
pub use self::target::{Link, Pulled};
use crate::structure::Object;
use crate::tree::NodeId;
use crate::{Checker, Tree};

/// Why one object needs another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Reference,
    DependsOn,
    Provider,
    /// It is in a module whose call has `count`, `for_each` or `depends_on`.
    Enclosure,
    /// It is a whole module call, which waits for all that is in it.
    Contents,
}

pub struct Dependencies<'a> {
    checker: &'a Checker<'a>,
    /// The root comes first.
    scopes: Vec<Scope<'a>>,
}

/// A module at the end of one chain of calls.
struct Scope<'a> {
    node: NodeId,
    module: &'a Module,
    /// Empty, or such as `module.a.module.b.`.
    prefix: String,
    depth: usize,
    caller: Option<(usize, &'a Call)>,
    children: Table<SmolStr, usize>,
}

/// An object in a scope.
type Vertex = (usize, Object);

struct Need {
    vertex: Vertex,
    cause: Cause,
    /// `None` where the two are one thing, seen from either side of a call.
    span: Option<Span>,
}

impl<'a> Dependencies<'a> {
    pub fn new(checker: &'a Checker<'a>) -> Result<Self, Diagnostic> {
        // It refuses a tree that is too large to be spelt out.
        checker.tree.calls()?;
        let scope = |node, prefix, depth, caller| {
            let module = &*checker.tree[node].module;
            Scope { node, module, prefix, depth, caller, children: Table::default() }
        };
        let mut scopes = vec![scope(Tree::ROOT, String::new(), 0, None)];
        let mut next = 0;
        while let Some(&Scope { node, module, depth, .. }) = scopes.get(next) {
            for (name, call) in &module.calls {
                let Some(child) = checker.child(node, name) else { continue };
                let (prefix, index) =
                    (format!("{}module.{name}.", scopes[next].prefix), scopes.len());
                scopes.push(scope(child, prefix, depth + 1, Some((next, call))));
                scopes[next].children.insert(name.clone(), index);
            }
            next += 1;
        }
        Ok(Self { checker, scopes })
    }

    fn name(&self, (scope, object): &Vertex) -> String {
        format!("{}{object}", self.scopes[*scope].prefix)
    }

    /// All that `vertex` depends on directly.
    fn needs(&self, (index, object): &Vertex) -> Vec<Need> {
        let scope = &self.scopes[*index];
        let need = |scope, object, cause, span| Need { vertex: (scope, object), cause, span };
        let child = |call: &SmolStr| scope.children.get(call).copied();
        let mut needs = Vec::new();
        match object {
            Object::Result(call, output) => needs.push(match child(call) {
                Some(child) => need(child, Object::Output(output.clone()), Cause::Reference, None),
                None => need(*index, Object::Call(call.clone()), Cause::Reference, None),
            }),
            _ => {
                let edges = self.checker.structure(scope.node).graph.edges(object);
                needs.extend(edges.map(|(to, span)| {
                    need(*index, to.clone(), cause(scope.module, object, to, span), Some(span))
                }));
            }
        }
        if let Object::Call(call) = object
            && let Some(child) = child(call)
        {
            let contents = contents(self.scopes[child].module);
            needs.extend(contents.map(|object| need(child, object, Cause::Contents, None)));
        }

        let Some((caller, call)) = scope.caller else { return needs };
        let called = call.name.text.clone();
        match object {
            Object::Variable(name) if call.argument(name).is_some() => {
                let argument = Object::Argument(called.clone(), name.clone());
                needs.push(need(caller, argument, Cause::Reference, None));
            }
            Object::Provider(name, alias) => {
                let outer = self.inherited(scope, caller, call, name, alias);
                needs.extend(outer.map(|outer| need(caller, outer, Cause::Provider, None)));
            }
            _ => {}
        }
        needs.push(need(
            caller,
            Object::Expansion(called),
            Cause::Enclosure,
            Some(call.block.header),
        ));
        needs
    }

    /// The caller's provider configuration that a module uses, unless it has its own.
    fn inherited(
        &self,
        scope: &Scope,
        caller: usize,
        call: &Call,
        name: &SmolStr,
        alias: &Option<SmolStr>,
    ) -> Option<Object> {
        let mut configs = scope.module.providers.iter();
        if configs.any(|own| own.name.text == *name && own.alias == *alias && !own.is_empty()) {
            return None;
        }
        let mut passed = call.providers.iter();
        if let Some(passed) =
            passed.find(|each| each.in_child.name == *name && each.in_child.alias == *alias)
        {
            return Some(Object::Provider(
                passed.in_parent.name.clone(),
                passed.in_parent.alias.clone(),
            ));
        }
        // The caller may know the provider by another name.
        let (address, outer) = (scope.module.provider_address(name), self.scopes[caller].module);
        let mut names = outer.provider_names().into_keys();
        let known = names.find(|other| outer.provider_address(other).may_equal(&address));
        Some(Object::Provider(known.map_or(name.clone(), SmolStr::from), None))
    }
}

fn cause(module: &Module, from: &Object, to: &Object, span: Span) -> Cause {
    let block = match (from, to) {
        (_, Object::Provider(..)) => return Cause::Provider,
        (Object::Call(_), _) => return Cause::Contents,
        (Object::Resource(address), _) => module.resources.get(address).map(|each| &each.block),
        (Object::Expansion(call), _) => module.calls.get(call).map(|each| &each.block),
        (Object::Output(name), _) => module.outputs.get(name).map(|each| &each.block),
        _ => None,
    };
    let list = block.and_then(|block| block.body.value("depends_on"));
    if list.is_some_and(|list| list.span.contains(span)) {
        Cause::DependsOn
    } else {
        Cause::Reference
    }
}

/// The objects of a module that all its others serve.
fn contents(module: &Module) -> impl Iterator<Item = Object> {
    let resources = module.resources.keys().cloned().map(Object::Resource);
    let calls = module.calls.keys().cloned().map(Object::Call);
    resources.chain(calls).chain(module.outputs.keys().cloned().map(Object::Output))
}
