//! One file for each command.

mod cache;
pub mod check;
mod console;
mod diff;
mod explain;
mod fmt;
mod get;
mod graph;
mod init;
mod inspect;
mod lint;
mod lsp;
mod outdated;
mod registry;
mod roots;
mod tree;
mod validate;

use std::process::ExitCode;

pub use self::get::cache;
use crate::project::{Context, Failure};
use crate::report::Stream;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check the format of every module, validate it and lint it, with no init
    Check(check::Flags),
    /// Install what the configuration depends on
    Init(init::Flags),
    /// Install the modules that the configuration calls
    Get(get::Flags),
    /// Check a module and all that it calls
    Validate(validate::Flags),
    /// Evaluate expressions
    Console(console::Flags),
    /// Ask a module registry, or write a mirror of one
    Registry(registry::Flags),
    /// List the modules that have newer versions
    Outdated(outdated::Flags),
    /// Rewrite files in the canonical format
    Fmt(fmt::Flags),
    /// Run TFLint's Terraform rules, and more
    Lint(lint::Flags),
    /// Show the module calls, with their sources and versions
    Tree(tree::Flags),
    /// Show what depends on what, or what -target takes in
    Graph(graph::Flags),
    /// Describe a module's variables, outputs, resources, providers and calls
    Inspect(inspect::Flags),
    /// Show what the changes since a git revision destroy or break
    Diff(diff::Flags),
    /// Explain a rule or the code of a finding
    Explain(explain::Flags),
    /// Look at the cache, or remove from it
    #[command(subcommand)]
    Cache(cache::Action),
    /// Serve an editor, on standard input and output
    Lsp(lsp::Flags),
    /// Print the version
    Version,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode, Failure> {
        match self {
            Self::Check(flags) => check::run(context, &flags),
            Self::Init(flags) => Ok(init::run(context, &flags)),
            Self::Get(flags) => Ok(get::run(context, &flags)),
            Self::Validate(flags) => validate::run(context, &flags),
            Self::Console(flags) => console::run(context, &flags),
            Self::Registry(flags) => registry::run(context, &flags),
            Self::Outdated(flags) => outdated::run(context, &flags),
            Self::Fmt(flags) => Ok(fmt::run(context, &flags)),
            Self::Lint(flags) => Ok(lint::run(context, &flags)),
            Self::Tree(flags) => tree::run(context, &flags),
            Self::Graph(flags) => graph::run(context, &flags),
            Self::Inspect(flags) => inspect::run(context, &flags),
            Self::Diff(flags) => diff::run(context, &flags),
            Self::Explain(flags) => Ok(explain::run(&flags)),
            Self::Cache(action) => cache::run(&action),
            Self::Lsp(flags) => lsp::run(context, flags),
            Self::Version => {
                Stream::Stdout.write(concat!("subsoil ", env!("CARGO_PKG_VERSION"), "\n"));
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
