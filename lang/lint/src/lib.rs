//! Lint rules, their fixes, and the check that joins them with validation and format.
//!
//! A [`Config`] says which rules run, and a [`Linter`] runs them on one module. Each rule is one
//! file in `rules`. A [`Check`] does all that `subsoil check` does. Files are reached
//! only through the workspace.

mod annotations;
mod calls;
mod check;
pub mod codes;
mod config;
pub mod fix;
mod lint;
mod policies;
mod providers;
mod rule;
mod rules;
mod secrets;

pub use calls::{LocalModules, is_plainly_root, local_calls};
pub use check::{Check, Checked, Loaded, Supplier, has_tests, merge};
pub use config::{CONFIG_FILES, Config, Selection};
pub use lint::{Linter, tidy};
pub use policies::is_verdict;
pub use rule::{Group, Rule};
pub use rules::RULES;
