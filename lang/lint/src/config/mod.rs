//! Which rules run, and with what options: `.tflint.hcl`, and the flags that override it.

mod options;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use subsoil_analysis::{Given, Workspace};
use subsoil_config::files;
use subsoil_config::module::Table;
use subsoil_config::settings::unreadable;
use subsoil_syntax::ast::{Body, Name};
use subsoil_syntax::{Diagnostic, Severity, json, suggest};

pub(crate) use options::{Options, invalid};

use crate::codes::MISSING_PLUGIN;
use crate::rule::{Check, Kind};
use crate::{Group, RULES, Rule};

/// The names that TFLint looks for in a directory.
pub const CONFIG_FILES: [&str; 2] = [".tflint.hcl", ".tflint.json"];

/// Rules and plugins that the command line names.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub only: Vec<String>,
    pub enable: Vec<String>,
    pub disable: Vec<String>,
    pub plugins: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Config {
    pub(crate) checks: Vec<Check>,
    /// One for each enabled plugin that subsoil does not have.
    pub notices: Vec<Diagnostic>,
    /// The rest are the settings of the `config` block.
    pub follow_calls: bool,
    pub force: bool,
    pub format: Option<&'static str>,
    given: Vec<Given>,
}

impl Config {
    /// The configuration file of the first of `dirs` that has one.
    pub fn file_among(
        workspace: &Workspace,
        dirs: impl IntoIterator<Item = PathBuf>,
    ) -> Option<PathBuf> {
        let mut paths =
            dirs.into_iter().flat_map(|dir| CONFIG_FILES.map(|name| files::join(&dir, name)));
        paths.find(|path| workspace.files.is_dir(path).is_ok())
    }

    /// The values of variables for the module in `dir`: those set here, then `more`. As in TFLint,
    /// each file is named from the module.
    pub fn given_in(&self, dir: &Path, more: Vec<Given>) -> Vec<Given> {
        let from_module = |given| match given {
            Given::File(path) => Given::File(files::join(dir, path)),
            other => other,
        };
        self.given.iter().cloned().chain(more).map(from_module).collect()
    }

    /// Reads the file at `path`. Without one, TFLint's defaults hold.
    pub fn read(
        workspace: &Workspace,
        path: Option<&Path>,
        selection: &Selection,
    ) -> Result<Self, Diagnostic> {
        let body = path.map(|path| read_body(workspace, path)).transpose()?;
        let mut file = Options::new(body.unwrap_or_default());
        file.allow(&["tflint"]);

        let mut settings = file.block("config")?;
        settings.allow(&["plugin_dir", "ignore_module"]);
        let formats = ["default", "json", "checkstyle", "junit", "compact", "sarif"];
        let mut config = Self {
            follow_calls: settings.one_of("call_module_type", &["all", "local", "none"])?
                != Some("none"),
            force: settings.flag("force")?.unwrap_or_default(),
            format: settings.one_of("format", &formats)?,
            ..Self::default()
        };
        let var_files = settings.texts("varfile")?.unwrap_or_default();
        config.given.extend(var_files.into_iter().map(|path| Given::File(path.into())));
        for assignment in settings.texts("variables")?.unwrap_or_default() {
            let pair = assignment.split_once('=');
            config.given.extend(pair.map(|(name, value)| Given::Flag(name.into(), value.into())));
        }
        let by_default = settings.flag("disabled_by_default")? != Some(true);
        settings.finish()?;

        let plugins = Plugins::read(&mut file, selection, by_default)?;
        let mut rules = Table::default();
        for block in file.blocks("rule", &["name"])? {
            let mut options = Options::new(block.body.clone());
            let enabled = is_enabled(&mut options, &block.labels[0])?;
            plugins
                .check_name(&block.labels[0])
                .map_err(|unknown| unknown.at(block.labels[0].span))?;
            rules.insert(block.labels[0].to_string(), (enabled, options));
        }
        file.finish()?;
        for name in selection.only.iter().chain(&selection.enable).chain(&selection.disable) {
            plugins.check_name(name)?;
        }

        for rule in RULES {
            let is_in = |names: &[String]| names.iter().any(|name| name == rule.code.name);
            let (configured, options) = rules.swap_remove(rule.code.name).unzip();
            let runs = match rule.group {
                _ if rule.group != Group::Own && !plugins.terraform => false,
                _ if !selection.only.is_empty() => is_in(&selection.only),
                _ if is_in(&selection.disable) => false,
                _ if is_in(&selection.enable) => true,
                Group::Own => configured.unwrap_or(by_default),
                group => configured.unwrap_or(plugins.preset.contains(&group)),
            };
            if runs {
                config.checks.push(check_of(rule, options.unwrap_or_default())?);
            }
        }
        Ok(Self { notices: plugins.notices, ..config })
    }
}

fn read_body(workspace: &Workspace, path: &Path) -> Result<Body, Diagnostic> {
    let bytes = workspace.files.read(path).map_err(|error| unreadable(path, &error))?;
    let source = workspace.sources.add(path, bytes);
    let (body, mistakes) = if source.is_json() {
        let parsed = json::parse(&source);
        (options::json_body(parsed.tree), parsed.diagnostics)
    } else {
        let parsed = subsoil_syntax::parse(&source);
        (Ok(parsed.tree), parsed.diagnostics)
    };
    mistakes.into_iter().next().map_or(body, Err)
}

fn is_enabled(options: &mut Options, label: &Name) -> Result<bool, Diagnostic> {
    let missing =
        || invalid(format!("`{label}` needs `enabled = true` or `enabled = false`"), label.span);
    options.flag("enabled")?.ok_or_else(missing)
}

/// As in TFLint, only a rule that has options looks at the rest of its block.
fn check_of(rule: &Rule, mut options: Options) -> Result<Check, Diagnostic> {
    match rule.kind {
        Kind::Plain(check) => Ok(Arc::new(check)),
        Kind::Configured(configure) => {
            let check = configure(&mut options)?;
            options.finish().map(|()| check)
        }
    }
}

struct Plugins {
    /// Whether TFLint's own ruleset is enabled.
    terraform: bool,
    /// Its rules that run unless something names them.
    preset: &'static [Group],
    /// Whether another plugin is declared, whose rules may have any names.
    foreign: bool,
    notices: Vec<Diagnostic>,
}

impl Plugins {
    fn read(
        file: &mut Options,
        selection: &Selection,
        by_default: bool,
    ) -> Result<Self, Diagnostic> {
        const ALL: &[Group] = &[Group::Recommended, Group::All];
        const RECOMMENDED: &[Group] = &[Group::Recommended];
        let or_none = |preset| if by_default { preset } else { &[][..] };
        let mut plugins = Self {
            terraform: true,
            preset: or_none(RECOMMENDED),
            foreign: false,
            notices: Vec::new(),
        };
        for block in file.blocks("plugin", &["name"])? {
            let (name, mut options) = (&block.labels[0], Options::new(block.body.clone()));
            let enabled = is_enabled(&mut options, name)?;
            plugins.declare(name, enabled);
            if name.text == "terraform" {
                options.allow(&["version", "source", "signing_key", "signature"]);
                plugins.preset = match options.one_of("preset", &["recommended", "all"])? {
                    Some("all") => ALL,
                    Some(_) => RECOMMENDED,
                    None => or_none(ALL),
                };
                options.finish()?;
            }
        }
        selection.plugins.iter().for_each(|name| plugins.declare(name, true));
        Ok(plugins)
    }

    fn declare(&mut self, name: &str, enabled: bool) {
        if name == "terraform" {
            self.terraform = enabled;
            return;
        }
        self.foreign = true;
        let summary = format!("The rules of TFLint's `{name}` plugin did not run");
        self.notices
            .extend(enabled.then(|| Diagnostic::new(Severity::Notice, MISSING_PLUGIN, summary)));
    }

    fn check_name(&self, name: &str) -> Result<(), Diagnostic> {
        let names = || RULES.iter().map(|rule| rule.code.name);
        if names().any(|known| known == name) || self.foreign && !name.starts_with("terraform_") {
            return Ok(());
        }
        let unknown = invalid(format!("There is no rule called `{name}`"), None);
        Err(match suggest::nearest(name, names()) {
            Some(nearest) => unknown.with_help(format!("Did you mean `{nearest}`?")),
            None => unknown.with_help("`subsoil explain` lists the rules."),
        })
    }
}
