//! Provider source addresses: `[HOST/]NAMESPACE/TYPE`.

use std::{fmt, str::FromStr};

use smol_str::SmolStr;

use crate::{Dialect, Host, Invalid};

const BUILTIN_HOST: Host = Host::known("terraform.io");

/// A provider's address, in lower case. Without a host it means the dialect's default registry.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderAddress {
    pub host: Option<Host>,
    pub namespace: SmolStr,
    /// The provider's type, such as `aws`.
    pub name: SmolStr,
}

impl ProviderAddress {
    /// The provider of `terraform_data` and `terraform_remote_state`, which is never installed.
    pub fn builtin() -> Self {
        Self { host: Some(BUILTIN_HOST), namespace: "builtin".into(), name: "terraform".into() }
    }

    /// What a local name stands for when no `required_providers` entry gives it a source.
    pub fn implied(local_name: &str) -> Self {
        if local_name == "terraform" {
            return Self::builtin();
        }
        Self { host: None, namespace: "hashicorp".into(), name: local_name.to_lowercase().into() }
    }

    pub fn is_builtin(&self) -> bool {
        self.host == Some(BUILTIN_HOST) && self.namespace == "builtin"
    }

    /// This address with the dialect's default registry in place of a missing host.
    pub fn qualified(&self, dialect: Dialect) -> Self {
        let host = self.host.clone().unwrap_or_else(|| dialect.default_registry());
        Self { host: Some(host), ..self.clone() }
    }

    /// Whether the two addresses name one provider in at least one dialect.
    pub fn may_equal(&self, other: &Self) -> bool {
        Dialect::ALL.into_iter().any(|dialect| self.qualified(dialect) == other.qualified(dialect))
    }

    /// Checks and normalises a namespace, a type or a module's local name for a provider.
    pub fn parse_part(text: &str) -> Result<SmolStr, Invalid> {
        let valid =
            text.split('-').all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric));
        if !valid {
            return Err(Invalid::new(format!(
                "\"{text}\" must consist of letters and digits, with single dashes between them."
            )));
        }
        Ok(text.to_lowercase().into())
    }
}

impl FromStr for ProviderAddress {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => (None, "hashicorp", name),
            [namespace, name] => (None, namespace, name),
            [host, namespace, name] => (Some(host.parse()?), namespace, name),
            _ => {
                return Err(Invalid::new(
                    "A provider's source has the form [HOST/]NAMESPACE/TYPE, as in hashicorp/aws.",
                ));
            }
        };
        let address =
            Self { host, namespace: Self::parse_part(namespace)?, name: Self::parse_part(name)? };
        if let Some(rest) = address.name.strip_prefix("terraform-") {
            let shorter = rest
                .strip_prefix("provider-")
                .map(|name| Self { name: name.into(), ..address.clone() }.to_string());
            return Err(Invalid::new("A provider's type cannot start with \"terraform-\".")
                .suggesting(shorter));
        }
        Ok(address)
    }
}

impl fmt::Display for ProviderAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> ProviderAddress {
        text.parse().unwrap()
    }

    #[test]
    fn normal_forms() {
        assert_eq!(parse("HashiCorp/Random").to_string(), "hashicorp/random");
        assert_eq!(parse("aws"), ProviderAddress::implied("aws"));
        assert_eq!(parse("Example.com:443/a/b-c").to_string(), "example.com/a/b-c");
        assert!(parse("terraform.io/builtin/terraform").is_builtin());
    }

    #[test]
    fn a_missing_host_is_either_default_registry() {
        assert!(parse("a/b").may_equal(&parse("registry.terraform.io/a/b")));
        assert!(!parse("a/b").may_equal(&parse("example.com/a/b")));
        assert!(!parse("registry.opentofu.org/a/b").may_equal(&parse("registry.terraform.io/a/b")));
    }

    #[test]
    fn refusals() {
        for text in ["", "a/b/c/d", "a/", "a/b_c", "a/-b", "a/b--c", "../b", "../a/b"] {
            assert!(text.parse::<ProviderAddress>().is_err(), "{text}");
        }
        let error = "acme/terraform-provider-dns".parse::<ProviderAddress>().unwrap_err();
        assert_eq!(error.suggestion.as_deref(), Some("acme/dns"));
    }
}
