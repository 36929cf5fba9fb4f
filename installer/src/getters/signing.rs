//! Gives reqsign's credential chains our files, programs, HTTP client and cryptography.
//!
//! Its interface is asynchronous, but everything here blocks, so there is no runtime.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, Error, FileRead, HttpSend, OsEnv, ProvideCredential,
    SignRequest,
};
use reqwest::blocking::{Client, Request};
use ring::{hmac, rand::SystemRandom, rsa::KeyPair, signature::RSA_PKCS1_SHA256};
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use sha2::Digest;
use subsoil_registry::Url;
use subsoil_registry::http::Http;

use crate::codes;
use crate::failure::{Failure, Result, sentence};

/// Only an instance's metadata service is asked over plain HTTP. It answers at once, or is absent.
const METADATA_TIMEOUT: Duration = Duration::from_secs(2);

/// Gives the headers that authorise a GET request.
pub(super) type Signer = Arc<dyn Fn(&Url) -> Result<HeaderMap> + Send + Sync>;

pub(super) struct Surroundings(Context);

impl Surroundings {
    pub fn new(http: &Http) -> Result<Self> {
        let machine = Machine(http.client()?.clone());
        let context = Context::new().with_env(OsEnv).with_file_read(machine.clone());
        let context = context.with_command_execute(machine.clone()).with_http_send(machine);
        Ok(Self(context.with_crypto(Ring)))
    }

    pub fn ask<P: ProvideCredential>(&self, provider: P) -> Result<Option<P::Credential>> {
        pollster::block_on(provider.provide_credential(&self.0)).map_err(unusable)
    }

    pub fn signer<S: SignRequest>(self, signer: S, credential: S::Credential) -> Signer {
        Arc::new(move |url| {
            let request = http::Request::get(url.as_str()).body(());
            let (mut head, ()) = request.map_err(|error| unusable(error.into()))?.into_parts();
            let signing = signer.sign_request(&self.0, &mut head, Some(&credential), None);
            pollster::block_on(signing).map_err(unusable)?;
            // The client sends its own, in the form that the protocol's version needs.
            head.headers.remove(http::header::HOST);
            Ok(head.headers)
        })
    }
}

/// A cause could quote a file of credentials, so only the library's own words are shown.
pub(super) fn unusable(error: Error) -> Failure {
    Failure::new(codes::FETCH_FAILED, "Cannot use the cloud credentials", sentence(&error))
}

#[derive(Debug, Clone)]
struct Machine(Client);

impl FileRead for Machine {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>, Error> {
        fs_err::read(path).map_err(|error| Error::unexpected(error.to_string()).with_source(error))
    }
}

impl CommandExecute for Machine {
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        args: &'a [&'a str],
    ) -> Result<CommandOutput, Error> {
        let output = Command::new(program).args(args).stdin(Stdio::null()).output();
        let output =
            output.map_err(|error| Error::command_unavailable(format!("{program}: {error}")))?;
        let status = output.status.code().unwrap_or(-1);
        Ok(CommandOutput { status, stdout: output.stdout, stderr: output.stderr })
    }
}

impl HttpSend for Machine {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, Error> {
        let exchange = || -> reqwest::Result<_> {
            let mut request = Request::try_from(request)?;
            if request.url().scheme() == "http" {
                *request.timeout_mut() = Some(METADATA_TIMEOUT);
            }
            let response = self.0.execute(request)?;
            let mut head = http::Response::new(());
            (*head.status_mut(), *head.headers_mut()) =
                (response.status(), response.headers().clone());
            Ok(http::Response::from_parts(head.into_parts().0, response.bytes()?))
        };
        exchange().map_err(|error| Error::unexpected(error.without_url().to_string()))
    }
}

#[derive(Debug)]
struct Ring;

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20], Error> {
        Ok(sha1::Sha1::digest(input).into())
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32], Error> {
        Ok(sha2::Sha256::digest(input).into())
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20], Error> {
        Ok(tag(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key, input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32], Error> {
        Ok(tag(hmac::HMAC_SHA256, key, input))
    }

    fn rsa_pkcs1v15_sha256_sign(&self, pem: &[u8], message: &[u8]) -> Result<Vec<u8>, Error> {
        let sign = || {
            let key =
                KeyPair::from_pkcs8(PrivateKeyDer::from_pem_slice(pem).ok()?.secret_der()).ok()?;
            let mut signature = vec![0; key.public().modulus_len()];
            key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature).ok()?;
            Some(signature)
        };
        sign().ok_or_else(|| Error::credential_invalid("the service account's RSA key is unusable"))
    }
}

fn tag<const N: usize>(algorithm: hmac::Algorithm, key: &[u8], input: &[u8]) -> [u8; N] {
    let tag = hmac::sign(&hmac::Key::new(algorithm, key), input);
    std::array::from_fn(|index| tag.as_ref()[index])
}
