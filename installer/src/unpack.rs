//! Writes the entries of an untrusted package into a directory, and nowhere else.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use crate::failure::{Failure, Result, alternatives, sentence};
use crate::listing;

/// The most that one package may unpack to.
pub const MAX_BYTES: u64 = 2 << 30;
pub const MAX_ENTRIES: usize = 200_000;

/// The PAX record with which a mirror marks a copy that stands for a symlink, and gives its target.
pub(crate) const SYMLINK_RECORD: &str = "SUBSOIL.symlink";

/// Enough for the strongest preset of `xz`, many times over.
const XZ_MEMORY_KB: u32 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Zip,
    TarGz,
    TarBz2,
    TarXz,
}

impl Format {
    const NAMES: [(&str, Self); 8] = [
        ("zip", Self::Zip),
        ("tar.gz", Self::TarGz),
        ("tgz", Self::TarGz),
        ("tar.bz2", Self::TarBz2),
        ("tar.tbz2", Self::TarBz2),
        ("tbz2", Self::TarBz2),
        ("tar.xz", Self::TarXz),
        ("txz", Self::TarXz),
    ];

    pub fn named(name: &str) -> Result<Self> {
        let known = Self::NAMES.iter().find(|(known, _)| *known == name);
        known.map(|(_, format)| *format).ok_or_else(|| {
            let names = Self::NAMES.map(|(name, _)| name);
            Failure::address(format!("\"{name}\" is not a format of archive."))
                .with_help(alternatives(name, "formats", &names))
        })
    }

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, format)| *format == self).map_or("", |(name, _)| name)
    }

    /// The format that a path's ending stands for.
    pub fn of_path(path: &str) -> Option<Self> {
        let ends_in = |name: &str| path.strip_suffix(name).is_some_and(|rest| rest.ends_with('.'));
        Self::NAMES.iter().find(|(name, _)| ends_in(name)).map(|(_, format)| *format)
    }
}

/// Refuses a package that is past the limits.
pub(crate) fn check_limits(entries: usize, bytes: u64) -> Result<()> {
    let excess = if entries > MAX_ENTRIES {
        format!("has more than {MAX_ENTRIES} entries")
    } else if bytes > MAX_BYTES {
        format!("unpacks to more than {} GiB", MAX_BYTES >> 30)
    } else {
        return Ok(());
    };
    Err(Failure::package(format!("The package {excess}, which is the limit.")))
}

/// Creates a file that does not exist yet, so never through a symlink.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn create_file(path: &Path, executable: bool) -> io::Result<fs_err::File> {
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if executable { 0o777 } else { 0o666 },
    );
    options.write(true).create_new(true).open(path)
}

/// Unpacks an archive. As with the peers, a symlink entry becomes a plain file.
pub(crate) fn unpack(archive: &File, format: Format, directory: &Path) -> Result<()> {
    let mut writer = Writer { directory, entries: 0, bytes: 0 };
    let reader = BufReader::new(archive);
    match format {
        Format::Zip => writer.zip(reader),
        Format::TarGz => writer.tar(flate2::bufread::MultiGzDecoder::new(reader)),
        Format::TarBz2 => writer.tar(bzip2::bufread::MultiBzDecoder::new(reader)),
        Format::TarXz => {
            writer.tar(lzma_rust2::XzReader::new_mem_limit(reader, true, XZ_MEMORY_KB))
        }
    }
}

struct Writer<'a> {
    directory: &'a Path,
    entries: usize,
    bytes: u64,
}

impl Writer<'_> {
    fn zip(&mut self, reader: BufReader<&File>) -> Result<()> {
        let mut archive = zip::ZipArchive::new(reader).map_err(damaged)?;
        let declared = archive.decompressed_size().unwrap_or_default();
        check_limits(archive.len(), declared.try_into().unwrap_or(u64::MAX))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(damaged)?;
            let name = PathBuf::from(&*entry.name().map_err(damaged)?);
            if entry.is_dir() {
                self.directory(&name)?;
            } else {
                let mode = entry.unix_mode().unwrap_or_default();
                self.file(&name, mode, entry.size(), entry)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, reader: impl Read) -> Result<()> {
        // The library reads long names and other headers into memory, whatever their size.
        let mut archive = tar::Archive::new(reader.take(MAX_BYTES + (MAX_ENTRIES as u64) * 2048));
        let mut links = Vec::new();
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let name = entry.path().map_err(damaged)?.into_owned();
            let mut records =
                entry.pax_extensions().map_err(damaged)?.into_iter().flatten().flatten();
            let link = records.find(|record| record.key() == Ok(SYMLINK_RECORD));
            links.extend(
                link.and_then(|link| Some((name.clone(), PathBuf::from(link.value().ok()?)))),
            );
            let mode = entry.header().mode().unwrap_or_default();
            match entry.header().entry_type() {
                tar::EntryType::Directory => self.directory(&name)?,
                tar::EntryType::XGlobalHeader => {}
                tar::EntryType::Link => {
                    let original = entry.link_name().map_err(damaged)?.unwrap_or_default();
                    let original =
                        File::open(place(self.directory, &original)?).map_err(damaged)?;
                    self.file(&name, mode, original.metadata()?.len(), original)?;
                }
                _ => self.file(&name, mode, entry.size(), entry)?,
            }
        }
        // The checksum of the compressed stream comes after the last entry.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
        self.restore(&links)
    }

    /// Puts symlinks back, so that a mirrored package has the hash of the original. That comes
    /// last, since nothing may be written through one.
    fn restore(&self, links: &[(PathBuf, PathBuf)]) -> Result<()> {
        let top = fs_err::canonicalize(self.directory)?;
        for (name, target) in links {
            let path = place(&top, name)?;
            if path != top && path.canonicalize().is_ok_and(|real| real == path) {
                listing::remove(&path)?;
                listing::symlink(target, &path)?;
            }
        }
        let leaves = |name: &&PathBuf| {
            top.join(name).canonicalize().is_ok_and(|real| !real.starts_with(&top))
        };
        links.iter().map(|(name, _)| name).find(leaves).map_or(Ok(()), |name| Err(leads_out(name)))
    }

    fn directory(&mut self, name: &Path) -> Result<()> {
        self.count(0)?;
        fs_err::create_dir_all(place(self.directory, name)?)
            .map_err(|error| unwritable(name, error))
    }

    fn file(&mut self, name: &Path, mode: u32, size: u64, contents: impl Read) -> Result<()> {
        self.count(size)?;
        let path = place(self.directory, name)?;
        let create = || {
            fs_err::create_dir_all(path.parent().unwrap_or(self.directory))?;
            // Of two entries with one name, the later wins.
            if path.is_file() {
                fs_err::remove_file(&path)?;
            }
            create_file(&path, mode & 0o111 != 0)
        };
        let mut file = create().map_err(|error| unwritable(name, error))?;
        // Asking for one byte more reaches the end, where a zip entry's checksum is compared.
        match io::copy(&mut contents.take(size + 1), &mut file) {
            Ok(written) if written == size => Ok(()),
            Ok(_) => Err(damaged(format!("\"{}\" is not of its stated size", name.display()))),
            Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(error.into()),
            Err(error) => Err(damaged(error)),
        }
    }

    fn count(&mut self, bytes: u64) -> Result<()> {
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        check_limits(self.entries, self.bytes)
    }
}

/// Where the entry called `name` goes, if that is inside `directory`.
pub(crate) fn place(directory: &Path, name: &Path) -> Result<PathBuf> {
    let inward = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let text = name.to_string_lossy();
    if !name.components().all(inward) || text.split('\\').any(|part| part == "..") {
        return Err(leads_out(name));
    }
    Ok(directory.join(name))
}

pub(crate) fn leads_out(name: &Path) -> Failure {
    Failure::package(format!("The entry \"{}\" leads out of the package.", name.display()))
}

fn unwritable(name: &Path, error: io::Error) -> Failure {
    use io::ErrorKind::{AlreadyExists, NotADirectory};
    if !matches!(error.kind(), AlreadyExists | NotADirectory) {
        return error.into();
    }
    Failure::package(format!(
        "The entry \"{}\" leads through a symlink, or collides with another entry.",
        name.display()
    ))
}

fn damaged(error: impl ToString) -> Failure {
    Failure::package(format!("The archive cannot be unpacked. {}", sentence(&error))).with_help(
        "Check that the address gives the archive itself, not a login page, and that its ending \
         or `?archive=` names the right format.",
    )
}
