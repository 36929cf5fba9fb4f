//! Providers: choosing, fetching and verifying them, and finding those that are installed.

pub mod codes;
pub(crate) mod digest;
mod installed;
mod lock_file;

pub use installed::{Provider, installed};
pub use lock_file::LOCK_FILE;
