//! Packages that are archives at a URL, and URLs that only point at a package.

use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use regex::Regex;
use serde::{Deserialize, Serialize};
use subsoil_config::source::RemoteSource;
use subsoil_registry::Url;

use crate::cache::Key;
use crate::checksum::{Algorithm, Checksum};
use crate::failure::{Failure, Result};
use crate::fetcher::Fetcher;
use crate::getters::Store;
use crate::package::Package;
use crate::query;
use crate::unpack::{Format, unpack};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Archive {
    url: Url,
    format: Format,
    checksum: Option<String>,
    /// The registry release that this is. Its URL may be signed anew for each request.
    pub release: Option<Key>,
    /// The bucket that it is in, whose requests are signed.
    pub store: Option<Box<Store>>,
}

/// What the cache remembers of an archive's last download.
#[derive(Serialize, Deserialize)]
struct Download {
    package: Key,
    etag: Option<String>,
    finished: SystemTime,
}

impl Archive {
    /// `None` if the address is not an archive's.
    pub fn parse(address: &str) -> Result<Option<Self>> {
        let (url, [kind, checksum]) = query::take_options(address, ["archive", "checksum"]);
        let url = parse_url(&url)?;
        let format = match kind.as_deref() {
            None => Format::of_path(url.path()),
            Some("false" | "0") => None,
            Some(kind) => Some(Format::named(kind)?),
        };
        Ok(format.map(|format| Self { url, format, checksum, release: None, store: None }))
    }

    /// A file on this machine is read again each time.
    pub fn is_local(&self) -> bool {
        self.url.scheme() == "file"
    }

    pub fn fetch(&self, fetcher: &Fetcher) -> Result<Arc<Package>> {
        let list = self.checksum.as_deref().and_then(|checksum| checksum.strip_prefix("file:"));
        let checksum = match list {
            Some(list) => Some(self.look_up_checksum(fetcher, list)?),
            None => self.checksum.as_deref().map(Checksum::parse).transpose()?,
        };
        let release = self.release.filter(|_| !self.is_local());
        let place = match release {
            Some(release) => format!("{release} {}", self.url.path()),
            None => query::anonymous(self.url.as_str()),
        };
        let digest = checksum.as_ref().map_or("", |checksum| &checksum.digest);
        let key = Key::of([&place, self.format.name(), digest]);

        let recall = || {
            let download: Download = fetcher.downloads.read(key)?;
            let package = Package::new(fetcher.packages.get(download.package)?, false);
            Some((download, Arc::new(package)))
        };
        // A download that ended after this run began is as fresh as one of its own.
        let is_current = |download: &Download| {
            checksum.is_some() || (fetcher.began..SystemTime::now()).contains(&download.finished)
        };
        if checksum.is_some()
            && let Some((_, package)) = recall()
        {
            return Ok(package);
        }
        let _lock = fetcher.downloads.lock(key)?;
        let is_release = release.is_some() && !fetcher.update;
        let known = match recall() {
            Some((download, package)) if is_release || is_current(&download) => return Ok(package),
            Some((Download { etag: Some(etag), .. }, package)) => Some((etag, package)),
            _ => None,
        };

        let _task = fetcher.announce(self.url.as_str());
        let mut file = fetcher.downloads.scratch_file()?;
        let mut request = fetcher.registry.http().get(&self.url);
        if let Some((etag, _)) = &known {
            request = request.header("If-None-Match", etag);
        }
        if let Some(store) = &self.store {
            request = request.credentials(store.sign(fetcher, &self.url)?);
        }
        let reply = request.save(&mut file, |_, _| {}).map_err(|error| match &self.store {
            Some(store) => store.explain(fetcher, error),
            None => download_failed(error),
        })?;
        if let (304, Some((_, package))) = (reply.status, known) {
            return Ok(package);
        }
        checksum.iter().try_for_each(|checksum| checksum.verify(&file))?;
        let package = Key::of([&Algorithm::Sha256.digest(&file)?, self.format.name()]);
        let entry = fetcher
            .packages
            .get_or_build(package, |directory| unpack(&file, self.format, directory))?;
        let etag = reply.header("ETag").map(str::to_owned);
        fetcher.downloads.write(key, &Download { package, etag, finished: SystemTime::now() })?;
        Ok(Arc::new(Package::new(entry, true)))
    }

    fn look_up_checksum(&self, fetcher: &Fetcher, list: &str) -> Result<Checksum> {
        let list =
            fetcher.registry.http().get(&parse_url(list)?).fetch().map_err(download_failed)?;
        let file_name = self.url.path().rsplit('/').next().unwrap_or_default();
        Checksum::from_list(&String::from_utf8_lossy(&list.body), file_name)
    }
}

/// Asks a URL that is not an archive's where its package is.
pub(crate) fn follow(fetcher: &Fetcher, address: &str) -> Result<RemoteSource> {
    let mut url = parse_url(&query::take_options(address, ["archive", "checksum"]).0)?;
    url.query_pairs_mut().append_pair("terraform-get", "1");
    let shown = query::shown(address);
    let advise = |failure: Failure| {
        failure.with_help(if url.path().ends_with(".git") {
            format!("For a git repository, write git::{shown}.")
        } else {
            "For an archive, add `?archive=zip` or its other format. For a git repository, put \
             `git::` in front."
                .to_owned()
        })
    };
    let reply = fetcher.registry.http().get(&url).fetch().map_err(|error| {
        let advisable =
            error.is_not_found() || url.path().ends_with(".git") && error.status.is_some();
        if advisable { advise(download_failed(error)) } else { download_failed(error) }
    })?;
    let header = reply.header("X-Terraform-Get").filter(|value| !value.is_empty());
    let pointer =
        header.map(str::to_owned).or_else(|| meta_tag(&String::from_utf8_lossy(&reply.body)));
    let pointer = pointer.ok_or_else(|| {
        advise(Failure::address(format!(
            "{shown} is not named like an archive, and its reply has neither an X-Terraform-Get \
             header nor a terraform-get meta tag."
        )))
    })?;
    pointer.parse().map_err(|invalid: subsoil_config::Invalid| {
        let pointer = query::shown(&pointer);
        Failure::address(format!("{shown} points at \"{pointer}\". {}", invalid.reason))
    })
}

/// The content of `<meta name="terraform-get" content="…">`.
fn meta_tag(page: &str) -> Option<String> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is-u:<!--)(?s:.*?)-->|(?i-u:<meta\s)([^>]*)>").expect("valid")
    });
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([a-zA-Z-]+)(?-u:\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^ \t\r\n]+))"#)
            .expect("valid")
    });
    TAG.captures_iter(page).find_map(|tag| {
        let attributes = tag.get(1)?.as_str();
        let value_of = |wanted: &str| {
            let mut all = ATTRIBUTE.captures_iter(attributes).map(|found| found.extract().1);
            all.find_map(|[name, value]| name.eq_ignore_ascii_case(wanted).then_some(value))
        };
        let content = value_of("content").filter(|_| value_of("name") == Some("terraform-get"))?;
        Some(content.trim().replace("&amp;", "&"))
    })
}

pub(crate) fn parse_url(address: &str) -> Result<Url> {
    Url::parse(address).map_err(|error| {
        Failure::address(format!("\"{}\" is not a URL: {error}.", query::shown(address)))
    })
}

fn download_failed(error: subsoil_registry::Error) -> Failure {
    let status = error.status;
    let failure = Failure::of_request("Cannot download the module", error);
    match status {
        Some(401 | 403) => failure.with_help(
            "Registry tokens are not sent with downloads. Put a login for the host in ~/.netrc, or \
             use a signed URL.",
        ),
        Some(404 | 410) => failure.with_help("Check that the file is still at this address."),
        _ => failure,
    }
}
