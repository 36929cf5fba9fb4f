//! Functions on numbers.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::signature::{number, param};
use super::{Call, Function, Kind, Param};
use crate::{Error, Number, Result, Type, Value, limits};

const ONE: &[Param] = &[number("num")];
const SEVERAL: &[Param] = &[number("first"), number("others").repeated()];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("abs", "Drops a number's sign.", ONE, Kind::Number, |call| {
        let number = call.number(0);
        Ok(if number.has_minus() { number.negate() } else { number }.into())
    }),
    Function::new("ceil", "Rounds up to a whole number.", ONE, Kind::Number, |call| {
        call.number(0).to_whole(true).map(Value::from)
    }),
    Function::new("floor", "Rounds down to a whole number.", ONE, Kind::Number, |call| {
        call.number(0).to_whole(false).map(Value::from)
    }),
    Function::new(
        "signum",
        "Gives -1, 0 or 1 for a whole number's sign.",
        ONE,
        Kind::Number,
        |call| Ok(call.int(0)?.signum().into()),
    ),
    Function::new("min", "Gives the smallest number.", SEVERAL, Kind::Number, |call| {
        Ok(extreme(call, Ordering::Less))
    }),
    Function::new("max", "Gives the largest number.", SEVERAL, Kind::Number, |call| {
        Ok(extreme(call, Ordering::Greater))
    }),
    Function::new(
        "log",
        "Gives the logarithm of a number in a base.",
        &[number("num"), number("base")],
        Kind::Number,
        // `libm` rounds as Go does, which the system's library does not.
        |call| in_floats(call, |number, base| libm::log(number) / libm::log(base)),
    ),
    Function::new(
        "pow",
        "Raises a number to a power.",
        &[number("num"), number("power")],
        Kind::Number,
        |call| in_floats(call, power),
    ),
    Function::new(
        "parseint",
        "Reads a string as a whole number in a base from 2 to 62.",
        &[param("digits", Kind::Any).or_unknown(), number("base").or_unknown()],
        Kind::Number,
        parseint,
    ),
];

fn extreme(call: &Call<'_>, wanted: Ordering) -> Value {
    let better =
        |best: Number, next: Number| if next.compare(&best) == wanted { next } else { best };
    (1..call.len()).map(|index| call.number(index)).fold(call.number(0), better).into()
}

fn in_floats(call: &Call<'_>, operation: fn(f64, f64) -> f64) -> Result<Value> {
    let float = |index| {
        let number = call.number(index);
        let fits = number.is_infinite() || number.to_f64().is_finite();
        fits.then(|| number.to_f64())
            .ok_or_else(|| Error::invalid("the number is too large").at(index))
    };
    Number::from_f64(operation(float(0)?, float(1)?)).map(Value::from)
}

/// Go multiplies out the whole part of an exponent, which shows in the last digit.
fn power(base: f64, exponent: f64) -> f64 {
    let accurate = base.powf(exponent);
    if exponent.abs() == 0.5 && accurate.is_normal() {
        return if exponent < 0.0 { base.sqrt().recip() } else { base.sqrt() };
    }
    let whole = (exponent.abs() - 0.5).ceil();
    let fraction = exponent.abs() - whole;
    let mut result = if fraction == 0.0 { 1.0 } else { (fraction * libm::log(base)).exp() };
    let (mut square, mut bits) = (base, whole as u64);
    while bits > 0 {
        result *= if bits % 2 == 1 { square } else { 1.0 };
        (square, bits) = (square * square, bits / 2);
    }
    let result = if exponent < 0.0 { result.recip() } else { result };
    if accurate.is_normal() && result.is_normal() { result } else { accurate }
}

fn parseint(call: &Call<'_>) -> Result<Value> {
    if !matches!(call[0].ty(), Type::String | Type::Any) {
        let given = call[0].ty().with_article();
        return Err(Error::mistyped(format!("a string is required, not {given}")).at(0));
    } else if !call.iter().all(Value::is_known) {
        return Ok(call.unknown(Type::Number));
    }
    let (text, base) = (call.str(0), call.int(1)?);
    if !(2..=62).contains(&base) {
        return Err(Error::invalid("the base must be from 2 to 62").at(1));
    }
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    limits::check_exponent(digits.len() * 3 / 10)?;
    // Above base 36, capitals follow the small letters.
    let digit = |c: char| {
        let shift = if base > 36 && c.is_ascii_uppercase() { 26 } else { 0 };
        c.to_digit(36).map(|digit| i64::from(digit) + shift).filter(|&digit| digit < base)
    };
    let value = digits.chars().try_fold(IBig::ZERO, |value, c| Some(value * base + digit(c)?));
    let malformed =
        || Error::invalid(format!("{text:?} is not a whole number in base {base}")).at(0);
    let value = value.filter(|_| !digits.is_empty()).ok_or_else(malformed)?;
    Number::from_integer(if text.starts_with('-') { -value } else { value }).map(Value::from)
}
