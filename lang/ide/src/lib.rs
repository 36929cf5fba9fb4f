//! The questions that an editor asks of a configuration.
//!
//! Each is a method of [`Document`]. Places are byte offsets and spans, and answers are plain data:
//! this crate knows nothing of the protocol. Types and values come from the checker's evaluator.

mod actions;
mod colors;
mod completion;
mod contents;
mod document;
mod hover;
mod links;
mod outline;
mod rename;
mod scope;
mod signature;
mod symbols;
mod trail;

pub use colors::Color;
pub use completion::{Completion, Item, ItemKind, Offer};
pub use document::Document;
pub use hover::Hover;
pub use outline::{Heading, HeadingKind, outline};
pub use signature::Signature;
pub use symbols::{Occurrence, Role, Symbol};
