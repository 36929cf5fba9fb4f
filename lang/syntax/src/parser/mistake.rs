//! The parser's error type, and the advice that it turns into.
//!
//! Most alternatives that the parser tries fail, so failing must not allocate. chumsky's own
//! `Rich` does.

use chumsky::DefaultExpected;
use chumsky::label::LabelError;
use chumsky::util::MaybeRef;

use super::Tokens;
use crate::codes::SYNTAX;
use crate::source::Excerpt;
use crate::{Diagnostic, Span, TokenKind};

#[derive(Debug, Clone)]
pub(crate) enum Mistake {
    Unexpected { span: Span, found: Option<TokenKind>, tokens: u64, other: Option<Expected> },
    Explained(Diagnostic),
}

/// Something expected that is not one kind of token.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Expected {
    Expression,
    Keyword(&'static str),
}

impl Mistake {
    pub fn new(span: Span, summary: impl Into<String>, help: &str) -> Self {
        Self::Explained(Diagnostic::error(SYNTAX, summary).at(span).with_help(help))
    }

    /// Whether the parser stumbled on a token that was already reported, or supplied as a repair.
    pub fn follows_repair(&self) -> bool {
        match self {
            Self::Unexpected { span, found, .. } => {
                matches!(found, None | Some(TokenKind::Invalid)) || span.start == span.end
            }
            Self::Explained(_) => false,
        }
    }

    pub fn into_diagnostic(self, excerpt: &Excerpt) -> Diagnostic {
        let (span, found, tokens, other) = match self {
            Self::Explained(diagnostic) => return diagnostic,
            Self::Unexpected { span, found, tokens, other } => (span, found, tokens, other),
        };
        let expects = |kind: TokenKind| tokens & bit(kind) != 0;
        let found_text = match found.map(TokenKind::describe) {
            None => "the end of the input".to_owned(),
            Some("a name" | "a symbol") => format!("`{}`", excerpt.slice(span)),
            Some(description) => description.to_owned(),
        };
        let summary = match list_expected(expects, other) {
            Some(expected) => format!("Expected {expected}, found {found_text}"),
            None => format!("Unexpected {found_text}"),
        };
        let mut diagnostic = Diagnostic::error(SYNTAX, summary).at(span);
        let wants_value = other == Some(Expected::Expression);
        diagnostic.help =
            found.and_then(|found| advice(found, expects, wants_value)).map(Into::into);
        diagnostic
    }
}

fn bit(kind: TokenKind) -> u64 {
    1 << kind as u8
}

/// Names what could end the construct, leaving out the operators that could continue it.
fn list_expected(expects: impl Fn(TokenKind) -> bool, other: Option<Expected>) -> Option<String> {
    use TokenKind::*;
    let enders = [
        Assign,
        Colon,
        Arrow,
        Comma,
        OpenBrace,
        CloseBracket,
        CloseParen,
        CloseBrace,
        CloseSequence,
        Newline,
    ];
    let mut names: Vec<_> = match other {
        Some(Expected::Expression) => return Some("a value".to_owned()),
        _ if expects(JsonString) => return Some("a property name in double quotes".to_owned()),
        _ if expects(Name) && !expects(OpenBrace) => return Some("a name".to_owned()),
        _ => enders.into_iter().filter(|&kind| expects(kind)).map(TokenKind::describe).collect(),
    };
    match (names.pop(), other) {
        (None, Some(Expected::Keyword(word))) => Some(format!("`{word}`")),
        (None, _) => expects(OpenParen).then(|| "`(`".to_owned()),
        (Some(last), _) if names.is_empty() => Some(last.to_owned()),
        (Some(last), _) => Some(format!("{} or {last}", names.join(", "))),
    }
}

fn advice(
    found: TokenKind,
    expects: impl Fn(TokenKind) -> bool,
    wants_value: bool,
) -> Option<&'static str> {
    use TokenKind::*;
    let starts_item = expects(Name) && expects(Newline) && !wants_value;
    let continues = found.is_operator() || matches!(found, Dot | Colon);
    Some(match found {
        Less if wants_value => "A heredoc starts with `<<NAME` or `<<-NAME`, then a newline.",
        Newline if wants_value || expects(Colon) && !expects(Assign) => {
            "To continue an expression on the next line, put parentheses around it."
        }
        _ if continues && (starts_item || wants_value && expects(Newline)) => {
            "To continue an expression from the line above, put parentheses around it."
        }
        Newline if expects(OpenBrace) => {
            "An argument is `name = value`. A block's `{` goes on the same line as its type."
        }
        OpenQuote if starts_item => "The names of arguments and block types are not quoted.",
        OpenBrace if starts_item => "JSON belongs in a file whose name ends in `.json`.",
        Colon if expects(Assign) => "Arguments are set with `=`.",
        Assign if expects(OpenBrace) => "A block has no `=` before its `{`.",
        Comma if expects(Newline) && !wants_value => "Separate arguments by newlines, not commas.",
        CloseBrace if expects(Newline) && !wants_value => "Put the `}` on a line of its own.",
        Newline if expects(CloseBrace) => {
            "A one-line block holds one argument. Otherwise, start a new line after the `{`."
        }
        _ if expects(CloseSequence) => "To keep `${` as literal text, write `$${`.",
        OpenInterpolation | OpenDirective => "A label is a literal string.",
        _ => return None,
    })
}

impl<'a> chumsky::error::Error<'a, Tokens<'a>> for Mistake {
    #[inline]
    fn merge(mut self, later: Self) -> Self {
        match (&mut self, later) {
            (Self::Explained(_), _) => {}
            (_, explained @ Self::Explained(_)) => self = explained,
            (
                Self::Unexpected { tokens, other, .. },
                Self::Unexpected { tokens: more, other: label, .. },
            ) => {
                *tokens |= more;
                if *other != Some(Expected::Expression) {
                    *other = label.or(*other);
                }
            }
        }
        self
    }
}

impl<'a> LabelError<'a, Tokens<'a>, DefaultExpected<'a, TokenKind>> for Mistake {
    #[inline]
    fn expected_found<E: IntoIterator<Item = DefaultExpected<'a, TokenKind>>>(
        expected: E,
        found: Option<MaybeRef<'a, TokenKind>>,
        span: Span,
    ) -> Self {
        let tokens = expected.into_iter().fold(0, |tokens, expected| match expected {
            DefaultExpected::Token(kind) => tokens | bit(*kind),
            _ => tokens,
        });
        Self::Unexpected { span, found: found.map(|kind| *kind), tokens, other: None }
    }
}

impl<'a> LabelError<'a, Tokens<'a>, Expected> for Mistake {
    #[inline]
    fn expected_found<E: IntoIterator<Item = Expected>>(
        expected: E,
        found: Option<MaybeRef<'a, TokenKind>>,
        span: Span,
    ) -> Self {
        let other = expected.into_iter().next();
        Self::Unexpected { span, found: found.map(|kind| *kind), tokens: 0, other }
    }

    #[inline]
    fn label_with(&mut self, label: Expected) {
        if let Self::Unexpected { tokens, other, .. } = self {
            (*tokens, *other) = (0, Some(label));
        }
    }
}
