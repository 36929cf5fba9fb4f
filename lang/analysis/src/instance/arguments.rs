//! Checks one argument against the schema's attribute, and the attributes nested in that.

use subsoil_config::schema::{self, Nesting};
use subsoil_syntax::ast::Expr;
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Step, Value};

use crate::codes::{EPHEMERAL_VALUE, NULL_VALUE, READ_ONLY_ARGUMENT};
use crate::conversion::{Destination, narrow};
use crate::eval::{Evaluator, Pass, Proof};
use crate::structure::deprecated;

/// An argument, or an attribute inside its value.
pub(super) struct Argument<'a> {
    pub declared: &'a schema::Attribute,
    pub expr: &'a Expr,
    /// Of its name, where that is written.
    pub span: Span,
    /// Whether the value ends up in a plan or in state, which an ephemeral one must not.
    pub stored: bool,
    /// Whether it is in a nested block. Most providers validate those only when wholly known.
    pub in_block: bool,
}

impl Argument<'_> {
    /// Checks the value that its expression gave, and converts it to the attribute's type.
    pub fn take(&self, evaluator: &mut Evaluator, given: &Value) -> Value {
        let (name, ty) = (&self.declared.name, &self.declared.ty);
        let to = Destination { ty, name: format_args!("{name}"), declared: None };
        let converted = evaluator.convert_for(given, self.expr, &to);
        self.check(evaluator, given);
        if self.stored && stores_ephemeral(self.declared, given) {
            let stored = Diagnostic::error(
                EPHEMERAL_VALUE,
                format!("`{name}` would store an ephemeral value"),
            );
            let stored =
                stored.at(self.expr.span).with_help("Only a write-only argument can take one.");
            evaluator.fault(Proof::Value, stored);
        }
        self.check_inside(evaluator, &converted);
        converted
    }

    fn check(&self, evaluator: &mut Evaluator, given: &Value) {
        let Self { declared, expr, span, .. } = *self;
        let name = &declared.name;
        if declared.sensitive || declared.write_only {
            evaluator.environment.workspace.conceal(expr);
        }
        if given.is_null() && declared.required {
            let null = Diagnostic::error(
                NULL_VALUE,
                format!("`{name}` is required, so it cannot be null"),
            );
            evaluator.fault(Proof::Value, null.at(expr.span));
        } else if !given.is_null() && declared.is_read_only() {
            let read_only =
                Diagnostic::error(READ_ONLY_ARGUMENT, format!("`{name}` cannot be set"));
            let read_only = read_only.at(span).with_detail("The provider decides its value.");
            if given.is_not_null() || !self.in_block {
                evaluator.refuse(read_only);
            } else if evaluator.pass == Pass::Typed {
                evaluator.warn(read_only);
            }
        } else if let Some(message) = &declared.deprecated
            && given.is_not_null()
            && evaluator.pass == Pass::Typed
        {
            evaluator.warn(deprecated(&format!("`{name}`"), message, span));
        }
    }

    /// Checks the attributes of each known object in the value of a nested attribute.
    fn check_inside(&self, evaluator: &mut Evaluator, value: &Value) {
        let Some((nesting, inside)) = &self.declared.nested else { return };
        for (step, object) in objects(*nesting, value).filter(|(_, object)| object.is_known()) {
            let whole = narrow(self.expr, step.as_slice());
            for declared in &inside.attributes {
                let given = object.as_fields().and_then(|fields| fields.get(&declared.name));
                let given = &given.cloned().unwrap_or(Value::NULL);
                if !given.is_null() || declared.required {
                    let expr = narrow(whole, &[Step::Attribute(declared.name.clone())]);
                    let part = Argument { declared, expr, span: expr.span, ..*self };
                    part.check(evaluator, given);
                    part.check_inside(evaluator, given);
                }
            }
        }
    }
}

/// The objects in the value of a nested attribute, each with the step to it if it has a place.
fn objects(nesting: Nesting, value: &Value) -> impl Iterator<Item = (Option<Step>, &Value)> {
    let is_single = matches!(nesting, Nesting::Single | Nesting::Group);
    let single = (is_single && !value.is_null()).then_some((None, value));
    let step = move |index: usize| match value.as_fields() {
        Some(fields) => Some(Step::Key(fields[index].0.clone())),
        None => (nesting == Nesting::List).then_some(Step::Index(index)),
    };
    let many = value.children().enumerate().filter(move |_| !is_single);
    single.into_iter().chain(many.map(move |(index, object)| (step(index), object)))
}

fn stores_ephemeral(declared: &schema::Attribute, value: &Value) -> bool {
    if declared.write_only || !value.deep_marks().is_ephemeral() {
        return false;
    }
    let Some((nesting, inside)) = &declared.nested else { return true };
    value.marks().is_ephemeral()
        || objects(*nesting, value).any(|(_, object)| {
            let mut given = object.as_fields().into_iter().flat_map(|fields| fields.iter());
            object.marks().is_ephemeral()
                || given.any(|(name, value)| {
                    inside.attribute(name).is_some_and(|each| stores_ephemeral(each, value))
                })
        })
}
