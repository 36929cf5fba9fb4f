//! Providers that misbehave.

use std::process::Command;
use std::time::Duration;

use super::{cached, project, publish};
use crate::support::Sandbox;

const MAIN: &str = "resource \"acme_server\" \"web\" {}\n";

/// Starts a process that outlives the script, and records both, and the script's home.
const LINGER: &str = "sleep 300 >/dev/null 2>&1 &\necho \"$$ $! $HOME\" >draft; mv draft started";

fn with_script(script: &str) -> Sandbox {
    let sandbox = project(MAIN);
    publish(&sandbox, "acme", "1.0.0", format!("#!/bin/sh\n{LINGER}\n{script}\n"));
    sandbox
}

#[track_caller]
fn eventually(what: &str, condition: impl Fn() -> bool) {
    let holds = (0..3000).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(holds, "{what} never happened");
}

/// Asks `/proc` first, since `kill` also finds a dead process that nobody has waited for.
fn is_running(id: &str) -> bool {
    match std::fs::read_to_string(format!("/proc/{id}/stat")) {
        Ok(status) => !status.contains(") Z "),
        Err(_) => {
            Command::new("sh").args(["-c", "kill -0 $0", id]).output().unwrap().status.success()
        }
    }
}

#[track_caller]
fn assert_nothing_remains(sandbox: &Sandbox) {
    let record = sandbox.read("started");
    let [script, child, home] = record.trim().splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("{record}");
    };
    eventually("the end of the processes", || !is_running(script) && !is_running(child));
    assert!(!sandbox.path(home).exists());
    assert!(cached(sandbox).is_empty());
}

#[track_caller]
fn assert_fails(script: &str, message: &str) {
    let sandbox = with_script(script);
    for (command, code) in [("init", 0), ("validate", 1)] {
        sandbox.run(&[command]).exits(code).says("hashicorp/acme failed").says(message);
        assert_nothing_remains(&sandbox);
    }
}

#[test]
fn a_crash_is_quoted() {
    let script = "printf 'log\\npanic: no \\033[2Jluck\\n' >&2; seq 100 >&2; exit 2";
    assert_fails(script, "exit status: 2, and said: panic: no [2Jluck");
}

#[test]
fn a_crash_after_the_greeting() {
    assert_fails("echo \"1|6|unix|$HOME/socket|grpc\"; echo oops >&2; exit 3", "and said: oops");
}

#[test]
fn rubbish() {
    assert_fails("echo Hello; sleep 300", "It printed \"Hello\" instead");
    assert_fails("cat /dev/zero", "instead of a plugin's greeting");
}

#[test]
fn an_old_protocol() {
    assert_fails("echo \"1|4|unix|$HOME/socket|netrpc\"; sleep 300", "plugin protocol 4");
}

#[test]
fn a_hang_before_the_greeting() {
    let mut sandbox = with_script("trap '' TERM INT; sleep 300");
    sandbox.env("SUBSOIL_PROVIDER_TIMEOUT", "2");
    sandbox.run(&["init"]).succeeds().says("no answer for 2 s");
    assert_nothing_remains(&sandbox);
}

#[test]
fn a_hang_after_the_greeting() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let mut sandbox = with_script(&format!("echo '1|5|tcp|{address}|grpc'; sleep 300"));
    sandbox.env("SUBSOIL_PROVIDER_TIMEOUT", "2");
    sandbox.run(&["init"]).succeeds().says("no answer for 2 s");
    assert_nothing_remains(&sandbox);
}

#[test]
fn a_program_for_another_platform() {
    let sandbox = project(MAIN);
    publish(&sandbox, "acme", "1.0.0", b"MZ\x90\0\x03\0\0\0");
    sandbox.run(&["init"]).succeeds().says("not a program for this platform");
    assert!(cached(&sandbox).is_empty());
}

#[test]
fn a_killed_run_takes_its_provider_along() {
    let sandbox = with_script("trap '' TERM INT HUP; sleep 300");
    let mut run = sandbox.command(&["init"]).spawn().unwrap();
    eventually("the provider's start", || sandbox.path("started").exists());
    run.kill().unwrap();
    run.wait().unwrap();
    assert_nothing_remains(&sandbox);
}

#[test]
fn a_provider_sees_neither_our_variables_nor_our_home() {
    let mut sandbox = with_script("env >seen; ls -A ~ >>seen");
    sandbox.env("AWS_SECRET_ACCESS_KEY", "hunter2");
    sandbox.run(&["init"]).succeeds();
    let seen = sandbox.read("seen");
    assert!(seen.contains("TF_PLUGIN_MAGIC_COOKIE="), "{seen}");
    assert!(!seen.contains("hunter2") && !seen.contains("cli.tfrc"), "{seen}");
}

#[test]
fn the_rest_is_still_checked() {
    let sandbox = with_script("exit 1");
    sandbox.run(&["init", "-schemas=false"]).succeeds();
    assert!(!sandbox.path("started").exists());
    sandbox.write("outputs.tf", "output \"o\" {\n  value = var.missing\n}\n");
    sandbox.run(&["validate"]).fails().says("hashicorp/acme failed").says("var.missing");
}

#[test]
fn a_program_that_differs_from_the_lock_file_is_not_run() {
    let sandbox = with_script("exit 1");
    sandbox.run(&["init", "-schemas=false"]).succeeds();
    let installed = format!(
        ".terraform/providers/registry.opentofu.org/hashicorp/acme/1.0.0/{}/terraform-provider-acme",
        subsoil_registry::Platform::current()
    );
    sandbox.write(installed, "#!/bin/sh\ntouch started\n");
    sandbox.run(&["validate"]).fails().says("matches no checksum");
    assert!(!sandbox.path("started").exists());
}

#[test]
fn a_version_that_is_ruled_out_is_not_used() {
    let sandbox = with_script("exit 1");
    sandbox.run(&["init", "-schemas=false"]).succeeds();
    let newer = "terraform {\n  required_providers {\n    acme = { version = \">= 2\" }\n  }\n}\n";
    sandbox.write("versions.tf", newer);
    let outcome = sandbox.run(&["validate"]).succeeds();
    outcome.says("rule out the installed 1.0.0").says("subsoil init -upgrade");
}
