//! Addresses of modules in a registry: `[HOST/]NAMESPACE/NAME/SYSTEM[//SUBDIR]`.

use std::{fmt, str::FromStr};

use smol_str::SmolStr;

use super::{parse_subdir, split_subdir};
use crate::{Dialect, Host, Invalid};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RegistrySource {
    pub package: RegistryPackage,
    pub subdir: Option<String>,
}

/// What a registry lists versions of.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegistryPackage {
    /// Only if it was written: a manifest without hosts suits both peers.
    pub host: Option<Host>,
    pub namespace: SmolStr,
    pub name: SmolStr,
    pub system: SmolStr,
}

impl RegistryPackage {
    /// This address with the dialect's default registry in place of a missing host.
    pub fn qualified(&self, dialect: Dialect) -> Self {
        let host = self.host.clone().unwrap_or_else(|| dialect.default_registry());
        Self { host: Some(host), ..self.clone() }
    }

    /// `NAMESPACE/NAME/SYSTEM`.
    pub fn path(&self) -> String {
        format!("{}/{}/{}", self.namespace, self.name, self.system)
    }
}

impl FromStr for RegistrySource {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (package, subdir) = split_subdir(text);
        let (host, namespace, name, system) = match package.split('/').collect::<Vec<_>>()[..] {
            [namespace, name, system] => (None, namespace, name, system),
            [host, namespace, name, system] => (Some(parse_host(host)?), namespace, name, system),
            _ => {
                return Err(Invalid::new(
                    "A registry address has the form [HOST/]NAMESPACE/NAME/SYSTEM, as in \
                     acme/network/aws.",
                ));
            }
        };
        if let Some(part) = [namespace, name].into_iter().find(|part| !is_name(part)) {
            return Err(Invalid::new(format!(
                "In a registry address, \"{part}\" must be 1 to 64 letters and digits, with \"-\" \
                 and \"_\" only inside."
            )));
        }
        if !is_name(system) || system.contains(|c: char| c.is_uppercase() || "-_".contains(c)) {
            return Err(Invalid::new(format!(
                "In a registry address, \"{system}\" must be lower-case letters and digits."
            )));
        }
        let (namespace, name, system) = (namespace.into(), name.into(), system.into());
        let package = RegistryPackage { host, namespace, name, system };
        Ok(Self { package, subdir: parse_subdir(subdir)? })
    }
}

fn parse_host(text: &str) -> Result<Host, Invalid> {
    let host: Host = text.parse()?;
    if !text.contains('.') {
        return Err(Invalid::new(format!(
            "The name of a registry needs a dot; \"{host}\" has none."
        )));
    }
    if matches!(host.as_str(), "github.com" | "bitbucket.org") {
        return Err(Invalid::new(format!("{host} serves git repositories, not a registry.")));
    }
    Ok(host)
}

fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && text.trim_matches(['-', '_']) == text
}

impl fmt::Display for RegistryPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        f.write_str(&self.path())
    }
}

impl fmt::Display for RegistrySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.package.fmt(f)?;
        self.subdir.iter().try_for_each(|subdir| write!(f, "//{subdir}"))
    }
}
