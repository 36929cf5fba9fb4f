//! Packages in Mercurial repositories, fetched by the user's `hg`.

use std::path::Path;
use std::process::{Command, Stdio};

use super::obtain;
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::fetcher::Fetcher;
use crate::package::Package;
use crate::{codes, listing, query};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Changeset {
    url: String,
    revision: String,
}

impl Changeset {
    pub fn parse(address: &str) -> Self {
        let (url, [revision]) = query::take_options(address, ["rev"]);
        Self { url, revision: revision.unwrap_or_else(|| "default".to_owned()) }
    }

    /// Takes the locked changeset, wherever the name has moved.
    pub fn hold_to(&mut self, id: git2::Oid) {
        self.revision = id.to_string();
    }

    pub fn fetch(&self, fetcher: &Fetcher) -> Result<Package> {
        let id = if is_id(&self.revision) {
            self.revision.clone()
        } else {
            self.hg(&["identify", "--template={node}", &format!("--rev={}", self.revision)], None)?
        };
        if !is_id(&id) {
            return Err(self.failed(&format!("\"{}\" is not one changeset.", self.revision)));
        }
        let package = obtain(
            fetcher,
            &self.url,
            Key::of(["hg", &query::anonymous(&self.url), &id]),
            |directory| {
                let options = ["clone", &format!("--rev={id}"), &format!("--updaterev={id}")];
                self.hg(&options, Some(directory))?;
                for item in
                    listing::list(directory)?.iter().filter(|item| item.path.ends_with(".hg"))
                {
                    listing::remove(&directory.join(&item.path))?;
                }
                Ok(())
            },
        )?;
        Ok(Package { commit: Some(id), ..package })
    }

    /// What `hg` prints. It runs outside the project, whose own repository has no say.
    fn hg(&self, options: &[&str], destination: Option<&Path>) -> Result<String> {
        let mut command = Command::new("hg");
        command.arg("--noninteractive").args(options).args(["--", &self.url]).args(destination);
        command.env("HGPLAIN", "+strictflags").current_dir(std::env::temp_dir());
        let output = command.stdin(Stdio::null()).output().map_err(|error| {
            Failure::new(codes::FETCH_FAILED, "Cannot run hg", format!("hg: {error}."))
                .with_help("Install Mercurial, on the PATH.")
        })?;
        if !output.status.success() {
            return Err(self.failed(String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().to_owned())
    }

    fn failed(&self, message: &str) -> Failure {
        let url = query::shown(&self.url);
        let is_absent = message.contains("unknown revision");
        let code = if is_absent { codes::MODULE_NOT_FOUND } else { codes::FETCH_FAILED };
        let detail = format!("Fetching {url} failed:\n{message}");
        Failure::new(code, "Cannot fetch the Mercurial repository", detail)
            .with_help(format!("Check the `rev`, and try `hg clone {url}` by itself."))
    }
}

fn is_id(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}
