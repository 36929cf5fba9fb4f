//! Tests of the `subsoil` binary, one module for each topic.

mod check;
mod console;
mod explain;
mod fmt;
mod install;
mod lint;
mod lsp;
mod providers;
mod registry;
#[cfg(unix)]
mod schemas;
mod support;
mod tls;
mod validate;
