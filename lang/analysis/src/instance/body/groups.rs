//! The nested blocks of one body, gathered by type: how many there are, and their value together.

use std::borrow::Cow;

use smol_str::SmolStr;
use subsoil_config::schema::{self, NestedBlock, Nesting};
use subsoil_config::shape::unsupported_block;
use subsoil_syntax::ast::{Block, Body, Name};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::Value;

use super::Fields;
use crate::codes::BLOCK_COUNT;
use crate::eval::{Evaluator, Proof};

pub(super) struct Groups<'s> {
    parent: &'s schema::Block,
    all: Vec<Group<'s>>,
}

pub(super) struct Group<'s> {
    pub schema: Cow<'s, NestedBlock>,
    /// Each with its header and its label.
    blocks: Vec<(Span, SmolStr, Value)>,
    /// Whether a `dynamic` block has a say in their number.
    pub dynamic: bool,
    /// Whether that makes their number unknown.
    pub open: bool,
}

impl<'s> Groups<'s> {
    pub fn new(parent: &'s schema::Block) -> Self {
        Self { parent, all: Vec::new() }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|group| group.schema.name == name)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The group for blocks of type `kind`, if the schema allows them.
    pub fn of(&mut self, kind: &Name) -> Result<&mut Group<'s>, Diagnostic> {
        if let Some(position) = self.find(kind) {
            return Ok(&mut self.all[position]);
        }
        let parent = self.parent;
        let settable = parent.attribute(kind).filter(|attribute| !attribute.is_read_only());
        let as_blocks = || settable?.as_blocks().map(Cow::Owned);
        let schema = parent.block(kind).map(Cow::Borrowed).or_else(as_blocks);
        let unsupported =
            || unsupported_block(kind, parent.attribute_names(), parent.block_names());
        Ok(self.all.push_mut(Group::new(schema.ok_or_else(unsupported)?)))
    }

    /// Checks that `body`, whose header is `header`, has as many blocks of each type as it may.
    pub fn check_counts(&self, evaluator: &mut Evaluator, body: &Body, header: Span) {
        for nested in self
            .parent
            .blocks
            .iter()
            .filter(|nested| nested.min > 0 && !self.contains(&nested.name))
        {
            evaluator.refuse_all(Group::new(Cow::Borrowed(nested)).miscount(header));
        }
        for group in &self.all {
            let name = &group.schema.name;
            if let Some(miscount) = group.miscount(header) {
                evaluator.fault(if group.dynamic { Proof::Value } else { Proof::Type }, miscount);
            }
            if let Some((argument, (block, ..))) = body.attribute(name).zip(group.blocks.first())
                && self.parent.block(name).is_none()
            {
                let both = Diagnostic::error(
                    BLOCK_COUNT,
                    format!("`{name}` is both an argument and a block"),
                );
                evaluator.refuse(both.at(*block).with_label(argument.name.span, "the argument"));
            }
        }
    }

    /// Adds the value of every block type to `fields`, and a null for each attribute not set.
    pub fn complete(self, fields: &mut Fields) {
        let absent = self.parent.blocks.iter().filter(|nested| !self.contains(&nested.name));
        fields.extend(absent.map(|nested| Group::new(Cow::Borrowed(nested)).field()));
        fields.extend(self.all.iter().map(Group::field));
        for attribute in &self.parent.attributes {
            if fields.iter().all(|(name, _)| *name != attribute.name) {
                fields
                    .push((attribute.name.clone(), Value::null(attribute.ty.without_optionals())));
            }
        }
    }
}

impl<'s> Group<'s> {
    fn new(schema: Cow<'s, NestedBlock>) -> Self {
        Self { schema, blocks: Vec::new(), dynamic: false, open: false }
    }

    pub fn is_labelled(&self) -> bool {
        self.schema.nesting == Nesting::Map
    }

    pub fn push(&mut self, block: &Block, value: Value) {
        let label = block.labels.first().map(|label| label.text.clone());
        self.blocks.push((block.header, label.unwrap_or_default(), value));
    }

    fn miscount(&self, parent: Span) -> Option<Diagnostic> {
        let NestedBlock { name, nesting, min, max, .. } = &*self.schema;
        let max = if matches!(nesting, Nesting::Single | Nesting::Group) { 1 } else { *max };
        let (bound, count, verdict, span) = match self.blocks.get(max as usize) {
            _ if self.open => return None,
            Some((extra, ..)) if max > 0 => ("most", max, "allowed", *extra),
            _ if self.blocks.len() < *min as usize => ("least", *min, "required", parent),
            _ => return None,
        };
        let blocks = if count == 1 { "block is" } else { "blocks are" };
        Some(
            Diagnostic::error(
                BLOCK_COUNT,
                format!("At {bound} {count} `{name}` {blocks} {verdict}"),
            )
            .at(span),
        )
    }

    fn field(&self) -> (SmolStr, Value) {
        let element = self.schema.block.ty().clone();
        let mut values = self.blocks.iter().map(|(_, _, value)| value.clone());
        let value = match self.schema.nesting {
            _ if self.open => Value::unknown(self.schema.ty()),
            Nesting::Single => values.next().unwrap_or(Value::null(element)),
            Nesting::Group => values.next().unwrap_or_else(|| {
                let mut empty = Fields::new();
                Groups::new(&self.schema.block).complete(&mut empty);
                Value::object(empty)
            }),
            Nesting::List if element.has_any() => Value::tuple(values),
            Nesting::List => Value::list(element, values),
            Nesting::Set => Value::set(element, values),
            Nesting::Map => Value::map(
                element,
                self.blocks.iter().map(|(_, label, _)| label.clone()).zip(values),
            ),
        };
        (self.schema.name.clone(), value)
    }
}
