//! Changes to a module's variables and outputs, as its callers feel them.

use subsoil_value::{Type, convert};

use super::snapshot::Called;
use crate::Variable;

#[derive(Debug, Clone, PartialEq)]
pub struct InterfaceChange {
    /// `var.NAME` or `output.NAME`.
    pub address: String,
    /// A stable name, such as `removed`.
    pub kind: &'static str,
    /// The rest of a sentence that starts with the address.
    pub description: String,
    pub breaking: bool,
}

/// The kind, the description, and whether it breaks callers.
type Difference = (&'static str, String, bool);

/// Those that break callers come first.
pub(super) fn compare(old: &Called, new: &Called) -> Vec<InterfaceChange> {
    let mut changes = Vec::new();
    let mut note = |address: String, (kind, description, breaking): Difference| {
        changes.push(InterfaceChange { address, kind, description, breaking });
    };
    let find = |all: &'_ [Variable], name: &str| all.iter().position(|each| each.name.text == name);
    for before in &old.variables {
        let differences = match find(&new.variables, &before.name) {
            Some(index) => variable(before, &new.variables[index]),
            None => vec![("removed", "is removed".into(), true)],
        };
        differences.into_iter().for_each(|each| note(format!("var.{}", before.name), each));
    }
    for added in new.variables.iter().filter(|each| find(&old.variables, &each.name).is_none()) {
        let difference = match added.default {
            Some(_) => ("added", "is new".into(), false),
            None => ("required", "is new and has no default".into(), true),
        };
        note(format!("var.{}", added.name), difference);
    }
    for (name, before) in &old.outputs {
        let difference = match new.outputs.get(name).map(|after| after.without(*before)) {
            None => ("removed", "is removed".into(), true),
            Some(marks) if marks.is_sensitive() => ("sensitive", "is now sensitive".into(), true),
            Some(marks) if marks.is_ephemeral() => ("ephemeral", "is now ephemeral".into(), true),
            Some(_) => continue,
        };
        note(format!("output.{name}"), difference);
    }
    for name in new.outputs.keys().filter(|name| !old.outputs.contains_key(*name)) {
        note(format!("output.{name}"), ("added", "is new".into(), false));
    }
    changes.sort_by_key(|change| !change.breaking);
    changes
}

fn variable(old: &Variable, new: &Variable) -> Vec<Difference> {
    let mut differences = Vec::new();
    match narrowing(&old.ty, &new.ty, &format!("var.{}", old.name)) {
        Some(how) => differences.push(("narrowed", format!("has a narrower type: {how}"), true)),
        None if old.ty != new.ty => differences.push(("widened", "has a wider type".into(), false)),
        None => {}
    }
    match (&old.default, &new.default) {
        (Some(_), None) => differences.push(("required", "no longer has a default".into(), true)),
        (None, Some(_)) => differences.push(("optional", "now has a default".into(), false)),
        (Some(before), Some(after))
            if convert(before, &new.ty).ok().as_ref() != Some(after) && before != after =>
        {
            differences.push(("default", "has another default".into(), false));
        }
        _ => {}
    }
    if old.nullable && !new.nullable && new.default.is_none() {
        differences.push(("narrowed", "no longer takes null".into(), true));
    }
    if old.marks.is_ephemeral() && !new.marks.is_ephemeral() {
        differences.push(("narrowed", "no longer takes an ephemeral value".into(), true));
    }
    differences
}

/// Why some value that `old` took at `path` is refused or ignored by `new`.
fn narrowing(old: &Type, new: &Type, path: &str) -> Option<String> {
    let element = |old: &Type, new| narrowing(old, new, &format!("{path}[*]"));
    match (old, new) {
        _ if old == new => None,
        (_, Type::Any) | (Type::Bool | Type::Number, Type::String) => None,
        (Type::List(old) | Type::Set(old), Type::List(new) | Type::Set(new))
        | (Type::Map(old), Type::Map(new)) => element(old, new),
        (Type::Tuple(old), Type::List(new) | Type::Set(new)) => {
            old.iter().find_map(|old| element(old, new))
        }
        (Type::Tuple(old), Type::Tuple(new)) if old.len() == new.len() => {
            old.iter().zip(new.iter()).find_map(|(old, new)| element(old, new))
        }
        (Type::Object(old), Type::Map(new)) => {
            old.attributes().iter().find_map(|old| element(&old.ty, new))
        }
        (Type::Object(old), Type::Object(new)) => {
            let stricter = new.attributes().iter().find_map(|after| {
                let (before, path) = (old.get(&after.name), format!("{path}.{}", after.name));
                if !after.optional && before.is_none_or(|before| before.optional) {
                    return Some(format!("{path} is now required"));
                }
                narrowing(&before?.ty, &after.ty, &path)
            });
            let dropped = old.names().find(|name| new.get(name).is_none());
            stricter.or(dropped.map(|name| format!("{path}.{name} is removed")))
        }
        _ => Some(format!("{path} was {} and is now {}", old.with_article(), new.with_article())),
    }
}
