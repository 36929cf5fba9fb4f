//! A project directory with a home and a cache of its own, and the programs that run in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use tempfile::TempDir;

#[derive(Clone)]
pub struct Sandbox {
    scratch: Arc<TempDir>,
    project: PathBuf,
    env: BTreeMap<String, OsString>,
}

impl Sandbox {
    pub fn new() -> Self {
        let scratch = Arc::new(TempDir::new().unwrap());
        let base = scratch.path().canonicalize().unwrap();
        let env: [(&str, OsString); 10] = [
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("HOME", base.join("home").into()),
            ("SUBSOIL_CACHE_DIR", base.join("cache").into()),
            ("TMPDIR", base.clone().into()),
            ("NO_COLOR", "1".into()),
            ("CHECKPOINT_DISABLE", "1".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            ("NO_GCE_CHECK", "true".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_TERMINAL_PROMPT", "0".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let sandbox = Self { scratch, project: base.clone(), env };
        fs::create_dir(sandbox.home()).unwrap();
        sandbox.sibling("project")
    }

    /// A project that holds these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        for (path, contents) in files {
            sandbox.write(path, contents);
        }
        sandbox
    }

    /// Another project, with the same home, cache and variables.
    pub fn sibling(&self, name: &str) -> Self {
        let project = self.base().join(name);
        fs::create_dir_all(&project).unwrap();
        Self { project, ..self.clone() }
    }

    fn base(&self) -> PathBuf {
        self.scratch.path().canonicalize().unwrap()
    }

    pub fn home(&self) -> PathBuf {
        self.base().join("home")
    }

    pub fn cache(&self) -> PathBuf {
        self.base().join("cache")
    }

    /// A path in the project. An absolute one stays as it is, here and in `write` and `read`.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Sets a variable for all later runs.
    pub fn env(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    /// Runs subsoil in the project.
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.finish(&mut self.command(args))
    }

    /// Runs a program from the `PATH`, such as a peer, in the project.
    pub fn run_program(&self, program: &str, args: &[&str]) -> Outcome {
        self.finish(&mut self.program(program, args))
    }

    /// subsoil, for a test that starts it itself.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_subsoil"), args)
    }

    /// A program from the `PATH`, for a test that starts it itself.
    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.project).env_clear().envs(&self.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a command to its end. The sandbox's own path reads `[SANDBOX]` in the outcome.
    pub fn finish(&self, command: &mut Command) -> Outcome {
        let Output { status, stdout, stderr } =
            command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let base = self.base().display().to_string();
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(&base, "[SANDBOX]");
        Outcome { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }
}

/// How a run ended. `Display` gives a transcript.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1)
    }

    /// Checks that either stream holds `text`, however its lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected {text:?} in:\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "did not expect {text:?} in:\n{self}");
        self
    }

    fn holds(&self, text: &str) -> bool {
        let squeeze = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '│', "");
        [&self.stdout, &self.stderr].iter().any(|stream| squeeze(stream).contains(&squeeze(text)))
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{self}"))
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let code = self.code.map_or("killed".to_owned(), |code| code.to_string());
        write!(f, "exit: {code}\n--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}
