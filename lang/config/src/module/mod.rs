//! The module model: what the files of one directory declare, with overrides merged.
//!
//! It is made from syntax alone. Whatever needs a value, such as a variable's type and default,
//! stays an expression for the evaluator.

mod call;
mod declare;
mod meta;
mod overrides;
mod providers;
mod refactoring;
mod resource;
mod test_file;

use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_syntax::ast::{Attribute, Block, Expr, ExprKind, Name};
use subsoil_syntax::{Diagnostic, Span};

pub use call::{Call, PassedProvider};
pub use declare::RESERVED_VARIABLES;
pub use meta::{Meta, Repetition};
pub use providers::{ProviderConfig, ProviderRef, ProviderRequirement};
pub use refactoring::{Import, Moved, Removed};
pub use resource::{Provisioner, Resource};

use crate::{File, ProviderAddress, ResourceAddress};

/// Keeps the order of declaration.
pub type Table<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

#[derive(Debug, Default)]
pub struct Module {
    pub dir: PathBuf,
    pub files: Vec<Arc<File>>,
    pub variables: Table<SmolStr, Declaration>,
    pub locals: Table<SmolStr, Arc<Attribute>>,
    pub outputs: Table<SmolStr, Declaration>,
    pub resources: Table<ResourceAddress, Resource>,
    pub calls: Table<SmolStr, Call>,
    pub providers: Vec<ProviderConfig>,
    pub required_providers: Table<SmolStr, ProviderRequirement>,
    /// The `required_version` expressions in force.
    pub required_versions: Vec<Expr>,
    /// Whether a `backend` or `cloud` block says where state is kept.
    pub has_backend: bool,
    pub checks: Table<SmolStr, Declaration>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<Import>,
    /// Mistakes of structure. Those of syntax are with each file.
    pub diagnostics: Vec<Diagnostic>,
}

/// A block with one label: a variable, an output or a check.
#[derive(Debug, Clone)]
pub struct Declaration {
    pub name: Name,
    pub block: Arc<Block>,
}

impl Declaration {
    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.block.body.value(name)
    }
}

impl Module {
    /// Whether a file has a mistake of syntax, so that a declaration may have been lost.
    pub fn is_damaged(&self) -> bool {
        self.files.iter().any(|file| !file.diagnostics.is_empty())
    }

    /// Whether `span` lies in a top-level block that has a mistake of syntax. What else is wrong
    /// there may be an echo of it.
    pub fn is_damaged_at(&self, span: Span) -> bool {
        self.files.iter().filter(|file| file.source.id() == span.file).any(|file| {
            let mistakes = file.diagnostics.iter().flat_map(|diagnostic| {
                diagnostic.span.into_iter().chain(diagnostic.labels.iter().map(|label| label.span))
            });
            // A block's extent may itself be wrong, so it is taken to reach the next block.
            let block_at = |span: Span| {
                file.body.blocks.partition_point(|block| block.header.start <= span.start)
            };
            mistakes.map(block_at).any(|block| block == block_at(span))
        })
    }

    /// The provider that a local name stands for.
    pub fn provider_address(&self, local_name: &str) -> ProviderAddress {
        match self.required_providers.get(local_name) {
            Some(requirement) => requirement.address.clone(),
            None => ProviderAddress::implied(local_name),
        }
    }

    /// Every local provider name that the module declares or implies, each with a place that does.
    pub fn provider_names(&self) -> Table<&str, Span> {
        let required =
            self.required_providers.values().map(|entry| (&*entry.name, entry.name.span));
        let configured = self.providers.iter().map(|config| (&*config.name, config.block.header));
        let imported = self.imports.iter().filter_map(|import| import.provider.as_ref());
        let used = self.resources.values().map(|resource| &resource.provider).chain(imported);
        let mut names = Table::default();
        for (name, span) in
            required.chain(configured).chain(used.map(|used| (&*used.name, used.span)))
        {
            names.entry(name).or_insert(span);
        }
        names
    }
}

/// The elements of a list that is read without evaluation.
fn static_list<'a>(expr: &'a Expr, out: &mut Vec<Diagnostic>) -> &'a [Expr] {
    match &expr.kind {
        ExprKind::Tuple(elements) => return elements,
        ExprKind::Error => {}
        _ => out.push(not_static(expr, "Expected a list written out in brackets")),
    }
    &[]
}

fn not_static(expr: &Expr, summary: &str) -> Diagnostic {
    Diagnostic::error(crate::codes::INVALID_ADDRESS, summary).at(expr.span).with_detail(
        "This argument is read before anything is evaluated, so it cannot be computed.",
    )
}

/// The expression within the quotes that Terraform 0.11 wanted around references and keywords.
/// The peers still accept them. JSON has them in `configuration_aliases`.
fn unquoted(expr: &Expr) -> std::borrow::Cow<'_, Expr> {
    let inside = expr.as_str().and_then(|text| subsoil_syntax::parse_quoted(text, expr.span));
    inside.map_or(std::borrow::Cow::Borrowed(expr), std::borrow::Cow::Owned)
}
