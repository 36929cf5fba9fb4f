//! Type constraints, such as `list(object({ port = optional(number, 80) }))`.

use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Expr, ExprKind, ObjectItem};
use subsoil_value::{Attribute, Provenance, Type};

use super::Evaluator;
use crate::codes::INVALID_TYPE;
use crate::conversion::Destination;
use crate::lazy::with_stack;

const NAMES: [&str; 9] =
    ["string", "number", "bool", "any", "list", "set", "map", "tuple", "object"];

impl Evaluator<'_> {
    /// Reads a type. A part that is malformed counts as `any`.
    pub fn constraint(&mut self, expr: &Expr) -> Type {
        with_stack(|| self.read_constraint(expr)).unwrap_or_else(|invalid| {
            self.refuse(invalid);
            Type::Any
        })
    }

    fn read_constraint(&mut self, expr: &Expr) -> Result<Type, Diagnostic> {
        let invalid = |summary: &str| Diagnostic::error(INVALID_TYPE, summary).at(expr.span);
        let (name, arguments, span) = match &expr.kind {
            ExprKind::Variable(name) => (name.as_str(), None, expr.span),
            ExprKind::Call(call) => (&*call.name, Some(&call.arguments[..]), call.name.span),
            ExprKind::String(old) => {
                let quoted = invalid("A type is written without quotes");
                return Err(match old.as_str() {
                    "list" | "map" => quoted.meaning(expr.span, &format!("{old}(string)")),
                    name if NAMES.contains(&name) => quoted.meaning(expr.span, name),
                    _ => quoted,
                });
            }
            ExprKind::Error => return Ok(Type::Any),
            _ => return Err(invalid("Expected a type, such as `string` or `list(string)`")),
        };
        Ok(match (name, arguments) {
            ("string", None) => Type::String,
            ("number", None) => Type::Number,
            ("bool", None) => Type::Bool,
            ("any", None) => Type::Any,
            ("list", Some([element])) => Type::list(self.constraint(element)),
            ("set", Some([element])) => Type::set(self.constraint(element)),
            ("map", Some([element])) => Type::map(self.constraint(element)),
            ("tuple", Some([Expr { kind: ExprKind::Tuple(elements), .. }])) => {
                Type::tuple(elements.iter().map(|element| self.constraint(element)))
            }
            ("object", Some([Expr { kind: ExprKind::Object(items), .. }])) => {
                let attributes =
                    Vec::from_iter(items.iter().filter_map(|item| self.attribute_constraint(item)));
                let mut seen = foldhash::HashSet::default();
                if let Some(item) = items.iter().find(|item| !seen.insert(item.key.as_str())) {
                    return Err(invalid("This attribute is declared twice").at(item.key.span));
                }
                Type::object_from(attributes, Provenance { origin: Some(span), declared: true })
            }
            ("list" | "set" | "map", _) => {
                return Err(invalid(&format!("`{name}` takes one type, as in `{name}(string)`")));
            }
            ("tuple", _) => {
                return Err(invalid(
                    "`tuple` takes a list of types, as in `tuple([string, number])`",
                ));
            }
            ("object", _) => {
                return Err(invalid(
                    "`object` takes its attributes, as in `object({ name = string })`",
                ));
            }
            ("optional", _) => {
                return Err(invalid("`optional` can only wrap the type of an object's attribute"));
            }
            _ if NAMES.contains(&name) => {
                return Err(invalid(&format!("`{name}` takes no arguments")));
            }
            _ => {
                return Err(
                    invalid(&format!("There is no type `{name}`")).suggesting(name, span, NAMES)
                );
            }
        })
    }

    fn attribute_constraint(
        &mut self,
        ObjectItem { key, value }: &ObjectItem,
    ) -> Option<Attribute> {
        let invalid = |summary: &str, span| Diagnostic::error(INVALID_TYPE, summary).at(span);
        // A quoted name is longer than its text.
        let Some(name) = key.as_str().filter(|name| name.len() == key.span.range().len()) else {
            self.refuse(invalid("The name of an attribute is written without quotes", key.span));
            return None;
        };
        let optional = match &value.kind {
            ExprKind::Call(call) if call.name.text == "optional" => &call.arguments[..],
            _ => return Some(Attribute::required(name, self.constraint(value))),
        };
        let ([ty] | [ty, _]) = optional else {
            self.refuse(invalid("`optional` takes a type and perhaps a default", value.span));
            return Some(Attribute::optional(name, Type::Any, None));
        };
        let ty = self.constraint(ty);
        let default = optional.get(1).map(|expr| {
            let mut literal = Evaluator::literal(self.environment);
            let default = literal.evaluate(expr);
            self.faults.append(&mut literal.faults);
            let to = Destination {
                ty: &ty,
                name: format_args!("{name}"),
                declared: Some(optional[0].span),
            };
            self.convert_for(&default, expr, &to)
        });
        Some(Attribute::optional(name, ty, default))
    }
}
