//! `subsoil registry mirror`

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use subsoil_analysis::Tree;
use subsoil_config::settings::{Settings, unreadable};
use subsoil_config::{Dialect, Host};
use subsoil_installer::cache::Lock;
use subsoil_installer::mirror::{self, Collector, LOCATION, Used};
use subsoil_installer::providers::Providers;
use subsoil_installer::{Progress, Resolver};
use subsoil_registry::http::shown;
use subsoil_registry::{Platform, Registry, Url, dialects_on_path};

use super::Answer;
use crate::commands::{cache, roots};
use crate::discovery::{Discovered, Ignored};
use crate::progress::Transfers;
use crate::project::{Context, Failure, TreeFlags};
use crate::report::count;

const PROVIDERS: &str = "providers";

#[derive(clap::Args)]
pub struct Flags {
    /// Where to write the mirror, or the mirror to add to
    #[arg(value_name = "DIR")]
    directory: PathBuf,

    /// Where it will be served, for the settings that are printed
    #[arg(long, default_value = "https://mirror.example.com/")]
    url: Url,

    /// Add a network mirror of the providers
    #[arg(long)]
    provider_mirror: bool,

    /// Mirror providers for this platform instead of the present one; may be repeated
    #[arg(long = "platform", value_name = "OS_ARCH", requires = "provider_mirror")]
    platforms: Vec<Platform>,

    #[command(flatten)]
    tree: TreeFlags,
}

#[derive(Serialize)]
pub struct Mirrored {
    directory: PathBuf,
    releases: usize,
    providers: BTreeSet<String>,
    not_mirrored: BTreeSet<String>,
    cli_configuration: String,
    nginx_configuration: String,
}

pub fn run(context: &Context, flags: &Flags) -> Result<Mirrored, Failure> {
    let (workspace, directory) = (&context.workspace, &flags.directory);
    let (cache, transfers) = (cache()?, Transfers::default());
    let report = |progress: Progress| transfers.show(progress);
    let discovered = Discovered::under(&[".".into()], Ignored::Skip);
    if !discovered.failures.is_empty() {
        return Err(discovered.failures.into());
    }
    let (mut used, mut trees) = (Used::default(), Vec::new());
    let registries = [None, Some(Dialect::Terraform), Some(Dialect::OpenTofu)]
        .map(|dialect| (dialect, context.registry(&Settings { dialect, ..Settings::default() })));
    let mut resolvers =
        registries.each_ref().map(|(_, it)| Resolver::new(&cache, it, false, &report));
    let client = |dialect| registries.iter().position(|(it, _)| *it == dialect).unwrap_or_default();
    for root in roots::among(context, &discovered) {
        let settings = context.settings(&root)?;
        let options = context.tree_options(&root, &settings, &flags.tree)?;
        let resolver = &mut resolvers[client(settings.dialect)];
        let mut collector = Collector::new(&root, &workspace.sources, resolver, &mut used)?;
        let tree = Tree::load(workspace, &root, options, &mut collector)?;
        if let mistakes @ [_, ..] = &tree.diagnostics()[..] {
            return Err(mistakes.to_vec().into());
        }
        trees.push((settings, tree));
    }

    let _turn =
        Lock::acquire(&directory.join(".lock")).map_err(|error| unreadable(directory, &error))?;
    let (releases, mut providers) = (used.write(directory)?, BTreeSet::new());
    let present = [Platform::current()];
    let platforms = if flags.platforms.is_empty() { &present } else { &flags.platforms[..] };
    for (settings, tree) in trees.iter().filter(|_| flags.provider_mirror) {
        for dialect in audience(settings) {
            let (root, (_, registry)) = (&tree.root().dir, &registries[client(dialect)]);
            let installer = Providers::new(
                root,
                registry,
                &cache,
                &workspace.sources,
                Default::default(),
                &report,
            )?;
            for name in installer.mirror(
                &tree.provider_requirements(),
                platforms,
                &directory.join(PROVIDERS),
            ) {
                providers.insert(name?);
            }
        }
    }

    let locations = mirror::locations(directory)?;
    Ok(Mirrored {
        directory: directory.clone(),
        releases,
        providers,
        not_mirrored: used.direct,
        cli_configuration: cli_configuration(&registries[client(None)].1, flags, &locations),
        nginx_configuration: nginx_configuration(flags, &locations),
    })
}

/// The peers' builds of a provider differ. Where a root does not choose, each that is here counts.
fn audience(settings: &Settings) -> Vec<Option<Dialect>> {
    match (settings.dialect, dialects_on_path()) {
        (None, both) if both.len() > 1 => both.into_iter().map(Some).collect(),
        (dialect, _) => vec![dialect],
    }
}

fn cli_configuration(
    registry: &Registry,
    flags: &Flags,
    locations: &BTreeMap<String, String>,
) -> String {
    let (site, mut text) = (shown(&flags.url), String::new());
    let site = site.trim_end_matches('/');
    let has_providers = flags.directory.join(PROVIDERS).is_dir();
    let hosts = locations.keys().filter_map(|path| path.split('/').next()?.parse::<Host>().ok());
    for host in BTreeSet::from_iter(hosts) {
        text += &format!(
            "host \"{host}\" {{\n  services = {{\n    \"modules.v1\" = \"{site}/{host}/\"\n"
        );
        // The block replaces all of discovery, so it has to say where providers still are.
        let providers = match Dialect::of_registry(&host) {
            _ if has_providers => None,
            Some(_) => Some(format!("https://{host}/v1/providers/")),
            None => registry.provider_service(&host).ok().map(|service| shown(&service.base)),
        };
        text.extend(providers.map(|url| format!("    \"providers.v1\" = {url:?}\n")));
        text += "  }\n}\n";
    }
    if has_providers {
        text += &format!(
            "provider_installation {{\n  network_mirror {{\n    url = \"{site}/{PROVIDERS}/\"\n  }}\n}}\n"
        );
    }
    text
}

fn nginx_configuration(flags: &Flags, locations: &BTreeMap<String, String>) -> String {
    let base = flags.url.path().trim_end_matches('/');
    let header = |location| format!("add_header X-Terraform-Get {location:?};");
    let mut text = format!(
        "location {:?} {{\n  default_type application/json;\n  location ~ /download$ {{ {} }}\n",
        format!("{base}/"),
        header(LOCATION),
    );
    for (path, location) in locations.iter().filter(|(_, location)| *location != LOCATION) {
        text +=
            &format!("  location = {:?} {{ {} }}\n", format!("{base}/{path}"), header(location));
    }
    let directory = std::path::absolute(&flags.directory).unwrap_or_default();
    text + &format!("  alias {:?};\n}}\n", directory.join(Path::new("")))
}

impl Answer for Mirrored {
    fn text(&self) -> String {
        let (releases, providers) =
            (count(self.releases, "module release"), count(self.providers.len(), "provider"));
        let mut text =
            format!("Mirrored {releases} and {providers} in {}.\n", self.directory.display());
        for address in &self.not_mirrored {
            text += &format!("Not mirrored, since it is in no registry: {address}\n");
        }
        format!(
            "{text}\nPut this in ~/.terraformrc or ~/.tofurc:\n\n{}\n\
             terraform needs a header with each `download` file; tofu and subsoil do not. For nginx:\n\n{}",
            self.cli_configuration, self.nginx_configuration,
        )
    }
}
