//! Evaluates the body of a block, against its schema if there is one.

use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_config::codes::MISSING_ARGUMENT;
use subsoil_config::schema::{self, NestedBlock, Nesting};
use subsoil_config::shape::{
    self, check_labels, json_blocks, unsupported_argument, unsupported_block,
};
use subsoil_syntax::ast::{Attribute, Block, Body, Expr};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Provenance, Value};

use super::arguments::Argument;
use crate::codes::BLOCK_COUNT;
use crate::eval::{Evaluator, Pass, Proof};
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

/// The nested blocks of one type that a body has.
struct Group<'a> {
    schema: std::borrow::Cow<'a, NestedBlock>,
    /// Each with its header and its label.
    blocks: Vec<(Span, SmolStr, Value)>,
    /// Whether a `dynamic` block makes their number unknown.
    open: bool,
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
        for deferred in
            self.deferred.iter().filter(|deferred| deferred.block == header && !self.names_only)
        {
            if deferred.at_validate || evaluator.pass != Pass::Peer {
                evaluator.refuse(deferred.diagnostic.clone());
            }
        }
        let mut fields = Fields::with_capacity(body.attributes.len());
        let mut from_json = Vec::new();
        for attribute in &body.attributes {
            let name = &attribute.name;
            match schema.map(|schema| (schema, schema.attribute(name))) {
                None => drop(self.evaluate(evaluator, &attribute.value)),
                Some((_, Some(declared))) => {
                    fields.push((name.text.clone(), self.argument(evaluator, attribute, declared)))
                }
                Some((schema, None)) => match schema.block(name).filter(|_| body.json) {
                    Some(nested) => {
                        let mut malformed = Vec::new();
                        from_json.extend(json_blocks(
                            attribute,
                            usize::from(nested.nesting == Nesting::Map),
                            &mut malformed,
                        ));
                        malformed.into_iter().for_each(|mistake| drop(evaluator.refuse(mistake)));
                    }
                    None => {
                        let settable = schema
                            .attributes
                            .iter()
                            .filter(|each| !each.is_read_only())
                            .map(|each| &*each.name);
                        evaluator.refuse(unsupported_argument(
                            name,
                            settable,
                            schema.block_names(),
                        ));
                    }
                },
            }
        }
        if let Some(schema) = schema.filter(|_| body.json) {
            let mut arguments = body.clone();
            arguments.attributes.retain(|attribute| {
                schema.attribute(&attribute.name).is_some_and(|each| each.as_blocks().is_none())
            });
            arguments.drop_duplicates(|duplicate| drop(evaluator.refuse(duplicate)));
        }
        let mut groups = Vec::new();
        for block in body.blocks.iter().chain(&from_json) {
            self.nested(evaluator, block, schema, &mut groups);
        }
        let Some(schema) = schema else { return fields };
        for Group { schema: nested, blocks, .. } in &groups {
            let argument =
                body.attribute(&nested.name).filter(|_| schema.block(&nested.name).is_none());
            if let Some((argument, (header, ..))) = argument.zip(blocks.first()) {
                let summary = format!("`{}` is both an argument and a block", nested.name);
                let both = Diagnostic::error(BLOCK_COUNT, summary).at(*header);
                evaluator.refuse(both.with_label(argument.name.span, "the argument"));
            }
        }
        self.check_presence(evaluator, body, header, schema, &groups);
        if self.complete {
            fill(&mut fields, schema, groups);
        }
        fields
    }

    fn evaluate(self, evaluator: &mut Evaluator, expr: &Expr) -> Value {
        if self.names_only { Value::any() } else { evaluator.evaluate(expr) }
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

    fn nested<'s>(
        self,
        evaluator: &mut Evaluator,
        block: &Arc<Block>,
        parent: Option<&'s schema::Block>,
        groups: &mut Vec<Group<'s>>,
    ) {
        let is_dynamic = block.kind.text == "dynamic";
        let kind =
            if is_dynamic { block.labels.first().unwrap_or(&block.kind) } else { &block.kind };
        if is_dynamic && !well_formed(evaluator, block) {
            return;
        }
        let mut group = None;
        if let Some(parent) = parent {
            let position =
                groups.iter().position(|group| group.schema.name == kind.text).or_else(|| {
                    let as_blocks = || {
                        parent
                            .attribute(kind)
                            .filter(|each| !each.is_read_only())?
                            .as_blocks()
                            .map(std::borrow::Cow::Owned)
                    };
                    let schema =
                        parent.block(kind).map(std::borrow::Cow::Borrowed).or_else(as_blocks)?;
                    groups.push(Group { schema, blocks: Vec::new(), open: false });
                    Some(groups.len() - 1)
                });
            match position {
                Some(position) => group = Some(&mut groups[position]),
                None => {
                    return drop(evaluator.refuse(unsupported_block(
                        kind,
                        parent.attribute_names(),
                        parent.block_names(),
                    )));
                }
            }
        }
        let schema = group.as_ref().map(|group| group.schema.block.clone());
        let is_unlabelled =
            group.as_ref().is_some_and(|group| group.schema.nesting != Nesting::Map);
        if let Some(labels) = block.body.attribute("labels").filter(|_| is_dynamic && is_unlabelled)
        {
            evaluator.refuse(unsupported_argument(&labels.name, [], []));
        }
        let inner = Self { partial: false, in_block: true, ..self };
        let mut add = |evaluator: &mut Evaluator, decoder: Self, content: &Block, real: bool| {
            let fields =
                decoder.decode(evaluator, &content.body, content.header, schema.as_deref());
            if let Some(message) = schema
                .as_ref()
                .and_then(|schema| schema.deprecated.as_ref())
                .filter(|_| real && evaluator.pass == Pass::Typed)
            {
                evaluator.warn(deprecated(&format!("`{kind}`"), message, kind.span));
            }
            if let Some(group) = group.as_mut().filter(|_| real) {
                let label =
                    content.labels.first().map(|label| label.text.clone()).unwrap_or_default();
                group.blocks.push((
                    content.header,
                    label,
                    if self.complete { Value::object(fields) } else { Value::NULL },
                ));
            }
        };
        if !is_dynamic {
            add(evaluator, inner, block, true);
            let labels = group
                .map(|group| if group.schema.nesting == Nesting::Map { &["key"][..] } else { &[] });
            return labels
                .and_then(|labels| check_labels(block, labels))
                .into_iter()
                .for_each(|wrong| drop(evaluator.refuse(wrong)));
        }

        let Some((collection, content)) =
            block.body.value("for_each").zip(block.body.block("content"))
        else {
            return;
        };
        let iterator = block
            .body
            .value("iterator")
            .and_then(Expr::as_keyword)
            .map_or(kind.text.clone(), SmolStr::new);
        // Behind an unknown `for_each` the peers evaluate only the inner `for_each` expressions,
        // and give the iterator no type.
        let each = |evaluator: &mut Evaluator, key, value, real: bool| {
            let is_opaque = !real && evaluator.pass == Pass::Peer;
            let (key, value) = if is_opaque { (Value::any(), Value::any()) } else { (key, value) };
            let element = Value::object_from(
                [("key", key), ("value", value)],
                Provenance { origin: None, declared: true },
            );
            let decoder = Self { names_only: self.names_only || is_opaque, ..inner };
            evaluator.with_binding(&iterator, element, |evaluator| {
                add(evaluator, decoder, content, real)
            });
        };
        let complete = evaluator.iterate(collection, each).complete && !self.names_only;
        if let Some(group) = group {
            group.open |= !complete || group.schema.nesting == Nesting::Map;
        }
    }

    /// Checks for the arguments and blocks that are required, and for too many blocks.
    fn check_presence(
        self,
        evaluator: &mut Evaluator,
        body: &Body,
        header: Span,
        schema: &schema::Block,
        groups: &[Group],
    ) {
        let group = |name: &str| groups.iter().find(|group| group.schema.name == name);
        for required in schema
            .attributes
            .iter()
            .filter(|each| each.required && !self.partial && group(&each.name).is_none())
        {
            let missing = shape::missing_argument(body, header, &required.name, |name| {
                schema.attribute(name).is_some()
            });
            missing.into_iter().for_each(|missing| drop(evaluator.refuse(missing)));
        }
        for nested in &schema.blocks {
            let (name, group) = (&nested.name, group(&nested.name));
            let blocks = group.map_or(&[][..], |group| &group.blocks);
            let most = if matches!(nested.nesting, Nesting::Single | Nesting::Group) {
                1
            } else {
                nested.max as usize
            };
            // A number that a `dynamic` block gives depends on values.
            let is_dynamic = || {
                body.blocks_of("dynamic")
                    .any(|block| block.labels.first().is_some_and(|kind| kind.text == *name))
            };
            let mut report = |summary, span| {
                evaluator.fault(
                    if is_dynamic() { Proof::Value } else { Proof::Type },
                    Diagnostic::error(BLOCK_COUNT, summary).at(span),
                )
            };
            if group.is_some_and(|group| group.open) {
                continue;
            } else if let Some((extra, ..)) = blocks.get(most).filter(|_| most > 0) {
                report(
                    format!(
                        "At most {most} `{name}` block{} allowed",
                        if most == 1 { " is" } else { "s are" }
                    ),
                    *extra,
                );
            } else if blocks.len() < nested.min as usize {
                report(
                    format!(
                        "At least {} `{name}` block{} required",
                        nested.min,
                        if nested.min == 1 { " is" } else { "s are" }
                    ),
                    header,
                );
            }
        }
    }
}

/// Checks the parts of a `dynamic` block.
fn well_formed(evaluator: &mut Evaluator, block: &Block) -> bool {
    let mut mistakes = Vec::new();
    shape::DYNAMIC.check_block(block, None, false, &mut mistakes);
    if block.body.block("content").is_none() {
        mistakes.push(
            Diagnostic::error(MISSING_ARGUMENT, "A `dynamic` block needs a `content` block")
                .at(block.header),
        );
    }
    if let Some(iterator) =
        block.body.value("iterator").filter(|iterator| iterator.as_keyword().is_none())
    {
        mistakes.push(
            Diagnostic::error(subsoil_config::codes::INVALID_NAME, "`iterator` takes a bare name")
                .at(iterator.span),
        );
    }
    mistakes.into_iter().map(|mistake| evaluator.refuse(mistake)).count() == 0
}

/// Adds the nested blocks, and a null for each attribute that is not set.
fn fill<'s>(fields: &mut Fields, schema: &'s schema::Block, mut groups: Vec<Group<'s>>) {
    for nested in &schema.blocks {
        if groups.iter().all(|group| group.schema.name != nested.name) {
            groups.push(Group {
                schema: std::borrow::Cow::Borrowed(nested),
                blocks: Vec::new(),
                open: false,
            });
        }
    }
    for Group { schema: nested, blocks, open } in groups {
        let element = nested.block.ty().clone();
        let mut values = blocks.iter().map(|(_, _, value)| value.clone());
        let value = match nested.nesting {
            _ if open => Value::unknown(nested.ty()),
            Nesting::Single => values.next().unwrap_or(Value::null(element)),
            Nesting::Group => values.next().unwrap_or_else(|| {
                let mut empty = Fields::new();
                fill(&mut empty, &nested.block, Vec::new());
                Value::object(empty)
            }),
            Nesting::List if element.has_any() => Value::tuple(values),
            Nesting::List => Value::list(element, values),
            Nesting::Set => Value::set(element, values),
            Nesting::Map => Value::map(
                element,
                blocks.iter().map(|(_, label, value)| (label.clone(), value.clone())),
            ),
        };
        fields.push((nested.name.clone(), value));
    }
    for attribute in &schema.attributes {
        if fields.iter().all(|(name, _)| *name != attribute.name) {
            fields.push((attribute.name.clone(), Value::null(attribute.ty.without_optionals())));
        }
    }
}
