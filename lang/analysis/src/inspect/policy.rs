//! Tests a module's description against the policies of its project.

use smol_str::SmolStr;
use subsoil_config::policy::{Policy, Scope};
use subsoil_syntax::ast::Expr;
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Type, Value};

use super::{Describer, Reader};
use crate::codes::{POLICY, UNDECIDED_POLICY};
use crate::eval::{Evaluator, Keys, MAX_STEPS};
use crate::{Checker, Instance};

/// A finding for each time that a policy does not hold in the root module, or may not.
pub fn judge(checker: &Checker, policies: &[Policy]) -> Vec<Diagnostic> {
    let (root, module) = (Instance::root(checker), checker.tree.root());
    let budgeted = |work: &dyn Fn() -> Value| checker.environment.with_budget(MAX_STEPS, work);
    let description =
        budgeted(&|| Describer { checker, root: &root, module }.module(Reader::Policy));
    let fields = description.as_fields().expect("a description is an object");

    let mut found = Vec::new();
    for policy in policies {
        let mut test = |subject: String, header: Option<Span>, own: Option<(SmolStr, Value)>| {
            let bindings = Vec::from_iter(fields.iter().cloned().chain(own));
            let trial = Trial { policy, root: &root, bindings: &bindings, subject, header };
            let verdict = checker.environment.with_budget(MAX_STEPS, || trial.verdict());
            found.extend(verdict.unwrap_or_else(Some));
        };
        let Some(scope) = policy.scope else {
            test(format!("The module in `{}`", module.dir.display()), None, None);
            continue;
        };
        let (prefix, headers): (_, Vec<(String, Span)>) = match scope {
            Scope::Variable | Scope::Output => {
                let (prefix, all) = match scope {
                    Scope::Variable => ("var.", &module.variables),
                    _ => ("output.", &module.outputs),
                };
                (
                    prefix,
                    all.values().map(|each| (each.name.to_string(), each.block.header)).collect(),
                )
            }
            Scope::Resource => {
                let all = module.resources.values();
                ("", all.map(|each| (each.address.to_string(), each.block.header)).collect())
            }
            Scope::Call => {
                let all = module.calls.values();
                ("module.", all.map(|each| (each.name.to_string(), each.block.header)).collect())
            }
        };
        let described = fields.get(&format!("{}s", scope.name())).and_then(Value::as_fields);
        for (name, header) in headers {
            let own = described.and_then(|all| all.get(&name)).cloned();
            test(
                format!("`{prefix}{name}`"),
                Some(header),
                own.map(|own| (scope.name().into(), own)),
            );
        }
    }
    found
}

/// One policy, applied to one subject.
struct Trial<'a> {
    policy: &'a Policy,
    root: &'a Instance<'a>,
    bindings: &'a [(SmolStr, Value)],
    subject: String,
    /// `None` for a whole module.
    header: Option<Span>,
}

impl Trial<'_> {
    /// Fails if the policy itself has a mistake.
    fn verdict(&self) -> Result<Option<Diagnostic>, Diagnostic> {
        let Self { policy, subject, .. } = self;
        let truth = |expr| Ok::<_, Diagnostic>(self.evaluate(expr, &Type::Bool)?.as_bool());
        let applies = policy.filter.as_ref().map_or(Ok(Some(true)), truth)?;
        let holds = match applies {
            Some(false) => return Ok(None),
            Some(true) => truth(&policy.condition)?,
            // It may be meant for other subjects, on which it would not fail.
            None => truth(&policy.condition).unwrap_or(None),
        };
        let name = &policy.name;
        let finding = match (applies, holds) {
            (_, Some(true)) => return Ok(None),
            (Some(true), Some(false)) => {
                let message = self.evaluate(&policy.error_message, &Type::String)?;
                let shown = message.as_str().filter(|_| message.marks().is_empty());
                Diagnostic::error(POLICY, format!("{subject} breaks the policy `{name}`"))
                    .with_detail(
                        shown.map_or("Its message holds a sensitive or unknown value.", |text| {
                            text.trim()
                        }),
                    )
            }
            _ => Diagnostic::warning(
                UNDECIDED_POLICY,
                format!("{subject} may break the policy `{name}`"),
            )
            .with_detail(
                "The policy is undecided: it depends on a value that is not known before plan.",
            ),
        };
        Ok(Some(finding.at(self.header.unwrap_or(policy.condition.span))))
    }

    fn evaluate(&self, expr: &Expr, ty: &Type) -> Result<Value, Diagnostic> {
        fn bound(
            evaluator: &mut Evaluator,
            names: &[(SmolStr, Value)],
            expr: &Expr,
            ty: &Type,
        ) -> Value {
            match names.split_first() {
                Some(((name, value), rest)) => {
                    evaluator
                        .with_binding(name, value.clone(), |inner| bound(inner, rest, expr, ty))
                }
                None => evaluator.evaluate_as(expr, ty, "Unsuitable value in a policy"),
            }
        }
        let mut evaluator = self.root.evaluator(Keys::default());
        let value = bound(&mut evaluator, self.bindings, expr, ty);
        match evaluator.into_errors().next() {
            Some(mistake) => Err(mistake.with_label(self.header, "while testing this")),
            None => Ok(value),
        }
    }
}
