//! The provider registry protocol, `providers.v1`, and the network mirror protocol.
//!
//! Addresses here have a host.

use std::{collections::BTreeMap, env};

use serde::Deserialize;
use subsoil_config::{Dialect, Host, ProviderAddress, Version};
use url::Url;

use crate::{
    Error, Platform, Registry, Result, Service,
    discovery::web_link,
    http::{Reply, authority, shown},
    modules::sorted_versions,
    signature,
};

/// What a source has of one provider.
#[derive(Debug, Default)]
pub struct Releases {
    /// Oldest first. Empty if the source does not know the provider.
    pub versions: Vec<Version>,
    /// What the registry wants its users to read, such as that the provider has moved.
    pub warnings: Vec<String>,
}

/// A provider's zip file for one platform.
#[derive(Debug)]
pub struct Archive {
    pub url: Url,
    /// It must have one of these `h1:` or `zh:` hashes, unless there are none.
    pub hashes: Vec<String>,
    /// The hashes of the whole release, other platforms included, that a lock file may take on.
    pub vouched: Vec<String>,
    /// The ID of the key that signed them.
    pub signer: Option<String>,
}

/// Why an [`Archive`] was not given.
#[derive(Debug)]
pub enum Refusal {
    Failed(Error),
    /// The release is there, but its checksums or its signature are wrong.
    Untrusted(String),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Deserialize)]
struct Listing {
    versions: Option<Vec<Release>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
}

#[derive(Deserialize)]
struct Package {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: String,
    signing_keys: Option<SigningKeys>,
}

#[derive(Deserialize)]
struct SigningKeys {
    gpg_public_keys: Option<Vec<SigningKey>>,
}

#[derive(Deserialize)]
struct SigningKey {
    ascii_armor: String,
}

#[derive(Deserialize)]
struct MirrorIndex {
    versions: Option<BTreeMap<String, serde::de::IgnoredAny>>,
}

#[derive(Deserialize)]
struct MirrorRelease {
    archives: BTreeMap<String, MirrorArchive>,
}

#[derive(Deserialize)]
struct MirrorArchive {
    url: String,
    hashes: Option<Vec<String>>,
}

impl Registry {
    pub fn provider_service(&self, host: &Host) -> Result<Service> {
        self.service(host, "providers.v1")
    }

    /// Asks the provider's own registry.
    pub fn provider_releases(&self, provider: &ProviderAddress) -> Result<Releases> {
        let Some(reply) = self.ask_registry(provider, "versions")? else {
            return Ok(Releases::default());
        };
        let listing: Listing = reply.json("a list of versions")?;
        let versions = sorted_versions(listing.versions.iter().flatten().map(|r| &r.version));
        Ok(Releases { versions, warnings: listing.warnings.unwrap_or_default() })
    }

    /// Asks the provider's own registry, and checks the signature of the release. `None` if it has
    /// no such version, or no build of it for `platform`.
    pub fn provider_archive(
        &self,
        provider: &ProviderAddress,
        version: &Version,
        platform: &Platform,
    ) -> Result<Option<Archive>, Refusal> {
        let Platform { os, arch } = platform;
        let Some(reply) =
            self.ask_registry(provider, &format!("{version}/download/{os}/{arch}"))?
        else {
            return Ok(None);
        };
        let package: Package = reply.json("a description of a package")?;
        package.check_usable(platform)?;
        let host = self.host(provider.host.as_ref());
        let origin = self.provider_service(&host)?.origin;
        let read = |link: &str| -> Result<_> {
            Ok(self.http.get(&origin.link(&reply.url, link)?).fetch()?.body)
        };
        let checksums = read(&package.shasums_url)?;

        let keys = package.signing_keys.iter().flat_map(|keys| &keys.gpg_public_keys).flatten();
        let keys: Vec<_> = keys.map(|key| key.ascii_armor.as_str()).collect();
        let signer = if keys.is_empty() && may_be_unsigned(&host) {
            None
        } else {
            let signature = read(&package.shasums_signature_url)?;
            Some(signature::signer(&checksums, &signature, &keys).map_err(|reason| {
                Refusal::Untrusted(format!("Version {version} cannot be verified: {reason}."))
            })?)
        };
        let vouched = package.vouched_by(&String::from_utf8_lossy(&checksums))?;
        let url = origin.link(&reply.url, &package.download_url)?;
        Ok(Some(Archive { url, hashes: vec![zip_hash(&package.shasum)], vouched, signer }))
    }

    /// Asks the network mirror at `base`.
    pub fn mirror_releases(&self, base: &Url, provider: &ProviderAddress) -> Result<Releases> {
        let Some(reply) = self.ask_mirror(base, provider, "index")? else {
            return Ok(Releases::default());
        };
        let index: MirrorIndex = reply.json("a list of versions")?;
        let versions = sorted_versions(index.versions.unwrap_or_default().keys());
        Ok(Releases { versions, warnings: Vec::new() })
    }

    /// Asks the network mirror at `base`. Nothing there is signed.
    pub fn mirror_archive(
        &self,
        base: &Url,
        provider: &ProviderAddress,
        version: &Version,
        platform: &Platform,
    ) -> Result<Option<Archive>> {
        let Some(reply) = self.ask_mirror(base, provider, &version.to_string())? else {
            return Ok(None);
        };
        let mut release: MirrorRelease = reply.json("a list of archives")?;
        let Some(archive) = release.archives.remove(&platform.to_string()) else {
            return Ok(None);
        };
        let url = web_link(&reply.url, &archive.url)?;
        let hashes = archive.hashes.unwrap_or_default();
        Ok(Some(Archive { url, hashes, vouched: Vec::new(), signer: None }))
    }

    fn ask_registry(&self, provider: &ProviderAddress, path: &str) -> Result<Option<Reply>> {
        let service = self.provider_service(&self.host(provider.host.as_ref()))?;
        let url = service.url(&format!("{}/{}/{path}", provider.namespace, provider.name));
        unless_missing(self.call(&service.host, &url))
    }

    fn ask_mirror(
        &self,
        base: &Url,
        provider: &ProviderAddress,
        name: &str,
    ) -> Result<Option<Reply>> {
        let host: Host = authority(base).parse().map_err(|error| {
            Error::new(format!("The mirror {} is unusable. {error}", shown(base)))
        })?;
        let url = web_link(base, &format!("./{provider}/{name}.json"))?;
        unless_missing(self.call(&host, &url))
    }
}

impl Package {
    fn check_usable(&self, platform: &Platform) -> Result<()> {
        if (&*self.os, &*self.arch) != (platform.os, platform.arch) {
            let Self { os, arch, .. } = self;
            return Err(Error::new(format!(
                "Asked for {platform}, the registry gave {os}_{arch}."
            )));
        }
        let protocols = self.protocols.as_deref().unwrap_or_default();
        let spoken = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
        if protocols.is_empty() || protocols.iter().any(spoken) {
            return Ok(());
        }
        let message = format!("This version needs plugin protocol {}.", protocols.join(" or "));
        Err(Error::new(message).with_help("Choose a version that has protocol 5 or 6."))
    }

    /// Every hash in a list of checksums, provided that it agrees on this package's.
    fn vouched_by(&self, checksums: &str) -> Result<Vec<String>, Refusal> {
        let is_sum = |sum: &str| sum.len() == 64 && sum.bytes().all(|b| b.is_ascii_hexdigit());
        let lines = checksums.lines().filter_map(|line| line.split_once(char::is_whitespace));
        let lines: Vec<_> = lines.filter(|(sum, _)| is_sum(sum)).collect();
        let own =
            lines.iter().find(|(_, name)| name.trim().trim_start_matches('*') == self.filename);
        if !own.is_some_and(|(sum, _)| sum.eq_ignore_ascii_case(&self.shasum)) {
            return Err(Refusal::Untrusted(format!(
                "The release's list of checksums does not have the registry's checksum for {}.",
                self.filename
            )));
        }
        Ok(lines.iter().map(|(sum, _)| zip_hash(sum)).collect())
    }
}

/// How a lock file writes the SHA-256 digest of a zip file.
pub fn zip_hash(hexadecimal: &str) -> String {
    format!("zh:{}", hexadecimal.to_ascii_lowercase())
}

/// OpenTofu's registry lacks the keys of many authors, and tofu installs their providers anyway.
pub fn may_be_unsigned(host: &Host) -> bool {
    Dialect::of_registry(host) == Some(Dialect::OpenTofu)
        && !env::var("OPENTOFU_ENFORCE_GPG_VALIDATION").is_ok_and(|value| value == "true")
}

fn unless_missing(reply: Result<Reply>) -> Result<Option<Reply>> {
    match reply {
        Err(error) if error.is_not_found() => Ok(None),
        reply => reply.map(Some),
    }
}
