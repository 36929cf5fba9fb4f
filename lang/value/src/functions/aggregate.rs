//! Functions that reduce a collection, or several values, to one value.

use super::signature::param;
use super::strings::graphemes;
use super::{Call, Function, Kind};
use crate::operators::operand;
use crate::unify::{convert_to_unified, unify_types};
use crate::{Bounds, Error, Number, Result, Step, Type, Value, equals};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "length",
        "Counts the elements of a collection, or the characters of a string.",
        &[param("value", Kind::Any).structural().or_unknown()],
        Kind::Number,
        length,
    ),
    Function::new(
        "alltrue",
        "Tells whether every element of a list is true.",
        &[param("list", Kind::List(&Kind::Bool)).partly_known()],
        Kind::Bool,
        |call| Ok(any_is(call, false, call.items(0).iter().map(truth))),
    ),
    Function::new(
        "anytrue",
        "Tells whether any element of a list is true.",
        &[param("list", Kind::List(&Kind::Bool)).partly_known()],
        Kind::Bool,
        |call| Ok(any_is(call, true, call.items(0).iter().map(truth))),
    ),
    Function::new(
        "contains",
        "Tells whether a list, set or tuple has an element equal to a value.",
        &[param("list", Kind::Elements).or_unknown(), param("value", Kind::Any).or_unknown()],
        Kind::Bool,
        contains,
    ),
    Function::new(
        "index",
        "Finds the position of the first element equal to a value.",
        &[param("list", Kind::Sequence).partly_known(), param("value", Kind::Any).partly_known()],
        Kind::Number,
        index,
    ),
    Function::new(
        "sum",
        "Adds up the numbers in a list, set or tuple.",
        &[param("list", Kind::Elements)],
        Kind::Number,
        sum,
    ),
    Function::new(
        "one",
        "Gives the only element of a collection, or null if it is empty.",
        &[param("list", Kind::Elements).partly_known()],
        Kind::Any,
        one,
    )
    .infer(|call| Ok(call.nullable_unknown(call[0].ty().element()))),
    Function::new(
        "coalesce",
        "Gives the first argument that is neither null nor an empty string.",
        &[
            param("first", Kind::Any).or_null().or_unknown(),
            param("others", Kind::Any).or_null().or_unknown().repeated(),
        ],
        Kind::Any,
        coalesce,
    ),
    Function::new(
        "coalescelist",
        "Gives the first list that is not empty.",
        &[
            param("first", Kind::Sequence).or_null().or_unknown(),
            param("others", Kind::Any).or_null().or_unknown().repeated(),
        ],
        Kind::Sequence,
        coalescelist,
    ),
];

fn length(call: &Call<'_>) -> Result<Value> {
    let value = &call[0];
    let at_least = |min: usize| Bounds { min: Some(min as i64), max: None };
    let bounds = match (value.as_str(), value.as_unknown()) {
        (Some(text), _) => return Ok(graphemes(text).count().into()),
        (_, Some(unknown)) if matches!(unknown.ty, Type::String | Type::Any) => {
            at_least(graphemes(&unknown.prefix).count())
        }
        _ if value.depth() > 0 => value.bounds(),
        _ => {
            let given = value.ty().with_article();
            return Err(Error::mistyped(format!(
                "a collection or string is required, not {given}"
            ))
            .at(0));
        }
    };
    Ok(call.unknown(Type::Number).refine(|unknown| unknown.bounds = bounds))
}

/// Null counts as false.
fn truth(value: &Value) -> Option<bool> {
    value.is_known().then(|| value.as_bool() == Some(true))
}

/// `decisive` if any outcome is, otherwise its opposite unless an outcome is unknown.
fn any_is(call: &Call<'_>, decisive: bool, outcomes: impl Iterator<Item = Option<bool>>) -> Value {
    let mut certain = true;
    for outcome in outcomes {
        if outcome == Some(decisive) {
            return decisive.into();
        }
        certain &= outcome.is_some();
    }
    if certain { (!decisive).into() } else { call.unknown(Type::Bool) }
}

fn contains(call: &Call<'_>) -> Result<Value> {
    let outcomes = call.items(0).iter().map(|item| equals(item, &call[1]));
    Ok(any_is(call, true, outcomes.chain((!call[0].is_known()).then_some(None))))
}

fn index(call: &Call<'_>) -> Result<Value> {
    let mut outcomes = call.items(0).iter().map(|item| equals(item, &call[1])).enumerate();
    match outcomes.find(|(_, outcome)| *outcome != Some(false)) {
        Some((position, Some(_))) => Ok(position.into()),
        Some((_, None)) => Ok(call.unknown(Type::Number)),
        None => Err(Error::invalid("the list has no such element").at(1)),
    }
}

fn sum(call: &Call<'_>) -> Result<Value> {
    let mut total: Option<Number> = None;
    for (index, item) in call.items(0).iter().enumerate() {
        let item =
            operand(item, &Type::Number, 0).map_err(|error| error.under(Step::Index(index)))?;
        total = match (total, item.as_number()) {
            (Some(total), Some(number)) => Some(total.add(number)?),
            (_, number) => number.cloned(),
        };
    }
    total.map(Value::from).ok_or_else(|| Error::invalid("an empty list has no sum").at(0))
}

fn one(call: &Call<'_>) -> Result<Value> {
    match call.items(0) {
        [] => Ok(Value::null(call[0].ty().element()).loosen(call[0].is_loose())),
        [only] => Ok(only.clone()),
        // Unknown elements of a set may turn out to be equal.
        _ if call[0].bounds().exact().is_none() => {
            Ok(call.nullable_unknown(call[0].ty().element()))
        }
        items => {
            Err(Error::invalid(format!("at most one element is allowed, not {}", items.len()))
                .at(0))
        }
    }
}

fn coalesce(call: &Call<'_>) -> Result<Value> {
    let loose = call.iter().any(Value::is_loose);
    let ty = unify_types(call.iter().map(Value::ty), loose)
        .ok_or_else(|| Error::mistyped("all arguments must have the same type"))?;
    for (index, arg) in call.iter().enumerate().filter(|(_, arg)| !arg.is_null()) {
        let is_empty = arg.as_str().is_some_and(|text| text.is_empty());
        if !arg.is_known() || (is_empty && loose && ty != Type::String) {
            return Ok(call.unknown(ty));
        } else if !is_empty || ty != Type::String {
            return convert_to_unified(arg, &ty, loose).map_err(|error| error.at(index));
        }
    }
    Err(Error::invalid("every argument is null or an empty string"))
}

fn coalescelist(call: &Call<'_>) -> Result<Value> {
    // As in the peers, nothing after an unknown argument is checked.
    let mut known = call.iter().take_while(|arg| arg.is_known() && !arg.is_loose());
    if let Some(index) = known.position(|arg| !arg.ty().is_sequence()) {
        return Err(Error::mistyped("a list or tuple is required").at(index));
    }
    match call.iter().position(|arg| !arg.is_known() || arg.children().next().is_some()) {
        Some(index) if call[index].is_known() => Ok(call[index].clone()),
        Some(index) => {
            let candidates: Vec<Type> = call[index..].iter().map(Value::ty).collect();
            Ok(call.unknown(Type::join_all(&candidates)))
        }
        None => Err(Error::invalid("every list is empty")),
    }
}
