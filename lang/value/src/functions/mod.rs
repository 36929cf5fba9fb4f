//! The built-in functions of both peers, one file for each family.
//!
//! A function is declared once, as a [`Function`]. Its body sees arguments that are converted, and
//! by default known, unmarked and not null.
#![allow(dead_code)]

mod call;
mod host;
mod signature;
mod special;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use self::call::Call;
pub use self::host::{FileKind, Host};
pub use self::signature::{Arity, Function, Kind, Param, Peer, Purity, Special};

const FAMILIES: &[&[Function]] = &[special::FUNCTIONS];

/// Finds a function by the name that a call uses, with or without `core::`.
pub fn lookup(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> =
        LazyLock::new(|| all().map(|function| (function.name, function)).collect());
    let name = name.strip_prefix("core::").filter(|rest| !rest.contains("::")).unwrap_or(name);
    BY_NAME.get(name).copied()
}

pub fn all() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().copied().flatten()
}
