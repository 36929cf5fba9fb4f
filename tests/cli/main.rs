//! Tests of the `subsoil` binary, one module for each topic.

mod console;
mod fmt;
mod install;
mod providers;
mod registry;
#[cfg(unix)]
mod schemas;
mod support;
mod tls;
