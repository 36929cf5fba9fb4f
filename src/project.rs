//! What every command starts from: the files, the settings and the way to report.

use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use subsoil_analysis::{Inputs, Options, Workspace};
use subsoil_config::files;
use subsoil_config::settings::Settings;
use subsoil_registry::Registry;
use subsoil_syntax::Diagnostic;

use crate::arguments::Global;
use crate::report::{self, Stream};
use crate::variables::VariableFlags;

pub struct Context {
    pub workspace: Workspace,
    pub global: Global,
}

/// Why a command stopped. The status is then 1.
pub struct Failure(pub Vec<Diagnostic>);

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

/// The flags of every command that follows module calls.
#[derive(clap::Args, Default)]
pub struct TreeFlags {
    /// Allow any constant expression as a module's source or version
    #[arg(long, env = "SUBSOIL_CONSTANT_SOURCES", value_parser = BoolishValueParser::new())]
    constant_sources: bool,

    /// Read test files from this directory instead of `tests`
    #[arg(long, value_name = "DIR")]
    test_directory: Option<String>,

    #[command(flatten)]
    pub variables: VariableFlags,
}

impl Context {
    /// The settings of the module in `dir`. Flags and variables win over its files.
    pub fn settings(&self, dir: &Path) -> Result<Settings, Failure> {
        let settings = Settings::find(&*self.workspace.files, &self.workspace.sources, dir)?;
        Ok(Settings { dialect: self.global.dialect.or(settings.dialect), ..settings })
    }

    /// How to load the tree whose root is in `dir`.
    pub fn tree_options(
        &self,
        dir: &Path,
        settings: &Settings,
        flags: &TreeFlags,
    ) -> Result<Options, Failure> {
        let constant_sources = flags.constant_sources || settings.constant_sources;
        let test_directory = flags.test_directory.clone();
        let inputs = Inputs::read(&self.workspace, dir, &flags.variables.with_environment());
        Ok(Options {
            dialect: settings.dialect,
            constant_sources,
            inputs,
            test_directory,
            skip_tests: false,
        })
    }

    /// The client for registries and downloads. It costs nothing until it is asked something.
    pub fn registry(&self, settings: &Settings) -> Registry {
        Registry::new(settings.dialect, self.global.hosts.clone())
    }

    /// A path that the user gave, as reports name it: from the working directory.
    pub fn shortened(&self, path: &Path) -> PathBuf {
        let real = |path: &Path| self.workspace.files.canonical(path).ok();
        let short = match real(Path::new(".")).filter(|_| path.is_absolute()) {
            Some(here) => files::relative(&here, &files::join(&here, path)),
            None => files::join(Path::new(""), path),
        };
        // `..` after a symbolic link does not lead where it seems to.
        if short == path || real(&short) == real(path) { short } else { path.to_owned() }
    }

    /// Shows diagnostics to a person, on standard error.
    pub fn report(&self, diagnostics: &[Diagnostic]) {
        self.report_on(Stream::Stderr, diagnostics);
    }

    pub fn report_on(&self, stream: Stream, diagnostics: &[Diagnostic]) {
        stream.write(report::terminal(
            &self.workspace.sources,
            diagnostics,
            self.wants_color(stream),
        ));
    }

    pub fn wants_color(&self, stream: Stream) -> bool {
        !self.global.no_color && stream.wants_color()
    }
}
