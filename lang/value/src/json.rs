//! Values and types as JSON.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use crate::{Attribute, Error, Number, Provenance, Result, Type, Value, View, limits};

impl Value {
    /// The text that `jsonencode` gives. It ignores marks, and fails on unknowns and infinities.
    pub fn to_json(&self) -> Result<String> {
        let mut out = String::new();
        write_value(self, &mut out)?;
        Ok(out)
    }

    /// The value that `jsondecode` gives: tuples and objects, with every digit of a number.
    pub fn from_json(text: &str) -> Result<Self> {
        decode(serde_json::from_str(text).map_err(malformed)?, 0)
    }
}

fn write_value(value: &Value, out: &mut String) -> Result<()> {
    match value.view() {
        View::Unknown(_) => return Err(Error::invalid("an unknown value has no JSON form")),
        View::Number(number) if number.is_infinite() => {
            return Err(Error::invalid("infinity has no JSON form"));
        }
        View::Null => out.push_str("null"),
        View::Bool(truth) => out.push_str(if truth { "true" } else { "false" }),
        View::Number(number) => out.push_str(&number.to_string()),
        View::String(text) => write_string(text, out),
        _ => {
            let fields = value.as_fields();
            out.push(if fields.is_some() { '{' } else { '[' });
            for (index, child) in value.children().enumerate() {
                out.extend((index > 0).then_some(','));
                if let Some(fields) = fields {
                    write_string(&fields[index].0, out);
                    out.push(':');
                }
                write_value(child, out)?;
            }
            out.push(if fields.is_some() { '}' } else { ']' });
        }
    }
    limits::check_string(out.len())
}

/// Go also escapes what is unsafe in HTML.
fn write_string(text: &str, out: &mut String) {
    for c in Json::from(text).to_string().chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                out.push_str(&format!("\\u{:04x}", u32::from(c)));
            }
            _ => out.push(c),
        }
    }
}

/// Decodes one level at a time, since only raw text keeps all of a number's digits.
fn decode(raw: &RawValue, depth: usize) -> Result<Value> {
    limits::check_depth(depth)?;
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(malformed)?;
            limits::check_weight(items.len())?;
            let items = items.into_iter().map(|item| decode(item, depth + 1));
            Value::tuple(items.collect::<Result<Vec<_>>>()?)
        }
        Some(b'{') => decode_object(text, depth)?,
        Some(b'"') => decode_string(text)?.into(),
        Some(b'n') => Value::NULL,
        Some(b't' | b'f') => (text == "true").into(),
        _ => Number::parse(text)?.into(),
    })
}

/// As in Go, half a surrogate pair becomes U+FFFD.
fn decode_string(text: &str) -> Result<String> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").expect("it is valid")
    });
    let repair =
        |found: &Captures<'_>| found.get(1).map_or("\u{fffd}", |kept| kept.as_str()).to_owned();
    let repaired = |_| serde_json::from_str(&ESCAPE.replace_all(text, repair));
    serde_json::from_str(text).or_else(repaired).map_err(malformed)
}

/// As in the peers, a key may be repeated only with values of one type.
fn decode_object(text: &str, depth: usize) -> Result<Value> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let members = serde::Deserializer::deserialize_map(&mut reader, Members).map_err(malformed)?;
    let entries = members.into_iter().map(|(key, raw)| Ok((key, decode(raw, depth + 1)?)));
    let entries = entries.collect::<Result<Vec<_>>>()?;
    let object = Value::object(entries.iter().map(|(key, value)| (key, value.clone())));
    let conflict = object.as_fields().filter(|kept| kept.len() < entries.len()).and_then(|kept| {
        entries
            .iter()
            .find(|(key, value)| kept.get(key).is_some_and(|last| last.ty() != value.ty()))
    });
    match conflict {
        Some((key, _)) => Err(Error::invalid(format!("the JSON repeats the key {key:?}"))),
        None => Ok(object),
    }
}

/// Collects an object's members in order, repeats included.
struct Members;

impl<'de> serde::de::Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn malformed(error: serde_json::Error) -> Error {
    Error::invalid(format!("invalid JSON: {error}"))
}

impl Type {
    /// The form that provider schemas use: `"string"`, `["list", "number"]`.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Any | Self::Seq(_) | Self::Record(_) => json!("dynamic"),
            Self::Bool | Self::Number | Self::String => json!(self.keyword()),
            Self::List(element) | Self::Set(element) | Self::Map(element) => {
                json!([self.keyword(), element.to_json()])
            }
            Self::Tuple(types) => {
                json!(["tuple", Json::from_iter(types.iter().map(Self::to_json))])
            }
            Self::Object(object) => {
                let attributes = object.attributes().iter();
                let types = attributes.clone().map(|a| (a.name.as_str(), a.ty.to_json()));
                let optional: Vec<_> = attributes.filter(|a| a.optional).map(|a| &a.name).collect();
                let optional = (!optional.is_empty()).then(|| json!(optional));
                [json!("object"), types.collect()].into_iter().chain(optional).collect()
            }
        }
    }

    /// Reads that form. Its object types count as declared.
    pub fn from_json(json: &Json) -> Option<Self> {
        let Some(parts) = json.as_array() else {
            let primitives = [Self::Bool, Self::Number, Self::String];
            let primitive = primitives.into_iter().find(|ty| json == ty.keyword());
            return primitive.or((json == "dynamic").then_some(Self::Any));
        };
        let inner = parts.get(1)?;
        Some(match parts[0].as_str()? {
            "list" => Self::list(Self::from_json(inner)?),
            "set" => Self::set(Self::from_json(inner)?),
            "map" => Self::map(Self::from_json(inner)?),
            "tuple" => Self::tuple(
                inner.as_array()?.iter().map(Self::from_json).collect::<Option<Vec<_>>>()?,
            ),
            "object" => {
                let optional = parts.get(2).and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
                let attributes = inner.as_object()?.iter().map(|(name, ty)| {
                    let optional = optional.iter().any(|other| other == name);
                    Some(Attribute { optional, ..Attribute::required(name, Self::from_json(ty)?) })
                });
                let provenance = Provenance { origin: None, declared: true };
                Self::object_from(attributes.collect::<Option<Vec<_>>>()?, provenance)
            }
            _ => return None,
        })
    }
}
