//! HCL's JSON syntax.
//!
//! What a JSON string means depends on where it stands: it may be literal text, a template or an
//! expression. [`parse`] therefore gives literal values, and the reader of a block asks for
//! [`templates`] or [`expressions`] where they apply.

use chumsky::prelude::*;
use logos::Logos;

use crate::ast::{Expr, ExprKind, ObjectItem};
use crate::brackets::Outermost;
use crate::codes::{DUPLICATE_ARGUMENT, SYNTAX};
use crate::lexer::{self, Lexed};
use crate::parser::{self, Expected, Mistake, Parsed, Rule, keyword, skip_until};
use crate::source::Excerpt;
use crate::{Diagnostic, SourceFile, Span, Token, TokenKind};

/// Parses a JSON file into literal values. An object keeps its order and its repeated keys.
pub fn parse(file: &SourceFile) -> Parsed<Expr> {
    let excerpt = Excerpt::whole(file);
    parser::run(&excerpt, lex(&excerpt), Outermost::Expression, |tokens| {
        value(&excerpt).parse(tokens)
    })
    .or_error(&excerpt)
}

/// `value` with each of its strings, keys included, read as a template.
pub fn templates(file: &SourceFile, value: &Expr, diagnostics: &mut Vec<Diagnostic>) -> Expr {
    reread(value, diagnostics, &|text, span| {
        let has_sequence = text.contains("${") || text.contains("%{");
        has_sequence.then(|| parser::template_in(&string_excerpt(file, text, span)))
    })
}

/// `value` with each of its strings read as an expression, as in `type` and `depends_on`.
pub fn expressions(file: &SourceFile, value: &Expr, diagnostics: &mut Vec<Diagnostic>) -> Expr {
    reread(value, diagnostics, &|text, span| {
        Some(parser::expression_in(&string_excerpt(file, text, span)))
    })
}

fn reread(
    value: &Expr,
    diagnostics: &mut Vec<Diagnostic>,
    read: &dyn Fn(&str, Span) -> Option<Parsed<Expr>>,
) -> Expr {
    let kind = match &value.kind {
        ExprKind::String(text) => match read(text, value.span) {
            Some(parsed) => {
                diagnostics.extend(parsed.diagnostics);
                parsed.tree.kind
            }
            None => value.kind.clone(),
        },
        ExprKind::Tuple(elements) => {
            ExprKind::Tuple(elements.iter().map(|each| reread(each, diagnostics, read)).collect())
        }
        ExprKind::Object(items) => {
            let item = |item: &ObjectItem| ObjectItem {
                key: reread(&item.key, diagnostics, read),
                value: reread(&item.value, diagnostics, read),
            };
            ExprKind::Object(items.iter().map(item).collect())
        }
        literal => literal.clone(),
    };
    Expr { kind, span: value.span }
}

/// Reports the repeated keys in a value. Native syntax allows them, and JSON does not.
pub fn check_keys(value: &Expr, diagnostics: &mut Vec<Diagnostic>) {
    value.walk(&mut |expr| {
        let ExprKind::Object(items) = &expr.kind else { return };
        let mut seen = std::collections::HashMap::new();
        for ObjectItem { key, .. } in items {
            if let Some(first) = seen.insert(key.as_str(), key.span) {
                let duplicate = Diagnostic::error(DUPLICATE_ARGUMENT, "This key is set twice");
                diagnostics.push(duplicate.at(key.span).with_label(first, "first set here"));
            }
        }
    });
}

/// Ties the decoded `text` of the string at `span` to its place in the file.
fn string_excerpt<'a>(file: &'a SourceFile, text: &'a str, span: Span) -> Excerpt<'a> {
    let mut at = span.start as usize + 1;
    let mut anchors = vec![(0, at)];
    for (offset, character) in text.char_indices() {
        let escape = match file.text().as_bytes().get(at..at + 2) {
            Some(b"\\u") => 6 * character.len_utf16(),
            Some([b'\\', _]) => 2,
            _ => {
                at += character.len_utf8();
                continue;
            }
        };
        at += escape;
        anchors.push((offset + character.len_utf8(), at));
    }
    Excerpt { file, text, anchors }
}

#[derive(Logos)]
#[logos(skip r"[ \t\r\n]+")]
enum JsonToken {
    #[token("{", |_| TokenKind::OpenBrace)]
    #[token("}", |_| TokenKind::CloseBrace)]
    #[token("[", |_| TokenKind::OpenBracket)]
    #[token("]", |_| TokenKind::CloseBracket)]
    #[token(",", |_| TokenKind::Comma)]
    #[token(":", |_| TokenKind::Colon)]
    #[token("=", |_| TokenKind::Assign)]
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*", |_| TokenKind::Name)]
    #[regex(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?", |_| TokenKind::Number)]
    #[regex(r#""([^"\\\n]|\\[^\n])*"?"#, |_| TokenKind::JsonString)]
    Plain(TokenKind),
    #[regex(r"(#|//|/\*)[^\n]*", allow_greedy = true)]
    Comment,
}

fn lex(excerpt: &Excerpt) -> Lexed {
    let mut lexed =
        Lexed { diagnostics: Vec::from_iter(lexer::utf16(excerpt)), ..Lexed::default() };
    if !lexed.diagnostics.is_empty() {
        return lexed;
    }
    for (token, range) in JsonToken::lexer(excerpt.text).spanned() {
        let span = excerpt.span(range);
        let (kind, summary) = match (token, excerpt.slice(span)) {
            (Ok(JsonToken::Plain(kind)), _) => (kind, None),
            (Ok(JsonToken::Comment), _) => (TokenKind::Comment, Some("JSON has no comments")),
            (Err(()), "\u{feff}") => {
                (TokenKind::Comment, Some("JSON cannot start with a byte order mark"))
            }
            (Err(()), "'") => (TokenKind::Invalid, Some("JSON strings take double quotes")),
            (Err(()), _) => (TokenKind::Invalid, Some("Invalid character in JSON")),
        };
        lexed
            .diagnostics
            .extend(summary.map(|summary| Diagnostic::error(SYNTAX, summary).at(span)));
        lexed.tokens.push(Token { kind, span });
    }
    lexed
}

fn value<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, Expr> {
    use TokenKind::*;
    let string = just(JsonString).validate(|_, extra, emitter| {
        let span: Span = extra.span();
        let written = String::from_utf8_lossy(&excerpt.file.bytes()[span.range()]);
        let kind = serde_json::from_str(&written).map(ExprKind::String).unwrap_or_else(|_| {
            let help = "It must end on its own line, and use only JSON's escapes.";
            emitter.emit(Mistake::new(span, "Invalid JSON string", help));
            ExprKind::Error
        });
        Expr { kind, span }
    });
    recursive(move |value| {
        let member = string.then_ignore(just(Colon)).then(value.clone());
        let members =
            list(excerpt, member.map(|(key, value)| ObjectItem { key, value }), CloseBrace);
        let other = choice((
            just(OpenBrace).ignore_then(members).map(ExprKind::Object),
            just(OpenBracket).ignore_then(list(excerpt, value, CloseBracket)).map(ExprKind::Tuple),
            just(Number).map_with(|_, extra| ExprKind::Number(excerpt.slice(extra.span()).into())),
            keyword(excerpt, "true").to(ExprKind::Bool(true)),
            keyword(excerpt, "false").to(ExprKind::Bool(false)),
            keyword(excerpt, "null").to(ExprKind::Null),
        ));
        let other = other.map_with(|kind, extra| Expr { kind, span: extra.span() });
        string.or(other).labelled(Expected::Expression).boxed()
    })
}

/// Items and their closer. An item that does not parse is left out.
fn list<'a, T: Clone + 'a>(
    excerpt: &'a Excerpt,
    item: impl Rule<'a, T>,
    closer: TokenKind,
) -> impl Rule<'a, Vec<T>> {
    let skip = skip_until(|last, ahead| last.is_some() && ahead[0] == Some(TokenKind::Comma));
    let broken = none_of([closer]).rewind().ignore_then(skip).to(None);
    let item =
        item.map_with(|item, extra| Some((item, extra.span()))).recover_with(via_parser(broken));
    let items = item.then(just(TokenKind::Comma).to_span().or_not()).repeated().collect::<Vec<_>>();
    items.then(just(closer).to_span()).validate(move |(items, end): (_, Span), _, emitter| {
        let count = items.len();
        let mut kept = Vec::with_capacity(count);
        for (index, (item, comma)) in items.into_iter().enumerate() {
            match (comma, index + 1 == count, &item) {
                (Some(comma), true, _) => {
                    emitter.emit(Mistake::new(comma, "Trailing comma", "JSON does not allow one."));
                }
                (None, false, &Some((_, before))) => {
                    emitter.emit(missing_comma(excerpt, before, end))
                }
                _ => {}
            }
            kept.extend(item.map(|(item, _)| item));
        }
        kept
    })
}

/// The peers blame the token after the enclosing value, so the label carries the real place.
fn missing_comma(excerpt: &Excerpt, before: Span, end: Span) -> Mistake {
    let next = excerpt.text.len() - excerpt.text[end.end as usize..].trim_start().len();
    let missing = Diagnostic::error(SYNTAX, "Missing comma").at(excerpt.span(next..next));
    Mistake::Explained(missing.with_label(Span { start: before.end, ..before }, "add a comma here"))
}
