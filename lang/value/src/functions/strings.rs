//! Functions on text.

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_segmentation::UnicodeSegmentation;

use super::call::string_list;
use super::regex::Pattern;
use super::signature::{number, param, string};
use super::{Call, Function, Kind};
use crate::{Result, Type, Value, limits};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::text("upper", "Changes letters to upper case.", |call| {
        Ok(call.str(0).chars().map(upper).collect::<String>().into())
    }),
    Function::text("lower", "Changes letters to lower case.", |call| {
        let lower = |c: char| c.to_lowercase().next().unwrap_or(c);
        Ok(call.str(0).chars().map(lower).collect::<String>().into())
    }),
    Function::text("title", "Capitalises the first letter of each word.", title),
    Function::text("chomp", "Removes the line breaks at the end of a string.", |call| {
        Ok(call.str(0).trim_end_matches(['\r', '\n']).into())
    }),
    Function::text("trimspace", "Removes white space from both ends of a string.", |call| {
        Ok(call.str(0).trim().into())
    }),
    Function::text("strrev", "Puts the characters of a string in the opposite order.", |call| {
        Ok(graphemes(call.str(0)).collect::<Vec<_>>().into_iter().rev().collect::<String>().into())
    }),
    Function::new(
        "trim",
        "Removes any of the given characters from both ends of a string.",
        &[string("str"), string("characters")],
        Kind::String,
        |call| Ok(call.str(0).trim_matches(|c| call.str(1).contains(c)).into()),
    ),
    Function::new(
        "trimprefix",
        "Removes a prefix, once, if the string has it.",
        &[string("str"), string("prefix")],
        Kind::String,
        |call| Ok(call.str(0).strip_prefix(call.str(1)).unwrap_or(call.str(0)).into()),
    ),
    Function::new(
        "trimsuffix",
        "Removes a suffix, once, if the string has it.",
        &[string("str"), string("suffix")],
        Kind::String,
        |call| Ok(call.str(0).strip_suffix(call.str(1)).unwrap_or(call.str(0)).into()),
    ),
    Function::new(
        "startswith",
        "Tells whether a string begins with a prefix.",
        &[string("str").or_unknown(), string("prefix")],
        Kind::Bool,
        startswith,
    ),
    Function::new(
        "endswith",
        "Tells whether a string ends with a suffix.",
        &[string("str").or_unknown(), string("suffix")],
        Kind::Bool,
        |call| Ok(test_known(call, |text, suffix| text.ends_with(suffix))),
    ),
    Function::new(
        "strcontains",
        "Tells whether a string has another inside it.",
        &[string("str").or_unknown(), string("substr")],
        Kind::Bool,
        |call| Ok(test_known(call, |text, part| text.contains(part))),
    ),
    Function::new(
        "substr",
        "Takes characters from an offset, which may count from the end. A length of -1 takes all.",
        &[string("str"), number("offset"), number("length")],
        Kind::String,
        substr,
    ),
    Function::new(
        "indent",
        "Adds spaces to the start of every line but the first.",
        &[number("spaces"), string("str")],
        Kind::String,
        |call| {
            limits::check_string(call.count(0)?)?;
            replace_all(call.str(1), "\n", &("\n".to_owned() + &" ".repeat(call.count(0)?)))
        },
    ),
    Function::new(
        "replace",
        "Replaces every occurrence of a string, or of a regular expression between slashes.",
        &[string("str"), string("search"), string("replacement")],
        Kind::String,
        |call| match call.str(1).strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
            Some(pattern) => Pattern::get(pattern)
                .and_then(|pattern| pattern.replace_all(call.str(0), call.str(2)))
                .map_err(|error| error.at(1)),
            None => replace_all(call.str(0), call.str(1), call.str(2)),
        },
    ),
    Function::new(
        "split",
        "Cuts a string into a list at every separator.",
        &[string("separator"), string("str")],
        Kind::STRINGS,
        |call| {
            let (separator, text) = (call.str(0), call.str(1));
            limits::check_weight(text.matches(separator).count())?;
            let parts = text.split(separator);
            Ok(string_list(parts.filter(|part| !separator.is_empty() || !part.is_empty())))
        },
    )
    .infer(|call| {
        // Only an empty separator can give no part.
        let least = (!call.str(0).is_empty()).then_some(1);
        Ok(call.unknown(Kind::STRINGS.ty()).refine(|parts| parts.bounds.min = least))
    }),
    Function::new(
        "join",
        "Joins the strings of one or more lists, with a separator between them.",
        &[
            string("separator"),
            param("list", Kind::STRINGS),
            param("lists", Kind::STRINGS).repeated(),
        ],
        Kind::String,
        join,
    ),
];

/// The characters as a reader counts them, by Unicode 15.0 as in the peers. Later versions also
/// keep an Indic consonant with the one before its virama.
pub(super) fn graphemes(text: &str) -> impl Iterator<Item = &str> {
    let starts_anew = |before: char, c: char| {
        get_general_category(c) == Category::OtherLetter
            && !matches!(c, '\u{e33}' | '\u{eb3}')
            && (before == '\u{200d}' || get_general_category(before) == Category::NonspacingMark)
    };
    text.graphemes(true).flat_map(move |mut rest| {
        std::iter::from_fn(move || {
            let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
            let cut = pairs.find(|&(before, (_, c))| starts_anew(before, c));
            let (piece, tail) = rest.split_at(cut.map_or(rest.len(), |(_, (at, _))| at));
            rest = tail;
            Some(piece).filter(|piece| !piece.is_empty())
        })
    })
}

/// Go maps one character to one, so `ß` stays as it is.
fn upper(c: char) -> char {
    let mut mapped = c.to_uppercase();
    let single = match c {
        // Greek letters with an iota below, whose full mapping spells it out.
        'ᾀ'..='ᾯ' => char::from_u32(u32::from(c) | 8),
        'ᾳ' | 'ῃ' | 'ῳ' => char::from_u32(u32::from(c) + 9),
        _ => mapped.next().filter(|_| mapped.len() == 0),
    };
    single.unwrap_or(c)
}

fn title(call: &Call<'_>) -> Result<Value> {
    let separates =
        |c: char| c.is_whitespace() || (c.is_ascii() && !c.is_alphanumeric() && c != '_');
    let capital = |c: char| match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals, but does not start words with them.
        'ა'..='ჿ' => c,
        _ => upper(c),
    };
    let pairs = std::iter::once(' ').chain(call.str(0).chars()).zip(call.str(0).chars());
    let titled = pairs.map(|(before, c)| if separates(before) { capital(c) } else { c });
    Ok(titled.collect::<String>().into())
}

fn startswith(call: &Call<'_>) -> Result<Value> {
    let Some(unknown) = call[0].as_unknown() else {
        return Ok(call.str(0).starts_with(call.str(1)).into());
    };
    let holds = unknown.prefix.starts_with(call.str(1));
    let undecided = !holds && call.str(1).starts_with(unknown.prefix.as_str());
    Ok(if undecided { call.unknown(Type::Bool) } else { holds.into() })
}

/// Runs a test that every string passes when the second argument is empty.
fn test_known(call: &Call<'_>, test: fn(&str, &str) -> bool) -> Value {
    if call[0].is_known() || call.str(1).is_empty() {
        test(call.str(0), call.str(1)).into()
    } else {
        call.unknown(Type::Bool)
    }
}

fn substr(call: &Call<'_>) -> Result<Value> {
    let (text, offset, length) = (call.str(0), call.int(1)?, call.int(2)?);
    let skipped = if offset < 0 { offset + graphemes(text).count() as i64 } else { offset };
    // In the peers a length of zero, counted from the end, also takes the rest.
    let takes_rest = length < 0 || (length == 0 && offset < 0);
    let taken = if takes_rest { usize::MAX } else { length as usize };
    Ok(graphemes(text).skip(skipped.max(0) as usize).take(taken).collect::<String>().into())
}

fn replace_all(text: &str, search: &str, replacement: &str) -> Result<Value> {
    limits::check_string(text.matches(search).count().saturating_mul(replacement.len()))?;
    Ok(text.replace(search, replacement).into())
}

fn join(call: &Call<'_>) -> Result<Value> {
    let lists = (1..call.len()).map(|index| call.strings(index));
    let parts = lists.collect::<Result<Vec<_>>>()?.concat();
    let separators = parts.len().saturating_sub(1).saturating_mul(call.str(0).len());
    limits::check_string(
        parts.iter().map(|part| part.len()).fold(separators, usize::saturating_add),
    )?;
    Ok(parts.join(call.str(0)).into())
}
