//! The built-in provider's functions that write values in the language's own syntax.

use smol_str::SmolStr;
use subsoil_syntax::format::quoted;
use subsoil_syntax::lexer::is_identifier;

use super::signature::param;
use super::strings::graphemes;
use super::{Function, Kind};
use crate::{Error, Result, Value, View, limits};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "provider::terraform::encode_expr",
        "Writes a value as an expression.",
        &[param("value", Kind::Any).or_null()],
        Kind::String,
        |call| expression(&call[0], 0).map(Value::from),
    ),
    Function::new(
        "provider::terraform::encode_tfvars",
        "Writes an object as the text of a .tfvars file.",
        &[param("value", Kind::Mapping)],
        Kind::String,
        |call| {
            let entries = call[0].as_fields().map_or(&[][..], |fields| fields);
            match entries.iter().find(|(key, _)| !is_identifier(key)) {
                Some((key, _)) => Err(Error::invalid(format!("{key:?} is no variable name")).at(0)),
                None => assignments(entries, 0).map(Value::from),
            }
        },
    ),
];

fn expression(value: &Value, indent: usize) -> Result<String> {
    let text = match value.view() {
        View::Null => "null".to_owned(),
        View::String(text) => quoted(text),
        View::Map(fields) | View::Object(fields) if fields.is_empty() => "{}".to_owned(),
        View::Map(fields) | View::Object(fields) => {
            format!("{{\n{}{:indent$}}}", assignments(fields, indent + 2)?, "")
        }
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            let items = items.iter().map(|item| expression(item, indent));
            format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(", "))
        }
        _ => value.to_string(),
    };
    limits::check_string(text.len()).map(|()| text)
}

/// One line for each entry. Neighbours that fit on a line align their equals signs.
fn assignments(entries: &[(SmolStr, Value)], indent: usize) -> Result<String> {
    let lines = entries.iter().map(|(key, value)| {
        Ok((
            if is_identifier(key) { key.to_string() } else { quoted(key) },
            expression(value, indent)?,
        ))
    });
    let lines = lines.collect::<Result<Vec<_>>>()?;
    let mut out = String::new();
    for group in lines.chunk_by(|a, b| !a.1.contains('\n') && !b.1.contains('\n')) {
        let width = group.iter().map(|(key, _)| graphemes(key).count()).max().unwrap_or(0);
        for (key, text) in group {
            let padding = " ".repeat(width - graphemes(key).count());
            out.extend([&" ".repeat(indent), key, &padding, " = ", text, "\n"]);
            limits::check_string(out.len())?;
        }
    }
    Ok(out)
}
