//! YAML, as the peers read and write it.

mod decode;
mod encode;
mod scalar;

use super::signature::{param, string};
use super::{Function, Kind};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "yamldecode",
        "Reads one YAML document into a value.",
        &[string("str")],
        Kind::Any,
        |call| decode::document(call.str(0)).map_err(|error| error.at(0)),
    ),
    Function::new(
        "yamlencode",
        "Writes a value as block-style YAML.",
        &[param("value", Kind::Any).or_null()],
        Kind::String,
        |call| encode::document(&call[0]).map(Into::into),
    ),
];
