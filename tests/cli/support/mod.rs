//! What the tests drive the real binary with: a throwaway home, a loopback server and real git.

mod archive;
mod certificate;
mod daemon;
mod repository;
mod sandbox;
mod server;

pub use archive::zip;
pub use certificate::{authority, certify, secure};
pub use daemon::{Daemon, eventually, free_port};
pub use repository::Repository;
pub use sandbox::{Outcome, Sandbox};
pub use server::{Fault, Reply, Server};

/// A filesystem mirror that holds the real `random` and `tls` providers.
pub fn real_mirror() -> std::path::PathBuf {
    std::env::var_os("SUBSOIL_TEST_PROVIDERS").expect("SUBSOIL_TEST_PROVIDERS is set").into()
}
