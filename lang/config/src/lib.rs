//! Addresses, version constraints, the module model and provider schemas.

mod address;
pub mod codes;
mod dialect;
mod file;
pub mod files;
mod host;
mod invalid;
pub mod module;
pub mod policy;
mod provider;
pub mod schema;
pub mod secret;
pub mod settings;
pub mod shape;
pub mod source;
mod version;

pub use address::{Mode, Reference, ResourceAddress, Subject, Target};
pub use dialect::Dialect;
pub use file::{File, FileKind};
pub use host::Host;
pub use invalid::Invalid;
pub use module::Module;
pub use provider::ProviderAddress;
pub use source::ModuleSource;
pub use version::{Constraints, Version};
