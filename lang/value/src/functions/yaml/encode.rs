//! Writes YAML in the one style that the peers use: blocks, with every string quoted or literal.

use crate::{Result, Value, View, limits};

/// A quoted string is folded at its first space past this column.
const WIDTH: usize = 80;
/// A longer key is written after a `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

pub(super) fn document(value: &Value) -> Result<String> {
    let mut writer = Writer::default();
    writer.node(value, 0, true)?;
    if writer.column > 0 {
        writer.new_line(0);
    }
    if matches!(value.view(), View::Null | View::Bool(_) | View::Number(_)) {
        writer.push("...\n");
    }
    Ok(writer.out)
}

#[derive(Default)]
struct Writer {
    out: String,
    column: usize,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        self.column = 0;
        self.push(&" ".repeat(indent));
    }

    /// Moves to `indent` on a line of its own. A literal string may already have ended the last.
    fn start_line(&mut self, indent: usize) {
        if self.column > 0 { self.new_line(indent) } else { self.push(&" ".repeat(indent)) }
    }

    /// Writes a value whose entries start at `indent`, the first on the current line if `inline`.
    fn node(&mut self, value: &Value, indent: usize, inline: bool) -> Result<()> {
        if value.children().next().is_none() {
            self.push(if inline { "" } else { " " });
            self.scalar(value, indent.max(2));
        }
        for (index, child) in value.children().enumerate() {
            // A list under a key is not indented.
            let indent = if inline || value.as_fields().is_some() { indent } else { indent - 2 };
            if index > 0 || !inline {
                self.start_line(indent);
            }
            let inline = match value.as_fields() {
                Some(fields) => self.key(&fields[index].0, indent),
                None => {
                    self.push("- ");
                    true
                }
            };
            self.node(child, indent + 2, inline)?;
        }
        limits::check_string(self.out.len())
    }

    /// Writes a key and its colon, and tells whether a collection can start on the same line.
    fn key(&mut self, key: &str, indent: usize) -> bool {
        let complex = key.len() > LONGEST_SIMPLE_KEY || key.contains(is_break);
        if complex {
            self.push("? ");
            self.string(key, indent + 2);
            self.start_line(indent);
            self.push(": ");
        } else {
            self.quoted(key, None);
            self.push(":");
        }
        complex
    }

    fn scalar(&mut self, value: &Value, indent: usize) {
        match value.view() {
            View::String(text) => self.string(text, indent),
            View::Null => self.push("null"),
            View::Bool(_) | View::Number(_) => self.push(&value.to_string()),
            View::Map(_) | View::Object(_) => self.push("{}"),
            _ => self.push("[]"),
        }
    }

    fn string(&mut self, text: &str, indent: usize) {
        let lines = || text.split_inclusive(is_break);
        let hides_spaces = text.split(is_break).any(|line| line.ends_with(' '));
        if !text.contains('\n') || hides_spaces || !text.chars().all(is_printable) {
            return self.quoted(text, Some(indent));
        }
        self.push(if text.starts_with(|c| c == ' ' || is_break(c)) { "|2" } else { "|" });
        self.push(match lines().next_back() {
            Some(last) if last.starts_with(is_break) => "+",
            Some(last) if last.ends_with(is_break) => "",
            _ => "-",
        });
        self.new_line(0);
        for line in lines() {
            self.start_line(if line.starts_with(is_break) { 0 } else { indent });
            self.push(line);
            if line.ends_with(is_break) {
                self.column = 0;
            }
        }
    }

    /// Folds long lines to `indent`, if there is one.
    fn quoted(&mut self, text: &str, indent: Option<usize>) {
        self.push("\"");
        for (at, c) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            let folds = c == ' ' && self.column > WIDTH && !before.ends_with(' ');
            match indent.filter(|_| folds && !before.is_empty() && !after.is_empty()) {
                Some(indent) => {
                    self.new_line(indent);
                    self.push(if after.starts_with(' ') { "\\" } else { "" });
                }
                None if is_printable(c) && !is_break(c) && !matches!(c, '"' | '\\') => {
                    self.push(c.encode_utf8(&mut [0; 4]));
                }
                None => self.push(&escape(c)),
            }
        }
        self.push("\"");
    }
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

fn escape(c: char) -> String {
    let letter = match u32::from(c) {
        0 => '0',
        code @ 7..=13 => char::from(b"abtnvfr"[code as usize - 7]),
        0x1b => 'e',
        0x22 | 0x5c => c,
        0x85 => 'N',
        0x2028 => 'L',
        0x2029 => 'P',
        code @ ..=0xff => return format!("\\x{code:02X}"),
        code @ ..=0xffff => return format!("\\u{code:04X}"),
        code => return format!("\\U{code:08X}"),
    };
    format!("\\{letter}")
}
