//! Validations, preconditions, postconditions and assertions.

use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Block, Body};
use subsoil_value::Type;

use super::Instance;
use crate::codes::FAILED_CONDITION;
use crate::eval::{Evaluator, Guard, Keys, Pass, Proof};

impl Instance<'_> {
    pub(super) fn validate_variable(&self, index: usize) {
        let variable = &self.module.variables[index];
        for rule in variable.block.body.blocks_of("validation") {
            let mut evaluator = self.evaluator(Keys::default());
            let failure = evaluate_rule(
                &mut evaluator,
                rule,
                &format!("Invalid value for `var.{}`", variable.name),
            );
            self.settle(evaluator, true);
            self.met_fault.set(self.met_fault.get() || failure.is_some());
            if let Some(failure) = failure.filter(|_| self.pass != Pass::Typed && self.certain) {
                self.found_invalid(failure, &variable.name.text);
                self.refused.borrow_mut().push(index);
            }
        }
    }

    /// Evaluates the `kind` blocks of `parent`. Only plan fails on one that does not hold.
    pub(super) fn rules(&self, evaluator: &mut Evaluator, parent: &Body, kind: &str) {
        for rule in parent.blocks_of(kind) {
            let failure = evaluate_rule(evaluator, rule, &format!("This {kind} cannot hold"));
            if let Some(failure) =
                failure.filter(|_| self.pass == Pass::Concrete && kind != "assert")
            {
                evaluator.fault(Proof::Value, failure);
            }
        }
    }

    pub(super) fn assertions(&self) {
        // The peers' `validate` does not evaluate them.
        for check in self.module.checks.values().filter(|_| self.pass != Pass::Peer) {
            let mut evaluator = self.evaluator(Keys::default());
            self.rules(&mut evaluator, &check.block.body, "assert");
            // What goes wrong in a check does not stop plan.
            self.settle(evaluator, false);
        }
    }
}

/// A report headed by `problem` if the condition is known to be false.
fn evaluate_rule(evaluator: &mut Evaluator, rule: &Block, problem: &str) -> Option<Diagnostic> {
    let (condition, message) =
        rule.body.value("condition").zip(rule.body.value("error_message"))?;
    let fails = evaluator.condition(condition).as_bool() == Some(false);
    let mark = evaluator.faults.len();
    let message = match fails || rule.kind.text != "validation" || evaluator.pass != Pass::Peer {
        true => evaluator.evaluate_as(message, &Type::String, "Invalid error message"),
        false => evaluator.evaluate(message),
    };
    if !fails && evaluator.pass == Pass::Concrete {
        evaluator.guard(mark, Guard::Branch);
    }
    let shown =
        message.as_str().filter(|_| message.marks().is_empty()).map_or("", |text| text.trim());
    fails
        .then(|| Diagnostic::error(FAILED_CONDITION, problem).at(condition.span).with_detail(shown))
}
