//! The changes beyond spacing: quoted labels, unwrapped `"${…}"` and modern variable types.

use unicode_normalization::UnicodeNormalization;

use super::layout::{is_inline, nesting};
use crate::TokenKind::*;
use crate::ast::{Block, Body, Expr, ExprKind};
use crate::lexer::escape_templates;
use crate::lexer::is_printable;
use crate::{Edit, SourceFile, Span, Token};

pub(super) fn edits(file: &SourceFile, tokens: &[Token], body: &Body) -> Vec<Edit> {
    let mut rewriter = Rewriter { file, tokens, edits: Vec::new() };
    rewriter.body(body, false, true);
    rewriter.edits
}

struct Rewriter<'a> {
    file: &'a SourceFile,
    tokens: &'a [Token],
    edits: Vec<Edit>,
}

impl Rewriter<'_> {
    fn replace(&mut self, span: Span, replacement: impl Into<String>) {
        self.edits.push(Edit { span, replacement: replacement.into() });
    }

    fn body(&mut self, body: &Body, is_variable: bool, is_file: bool) {
        for attribute in &body.attributes {
            if is_variable && attribute.name.text == "type" {
                self.variable_type(&attribute.value);
            } else if matches!(attribute.value.kind, ExprKind::Wrapped(_)) {
                self.unwrap(attribute.value.span);
            }
        }
        for block in &body.blocks {
            self.labels(block);
            self.body(&block.body, is_file && block.kind.text == "variable", false);
        }
    }

    fn variable_type(&mut self, written: &Expr) {
        match self.file.slice(written.span) {
            bare @ ("list" | "map" | "set") => self.replace(written.span, format!("{bare}(any)")),
            "\"string\"" => self.replace(written.span, "string"),
            "\"list\"" => self.replace(written.span, "list(string)"),
            "\"map\"" => self.replace(written.span, "map(string)"),
            _ => {}
        }
    }

    /// Takes `"${` and `}"` off a whole value.
    fn unwrap(&mut self, span: Span) {
        let index = |offset| self.tokens.partition_point(|token| token.span.start < offset);
        let (start, end) = (index(span.start), index(span.end));
        let [Token { kind: OpenQuote, .. }, _, inside @ .., _, _] = &self.tokens[start..end] else {
            return;
        };
        let is_written = |token: &Token| token.kind != Newline;
        let (Some(first), Some(last)) =
            (inside.iter().position(is_written), inside.iter().rposition(is_written))
        else {
            return;
        };
        let Some(parenthesize) = self.needs_parentheses(&inside[first..=last]) else { return };
        // A line comment or a heredoc needs the line break that follows it.
        let last = last + usize::from(self.is_line_comment(&inside[last]));
        let needs_break = matches!(inside[last].kind, Newline | CloseHeredoc);
        let ends_line = self.tokens.get(end).is_some_and(|next| next.kind == Newline);
        if needs_break && (parenthesize || !ends_line) {
            return;
        }
        let (open, close) = if parenthesize { ("(", ")") } else { ("", "") };
        self.replace(Span { end: inside[first].span.start, ..span }, open);
        self.replace(Span { start: inside[last].span.end, ..span }, close);
    }

    /// Whether a value spans lines, and so needs parentheses once it is unwrapped. The peers
    /// overlook some line breaks, and then write a file that does not parse. `None` if it holds a
    /// heredoc with sequences, which they leave wrapped.
    fn needs_parentheses(&self, value: &[Token]) -> Option<bool> {
        let (mut depth, mut quotes) = (0, 0);
        let (mut has_break, mut has_bare_break) = (false, false);
        for (at, token) in value.iter().enumerate() {
            depth += nesting(token.kind);
            match token.kind {
                OpenQuote => quotes += 1,
                CloseQuote => quotes -= 1,
                CloseSequence if quotes == 0 => return None,
                Newline => {
                    has_break |= !self.is_line_comment(&value[at - 1]);
                    has_bare_break |= depth == 0;
                }
                _ => {}
            }
        }
        let ends = value.first().zip(value.last()).map(|(first, last)| (first.kind, last.kind));
        Some(has_bare_break || has_break && ends != Some((OpenParen, CloseParen)))
    }

    fn is_line_comment(&self, token: &Token) -> bool {
        token.kind == Comment && !is_inline(self.file, token)
    }

    /// Quotes each label. As in the peers, this drops a comment that stands before one.
    fn labels(&mut self, block: &Block) {
        let mut end = block.kind.span.end;
        for label in &block.labels {
            let with_gap = Span { start: end, ..label.span };
            end = label.span.end;
            let written = self.file.slice(with_gap).trim_start();
            let is_plain = |byte| matches!(byte, b' '..=b'~') && byte != b'\\';
            if !(written.starts_with('"') && written.bytes().all(is_plain)) {
                self.replace(with_gap, quoted(label));
            }
        }
    }
}

/// `text` as a string literal.
pub fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\r' | '\t' | '"' | '\\' => c.escape_default().to_string(),
        _ if is_printable(c) => c.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    let escaped: String = text.nfc().map(escape).collect();
    format!("\"{}\"", escape_templates(&escaped))
}
