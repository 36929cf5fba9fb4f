//! Reads the parts of a value: by attribute, by index, or all in turn.

use smol_str::SmolStr;

use crate::operators::operand;
use crate::{Error, ErrorKind, Marks, Result, Type, Unknown, Value, View};

/// `value.name`
pub fn attribute(value: &Value, name: &str) -> Result<Value> {
    if value.is_null() {
        return Err(Error::new(ErrorKind::Null, "this value is null, so it has no attributes"));
    } else if value.as_fields().is_some() {
        return field(value, name, Marks::NONE);
    }
    let ty = value.ty();
    if ty == Type::Any || ty.is_mapping() {
        return field(value, name, Marks::NONE);
    }
    let advice = match ty.element().as_object() {
        Some(object) if object.get(name).is_some() => {
            format!("; pick an element with [0], or read them all with [*].{name}")
        }
        _ => String::new(),
    };
    let message = format!("{} has no attributes{advice}", ty.with_article());
    Err(Error::new(ErrorKind::NotIndexable, message))
}

/// `collection[key]`. An error's `argument` is 1 if the key is unfit for this kind of collection.
pub fn index(collection: &Value, key: &Value) -> Result<Value> {
    if collection.is_null() {
        return Err(Error::new(ErrorKind::Null, "this value is null, so it has no elements"));
    } else if key.is_null() {
        return Err(Error::new(ErrorKind::Null, "a key cannot be null").at(1));
    }
    let key_type = match collection.view() {
        View::Map(_) | View::Object(_) => Type::String,
        View::List(_) | View::Tuple(_) => Type::Number,
        _ => match collection.ty() {
            Type::Any => return Ok(pick_unknown(collection, key)),
            ty if ty.is_mapping() => Type::String,
            ty if ty.is_sequence() => Type::Number,
            ty => {
                let advice = if ty.is_set() { "; convert it with tolist, or use for" } else { "" };
                let message = format!("{} cannot be indexed{advice}", ty.with_article());
                return Err(Error::new(ErrorKind::NotIndexable, message));
            }
        },
    };
    let key = operand(key, &key_type, 1)?;
    let element = match key.view() {
        View::String(name) => field(collection, name, key.marks())?,
        View::Number(_) => item(collection, &key)?,
        _ => pick_unknown(collection, &key),
    };
    Ok(element.with_marks(key.marks()))
}

/// The keys and values that `for` visits, without the collection's own marks. `None` if they are
/// not known: see [`any_element`].
pub fn entries(collection: &Value) -> Result<Option<Vec<(Value, Value)>>> {
    Ok(Some(match collection.view() {
        View::List(items) | View::Tuple(items) => {
            items.iter().enumerate().map(|(index, item)| (index.into(), item.clone())).collect()
        }
        View::Set(_) if !collection.has_known_entries() => return Ok(None),
        View::Set(items) => items.iter().map(|item| (item.clone(), item.clone())).collect(),
        View::Map(fields) | View::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone().into(), value.clone())).collect()
        }
        View::Unknown(unknown) if !unknown.ty.is_primitive() => return Ok(None),
        View::Null => {
            return Err(Error::new(ErrorKind::Null, "a collection is required, not null"));
        }
        _ => {
            let given = collection.ty().with_article();
            return Err(Error::mistyped(format!("a collection is required, not {given}")));
        }
    }))
}

/// An unknown key and value that stand for every entry, without the collection's own marks.
pub fn any_element(collection: &Value) -> (Value, Value) {
    let (ty, collection) = (collection.ty(), collection.clone().unmarked());
    let element = collection.unknown_part(ty.element());
    let key = match ty {
        Type::Set(_) => return (element.clone(), element),
        Type::Any => return (collection.unknown_part(ty), element),
        _ if ty.is_mapping() => Type::String,
        _ => Type::Number,
    };
    (Unknown::result(key, [&collection]).into(), element)
}

fn pick_unknown(collection: &Value, key: &Value) -> Value {
    let unknown = Unknown::result(collection.ty().element(), [collection, key]);
    let picked = Value::from(Unknown { not_null: false, ..unknown }).loosen(collection.is_loose());
    picked.with_marks(collection.marks() | key.marks())
}

fn field(value: &Value, name: &str, key_marks: Marks) -> Result<Value> {
    let found = match (value.as_fields(), value.as_unknown().map(|unknown| &unknown.ty)) {
        (Some(fields), _) => fields.get(name).map(|field| field.clone().with_marks(value.marks())),
        (_, Some(Type::Object(object))) => {
            object.get(name).map(|attribute| value.unknown_part(attribute.ty.clone()))
        }
        _ => Some(value.unknown_part(value.ty().element())),
    };
    found.ok_or_else(|| missing_field(value, name, key_marks))
}

fn missing_field(value: &Value, name: &str, key_marks: Marks) -> Error {
    let (ty, provenance) = (value.ty(), value.provenance());
    let available = match (value.as_fields(), ty.as_object()) {
        _ if !value.marks().is_empty() && !provenance.declared => Vec::new(),
        (_, Some(object)) => object.names().cloned().collect(),
        (fields, None) => fields.into_iter().flat_map(|fields| fields.keys()).cloned().collect(),
    };
    let (name, shown) = if key_marks.is_empty() {
        (SmolStr::new(name), format!("{name:?}"))
    } else {
        (SmolStr::default(), "of that name".to_owned())
    };
    let error = if ty.as_object().is_some() {
        let message = format!("this object has no attribute {shown}");
        Error::new(ErrorKind::MissingAttribute { name, available }, message)
    } else {
        Error::new(
            ErrorKind::MissingKey { name, available },
            format!("this map has no key {shown}"),
        )
    };
    error.against(provenance)
}

fn item(sequence: &Value, key: &Value) -> Result<Value> {
    let out_of_range = |why: &str| Error::new(ErrorKind::OutOfRange, why);
    let number = key.as_number().filter(|number| number.is_integer());
    let number = number.ok_or_else(|| out_of_range("an index must be a whole number"))?;
    if number.has_minus() && !number.is_zero() {
        return Err(out_of_range("an index cannot be negative"));
    }
    let position = number.to_i64().map_or(usize::MAX, |position| position as usize);
    let found = match (sequence.as_items(), sequence.as_unknown().map(|unknown| &unknown.ty)) {
        (Some(items), _) => {
            items.get(position).map(|item| item.clone().with_marks(sequence.marks()))
        }
        (_, Some(Type::Tuple(types))) => {
            types.get(position).map(|ty| sequence.unknown_part(ty.clone()))
        }
        _ => Some(sequence.unknown_part(sequence.ty().element())),
    };
    found.ok_or_else(|| {
        let kind = sequence.ty().keyword();
        out_of_range(&match sequence.bounds().max.filter(|_| sequence.marks().is_empty()) {
            Some(0) => format!("this {kind} is empty"),
            Some(length) => format!("the last index of this {kind} is {}", length - 1),
            None => format!("the index is beyond the end of this {kind}"),
        })
    })
}
