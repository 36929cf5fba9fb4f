//! Types as text: in the syntax of a constraint, as a short name, and as `console` prints them.

use std::fmt::{self, Write};

use subsoil_syntax::lexer::is_identifier;

use super::Type;
use crate::quote;

/// How many types `Display` writes before it abbreviates: a provider's can take megabytes.
/// With `{:#}` it writes them all.
const DISPLAYED_TYPES: usize = 200;

impl Type {
    /// A short name for messages, such as `list of string`. It names no attribute.
    pub fn friendly_name(&self) -> String {
        match self.uniform_element() {
            None | Some(Self::Any) => self.keyword().to_owned(),
            Some(element) => format!("{} of {}", self.keyword(), element.friendly_name()),
        }
    }

    /// The short name after its article: `a string`, `an object`.
    pub fn with_article(&self) -> String {
        match self {
            Self::Any => "a value of any type".to_owned(),
            Self::Object(_) => "an object".to_owned(),
            _ => format!("a {}", self.friendly_name()),
        }
    }

    /// The text that the console's `type` function prints.
    pub fn to_console(&self) -> String {
        let mut out = String::new();
        self.write_console(&mut out, 0);
        out
    }

    pub(crate) fn keyword(&self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Bool => "bool",
            Self::Number => "number",
            Self::String => "string",
            Self::List(_) | Self::Seq(_) => "list",
            Self::Set(_) => "set",
            Self::Map(_) | Self::Record(_) => "map",
            Self::Tuple(_) => "tuple",
            Self::Object(_) => "object",
        }
    }

    fn write_console(&self, out: &mut String, indent: usize) {
        let lines: Vec<(Option<&str>, &Type)> = match self {
            Self::Any | Self::Seq(_) | Self::Record(_) => return out.push_str("dynamic"),
            Self::Bool | Self::Number | Self::String => return out.push_str(self.keyword()),
            Self::Object(object) => {
                object.names().map(|name| Some(name.as_str())).zip(self.children()).collect()
            }
            _ => self.children().map(|child| (None, child)).collect(),
        };
        let (open, close) = self.brackets();
        out.extend([self.keyword(), open]);
        match self.uniform_element() {
            Some(element) if !matches!(element, Self::Object(_) | Self::Tuple(_)) => {
                element.write_console(out, indent);
            }
            _ if lines.is_empty() => {}
            _ => {
                for (name, ty) in lines {
                    out.extend(["\n", &"    ".repeat(indent + 1)]);
                    out.extend(name.into_iter().flat_map(|name| [name, ": "]));
                    ty.write_console(out, indent + 1);
                    out.push(',');
                }
                out.extend(["\n", &"    ".repeat(indent)]);
            }
        }
        out.push_str(close);
    }

    fn brackets(&self) -> (&'static str, &'static str) {
        match self {
            Self::Any | Self::Bool | Self::Number | Self::String => ("", ""),
            Self::Tuple(_) => ("([", "])"),
            Self::Object(_) => ("({", "})"),
            _ => ("(", ")"),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, budget: &mut usize) -> fmt::Result {
        let (open, close) = self.brackets();
        write!(f, "{}{open}", self.keyword())?;
        for (index, child) in self.children().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            let Some(left) = budget.checked_sub(1) else {
                f.write_str("...")?;
                break;
            };
            *budget = left;
            let attribute = self.as_object().map(|object| &object.attributes()[index]);
            match attribute.map(|attribute| &attribute.name) {
                Some(name) if is_identifier(name) => write!(f, "{name}=")?,
                Some(name) => write!(f, "{}=", quote(name))?,
                None => {}
            }
            if attribute.is_some_and(|attribute| attribute.optional) {
                f.write_str("optional(")?;
                child.write(f, budget)?;
                f.write_char(')')?;
            } else {
                child.write(f, budget)?;
            }
        }
        f.write_str(close)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut budget = if f.alternate() { usize::MAX } else { DISPLAYED_TYPES };
        self.write(f, &mut budget)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seq(element) => write!(f, "seq({element:?})"),
            Self::Record(element) => write!(f, "record({element:?})"),
            _ => fmt::Display::fmt(self, f),
        }
    }
}
