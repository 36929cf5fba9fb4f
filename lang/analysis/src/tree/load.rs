//! Follows module calls: local ones at once, remote ones a level at a time.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use subsoil_config::files;
use subsoil_config::module::{Call, Table};
use subsoil_config::settings::unreadable;
use subsoil_config::source::clean_path;
use subsoil_config::{Constraints, FileKind, Module, ModuleSource};
use subsoil_syntax::ast::{Expr, ExprKind};
use subsoil_syntax::codes::LIMIT;
use subsoil_syntax::{Diagnostic, Span, suggest};

use super::source::{Address, address_of, is_literal};
use super::{
    Edge, MAX_CALL_DEPTH, MAX_CALLS, Node, NodeId, Options, Packages, RemoteCall, Tree,
    too_many_calls,
};
use crate::Workspace;
use crate::codes::{CYCLE, INVALID_SOURCE, REQUIRED_VERSION};

impl Tree {
    /// Fails only if `dir` cannot be listed. Other failures are in [`Tree::diagnostics`].
    pub fn load(
        workspace: &Workspace,
        dir: &Path,
        options: Options,
        packages: &mut dyn Packages,
    ) -> Result<Self, Diagnostic> {
        let root =
            workspace.module(dir, options.dialect).map_err(|error| unreadable(dir, &error))?;
        let tree = Tree {
            nodes: Vec::new(),
            test_modules: Table::default(),
            test_files: Vec::new(),
            options,
            failures: Vec::new(),
            test_diagnostics: Vec::new(),
        };
        let mut loader =
            Loader { workspace, tree, shared: HashMap::default(), pending: Vec::new() };
        let place = loader.place(root, String::new(), None, None);
        loader.expand(&place);
        if !loader.tree.options.skip_tests {
            loader.load_tests(&place);
        }
        while !loader.pending.is_empty() {
            if packages.transfers() && !loader.tree.diagnostics().is_empty() {
                break;
            }
            loader.load_pending(packages);
        }
        Ok(loader.tree)
    }
}

/// A module at the end of one chain of calls.
pub(super) struct Place {
    node: NodeId,
    pub module: Arc<Module>,
    key: String,
    /// The module that calls this one, and its call.
    pub caller: Option<(Rc<Place>, Call)>,
    /// The call that installed the package that this module is in.
    package: Option<Rc<RemoteCall>>,
    real_dir: PathBuf,
    depth: usize,
}

impl Place {
    pub fn ancestry(&self) -> impl Iterator<Item = &Place> {
        std::iter::successors(Some(self), |place| {
            place.caller.as_ref().map(|(caller, _)| &**caller)
        })
    }
}

struct Loader<'a> {
    workspace: &'a Workspace,
    tree: Tree,
    /// Nodes with only literal, local calls below them, which are the same whoever calls them.
    shared: HashMap<(PathBuf, bool), NodeId>,
    pending: Vec<(Rc<Place>, Call, RemoteCall)>,
}

impl Loader<'_> {
    fn place(
        &mut self,
        module: Arc<Module>,
        key: String,
        caller: Option<(Rc<Place>, Call)>,
        package: Option<Rc<RemoteCall>>,
    ) -> Rc<Place> {
        let node = NodeId(self.tree.nodes.len());
        self.tree.nodes.push(Node {
            module: module.clone(),
            children: Table::default(),
            in_package: package.is_some(),
        });
        self.tree.failures.extend(module.required_versions.iter().filter_map(check_version));
        let real_dir =
            self.workspace.files.canonical(&module.dir).unwrap_or_else(|_| module.dir.clone());
        let depth = caller.as_ref().map_or(0, |(caller, _)| caller.depth + 1);
        Rc::new(Place { node, module, key, caller, package, real_dir, depth })
    }

    /// Follows the calls of a module. Returns whether what lies below is the same for any caller.
    fn expand(&mut self, place: &Rc<Place>) -> bool {
        let literal = place.module.calls.values().filter_map(|call| call.source()?.as_str());
        let local = literal.filter(|source| source.starts_with('.'));
        self.read_ahead(local.map(|source| files::join(&place.module.dir, source)));
        let mut sharable = true;
        for call in place.module.calls.values() {
            sharable &= self.follow(place, call).unwrap_or_else(|failure| {
                self.tree
                    .failures
                    .extend(failure.filter(|_| !place.module.is_damaged_at(call.block.header)));
                is_literal(call)
            });
        }
        sharable
    }

    /// Parses several modules at once, so that they are ready when they are asked for.
    fn read_ahead(&self, dirs: impl Iterator<Item = PathBuf>) {
        let dirs = Vec::from_iter(dirs.collect::<HashSet<_>>());
        let (workspace, dialect) = (self.workspace, self.tree.options.dialect);
        if dirs.len() > 2 {
            dirs.par_iter().for_each(|dir| drop(workspace.module(dir, dialect)));
        }
    }

    /// An error without a diagnostic has been reported with the module.
    fn follow(&mut self, place: &Rc<Place>, call: &Call) -> Result<bool, Option<Diagnostic>> {
        let Address { source, version, span } =
            address_of(self.workspace, &self.tree.options, place, call)?;
        if place.depth >= MAX_CALL_DEPTH {
            let summary = format!("Module calls nest more than {MAX_CALL_DEPTH} deep");
            return Err(Some(Diagnostic::error(LIMIT, summary).at(span)));
        } else if self.tree.nodes.len() + self.pending.len() > MAX_CALLS {
            let reported = self.tree.failures.iter().any(|failure| failure.code == LIMIT);
            return Err((!reported).then(|| too_many_calls(span)));
        }
        let key = if place.key.is_empty() {
            call.name.to_string()
        } else {
            format!("{}.{}", place.key, call.name)
        };
        let ModuleSource::Local(path) = &source else {
            let repeats = |above: &&Place| {
                above
                    .package
                    .as_ref()
                    .is_some_and(|package| package.source == source && package.version == version)
            };
            if let Some(first) = place.ancestry().filter(repeats).last() {
                return Err(Some(cycle(first, &key, span)));
            }
            let package = place.package.as_ref().map(|package| package.key.clone());
            let version_span = call.version().map(|version| version.span);
            let remote = RemoteCall { key, source, version, span, version_span, package };
            self.pending.push((place.clone(), call.clone(), remote));
            return Ok(false);
        };

        let (dir, real_dir) = self.local_dir(place, path, span)?;
        // A test may run the module under test itself, or one that calls it.
        let under_test = key.starts_with("test.") && !self.tree.root().calls.contains_key("test");
        let mut callers = place.ancestry().filter(|above| !under_test || above.caller.is_some());
        if let Some(first) = callers.find(|above| above.real_dir == real_dir) {
            return Err(Some(cycle(first, &key, span)));
        }
        let sharing = (dir, place.package.is_some());
        let (node, sharable) = match self.shared.get(&sharing) {
            Some(&node) => (node, true),
            None => self.descend(place, call, &sharing.0, key, place.package.clone(), span)?,
        };
        if sharable {
            self.shared.insert(sharing, node);
        }
        self.link(place, call, Edge { node, source, version: None, span });
        Ok(sharable && is_literal(call))
    }

    fn descend(
        &mut self,
        place: &Rc<Place>,
        call: &Call,
        dir: &Path,
        key: String,
        package: Option<Rc<RemoteCall>>,
        span: Span,
    ) -> Result<(NodeId, bool), Diagnostic> {
        let module = self.workspace.module(dir, self.tree.options.dialect);
        let module = module.map_err(|error| unreadable(dir, &error).at(span))?;
        let child = self.place(module, key, Some((place.clone(), call.clone())), package);
        Ok((child.node, self.expand(&child)))
    }

    fn link(&mut self, place: &Place, call: &Call, edge: Edge) {
        let is_test = call.name.contains('.') && place.caller.is_none();
        let edges = if is_test {
            &mut self.tree.test_modules
        } else {
            &mut self.tree.nodes[place.node.0].children
        };
        edges.insert(call.name.text.clone(), edge);
    }

    /// The directory of a local call, and its canonical form. As in the peers, a path through a
    /// symbolic link is replaced by the place that it leads to.
    fn local_dir(
        &self,
        place: &Place,
        path: &str,
        span: Span,
    ) -> Result<(PathBuf, PathBuf), Diagnostic> {
        let dir = files::join(&place.module.dir, path);
        let real =
            self.workspace.files.canonical(&dir).map_err(|_| self.missing_dir(&dir, path, span))?;
        if real == files::join(&place.real_dir, path) {
            return Ok((dir, real));
        }
        let detour = files::join(&place.module.dir, files::relative(&place.real_dir, &real));
        let arrives = self.workspace.files.canonical(&detour).is_ok_and(|reached| reached == real);
        Ok((if arrives { detour } else { real.clone() }, real))
    }

    fn missing_dir(&self, dir: &Path, path: &str, span: Span) -> Diagnostic {
        let missing =
            Diagnostic::error(INVALID_SOURCE, format!("The directory `{path}` does not exist"))
                .at(span);
        let Some((parent, name)) = path.rsplit_once('/') else { return missing };
        let siblings = self.workspace.files.list(&files::join(dir, "..")).unwrap_or_default();
        match suggest::nearest(
            name,
            siblings.iter().filter(|entry| entry.is_dir).map(|entry| &*entry.name),
        ) {
            Some(nearest) => missing.with_help(format!("Did you mean `{parent}/{nearest}`?")),
            None => {
                missing.with_help("A local source is relative to the module that holds the call.")
            }
        }
    }

    fn load_pending(&mut self, packages: &mut dyn Packages) {
        let pending = std::mem::take(&mut self.pending);
        let located =
            packages.locate(&Vec::from_iter(pending.iter().map(|(_, _, remote)| remote.clone())));
        self.read_ahead(located.iter().flatten().cloned());
        for ((place, call, remote), dir) in pending.into_iter().zip(located) {
            let (key, source, span) = (remote.key.clone(), remote.source.clone(), remote.span);
            let version = packages.version(&remote);
            match dir
                .and_then(|dir| self.descend(&place, &call, &dir, key, Some(Rc::new(remote)), span))
            {
                Ok((node, _)) => self.link(&place, &call, Edge { node, source, version, span }),
                Err(failure) => self.tree.failures.push(failure),
            }
        }
    }

    /// Reads the test files. The `module` block of a run is a call whose name has dots.
    fn load_tests(&mut self, root: &Rc<Place>) {
        let dialect = self.tree.options.dialect;
        let directory = clean_path(self.tree.options.test_directory.as_deref().unwrap_or("tests"));
        let prefix = format!("test.{}", directory.replace('/', "."));
        for (subdir, prefix) in
            [(".", "test")].into_iter().chain((directory != ".").then_some((&*directory, &*prefix)))
        {
            let dir = files::join(&root.module.dir, subdir);
            let Ok((files, unreadable)) = self.workspace.files_in(&dir, FileKind::Test, dialect)
            else {
                continue;
            };
            self.tree.test_diagnostics.extend(unreadable);
            for file in files.iter().filter(|file| file.diagnostics.is_empty()) {
                for call in file.test_calls(prefix, dialect, &mut self.tree.test_diagnostics) {
                    if let Err(failure) = self.follow(root, &call) {
                        self.tree.failures.extend(failure);
                    }
                }
            }
            self.tree.test_files.extend(files);
        }
    }
}

fn cycle(first: &Place, key: &str, span: Span) -> Diagnostic {
    let name = |key: &str| format!("`module.{}`", key.replace('.', ".module."));
    let start = if first.key.is_empty() { "the root module".to_owned() } else { name(&first.key) };
    Diagnostic::error(CYCLE, "Module calls form a cycle")
        .at(span)
        .with_detail(format!("{} is the same module as {start}, which leads to it.", name(key)))
}

/// subsoil is not the engine, so it refuses only what no current engine could meet.
fn check_version(expr: &Expr) -> Option<Diagnostic> {
    let (ExprKind::String(text) | ExprKind::Number(text)) = &expr.kind else { return None };
    let span = expr.span;
    match text.parse::<Constraints>() {
        Err(invalid) => {
            Some(invalid.diagnostic(REQUIRED_VERSION, "Invalid `required_version`", span))
        }
        Ok(constraints) if constraints.admits_any_1x() => None,
        Ok(_) => Some(
            Diagnostic::error(REQUIRED_VERSION, "No 1.x release meets this `required_version`")
                .at(span),
        ),
    }
}
