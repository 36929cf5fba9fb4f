//! The two languages: Terraform's and OpenTofu's.

use std::{fmt, str::FromStr};

use crate::Host;

/// Where it is optional, `None` means that both are accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dialect {
    Terraform,
    OpenTofu,
}

impl Dialect {
    pub const ALL: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    /// The registry that an address without a host refers to.
    pub fn default_registry(self) -> Host {
        Host::known(match self {
            Self::Terraform => "registry.terraform.io",
            Self::OpenTofu => "registry.opentofu.org",
        })
    }

    /// The dialect whose default registry is `host`.
    pub fn of_registry(host: &Host) -> Option<Self> {
        Self::ALL.into_iter().find(|dialect| dialect.default_registry() == *host)
    }

    /// The name of the program that plans and applies in this dialect.
    pub fn program(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::OpenTofu => "tofu",
        }
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "terraform" => Ok(Self::Terraform),
            "opentofu" | "tofu" => Ok(Self::OpenTofu),
            _ => Err(format!("`{name}` is not a dialect; write `terraform` or `opentofu`")),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Terraform => "terraform",
            Self::OpenTofu => "opentofu",
        })
    }
}
