//! `get`, and the module step of `init`.

mod archives;
mod buckets;
mod cache;
mod git;
mod kills;
mod layout;
mod lock_file;
mod manifest;
mod mirror;
mod modes;
mod oci;
mod outdated;
mod peers;
mod programs;
mod recovery;
mod registry;
mod show;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Outcome, Repository, Sandbox, Server, zip};

const HOST: &str = "registry.example.test";
const NET: &str = "registry.example.test/acme/net/aws";
const SECRET: &str = "s3cr3t";
/// The header for `ci` and [`SECRET`].
const BASIC: &str = "Basic Y2k6czNjcjN0";
const BALLAST: usize = 100_000;

/// A module that can be recognised by `marker`.
fn module(marker: &str) -> String {
    format!("output \"marker\" {{\n  value = \"{marker}\"\n}}\n")
}

fn call(name: &str, source: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n")
}

fn versioned(name: &str, source: &str, version: &str) -> String {
    format!("module \"{name}\" {{\n  source  = \"{source}\"\n  version = \"{version}\"\n}}\n")
}

/// Bytes that do not compress, so that transfers can be told by their size.
fn ballast() -> Vec<u8> {
    let step = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), step).map(|state| (state >> 56) as u8).take(BALLAST).collect()
}

/// A server, and an empty root whose registries lead to it.
fn scene() -> (Server, Sandbox) {
    let (server, root) = (Server::start(), Sandbox::new());
    let hosts = server.host_blocks(&[HOST, "registry.opentofu.org", "registry.terraform.io"]);
    root.write(root.home().join(".terraformrc"), hosts);
    (server, root)
}

impl Server {
    /// The repository `net`, whose only commit is tagged `v1`.
    fn tagged(&self, files: &[(&str, impl AsRef<[u8]>)]) -> Repository {
        let repository = self.repository("net");
        repository.commit(files);
        repository.tag("v1");
        repository
    }

    /// Publishes versions of `acme/net/aws`, each its own marker.
    fn release(&self, versions: &[&str]) {
        for version in versions {
            let url = self.file(&format!("{version}.zip"), zip(&[("main.tf", module(version))]));
            self.publish("acme/net/aws", version, &url);
        }
    }
}

impl Sandbox {
    /// Makes these the root's calls, by name and source.
    fn calls(&self, calls: &[(&str, &str)]) -> &Self {
        let blocks: String = calls.iter().map(|(name, source)| call(name, source)).collect();
        self.write("main.tf", blocks)
    }

    #[track_caller]
    fn get(&self) -> Outcome {
        self.run(&["get"]).succeeds()
    }

    /// Runs `get` on one call, which must be refused at its `source` line.
    #[track_caller]
    fn refuses(&self, source: &str) -> Outcome {
        self.calls(&[("a", source)]).run(&["get"]).fails().says("main.tf:2")
    }

    fn records(&self) -> Vec<Value> {
        let manifest = self.read(".terraform/modules/modules.json");
        serde_json::from_str::<Value>(&manifest).unwrap()["Modules"].as_array().unwrap().clone()
    }

    fn keys(&self) -> Vec<String> {
        self.records().iter().map(|record| record["Key"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    fn record(&self, key: &str) -> Value {
        self.records().into_iter().find(|record| record["Key"] == key).expect("a record")
    }

    /// A path relative to the directory that is recorded for a call.
    #[track_caller]
    fn file(&self, key: &str, name: &str) -> PathBuf {
        self.path(self.record(key)["Dir"].as_str().unwrap()).join(name)
    }

    #[track_caller]
    fn marker(&self, key: &str) -> String {
        self.read(self.file(key, "main.tf")).split('"').nth(3).unwrap().to_owned()
    }

    /// Every file in the cache.
    fn cached_files(&self) -> Vec<PathBuf> {
        let items = subsoil_installer::listing::list(&self.cache()).unwrap();
        let paths = items.into_iter().map(|item| self.cache().join(item.path));
        paths.filter(|path| path.is_file()).collect()
    }
}
