//! Converts a value to a type constraint, filling in the defaults of optional attributes.

use smol_str::SmolStr;

use crate::unify::{no_common_type, unify_types};
use crate::{
    Attribute, Bounds, Error, ErrorKind, Fields, Number, ObjectType, Result, Step, Type, Unknown,
    Value, View, unify,
};

/// Converts `value` to the constraint `to`. The result has no optional attributes, and the value's
/// own types where the constraint says `any`.
pub fn convert(value: &Value, to: &Type) -> Result<Value> {
    let converted = match (value.view(), to) {
        (_, Type::Any)
        | (View::String(_), Type::String)
        | (View::Number(_), Type::Number)
        | (View::Bool(_), Type::Bool) => return Ok(value.clone()),
        _ => convert_unmarked(value, to),
    };
    match converted {
        Ok(converted) => Ok(converted.with_marks(value.marks())),
        Err(error) if value.marks().is_empty() => Err(error),
        Err(error) => Err(error.without_keys()),
    }
}

fn convert_unmarked(value: &Value, to: &Type) -> Result<Value> {
    let loose = value.is_loose() && to.has_any();
    let converted = match (value.view(), to) {
        (View::Unknown(unknown), _) => convert_unknown(value, unknown, to)?,
        (View::Null, _) => Value::null(convert_type(&value.ty(), to, value.is_loose())?),
        (View::Bool(truth), Type::String) => Value::from(if truth { "true" } else { "false" }),
        (View::Number(number), Type::String) => Value::from(number.to_string()),
        (View::String(text), Type::Number) => Number::parse(text)?.into(),
        (View::String(text), Type::Bool) => parse_bool(text)?.into(),
        (View::List(_), Type::List(_))
        | (View::Set(_), Type::Set(_))
        | (View::Map(_), Type::Map(_))
            if to.uniform_element() == Some(&Type::Any) || is_plain_match(&value.ty(), to) =>
        {
            value.clone()
        }
        (View::Set(_), Type::List(_)) if value.bounds().exact().is_none() => {
            let ty = convert_type(&value.ty(), to, value.is_loose())?;
            Unknown { bounds: value.bounds(), ..Unknown::result(ty, [value]) }.into()
        }
        (View::List(_) | View::Set(_) | View::Tuple(_), Type::List(element)) => {
            let (element, items) = convert_elements(value, element, to, Step::Index)?;
            Value::list(element, items)
        }
        (View::List(_) | View::Set(_) | View::Tuple(_), Type::Set(element)) => {
            let (element, items) = convert_elements(value, element, to, Step::Index)?;
            Value::set(element, items)
        }
        (View::Map(fields) | View::Object(fields), Type::Map(element)) => {
            let step = |index: usize| Step::Key(fields[index].0.clone());
            let (element, values) = convert_elements(value, element, to, step)?;
            Value::map(element, fields.keys().cloned().zip(values))
        }
        (View::Tuple(items), Type::Tuple(types)) if items.len() == types.len() => {
            let pairs = items.iter().zip(types.iter()).enumerate();
            let items =
                pairs.map(|(i, (item, ty))| convert(item, ty).map_err(under(Step::Index(i))));
            return Ok(Value::tuple(items.collect::<Result<Vec<_>>>()?));
        }
        (View::Map(fields) | View::Object(fields), Type::Object(object)) => {
            return convert_object(fields, object)
                .map_err(|error| error.against(object.provenance));
        }
        _ => return Err(mismatch(&value.ty(), to)),
    };
    Ok(converted.loosen(loose))
}

/// Whether conversion has nothing to do, not even to note where an object's shape was declared.
fn is_plain_match(from: &Type, to: &Type) -> bool {
    from == to && to.uniform_element().is_some_and(Type::is_primitive)
}

fn parse_bool(text: &str) -> Result<bool> {
    match text {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(Error::invalid(
            "a bool is required, and only \"true\" and \"false\" convert to one",
        )),
    }
}

fn convert_unknown(value: &Value, unknown: &Unknown, to: &Type) -> Result<Value> {
    let ty = convert_type(&unknown.ty, to, value.is_loose())?;
    let bounds = match (&unknown.ty, &ty) {
        (Type::Number, Type::Number) => unknown.bounds,
        (_, Type::Set(_)) => {
            Bounds { min: value.bounds().min.map(|min| min.min(1)), ..value.bounds() }
        }
        (_, Type::List(_) | Type::Map(_) | Type::Seq(_) | Type::Record(_)) => value.bounds(),
        _ => Bounds::default(),
    };
    let prefix = if ty == Type::String { unknown.prefix.clone() } else { SmolStr::default() };
    Ok(Unknown { ty, bounds, prefix, ..*unknown }.into())
}

/// Converts the elements of a known collection, and finds the one type that they then have.
fn convert_elements(
    value: &Value,
    element: &Type,
    to: &Type,
    step: impl Fn(usize) -> Step,
) -> Result<(Type, Vec<Value>)> {
    let children = value.children().enumerate();
    let items = children.map(|(i, child)| convert(child, element).map_err(|e| e.under(step(i))));
    let items = items.collect::<Result<Vec<_>>>()?;
    if items.is_empty() {
        return Ok((convert_type(&value.ty(), to, value.is_loose())?.element(), items));
    } else if !element.has_any() {
        return Ok((element.without_optionals(), items));
    }
    let (mut unified, mut items) = unify(&items)?;
    if unified.has_any() && !to.is_set() {
        // Elements that kept their own types under an `any` may now have a common one.
        (unified, items) = unify(&items)?;
    }
    if items.iter().any(Value::is_loose) {
        return Ok((unified, items));
    }
    // A literal null stops the unification of collections. The peers then refuse a list or a set,
    // and accept a map whose other elements agree.
    let mut types = items.iter().map(Value::ty).filter(|ty| *ty != Type::Any);
    let Some(first) = types.next() else { return Ok((unified, items)) };
    let refused = unified == Type::Any && !to.is_mapping();
    if refused || types.any(|ty| ty != first) {
        return Err(no_common_type());
    }
    let items = items.iter().map(|item| convert(item, &first)).collect::<Result<_>>()?;
    Ok((first, items))
}

fn convert_object(fields: &Fields, object: &ObjectType) -> Result<Value> {
    let attributes = object.attributes().iter().map(|attribute| {
        let name = &attribute.name;
        let converted = match (fields.get(name), &attribute.default) {
            (None, _) if !attribute.optional => {
                return Err(missing_attribute(name, fields.keys(), object));
            }
            (None, None) => Ok(Value::null(attribute.ty.without_optionals())),
            (None, Some(default)) => convert(default, &attribute.ty),
            (Some(given), None) => convert(given, &attribute.ty),
            (Some(given), Some(default)) => convert_defaulted(given, default, &attribute.ty),
        };
        Ok((name.clone(), converted.map_err(under(Step::Attribute(name.clone())))?))
    });
    Ok(Value::object_from(attributes.collect::<Result<Vec<_>>>()?, object.provenance))
}

/// Converts an attribute that takes a default if it is null.
fn convert_defaulted(given: &Value, default: &Value, to: &Type) -> Result<Value> {
    if given.is_null() {
        return convert(default, to);
    }
    let converted = convert(given, to)?;
    Ok(converted.refine(|unknown| {
        if !unknown.not_null {
            let ty = unknown.ty.join(&convert(default, to).map_or(Type::Any, |value| value.ty()));
            let not_null = default.is_not_null();
            *unknown = Unknown { at_apply: unknown.at_apply, not_null, ..Unknown::new(ty) };
        }
    }))
}

/// The type that converting a value of type `from` gives, unless that can never work. If `loose`,
/// `from` only approximates the real type.
pub(crate) fn convert_type(from: &Type, to: &Type, loose: bool) -> Result<Type> {
    match (from, to) {
        (_, Type::Any) => Ok(from.clone()),
        (Type::Any, _) => Ok(to.without_optionals()),
        _ if from == to => Ok(to.without_optionals()),
        (Type::String, Type::Number | Type::Bool) | (Type::Number | Type::Bool, Type::String) => {
            Ok(to.clone())
        }
        (
            Type::List(_) | Type::Set(_) | Type::Tuple(_) | Type::Seq(_),
            Type::List(_) | Type::Set(_),
        )
        | (Type::Map(_) | Type::Object(_) | Type::Record(_), Type::Map(_)) => {
            convert_collection_type(from, to, loose)
        }
        (Type::Tuple(given), Type::Tuple(wanted)) if given.len() == wanted.len() => {
            let pairs = given.iter().zip(wanted.iter()).enumerate();
            let types =
                pairs.map(|(i, (a, b))| convert_type(a, b, loose).map_err(under(Step::Index(i))));
            Ok(Type::tuple(types.collect::<Result<Vec<_>>>()?))
        }
        (Type::Seq(_), Type::Tuple(_)) | (Type::Record(_), Type::Object(_)) => {
            Ok(to.without_optionals())
        }
        (Type::Object(_) | Type::Map(_), Type::Object(object)) => {
            convert_object_type(from, to, object, loose).map_err(|e| e.against(object.provenance))
        }
        _ => Err(mismatch(from, to)),
    }
}

fn convert_collection_type(from: &Type, to: &Type, loose: bool) -> Result<Type> {
    let wanted = to.element();
    let step = |index: usize| match from {
        Type::Tuple(_) => Step::Index(index),
        Type::Object(object) => Step::Key(object.attributes()[index].name.clone()),
        _ => Step::Each,
    };
    let children = from.children().enumerate();
    let types =
        children.map(|(i, ty)| convert_type(ty, &wanted, loose).map_err(|e| e.under(step(i))));
    // An inferred element type says nothing about an empty collection.
    let inferred = matches!(from, Type::Seq(_) | Type::Record(_)) || (loose && from.is_set());
    let types = match types.collect::<Result<Vec<_>>>() {
        Err(error) if !inferred => return Err(error),
        Ok(types) if wanted.has_any() && !types.is_empty() => types,
        _ => return Ok(to.without_optionals()),
    };
    let element = unify_types(types.iter().cloned(), loose).ok_or_else(no_common_type)?;
    if !loose && element == Type::Any && !to.is_mapping() && types.iter().any(|ty| *ty != element) {
        return Err(no_common_type());
    }
    Ok(match to {
        Type::List(_) if inferred => Type::seq(element),
        Type::Map(_) if inferred => Type::record(element),
        _ => to.map_children(|_| element.clone()),
    })
}

fn convert_object_type(from: &Type, to: &Type, object: &ObjectType, loose: bool) -> Result<Type> {
    let attributes = object.attributes().iter().map(|attribute| {
        let Attribute { name, ty: wanted, optional, default } = attribute;
        let given = match from {
            Type::Object(given) => given.get(name).map(|attribute| &attribute.ty),
            // A map may lack the key, so its element type does not matter to an optional attribute.
            _ => from.uniform_element().filter(|_| !optional),
        };
        let converted = match given {
            Some(given) => {
                convert_type(given, wanted, loose).map_err(under(Step::Attribute(name.clone())))?
            }
            None if *optional => wanted.without_optionals(),
            None => {
                let names = from.as_object().into_iter().flat_map(ObjectType::names);
                return Err(missing_attribute(name, names, object));
            }
        };
        let ty = if default.is_some() { wanted.without_optionals() } else { converted };
        Ok(Attribute::required(name.clone(), ty))
    });
    let attributes = attributes.collect::<Result<Vec<_>>>()?;
    Ok(if to.has_any() {
        Type::object_from(attributes, object.provenance.either(from.provenance()))
    } else {
        to.without_optionals()
    })
}

fn under(step: Step) -> impl FnOnce(Error) -> Error {
    |error| error.under(step)
}

fn mismatch(from: &Type, to: &Type) -> Error {
    let message = match (from, to) {
        (Type::Tuple(given), Type::Tuple(wanted)) => {
            format!("a tuple of length {} is required, not {}", wanted.len(), given.len())
        }
        _ => format!("{} is required, not {}", to.with_article(), from.with_article()),
    };
    Error::mistyped(message).against(to.provenance())
}

fn missing_attribute<'a>(
    name: &SmolStr,
    given: impl Iterator<Item = &'a SmolStr>,
    object: &ObjectType,
) -> Error {
    let extra = given.filter(|name| object.get(name).is_none()).cloned().collect();
    let kind = ErrorKind::RequiredAttribute { name: name.clone(), extra };
    Error::new(kind, format!("attribute {name:?} is required"))
}
