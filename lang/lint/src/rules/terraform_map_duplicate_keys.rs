use foldhash::HashMap;
use smol_str::SmolStr;
use subsoil_analysis::eval::{Environment, Evaluator, Pass, ProviderFunction, Scope};
use subsoil_analysis::{Inputs, Lazy, Variable};
use subsoil_config::{Module, Reference, Subject};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Expr, ExprKind};
use subsoil_value::{Type, Value, convert};

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// An object has the same key twice, and the later value silently wins.
    ///
    /// A computed key counts if the module's local values and inputs settle it.
    ///
    /// ```hcl
    /// locals {
    ///   ports = { http = 80, http = 443 }
    /// }
    /// ```
    ///
    /// Remove one, or correct it:
    ///
    /// ```hcl
    /// locals {
    ///   ports = { http = 80, https = 443 }
    /// }
    /// ```
    "terraform_map_duplicate_keys", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    let options = lint.linter.options;
    let known = Known {
        environment: Environment::new(lint.linter.workspace, &lint.module.dir, options.dialect),
        module: lint.module,
        inputs: &options.inputs,
        locals: Lazy::many(lint.module.locals.len()),
    };
    for placed in lint.expressions.iter().filter(|placed| !placed.file.body.json) {
        let ExprKind::Object(items) = &placed.expr.kind else { continue };
        let mut seen = HashMap::default();
        for key in items.iter().map(|item| &item.key).filter(|_| items.len() > 1) {
            let Some(text) = known.key(key) else { continue };
            if let Some(earlier) = seen.insert(text.clone(), key.span) {
                let finding = RULE.finding(key.span, format!("The key `{text}` is set twice"));
                found.push(finding.with_label(earlier, "this value is lost"));
            }
        }
    }
}

/// The module's variables, with their given or default values, and its local values.
struct Known<'a> {
    environment: Environment<'a>,
    module: &'a Module,
    inputs: &'a Inputs,
    locals: Vec<Lazy<Value>>,
}

impl Known<'_> {
    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(&self.environment, self, Pass::Peer)
    }

    fn key(&self, key: &Expr) -> Option<SmolStr> {
        if let ExprKind::String(text) = &key.kind {
            return Some(text.clone());
        }
        let value = self.evaluator().evaluate(key);
        convert(&value, &Type::String).ok()?.as_str().filter(|_| value.marks().is_empty()).cloned()
    }

    fn local(&self, name: &str) -> Option<Value> {
        let (index, _, local) = self.module.locals.get_full(name)?;
        self.locals[index].get(|| self.evaluator().evaluate(&local.value)).cloned()
    }
}

impl Scope for Known<'_> {
    fn value(&self, reference: &Reference) -> Value {
        let value = match reference.subject {
            Subject::Local(name) => self.local(name),
            Subject::Variable(name) => self.module.variables.get(&name.text).and_then(|declared| {
                let variable = Variable::read(&self.environment, declared, &mut Vec::new());
                self.inputs.value(&variable, &mut self.evaluator())
            }),
            _ => None,
        };
        value.unwrap_or_else(Value::any)
    }

    fn provider_function(&self, _: &str, _: &str) -> ProviderFunction {
        ProviderFunction::NoSchema
    }
}
