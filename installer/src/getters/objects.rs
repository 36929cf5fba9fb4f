//! What S3 and Google Cloud Storage share: a package is an archive, or all objects under a prefix.

use std::fs::File;
use std::path::Path;

use http::HeaderMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str};
use subsoil_registry::{Memo, Url};

use super::signing::Signer;
use super::{Address, gcs, obtain, s3};
use crate::archive::Archive;
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::fetcher::{Fetcher, Target};
use crate::package::Package;
use crate::unpack::{check_limits, create_file, place};
use crate::{codes, parallel, query};

/// What both services want escaped in a name.
pub(super) const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A bucket, and the way into it. It may hold secrets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Store {
    S3(s3::Bucket),
    Gcs(gcs::Bucket),
}

/// The credentials of a run, which are looked for once. `None` where there are none.
#[derive(Default)]
pub(crate) struct Signers(Memo<Option<s3::Account>, Result<Option<Signer>>>);

pub(super) struct Object {
    pub name: String,
    pub size: u64,
    /// Changes whenever the contents do.
    pub revision: String,
}

/// Part of a listing, and the token that asks for the rest.
pub(super) type Page = (Vec<Object>, Option<String>);

impl Store {
    /// `object` is the URL of what is called `name`, and `address` may say how to unpack that.
    pub(super) fn target(self, address: &str, name: &str, mut object: Url) -> Result<Target> {
        let options = ["archive", "checksum"];
        for (option, value) in options.iter().zip(query::take_options(address, options).1) {
            object.query_pairs_mut().extend_pairs(value.map(|value| (option, value)));
        }
        if let Some(mut archive) = Archive::parse(object.as_str())? {
            archive.store = Some(Box::new(self));
            return Ok(Target::Archive(archive));
        }
        let name = name.trim_end_matches('/');
        let prefix = if name.is_empty() { String::new() } else { format!("{name}/") };
        let shown = query::shown(address);
        Ok(Target::Other(Address::Objects(Prefix { store: Box::new(self), prefix, shown })))
    }

    fn signer(&self, fetcher: &Fetcher) -> Result<Option<Signer>> {
        let (signers, http) = (&fetcher.signers.0, fetcher.registry.http());
        match self {
            Self::S3(bucket) => {
                signers.get(Some(bucket.account.clone()), || bucket.account.signer(http))
            }
            Self::Gcs(_) => signers.get(None, || gcs::signer(http)),
        }
    }

    /// The headers that authorise a request. Without credentials a public bucket still answers.
    pub fn sign(&self, fetcher: &Fetcher, url: &Url) -> Result<HeaderMap> {
        self.signer(fetcher)?.map_or(Ok(HeaderMap::new()), |sign| sign(url))
    }

    pub fn explain(&self, fetcher: &Fetcher, error: subsoil_registry::Error) -> Failure {
        let status = error.status;
        let failure = Failure::of_request("Cannot read the bucket", error);
        let is_signed = self.signer(fetcher).is_ok_and(|signer| signer.is_some());
        let help = match (status, self) {
            (Some(401 | 403), _) if is_signed => {
                "Check that your credentials are current, and may list and read these objects."
            }
            (Some(401 | 403), Self::S3(_)) => {
                "No usable AWS credentials were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and \
                 AWS_SECRET_ACCESS_KEY, or run `aws sso login`."
            }
            (Some(401 | 403), Self::Gcs(_)) => {
                "No Google credentials were found. Set GOOGLE_APPLICATION_CREDENTIALS, or run \
                 `gcloud auth application-default login`."
            }
            (Some(301 | 400), Self::S3(_)) => {
                "Check that the address names the bucket's region, and that your credentials are \
                 current."
            }
            (Some(404), _) => "Check the names of the bucket and the object.",
            _ => return failure,
        };
        failure.with_help(help)
    }
}

/// The objects whose names begin alike, as the files of a package.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Prefix {
    store: Box<Store>,
    /// Empty, or with a final slash.
    prefix: String,
    shown: String,
}

impl Prefix {
    pub fn fetch(&self, fetcher: &Fetcher) -> Result<Package> {
        let objects = self.list(fetcher)?;
        if objects.is_empty() {
            let detail = format!("There are no objects under {}.", self.shown);
            return Err(Failure::new(codes::MODULE_NOT_FOUND, "No such objects", detail)
                .with_help("For an archive without a usual ending, add `?archive=zip` or its other format."));
        }
        let parts = objects.iter().flat_map(|object| [&object.name, &object.revision]);
        obtain(fetcher, &self.shown, Key::of(parts.chain([&self.shown])), |directory| {
            let download = |object: &Object| self.download(fetcher, object, directory);
            parallel::map(&objects, download).into_iter().collect()
        })
    }

    fn list(&self, fetcher: &Fetcher) -> Result<Vec<Object>> {
        let (mut objects, mut token) = (Vec::new(), None::<String>);
        loop {
            let url = match &*self.store {
                Store::S3(bucket) => bucket.listing(&self.prefix, token.as_deref()),
                Store::Gcs(bucket) => bucket.listing(&self.prefix, token.as_deref()),
            };
            let request = fetcher.registry.http().get(&url);
            let reply = request.credentials(self.store.sign(fetcher, &url)?).fetch();
            let body = reply.map_err(|error| self.store.explain(fetcher, error))?.body;
            let page = match &*self.store {
                Store::S3(_) => s3::page(&body),
                Store::Gcs(_) => gcs::page(&body),
            };
            let (page, next) = page.ok_or_else(|| {
                let detail = format!("The server of {} did not list its objects.", self.shown);
                Failure::new(codes::FETCH_FAILED, "Cannot read the bucket", detail)
            })?;
            objects.extend(page);
            let bytes = objects.iter().map(|object| object.size).fold(0, u64::saturating_add);
            check_limits(objects.len(), bytes)?;
            if next.as_ref().is_none_or(String::is_empty) || next == token {
                // Consoles make an empty object for each folder.
                objects.retain(|object| !object.name.ends_with('/'));
                return Ok(objects);
            }
            token = next;
        }
    }

    /// Asks for the revision that was listed, so that a package is never a mix of two uploads.
    fn download(&self, fetcher: &Fetcher, object: &Object, directory: &Path) -> Result<()> {
        let name = object.name.strip_prefix(&self.prefix).unwrap_or(&object.name);
        let path = place(directory, Path::new(name))?;
        fs_err::create_dir_all(path.parent().unwrap_or(directory))?;
        let mut file = File::from(create_file(&path, false)?);
        let url = match &*self.store {
            Store::S3(bucket) => bucket.object(&object.name, None),
            Store::Gcs(bucket) => bucket.object(&object.name, Some(&object.revision)),
        };
        let mut request = fetcher.registry.http().get(&url);
        if matches!(*self.store, Store::S3(_)) {
            request = request.header("If-Match", &object.revision);
        }
        let saved = request.credentials(self.store.sign(fetcher, &url)?).save(&mut file, |_, _| {});
        saved.map(drop).map_err(|error| self.store.explain(fetcher, error))
    }
}

/// Splits `BUCKET/NAME`, as it stands in a URL.
pub(super) fn bucket_and_name(path: &str) -> Option<(String, String)> {
    let (bucket, name) = path.split_once('/').unwrap_or((path, ""));
    let name = percent_decode_str(name).decode_utf8().ok()?;
    (!bucket.is_empty()).then(|| (bucket.to_owned(), name.into_owned()))
}

/// `base` with an escaped `path` after its own, and with those parameters that have a value.
pub(super) fn locate(base: &Url, path: &str, parameters: &[(&str, Option<&str>)]) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    let pairs = parameters.iter().filter_map(|&(name, value)| {
        Some(format!("{name}={}", percent_encoding::utf8_percent_encode(value?, RESERVED)))
    });
    url.set_query(Some(&*Vec::from_iter(pairs).join("&")).filter(|query| !query.is_empty()));
    url
}
