//! Real servers from the `PATH`, each on loopback and for one test.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use super::Sandbox;

/// Runs until dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Returns once the program listens on `port`.
    pub fn start(sandbox: &Sandbox, program: &str, args: &[&str], port: u16) -> Self {
        let path = sandbox.home().join(format!("{port}.log"));
        let log = File::create(&path).unwrap();
        let mut command = sandbox.program(program, args);
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn();
        let mut daemon = Self(child.unwrap_or_else(|error| panic!("{program}: {error}")));
        eventually(|| {
            assert!(daemon.0.try_wait().unwrap().is_none(), "{program}: {}", sandbox.read(&path));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Waits for a server to get ready.
#[track_caller]
pub fn eventually(mut is_ready: impl FnMut() -> bool) {
    for _ in 0..600 {
        if is_ready() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("the server did not get ready");
}

impl Sandbox {
    /// Sends a body to a server, and returns the head of its reply if that is a success.
    pub fn upload(&self, url: &str, body: impl AsRef<[u8]>, options: &[&str]) -> Option<String> {
        let file = self.home().join("upload");
        self.write(&file, body);
        let body = format!("@{}", file.display());
        let usual = ["--fail", "--silent", "--include", "--data-binary", &body, url];
        let outcome = self.run_program("curl", &[&usual, options].concat());
        (outcome.code == Some(0)).then_some(outcome.stdout)
    }
}
