//! Where providers come from: the `provider_installation` block, or what stands in for it.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use subsoil_config::{Dialect, Host, ProviderAddress};
use url::Url;

use super::{hcl1::Node, texts, variable};
use crate::discovery::with_final_slash;

#[derive(Debug, Default)]
pub struct Installation {
    /// In order. `None` without a `provider_installation` block.
    pub methods: Option<Vec<Method>>,
    /// Directories that hold providers under development, which are used as they are.
    pub dev_overrides: BTreeMap<ProviderAddress, PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Method {
    pub source: Source,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// The registry that the provider's address names.
    Direct,
    Directory(PathBuf),
    NetworkMirror(Url),
    /// A kind that only a peer knows. It fails the providers that it is meant for, and no others.
    Unsupported(String),
}

/// `[HOST/]NAMESPACE/TYPE`, where a part may be `*`.
#[derive(Debug, Clone)]
struct Pattern {
    host: Option<String>,
    namespace: String,
    name: String,
}

impl Installation {
    pub(super) fn parse(block: &Node) -> Result<Self, String> {
        let (mut methods, mut dev_overrides) = (Vec::new(), BTreeMap::new());
        for (kind, node) in block.entries() {
            if kind != "dev_overrides" {
                for block in node.each() {
                    methods.push(Method::parse(kind, block)?);
                }
                continue;
            }
            for (address, directory) in node.entries() {
                let address =
                    address.parse().map_err(|error| format!("in dev_overrides, {error}"))?;
                let directory = directory.text().ok_or("dev_overrides takes directories.")?;
                dev_overrides.insert(address, directory.into());
            }
        }
        Ok(Self { methods: Some(methods), dev_overrides })
    }
}

impl Method {
    fn parse(kind: &str, block: &Node) -> Result<Self, String> {
        let argument = |name: &str| {
            block.get(name).and_then(Node::text).ok_or_else(|| format!("{kind} needs a {name}."))
        };
        let source = match kind {
            "direct" => Source::Direct,
            "filesystem_mirror" => Source::Directory(argument("path")?.into()),
            "network_mirror" => Source::NetworkMirror(mirror_url(argument("url")?)?),
            _ => Source::Unsupported(kind.to_owned()),
        };
        let patterns = |name| -> Result<_, String> {
            texts(block, name).iter().map(|text| Pattern::parse(text)).collect()
        };
        Ok(Self { source, include: patterns("include")?, exclude: patterns("exclude")? })
    }

    /// Whether this method is meant for a provider. `dialect` completes patterns without a host.
    pub fn covers(&self, provider: &ProviderAddress, dialect: Dialect) -> bool {
        let matches = |pattern: &Pattern| pattern.matches(provider, dialect);
        (self.include.is_empty() || self.include.iter().any(matches))
            && !self.exclude.iter().any(matches)
    }
}

/// A mirror's packages are not signed, so only the connection vouches for them.
fn mirror_url(text: &str) -> Result<Url, String> {
    let secure = |url: &Url| match (url.scheme(), url.host()) {
        ("http", Some(url::Host::Ipv4(address))) => address.is_loopback(),
        (scheme, _) => scheme == "https",
    };
    let url = Url::parse(text).ok().filter(secure);
    url.map(with_final_slash).ok_or_else(|| "network_mirror needs an https URL.".to_owned())
}

impl Pattern {
    fn parse(text: &str) -> Result<Self, String> {
        let invalid =
            || format!("\"{text}\" is not a provider pattern, such as \"example.com/*/*\".");
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] => (None, namespace, name),
            ["*", namespace, name] => (Some("*".to_owned()), namespace, name),
            [host, namespace, name] => {
                (Some(host.parse::<Host>().map_err(|_| invalid())?.to_string()), namespace, name)
            }
            _ => return Err(invalid()),
        };
        let part = |part: &str| match part {
            "*" => Ok(part.to_owned()),
            _ => ProviderAddress::parse_part(part).map(String::from).map_err(|_| invalid()),
        };
        Ok(Self { host, namespace: part(namespace)?, name: part(name)? })
    }

    fn matches(&self, provider: &ProviderAddress, dialect: Dialect) -> bool {
        let default = dialect.default_registry();
        let host = provider.host.as_ref().unwrap_or(&default);
        let fits = |pattern: &str, part: &str| pattern == "*" || pattern == part;
        fits(self.host.as_deref().unwrap_or(default.as_str()), host.as_str())
            && fits(&self.namespace, &provider.namespace)
            && fits(&self.name, &provider.name)
    }
}

impl super::CliConfig {
    /// The directories that act as filesystem mirrors when no method is configured.
    pub fn implied_mirrors(&self, root: &Path) -> Vec<PathBuf> {
        let home = env::home_dir().unwrap_or_default();
        let data_home = variable("XDG_DATA_HOME").map_or(home.join(".local/share"), PathBuf::from);
        let mut bases = vec![root.join("terraform.d")];
        bases.extend(self.directory.clone());
        bases.push(data_home.join("opentofu"));
        if cfg!(target_os = "macos") {
            let support = "Library/Application Support/io.terraform";
            bases.extend([home.join(support), Path::new("/").join(support)]);
        } else {
            let shared = variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
            let data = [data_home].into_iter().chain(env::split_paths(&shared));
            bases.extend(data.map(|directory| directory.join("terraform")));
        }
        bases.into_iter().map(|base| base.join("plugins")).collect()
    }

    /// The cache that the peers share between roots, if the user has named one.
    pub fn plugin_cache(&self) -> Option<PathBuf> {
        let configured = || self.plugin_cache_dir.as_deref().map(expand_variables);
        let named = variable("TF_PLUGIN_CACHE_DIR").or_else(configured);
        named.filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    /// Whether a package in that cache may be used though nothing vouches for it.
    pub fn trusts_plugin_cache(&self) -> bool {
        let setting = variable("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE");
        self.trusts_plugin_cache || setting.is_some_and(|value| value != "0")
    }
}

/// Replaces `$NAME` and `${NAME}`.
fn expand_variables(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let bare = piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len());
        let braced = piece.strip_prefix('{').and_then(|piece| piece.split_once('}'));
        let (name, rest) = braced.unwrap_or(piece.split_at(bare));
        expanded += &variable(name).unwrap_or_default();
        expanded += rest;
    }
    expanded
}
