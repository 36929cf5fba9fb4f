//! The `subsoil` program: arguments in, reports out.

mod arguments;
mod commands;
mod discovery;
mod findings;
mod lsp;
mod progress;
mod project;
mod report;
mod rewrite;
mod schemas;
mod survey;
mod variables;

use std::process::ExitCode;
use std::sync::Arc;

use subsoil_analysis::Workspace;
use subsoil_config::files::Disk;
use subsoil_config::settings::unreadable;

use crate::arguments::Arguments;
use crate::commands::Command;
use crate::project::Context;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Arguments { global, command } = Arguments::read();
    let context = Context { workspace: Workspace::new(Arc::new(Disk)), global };
    // `lint` follows TFLint, which does not move.
    let outcome =
        match context.global.chdir.as_ref().filter(|_| !matches!(command, Command::Lint(_))) {
            Some(dir) => {
                std::env::set_current_dir(dir).map_err(|error| unreadable(dir, &error).into())
            }
            None => Ok(()),
        };
    let code = outcome.and_then(|()| command.run(&context)).unwrap_or_else(|failure| {
        context.report(&failure.0);
        ExitCode::FAILURE
    });
    // Freeing every syntax tree would take longer than some commands do.
    std::mem::forget(context);
    code
}
