//! Runs the rules on one module, and holds what they all look at.

use std::path::Path;
use std::sync::Arc;

use subsoil_analysis::eval::shares_its_place;
use subsoil_analysis::{Options, Workspace};
use subsoil_config::codes::{UNREADABLE, WRONG_LABELS};
use subsoil_config::files::Entry;
use subsoil_config::policy::Policy;
use subsoil_config::schema::Schemas;
use subsoil_config::{File, Module, files};
use subsoil_syntax::ast::{Block, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Sources, Span};

use crate::{Config, annotations, is_verdict, policies};

#[derive(Clone, Copy)]
pub struct Linter<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    /// The dialect, and the values of variables.
    pub options: &'a Options,
    /// Rules that need a schema pass over the providers that have none here.
    pub schemas: &'a dyn Schemas,
    pub policies: &'a [Policy],
}

impl Linter<'_> {
    /// The findings that no `tflint-ignore` comment silences. Fails if the module was not read
    /// whole, since what is missing might change any of them.
    pub fn lint(self, module: &Arc<Module>) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let mut obstacles = obstacles(module);
        obstacles.extend(module.files.iter().flat_map(|file| annotations::misplaced(&file.source)));
        if !obstacles.is_empty() {
            return Err(obstacles);
        }
        let mut found = Vec::new();
        if !module.files.is_empty() {
            let lint = Lint::new(self, module);
            self.config.checks.iter().for_each(|check| check(&lint, &mut found));
        }
        if !found.is_empty() {
            annotations::remove_ignored(&mut found, &self.workspace.sources);
        }
        if !module.files.is_empty() {
            found.extend(policies::apply(self, module));
        }
        if !found.is_empty() {
            crate::secrets::conceal(self, module);
        }
        Ok(found)
    }
}

/// Sorts findings by place, and keeps one where several modules led to the same.
pub fn tidy(found: &mut Vec<Diagnostic>, sources: &Sources) {
    let mut seen = foldhash::HashSet::default();
    found.retain(|each| {
        // Each root words a finding in a shared module by its own values.
        let shares_its_place =
            each.span.is_none() || shares_its_place(each) || is_verdict(each.code);
        seen.insert((
            each.code.name,
            each.span,
            each.severity,
            shares_its_place.then(|| each.summary.clone()),
        ))
    });
    let place = |span: Span| (sources.get(span.file).path().to_owned(), span.start);
    found.sort_by_cached_key(|each| each.span.map(place));
}

/// The mistakes through which a module may have lost declarations.
pub(crate) fn obstacles(module: &Module) -> Vec<Diagnostic> {
    let syntax = module.files.iter().flat_map(|file| &file.diagnostics);
    let is_loss = |diagnostic: &&Diagnostic| {
        diagnostic.code == UNREADABLE || diagnostic.code == WRONG_LABELS && !module.is_damaged()
    };
    syntax.chain(module.diagnostics.iter().filter(is_loss)).cloned().collect()
}

/// One module, as the rules see it.
pub(crate) struct Lint<'a> {
    pub linter: Linter<'a>,
    pub module: &'a Arc<Module>,
    /// Every expression in the module's files but the literals, outermost first.
    pub expressions: Vec<Placed<'a>>,
    /// What else the module's directory holds.
    pub entries: Vec<Entry>,
}

/// An expression and where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub expr: &'a Expr,
    pub parent: Option<&'a Expr>,
    pub file: &'a File,
}

impl<'a> Placed<'a> {
    fn collect(self, all: &mut Vec<Self>) {
        use ExprKind::{Bool, Null, Number, String, Variable};
        if !matches!(self.expr.kind, Null | Bool(_) | Number(_) | String(_) | Variable(_)) {
            all.push(self);
            let parent = Some(self.expr);
            self.expr.children(&mut |expr, _| Self { expr, parent, ..self }.collect(all));
        }
    }
}

impl<'a> Lint<'a> {
    fn new(linter: Linter<'a>, module: &'a Arc<Module>) -> Self {
        let mut expressions = Vec::new();
        for file in &module.files {
            file.body.walk(&mut |attribute| {
                Placed { expr: &attribute.value, parent: None, file }.collect(&mut expressions);
            });
        }
        let entries = linter.workspace.files.list(&module.dir).unwrap_or_default();
        Self { linter, module, expressions, entries }
    }

    /// The top-level blocks of one type as they are written, those of override files last.
    pub fn blocks(&self, kind: &'a str) -> impl Iterator<Item = &'a Block> + use<'a> {
        let files = &self.module.files;
        let ordered = [false, true]
            .into_iter()
            .flat_map(move |last| files.iter().filter(move |file| file.is_override() == last));
        ordered.flat_map(move |file| file.body.blocks_of(kind)).map(Arc::as_ref)
    }

    /// The file that holds a span of the module.
    pub fn file(&self, span: Span) -> &'a File {
        let file = self.module.files.iter().find(|file| file.source.id() == span.file);
        file.expect("the span is in the module")
    }

    /// The native file called `STEM.tf` or `STEM.tofu`.
    pub fn file_called(&self, stem: &str) -> Option<&'a File> {
        self.module.files.iter().map(Arc::as_ref).find(|file| has_stem(file, stem))
    }

    /// A place for a finding about a file that the module lacks.
    pub fn missing_file(&self, name: &str) -> Span {
        self.linter.workspace.sources.add(files::join(&self.module.dir, name), "").span(0..0)
    }
}

pub(crate) fn has_stem(file: &File, stem: &str) -> bool {
    Path::new(file.name()).file_stem().is_some_and(|found| found == stem)
}
