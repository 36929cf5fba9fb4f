//! Buckets in Amazon S3, and in servers that speak its protocol.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use reqsign_aws_v4::{DefaultCredentialProvider, RequestSigner, StaticCredentialProvider};
use serde::Deserialize;
use subsoil_registry::Url;
use subsoil_registry::config::variable;
use subsoil_registry::http::Http;

use super::objects::{Object, Page, RESERVED, Store, bucket_and_name, locate};
use super::signing::{Signer, Surroundings};
use crate::archive::parse_url;
use crate::failure::{Failure, Result};
use crate::fetcher::Target;
use crate::query;

const DEFAULT_REGION: &str = "us-east-1";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Bucket {
    endpoint: Url,
    name: String,
    pub account: Account,
}

/// What an address says about signing its requests.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Account {
    region: String,
    profile: Option<String>,
    /// The ID and the secret.
    key: Option<(String, String)>,
    token: Option<String>,
}

pub(super) fn target(address: &str) -> Result<Target> {
    let (url, [version, region, profile, id, secret, token]) = query::take_options(
        address,
        [
            "version",
            "region",
            "aws_profile",
            "aws_access_key_id",
            "aws_access_key_secret",
            "aws_access_token",
        ],
    );
    let url = parse_url(&url)?;
    let (host, mut path) = (url.authority(), url.path().trim_start_matches('/').to_owned());
    let scheme = if url.scheme() == "http" { "http" } else { "https" };
    let (mut endpoint, mut region) = (format!("{scheme}://{host}"), region);
    if let Some(amazon) = AmazonHost::parse(host) {
        region = amazon.region.map(str::to_owned).or(region);
        path = amazon.bucket.map(|bucket| format!("{bucket}/{path}")).unwrap_or(path);
        endpoint = variable("AWS_ENDPOINT_URL_S3")
            .or_else(|| variable("AWS_ENDPOINT_URL"))
            .unwrap_or_else(|| amazon.endpoint(region.as_deref()));
    }
    let (name, object) = bucket_and_name(&path).ok_or_else(|| {
        Failure::address(format!("{} names no bucket.", query::shown(address)))
            .with_help("Write s3::https://s3.REGION.amazonaws.com/BUCKET/KEY.")
    })?;
    // Decoding the query has turned each unescaped `+` into a space.
    let [secret, token] = [secret, token].map(|text| text.map(|text| text.replace(' ', "+")));
    let region = region.unwrap_or_else(|| DEFAULT_REGION.to_owned());
    let account = Account { region, profile, key: id.zip(secret), token };
    let bucket = Bucket { endpoint: parse_url(&endpoint)?, name, account };
    let url = bucket.object(&object, version.as_deref());
    Store::S3(bucket).target(address, &object, url)
}

/// `[BUCKET.]s3[.REGION].amazonaws.com`, and its variants.
#[derive(Debug, PartialEq)]
struct AmazonHost<'a> {
    bucket: Option<&'a str>,
    /// The host without the bucket.
    service: &'a str,
    region: Option<&'a str>,
}

impl<'a> AmazonHost<'a> {
    fn parse(host: &'a str) -> Option<Self> {
        let labels = host.trim_end_matches(".cn").strip_suffix(".amazonaws.com")?;
        let mut starts = labels.rmatch_indices('.').map(|(dot, _)| dot + 1).chain([0]);
        let start =
            starts.find(|&at| ["s3.", "s3-"].iter().any(|s3| host[at..].starts_with(s3)))?;
        let mut names = labels[start + "s3".len()..].trim_start_matches('-').split('.');
        let region = names.find(|name| !["", "dualstack", "fips", "external-1"].contains(name));
        // A VPC endpoint's own name comes first, and the bucket is in the path.
        let start = if labels.ends_with(".vpce") { 0 } else { start };
        Some(Self { bucket: host[..start].strip_suffix('.'), service: &host[start..], region })
    }

    /// The bucket goes in the path, since no certificate covers a name with dots.
    fn endpoint(&self, region: Option<&str>) -> String {
        match region.filter(|_| self.region.is_none()) {
            Some(region) => {
                format!("https://s3.{}.amazonaws.com", utf8_percent_encode(region, RESERVED))
            }
            None => format!("https://{}", self.service),
        }
    }
}

impl Account {
    pub(super) fn signer(&self, http: &Http) -> Result<Option<Signer>> {
        let surroundings = Surroundings::new(http)?;
        let credential = match (&self.key, &self.profile) {
            (Some((id, secret)), _) => {
                let key = StaticCredentialProvider::new(id, secret);
                let tokens = self.token.iter();
                surroundings.ask(tokens.fold(key, |key, token| key.with_session_token(token)))
            }
            (None, Some(profile)) => surroundings
                .ask(DefaultCredentialProvider::builder().with_profile(profile).no_env().build()),
            (None, None) => surroundings.ask(DefaultCredentialProvider::new()),
        };
        let signer = RequestSigner::new("s3", &self.region);
        Ok(credential?.map(|credential| surroundings.signer(signer, credential)))
    }
}

impl Bucket {
    pub(super) fn object(&self, name: &str, version: Option<&str>) -> Url {
        const IN_PATH: &AsciiSet = &RESERVED.remove(b'/');
        let path = format!("{}/{}", self.name, utf8_percent_encode(name, IN_PATH));
        locate(&self.endpoint, &path, &[("versionId", version)])
    }

    pub(super) fn listing(&self, prefix: &str, token: Option<&str>) -> Url {
        let parameters =
            [("continuation-token", token), ("list-type", Some("2")), ("prefix", Some(prefix))];
        locate(&self.endpoint, &self.name, &parameters)
    }
}

pub(super) fn page(body: &[u8]) -> Option<Page> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Listing {
        is_truncated: bool,
        next_continuation_token: Option<String>,
        #[serde(default)]
        contents: Vec<Entry>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Entry {
        key: String,
        size: u64,
        e_tag: String,
    }

    let listing: Listing = quick_xml::de::from_reader(body).ok()?;
    let next = if listing.is_truncated { Some(listing.next_continuation_token?) } else { None };
    let object = |Entry { key, size, e_tag }| Object { name: key, size, revision: e_tag };
    Some((listing.contents.into_iter().map(object).collect(), next))
}

#[cfg(test)]
mod tests {
    use super::AmazonHost;

    #[test]
    fn hosts_give_the_bucket_and_the_region() {
        let region = Some("eu-west-1");
        for (bucket, service, region) in [
            (None, "s3.amazonaws.com", None),
            (None, "s3-eu-west-1.amazonaws.com", region),
            (None, "bucket.vpce-1a.s3.eu-west-1.vpce.amazonaws.com", region),
            (Some("b"), "s3.amazonaws.com", None),
            (Some("s3-b.c"), "s3.eu-west-1.amazonaws.com", region),
            (Some("b"), "s3-fips.dualstack.eu-west-1.amazonaws.com", region),
            (Some("b"), "s3.cn-north-1.amazonaws.com.cn", Some("cn-north-1")),
        ] {
            let host = bucket.map_or(service.to_owned(), |bucket| format!("{bucket}.{service}"));
            assert_eq!(AmazonHost::parse(&host), Some(AmazonHost { bucket, service, region }));
        }
        assert_eq!(AmazonHost::parse("s3.amazonaws.com.example.test"), None);
    }
}
