//! What is known of a module before anything is installed: its variables, locals and paths.

use std::cell::Cell;

use subsoil_config::module::Call;
use subsoil_config::{Dialect, Reference, Subject};
use subsoil_syntax::Span;
use subsoil_value::Value;

use super::load::Place;
use crate::eval::{Environment, Evaluator, Pass, ProviderFunction, Scope};
use crate::lazy::Lazy;
use crate::{Inputs, Variable};

pub(super) struct Constants<'a> {
    environment: &'a Environment<'a>,
    place: &'a Place,
    caller: Option<(Box<Constants<'a>>, &'a Call)>,
    inputs: &'a Inputs,
    notes: &'a Notes,
    locals: Vec<Lazy<Value>>,
}

/// What evaluation met on its way.
#[derive(Default)]
pub(super) struct Notes {
    /// The first reference to something that is not constant, and why it is not.
    pub obstacle: Cell<Option<(Span, &'static str)>>,
    /// Whether a caller could change the result.
    pub used_variable: Cell<bool>,
}

impl<'a> Constants<'a> {
    pub fn new(
        environment: &'a Environment<'a>,
        place: &'a Place,
        inputs: &'a Inputs,
        notes: &'a Notes,
    ) -> Self {
        let caller = place
            .caller
            .as_ref()
            .map(|(caller, call)| (Box::new(Self::new(environment, caller, inputs, notes)), call));
        Self {
            environment,
            place,
            caller,
            inputs,
            notes,
            locals: Lazy::many(place.module.locals.len()),
        }
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self.environment, self, Pass::Peer)
    }

    fn variable(&self, name: &str) -> Result<Value, &'static str> {
        let declaration = self.place.module.variables.get(name).ok_or("this is not declared")?;
        if self.environment.dialect == Some(Dialect::Terraform)
            && self.environment.flag(declaration.argument("const")) != Some(true)
        {
            return Err("Terraform needs `const = true` on this variable");
        }
        self.notes.used_variable.set(true);
        let variable = Variable::read(self.environment, declaration, &mut Vec::new());
        let value = match &self.caller {
            None => self.inputs.value(&variable, &mut self.evaluator()),
            Some((caller, call)) => call.argument(name).map_or(variable.omitted(), |argument| {
                let mut evaluator = caller.evaluator();
                let value = evaluator.evaluate(&argument.value);
                Some(variable.accept(&mut evaluator, value, &argument.value))
            }),
        };
        value.ok_or("this has no default, and no value was given")
    }

    fn local(&self, name: &str) -> Result<Value, &'static str> {
        let (index, _, local) =
            self.place.module.locals.get_full(name).ok_or("this is not declared")?;
        let value = self.locals[index].get(|| self.evaluator().evaluate(&local.value));
        value.cloned().ok_or("this refers to itself")
    }
}

impl Scope for Constants<'_> {
    fn value(&self, reference: &Reference) -> Value {
        let value = match &reference.subject {
            Subject::Variable(name) => self.variable(name),
            Subject::Local(name) => self.local(name),
            Subject::Path(name) => Ok(self.environment.path(name, &self.place.module.dir)),
            Subject::Each(_) | Subject::Count(_) => Err("all instances of a call share one module"),
            _ => Err("this is not known until plan"),
        };
        value.unwrap_or_else(|reason| {
            self.notes.obstacle.set(self.notes.obstacle.get().or(Some((reference.span, reason))));
            Value::any()
        })
    }

    fn provider_function(&self, _: &str, _: &str) -> ProviderFunction {
        ProviderFunction::NoSchema
    }
}
