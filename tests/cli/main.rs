//! Tests of the `subsoil` binary, one module for each topic.

mod registry;
mod support;
