//! A project's settings: `subsoil.hcl`, and what its other files say about its dialect.
//!
//! A repository is not trusted, so nothing here can name a host, a credential or a program.

use std::path::{Path, PathBuf};

use subsoil_syntax::ast::{Attribute, Block, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Sources};

use crate::codes::{INVALID_SETTING, UNREADABLE};
use crate::files::{self, Files};
use crate::policy::Policy;
use crate::{Dialect, FileKind};

pub const SETTINGS_FILE: &str = "subsoil.hcl";

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub dialect: Option<Dialect>,
    pub constant_sources: bool,
    /// Codes of warnings that are not shown.
    pub ignore: Vec<String>,
    pub policies: Vec<Policy>,
}

impl Settings {
    /// The settings for the module in `dir`: the nearest `subsoil.hcl` at or above it, and the
    /// dialect that the project's files imply if that names none.
    pub fn find(files: &dyn Files, sources: &Sources, dir: &Path) -> Result<Self, Vec<Diagnostic>> {
        let above = files::upwards(files, dir);
        let mut settings = Self::default();
        let mut candidates = above.iter().map(|dir| files::join(dir, SETTINGS_FILE));
        if let Some(path) = candidates.find(|path| files.is_dir(path).is_ok()) {
            let bytes = files.read(&path).map_err(|error| vec![unreadable(&path, &error)])?;
            let mut parsed = subsoil_syntax::parse(&sources.add(path, bytes));
            if parsed.diagnostics.is_empty() {
                let attributes = parsed.tree.attributes.iter();
                parsed
                    .diagnostics
                    .extend(attributes.filter_map(|setting| settings.set(setting).err()));
                let blocks = parsed.tree.blocks.iter();
                parsed.diagnostics.extend(blocks.filter_map(|block| settings.add(block).err()));
            }
            if !parsed.diagnostics.is_empty() {
                return Err(parsed.diagnostics);
            }
        }
        settings.dialect = settings.dialect.or_else(|| implied_dialect(files, dir, &above));
        Ok(settings)
    }

    fn add(&mut self, block: &Block) -> Result<(), Diagnostic> {
        if block.kind.text != "policy" {
            return Err(crate::shape::unsupported_block(&block.kind, NAMES, ["policy"]));
        }
        self.policies.push(Policy::read(block, &self.policies)?);
        Ok(())
    }

    fn set(&mut self, Attribute { name, value }: &Attribute) -> Result<(), Diagnostic> {
        let expected = |what| {
            Diagnostic::error(INVALID_SETTING, format!("`{name}` must be {what}")).at(value.span)
        };
        match (&**name, &value.kind) {
            ("dialect", _) => {
                let dialect = value.as_str().and_then(|text| text.parse().ok());
                self.dialect =
                    Some(dialect.ok_or_else(|| expected("\"terraform\" or \"opentofu\""))?);
            }
            ("constant_sources", ExprKind::Bool(on)) => self.constant_sources = *on,
            ("constant_sources", _) => return Err(expected("true or false")),
            ("ignore", _) => {
                self.ignore = strings(value).ok_or_else(|| expected("a list of codes"))?
            }
            _ => {
                let unknown =
                    Diagnostic::error(INVALID_SETTING, format!("Unknown setting `{name}`"));
                return Err(unknown.at(name.span).suggesting(name, name.span, NAMES));
            }
        }
        Ok(())
    }
}

const NAMES: [&str; 3] = ["dialect", "constant_sources", "ignore"];

fn strings(list: &Expr) -> Option<Vec<String>> {
    let ExprKind::Tuple(elements) = &list.kind else { return None };
    elements.iter().map(|element| element.as_str().map(str::to_owned)).collect()
}

pub fn unreadable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(UNREADABLE, format!("Cannot read `{}`: {error}", path.display()))
}

/// Evidence for both dialects counts for neither.
fn implied_dialect(files: &dyn Files, dir: &Path, above: &[PathBuf]) -> Option<Dialect> {
    let only = |holds: &dyn Fn(Dialect) -> bool| match Dialect::ALL.map(holds) {
        [true, false] => Some(Dialect::ALL[0]),
        [false, true] => Some(Dialect::ALL[1]),
        _ => None,
    };
    let text = |dir: &Path, name| {
        String::from_utf8_lossy(&files.read(&dir.join(name)).unwrap_or_default()).into_owned()
    };

    let lock = text(dir, ".terraform.lock.hcl");
    let locked =
        only(&|dialect| lock.contains(&format!("provider \"{}/", dialect.default_registry())));
    let has_tofu_files = || {
        files.list(dir).is_ok_and(|all| all.iter().any(|entry| FileKind::is_tofu_only(&entry.name)))
    };
    let pinned = || {
        // Version files above the repository are the user's defaults, not the project's choice.
        let top = above.iter().position(|dir| files.is_dir(&dir.join(".git")).is_ok());
        above[..=top.unwrap_or(0)].iter().find_map(|dir| {
            let tools = text(dir, ".tool-versions");
            only(&|dialect| {
                let name = dialect.to_string();
                files.is_dir(&dir.join(format!(".{name}-version"))).is_ok()
                    || tools.lines().any(|line| line.split_whitespace().next() == Some(&name))
            })
        })
    };
    locked.or_else(|| has_tofu_files().then_some(Dialect::OpenTofu)).or_else(pinned)
}
