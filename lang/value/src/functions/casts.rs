//! Functions that change only a value's type or its marks.

use super::signature::anything;
use super::{Call, Function, Kind, Param};
use crate::{Marks, Result, Type, Value, convert};

const VALUE: &[Param] = &[anything("value")];

macro_rules! cast {
    ($name:literal, $doc:literal, $kind:expr) => {
        Function::new($name, $doc, VALUE, $kind, |call| cast(call, $kind))
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    cast!("tobool", "Converts \"true\" or \"false\" to a bool.", Kind::Bool),
    cast!("tonumber", "Converts a string of digits to a number.", Kind::Number),
    cast!("tostring", "Converts a number or a bool to a string.", Kind::String),
    cast!("tolist", "Converts a tuple or a set to a list.", Kind::LIST),
    cast!("toset", "Converts a tuple or a list to a set, dropping repeats and order.", Kind::SET),
    cast!("tomap", "Converts an object to a map.", Kind::Map(&Kind::Any)),
    Function::new(
        "sensitive",
        "Marks a value as one never to display.",
        VALUE,
        Kind::Any,
        |call| Ok(call[0].clone().with_marks(Marks::SENSITIVE)),
    ),
    Function::new(
        "nonsensitive",
        "Removes a value's sensitive mark, but not those of its elements.",
        VALUE,
        Kind::Any,
        |call| Ok(call[0].clone().unmarked().with_marks(call[0].marks().without(Marks::SENSITIVE))),
    ),
    Function::new(
        "issensitive",
        "Tells whether a value itself is marked as sensitive.",
        VALUE,
        Kind::Bool,
        |call| {
            let marked = call[0].marks().is_sensitive();
            Ok(if marked || call[0].is_known() { marked.into() } else { call.unknown(Type::Bool) })
        },
    ),
    Function::new(
        "ephemeralasnull",
        "Replaces every ephemeral part of a value by null.",
        VALUE,
        Kind::Any,
        |call| Ok(without_ephemeral(&call[0])),
    ),
];

fn cast(call: &Call<'_>, kind: Kind) -> Result<Value> {
    convert(&call[0], &kind.ty()).map_err(|error| error.at(0))
}

fn without_ephemeral(value: &Value) -> Value {
    if !value.deep_marks().is_ephemeral() {
        return value.clone();
    } else if !value.marks().is_ephemeral() {
        return value.map_children(without_ephemeral);
    }
    let hidden =
        if value.is_known() { Value::null(value.ty()) } else { Value::unknown(value.ty()) };
    hidden.loosen(value.is_loose()).with_marks(value.marks().without(Marks::EPHEMERAL))
}
