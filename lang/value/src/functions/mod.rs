//! The built-in functions of both peers, one file for each family.
//!
//! A function is declared once, as a [`Function`]. Its body sees arguments that are converted, and
//! by default known, unmarked and not null.

mod aggregate;
mod call;
mod casts;
mod cidr;
mod crypto;
mod csv;
mod datetime;
mod encoding;
mod filesystem;
mod format;
mod hcl;
mod host;
mod mappings;
mod numeric;
mod regex;
mod sequences;
mod sets;
mod signature;
mod special;
mod strings;
mod yaml;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use self::call::Call;
pub use self::filesystem::read_text;
pub use self::host::{FileKind, Host};
pub use self::regex::Pattern;
pub use self::signature::{Arity, Function, Kind, Param, Peer, Purity, Special};

const FAMILIES: &[&[Function]] = &[
    aggregate::FUNCTIONS,
    casts::FUNCTIONS,
    cidr::FUNCTIONS,
    crypto::FUNCTIONS,
    csv::FUNCTIONS,
    datetime::FUNCTIONS,
    encoding::FUNCTIONS,
    filesystem::FUNCTIONS,
    format::FUNCTIONS,
    hcl::FUNCTIONS,
    mappings::FUNCTIONS,
    numeric::FUNCTIONS,
    regex::FUNCTIONS,
    sequences::FUNCTIONS,
    sets::FUNCTIONS,
    special::FUNCTIONS,
    strings::FUNCTIONS,
    yaml::FUNCTIONS,
];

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
