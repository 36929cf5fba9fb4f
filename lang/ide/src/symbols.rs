//! The things that have names, and the places where a file declares or uses them.

use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_analysis::Tree;
use subsoil_analysis::tree::NodeId;
use subsoil_config::shape::CONFIGURATION;
use subsoil_config::{FileKind, Mode, Module, Reference, ResourceAddress, Subject};
use subsoil_syntax::ast::{Attribute, Block, Body, Expr, ExprKind, Name, Step};
use subsoil_syntax::{Span, parse_quoted};

use crate::Document;
use crate::document::unquoted;
use crate::trail::{iterator, touches};

#[derive(Debug, Clone)]
pub struct Symbol {
    pub(crate) module: Arc<Module>,
    pub(crate) object: Object,
    pub name: SmolStr,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Object {
    Variable,
    Local,
    Output,
    Call,
    /// With its type.
    Resource(Mode, SmolStr),
    /// An alias of the provider with this local name.
    Alias(SmolStr),
    /// The name that a loop or a `dynamic` block binds at this place.
    Iterator(Span),
}

#[derive(Debug, Clone)]
pub struct Occurrence {
    pub symbol: Symbol,
    /// Of the name alone, without quotes.
    pub span: Span,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    Use,
    /// In a `moved` or `removed` block, which speaks of the past.
    History,
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.object, &self.module.dir)
            == (&other.name, &other.object, &other.module.dir)
    }
}

impl Symbol {
    /// The name in the declaration.
    pub(crate) fn declaration(&self) -> Option<Span> {
        let (module, name) = (&self.module, &self.name);
        Some(match &self.object {
            Object::Variable => module.variables.get(name)?.name.span,
            Object::Local => module.locals.get(name)?.name.span,
            Object::Output => module.outputs.get(name)?.name.span,
            Object::Call => module.calls.get(name)?.name.span,
            Object::Resource(mode, kind) => {
                let address =
                    ResourceAddress { mode: *mode, kind: kind.clone(), name: name.clone() };
                module.resources.get(&address)?.block.labels[1].span
            }
            Object::Alias(provider) => {
                let mut configs = module.providers.iter().filter(|at| at.name.text == *provider);
                configs.find(|at| at.alias.as_ref() == Some(name))?.block.body.value("alias")?.span
            }
            Object::Iterator(span) => *span,
        })
    }

    /// Whether another file can name it.
    pub fn leaves_its_file(&self) -> bool {
        !matches!(self.object, Object::Iterator(_))
    }
}

impl Document<'_> {
    pub fn occurrence_at(&self, offset: u32) -> Option<Occurrence> {
        let all = self.occurrences();
        if let Some(found) = all.iter().find(|each| touches(each.span, offset)) {
            return Some(found.clone());
        }
        // On `var` in `var.name`, the name is meant.
        let trail = self.trail(offset);
        let subject = Reference::of(trail.expr()?)?.span;
        all.into_iter().find(|each| touches(subject, offset) && subject.contains(each.span))
    }

    /// Where the name or the module source at `offset` leads.
    pub fn definition(&self, offset: u32) -> Option<Span> {
        let Some(Occurrence { symbol, .. }) = self.occurrence_at(offset) else {
            let link = self.links().into_iter().find(|(span, _)| touches(*span, offset))?;
            return Some(self.workspace.sources.find(&link.1)?.span(0..0));
        };
        let span = symbol.declaration()?;
        let file = symbol.module.files.iter().find(|file| file.source.id() == span.file);
        Some(file.map_or(span, |file| unquoted(file, span)))
    }

    /// The places in this file that name `symbol`, in order.
    pub fn occurrences_of(&self, symbol: &Symbol) -> Vec<Occurrence> {
        let mut found = self.occurrences();
        found.retain(|each| each.symbol == *symbol);
        if symbol.object == Object::Output {
            self.find_indirect_uses(symbol, &mut found);
        }
        found.sort_by_key(|each| each.span);
        found
    }

    fn occurrences(&self) -> Vec<Occurrence> {
        let mut finder =
            Finder { document: self, node: Tree::ROOT, bound: Vec::new(), found: Vec::new() };
        if self.kind == FileKind::Variables {
            finder.inputs(Tree::ROOT, &self.file.body, |_| true);
        }
        self.file.body.blocks.iter().for_each(|block| finder.top_level(block));
        finder.found
    }

    /// Adds the reads of an output that only types reveal, as in `[for m in module.a : m.id]`.
    fn find_indirect_uses(&self, output: &Symbol, found: &mut Vec<Occurrence>) {
        let same_outputs = |other: &Module| {
            let outputs = &output.module.outputs;
            other.outputs.len() == outputs.len()
                && other.outputs.keys().all(|at| outputs.contains_key(at))
        };
        let callees = self.module().calls.keys().filter_map(|call| self.callee(call));
        let alike = Vec::from_iter(callees.filter(|callee| same_outputs(callee)));
        // The type of a call's result has only the names of its outputs to tell it by.
        if alike.is_empty() || alike.iter().any(|callee| callee.dir != output.module.dir) {
            return;
        }
        let mut visit = |expr: &Expr| {
            let ExprKind::Traversal(_, steps) = &expr.kind else { return };
            for (index, step) in steps.iter().enumerate() {
                let written = step.name().map(|name| (&**name, name.span));
                let written = written.or_else(|| Some((step.key()?.as_str()?, step.key()?.span)));
                let Some((_, span)) = written.filter(|(name, _)| *name == output.name) else {
                    continue;
                };
                let span = unquoted(self.file, span);
                if found.iter().any(|known| known.span == span) {
                    continue;
                }
                let ty = self.receiver(&self.trail(step.span.start), expr, index).ty();
                if ty.as_object().is_some_and(|object| {
                    let outputs = &output.module.outputs;
                    object.provenance.declared
                        && object.provenance.origin.is_none()
                        && object.attributes().len() == outputs.len()
                        && object.names().all(|name| outputs.contains_key(name))
                }) {
                    found.push(Occurrence { symbol: output.clone(), span, role: Role::Use });
                }
            }
        };
        self.file.body.walk(&mut |attribute| attribute.value.walk(&mut visit));
    }
}

struct Finder<'a> {
    document: &'a Document<'a>,
    /// The module that references are to: the root, unless a test runs another.
    node: NodeId,
    /// The iterators in scope, innermost last.
    bound: Vec<Name>,
    found: Vec<Occurrence>,
}

impl Finder<'_> {
    fn add(&mut self, node: NodeId, object: Object, name: &Name, role: Role) {
        let module = self.document.tree[node].module.clone();
        let symbol = Symbol { module, object, name: name.text.clone() };
        self.found.push(Occurrence { symbol, span: unquoted(self.document.file, name.span), role });
    }

    fn declare(&mut self, object: Object, name: &Name) {
        self.add(Tree::ROOT, object, name, Role::Declaration);
    }

    fn child(&self, node: NodeId, call: &str) -> Option<NodeId> {
        Some(self.document.tree[node].children.get(call)?.node)
    }

    /// The module that a test's `run` block runs.
    fn tested(&self, run: &Block) -> Option<NodeId> {
        let Some(module) = run.body.block("module") else { return Some(Tree::ROOT) };
        let source = module.body.value("source")?.span;
        Some(self.document.tree.test_modules.values().find(|edge| edge.span == source)?.node)
    }

    fn top_level(&mut self, block: &Block) {
        let body = &block.body;
        self.node = Tree::ROOT;
        match (&*block.kind, &block.labels[..]) {
            ("variable", [name]) => self.declare(Object::Variable, name),
            ("output", [name]) => self.declare(Object::Output, name),
            ("locals", _) => {
                body.attributes.iter().for_each(|at| self.declare(Object::Local, &at.name))
            }
            ("module", [name]) => {
                self.declare(Object::Call, name);
                if let Some(callee) = self.child(Tree::ROOT, name) {
                    let shape = CONFIGURATION.block("module");
                    self.inputs(callee, body, |name| {
                        shape.is_none_or(|of| of.argument(name).is_none())
                    });
                    body.blocks_of("_")
                        .for_each(|escaped| self.inputs(callee, &escaped.body, |_| true));
                }
            }
            ("provider", [name]) => {
                if let Some(alias) = body.value("alias") {
                    let alias =
                        Name { text: alias.as_str().unwrap_or("").into(), span: alias.span };
                    self.declare(Object::Alias(name.text.clone()), &alias);
                }
            }
            ("run", _) => match self.tested(block) {
                Some(node) => self.node = node,
                None => return,
            },
            ("check", _) => body.blocks_of("data").for_each(|data| self.resource(data)),
            _ => self.resource(block),
        }
        self.block(block);
    }

    fn resource(&mut self, block: &Block) {
        if let (Some(mode), [kind, name]) = (Mode::from_keyword(&block.kind), &block.labels[..]) {
            self.declare(Object::Resource(mode, kind.text.clone()), name);
        }
    }

    fn inputs(&mut self, node: NodeId, body: &Body, is_input: impl Fn(&str) -> bool) {
        for input in body.attributes.iter().filter(|attribute| is_input(&attribute.name)) {
            self.add(node, Object::Variable, &input.name, Role::Use);
        }
    }

    fn block(&mut self, block: &Block) {
        if block.kind.text == "variables" && self.document.kind == FileKind::Test {
            self.inputs(self.node, &block.body, |_| true);
        }
        block.body.attributes.iter().for_each(|attribute| self.attribute(&block.kind, attribute));
        let outer = self.bound.len();
        if let Some(name) = iterator(block) {
            self.declare(Object::Iterator(name.span), &name);
            self.bound.push(name);
        }
        block.body.blocks.iter().for_each(|nested| self.block(nested));
        self.bound.truncate(outer);
    }

    fn attribute(&mut self, parent: &str, Attribute { name, value }: &Attribute) {
        let is_test = self.document.kind == FileKind::Test;
        match (parent, &**name, &value.kind) {
            ("moved" | "removed", "from" | "to", _) => self.address(value, Role::History),
            ("import", "to", _) => self.address(value, Role::Use),
            (_, "target", _) if is_test && parent.starts_with("override_") => {
                self.address(value, Role::Use)
            }
            ("resource" | "data" | "ephemeral" | "action" | "import", "provider", _) => {
                self.provider(value)
            }
            ("module", "providers", ExprKind::Object(items)) => {
                items.iter().for_each(|item| self.provider(&item.value));
            }
            (_, "depends_on", ExprKind::Tuple(elements)) => {
                for element in elements {
                    let quoted = element.as_str().and_then(|text| parse_quoted(text, element.span));
                    self.expression(quoted.as_ref().unwrap_or(element));
                }
            }
            _ => self.expression(value),
        }
    }

    fn provider(&mut self, expr: &Expr) {
        let Some((name, steps)) = expr.as_traversal() else { return };
        if let Some(alias) = steps.first().and_then(Step::name) {
            self.add(Tree::ROOT, Object::Alias(name.into()), alias, Role::Use);
        }
        self.keys(steps);
    }

    /// An address such as `module.a[0].aws_vpc.main`, each name of which is in another module.
    fn address(&mut self, expr: &Expr, role: Role) {
        let Some((mut root, mut steps)) = expr.as_traversal() else { return };
        self.keys(steps);
        let mut node = self.node;
        while let Some((Some(callee), rest)) = self.subject(node, root, steps, role) {
            let Some((next, after)) = after_key(rest).split_first() else { return };
            (node, root, steps) = (callee, next.name().map_or("", |name| name), after);
        }
    }

    /// Adds what a traversal starts from. Gives the module that it calls, and the steps that are left.
    fn subject<'s>(
        &mut self,
        node: NodeId,
        root: &str,
        steps: &'s [Step],
        role: Role,
    ) -> Option<(Option<NodeId>, &'s [Step])> {
        let Reference { subject, rest, .. } = Reference::parse(root, steps, Span::default())?;
        let name = steps[..steps.len() - rest.len()].last()?.name()?;
        let object = match subject {
            Subject::Variable(_) => Object::Variable,
            Subject::Local(_) => Object::Local,
            Subject::Module(_) => Object::Call,
            Subject::Resource(_) if root == "output" => Object::Output,
            Subject::Resource(address) => Object::Resource(address.mode, address.kind),
            _ => return None,
        };
        let callee = self.child(node, name).filter(|_| object == Object::Call);
        self.add(node, object, name, role);
        Some((callee, rest))
    }

    fn expression(&mut self, expr: &Expr) {
        let Some((root, steps)) = expr.as_traversal() else {
            return expr.children(&mut |child, loops| {
                let outer = self.bound.len();
                for name in loops.iter().flat_map(|over| over.key.iter().chain([&over.value])) {
                    let object = Object::Iterator(name.span);
                    if self.found.iter().rev().all(|known| known.symbol.object != object) {
                        self.declare(object, name);
                    }
                    self.bound.push(name.clone());
                }
                self.expression(child);
                self.bound.truncate(outer);
            });
        };
        self.keys(steps);
        if let Some(binding) = self.bound.iter().rfind(|name| name.text == root) {
            let span = Span { end: expr.span.start + root.len() as u32, ..expr.span };
            let name = Name { text: root.into(), span };
            return self.add(Tree::ROOT, Object::Iterator(binding.span), &name, Role::Use);
        }
        let Some((mut callee, rest)) = self.subject(self.node, root, steps, Role::Use) else {
            return;
        };
        if root == "run" {
            let mut runs = self.document.file.body.blocks_of("run");
            let run = runs.find(|run| {
                run.labels.first().map(|at| &at.text) == steps[0].name().map(|at| &at.text)
            });
            callee = run.and_then(|run| self.tested(run));
        }
        if let Some((callee, output)) = callee.zip(after_key(rest).first().and_then(Step::name)) {
            self.add(callee, Object::Output, output, Role::Use);
        }
    }

    fn keys(&mut self, steps: &[Step]) {
        steps.iter().filter_map(Step::key).for_each(|key| self.expression(key));
    }
}

/// `steps` without the key or the splat that picks instances.
fn after_key(steps: &[Step]) -> &[Step] {
    &steps[usize::from(steps.first().is_some_and(|step| step.name().is_none()))..]
}
