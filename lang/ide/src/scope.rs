//! Evaluates an expression as if it stood at some place in the document.
//!
//! The evaluator is given the names that are bound there. It therefore also answers for text that
//! is half typed, and for branches that no check takes.

use smol_str::SmolStr;
use subsoil_analysis::eval::{Evaluator, Keys, Scope};
use subsoil_analysis::{CheckOptions, Checker, Instance, Pass, Tree};
use subsoil_config::module::Resource;
use subsoil_config::{Reference, Subject};
use subsoil_syntax::ast::{Expr, ExprKind, Loop, Step};
use subsoil_value::{Provenance, Type, Value, any_element};

use crate::Document;
use crate::document::description;
use crate::trail::{Trail, shortened};

enum Binder<'a> {
    Dynamic(SmolStr, &'a Expr),
    Loop(&'a Loop),
}

impl<'a> Document<'a> {
    /// The value of `expr` for any inputs, and for any instance or element that is being made.
    pub(crate) fn evaluate(&self, trail: &Trail, expr: &Expr, pass: Pass) -> Value {
        let checker =
            Checker::new(self.workspace, self.tree, self.schemas, CheckOptions::default());
        let instance = Instance::opaque(&checker, Tree::ROOT, pass);
        let mut evaluator = instance.evaluator(Keys::default());
        if let Some(collection) = trail.blocks.first().and_then(|top| top.body.value("for_each")) {
            let (_, value) = element(&mut evaluator, collection);
            evaluator.keys.each = Some((Value::unknown(Type::String), value));
        }
        evaluator.keys.index = Some(Value::unknown(Type::Number));
        evaluator.own = self.enclosing_resource(trail).map(|resource| {
            let subject = Subject::Resource(resource.address.clone());
            let all = instance.value(&Reference { subject, rest: &[], span: expr.span });
            if resource.meta.repetition.is_keyed() { any_element(&all).1 } else { all }
        });
        let dynamics = trail.dynamics().map(|(name, over)| Binder::Dynamic(name.text, over));
        let binders = dynamics.chain(trail.loops.iter().map(|over| Binder::Loop(over)));
        evaluate_within(&mut evaluator, &Vec::from_iter(binders), expr)
    }

    /// The value that the step at `index` of a traversal is applied to.
    pub(crate) fn receiver(&self, trail: &Trail, traversal: &Expr, index: usize) -> Value {
        let before = shortened(traversal, index);
        let value = self.evaluate(trail, &before, Pass::Typed);
        let ExprKind::Traversal(_, steps) = &before.kind else { return value };
        steps.iter().filter(|step| step.is_splat()).fold(value, |all, _| any_element(&all).1)
    }

    /// The resource that `self` would be.
    pub(crate) fn enclosing_resource(&self, trail: &Trail) -> Option<&'a Resource> {
        let has_own = |kind: &str| matches!(kind, "provisioner" | "connection" | "postcondition");
        let top =
            trail.blocks.first().filter(|_| trail.blocks.iter().any(|at| has_own(&at.kind)))?;
        self.module().resources.values().find(|resource| resource.block.header == top.header)
    }

    /// What its author or its provider says of the thing that a traversal names.
    pub(crate) fn describe(&self, trail: &Trail, root: &str, steps: &[Step]) -> Option<String> {
        let span = self.file.source.span(0..0);
        let reference = Reference::parse(root, steps, span).filter(|_| !trail.binds(root))?;
        let names = Vec::from_iter(reference.rest.iter().filter_map(Step::name));
        let resource = match (&reference.subject, &names[..]) {
            (Subject::Variable(name), []) => {
                return description(self.module().variables.get(&name.text)?);
            }
            (Subject::Module(call), [output]) => {
                return description(self.callee(call)?.outputs.get(&output.text)?);
            }
            (Subject::Resource(address), _) => self.module().resources.get(address)?,
            (Subject::Own, _) => self.enclosing_resource(trail)?,
            _ => return None,
        };
        let mut schema = self.resource_schema(&resource.block)?;
        for name in names {
            match schema.block.attribute(name).filter(|attribute| attribute.nested.is_none()) {
                Some(attribute) => return schema.describe(attribute.description),
                None => schema = schema.nested(name)?,
            }
        }
        schema.describe(schema.block.description)
    }
}

fn evaluate_within(evaluator: &mut Evaluator, binders: &[Binder], expr: &Expr) -> Value {
    let Some((binder, inner)) = binders.split_first() else { return evaluator.evaluate(expr) };
    let rest = |evaluator: &mut Evaluator| evaluate_within(evaluator, inner, expr);
    match binder {
        Binder::Dynamic(name, collection) => {
            let (key, value) = element(evaluator, collection);
            let both = Value::object_from([("key", key), ("value", value)], Provenance::default());
            evaluator.with_binding(name, both, rest)
        }
        Binder::Loop(over) => {
            let (key, value) = element(evaluator, &over.collection);
            evaluator.with_binding(&over.value.text, value, |evaluator| match &over.key {
                Some(name) => evaluator.with_binding(&name.text, key, rest),
                None => rest(evaluator),
            })
        }
    }
}

/// A key and a value that stand for all those of a collection, and are as sensitive as any of them.
fn element(evaluator: &mut Evaluator, collection: &Expr) -> (Value, Value) {
    let collection = evaluator.evaluate(collection);
    let (key, value) = any_element(&collection);
    (key, value.with_marks(collection.deep_marks()))
}

/// The type of a value, without the keys that would give away part of a secret.
pub(crate) fn shown_type(value: &Value) -> Type {
    fn holds_secret_keys(value: &Value) -> bool {
        let is_own = !value.marks().is_empty() && !value.provenance().declared;
        is_own && value.children().next().is_some() || value.children().any(holds_secret_keys)
    }
    if holds_secret_keys(value) { Type::Any } else { value.ty() }
}
