//! One module evaluated with one set of values for its variables.
//!
//! Each object is evaluated when something first refers to it, and otherwise in a final sweep.

mod arguments;
mod body;
mod calls;
mod census;
mod conditions;
mod expansion;
mod refactoring;
mod resources;
mod trail;

use std::cell::{Cell, RefCell};

use foldhash::HashSet;
use subsoil_config::module::Declaration;
use subsoil_config::{Module, Reference, Subject};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Marks, Provenance, Type, Unknown, Value};

pub use census::{Counted, Key};
pub use trail::Finding;

use crate::codes::{EPHEMERAL_VALUE, SENSITIVE_VALUE};
use crate::conversion::Destination;
use crate::eval::{Evaluator, Fault, Guard, Keys, Pass, Proof, ProviderFunction, Scope};
use crate::lazy::Lazy;
use crate::structure::Structure;
use crate::tree::NodeId;
use crate::variable::declared_marks;
use crate::{Checker, Tree};

pub struct Instance<'a> {
    checker: &'a Checker<'a>,
    node: NodeId,
    module: &'a Module,
    structure: &'a Structure,
    pass: Pass,
    /// Whether plan is sure to make this instance.
    certain: bool,
    variables: Vec<Value>,
    /// Those that failed a validation, by index. Their uses would only fail for the same reason.
    refused: RefCell<Vec<usize>>,
    locals: Vec<Lazy<Value>>,
    resources: Vec<Lazy<Value>>,
    calls: Vec<Lazy<Value>>,
    findings: RefCell<Vec<Finding>>,
    /// So that a mistake in a block with many instances is described once.
    reported: RefCell<HashSet<(Option<Span>, bool)>>,
    met_fault: Cell<bool>,
    constants: RefCell<Vec<Option<Value>>>,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    /// An object of the module's outputs.
    pub outputs: Value,
    pub findings: Vec<Finding>,
    /// Whether there was any fault that the peers might see too, even one that is no finding.
    pub met_fault: bool,
    /// The local values that no unknown went into, by index. Every instance has the same.
    constants: Vec<Option<Value>>,
}

impl<'a> Instance<'a> {
    pub(crate) fn new(
        checker: &'a Checker<'a>,
        node: NodeId,
        pass: Pass,
        variables: Vec<Value>,
        certain: bool,
    ) -> Self {
        let module = &*checker.tree[node].module;
        Self {
            checker,
            node,
            module,
            structure: checker.structure(node),
            pass,
            certain,
            variables,
            refused: RefCell::default(),
            locals: Lazy::many(module.locals.len()),
            resources: Lazy::many(module.resources.len()),
            calls: Lazy::many(module.calls.len()),
            findings: RefCell::default(),
            reported: RefCell::default(),
            met_fault: Cell::new(false),
            constants: RefCell::new(vec![None; module.locals.len()]),
        }
    }

    /// An instance whose variables may have any values.
    pub fn opaque(checker: &'a Checker<'a>, node: NodeId, pass: Pass) -> Self {
        let variables =
            checker.structure(node).variables.iter().map(|variable| variable.unknown(pass));
        Self::new(checker, node, pass, variables.collect(), true)
    }

    /// The root module as plan would see it, as far as the checker's options say.
    pub fn root(checker: &'a Checker<'a>) -> Self {
        let mut root = Self::opaque(checker, Tree::ROOT, Pass::Concrete);
        for (index, variable) in root.structure.variables.iter().enumerate() {
            let inputs = &checker.tree.options.inputs;
            if let Some(secret) =
                inputs.written(&variable.name).filter(|_| variable.marks.is_sensitive())
            {
                checker.environment.workspace.conceal(&secret.value);
            }
            let mut evaluator = root.evaluator(Keys::default());
            let value = match inputs.written(&variable.name) {
                _ if checker.options.with_inputs => inputs.value(variable, &mut evaluator),
                // The value may yet be overridden, but the file must be readable.
                Some(written) => {
                    evaluator.faults =
                        Evaluator::literal(&checker.environment).faults_of(&written.value);
                    None
                }
                None => None,
            };
            root.settle(evaluator, true);
            root.variables[index] = value.unwrap_or_else(|| variable.unknown(Pass::Concrete));
        }
        root
    }

    /// An evaluator for expressions in this module.
    pub fn evaluator(&self, keys: Keys) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(&self.checker.environment, self, self.pass);
        evaluator.keys = keys;
        evaluator
    }

    /// Evaluates everything in the module.
    pub(crate) fn run(self) -> Outcome {
        let module = self.module;
        self.checker.environment.spend(10 + module.variables.len());
        (0..module.variables.len()).for_each(|index| self.validate_variable(index));
        (0..module.locals.len()).for_each(|index| drop(self.local(index)));
        (0..module.resources.len()).for_each(|index| drop(self.resource(index)));
        (0..module.calls.len()).for_each(|index| drop(self.call(index)));
        module.providers.iter().for_each(|config| self.provider(config));
        self.assertions();
        self.refactorings();
        let outputs =
            module.outputs.iter().map(|(name, output)| (name.clone(), self.output(output)));
        let outputs = Value::object_from(outputs, Provenance { origin: None, declared: true });
        let (met_fault, constants) = (self.met_fault.get(), self.constants.take());
        Outcome { outputs, met_fault, constants, findings: self.into_findings() }
    }

    /// What evaluating the objects asked for so far has found.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let findings = self.findings.take().into_iter();
        findings.map(|finding| finding.diagnostic).filter(Diagnostic::is_error).collect()
    }

    /// Turns the faults of one evaluation into findings. It ran for a block that `exists` for sure,
    /// or that may have no instance.
    fn settle(&self, mut evaluator: Evaluator, exists: bool) {
        if evaluator.faults.is_empty() {
            return;
        }
        // What a branch or a `try` hides from us, it hides from the peers.
        let is_exposed = |fault: &Fault| fault.guard <= Some(Guard::Loop);
        self.met_fault.set(self.met_fault.get() || evaluator.faults.iter().any(is_exposed));
        if self.pass == Pass::Concrete && !(exists && self.certain) {
            evaluator.guard(0, Guard::Loop);
        }
        let sources = &self.checker.environment.workspace.sources;
        for fault in evaluator.faults {
            let is_error = match self.pass {
                Pass::Peer if fault.guard.is_some() => continue,
                Pass::Peer => true,
                _ if fault.is_limit() && !self.checker.environment.console => continue,
                Pass::Typed if fault.proof == Proof::Value => continue,
                Pass::Typed => false,
                Pass::Concrete => fault.guard.is_none(),
            };
            if self.reported.borrow_mut().insert((fault.span(), is_error))
                || fault.shares_its_place()
            {
                let context = fault.context;
                self.found(
                    if is_error { fault.into_error(sources) } else { fault.into_warning(sources) },
                    context,
                );
            }
        }
    }

    fn variable(&self, index: usize) -> Value {
        if self.refused.borrow().contains(&index) {
            return self.structure.variables[index].unknown(self.pass);
        }
        self.variables[index].clone()
    }

    fn local(&self, index: usize) -> Value {
        let evaluate = || {
            if self.pass == Pass::Concrete
                && !self.checker.environment.console
                && let Some(constant) = &self.checker.typed(self.node).constants[index]
            {
                return constant.clone();
            }
            let mut evaluator = self.evaluator(Keys::default());
            let value = evaluator.evaluate(&self.module.locals[index].value);
            self.constants.borrow_mut()[index] = evaluator.met_only_knowns().then(|| value.clone());
            self.settle(evaluator, true);
            value
        };
        self.locals[index].get(evaluate).cloned().unwrap_or_else(Value::any)
    }

    fn output(&self, output: &Declaration) -> Value {
        let Some(expr) = output.argument("value") else { return Value::any() };
        let marks = declared_marks(&self.checker.environment, output);
        let mut evaluator = self.evaluator(Keys::default());
        self.rules(&mut evaluator, &output.block.body, "precondition");
        let mut value = evaluator.evaluate(expr);
        if let Some(constraint) = output.argument("type") {
            let ty = evaluator.constraint(constraint);
            let to = Destination {
                ty: &ty,
                name: format_args!("output.{}", output.name),
                declared: Some(constraint.span),
            };
            value = evaluator.convert_for(&value, expr, &to);
        }
        let unannounced = value.deep_marks().without(marks);
        if unannounced.is_sensitive() && self.checker.is_root(self.node) {
            let leak = Diagnostic::error(
                SENSITIVE_VALUE,
                format!("The output `{}` would show a sensitive value", output.name),
            )
            .at(output.block.header)
            .with_label(expr.span, "this is or holds one")
            .with_help(
                "Set `sensitive = true`, or use `nonsensitive` if the value is safe to show.",
            );
            evaluator.fault_in(expr.span, Proof::Value, leak);
        }
        if unannounced.is_ephemeral() {
            let stored = Diagnostic::error(
                EPHEMERAL_VALUE,
                format!("The output `{}` would store an ephemeral value", output.name),
            );
            evaluator.fault(
                Proof::Value,
                stored.at(expr.span).with_help(
                    "Only a called module's output with `ephemeral = true` can hold one.",
                ),
            );
        }
        if marks.is_sensitive() {
            self.checker.environment.workspace.conceal(expr);
        }
        self.settle(evaluator, true);
        value.with_marks(marks)
    }
}

impl Scope for Instance<'_> {
    fn value(&self, reference: &Reference) -> Value {
        let module = self.module;
        let value = match &reference.subject {
            Subject::Variable(name) => {
                module.variables.get_index_of(&name.text).map(|index| self.variable(index))
            }
            Subject::Local(name) => {
                module.locals.get_index_of(&name.text).map(|index| self.local(index))
            }
            Subject::Module(name) => {
                module.calls.get_index_of(&name.text).map(|index| self.call(index))
            }
            Subject::Resource(address) => {
                module.resources.get_index_of(address).map(|index| self.resource(index))
            }
            Subject::Path(name) => Some(self.checker.environment.path(name, &module.dir)),
            Subject::Engine(name) => {
                Some(match (name.text.as_str(), self.checker.environment.console) {
                    ("applying", _) => Value::unknown(Type::Bool).with_marks(Marks::EPHEMERAL),
                    (_, true) => "default".into(),
                    (_, false) => Unknown::result(Type::String, []).into(),
                })
            }
            Subject::Count(_) | Subject::Each(_) | Subject::Own => None,
        };
        value.unwrap_or_else(Value::any)
    }

    fn provider_function(&self, provider: &str, name: &str) -> ProviderFunction {
        let Some(requirement) = self.module.required_providers.get(provider) else {
            return if self.module.is_damaged() {
                ProviderFunction::NoSchema
            } else {
                ProviderFunction::Undeclared
            };
        };
        match self.checker.provider(&requirement.address) {
            _ if requirement.address.is_builtin() => ProviderFunction::Builtin,
            None => ProviderFunction::NoSchema,
            Some(schema) => schema.function(name).map_or_else(
                || ProviderFunction::Missing(schema.function_names()),
                ProviderFunction::Found,
            ),
        }
    }
}
