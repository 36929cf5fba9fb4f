//! Finds the token for a host, and makes the calls that carry it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde::Deserialize;
use subsoil_config::Host;
use url::Url;

use crate::{Platform, Registry, Result, config::CliConfig, http::Reply};

#[derive(Clone)]
pub(crate) enum Credentials {
    Token {
        token: String,
        source: String,
    },
    /// As in the peers, the call is then made without a token: the host may not need one.
    HelperFailed(String),
    None,
}

impl Registry {
    /// Makes a registry call with the credentials of `host`, wherever `url` leads.
    pub(crate) fn call(&self, host: &Host, url: &Url) -> Result<Reply> {
        let config = self.config()?;
        if url.scheme() == "file" {
            return self.http.get(url).fetch();
        }
        let credentials = self.credentials.get(host.clone(), || Credentials::find(config, host));
        let token = match &credentials {
            Credentials::Token { token, .. } => Some(token.trim()),
            _ => None,
        };
        let request = self.http.get(url).bearer(token).limits(config.retries(), config.timeout());
        request.fetch().map_err(|error| {
            if error.is_denied() { error.with_help(credentials.advice(host)) } else { error }
        })
    }
}

impl Credentials {
    fn find(config: &CliConfig, host: &Host) -> Self {
        from_environment(host)
            .or_else(|| {
                let setting = config.tokens.get(host)?;
                let source = setting.file.display().to_string();
                Some(Self::Token { token: setting.value.clone(), source })
            })
            .or_else(|| from_helper(config, host))
            .unwrap_or(Self::None)
    }

    /// What to do when the host denies access.
    fn advice(&self, host: &Host) -> String {
        let block = format!("`credentials \"{host}\" {{ token = \"…\" }}` to ~/.terraformrc");
        match self {
            Self::Token { source, .. } => {
                format!("The token for {host} came from {source}. Check that it is still valid.")
            }
            Self::HelperFailed(reason) => format!("No token was sent, because {reason}."),
            // A shell cannot name a variable after a port.
            Self::None if host.as_str().contains(':') => format!("No token was sent. Add {block}."),
            Self::None => {
                let name = host.as_str().replace('-', "__").replace('.', "_");
                format!("No token was sent. Set TF_TOKEN_{name}, or add {block}.")
            }
        }
    }
}

fn from_environment(host: &Host) -> Option<Credentials> {
    // Comparing URLs makes an international name equal to its punycode.
    let as_url = |name: &str| Url::parse(&format!("https://{name}")).ok();
    let wanted = as_url(host.as_str())?;
    env::vars_os().find_map(|(variable, token)| {
        let (source, token) = (variable.into_string().ok()?, token.into_string().ok()?);
        let name = source.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
        (as_url(&name)? == wanted && !token.is_empty())
            .then_some(Credentials::Token { token, source })
    })
}

fn from_helper(config: &CliConfig, host: &Host) -> Option<Credentials> {
    #[derive(Deserialize)]
    struct Answer {
        token: Option<String>,
    }

    let (name, arguments) = config.helper.as_ref()?;
    let source = format!("terraform-credentials-{name}");
    let failed = |reason: &str| Some(Credentials::HelperFailed(format!("{source} {reason}")));
    let plugins = config.directory.as_ref().map(|directory| directory.join("plugins"));
    let Some(program) = plugins.and_then(|plugins| find_program(&plugins, &source)) else {
        return failed("is not in ~/.terraform.d/plugins");
    };
    let mut command = Command::new(program);
    match command.args(arguments).args(["get", host.as_str()]).stdin(Stdio::null()).output() {
        Err(error) => failed(&format!("could not be run: {error}")),
        Ok(output) if !output.status.success() => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            failed(&format!("failed ({}): {}", output.status, complaint.trim()))
        }
        Ok(output) => match serde_json::from_slice::<Answer>(&output.stdout) {
            Ok(answer) => Some(Credentials::Token { token: answer.token?, source }),
            Err(_) => failed("did not print a JSON object with a token"),
        },
    }
}

/// A plugin's file may have a version after its name, and may be in a directory for the platform.
fn find_program(plugins: &Path, name: &str) -> Option<PathBuf> {
    let directories = [plugins.to_owned(), plugins.join(Platform::current().to_string())];
    let files = directories.iter().flat_map(fs::read_dir).flatten().flatten();
    let named = files.filter(|file| {
        let file = file.file_name();
        let rest = file.to_str().and_then(|file| file.strip_prefix(name));
        rest.is_some_and(|rest| rest == env::consts::EXE_SUFFIX || rest.starts_with("_v"))
    });
    named.map(|file| file.path()).max()
}
