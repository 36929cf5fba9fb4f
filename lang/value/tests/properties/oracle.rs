//! Judges a result computed from unknowns against the one computed from real values.

use subsoil_value::{Type, Value, View, equals};

/// Whether `real` is one of the values that `approximate` stands for.
pub fn describes(approximate: &Value, real: &Value) -> bool {
    let pairwise = || {
        approximate.children().count() == real.children().count()
            && approximate.children().zip(real.children()).all(|(a, b)| describes(a, b))
    };
    match (approximate.view(), real.view()) {
        _ if !approximate.is_loose() && approximate.ty() != real.ty() && !real.is_null() => false,
        (View::Unknown(unknown), View::Null) => !unknown.not_null,
        (View::Unknown(unknown), _) => {
            let (outer, inner) = (unknown.bounds, real.bounds());
            has_type(real, &unknown.ty)
                && real.as_str().is_none_or(|text| text.starts_with(unknown.prefix.as_str()))
                && outer.min <= inner.min
                && outer.max.is_none_or(|max| inner.max <= Some(max))
        }
        (View::Set(items), View::Set(real)) => {
            real.iter().all(|real| items.iter().any(|item| describes(item, real)))
                && items.iter().all(|item| real.iter().any(|real| describes(item, real)))
        }
        (View::List(_), View::List(_)) | (View::Tuple(_), View::Tuple(_)) => pairwise(),
        (View::Map(a), View::Map(b)) | (View::Object(a), View::Object(b)) => {
            a.keys().eq(b.keys()) && pairwise()
        }
        _ => equals(approximate, real) == Some(true),
    }
}

fn has_type(real: &Value, ty: &Type) -> bool {
    let all = |element: &Type| real.children().all(|child| has_type(child, element));
    match (ty, real.view()) {
        (Type::Any, _) | (_, View::Null) => true,
        (Type::Seq(element), View::List(_) | View::Tuple(_))
        | (Type::Record(element), View::Map(_) | View::Object(_))
        | (Type::List(element), View::List(_))
        | (Type::Set(element), View::Set(_))
        | (Type::Map(element), View::Map(_)) => all(element),
        (Type::Tuple(types), View::Tuple(items)) => {
            types.len() == items.len()
                && items.iter().zip(types.iter()).all(|(v, ty)| has_type(v, ty))
        }
        (Type::Object(object), View::Object(fields)) => {
            object.names().eq(fields.keys())
                && fields.values().zip(object.attributes()).all(|(v, a)| has_type(v, &a.ty))
        }
        _ => *ty == real.ty(),
    }
}
