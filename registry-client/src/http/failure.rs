//! Words a failed attempt, and decides whether another is worthwhile.

use std::{error::Error as StdError, io, iter, time::Duration};

use reqwest::{
    blocking::Response,
    header::{RETRY_AFTER, WWW_AUTHENTICATE},
};
use url::Url;

use super::{authority, shown};
use crate::Error;

/// A server that asks for a longer pause is reported, not waited for.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

pub(super) enum Failure {
    /// With the pause that the server asked for.
    Transient(Error, Option<Duration>),
    Final(Error),
}

impl Failure {
    pub(super) fn status(url: &Url, response: &Response) -> Self {
        let status = response.status();
        let mut error = Error::new(format!("{} answered {status}.", shown(url)));
        error.status = Some(status.as_u16());
        if error.is_denied() {
            let challenge = response.headers().get(WWW_AUTHENTICATE);
            error.challenge = challenge.and_then(|value| Some(value.to_str().ok()?.into()));
            return Self::Final(error.with_help(format!(
                "Check the credentials. They go in ~/.netrc as `machine {} login USER password \
                 PASSWORD`.",
                authority(url)
            )));
        }
        if !matches!(status.as_u16(), 408 | 429 | 500 | 502..) {
            return Self::Final(error);
        }
        let seconds =
            response.headers().get(RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
        match seconds.map(Duration::from_secs) {
            Some(wait) if wait > MAX_RETRY_AFTER => Self::Final(
                error.with_help(format!("It asks to try again in {} seconds.", wait.as_secs())),
            ),
            wait => Self::Transient(
                error.with_help("The server is busy or failing. Try again later."),
                wait,
            ),
        }
    }

    pub(super) fn transport(url: &Url, error: &reqwest::Error) -> Self {
        let host = authority(url);
        if error.is_timeout() {
            return Self::timed_out(url);
        }
        let cause = root_cause(error);
        if error.is_builder() {
            return Self::Final(Error::new(format!("Cannot request {}: {cause}.", shown(url))));
        }
        if let Some(rustls::Error::InvalidCertificate(reason)) = cause.downcast_ref() {
            return Self::Final(
                Error::new(format!("The certificate of {host} is not trusted: {reason}."))
                    .with_help("For a private authority, set SSL_CERT_FILE to its certificate."),
            );
        }
        let worded = Error::new(format!("Could not reach {host}: {cause}."))
            .with_help("Check the host's name, the network and HTTPS_PROXY.");
        let dropped = cause.downcast_ref::<io::Error>().is_some_and(|error| {
            matches!(error.kind(), io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof)
        });
        if error.is_connect() && !dropped {
            Self::Final(worded)
        } else {
            Self::Transient(worded, None)
        }
    }

    pub(super) fn unreadable(url: &Url, error: &io::Error) -> Self {
        if url.scheme() == "file" {
            let mut worded = Error::new(format!("Could not read {}: {error}.", shown(url)));
            worded.status = (error.kind() == io::ErrorKind::NotFound).then_some(404);
            return Self::Final(worded);
        }
        let inner = error.get_ref().and_then(|inner| inner.downcast_ref::<reqwest::Error>());
        if inner.is_some_and(reqwest::Error::is_timeout) {
            return Self::timed_out(url);
        }
        let message =
            format!("The reply from {} was cut short: {}.", shown(url), root_cause(error));
        Self::Transient(Error::new(message).with_help("Try again."), None)
    }

    pub(super) fn unwritable(url: &Url, error: &io::Error) -> Self {
        Self::Final(Error::new(format!("Could not save {}: {error}.", shown(url))))
    }

    pub(super) fn too_large(url: &Url, limit: u64) -> Self {
        let message = format!("{} is larger than the limit of {} MiB.", shown(url), limit >> 20);
        Self::Final(Error::new(message))
    }

    fn timed_out(url: &Url) -> Self {
        let error = Error::new(format!("The request for {} timed out.", shown(url))).with_help(
            "Check the network and HTTPS_PROXY. For a slow server, raise \
             TF_REGISTRY_CLIENT_TIMEOUT (registry calls) or SUBSOIL_HTTP_TIMEOUT (stalls).",
        );
        Self::Transient(error, None)
    }
}

fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // An I/O error's `source` skips the error that it wraps.
    let next = |error: &&'a (dyn StdError + 'static)| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &dyn StdError),
        None => (*error).source(),
    };
    iter::successors(Some(error), next).last().unwrap_or(error)
}
