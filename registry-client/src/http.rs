//! Blocking GET requests with retries, limits and careful redirects. `file:` URLs work too.

mod failure;
mod netrc;
mod trust;

use std::{
    env,
    fs::File,
    io::{self, Read, Seek, Write},
    sync::OnceLock,
    thread,
    time::Duration,
};

use reqwest::{
    blocking::{Client, ClientBuilder, Response},
    header::{HeaderMap, LOCATION},
    redirect::Policy,
};
use serde::de::DeserializeOwned;
use url::Url;

use self::failure::Failure;
use crate::{Error, Result};

const MAX_REDIRECTS: usize = 10;
const MAX_DOCUMENT_BYTES: u64 = 32 << 20;
const MAX_DOWNLOAD_BYTES: u64 = 4 << 30;
const DEFAULT_RETRIES: u32 = 3;
const DEFAULT_STALL_SECONDS: u64 = 30;

/// A connection pool, which costs nothing until the first request.
#[derive(Default)]
pub struct Http(OnceLock<Result<Client>>);

impl Http {
    /// A client that refuses every request.
    pub(crate) fn offline() -> Self {
        Self(Err(Error::new("It is not in the cache, and -offline forbids requests.")).into())
    }

    pub fn get<'a>(&'a self, url: &'a Url) -> Request<'a> {
        let (retries, timeout) = (DEFAULT_RETRIES, None);
        Request {
            http: self,
            url,
            token: None,
            credentials: None,
            headers: Vec::new(),
            retries,
            timeout,
        }
    }

    /// For the few requests that are not a GET. They are neither retried nor redirected.
    pub fn client(&self) -> Result<&Client> {
        self.0.get_or_init(build_client).as_ref().map_err(Error::clone)
    }
}

/// What every client starts from, one for a local socket too.
pub fn client_builder() -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("subsoil/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(trust::client_config())
        .redirect(Policy::none())
}

/// How long a transfer may stand still.
pub fn stall_timeout() -> Duration {
    let seconds = env::var("SUBSOIL_HTTP_TIMEOUT").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(DEFAULT_STALL_SECONDS))
}

fn build_client() -> Result<Client> {
    client_builder()
        // The blocking client applies this to each wait, not to the whole transfer.
        .timeout(stall_timeout())
        .http2_adaptive_window(true)
        .build()
        .map_err(|error| Error::new(format!("Could not set up HTTP: {error}.")))
}

/// A GET request. Without a token or a user in the URL, netrc supplies the credentials.
#[must_use]
pub struct Request<'a> {
    http: &'a Http,
    url: &'a Url,
    token: Option<&'a str>,
    credentials: Option<HeaderMap>,
    headers: Vec<(&'static str, &'a str)>,
    retries: u32,
    timeout: Option<Duration>,
}

/// A reply whose status is 2xx, or 304 after a conditional request.
#[derive(Debug)]
pub struct Reply {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    headers: HeaderMap,
    /// Empty if it was saved to a file.
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Reads the body, which should be `what`, such as "a list of versions".
    pub(crate) fn json<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        let body = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        serde_json::from_slice(body).map_err(|error| {
            Error::new(format!("The reply from {} is not {what}: {error}.", shown(&self.url)))
        })
    }
}

impl<'a> Request<'a> {
    /// Sends a bearer token, to the URL's own scheme, host and port only.
    pub(crate) fn bearer(self, token: Option<&'a str>) -> Self {
        Self { token, ..self }
    }

    /// Sends these headers in place of any other login, and as sparingly as a token.
    pub fn credentials(self, headers: HeaderMap) -> Self {
        Self { credentials: Some(headers), ..self }
    }

    /// Replaces the number of retries, and limits the time of each whole attempt.
    pub(crate) fn limits(self, retries: Option<u32>, timeout: Duration) -> Self {
        Self { retries: retries.unwrap_or(self.retries), timeout: Some(timeout), ..self }
    }

    /// Adds a header that is no secret, such as `If-None-Match`.
    pub fn header(mut self, name: &'static str, value: &'a str) -> Self {
        self.headers.push((name, value));
        self
    }

    /// Reads a document into memory.
    pub fn fetch(self) -> Result<Reply> {
        self.retrying(|| {
            let mut body = Vec::new();
            let reply = self.attempt(&mut body, MAX_DOCUMENT_BYTES, &mut |_, _| {})?;
            Ok(Reply { body, ..reply })
        })
    }

    /// Replaces the contents of `file` with the body, and rewinds it. `progress` is told the
    /// bytes so far and the total, if known; a retry starts again from zero.
    pub fn save(
        self,
        file: &mut File,
        mut progress: impl FnMut(u64, Option<u64>),
    ) -> Result<Reply> {
        let unwritable = |error| Failure::unwritable(self.url, &error);
        self.retrying(|| {
            file.set_len(0).and_then(|()| file.rewind()).map_err(unwritable)?;
            let reply = self.attempt(file, MAX_DOWNLOAD_BYTES, &mut progress)?;
            file.rewind().map_err(unwritable)?;
            Ok(reply)
        })
    }

    fn retrying(&self, mut attempt: impl FnMut() -> Result<Reply, Failure>) -> Result<Reply> {
        let mut failures = 0;
        loop {
            match attempt() {
                Ok(reply) => return Ok(reply),
                Err(Failure::Transient(_, wait)) if failures < self.retries => {
                    thread::sleep(wait.unwrap_or(Duration::from_millis(200 << failures.min(5))));
                    failures += 1;
                }
                Err(Failure::Transient(error, _) | Failure::Final(error)) => return Err(error),
            }
        }
    }

    fn attempt(
        &self,
        sink: &mut dyn Write,
        limit: u64,
        progress: &mut dyn FnMut(u64, Option<u64>),
    ) -> Result<Reply, Failure> {
        let (reply, mut body) = self.open()?;
        let total = reply.header("Content-Length").and_then(|length| length.parse().ok());
        let mut buffer = vec![0; 64 << 10];
        let mut received = 0;
        loop {
            if received.max(total.unwrap_or(0)) > limit {
                return Err(Failure::too_large(&reply.url, limit));
            }
            let count = body.read(&mut buffer).map_err(|e| Failure::unreadable(&reply.url, &e))?;
            if count == 0 {
                return Ok(reply);
            }
            sink.write_all(&buffer[..count]).map_err(|e| Failure::unwritable(&reply.url, &e))?;
            received += count as u64;
            progress(received, total);
        }
    }

    /// The head of the reply, and its body.
    fn open(&self) -> Result<(Reply, Box<dyn Read>), Failure> {
        let head = |url, status, headers| Reply { url, status, headers, body: Vec::new() };
        if self.url.scheme() == "file" {
            let path = self.url.to_file_path().map_err(|()| io::ErrorKind::InvalidFilename.into());
            let file = path.and_then(File::open).map_err(|e| Failure::unreadable(self.url, &e))?;
            return Ok((head(self.url.clone(), 200, HeaderMap::new()), Box::new(file)));
        }
        let (url, response) = self.follow_redirects()?;
        let status = response.status();
        if !status.is_success() && (status != 304 || self.headers.is_empty()) {
            return Err(Failure::status(&url, &response));
        }
        let reply = head(url, status.as_u16(), response.headers().clone());
        Ok((reply, Box::new(response)))
    }

    fn follow_redirects(&self) -> Result<(Url, Response), Failure> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(&url)?;
            let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
            match location.and_then(|location| url.join(location).ok()) {
                Some(next) if response.status().is_redirection() => url = next,
                _ => return Ok((url, response)),
            }
        }
        let message = format!("{} redirects more than {MAX_REDIRECTS} times.", shown(self.url));
        Err(Failure::Final(Error::new(message)))
    }

    fn send(&self, url: &Url) -> Result<Response, Failure> {
        let mut request = self.http.client().map_err(Failure::Final)?.get(url.clone());
        if url.origin() == self.url.origin() && url.username().is_empty() {
            if let Some(headers) = &self.credentials {
                request = request.headers(headers.clone());
            } else if let Some(token) = self.token {
                request = request.bearer_auth(token);
            } else if let Some(login) = netrc::login(url) {
                request = request.basic_auth(login.user, Some(login.password));
            }
        }
        for (name, value) in &self.headers {
            request = request.header(*name, *value);
        }
        if let Some(timeout) = self.timeout {
            request = request.timeout(timeout);
        }
        request.send().map_err(|error| Failure::transport(url, &error.without_url()))
    }
}

/// A URL for messages: without the user and the query, where any name may hide a credential.
pub fn shown(url: &Url) -> String {
    match url.to_file_path() {
        Ok(path) if url.scheme() == "file" => path.display().to_string(),
        _ => format!(
            "{}://{}",
            url.scheme(),
            &url[url::Position::BeforeHost..url::Position::AfterPath]
        ),
    }
}

/// `HOST[:PORT]`.
pub(crate) fn authority(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}
