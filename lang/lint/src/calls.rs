//! Where module calls lead, as far as their text says.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use subsoil_analysis::Workspace;
use subsoil_config::module::Call;
use subsoil_config::settings::unreadable;
use subsoil_config::source::{Getter, RemoteSource};
use subsoil_config::{Dialect, Module, ModuleSource, files};
use subsoil_syntax::ast::{Body, Expr};
use subsoil_syntax::{Diagnostic, Span};

use crate::lint::obstacles;

/// A module and those that it reaches through local calls.
pub struct LocalModules {
    /// The first comes first.
    pub modules: Vec<Arc<Module>>,
    /// What kept a called module from being read whole.
    pub failures: Vec<Diagnostic>,
}

impl LocalModules {
    pub fn of(workspace: &Workspace, first: &Arc<Module>, dialect: Option<Dialect>) -> Self {
        let (mut modules, mut failures) = (vec![first.clone()], Vec::new());
        let mut seen = foldhash::HashSet::from_iter([first.dir.clone()]);
        let mut next = 0;
        while let Some(caller) = modules.get(next).cloned() {
            for (dir, call) in local_calls(&caller).filter(|(dir, _)| seen.insert(dir.clone())) {
                match workspace.module(&dir, dialect) {
                    Ok(module) => {
                        failures.extend(obstacles(&module));
                        modules.push(module);
                    }
                    Err(error) => {
                        failures.push(unreadable(&dir, &error).at(call.source().map(|at| at.span)));
                    }
                }
            }
            next += 1;
        }
        Self { modules, failures }
    }
}

/// Whether a module does what only roots should: keep state, or configure a provider.
pub fn is_plainly_root(module: &Module) -> bool {
    module.has_backend || !module.providers.is_empty()
}

/// Each call with a local source, and the directory that it names.
pub fn local_calls(module: &Module) -> impl Iterator<Item = (PathBuf, &Call)> {
    module.calls.values().filter_map(|call| Some((local_dir(module, &call.block.body)?, call)))
}

/// Where a `module` block of `module`, or of one of its tests, leads if its source is local.
pub(crate) fn local_dir(module: &Module, call: &Body) -> Option<PathBuf> {
    let source = call.value("source")?.as_str().filter(|source| source.starts_with('.'))?;
    let Ok(ModuleSource::Local(path)) = source.parse() else { return None };
    Some(files::join(&module.dir, path))
}

/// The source of a call that leads into a git or Mercurial repository.
pub(crate) struct Repository {
    pub source: RemoteSource,
    pub span: Span,
}

impl Repository {
    pub fn of(call: &Call) -> Option<Self> {
        let Expr { span, .. } = *call.source()?;
        let Ok(ModuleSource::Remote(source)) = call.source()?.as_str()?.parse() else {
            return None;
        };
        matches!(source.package.getter, Getter::Git | Getter::Hg).then_some(Self { source, span })
    }

    /// A parameter of the address, unless it is empty.
    pub fn parameter(&self, name: &str) -> Option<Cow<'_, str>> {
        let (_, query) = self.source.package.url.split_once('?')?;
        let (_, value) = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name)?;
        (!value.is_empty()).then_some(value)
    }

    /// The branch, tag or commit.
    pub fn revision(&self) -> Option<Cow<'_, str>> {
        self.parameter("ref").or_else(|| self.parameter("rev"))
    }
}
