//! Iteration, as `for` expressions, template directives and `dynamic` blocks share it.

use smol_str::SmolStr;
use subsoil_config::module::Table;
use subsoil_syntax::ast::{Expr, For, Loop};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Marks, Provenance, Type, Value, any_element, entries};

use super::{Evaluator, Guard, Pass, Proof};
use crate::codes::INVALID_VALUE;

/// A collection that has been iterated over.
pub struct Iterated {
    pub collection: Value,
    /// Whether the body saw every element. If not, it saw at most a stand-in for them.
    pub complete: bool,
}

impl Evaluator<'_> {
    /// Runs `body` for the key and value of each element, with `true`. If the elements are unknown
    /// it runs once for a stand-in, with `false`. So it does if there are none, to check its types.
    pub fn iterate(
        &mut self,
        expr: &Expr,
        mut body: impl FnMut(&mut Self, Value, Value, bool),
    ) -> Iterated {
        let collection = self.evaluate(expr);
        let elements = match entries(&collection) {
            Ok(elements) => elements,
            Err(error) => {
                let collection =
                    self.fail(&error, "Cannot iterate over this value", expr.span, [&collection]);
                return Iterated { collection, complete: false };
            }
        };
        let mark = self.faults.len();
        let stand_in = match (&elements, self.pass) {
            (None, _) => true,
            (Some(elements), Pass::Typed) => elements.is_empty(),
            (Some(_), _) => false,
        };
        if stand_in {
            let (key, value) = any_element(&collection);
            body(self, key, value, false);
            if collection.bounds().min < Some(1) && self.pass != Pass::Peer {
                self.guard(mark, Guard::Loop);
            }
        }
        for (key, value) in elements.iter().flatten() {
            if !self.spend(1, expr.span) {
                return Iterated { collection: Value::any(), complete: false };
            }
            body(self, key.clone(), value.clone(), true);
        }
        self.excuse_if_mixed(mark, elements.iter().flatten().map(|(_, value)| value));
        Iterated { collection, complete: elements.is_some() }
    }

    /// As [`Self::iterate`], with the loop's names bound. The peers skip the stand-in.
    pub(super) fn run_loop(
        &mut self,
        over: &Loop,
        mut body: impl FnMut(&mut Self, bool),
    ) -> Iterated {
        self.iterate(&over.collection, |this, key, value, real| {
            if !real && this.pass == Pass::Peer {
                return;
            }
            let outer = this.bindings.len();
            this.bindings.extend(over.key.as_ref().map(|name| (name.text.clone(), key)));
            this.bindings.push((over.value.text.clone(), value));
            body(this, real);
            this.bindings.truncate(outer);
        })
    }

    pub(super) fn for_expression(&mut self, each: &For, span: Span) -> Value {
        let mut made = Made::default();
        let Iterated { collection, complete } =
            self.run_loop(&each.over, |this, real| this.for_element(each, real, &mut made));
        let marks = collection.marks() | made.marks;
        let is_empty = complete && collection.bounds().max == Some(0);
        if is_empty || !complete && collection.ty() != Type::Any && !collection.ty().has_inferred()
        {
            self.check_filter_type(each);
        }
        if is_empty {
            made = Made::default();
        }
        if !complete {
            made.unknowns.push(collection.clone());
        }
        let wrap =
            |values: Vec<Value>| if each.group { Value::tuple(values) } else { values[0].clone() };
        let result = match (&each.key, made.unknowns.is_empty()) {
            (None, true) => Value::tuple(made.values),
            (Some(_), true) => {
                let fields = made.groups.into_iter().map(|(key, values)| (key, wrap(values)));
                Value::object_from(fields, Provenance { origin: Some(span), declared: false })
            }
            (None, false) => {
                let tuple = self.unknown_collection(Type::seq, &made.values, &made.unknowns);
                let keeps_all = each.condition.is_none() && self.pass != Pass::Peer;
                tuple.refine(|unknown| {
                    unknown.bounds.min = collection.bounds().min.filter(|_| keeps_all)
                })
            }
            (Some(_), false) => {
                let kind = if each.group { |ty| Type::record(Type::seq(ty)) } else { Type::record };
                self.unknown_collection(
                    kind,
                    made.groups.values().flatten().chain(&made.values),
                    &made.unknowns,
                )
            }
        };
        self.within_limits(result.with_marks(marks), span)
    }

    fn for_element(&mut self, each: &For, real: bool, made: &mut Made) {
        let mut kept = Some(true);
        if let Some(condition) = &each.condition {
            let decision = self.evaluate_as(condition, &Type::Bool, "Invalid `if` condition");
            made.marks |= decision.marks();
            kept = decision.as_bool();
            made.unknowns.extend(kept.is_none().then_some(decision));
        }
        if kept == Some(false) || kept.is_none() && self.pass == Pass::Peer {
            return;
        }
        let mark = self.faults.len();
        let key = each
            .key
            .as_ref()
            .map(|key| (self.evaluate_as(key, &Type::String, "Invalid object key"), key.span));
        let skipped =
            self.pass == Pass::Peer && key.as_ref().is_some_and(|(key, _)| !key.is_known());
        let value = if skipped { Value::any() } else { self.evaluate(&each.value) };
        if kept.is_none() {
            self.guard(mark, Guard::Branch);
        }
        let Some((key, span)) = key else { return made.values.push(value) };
        made.marks |= key.marks();
        let Some(name) = key.as_str().filter(|_| real && kept.is_some()) else {
            made.unknowns.push(key);
            return made.values.push(value);
        };
        let group = made.groups.entry(name.clone()).or_default();
        if group.len() == 1 && !each.group {
            let shown = if key.marks().is_empty() {
                format!("the key `{name}`")
            } else {
                "one key".to_owned()
            };
            let duplicate =
                Diagnostic::error(INVALID_VALUE, format!("Two elements give {shown}")).at(span);
            self.fault(
                Proof::Value,
                duplicate.with_help("Make the keys differ, or group the values with `...`."),
            );
        }
        group.push(value);
    }

    /// HCL tries the `if` of a loop once before it starts, so it fails even with no elements.
    fn check_filter_type(&mut self, each: &For) {
        let Some(condition) = &each.condition else { return };
        let names = each.over.key.iter().chain([&each.over.value]);
        let outer = self.bindings.len();
        self.bindings.extend(names.map(|name| (name.text.clone(), Value::any())));
        self.evaluate_as(condition, &Type::Bool, "Invalid `if` condition");
        self.bindings.truncate(outer);
    }
}

/// What the elements of a `for` expression have given so far.
#[derive(Default)]
struct Made {
    /// A tuple's elements, or those of an object's values whose keys are not settled.
    values: Vec<Value>,
    groups: Table<SmolStr, Vec<Value>>,
    /// The unknown conditions and keys that keep the result from being known.
    unknowns: Vec<Value>,
    marks: Marks,
}
