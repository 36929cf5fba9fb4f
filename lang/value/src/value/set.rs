//! The order of a set's elements, which shows wherever a set is iterated or printed.

use std::cmp::Ordering;

use super::{Value, View};
use crate::{equals, quote};

/// Sorts unmarked elements as the peers do, and drops those that are certainly duplicates.
pub(super) fn arrange(items: Vec<Value>) -> Vec<Value> {
    let mut keyed: Vec<_> = items.into_iter().map(|item| (compound_key(&item), item)).collect();
    keyed.sort_by(compare);
    let mut kept: Vec<(String, Value)> = Vec::with_capacity(keyed.len());
    for entry in keyed {
        // Keys round their numbers, so unequal elements can tie.
        let mut ties = kept.iter().rev().take_while(|other| compare(other, &entry).is_eq());
        if !(entry.1.is_wholly_known() && ties.any(|tie| is_duplicate(&tie.1, &entry.1))) {
            kept.push(entry);
        }
    }
    kept.into_iter().map(|(_, item)| item).collect()
}

fn is_duplicate(a: &Value, b: &Value) -> bool {
    a == b || equals(a, b) == Some(true)
}

/// Primitives sort naturally and the rest as text. Then come unknowns, then null.
fn compare((a_key, a): &(String, Value), (b_key, b): &(String, Value)) -> Ordering {
    let rank = |value: &Value| match value.view() {
        View::Bool(_) => 0,
        View::Number(_) => 1,
        View::String(_) => 2,
        View::Unknown(_) => 4,
        View::Null => 5,
        _ => 3,
    };
    match (a.view(), b.view()) {
        (View::String(a), View::String(b)) => a.cmp(b),
        (View::Number(a), View::Number(b)) => a.compare(b),
        (View::Bool(a), View::Bool(b)) => a.cmp(&b),
        _ => rank(a).cmp(&rank(b)).then_with(|| a_key.cmp(b_key)),
    }
}

fn compound_key(value: &Value) -> String {
    let mut key = String::new();
    if value.depth() > 0 {
        write_key(value, &mut key);
    }
    key
}

/// The text that the peers hash an element by, and also sort it by.
fn write_key(value: &Value, key: &mut String) {
    let (open, close) = match value.view() {
        View::Unknown(_) => return key.push('?'),
        View::Null => return key.push('~'),
        View::Bool(truth) => return key.push(if truth { 'T' } else { 'F' }),
        View::String(text) => return key.push_str(&quote(text)),
        View::Number(number) if number.is_infinite() => return key.push_str(&number.to_string()),
        View::Number(number) => {
            key.extend(number.has_minus().then_some('-'));
            return key.push_str(&number.exact_digits().general(Some(10)));
        }
        View::List(_) | View::Set(_) => ('[', ']'),
        View::Tuple(_) | View::Object(_) => ('<', '>'),
        View::Map(_) => ('{', '}'),
    };
    key.push(open);
    for (index, child) in value.children().enumerate() {
        if let View::Map(fields) = value.view() {
            key.extend([&quote(&fields[index].0), ":"]);
        }
        write_key(child, key);
        key.push(';');
    }
    key.push(close);
}
