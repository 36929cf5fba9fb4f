//! Set algebra.

use std::collections::HashSet;

use super::signature::param;
use super::{Call, Function, Kind, Param};
use crate::unify::{convert_to_unified, no_common_type, unify_types};
use crate::{Error, Result, Type, Value, limits};

const FIRST: Param = param("first", Kind::SET).or_unknown();
const OTHERS: Param = param("others", Kind::SET).or_unknown().repeated();

const fn factor(name: &'static str) -> Param {
    param(name, Kind::Elements).structural().or_unknown()
}

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "setunion",
        "Gives the elements that are in any of the sets.",
        &[FIRST, OTHERS],
        Kind::SET,
        |call| combine(call, Value::is_known, |sets| sets.concat()),
    ),
    Function::new(
        "setintersection",
        "Gives the elements that are in all of the sets.",
        &[FIRST, OTHERS],
        Kind::SET,
        |call| combine(call, Value::is_wholly_known, |sets| filter_first(sets, true)),
    ),
    Function::new(
        "setsubtract",
        "Gives the elements of the first set that are not in the second.",
        &[FIRST, param("second", Kind::SET).or_unknown()],
        Kind::SET,
        |call| combine(call, Value::is_wholly_known, |sets| filter_first(sets, false)),
    ),
    Function::new(
        "setproduct",
        "Gives every way to pick one element from each collection.",
        &[factor("first"), factor("second"), factor("others").repeated()],
        Kind::Elements,
        setproduct,
    ),
];

/// Converts the sets to one element type and, if they are all `ready`, applies the operation.
fn combine(
    call: &Call<'_>,
    ready: fn(&Value) -> bool,
    operation: fn(Vec<Vec<Value>>) -> Vec<Value>,
) -> Result<Value> {
    let loose = call.iter().any(Value::is_loose);
    let is_untyped = |set: &Value| set.bounds().max == Some(0) && set.ty().element() == Type::Any;
    let types = call.iter().filter(|set| !is_untyped(set)).map(|set| set.ty().element());
    let element = match unify_types(types, loose) {
        Some(element) => element,
        // A loose set may be empty, and then has no say.
        None if loose => Type::Any,
        None => return Err(Error::mistyped("the sets' elements have no common type")),
    };
    if !call.iter().all(ready) {
        return Ok(call.unknown(Type::set(element)));
    }
    let sets = call.iter().map(|set| converted_items(set, &element, loose));
    let sets = sets.collect::<Result<Vec<_>>>()?;
    if !sets.iter().all(|items| ready(&Value::tuple(items.iter().cloned()))) {
        return Ok(Value::unknown(Type::set(element)));
    }
    Ok(Value::set(element, operation(sets)).loosen(loose))
}

fn converted_items(collection: &Value, element: &Type, loose: bool) -> Result<Vec<Value>> {
    collection.children().map(|item| convert_to_unified(item, element, loose)).collect()
}

/// Keeps the first set's elements that are in all the others, or in none.
fn filter_first(mut sets: Vec<Vec<Value>>, shared: bool) -> Vec<Value> {
    let mut kept = sets.remove(0);
    for other in sets {
        let other: HashSet<Value> = other.into_iter().collect();
        kept.retain(|item| other.contains(item) == shared);
    }
    kept
}

fn setproduct(call: &Call<'_>) -> Result<Value> {
    let types: Vec<Type> = call.iter().map(Value::ty).collect();
    let elements = call.iter().zip(&types).enumerate().map(|(index, (arg, ty))| {
        unify_types(ty.children().cloned(), arg.is_loose())
            .ok_or_else(|| no_common_type().at(index))
    });
    let elements = elements.collect::<Result<Vec<_>>>()?;
    let (row_type, is_set) =
        (Type::tuple(elements.iter().cloned()), types.iter().any(Type::is_set));
    if !call.iter().all(|arg| arg.is_known() && arg.bounds().exact().is_some()) {
        return Ok(call.unknown(if is_set {
            Type::set(row_type)
        } else if types.contains(&Type::Any) {
            Type::Any
        } else if types.iter().any(|ty| matches!(ty, Type::Seq(_))) {
            Type::seq(row_type)
        } else {
            Type::list(row_type)
        }));
    }
    let count = call.iter().map(|arg| arg.children().count()).fold(1, usize::saturating_mul);
    let mean_weight = |arg: &Value| arg.weight() / arg.children().count().max(1);
    limits::check_weight(count.saturating_mul(1 + call.iter().map(mean_weight).sum::<usize>()))?;
    let factors =
        call.iter().zip(&elements).map(|(arg, ty)| converted_items(arg, ty, arg.is_loose()));
    let factors = factors.collect::<Result<Vec<_>>>()?;
    let rows = (0..count).map(|row| {
        let mut stride = count;
        Value::tuple(factors.iter().map(|items| {
            stride /= items.len();
            items[row / stride % items.len()].clone()
        }))
    });
    let product = if is_set { Value::set(row_type, rows) } else { Value::list(row_type, rows) };
    Ok(product.loosen(call.iter().any(Value::is_loose)))
}
