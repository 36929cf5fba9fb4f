//! How large a value may grow. Past a limit an operation fails with [`ErrorKind::Limit`].

use crate::{Error, ErrorKind, Result, Value};

/// The most that a value may weigh: one for each element, counted as often as it is shared, and
/// one for each [`BYTES_PER_WEIGHT`] bytes of text. A number of hundreds of digits weighs more.
pub const MAX_WEIGHT: usize = 2_000_000;
pub const BYTES_PER_WEIGHT: usize = 64;
/// The deepest that collections may nest.
pub const MAX_DEPTH: usize = 200;
/// The longest string, in bytes.
pub const MAX_STRING: usize = 64 << 20;
/// The largest power of ten in a number, positive or negative.
pub const MAX_EXPONENT: usize = 10_000;

/// Refuses a value that is too heavy or too deep, in constant time. Constructors do not check, so
/// an evaluator calls this on each collection that it builds.
pub fn check(value: &Value) -> Result<()> {
    check_weight(value.weight())?;
    check_depth(value.depth())
}

pub fn check_weight(weight: usize) -> Result<()> {
    require(weight <= MAX_WEIGHT, || format!("the value would have over {MAX_WEIGHT} elements"))
}

pub fn check_string(bytes: usize) -> Result<()> {
    require(bytes <= MAX_STRING, || format!("the string would be over {} MiB", MAX_STRING >> 20))
}

pub(crate) fn check_depth(depth: usize) -> Result<()> {
    require(depth <= MAX_DEPTH, || format!("the value would nest over {MAX_DEPTH} levels deep"))
}

pub(crate) fn check_exponent(exponent: usize) -> Result<()> {
    require(exponent <= MAX_EXPONENT, || {
        format!("the number would have over {MAX_EXPONENT} digits")
    })
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(ErrorKind::Limit, message())) }
}
