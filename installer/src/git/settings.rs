//! The user's git configuration, as it would apply to a clone inside the working directory.

use std::path::Path;
use std::process::{Command, Stdio};

use subsoil_registry::http::stall_timeout;

use crate::cache::Key;

/// A `GIT_DIR` for commands that need no repository.
pub(super) const NO_REPOSITORY: &str = "/dev/null";

const OVERRIDES: [&str; 8] = [
    "http.lowSpeedLimit=1",
    // One pack is much quicker to write than thousands of loose objects.
    "fetch.unpackLimit=1",
    // A damaged store is detected and fetched again.
    "core.fsync=none",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// In a git hook these describe the user's own repository.
const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Default)]
pub(crate) struct Settings {
    /// The files that `includeIf "gitdir:…"` adds here. The cache is elsewhere, so git would not.
    includes: Vec<String>,
    /// The settings that change what a checkout holds, each as `NAME VALUE`.
    conversions: Vec<String>,
}

impl Settings {
    pub fn read() -> Self {
        let mut settings = Self::default();
        let is_conditional = |line: &String| line.starts_with("includeif.gitdir");
        let mut lines = settings.list();
        if lines.iter().any(is_conditional) {
            let everywhere = global_files(settings.git(NO_REPOSITORY));
            settings.includes = global_files(Command::new("git"));
            settings.includes.retain(|file| !everywhere.contains(file));
            settings.includes.dedup();
            lines = settings.list();
        }
        lines.retain(|line| !is_conditional(line));
        Self { conversions: lines, ..settings }
    }

    fn list(&self) -> Vec<String> {
        let names = r"^(filter\.|includeif\.gitdir|core\.(autocrlf|eol|attributesfile|symlinks)$)";
        let text = output(self.git(NO_REPOSITORY).args(["config", "--get-regexp", names]));
        text.lines().map(str::to_owned).collect()
    }

    /// Part of a package's key: installing LFS must not leave pointer files in use.
    pub fn key(&self) -> Key {
        Key::of(&self.conversions)
    }

    /// Whether git may convert files that a repository's own attributes say nothing about.
    pub(super) fn may_convert_any_file(&self) -> bool {
        const HARMLESS: [&str; 4] =
            ["filter.", "core.autocrlf false", "core.autocrlf input", "core.eol lf"];
        let is_harmless = |line: &String| HARMLESS.iter().any(|start| line.starts_with(start));
        !cfg!(unix) || !self.conversions.iter().all(is_harmless)
    }

    /// `git`, working on `git_dir` and on no repository that happens to be around it.
    pub(super) fn git(&self, git_dir: impl AsRef<Path>) -> Command {
        let mut command = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.env("GIT_DIR", git_dir.as_ref()).env("LC_ALL", "C").stdin(Stdio::null());
        for file in &self.includes {
            command.args(["-c", &format!("include.path={file}")]);
        }
        command.args(["-c", &format!("http.lowSpeedTime={}", stall_timeout().as_secs())]);
        command.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
        command
    }
}

/// The file that each of the user's own settings comes from.
fn global_files(mut git: Command) -> Vec<String> {
    git.args(["config", "--global", "--includes", "--list", "--name-only", "--show-origin", "-z"]);
    let text = output(&mut git);
    let files = text.split('\0').filter_map(|field| field.strip_prefix("file:"));
    files.map(str::to_owned).collect()
}

/// Without git there are no settings. That is reported when something has to be fetched.
fn output(command: &mut Command) -> String {
    let stdout = command.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&stdout).into_owned()
}
