//! `count`, `for_each` and `enabled`: which instances a block has.

use subsoil_config::module::Repetition;
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::Attribute;
use subsoil_value::{Type, Unknown, Value, View, any_element, entries};

use super::Instance;
use crate::codes::{
    EPHEMERAL_VALUE, INVALID_VALUE, NULL_VALUE, SENSITIVE_VALUE, TYPE_MISMATCH, UNKNOWN_UNTIL_APPLY,
};
use crate::eval::{Evaluator, Guard, Keys, Pass, Proof};

/// A block with more instances is evaluated once, for one that stands for them all.
const MOST_INSTANCES: usize = 1000;

/// How sure it is that an evaluation of a block is one that plan makes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Existence {
    Sure,
    Possible,
}

impl Instance<'_> {
    /// Evaluates each instance of a block with `each`, and gives the value that references see.
    pub(super) fn expand(
        &self,
        repetition: &Repetition,
        mut each: impl FnMut(Keys, Existence) -> Value,
    ) -> Value {
        let Some(argument) = repetition.attribute() else {
            return each(Keys::default(), Existence::Sure);
        };
        let mut evaluator = self.evaluator(Keys::default());
        let value = match repetition {
            Repetition::Count(_) => count(&mut evaluator, argument),
            Repetition::ForEach(_) => for_each(&mut evaluator, argument, false),
            _ => evaluator.evaluate_as(&argument.value, &Type::Bool, "Invalid `enabled`"),
        };
        check_known(&mut evaluator, argument, &value);
        self.settle(evaluator, true);

        let value = value.unmarked();
        let expands = self.pass == Pass::Concrete
            && value.bounds().max.is_some_and(|most| most <= MOST_INSTANCES as i64);
        let existence =
            if value.bounds().min > Some(0) { Existence::Sure } else { Existence::Possible };
        match repetition {
            Repetition::Count(_) => {
                match value.as_number().and_then(|count| count.to_i64()).filter(|_| expands) {
                    Some(count) => Value::tuple((0..count).map(|index| {
                        each(Keys { index: Some(index.into()), each: None }, Existence::Sure)
                    })),
                    None => {
                        let index = Some(Unknown::result(Type::Number, []).into());
                        self.repeated(Type::seq, each(Keys { index, each: None }, existence))
                    }
                }
            }
            Repetition::ForEach(_) => match entries(&value)
                .ok()
                .flatten()
                .filter(|_| expands && has_known_keys(&value))
            {
                Some(elements) => Value::object(elements.into_iter().map(|(key, element)| {
                    let name = key.as_str().cloned().unwrap_or_default();
                    (name, each(Keys { index: None, each: Some((key, element)) }, Existence::Sure))
                })),
                None => self
                    .repeated(Type::record, each(self.any_keys(&value, Type::String), existence)),
            },
            _ => match value.as_bool().filter(|_| self.pass == Pass::Concrete) {
                Some(true) => each(Keys::default(), Existence::Sure),
                Some(false) => Value::NULL,
                None => Value::unknown(each(Keys::default(), Existence::Possible).ty()),
            },
        }
    }

    /// `each` for an instance that stands for all those of `collection`.
    pub(super) fn any_keys(&self, collection: &Value, key: Type) -> Keys {
        let element = match self.pass {
            Pass::Peer => Value::any(),
            _ => Value::unknown(any_element(collection).1.ty()).loosen(collection.is_loose()),
        };
        Keys { index: None, each: Some((Unknown::result(key, []).into(), element)) }
    }

    fn repeated(&self, kind: fn(Type) -> Type, instance: Value) -> Value {
        Unknown::result(kind(instance.ty()), []).into()
    }
}

fn count(evaluator: &mut Evaluator, argument: &Attribute) -> Value {
    let value = evaluator.evaluate_as(&argument.value, &Type::Number, "Invalid `count`");
    if value.as_number().is_some_and(|count| count.to_i64().is_none_or(|count| count < 0)) {
        let invalid =
            Diagnostic::error(INVALID_VALUE, "`count` must be a whole number, zero or more");
        return evaluator.fault(Proof::Value, invalid.at(argument.value.span));
    }
    value
}

/// An unknown if it is unfit. An `import` block also takes `sequences`.
pub(super) fn for_each(evaluator: &mut Evaluator, argument: &Attribute, sequences: bool) -> Value {
    let value = evaluator.evaluate(&argument.value);
    let error = |code, summary: &str| Diagnostic::error(code, summary).at(argument.value.span);
    let ty = value.ty();
    let proof = if value.is_known() { Proof::Shape } else { Proof::Type };
    let unfit_set = || {
        error(
            TYPE_MISMATCH,
            &format!("`for_each` takes a set of strings, not a {}", ty.friendly_name()),
        )
    };
    match (&ty, value.view()) {
        _ if value.marks().is_sensitive() => {
            let exposed =
                error(SENSITIVE_VALUE, "`for_each` cannot be sensitive, since its keys are shown");
            evaluator.fault(
                Proof::Value,
                exposed.with_help("If the keys are no secret, use `nonsensitive(toset(keys(…)))`."),
            )
        }
        (_, View::Null) => evaluator.fault(
            Proof::Value,
            error(NULL_VALUE, "`for_each` cannot be null").with_help("Use `{}` for no instances."),
        ),
        (Type::Any, _) => value,
        _ if ty.is_mapping() || sequences && (ty.is_sequence() || ty.is_set()) => value,
        (Type::Set(_), View::Set(items)) if items.iter().any(Value::is_null) => {
            evaluator.fault(Proof::Value, error(NULL_VALUE, "A `for_each` set cannot hold null"))
        }
        (Type::Set(element), _)
            if matches!(**element, Type::String | Type::Any) || value.bounds().max == Some(0) =>
        {
            value
        }
        (Type::Set(_), _) => {
            let mark = evaluator.faults.len();
            evaluator.fault(proof, unfit_set());
            if !value.is_wholly_known() {
                evaluator.guard(mark, Guard::Loop);
            }
            Value::any()
        }
        _ => {
            let mut unfit = error(
                TYPE_MISMATCH,
                &format!("`for_each` takes a map or a set of strings, not {}", ty.with_article()),
            );
            unfit.help = ty.is_sequence().then(|| {
                "Use `toset(…)` for strings, or `{ for each in … : each.name => each }`.".to_owned()
            });
            evaluator.fault(proof, unfit)
        }
    }
}

fn has_known_keys(value: &Value) -> bool {
    if matches!(value.view(), View::Set(_)) { value.is_wholly_known() } else { value.is_known() }
}

/// The instances must be settled at plan, and must stay the same at apply.
fn check_known(evaluator: &mut Evaluator, argument: &Attribute, value: &Value) {
    let (name, span) = (&argument.name, argument.value.span);
    if value.marks().is_ephemeral() {
        evaluator.fault(
            Proof::Value,
            Diagnostic::error(EPHEMERAL_VALUE, format!("`{name}` cannot be ephemeral")).at(span),
        );
    }
    let is_late = |part: &Value| part.as_unknown().is_some_and(|unknown| unknown.at_apply);
    let late =
        is_late(value) || matches!(value.view(), View::Set(items) if items.iter().any(is_late));
    if late && evaluator.pass == Pass::Concrete {
        let unknown = Diagnostic::error(UNKNOWN_UNTIL_APPLY, format!("`{name}` depends on a value that is not known until apply"))
            .at(span)
            .with_detail("Plan must know which instances to make.")
            .with_help("Decide by something that the configuration states, such as a flag or the keys of a map.");
        evaluator.fault(Proof::Value, unknown);
    }
}
