//! Packages that are artifacts in an OCI registry, in OpenTofu's format.

use base64::prelude::{BASE64_STANDARD, Engine};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subsoil_registry::http::{Http, Reply, Request};
use subsoil_registry::{Error, Url};

use super::obtain;
use crate::archive::parse_url;
use crate::cache::Key;
use crate::checksum::Algorithm;
use crate::failure::{Failure, Result};
use crate::fetcher::Fetcher;
use crate::package::Package;
use crate::query;
use crate::unpack::{Format, unpack};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const MODULE: &str = "application/vnd.opentofu.modulepkg";
const LAYER: &str = "archive/zip";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Artifact {
    host: String,
    repository: String,
    /// A tag or a digest.
    reference: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    artifact_type: String,
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

impl Artifact {
    pub fn parse(address: &str) -> Result<Self> {
        let (url, [tag, digest]) = query::take_options(address, ["tag", "digest"]);
        let url = parse_url(&url)?;
        let repository = url.path().trim_matches('/');
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        let reference = match (tag, digest) {
            (None, None) => Some("latest".to_owned()),
            (Some(tag), None) => Some(tag).filter(|tag| is_name(tag)),
            (None, Some(digest)) => Some(digest).filter(|digest| is_digest(digest)),
            (Some(_), Some(_)) => None,
        };
        let is_plain = url.query().is_none() && !url.authority().contains('@');
        let reference = reference.filter(|_| is_plain && repository.split('/').all(is_name));
        let reference = reference.ok_or_else(|| {
            Failure::address(format!("{} is not a usable OCI address.", query::shown(address)))
                .with_help("Write oci://HOST/REPOSITORY, then ?tag=TAG or ?digest=sha256:DIGITS.")
        })?;
        Ok(Self { host: url.authority().to_owned(), repository: repository.to_owned(), reference })
    }

    pub fn fetch(&self, fetcher: &Fetcher) -> Result<Package> {
        let (key, is_pinned) =
            (|digest: &str| Key::of(["oci", digest]), is_digest(&self.reference));
        if is_pinned && let Some(entry) = fetcher.packages.get(key(&self.reference)) {
            return Ok(Package::new(entry, false));
        }
        let http = fetcher.registry.http();
        let mut session = Session { artifact: self, http, credentials: HeaderMap::new() };
        let path = format!("manifests/{}", self.reference);
        let manifest = session.get(&path, |request| request.header("Accept", MANIFEST).fetch())?;
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&manifest.body)));
        if is_pinned {
            self.verify(&digest, &self.reference)?;
        }
        obtain(fetcher, &self.shown(), key(&digest), |directory| {
            let (layer, mut file) =
                (self.layer(&manifest.body)?, fetcher.downloads.scratch_file()?);
            session.get(&format!("blobs/{layer}"), |request| request.save(&mut file, |_, _| {}))?;
            self.verify(&format!("sha256:{}", Algorithm::Sha256.digest(&file)?), &layer)?;
            unpack(&file, Format::Zip, directory)
        })
    }

    /// The digest of the layer that holds the files.
    fn layer(&self, manifest: &[u8]) -> Result<String> {
        let manifest = serde_json::from_slice::<Manifest>(manifest).ok();
        let mut layers =
            manifest.filter(|it| it.artifact_type == MODULE).map_or(vec![], |it| it.layers);
        layers.retain(|layer| layer.media_type == LAYER && is_digest(&layer.digest));
        let [layer] = <[Layer; 1]>::try_from(layers).map_err(|_| {
            Failure::package(format!("{} is not a module package.", self.shown())).with_help(format!(
                "Push a zip file with `oras push --artifact-type={MODULE} REFERENCE FILE:{LAYER}`."
            ))
        })?;
        Ok(layer.digest)
    }

    fn verify(&self, actual: &str, expected: &str) -> Result<()> {
        if actual == expected {
            return Ok(());
        }
        Err(Failure::package(format!("Asked for {expected}, {} gave {actual}.", self.shown())))
    }

    fn shown(&self) -> String {
        format!("oci://{}/{}", self.host, self.repository)
    }
}

fn is_digest(text: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.strip_prefix("sha256:")
        .is_some_and(|digits| digits.len() == 64 && digits.bytes().all(is_digit))
}

/// Requests to one repository, which log in when the registry asks for that.
struct Session<'a> {
    artifact: &'a Artifact,
    http: &'a Http,
    credentials: HeaderMap,
}

impl Session<'_> {
    fn get(
        &mut self,
        path: &str,
        mut send: impl FnMut(Request) -> Result<Reply, Error>,
    ) -> Result<Reply> {
        let Artifact { host, repository, .. } = self.artifact;
        let server = if host == "docker.io" { "registry-1.docker.io" } else { host };
        let url = parse_url(&format!("https://{server}/v2/{repository}/{path}"))?;
        let reply = match send(self.http.get(&url).credentials(self.credentials.clone())) {
            Err(Error { status: Some(401), challenge: Some(challenge), .. }) => {
                self.answer(&challenge).and_then(|credentials| {
                    self.credentials = credentials.clone();
                    send(self.http.get(&url).credentials(credentials))
                })
            }
            reply => reply,
        };
        reply.map_err(|error| {
            let error = match error.status {
                Some(401 | 403) => error.with_help(format!("Log in with `docker login {host}`.")),
                Some(404) => error.with_help("Check the repository, and the tag or digest."),
                _ => error,
            };
            Failure::of_request("Cannot get the module from its OCI registry", error)
        })
    }

    /// The credentials that a `WWW-Authenticate` header asks for.
    fn answer(&self, challenge: &str) -> Result<HeaderMap, Error> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }

        let login = login(&self.artifact.host)?;
        let basic = match &login {
            Some(DockerCredential::UsernamePassword(user, password)) => {
                authorization("Basic", &BASE64_STANDARD.encode(format!("{user}:{password}")))?
            }
            _ => HeaderMap::new(),
        };
        if !challenge.to_ascii_lowercase().starts_with("bearer ") {
            return Ok(basic);
        }
        let parameter = |name| challenge.split_once(&format!("{name}=\""))?.1.split('"').next();
        let realm = parameter("realm").and_then(|realm| Url::parse(realm).ok());
        let mut realm = realm.filter(|realm| realm.scheme() == "https").ok_or_else(|| {
            Error::new(format!("{} names no HTTPS service to log in at.", self.artifact.host))
        })?;
        let scope = format!("repository:{}:pull", self.artifact.repository);
        let wanted = [("service", parameter("service").unwrap_or_default()), ("scope", &scope)];
        let grant = match &login {
            Some(DockerCredential::IdentityToken(token)) => self.redeem(realm, &wanted, token)?,
            _ => {
                realm.query_pairs_mut().extend_pairs(wanted);
                self.http.get(&realm).credentials(basic).fetch()?.body
            }
        };
        let grant = serde_json::from_slice::<Grant>(&grant).ok();
        let token = grant.and_then(|grant| grant.token.or(grant.access_token));
        authorization("Bearer", &token.ok_or_else(|| Error::new("The login gave no token."))?)
    }

    /// Some registries give `docker login` a refresh token in place of a password.
    fn redeem(&self, realm: Url, wanted: &[(&str, &str)], token: &str) -> Result<Vec<u8>, Error> {
        let grant =
            [("grant_type", "refresh_token"), ("client_id", "subsoil"), ("refresh_token", token)];
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(wanted.iter().chain(&grant))
            .finish();
        let request = self.http.client()?.post(realm);
        let reply =
            request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form).send();
        reply.and_then(|reply| reply.error_for_status()?.bytes()).map(Vec::from).map_err(|error| {
            let status = error.status().map(|status| status.as_u16());
            Error { status, ..Error::new(format!("The login failed: {}.", error.without_url())) }
        })
    }
}

/// What `docker login`, `podman login` or a credential helper has for `host`.
fn login(host: &str) -> Result<Option<DockerCredential>, Error> {
    use CredentialRetrievalError::{
        ConfigNotFound, ConfigReadError, HelperFailure, NoCredentialConfigured,
    };
    let host = if host == "docker.io" { "https://index.docker.io/v1/" } else { host };
    match docker_credential::get_credential(host)
        .or_else(|error| docker_credential::get_podman_credential(host).map_err(|_| error))
    {
        Ok(login) => Ok(Some(login)),
        // A helper fails for a host that it does not know, whose artifact may be public.
        Err(ConfigNotFound | ConfigReadError | NoCredentialConfigured | HelperFailure { .. }) => {
            Ok(None)
        }
        Err(error) => Err(Error::new(format!("Docker's login for {host} is unusable: {error}."))),
    }
}

fn authorization(scheme: &str, secret: &str) -> Result<HeaderMap, Error> {
    let value = HeaderValue::try_from(format!("{scheme} {secret}"))
        .map_err(|_| Error::new("The registry's token cannot be sent in a header."))?;
    Ok(HeaderMap::from_iter([(AUTHORIZATION, value)]))
}
