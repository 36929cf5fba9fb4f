//! `try`, `can` and `lookup`, which turn a failure into a fallback.

use subsoil_syntax::ast::{Call, Expr};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Type, Unknown, Value, attribute};

use super::{Evaluator, Guard, Pass, Proof};
use crate::codes::INVALID_VALUE;

impl Evaluator<'_> {
    /// The value of `expr`, or `None` if it is certain to fail.
    fn attempt(&mut self, expr: &Expr) -> Option<Value> {
        let (mark, unknowns) = (self.faults.len(), self.unknowns_met);
        let mut value = self.evaluate(expr);
        let failed = self.failed_since(mark);
        // The peers trust a known result, but `length(var.pair)` fails if the tuple turns out null.
        let as_peers = self.pass == Pass::Peer || self.environment.console;
        if value.is_wholly_known() && self.unknowns_met > unknowns && !as_peers {
            value = Value::unknown(value.ty()).with_marks(value.marks());
        }
        self.guard(mark, Guard::Try);
        (!failed).then_some(value)
    }

    pub(super) fn can(&mut self, expr: &Expr) -> Value {
        match self.attempt(expr) {
            Some(value) if !value.is_wholly_known() => Unknown::result(Type::Bool, [&value]).into(),
            outcome => outcome.is_some().into(),
        }
    }

    /// An expression that is not wholly known may still fail, so any later one may be the result.
    pub(super) fn try_each(&mut self, call: &Call, span: Span) -> Value {
        let mut candidates = Vec::new();
        for expr in &call.arguments {
            match self.attempt(expr) {
                Some(value) if value.is_wholly_known() && candidates.is_empty() => return value,
                Some(_) if self.pass == Pass::Peer => return Value::any(),
                Some(value) => candidates.push(value),
                None => continue,
            }
            if candidates.last().is_some_and(Value::is_wholly_known) {
                break;
            }
        }
        let Some(first) = candidates.first() else {
            let failed =
                Diagnostic::error(INVALID_VALUE, "Every expression in this `try` fails").at(span);
            return self
                .fault(Proof::Value, failed.with_help("End it with a fallback that cannot fail."));
        };
        self.gambles += 1;
        // For a warning it is enough that the result has this type whenever it is not null.
        let typed =
            candidates.iter().filter(|value| !(self.pass == Pass::Typed && value.is_null()));
        let ty = Type::join_all(&Vec::from_iter(typed.map(Value::ty)));
        Value::from(Unknown { not_null: false, ..Unknown::result(ty, [first]) }).loosen(true)
    }

    /// Notes a `lookup` of a literal key that the declared type of the object lacks.
    pub(super) fn check_lookup(&mut self, call: &Call, arguments: &[Value], span: Span) {
        let ([subject, key, _], [object, ..]) = (&call.arguments[..], arguments) else { return };
        if let Some(Err(error)) =
            key.as_str().filter(|_| object.provenance().declared).map(|key| attribute(object, key))
        {
            let mark = self.faults.len();
            let subject = subject.as_traversal().map(|_| subject.span);
            self.fail_access(error, object, key.span, span, subject);
            self.guard(mark, Guard::Try);
        }
    }
}
