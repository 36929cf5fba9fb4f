//! Decides the spaces before each token: indentation, gaps within a line, then aligned columns.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::TokenKind::{self, *};
use crate::lexer::lex;
use crate::{SourceFile, Token};

/// `file` with canonical spacing and no other change. It must have no mistake of syntax.
pub fn layout(file: &SourceFile) -> Vec<u8> {
    arrange(file, &lex(file).tokens)
}

pub(super) fn arrange(file: &SourceFile, tokens: &[Token]) -> Vec<u8> {
    let mut page = Page { file, tokens, spaces: vec![0; tokens.len()] };
    let lines = page.lines();
    page.indent(&lines);
    for line in &lines {
        page.separate(line.start..line.equals);
        page.separate(line.equals..line.comment);
    }
    page.align(&lines, |line| line.equals..line.comment);
    page.align(&lines, |line| line.comment..line.end);
    page.print()
}

/// The tokens before a newline token, in three cells of which any may be empty. A heredoc or a
/// block comment does not end a line.
struct Line {
    start: usize,
    /// The `=` of a value that ends on this line.
    equals: usize,
    /// The comment that trails other tokens.
    comment: usize,
    end: usize,
}

struct Page<'a> {
    file: &'a SourceFile,
    tokens: &'a [Token],
    /// Before each token.
    spaces: Vec<usize>,
}

impl Page<'_> {
    fn lines(&self) -> Vec<Line> {
        let mut start = 0;
        let line = |tokens: &[Token]| {
            let end = start + tokens.len();
            let trails = |last: &Token| {
                last.kind == Comment && (end == self.tokens.len() || !is_inline(self.file, last))
            };
            let code = match tokens {
                [code @ .., last] if !code.is_empty() && trails(last) => code,
                _ => tokens,
            };
            let equals = code.iter().position(|token| token.kind == Assign);
            let equals = equals.filter(|&at| at > 0 && opened(&code[at..]) == 0);
            let comment = start + code.len();
            let line =
                Line { start, equals: equals.map_or(comment, |at| start + at), comment, end };
            start = end + 1;
            line
        };
        self.tokens.split(|token| token.kind == Newline).map(line).collect()
    }

    /// A line that opens brackets indents by one level, however many it opens. Those after the
    /// start of a heredoc do not count.
    fn indent(&mut self, lines: &[Line]) {
        let mut levels: Vec<isize> = Vec::new();
        for line in lines.iter().filter(|line| line.start < line.end) {
            let lead =
                self.tokens[line.start..line.equals].split(|token| token.kind == OpenHeredoc);
            let mut change: isize = lead.take(1).map(opened).sum();
            while change < 0
                && let Some(open) = levels.pop()
            {
                levels.extend((open + change > 0).then_some(open + change));
                change = (open + change).min(0);
            }
            self.spaces[line.start] = 2 * levels.len();
            levels.extend((change > 0).then_some(change));
        }
    }

    fn separate(&mut self, cell: Range<usize>) {
        let mut before = None;
        for at in cell.start + 1..cell.end {
            let (left, right) = (self.tokens[at - 1], self.tokens[at].kind);
            let ends_loop_head = left.kind == Name
                && right == OpenBracket
                && before == Some(Name)
                && self.file.slice(left.span) == "in";
            self.spaces[at] = usize::from(ends_loop_head || is_spaced(before, left.kind, right));
            before = Some(left.kind);
        }
    }

    /// Lines up a cell across each run of lines that have it.
    fn align(&mut self, lines: &[Line], cell: fn(&Line) -> Range<usize>) {
        let mut widths = Vec::new();
        for run in lines.split(|line| cell(line).is_empty()) {
            widths.clear();
            widths.extend(run.iter().map(|line| self.width(line.start..cell(line).start)));
            let widest = widths.iter().copied().max().unwrap_or_default();
            for (line, width) in run.iter().zip(&widths) {
                self.spaces[cell(line).start] = widest - width + 1;
            }
        }
    }

    /// In grapheme clusters, as the peers count, and not in a terminal's columns.
    fn width(&self, tokens: Range<usize>) -> usize {
        let width = |at: usize| {
            let text = self.file.slice(self.tokens[at].span);
            let is_plain = text.bytes().all(|byte| byte.is_ascii() && byte != b'\r');
            self.spaces[at] + if is_plain { text.len() } else { text.graphemes(true).count() }
        };
        tokens.map(width).sum()
    }

    fn print(&self) -> Vec<u8> {
        let bytes = self.file.bytes();
        let mut out = Vec::with_capacity(bytes.len());
        // Text whose spacing is already right is copied in one piece.
        let mut pending = 0..0;
        for (token, &spaces) in self.tokens.iter().zip(&self.spaces) {
            let range = token.span.range();
            let gap = &bytes[pending.end..range.start];
            if gap.len() != spaces || gap.iter().any(|&byte| byte != b' ') {
                out.extend_from_slice(&bytes[pending]);
                out.resize(out.len() + spaces, b' ');
                pending = range.clone();
            }
            pending.end = range.end;
        }
        // The peers keep the blanks that end a file.
        let blanks = bytes[pending.end..].iter().filter(|byte| byte.is_ascii()).count();
        out.extend_from_slice(&bytes[pending]);
        out.resize(out.len() + blanks, b' ');
        out
    }
}

/// Whether a comment is of the `/* */` kind, which code may follow.
pub(super) fn is_inline(file: &SourceFile, comment: &Token) -> bool {
    file.slice(comment.span).starts_with("/*")
}

/// How a token changes the depth of brackets. Quotes and heredocs do not count.
pub(super) fn nesting(kind: TokenKind) -> isize {
    match kind {
        OpenBrace | OpenBracket | OpenParen | OpenInterpolation | OpenDirective => 1,
        CloseBrace | CloseBracket | CloseParen | CloseSequence => -1,
        _ => 0,
    }
}

fn opened(tokens: &[Token]) -> isize {
    tokens.iter().map(|token| nesting(token.kind)).sum()
}

/// Whether a space goes between `left` and `right`. The peers look no further back than `before`,
/// which is why they write `in(b)`, `if[v][0]` and `${- 1}`.
fn is_spaced(before: Option<TokenKind>, left: TokenKind, right: TokenKind) -> bool {
    match (left, right) {
        (Name, OpenParen | DoubleColon) | (DoubleColon, Name) => false,
        (Dot, _) | (_, Dot | Comma | Ellipsis) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc, _) | (_, Text | CloseQuote | CloseHeredoc) => false,
        (Name | Number, OpenBracket) => false,
        (_, OpenBracket) if nesting(left) < 0 => false,
        (Minus, _) => before.is_some_and(|before| !expects_operand(before)),
        (Not, _) | (OpenBrace, CloseBrace) => false,
        (OpenBrace, _) | (_, CloseBrace) => true,
        (OpenInterpolation | OpenDirective, OpenBrace) | (CloseBrace, CloseSequence) => true,
        (CloseSequence, OpenInterpolation | OpenDirective) => false,
        _ => nesting(left) <= 0 && nesting(right) >= 0,
    }
}

fn expects_operand(kind: TokenKind) -> bool {
    kind.is_operator()
        || matches!(kind, OpenParen | OpenBrace | OpenBracket | Assign | Colon | Comma)
}
