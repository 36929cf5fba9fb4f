//! Writes registry modules as a static registry. A mirror only grows, and no release in it changes.
//!
//! ```text
//! HOST/NAMESPACE/NAME/SYSTEM/versions
//! HOST/NAMESPACE/NAME/SYSTEM/VERSION/download
//! HOST/NAMESPACE/NAME/SYSTEM/VERSION/package.tar.gz
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use subsoil_analysis::{Packages, RemoteCall};
use subsoil_config::source::RegistryPackage;
use subsoil_config::{Dialect, ModuleSource, Version};
use subsoil_syntax::{Diagnostic, Sources, Span};

use crate::cache::write_atomically;
use crate::failure::{Failure, Result};
use crate::lock_file::LockFile;
use crate::manifest::Record;
use crate::package::Package;
use crate::resolver::{Contents, Resolved, Resolver};
use crate::unpack::{SYMLINK_RECORD, check_limits, leads_out};
use crate::{listing, query};

/// The location of every release that is a whole package.
pub const LOCATION: &str = "./package.tar.gz";
const DOWNLOAD: &str = "download";

#[derive(Serialize, Deserialize)]
struct Download {
    location: String,
}

/// What the trees of a repository call.
#[derive(Default)]
pub struct Used {
    releases: BTreeMap<(RegistryPackage, Version), Release>,
    /// The addresses that name no registry, and so cannot be redirected.
    pub direct: BTreeSet<String>,
}

struct Release {
    package: Arc<Package>,
    /// Where the registry says that the module is in its package.
    subdir: String,
    call: Span,
}

/// Loads a tree from the cache, as its lock file says, and adds its calls to what is used.
pub struct Collector<'c, 'a> {
    lock: LockFile,
    resolver: &'c mut Resolver<'a>,
    used: &'c mut Used,
}

impl<'c, 'a> Collector<'c, 'a> {
    pub fn new(
        root: &Path,
        sources: &Sources,
        resolver: &'c mut Resolver<'a>,
        used: &'c mut Used,
    ) -> Result<Self, Diagnostic> {
        Ok(Self { lock: LockFile::read(root, sources)?, resolver, used })
    }
}

impl Packages for Collector<'_, '_> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        let requests = calls.iter().map(|call| (call.clone(), self.lock.pin(call).cloned()));
        let resolved = self.resolver.resolve_pinned(&Vec::from_iter(requests));
        let note = |(call, resolved): (_, Result<Resolved, _>)| {
            resolved
                .inspect(|resolved| self.used.add(call, resolved))
                .map(|it| it.module_directory())
        };
        calls.iter().zip(resolved).map(note).collect()
    }

    fn transfers(&self) -> bool {
        true
    }
}

impl Used {
    fn add(&mut self, call: &RemoteCall, resolved: &Resolved) {
        let (ModuleSource::Registry(source), Contents::Package(package), Some(version)) =
            (&call.source, &resolved.contents, &resolved.version)
        else {
            self.direct.insert(query::shown(&call.source.to_string()));
            return;
        };
        let names = |path: &'_ str| {
            Vec::from_iter(path.split('/').filter(|it| *it != ".").map(str::to_owned))
        };
        let mut subdir = names(&resolved.subdir);
        subdir.truncate(
            subdir.len().saturating_sub(names(source.subdir.as_deref().unwrap_or(".")).len()),
        );
        // Each peer looks for an address without a host in its own registry.
        for dialect in Dialect::ALL {
            let release =
                Release { package: package.clone(), subdir: subdir.join("/"), call: call.span };
            self.releases
                .entry((source.package.qualified(dialect), version.clone()))
                .or_insert(release);
        }
    }

    /// Adds the releases to the mirror in `directory`, and returns how many it has of them.
    pub fn write(&self, directory: &Path) -> Result<usize, Vec<Diagnostic>> {
        let unwritable = |error: io::Error| vec![Failure::from(error).at(None)];
        let failures = self.releases.par_iter().filter_map(|((module, version), release)| {
            let place = directory.join(format!("{module}/{version}"));
            release.write(&place).err().map(|failure| failure.at(release.call))
        });
        let failures: Vec<_> = failures.collect();
        for module in BTreeSet::from_iter(self.releases.keys().map(|(module, _)| module)) {
            list_versions(&directory.join(module.to_string())).map_err(unwritable)?;
        }
        let distinct = self
            .releases
            .iter()
            .map(|((module, version), it)| (module.path(), version, it.package.key));
        if failures.is_empty() { Ok(BTreeSet::from_iter(distinct).len()) } else { Err(failures) }
    }
}

impl Release {
    fn write(&self, place: &Path) -> Result<()> {
        // The location goes into a header and into a server's configuration.
        if !self.subdir.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
            let detail = format!("A mirror cannot serve the subdirectory \"{}\".", self.subdir);
            return Err(Failure::package(detail));
        }
        let (path, files) = (place.join(LOCATION), self.pack()?);
        if let Ok(old) = fs_err::File::open(&path) {
            let mut mirrored = Vec::new();
            if GzDecoder::new(old).read_to_end(&mut mirrored).is_err() || mirrored != files {
                let detail =
                    format!("Its files differ from those in {}, which was kept.", place.display());
                return Err(Failure::package(detail)
                    .with_help("Find out why. To take the new files, delete that directory."));
            }
        } else {
            let mut archive = GzEncoder::new(Vec::new(), Compression::default());
            archive.write_all(&files)?;
            write_atomically(&path, &archive.finish()?)?;
        }
        let separator = if self.subdir.is_empty() { "" } else { "//" };
        let download = Download { location: format!("{LOCATION}{separator}{}", self.subdir) };
        Ok(write_json(&place.join(DOWNLOAD), &download)?)
    }

    /// A tar file that depends on nothing but names, contents and executable bits. The peers
    /// unpack a symlink as an empty file, so it is replaced by a marked copy of what it leads to.
    fn pack(&self) -> Result<Vec<u8>> {
        let top = fs_err::canonicalize(&self.package.directory)?;
        let mut archive = tar::Builder::new(Vec::new());
        archive.mode(tar::HeaderMode::Deterministic);
        let (mut pending, mut entries) = (vec![(PathBuf::new(), Vec::new())], 0);
        while let Some((name, mut above)) = pending.pop() {
            let path = top.join(&name);
            let real = path.canonicalize().ok().filter(|real| !above.contains(real));
            if real.as_ref().is_some_and(|real| !real.starts_with(&top)) {
                return Err(leads_out(&name));
            }
            if !above.is_empty() {
                let link = path.read_link().map(|target| Record::spell(&target));
                archive
                    .append_pax_extensions(link.iter().map(|it| (SYMLINK_RECORD, it.as_bytes())))?;
                // A link that leads nowhere, or back to where it is, has no contents to copy.
                archive.follow_symlinks(real.is_some());
                archive.append_path_with_name(&path, &name)?;
                entries += 1;
                check_limits(entries, archive.get_ref().len() as u64)?;
            }
            if let Some(real) = real.filter(|real| real.is_dir()) {
                let children =
                    fs_err::read_dir(&real)?.map(|entry| Ok(name.join(entry?.file_name())));
                let children = children.collect::<io::Result<BTreeSet<_>>>()?;
                above.push(real);
                pending.extend(children.into_iter().rev().map(|child| (child, above.clone())));
            }
        }
        Ok(archive.into_inner()?)
    }
}

/// Lists the releases that are in the directory, so that deleting one withdraws it.
fn list_versions(module: &Path) -> io::Result<()> {
    let entries = module.read_dir().into_iter().flatten().flatten();
    let whole = entries.filter(|entry| entry.path().join(DOWNLOAD).is_file());
    let versions = whole.filter_map(|entry| entry.file_name().to_str()?.parse::<Version>().ok());
    let versions =
        BTreeSet::from_iter(versions).into_iter().map(|it| json!({"version": it.to_string()}));
    write_json(
        &module.join("versions"),
        &json!({"modules": [{"versions": Vec::from_iter(versions)}]}),
    )
}

/// The location that each `download` file in a mirror holds, by its slash-separated path.
pub fn locations(directory: &Path) -> Result<BTreeMap<String, String>, Diagnostic> {
    let items = listing::list(directory).map_err(|error| Failure::from(error).at(None))?;
    let located = items.iter().filter(|item| item.path.ends_with(DOWNLOAD)).filter_map(|item| {
        let download = std::fs::read(directory.join(&item.path)).ok()?;
        let Download { location } = serde_json::from_slice(&download).ok()?;
        Some((Record::spell(&item.path), location))
    });
    Ok(located.collect())
}

pub(crate) fn write_json(path: &Path, document: &impl Serialize) -> io::Result<()> {
    write_atomically(path, (serde_json::to_string_pretty(document)? + "\n").as_bytes())
}
