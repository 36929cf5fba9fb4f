//! HCL's native and JSON syntax, source files and diagnostics.
//!
//! This crate knows nothing about Terraform's blocks or about values.

mod diagnostic;
mod source;
pub mod suggest;

pub use diagnostic::{Code, Diagnostic, Edit, Finding, Fix, Label, Severity};
pub use source::{FileId, Position, SourceFile, Sources, Span};
