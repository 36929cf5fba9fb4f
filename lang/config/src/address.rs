//! Addresses of the objects that a configuration declares, and references to them.

use std::fmt;

use smol_str::SmolStr;
use subsoil_syntax::ast::{Expr, Name, Step};
use subsoil_syntax::{Diagnostic, Span};

use crate::codes::INVALID_ADDRESS;

/// Which kind of block declares a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
    Action,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Managed, Self::Data, Self::Ephemeral, Self::Action];

    /// The type of the declaring block, which also starts a reference.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Managed => "resource",
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
            Self::Action => "action",
        }
    }

    pub fn from_keyword(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.keyword() == word)
    }

    /// How a message names it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Data => "data source",
            Self::Ephemeral => "ephemeral resource",
            _ => self.keyword(),
        }
    }
}

/// A resource within its module.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceAddress {
    pub mode: Mode,
    /// Its type, such as `aws_vpc`.
    pub kind: SmolStr,
    pub name: SmolStr,
}

impl fmt::Display for ResourceAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.mode {
            Mode::Managed => write!(f, "{}.{}", self.kind, self.name),
            mode => write!(f, "{}.{}.{}", mode.keyword(), self.kind, self.name),
        }
    }
}

/// What a traversal in an expression starts from.
#[derive(Debug, Clone, PartialEq)]
pub enum Subject<'a> {
    Variable(&'a Name),
    Local(&'a Name),
    Module(&'a Name),
    Resource(ResourceAddress),
    Count(&'a Name),
    Each(&'a Name),
    Path(&'a Name),
    /// `terraform.NAME` or `tofu.NAME`.
    Engine(&'a Name),
    /// `self`
    Own,
}

/// A traversal, split into what it names and the steps into that.
#[derive(Debug, Clone, PartialEq)]
pub struct Reference<'a> {
    pub subject: Subject<'a>,
    pub rest: &'a [Step],
    /// Of the subject alone.
    pub span: Span,
}

impl<'a> Reference<'a> {
    /// Reads the traversal `root` + `steps`, written at `span`. Fails if it has too few names.
    pub fn parse(root: &str, steps: &'a [Step], span: Span) -> Option<Self> {
        let name = |index: usize| steps.get(index).and_then(Step::name);
        let resource = |mode, kind: &str, name: &Name| {
            Subject::Resource(ResourceAddress { mode, kind: kind.into(), name: name.text.clone() })
        };
        let (subject, used) = match root {
            "self" => (Subject::Own, 0),
            "var" => (Subject::Variable(name(0)?), 1),
            "local" => (Subject::Local(name(0)?), 1),
            "module" => (Subject::Module(name(0)?), 1),
            "count" => (Subject::Count(name(0)?), 1),
            "each" => (Subject::Each(name(0)?), 1),
            "path" => (Subject::Path(name(0)?), 1),
            "terraform" | "tofu" => (Subject::Engine(name(0)?), 1),
            _ => match Mode::from_keyword(root) {
                Some(mode) => (resource(mode, name(0)?, name(1)?), 2),
                None => (resource(Mode::Managed, root, name(0)?), 1),
            },
        };
        let end = steps[..used].last().map_or(span.start + root.len() as u32, |step| step.span.end);
        Some(Self { subject, rest: &steps[used..], span: Span { end, ..span } })
    }

    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (root, steps) = expr.as_traversal()?;
        Self::parse(root, steps, expr.span)
    }
}

/// The address in a `moved`, `removed` or `import` block: module calls, then perhaps a resource.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub calls: Vec<(SmolStr, Option<Expr>)>,
    pub resource: Option<(ResourceAddress, Option<Expr>)>,
    pub span: Span,
}

impl Target {
    pub fn parse(expr: &Expr) -> Result<Self, Diagnostic> {
        Self::read(expr).ok_or_else(|| {
            let help = match expr.as_str() {
                Some(_) => "Write it without quotes.",
                None => "Write one such as `aws_vpc.main`, `aws_vpc.main[0]` or `module.network`.",
            };
            let summary = "Expected the address of a resource or module call";
            Diagnostic::error(INVALID_ADDRESS, summary).at(expr.span).with_help(help)
        })
    }

    fn read(expr: &Expr) -> Option<Self> {
        let (mut root, mut steps) = expr.as_traversal()?;
        let mut target = Self { calls: Vec::new(), resource: None, span: expr.span };
        loop {
            let reference = Reference::parse(root, steps, expr.span)?;
            let key = reference.rest.first().and_then(Step::key).cloned();
            let rest = &reference.rest[usize::from(key.is_some())..];
            match reference.subject {
                Subject::Module(name) => target.calls.push((name.text.clone(), key)),
                Subject::Resource(address) if rest.is_empty() => {
                    target.resource = Some((address, key))
                }
                _ => return None,
            }
            let Some((next, after)) = rest.split_first() else { return Some(target) };
            (root, steps) = (next.name()?, after);
        }
    }

    /// Every instance key in the address.
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        let of_calls = self.calls.iter().map(|(_, key)| key);
        of_calls.chain(self.resource.iter().map(|(_, key)| key)).flatten()
    }
}

impl fmt::Display for Target {
    /// A key that is not a literal is shown as `[…]`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use subsoil_syntax::ast::ExprKind::{Number, String};
        let calls = self.calls.iter().map(|(name, key)| (format!("module.{name}"), key));
        let resource = self.resource.iter().map(|(address, key)| (address.to_string(), key));
        for (index, (name, key)) in calls.chain(resource).enumerate() {
            write!(f, "{}{name}", if index == 0 { "" } else { "." })?;
            match key.as_ref().map(|key| &key.kind) {
                None => {}
                Some(Number(number)) => write!(f, "[{number}]")?,
                Some(String(text)) => write!(f, "[{text:?}]")?,
                Some(_) => write!(f, "[…]")?,
            }
        }
        Ok(())
    }
}
