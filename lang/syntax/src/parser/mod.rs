//! Builds the tree from balanced tokens.

mod body;
mod expression;
mod mistake;
mod template;

use chumsky::input::MappedInput;
use chumsky::prelude::*;

use crate::ast::{Body, Expr, ExprKind, Name};
use crate::brackets::{self, Outermost};
use crate::lexer::{self, Lexed};
use crate::source::Excerpt;
use crate::{Diagnostic, FileId, SourceFile, Span, Token, TokenKind};
pub(crate) use mistake::{Expected, Mistake};

/// A tree, which is partial if there are diagnostics.
#[derive(Debug, Clone)]
pub struct Parsed<T> {
    pub tree: T,
    pub comments: Vec<Span>,
    /// In order of position.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a file in native syntax.
pub fn parse(file: &SourceFile) -> Parsed<Body> {
    let excerpt = Excerpt::whole(file);
    let lexed = lexer::lex_excerpt(&excerpt, false);
    let span = file.span(0..file.text().len());
    run(&excerpt, lexed, Outermost::Body, |tokens| body::file(&excerpt).parse(tokens))
        .map(|body| Body { span, ..body.unwrap_or_default() })
}

/// Parses a file that holds one expression, such as a line typed at the console.
pub fn parse_expression(file: &SourceFile) -> Parsed<Expr> {
    expression_in(&Excerpt::whole(file))
}

/// Parses a file that is one template.
pub fn parse_template(file: &SourceFile) -> Parsed<Expr> {
    template_in(&Excerpt::whole(file))
}

/// Parses the `text` of the quoted string at `span` as an expression, if it is one.
pub fn parse_quoted(text: &str, span: Span) -> Option<Expr> {
    let file = SourceFile::new(span.file, Default::default(), Vec::new());
    let start = span.start as usize + usize::from(span.range().len() > text.len());
    let parsed = expression_in(&Excerpt { file: &file, text, anchors: vec![(0, start)] });
    parsed.diagnostics.is_empty().then_some(parsed.tree)
}

pub(crate) fn expression_in(excerpt: &Excerpt) -> Parsed<Expr> {
    let lexed = lexer::lex_excerpt(excerpt, false);
    run(excerpt, lexed, Outermost::Expression, |tokens| {
        expression::expression(excerpt).parse(tokens)
    })
    .or_error(excerpt)
}

pub(crate) fn template_in(excerpt: &Excerpt) -> Parsed<Expr> {
    let lexed = lexer::lex_excerpt(excerpt, true);
    run(excerpt, lexed, Outermost::Expression, |tokens| {
        template::bare(excerpt, expression::expression(excerpt)).parse(tokens)
    })
    .or_error(excerpt)
}

impl<T> Parsed<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Parsed<U> {
        Parsed { tree: change(self.tree), comments: self.comments, diagnostics: self.diagnostics }
    }
}

impl Parsed<Option<Expr>> {
    pub(crate) fn or_error(self, excerpt: &Excerpt) -> Parsed<Expr> {
        let span = excerpt.span(0..excerpt.text.len());
        self.map(|expr| expr.unwrap_or(Expr { kind: ExprKind::Error, span }))
    }
}

pub(crate) type Tokens<'a> = MappedInput<'a, TokenKind, Span, &'a [Token], Split>;
type Split = for<'t> fn(&'t Token) -> (&'t TokenKind, &'t Span);
pub(crate) type Extra = extra::Err<Mistake>;

/// A rule of the grammar.
pub(crate) trait Rule<'a, T>: Parser<'a, Tokens<'a>, T, Extra> + Clone + 'a {}
impl<'a, T, P: Parser<'a, Tokens<'a>, T, Extra> + Clone + 'a> Rule<'a, T> for P {}

/// Balances the tokens, parses them, and keeps one diagnostic for each mistake.
pub(crate) fn run<T>(
    excerpt: &Excerpt,
    mut lexed: Lexed,
    outermost: Outermost,
    parse: impl FnOnce(Tokens) -> ParseResult<T, Mistake>,
) -> Parsed<Option<T>> {
    let tokens = brackets::balance(excerpt, &mut lexed, outermost);
    let end = excerpt.span(excerpt.text.len()..excerpt.text.len());
    let split: Split = |token| (&token.kind, &token.span);
    let (tree, mistakes) = parse(tokens.as_slice().map(end, split)).into_output_errors();

    let mut diagnostics = lexed.diagnostics;
    if !tokens.is_empty() || diagnostics.is_empty() {
        let repaired = !diagnostics.is_empty();
        let fresh = mistakes.into_iter().filter(|mistake| !(repaired && mistake.follows_repair()));
        diagnostics.extend(fresh.map(|mistake| mistake.into_diagnostic(excerpt)));
    }
    // A second complaint about a line is nearly always an echo of the first.
    let line = |diagnostic: &Diagnostic| diagnostic.span.map(|span| excerpt.file.line(span.start));
    diagnostics.sort_by_key(line);
    diagnostics.dedup_by_key(|diagnostic| line(diagnostic));

    let comments = lexed.tokens.iter().filter(|token| token.kind == TokenKind::Comment);
    Parsed { tree, comments: comments.map(|token| token.span).collect(), diagnostics }
}

impl chumsky::span::Span for Span {
    type Context = FileId;
    type Offset = u32;

    fn new(file: FileId, range: std::ops::Range<u32>) -> Self {
        Self { file, start: range.start, end: range.end.max(range.start) }
    }

    fn context(&self) -> FileId {
        self.file
    }

    fn start(&self) -> u32 {
        self.start
    }

    fn end(&self) -> u32 {
        self.end
    }
}

fn name<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, Name> + Copy {
    just(TokenKind::Name).map_with(|_, extra| {
        let span = extra.span();
        Name { text: excerpt.slice(span).into(), span }
    })
}

/// A name with a meaning in this position. HCL reserves no word everywhere.
pub(crate) fn keyword<'a>(excerpt: &'a Excerpt, word: &'static str) -> impl Rule<'a, ()> + Copy {
    let is_word = move |kind, extra: &mut chumsky::input::MapExtra<'a, '_, Tokens<'a>, Extra>| {
        (kind == TokenKind::Name && excerpt.slice(extra.span()) == word).then_some(())
    };
    chumsky::primitive::select(is_word).labelled(Expected::Keyword(word))
}

/// Skips balanced tokens up to the closer of the enclosing bracket, or to where `stops` says.
/// `stops` sees the last token skipped and the next three.
pub(crate) fn skip_until<'a>(
    stops: fn(Option<TokenKind>, [Option<TokenKind>; 3]) -> bool,
) -> impl Rule<'a, ()> + Copy {
    custom(move |input: &mut chumsky::input::InputRef<'a, '_, Tokens<'a>, Extra>| {
        let (mut depth, mut last) = (0, None);
        while let Some(kind) = input.peek() {
            if depth == 0 {
                let here = input.save();
                let ahead = [input.next(), input.next(), input.next()];
                input.rewind(here);
                if kind.is_closer() || stops(last, ahead) {
                    break;
                }
            }
            depth += usize::from(kind.closer().is_some());
            depth -= usize::from(kind.is_closer());
            last = input.next();
        }
        Ok(())
    })
}
