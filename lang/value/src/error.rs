//! Why an operation on values failed, as data that a diagnostic is built from.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smol_str::SmolStr;

use crate::{Provenance, quote};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed operation. Its fields are those of [`Details`].
#[derive(Debug, Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq)]
pub struct Details {
    pub kind: ErrorKind,
    /// A lower-case clause with no full stop. It never quotes a marked value.
    pub message: String,
    /// Where inside the value the fault is, outermost step first.
    pub path: Vec<Step>,
    /// Which argument or operand is at fault, counting from zero.
    pub argument: Option<usize>,
    /// The innermost object shape that the value conflicts with.
    pub provenance: Provenance,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ErrorKind {
    /// A value has the wrong type.
    Type,
    /// A value has the right type but is not acceptable.
    Invalid,
    /// A value is null where it may not be.
    Null,
    /// An object lacks the attribute that was read. Marked names are left empty.
    MissingAttribute { name: SmolStr, available: Vec<SmolStr> },
    /// A map lacks the key that was read. Marked names are left empty.
    MissingKey { name: SmolStr, available: Vec<SmolStr> },
    /// A value lacks an attribute that the target type requires. `extra` lists what it has and
    /// the target does not.
    RequiredAttribute { name: SmolStr, extra: Vec<SmolStr> },
    /// An index is beyond a list or tuple.
    OutOfRange,
    /// A value has no elements or attributes that can be read this way.
    NotIndexable,
    /// A function got too few or too many arguments.
    Arity,
    /// A file is missing or cannot be read.
    File,
    /// The result would pass one of the [limits](crate::limits). The peers may well compute it.
    Limit,
}

/// One step into a value. Displays as `.port`, `["web"]` or `[0]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Attribute(SmolStr),
    Key(SmolStr),
    Index(usize),
    /// Every element of an unknown collection, or one whose key is secret.
    Each,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            path: Vec::new(),
            argument: None,
            provenance: Provenance::default(),
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn mistyped(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Type, message)
    }

    pub fn is_limit(&self) -> bool {
        self.kind == ErrorKind::Limit
    }

    /// The path as it would be written after a reference: `["web"].port`.
    pub fn path_text(&self) -> String {
        self.path.iter().map(Step::to_string).collect()
    }

    pub(crate) fn at(mut self, argument: usize) -> Self {
        self.argument = Some(argument);
        self
    }

    pub(crate) fn under(mut self, step: Step) -> Self {
        self.path.insert(0, step);
        self
    }

    pub(crate) fn against(mut self, provenance: Provenance) -> Self {
        if self.provenance == Provenance::default() {
            self.provenance = provenance;
        }
        self
    }

    /// Removes the keys that came from inside a marked value.
    pub(crate) fn without_keys(mut self) -> Self {
        for step in &mut self.path {
            if matches!(step, Step::Key(_)) {
                *step = Step::Each;
            }
        }
        if let ErrorKind::RequiredAttribute { extra, .. } = &mut self.kind {
            extra.clear();
        }
        self
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "at {}: ", self.path_text())?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attribute(name) => write!(f, ".{name}"),
            Self::Key(key) => write!(f, "[{}]", quote(key)),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Each => f.write_str("[*]"),
        }
    }
}
