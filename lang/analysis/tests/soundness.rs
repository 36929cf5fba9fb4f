//! Making a variable unknown never turns a valid expression into an error or a wrong value.

#[allow(dead_code)]
#[path = "../../value/tests/properties/generate.rs"]
mod generate;
#[path = "../../value/tests/properties/oracle.rs"]
mod oracle;

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use subsoil_analysis::eval::{Environment, Evaluator, ProviderFunction, Scope};
use subsoil_analysis::{Pass, Workspace};
use subsoil_config::files::Disk;
use subsoil_config::{Reference, Subject};
use subsoil_syntax::ast::{Expr, ExprKind};
use subsoil_value::{Value, attribute};

use crate::generate::{forget, pick, value};
use crate::oracle::describes;

/// Each `@` is an operand, and each `#` one that can use the loop's `k` and `v`.
const FORMS: &[&str] = &[
    "[@, @]",
    "{ a = @, b = @ }",
    "{ (@) = @ }",
    "@.a",
    "@[0]",
    "@[@]",
    "@[*]",
    "@[*].a",
    "@[*][0]",
    "@ == @",
    "@ + @",
    "@ == null && @ == @",
    "@ != null || @ > 0",
    "@ == null ? @ : @",
    "length(@) > 0 ? @ : null",
    "\"x${@}\"",
    "\"%{ if @ == null }a%{ else }${@}%{ endif }\"",
    "\"%{ for k, v in @ }${#}%{ endfor }\"",
    "[for k, v in @ : #]",
    "[for k, v in @ : # if # != null]",
    "{ for k, v in @ : k => # }",
    "{ for k, v in @ : # => #... }",
    "try(@, @)",
    "can(@)",
    "concat(@...)",
    "concat(@, @)",
    "flatten(@)",
    "merge({ a = @ }, { b = @ })",
    "lookup(@, \"a\", @)",
    "coalesce(@, @)",
    "values(@)",
    "toset(@)",
    "tolist(@)",
    "setproduct(@, @)",
    "join(\"-\", @)",
];

fn expression(rng: &mut Rng, depth: u32, in_loop: bool) -> String {
    if depth == 0 || rng.u32(..4) == 0 {
        let leaves =
            ["var.a", "var.b", "var.c", "var.a", "var.b", "[]", "\"a\"", "k", "v", "v", "v"];
        return pick(rng, &leaves[..if in_loop { 11 } else { 7 }]).to_owned();
    }
    let parts = pick(rng, FORMS).chars().map(|c| match c {
        '@' | '#' => format!("({})", expression(rng, depth - 1, in_loop || c == '#')),
        _ => c.to_string(),
    });
    parts.collect()
}

/// An object of the variables.
struct Variables(Value);

impl Scope for Variables {
    fn value(&self, reference: &Reference) -> Value {
        let Subject::Variable(name) = &reference.subject else { panic!("only variables exist") };
        attribute(&self.0, name).unwrap()
    }

    fn provider_function(&self, _: &str, _: &str) -> ProviderFunction {
        ProviderFunction::Undeclared
    }
}

#[test]
fn unknown_variables_cause_no_error_and_no_wrong_value() {
    let workspace = Workspace::new(Arc::new(Disk));
    let evaluate = |expr: &Expr, variables: &Variables| {
        let environment = Environment::new(&workspace, Path::new("."), None);
        let mut evaluator = Evaluator::new(&environment, variables, Pass::Concrete);
        let value = evaluator.evaluate(expr);
        evaluator
            .into_errors()
            .next()
            .map_or(Ok(value), |error| Err(format!("{}: {}", error.summary, error.detail)))
    };
    let (mut checked, mut faults) = (0, Vec::new());
    for seed in 0..6000 {
        let rng = &mut Rng::with_seed(seed);
        let text = expression(rng, 2, false);
        let expr = subsoil_syntax::parse_expression(&workspace.sources.add("e", &*text)).tree;
        for _ in 0..4 {
            let real =
                Value::object([("a", value(rng, 2)), ("b", value(rng, 1)), ("c", value(rng, 0))]);
            let vague = real.map_children(|variable| forget(rng, variable));
            let Ok(wanted) = evaluate(&expr, &Variables(real.clone())) else { continue };
            // An arm that fails imposes no type. Like the peers, we assume that it does not fail.
            let mut has_failing_arm = false;
            expr.walk(&mut |part| {
                if let ExprKind::Conditional(parts) = &part.kind {
                    has_failing_arm |=
                        parts.iter().any(|arm| evaluate(arm, &Variables(real.clone())).is_err());
                }
            });
            if has_failing_arm {
                continue;
            }
            checked += 1;
            let got = evaluate(&expr, &Variables(vague.clone()));
            if !got.as_ref().is_ok_and(|got| describes(got, &wanted)) {
                faults.push(format!(
                    "{text}\n  with {vague:?}\n  gave {got:?}\n  with {real:?}\n  gives {wanted:?}"
                ));
            }
        }
    }
    faults.sort_by_key(|fault| fault.lines().next().map(str::len));
    assert!(faults.is_empty(), "{} faults, such as {}", faults.len(), faults[0]);
    assert!(checked > 5000, "only {checked} expressions were valid");
}
