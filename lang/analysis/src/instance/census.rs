//! Which instances of its resources a configuration has, through all its module calls.

use std::fmt;

use smol_str::SmolStr;
use subsoil_config::module::{Repetition, Resource};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::codes::LIMIT;
use subsoil_syntax::lexer::escape_templates;
use subsoil_value::{Value, quote};

use super::Instance;
use crate::eval::{Keys, MAX_STEPS, Pass};

/// So that the budget allows no more than 200,000 instances.
const STEPS_PER_INSTANCE: usize = 50;

/// What tells one instance of a block from the others in an address.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    None,
    Index(i64),
    Name(SmolStr),
    /// Whatever instances an unknown `count` makes.
    AnyIndex,
    /// Whatever instances an unknown `for_each` makes.
    AnyName,
}

/// One instance of a resource.
pub struct Counted<'a> {
    /// The calls that lead to it.
    pub calls: &'a [(SmolStr, Key)],
    pub instance: &'a Instance<'a>,
    pub resource: &'a Resource,
    pub key: Key,
    pub keys: Keys,
}

impl Instance<'_> {
    /// Visits every instance of a resource in this module and below it.
    pub(crate) fn census(&self, visit: &mut dyn FnMut(Counted)) -> Result<(), Diagnostic> {
        let environment = &self.checker.environment;
        environment.with_budget(MAX_STEPS, || {
            self.count_below(&mut Vec::new(), visit);
            match environment.is_exhausted() {
                true => Err(Diagnostic::error(
                    LIMIT,
                    "The configuration has too many instances to follow",
                )),
                false => Ok(()),
            }
        })
    }

    fn count_below(&self, calls: &mut Vec<(SmolStr, Key)>, visit: &mut dyn FnMut(Counted)) {
        for resource in self.module.resources.values() {
            for (key, keys) in self.instances(&resource.meta.repetition) {
                visit(Counted { calls, instance: self, resource, key, keys });
            }
        }
        for (name, call) in &self.module.calls {
            let Some(child) = self.checker.child(self.node, name) else { continue };
            for (key, keys) in self.instances(&call.meta.repetition) {
                let mut evaluator = self.evaluator(keys);
                let variables = self.checker.structure(child).variables.iter().map(|variable| {
                    let Some(argument) = call.argument(&variable.name) else {
                        return variable.omitted().unwrap_or_else(|| variable.unknown(self.pass));
                    };
                    let value = evaluator.evaluate(&argument.value);
                    variable.accept(&mut evaluator, value, &argument.value)
                });
                let callee =
                    Instance::new(self.checker, child, Pass::Concrete, variables.collect(), true);
                calls.push((name.clone(), key));
                callee.count_below(calls, visit);
                calls.pop();
            }
        }
    }

    fn instances(&self, repetition: &Repetition) -> Vec<(Key, Keys)> {
        let mut all = Vec::new();
        self.expand(repetition, |keys, _| {
            self.checker.environment.spend(STEPS_PER_INSTANCE);
            all.push((Key::of(&keys), keys));
            Value::NULL
        });
        all
    }
}

impl Key {
    fn of(keys: &Keys) -> Self {
        match (&keys.index, &keys.each) {
            (Some(index), _) => index
                .as_number()
                .and_then(|index| index.to_i64())
                .map_or(Self::AnyIndex, Self::Index),
            (_, Some((name, _))) => name.as_str().cloned().map_or(Self::AnyName, Self::Name),
            (None, None) => Self::None,
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::AnyIndex | Self::AnyName)
    }

    /// The key that stands for all of this kind.
    pub fn widened(&self) -> Self {
        match self {
            Self::None => Self::None,
            Self::Index(_) | Self::AnyIndex => Self::AnyIndex,
            Self::Name(_) | Self::AnyName => Self::AnyName,
        }
    }

    pub fn may_equal(&self, other: &Self) -> bool {
        self == other || self.widened() == *other || *self == other.widened()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Name(name) => {
                write!(f, "[{}]", escape_templates(&quote(name)))
            }
            Self::AnyIndex => f.write_str("[*]"),
            Self::AnyName => f.write_str("[\"*\"]"),
        }
    }
}
