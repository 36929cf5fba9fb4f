//! Real git repositories, made without the user's settings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A repository with a work tree, on the branch `main`.
pub struct Repository {
    pub path: PathBuf,
    pub url: String,
}

impl Repository {
    pub fn init(path: PathBuf, url: String) -> Self {
        fs::create_dir_all(&path).unwrap();
        let repository = Self { path, url };
        repository.git(&["init", "--quiet", "--template=", "--initial-branch=main"]);
        repository
    }

    /// Runs git in the work tree and returns what it prints.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = git(&self.path).args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Writes the files, commits all that has changed and returns the commit's id.
    pub fn commit(&self, files: &[(&str, impl AsRef<[u8]>)]) -> String {
        for (name, contents) in files {
            let path = self.path.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Creates an annotated tag at the last commit, or moves it there.
    pub fn tag(&self, name: &str) {
        self.git(&["tag", "--force", "--annotate", "--message=release", name]);
    }

    /// A module source: the repository's address, then a suffix such as `//vpc?ref=v1`.
    pub fn source(&self, suffix: &str) -> String {
        format!("git::{}{suffix}", self.url)
    }
}

pub(super) fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.test"]);
    command.args(["-c", "maintenance.auto=false"]);
    command
}
