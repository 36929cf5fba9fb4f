//! Builds the string of a template from literal text and interpolated values.

use unicode_segmentation::UnicodeSegmentation;

use crate::{Error, ErrorKind, Marks, Result, Type, Unknown, Value, convert, limits};

/// The longest prefix that an unknown string remembers, in bytes.
const LONGEST_PREFIX: usize = 128;

/// A string in the making. After an unknown part, the text so far is kept as the result's prefix.
#[derive(Default)]
pub struct Template {
    text: String,
    marks: Marks,
    /// Set by the first unknown part: whether all of them are `at_apply`.
    unknown: Option<bool>,
}

impl Template {
    pub fn push_str(&mut self, text: &str) -> Result<()> {
        if self.unknown.is_none() {
            limits::check_string(self.text.len() + text.len())?;
            self.text.push_str(text);
        }
        Ok(())
    }

    /// Interpolates a value. After an error the result is unknown.
    pub fn push(&mut self, value: &Value) -> Result<()> {
        self.marks |= value.marks();
        let outcome = if value.is_null() {
            Err(Error::new(ErrorKind::Null, "a string is required, not null"))
        } else {
            convert(value, &Type::String).and_then(|part| self.push_converted(&part))
        };
        outcome.inspect_err(|_| self.unknown = Some(false))
    }

    fn push_converted(&mut self, part: &Value) -> Result<()> {
        let Some(unknown) = part.as_unknown() else {
            return self.push_str(part.as_str().map_or("", |text| text));
        };
        self.unknown = Some(unknown.at_apply && self.unknown != Some(false));
        Ok(())
    }

    pub fn finish(self) -> Value {
        let value = match self.unknown {
            None => Value::from(self.text),
            Some(at_apply) => unknown_string(&self.text, at_apply),
        };
        value.with_marks(self.marks)
    }
}

/// An unknown string that starts with `text`, less a last character that what follows could
/// combine with.
pub(crate) fn unknown_string(text: &str, at_apply: bool) -> Value {
    let start = Value::from(&text[..text.floor_char_boundary(LONGEST_PREFIX)]);
    let start = start.as_str().map_or("", |text| text);
    let is_final = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"<=>\r".contains(c);
    let end = match start.grapheme_indices(true).next_back() {
        Some((last, _)) if !start.ends_with(is_final) => last,
        _ => start.len(),
    };
    let prefix = start[..end].into();
    Unknown { at_apply, not_null: true, prefix, ..Unknown::new(Type::String) }.into()
}
