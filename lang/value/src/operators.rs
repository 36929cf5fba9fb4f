//! The arithmetic, comparison and logical operators. An error's `argument` is the operand at fault.

use std::cmp::Ordering;

use subsoil_syntax::ast::{BinaryOperator, UnaryOperator};

use crate::{
    Bounds, Error, ErrorKind, Marks, Number, Result, Type, Unknown, Value, convert, equals,
};

pub fn unary(op: UnaryOperator, value: &Value) -> Result<Value> {
    let ty = if op == UnaryOperator::Not { Type::Bool } else { Type::Number };
    let value = operand(value, &ty, 0)?;
    let result = match (value.as_bool(), value.as_number()) {
        (Some(truth), _) => Value::from(!truth),
        (_, Some(number)) => number.negate().into(),
        _ => Unknown::result(ty, [&value]).into(),
    };
    Ok(result.with_marks(value.marks()))
}

/// Applies an operator. Either side of `&&` and `||` can decide the result: pass an operand that
/// failed as an unknown, and drop its errors if the result is known.
pub fn binary(op: BinaryOperator, left: &Value, right: &Value) -> Result<Value> {
    let result = match op {
        BinaryOperator::Or => logic(true, left, right)?,
        BinaryOperator::And => logic(false, left, right)?,
        BinaryOperator::Equal | BinaryOperator::NotEqual => {
            let outcome = equals(left, right).map(|equal| equal == (op == BinaryOperator::Equal));
            // Comparing with null reveals nothing of what is inside.
            let inside = if left.is_null() || right.is_null() {
                Marks::NONE
            } else {
                left.deep_marks() | right.deep_marks()
            };
            truth(outcome, left, right).with_marks(inside)
        }
        BinaryOperator::Less => order(Ordering::Less, false, left, right)?,
        BinaryOperator::LessOrEqual => order(Ordering::Less, true, left, right)?,
        BinaryOperator::Greater => order(Ordering::Greater, false, left, right)?,
        BinaryOperator::GreaterOrEqual => order(Ordering::Greater, true, left, right)?,
        BinaryOperator::Add => arithmetic(Number::add, sum_bounds, left, right)?,
        BinaryOperator::Subtract => arithmetic(Number::subtract, difference_bounds, left, right)?,
        BinaryOperator::Multiply => arithmetic(Number::multiply, product_bounds, left, right)?,
        BinaryOperator::Divide => {
            arithmetic(Number::divide, |_, _| Bounds::default(), left, right)?
        }
        BinaryOperator::Modulo => {
            arithmetic(Number::remainder, |_, _| Bounds::default(), left, right)?
        }
    };
    Ok(result.with_marks(left.marks() | right.marks()))
}

/// Converts a value that may not be null.
pub fn required(value: &Value, ty: &Type) -> Result<Value> {
    operand(value, ty, 0)
}

pub(crate) fn operand(value: &Value, ty: &Type, side: usize) -> Result<Value> {
    if value.is_null() {
        let message = format!("{} is required, not null", ty.with_article());
        return Err(Error::new(ErrorKind::Null, message).at(side));
    }
    convert(value, ty).map_err(|error| error.at(side))
}

fn truth(outcome: Option<bool>, left: &Value, right: &Value) -> Value {
    outcome.map_or_else(|| Unknown::result(Type::Bool, [left, right]).into(), Value::from)
}

/// `decisive` is the operand value that settles the result. Null counts as false when it does.
fn logic(decisive: bool, left: &Value, right: &Value) -> Result<Value> {
    let side = |value: &Value, side| {
        let value = convert(value, &Type::Bool).map_err(|error| error.at(side))?;
        Ok(value.is_known().then(|| value.as_bool() == Some(true)))
    };
    let sides = [side(left, 0)?, side(right, 1)?];
    if sides.contains(&Some(decisive)) {
        return Ok(decisive.into());
    } else if sides.contains(&None) {
        return Ok(truth(None, left, right));
    }
    operand(left, &Type::Bool, 0).and(operand(right, &Type::Bool, 1))
}

fn order(wanted: Ordering, or_equal: bool, left: &Value, right: &Value) -> Result<Value> {
    let (left, right) = (operand(left, &Type::Number, 0)?, operand(right, &Type::Number, 1)?);
    if let Some((a, b)) = left.as_number().zip(right.as_number()) {
        return Ok((a.compare(b) == wanted || (or_equal && a.equals(b))).into());
    }
    let (low, high) = if wanted.is_lt() { (&left, &right) } else { (&right, &left) };
    let (low, high) = (low.bounds(), high.bounds());
    let holds = |max: Option<i64>, min: Option<i64>, or_equal: bool| {
        max.zip(min).is_some_and(|(max, min)| max < min || (or_equal && max == min))
    };
    let always = holds(low.max, high.min, or_equal);
    let never = holds(high.max, low.min, !or_equal);
    Ok(truth((always || never).then_some(always), &left, &right))
}

fn arithmetic(
    exact: fn(&Number, &Number) -> Result<Number>,
    bounds: fn(Bounds, Bounds) -> Bounds,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    let (left, right) = (operand(left, &Type::Number, 0)?, operand(right, &Type::Number, 1)?);
    if let Some((a, b)) = left.as_number().zip(right.as_number()) {
        return exact(a, b).map(Value::from);
    }
    let bounds = bounds(left.bounds(), right.bounds());
    Ok(Unknown { bounds, ..Unknown::result(Type::Number, [&left, &right]) }.into())
}

fn sum_bounds(a: Bounds, b: Bounds) -> Bounds {
    let sum = |a: Option<i64>, b: Option<i64>| a?.checked_add(b?);
    Bounds { min: sum(a.min, b.min), max: sum(a.max, b.max) }
}

fn difference_bounds(a: Bounds, b: Bounds) -> Bounds {
    let difference = |a: Option<i64>, b: Option<i64>| a?.checked_sub(b?);
    Bounds { min: difference(a.min, b.max), max: difference(a.max, b.min) }
}

/// Only for factors that are not negative, as counts are.
fn product_bounds(a: Bounds, b: Bounds) -> Bounds {
    let product = |a: Option<i64>, b: Option<i64>| a?.checked_mul(b?);
    if a.min < Some(0) || b.min < Some(0) {
        return Bounds::default();
    }
    Bounds { min: product(a.min, b.min), max: product(a.max, b.max) }
}
