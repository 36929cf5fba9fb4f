//! Checks each module call against the module that it calls.

use smol_str::SmolStr;
use subsoil_config::module::{Call, Declaration};
use subsoil_config::shape::{missing_argument, unsupported_argument};
use subsoil_syntax::ast::{Expr, Name, Step};

use super::{Object, Reader, deprecated};
use crate::tree::NodeId;

impl Reader<'_> {
    pub(super) fn check_calls(&mut self) {
        let results =
            self.out.graph.objects().filter(|object| matches!(object, Object::Result(..)));
        for result in Vec::from_iter(results.cloned()) {
            self.link_result(result);
        }
        for (name, call) in &self.module.calls {
            let whole = self.out.graph.index(Object::Call(name.clone()));
            self.out.graph.link(whole, Object::Expansion(name.clone()), call.block.header);
            for argument in &call.arguments {
                self.out.graph.link(
                    whole,
                    Object::Argument(name.clone(), argument.name.text.clone()),
                    argument.name.span,
                );
            }
            if let Some(child) = self.checker.child(self.node, name) {
                self.check_arguments(call, child);
            }
        }
    }

    /// An output of a call depends only on the arguments that the module computes it from.
    fn link_result(&mut self, result: Object) {
        let Object::Result(name, output) = result.clone() else { return };
        let (call, from) = (&self.module.calls[&name], self.out.graph.index(result));
        self.out.graph.link(from, Object::Expansion(name.clone()), call.block.header);
        let Some(child) = self.checker.child(self.node, &name) else { return };
        for dependency in self.checker.structure(child).graph.dependencies(&Object::Output(output))
        {
            if let Object::Variable(variable) = dependency
                && let Some(argument) = call.argument(variable)
            {
                self.out.graph.link(
                    from,
                    Object::Argument(name.clone(), variable.clone()),
                    argument.name.span,
                );
            }
        }
    }

    fn check_arguments(&mut self, call: &Call, child: NodeId) {
        let variables = &self.checker.tree[child].module.variables;
        for name in call.arguments.iter().map(|argument| &argument.name) {
            let Some(variable) = variables.get(&name.text) else {
                let unsupported =
                    unsupported_argument(name, variables.keys().map(SmolStr::as_str), []);
                self.report(
                    unsupported.with_detail("The module declares no variable of this name."),
                );
                continue;
            };
            self.check_deprecation(variable, name);
        }
        let required = variables.values().filter(|variable| variable.argument("default").is_none());
        for variable in required.filter(|variable| call.argument(&variable.name).is_none()) {
            let missing =
                missing_argument(&call.block.body, call.block.header, &variable.name, |name| {
                    variables.contains_key(name)
                });
            self.out.diagnostics.extend(
                missing
                    .map(|missing| missing.with_label(variable.block.header, "it has no default")),
            );
        }
    }

    /// Warns if the steps after `module.NAME` read a deprecated output.
    pub(super) fn check_output_use(&mut self, call: &str, steps: &[Step]) {
        let Some((child, name)) =
            self.checker.child(self.node, call).zip(steps.iter().take(2).find_map(Step::name))
        else {
            return;
        };
        if let Some(output) = self.checker.tree[child].module.outputs.get(&name.text) {
            self.check_deprecation(output, name);
        }
    }

    fn check_deprecation(&mut self, declaration: &Declaration, used: &Name) {
        if let Some(message) = declaration.argument("deprecated").and_then(Expr::as_str) {
            self.report(deprecated(&format!("`{used}`"), message, used.span));
        }
    }
}
