//! `subsoil registry`

mod mirror;
mod search;
mod show;

use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use subsoil_config::secret::redact;
use subsoil_config::source::{RegistryPackage, RegistrySource};
use subsoil_config::{Constraints, Invalid, Version};
use subsoil_registry::http::shown;
use subsoil_registry::{Error, Origin, Registry, Service, codes};
use subsoil_syntax::Diagnostic;

use crate::project::{Context, Failure};
use crate::report::{self, Stream};

#[derive(clap::Args)]
pub struct Flags {
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    question: Question,
}

#[derive(clap::Subcommand)]
enum Question {
    /// List a module's versions, oldest first
    Versions {
        /// [HOST/]NAMESPACE/NAME/SYSTEM
        address: String,
    },
    /// Show which version a call would get, and where it is fetched from
    Resolve(Lookup),
    /// Show a module's inputs, outputs, providers and submodules
    Show(Lookup),
    /// Search for modules, in a registry that offers it
    Search(search::Flags),
    /// Write the registry modules that this repository uses as a static registry
    Mirror(mirror::Flags),
}

#[derive(clap::Args)]
struct Lookup {
    /// [HOST/]NAMESPACE/NAME/SYSTEM[//SUBDIR]
    address: String,
    /// Such as "~> 1.2"; without one, the newest release
    constraint: Option<String>,
}

impl Lookup {
    fn source(&self) -> Result<RegistrySource, Diagnostic> {
        parse_address(&self.address)
    }

    fn constraints(&self) -> Result<Constraints, Diagnostic> {
        let parsed = self.constraint.as_deref().map(str::parse).transpose();
        Ok(parsed.map_err(invalid("Invalid version constraint"))?.unwrap_or_default())
    }
}

/// A result, for people and as JSON.
trait Answer: Serialize {
    fn text(&self) -> String;

    fn print(&self, json: bool)
    where
        Self: Sized,
    {
        if json { Stream::Stdout.write_json(self) } else { Stream::Stdout.write(self.text()) }
    }
}

#[derive(Serialize)]
struct Entry {
    /// With its host.
    address: String,
    #[serde(flatten)]
    facts: Facts,
    service: Provenance,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Facts {
    Versions { versions: Vec<String> },
    Resolved { version: String, location: String },
}

/// Which service answered, and how it was found.
#[derive(Serialize)]
struct Provenance {
    url: String,
    found_by: &'static str,
    found_in: String,
    #[serde(skip)]
    in_words: String,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    match answer(context, flags) {
        Err(Failure(errors)) if flags.json => {
            Stream::Stdout
                .write_json(&report::Validation::new(&context.workspace.sources, &errors));
            Ok(ExitCode::FAILURE)
        }
        outcome => outcome.map(|()| ExitCode::SUCCESS),
    }
}

fn answer(context: &Context, &Flags { json, ref question }: &Flags) -> Result<(), Failure> {
    let settings = context.settings(Path::new("."))?;
    let registry = &context.registry(&settings);
    match question {
        Question::Versions { address } => {
            look_up(registry, &parse_address(address)?, |package| versions(registry, package))?
                .print(json);
        }
        Question::Resolve(lookup) => {
            let (source, wanted) = (lookup.source()?, lookup.constraints()?);
            look_up(registry, &source, |package| resolve(registry, package, &wanted))?.print(json);
        }
        Question::Show(lookup) => show::run(context, &settings, registry, lookup)?.print(json),
        Question::Search(flags) => search::run(registry, flags)?.print(json),
        Question::Mirror(flags) => mirror::run(context, flags)?.print(json),
    }
    Ok(())
}

fn parse_address(address: &str) -> Result<RegistrySource, Diagnostic> {
    address.parse().map_err(invalid("Invalid registry address"))
}

fn look_up(
    registry: &Registry,
    source: &RegistrySource,
    ask: impl FnOnce(&RegistryPackage) -> Result<Facts, Error>,
) -> Result<Entry, Diagnostic> {
    let package = source.package.qualified(registry.default_dialect());
    let entry = ask(&package).and_then(|facts| {
        let service = Provenance::of(&registry.module_service(&package)?);
        Ok(Entry { address: package.to_string(), facts, service })
    });
    entry.map_err(|error| error.diagnostic(format!("Cannot look up {package}")))
}

fn versions(registry: &Registry, package: &RegistryPackage) -> Result<Facts, Error> {
    let versions = registry.module_versions(package)?;
    Ok(Facts::Versions { versions: versions.iter().map(Version::to_string).collect() })
}

fn resolve(
    registry: &Registry,
    package: &RegistryPackage,
    constraints: &Constraints,
) -> Result<Facts, Error> {
    let version = registry.resolve_module(package, constraints)?;
    let location = registry.module_location(package, &version)?.to_string();
    Ok(Facts::Resolved { version: version.to_string(), location: redact(&location).into_owned() })
}

fn invalid(summary: &'static str) -> impl Fn(Invalid) -> Diagnostic {
    move |invalid| {
        let mut diagnostic =
            Diagnostic::error(codes::LOOKUP_FAILED, summary).with_detail(&invalid.reason);
        diagnostic.help = invalid.help();
        diagnostic
    }
}

impl Provenance {
    fn of(Service { base, origin, .. }: &Service) -> Self {
        let (found_by, found_in) = match origin {
            Origin::Discovery(document) => ("discovery", shown(document)),
            Origin::HostBlock(file) => ("host_block", file.display().to_string()),
            Origin::Flag(site) => ("host_flag", shown(site)),
        };
        Self { url: shown(base), found_by, found_in, in_words: origin.to_string() }
    }
}

impl Answer for Entry {
    fn text(&self) -> String {
        let Self { address, facts, service: Provenance { url, in_words, .. } } = self;
        let facts = match facts {
            Facts::Versions { versions } => {
                versions.iter().fold(address.clone(), |text, version| text + "\n  " + version)
            }
            Facts::Resolved { version, location } => format!("{address} {version}\n  {location}"),
        };
        format!("{facts}\nAnswered by {url}, from {in_words}.\n")
    }
}
