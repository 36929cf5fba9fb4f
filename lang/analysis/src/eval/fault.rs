//! Failures of evaluation, with what proves each and what may keep it from happening.

use subsoil_syntax::codes::LIMIT;
use subsoil_syntax::{Code, Diagnostic, Severity, Sources, Span};
use subsoil_value::{Error, ErrorKind, Value};

use super::environment::MAX_STEPS;
use super::{Evaluator, Pass};
use crate::codes::{
    ARGUMENT_COUNT, BLOCK_COUNT, DROPPED_KEY, INVALID_INDEX, INVALID_VALUE, MISSING_ATTRIBUTE,
    MISSING_FILE, NULL_VALUE, TYPE_MISMATCH,
};

#[derive(Debug, Clone)]
pub struct Fault {
    cause: Cause,
    /// The whole expression that failed, whose references lead to the reason.
    pub context: Span,
    pub proof: Proof,
    /// What may keep the fault from happening.
    pub guard: Option<Guard>,
}

#[derive(Debug, Clone)]
enum Cause {
    Described(Diagnostic),
    /// `try` swallows most of these, so they are described only on demand.
    Access {
        error: Error,
        step: Span,
        subject: Option<Span>,
    },
}

/// What shows a fault, from the weakest evidence to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// The particular values. A guard may be there for exactly this case.
    Value,
    /// The shape of a value that the configuration builds.
    Shape,
    /// The type of an unknown, or the text alone. No input can avoid it.
    Type,
    /// A declared type that lacks the attribute. Not even a fallback makes sense of reading it.
    Declaration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    /// A collection that may be empty, or a block that may have no instance.
    Loop,
    Branch,
    Try,
    /// Nothing fails at all: the mistake only gives a wrong result.
    Harmless,
}

impl Fault {
    pub fn is_limit(&self) -> bool {
        matches!(&self.cause, Cause::Described(diagnostic) if diagnostic.code == LIMIT)
    }

    /// Whether other faults may lie at the same place: a block may lack several things, and a value
    /// may drop several keys.
    pub fn shares_its_place(&self) -> bool {
        matches!(&self.cause, Cause::Described(diagnostic) if shares_its_place(diagnostic))
    }

    pub fn span(&self) -> Option<Span> {
        match &self.cause {
            Cause::Described(diagnostic) => diagnostic.span,
            Cause::Access { step, .. } => Some(*step),
        }
    }

    pub fn into_error(self, sources: &Sources) -> Diagnostic {
        match self.cause {
            Cause::Described(diagnostic) => diagnostic,
            Cause::Access { error, step, subject } => {
                describe_access(&error, step, subject, sources)
            }
        }
    }

    /// The fault as one that plan may let through, with the reason why.
    pub fn into_warning(self, sources: &Sources) -> Diagnostic {
        let note = match self.guard {
            None | Some(Guard::Loop) => "It fails as soon as an input makes it run.",
            Some(Guard::Branch) => "It fails whenever this branch is taken.",
            Some(Guard::Try) => "The failure is hidden, so the fallback is always used.",
            Some(Guard::Harmless) => "",
        };
        let mut warning = self.into_error(sources);
        warning.severity = Severity::Warning;
        warning.detail = format!("{} {note}", warning.detail).trim().to_owned();
        warning
    }

    pub(super) fn redescribe(
        &mut self,
        sources: &Sources,
        change: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        self.cause = Cause::Described(change(self.clone().into_error(sources)));
    }
}

impl Proof {
    pub fn of<'v>(error: &Error, operands: impl IntoIterator<Item = &'v Value>) -> Self {
        match error.kind {
            ErrorKind::MissingAttribute { .. } if error.provenance.declared => Self::Declaration,
            ErrorKind::MissingAttribute { .. } => Self::Shape,
            ErrorKind::Arity => Self::Type,
            ErrorKind::Type | ErrorKind::NotIndexable | ErrorKind::RequiredAttribute { .. } => {
                let by_type =
                    |operand: &Value| !operand.is_known() || operand.provenance().declared;
                if operands.into_iter().any(by_type) { Self::Type } else { Self::Shape }
            }
            _ => Self::Value,
        }
    }
}

impl Evaluator<'_> {
    /// Records a fault, and gives the unknown that stands for the failed expression.
    pub fn fault(&mut self, proof: Proof, diagnostic: Diagnostic) -> Value {
        self.fault_in(diagnostic.span.unwrap_or_default(), proof, diagnostic)
    }

    /// As [`Self::fault`], where the report does not point at the whole expression that failed.
    pub fn fault_in(&mut self, context: Span, proof: Proof, diagnostic: Diagnostic) -> Value {
        self.faults.push(Fault {
            cause: Cause::Described(diagnostic),
            context,
            proof,
            guard: None,
        });
        Value::any()
    }

    /// Records a fault that the text alone shows.
    pub fn refuse(&mut self, diagnostic: Diagnostic) -> Value {
        self.fault(Proof::Type, diagnostic)
    }

    pub fn refuse_all(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.refuse(diagnostic);
        }
    }

    /// Records a mistake that makes nothing fail.
    pub fn warn(&mut self, diagnostic: Diagnostic) {
        self.guarded(Proof::Declaration, Guard::Harmless, diagnostic);
    }

    /// Records what the peers' `validate` may refuse, although plan need not.
    pub(super) fn suspect(&mut self, diagnostic: Diagnostic) {
        if self.pass == Pass::Typed {
            self.guarded(Proof::Value, Guard::Loop, diagnostic);
        }
    }

    fn guarded(&mut self, proof: Proof, guard: Guard, diagnostic: Diagnostic) {
        let context = diagnostic.span.unwrap_or_default();
        self.faults.push(Fault {
            cause: Cause::Described(diagnostic),
            context,
            proof,
            guard: Some(guard),
        });
    }

    pub fn fail<'v>(
        &mut self,
        error: &Error,
        problem: &str,
        span: Span,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Value {
        self.fault(Proof::of(error, operands), describe(error, problem, span))
    }

    pub(super) fn or_fault<'v>(
        &mut self,
        result: Result<Value, Error>,
        problem: &str,
        span: Span,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Value {
        result.unwrap_or_else(|error| self.fail(&error, problem, span, operands))
    }

    pub(super) fn fail_access(
        &mut self,
        error: Error,
        source: &Value,
        step: Span,
        context: Span,
        subject: Option<Span>,
    ) -> Value {
        let proof = Proof::of(&error, [source]);
        self.faults.push(Fault {
            cause: Cause::Access { error, step, subject },
            context,
            proof,
            guard: None,
        });
        Value::any()
    }

    /// Takes `steps` from the budget. Returns whether there was any left.
    pub(super) fn spend(&mut self, steps: usize, span: Span) -> bool {
        if self.environment.is_exhausted() {
            return false;
        }
        self.environment.spend(steps);
        if self.environment.is_exhausted() {
            let summary = format!("Evaluating the module takes more than {MAX_STEPS} steps");
            self.refuse(Diagnostic::error(LIMIT, summary).at(span));
        }
        true
    }

    /// Whether something has failed for sure since there were `mark` faults.
    pub(super) fn failed_since(&self, mark: usize) -> bool {
        self.faults[mark..].iter().any(|fault| fault.guard.is_none() && !fault.is_limit())
    }

    /// Puts the faults since `mark` behind a guard, and forgets those that it may be meant for.
    pub fn guard(&mut self, mark: usize, guard: Guard) {
        let needed = match (self.pass, guard) {
            (Pass::Typed, Guard::Loop) => Some(Proof::Shape),
            (Pass::Typed, Guard::Branch) | (Pass::Concrete, Guard::Loop) => Some(Proof::Type),
            (Pass::Typed, _) => Some(Proof::Declaration),
            // A module that takes `any` probes its input with branches and `try` on purpose.
            _ => None,
        };
        let mut index = 0;
        self.faults.retain_mut(|fault| {
            index += 1;
            if index <= mark || fault.is_limit() {
                return true;
            }
            fault.guard = fault.guard.max(Some(guard));
            needed.is_some_and(|needed| fault.proof >= needed)
        });
    }

    /// Forgets the guarded faults since `mark` if `elements` differ in type. The guard may then be
    /// there to tell them apart.
    pub fn excuse_if_mixed<'v>(
        &mut self,
        mark: usize,
        elements: impl IntoIterator<Item = &'v Value>,
    ) {
        if self.faults.len() > mark {
            let types = Vec::from_iter(elements.into_iter().map(Value::ty));
            if types.windows(2).any(|pair| pair[0] != pair[1]) {
                self.faults.extract_if(mark.., |fault| fault.guard.is_some()).for_each(drop);
            }
        }
    }

    /// The faults that nothing guards, as errors.
    pub fn into_errors(self) -> impl Iterator<Item = Diagnostic> {
        let sources = &self.environment.workspace.sources;
        self.faults
            .into_iter()
            .filter(|fault| fault.guard.is_none())
            .map(|fault| fault.into_error(sources))
    }
}

pub fn shares_its_place(diagnostic: &Diagnostic) -> bool {
    [subsoil_config::codes::MISSING_ARGUMENT, BLOCK_COUNT, DROPPED_KEY].contains(&diagnostic.code)
}

fn code(error: &Error) -> &'static Code {
    match error.kind {
        ErrorKind::Type | ErrorKind::NotIndexable | ErrorKind::RequiredAttribute { .. } => {
            TYPE_MISMATCH
        }
        ErrorKind::Invalid => INVALID_VALUE,
        ErrorKind::Null => NULL_VALUE,
        ErrorKind::MissingAttribute { .. } => MISSING_ATTRIBUTE,
        ErrorKind::MissingKey { .. } | ErrorKind::OutOfRange => INVALID_INDEX,
        ErrorKind::Arity => ARGUMENT_COUNT,
        ErrorKind::File => MISSING_FILE,
        ErrorKind::Limit => LIMIT,
    }
}

/// A report headed by `problem`, which says what failed, that goes on to say why.
pub fn describe(error: &Error, problem: &str, span: Span) -> Diagnostic {
    let mut reason = format!("{error}.");
    if let Some(first) = reason.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let diagnostic = Diagnostic::error(code(error), problem).at(span).with_detail(reason);
    match error.provenance.origin.filter(|origin| !span.contains(*origin)) {
        Some(origin) if error.provenance.declared => diagnostic.with_label(origin, "declared here"),
        // A literal may be long, so only its brace is shown.
        Some(origin) => {
            diagnostic.with_label(Span { end: origin.start + 1, ..origin }, "built here")
        }
        None => diagnostic,
    }
}

fn describe_access(
    error: &Error,
    step: Span,
    subject: Option<Span>,
    sources: &Sources,
) -> Diagnostic {
    let written = subject
        .map(|span| sources.text(span))
        .filter(|text| text.len() <= 80 && !text.contains('\n'));
    let subject = written.map_or("this value".to_owned(), |text| format!("`{}`", text.trim_end()));
    let (ErrorKind::MissingAttribute { name, available }
    | ErrorKind::MissingKey { name, available }) = &error.kind
    else {
        return describe(error, &format!("Cannot read into {subject}"), step);
    };
    let dotted = sources.text(step).starts_with('.');
    let noun = if code(error) == MISSING_ATTRIBUTE { "attribute" } else { "key" };
    let shown = if name.is_empty() { "of that name".to_owned() } else { format!("`{name}`") };
    let mut diagnostic = describe(error, &format!("No {noun} {shown} in {subject}"), step);
    let names = || available.iter().map(|name| name.as_str());
    diagnostic.detail = match available.len() {
        1..=8 => format!("It has `{}`.", Vec::from_iter(names()).join("`, `")),
        _ => String::new(),
    };
    diagnostic.suggesting(name, Span { start: step.start + u32::from(dotted), ..step }, names())
}
