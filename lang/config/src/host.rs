//! The name of a registry.

use std::{fmt, str::FromStr};

use smol_str::SmolStr;

use crate::Invalid;

/// `NAME[:PORT]` in normal form: lower case, and without `:443`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Host(SmolStr);

impl Host {
    pub(crate) const fn known(name: &'static str) -> Self {
        Self(SmolStr::new_static(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Host {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (name, port) = text.split_once(':').unwrap_or((text, "443"));
        let is_label = |label: &str| {
            !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-')
        };
        match port.parse::<u16>() {
            Ok(port) if name.split('.').all(is_label) => {
                let name = name.to_lowercase();
                Ok(Self(if port == 443 { name } else { format!("{name}:{port}") }.into()))
            }
            _ => Err(Invalid::new(format!(
                "\"{text}\" is not a host name, such as registry.example.com or example.com:8443."
            ))),
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
