//! Calls a function: arity, conversion, nulls, unknowns, marks and limits are handled here, once.

use std::ops::Deref;

use smol_str::SmolStr;

use super::signature::{Implementation, MarkHandling, Needs};
use super::{Arity, Function, Host, Kind, Param, Purity};
use crate::{
    Error, ErrorKind, Marks, Number, Result, Step, Type, Unknown, Value, View, convert, limits,
};

/// The arguments of a call, converted as its parameters ask. Dereferences to a slice of them.
pub struct Call<'a> {
    args: Vec<Value>,
    /// The marks that were taken off the arguments, for the result to get.
    pub marks: Marks,
    pub(super) host: &'a dyn Host,
}

impl Function {
    /// Calls the function. A [special](Function::special) one only has its arguments checked, and
    /// gives an unknown.
    pub fn call(&self, args: &[Value], host: &dyn Host) -> Result<Value> {
        let call = self.prepare(args, host)?;
        let result = self.run(&call).map_err(|error| self.conceal(error, call.marks))?;
        limits::check(&result)?;
        limits::check_string(result.as_str().map_or(0, |text| text.len()))?;
        Ok(result.with_marks(call.marks))
    }

    /// Checks and converts the arguments.
    pub fn prepare<'a>(&self, args: &[Value], host: &'a dyn Host) -> Result<Call<'a>> {
        self.check_arity(args.len())?;
        let mut call = Call { args: Vec::with_capacity(args.len()), marks: Marks::NONE, host };
        for (index, (param, arg)) in self.bind(args).enumerate() {
            let arg = param.accept(arg).map_err(|error| error.at(index))?;
            let (marks, arg) = match param.marks {
                MarkHandling::All => (arg.deep_marks(), arg.unmarked_deep()),
                MarkHandling::Top => (arg.marks(), arg.unmarked()),
                MarkHandling::None => (Marks::NONE, arg),
            };
            call.marks |= marks;
            call.args.push(arg);
        }
        Ok(call)
    }

    /// With too many arguments, the error's `argument` is the first extra one.
    pub fn check_arity(&self, count: usize) -> Result<()> {
        if let Some(missing) = self.params.get(count).filter(|param| param.arity == Arity::Required)
        {
            let message =
                format!("{} needs a value for its {:?} parameter", self.name, missing.name);
            return Err(Error::new(ErrorKind::Arity, message));
        } else if count > 0 && self.param(count - 1).is_none() {
            let most = self.params.len();
            let plural = if most == 1 { "" } else { "s" };
            let message =
                format!("{} takes at most {most} argument{plural}, not {count}", self.name);
            return Err(Error::new(ErrorKind::Arity, message).at(most));
        }
        Ok(())
    }

    fn bind<'a>(&self, args: &'a [Value]) -> impl Iterator<Item = (&Param, &'a Value)> {
        (0..).map_while(|index| self.param(index)).zip(args)
    }

    fn run(&self, call: &Call<'_>) -> Result<Value> {
        if matches!(self.purity, Purity::AtPlan | Purity::AtApply) && !call.host.runs_impure() {
            let at_apply = self.purity == Purity::AtApply;
            return Ok(call
                .unknown(self.returns.ty())
                .refine(|unknown| unknown.at_apply = at_apply));
        }
        let ready = self.bind(call).all(|(param, arg)| match param.needs {
            Needs::Everything => arg.is_wholly_known(),
            Needs::Top => arg.has_known_entries(),
            Needs::Nothing => true,
        });
        match (self.body, self.infer) {
            (Implementation::Native(body), _) if ready => body(call),
            (_, Some(infer)) => infer(call),
            _ if self.returns == Kind::Any => Ok(call.nullable_unknown(Type::Any)),
            _ => Ok(call.unknown(self.returns.ty())),
        }
    }

    /// A body may quote the arguments that it got unmarked, so its message is dropped if one of
    /// them was marked. Messages about types, nulls and limits quote nothing.
    fn conceal(&self, error: Error, marks: Marks) -> Error {
        if marks.is_empty() {
            return error;
        } else if matches!(error.kind, ErrorKind::Type | ErrorKind::Null | ErrorKind::Limit) {
            return error.without_keys();
        }
        let mut concealed = self.hidden_failure();
        concealed.argument = error.argument;
        if error.kind == ErrorKind::File {
            concealed.kind = ErrorKind::File;
        }
        concealed
    }

    /// The error to give when the real one might quote a secret.
    pub fn hidden_failure(&self) -> Error {
        Error::invalid(format!(
            "{} failed; the cause is hidden because it involves a secret",
            self.name
        ))
    }
}

impl Param {
    fn accept(&self, arg: &Value) -> Result<Value> {
        if arg.is_null() && !self.nullable {
            return Err(Error::new(ErrorKind::Null, format!("{:?} cannot be null", self.name)));
        }
        let fits = match (self.kind, arg.view()) {
            (Kind::Sequence | Kind::Elements, View::List(_) | View::Tuple(_))
            | (Kind::Mapping, View::Map(_) | View::Object(_)) => return Ok(arg.clone()),
            (Kind::Sequence, _) => Type::is_sequence,
            (Kind::Elements, _) => |ty: &Type| ty.is_sequence() || ty.is_set(),
            (Kind::Mapping, _) => Type::is_mapping,
            _ => return convert(arg, &self.kind.ty()),
        };
        match arg.ty() {
            ty if fits(&ty) && (!self.nullable || arg.is_not_null()) => Ok(spread(arg)),
            ty if ty == Type::Any || fits(&ty) => Ok(arg.clone()),
            ty => Err(Error::mistyped(format!(
                "a {} is required, not {}",
                self.kind,
                ty.with_article()
            ))),
        }
    }
}

/// Turns an unknown tuple or object that is not null into a known one of unknown parts.
fn spread(value: &Value) -> Value {
    let Some(Unknown { ty, .. }) = value.as_unknown() else { return value.clone() };
    let parts = ty.children().map(|ty| value.unknown_part(ty.clone()).unmarked());
    let spread = match ty {
        Type::Tuple(_) => Value::tuple(parts),
        Type::Object(object) => {
            Value::object_from(object.names().cloned().zip(parts), object.provenance)
        }
        _ => return value.clone(),
    };
    spread.with_marks(value.marks())
}

impl Call<'_> {
    /// An unknown result that is not null.
    pub fn unknown(&self, ty: Type) -> Value {
        Value::from(Unknown::result(ty, self.iter())).loosen(self.iter().any(Value::is_loose))
    }

    pub fn nullable_unknown(&self, ty: Type) -> Value {
        self.unknown(ty).refine(|unknown| unknown.not_null = false)
    }

    /// A string argument. Empty unless it is known.
    pub fn str(&self, index: usize) -> &str {
        self[index].as_str().map_or("", |text| text)
    }

    pub(super) fn number(&self, index: usize) -> Number {
        self[index].as_number().cloned().unwrap_or_else(|| 0i64.into())
    }

    /// A number argument that has to be whole.
    pub(super) fn int(&self, index: usize) -> Result<i64> {
        let unfit = || Error::invalid("a whole number that fits in 64 bits is required").at(index);
        self.number(index).to_i64().ok_or_else(unfit)
    }

    /// A number argument that has to be whole and not negative.
    pub(super) fn count(&self, index: usize) -> Result<usize> {
        let negative = |_| Error::invalid("a number that is not negative is required").at(index);
        self.int(index)?.try_into().map_err(negative)
    }

    /// A type that describes every element of every argument.
    pub(super) fn joined_elements(&self) -> Type {
        let types: Vec<Type> = self.iter().filter(|arg| !arg.is_null()).map(Value::ty).collect();
        if types.contains(&Type::Any) {
            return Type::Any;
        }
        Type::join_all(types.iter().flat_map(Type::children))
    }

    /// The strings in a list argument, which may not be null.
    pub(super) fn strings(&self, index: usize) -> Result<Vec<&str>> {
        strings(self.items(index)).map_err(|error| error.at(index))
    }

    /// The elements of a list, set or tuple argument. Empty unless it is known.
    pub(super) fn items(&self, index: usize) -> &[Value] {
        self[index].as_items().unwrap_or_default()
    }
}

impl Deref for Call<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.args
    }
}

pub(super) fn strings(items: &[Value]) -> Result<Vec<&str>> {
    let null = || Error::new(ErrorKind::Null, "a string is required, not null");
    let texts = items.iter().map(|item| item.as_str().map(|text| text.as_str()));
    texts.enumerate().map(|(i, text)| text.ok_or_else(|| null().under(Step::Index(i)))).collect()
}

pub(super) fn string_list<T: Into<SmolStr>>(texts: impl IntoIterator<Item = T>) -> Value {
    Value::list(Type::String, texts.into_iter().map(Value::string))
}
