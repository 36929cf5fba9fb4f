//! Buckets in Google Cloud Storage.
//!
//! An address cannot choose the server, so no configuration can send a token anywhere else.

use percent_encoding::utf8_percent_encode;
use reqsign_google::{
    EnvCredentialProvider, RequestSigner, TokenCredentialProvider, VmMetadataCredentialProvider,
    WellKnownCredentialProvider,
};
use serde::Deserialize;
use subsoil_registry::Url;
use subsoil_registry::config::variable;
use subsoil_registry::http::Http;

use super::objects::{Object, Page, RESERVED, Store, bucket_and_name, locate};
use super::signing::{Signer, Surroundings, unusable};
use crate::archive::parse_url;
use crate::failure::{Failure, Result};
use crate::fetcher::Target;
use crate::query;

const API: &str = "https://storage.googleapis.com/storage/v1";
const EMULATOR: &str = "STORAGE_EMULATOR_HOST";

/// The URL of a bucket's objects.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Bucket(Url);

pub(super) fn target(address: &str) -> Result<Target> {
    let url = parse_url(address)?;
    let is_google = url.host_str().is_some_and(|host| host.ends_with(".googleapis.com"));
    let path = url.path().strip_prefix("/storage/").filter(|_| is_google);
    let (bucket, name) =
        path.and_then(|path| bucket_and_name(path.split_once('/')?.1)).ok_or_else(|| {
            let shown = query::shown(address);
            Failure::address(format!("{shown} is not an address in Google Cloud Storage."))
                .with_help("Write gcs::https://www.googleapis.com/storage/v1/BUCKET/OBJECT.")
        })?;
    let api = match variable(EMULATOR) {
        Some(host) if host.contains("://") => format!("{}/storage/v1", host.trim_end_matches('/')),
        Some(host) => format!("http://{host}/storage/v1"),
        None => variable("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE").unwrap_or(API.to_owned()),
    };
    let bucket = Bucket(locate(&parse_url(&api)?, &format!("b/{bucket}"), &[]));
    let object = bucket.object(&name, url.fragment());
    Store::Gcs(bucket).target(address, &name, object)
}

/// Application default credentials, unless a variable holds a token.
pub(super) fn signer(http: &Http) -> Result<Option<Signer>> {
    if variable(EMULATOR).is_some() {
        return Ok(None);
    }
    let surroundings = Surroundings::new(http)?;
    let credential = if let Some(token) = variable("GOOGLE_OAUTH_ACCESS_TOKEN") {
        surroundings.ask(TokenCredentialProvider::new(token))?
    } else if let Some(named) = surroundings.ask(EnvCredentialProvider::new())? {
        Some(named)
    } else if let Some(saved) = surroundings.ask(WellKnownCredentialProvider::new())? {
        Some(saved)
    } else if variable("NO_GCE_CHECK").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        None
    } else {
        // Anywhere but in Google's cloud, this fails.
        surroundings.ask(VmMetadataCredentialProvider::new()).unwrap_or_default()
    };
    let Some(credential) = credential else { return Ok(None) };
    let mut signer = RequestSigner::new("storage");
    if let Some(uri) = credential.service_account().and_then(|account| account.token_uri()) {
        signer = signer.with_token_uri(uri).map_err(unusable)?;
    }
    Ok(Some(surroundings.signer(signer, credential)))
}

impl Bucket {
    pub(super) fn object(&self, name: &str, generation: Option<&str>) -> Url {
        let path = format!("o/{}", utf8_percent_encode(name, RESERVED));
        locate(&self.0, &path, &[("alt", Some("media")), ("generation", generation)])
    }

    pub(super) fn listing(&self, prefix: &str, token: Option<&str>) -> Url {
        locate(&self.0, "o", &[("prefix", Some(prefix)), ("pageToken", token)])
    }
}

pub(super) fn page(body: &[u8]) -> Option<Page> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Listing {
        next_page_token: Option<String>,
        #[serde(default)]
        items: Vec<Item>,
    }

    #[derive(Deserialize)]
    struct Item {
        name: String,
        size: String,
        generation: String,
    }

    let listing: Listing = serde_json::from_slice(body).ok()?;
    let objects = listing.items.into_iter().map(|Item { name, size, generation }| {
        Some(Object { name, size: size.parse().ok()?, revision: generation })
    });
    Some((objects.collect::<Option<_>>()?, listing.next_page_token))
}
