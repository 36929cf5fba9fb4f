//! Function calls.

use subsoil_config::shape::other_dialect;
use subsoil_config::{Dialect, schema};
use subsoil_syntax::ast::{Call, Expr};
use subsoil_syntax::{Diagnostic, SourceFile, Span};
use subsoil_value::functions::{self, Function, Peer, Special};
use subsoil_value::{Error, ErrorKind, Type, Unknown, Value, convert, required};

use super::{Evaluator, Pass, Proof, ProviderFunction, Scope};
use crate::codes::{ARGUMENT_COUNT, INVALID_VALUE, NOT_CONSTANT, TYPE_MISMATCH, UNKNOWN_FUNCTION};

/// When one of these fails, the peers report the line of the call, not that of the argument.
const BLAMED_WHOLE: &str = "base64decode base64gunzip chunklist cidrcontains cidrhost cidrnetmask \
    cidrsubnet coalescelist contains csvdecode element filebase64sha256 filebase64sha512 filemd5 \
    filesha1 filesha256 filesha512 flatten format formatlist index jsondecode jsonencode length \
    matchkeys merge replace timeadd urldecode uuidv5 values yamldecode zipmap";

/// The peers check these no further than their parameters while an argument is unknown. They do so
/// for any function while an argument's type is unknown too.
const UNCHECKED_EARLY: &[&str] = &[
    "coalescelist",
    "contains",
    "flatten",
    "format",
    "formatlist",
    "index",
    "join",
    "sum",
    "templatestring",
];

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Value {
        let name = &call.name;
        let Some(scope) = self.scope else {
            return self.refuse(
                Diagnostic::error(NOT_CONSTANT, "A function call is not allowed here").at(span),
            );
        };
        if let Some(path) = name.strip_prefix("provider::") {
            return self.call_provider(scope, path, call, span);
        }
        let console = self.environment.console;
        let exists = |function: &&Function| console || function.special() != Some(Special::Type);
        let Some(function) = functions::lookup(name).filter(exists) else {
            let known = functions::all().filter(exists).map(|function| function.name);
            return self.refuse(unknown_function(call).suggesting(name, name.span, known));
        };
        let only = function.only.map(|peer| match peer {
            Peer::Terraform => Dialect::Terraform,
            Peer::OpenTofu => Dialect::OpenTofu,
        });
        match other_dialect(name, name.span, only, self.environment.dialect) {
            Some(unavailable) => self.refuse(unavailable),
            None => self.call_builtin(function, call, span),
        }
    }

    fn call_builtin(&mut self, function: &Function, call: &Call, span: Span) -> Value {
        if !call.expand {
            if let Err(error) = function.check_arity(call.arguments.len()) {
                return self.fail_call(&error, call, &[], span);
            }
            match (function.special(), &call.arguments[..]) {
                (Some(Special::Try), _) => return self.try_each(call, span),
                (Some(Special::Can), [expr]) => return self.can(expr),
                (Some(Special::Convert), [value, ty]) => return self.convert_call(value, ty),
                _ => {}
            }
        }
        let arguments = match self.arguments(call) {
            Ok(arguments) => arguments,
            Err(open) => return open.map_or_else(Value::any, |open| self.spread(function, &open)),
        };
        match function.name {
            "contains" if self.pass == Pass::Typed => self.check_membership(&arguments, span),
            "lookup" if self.pass == Pass::Typed => self.check_lookup(call, &arguments, span),
            "sensitive" => {
                call.arguments.iter().for_each(|secret| self.environment.workspace.conceal(secret))
            }
            _ => {}
        }
        let result = match function.special() {
            None => function.call(&arguments, self.environment),
            Some(special) if arguments.first().is_some_and(|first| !first.marks().is_empty()) => {
                // A report would quote the secret template or its path.
                let mark = self.faults.len();
                let result = self.call_special(function, special, &arguments, call, span);
                let failed = self.faults.drain(mark..).any(|fault| fault.guard.is_none());
                result.ok().filter(|_| !failed).ok_or_else(|| function.hidden_failure())
            }
            Some(special) => self.call_special(function, special, &arguments, call, span),
        };
        let result = result.unwrap_or_else(|error| {
            let is_late = UNCHECKED_EARLY.contains(&function.name);
            let stops =
                |argument: &Value| self.is_opaque(argument) || is_late && self.overlooks(argument);
            match arguments.iter().any(stops) && !is_about_parameter(&error, call) {
                true => Value::any(),
                false => self.fail_call(&error, call, &arguments, span),
            }
        });
        self.spend(arguments.iter().chain([&result]).map(Value::weight).sum::<usize>() / 16, span);
        // The peers infer less than we do.
        let is_untyped = |(index, argument)| {
            self.is_opaque(argument)
                && function.param(index).is_some_and(|each| each.kind.ty() == Type::Any)
        };
        let is_beyond = |ty: Type| {
            ty.has_inferred() || !ty.is_primitive() && arguments.iter().enumerate().any(is_untyped)
        };
        if self.overlooks(&result) && is_beyond(result.ty()) {
            return Value::any().with_marks(result.marks());
        }
        result
    }

    /// The result of `function` where `...` expands the last of `arguments`, whose length is unknown.
    fn spread(&self, function: &Function, arguments: &[Value]) -> Value {
        let kind = match function.name {
            "merge" if self.pass != Pass::Peer => Type::record,
            "concat" if self.pass != Pass::Peer => Type::seq,
            _ => return Value::any(),
        };
        let mut types = Vec::from_iter(arguments.iter().map(Value::ty));
        if let Some(expanded) = types.last_mut() {
            *expanded = expanded.element();
        }
        let elements = Vec::from_iter(types.iter().map(Type::element));
        Unknown::result(kind(Type::join_all(&elements)), arguments).into()
    }

    /// Fails with nothing if an argument has failed, and with the arguments as written if `...`
    /// expands a collection of unknown length.
    fn arguments(&mut self, call: &Call) -> Result<Vec<Value>, Option<Vec<Value>>> {
        let mark = self.faults.len();
        let mut arguments =
            Vec::from_iter(call.arguments.iter().map(|argument| self.evaluate(argument)));
        if let Some((last, expr)) = arguments.pop_if(|_| call.expand).zip(call.arguments.last()) {
            let ty = last.ty();
            if last.is_null() || !(ty == Type::Any || ty.is_sequence() || ty.is_set()) {
                let proof = if last.is_null() { Proof::Value } else { Proof::Shape };
                let wrong = Diagnostic::error(
                    TYPE_MISMATCH,
                    "Only a list, set or tuple can be expanded with `...`",
                );
                self.fault(proof, wrong.at(expr.span));
            }
            match subsoil_value::entries(&last).map_err(|_| None)? {
                Some(items) => arguments
                    .extend(items.into_iter().map(|(_, item)| item.with_marks(last.marks()))),
                None => return Err(Some([arguments, vec![last]].concat())),
            }
        }
        if self.failed_since(mark) { Err(None) } else { Ok(arguments) }
    }

    fn call_special(
        &mut self,
        function: &Function,
        special: Special,
        arguments: &[Value],
        call: &Call,
        span: Span,
    ) -> Result<Value, Error> {
        let prepared = function.prepare(arguments, self.environment)?;
        let marks = arguments.iter().map(Value::deep_marks).collect();
        let renders = |variables: &Value| self.pass != Pass::Peer || variables.is_known();
        Ok(match (special, &prepared[..]) {
            (Special::Try, [first, ..]) => first.clone(),
            (Special::Can, _) => true.into(),
            (Special::Type, _) => {
                let nested = "`type` cannot be part of a larger expression";
                self.refuse(Diagnostic::error(UNKNOWN_FUNCTION, nested).at(span))
            }
            (Special::TemplateFile, [path, variables]) if path.is_known() && renders(variables) => {
                let template = self.environment.template(prepared.str(0))?;
                self.render(&template, variables, call, span, marks)
            }
            (Special::TemplateString, [text, variables])
                if text.is_known() && renders(variables) =>
            {
                let template = subsoil_syntax::parse_template(&self.scratch_file(
                    call,
                    prepared.str(0),
                    arguments,
                ));
                self.render(&template, variables, call, span, marks)
            }
            (Special::DecodeTfvars, [text]) if text.is_known() => {
                let file = self.scratch_file(call, prepared.str(0), arguments);
                self.decode_variables(&file, span).with_marks(marks)
            }
            _ => prepared.nullable_unknown(Type::Any).with_marks(marks),
        })
    }

    /// A computed string as a file, so that a report can point into it.
    fn scratch_file(
        &self,
        call: &Call,
        text: &str,
        arguments: &[Value],
    ) -> std::sync::Arc<SourceFile> {
        use std::hash::BuildHasher;
        let hash = foldhash::fast::FixedState::default().hash_one(text);
        let file =
            self.environment.workspace.sources.add(format!("<{} {hash:016x}>", call.name), text);
        if !arguments[0].marks().is_empty() {
            file.conceal(file.span(0..text.len()));
        }
        file
    }

    fn decode_variables(&mut self, file: &SourceFile, span: Span) -> Value {
        let parsed = subsoil_syntax::parse(file);
        let mut literal = Evaluator::literal(self.environment);
        let fields = parsed
            .tree
            .attributes
            .iter()
            .map(|each| (each.name.text.clone(), literal.evaluate(&each.value)));
        let decoded = Value::object(fields);
        let block = parsed.tree.blocks.first().map(|block| block.header);
        let mistake = parsed.diagnostics.into_iter().chain(literal.into_errors()).next();
        match mistake.map(|mistake| mistake.span).or(block.map(Some)) {
            None => decoded,
            Some(inside) => {
                let invalid =
                    Diagnostic::error(INVALID_VALUE, "This text is not a variables file").at(span);
                self.fault(Proof::Value, invalid.with_label(inside, "it goes wrong here"))
            }
        }
    }

    fn convert_call(&mut self, expr: &Expr, constraint: &Expr) -> Value {
        let (value, ty) = (self.evaluate(expr), self.constraint(constraint));
        self.or_fault(convert(&value, &ty), "Cannot convert this value", expr.span, [&value])
    }

    /// Blames the place that the peers blame.
    fn fail_call(&mut self, error: &Error, call: &Call, arguments: &[Value], span: Span) -> Value {
        let name = &call.name;
        let argument =
            error.argument.and_then(|index| call.arguments.get(index).or(call.arguments.last()));
        let (problem, blamed) = match (&error.kind, argument) {
            (ErrorKind::Arity, None) => {
                (format!("Too few arguments to `{name}`"), closing_parenthesis(span))
            }
            (ErrorKind::Arity, Some(extra)) => {
                (format!("Too many arguments to `{name}`"), extra.span)
            }
            (_, Some(argument)) => (format!("Invalid argument to `{name}`"), argument.span),
            (_, None) => (format!("`{name}` fails"), span),
        };
        let operands =
            error.argument.and_then(|index| arguments.get(index..=index)).unwrap_or(arguments);
        let mut diagnostic = super::describe(error, &problem, blamed);
        let before = Span { end: blamed.start, ..span };
        let is_later_line = || self.environment.workspace.sources.text(before).contains('\n');
        if error.kind != ErrorKind::Arity
            && BLAMED_WHOLE.split_whitespace().any(|each| each == &**name)
            && is_later_line()
            && !is_about_parameter(error, call)
        {
            diagnostic = diagnostic.at(name.span).with_label(blamed, "this argument");
        }
        self.fault_in(span, Proof::of(error, operands), diagnostic)
    }

    fn call_provider(&mut self, scope: &dyn Scope, path: &str, call: &Call, span: Span) -> Value {
        // OpenTofu allows an alias between the provider and the function.
        let (provider, name) =
            (path.split("::").next().unwrap_or(path), path.rsplit("::").next().unwrap_or(path));
        let unknown = || unknown_function(call);
        let name_span = Span { start: call.name.span.end - name.len() as u32, ..call.name.span };
        match scope.provider_function(provider, name) {
            ProviderFunction::Found(function) => self.call_declared(&function, call, span),
            ProviderFunction::Builtin => {
                match functions::lookup(&format!("provider::terraform::{name}")) {
                    Some(function) => self.call_builtin(function, call, span),
                    None => self.refuse(unknown()),
                }
            }
            ProviderFunction::NoSchema => {
                _ = self.arguments(call);
                Value::any()
            }
            ProviderFunction::Missing(known) => self.refuse(unknown().suggesting(
                name,
                name_span,
                known.iter().map(|name| name.as_str()),
            )),
            ProviderFunction::Undeclared => {
                self.refuse(unknown().with_help(format!(
                    "Declare `{provider}` in this module's `required_providers`."
                )))
            }
        }
    }

    /// Checks a call against a provider's signature. Only the provider could give the result.
    fn call_declared(&mut self, function: &schema::Function, call: &Call, span: Span) -> Value {
        let Ok(arguments) = self.arguments(call) else { return Value::any() };
        let miscounted = |amount, at| {
            let summary = format!("Too {amount} arguments to `{}`", call.name);
            Diagnostic::error(ARGUMENT_COUNT, summary)
                .at(at)
                .with_detail(format!("It takes {}.", function.parameters.len()))
        };
        if arguments.len() < function.parameters.len() {
            return self.refuse(miscounted("few", closing_parenthesis(span)));
        }
        for (index, argument) in arguments.iter().enumerate() {
            let at = call.arguments.get(index).map_or(span, |expr| expr.span);
            let Some(parameter) = function.parameters.get(index).or(function.variadic.as_ref())
            else {
                return self.refuse(miscounted("many", at));
            };
            let accept = if parameter.nullable { convert } else { required };
            let problem = format!("Invalid argument to `{}`", call.name);
            self.or_fault(accept(argument, &parameter.ty), &problem, at, [argument]);
        }
        let result =
            Unknown { not_null: false, ..Unknown::result(function.returns.clone(), &arguments) };
        Value::from(result).with_marks(arguments.iter().map(Value::deep_marks).collect())
    }
}

/// Whether the arguments do not fit the signature, as opposed to the function failing on them.
fn is_about_parameter(error: &Error, call: &Call) -> bool {
    let parameter = functions::lookup(&call.name)
        .zip(error.argument)
        .and_then(|(function, index)| function.param(index));
    match (&error.kind, parameter) {
        (ErrorKind::Null, Some(parameter)) => !parameter.nullable && error.path.is_empty(),
        (ErrorKind::Type, Some(parameter)) => parameter.kind.ty() != Type::Any,
        _ => false,
    }
}

fn closing_parenthesis(call: Span) -> Span {
    Span { start: call.end.saturating_sub(1), ..call }
}

fn unknown_function(call: &Call) -> Diagnostic {
    Diagnostic::error(UNKNOWN_FUNCTION, format!("There is no function `{}`", call.name))
        .at(call.name.span)
}
