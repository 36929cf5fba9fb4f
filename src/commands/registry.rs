//! `subsoil registry`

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
    Resolve {
        /// [HOST/]NAMESPACE/NAME/SYSTEM
        address: String,
        /// Such as "~> 1.2"; without one, the newest release
        constraint: Option<String>,
    },
}

#[derive(Serialize)]
struct Answer {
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
    let registry = context.registry(&context.settings(Path::new("."))?);
    match ask(&registry, &flags.question) {
        Ok(answer) if flags.json => Stream::Stdout.write_json(&answer),
        Ok(answer) => Stream::Stdout.write(answer.text()),
        Err(error) if flags.json => {
            Stream::Stdout
                .write_json(&report::Validation::new(&context.workspace.sources, &[error]));
            return Ok(ExitCode::FAILURE);
        }
        Err(error) => return Err(error.into()),
    }
    Ok(ExitCode::SUCCESS)
}

fn ask(registry: &Registry, question: &Question) -> Result<Answer, Diagnostic> {
    let (Question::Versions { address } | Question::Resolve { address, .. }) = question;
    let source: RegistrySource = address.parse().map_err(invalid("Invalid registry address"))?;
    let package = source.package.qualified(registry.default_dialect());
    let facts = match question {
        Question::Versions { .. } => registry.module_versions(&package).map(|versions| {
            Facts::Versions { versions: versions.iter().map(Version::to_string).collect() }
        }),
        Question::Resolve { constraint, .. } => {
            let parsed = constraint.as_deref().map(str::parse).transpose();
            let constraints = parsed.map_err(invalid("Invalid version constraint"))?;
            resolve(registry, &package, &constraints.unwrap_or_default())
        }
    };
    let answer = facts.and_then(|facts| {
        let service = Provenance::of(&registry.module_service(&package)?);
        Ok(Answer { address: package.to_string(), facts, service })
    });
    answer.map_err(|error| error.diagnostic(format!("Cannot look up {package}")))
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

impl Answer {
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
