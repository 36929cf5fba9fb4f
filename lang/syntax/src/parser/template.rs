//! Templates: the grammar gives a flat run of pieces, which are then trimmed and nested.

use std::borrow::Cow;

use chumsky::prelude::*;

use super::expression::loop_head;
use super::{Mistake, Rule, keyword};
use crate::TokenKind::*;
use crate::ast::{self, Expr, ExprKind, Loop, TemplatePart};
use crate::codes::LIMIT;
use crate::source::Excerpt;
use crate::{Diagnostic, MAX_NESTING, Span};

#[derive(Clone)]
enum Piece<'a> {
    Text(Cow<'a, str>),
    Sequence(Sequence, Span),
}

#[derive(Clone)]
enum Sequence {
    Interpolation(Expr),
    If(Expr),
    Else,
    EndIf,
    For(Box<Loop>),
    EndFor,
}

/// A quoted string or a heredoc.
pub(super) fn delimited<'a>(
    excerpt: &'a Excerpt,
    expression: impl Rule<'a, Expr>,
) -> impl Rule<'a, ExprKind> {
    let sequence = sequence(excerpt, expression);
    let plain = quoted_text(excerpt).then_ignore(just(CloseQuote));
    let plain = plain.map(|text| ExprKind::String(text.into()));
    let pieces = quoted_text(excerpt).map(Piece::Text).or(sequence.clone()).repeated().collect();
    let quoted = pieces.then(just(CloseQuote).to_span()).validate(|(pieces, end), _, emitter| {
        assemble(excerpt, pieces, false, end).map_err(|error| emitter.emit(error))
    });
    let heredoc = just(OpenHeredoc)
        .to_span()
        .then(raw_pieces(excerpt, sequence))
        .then(just(CloseHeredoc).to_span())
        .validate(|((opener, pieces), end), _, emitter| {
            let flush = excerpt.slice(opener).starts_with("<<-");
            assemble(excerpt, pieces, flush, end).map_err(|error| emitter.emit(error))
        });
    let or_error = |kind: Result<ExprKind, ()>| kind.unwrap_or(ExprKind::Error);
    just(OpenQuote).ignore_then(plain.or(quoted.map(or_error).boxed())).or(heredoc.map(or_error))
}

/// A template with no delimiters: a template file or a JSON string.
pub(super) fn bare<'a>(
    excerpt: &'a Excerpt,
    expression: impl Rule<'a, Expr>,
) -> impl Rule<'a, Expr> {
    let span = excerpt.span(0..excerpt.text.len());
    raw_pieces(excerpt, sequence(excerpt, expression)).validate(move |pieces, _, emitter| {
        let kind = assemble(excerpt, pieces, false, Span { start: span.end, ..span });
        Expr { kind: kind.map_err(|error| emitter.emit(error)).unwrap_or(ExprKind::Error), span }
    })
}

/// A quoted block label.
pub(super) fn label<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, ast::Name> {
    let text = quoted_text(excerpt).or_not().delimited_by(just(OpenQuote), just(CloseQuote));
    text.map_with(|text, extra| ast::Name {
        text: text.unwrap_or_default().into(),
        span: extra.span(),
    })
}

fn quoted_text<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, Cow<'a, str>> {
    just(Text).validate(|_, extra, emitter| {
        let text = excerpt.slice(extra.span());
        unescape(text).unwrap_or_else(|| {
            let help = r#"The escapes are \n, \r, \t, \", \\, \uNNNN and \UNNNNNNNN. For a backslash, write \\."#;
            emitter.emit(Mistake::new(extra.span(), "Invalid escape sequence", help));
            text.into()
        })
    })
}

fn raw_pieces<'a>(
    excerpt: &'a Excerpt,
    sequence: impl Rule<'a, Piece<'a>>,
) -> impl Rule<'a, Vec<Piece<'a>>> {
    let text = just(Text).map_with(|_, extra| Piece::Text(undouble(excerpt.slice(extra.span()))));
    text.or(sequence).repeated().collect().boxed()
}

fn sequence<'a>(excerpt: &'a Excerpt, expression: impl Rule<'a, Expr>) -> impl Rule<'a, Piece<'a>> {
    let directive = choice((
        keyword(excerpt, "else").to(Sequence::Else),
        keyword(excerpt, "endif").to(Sequence::EndIf),
        keyword(excerpt, "endfor").to(Sequence::EndFor),
        loop_head(excerpt, expression.clone()).map(|over| Sequence::For(Box::new(over))),
        keyword(excerpt, "if").ignore_then(expression.clone()).map(Sequence::If),
    ));
    just(OpenInterpolation)
        .ignore_then(expression.map(Sequence::Interpolation))
        .or(just(OpenDirective).ignore_then(directive))
        .then_ignore(just(CloseSequence))
        .map_with(|sequence, extra| Piece::Sequence(sequence, extra.span()))
        .boxed()
}

/// Turns `$${` and `%%{` into the text that they stand for.
fn undouble(text: &str) -> Cow<'_, str> {
    if !text.contains('{') {
        return text.into();
    }
    text.replace("$${", "${").replace("%%{", "%{").into()
}

fn unescape(text: &str) -> Option<Cow<'_, str>> {
    let text = undouble(text);
    if !text.contains('\\') {
        return Some(text);
    }
    let mut decoded = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            decoded.push(character);
            continue;
        }
        decoded.push(match characters.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            literal @ ('"' | '\\') => literal,
            unicode @ ('u' | 'U') => {
                let mut digits = 0..if unicode == 'u' { 4 } else { 8 };
                let digit = |code: u32, _| Some(code << 4 | characters.next()?.to_digit(16)?);
                char::from_u32(digits.try_fold(0, digit)?)?
            }
            _ => return None,
        });
    }
    Some(decoded.into())
}

fn assemble(
    excerpt: &Excerpt,
    mut pieces: Vec<Piece>,
    flush: bool,
    end: Span,
) -> Result<ExprKind, Mistake> {
    strip(excerpt, &mut pieces);
    if flush {
        remove_indentation(&mut pieces);
    }
    let alone = pieces.len() == 1;
    let mut rest = pieces.into_iter();
    let (mut parts, ender) = nest(&mut rest, end, 0)?;
    if let Some((_, span)) = ender {
        let help = "No `%{ if }` or `%{ for }` is open here.";
        return Err(Mistake::new(span, "Unexpected template directive", help));
    }
    Ok(match (parts.pop(), parts.is_empty()) {
        (None, _) => ExprKind::String("".into()),
        (Some(TemplatePart::Text(text)), true) => ExprKind::String(text),
        (Some(TemplatePart::Interpolation(expr)), true) if alone => {
            ExprKind::Wrapped(Box::new(expr))
        }
        (Some(last), _) => {
            parts.push(last);
            ExprKind::Template(parts)
        }
    })
}

/// Applies each `~`. As in HCL it reaches only the neighbouring piece, which is one line at most.
fn strip(excerpt: &Excerpt, pieces: &mut [Piece]) {
    for index in 0..pieces.len() {
        let Piece::Sequence(_, span) = pieces[index] else { continue };
        let written = excerpt.slice(span);
        if written.as_bytes().get(2) == Some(&b'~')
            && let Some(Piece::Text(before)) = pieces[..index].last_mut()
        {
            *before = before.trim_end().to_owned().into();
        }
        if written.ends_with("~}")
            && let Some(Piece::Text(after)) = pieces.get_mut(index + 1)
        {
            *after = after.trim_start().to_owned().into();
        }
    }
}

/// Removes the indentation that all lines of a `<<-` heredoc share. Blank lines stay as they are.
fn remove_indentation(pieces: &mut [Piece]) {
    let mut indented = Vec::new();
    let mut shared = usize::MAX;
    let mut starts_line = true;
    for piece in pieces {
        let Piece::Text(text) = piece else {
            shared = if std::mem::take(&mut starts_line) { 0 } else { shared };
            continue;
        };
        let ends_line = text.ends_with('\n');
        if std::mem::replace(&mut starts_line, ends_line) && !(ends_line && text.trim().is_empty())
        {
            shared = shared.min(text.chars().take_while(|c| c.is_whitespace()).count());
            indented.push(text);
        }
    }
    for text in indented {
        let width = text.chars().take(shared).map(char::len_utf8).sum::<usize>();
        text.to_mut().drain(..width);
    }
}

type Nested = (Vec<TemplatePart>, Option<(Sequence, Span)>);

/// Reads parts up to the first `else`, `endif` or `endfor` that is not theirs, and returns it too.
fn nest(
    pieces: &mut std::vec::IntoIter<Piece>,
    end: Span,
    depth: usize,
) -> Result<Nested, Mistake> {
    let mut parts = Vec::new();
    let mut text = String::new();
    let ender = loop {
        let (sequence, span) = match pieces.next() {
            Some(Piece::Text(more)) => {
                text.push_str(&more);
                continue;
            }
            Some(Piece::Sequence(sequence, span)) => (sequence, span),
            None => break None,
        };
        if depth > MAX_NESTING {
            let summary = format!("Template directives nest more than {MAX_NESTING} deep");
            return Err(Mistake::Explained(Diagnostic::error(LIMIT, summary).at(span)));
        }
        let missing = |wanted: &str, found: Option<(Sequence, Span)>| {
            let summary = format!("Expected `%{{ {wanted} }}`");
            let blamed = found.map_or(end, |(_, span)| span);
            let missing = Diagnostic::error(crate::codes::SYNTAX, summary).at(blamed);
            Mistake::Explained(missing.with_label(span, "to close this"))
        };
        let part = match sequence {
            Sequence::Interpolation(expr) => TemplatePart::Interpolation(expr),
            Sequence::If(condition) => {
                let (then, ender) = nest(pieces, end, depth + 1)?;
                let (otherwise, ender) = match ender {
                    Some((Sequence::Else, _)) => nest(pieces, end, depth + 1)?,
                    ender => (Vec::new(), ender),
                };
                let Some((Sequence::EndIf, _)) = ender else { return Err(missing("endif", ender)) };
                TemplatePart::If { condition: Box::new(condition), then, otherwise }
            }
            Sequence::For(over) => match nest(pieces, end, depth + 1)? {
                (body, Some((Sequence::EndFor, _))) => TemplatePart::For { over, body },
                (_, ender) => return Err(missing("endfor", ender)),
            },
            Sequence::Else | Sequence::EndIf | Sequence::EndFor => break Some((sequence, span)),
        };
        push_text(&mut parts, &mut text);
        parts.push(part);
    };
    push_text(&mut parts, &mut text);
    Ok((parts, ender))
}

fn push_text(parts: &mut Vec<TemplatePart>, text: &mut String) {
    if !text.is_empty() {
        parts.push(TemplatePart::Text(text.as_str().into()));
        text.clear();
    }
}
