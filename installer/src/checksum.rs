//! The `checksum` option of an archive's address.

use std::fs::File;
use std::io::{self, Read, Seek};

use sha2::Digest;

use crate::failure::{Failure, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Algorithm {
    Md5,
    Sha1,
    Sha256,
    Sha512,
}

impl Algorithm {
    const ALL: [Self; 4] = [Self::Md5, Self::Sha1, Self::Sha256, Self::Sha512];

    /// Its name, and the number of digits in a digest.
    fn describe(self) -> (&'static str, usize) {
        match self {
            Self::Md5 => ("md5", 32),
            Self::Sha1 => ("sha1", 40),
            Self::Sha256 => ("sha256", 64),
            Self::Sha512 => ("sha512", 128),
        }
    }

    /// The digest of a whole file, in hexadecimal. The file is left at its start.
    pub fn digest(self, file: &File) -> io::Result<String> {
        match self {
            Self::Md5 => digest::<md5::Md5>(file),
            Self::Sha1 => digest::<sha1::Sha1>(file),
            Self::Sha256 => digest::<sha2::Sha256>(file),
            Self::Sha512 => digest::<sha2::Sha512>(file),
        }
    }
}

fn digest<D: Digest>(mut file: &File) -> io::Result<String> {
    let (mut digest, mut buffer) = (D::new(), vec![0; 1 << 16]);
    file.rewind()?;
    while let read @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..read]);
    }
    file.rewind()?;
    Ok(hex::encode(digest.finalize()))
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Checksum {
    algorithm: Algorithm,
    pub digest: String,
}

impl Checksum {
    /// `TYPE:HEX`, or bare digits whose number gives the type.
    pub fn parse(text: &str) -> Result<Self> {
        let (name, digits) = text.split_once(':').unwrap_or(("", text));
        let fits = |algorithm: &Algorithm| {
            let (known, length) = algorithm.describe();
            let named = name.is_empty() || name.eq_ignore_ascii_case(known);
            named && digits.len() == length && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let algorithm = Algorithm::ALL.into_iter().find(fits).ok_or_else(|| {
            Failure::address(format!("\"{text}\" is not a checksum.")).with_help(
                "Write md5:, sha1:, sha256: or sha512: and all the digits, or file: and the URL \
                 of a list of checksums.",
            )
        })?;
        Ok(Self { algorithm, digest: digits.to_ascii_lowercase() })
    }

    /// Finds a file's line, as GNU (`HEX  NAME`) or BSD (`TYPE (NAME) = HEX`) tools write it.
    pub fn from_list(list: &str, file_name: &str) -> Result<Self> {
        let names_it = |name: &str| {
            name.trim_matches(['*', '(', ')'])
                .rsplit('/')
                .next()
                .is_some_and(|last| last == file_name)
        };
        let digits =
            list.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [digits] => Some(digits),
                [digits, name] | [_, name, "=", digits] => names_it(name).then_some(digits),
                _ => None,
            });
        Self::parse(digits.ok_or_else(|| {
            Failure::package(format!("The list of checksums has no line for \"{file_name}\"."))
        })?)
    }

    pub fn verify(&self, file: &File) -> Result<()> {
        let actual = self.algorithm.digest(file)?;
        if actual == self.digest {
            return Ok(());
        }
        let (name, expected) = (self.algorithm.describe().0, &self.digest);
        Err(Failure::package(format!(
            "The archive's checksum is {name}:{actual}, but the address asks for {name}:{expected}."
        ))
        .with_help(
            "The file has been replaced or damaged. Change the checksum only if you know why.",
        ))
    }
}
