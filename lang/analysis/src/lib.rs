//! The evaluator and the checks, over a tree of modules.

pub mod codes;
pub mod tree;
mod workspace;

pub use tree::{Options, Packages, RemoteCall, Tree};
pub use workspace::Workspace;
