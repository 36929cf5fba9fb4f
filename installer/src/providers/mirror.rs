//! Writes the providers of a root as a network mirror.
//!
//! Zip files are copied as they were published, since lock files hold their hashes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use serde_json::{Value, json};
use subsoil_analysis::tree::Requirement;
use subsoil_config::{Constraints, ProviderAddress, Version};
use subsoil_registry::Platform;
use subsoil_registry::config::Source;
use subsoil_syntax::Diagnostic;
use zip::write::SimpleFileOptions;

use super::installed::unpacked_for;
use super::selection::not_found;
use super::sources::{archive_name, describe};
use super::store::{Wanted, verify};
use super::{Providers, digest};
use crate::failure::Result;
use crate::listing::{self, Kind};
use crate::mirror::write_json;
use crate::parallel;
use crate::unpack::{Format, unpack};

impl Providers<'_> {
    /// Adds the versions that `init` would choose to the mirror in `directory`, and names them.
    pub fn mirror(
        &self,
        requirements: &[Requirement],
        platforms: &[Platform],
        directory: &Path,
    ) -> Vec<Result<String, Diagnostic>> {
        parallel::map(&Vec::from_iter(self.needs(requirements)), |(address, needs)| {
            let mut constraints = Constraints::default();
            needs.iter().for_each(|need| constraints.extend(&need.constraints));
            let mirrored = self.choose(address, &constraints).and_then(|(version, _)| {
                for platform in platforms {
                    self.mirror_build(
                        address,
                        &version,
                        platform,
                        &directory.join(address.to_string()),
                    )?;
                }
                Ok(format!("{address} {version}"))
            });
            mirrored.map_err(|failure| self.explain(failure, address, needs))
        })
    }

    fn mirror_build(
        &self,
        address: &ProviderAddress,
        version: &Version,
        platform: &Platform,
        directory: &Path,
    ) -> Result<()> {
        let name = archive_name(address, version, platform);
        let (release, path) = (directory.join(format!("{version}.json")), directory.join(&name));
        if !path.is_file() || !entries(&release, "archives").contains_key(&platform.to_string()) {
            fs_err::create_dir_all(directory)?;
            let mut draft =
                tempfile::Builder::new().make_in(directory, |it| File::create_new(it))?;
            let hashes = self.copy_build(address, version, platform, draft.as_file_mut())?;
            draft.persist(path).map_err(io::Error::from)?;
            add(
                &release,
                "archives",
                platform.to_string(),
                json!({"url": name, "hashes": hashes}),
            )?;
        }
        Ok(add(&directory.join("index.json"), "versions", version.to_string(), json!({}))?)
    }

    /// Fills `file` from the first source that has the build, and returns its verified hashes.
    fn copy_build(
        &self,
        address: &ProviderAddress,
        version: &Version,
        platform: &Platform,
        file: &mut File,
    ) -> Result<[String; 2]> {
        let sources = self.sources(address)?;
        for source in &sources {
            let archive = self.archive(source, address, version, platform)?;
            if let Some(archive) = &archive {
                self.store.save(archive, &format!("{address} {version} {platform}"), file)?;
            } else if let Source::Directory(mirror) = source {
                let packed =
                    mirror.join(address.to_string()).join(archive_name(address, version, platform));
                match unpacked_for(mirror, address, version, platform) {
                    _ if packed.is_file() => {
                        io::copy(&mut fs_err::File::open(packed)?, file).map(drop)?
                    }
                    files if files.is_dir() => pack(&files, file)?,
                    _ => continue,
                }
            } else {
                continue;
            }
            let files = tempfile::tempdir()?;
            file.rewind()?;
            let zh = digest::zh(&*file)?;
            unpack(file, Format::Zip, files.path())?;
            let h1 = self.store.digests.h1(files.path())?;
            archive.iter().try_for_each(|archive| verify(archive, &[&h1, &zh]))?;
            // A lock file may know nothing of other platforms.
            let locked = self.locked(address, version).filter(|_| *platform == Platform::current());
            Wanted { address, version, locked }.check_lock(&[&h1, &zh])?;
            return Ok([h1, zh]);
        }
        let places = describe(&sources, address);
        Err(not_found(format!("Version {version} has no build for {platform} in {places}.")))
    }
}

fn pack(directory: &Path, file: &mut File) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new(file);
    let options = SimpleFileOptions::default().unix_permissions(0o755).compression_level(Some(1));
    for item in listing::list(directory)?.iter().filter(|item| item.kind != Kind::Directory) {
        archive.start_file_from_path(&item.path, options)?;
        io::copy(&mut fs_err::File::open(directory.join(&item.path))?, &mut archive)?;
    }
    Ok(archive.finish().map(drop)?)
}

/// The object called `table` in a document of the mirror. An unreadable one is begun afresh.
fn entries(path: &Path, table: &str) -> BTreeMap<String, Value> {
    let document = serde_json::from_slice::<Value>(&std::fs::read(path).unwrap_or_default());
    serde_json::from_value(document.unwrap_or_default()[table].clone()).unwrap_or_default()
}

fn add(path: &Path, table: &str, key: String, value: Value) -> io::Result<()> {
    let mut entries = entries(path, table);
    entries.insert(key, value);
    write_json(path, &json!({table: entries}))
}
