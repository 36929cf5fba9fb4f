//! Times `subsoil lsp` beside `tflint --langserver`, and watches its memory and its idle time.
//!
//! ```console
//! cargo bench --bench editor -- MODULE...           # latency, beside TFLint
//! cargo bench --bench editor -- --soak REPOSITORY   # memory over 10,000 edits, and idle CPU
//! ```
//!
//! No file is changed. Memory and CPU time are read from `/proc`, so this runs on Linux.

#[path = "../tests/cli/lsp/wire.rs"]
mod wire;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use lsp_server::Message;
use serde_json::{Value, json};
use url::Url;

use self::wire::Wire;

/// The edits are made in rounds, each server in turn, so that both meet the same machine.
const ROUNDS: usize = 5;
/// The time between two keys. Checks of the module's callers start in it, and must give way.
const KEYSTROKE: Duration = Duration::from_millis(40);

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let dirs = arguments.iter().filter(|argument| !argument.starts_with("--"));
    for dir in dirs.map(|dir| fs::canonicalize(dir).expect("a directory")) {
        println!("{}", dir.display());
        if arguments.iter().any(|flag| flag == "--soak") { soak(&dir) } else { race(&dir) }
    }
}

fn subsoil() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_subsoil"));
    command.arg("lsp");
    command
}

fn tflint() -> Command {
    let mut command = Command::new("tflint");
    command.arg("--langserver").stderr(Stdio::null());
    command
}

fn race(dir: &Path) {
    let main = [dir.join("main.tf")];
    let (mut first, mut edits) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    let (mut completions, mut peak) = (Vec::new(), 0);
    for _ in 0..ROUNDS {
        for (index, (command, count)) in [(subsoil(), 40), (tflint(), 4)].into_iter().enumerate() {
            let start = Instant::now();
            let mut session = Session::start(command, dir, &main);
            first[index].push(start.elapsed());
            for _ in 0..count {
                std::thread::sleep(KEYSTROKE);
                edits[index].push(session.edit(0));
            }
            if index == 0 {
                completions.extend((0..20).map(|_| session.complete(0)));
                session.wait_until_idle();
                peak = peak.max(session.status("VmHWM"));
            }
        }
    }
    for (name, [ours, theirs]) in
        [("first diagnostics", &mut first), ("edit to diagnostics", &mut edits)]
    {
        let ratio = percentile(theirs, 50) / percentile(ours, 50);
        println!("  {name}: subsoil {}; tflint {}; {ratio:.0}x", summary(ours), summary(theirs));
    }
    println!("  completion: {}", summary(&mut completions));
    println!("  peak memory: {:.1} MB", peak as f64 / 1e3);
}

/// Opens every file of the repository, and edits each `main.tf` in turn.
fn soak(dir: &Path) {
    let all = ignore::Walk::new(dir).flatten().map(ignore::DirEntry::into_path);
    let mut files =
        Vec::from_iter(all.filter(|path| path.extension().is_some_and(|it| it == "tf")));
    files.sort_by_key(|path| (!path.ends_with("main.tf"), path.clone()));
    let mains = files.iter().filter(|path| path.ends_with("main.tf")).count();
    let mut session = Session::start(subsoil(), dir, &files);
    for done in 0..=10_000 {
        if done % 2_500 == 0 {
            session.wait_until_idle();
            println!(
                "  {} files open, {done} edits: {:.1} MB",
                files.len(),
                session.status("VmRSS") as f64 / 1e3
            );
        }
        session.edit(done / 10 % mains);
    }
    session.wait_until_idle();
    let before = session.ticks();
    std::thread::sleep(Duration::from_secs(10));
    println!("  CPU in 10 idle seconds: {} ms", (session.ticks() - before) * 10);
    println!("  peak memory: {:.1} MB", session.status("VmHWM") as f64 / 1e3);
}

struct Session {
    wire: Wire,
    /// The URI and the saved text of each open file.
    files: Vec<(String, String)>,
    version: u32,
}

impl Session {
    /// Returns once the first of `files` has its diagnostics.
    fn start(mut command: Command, dir: &Path, files: &[PathBuf]) -> Self {
        let uri = |path: &Path| String::from(Url::from_file_path(path).unwrap());
        let read = |path: &PathBuf| (uri(path), fs::read_to_string(path).expect("a text file"));
        let wire = Wire::start(command.current_dir(dir));
        let mut session = Self { wire, files: files.iter().map(read).collect(), version: 0 };
        session.ask("initialize", json!({ "rootUri": uri(dir), "capabilities": {} }));
        session.wire.notify("initialized", json!({}));
        for (index, (uri, text)) in session.files.iter().enumerate() {
            let text = if index == 0 { session.text(0) } else { text.clone() };
            let document =
                json!({ "uri": uri, "languageId": "terraform", "version": 0, "text": text });
            session.wire.notify("textDocument/didOpen", json!({ "textDocument": document }));
        }
        session.await_finding(0);
        session
    }

    /// Each version declares another unused local value, which both servers report by name. It is
    /// at the top, so all else in the file moves, and a file that is whole gets every check.
    fn text(&self, file: usize) -> String {
        let padding = "0".repeat(self.version as usize % 2);
        format!(
            "locals {{\n  probe_{}_{padding} = path.root\n}}\n\n{}",
            self.version, self.files[file].1
        )
    }

    /// Sends the whole text, since TFLint takes no less.
    fn edit(&mut self, file: usize) -> Duration {
        self.version += 1;
        let change = json!({
            "textDocument": { "uri": self.files[file].0, "version": self.version },
            "contentChanges": [{ "text": self.text(file) }],
        });
        let start = Instant::now();
        self.wire.notify("textDocument/didChange", change);
        self.await_finding(file);
        start.elapsed()
    }

    fn await_finding(&mut self, file: usize) {
        let name = format!("probe_{}_", self.version);
        loop {
            let Message::Notification(sent) = self.wire.receive() else { continue };
            let mut found = sent.params["diagnostics"].as_array().into_iter().flatten();
            let is_probe =
                |each: &Value| each["message"].as_str().is_some_and(|it| it.contains(&name));
            if sent.params["uri"] == self.files[file].0 && found.any(is_probe) {
                return;
            }
        }
    }

    /// Completes after each `var.` of the file in turn.
    fn complete(&mut self, file: usize) -> Duration {
        self.version += 1;
        let places = self.files[file].1.lines().enumerate();
        let places = places.filter_map(|(line, text)| Some((line + 4, text.find("= var.")? + 6)));
        let (line, character) = places.cycle().nth(self.version as usize).expect("a `= var.`");
        let params = json!({
            "textDocument": { "uri": self.files[file].0 },
            "position": { "line": line, "character": character },
        });
        let start = Instant::now();
        let list = self.ask("textDocument/completion", params);
        assert!(list["items"][0].is_object(), "nothing was offered on line {line}");
        start.elapsed()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.wire.request(method, params);
        loop {
            if let Message::Response(response) = self.wire.receive() {
                return response.response_result.expect("a result");
            }
        }
    }

    fn proc(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.wire.server.id())).expect("Linux")
    }

    /// In kB.
    fn status(&self, field: &str) -> u64 {
        let status = self.proc("status");
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// User and system time, in hundredths of a second.
    fn ticks(&self) -> u64 {
        self.proc("stat").split(' ').skip(13).take(2).map(|it| it.parse::<u64>().unwrap()).sum()
    }

    fn wait_until_idle(&self) {
        let mut last = None;
        while last.replace(self.ticks()) != Some(self.ticks()) {
            std::thread::sleep(Duration::from_millis(500));
        }
    }
}

/// Lets the server end by itself. If TFLint were killed, its plugin would be left running.
impl Drop for Session {
    fn drop(&mut self) {
        self.wire.server.stdin.take();
        _ = self.wire.server.wait();
    }
}

/// In milliseconds.
fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[times.len() * percent / 100].as_secs_f64() * 1e3
}

fn summary(times: &mut [Duration]) -> String {
    format!(
        "median {:.2} ms, 95th percentile {:.2} ms",
        percentile(times, 50),
        percentile(times, 95)
    )
}
