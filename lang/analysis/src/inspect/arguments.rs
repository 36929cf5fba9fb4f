//! The arguments of resources and module calls, with their secrets marked.

use smol_str::SmolStr;
use subsoil_config::module::{Call, Table};
use subsoil_config::schema::{Attribute, Block};
use subsoil_syntax::ast::Body;
use subsoil_value::{Marks, Type, Value};

use super::{Describer, Reader};
use crate::Tree;

impl Describer<'_> {
    /// An object of what is written. Nested blocks are lists, unknown if one is `dynamic`.
    pub(super) fn body(&self, body: &Body, schema: Option<&Block>, reader: Reader) -> Value {
        let mut fields = Table::<SmolStr, Value>::default();
        for attribute in &body.attributes {
            let declared = schema.and_then(|schema| schema.attribute(&attribute.name));
            let value = guarded(self.value(&attribute.value), declared.map(holds_secret), reader);
            fields.insert(attribute.name.text.clone(), value);
        }
        let mut nested = Table::<SmolStr, Option<Vec<Value>>>::default();
        for block in &body.blocks {
            if let ("dynamic", [kind, ..]) = (&*block.kind, &block.labels[..]) {
                nested.insert(kind.text.clone(), None);
            } else if let Some(all) =
                nested.entry(block.kind.text.clone()).or_insert(Some(Vec::new()))
            {
                let inner = schema.and_then(|schema| schema.block(&block.kind));
                all.push(self.body(&block.body, inner.map(|inner| &*inner.block), reader));
            }
        }
        let unknown = || Value::unknown(Type::seq(Type::Any));
        let nested =
            nested.into_iter().map(|(kind, all)| (kind, all.map_or_else(unknown, Value::tuple)));
        fields.extend(nested);
        Value::object(fields)
    }

    pub(super) fn call_arguments(&self, call: &Call, reader: Reader) -> Value {
        let child = self.checker.child(Tree::ROOT, &call.name);
        let declared = child.map_or(&[][..], |child| &self.checker.structure(child).variables);
        Value::object(call.arguments.iter().map(|argument| {
            let variable =
                declared.iter().find(|variable| variable.name.text == argument.name.text);
            let is_secret = variable.map(|variable| !variable.marks.is_empty());
            (argument.name.text.clone(), guarded(self.value(&argument.value), is_secret, reader))
        }))
    }
}

fn holds_secret(attribute: &Attribute) -> bool {
    let mut inner = attribute.nested.iter().flat_map(|(_, block)| &block.attributes);
    attribute.sensitive || attribute.write_only || inner.any(holds_secret)
}

/// `is_secret` is `None` if nothing at hand says.
fn guarded(value: Value, is_secret: Option<bool>, reader: Reader) -> Value {
    let is_harmless = matches!(value.ty(), Type::Bool | Type::Number) || !value.is_known();
    match is_secret.unwrap_or(reader == Reader::Public && !is_harmless) {
        true => value.with_marks(Marks::SENSITIVE),
        false => value,
    }
}
