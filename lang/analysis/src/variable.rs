//! Input variables: their declarations evaluated, and the values that they take.

use subsoil_config::module::Declaration;
use subsoil_syntax::ast::{Expr, Name};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Marks, Type, Unknown, Value};

use crate::codes::{NOT_CONSTANT, NULL_VALUE};
use crate::conversion::Destination;
use crate::eval::{Environment, Evaluator, Pass, Proof};

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: Name,
    /// `any` if none is declared.
    pub ty: Type,
    /// Converted, and without the variable's marks.
    pub default: Option<Value>,
    pub nullable: bool,
    pub marks: Marks,
    /// Of the `type` expression.
    pub declared: Option<Span>,
}

impl Variable {
    /// Reports the mistakes in the type and the default. Those in its flags are the structure's.
    pub fn read(
        environment: &Environment,
        declaration: &Declaration,
        out: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut evaluator = Evaluator::literal(environment);
        evaluator.pass = Pass::Typed;
        let written = declaration.argument("type");
        let ty = written.map_or(Type::Any, |expr| match expr.as_keyword() {
            Some("list") => Type::list(Type::Any),
            Some("map") => Type::map(Type::Any),
            _ => evaluator.constraint(expr),
        });
        let mut variable = Self {
            name: declaration.name.clone(),
            ty,
            default: None,
            nullable: environment.flag(declaration.argument("nullable")) != Some(false),
            marks: declared_marks(environment, declaration),
            declared: written.map(|expr| expr.span),
        };
        if let Some(expr) = declaration.argument("default") {
            let default = evaluator.evaluate(expr);
            variable.default = Some(variable.accept(&mut evaluator, default, expr).unmarked());
        }
        let sources = &environment.workspace.sources;
        for fault in evaluator.faults {
            let mut diagnostic = if fault.guard.is_some() {
                fault.into_warning(sources)
            } else {
                fault.into_error(sources)
            };
            if diagnostic.code == NOT_CONSTANT {
                diagnostic.detail =
                    "A default is read before anything else is evaluated.".to_owned();
                diagnostic.help = Some(
                    "Default to `null`, and compute the value in `locals` with `coalesce`."
                        .to_owned(),
                );
            }
            out.push(diagnostic);
        }
        variable
    }

    /// The value that the variable takes when `expr` gives it `value`.
    pub fn accept(&self, evaluator: &mut Evaluator, value: Value, expr: &Expr) -> Value {
        if self.marks.is_sensitive() {
            evaluator.environment.workspace.conceal(expr);
        }
        if value.is_null() && !self.nullable {
            return self.omitted().unwrap_or_else(|| {
                let null =
                    Diagnostic::error(NULL_VALUE, format!("`var.{}` cannot be null", self.name))
                        .at(expr.span);
                evaluator.fault(
                    Proof::Value,
                    null.with_label(self.name.span, "it has `nullable = false`"),
                );
                self.unknown(evaluator.pass)
            });
        }
        // Marked first, so that a message about it gives nothing away.
        let to = Destination {
            ty: &self.ty,
            name: format_args!("var.{}", self.name),
            declared: self.declared,
        };
        let converted =
            evaluator.convert_for(&value.with_marks(self.marks), expr, &to).with_marks(self.marks);
        converted.refine(|unknown| {
            if !self.nullable && !unknown.not_null {
                let ty = self
                    .default
                    .iter()
                    .fold(unknown.ty.clone(), |ty, default| ty.join(&default.ty()));
                *unknown =
                    Unknown { at_apply: unknown.at_apply, not_null: true, ..Unknown::new(ty) };
            }
        })
    }

    /// Whether `value` has a more exact type than the declaration gives.
    pub fn is_narrowed_by(&self, value: &Value) -> bool {
        self.ty.has_any() && value.ty() != self.ty.without_optionals()
    }

    /// The value if none is given. `None` if one must be.
    pub fn omitted(&self) -> Option<Value> {
        Some(self.default.clone()?.with_marks(self.marks))
    }

    /// Any value that the variable may take.
    pub fn unknown(&self, pass: Pass) -> Value {
        let not_null = !self.nullable && pass != Pass::Peer;
        Value::from(Unknown { not_null, ..Unknown::new(self.ty.without_optionals()) })
            .with_marks(self.marks)
    }
}

/// The marks that a variable's or an output's `sensitive` and `ephemeral` give it.
pub fn declared_marks(environment: &Environment, declaration: &Declaration) -> Marks {
    let flags = [("sensitive", Marks::SENSITIVE), ("ephemeral", Marks::EPHEMERAL)].into_iter();
    flags
        .filter(|(name, _)| environment.flag(declaration.argument(name)) == Some(true))
        .map(|(_, mark)| mark)
        .collect()
}

impl Environment<'_> {
    /// The value of a literal bool argument, if it is there and well formed.
    pub fn flag(&self, expr: Option<&Expr>) -> Option<bool> {
        Evaluator::literal(self).constant(expr?, &Type::Bool)?.as_bool()
    }
}
