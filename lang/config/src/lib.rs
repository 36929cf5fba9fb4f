//! Addresses, version constraints, the module model and provider schemas.

mod dialect;
mod host;
mod invalid;
mod provider;
pub mod secret;
pub mod source;
mod version;

pub use dialect::Dialect;
pub use host::Host;
pub use invalid::Invalid;
pub use provider::ProviderAddress;
pub use source::ModuleSource;
pub use version::{Constraints, Version};
