//! Operators and conditionals: which operands' faults count, and comparisons that cannot hold.

use subsoil_syntax::ast::{BinaryOperator, Expr, UnaryOperator};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Arm, Type, Value, binary, conditional, unary};

use super::{Evaluator, Guard, Pass};
use crate::codes::CONSTANT_COMPARISON;

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Value {
        let value = self.evaluate(operand);
        self.or_fault(unary(operator, &value), "Invalid operand", operand.span, [&value])
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        operands: &[Expr; 2],
        span: Span,
    ) -> Value {
        let mark = self.faults.len();
        let left = self.evaluate(&operands[0]);
        let (left_failed, between) = (self.failed_since(mark), self.faults.len());
        let right = self.evaluate(&operands[1]);
        let right_failed = self.failed_since(between);
        let values = [left, right];
        let result = match binary(operator, &values[0], &values[1]) {
            Ok(result) => result,
            Err(error) => {
                match error.argument {
                    Some(side) => {
                        self.fail(&error, "Invalid operand", operands[side].span, [&values[side]])
                    }
                    None => self.fail(&error, "Invalid operation", span, []),
                };
                // In an arm that is not chosen, its type still counts.
                let typed = binary(operator, &Value::any(), &Value::any());
                return Value::unknown(typed.map_or(Type::Any, |typed| typed.ty()));
            }
        };
        match operator {
            BinaryOperator::And | BinaryOperator::Or => {
                // Either side can decide the result, and then the other's faults do not count.
                let may_decide = |value: &Value, failed: bool| !failed && !value.is_known();
                let undecided =
                    may_decide(&values[0], left_failed) || may_decide(&values[1], right_failed);
                let decided = result.as_bool() == Some(operator == BinaryOperator::Or)
                    && !(left_failed && right_failed);
                if decided || undecided {
                    self.guard(mark, Guard::Branch);
                }
            }
            BinaryOperator::Equal | BinaryOperator::NotEqual if self.pass == Pass::Typed => {
                self.check_comparable(&values, operator == BinaryOperator::NotEqual, span);
            }
            _ => {}
        }
        result
    }

    /// `contains` compares as `==` does.
    pub(super) fn check_membership(&mut self, arguments: &[Value], span: Span) {
        if let [collection, wanted] = arguments
            && !(collection.is_wholly_known() && wanted.is_known())
        {
            self.check_comparable(
                &[Value::unknown(collection.ty().element()), wanted.clone()],
                false,
                span,
            );
        }
    }

    fn check_comparable(&mut self, values: &[Value; 2], outcome: bool, span: Span) {
        if values.iter().any(Value::is_null) || values.iter().all(Value::is_known) {
            return;
        }
        let [left, right] = values.each_ref().map(Value::ty);
        if left.overlaps(&right) {
            return;
        }
        let is_empty = |value: &Value| {
            value.is_known() && value.bounds().max == Some(0) && value.as_number().is_none()
        };
        let help = match (&left, &right) {
            _ if values.iter().any(is_empty) => {
                "To ask whether it is empty, compare its `length` with 0."
            }
            (Type::Tuple(_) | Type::Object(_), _) | (_, Type::Tuple(_) | Type::Object(_)) => {
                "Convert the literal with `tolist`, `toset` or `tomap`."
            }
            _ => "Give both sides the same type.",
        };
        let (left, right) = (left.with_article(), right.with_article());
        self.warn(
            Diagnostic::error(CONSTANT_COMPARISON, format!("This comparison is always {outcome}"))
                .at(span)
                .with_detail(format!(
                    "It compares {left} with {right}, and comparison never converts."
                ))
                .with_help(help),
        );
    }

    pub(super) fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Value {
        let decision = self.condition(condition);
        let (mark, gambles) = (self.faults.len(), self.gambles);
        let arms = [then, otherwise].map(|arm| {
            let value = self.evaluate(arm);
            let failed = self.failed_since(mark);
            // What failed has no type, whatever was inferred around the failure.
            let value = if failed && value.ty().has_inferred() { Value::any() } else { value };
            (value, failed, self.faults.split_off(mark))
        });
        let [(yes, yes_failed, yes_faults), (no, no_failed, no_faults)] = arms;
        let is_doomed =
            yes_failed && no_failed && !decision.is_known() && self.pass == Pass::Concrete;
        for (faults, taken_if) in [(yes_faults, true), (no_faults, false)] {
            let mark = self.faults.len();
            self.faults.extend(faults);
            if decision.as_bool() != Some(taken_if) && !is_doomed {
                self.guard(mark, Guard::Branch);
            }
        }
        let (yes, no) =
            (Arm { value: &yes, failed: yes_failed }, Arm { value: &no, failed: no_failed });
        let span = then.span.to(otherwise.span);
        let is_untyped = |arm: &Arm| !arm.failed && self.is_opaque(arm.value);
        let is_vague = !decision.is_known() && (is_untyped(&yes) || is_untyped(&no));
        let result = conditional(&decision, yes, no);
        let types = [yes, no].map(|arm| arm.value.ty());
        let may_be_untyped =
            self.gambles > gambles && self.pass != Pass::Peer && !self.environment.console;
        if may_be_untyped && types[0] != types[1] && !types.contains(&Type::Any) {
            return self.either_type(result, &types, span);
        }
        let result = self.or_fault(result, "The two results differ in type", span, []);
        if is_vague { Value::any().with_marks(result.marks()) } else { result }
    }

    /// An arm that fails at plan imposes no type. So in `create ? a.x[0] : data.a.x[0]` the two need
    /// not agree, and the result may be either of them unconverted.
    fn either_type(
        &mut self,
        unified: subsoil_value::Result<Value>,
        types: &[Type; 2],
        span: Span,
    ) -> Value {
        let either = Value::unknown(types[0].join(&types[1])).loosen(true);
        match unified {
            Ok(value) if value.is_null() => value,
            Ok(value) => {
                Value::unknown(either.ty().join(&value.ty())).loosen(true).with_marks(value.marks())
            }
            Err(error) => {
                self.suspect(super::describe(&error, "The two results differ in type", span));
                either
            }
        }
    }
}
