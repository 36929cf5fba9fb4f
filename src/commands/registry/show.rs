//! `subsoil registry show`, which reads the package itself and so works on any registry.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use subsoil_analysis::RemoteCall;
use subsoil_config::module::Declaration;
use subsoil_config::settings::{Settings, unreadable};
use subsoil_config::{Constraints, Module, ModuleSource, files};
use subsoil_installer::{Progress, Resolver};
use subsoil_registry::Registry;
use subsoil_syntax::Sources;
use subsoil_syntax::ast::ExprKind;

use super::{Answer, Lookup};
use crate::commands::cache;
use crate::discovery::{Discovered, Ignored};
use crate::progress::Transfers;
use crate::project::{Context, Failure};
use crate::report::{plain, table};

#[derive(Serialize)]
pub struct Interface {
    address: String,
    version: Option<String>,
    inputs: Vec<Input>,
    outputs: Vec<Value>,
    providers: Vec<Provider>,
    /// Each as it would follow `//` in an address.
    submodules: Vec<String>,
}

#[derive(Serialize)]
struct Value {
    name: String,
    description: Option<String>,
    sensitive: bool,
}

/// The type and the default are as the module writes them.
#[derive(Serialize)]
struct Input {
    #[serde(flatten)]
    value: Value,
    r#type: String,
    required: bool,
    default: Option<String>,
}

#[derive(Serialize)]
struct Provider {
    name: String,
    source: String,
    constraint: Option<String>,
}

pub(super) fn run(
    context: &Context,
    settings: &Settings,
    registry: &Registry,
    lookup: &Lookup,
) -> Result<Interface, Failure> {
    let (workspace, mut source) = (&context.workspace, lookup.source()?);
    source.package = source.package.qualified(registry.default_dialect());
    let (address, subdir) = (source.to_string(), source.subdir.clone().unwrap_or_default());
    let call = RemoteCall {
        key: String::new(),
        source: ModuleSource::Registry(source),
        version: Some(lookup.constraints()?),
        span: Default::default(),
        version_span: None,
        package: None,
    };
    let transfers = Transfers::default();
    let report = |progress: Progress| transfers.show(progress);
    let resolved = Resolver::new(&cache()?, registry, false, &report).resolve(&[&call]).remove(0);
    let resolved = resolved.map_err(|failure| failure.at(None))?;
    let directory = resolved.module_directory();
    let module = workspace.module(&directory, settings.dialect);
    let module = module.map_err(|error| unreadable(&directory, &error))?;
    if module.is_damaged() {
        return Err(Failure(
            module.files.iter().flat_map(|file| file.diagnostics.clone()).collect(),
        ));
    }
    let inside = Discovered::under(&[directory.join("modules")], Ignored::Include).modules();
    let name = |dir: &Path| files::join(Path::new(&subdir), files::relative(&directory, dir));
    Ok(Interface {
        address,
        version: resolved.version.map(|version| version.to_string()),
        inputs: module.variables.values().map(|it| Input::of(&workspace.sources, it)).collect(),
        outputs: module.outputs.values().map(Value::of).collect(),
        providers: providers(&module),
        submodules: inside.iter().map(|dir| name(dir).display().to_string()).collect(),
    })
}

fn providers(module: &Module) -> Vec<Provider> {
    let addresses = module.provider_names().into_keys().map(|it| (it, module.provider_address(it)));
    let addresses = BTreeMap::from_iter(addresses.filter(|(_, address)| !address.is_builtin()));
    let describe = |(name, address): (&str, subsoil_config::ProviderAddress)| {
        let constraints = module.required_providers.get(name).map(|entry| &entry.constraints);
        let constraint = constraints.filter(|it| !it.is_empty()).map(Constraints::to_string);
        Provider { name: name.to_owned(), source: address.to_string(), constraint }
    };
    addresses.into_iter().map(describe).collect()
}

impl Value {
    fn of(declaration: &Declaration) -> Self {
        let description = declaration.argument("description").and_then(|it| it.as_str());
        let sensitive = declaration.argument("sensitive");
        Self {
            name: declaration.name.to_string(),
            description: description.map(|text| plain(text.trim())),
            sensitive: sensitive.is_some_and(|it| !matches!(it.kind, ExprKind::Bool(false))),
        }
    }

    /// The first line of its description.
    fn summary(&self) -> String {
        self.description.iter().flat_map(|text| text.lines()).take(1).collect()
    }
}

impl Input {
    fn of(sources: &Sources, variable: &Declaration) -> Self {
        let written = |name| {
            let text = sources.text(variable.argument(name)?.span);
            Some(subsoil_config::secret::redact(&text).into_owned())
        };
        let (value, default) = (Value::of(variable), written("default"));
        Self {
            r#type: written("type").unwrap_or_else(|| "any".to_owned()),
            required: default.is_none(),
            default: default.filter(|_| !value.sensitive),
            value,
        }
    }

    fn cells(&self) -> [String; 4] {
        let absent = if self.required { "(required)" } else { "(sensitive)" };
        let default = self.default.as_deref().map_or(absent.to_owned(), brief);
        [self.value.name.clone(), brief(&self.r#type), default, self.value.summary()]
    }
}

/// The start of an expression, on one line.
fn brief(text: &str) -> String {
    const WIDTH: usize = 28;
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    if line.chars().count() <= WIDTH {
        line
    } else {
        line.chars().take(WIDTH - 1).chain(['…']).collect()
    }
}

impl Answer for Interface {
    fn text(&self) -> String {
        let (required, optional): (Vec<_>, Vec<_>) = self.inputs.iter().partition(|it| it.required);
        let provider = |it: &Provider| {
            [it.name.clone(), it.source.clone(), it.constraint.clone().unwrap_or_default()]
        };
        let sections = [
            format!("{} {}\n", self.address, self.version.as_deref().unwrap_or_default()),
            table(
                ["INPUT", "TYPE", "DEFAULT", "DESCRIPTION"],
                required.into_iter().chain(optional).map(Input::cells),
            ),
            table(
                ["OUTPUT", "DESCRIPTION"],
                self.outputs.iter().map(|it| [it.name.clone(), it.summary()]),
            ),
            table(["PROVIDER", "SOURCE", "VERSION"], self.providers.iter().map(provider)),
            table(["SUBMODULE"], self.submodules.iter().map(|path| [format!("//{path}")])),
        ];
        Vec::from_iter(sections.into_iter().filter(|section| !section.is_empty())).join("\n")
    }
}
