//! One file for each command.

mod registry;
mod validate;

use std::process::ExitCode;

use crate::project::{Context, Failure};
use crate::report::Stream;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a module and all that it calls
    Validate(validate::Flags),
    /// Ask a module registry
    Registry(registry::Flags),
    /// Print the version
    Version,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode, Failure> {
        match self {
            Self::Validate(flags) => validate::run(context, &flags),
            Self::Registry(flags) => registry::run(context, &flags),
            Self::Version => {
                Stream::Stdout.write(concat!("subsoil ", env!("CARGO_PKG_VERSION"), "\n"));
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
