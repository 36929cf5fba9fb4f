//! What can be checked of a module without evaluating it.

mod calls;
mod graph;
mod overrides;
mod providers;
mod references;
mod uses;

use std::sync::Arc;

use subsoil_config::module::Resource;
use subsoil_config::schema::{self, builtin};
use subsoil_config::shape::{CONFIGURATION, Form, Shape};
use subsoil_config::{Dialect, Mode, Module};
use subsoil_syntax::ast::{Block, ExprKind};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::Type;

pub use graph::{Graph, Object};

use crate::codes::{DEPRECATED, EPHEMERAL_VALUE, UNKNOWN_TYPE};
use crate::eval::Evaluator;
use crate::tree::NodeId;
use crate::{Checker, Variable};

#[derive(Default)]
pub struct Structure {
    /// In the module's order.
    pub variables: Vec<Variable>,
    /// The schema of each resource, in the module's order.
    pub schemas: Vec<Option<Arc<schema::Block>>>,
    pub graph: Graph,
    pub diagnostics: Vec<Diagnostic>,
    pub deferred: Vec<Deferred>,
    /// Whether this module or one below it configures a provider, and where.
    pub configures_provider: Option<Span>,
}

/// A mistake that fails only once the block around it is made: a resource that has an instance, or
/// the content of a `dynamic` block that has an element.
pub struct Deferred {
    /// The header of that block.
    pub block: Span,
    pub diagnostic: Diagnostic,
    /// Whether `validate` sees it then, or only plan.
    pub at_validate: bool,
}

/// A structure in the making.
struct Reader<'a> {
    checker: &'a Checker<'a>,
    node: NodeId,
    module: &'a Module,
    out: Structure,
}

impl Structure {
    pub fn read(checker: &Checker, node: NodeId) -> Self {
        let module = &*checker.tree[node].module;
        let mut diagnostics = Vec::new();
        let declared = module.variables.values();
        let variables = declared
            .map(|each| Variable::read(&checker.environment, each, &mut diagnostics))
            .collect();

        let out = Self { variables, diagnostics, ..Self::default() };
        let mut reader = Reader { checker, node, module, out };
        reader.out.schemas =
            module.resources.values().map(|resource| reader.schema(resource)).collect();
        reader.check_constants();
        reader.check_overrides();
        reader.check_placement();
        reader.check_uses();
        reader.check_calls();
        reader.check_providers();
        reader.out.diagnostics.extend(reader.out.graph.cycles());
        reader.out
    }
}

impl Reader<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.out.diagnostics.push(diagnostic);
    }

    /// Defers the errors reported since there were `mark` diagnostics.
    fn defer(&mut self, mark: usize, block: Span, at_validate: bool) {
        let errors = self.out.diagnostics.extract_if(mark.., |diagnostic| diagnostic.is_error());
        self.out.deferred.extend(errors.map(|diagnostic| Deferred {
            block,
            diagnostic,
            at_validate,
        }));
    }

    fn schema(&mut self, resource: &Resource) -> Option<Arc<schema::Block>> {
        let (mode, kind, label) =
            (resource.address.mode, &resource.address.kind, resource.block.labels[0].span);
        let address = self.module.provider_address(&resource.provider.name);
        let provider = self.checker.provider(&address)?;
        if let Some(schema) = provider.resource(mode, kind) {
            if let Some(message) = &schema.deprecated {
                self.report(deprecated(&format!("`{kind}`"), message, resource.block.header));
            }
            return Some(schema);
        }
        let unknown = Diagnostic::error(
            UNKNOWN_TYPE,
            format!("The provider `{address}` has no {} `{kind}`", mode.noun()),
        );
        let unknown = unknown.at(label);
        let other = Mode::ALL.into_iter().find(|other| provider.resource(*other, kind).is_some());
        self.report(match other {
            Some(other) => {
                unknown.with_help(format!("It has one for a `{}` block.", other.keyword()))
            }
            None => unknown.suggesting(
                kind,
                label,
                provider.resource_kinds(mode).iter().map(|kind| kind.as_str()),
            ),
        });
        None
    }

    /// Evaluates the arguments that must be literals, such as descriptions and flags.
    fn check_constants(&mut self) {
        fn visit(block: &Block, parent: &Shape, evaluator: &mut Evaluator) {
            let Some(shape) = parent.block(&block.kind) else { return };
            for attribute in &block.body.attributes {
                match (
                    shape.argument(&attribute.name).map(|argument| argument.form),
                    &attribute.value.kind,
                ) {
                    (Some(Form::Text), ExprKind::String(_))
                    | (Some(Form::Flag), ExprKind::Bool(_)) => {}
                    (Some(Form::Text), _) => {
                        drop(evaluator.constant(&attribute.value, &Type::String))
                    }
                    (Some(Form::Flag), _) => {
                        drop(evaluator.constant(&attribute.value, &Type::Bool))
                    }
                    _ => {}
                }
            }
            block.body.blocks.iter().for_each(|nested| visit(nested, shape, evaluator));
        }
        let mut evaluator = Evaluator::literal(&self.checker.environment);
        let blocks = self.module.files.iter().flat_map(|file| &file.body.blocks);
        blocks.for_each(|block| visit(block, &CONFIGURATION, &mut evaluator));
        self.out.diagnostics.extend(evaluator.into_errors());
    }

    /// Checks what only a root module may hold, or may not.
    fn check_placement(&mut self) {
        let (checker, module) = (self.checker, self.module);
        if !checker.is_root(self.node) {
            let misplaced = module
                .imports
                .iter()
                .filter(|_| checker.environment.dialect == Some(Dialect::OpenTofu));
            return self.out.diagnostics.extend(
                misplaced.filter(|_| self.node != crate::Tree::ROOT).map(|import| {
                    let summary = "OpenTofu allows `import` only in the root module";
                    Diagnostic::error(subsoil_config::codes::OTHER_DIALECT, summary)
                        .at(import.block.header)
                }),
            );
        }
        for output in module
            .outputs
            .values()
            .filter(|output| checker.environment.flag(output.argument("ephemeral")) == Some(true))
        {
            self.report(
                Diagnostic::error(
                    EPHEMERAL_VALUE,
                    "An output of the root module cannot be ephemeral",
                )
                .at(output.block.header),
            );
        }
        let settings = module.files.iter().flat_map(|file| file.body.blocks_of("terraform"));
        for kind in settings
            .flat_map(|block| block.body.blocks_of("backend"))
            .filter_map(|backend| backend.labels.first())
        {
            if !builtin::BACKENDS.contains(&&**kind) {
                self.report(unknown_backend(kind, kind.span));
            }
        }
    }
}

pub fn unknown_backend(kind: &str, span: Span) -> Diagnostic {
    let unknown = Diagnostic::error(UNKNOWN_TYPE, format!("There is no backend `{kind}`")).at(span);
    unknown.suggesting(kind, span, builtin::BACKENDS)
}

pub fn deprecated(what: &str, message: &str, span: Span) -> Diagnostic {
    Diagnostic::warning(DEPRECATED, format!("{what} is deprecated")).at(span).with_detail(message)
}
