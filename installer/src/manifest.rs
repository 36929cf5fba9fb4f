//! `modules.json`, through which the peers find what is installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use subsoil_analysis::{Packages, RemoteCall};
use subsoil_config::secret::redact;
use subsoil_config::{ModuleSource, Version, files};
use subsoil_syntax::Diagnostic;

use crate::lock_file::Pin;
use crate::{codes, layout};

/// A root module's `modules` directory.
#[derive(Debug, Clone)]
pub struct ModulesDir {
    pub root: PathBuf,
    /// As the manifest names it: relative to the root, unless `TF_DATA_DIR` is absolute.
    pub recorded: PathBuf,
}

impl ModulesDir {
    /// `modules` in the root's data directory.
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned(), recorded: files::join(&crate::data_dir(), "modules") }
    }

    pub fn path(&self) -> PathBuf {
        self.in_root(&self.recorded)
    }

    /// The path of a directory that the manifest names.
    pub fn in_root(&self, recorded: impl AsRef<Path>) -> PathBuf {
        files::join(&self.root, recorded)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Record {
    /// The names of the calls that lead here, joined by dots.
    pub key: String,
    /// In normal form, with any secret that the call has.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Becomes `path.module`, and so reaches plans and state.
    pub dir: String,
    /// What subsoil installed. A peer that rewrites the manifest drops it.
    #[serde(skip)]
    pub(crate) pin: Option<Pin>,
}

impl Record {
    pub fn is_from(&self, source: &ModuleSource) -> bool {
        self.source.parse().is_ok_and(|recorded: ModuleSource| recorded.may_equal(source))
    }

    /// A directory as a record has it.
    pub fn spell(dir: &Path) -> String {
        dir.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document<Records> {
    modules: Records,
    /// By key. They stand apart, so that the records are exactly the peers'.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pins: BTreeMap<String, Pin>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Manifest {
    pub records: BTreeMap<String, Record>,
}

impl Manifest {
    pub const FILE: &str = "modules.json";

    /// A manifest that is missing or cannot be understood says that nothing is installed.
    pub fn read(modules: &ModulesDir) -> Self {
        let bytes = std::fs::read(modules.path().join(Self::FILE)).unwrap_or_default();
        let document = serde_json::from_slice::<Document<Vec<Record>>>(&bytes);
        let Ok(Document { modules, mut pins }) = document else { return Self::default() };
        modules
            .into_iter()
            .map(|record| Record { pin: pins.remove(&record.key), ..record })
            .collect()
    }

    /// Whether the two differ in nothing but their pins.
    pub fn suits_peers_as(&self, other: &Self) -> bool {
        let bare = |record: &Record| Record { pin: None, ..record.clone() };
        self.records.values().map(bare).eq(other.records.values().map(bare))
    }

    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        let modules = Vec::from_iter(self.records.values());
        let pins = modules.iter().filter_map(|each| Some((each.key.clone(), each.pin.clone()?)));
        serde_json::to_vec(&Document { pins: pins.collect(), modules })
    }

    /// The record of `call` if what is installed still suits it, or else how it falls short.
    pub fn find(&self, modules: &ModulesDir, call: &RemoteCall) -> Result<&Record, Stale> {
        let record = self.records.get(&*call.key).ok_or(Stale::Missing)?;
        if !record.is_from(&call.source) {
            return Err(Stale::Source(record.source.clone()));
        }
        let version = record.version.as_deref().and_then(|text| text.parse::<Version>().ok());
        if let Some(wanted) = &call.version
            && !version.as_ref().is_some_and(|version| wanted.allows(version))
        {
            return Err(version.map_or(Stale::Missing, Stale::Version));
        }
        let whole = modules.in_root(&record.dir).is_dir()
            && !layout::has_lost_package(&modules.path().join(&record.key));
        if whole { Ok(record) } else { Err(Stale::Missing) }
    }
}

impl FromIterator<Record> for Manifest {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        Self { records: records.into_iter().map(|record| (record.key.clone(), record)).collect() }
    }
}

pub enum Stale {
    Missing,
    Source(String),
    Version(Version),
}

/// Finds remote modules among those that are installed. It fetches and writes nothing.
pub struct Installed {
    modules: ModulesDir,
    manifest: Manifest,
}

impl Installed {
    pub fn read(root: &Path) -> Self {
        let modules = ModulesDir::of(root);
        Self { manifest: Manifest::read(&modules), modules }
    }

    /// Whether what is installed for `call` is known to be something other than `pin`.
    pub(crate) fn contradicts(&self, call: &RemoteCall, pin: &Pin) -> bool {
        self.manifest.records.get(&call.key).is_some_and(|record| match &record.pin {
            Some(installed) => !pin.admits(installed),
            None => {
                record.version != pin.version && !self.modules.path().join(&call.key).is_symlink()
            }
        })
    }

    /// The version that is installed for a registry call, whether or not the call still allows it.
    pub(crate) fn version(&self, call: &RemoteCall) -> Option<Version> {
        let record = self.manifest.records.get(&call.key).filter(|it| it.is_from(&call.source))?;
        record.version.as_ref()?.parse().ok()
    }

    fn directory(&self, call: &RemoteCall) -> Result<PathBuf, Diagnostic> {
        let (summary, detail) = match self.manifest.find(&self.modules, call) {
            Ok(record) => return Ok(self.modules.in_root(&record.dir)),
            Err(Stale::Missing) => {
                ("Module not installed", format!("Module \"{}\" is not installed yet.", call.key))
            }
            Err(Stale::Source(source)) => (
                "Module source has changed",
                format!("What is installed came from \"{}\".", redact(&source)),
            ),
            Err(Stale::Version(version)) => (
                "Module version requirements have changed",
                format!("The installed version, {version}, no longer meets the constraint."),
            ),
        };
        let diagnostic = Diagnostic::error(codes::MODULE_NOT_INSTALLED, summary).at(call.span);
        Err(diagnostic.with_detail(detail).with_help("Run `subsoil init`."))
    }
}

impl Packages for Installed {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        calls.iter().map(|call| self.directory(call)).collect()
    }

    fn transfers(&self) -> bool {
        false
    }

    fn version(&self, call: &RemoteCall) -> Option<Version> {
        self.manifest.records.get(&call.key)?.version.as_ref()?.parse().ok()
    }
}
