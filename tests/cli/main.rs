//! Tests of the `subsoil` binary, one module for each topic.

mod fmt;
mod install;
mod providers;
mod registry;
mod support;
mod tls;
