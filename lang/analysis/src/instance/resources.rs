//! Resources and provider configurations: their bodies, and what plan knows of their attributes.

use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_config::module::{ProviderConfig, Provisioner, Resource};
use subsoil_config::schema::{self, builtin};
use subsoil_config::{Mode, ProviderAddress, Reference};
use subsoil_syntax::ast::Body;
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Marks, Provenance, Type, Unknown, Value};

use super::Instance;
use super::body::{Decoder, Fields};
use super::expansion::{Existence, for_each};
use crate::Configured;
use crate::codes::UNKNOWN_TYPE;
use crate::eval::{Evaluator, Keys, Pass, Proof, Scope};
use crate::structure::unknown_backend;

impl Instance<'_> {
    pub(super) fn resource(&self, index: usize) -> Value {
        let (resource, schema) =
            (&self.module.resources[index], self.structure.schemas[index].as_ref());
        let evaluate = || {
            let repetition = &resource.meta.repetition;
            let value = self.expand(repetition, |keys, existence| {
                self.resource_instance(index, schema, keys, existence)
            });
            let value =
                if self.pass == Pass::Peer && repetition.is_keyed() { Value::any() } else { value };
            let is_opaque = !value.is_known() || schema.is_none();
            value.with_marks(if resource.address.mode == Mode::Ephemeral && is_opaque {
                Marks::EPHEMERAL
            } else {
                Marks::NONE
            })
        };
        self.resources[index].get(evaluate).cloned().unwrap_or_else(Value::any)
    }

    fn resource_instance(
        &self,
        index: usize,
        schema: Option<&Arc<schema::Block>>,
        keys: Keys,
        existence: Existence,
    ) -> Value {
        let resource = &self.module.resources[index];
        let (mode, header) = (resource.address.mode, resource.block.header);
        let opaque = || {
            schema.map_or_else(Value::any, |schema| Unknown::result(schema.ty().clone(), []).into())
        };
        let exists = existence == Existence::Sure && resource.check.is_none();
        // The typed pass has seen all that this one could prove of it.
        if self.pass == Pass::Concrete && !exists && !self.knows_more_than_types() {
            return opaque();
        }

        let mut evaluator = self.evaluator(keys);
        let decoder = self
            .decoder()
            .stored(matches!(mode, Mode::Managed | Mode::Data))
            .complete(self.collects());
        let fields =
            decoder.decode(&mut evaluator, &resource.config, header, schema.map(Arc::as_ref));
        if resource.address.kind == "terraform_remote_state" {
            check_backend(&mut evaluator, resource, &fields);
        }
        let provider = || self.module.provider_address(&resource.provider.name);
        let value = match schema {
            Some(schema) if self.pass == Pass::Concrete => {
                self.planned(resource, &provider(), schema, &fields)
            }
            _ => opaque(),
        };
        if let Some(schema) = schema.filter(|_| self.collects() && evaluator.faults.is_empty()) {
            self.collect(
                provider(),
                Some((mode, resource.address.kind.clone())),
                header,
                &resource.config,
                schema,
                fields,
            );
        }

        if let Some(lifecycle) = resource.lifecycle() {
            self.rules(&mut evaluator, lifecycle, "precondition");
            self.triggers(&mut evaluator, resource);
        }
        evaluator.own = Some(value.clone());
        if let Some(lifecycle) = resource.lifecycle() {
            self.rules(&mut evaluator, lifecycle, "postcondition");
        }
        self.provisioners(&mut evaluator, &resource.block.body, &resource.provisioners);
        self.settle(evaluator, exists);
        value
    }

    /// Plan looks up each instance that `replace_triggered_by` names, but reads no attribute.
    fn triggers(&self, evaluator: &mut Evaluator, resource: &Resource) {
        for trigger in resource.triggers.iter().filter(|_| self.pass == Pass::Concrete) {
            let Some(reference) = Reference::of(trigger) else { continue };
            let keyed = reference.rest.first().is_some_and(|step| step.key().is_some());
            let key = &reference.rest[..usize::from(keyed)];
            evaluator.traverse(self.value(&reference), key, trigger.span, true);
        }
    }

    fn knows_more_than_types(&self) -> bool {
        let mut declared = self.structure.variables.iter().zip(&self.variables);
        declared.any(|(variable, value)| variable.is_narrowed_by(value))
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder::new(&self.structure.deferred)
    }

    fn collects(&self) -> bool {
        self.pass == Pass::Peer && self.checker.options.collect_configured
    }

    fn collect(
        &self,
        provider: ProviderAddress,
        resource: Option<(Mode, SmolStr)>,
        header: Span,
        body: &Body,
        schema: &Arc<schema::Block>,
        fields: Fields,
    ) {
        if !provider.is_builtin() {
            let (body, schema, value) = (body.clone(), schema.clone(), Value::object(fields));
            self.checker.configured.borrow_mut().push(Configured {
                provider,
                resource,
                header,
                body,
                schema,
                value,
                quiet: self.checker.is_quiet(self.node),
            });
        }
    }

    /// A new instance as plan sees it, given the `fields` that its configuration sets.
    fn planned(
        &self,
        resource: &Resource,
        provider: &ProviderAddress,
        schema: &schema::Block,
        fields: &Fields,
    ) -> Value {
        let mode = resource.address.mode;
        let set = |name: &str| {
            fields
                .iter()
                .find(|(field, _)| field == name)
                .map(|(_, value)| value)
                .filter(|value| !value.is_null())
        };
        let waits = match mode {
            Mode::Managed => !self.checker.is_imported(&resource.address),
            // It is read at plan, unless an argument is unknown then.
            Mode::Data => fields.iter().any(|(_, value)| Value::all_at_apply([value])),
            Mode::Ephemeral | Mode::Action => false,
        };
        let is_foreseeable = is_utility(provider)
            && !fields.iter().any(|(name, value)| name.ends_with("rfc3339") && !value.is_null());
        let attribute = |declared: &schema::Attribute| {
            let ty = declared.ty.without_optionals();
            let value = match (set(&declared.name), &*declared.name) {
                // A provider may normalise a string or a collection, so only its type is sure.
                (Some(given), _) if !declared.write_only => {
                    let kept = provider.is_builtin()
                        || matches!(ty, Type::Bool | Type::Number)
                        || Value::all_at_apply([given]) && !given.is_known();
                    if kept { given.clone() } else { Value::unknown(ty).with_marks(given.marks()) }
                }
                (None, "output") if provider.is_builtin() => match set("input") {
                    Some(input) => Unknown {
                        at_apply: waits && input.is_not_null(),
                        ..Unknown::new(input.ty())
                    }
                    .into(),
                    None => Value::any(),
                },
                (_, name) => {
                    let is_new = declared.is_read_only()
                        && (mode == Mode::Data || is_foreseeable || is_identifier(name))
                        || name == "id";
                    Unknown {
                        at_apply: waits && is_new,
                        not_null: provider.is_builtin() && name == "id",
                        ..Unknown::new(ty)
                    }
                    .into()
                }
            };
            (
                declared.name.clone(),
                value.with_marks(if declared.sensitive { Marks::SENSITIVE } else { Marks::NONE }),
            )
        };
        let blocks =
            schema.blocks.iter().map(|nested| (nested.name.clone(), Value::unknown(nested.ty())));
        self.checker.environment.spend(schema.attributes.len() / 4);
        let object = Value::object_from(
            schema.attributes.iter().map(attribute).chain(blocks),
            Provenance { origin: None, declared: true },
        );
        object.with_marks(if mode == Mode::Ephemeral { Marks::EPHEMERAL } else { Marks::NONE })
    }

    pub(super) fn provisioners(
        &self,
        evaluator: &mut Evaluator,
        parent: &Body,
        provisioners: &[Provisioner],
    ) {
        // Applying to an empty state destroys nothing.
        for provisioner in
            provisioners.iter().filter(|each| !(each.on_destroy && self.pass == Pass::Concrete))
        {
            let (kind, block) = (&provisioner.kind, &provisioner.block);
            let schema = builtin::provisioner(kind);
            if schema.is_none() {
                let unknown =
                    Diagnostic::error(UNKNOWN_TYPE, format!("There is no provisioner `{kind}`"))
                        .at(kind.span);
                evaluator.refuse(unknown.suggesting(kind, kind.span, builtin::PROVISIONERS));
            }
            let mark = evaluator.faults.len();
            self.decoder().decode(evaluator, &provisioner.config, block.header, schema.as_deref());
            let connections = Vec::from_iter(
                parent.block("connection").into_iter().chain(block.body.block("connection")),
            );
            for connection in &connections {
                let decoder = self.decoder().partial(connections.len() > 1);
                decoder.decode(
                    evaluator,
                    &connection.body,
                    connection.header,
                    Some(&builtin::connection()),
                );
            }
            if self.pass == Pass::Concrete
                && block.body.value("on_failure").and_then(|word| word.as_keyword())
                    == Some("continue")
            {
                evaluator.guard(mark, crate::eval::Guard::Loop);
            }
        }
    }

    pub(super) fn provider(&self, config: &ProviderConfig) {
        if config.is_empty()
            || self.pass != Pass::Typed && !self.checker.uses_provider(self.node, config)
        {
            return;
        }
        let mut evaluator = self.evaluator(Keys::default());
        let repeated = config.block.body.attribute("for_each");
        if let Some(argument) = repeated {
            let collection = for_each(&mut evaluator, argument, false);
            evaluator.keys = self.any_keys(&collection, Type::String);
        }
        let address = self.module.provider_address(&config.name);
        let schema = self.checker.provider(&address).map(|provider| provider.config());
        let decoder = self.decoder().complete(self.collects());
        let fields =
            decoder.decode(&mut evaluator, &config.config, config.block.header, schema.as_deref());
        if let Some(schema) = schema.filter(|_| self.collects() && evaluator.faults.is_empty()) {
            self.collect(address, None, config.block.header, &config.config, &schema, fields);
        }
        self.settle(evaluator, repeated.is_none());
    }
}

/// Whether the provider is known to leave every computed attribute unknown at plan, unless it is
/// given a time. A schema does not say, and others work some out early.
fn is_utility(provider: &ProviderAddress) -> bool {
    provider.is_builtin()
        || provider.namespace == "hashicorp"
            && matches!(&*provider.name, "random" | "tls" | "null" | "local" | "time")
}

/// Whether an attribute's name says that the remote system assigns it on creation.
fn is_identifier(name: &str) -> bool {
    matches!(name, "arn" | "self_link" | "unique_id" | "public_ip")
}

fn check_backend(evaluator: &mut Evaluator, resource: &Resource, fields: &Fields) {
    let kind = fields
        .iter()
        .find(|(name, value)| name == "backend" && value.marks().is_empty())
        .and_then(|(_, value)| value.as_str());
    if let Some((kind, expr)) = kind
        .filter(|kind| !builtin::BACKENDS.contains(&kind.as_str()))
        .zip(resource.config.value("backend"))
    {
        evaluator.fault(Proof::Value, unknown_backend(kind, expr.span));
    }
}
