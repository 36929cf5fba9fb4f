//! Attribute access, indexing and splats.

use subsoil_syntax::ast::{Step, StepKind};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Type, Unknown, Value, View, any_element, attribute, index};

use super::{Evaluator, Pass, Proof};
use crate::codes::{INVALID_REFERENCE, NULL_VALUE};

impl Evaluator<'_> {
    /// Follows `steps` from `value`. They belong to the traversal at `whole`, which is `named` if
    /// it starts from a name, so that a message can quote it.
    pub fn traverse(
        &mut self,
        mut value: Value,
        mut steps: &[Step],
        whole: Span,
        named: bool,
    ) -> Value {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            let read = match &step.kind {
                StepKind::Attribute(name) => attribute(&value, name),
                StepKind::Index(key) | StepKind::LegacyIndex(key) => {
                    let key = self.evaluate(key);
                    self.gambles += usize::from(!value.is_known() || !key.is_known());
                    // The peers do not work out what the parts of a structure have in common.
                    let is_vague = self.overlooks(&key)
                        && matches!(value.ty(), Type::Tuple(_) | Type::Object(_));
                    index(&value, &key).map(|part| {
                        if is_vague { Value::any().with_marks(part.marks()) } else { part }
                    })
                }
                StepKind::Splat => return self.splat(&value, step, rest, whole, named),
                StepKind::AttributeSplat => {
                    let dotted = |step: &&Step| {
                        matches!(step.kind, StepKind::Attribute(_) | StepKind::LegacyIndex(_))
                    };
                    let (each, after) = rest.split_at(rest.iter().take_while(dotted).count());
                    if let Some(Step { kind: StepKind::AttributeSplat, span }) = after.first() {
                        let nested =
                            Diagnostic::error(INVALID_REFERENCE, "`.*` cannot follow `.*`");
                        return self.refuse(nested.at(*span).with_help("Write `[*]` for both."));
                    }
                    steps = after;
                    Ok(self.splat(&value, step, each, whole, named))
                }
            };
            value = read.unwrap_or_else(|error| {
                let subject = named.then_some(Span { end: step.span.start, ..whole });
                self.fail_access(error, &value, step.span, whole, subject)
            });
        }
        value
    }

    fn splat(
        &mut self,
        source: &Value,
        splat: &Step,
        each: &[Step],
        whole: Span,
        named: bool,
    ) -> Value {
        let (ty, marks) = (source.ty(), source.marks());
        let is_collection = ty.is_sequence() || ty.is_set();
        let is_list = matches!(ty, Type::List(_) | Type::Set(_));
        let mut apply = |element: Value| self.traverse(element, each, whole, named);
        let result = match source.view() {
            View::Null if is_collection => {
                let null = Diagnostic::error(
                    NULL_VALUE,
                    format!("Cannot splat a null {}", ty.friendly_name()),
                );
                return self.fault(Proof::Value, null.at(splat.span));
            }
            View::Null => Value::tuple([]),
            View::Tuple(items) => Value::tuple(items.iter().cloned().map(apply)),
            View::Unknown(Unknown { ty: Type::Tuple(types), .. }) => Value::tuple(
                types.iter().map(|ty| apply(source.unknown_part(ty.clone()).unmarked())),
            ),
            View::List(items) | View::Set(items) if source.has_known_entries() => {
                let results = Vec::from_iter(items.iter().cloned().map(&mut apply));
                let types = match &results[..] {
                    [] => vec![apply(any_element(source).1).ty()],
                    results => results.iter().map(Value::ty).collect(),
                };
                match types.windows(2).all(|pair| pair[0] == pair[1]) {
                    true => Value::list(types[0].clone(), results).loosen(source.is_loose()),
                    false => Value::tuple(results).loosen(true),
                }
            }
            View::Unknown(_) | View::Set(_) if is_collection || ty == Type::Any => {
                let mark = self.faults.len();
                let element = self.traverse(any_element(source).1, each, whole, named).ty();
                // The peers check a splat against a list's type even if it is empty. A tuple has none.
                if !is_list && source.bounds().min < Some(1) {
                    self.guard(mark, super::Guard::Loop);
                }
                let ty = match self.pass {
                    _ if is_list => Type::list(element),
                    Pass::Peer => return Value::any().with_marks(marks),
                    _ => Type::seq(element),
                };
                Unknown { bounds: source.bounds(), ..Unknown::result(ty, [source]) }.into()
            }
            // It may be null, which gives no element.
            View::Unknown(unknown) if !unknown.not_null => {
                let mark = self.faults.len();
                let element = self.traverse(source.clone().unmarked(), each, whole, named);
                if self.pass != Pass::Peer {
                    self.guard(mark, super::Guard::Loop);
                }
                self.unknown_collection(Type::seq, [&element], std::slice::from_ref(source))
            }
            _ => Value::tuple([apply(source.clone().unmarked())]),
        };
        result.with_marks(marks)
    }
}
