//! Reads JSON values as bodies, guided by their shapes.

use std::sync::Arc;

use subsoil_syntax::ast::{Attribute, Block, Body, Expr, ExprKind, Name, ObjectItem};
use subsoil_syntax::codes::SYNTAX;
use subsoil_syntax::{Diagnostic, SourceFile, Span, json};

use super::blocks::{DYNAMIC, FOREIGN};
use super::{Form, Rest, Shape};
use crate::codes::WRONG_LABELS;

impl Shape {
    pub(crate) fn read_json(
        &self,
        file: &SourceFile,
        value: &Expr,
        out: &mut Vec<Diagnostic>,
    ) -> Body {
        let mut body = Body { span: value.span, json: true, ..Body::default() };
        for (name, value) in
            properties(value, out).into_iter().filter(|(name, _)| name.text != "//")
        {
            match self.nested_shape(&name, value) {
                Some(shape) => {
                    let read = &mut |value: &Expr, out: &mut _| shape.read_json(file, value, out);
                    blocks(
                        &name,
                        value,
                        Vec::new(),
                        shape.labels.len(),
                        read,
                        &mut body.blocks,
                        out,
                    );
                }
                None => {
                    let value = self.read_argument(file, &name, value, out);
                    body.attributes.push(Arc::new(Attribute { name, value }));
                }
            }
        }
        // A repeated name may be a provider's nested block.
        if self.rest != Rest::Anything {
            body.drop_duplicates(|diagnostic| out.push(diagnostic));
        }
        body
    }

    /// Without a schema, a provider's nested block shows only by holding a `dynamic` block.
    fn nested_shape(&self, name: &str, value: &Expr) -> Option<&'static Shape> {
        let is_dynamic =
            |item: &ObjectItem| item.key.as_str() == Some("dynamic") && makes_blocks(&item.value);
        self.block(name).or_else(|| match self.rest {
            Rest::Anything if name == "dynamic" && makes_blocks(value) => Some(&DYNAMIC),
            Rest::Anything if any_item(value, is_dynamic) => Some(&FOREIGN),
            _ => None,
        })
    }

    fn read_argument(
        &self,
        file: &SourceFile,
        name: &str,
        value: &Expr,
        out: &mut Vec<Diagnostic>,
    ) -> Expr {
        let form = match (self.argument(name), self.rest) {
            (Some(argument), _) => argument.form,
            (None, Rest::Arguments(form)) => form,
            (None, Rest::Nothing) => return value.clone(),
            (None, Rest::Anything) => return json::templates(file, value, out),
        };
        json::check_keys(value, out);
        match form {
            Form::Value => json::templates(file, value, out),
            Form::Static => json::expressions(file, value, out),
            Form::Literal | Form::Text | Form::Flag => value.clone(),
        }
    }
}

/// Reads a JSON attribute as the nested blocks that a provider's schema says it is.
pub fn json_blocks(
    attribute: &Attribute,
    labels: usize,
    out: &mut Vec<Diagnostic>,
) -> Vec<Arc<Block>> {
    let read = &mut |value: &Expr, out: &mut _| {
        let named = properties(value, out).into_iter().filter(|(name, _)| name.text != "//");
        let attributes =
            named.map(|(name, value)| Arc::new(Attribute { name, value: value.clone() }));
        Body { attributes: attributes.collect(), blocks: Vec::new(), span: value.span, json: true }
    };
    let mut found = Vec::new();
    blocks(&attribute.name, &attribute.value, Vec::new(), labels, read, &mut found, out);
    found
}

/// Each level of objects gives a label. Then an object is one block and an array is several.
fn blocks(
    kind: &Name,
    value: &Expr,
    labels: Vec<Name>,
    wanted: usize,
    read: &mut dyn FnMut(&Expr, &mut Vec<Diagnostic>) -> Body,
    found: &mut Vec<Arc<Block>>,
    out: &mut Vec<Diagnostic>,
) {
    if labels.len() < wanted {
        let labelled = properties(value, out);
        if labelled.is_empty() && matches!(value.kind, ExprKind::Null | ExprKind::Object(_)) {
            let summary = format!("Expected a property that names the `{kind}` block");
            out.push(Diagnostic::error(WRONG_LABELS, summary).at(value.span));
        }
        for (label, value) in labelled {
            blocks(kind, value, [&labels[..], &[label]].concat(), wanted, read, found, out);
        }
        return;
    }
    for value in one_or_many(value) {
        let header = Span { end: value.span.start + 1, ..value.span };
        let body = read(value, out);
        found.push(Arc::new(Block { kind: kind.clone(), labels: labels.clone(), body, header }));
    }
}

fn one_or_many(value: &Expr) -> &[Expr] {
    match &value.kind {
        ExprKind::Tuple(values) => values,
        ExprKind::Null | ExprKind::Error => &[],
        _ => std::slice::from_ref(value),
    }
}

/// The properties of an object, or of every object in an array.
fn properties<'a>(value: &'a Expr, out: &mut Vec<Diagnostic>) -> Vec<(Name, &'a Expr)> {
    let mut found = Vec::new();
    for object in one_or_many(value) {
        let ExprKind::Object(items) = &object.kind else {
            out.push(Diagnostic::error(SYNTAX, "Expected a JSON object").at(object.span));
            continue;
        };
        for ObjectItem { key, value } in items {
            found.extend(
                key.as_str().map(|text| (Name { text: text.into(), span: key.span }, value)),
            );
        }
    }
    found
}

fn makes_blocks(value: &Expr) -> bool {
    ["for_each", "content"].iter().all(|key| any_item(value, |item| item.key.as_str() == Some(key)))
}

fn any_item(value: &Expr, test: impl Fn(&ObjectItem) -> bool) -> bool {
    let mut found = false;
    value.walk(&mut |expr| {
        found |= matches!(&expr.kind, ExprKind::Object(items) if items.iter().any(&test))
    });
    found
}
