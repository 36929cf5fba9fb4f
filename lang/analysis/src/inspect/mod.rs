//! A module described as one value, which `inspect` prints and policies test.

mod arguments;
mod calls;
mod policy;

use subsoil_config::module::{Call, Declaration, Meta, Repetition, Resource};
use subsoil_config::{Mode, Module, ModuleSource};
use subsoil_syntax::Span;
use subsoil_syntax::ast::Expr;
use subsoil_value::{Marks, Type, Value};

pub use self::calls::{Branch, branches};
pub use self::policy::judge;
use crate::eval::{Keys, MAX_STEPS};
use crate::variable::declared_marks;
use crate::{Checker, Instance, Tree, Variable};

/// Raised when a field is removed or changes its meaning.
const FORMAT_VERSION: &str = "1";

/// Who gets the description.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Policy,
    /// Text that no schema or declaration clears may be a secret, and is marked as one.
    Public,
}

/// The root module's description, with null for all that is sensitive or unknown.
pub fn describe(checker: &Checker) -> Value {
    let root = Instance::root(checker);
    let describer = Describer { checker, root: &root, module: checker.tree.root() };
    published(&checker.environment.with_budget(MAX_STEPS, || describer.module(Reader::Public)))
}

fn published(value: &Value) -> Value {
    match value.as_str() {
        _ if !value.marks().is_empty() || !value.is_known() => Value::NULL,
        Some(text) => subsoil_config::secret::redact(text).as_ref().into(),
        None => match value.as_fields() {
            Some(fields) => {
                Value::object(fields.iter().map(|(key, each)| (key.clone(), published(each))))
            }
            None if value.children().next().is_some() => {
                Value::tuple(value.children().map(published))
            }
            None if value.to_json().is_ok() => value.clone(),
            None => Value::NULL,
        },
    }
}

struct Describer<'a> {
    checker: &'a Checker<'a>,
    root: &'a Instance<'a>,
    module: &'a Module,
}

impl Describer<'_> {
    fn module(&self, reader: Reader) -> Value {
        let (module, structure) = (self.module, self.checker.structure(Tree::ROOT));
        let variables = module.variables.iter().zip(&structure.variables);
        let variables = variables
            .map(|((name, declared), variable)| (name.clone(), self.variable(declared, variable)));
        let outputs = module.outputs.iter().map(|(name, each)| (name.clone(), self.output(each)));
        let resources = module.resources.values().enumerate().map(|(index, resource)| {
            (resource.address.to_string(), self.resource(index, resource, reader))
        });
        let calls = module.calls.iter().map(|(name, call)| (name.clone(), self.call(call, reader)));
        let providers = module.provider_names().into_keys().map(|name| (name, self.provider(name)));
        let required = Vec::from_iter(module.required_versions.iter().filter_map(Expr::as_str));
        Value::object([
            ("format_version", FORMAT_VERSION.into()),
            ("required_version", text(required.join(", "))),
            ("variables", Value::object(variables)),
            ("outputs", Value::object(outputs)),
            ("resources", Value::object(resources)),
            ("calls", Value::object(calls)),
            ("providers", Value::object(providers)),
        ])
    }

    fn variable(&self, declared: &Declaration, variable: &Variable) -> Value {
        let own = [
            ("type", format!("{:#}", variable.ty).into()),
            ("default", variable.omitted().unwrap_or(Value::NULL)),
            ("required", variable.default.is_none().into()),
            ("nullable", variable.nullable.into()),
        ];
        Value::object(own.into_iter().chain(self.declaration(declared)))
    }

    fn output(&self, declared: &Declaration) -> Value {
        let typed = self.checker.typed(Tree::ROOT);
        let value = typed.outputs.as_fields().and_then(|outputs| outputs.get(&declared.name));
        // The keys of a sensitive object are part of the secret, and its type would spell them.
        let ty = match value {
            Some(value) if value.deep_marks().is_empty() => value.ty().to_string(),
            Some(value) => value.ty().friendly_name(),
            None => Type::Any.to_string(),
        };
        Value::object([("type", ty.into())].into_iter().chain(self.declaration(declared)))
    }

    fn declaration(&self, declared: &Declaration) -> impl Iterator<Item = (&str, Value)> {
        let marks = declared_marks(&self.checker.environment, declared);
        let own = [
            ("name", declared.name.text.clone().into()),
            ("description", self.value_or(declared.argument("description"), Value::NULL)),
            ("sensitive", marks.is_sensitive().into()),
            ("ephemeral", marks.is_ephemeral().into()),
        ];
        own.into_iter().chain(self.place(declared.block.header))
    }

    fn resource(&self, index: usize, resource: &Resource, reader: Reader) -> Value {
        let flag = |name| {
            self.value_or(resource.lifecycle().and_then(|body| body.value(name)), false.into())
        };
        let mode = match resource.address.mode {
            Mode::Managed => "managed",
            other => other.keyword(),
        };
        let schema = self.checker.structure(Tree::ROOT).schemas[index].clone();
        let own = [
            ("address", resource.address.to_string().into()),
            ("mode", mode.into()),
            ("type", resource.address.kind.clone().into()),
            ("name", resource.address.name.clone().into()),
            ("provider", resource.provider.to_string().into()),
            ("prevent_destroy", flag("prevent_destroy")),
            ("create_before_destroy", flag("create_before_destroy")),
        ];
        let arguments = self.body(&resource.config, schema.as_deref(), reader);
        Value::object(own.into_iter().chain(self.block(
            &resource.meta,
            resource.block.header,
            arguments,
        )))
    }

    fn call(&self, call: &Call, reader: Reader) -> Value {
        let source = self.value_or(call.source(), Value::NULL);
        let kind = match source.as_str().map(|text| text.parse()) {
            Some(Ok(ModuleSource::Local(_))) => "local".into(),
            Some(Ok(ModuleSource::Registry(_))) => "registry".into(),
            Some(Ok(ModuleSource::Remote(_))) => "remote".into(),
            _ => Value::unknown(Type::String),
        };
        let own = [
            ("name", call.name.text.clone().into()),
            ("source", source),
            ("kind", kind),
            ("version", self.value_or(call.version(), Value::NULL)),
        ];
        let arguments = self.call_arguments(call, reader);
        Value::object(own.into_iter().chain(self.block(&call.meta, call.block.header, arguments)))
    }

    /// What resources and calls have in common.
    fn block(
        &self,
        meta: &Meta,
        header: Span,
        arguments: Value,
    ) -> impl Iterator<Item = (&str, Value)> {
        let repetition = match meta.repetition {
            Repetition::Single => Value::NULL,
            Repetition::Count(_) => "count".into(),
            Repetition::ForEach(_) => "for_each".into(),
            Repetition::Enabled(_) => "enabled".into(),
        };
        let names = |holds: fn(&Value) -> bool| {
            let fields = arguments.as_fields().into_iter().flat_map(|fields| fields.iter());
            Value::tuple(
                fields.filter(|(_, value)| holds(value)).map(|(name, _)| name.clone().into()),
            )
        };
        let own = [
            ("repetition", repetition),
            ("unknown", names(|value| !value.is_wholly_known())),
            ("withheld", names(|value| value.deep_marks() != Marks::NONE)),
            ("arguments", arguments),
        ];
        own.into_iter().chain(self.place(header))
    }

    fn provider(&self, name: &str) -> Value {
        let required = self.module.required_providers.get(name);
        let configs = self.module.providers.iter().filter(|config| config.name.text == name);
        let expected = required.iter().flat_map(|entry| &entry.aliases).map(|alias| &alias.alias);
        let aliases = configs.map(|config| &config.alias).chain(expected).flatten();
        Value::object([
            ("name", name.into()),
            ("source", self.module.provider_address(name).to_string().into()),
            (
                "version",
                text(required.map(|entry| entry.constraints.to_string()).unwrap_or_default()),
            ),
            ("aliases", Value::tuple(aliases.map(|alias| alias.clone().into()))),
        ])
    }

    fn place(&self, span: Span) -> [(&'static str, Value); 2] {
        let file = self.checker.environment.workspace.sources.get(span.file);
        let name = file.path().file_name().unwrap_or_default().to_string_lossy();
        [("file", name.as_ref().into()), ("line", file.line(span.start).into())]
    }

    fn value_or(&self, expr: Option<&Expr>, absent: Value) -> Value {
        expr.map_or(absent, |expr| self.value(expr))
    }

    /// The value for all instances at once: `count.index` and `each` are unknown.
    fn value(&self, expr: &Expr) -> Value {
        self.root.evaluator(Keys::default()).evaluate(expr)
    }
}

/// Null if it is empty.
fn text(text: String) -> Value {
    if text.is_empty() { Value::NULL } else { text.into() }
}
