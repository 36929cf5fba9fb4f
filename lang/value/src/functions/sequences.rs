//! Functions that build lists and tuples.

use std::collections::HashSet;

use super::call::string_list;
use super::signature::{number, param};
use super::{Call, Function, Kind, Param};
use crate::{Error, ErrorKind, Marks, Number, Result, Type, Value, View, limits, unify};

const SEQUENCE: Param = param("list", Kind::Sequence).structural();

/// The peers refuse a longer `range`.
const LONGEST_RANGE: usize = 1024;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "element",
        "Gives the element at an index, wrapping around at either end.",
        &[SEQUENCE, number("index")],
        Kind::Any,
        element,
    )
    .infer(|call| Ok(call.nullable_unknown(call[0].ty().element()))),
    Function::new(
        "slice",
        "Gives the elements from a start index up to, but not including, an end index.",
        &[SEQUENCE.or_unknown(), number("start").or_unknown(), number("end").or_unknown()],
        Kind::Sequence,
        slice,
    ),
    Function::new(
        "concat",
        "Joins lists end to end.",
        &[SEQUENCE, param("lists", Kind::Sequence).structural().repeated()],
        Kind::Sequence,
        concat,
    )
    .infer(infer_concat),
    Function::new(
        "flatten",
        "Replaces nested lists, sets and tuples by their elements, at any depth.",
        &[param("list", Kind::Elements).structural().or_unknown()],
        Kind::Sequence,
        flatten,
    ),
    Function::new(
        "reverse",
        "Puts the elements of a list in the opposite order.",
        &[param("list", Kind::Elements).structural()],
        Kind::Sequence,
        |call| Ok(sequence_like(&call[0], call.items(0).iter().rev().cloned())),
    )
    .infer(|call| Ok(call.unknown(part_type(&call[0])))),
    Function::new(
        "chunklist",
        "Cuts a list into lists of a given size.",
        &[param("list", Kind::LIST).structural(), number("size")],
        Kind::List(&Kind::LIST),
        chunklist,
    )
    .infer(|call| Ok(call.unknown(call[0].ty().map_children(|_| call[0].ty())))),
    Function::new(
        "compact",
        "Removes the nulls and empty strings from a list.",
        &[param("list", Kind::STRINGS)],
        Kind::STRINGS,
        |call| {
            let texts = call.items(0).iter().filter_map(Value::as_str);
            Ok(string_list(texts.filter(|text| !text.is_empty()).cloned()))
        },
    ),
    Function::new(
        "distinct",
        "Removes repeated elements from a list, keeping the first of each.",
        &[param("list", Kind::LIST)],
        Kind::LIST,
        |call| {
            let mut seen = HashSet::new();
            Ok(call[0].with_items(call.items(0).iter().filter(|item| seen.insert(*item)).cloned()))
        },
    )
    .infer(|call| Ok(call.unknown(call[0].ty()))),
    Function::new(
        "sort",
        "Sorts strings by their Unicode code points.",
        &[param("list", Kind::STRINGS)],
        Kind::STRINGS,
        |call| {
            let mut texts = call.strings(0)?;
            texts.sort_unstable();
            Ok(string_list(texts))
        },
    )
    .infer(|call| Ok(call.unknown(call[0].ty()).refine(|list| list.bounds = call[0].bounds()))),
    Function::new(
        "matchkeys",
        "Keeps the values whose key, at the same index, is in a search set.",
        &[param("values", Kind::LIST), param("keys", Kind::LIST), param("searchset", Kind::LIST)],
        Kind::LIST,
        matchkeys,
    )
    .infer(matchkeys),
    Function::new(
        "range",
        "Counts from a start (0) up or down to a limit, which is left out, by a step (1).",
        &[number("start_or_limit"), number("limit").optional(), number("step").optional()],
        Kind::List(&Kind::Number),
        range,
    ),
];

/// A tuple if `model` is one, otherwise a list with its element type.
fn sequence_like(model: &Value, items: impl Iterator<Item = Value>) -> Value {
    match model.view() {
        View::Tuple(_) => Value::tuple(items),
        _ => Value::list(model.ty().element(), items).loosen(model.is_loose()),
    }
}

/// The type of some of a sequence's or a set's elements, in some order.
fn part_type(whole: &Value) -> Type {
    match whole.ty() {
        ty @ Type::List(_) => ty,
        ty => Type::seq(ty.element()),
    }
}

fn element(call: &Call<'_>) -> Result<Value> {
    let items = call.items(0);
    let position = call.int(1)?.checked_rem_euclid(items.len() as i64);
    let empty = || Error::new(ErrorKind::OutOfRange, "this list is empty").at(0);
    Ok(items[position.ok_or_else(empty)? as usize].clone())
}

fn slice(call: &Call<'_>) -> Result<Value> {
    let out_of_range = |why: String, index| Err(Error::new(ErrorKind::OutOfRange, why).at(index));
    let bound = |index: usize| {
        let bound = call[index].is_known().then(|| call.count(index)).transpose()?;
        match call[0].as_items().map(<[_]>::len) {
            Some(length) if bound > Some(length) => {
                out_of_range(format!("the index is beyond the list's length of {length}"), index)
            }
            _ => Ok(bound),
        }
    };
    match (call[0].as_items(), bound(1)?, bound(2)?) {
        (_, Some(start), Some(end)) if start > end => {
            Err(Error::new(ErrorKind::OutOfRange, "the start is after the end").at(1))
        }
        (Some(items), Some(start), Some(end)) => {
            Ok(sequence_like(&call[0], items[start..end].iter().cloned()))
        }
        _ => Ok(call.unknown(part_type(&call[0]))),
    }
}

/// The arguments converted to one list type, if they are all lists and have one.
fn as_one_list_type(call: &Call<'_>) -> Option<(Type, Vec<Value>)> {
    let all_lists = call.iter().all(|arg| matches!(arg.ty(), Type::List(_)));
    all_lists.then(|| unify(call).ok()).flatten()
}

fn concat(call: &Call<'_>) -> Result<Value> {
    limits::check_weight(call.iter().map(Value::weight).sum())?;
    Ok(match as_one_list_type(call) {
        Some((_, lists)) => {
            sequence_like(&lists[0], lists.iter().flat_map(Value::children).cloned())
        }
        None => Value::tuple(call.iter().flat_map(Value::children).cloned()),
    })
}

fn infer_concat(call: &Call<'_>) -> Result<Value> {
    let exact = call.iter().all(|arg| !arg.ty().has_any());
    let list = as_one_list_type(call).map(|(ty, _)| ty).filter(|_| exact);
    Ok(call.unknown(list.unwrap_or_else(|| Type::seq(call.joined_elements()))))
}

#[derive(Default)]
struct Flattened {
    leaves: Vec<Value>,
    /// The types of the leaves inside unknown collections.
    unknown_leaves: Vec<Type>,
    incomplete: bool,
    marks: Marks,
}

impl Flattened {
    fn add(&mut self, value: &Value) {
        let nests = |ty: &Type| *ty == Type::Any || ty.is_sequence() || ty.is_set();
        if let Some(items) = value.as_items() {
            self.incomplete |= value.bounds().exact().is_none();
            self.marks |= value.marks();
            items.iter().for_each(|item| self.add(item));
        } else if value.as_unknown().is_some_and(|unknown| nests(&unknown.ty)) {
            self.incomplete = true;
            self.marks |= value.marks();
            self.add_type(&value.ty());
        } else {
            self.leaves.push(value.clone());
        }
    }

    fn add_type(&mut self, ty: &Type) {
        if ty.is_sequence() || ty.is_set() {
            ty.children().for_each(|child| self.add_type(child));
        } else {
            self.unknown_leaves.push(ty.clone());
        }
    }
}

fn flatten(call: &Call<'_>) -> Result<Value> {
    let mut flat = Flattened::default();
    flat.add(&call[0]);
    let result = if flat.incomplete {
        flat.unknown_leaves.extend(flat.leaves.iter().map(Value::ty));
        call.unknown(Type::seq(Type::join_all(&flat.unknown_leaves)))
    } else {
        Value::tuple(flat.leaves)
    };
    Ok(result.with_marks(flat.marks))
}

fn chunklist(call: &Call<'_>) -> Result<Value> {
    let size = Some(call.count(1)?).filter(|&size| size > 0).unwrap_or(usize::MAX);
    let chunks = call.items(0).chunks(size).map(|chunk| call[0].with_items(chunk.iter().cloned()));
    Ok(Value::list(call[0].ty(), chunks).loosen(call[0].is_loose()))
}

fn matchkeys(call: &Call<'_>) -> Result<Value> {
    let differ = |_| Error::mistyped("the keys and the search set must have the same type").at(2);
    let (_, lists) = unify(&call[1..]).map_err(differ)?;
    let known = call.iter().all(Value::is_known);
    if known && call.items(0).len() != call.items(1).len() {
        return Err(Error::invalid("there must be as many keys as values").at(1));
    }
    let searches = !known || !call.items(2).is_empty();
    if searches && !lists.iter().all(Value::is_wholly_known) || !known {
        return Ok(call.unknown(call[0].ty()));
    }
    let wanted: HashSet<&Value> = lists[1].children().collect();
    let pairs = call.items(0).iter().zip(lists[0].children());
    Ok(call[0]
        .with_items(pairs.filter(|(_, key)| wanted.contains(key)).map(|(item, _)| item.clone())))
}

fn range(call: &Call<'_>) -> Result<Value> {
    let (mut next, limit) = match call.len() {
        1 => (Number::from(0i64), call.number(0)),
        _ => (call.number(0), call.number(1)),
    };
    let direction = limit.compare(&next);
    let step = match call.len() {
        3 => call.number(2),
        _ => Number::from(if direction.is_lt() { -1i64 } else { 1 }),
    };
    if direction.is_ne() && (step.is_zero() || step.has_minus() != direction.is_lt()) {
        return Err(Error::invalid("this step never reaches the limit").at(2));
    }
    let mut numbers = Vec::new();
    while limit.compare(&next) == direction && !limit.equals(&next) {
        if numbers.len() == LONGEST_RANGE {
            return Err(Error::invalid(format!(
                "a range may have at most {LONGEST_RANGE} numbers"
            )));
        }
        numbers.push(Value::from(next.clone()));
        next = next.add(&step)?;
    }
    Ok(Value::list(Type::Number, numbers))
}
