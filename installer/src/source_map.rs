//! Redirects addresses to another repository or a local checkout, for developing modules.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use subsoil_analysis::RemoteCall;
use subsoil_config::{ModuleSource, Version};

use crate::failure::{Failure, Result};
use crate::query;

/// `FROM=TO`. It applies to each address that begins with `FROM`, whatever its transport.
#[derive(Debug, Clone)]
pub struct Redirect {
    from: String,
    to: String,
}

impl FromStr for Redirect {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once('=').unwrap_or_default();
        if from.is_empty() || to.is_empty() || from.contains('?') {
            return Err(
                "write FROM=TO, where FROM is the start of an address, with no query".into()
            );
        }
        let from = place(from);
        let from = from.trim_end_matches('/').trim_end_matches(".git").to_owned();
        Ok(Self { from, to: to.to_owned() })
    }
}

impl fmt::Display for Redirect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.from, query::shown(&self.to))
    }
}

impl Redirect {
    /// `call` with the source that the longest matching prefix leads to, if any matches.
    pub(crate) fn apply(all: &[Self], call: &RemoteCall) -> Option<Result<RemoteCall>> {
        if all.is_empty() {
            return None;
        }
        let address = call.source.to_string();
        let place = place(&address);
        let matching = all.iter().filter_map(|redirect| {
            let rest = place.strip_prefix(&redirect.from)?;
            let rest = rest.strip_prefix(".git").unwrap_or(rest);
            (rest.is_empty() || rest.starts_with('/')).then_some((redirect, rest))
        });
        let (redirect, rest) = matching.max_by_key(|(redirect, _)| redirect.from.len())?;
        let query = address.find('?').map_or("", |at| &address[at..]);
        Some(redirect.lead(rest, query).map(|source| RemoteCall { source, ..call.clone() }))
    }

    /// `rest` is what follows the prefix. A query in `TO` replaces the call's.
    fn lead(&self, rest: &str, query: &str) -> Result<ModuleSource> {
        let to = Path::new(&self.to);
        let address = if self.to.starts_with('.') || to.is_absolute() || to.is_dir() {
            let (package, subdir) = rest.split_once("//").unwrap_or((rest, ""));
            let checkout = to.join(package.trim_start_matches('/').trim_end_matches(".git"));
            let checkout = fs_err::canonicalize(checkout).map_err(|error| self.unusable(&error))?;
            let escaped = checkout.to_string_lossy().replace('%', "%25");
            format!("{}//{subdir}", escaped.replace('?', "%3F").replace('#', "%23"))
        } else {
            let (base, own) = self.to.split_at(self.to.find('?').unwrap_or(self.to.len()));
            let query = if own.is_empty() { query } else { own };
            format!("{}{rest}{query}", base.trim_end_matches('/'))
        };
        address.parse().map_err(|invalid: subsoil_config::Invalid| self.unusable(&invalid.reason))
    }

    fn unusable(&self, reason: &impl fmt::Display) -> Failure {
        Failure::address(format!("The source map redirects {self}: {reason}"))
    }
}

/// An address without its getter, scheme, user and query: `github.com/acme/net.git//vpc`.
fn place(address: &str) -> String {
    let address = address.split('?').next().unwrap_or_default();
    let address = address.split_once("::").map_or(address, |(_, rest)| rest);
    let (rest, is_url) =
        address.split_once("://").map_or((address, false), |(_, rest)| (rest, true));
    match rest.split('/').next().unwrap_or_default().rfind('@') {
        Some(at) if is_url => rest[at + 1..].to_owned(),
        Some(at) => rest[at + 1..].replacen(':', "/", 1),
        None => rest.to_owned(),
    }
}

/// The peers refuse a registry call without a version that suits it, and a checkout has none.
pub(crate) fn stand_in_version(call: &RemoteCall, locked: Option<Version>) -> Option<Version> {
    let wanted = call.version.as_ref()?;
    let text = wanted.to_string();
    let named = text.split([',', ' ']).filter_map(|word| word.parse::<Version>().ok());
    // Just above the operand of `>`.
    let above = text.split([',', ' ']).filter_map(|word| {
        let minor = Vec::from_iter(word.split('.').chain(["0"]).take(2)).join(".");
        format!("{minor}.999").parse().ok()
    });
    let mut candidates =
        locked.into_iter().chain(named).chain(above).chain([Version::new(0, 0, 0)]);
    candidates.find(|version| wanted.allows(version))
}
