//! Tests of the `subsoil` binary, one module for each topic.

mod fmt;
mod install;
mod registry;
mod support;
