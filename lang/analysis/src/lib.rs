//! The evaluator and the checks, over a tree of modules.
//!
//! [`Tree::load`] follows the module calls. [`Checker`] then looks at each module's structure and
//! evaluates it, in the passes that [`Pass`] describes.

pub mod changes;
mod checker;
pub mod codes;
mod console;
mod conversion;
pub mod dependencies;
pub mod eval;
mod inputs;
pub mod inspect;
mod instance;
mod interruption;
mod lazy;
mod silence;
mod structure;
pub mod tree;
mod variable;
mod workspace;

pub use checker::{CheckOptions, Checker, Configured, Memory, Report};
pub use console::Console;
pub use eval::Pass;
pub use inputs::{Given, Inputs};
pub use instance::Instance;
pub use interruption::Interruption;
pub use lazy::Lazy;
pub use silence::remove_silenced;
pub use tree::{Options, Packages, RemoteCall, Tree};
pub use variable::Variable;
pub use workspace::Workspace;
