//! Values as `tofu console` prints them, which hides whatever is marked.

use std::fmt::{self, Write};

use subsoil_syntax::lexer::is_printable;

use crate::{Type, Value, View};

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_value(f, self, 0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.view() {
            _ if !self.marks().is_empty() => write!(f, "{:?}", self.marks()),
            View::Null => write!(f, "Null({:?})", self.ty()),
            view => view.fmt(f),
        }
    }
}

fn write_value(f: &mut fmt::Formatter<'_>, value: &Value, indent: usize) -> fmt::Result {
    let (open, close) = match value.view() {
        View::Unknown(_) => return f.write_str("(known after apply)"),
        _ if value.marks().is_sensitive() => return f.write_str("(sensitive value)"),
        _ if value.marks().is_ephemeral() => return f.write_str("(ephemeral value)"),
        View::Null => return write_null(f, &value.ty()),
        View::Bool(truth) => return write!(f, "{truth}"),
        View::Number(number) => return write!(f, "{number}"),
        View::String(text) => return write_string(f, text, indent),
        View::Tuple(_) => ("[", "]"),
        View::List(_) => ("tolist([", "])"),
        View::Set(_) => ("toset([", "])"),
        View::Object(_) => ("{", "}"),
        View::Map(_) => ("tomap({", "})"),
    };
    f.write_str(open)?;
    let inner = indent + 2;
    for (index, child) in value.children().enumerate() {
        write!(f, "\n{:inner$}", "")?;
        if let Some(fields) = value.as_fields() {
            write_string(f, &fields[index].0, inner)?;
            f.write_str(" = ")?;
            write_value(f, child, inner)?;
        } else {
            write_value(f, child, inner)?;
            f.write_char(',')?;
        }
    }
    if value.children().next().is_some() {
        write!(f, "\n{:indent$}", "")?;
    }
    f.write_str(close)
}

fn write_null(f: &mut fmt::Formatter<'_>, ty: &Type) -> fmt::Result {
    fn name(ty: &Type) -> String {
        match (ty, ty.uniform_element()) {
            (Type::Any, _) => "dynamic".to_owned(),
            (_, Some(element)) => format!("{} of {}", ty.keyword(), name(element)),
            (_, None) => ty.keyword().to_owned(),
        }
    }
    match ty {
        Type::Any | Type::Seq(_) | Type::Record(_) => f.write_str("null"),
        Type::Bool | Type::Number | Type::String => write!(f, "to{ty}(null)"),
        Type::Tuple(_) | Type::Object(_) => write!(f, "null /* {} */", ty.keyword()),
        _ => write!(f, "to{}(null) /* of {} */", ty.keyword(), name(&ty.element())),
    }
}

fn write_string(f: &mut fmt::Formatter<'_>, text: &str, indent: usize) -> fmt::Result {
    if !text.contains('\n') {
        return f.write_str(&quote(text));
    }
    let mut marker = "EOT".to_owned();
    while text.split('\n').any(|line| line.trim() == marker) {
        marker.push('_');
    }
    write!(f, "<<{}{marker}", if indent > 0 { "-" } else { "" })?;
    text.split('\n')
        .chain([marker.as_str()])
        .try_for_each(|line| write!(f, "\n{:indent$}{line}", ""))
}

/// Puts text in double quotes, with Go's escapes for what is not printable.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match (c, u32::from(c)) {
            ('"' | '\\', _) => out.extend(['\\', c]),
            (_, code @ 7..=13) => out.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
            _ if is_printable(c) => out.push(c),
            (_, code @ ..=0x7f) => out.push_str(&format!("\\x{code:02x}")),
            (_, code @ ..=0xffff) => out.push_str(&format!("\\u{code:04x}")),
            (_, code) => out.push_str(&format!("\\U{code:08x}")),
        }
    }
    out + "\""
}
