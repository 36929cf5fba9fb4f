//! `csvdecode`. The peers refuse stray quotes, which CSV libraries let through.

use std::collections::HashSet;

use super::signature::string;
use super::{Call, Function, Kind};
use crate::{Error, Result, Type, Value, limits};

pub(super) const FUNCTIONS: &[Function] = &[Function::new(
    "csvdecode",
    "Reads CSV with a header line into a list of objects.",
    &[string("str")],
    Kind::LIST,
    |call| decode(call).map_err(|error| error.at(0)),
)];

fn decode(call: &Call<'_>) -> Result<Value> {
    let text = call.str(0).replace("\r\n", "\n");
    let mut rest = text.strip_suffix('\r').unwrap_or(&text);
    let header = record(&mut rest)?.ok_or_else(|| Error::invalid("the CSV has no header line"))?;
    let mut seen = HashSet::new();
    if let Some(name) = header.iter().find(|name| !seen.insert(*name)) {
        return Err(Error::invalid(format!("the CSV has two columns named {name:?}")));
    }
    let mut rows = Vec::new();
    while let Some(fields) = record(&mut rest)? {
        let (row, found, wanted) = (rows.len() + 1, fields.len(), header.len());
        if found != wanted {
            return Err(Error::invalid(format!(
                "row {row} has {found} fields instead of {wanted}"
            )));
        }
        limits::check_weight(row * wanted)?;
        rows.push(Value::object(header.iter().zip(fields.into_iter().map(Value::from))));
    }
    let names = Value::object(header.iter().map(|name| (name, Value::null(Type::String))));
    Ok(Value::list(names.ty(), rows))
}

/// Reads the next line that is not empty.
fn record(rest: &mut &str) -> Result<Option<Vec<String>>> {
    *rest = rest.trim_start_matches('\n');
    if rest.is_empty() {
        return Ok(None);
    }
    let mut fields = Vec::new();
    loop {
        fields.push(field(rest)?);
        match rest.strip_prefix(',') {
            Some(tail) => *rest = tail,
            None if rest.is_empty() || rest.starts_with('\n') => return Ok(Some(fields)),
            None => return Err(Error::invalid("the CSV has a quote in the middle of a field")),
        }
    }
}

fn field(rest: &mut &str) -> Result<String> {
    let mut pieces = Vec::new();
    while let Some(quoted) = rest.strip_prefix('"') {
        let unclosed = || Error::invalid("the CSV has a quote that is never closed");
        let (piece, tail) = quoted.split_once('"').ok_or_else(unclosed)?;
        pieces.push(piece);
        *rest = tail;
    }
    if pieces.is_empty() {
        let (piece, tail) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
        pieces.push(piece);
        *rest = tail;
    }
    Ok(pieces.join("\""))
}
