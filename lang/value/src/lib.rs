//! The types, values, operators and functions of the Terraform language.
//!
//! Every operation also works on unknown values, and is *sound* on them: making an input unknown
//! never turns a valid operation into an error, and never yields a known result or a type that is
//! wrong for some real input. Errors never quote a marked value.
//!
//! This crate opens no file and evaluates no expression.

mod access;
mod conditional;
mod convert;
mod equality;
mod error;
pub mod functions;
mod json;
pub mod limits;
mod number;
mod operators;
mod render;
mod template;
mod types;
mod unify;
mod value;

pub use access::{any_element, attribute, entries, index};
pub use conditional::{Arm, conditional};
pub use convert::convert;
pub use equality::equals;
pub use error::{Details, Error, ErrorKind, Result, Step};
pub use number::Number;
pub use operators::{binary, required, unary};
pub use render::quote;
pub use template::Template;
pub use types::{Attribute, ObjectType, Provenance, TupleType, Type};
pub use unify::unify;
pub use value::{Bounds, Fields, Marks, Unknown, Value, View};
