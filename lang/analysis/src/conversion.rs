//! Converts a value to a declared type, and explains what goes wrong or is silently lost.

use subsoil_syntax::ast::{Expr, ExprKind, ObjectItem};
use subsoil_syntax::suggest::{is_near_miss, nearest};
use subsoil_syntax::{Diagnostic, Fix, Span};
use subsoil_value::{Error, ErrorKind, Marks, ObjectType, Step, Type, Value, convert};

use crate::codes::DROPPED_KEY;
use crate::eval::{Evaluator, Pass, Proof, describe};

/// What a value is given to.
pub struct Destination<'a> {
    pub ty: &'a Type,
    /// As a reference would spell it, such as `var.rules`.
    pub name: std::fmt::Arguments<'a>,
    /// Where its type is declared.
    pub declared: Option<Span>,
}

impl Evaluator<'_> {
    /// Converts `value`, which `expr` gave. On failure the result is an unknown of the type.
    pub fn convert_for(&mut self, value: &Value, expr: &Expr, to: &Destination) -> Value {
        match convert(value, to.ty) {
            Ok(converted) => {
                if self.pass != Pass::Peer && to.ty.has_optional() {
                    self.check_dropped_keys(
                        &value.ty(),
                        to.ty,
                        &mut Vec::new(),
                        (expr, value.deep_marks()),
                        to,
                    );
                }
                converted
            }
            Err(error) => {
                self.fault(Proof::of(&error, [value]), mismatch(&error, expr, to));
                Value::unknown(to.ty.without_optionals())
            }
        }
    }

    fn check_dropped_keys(
        &mut self,
        given: &Type,
        wanted: &Type,
        path: &mut Vec<Step>,
        written: (&Expr, Marks),
        to: &Destination,
    ) {
        if !wanted.has_optional() {
            return;
        }
        let mut descend = |this: &mut Self, step, given: &Type, wanted: &Type| {
            path.push(step);
            this.check_dropped_keys(given, wanted, path, written, to);
            path.pop();
        };
        match (given, wanted) {
            (Type::Object(object), Type::Object(declared)) => {
                let mut dropped = Vec::new();
                for attribute in object.attributes() {
                    match declared.get(&attribute.name) {
                        Some(wanted) => descend(
                            self,
                            Step::Attribute(attribute.name.clone()),
                            &attribute.ty,
                            &wanted.ty,
                        ),
                        None => dropped.push(&attribute.name),
                    }
                }
                for key in dropped {
                    let meant = declared
                        .attributes()
                        .iter()
                        .filter(|each| each.optional && object.get(&each.name).is_none());
                    if let Some(meant) =
                        meant.map(|each| &each.name).find(|name| is_near_miss(key, name))
                    {
                        self.warn(dropped_key(key, meant, [object, declared], path, written, to));
                    }
                }
            }
            (Type::Object(object), Type::Map(element)) => {
                object.attributes().iter().for_each(|each| {
                    descend(self, Step::Key(each.name.clone()), &each.ty, element)
                });
            }
            (Type::Tuple(types), _) => {
                let wanted = |index| {
                    if let Type::Tuple(wanted) = wanted {
                        wanted.get(index).cloned()
                    } else {
                        Some(wanted.element())
                    }
                };
                for (index, given) in types.iter().enumerate() {
                    descend(self, Step::Index(index), given, &wanted(index).unwrap_or(Type::Any));
                }
            }
            (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => {
                descend(self, Step::Each, &given.element(), element)
            }
            _ => {}
        }
    }
}

fn mismatch(error: &Error, expr: &Expr, to: &Destination) -> Diagnostic {
    let mut here = error.clone();
    here.path.clear();
    here.provenance.origin = error.provenance.origin.or(to.declared);
    here.provenance.declared = true;
    let mut diagnostic = describe(
        &here,
        &format!("Invalid value for `{}{}`", to.name, error.path_text()),
        expr.span,
    );
    let inside = narrow(expr, &error.path);
    if inside.span != expr.span {
        diagnostic.labels.insert(
            0,
            subsoil_syntax::Label { span: inside.span, message: "this part".to_owned() },
        );
    }
    if let ErrorKind::RequiredAttribute { name, extra } = &error.kind
        && let Some(written) = nearest(name, extra.iter().map(|key| key.as_str()))
    {
        return diagnostic.with_help(format!("It has `{written}`. Did you mean `{name}`?"));
    }
    diagnostic
}

fn dropped_key(
    key: &str,
    meant: &str,
    [given, declared]: [&ObjectType; 2],
    path: &[Step],
    (expr, marks): (&Expr, Marks),
    to: &Destination,
) -> Diagnostic {
    let shown = |step: &Step| {
        if marks.is_empty() || !matches!(step, Step::Key(_)) {
            step.to_string()
        } else {
            Step::Each.to_string()
        }
    };
    let place: String = path.iter().map(shown).collect();
    let written = item(narrow(expr, path), key).map(|item| item.key.span);
    let mut diagnostic = Diagnostic::error(DROPPED_KEY, format!("`{key}` is silently dropped"))
        .at(written.unwrap_or(expr.span))
        .with_detail(format!(
            "`{}{place}` has no such attribute, and its `{meant}` is left unset.",
            to.name
        ))
        .with_label(
            given.provenance.origin.filter(|_| written.is_none()),
            format!("`{key}` comes from here"),
        )
        .with_label(declared.provenance.origin, "declared here")
        .with_help(format!("Did you mean `{meant}`?"));
    let bare = written.filter(|span| span.range().len() == key.len());
    diagnostic.fix = bare.map(|span| Fix::guess(format!("Change to `{meant}`"), span, meant));
    diagnostic
}

/// The part of a literal that `path` leads to, as far as it is written out.
pub fn narrow<'a>(expr: &'a Expr, path: &[Step]) -> &'a Expr {
    let Some((step, rest)) = path.split_first() else { return expr };
    let part = match (step, &expr.unwrapped().kind) {
        (Step::Attribute(name) | Step::Key(name), _) => item(expr, name).map(|item| &item.value),
        (Step::Index(index), ExprKind::Tuple(elements)) => elements.get(*index),
        _ => None,
    };
    part.map_or(expr, |part| narrow(part, rest))
}

fn item<'a>(object: &'a Expr, key: &str) -> Option<&'a ObjectItem> {
    let ExprKind::Object(items) = &object.unwrapped().kind else { return None };
    items.iter().rfind(|item| item.key.as_str() == Some(key))
}
