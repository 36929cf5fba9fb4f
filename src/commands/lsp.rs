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
    // The allocator's huge pages suit a short run. They would add nearly half to a server's memory.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    crate::lsp::serve(context, flags.supply)
}
