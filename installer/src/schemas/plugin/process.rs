//! A provider's process: started without our environment, and gone when we are.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use tempfile::TempDir;

/// Tells a provider that it was not started by hand. It is the same for all, and no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// The only variables that are passed on: what it takes to start a program.
const INHERITED: [&str; 4] = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT"];

/// A socket's path has at most 104 bytes, and the provider's goes two levels below this.
const LONGEST_TEMPORARY_PATH: usize = 64;

const MAX_LINE: u64 = 4096;
const QUOTED_LINES: usize = 5;

/// How long a provider that is on its way out may take.
const GRACE: Duration = Duration::from_secs(1);

pub struct Process {
    child: Child,
    watchdog: Option<Child>,
    first_line: Receiver<String>,
    last_words: Receiver<Vec<String>>,
    _home: TempDir,
}

impl Process {
    /// Its home is an empty directory, so it does not come across credentials there either.
    pub fn start(executable: &Path) -> io::Result<Self> {
        let short = |path: &_| Path::as_os_str(path).len() <= LONGEST_TEMPORARY_PATH;
        let base =
            Some(env::temp_dir()).filter(|path| cfg!(windows) || short(path) && path.is_dir());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let home = builder.prefix("subsoil").tempdir_in(base.unwrap_or_else(|| "/tmp".into()))?;

        let mut command = bare_command(executable);
        command
            .envs(["HOME", "TMPDIR", "TMP"].map(|name| (name, home.path())))
            .envs([("TF_PLUGIN_MAGIC_COOKIE", COOKIE), ("PLUGIN_PROTOCOL_VERSIONS", "6,5")])
            .envs(["TF_LOG_SDK", "TF_LOG_SDK_PROTO"].map(|name| (name, "off")))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut watchdog = watch(&mut command, home.path());
        let mut child = command.spawn().inspect_err(|_| dismiss(&mut watchdog))?;
        let stdout = child.stdout.take().expect("it is piped");
        let stderr = child.stderr.take().expect("it is piped");

        let (greet, first_line) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = lines(stdout).filter(|line| !line.is_empty());
            lines.next().map(|line| greet.send(line));
            lines.for_each(drop);
        });
        let (part, last_words) = mpsc::channel();
        thread::spawn(move || part.send(complaint(lines(stderr))));
        Ok(Self { child, watchdog, first_line, last_words, _home: home })
    }

    pub fn first_line(&self, timeout: Duration) -> Result<String, mpsc::RecvTimeoutError> {
        self.first_line.recv_timeout(timeout)
    }

    /// If it has ended or is about to, sentences on how, and on what it last said.
    pub fn ending(&mut self) -> Option<String> {
        let words = self.last_words.recv_timeout(GRACE).unwrap_or_default();
        let step = Duration::from_millis(5);
        let status = (0..GRACE.div_duration_f32(step) as u32).find_map(|_| {
            self.child.try_wait().ok().flatten().or_else(|| {
                thread::sleep(step);
                None
            })
        })?;
        Some(match words.join("\n") {
            words if words.is_empty() => format!("It ended with {status}, and said nothing."),
            words => format!("It ended with {status}, and said:\n{words}"),
        })
    }
}

impl Drop for Process {
    /// A provider that was never configured has nothing to save.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        dismiss(&mut self.watchdog);
    }
}

fn bare_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    let inherited = INHERITED.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.env_clear().envs(inherited).stdin(Stdio::null());
    command
}

/// Providers ignore Ctrl-C and outlive their parent. So `provider` joins the process group of a
/// shell that waits for the end of a pipe from us, which comes however we end, and then removes
/// `home` and kills the group.
#[cfg(unix)]
fn watch(provider: &mut Command, home: &Path) -> Option<Child> {
    use std::os::unix::process::CommandExt;

    let mut shell = bare_command(Path::new("/bin/sh"));
    shell.args(["-c", r#"read -r _; command -p rm -rf -- "$0"; kill -s KILL 0"#]).arg(home);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let watchdog = shell.process_group(0).spawn().ok()?;
    provider.process_group(watchdog.id() as i32);
    Some(watchdog)
}

#[cfg(not(unix))]
fn watch(_provider: &mut Command, _home: &Path) -> Option<Child> {
    None
}

/// Waiting for a child closes its input first.
fn dismiss(watchdog: &mut Option<Child>) {
    let _ = watchdog.as_mut().map(Child::wait);
}

/// A line that is too long comes in pieces.
fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let mut stream = BufReader::new(stream);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let count = stream.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).ok()?;
        (count > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
    })
}

/// The first lines of a Go panic, or else the last lines that are not log records.
fn complaint(lines: impl Iterator<Item = String>) -> Vec<String> {
    let (mut kept, mut panicked) = (Vec::new(), false);
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("{\"")) {
        if !panicked && (line.starts_with("panic:") || line.starts_with("fatal error:")) {
            (kept, panicked) = (Vec::new(), true);
        }
        if kept.len() == QUOTED_LINES {
            if panicked {
                continue;
            }
            kept.remove(0);
        }
        kept.push(format!("{line:.200}"));
    }
    kept
}
