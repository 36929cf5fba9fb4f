//! Module calls: their arguments go in, and their outputs come out.

use subsoil_config::module::Call;
use subsoil_syntax::Diagnostic;
use subsoil_value::{Attribute, Provenance, Type, Unknown, Value};

use super::Instance;
use super::expansion::Existence;
use crate::codes::EPHEMERAL_VALUE;
use crate::eval::{Evaluator, Keys, Pass, Proof};
use crate::tree::NodeId;

impl Instance<'_> {
    pub(super) fn call(&self, index: usize) -> Value {
        let call = &self.module.calls[index];
        let child = self.checker.child(self.node, &call.name);
        let evaluate = || {
            self.expand(&call.meta.repetition, |keys, existence| {
                self.call_instance(call, child, keys, existence)
            })
        };
        let value = self.calls[index].get(evaluate).cloned();
        match (value, child) {
            (Some(value), Some(_)) if self.pass == Pass::Peer => as_the_peers_see_it(value),
            (Some(value), Some(_)) => value,
            // An argument reads an output of the same call, or of one that reads this.
            (None, Some(child)) if !call.meta.repetition.is_keyed() => {
                self.outputs_for_any_input(child)
            }
            _ => Value::any(),
        }
    }

    fn call_instance(
        &self,
        call: &Call,
        child: Option<NodeId>,
        keys: Keys,
        existence: Existence,
    ) -> Value {
        let declared = child.map_or(&[][..], |child| &self.checker.structure(child).variables);
        let exists = existence == Existence::Sure;
        let mut variables = Vec::from_iter(
            declared
                .iter()
                .map(|variable| variable.omitted().unwrap_or_else(|| variable.unknown(self.pass))),
        );
        let mut evaluator = self.evaluator(keys);
        let mut given = Vec::new();
        for argument in &call.arguments {
            let value = evaluator.evaluate(&argument.value);
            let index = child.and_then(|child| {
                self.checker.tree[child].module.variables.get_index_of(&argument.name.text)
            });
            let Some((index, variable)) = index.map(|index| (index, &declared[index])) else {
                continue;
            };
            if value.deep_marks().without(variable.marks).is_ephemeral() {
                let stored = Diagnostic::error(
                    EPHEMERAL_VALUE,
                    format!("`var.{}` does not take an ephemeral value", variable.name),
                );
                evaluator.fault(
                    Proof::Value,
                    stored
                        .at(argument.value.span)
                        .with_label(variable.name.span, "it needs `ephemeral = true`"),
                );
            }
            variables[index] = variable.accept(&mut evaluator, value, &argument.value);
            given.push(index);
        }
        self.settle(evaluator, exists);
        let Some(child) = child else { return Value::any() };

        if self.pass != Pass::Concrete {
            self.validate_arguments(call, child, variables);
            return self.outputs_for_any_input(child);
        }
        // In an instance that may not exist, only types prove anything. The typed pass has seen all
        // of them but those that an `any` lets in.
        let certain = self.certain && exists;
        let is_informative = |&index: &usize| declared[index].is_narrowed_by(&variables[index]);
        let outcome = (certain || given.iter().any(is_informative))
            .then(|| self.checker.concrete(child, variables, certain));
        let Some(outcome) = outcome.flatten() else { return self.outputs_for_any_input(child) };
        outcome.findings.iter().for_each(|finding| self.adopt(finding, call));
        outcome.outputs.clone()
    }

    /// The peers run each variable's validations on its value, with nothing else in the module known.
    fn validate_arguments(&self, call: &Call, child: NodeId, values: Vec<Value>) {
        let declared = self.checker.tree[child].module.variables.values();
        for (index, (variable, value)) in declared.zip(values).enumerate() {
            if !value.is_known() || variable.block.body.block("validation").is_none() {
                continue;
            }
            let mut callee = Instance::opaque(self.checker, child, Pass::Peer);
            callee.variables[index] = value;
            callee.validate_variable(index);
            for finding in callee.into_findings() {
                self.met_fault.set(true);
                if self.pass == Pass::Peer {
                    self.adopt(&finding, call);
                }
            }
        }
    }

    fn outputs_for_any_input(&self, child: NodeId) -> Value {
        if self.pass != Pass::Peer {
            return self.checker.typed(child).outputs.clone();
        }
        let outputs = self.checker.tree[child].module.outputs.iter().map(|(name, output)| {
            let declared = output
                .argument("type")
                .map(|ty| Evaluator::literal(&self.checker.environment).constraint(ty));
            Attribute::required(name.clone(), declared.unwrap_or(Type::Any).without_optionals())
        });
        let ty = Type::object_from(outputs, Provenance { origin: None, declared: true });
        Unknown::result(ty, []).into()
    }
}

/// The peers take the instances of a call for a list or a map, and so check more than plan would.
fn as_the_peers_see_it(instances: Value) -> Value {
    match instances.ty() {
        Type::Seq(instance) => Value::unknown(Type::List(instance)),
        Type::Record(instance) => Value::unknown(Type::Map(instance)),
        _ => instances,
    }
}
