//! Times commands beside their peers, as whole processes.
//!
//! ```console
//! cargo bench --bench commands -- validate MODULE...   # each must have had its `init`
//! cargo bench --bench commands -- fmt REPOSITORY...
//! cargo bench --bench commands -- lint REPOSITORY...
//! ```
//!
//! `tofu` and `tflint` must be on the `PATH`. No file is changed.

use std::process::{Command, Stdio};
use std::time::Instant;

/// The tools take turns, so that both meet the same machine.
const ROUNDS: usize = 3;
const RUNS_IN_A_ROUND: usize = 11;

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let (ours, theirs) = match arguments.next().as_deref() {
        Some("validate") => ("validate", "tofu validate"),
        Some("fmt") => ("fmt -check -recursive", "tofu fmt -check -recursive"),
        Some("lint") => (
            "lint --recursive --call-module-type=none",
            "tflint --recursive --call-module-type=none",
        ),
        _ => return eprintln!("Give validate, fmt or lint, and then directories."),
    };
    let (peer, theirs) = theirs.split_once(' ').unwrap();
    for dir in arguments {
        let (mut own, mut other) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            other.push(time(peer, theirs, &dir));
            let subsoil = || time(env!("CARGO_BIN_EXE_subsoil"), ours, &dir);
            own.extend(std::iter::repeat_with(subsoil).take(RUNS_IN_A_ROUND));
        }
        let ((own, own_status), (other, other_status)) = (median(own), median(other));
        println!(
            "{dir}: subsoil {own:.1} ms (exit {own_status}); {peer} {other:.0} ms (exit {other_status}); {:.0}x",
            other / own
        );
    }
}

/// Milliseconds, and the exit status: a run that failed early is no fair match.
fn time(program: &str, arguments: &str, dir: &str) -> (f64, i32) {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(dir).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().unwrap_or_else(|error| panic!("{program} in {dir}: {error}"));
    (start.elapsed().as_secs_f64() * 1e3, status.code().expect("no signal"))
}

fn median(mut runs: Vec<(f64, i32)>) -> (f64, i32) {
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    runs[runs.len() / 2]
}
