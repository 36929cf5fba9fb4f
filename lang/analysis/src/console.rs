//! Answers questions about the root module, one expression at a time.

use subsoil_syntax::ast::{Call, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, parse_expression};
use subsoil_value::Value;
use subsoil_value::functions::{self, Special};

use crate::eval::{Keys, MAX_STEPS};
use crate::{Checker, Instance, Tree};

pub struct Console<'a> {
    checker: &'a Checker<'a>,
    root: Instance<'a>,
}

impl<'a> Console<'a> {
    /// Fails if the module or its inputs cannot be read. Other mistakes show when they are reached.
    pub fn open(checker: &'a Checker<'a>) -> Result<Self, Vec<Diagnostic>> {
        let (tree, root) = (checker.tree, Instance::root(checker));
        let inputs = &tree.options.inputs;
        let mut found =
            [tree.diagnostics(), inputs.undeclared(tree.root()), root.errors()].concat();
        found.extend_from_slice(&inputs.diagnostics);
        let in_variable =
            |span| tree.root().variables.values().any(|each| each.block.span().contains(span));
        let structural = checker.structure(Tree::ROOT).diagnostics.iter();
        found.extend(structural.filter(|mistake| mistake.span.is_some_and(in_variable)).cloned());
        without_errors(found).map(|()| Self { checker, root })
    }

    /// The value of an expression as the peers print it, or its type if it is a call to `type`.
    pub fn answer(&mut self, text: &str) -> Result<String, Vec<Diagnostic>> {
        let answer = self.parse(text).and_then(|expr| self.show(&expr));
        // An object reports its failure once and is unknown from then on, so start afresh.
        answer.inspect_err(|_| self.root = Instance::root(self.checker))
    }

    /// The names, dotted paths and calls that start with `start`.
    pub fn completions(&self, start: &str) -> Vec<String> {
        let module = self.checker.tree.root();
        let calls = functions::all().map(|function| format!("{}(", function.name));
        let mut names = Vec::from_iter(calls);
        names.extend(module.variables.keys().map(|name| format!("var.{name}")));
        names.extend(module.locals.keys().map(|name| format!("local.{name}")));
        names.extend(module.calls.keys().map(|name| format!("module.{name}")));
        names.extend(module.resources.keys().map(ToString::to_string));
        names.extend(
            ["path.module", "path.root", "path.cwd", "terraform.workspace"].map(String::from),
        );
        if let Some((parent, _)) = start.rsplit_once('.') {
            names.extend(self.members(parent).iter().map(|name| format!("{parent}.{name}")));
        }
        names.retain(|name| name.starts_with(start));
        names.sort();
        names
    }

    /// The keys or attributes of a value, unless they are secret.
    fn members(&self, text: &str) -> Vec<smol_str::SmolStr> {
        // On an instance of its own, so that a failure is still reported when it is asked for.
        let apart = Self { checker: self.checker, root: Instance::root(self.checker) };
        let value = apart.parse(text).and_then(|expr| apart.evaluate(&expr));
        let Some(value) = value.ok().filter(|value| value.marks().is_empty()) else {
            return Vec::new();
        };
        match (value.as_fields(), value.ty().as_object()) {
            (Some(fields), _) => fields.keys().cloned().collect(),
            (_, object) => object.into_iter().flat_map(|object| object.names()).cloned().collect(),
        }
    }

    fn parse(&self, text: &str) -> Result<Expr, Vec<Diagnostic>> {
        let sources = &self.checker.environment.workspace.sources;
        let parsed = parse_expression(&sources.add("<console-input>", text));
        without_errors(parsed.diagnostics)?;
        without_errors(self.checker.check_references(&parsed.tree))?;
        Ok(parsed.tree)
    }

    fn show(&self, expr: &Expr) -> Result<String, Vec<Diagnostic>> {
        match &expr.unwrapped().kind {
            ExprKind::Call(call) if is_type(call) && call.arguments.len() == 1 && !call.expand => {
                let value = self.evaluate(&call.arguments[0])?;
                Ok(value.ty().to_console())
            }
            _ => Ok(self.evaluate(expr)?.to_string()),
        }
    }

    fn evaluate(&self, expr: &Expr) -> Result<Value, Vec<Diagnostic>> {
        let mut evaluator = self.root.evaluator(Keys::default());
        let value = self.checker.environment.with_budget(MAX_STEPS, || evaluator.evaluate(expr));
        without_errors(self.root.errors().into_iter().chain(evaluator.into_errors()).collect())?;
        Ok(value)
    }
}

fn is_type(call: &Call) -> bool {
    functions::lookup(&call.name).and_then(|function| function.special()) == Some(Special::Type)
}

fn without_errors(diagnostics: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
    if diagnostics.iter().any(Diagnostic::is_error) { Err(diagnostics) } else { Ok(()) }
}
