//! Functions on maps and objects.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::call::{string_list, strings};
use super::signature::{anything, param, string};
use super::{Call, Function, Kind, Param};
use crate::{
    Attribute, Error, ErrorKind, Provenance, Result, Step, Type, Value, View, convert, index,
};

const MAPPING: Param = param("map", Kind::Mapping).structural();

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "keys",
        "Lists the keys of a map, in order.",
        &[MAPPING],
        Kind::Sequence,
        |call| {
            let keys = entries(&call[0]).iter().map(|(key, _)| key.clone());
            Ok(match call[0].view() {
                View::Map(_) => string_list(keys),
                _ => Value::tuple(keys.map(Value::from)),
            })
        },
    )
    .infer(|call| Ok(call.unknown(listing_type(&call[0], Type::String)))),
    Function::new(
        "values",
        "Lists the values of a map, in the order of their keys.",
        &[MAPPING],
        Kind::Sequence,
        |call| {
            let values = call[0].children().cloned();
            Ok(match call[0].view() {
                View::Map(_) => {
                    Value::list(call[0].ty().element(), values).loosen(call[0].is_loose())
                }
                _ => Value::tuple(values),
            })
        },
    )
    .infer(|call| Ok(call.unknown(listing_type(&call[0], call[0].ty().element())))),
    Function::new(
        "lookup",
        "Gives a map's value for a key, or a default if it has no such key.",
        &[MAPPING.or_unknown(), string("key").or_unknown(), anything("default").optional()],
        Kind::Any,
        lookup,
    ),
    Function::new(
        "merge",
        "Combines maps or objects. For a repeated key, the last one wins.",
        &[param("maps", Kind::Mapping).structural().or_null().repeated()],
        Kind::Mapping,
        merge,
    )
    .infer(infer_merge),
    Function::new(
        "zipmap",
        "Builds a map from a list of keys and a list of values.",
        &[param("keys", Kind::STRINGS), param("values", Kind::Sequence).structural()],
        Kind::Mapping,
        zipmap,
    )
    .infer(|call| {
        Ok(call.unknown(match call[1].ty() {
            Type::List(element) => Type::Map(element),
            ty => Type::record(ty.element()),
        }))
    }),
    Function::new(
        "transpose",
        "Swaps the keys and the values of a map of lists of strings.",
        &[param("map", Kind::Map(&Kind::STRINGS))],
        Kind::Map(&Kind::STRINGS),
        transpose,
    ),
];

fn entries(value: &Value) -> &[(SmolStr, Value)] {
    value.as_fields().map_or(&[], |fields| fields)
}

/// A map's keys or values form a list, and an object's a tuple.
fn listing_type(mapping: &Value, element: Type) -> Type {
    if matches!(mapping.ty(), Type::Map(_)) { Type::list(element) } else { Type::seq(element) }
}

fn lookup(call: &Call<'_>) -> Result<Value> {
    let (map, key) = (&call[0], &call[1]);
    let Some(default) = call.get(2) else { return index(map, key).map_err(|error| error.at(1)) };
    let default = match map.view() {
        View::Object(_) => default.clone(),
        _ if !matches!(map.ty(), Type::Map(_)) => default.clone(),
        _ if map.is_loose() && map.ty().has_any() => Value::unknown(map.ty().element()),
        _ => convert(default, &map.ty().element()).map_err(|error| error.at(2))?,
    };
    if let Some((fields, key)) = map.as_fields().zip(key.as_str()) {
        return Ok(fields.get(key).cloned().unwrap_or(default));
    }
    let ty = match map.ty() {
        Type::Any => Type::Any,
        Type::Map(element) => (*element).clone(),
        ty => Type::join_all(ty.children().chain([&default.ty()])),
    };
    Ok(call.nullable_unknown(ty))
}

/// The type of the arguments, if they are all maps of one type.
fn common_map_type(call: &Call<'_>) -> Option<Type> {
    let ty = call.first().filter(|first| !matches!(first.view(), View::Object(_)))?.ty();
    (matches!(ty, Type::Map(_)) && call.iter().all(|arg| arg.ty() == ty)).then_some(ty)
}

fn merged_provenance(call: &Call<'_>) -> Provenance {
    call.iter().map(Value::provenance).fold(Provenance::default(), Provenance::either)
}

fn merge(call: &Call<'_>) -> Result<Value> {
    let entries = call.iter().flat_map(entries).cloned();
    Ok(match common_map_type(call) {
        Some(ty) => Value::map(ty.element(), entries).loosen(call.iter().any(Value::is_loose)),
        None if call.iter().any(Value::is_loose) && call.iter().all(Value::is_null) => {
            call.unknown(Type::record(Type::Any))
        }
        // The keys of a map are no part of any declared shape.
        None if call.iter().any(|arg| matches!(arg.view(), View::Map(_))) => Value::object(entries),
        None => Value::object_from(entries, merged_provenance(call)),
    })
}

fn infer_merge(call: &Call<'_>) -> Result<Value> {
    if let Some(ty) = common_map_type(call).filter(|ty| !ty.has_any()) {
        return Ok(call.unknown(ty));
    }
    let mut types: BTreeMap<SmolStr, Type> = BTreeMap::new();
    for arg in call.iter() {
        match arg.as_unknown().map(|unknown| &unknown.ty) {
            None => types.extend(entries(arg).iter().map(|(key, value)| (key.clone(), value.ty()))),
            // It may be null, and then what it would have replaced stays.
            Some(Type::Object(object)) => {
                for Attribute { name, ty, .. } in object.attributes() {
                    let ty = types.get(name).map_or_else(|| ty.clone(), |earlier| ty.join(earlier));
                    types.insert(name.clone(), ty);
                }
            }
            Some(_) => return Ok(call.unknown(Type::record(call.joined_elements()))),
        }
    }
    let attributes = types.into_iter().map(|(name, ty)| Attribute::required(name, ty));
    Ok(call.unknown(Type::object_from(attributes, merged_provenance(call))))
}

fn zipmap(call: &Call<'_>) -> Result<Value> {
    let (keys, values) = (call.strings(0)?, call.items(1));
    if keys.len() != values.len() {
        let message = format!("there are {} keys but {} values", keys.len(), values.len());
        return Err(Error::invalid(message).at(1));
    }
    let entries = keys.into_iter().zip(values.iter().cloned());
    Ok(match call[1].view() {
        View::List(_) => Value::map(call[1].ty().element(), entries).loosen(call[1].is_loose()),
        _ => Value::object(entries),
    })
}

fn transpose(call: &Call<'_>) -> Result<Value> {
    let mut swapped: BTreeMap<&str, Vec<SmolStr>> = BTreeMap::new();
    for (key, list) in entries(&call[0]) {
        let null = || Error::new(ErrorKind::Null, "a list is required, not null");
        let texts = list.as_items().ok_or_else(null).and_then(strings);
        for text in texts.map_err(|error| error.under(Step::Key(key.clone())).at(0))? {
            swapped.entry(text).or_default().push(key.clone());
        }
    }
    let entries = swapped.into_iter().map(|(text, keys)| (text, string_list(keys)));
    Ok(Value::map(Kind::STRINGS.ty(), entries))
}
