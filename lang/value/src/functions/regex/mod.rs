//! Regular expressions, in Go's syntax.

mod translate;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex::{Captures, Regex, RegexBuilder};

use super::signature::string;
use super::{Call, Function, Kind, Param};
use crate::{Error, ErrorKind, Result, Type, Value, limits};

const PARAMS: &[Param] = &[string("pattern"), string("str").or_unknown()];

/// How many patterns are remembered, and how many bytes each may compile to.
const CACHED_PATTERNS: usize = 1024;
const LARGEST_PROGRAM: usize = 64 << 20;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "regex",
        "Gives the first match of a regular expression, or its groups. Fails if there is none.",
        PARAMS,
        Kind::Any,
        first_match,
    ),
    Function::new(
        "regexall",
        "Lists every match of a regular expression, or the groups of each.",
        PARAMS,
        Kind::LIST,
        all_matches,
    ),
];

/// A regular expression in Go's syntax.
pub struct Pattern {
    /// In the `regex` crate's syntax, with every group unnamed.
    source: String,
    /// The name of each group, from the first.
    groups: Vec<Option<String>>,
    /// Most patterns only ever meet unknown strings, and are never compiled.
    compiled: OnceLock<Result<Regex>>,
}

fn first_match(call: &Call<'_>) -> Result<Value> {
    let (pattern, ty) = pattern_and_type(call)?;
    if !call[1].is_known() {
        return Ok(call.unknown(ty));
    }
    let none = || Error::invalid("the pattern matches no part of this string").at(1);
    Ok(pattern.result(&pattern.regex()?.captures(call.str(1)).ok_or_else(none)?))
}

fn all_matches(call: &Call<'_>) -> Result<Value> {
    let (pattern, ty) = pattern_and_type(call)?;
    if !call[1].is_known() {
        return Ok(call.unknown(Type::list(ty)));
    }
    let mut weight = 0;
    let matches = pattern.regex()?.captures_iter(call.str(1)).map(|found| {
        let result = pattern.result(&found);
        weight += result.weight();
        limits::check_weight(weight).map(|()| result)
    });
    Ok(Value::list(ty, matches.collect::<Result<Vec<_>>>()?))
}

/// A match is a string, a tuple of unnamed groups or an object of named ones.
fn pattern_and_type(call: &Call<'_>) -> Result<(Arc<Pattern>, Type)> {
    let pattern = Pattern::get(call.str(0)).map_err(|error| error.at(0))?;
    let names: Vec<&String> = pattern.groups.iter().flatten().collect();
    let ty = match (names.len(), pattern.groups.len()) {
        (_, 0) => Type::String,
        (0, count) => Type::tuple(vec![Type::String; count]),
        (named, count) if named == count => {
            Type::object(names.into_iter().map(|name| (name, Type::String)))
        }
        _ => return Err(Error::invalid("a pattern cannot mix named and unnamed groups").at(0)),
    };
    Ok((pattern, ty))
}

impl Pattern {
    pub fn get(text: &str) -> Result<Arc<Self>> {
        static CACHE: LazyLock<Mutex<HashMap<String, Arc<Pattern>>>> =
            LazyLock::new(Mutex::default);
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = cache.get(text) {
            return Ok(pattern.clone());
        } else if cache.len() == CACHED_PATTERNS {
            cache.clear();
        }
        let (source, groups) = translate::from_go(text).map_err(malformed)?;
        let pattern = Arc::new(Self { source, groups, compiled: OnceLock::new() });
        cache.insert(text.to_owned(), pattern.clone());
        Ok(pattern)
    }

    pub fn regex(&self) -> Result<&Regex> {
        let compile = || {
            let built = RegexBuilder::new(&self.source).size_limit(LARGEST_PROGRAM).build();
            built.map_err(|error| match error {
                regex::Error::Syntax(report) => {
                    malformed(report.rsplit("error: ").next().unwrap_or_default())
                }
                _ => Error::new(ErrorKind::Limit, "the regular expression is too large"),
            })
        };
        self.compiled.get_or_init(compile).as_ref().map_err(Error::clone)
    }

    fn result(&self, found: &Captures<'_>) -> Value {
        let group = |index| {
            found
                .get(index)
                .map_or_else(|| Value::null(Type::String), |group| group.as_str().into())
        };
        match self.groups.first() {
            None => group(0),
            Some(None) => Value::tuple((1..=self.groups.len()).map(group)),
            Some(Some(_)) => Value::object(self.groups.iter().flatten().zip((1..).map(group))),
        }
    }

    /// Replaces every match. `$1`, `${1}` and `$name` stand for groups, and `$$` for a dollar.
    pub(super) fn replace_all(&self, text: &str, replacement: &str) -> Result<Value> {
        let (mut out, mut copied) = (String::new(), 0);
        for found in self.regex()?.captures_iter(text) {
            out.push_str(&text[copied..found.get_match().start()]);
            self.expand(&found, replacement, &mut out)?;
            copied = found.get_match().end();
        }
        Ok((out + &text[copied..]).into())
    }

    fn expand(&self, found: &Captures<'_>, mut rest: &str, out: &mut String) -> Result<()> {
        while let Some((literal, after)) = rest.split_once('$') {
            out.push_str(literal);
            let (part, tail) = match split_reference(after) {
                Some((name, tail)) => (self.group(found, name), tail),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            out.push_str(part);
            limits::check_string(out.len())?;
            rest = tail;
        }
        out.push_str(rest);
        limits::check_string(out.len())
    }

    fn group<'a>(&self, found: &Captures<'a>, name: &str) -> &'a str {
        let numbered = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let named = (1..).zip(&self.groups).filter(|(_, group)| group.as_deref() == Some(name));
        let mut candidates = numbered.into_iter().chain(named.map(|(index, _)| index));
        candidates.find_map(|index| found.get(index)).map_or("", |group| group.as_str())
    }
}

/// Splits `name...` or `{name}...` after a dollar sign.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{').unwrap_or(text);
    let end = inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len());
    let (name, tail) = inner.split_at(end);
    let tail = if text.starts_with('{') { tail.strip_prefix('}')? } else { tail };
    (!name.is_empty()).then_some((name, tail))
}

fn malformed(cause: &str) -> Error {
    Error::invalid(format!("invalid regular expression: {cause}"))
}
