//! `subsoil lint`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ValueEnum;
use rayon::prelude::*;
use subsoil_analysis::{Inputs, Options, Tree, remove_silenced};
use subsoil_config::files;
use subsoil_config::settings::{Settings, unreadable};
use subsoil_installer::Installed;
use subsoil_installer::providers::LOCK_FILE;
use subsoil_installer::schemas::{RootSchemas, Running};
use subsoil_lint::codes::MISSING_PLUGIN;
use subsoil_lint::{Config, Linter, LocalModules, Selection, is_verdict, tidy};
use subsoil_syntax::{Diagnostic, Severity};

use crate::discovery::{Discovered, Ignored};
use crate::findings::{self, FixFlags};
use crate::project::{Context, Failure};
use crate::report::{self, Format, Stream};
use crate::schemas::SchemaFlags;
use crate::variables::VariableFlags;

/// TFLint's exit status when it has findings. 1 means that it could not run.
const FOUND_ISSUES: u8 = 2;

#[derive(clap::Args)]
pub struct Flags {
    /// Also lint every module below this one
    #[arg(long)]
    recursive: bool,

    /// How to print the findings
    #[arg(long, short)]
    format: Option<Format>,

    /// Read this file instead of .tflint.hcl
    #[arg(long, short, value_name = "FILE", env = "TFLINT_CONFIG")]
    config: Option<PathBuf>,

    #[command(flatten)]
    fixing: FixFlags,

    /// Run only this rule; may be repeated
    #[arg(long, value_name = "RULE")]
    only: Vec<String>,

    /// Also run this rule; may be repeated
    #[arg(long, value_name = "RULE")]
    enable_rule: Vec<String>,

    /// Do not run this rule; may be repeated
    #[arg(long, value_name = "RULE")]
    disable_rule: Vec<String>,

    /// Report only on the files of each module that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<glob::Pattern>,

    /// With `none`, read no called module
    #[arg(long, value_name = "TYPE", value_parser = ["all", "local", "none"])]
    call_module_type: Option<String>,

    /// Exit with 0 even if there are findings
    #[arg(long)]
    force: bool,

    /// Exit with 2 only for findings this severe: error, warning or notice
    #[arg(long, value_name = "SEVERITY", value_parser = findings::severity, default_value = "notice")]
    minimum_failure_severity: Severity,

    #[command(flatten)]
    variables: VariableFlags,

    #[command(flatten)]
    schemas: SchemaFlags,

    #[arg(long, hide = true)]
    enable_plugin: Vec<String>,

    /// TFLint installs its plugins. There is nothing to install.
    #[arg(long, hide = true)]
    init: bool,

    /// TFLint's flags that change nothing here.
    #[arg(long, hide = true, alias = "color")]
    no_parallel_runners: bool,

    #[arg(long, hide = true, alias = "max-workers")]
    ignore_module: Vec<String>,
}

pub fn run(context: &Context, flags: &Flags) -> ExitCode {
    if flags.init {
        return ExitCode::SUCCESS;
    }
    // As TFLint does, this names files from where it was started, even with `-chdir`.
    let top = [context.shortened(context.global.chdir.as_deref().unwrap_or(Path::new(".")))];
    let discovered = flags.recursive.then(|| Discovered::under(&top, Ignored::Include));
    let dirs = discovered.as_ref().map_or(top.to_vec(), Discovered::modules);
    let fixed = findings::find_and_fix(
        context,
        &flags.fixing,
        &top,
        |_| true,
        |context| {
            let each = dirs
                .par_iter()
                .flat_map_iter(|dir| flags.lint(context, dir).unwrap_or_else(|failure| failure.0));
            let mut found: Vec<_> = each.collect();
            found.extend(discovered.iter().flat_map(|discovered| discovered.failures.clone()));
            tidy(&mut found, &context.workspace.sources);
            found
        },
    );

    // One module's file speaks for the run only if the run is of that module.
    let config =
        flags.config(context, &top[0]).ok().filter(|_| !flags.recursive).unwrap_or_default();
    let configured = config
        .format
        .and_then(|name| Format::from_str(name, false).ok())
        .filter(|_| !flags.fixing.diff);
    let format = flags.format.or(configured).unwrap_or(Format::Text);
    let remaining = &fixed.remaining.diagnostics;
    if format == Format::Text {
        findings::show(context, &flags.fixing, &fixed);
    } else {
        let records = || findings::records(&fixed).filter(|record| record.code != MISSING_PLUGIN);
        Stream::Stdout
            .write(format.render(records()).unwrap_or_else(|| report::tflint_json(records())));
        context.report(&Vec::from_iter(
            remaining.iter().filter(|each| each.code == MISSING_PLUGIN).cloned(),
        ));
    }

    // TFLint counts what it has just fixed, too.
    let mut all = fixed.resolved.iter().flat_map(|round| &round.diagnostics).chain(remaining);
    let fails = |each: &Diagnostic| {
        is_verdict(each.code) && each.severity <= flags.minimum_failure_severity
    };
    let code = if remaining.iter().any(|each| each.is_error() && !is_verdict(each.code)) {
        ExitCode::FAILURE
    } else if !flags.force && !config.force && all.any(fails) {
        FOUND_ISSUES.into()
    } else {
        ExitCode::SUCCESS
    };
    // Freeing every syntax tree would be a large part of the run.
    std::mem::forget(fixed);
    code
}

impl Flags {
    /// As in TFLint, a relative path is from each module, and no directory above it is searched.
    fn config(&self, context: &Context, dir: &Path) -> Result<Config, Diagnostic> {
        let selection = Selection {
            only: self.only.clone(),
            enable: self.enable_rule.clone(),
            disable: self.disable_rule.clone(),
            plugins: self.enable_plugin.clone(),
        };
        let given = self.config.as_ref().map(|path| files::join(dir, path));
        let usual = || {
            Config::file_among(
                &context.workspace,
                [dir.to_owned()].into_iter().chain(std::env::home_dir()),
            )
        };
        Config::read(&context.workspace, given.or_else(usual).as_deref(), &selection)
    }

    fn lint(&self, context: &Context, dir: &Path) -> Result<Vec<Diagnostic>, Failure> {
        let workspace = &context.workspace;
        let settings = context.settings(dir)?;
        let module =
            workspace.module(dir, settings.dialect).map_err(|error| unreadable(dir, &error))?;
        let mut config = self.config(context, dir)?;
        config.follow_calls =
            self.call_module_type.as_ref().map_or(config.follow_calls, |kind| kind != "none");

        let inputs =
            Inputs::read(workspace, dir, &config.given_in(dir, self.variables.with_environment()));
        let options = Options { dialect: settings.dialect, inputs, ..Options::default() };
        let schemas = self.schemas(context, dir, &settings, &options)?;

        let mut found = Linter {
            workspace,
            config: &config,
            options: &options,
            schemas: &schemas,
            policies: &settings.policies,
        }
        .lint(&module)?;
        found.retain(|finding| {
            self.filter.is_empty()
                || finding.span.is_some_and(|span| {
                    let path = files::relative(dir, workspace.sources.get(span.file).path());
                    self.filter.iter().any(|pattern| {
                        pattern.matches_path(&path)
                            || pattern.matches_path(&Path::new(".").join(&path))
                    })
                })
        });
        if config.follow_calls {
            found.extend(LocalModules::of(workspace, &module, settings.dialect).failures);
        }
        found.extend(options.inputs.diagnostics.into_iter().chain(config.notices));
        remove_silenced(&mut found, &workspace.sources, &settings.ignore);
        Ok(found)
    }

    /// The schemas that `init` has cached, or that `-schema` gives. No provider is started.
    fn schemas(
        &self,
        context: &Context,
        dir: &Path,
        settings: &Settings,
        options: &Options,
    ) -> Result<RootSchemas, Failure> {
        if self.schemas.is_empty() && !dir.join(LOCK_FILE).exists() {
            return Ok(RootSchemas::default());
        }
        let tree = Tree::load(&context.workspace, dir, options.clone(), &mut Installed::read(dir))?;
        let (schemas, failures) =
            context.schemas(dir, &tree, &context.registry(settings), &self.schemas, Running::Never);
        // What is wrong with installed providers is for `validate` to say.
        if failures.is_empty() || self.schemas.is_empty() {
            Ok(schemas)
        } else {
            Err(failures.into())
        }
    }
}
