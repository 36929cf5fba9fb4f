//! `dynamic` blocks.

use smol_str::SmolStr;
use subsoil_config::codes::{INVALID_NAME, MISSING_ARGUMENT};
use subsoil_config::shape::{DYNAMIC, unsupported_argument};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Block, Expr, Name};
use subsoil_value::{Provenance, Value};

use super::{Decoder, Group};
use crate::eval::{Evaluator, Pass};

/// The type of the blocks that `block` makes. `None` if it is a malformed `dynamic` block.
pub(super) fn kind_made<'b>(evaluator: &mut Evaluator, block: &'b Block) -> Option<&'b Name> {
    if block.kind.text != "dynamic" {
        return Some(&block.kind);
    }
    let mut mistakes = Vec::new();
    DYNAMIC.check_block(block, None, false, &mut mistakes);
    if block.body.block("content").is_none() {
        let summary = "A `dynamic` block needs a `content` block";
        mistakes.push(Diagnostic::error(MISSING_ARGUMENT, summary).at(block.header));
    }
    if let Some(iterator) = block.body.value("iterator")
        && iterator.as_keyword().is_none()
    {
        mistakes.push(
            Diagnostic::error(INVALID_NAME, "`iterator` takes a bare name").at(iterator.span),
        );
    }
    let kind = block.labels.first().filter(|_| mistakes.is_empty());
    evaluator.refuse_all(mistakes);
    kind
}

impl Decoder<'_> {
    pub(super) fn dynamic(
        self,
        evaluator: &mut Evaluator,
        block: &Block,
        kind: &Name,
        mut group: Option<&mut Group>,
    ) {
        let body = &block.body;
        let Some((collection, content)) = body.value("for_each").zip(body.block("content")) else {
            return;
        };
        if let Some((labels, group)) = body.attribute("labels").zip(group.as_ref())
            && !group.is_labelled()
        {
            evaluator.refuse(unsupported_argument(&labels.name, [], []));
        }
        let iterator =
            SmolStr::new(body.value("iterator").and_then(Expr::as_keyword).unwrap_or(kind));
        let iterated = evaluator.iterate(collection, |evaluator, key, value, real| {
            // Behind an unknown `for_each` the peers evaluate only the inner `for_each` expressions,
            // and give the iterator no type.
            let is_opaque = !real && evaluator.pass == Pass::Peer;
            let (key, value) = if is_opaque { (Value::any(), Value::any()) } else { (key, value) };
            let declared = Provenance { origin: None, declared: true };
            let element = Value::object_from([("key", key), ("value", value)], declared);
            let decoder = Self { names_only: self.names_only || is_opaque, ..self };
            evaluator.with_binding(&iterator, element, |evaluator| {
                if real {
                    return decoder.add(evaluator, content, kind, group.as_deref_mut());
                }
                let schema = group.as_ref().map(|group| &*group.schema.block);
                decoder.decode(evaluator, &content.body, content.header, schema);
            });
        });
        if let Some(group) = group {
            group.dynamic = true;
            group.open |= !iterated.complete || self.names_only || group.is_labelled();
        }
    }
}
