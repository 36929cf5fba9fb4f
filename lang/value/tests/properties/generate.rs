//! Random values and types, and random ways to forget part of a value.

use fastrand::Rng;
use subsoil_value::{Attribute, Number, Provenance, Type, Unknown, Value, View, convert};

const KEYS: [&str; 3] = ["a", "b", "c"];

pub fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

fn keys(rng: &mut Rng) -> Vec<&'static str> {
    KEYS.into_iter().filter(|_| rng.bool()).collect()
}

pub fn constraint(rng: &mut Rng, depth: u32) -> Type {
    match rng.u32(..if depth == 0 { 4 } else { 9 }) {
        0 => Type::String,
        1 => Type::Number,
        2 => Type::Bool,
        3 => Type::Any,
        4 => Type::list(constraint(rng, depth - 1)),
        5 => Type::set(constraint(rng, depth - 1)),
        6 => Type::map(constraint(rng, depth - 1)),
        7 => Type::tuple((0..rng.u32(..3)).map(|_| constraint(rng, depth - 1))),
        _ => {
            let attributes = keys(rng).into_iter().map(|name| {
                let ty = constraint(rng, depth - 1);
                let default = convert(&value(rng, 1), &ty).ok();
                if rng.bool() {
                    Attribute::optional(name, ty, default)
                } else {
                    Attribute::required(name, ty)
                }
            });
            Type::object_from(attributes, Provenance::default())
        }
    }
}

/// A wholly known value.
pub fn value(rng: &mut Rng, depth: u32) -> Value {
    let value = match rng.u32(..if depth == 0 { 7 } else { 18 }) {
        0..3 => pick(rng, &["a", "b", "", "1", "true", "%s", "%v-%v"]).into(),
        3..5 => Number::parse(pick(rng, &["0", "1", "2", "-1", "0.5"])).unwrap().into(),
        5 => rng.bool().into(),
        6 if rng.bool() => Value::NULL,
        6 => Value::null(pick(
            rng,
            &[Type::String, Type::list(Type::String), Type::map(Type::Number)],
        )),
        7..13 => Value::tuple((0..rng.u32(..4)).map(|_| value(rng, depth - 1))),
        _ => Value::object(keys(rng).into_iter().map(|key| (key, value(rng, depth - 1)))),
    };
    let collection = pick(rng, &[Type::list, Type::set, Type::map, |any| any])(Type::Any);
    convert(&value, &collection).unwrap_or(value)
}

/// A value that describes `real`, with some parts unknown.
pub fn forget(rng: &mut Rng, real: &Value) -> Value {
    match (rng.u32(..6), real.view()) {
        (0, _) => Value::unknown(real.ty()),
        (1, _) => Value::unknown(blur(rng, &real.ty())),
        (2, View::Null) => Value::any(),
        (2, _) => {
            let prefix = real.as_str().cloned().unwrap_or_default();
            Unknown { not_null: true, prefix, bounds: real.bounds(), ..Unknown::new(real.ty()) }
                .into()
        }
        (_, View::Tuple(_) | View::Object(_)) => real.map_children(|child| forget(rng, child)),
        _ => real.map_children(
            |child| if rng.bool() { Value::unknown(child.ty()) } else { child.clone() },
        ),
    }
}

/// A type that describes `ty`.
fn blur(rng: &mut Rng, ty: &Type) -> Type {
    match (rng.u32(..4), ty) {
        (0, _) => Type::Any,
        (1, _) if ty.is_sequence() => Type::seq(blur(rng, &ty.element())),
        (1, _) if ty.is_mapping() => Type::record(blur(rng, &ty.element())),
        (_, Type::List(element)) => Type::list(blur(rng, element)),
        (_, Type::Set(element)) => Type::set(blur(rng, element)),
        (_, Type::Map(element)) => Type::map(blur(rng, element)),
        (_, Type::Tuple(types)) => Type::tuple(types.iter().map(|ty| blur(rng, ty))),
        (_, Type::Object(object)) => {
            Type::object(object.attributes().iter().map(|a| (a.name.clone(), blur(rng, &a.ty))))
        }
        _ => ty.clone(),
    }
}
