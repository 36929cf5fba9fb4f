//! The conditional operator, whose unchosen arm still has a say in the type and the marks.

use crate::operators::operand;
use crate::unify::{convert_to_unified, unify_types};
use crate::{Error, Result, Type, Unknown, Value};

/// One arm of a conditional.
#[derive(Clone, Copy)]
pub struct Arm<'a> {
    pub value: &'a Value,
    /// Whether evaluating it failed. Its unknowns then stand for errors, not for real values.
    pub failed: bool,
}

/// `condition ? then : otherwise`. An error's `argument` is 0 for the condition, and `None` when
/// the arms disagree.
pub fn conditional(condition: &Value, then: Arm<'_>, otherwise: Arm<'_>) -> Result<Value> {
    let condition = operand(condition, &Type::Bool, 0)?;
    let marks = condition.marks() | then.value.marks() | otherwise.value.marks();
    let result = match condition.as_bool() {
        Some(true) => choose(then.value, then, otherwise)?,
        Some(false) => choose(otherwise.value, then, otherwise)?,
        None => either(&condition, then, otherwise)?,
    };
    Ok(result.with_marks(marks))
}

impl Arm<'_> {
    /// Whether the arm has no type to unify: a literal `null`, or an expression that failed.
    fn is_untyped(self) -> bool {
        (self.failed || !self.value.is_loose()) && self.value.ty() == Type::Any
    }
}

fn result_type(then: Arm<'_>, otherwise: Arm<'_>, loose: bool) -> Result<Type> {
    let (a, b) = (then.value.ty(), otherwise.value.ty());
    if then.is_untyped() {
        return Ok(b);
    } else if otherwise.is_untyped() {
        return Ok(a);
    }
    // An arm that is not wholly known may really fail, and then imposes no type.
    let is_text = |arm: Arm<'_>| arm.value.as_str().is_some();
    if (a == Type::Any || b == Type::Any) && !is_text(then) && !is_text(otherwise) {
        return Ok(Type::Any);
    }
    unify_types([a.clone(), b.clone()], loose).ok_or_else(|| {
        let (a, b) = (a.with_article(), b.with_article());
        Error::mistyped(if a == b {
            format!("each result is {a}, but what they hold has no common type")
        } else {
            format!("the true result is {a} and the false result is {b}, which have no common type")
        })
    })
}

fn choose(chosen: &Value, then: Arm<'_>, otherwise: Arm<'_>) -> Result<Value> {
    if (then.is_untyped() || otherwise.is_untyped()) && !chosen.is_null() {
        return Ok(chosen.clone());
    }
    let loose = [then, otherwise].iter().any(|arm| !arm.failed && arm.value.is_loose());
    convert_to_unified(chosen, &result_type(then, otherwise, loose)?, loose)
}

fn either(condition: &Value, then: Arm<'_>, otherwise: Arm<'_>) -> Result<Value> {
    let (a, b) = (then.value, otherwise.value);
    let loose = a.is_loose() || b.is_loose();
    let ty = result_type(then, otherwise, loose)?;
    if a.is_null() && b.is_null() {
        return Ok(Value::null(ty).loosen(loose));
    }
    // Conversion keeps the length of a list or map, and the size of a number.
    let keeps_bounds = |arm: &Value| match ty {
        Type::Number | Type::Set(_) => arm.ty() == ty,
        _ => ty.is_sequence() || matches!(ty, Type::Map(_)),
    };
    let mut unknown = Unknown::result(ty.clone(), [condition, a, b]);
    unknown.not_null = a.is_not_null() && b.is_not_null();
    if keeps_bounds(a) && keeps_bounds(b) {
        unknown.bounds = a.bounds().hull(b.bounds());
    }
    Ok(Value::from(unknown).loosen(loose))
}
