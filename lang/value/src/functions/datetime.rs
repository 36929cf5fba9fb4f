//! Functions on RFC 3339 timestamps.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::signature::string;
use super::{Call, Function, Kind, Purity};
use crate::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("timestamp", "Gives the time of the apply, in UTC.", &[], Kind::String, now)
        .purity(Purity::AtApply),
    Function::new("plantimestamp", "Gives the time of the plan, in UTC.", &[], Kind::String, now)
        .purity(Purity::AtPlan),
    Function::new(
        "timeadd",
        "Adds a duration such as \"1h30m\" to a timestamp.",
        &[string("timestamp"), string("duration")],
        Kind::String,
        timeadd,
    ),
    Function::new(
        "timecmp",
        "Gives -1, 0 or 1 as the first timestamp is before, at or after the second.",
        &[string("a"), string("b")],
        Kind::Number,
        |call| {
            let (a, b) = (Moment::lenient(call, 0)?, Moment::lenient(call, 1)?);
            let zones = SignedDuration::from_mins((a.offset - b.offset).into());
            Ok((a.local.duration_since(b.local).cmp(&zones) as i64).into())
        },
    ),
    Function::new(
        "formatdate",
        "Writes a timestamp in a format such as \"YYYY-MM-DD hh:mm\".",
        &[string("format"), string("timestamp")],
        Kind::String,
        formatdate,
    ),
];

/// A clock's reading, and how many minutes it is ahead of UTC.
pub(super) struct Moment {
    pub(super) local: DateTime,
    pub(super) offset: i32,
}

impl Moment {
    /// `timecmp` alone also takes a one-digit hour, a decimal comma and an offset of 24 hours.
    fn lenient(call: &Call<'_>, index: usize) -> Result<Self> {
        let mut text = call.str(index).replace(',', ".");
        if text.get(10..13).is_some_and(|hour| has_shape(hour, "T0:")) {
            text.insert(11, '0');
        }
        Self::parse(&text).map_or_else(|| Self::argument(call, index), Ok)
    }

    fn argument(call: &Call<'_>, index: usize) -> Result<Self> {
        Self::parse(call.str(index)).filter(|moment| moment.offset.abs() < 24 * 60).ok_or_else(
            || {
                let example = "2024-01-31T12:00:00Z";
                let message =
                    format!("{:?} is not a timestamp such as {example:?}", call.str(index));
                Error::invalid(message).at(index)
            },
        )
    }

    fn parse(text: &str) -> Option<Self> {
        let (local, offset) = split_zone(text)?;
        let (whole, fraction) = local.split_once('.').unwrap_or((local, "0"));
        let is_fraction = !fraction.is_empty() && fraction.bytes().all(|b| b.is_ascii_digit());
        // The library accepts more forms than the peers, and leap seconds.
        if !has_shape(whole, "0000-00-00T00:00:00") || whole.ends_with("60") || !is_fraction {
            return None;
        }
        Some(Self { local: format!("{whole}.{fraction:.9}").parse().ok()?, offset })
    }

    fn zone(&self, separator: &str) -> String {
        let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs());
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }

    /// The text for a run of one letter in a `formatdate` format.
    fn field(&self, run: &str) -> Option<String> {
        let directive = match run {
            "YYYY" => "%Y",
            "YY" => return Some(format!("{:02}", self.local.year() % 100)),
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "Z" if self.offset == 0 => "Z",
            "ZZZ" if self.offset == 0 => "UTC",
            "Z" | "ZZZZZ" => return Some(self.zone(":")),
            "ZZZ" | "ZZZZ" => return Some(self.zone("")),
            _ => return None,
        };
        Some(self.local.strftime(directive).to_string())
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = self.field("Z").unwrap_or_default();
        write!(f, "{}{zone}", self.local.strftime("%Y-%m-%dT%H:%M:%S"))
    }
}

/// Splits off a final `Z` or `+05:30`, as minutes.
pub(super) fn split_zone(text: &str) -> Option<(&str, i32)> {
    if let Some(local) = text.strip_suffix('Z') {
        return Some((local, 0));
    }
    let (local, zone) = text.split_at_checked(text.len().checked_sub(6)?)?;
    let digits = zone.strip_prefix(['+', '-']).filter(|digits| has_shape(digits, "00:00"))?;
    let (hours, minutes): (i32, i32) = (digits[..2].parse().ok()?, digits[3..].parse().ok()?);
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    (hours <= 24 && minutes < 60).then_some((local, sign * (hours * 60 + minutes)))
}

/// Whether the text is `shape`, with any digit for each of its zeros.
fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|b| if b.is_ascii_digit() { b'0' } else { b }).eq(shape.bytes())
}

fn now(_: &Call<'_>) -> Result<Value> {
    let local = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now());
    Ok(Moment { local, offset: 0 }.to_string().into())
}

fn timeadd(call: &Call<'_>) -> Result<Value> {
    let moment = Moment::argument(call, 0)?;
    let nanoseconds = parse_duration(call.str(1)).ok_or_else(|| {
        let message = "is not a duration such as \"1h30m\"; the units are h, m, s, ms, us and ns";
        Error::invalid(format!("{:?} {message}", call.str(1))).at(1)
    })?;
    let local = moment.local.checked_add(SignedDuration::from_nanos(nanoseconds));
    let local = local.map_err(|_| Error::invalid("the result is after the year 9999"))?;
    Ok(Moment { local, ..moment }.to_string().into())
}

/// Go's duration syntax, in nanoseconds.
fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0i64;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !in_number(c))?);
        let (unit, tail) = tail.split_at(tail.find(in_number).unwrap_or(tail.len()));
        let unit: i64 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        number.parse::<f64>().ok()?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let whole = format!("0{whole}").parse::<i64>().ok()?.checked_mul(unit)?;
        let scale = unit as f64 / 10f64.powi(fraction.len() as i32);
        let fraction = format!("0{fraction}").parse::<f64>().ok()? * scale;
        total = total.checked_add(whole)?.checked_add(fraction as i64)?;
        if tail.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
        rest = tail;
    }
}

fn formatdate(call: &Call<'_>) -> Result<Value> {
    let (moment, mut rest) = (Moment::argument(call, 1)?, call.str(0));
    let (mut out, mut quoted) = (String::new(), false);
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if rest.starts_with("''") {
            out.push(c);
            length = 2;
        } else if c == '\'' {
            quoted = !quoted;
        } else if c.is_ascii_alphabetic() && !quoted {
            length = rest.len() - rest.trim_start_matches(c).len();
            let run = &rest[..length];
            out += &moment.field(run).ok_or_else(|| {
                Error::invalid(format!("{run:?} is no date field; put other letters in 'quotes'"))
                    .at(0)
            })?;
        } else {
            out.push(c);
        }
        rest = &rest[length..];
    }
    if quoted {
        return Err(Error::invalid("a quote in the format is never closed").at(0));
    }
    Ok(out.into())
}
