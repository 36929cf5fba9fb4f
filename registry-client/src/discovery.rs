//! Finds the URL at which a host offers a service.

use std::{collections::HashMap, fmt, fs, path::PathBuf, str::FromStr, sync::Arc};

use subsoil_config::{Host, secret::redact};
use url::Url;

use crate::{Error, Registry, Result, http::shown};

const DOCUMENT: &str = ".well-known/terraform.json";

/// `-host NAME=URL`: a site, or a directory, that stands in for a registry.
#[derive(Debug, Clone)]
pub struct HostOverride {
    host: Host,
    site: Url,
}

impl FromStr for HostOverride {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, place) = text.split_once('=').ok_or("expected NAME=URL or NAME=DIRECTORY")?;
        let host = name.parse::<Host>().map_err(|invalid| invalid.reason)?;
        let site = if place.contains("://") {
            Url::parse(place)
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https" | "file"))
                .ok_or("expected an https, http or file URL")?
        } else {
            let directory = fs::canonicalize(place).ok().filter(|path| path.is_dir());
            directory
                .and_then(|directory| Url::from_directory_path(directory).ok())
                .ok_or_else(|| format!("{place} is neither a directory nor a URL"))?
        };
        Ok(Self { host, site: with_final_slash(site) })
    }
}

/// Where a service's URL was learnt.
#[derive(Debug, Clone)]
pub enum Origin {
    /// The host's own discovery document.
    Discovery(Url),
    /// A `host` block in this file.
    HostBlock(PathBuf),
    /// `-host`, with this site.
    Flag(Url),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Discovery(url) => write!(f, "the discovery document {}", shown(url)),
            Self::HostBlock(file) => write!(f, "the host block in {}", file.display()),
            Self::Flag(site) => write!(f, "the -host override {}", shown(site)),
        }
    }
}

/// One protocol at one registry.
#[derive(Debug, Clone)]
pub struct Service {
    pub host: Host,
    /// Ends in a slash.
    pub base: Url,
    pub origin: Origin,
}

impl Service {
    /// The URL of a path that consists of validated names.
    pub(crate) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url
    }
}

impl Origin {
    /// Resolves a link in the document at `from`. In a directory that stands in for a site, `/`
    /// is that directory, as it would be if a web server served it.
    pub(crate) fn link(&self, from: &Url, link: &str) -> Result<Url> {
        match (self, link.strip_prefix('/')) {
            (Self::Flag(site), Some(path)) if site.scheme() == "file" => web_link(site, path),
            _ => web_link(from, link),
        }
    }
}

/// Resolves a link. Only a local document may link to a local file.
pub(crate) fn web_link(from: &Url, link: &str) -> Result<Url> {
    let allowed = |url: &Url| ["http", "https", from.scheme()].contains(&url.scheme());
    from.join(link).ok().filter(allowed).ok_or_else(|| {
        Error::new(format!("\"{link}\", given by {}, is not an HTTP URL.", shown(from)))
    })
}

/// All that a host offers.
pub(crate) struct Services {
    origin: Origin,
    /// What the links are relative to.
    document: Url,
    /// `None` for a site without a discovery document, which is itself the base of every service.
    links: Option<HashMap<String, String>>,
}

impl Registry {
    /// Names the registry that answers for `host`, without a request. What is cached from one
    /// place must not be used when the host has been sent to another.
    pub fn identity(&self, host: &Host) -> Result<String> {
        let place = match (self.site(host), self.config()?.hosts.get(host)) {
            (Some(site), _) => shown(site),
            (None, Some(block)) => {
                let mut links: Vec<_> = block.value.values().map(|link| redact(link)).collect();
                links.sort();
                links.join(" ")
            }
            (None, None) => return Ok(host.to_string()),
        };
        Ok(format!("{host} at {place}"))
    }

    /// `id` is a protocol, such as `modules.v1`.
    pub(crate) fn service(&self, host: &Host, id: &str) -> Result<Service> {
        let services = self.services.get(host.clone(), || self.discover(host).map(Arc::new))?;
        let origin = services.origin.clone();
        let base = match &services.links {
            None => services.document.clone(),
            Some(links) => {
                let link = links.get(id).ok_or_else(|| {
                    Error::new(format!("{host} offers no \"{id}\" service, according to {origin}."))
                })?;
                with_final_slash(origin.link(&services.document, link)?)
            }
        };
        Ok(Service { host: host.clone(), base, origin })
    }

    fn site(&self, host: &Host) -> Option<&Url> {
        self.overrides.iter().rev().find(|o| o.host == *host).map(|o| &o.site)
    }

    fn discover(&self, host: &Host) -> Result<Services> {
        let document_of = |site: &str| {
            Url::parse(&format!("{site}{DOCUMENT}"))
                .map_err(|error| Error::new(format!("{host} is not a usable host name: {error}.")))
        };
        if let Some(site) = self.site(host) {
            let origin = Origin::Flag(site.clone());
            return match self.read_document(host, &document_of(site.as_str())?, origin.clone()) {
                // Buckets answer 403 for a file that they lack.
                Err(error) if error.is_not_found() || error.is_denied() => {
                    Ok(Services { origin, document: site.clone(), links: None })
                }
                services => services,
            };
        }
        let document = document_of(&format!("https://{host}/"))?;
        if let Some(block) = self.config()?.hosts.get(host) {
            let origin = Origin::HostBlock(block.file.clone());
            return Ok(Services { origin, document, links: Some(block.value.clone()) });
        }
        self.read_document(host, &document, Origin::Discovery(document.clone())).map_err(|error| {
            if !error.is_not_found() {
                return error;
            }
            Error::new(format!("{host} is not a registry: {error}"))
                .with_help("Check the host's name. For a git repository, write git::https://….")
        })
    }

    fn read_document(&self, host: &Host, url: &Url, origin: Origin) -> Result<Services> {
        let reply = self.call(host, url)?;
        let entries: HashMap<String, serde_json::Value> = reply.json("a discovery document")?;
        let links = entries.into_iter().filter_map(|(id, link)| Some((id, link.as_str()?.into())));
        Ok(Services { origin, document: reply.url, links: Some(links.collect()) })
    }
}

pub(crate) fn with_final_slash(mut url: Url) -> Url {
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    url
}
