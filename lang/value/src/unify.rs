//! Finds one type that several values can all be converted to.
//!
//! When every type is exact the answer is the peers', quirks included. When one is
//! [loose](Value::is_loose), the answer describes whatever the real unification may give: `Any`
//! marks each place that depends on the real types, and a failure is reported only if certain.

use std::collections::HashSet;

use crate::convert::convert_type;
use crate::{Error, Result, Type, Unknown, Value, View, convert};

/// Converts values to their common type, as `tolist` does to a tuple's elements.
pub fn unify(values: &[Value]) -> Result<(Type, Vec<Value>)> {
    let loose = values.iter().any(Value::is_loose);
    let ty = unify_types(values.iter().map(Value::ty), loose).ok_or_else(no_common_type)?;
    let converted = values.iter().map(|value| convert_to_unified(value, &ty, loose));
    let converted = converted.collect::<Result<_>>()?;
    Ok((ty, converted))
}

pub(crate) fn no_common_type() -> Error {
    Error::mistyped("all elements must have the same type")
}

pub(crate) fn unify_types(types: impl IntoIterator<Item = Type>, loose: bool) -> Option<Type> {
    let mut distinct: Vec<Type> = types.into_iter().collect();
    // One of two may be a literal null, which lets the other be anything.
    if loose && distinct.iter().filter(|ty| **ty == Type::Any).count() > 1 {
        return Some(Type::Any);
    }
    distinct.dedup();
    if distinct.len() > 2 {
        let mut seen = HashSet::new();
        distinct.retain(|ty| seen.insert(ty.clone()));
    }
    match distinct.len() {
        0 => Some(Type::Any),
        1 => distinct.pop(),
        _ if loose => unify_loose(&distinct),
        _ => unify_exact(&distinct),
    }
}

/// Converts a value to the type that unification found for it.
pub(crate) fn convert_to_unified(value: &Value, ty: &Type, loose: bool) -> Result<Value> {
    if loose { Ok(widen(value, ty)) } else { convert(value, ty) }
}

fn unify_exact(types: &[Type]) -> Option<Type> {
    let concrete = || types.iter().filter(|ty| **ty != Type::Any);
    let first = concrete().next()?;
    let has_null = types.contains(&Type::Any);
    if !first.is_primitive() && concrete().all(|ty| ty.same_kind(first)) {
        if has_null {
            return Some(Type::Any);
        }
        let accepted = |ty: &Type| accepts_all(ty, types);
        if types.iter().all(|ty| ty.same_layout(first))
            && let Some(ty) = Some(by_position(types, false)?).filter(accepted)
        {
            return Some(ty);
        }
        return by_element(types, false).filter(accepted);
    }
    if concrete().all(Type::is_sequence) || concrete().all(Type::is_mapping) {
        // Tuples first become a list among themselves, and objects a map.
        let (structural, mut rest): (Vec<_>, Vec<_>) =
            types.iter().cloned().partition(|ty| matches!(ty, Type::Tuple(_) | Type::Object(_)));
        if let Some(collection) = by_element(&structural, false)
            && accepts_all(&collection, &structural)
        {
            let is_empty = structural.iter().all(|ty| ty.children().next().is_none());
            rest.extend((!is_empty).then_some(collection));
            if let Some(ty) = unify_types(rest, false).filter(|ty| *ty != Type::Any) {
                return Some(ty);
            }
        }
    }
    let mut preferred: Vec<&Type> = types.iter().collect();
    preferred.sort_by_key(|ty| preference(ty));
    preferred.into_iter().find(|ty| accepts_all(ty, types)).cloned()
}

/// Lower for a type that more values convert to.
fn preference(ty: &Type) -> (u8, u8) {
    let rank = |ty: &Type| match ty {
        Type::String | Type::List(_) | Type::Map(_) => 0,
        Type::Any => 3,
        Type::Set(_) => 2,
        _ => 1,
    };
    (rank(ty), ty.uniform_element().map_or(0, rank))
}

fn accepts_all(target: &Type, types: &[Type]) -> bool {
    types.iter().all(|ty| convert_type(ty, target, false).is_ok())
}

/// Unifies tuples of one length, or objects with the same attributes, place by place.
fn by_position(types: &[Type], loose: bool) -> Option<Type> {
    let mut rows: Vec<_> = types.iter().map(Type::children).collect();
    let mut column = || unify_types(rows.iter_mut().filter_map(Iterator::next).cloned(), loose);
    let unified = types[0].children().map(|_| column()).collect::<Option<Vec<_>>>()?;
    let template = types.iter().find(|ty| ty.provenance().declared).unwrap_or(&types[0]);
    let mut unified = unified.into_iter();
    Some(template.map_children(|_| unified.next().unwrap_or(Type::Any)))
}

/// Unifies all the elements, into the first type's kind of collection.
fn by_element(types: &[Type], loose: bool) -> Option<Type> {
    let element = unify_types(types.iter().flat_map(Type::children).cloned(), loose)?;
    Some(match types.first()? {
        Type::Set(_) => Type::set(element),
        first if first.is_mapping() => Type::map(element),
        _ => Type::list(element),
    })
}

fn unify_loose(types: &[Type]) -> Option<Type> {
    let all = |test: fn(&Type) -> bool| types.iter().all(test);
    if all(|ty| ty.is_primitive() || *ty == Type::Any) && types.contains(&Type::String) {
        return Some(Type::String);
    } else if !all(|ty| !matches!(ty, Type::Any | Type::Seq(_) | Type::Record(_))) {
        // Unifying any of the types gives one that their join describes.
        return Some(Type::join_all(types));
    } else if types.iter().all(|ty| ty.same_layout(&types[0])) {
        return by_position(types, true);
    }
    let sets: Vec<&Type> = types.iter().filter(|ty| ty.is_set()).collect();
    if !sets.is_empty() && all(|ty| ty.is_set() || ty.is_sequence()) {
        let has_list = !all(|ty| !matches!(ty, Type::List(_)));
        let element = || Type::join_all(types.iter().flat_map(Type::children));
        return Some(if has_list { Type::Any } else { Type::set(element()) });
    } else if !all(Type::is_sequence) && !all(Type::is_mapping) {
        return unify_exact(types);
    }
    let unified = by_element(types, true);
    if types.iter().all(|ty| ty.same_kind(&types[0])) {
        return unified;
    }
    // If structures do not unify among themselves, the peers try each given type as it is.
    let structures = types.iter().filter(|ty| ty.uniform_element().is_none());
    let parts: Vec<Type> = structures.flat_map(Type::children).cloned().collect();
    let settled = !parts.iter().any(Type::has_any) && unify_types(parts, false).is_some();
    if settled && unified.is_some() {
        unified
    } else {
        unified.or_else(|| unify_exact(types)).map(|_| Type::join_all(types))
    }
}

/// Converts to a loosely unified type, forgetting whatever the real conversion might change.
fn widen(value: &Value, ty: &Type) -> Value {
    let forget = || {
        let unknown = Unknown { not_null: value.is_not_null(), ..Unknown::new(ty.clone()) };
        Value::from(unknown).loosen(true)
    };
    let widened = match (value.view(), ty) {
        _ if !ty.has_any() => convert(value, ty).unwrap_or_else(|_| forget()).loosen(true),
        (View::String(_), Type::Any) => return value.clone(),
        (View::Unknown(unknown), Type::Any) if unknown.ty == Type::String => return value.clone(),
        (View::Unknown(unknown), _) => {
            let bounds = if ty.is_sequence() && unknown.ty.is_sequence() {
                value.bounds()
            } else {
                Default::default()
            };
            forget().refine(|new| (new.at_apply, new.bounds) = (unknown.at_apply, bounds))
        }
        (View::Null, _) => Value::null(ty.clone()).loosen(true),
        (View::Tuple(items), Type::Tuple(types)) => {
            Value::tuple(items.iter().zip(types.iter()).map(|(item, ty)| widen(item, ty)))
        }
        (View::Object(fields), Type::Object(object)) => {
            let pairs = fields.iter().zip(ty.children());
            let entries = pairs.map(|((key, field), ty)| (key.clone(), widen(field, ty)));
            Value::object_from(entries, object.provenance)
        }
        (View::Tuple(items) | View::List(items), Type::List(element)) => {
            let items = items.iter().map(|item| widen(item, element));
            Value::list((**element).clone(), items).loosen(true)
        }
        (View::Object(fields) | View::Map(fields), Type::Map(element)) => {
            let entries = fields.iter().map(|(key, field)| (key.clone(), widen(field, element)));
            Value::map((**element).clone(), entries).loosen(true)
        }
        (View::Tuple(_) | View::List(_), Type::Seq(_)) => {
            forget().refine(|unknown| unknown.bounds = value.bounds())
        }
        _ => forget(),
    };
    widened.with_marks(value.marks())
}
