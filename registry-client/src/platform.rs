//! This machine, in the peers' terms.

use std::{env, fmt};

use subsoil_config::Dialect;

/// An operating system and an architecture by their Go names, shown as `linux_amd64`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Platform {
    pub os: &'static str,
    pub arch: &'static str,
}

impl Platform {
    pub fn current() -> Self {
        let os = match env::consts::OS {
            "macos" => "darwin",
            os => os,
        };
        let arch = match env::consts::ARCH {
            "x86_64" => "amd64",
            "x86" => "386",
            "aarch64" => "arm64",
            arch => arch,
        };
        Self { os, arch }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.arch)
    }
}

/// The dialects whose programs are on the PATH.
pub fn dialects_on_path() -> Vec<Dialect> {
    let path = env::var_os("PATH").unwrap_or_default();
    let installed = |dialect: &Dialect| {
        let program = format!("{}{}", dialect.program(), env::consts::EXE_SUFFIX);
        env::split_paths(&path).any(|directory| directory.join(&program).is_file())
    };
    Dialect::ALL.into_iter().filter(installed).collect()
}
