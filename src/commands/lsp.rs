//! `subsoil lsp`

use std::process::ExitCode;

use crate::commands::check::supply::SupplyFlags;
use crate::project::{Context, Failure};

#[derive(clap::Args)]
pub struct Flags {
    /// Editors pass this. There is no other transport.
    #[arg(long, hide = true)]
    stdio: bool,

    #[command(flatten)]
    supply: SupplyFlags,
}

pub fn run(context: &Context, flags: Flags) -> Result<ExitCode, Failure> {
    crate::lsp::serve(context, flags.supply)
}
