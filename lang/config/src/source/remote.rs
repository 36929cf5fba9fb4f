//! Addresses of packages that are fetched directly, and the shorthands for them.

use std::{fmt, path::Path, str::FromStr};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{RegistrySource, parse_subdir, split_query, split_subdir};
use crate::Invalid;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RemoteSource {
    pub package: RemotePackage,
    pub subdir: Option<String>,
}

/// What is transferred as a whole: an address without its subdirectory.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RemotePackage {
    pub getter: Getter,
    /// `GETTER::`, or nothing where the scheme selects the getter.
    prefix: String,
    /// With its scheme, query and secrets.
    pub url: String,
}

/// How a package is fetched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Getter {
    Git,
    Http,
    File,
    Hg,
    S3,
    Gcs,
    Oci,
}

impl Getter {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "git" => Self::Git,
            "http" | "https" => Self::Http,
            "file" => Self::File,
            "hg" => Self::Hg,
            "s3" => Self::S3,
            "gcs" => Self::Gcs,
            "oci" => Self::Oci,
            _ => return None,
        })
    }
}

impl FromStr for RemoteSource {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_word = |name: &str| !name.is_empty() && name.chars().all(char::is_alphanumeric);
        let (forced, rest) = match text.split_once("::") {
            Some((name, rest)) if is_word(name) => (Some(name), rest),
            _ => (None, text),
        };
        let (address, subdir) = split_subdir(rest);
        let subdir_alone = parse_subdir(subdir)?;
        let expanded = expand(&address).ok_or_else(|| unrecognised(text, rest))?;
        let forced = forced.or(expanded.getter);
        let name = forced.or(scheme(&expanded.url)).unwrap_or_default();
        let getter = Getter::named(name).ok_or_else(|| {
            Invalid::new(format!(
                "Modules cannot be fetched with \"{name}\". The choices are git, http, https, \
                 file, hg, s3, gcs and oci."
            ))
            .suggesting(name.ends_with("ssh").then(|| format!("git::{rest}")))
        })?;
        let subdir = match expanded.subdir {
            "" => subdir_alone,
            outer => parse_subdir(&format!("{outer}/{subdir}"))?,
        };
        let prefix = forced.map(|name| format!("{name}::")).unwrap_or_default();
        Ok(Self { package: RemotePackage { getter, prefix, url: expanded.url }, subdir })
    }
}

/// What a shorthand stands for.
struct Expanded<'a> {
    getter: Option<&'static str>,
    url: String,
    subdir: &'a str,
}

fn expand(address: &str) -> Option<Expanded<'_>> {
    let whole = |getter, url| Some(Expanded { getter, url, subdir: "" });
    if scheme(address).is_some() {
        return whole(None, address.to_owned());
    }
    let (path, query) = split_query(address);
    if let Some((host, path)) = path.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
        let path = path.strip_prefix('/').unwrap_or(path);
        return whole(Some("git"), format!("ssh://git@{host}/{path}{}", sort_query(query)));
    }
    let (host, rest) = path.split_once('/').unwrap_or((path, ""));
    if matches!(host, "github.com" | "bitbucket.org") {
        let mut parts = rest.splitn(3, '/');
        let (owner, repository) = (parts.next()?, parts.next().filter(|name| !name.is_empty())?);
        let repository = repository.strip_suffix(".git").unwrap_or(repository);
        let url = format!("https://{host}/{owner}/{repository}.git{query}");
        return Some(Expanded { getter: Some("git"), url, subdir: parts.next().unwrap_or("") });
    }
    if host.ends_with("googleapis.com") {
        let object = rest.strip_prefix("storage/").filter(|rest| rest.split('/').count() >= 3)?;
        return whole(Some("gcs"), format!("https://www.googleapis.com/storage/{object}{query}"));
    }
    if let Some(labels) = host.strip_suffix(".amazonaws.com") {
        let base = match labels.split('.').collect::<Vec<_>>()[..] {
            [_] | ["s3", _] => host.to_owned(),
            [bucket, region] => format!("{region}.amazonaws.com/{bucket}"),
            [bucket, "s3", region] => format!("s3.{region}.amazonaws.com/{bucket}"),
            _ => return None,
        };
        return whole(Some("s3"), format!("https://{base}/{rest}{query}"));
    }
    let path = Path::new(address).is_absolute().then(|| address.trim_start_matches('/'))?;
    whole(None, format!("file:///{path}"))
}

fn scheme(address: &str) -> Option<&str> {
    let (scheme, _) = address.split_once(":/")?;
    // One letter is a Windows drive.
    let valid = scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    valid.then_some(scheme)
}

/// The peers rebuild the query of an scp-style address, which sorts and escapes it.
fn sort_query(query: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let escape = |text: &str| utf8_percent_encode(text, RESERVED).to_string().replace("%20", "+");
    let mut pairs: Vec<_> =
        form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).collect();
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    let separators = std::iter::once('?').chain(std::iter::repeat('&'));
    separators
        .zip(pairs)
        .map(|(separator, (key, value))| format!("{separator}{}={}", escape(&key), escape(&value)))
        .collect()
}

/// Explains an address of no known form, `rest` being `text` without its getter.
fn unrecognised(text: &str, rest: &str) -> Invalid {
    let first = rest.split('/').next().unwrap_or_default();
    if text.trim() != text || text.is_empty() {
        let trimmed = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        return Invalid::new("A module's source cannot be empty or have spaces around it.")
            .suggesting(trimmed);
    }
    if first.contains('@') && first.contains(':') && first.find('@') < first.find(':') {
        return Invalid::new("The short form USER@HOST:PATH works only for the user \"git\".")
            .suggesting(format!("git::ssh://{}", rest.replacen(':', "/", 1)));
    }
    if matches!(first, "github.com" | "bitbucket.org") {
        return Invalid::new(format!("This shorthand has the form {first}/OWNER/REPOSITORY."));
    }
    let names_host = first.contains('.') && !first.starts_with('.') && first != rest;
    if names_host && (rest != text || rest.contains(".git") || rest.contains("ref=")) {
        return Invalid::new("Only GitHub and Bitbucket have shorthands; other hosts need a URL.")
            .suggesting(format!("git::https://{rest}"));
    }
    match text.parse::<RegistrySource>() {
        Err(invalid) if names_host || text.contains('?') => invalid,
        _ => Invalid::new(
            "This is neither a local path, which starts with \"./\" or \"../\", nor a registry \
             address ([HOST/]NAMESPACE/NAME/SYSTEM), nor a URL.",
        )
        .suggesting(match text {
            "." | ".." => Some(format!("{text}/")),
            _ => (!text.contains(':')).then(|| format!("./{text}")),
        }),
    }
}

impl fmt::Display for RemotePackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.prefix, self.url)
    }
}

impl fmt::Display for RemoteSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(subdir) = &self.subdir else { return self.package.fmt(f) };
        let (path, query) = split_query(&self.package.url);
        write!(f, "{}{path}//{subdir}{query}", self.package.prefix)
    }
}
