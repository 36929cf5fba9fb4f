//! The one evaluator. Checking is evaluation over values that may be unknown, typed and marked.
//!
//! An expression that fails leaves a [`Fault`] and gives an unknown, so that one mistake makes one
//! report. What a fault means, an error, a warning or nothing, is for the caller to decide.

mod call;
mod constraint;
mod environment;
mod fault;
mod loops;
mod operators;
mod template;
mod traversal;
mod trying;

use smol_str::SmolStr;
use subsoil_config::schema::Function;
use subsoil_config::{Reference, Subject};
use subsoil_syntax::ast::{Expr, ExprKind, ObjectItem};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::{Marks, Number, Provenance, Type, Unknown, Value, limits};

pub use environment::{Environment, MAX_STEPS};
pub use fault::{Fault, Guard, Proof, describe, shares_its_place};

use crate::codes::{INVALID_REFERENCE, NOT_CONSTANT};
use crate::lazy::with_stack;

/// How much an evaluation knows. Each pass answers one question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pass {
    /// What do the peers' `validate` refuse? Variables, `each.value` and module outputs are opaque,
    /// and a loop over an unknown collection is skipped.
    Peer,
    /// What do the types prove, whatever the module's inputs? Every body is evaluated once, with
    /// unknowns of the right types.
    Typed,
    /// What is certain to happen at plan? Each instance is evaluated with its real arguments.
    Concrete,
}

/// The objects of a module, as expressions see them.
pub trait Scope {
    /// An unknown if nothing of that name is declared, which is reported elsewhere.
    fn value(&self, reference: &Reference) -> Value;

    fn provider_function(&self, provider: &str, name: &str) -> ProviderFunction;
}

pub enum ProviderFunction {
    Found(std::sync::Arc<Function>),
    /// The provider is the built-in one, whose functions are with the language's own.
    Builtin,
    NoSchema,
    /// The provider has only these.
    Missing(Vec<SmolStr>),
    /// `required_providers` has no entry of that name.
    Undeclared,
}

/// What tells one instance of a block from the others.
#[derive(Debug, Clone, Default)]
pub struct Keys {
    pub index: Option<Value>,
    pub each: Option<(Value, Value)>,
}

pub struct Evaluator<'a> {
    pub environment: &'a Environment<'a>,
    /// `None` where only literal values are allowed.
    scope: Option<&'a dyn Scope>,
    pub pass: Pass,
    pub keys: Keys,
    /// The value of `self`.
    pub own: Option<Value>,
    /// Iterators and template variables, innermost last.
    bindings: Vec<(SmolStr, Value)>,
    /// How many template files are being rendered.
    templates: usize,
    depth: usize,
    /// How many of the expressions evaluated so far were not wholly known.
    unknowns_met: usize,
    /// How many indexes and `try` calls so far may fail, for all that is known.
    gambles: usize,
    pub faults: Vec<Fault>,
}

impl<'a> Evaluator<'a> {
    pub fn new(environment: &'a Environment<'a>, scope: &'a dyn Scope, pass: Pass) -> Self {
        Self { scope: Some(scope), pass, ..Self::literal(environment) }
    }

    /// For places such as a variable's default, which allow no references and no functions.
    pub fn literal(environment: &'a Environment<'a>) -> Self {
        environment.workspace.interruption.checkpoint();
        Self {
            environment,
            scope: None,
            pass: Pass::Peer,
            keys: Keys::default(),
            own: None,
            bindings: Vec::new(),
            templates: 0,
            depth: 0,
            unknowns_met: 0,
            gambles: 0,
            faults: Vec::new(),
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Value {
        if !self.spend(1, expr.span) {
            return Value::any();
        }
        self.depth += 1;
        let value = match self.depth % 16 {
            0 => with_stack(|| self.dispatch(expr)),
            _ => self.dispatch(expr),
        };
        self.depth -= 1;
        self.unknowns_met += usize::from(!value.is_wholly_known());
        value
    }

    fn dispatch(&mut self, expr: &Expr) -> Value {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Null => Value::NULL,
            ExprKind::Bool(truth) => Value::from(*truth),
            ExprKind::Number(text) => {
                let number = Number::parse(text).map(Value::from);
                self.or_fault(number, "Invalid number", span, [])
            }
            ExprKind::String(text) => Value::string(text.clone()),
            ExprKind::Template(parts) => self.template(parts, span),
            ExprKind::Wrapped(inner) | ExprKind::Parenthesized(inner) => self.evaluate(inner),
            ExprKind::Tuple(elements) => {
                let tuple = Value::tuple(elements.iter().map(|element| self.evaluate(element)));
                self.within_limits(tuple, span)
            }
            ExprKind::Object(items) => self.object(items, span),
            ExprKind::Variable(root) => self.reference(root, &[], span),
            ExprKind::Traversal(source, steps) => match source.as_keyword() {
                Some(root) => self.reference(root, steps, span),
                None => {
                    let source = self.evaluate(source);
                    self.traverse(source, steps, span, false)
                }
            },
            ExprKind::Call(call) => self.call(call, span),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand),
            ExprKind::Binary(operator, operands) => self.binary(*operator, operands, span),
            ExprKind::Conditional(parts) => self.conditional(parts),
            ExprKind::For(each) => self.for_expression(each, span),
            ExprKind::Error => Value::any(),
        }
    }

    /// Evaluates an expression that must give a `ty` and not null. `problem` heads any report.
    pub fn evaluate_as(&mut self, expr: &Expr, ty: &Type, problem: &str) -> Value {
        let value = self.evaluate(expr);
        let converted = subsoil_value::required(&value, ty);
        converted.unwrap_or_else(|error| {
            self.fail(&error, problem, expr.span, [&value]);
            Value::unknown(ty.clone())
        })
    }

    /// Evaluates the condition of a conditional, a template's `if` or a rule.
    pub fn condition(&mut self, expr: &Expr) -> Value {
        let value = self.evaluate(expr);
        subsoil_value::required(&value, &Type::Bool).unwrap_or_else(|error| {
            if !self.overlooks(&value) {
                self.fail(&error, "Invalid condition", expr.span, [&value]);
            }
            Value::unknown(Type::Bool).with_marks(value.marks())
        })
    }

    /// In several places the peers pass over an unknown without asking whether its type fits.
    fn overlooks(&self, value: &Value) -> bool {
        self.pass == Pass::Peer && !value.is_known()
    }

    /// Whether the peers know nothing at all of a value, which stops them from checking its uses.
    fn is_opaque(&self, value: &Value) -> bool {
        self.overlooks(value) && value.ty() == Type::Any
    }

    /// Runs `work` with `name` standing for `value`.
    pub fn with_binding<T>(
        &mut self,
        name: &SmolStr,
        value: Value,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.bindings.push((name.clone(), value));
        let result = work(self);
        self.bindings.pop();
        result
    }

    fn reference(&mut self, root: &str, steps: &[subsoil_syntax::ast::Step], span: Span) -> Value {
        if let Some((_, bound)) = self.bindings.iter().rfind(|(name, _)| name == root) {
            return self.traverse(bound.clone(), steps, span, true);
        }
        let Some(scope) = self.scope else {
            return self.refuse(
                Diagnostic::error(NOT_CONSTANT, "A reference is not allowed here").at(span),
            );
        };
        let Some(reference) = Reference::parse(root, steps, span) else { return Value::any() };
        let subject = match &reference.subject {
            Subject::Count(_) => self.keys.index.clone(),
            Subject::Each(name) => {
                let each = self.keys.each.as_ref();
                each.map(|(key, value)| if name.text == "key" { key } else { value }).cloned()
            }
            Subject::Own => self.own.clone(),
            _ => None,
        };
        self.traverse(
            subject.unwrap_or_else(|| scope.value(&reference)),
            reference.rest,
            span,
            true,
        )
    }

    fn object(&mut self, items: &[ObjectItem], span: Span) -> Value {
        let mut fields = Vec::with_capacity(items.len());
        let (mut unknown_keys, mut marks) = (Vec::new(), Marks::NONE);
        for ObjectItem { key, value } in items {
            let key = match key.as_static_traversal() {
                Some((_, [_, ..])) => self.refuse(
                    Diagnostic::error(INVALID_REFERENCE, "Ambiguous object key").at(key.span).with_help(
                        "If it is a reference, put parentheses around it. If it is a name, quote it.",
                    ),
                ),
                _ => self.evaluate_as(key, &Type::String, "Invalid object key"),
            };
            marks |= key.marks();
            fields.push((key.as_str().cloned().unwrap_or_default(), self.evaluate(value)));
            unknown_keys.extend((!key.is_known()).then_some(key));
        }
        if !unknown_keys.is_empty() {
            let values = fields.iter().map(|(_, value)| value);
            return self.unknown_collection(Type::record, values, &unknown_keys).with_marks(marks);
        }
        let object = Value::object_from(fields, Provenance { origin: Some(span), declared: false });
        self.within_limits(object.with_marks(marks), span)
    }

    /// A collection whose extent depends on the unknown `causes`, and whose elements are like
    /// `samples`. The peers know nothing of its type.
    fn unknown_collection<'v>(
        &self,
        kind: fn(Type) -> Type,
        samples: impl IntoIterator<Item = &'v Value>,
        causes: &[Value],
    ) -> Value {
        if self.pass == Pass::Peer {
            return Value::any();
        }
        let types = Vec::from_iter(samples.into_iter().map(Value::ty));
        Unknown::result(kind(Type::join_all(&types)), causes).into()
    }

    fn within_limits(&mut self, value: Value, span: Span) -> Value {
        let checked = limits::check(&value).map(|()| value);
        self.or_fault(checked, "This value is too large", span, [])
    }

    /// Whether everything evaluated so far was known and without fault.
    pub fn met_only_knowns(&self) -> bool {
        self.unknowns_met == 0 && self.faults.is_empty() && !self.environment.is_exhausted()
    }

    /// The faults of a value that is not used.
    pub fn faults_of(mut self, expr: &Expr) -> Vec<Fault> {
        self.evaluate(expr);
        self.faults
    }

    /// A literal of type `ty`, such as a description or a flag. `None` if it is not one.
    pub fn constant(&mut self, expr: &Expr, ty: &Type) -> Option<Value> {
        Some(self.evaluate_as(expr, ty, "Unsuitable value")).filter(Value::is_known)
    }
}
