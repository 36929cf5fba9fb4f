//! The rules and their fixes, on modules that are held in memory.

mod examples;
mod fixes;
mod own;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_analysis::{Options, Workspace};
use subsoil_config::files::{self, Entry, Files};
use subsoil_config::schema::{Attribute, Block, Function, ProviderSchema, Schemas};
use subsoil_config::{Mode, ProviderAddress};
use subsoil_lint::fix::{Round, fix_all};
use subsoil_lint::{Config, Linter, Selection};
use subsoil_value::Type;

#[derive(Clone)]
struct Project(BTreeMap<PathBuf, String>);

impl Project {
    /// A line such as `# sub/main.tf` starts a file. Text before any is `main.tf`.
    fn new(text: &str) -> Self {
        let (mut all, mut name) = (BTreeMap::<PathBuf, String>::new(), "main.tf");
        for line in text.split_inclusive('\n') {
            let heading = line
                .trim_end()
                .strip_prefix("# ")
                .filter(|rest| rest.contains('.') && !rest.contains(' '));
            name = heading.unwrap_or(name);
            all.entry(name.into()).or_default().extend(heading.is_none().then_some(line));
        }
        Self(all)
    }

    /// Each finding of the `rules`, as `file:line`.
    fn findings(&self, rules: &[&str]) -> Vec<String> {
        let Round { workspace, diagnostics } = lint(Arc::new(self.clone()), rules);
        let place = |diagnostic: &subsoil_syntax::Diagnostic| {
            let span = diagnostic.span.unwrap();
            let file = workspace.sources.get(span.file);
            format!("{}:{}", file.path().display(), file.line(span.start))
        };
        diagnostics.iter().map(place).collect()
    }

    fn fixed(&self, rules: &[&str]) -> Self {
        let dirs = || self.0.keys().map(|path| files::join(path, "..")).collect();
        let files: Arc<dyn Files> = Arc::new(self.clone());
        let changes = fix_all(&files, |_| true, dirs, |files| lint(files, rules)).changes;
        let mut fixed = self.clone();
        fixed.0.extend(
            changes
                .into_iter()
                .map(|(path, change)| (path, String::from_utf8(change.new).unwrap())),
        );
        fixed
    }

    fn main(&self) -> &str {
        &self.0[Path::new("main.tf")]
    }
}

/// With no `rules`, the default ones run.
fn lint(files: Arc<dyn Files>, rules: &[&str]) -> Round {
    let workspace = Workspace::new(files);
    let selection =
        Selection { only: rules.iter().map(ToString::to_string).collect(), ..Selection::default() };
    let config = &Config::read(&workspace, None, &selection).unwrap();
    let module = workspace.module(Path::new("."), None).unwrap();
    let linter = Linter {
        workspace: &workspace,
        config,
        options: &Options::default(),
        schemas: &Passwords,
        policies: &[],
    };
    let diagnostics = linter.lint(&module).unwrap();
    Round { workspace, diagnostics }
}

impl Files for Project {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.clone().into())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let entry = |path: &PathBuf| {
            let mut parts =
                path.strip_prefix(if dir == "." { Path::new("") } else { dir }).ok()?.iter();
            Some(Entry { name: parts.next()?.to_str()?.to_owned(), is_dir: parts.next().is_some() })
        };
        let entries = BTreeSet::from_iter(self.0.keys().filter_map(entry));
        if entries.is_empty() {
            Err(io::ErrorKind::NotFound.into())
        } else {
            Ok(entries.into_iter().collect())
        }
    }

    fn is_dir(&self, path: &Path) -> io::Result<bool> {
        self.read(path).map(|_| false).or_else(|_| self.list(path).map(|_| true))
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(files::join(Path::new("/project"), path))
    }
}

/// A provider whose every block has a sensitive `password` and a write-only `password_wo`.
struct Passwords;

impl Schemas for Passwords {
    fn provider(&self, _: &ProviderAddress) -> Option<Arc<dyn ProviderSchema>> {
        Some(Arc::new(Self))
    }
}

impl ProviderSchema for Passwords {
    fn config(&self) -> Arc<Block> {
        let password = Attribute { sensitive: true, ..Attribute::new("password", Type::String) };
        let write_only =
            Attribute { write_only: true, ..Attribute::new("password_wo", Type::String) };
        Arc::new(Block::new(vec![password, write_only], Vec::new(), None))
    }

    fn resource(&self, _: Mode, _: &str) -> Option<Arc<Block>> {
        Some(self.config())
    }

    fn resource_kinds(&self, _: Mode) -> Vec<SmolStr> {
        Vec::new()
    }

    fn function(&self, _: &str) -> Option<Arc<Function>> {
        None
    }

    fn function_names(&self) -> Vec<SmolStr> {
        Vec::new()
    }
}
