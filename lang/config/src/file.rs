//! One parsed file of a configuration, and what its name says about it.

use std::path::Path;
use std::sync::Arc;

use subsoil_syntax::ast::Body;
use subsoil_syntax::{Diagnostic, SourceFile, Span, json};

use crate::Dialect;
use crate::shape::{self, Shape};

#[derive(Debug)]
pub struct File {
    pub source: Arc<SourceFile>,
    pub body: Body,
    pub comments: Vec<Span>,
    /// Mistakes of syntax. With any, `body` may lack something that the author wrote.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// `.tf`, `.tofu` and their JSON forms.
    Configuration,
    /// `.tftest.hcl`, `.tofutest.hcl` and their JSON forms.
    Test,
    /// `.tfvars` and `.tfvars.json`.
    Variables,
}

/// Each ending that both peers read, with the one that hides it from OpenTofu.
const ENDINGS: [(&str, &str, FileKind); 4] = [
    (".tf", ".tofu", FileKind::Configuration),
    (".tf.json", ".tofu.json", FileKind::Configuration),
    (".tftest.hcl", ".tofutest.hcl", FileKind::Test),
    (".tftest.json", ".tofutest.json", FileKind::Test),
];

impl FileKind {
    pub fn of(name: &str) -> Option<Self> {
        if name.ends_with(".tfvars") || name.ends_with(".tfvars.json") {
            return Some(Self::Variables);
        }
        let fits = |ending| name.ends_with(ending) && !name.starts_with('.');
        ENDINGS.iter().find(|(common, tofu, _)| fits(common) || fits(tofu)).map(|entry| entry.2)
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::of(path.file_name()?.to_str()?)
    }

    /// Whether either peer's `fmt` takes a file called `name`.
    pub fn is_formatted(name: &str) -> bool {
        [".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl", ".tfquery.hcl"]
            .iter()
            .any(|ending| name.ends_with(ending))
    }

    /// Whether only OpenTofu reads a file called `name`.
    pub fn is_tofu_only(name: &str) -> bool {
        !name.starts_with('.') && ENDINGS.iter().any(|(_, tofu, _)| name.ends_with(tofu))
    }

    /// Those of a directory's sorted file `names` that are of this kind and that `dialect` reads.
    pub fn select<'a>(self, names: &[&'a str], dialect: Option<Dialect>) -> Vec<&'a str> {
        let hidden = |name: &str| match dialect {
            Some(Dialect::Terraform) => Self::is_tofu_only(name),
            _ => ENDINGS.iter().any(|(common, tofu, _)| {
                let twin = name.strip_suffix(common).map(|stem| format!("{stem}{tofu}"));
                twin.is_some_and(|twin| names.binary_search(&twin.as_str()).is_ok())
            }),
        };
        names.iter().copied().filter(|name| Self::of(name) == Some(self) && !hidden(name)).collect()
    }

    pub fn shape(self) -> &'static Shape {
        match self {
            Self::Configuration => &shape::CONFIGURATION,
            Self::Test => &shape::TEST_FILE,
            Self::Variables => &shape::VARIABLES_FILE,
        }
    }
}

impl File {
    pub fn parse(source: Arc<SourceFile>, kind: FileKind) -> Self {
        if !source.is_json() {
            let parsed = subsoil_syntax::parse(&source);
            let (comments, diagnostics) = (parsed.comments, parsed.diagnostics);
            return Self { source, body: parsed.tree, comments, diagnostics };
        }
        let mut parsed = json::parse(&source);
        let body = kind.shape().read_json(&source, &parsed.tree, &mut parsed.diagnostics);
        Self { source, body, comments: Vec::new(), diagnostics: parsed.diagnostics }
    }

    pub fn name(&self) -> &str {
        self.source.path().file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Whether this file is merged into the others: `override.tf` or `*_override.tf`.
    pub fn is_override(&self) -> bool {
        let name = self.name();
        let stem = name.strip_suffix(".json").unwrap_or(name).rsplit_once('.');
        stem.is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
    }
}
