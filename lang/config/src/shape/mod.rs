//! The blocks and arguments of the language itself, as data.
//!
//! One table tells the checker what is allowed, the JSON reader how to take each property, and
//! the editor what to offer.

mod blocks;
mod check;
mod json;
mod tests_file;

pub use blocks::{CONFIGURATION, DYNAMIC, VARIABLES_FILE};
pub use check::{
    check_labels, missing_argument, other_dialect, unsupported_argument, unsupported_block,
};
pub use json::json_blocks;
pub use tests_file::TEST_FILE;

use crate::Dialect;

/// A kind of block.
#[derive(Debug)]
pub struct Shape {
    pub kind: &'static str,
    pub doc: &'static str,
    pub labels: &'static [&'static str],
    pub arguments: &'static [Argument],
    pub blocks: &'static [Shape],
    pub rest: Rest,
    /// Whether a body may hold one such block at most.
    pub single: bool,
    pub only: Option<Dialect>,
}

/// What a block holds beside the arguments and blocks that its shape lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Nothing,
    /// Arguments of any name.
    Arguments(Form),
    /// Arguments and blocks that someone else defines, such as a provider.
    Anything,
}

#[derive(Debug)]
pub struct Argument {
    pub name: &'static str,
    pub doc: &'static str,
    pub form: Form,
    pub required: bool,
    pub only: Option<Dialect>,
}

/// How an argument's expression is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Evaluated in the module's scope.
    Value,
    /// Evaluated with no references and no functions. A JSON string is literal text.
    Literal,
    /// A literal that must convert to a string.
    Text,
    /// A literal that must convert to a bool.
    Flag,
    /// Never evaluated: a type, a keyword or addresses.
    Static,
}

impl Shape {
    const fn new(kind: &'static str, doc: &'static str) -> Self {
        let (labels, arguments, blocks) = (&[], &[], &[]);
        Self {
            kind,
            doc,
            labels,
            arguments,
            blocks,
            rest: Rest::Nothing,
            single: false,
            only: None,
        }
    }

    pub fn argument(&self, name: &str) -> Option<&'static Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub fn block(&self, kind: &str) -> Option<&'static Shape> {
        self.blocks.iter().find(|block| block.kind == kind)
    }
}

impl Argument {
    const fn new(name: &'static str, form: Form, doc: &'static str) -> Self {
        Self { name, doc, form, required: false, only: None }
    }

    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn only(self, dialect: Dialect) -> Self {
        Self { only: Some(dialect), ..self }
    }
}

/// Whether something that `only` one dialect may have is available in `dialect`.
pub fn available(only: Option<Dialect>, dialect: Option<Dialect>) -> bool {
    only.zip(dialect).is_none_or(|(only, dialect)| only == dialect)
}

/// The shape of a top-level block that the language is known to have.
pub(crate) fn top_level(kind: &str) -> &'static Shape {
    CONFIGURATION.block(kind).expect("the table lists every top-level block")
}
