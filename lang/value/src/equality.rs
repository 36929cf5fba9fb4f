//! The language's equality, which never converts.

use crate::{Type, Value, View};

/// Whether two values are equal, or `None` if that depends on what is unknown. Ignores marks.
pub fn equals(a: &Value, b: &Value) -> Option<bool> {
    match (a.view(), b.view()) {
        (View::Null, View::Null) => Some(true),
        (View::Null, _) => b.is_not_null().then_some(false),
        (_, View::Null) => a.is_not_null().then_some(false),
        (View::String(a), View::String(b)) => Some(a == b),
        (View::Number(a), View::Number(b)) => Some(a.equals(b)),
        (View::Bool(a), View::Bool(b)) => Some(a == b),
        (View::Unknown(_), View::Unknown(_)) => None,
        (View::Unknown(unknown), View::String(text))
        | (View::String(text), View::Unknown(unknown))
            if !text.starts_with(unknown.prefix.as_str()) =>
        {
            Some(false)
        }
        _ if differ_in_shape(a, b) => Some(false),
        (View::Unknown(_), _) | (_, View::Unknown(_)) => None,
        (View::Set(_), _) if !a.is_wholly_known() || !b.is_wholly_known() => None,
        (View::Map(a), View::Map(b)) if !a.keys().eq(b.keys()) => Some(false),
        _ => {
            let mut certain = !a.is_loose() && !b.is_loose();
            for (a, b) in a.children().zip(b.children()) {
                match equals(a, b) {
                    Some(false) => return Some(false),
                    outcome => certain &= outcome.is_some(),
                }
            }
            certain.then_some(true)
        }
    }
}

fn differ_in_shape(a: &Value, b: &Value) -> bool {
    let (a_type, b_type): (Type, Type) = (a.ty(), b.ty());
    let loose = a.is_loose() || b.is_loose();
    let comparable = if loose { a_type.overlaps(&b_type) } else { a_type == b_type };
    !comparable || a.bounds().is_below(b.bounds()) || b.bounds().is_below(a.bounds())
}
