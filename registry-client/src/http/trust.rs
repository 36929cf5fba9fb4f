//! Which certificate authorities are trusted, read no sooner and no further than needed.
//!
//! As for the peers, `SSL_CERT_FILE` replaces the system's bundle but not its directories. These
//! hold hundreds of files, so they are read only for a certificate that the bundle cannot verify.

use std::sync::{Arc, LazyLock};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use rustls_native_certs::{CertificateResult, load_certs_from_paths, load_native_certs};

static BUNDLE: LazyLock<RootCertStore> = LazyLock::new(|| {
    store([load_certs_from_paths(openssl_probe::probe().cert_file.as_deref(), None)])
});

static SYSTEM: LazyLock<RootCertStore> = LazyLock::new(|| {
    let directories = openssl_probe::candidate_cert_dirs()
        .filter(|_| std::env::var_os("SSL_CERT_DIR").is_none())
        .map(|directory| load_certs_from_paths(None, Some(directory)));
    store(directories.chain([load_native_certs()]))
});

fn store(loaded: impl IntoIterator<Item = CertificateResult>) -> RootCertStore {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(loaded.into_iter().flat_map(|result| result.certs));
    store
}

pub(super) fn client_config() -> ClientConfig {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
    let provider = crypto::ring::default_provider();
    let verifier = Arc::new(Verifier(provider.signature_verification_algorithms));
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    config
}

/// The standard checks of rustls, over roots that are loaded on demand.
#[derive(Debug)]
struct Verifier(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        let signed_by = |roots| {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                self.0.all,
            )
        };
        match signed_by(&BUNDLE) {
            Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => signed_by(&SYSTEM)?,
            result => result?,
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
