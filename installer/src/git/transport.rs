//! Runs the user's `git`, so that their credentials, proxies, `insteadOf` rules and ssh settings
//! apply. Of a configuration's text it is given only the URL, after `--`.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, io, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use git2::Oid;
use tempfile::NamedTempFile;

use super::Trouble;
use super::settings::{NO_REPOSITORY, Settings};
use crate::failure::{Failure, Result};
use crate::{codes, query};

/// The waits before the second and the third attempt.
const BACKOFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// Where a repository is and how to get in. It holds secrets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Remote {
    pub url: String,
    ssh_key: Option<Vec<u8>>,
}

impl Remote {
    pub fn new(url: String, ssh_key: Option<String>) -> Result<Self> {
        // Decoding the query has turned each unescaped `+` into a space.
        let decoded = ssh_key.map(|key| BASE64_STANDARD.decode(key.replace(' ', "+")));
        let ssh_key = decoded.transpose().map_err(|_| {
            Failure::address("The `sshkey` option must be a private key in base64.")
        })?;
        Ok(Self { url, ssh_key })
    }
}

/// The ref that keeps a fetched commit, and tells the server what need not be sent again.
pub(super) fn ref_for(commit: Oid) -> String {
    format!("refs/fetched/{commit}")
}

pub(super) struct Transport<'a> {
    pub remote: &'a Remote,
    pub settings: &'a Settings,
    key_file: Option<NamedTempFile>,
}

impl<'a> Transport<'a> {
    pub fn new(remote: &'a Remote, settings: &'a Settings) -> io::Result<Self> {
        let save = |key: &Vec<u8>| {
            let mut file = NamedTempFile::new()?;
            file.write_all(key).map(|()| file)
        };
        Ok(Self { remote, settings, key_file: remote.ssh_key.as_ref().map(save).transpose()? })
    }

    pub fn shown(&self) -> String {
        query::shown(&self.remote.url)
    }

    /// Naming the remote lets the user's `includeIf "hasconfig:remote.*.url:…"` apply.
    fn git(&self, git_dir: &Path) -> Command {
        let mut command = self.settings.git(git_dir);
        command.args(["-c", &format!("remote.origin.url={}", self.remote.url)]);
        command
    }

    /// What `git ls-remote` prints, for branches and tags or for `all` refs.
    pub fn list_refs(&self, all: bool) -> Result<String> {
        let mut command = self.git(Path::new(NO_REPOSITORY));
        command.arg("ls-remote").args(["--heads", "--tags"].iter().filter(|_| !all));
        self.run(command.args(["--", &self.remote.url])).map_err(|error| self.explain(&error))
    }

    /// Fetches commits without their history. Says whether the server gave all of them.
    pub fn fetch_commits(&self, store: &Path, commits: &[Oid]) -> Result<bool, Trouble> {
        if commits.is_empty() {
            return Ok(true);
        }
        let refspecs = commits.iter().map(|&commit| format!("+{commit}:{}", ref_for(commit)));
        match self.fetch(store, "--depth=1", refspecs) {
            Ok(()) => Ok(true),
            // One commit that does not exist fails the whole request.
            Err(error) if error.cause == Cause::Unserved && commits.len() > 1 => {
                let mut each = commits.iter().map(|&commit| self.fetch_commits(store, &[commit]));
                each.try_fold(true, |all, served| Ok(all & served?))
            }
            Err(error) if error.cause == Cause::Unserved => Ok(false),
            Err(error) => Err(self.trouble(&error)),
        }
    }

    /// Fetches all branches and tags, under the names that a clone gives them.
    pub fn fetch_history(&self, store: &Path, with_head: bool) -> Result<(), Trouble> {
        let refspecs = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];
        let head = with_head.then_some("+HEAD:refs/remotes/origin/HEAD");
        self.fetch(store, "--prune", refspecs.into_iter().chain(head).map(str::to_owned))
            .map_err(|error| self.trouble(&error))
    }

    fn fetch(
        &self,
        store: &Path,
        option: &str,
        refspecs: impl Iterator<Item = String>,
    ) -> Result<(), Error> {
        let mut command = self.git(store);
        // FETCH_HEAD would record the URL. Progress keeps a busy server from looking stalled.
        command.args(["fetch", option, "--no-tags", "--no-recurse-submodules"]);
        command.args(["--no-write-fetch-head", "--quiet", "--progress", "--", &self.remote.url]);
        self.run(command.args(refspecs)).map(drop)
    }

    /// Runs a command that may contact the remote, again if the network fails it.
    pub fn run(&self, command: &mut Command) -> Result<String, Error> {
        if let Some(key_file) = &self.key_file {
            let ssh = env::var("GIT_SSH_COMMAND").unwrap_or_else(|_| "ssh".to_owned());
            command.env("GIT_SSH_COMMAND", format!("{ssh} -i \"$SUBSOIL_SSH_KEY_FILE\""));
            command.env("SUBSOIL_SSH_KEY_FILE", key_file.path());
        }
        // Many run at once, and their questions would be mixed up on the terminal.
        command.env("GIT_TERMINAL_PROMPT", "0");
        let mut outcome = run_once(command);
        for wait in BACKOFF {
            if outcome.as_ref().is_err_and(|error| error.cause == Cause::Transient) {
                thread::sleep(wait);
                outcome = run_once(command);
            }
        }
        let may_ask = io::stdin().is_terminal() && env::var_os("GIT_TERMINAL_PROMPT").is_none();
        if may_ask && outcome.as_ref().is_err_and(|error| error.cause == Cause::Unauthorized) {
            static TERMINAL: Mutex<()> = Mutex::new(());
            let _turn = TERMINAL.lock().unwrap_or_else(PoisonError::into_inner);
            return run_once(command.env_remove("GIT_TERMINAL_PROMPT"));
        }
        outcome
    }

    pub fn trouble(&self, error: &Error) -> Trouble {
        match error.cause {
            Cause::Unknown | Cause::Unserved => Trouble::Store(self.explain(error)),
            _ => Trouble::Other(self.explain(error)),
        }
    }

    fn explain(&self, error: &Error) -> Failure {
        let url = self.shown();
        let (summary, help) = match error.cause {
            Cause::Disk(kind) => {
                let reason = format!("git cannot store {url}:\n{}", error.message);
                return io::Error::new(kind, reason).into();
            }
            Cause::NoGit => ("Cannot run git", "Install git 2.29 or later, on the PATH.".into()),
            Cause::Unauthorized => (
                "The git server refused access",
                format!(
                    "Git's own credentials apply, not registry tokens: set up a credential helper, \
                     ~/.netrc or an ssh key so that `git ls-remote {url}` works."
                ),
            ),
            Cause::Absent => (
                "No such git repository",
                "Check the address, and that `//` comes before any subdirectory. Servers also \
                 hide private repositories from those without access."
                    .into(),
            ),
            Cause::Transient | Cause::Unreachable => (
                "Cannot reach the git server",
                "Check the host's name, its certificate, your network and your proxy, then try again.".into(),
            ),
            Cause::Unknown | Cause::Unserved => {
                ("Cannot fetch the git repository", format!("Try `git clone {url}` by itself."))
            }
        };
        // git repeats the query, and any part of that may be a secret.
        let message = match self.remote.url.split_once('?') {
            Some((_, query)) => error.message.replace(query, "***"),
            None => error.message.clone(),
        };
        let detail = format!("Fetching {url} failed:\n{message}");
        Failure::new(codes::FETCH_FAILED, summary, detail).with_help(help)
    }
}

fn run_once(command: &mut Command) -> Result<String, Error> {
    let output = command
        .output()
        .map_err(|error| Error { cause: Cause::NoGit, message: format!("git: {error}") })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let is_progress =
        |line: &str| [" objects: ", " deltas: ", ": Total "].iter().any(|text| line.contains(text));
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines = stderr.split(['\r', '\n']).map(str::trim);
    let message: Vec<_> = lines.filter(|line| !line.is_empty() && !is_progress(line)).collect();
    let message = message.join("\n");
    Err(Error { cause: Cause::of(&message), message })
}

pub(super) struct Error {
    cause: Cause,
    message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    Disk(io::ErrorKind),
    NoGit,
    Unauthorized,
    Absent,
    /// The server does not have a commit, or does not give out single commits.
    Unserved,
    Unreachable,
    /// Worth another attempt.
    Transient,
    Unknown,
}

impl Cause {
    /// git has one exit code for all failures, so its messages are all there is to go by.
    fn of(message: &str) -> Self {
        const SIGNS: [(Cause, &[&str]); 7] = [
            (Cause::Disk(io::ErrorKind::StorageFull), &["No space left", "quota exceeded"]),
            (Cause::Disk(io::ErrorKind::ReadOnlyFilesystem), &["Read-only file system"]),
            (
                Cause::Unauthorized,
                &[
                    "could not read Username",
                    "could not read Password",
                    "Authentication failed",
                    "error: 401",
                    "error: 403",
                    "Permission denied (",
                    "Host key verification failed",
                ],
            ),
            (
                Cause::Absent,
                &["' not found", "Repository not found", "not appear to be a git repository"],
            ),
            (
                Cause::Unserved,
                &[
                    "not our ref",
                    "unadvertised object",
                    "want ",
                    "does not support shallow",
                    "find remote ref",
                ],
            ),
            (
                Cause::Unreachable,
                &[
                    "Could not resolve",
                    "Failed to connect",
                    "Connection refused",
                    "Network is unreachable",
                    "ssh: connect to host",
                    "certificate",
                ],
            ),
            (
                Cause::Transient,
                &[
                    "error: 5",
                    "error: 429",
                    "RPC failed",
                    "early EOF",
                    "unexpected disconnect",
                    "hung up unexpectedly",
                    "transfer closed",
                    "Empty reply",
                    "Connection reset",
                    "timed out",
                    "too slow",
                ],
            ),
        ];
        let matching =
            SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| message.contains(sign)));
        matching.map_or(Self::Unknown, |(cause, _)| *cause)
    }
}
