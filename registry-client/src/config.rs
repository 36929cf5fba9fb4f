//! The CLI configuration that subsoil shares with the peers: `.terraformrc`, `.tofurc` and kin.

mod hcl1;
mod installation;

use std::{
    collections::HashMap,
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use subsoil_config::{Dialect, Host};

use self::hcl1::Node;
pub use self::installation::{Installation, Method, Source};
use crate::{Error, Result};

/// The settings of all files together. Those that subsoil has no use for are ignored.
#[derive(Default)]
pub struct CliConfig {
    /// `~/.terraform.d`, or what stands in for it.
    pub(crate) directory: Option<PathBuf>,
    pub(crate) hosts: HashMap<Host, Setting<HashMap<String, String>>>,
    pub(crate) tokens: HashMap<Host, Setting<String>>,
    /// The name of a credentials helper, and its arguments.
    pub(crate) helper: Option<(String, Vec<String>)>,
    pub installation: Installation,
    plugin_cache_dir: Option<String>,
    trusts_plugin_cache: bool,
    retries: Option<u32>,
    timeout_seconds: Option<u64>,
}

/// A value, and the file that gave it.
pub(crate) struct Setting<T> {
    pub value: T,
    pub file: PathBuf,
}

impl CliConfig {
    pub(crate) fn load(dialect: Option<Dialect>) -> Result<Self> {
        let home = env::home_dir();
        let in_home = |name| home.as_ref().map(|home| home.join(name));
        let for_tofu = |path: Option<PathBuf>| path.filter(|_| dialect != Some(Dialect::Terraform));
        let xdg = for_tofu(variable("XDG_CONFIG_HOME").map(|xdg| Path::new(&xdg).join("opentofu")));

        let directories = [in_home(".terraform.d"), xdg.clone()];
        let directory = directories.into_iter().flatten().find(|path| path.is_dir());
        let files = match variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG")) {
            Some(only) => vec![PathBuf::from(only)],
            None => {
                let xdg = xdg.map(|directory| directory.join("tofurc"));
                let choices = [for_tofu(in_home(".tofurc")), in_home(".terraformrc"), xdg];
                let main = choices.into_iter().flatten().find(|path| path.exists());
                main.into_iter().chain(directory.iter().flat_map(|d| extra_files(d))).collect()
            }
        };

        let mut config = Self { directory, ..Self::default() };
        for file in files {
            config.read(&file).map_err(|reason| {
                Error::new(format!("Cannot use the CLI configuration {}: {reason}", file.display()))
            })?;
        }
        Ok(config)
    }

    /// How often to retry a registry call, if the user has said.
    pub(crate) fn retries(&self) -> Option<u32> {
        variable("TF_REGISTRY_DISCOVERY_RETRY").and_then(|n| n.parse().ok()).or(self.retries)
    }

    /// The time allowed for one registry call.
    pub(crate) fn timeout(&self) -> Duration {
        let from_env = variable("TF_REGISTRY_CLIENT_TIMEOUT").and_then(|n| n.parse().ok());
        Duration::from_secs(from_env.or(self.timeout_seconds).filter(|&n| n > 0).unwrap_or(10))
    }

    fn read(&mut self, file: &Path) -> Result<(), String> {
        let text = match fs::read_to_string(file) {
            // The peers go on without it too.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            text => text.map_err(|error| format!("{error}."))?,
        };
        let root = hcl1::parse(&text)
            .map_err(|(line, expected)| format!("expected {expected} on line {line}."))?;
        root.entries().try_for_each(|(key, node)| self.apply(key, node, file))
    }

    fn apply(&mut self, key: &str, node: &Node, file: &Path) -> Result<(), String> {
        let host = |name: &str| name.parse::<Host>().map_err(|invalid| invalid.reason);
        match key {
            "host" => {
                for (name, block) in node.entries() {
                    let services = block.get("services").into_iter().flat_map(Node::entries);
                    let value = services
                        .filter_map(|(id, url)| Some((id.to_owned(), url.text()?.to_owned())))
                        .collect();
                    self.hosts.insert(host(name)?, Setting { value, file: file.to_owned() });
                }
            }
            "credentials" => {
                for (name, block) in node.entries() {
                    if let Some(token) = block.get("token").and_then(Node::text) {
                        let setting = Setting { value: token.to_owned(), file: file.to_owned() };
                        self.tokens.insert(host(name)?, setting);
                    }
                }
            }
            "credentials_helper" => {
                for (name, block) in node.entries() {
                    if self.helper.replace((name.to_owned(), texts(block, "args"))).is_some() {
                        return Err("only one credentials_helper block is allowed.".to_owned());
                    }
                }
            }
            "provider_installation" if self.installation.methods.is_some() => {
                return Err("only one provider_installation block is allowed.".to_owned());
            }
            "provider_installation" => self.installation = Installation::parse(node)?,
            "plugin_cache_dir" => self.plugin_cache_dir = node.text().map(str::to_owned),
            "plugin_cache_may_break_dependency_lock_file" => {
                self.trusts_plugin_cache = node.text() == Some("true");
            }
            "registry_protocols" => {
                let setting = |name| node.get(name).and_then(Node::text);
                self.retries = setting("retry_count").and_then(|n| n.parse().ok());
                self.timeout_seconds =
                    setting("request_timeout_seconds").and_then(|n| n.parse().ok());
            }
            _ => {}
        }
        Ok(())
    }
}

/// The `*.tfrc` and `*.tfrc.json` files of a directory, those that win last.
fn extra_files(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| {
        let name = path.to_string_lossy();
        name.ends_with(".tfrc") || name.ends_with(".tfrc.json")
    });
    files.sort();
    files
}

fn texts(block: &Node, key: &str) -> Vec<String> {
    let items = block.get(key).into_iter().flat_map(Node::each);
    items.filter_map(Node::text).map(str::to_owned).collect()
}

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
