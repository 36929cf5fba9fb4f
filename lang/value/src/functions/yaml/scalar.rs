//! Decides what a YAML scalar means. The peers mix YAML 1.1's booleans with 1.2's numbers.

use granit_parser::ScalarStyle;
use jiff::civil::DateTime;

use crate::functions::datetime::{Moment, split_zone};
use crate::functions::encoding::from_base64;
use crate::{Error, Number, Result, Type, Value};

pub(super) fn resolve(text: &str, style: ScalarStyle, tag: &str) -> Result<Value> {
    let quoted =
        matches!(style, ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. });
    let unfit = || Error::invalid(format!("{text:?} is not a !!{tag}"));
    match tag {
        "str" => return Ok(text.into()),
        "binary" => return from_base64(text).map(|_| text.into()),
        "" | "bool" | "int" | "float" | "null" | "timestamp" if quoted => return Ok(text.into()),
        "" | "bool" | "int" | "float" | "null" | "timestamp" => {}
        _ => return Err(Error::invalid(format!("the tag !!{tag} is not supported"))),
    }
    Ok(match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            false.into()
        }
        "" if !matches!(style, ScalarStyle::Plain { .. }) => Value::null(Type::String),
        "" | "~" | "null" | "Null" | "NULL" => Value::NULL,
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::infinite(false).into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::infinite(true).into(),
        ".nan" | ".NaN" | ".NAN" => return Err(Error::invalid("NaN is not supported")),
        _ => match (number(text)?, timestamp(text), tag) {
            (Some(number), ..) => number.into(),
            (_, Some(moment), "" | "timestamp") => moment.to_string().into(),
            (.., "") => text.into(),
            (.., "null") => Value::NULL,
            (.., "int" | "float") => number(&text.replace('_', ""))?.ok_or_else(unfit)?.into(),
            _ => return Err(unfit()),
        },
    })
}

fn number(text: &str) -> Result<Option<Number>> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        let digits = text.strip_prefix(prefix).filter(|digits| !digits.is_empty());
        if let Some(digits) = digits.filter(|digits| digits.chars().all(|c| c.is_digit(radix))) {
            let too_large = |_| Error::invalid(format!("{text} does not fit in 64 bits"));
            let value = u64::from_str_radix(digits, radix).map_err(too_large)?;
            return Number::from_integer(value.into()).map(Some);
        }
    }
    if !text.bytes().all(|b| b.is_ascii_digit() || b"+-.eE".contains(&b)) {
        return Ok(None);
    }
    match Number::parse(text) {
        Err(error) if error.is_limit() => Err(error),
        parsed => Ok(parsed.ok()),
    }
}

/// `2001-12-14`, `2001-12-14 21:59:43` or `2001-12-14T21:59:43-05:00`, with short fields allowed.
fn timestamp(text: &str) -> Option<Moment> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let (date, time, offset) = match text.split_once(['T', 't']) {
        Some((date, zoned)) => split_zone(zoned).map(|(time, offset)| (date, time, offset))?,
        None => {
            text.split_once(' ').map_or((text, "0:0:0", 0), |(date, time)| (date, time.trim(), 0))
        }
    };
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let field = |text: &str| text.parse::<i8>().ok().filter(|_| text.len() <= 2 && is_digits(text));
    let fields = date.get(5..)?.split('-').chain(time.split(':')).map(field);
    let [month, day, hour, minute, second] = fields.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let year = date[..4].parse().ok().filter(|_| is_digits(&date[..4]) && is_digits(fraction))?;
    Some(Moment { local: DateTime::new(year, month, day, hour, minute, second, 0).ok()?, offset })
}
