//! Which newer versions there are of what a call names, and the edit that would take the newest.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use subsoil_analysis::RemoteCall;
use subsoil_config::source::{Getter, RegistryPackage};
use subsoil_config::{Constraints, ModuleSource, Version};
use subsoil_registry::{Memo, Registry};
use subsoil_syntax::{Diagnostic, Edit, Sources, Span};

use crate::failure::{Failure, Result};
use crate::lock_file::LockFile;
use crate::{Installed, git, parallel, query};

/// The versions that a root's registry calls have: as locked, or else as installed.
pub struct InUse(LockFile, Installed);

impl InUse {
    pub fn read(root: &Path, sources: &Sources) -> Result<Self, Diagnostic> {
        Ok(Self(LockFile::read(root, sources)?, Installed::read(root)))
    }

    /// The call need not still allow it.
    pub fn version(&self, call: &RemoteCall) -> Option<Version> {
        let Self(LockFile(entries), installed) = self;
        let locked = entries.get(&call.key).filter(|entry| entry.is_from(&call.source));
        locked.and_then(|entry| entry.pin.version()).or_else(|| installed.version(call))
    }
}

pub struct Question<'a> {
    pub registry: &'a Registry,
    pub call: &'a RemoteCall,
    /// What is in use, for a registry module.
    pub current: Option<Version>,
}

/// Where a call stands among the versions of its module. For git these are the names of tags.
#[derive(Debug)]
pub struct Standing {
    pub current: Option<String>,
    /// The newest that the call allows as it is written.
    pub allowed: Option<String>,
    pub newest: String,
    pub is_outdated: bool,
    /// Whether the call has to change to get the newest.
    pub is_held: bool,
    /// That change, if it is one of a version within a literal.
    pub edit: Option<Edit>,
}

/// Asks each registry and repository once, in parallel. `None` for a call that has no versions.
pub fn survey(
    sources: &Sources,
    questions: &[Question],
) -> Vec<Result<Option<Standing>, Diagnostic>> {
    let (settings, tags) = (LazyLock::new(git::Settings::read), Memo::default());
    parallel::map(questions, |question| {
        let standing = match &question.call.source {
            ModuleSource::Registry(source) => in_registry(sources, question, &source.package),
            ModuleSource::Remote(source) if source.package.getter == Getter::Git => {
                let (url, [name, _]) = query::take_options(&source.package.url, ["ref", "depth"]);
                let list = || tags.get(url.clone(), || git::tags(&settings, &url).map(Arc::from));
                name.map_or(Ok(None), |name| among_tags(sources, question.call.span, &name, list))
            }
            _ => Ok(None),
        };
        standing.map_err(|failure| failure.at(question.call.span))
    })
}

fn in_registry(
    sources: &Sources,
    Question { registry, call, current }: &Question,
    package: &RegistryPackage,
) -> Result<Option<Standing>> {
    let versions = registry.module_versions(package);
    let versions = versions.map_err(|error| Failure::of_request("Cannot list versions", error))?;
    let wanted = call.version.clone().unwrap_or_default();
    let (allowed, current) = (wanted.best(&*versions), current.as_ref().or(wanted.exact()));
    let Some(newest) = Constraints::default().best(&*versions).max(allowed) else {
        return Ok(None);
    };
    let is_held = allowed != Some(newest) && Some(newest) > wanted.exact();
    let edit = call.version_span.filter(|_| is_held);
    Ok(Some(Standing {
        is_outdated: is_held || current.is_some_and(|current| current < newest),
        is_held,
        edit: edit.and_then(|span| raise_constraint(sources, span, newest)),
        current: current.map(Version::to_string),
        allowed: allowed.map(Version::to_string),
        newest: newest.to_string(),
    }))
}

/// Raises an exact version or a lone `~>`, which keeps its precision. Other bounds are deliberate.
fn raise_constraint(sources: &Sources, span: Span, newest: &Version) -> Option<Edit> {
    edit_literal(sources, span, |text| {
        let start = text.find(|c: char| c.is_ascii_digit())?;
        let (sign, old) = (text[..start].trim_end_matches('v').trim(), text[start..].trim_end());
        let (precision, newest) =
            (old.parse::<Version>().ok().map(|_| parts(old))?, newest.to_string());
        let new = match sign {
            "" | "=" => newest,
            "~>" => Vec::from_iter(newest.split(['.', '+']).take(precision)).join("."),
            _ => return None,
        };
        Some((start..start + old.len(), new))
    })
}

fn among_tags(
    sources: &Sources,
    span: Span,
    name: &str,
    list: impl FnOnce() -> Result<Arc<[String]>>,
) -> Result<Option<Standing>> {
    let Some(current) = Tag::parse(name.trim_start_matches("refs/tags/")) else { return Ok(None) };
    let names = list()?;
    if !names.iter().any(|name| name == current.name) {
        return Ok(None);
    }
    let tags = names.iter().filter_map(|name| Tag::parse(name));
    let newer = tags.filter(|tag| tag.follows(&current)).max_by_key(|tag| tag.version.clone());
    let raise = |newer: &Tag| {
        edit_literal(sources, span, |text| {
            let start = text.find("?ref=").or_else(|| text.find("&ref="))? + 1;
            let end = text[start..].find('&').map_or(text.len(), |length| start + length);
            let kept = text[..end].strip_suffix(current.number)?;
            Some((kept.len()..end, newer.number.replace('+', "%2B")))
        })
    };
    Ok(Some(Standing {
        current: Some(current.name.to_owned()),
        allowed: Some(current.name.to_owned()),
        newest: newer.as_ref().unwrap_or(&current).name.to_owned(),
        is_outdated: newer.is_some(),
        is_held: newer.is_some(),
        edit: newer.as_ref().and_then(raise),
    }))
}

/// A tag that ends in a version, such as `v1.2.0` or `vpc/1.2.0`.
struct Tag<'a> {
    name: &'a str,
    series: &'a str,
    number: &'a str,
    version: Version,
}

impl<'a> Tag<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        name.match_indices(|c: char| c.is_ascii_digit()).find_map(|(at, _)| {
            let (series, number) = name.split_at(at);
            let starts_word =
                !series.trim_end_matches('v').ends_with(|c: char| c.is_alphanumeric() || c == '.');
            // A bare number is a date, a build or part of a commit's id.
            let is_version = starts_word && (series.ends_with('v') || parts(number) > 1);
            Some(Self {
                name,
                series,
                number,
                version: number.parse().ok().filter(|_| is_version)?,
            })
        })
    }

    /// Whether it is a later release with the same kind of name. A `v2` moves; a `v2.0.0` does not.
    fn follows(&self, other: &Self) -> bool {
        (self.series, parts(self.number)) == (other.series, parts(other.number))
            && self.version > other.version
            && !self.version.is_prerelease()
    }
}

/// How many numbers a version is written with.
fn parts(version: &str) -> usize {
    version.chars().take_while(|c| c.is_ascii_digit() || *c == '.').filter(|c| *c == '.').count()
        + 1
}

/// `change` is given the text between the quotes at `span`, unless that is computed in any part.
fn edit_literal(
    sources: &Sources,
    span: Span,
    change: impl FnOnce(&str) -> Option<(Range<usize>, String)>,
) -> Option<Edit> {
    let file = sources.get(span.file);
    let text = file.slice(span).strip_prefix('"')?.strip_suffix('"')?;
    let (range, replacement) = change(text).filter(|_| !text.contains('{'))?;
    let start = span.range().start + 1;
    Some(Edit { span: file.span(start + range.start..start + range.end), replacement })
}
