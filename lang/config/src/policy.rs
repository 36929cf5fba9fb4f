//! The `policy` blocks of `subsoil.hcl`.

use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Block, Expr, Name};

use crate::codes::INVALID_SETTING;
use crate::shape::{unsupported_argument, unsupported_block};

/// The parts of a module's description, which every policy may refer to.
const DATA: [&str; 6] =
    ["variables", "outputs", "resources", "calls", "providers", "required_version"];
const ARGUMENTS: [&str; 4] = ["scope", "where", "condition", "error_message"];

#[derive(Debug, Clone)]
pub struct Policy {
    pub name: Name,
    /// `None` if it is tested once for each module.
    pub scope: Option<Scope>,
    /// `where`: whether it applies.
    pub filter: Option<Expr>,
    pub condition: Expr,
    pub error_message: Expr,
}

/// What a policy is tested on, one at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Resource,
    Call,
    Variable,
    Output,
}

impl Scope {
    const ALL: [Self; 4] = [Self::Resource, Self::Call, Self::Variable, Self::Output];

    /// As `scope` gives it, and as expressions refer to the subject.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Call => "call",
            Self::Variable => "variable",
            Self::Output => "output",
        }
    }
}

impl Policy {
    pub(crate) fn read(block: &Block, earlier: &[Self]) -> Result<Self, Diagnostic> {
        let body = &block.body;
        let invalid = |summary: &str, span| Diagnostic::error(INVALID_SETTING, summary).at(span);
        let [name] = &block.labels[..] else {
            return Err(invalid("A `policy` block takes one label, its name", block.header));
        };
        if let Some(first) = earlier.iter().find(|other| other.name.text == name.text) {
            let duplicate = invalid(&format!("Duplicate policy `{name}`"), name.span);
            return Err(duplicate.with_label(first.name.span, "first declared here"));
        } else if let Some(nested) = body.blocks.first() {
            return Err(unsupported_block(&nested.kind, ARGUMENTS, []));
        } else if let Some(unknown) =
            body.attributes.iter().find(|each| !ARGUMENTS.contains(&&*each.name))
        {
            return Err(unsupported_argument(&unknown.name, ARGUMENTS, []));
        }
        let scope = body.value("scope").map(|scope| {
            let known = Scope::ALL.into_iter().find(|known| scope.as_str() == Some(known.name()));
            let summary = "`scope` must be \"resource\", \"call\", \"variable\" or \"output\"";
            known.ok_or_else(|| invalid(summary, scope.span))
        });
        let required = |argument| {
            body.value(argument).cloned().ok_or_else(|| {
                invalid(&format!("The policy `{name}` needs `{argument}`"), block.header)
            })
        };
        let policy = Self {
            name: name.clone(),
            scope: scope.transpose()?,
            filter: body.value("where").cloned(),
            condition: required("condition")?,
            error_message: required("error_message")?,
        };
        policy.check_references()?;
        Ok(policy)
    }

    fn check_references(&self) -> Result<(), Diagnostic> {
        let known = Vec::from_iter(self.scope.map(Scope::name).into_iter().chain(DATA));
        let mut outcome = Ok(());
        for expr in self.filter.iter().chain([&self.condition, &self.error_message]) {
            expr.free_traversals(&mut |traversal, root, _| {
                if outcome.is_ok() && !known.contains(&root) {
                    let unknown = Diagnostic::error(
                        INVALID_SETTING,
                        format!("This policy cannot refer to `{root}`"),
                    );
                    let detail = format!("It has `{}`.", known.join("`, `"));
                    outcome = Err(unknown.at(traversal.span).with_detail(detail));
                }
            });
        }
        outcome
    }
}
