//! `format` and `formatlist`, whose verbs are a subset of Go's.

use dashu_int::ops::UnsignedAbs;

use super::signature::{param, string};
use super::strings::graphemes;
use super::{Call, Function, Kind, Param};
use crate::operators::operand;
use crate::{Error, Number, Result, Template, Type, Unknown, Value, View, limits};

const PARAMS: &[Param] =
    &[string("format"), param("values", Kind::Any).or_null().or_unknown().repeated()];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "format",
        "Fills the verbs of a printf-style format, such as %s and %05d, with values.",
        PARAMS,
        Kind::String,
        |call| format(call.str(0), &call[1..]),
    ),
    Function::new(
        "formatlist",
        "Formats once for each element of the list arguments, which must be equally long.",
        PARAMS,
        Kind::STRINGS,
        formatlist,
    ),
];

fn formatlist(call: &Call<'_>) -> Result<Value> {
    let values = &call[1..];
    let may_be_list = |ty: Type| ty == Type::Any || ty.is_sequence() || ty.is_set();
    let is_list = |value: &Value| !value.is_null() && may_be_list(value.ty());
    let (mut length, mut known) = (None, true);
    for (index, list) in values.iter().enumerate().filter(|(_, value)| is_list(value)) {
        let this = list.bounds().exact();
        if let Some((this, first)) = this.zip(length).filter(|(this, first)| this != first) {
            let message = format!("this list has {this} elements, but an earlier one has {first}");
            return Err(Error::invalid(message).at(index + 1));
        }
        (length, known) = (length.or(this), known && this.is_some() && list.is_known());
    }
    if !known {
        return Ok(call.unknown(Kind::STRINGS.ty()));
    }
    let mut weight = 0;
    let rows = (0..length.unwrap_or(1) as usize).map(|row| {
        let pick = |value: &Value| value.as_items().map_or(value, |items| &items[row]).clone();
        let text = format(call.str(0), &values.iter().map(pick).collect::<Vec<_>>())?;
        weight += text.weight();
        limits::check_weight(weight).map(|()| text)
    });
    Ok(Value::list(Type::String, rows.collect::<Result<Vec<_>>>()?))
}

fn format(mut rest: &str, values: &[Value]) -> Result<Value> {
    let mut out = Template::default();
    let (mut next, mut used) = (1, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        out.push_str(literal)?;
        if let Some(tail) = after.strip_prefix('%') {
            out.push_str("%")?;
            rest = tail;
            continue;
        }
        let unfinished = || Error::invalid("a % must start a verb such as %s, or be doubled").at(0);
        let (verb, tail) = Verb::parse(after).ok_or_else(unfinished)?;
        let position = verb.position.unwrap_or(next);
        let value = values.get(position - 1).ok_or_else(|| {
            let message = format!("the format needs {position} values, but has {}", values.len());
            Error::invalid(message).at(0)
        })?;
        out.push(&verb.apply(value, position)?)?;
        (rest, next, used) = (tail, position + 1, used.max(position));
    }
    if used < values.len() {
        return Err(Error::invalid("no verb of the format uses this value").at(used + 1));
    }
    out.push_str(rest)?;
    Ok(out.finish())
}

/// `%` flags width `.`precision `[`position`]` letter
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    position: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let digits = |text: &'a str| {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = text[..text.len() - rest.len()].bytes().map(|b| usize::from(b - b'0'));
            (
                digits.fold(0usize, |value, digit| value.saturating_mul(10).saturating_add(digit)),
                rest,
            )
        };
        let (flags, rest) = text.split_at(text.find(|c| !"0#-+ ".contains(c))?);
        let (width, rest) = digits(rest);
        let (precision, rest) =
            rest.strip_prefix('.').map(digits).map_or((None, rest), |(n, rest)| (Some(n), rest));
        let (position, rest) = match rest.strip_prefix('[').map(digits) {
            Some((0, _)) => return None,
            Some((position, rest)) => (Some(position), rest.strip_prefix(']')?),
            None => (None, rest),
        };
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
        Some((Self { flags, width, precision, position, letter }, &rest[1..]))
    }

    fn apply(&self, value: &Value, position: usize) -> Result<Value> {
        limits::check_string(self.width.max(self.precision.unwrap_or(0)))?;
        let value = match self.letter {
            'v' => value.clone(),
            't' => operand(value, &Type::Bool, position)?,
            's' | 'q' => operand(value, &Type::String, position)?,
            'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => {
                operand(value, &Type::Number, position)?
            }
            letter => return Err(Error::invalid(format!("there is no verb %{letter}")).at(0)),
        };
        if !value.is_wholly_known() {
            return Ok(Unknown::result(Type::String, [&value]).into());
        }
        self.text(&value).map(Value::from).map_err(|error| error.at(position))
    }

    fn text(&self, value: &Value) -> Result<String> {
        let as_is = !self.flags.contains('#');
        let text = match (self.letter, value.view()) {
            ('t', _) => return value.to_json(),
            ('v', View::String(text)) if as_is => text.to_string(),
            ('v', View::Number(number)) if as_is && number.is_infinite() => number.to_string(),
            ('v', View::Number(number)) if as_is => {
                let sign = if number.has_minus() { "-" } else { "" };
                sign.to_owned() + &number.shortest_digits().general(None)
            }
            ('s' | 'q', View::String(text)) => {
                let kept = self.precision.filter(|&count| count > 0);
                let text =
                    kept.map_or_else(|| text.to_string(), |n| graphemes(text).take(n).collect());
                if self.letter == 'q' { Value::from(text).to_json()? } else { text }
            }
            ('b' | 'd' | 'o' | 'x' | 'X', View::Number(number)) => return self.integer(number),
            ('e' | 'E' | 'f' | 'g' | 'G', View::Number(number)) => return Ok(self.float(number)),
            _ => value.to_json()?,
        };
        let missing = self.width - graphemes(&text).take(self.width).count();
        let padding = if self.flags.contains('0') { "0" } else { " " }.repeat(missing);
        Ok(if self.flags.contains('-') { text + &padding } else { padding + &text })
    }

    fn integer(&self, number: &Number) -> Result<String> {
        let integer = number.to_integer();
        let integer = integer.ok_or_else(|| Error::invalid("a whole number is required"))?;
        let (radix, prefix) = match self.letter {
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'd' => (10, ""),
            _ => (16, "0x"),
        };
        if self.precision == Some(0) && number.is_zero() {
            return Ok(String::new());
        }
        let digits = integer.unsigned_abs().in_radix(radix).to_string();
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let sign = self.sign(number.has_minus() && !number.is_zero());
        let lead = [sign, if self.flags.contains('#') { prefix } else { "" }].concat();
        let fills = self.precision.is_none() && !self.flags.contains('-');
        Ok(self.cased(self.pad_number(&lead, &(zeros + &digits), fills)))
    }

    fn float(&self, number: &Number) -> String {
        let sign = self.sign(number.has_minus());
        let digits = match (self.letter.to_ascii_lowercase(), self.precision) {
            _ if number.is_infinite() => {
                let sign = if number.has_minus() {
                    "-"
                } else if self.flags.contains(' ') {
                    " "
                } else {
                    "+"
                };
                return self.pad_number(sign, "Inf", false);
            }
            ('e', decimals) => number.exact_digits().scientific(decimals.or(Some(6))),
            ('f', decimals) => number.exact_digits().fixed(decimals.or(Some(6))),
            (_, None) => number.shortest_digits().general(None),
            (_, digits) => number.exact_digits().general(digits),
        };
        self.cased(self.pad_number(sign, &digits, true))
    }

    fn sign(&self, negative: bool) -> &'static str {
        let asked = ["+", " "].into_iter().find(|sign| self.flags.contains(sign));
        if negative { "-" } else { asked.unwrap_or("") }
    }

    /// Pads to the width: with zeros after the `lead` if asked to and `fills`, else with spaces.
    fn pad_number(&self, lead: &str, digits: &str, fills: bool) -> String {
        let missing = self.width.saturating_sub(lead.len() + digits.len());
        if fills && self.flags.contains('0') {
            [lead, &"0".repeat(missing), digits].concat()
        } else if self.flags.contains('-') {
            [lead, digits, &" ".repeat(missing)].concat()
        } else {
            [&" ".repeat(missing), lead, digits].concat()
        }
    }

    fn cased(&self, text: String) -> String {
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }
}
