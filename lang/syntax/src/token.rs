//! The tokens of both syntaxes.

use logos::Logos;

use crate::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Empty for a token that was supplied to repair the text.
    pub span: Span,
}

/// The patterns are those of native code. Kinds without one arise inside templates or from repair.
#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t]+")]
pub enum TokenKind {
    #[regex(r"[\p{ID_Start}_][\p{ID_Continue}-]*")]
    Name,
    /// As in HCL, `1.2.3` is one token, which the parser refuses.
    #[regex(r"[0-9](([0-9.]|[eE][+-]?[0-9])*([0-9]|[eE][+-]?[0-9]))?")]
    Number,
    #[regex(r"\r?\n")]
    Newline,
    /// Without its line ending.
    #[regex(r"(#|//)([^\n]*[^\r\n])?", allow_greedy = true)]
    #[token("/*", block_comment)]
    Comment,
    #[regex(r"(<{7}|={7}|>{7}|\|{7})( [^\r\n]*)?", allow_greedy = true)]
    ConflictMarker,

    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,

    #[token("=")]
    Assign,
    #[token("=>")]
    Arrow,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("...")]
    Ellipsis,
    #[token(":")]
    Colon,
    #[token("::")]
    DoubleColon,
    #[token("?")]
    Question,

    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterOrEqual,
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[token("!")]
    Not,

    #[token("\"")]
    OpenQuote,
    CloseQuote,
    /// With its line ending, and any spaces before that, which are a mistake.
    #[regex(r"<<-?[\p{ID_Start}_][\p{ID_Continue}-]*[ \t]*\r?\n")]
    OpenHeredoc,
    /// With its padding, without its line ending.
    CloseHeredoc,
    /// Literal text of a template, one line at most.
    Text,
    /// `${` or `${~`.
    OpenInterpolation,
    /// `%{` or `%{~`.
    OpenDirective,
    /// The `}` or `~}` that ends an interpolation or a directive.
    #[token("~}")]
    CloseSequence,
    /// A JSON string, with its quotes.
    JsonString,

    /// Something that has already been reported.
    Invalid,
}

fn block_comment(lexer: &mut logos::Lexer<TokenKind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |end| end + 2));
}

impl TokenKind {
    /// The token that closes this one.
    pub fn closer(self) -> Option<Self> {
        Some(match self {
            Self::OpenBrace => Self::CloseBrace,
            Self::OpenBracket => Self::CloseBracket,
            Self::OpenParen => Self::CloseParen,
            Self::OpenQuote => Self::CloseQuote,
            Self::OpenHeredoc => Self::CloseHeredoc,
            Self::OpenInterpolation | Self::OpenDirective => Self::CloseSequence,
            _ => return None,
        })
    }

    pub fn is_closer(self) -> bool {
        use TokenKind::*;
        matches!(
            self,
            CloseBrace | CloseBracket | CloseParen | CloseQuote | CloseHeredoc | CloseSequence
        )
    }

    pub fn is_operator(self) -> bool {
        (Self::Question as u8..=Self::Not as u8).contains(&(self as u8))
    }

    /// How a message names this kind.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Name => "a name",
            Self::Number => "a number",
            Self::Newline => "the end of the line",
            Self::OpenBrace => "`{`",
            Self::CloseBrace | Self::CloseSequence => "`}`",
            Self::OpenBracket => "`[`",
            Self::CloseBracket => "`]`",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::Assign => "`=`",
            Self::Arrow => "`=>`",
            Self::Comma => "`,`",
            Self::Colon => "`:`",
            Self::OpenQuote | Self::JsonString => "a string",
            Self::CloseQuote => "the end of the string",
            Self::OpenHeredoc => "a heredoc",
            Self::CloseHeredoc => "the end of the heredoc",
            Self::OpenInterpolation => "`${`",
            Self::OpenDirective => "`%{`",
            _ => "a symbol",
        }
    }
}
