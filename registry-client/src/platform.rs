//! This machine, in the peers' terms.

use std::{env, fmt, str::FromStr};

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

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SYSTEMS: [&str; 7] =
            ["linux", "darwin", "windows", "freebsd", "openbsd", "netbsd", "solaris"];
        const MACHINES: [&str; 7] = ["amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64"];
        let mut all = SYSTEMS.iter().flat_map(|os| MACHINES.map(|arch| Self { os, arch }));
        all.find(|platform| platform.to_string() == text)
            .ok_or_else(|| "expected OS_ARCH, such as linux_amd64 or darwin_arm64".to_owned())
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
