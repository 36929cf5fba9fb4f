//! Module source addresses: `[GETTER::]ADDRESS[//SUBDIR][?QUERY]`.
//!
//! `Display` gives the normal form that the peers record in `modules.json`, secrets included.
//! Pass it through [`crate::secret::redact`] before showing it.

mod registry;
mod remote;
#[cfg(test)]
mod tests;

use std::{fmt, str::FromStr};

pub use registry::{RegistryPackage, RegistrySource};
pub use remote::{Getter, RemotePackage, RemoteSource};

use crate::{Dialect, Invalid};

/// The `source` of a module call.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ModuleSource {
    /// A cleaned path from the caller's directory, which starts with `./` or `../`.
    Local(String),
    Registry(RegistrySource),
    Remote(RemoteSource),
}

impl ModuleSource {
    /// The module's directory within its package: cleaned, possibly a glob, never leading out.
    pub fn subdir(&self) -> Option<&str> {
        match self {
            Self::Local(_) => None,
            Self::Registry(source) => source.subdir.as_deref(),
            Self::Remote(source) => source.subdir.as_deref(),
        }
    }

    /// Whether the two name one module in at least one dialect. The peers add their own
    /// registry's host to the addresses that they record.
    pub fn may_equal(&self, other: &Self) -> bool {
        let (Self::Registry(a), Self::Registry(b)) = (self, other) else { return self == other };
        let same = |dialect| a.package.qualified(dialect) == b.package.qualified(dialect);
        a.subdir == b.subdir && Dialect::ALL.into_iter().any(same)
    }
}

impl FromStr for ModuleSource {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if ["./", "../", ".\\", "..\\"].iter().any(|prefix| text.starts_with(prefix)) {
            let path = clean_path(&text.replace('\\', "/"));
            return Ok(Self::Local(if path.starts_with("../") {
                path
            } else {
                format!("./{path}")
            }));
        }
        text.parse().map(Self::Registry).or_else(|_| text.parse().map(Self::Remote))
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => f.write_str(path),
            Self::Registry(source) => source.fmt(f),
            Self::Remote(source) => source.fmt(f),
        }
    }
}

/// Resolves `.`, `..` and repeated slashes in a slash-separated path, without looking at the disk.
pub fn clean_path(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if absolute => {}
            _ => parts.push(part),
        }
    }
    match (absolute, parts.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".to_owned(),
        (false, joined) => joined,
    }
}

/// Splits before the first `?`.
fn split_query(address: &str) -> (&str, &str) {
    address.split_at(address.find('?').unwrap_or(address.len()))
}

/// Takes the `//SUBDIR` out of an address, leaving its query in place.
fn split_subdir(address: &str) -> (String, &str) {
    let (path, query) = split_query(address);
    let start = path.find("://").map_or(0, |at| at + "://".len());
    match path[start..].split_once("//") {
        Some((package, subdir)) => (format!("{}{package}{query}", &path[..start]), subdir),
        None => (address.to_owned(), ""),
    }
}

fn parse_subdir(subdir: &str) -> Result<Option<String>, Invalid> {
    let cleaned = clean_path(subdir.trim_start_matches('/'));
    if cleaned.split(['/', '\\']).any(|part| part == "..") {
        return Err(Invalid::new(format!(
            "The subdirectory \"{subdir}\" leads out of the package."
        )));
    }
    Ok((!subdir.is_empty()).then_some(cleaned))
}
