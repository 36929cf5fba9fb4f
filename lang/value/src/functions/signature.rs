//! How a function is declared.

use super::Call;
use crate::{Result, Type, Value};

/// A built-in function: its signature, its documentation and its body.
pub struct Function {
    pub name: &'static str,
    /// One sentence.
    pub doc: &'static str,
    pub params: &'static [Param],
    /// The one peer that has the function, if the other lacks it.
    pub only: Option<Peer>,
    pub purity: Purity,
    /// What the result is when the arguments are not known enough to run the body.
    pub(super) returns: Kind,
    /// Says more than `returns` from the arguments, and makes the checks that their types allow.
    pub(super) infer: Option<Body>,
    pub(super) body: Implementation,
}

pub(super) type Body = fn(&Call<'_>) -> Result<Value>;

#[derive(Clone, Copy)]
pub(super) enum Implementation {
    Native(Body),
    Special(Special),
}

/// A function that needs the evaluator, which therefore implements it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Special {
    Try,
    Can,
    TemplateFile,
    TemplateString,
    Convert,
    /// Exists only in the console.
    Type,
    /// `provider::terraform::decode_tfvars`, which needs the parser.
    DecodeTfvars,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    Terraform,
    OpenTofu,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purity {
    Pure,
    /// Depends on the file system.
    Files,
    /// Differs from run to run, but is known at plan.
    AtPlan,
    /// Differs from call to call, so plan leaves it unknown.
    AtApply,
}

#[derive(Debug, Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub arity: Arity,
    pub nullable: bool,
    pub(super) needs: Needs,
    pub(super) marks: MarkHandling,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    Required,
    Optional,
    /// Any number of arguments, none included. Only the last parameter.
    Repeated,
}

/// How much of an argument must be known for the body to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Everything,
    /// The collection itself, but not its elements.
    Top,
    Nothing,
}

/// Which of an argument's marks are taken off it and put on the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MarkHandling {
    All,
    Top,
    None,
}

/// What a parameter accepts or a function returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Any,
    Bool,
    Number,
    String,
    List(&'static Kind),
    Set(&'static Kind),
    Map(&'static Kind),
    /// A list or tuple, unconverted.
    Sequence,
    /// A list, tuple or set, unconverted.
    Elements,
    /// A map or object, unconverted.
    Mapping,
}

impl Kind {
    pub(super) const STRINGS: Self = Self::List(&Self::String);
    pub(super) const LIST: Self = Self::List(&Self::Any);
    pub(super) const SET: Self = Self::Set(&Self::Any);

    /// The type that an argument is converted to.
    pub fn ty(self) -> Type {
        match self {
            Self::Any | Self::Sequence | Self::Elements | Self::Mapping => Type::Any,
            Self::Bool => Type::Bool,
            Self::Number => Type::Number,
            Self::String => Type::String,
            Self::List(element) => Type::list(element.ty()),
            Self::Set(element) => Type::set(element.ty()),
            Self::Map(element) => Type::map(element.ty()),
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sequence => f.write_str("list or tuple"),
            Self::Elements => f.write_str("list, set or tuple"),
            Self::Mapping => f.write_str("map or object"),
            _ => self.ty().fmt(f),
        }
    }
}

impl Function {
    pub(super) const fn new(
        name: &'static str,
        doc: &'static str,
        params: &'static [Param],
        returns: Kind,
        body: Body,
    ) -> Self {
        let body = Implementation::Native(body);
        Self { name, doc, params, only: None, purity: Purity::Pure, returns, infer: None, body }
    }

    pub(super) const fn evaluated(
        name: &'static str,
        doc: &'static str,
        params: &'static [Param],
        special: Special,
    ) -> Self {
        let (returns, body) = (Kind::Any, Implementation::Special(special));
        Self { name, doc, params, only: None, purity: Purity::Pure, returns, infer: None, body }
    }

    /// A function from one string to another.
    pub(super) const fn text(name: &'static str, doc: &'static str, body: Body) -> Self {
        Self::new(name, doc, &[const { string("str") }], Kind::String, body)
    }

    pub(super) const fn only(self, peer: Peer) -> Self {
        Self { only: Some(peer), ..self }
    }

    pub(super) const fn purity(self, purity: Purity) -> Self {
        Self { purity, ..self }
    }

    pub(super) const fn returns(self, returns: Kind) -> Self {
        Self { returns, ..self }
    }

    pub(super) const fn infer(self, infer: Body) -> Self {
        Self { infer: Some(infer), ..self }
    }

    /// Which function of the evaluator's this is, if it is one.
    pub fn special(&self) -> Option<Special> {
        if let Implementation::Special(special) = self.body { Some(special) } else { None }
    }

    /// The parameter that takes the argument at `index`.
    pub fn param(&self, index: usize) -> Option<&Param> {
        self.params.get(index).or(self.params.last().filter(|last| last.arity == Arity::Repeated))
    }

    /// `join(separator string, lists... list(string)) string`
    pub fn signature(&self) -> String {
        let params: Vec<String> = self.params.iter().map(Param::to_string).collect();
        format!("{}({}) {}", self.name, params.join(", "), self.returns)
    }
}

impl std::fmt::Display for Param {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let suffix = match self.arity {
            Arity::Required => "",
            Arity::Optional => "?",
            Arity::Repeated => "...",
        };
        write!(f, "{}{suffix} {}", self.name, self.kind)
    }
}

/// A required parameter whose argument is not null, wholly known and unmarked.
pub(super) const fn param(name: &'static str, kind: Kind) -> Param {
    let (needs, marks) = (Needs::Everything, MarkHandling::All);
    Param { name, kind, arity: Arity::Required, nullable: false, needs, marks }
}

pub(super) const fn string(name: &'static str) -> Param {
    param(name, Kind::String)
}

pub(super) const fn number(name: &'static str) -> Param {
    param(name, Kind::Number)
}

/// A parameter that takes any value as it is: null, unknown or marked.
pub(super) const fn anything(name: &'static str) -> Param {
    param(name, Kind::Any).or_null().or_unknown().with_marks()
}

impl Param {
    pub(super) const fn optional(self) -> Self {
        Self { arity: Arity::Optional, ..self }
    }

    pub(super) const fn repeated(self) -> Self {
        Self { arity: Arity::Repeated, ..self }
    }

    pub(super) const fn or_null(self) -> Self {
        Self { nullable: true, ..self }
    }

    /// The body copes with unknown elements.
    pub(super) const fn partly_known(self) -> Self {
        Self { needs: Needs::Top, ..self }
    }

    pub(super) const fn or_unknown(self) -> Self {
        Self { needs: Needs::Nothing, ..self }
    }

    /// The body only moves elements about, so they may be unknown and keep their own marks.
    pub(super) const fn structural(self) -> Self {
        Self { needs: Needs::Top, marks: MarkHandling::Top, ..self }
    }

    /// The body sees the argument's marks, and decides those of the result.
    pub(super) const fn with_marks(self) -> Self {
        Self { marks: MarkHandling::None, ..self }
    }
}
