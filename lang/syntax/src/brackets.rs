//! Prepares tokens for the parser: drops comments and the newlines that mean nothing, balances
//! brackets and caps nesting.
//!
//! Without this, one open `(` would hide every later newline and so lose the rest of the file.

use crate::codes::{LIMIT, SYNTAX};
use crate::lexer::Lexed;
use crate::source::Excerpt;
use crate::{Diagnostic, MAX_NESTING, Span, Token, TokenKind};

/// What the tokens as a whole are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Outermost {
    Body,
    Expression,
}

/// Returns balanced tokens, or none if they nest too deeply. Adds to `lexed.diagnostics`.
pub(crate) fn balance(excerpt: &Excerpt, lexed: &mut Lexed, outermost: Outermost) -> Vec<Token> {
    let tokens = &lexed.tokens;
    let end = excerpt.span(excerpt.text.len()..excerpt.text.len());
    let role = if outermost == Outermost::Body { Role::Body } else { Role::Group };
    let mut pass = Pass {
        excerpt,
        tokens,
        frame: Frame::new(Token { kind: TokenKind::Invalid, span: end }, role, false, 0),
        enclosing: Vec::new(),
        out: Vec::with_capacity(tokens.len()),
        diagnostics: Vec::new(),
    };
    let unmatched = find_unmatched(tokens);
    for (index, &token) in tokens.iter().enumerate() {
        pass.step(index, token, unmatched[index]);
        if pass.frame.depth + pass.frame.operators > MAX_NESTING {
            let summary = format!("Brackets and operators nest more than {MAX_NESTING} deep");
            lexed.diagnostics.push(Diagnostic::error(LIMIT, summary).at(token.span));
            return Vec::new();
        }
    }
    pass.close_unmatched(None, |_| true);
    if !lexed.swallowed {
        lexed.diagnostics.append(&mut pass.diagnostics);
    }
    pass.out
}

/// Flags each opener that is never closed and each closer that closes nothing.
fn find_unmatched(tokens: &[Token]) -> Vec<bool> {
    // Indexed by the kind of closer.
    let mut surplus = [0isize; TokenKind::Invalid as usize];
    let mut open_count = [0usize; TokenKind::Invalid as usize];
    for token in tokens {
        match token.kind.closer() {
            Some(closer) => surplus[closer as usize] -= 1,
            None if token.kind.is_closer() => surplus[token.kind as usize] += 1,
            None => {}
        }
    }
    let mut unmatched = vec![false; tokens.len()];
    let mut open: Vec<(usize, TokenKind)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let kind = token.kind;
        if let Some(closer) = kind.closer() {
            open.push((index, closer));
            open_count[closer as usize] += 1;
        } else if kind.is_closer() {
            // A closer that does not fit is the mistake itself if the file has one too many.
            let innermost = open.last().map(|&(_, closer)| closer);
            let suspect = surplus[kind as usize] > 0 || innermost == Some(TokenKind::CloseSequence);
            if innermost != Some(kind) && (suspect || open_count[kind as usize] == 0) {
                surplus[kind as usize] -= 1;
                unmatched[index] = true;
                continue;
            }
            while let Some((opener, closer)) = open.pop() {
                open_count[closer as usize] -= 1;
                if closer == kind {
                    break;
                }
                unmatched[opener] = true;
            }
        }
    }
    open.iter().for_each(|&(opener, _)| unmatched[opener] = true);
    unmatched
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    Body,
    Object,
    Index,
    /// Any other bracket. Newlines mean nothing within it.
    Group,
}

struct Frame {
    opener: Token,
    role: Role,
    unmatched: bool,
    /// Whether the current line of a body has had its `=`.
    in_value: bool,
    depth: usize,
    /// Operators since the last separator. Each deepens the tree as a bracket does.
    operators: usize,
}

impl Frame {
    fn new(opener: Token, role: Role, unmatched: bool, depth: usize) -> Self {
        Self { opener, role, unmatched, in_value: false, depth, operators: 0 }
    }
}

struct Pass<'a> {
    excerpt: &'a Excerpt<'a>,
    tokens: &'a [Token],
    frame: Frame,
    enclosing: Vec<Frame>,
    out: Vec<Token>,
    diagnostics: Vec<Diagnostic>,
}

impl Pass<'_> {
    fn step(&mut self, index: usize, token: Token, unmatched: bool) {
        match token.kind {
            TokenKind::Comment | TokenKind::ConflictMarker => {}
            TokenKind::Newline => {
                if self.frame.unmatched {
                    self.close_before_item(index + 1);
                }
                if matches!(self.frame.role, Role::Body | Role::Object) {
                    (self.frame.in_value, self.frame.operators) = (false, 0);
                    self.out.push(token);
                }
            }
            kind if kind.closer().is_some() => {
                let depth = self.frame.depth + self.frame.operators + 1;
                let frame = Frame::new(token, self.role_of(index), unmatched, depth);
                self.enclosing.push(std::mem::replace(&mut self.frame, frame));
                self.out.push(token);
            }
            kind if kind.is_closer() && unmatched => self.stray(token),
            kind if kind.is_closer() => {
                if self.close_unmatched(Some(token.span), |_| true) {
                    self.end_line(token.span);
                }
                self.pop(token.span);
            }
            kind => {
                match kind {
                    TokenKind::Assign => self.frame.in_value = true,
                    TokenKind::Comma => self.frame.operators = 0,
                    _ => self.frame.operators += usize::from(kind.is_operator()),
                }
                self.out.push(token);
            }
        }
    }

    fn role_of(&self, index: usize) -> Role {
        use TokenKind::*;
        match self.tokens[index].kind {
            OpenBrace if self.frame.role == Role::Body && !self.frame.in_value => Role::Body,
            OpenBrace => {
                let mut after = self.tokens[index + 1..].iter();
                match after.find(|token| !matches!(token.kind, Newline | Comment)) {
                    Some(&first) if self.is_name(first, "for") => Role::Group,
                    _ => Role::Object,
                }
            }
            OpenBracket => match self.out.last() {
                Some(&before) if self.is_name(before, "in") => Role::Group,
                Some(before) if before.kind == Name || before.kind.is_closer() => Role::Index,
                _ => Role::Group,
            },
            _ => Role::Group,
        }
    }

    fn is_name(&self, token: Token, name: &str) -> bool {
        token.kind == TokenKind::Name && self.excerpt.slice(token.span) == name
    }

    /// Ends the innermost bracket with its proper closer, at `span`.
    fn pop(&mut self, span: Span) {
        if let (Some(kind), Some(frame)) = (self.frame.opener.kind.closer(), self.enclosing.pop()) {
            self.frame = frame;
            self.out.push(Token { kind, span });
        }
    }

    fn end_line(&mut self, before: Span) {
        if self.frame.role == Role::Body {
            let span = Span { end: before.start, ..before };
            self.out.push(Token { kind: TokenKind::Newline, span });
        }
    }

    /// Closes the unmatched brackets that cannot hold the line that starts at `index`.
    fn close_before_item(&mut self, index: usize) {
        use TokenKind::*;
        let [first @ Token { kind: Name, .. }, rest @ ..] = &self.tokens[index..] else { return };
        let is_argument = rest.first().is_some_and(|token| token.kind == Assign);
        let is_label = |token: &&Token| matches!(token.kind, Name | OpenQuote | Text | CloseQuote);
        let is_block = rest.iter().find(|token| !is_label(token)).map(|token| token.kind)
            == Some(OpenBrace)
            && !self.is_name(*first, "for");
        let unindented = self.tokens[index - 1].span.end == first.span.start;
        self.close_unmatched(Some(first.span), |frame| match frame.role {
            Role::Body | Role::Object => is_block && unindented,
            Role::Index | Role::Group => is_block || is_argument,
        });
    }

    /// Closes the innermost unmatched brackets while they are `due`, with one report for all.
    fn close_unmatched(&mut self, next: Option<Span>, due: impl Fn(&Frame) -> bool) -> bool {
        if !(self.frame.unmatched && due(&self.frame)) {
            return false;
        }
        self.report_unclosed(next);
        let last = self.out.last().map_or(self.frame.opener.span, |token| token.span);
        let here = Span { start: last.end, ..last };
        while self.frame.unmatched && due(&self.frame) {
            self.end_line(here);
            self.pop(here);
        }
        true
    }

    /// Blames the place that the peers blame, and labels the opener.
    fn report_unclosed(&mut self, next: Option<Span>) {
        let Frame { opener, role, .. } = self.frame;
        let end = self.excerpt.span(self.excerpt.text.len()..self.excerpt.text.len());
        let expects_more =
            |token: &Token| matches!(token.kind, TokenKind::Comma | TokenKind::Newline);
        let blamed = match (role, next) {
            (Role::Body, _) => opener.span,
            (Role::Index, _) => end,
            (_, Some(next)) => next,
            (_, None) if self.out.last().is_some_and(expects_more) => end,
            (_, None) => opener.span,
        };
        let name = if role == Role::Body { "block" } else { opener.kind.describe() };
        let closer = opener.kind.closer().map_or("", TokenKind::describe);
        let mut unclosed = Diagnostic::error(SYNTAX, format!("Unclosed {name}"))
            .at(blamed)
            .with_help(format!("Add the missing {closer}."));
        if blamed != opener.span {
            unclosed = unclosed.with_label(opener.span, "this is never closed");
        } else if role == Role::Body {
            unclosed = unclosed.with_label(self.outdented_brace(opener), "or this one is");
        }
        self.diagnostics.push(unclosed);
    }

    /// The first `{` after `opener` whose `}` is indented less than it, and so was meant for another.
    fn outdented_brace(&self, opener: Token) -> Option<Span> {
        let file = self.excerpt.file;
        let indentation = |span: Span| {
            let line = &file.text()[file.line_range(file.line(span.start))];
            line.len() - line.trim_start().len()
        };
        let after = self.out.partition_point(|token| token.span.start <= opener.span.start);
        let mut open = Vec::new();
        self.out[after..].iter().find_map(|token| match token.kind {
            TokenKind::OpenBrace => {
                open.push(token.span);
                None
            }
            TokenKind::CloseBrace => {
                open.pop().filter(|&at| indentation(at) > indentation(token.span))
            }
            _ => None,
        })
    }

    fn stray(&mut self, token: Token) {
        let found = token.kind.describe();
        let opener = self.frame.opener;
        match opener.kind.closer().filter(|_| self.frame.unmatched) {
            Some(wanted) => {
                let summary = format!("Expected {}, found {found}", wanted.describe());
                let mismatch = Diagnostic::error(SYNTAX, summary).at(token.span);
                self.diagnostics.push(mismatch.with_label(opener.span, "opened here"));
                self.pop(token.span);
            }
            None => {
                let summary = format!("This {found} closes nothing");
                self.diagnostics.push(Diagnostic::error(SYNTAX, summary).at(token.span));
                self.out.push(Token { kind: TokenKind::Invalid, ..token });
            }
        }
    }
}
