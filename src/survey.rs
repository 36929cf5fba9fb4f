//! What `tree`, `graph`, `inspect` and `diff` share: a module tree, loaded with no `init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::builder::BoolishValueParser;
use subsoil_analysis::{CheckOptions, Checker, Options, Packages, RemoteCall, Tree};
use subsoil_config::Version;
use subsoil_config::schema::NoSchemas;
use subsoil_installer::{AtHand, Progress, Resolver};
use subsoil_syntax::{Diagnostic, Severity};

use crate::commands::cache;
use crate::progress::Transfers;
use crate::project::{Context, Failure, TreeFlags};

#[derive(clap::Args)]
pub struct SurveyFlags {
    /// Fetch nothing
    #[arg(long, env = "SUBSOIL_OFFLINE", value_parser = BoolishValueParser::new())]
    offline: bool,
    #[command(flatten)]
    pub tree: TreeFlags,
}

pub struct Survey {
    pub tree: Tree,
    /// Why remote modules are missing from the tree.
    pub unavailable: Vec<Diagnostic>,
}

impl Survey {
    /// The module in the working directory. Fails if it has mistakes that leave it in doubt.
    pub fn of(context: &Context, flags: &SurveyFlags) -> Result<Self, Failure> {
        let survey = Self::lenient(context, flags)?;
        if survey.tree.root().files.is_empty() {
            let empty = Diagnostic::error(
                subsoil_config::codes::UNREADABLE,
                "This directory has no configuration files",
            );
            return Err(empty
                .with_help("Run this in a module's directory, or give -chdir=DIR.")
                .into());
        }
        survey.sound()
    }

    /// As [`Self::of`], whatever mistakes the files have.
    pub fn lenient(context: &Context, flags: &SurveyFlags) -> Result<Self, Failure> {
        let dir = Path::new(".");
        let settings = context.settings(dir)?;
        let options =
            Options { skip_tests: true, ..context.tree_options(dir, &settings, &flags.tree)? };
        let registry = context.registry(&settings);
        let registry = if flags.offline { registry.offline() } else { registry };
        let transfers = Transfers::default();
        let progress = |progress: Progress| transfers.show(progress);
        let resolver = Mutex::new(Resolver::new(&cache()?, &registry, false, &progress));
        let mut packages = Recorder {
            packages: AtHand::within(&*context.workspace.files, dir, &resolver, flags.offline),
            unavailable: Vec::new(),
        };
        let tree = Tree::load(&context.workspace, dir, options, &mut packages)?;
        Ok(Self { tree, unavailable: packages.unavailable })
    }

    pub fn sound(self) -> Result<Self, Failure> {
        let mut mistakes = self.tree.diagnostics();
        mistakes.extend_from_slice(&self.tree.options.inputs.diagnostics);
        mistakes.extend(self.tree.options.inputs.undeclared(self.tree.root()));
        mistakes.retain(|each| each.is_error() && !self.unavailable.contains(each));
        if mistakes.is_empty() { Ok(self) } else { Err(mistakes.into()) }
    }

    /// A checker that gives root variables the values that plan would.
    pub fn checker<'a>(&'a self, context: &'a Context) -> Checker<'a> {
        let options = CheckOptions { with_inputs: true, ..CheckOptions::default() };
        Checker::new(&context.workspace, &self.tree, &NoSchemas, options)
    }

    /// Ends a command whose answer is incomplete without every module.
    pub fn finish(&self) -> Result<ExitCode, Failure> {
        match &self.unavailable[..] {
            [] => Ok(ExitCode::SUCCESS),
            failures => Err(failures.to_vec().into()),
        }
    }

    /// Says which modules are missing, for a command that can do without them.
    pub fn warn(&self, context: &Context) {
        let mut warnings = self.unavailable.clone();
        warnings.iter_mut().for_each(|each| each.severity = Severity::Warning);
        context.report(&warnings);
    }
}

/// Notes why remote calls could not be followed.
struct Recorder<'r, 'a> {
    packages: AtHand<'r, 'a>,
    unavailable: Vec<Diagnostic>,
}

impl Packages for Recorder<'_, '_> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        let located = self.packages.locate(calls);
        for failure in located.iter().filter_map(|outcome| outcome.as_ref().err()) {
            if !self.unavailable.contains(failure) {
                self.unavailable.push(failure.clone());
            }
        }
        located
    }

    fn version(&self, call: &RemoteCall) -> Option<Version> {
        self.packages.version(call)
    }

    fn transfers(&self) -> bool {
        // One module that cannot be fetched should not hide those below the others.
        self.packages.transfers() && self.unavailable.is_empty()
    }
}
