//! Tests of the `subsoil` binary, one module for each topic.

mod install;
mod registry;
mod support;
