//! Evaluates the body of a block, against its schema if there is one.

mod dynamic;
mod groups;

use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_config::schema::{self, Nesting};
use subsoil_config::shape::{check_labels, json_blocks, missing_argument, unsupported_argument};
use subsoil_syntax::Span;
use subsoil_syntax::ast::{Attribute, Block, Body, Name};
use subsoil_value::Value;

use self::groups::{Group, Groups};
use super::arguments::Argument;
use crate::eval::{Evaluator, Pass};
use crate::structure::{Deferred, deprecated};

#[derive(Clone, Copy, Default)]
pub(super) struct Decoder<'a> {
    deferred: &'a [Deferred],
    /// Whether the values end up in a plan or in state, which ephemeral ones must not.
    stored: bool,
    /// Whether to give every attribute and block type of the schema, or only the arguments set.
    complete: bool,
    /// Whether required arguments may be missing, as another block may have them.
    partial: bool,
    /// Whether to check names alone, as the peers do behind an unknown `for_each`.
    names_only: bool,
    in_block: bool,
}

pub(super) type Fields = Vec<(SmolStr, Value)>;

impl<'a> Decoder<'a> {
    pub fn new(deferred: &'a [Deferred]) -> Self {
        Self { deferred, ..Self::default() }
    }

    pub fn stored(self, stored: bool) -> Self {
        Self { stored, ..self }
    }

    pub fn complete(self, complete: bool) -> Self {
        Self { complete, ..self }
    }

    pub fn partial(self, partial: bool) -> Self {
        Self { partial, ..self }
    }

    /// The values that `body` sets. `header` is blamed for what it lacks.
    pub fn decode(
        self,
        evaluator: &mut Evaluator,
        body: &Body,
        header: Span,
        schema: Option<&schema::Block>,
    ) -> Fields {
        self.report_deferred(evaluator, header);
        let Some(schema) = schema else {
            self.evaluate_all(evaluator, body);
            return Fields::new();
        };
        let mut fields = Fields::with_capacity(body.attributes.len());
        for attribute in &body.attributes {
            let name = &attribute.name;
            if let Some(declared) = schema.attribute(name) {
                fields.push((name.text.clone(), self.argument(evaluator, attribute, declared)));
            } else if !body.json || schema.block(name).is_none() {
                let settable = schema.attributes.iter().filter(|each| !each.is_read_only());
                let settable = settable.map(|each| each.name.as_str());
                evaluator.refuse(unsupported_argument(name, settable, schema.block_names()));
            }
        }

        let mut groups = Groups::new(schema);
        for block in body.blocks.iter().chain(&blocks_in_json(evaluator, body, schema)) {
            let Some(kind) = dynamic::kind_made(evaluator, block) else { continue };
            match groups.of(kind) {
                Ok(group) => self.nested(evaluator, block, kind, Some(group)),
                Err(unsupported) => evaluator.refuse_all([unsupported]),
            }
        }
        groups.check_counts(evaluator, body, header);

        let is_known = |name: &str| schema.attribute(name).is_some();
        let required = schema.attributes.iter().filter(|each| each.required && !self.partial);
        let required = required.filter(|each| !groups.contains(&each.name));
        evaluator.refuse_all(
            required.filter_map(|each| missing_argument(body, header, &each.name, is_known)),
        );
        if self.complete {
            groups.complete(&mut fields);
        }
        fields
    }

    fn report_deferred(self, evaluator: &mut Evaluator, header: Span) {
        let pass = evaluator.pass;
        let due = self.deferred.iter().filter(|each| each.block == header && !self.names_only);
        let due = due.filter(|each| each.at_validate || pass != Pass::Peer);
        evaluator.refuse_all(due.map(|each| each.diagnostic.clone()));
    }

    /// Without a schema, only the expressions can be checked.
    fn evaluate_all(self, evaluator: &mut Evaluator, body: &Body) {
        for attribute in body.attributes.iter().filter(|_| !self.names_only) {
            evaluator.evaluate(&attribute.value);
        }
        for block in &body.blocks {
            if let Some(kind) = dynamic::kind_made(evaluator, block) {
                self.nested(evaluator, block, kind, None);
            }
        }
    }

    fn argument(
        self,
        evaluator: &mut Evaluator,
        Attribute { name, value: expr }: &Attribute,
        declared: &schema::Attribute,
    ) -> Value {
        if self.names_only {
            return Value::any();
        }
        let given = evaluator.evaluate(expr);
        let Self { stored, in_block, .. } = self;
        Argument { declared, expr, span: name.span, stored, in_block }.take(evaluator, &given)
    }

    /// Evaluates `block`, which makes blocks of type `kind`, and adds those to their group.
    fn nested(
        self,
        evaluator: &mut Evaluator,
        block: &Block,
        kind: &Name,
        group: Option<&mut Group>,
    ) {
        let inner = Self { partial: false, in_block: true, ..self };
        if block.kind.text == "dynamic" {
            return inner.dynamic(evaluator, block, kind, group);
        }
        if let Some(group) = &group {
            let labels: &[_] = if group.is_labelled() { &["key"] } else { &[] };
            evaluator.refuse_all(check_labels(block, labels));
        }
        inner.add(evaluator, block, kind, group);
    }

    /// Evaluates one block that is sure to be made.
    fn add(self, evaluator: &mut Evaluator, block: &Block, kind: &Name, group: Option<&mut Group>) {
        let schema = group.as_ref().map(|group| &*group.schema.block);
        let fields = self.decode(evaluator, &block.body, block.header, schema);
        let Some(group) = group else { return };
        if let Some(message) = &group.schema.block.deprecated
            && evaluator.pass == Pass::Typed
        {
            evaluator.warn(deprecated(&format!("`{kind}`"), message, kind.span));
        }
        group.push(block, if self.complete { Value::object(fields) } else { Value::NULL });
    }
}

/// The properties of a JSON body that the schema shows to be blocks. Only those may be repeated.
fn blocks_in_json(
    evaluator: &mut Evaluator,
    body: &Body,
    schema: &schema::Block,
) -> Vec<Arc<Block>> {
    if !body.json {
        return Vec::new();
    }
    let (mut blocks, mut arguments, mut mistakes) = (Vec::new(), Body::default(), Vec::new());
    for property in &body.attributes {
        if let Some(nested) = schema.block(&property.name) {
            let labels = usize::from(nested.nesting == Nesting::Map);
            blocks.extend(json_blocks(property, labels, &mut mistakes));
        } else if schema.attribute(&property.name).is_some_and(|each| each.as_blocks().is_none()) {
            arguments.attributes.push(property.clone());
        }
    }
    arguments.drop_duplicates(|duplicate| mistakes.push(duplicate));
    evaluator.refuse_all(mistakes);
    blocks
}
