//! Provider packages, and a registry that serves them signed with a test key.

use crate::support::real_mirror;
use std::fs;
use std::path::{Path, PathBuf};

use pgp::composed::{DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedSecretKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use pgp::types::Password;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subsoil_registry::Platform;

use crate::support::{Reply, Server, zip};

/// The checksum that every release lists for a platform that is not this one.
pub const OTHER_PLATFORM: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

/// A version of a provider in the namespace `acme`.
#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub version: String,
    pub zip: Vec<u8>,
}

impl Release {
    /// A package whose program is a line of text.
    pub fn fake(name: &str, version: &str) -> Self {
        Self::holding(name, version, format!("{name} {version}").as_bytes())
    }

    pub fn holding(name: &str, version: &str, program: &[u8]) -> Self {
        let file = format!("terraform-provider-{name}_v{version}");
        let zip = zip(&[(&*file, program), ("docs/a.md", b"a"), ("docs.md", b"b")]);
        Self { name: name.to_owned(), version: version.to_owned(), zip }
    }

    /// The provider `hashicorp/NAME` from `SUBSOIL_TEST_PROVIDERS`.
    pub fn real(name: &str) -> Self {
        let only = |directory: PathBuf| fs::read_dir(directory).unwrap().next().unwrap().unwrap();
        let version = only(real_mirror().join("registry.terraform.io/hashicorp").join(name));
        let program = only(version.path().join(Platform::current().to_string()));
        Self::holding(
            name,
            version.file_name().to_str().unwrap(),
            &fs::read(program.path()).unwrap(),
        )
    }

    pub fn file_name(&self) -> String {
        format!("terraform-provider-{}_{}_{}.zip", self.name, self.version, Platform::current())
    }

    pub fn sha256(&self) -> String {
        hex::encode(Sha256::digest(&self.zip))
    }

    /// Its directory in the unpacked layout under `base`.
    pub fn unpacked(&self, base: impl AsRef<Path>) -> PathBuf {
        let Self { name, version, .. } = self;
        base.as_ref().join(format!("{}/acme/{name}/{version}/{}", super::HOST, Platform::current()))
    }

    pub fn program(&self, base: impl AsRef<Path>) -> PathBuf {
        self.unpacked(base).join(format!("terraform-provider-{}_v{}", self.name, self.version))
    }

    /// Serves the files, and the package's description after `edit` has had its way with it.
    pub fn serve(&self, server: &Server, edit: impl FnOnce(&mut Value)) {
        let (file, Platform { os, arch }) = (self.file_name(), Platform::current());
        let checksums = format!("{OTHER_PLATFORM}  other.zip\n{}  {file}\n", self.sha256());
        let key = Key::new(1);
        server.file(&file, self.zip.clone());
        let mut package = json!({
            "protocols": ["5.0"], "os": os, "arch": arch, "filename": file,
            "download_url": format!("/files/{file}"),
            "shasum": self.sha256(),
            "shasums_signature_url":
                server.route(&format!("/sums/{file}.sig"), Reply::ok(key.sign(&checksums))),
            "shasums_url": server.route(&format!("/sums/{file}"), Reply::ok(checksums)),
            "signing_keys": key.listing(),
        });
        edit(&mut package);
        let path =
            format!("/v1/providers/acme/{}/{}/download/{os}/{arch}", self.name, self.version);
        server.route(&path, Reply::json(package));
    }
}

/// Makes these the releases of their provider.
pub fn publish(server: &Server, releases: &[&Release]) {
    releases.iter().for_each(|release| release.serve(server, |_| {}));
    let versions: Vec<_> = releases.iter().map(|each| json!({"version": each.version})).collect();
    let path = format!("/v1/providers/acme/{}/versions", releases[0].name);
    server.route(&path, Reply::json(json!({"versions": versions})));
}

pub struct Key(SignedSecretKey);

impl Key {
    pub fn new(seed: u64) -> Self {
        let mut parameters = SecretKeyParamsBuilder::default();
        parameters.key_type(KeyType::Ed25519Legacy).can_certify(true).can_sign(true);
        let parameters = parameters.primary_user_id("Test <test@example.test>".into()).build();
        Self(parameters.unwrap().generate(&mut StdRng::seed_from_u64(seed)).unwrap())
    }

    fn sign(&self, text: &str) -> Vec<u8> {
        let (random, hash) = (&mut StdRng::seed_from_u64(0), HashAlgorithm::Sha256);
        let (key, password) = (&self.0.primary_key, Password::empty());
        let signature =
            DetachedSignature::sign_binary_data(random, key, &password, hash, text.as_bytes());
        signature.unwrap().to_bytes().unwrap()
    }

    /// The value of `signing_keys`.
    pub fn listing(&self) -> Value {
        let armor = self.0.to_public_key().to_armored_string(Default::default()).unwrap();
        json!({"gpg_public_keys": [{"ascii_armor": armor}]})
    }
}
