//! Cuts native syntax into tokens, switching between code and template text.
//!
//! Strings, heredocs and sequences always come out balanced: the lexer closes what the text
//! leaves open. Whatever lies between two tokens is spaces and tabs.

use std::ops::Range;

use logos::Logos;
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use crate::codes::{ENCODING, SYNTAX};
use crate::source::Excerpt;
use crate::{Diagnostic, SourceFile, Token, TokenKind};

#[derive(Debug, Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether an unclosed string, heredoc or comment may have swallowed brackets.
    pub(crate) swallowed: bool,
}

/// Every token of a native file, comments and newlines included.
pub fn lex(file: &SourceFile) -> Lexed {
    lex_excerpt(&Excerpt::whole(file), false)
}

/// Whether `text` can be written as a bare name.
pub fn is_identifier(text: &str) -> bool {
    let mut lexer = TokenKind::lexer(text);
    lexer.next() == Some(Ok(TokenKind::Name)) && lexer.span() == (0..text.len())
}

/// Keeps `${` and `%{` as text within a string.
pub fn escape_templates(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

/// Whether the peers write `c` in a quoted string as it is, and not as an escape.
pub fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~')
        || !matches!(
            get_general_category(c),
            Category::Control
                | Category::Format
                | Category::PrivateUse
                | Category::Unassigned
                | Category::SpaceSeparator
                | Category::LineSeparator
                | Category::ParagraphSeparator
        )
}

pub(crate) fn lex_excerpt(excerpt: &Excerpt, template: bool) -> Lexed {
    if let Some(diagnostic) = utf16(excerpt) {
        return Lexed { diagnostics: vec![diagnostic], ..Lexed::default() };
    }
    let text = excerpt.text;
    let mut lexer = Lexer {
        excerpt,
        at: if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 },
        modes: if template { vec![(Mode::Template, 0..0)] } else { Vec::new() },
        out: Lexed { tokens: Vec::with_capacity(text.len() / 5), ..Lexed::default() },
        in_conflict: false,
    };
    while lexer.at < text.len() {
        match lexer.modes.last() {
            None | Some((Mode::Sequence { .. }, _)) => lexer.code(),
            Some((Mode::Quoted, _)) => lexer.quoted(),
            Some((Mode::Heredoc { .. } | Mode::Template, _)) => lexer.template_line(),
        }
    }
    lexer.finish()
}

/// What Windows PowerShell's `>` writes.
pub(crate) fn utf16(excerpt: &Excerpt) -> Option<Diagnostic> {
    matches!(excerpt.file.bytes(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..]).then(
        || {
            Diagnostic::error(ENCODING, "This file is UTF-16")
                .at(excerpt.span(0..0))
                .with_help("Save it as UTF-8.")
        },
    )
}

#[derive(Debug, Clone, Copy)]
enum Mode<'a> {
    Quoted,
    Heredoc {
        marker: &'a str,
    },
    /// A whole file or JSON string that is a template.
    Template,
    /// Code within `${ }` or `%{ }`.
    Sequence {
        open_braces: usize,
    },
}

#[derive(Logos, Debug, Clone, Copy, PartialEq)]
enum Piece {
    #[regex(r#"[^$%"\\\r\n]+"#)]
    #[regex(r"[$%]|\$\$\{|%%\{")]
    Plain,
    #[regex(r#"\\["\\]?"#)]
    Backslash,
    #[token("\"")]
    Quote,
    #[token("\r")]
    Return,
    #[token("\n")]
    LineFeed,
    #[regex(r"[$%]\{~?")]
    Sequence,
}

struct Lexer<'a> {
    excerpt: &'a Excerpt<'a>,
    at: usize,
    /// Each with the range of its opener. Empty in a file's own code.
    modes: Vec<(Mode<'a>, Range<usize>)>,
    out: Lexed,
    in_conflict: bool,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.excerpt.text[self.at..]
    }

    fn push(&mut self, kind: TokenKind, range: Range<usize>) {
        self.at = range.end;
        self.out.tokens.push(Token { kind, span: self.excerpt.span(range) });
    }

    fn open(&mut self, kind: TokenKind, mode: Mode<'a>, range: Range<usize>) {
        self.modes.push((mode, range.clone()));
        self.push(kind, range);
    }

    /// Leaves the innermost mode, whose closer is at `range`.
    fn close(&mut self, range: Range<usize>) {
        match self.modes.pop() {
            Some((Mode::Quoted, _)) => self.push(TokenKind::CloseQuote, range),
            Some((Mode::Heredoc { .. }, _)) => self.push(TokenKind::CloseHeredoc, range),
            Some((Mode::Sequence { .. }, _)) => self.push(TokenKind::CloseSequence, range),
            Some((Mode::Template, _)) | None => {}
        }
    }

    fn report(&mut self, range: Range<usize>, diagnostic: Diagnostic) {
        self.out.diagnostics.push(diagnostic.at(self.excerpt.span(range)));
    }

    /// Lexes code until the mode changes.
    fn code(&mut self) {
        let base = self.at;
        let mut lexer = TokenKind::lexer(self.rest());
        while let Some(result) = lexer.next() {
            let range = base + lexer.span().start..base + lexer.span().end;
            let Ok(kind) = result else { return self.invalid(range.start) };
            let open_braces = match self.modes.last_mut() {
                Some((Mode::Sequence { open_braces }, _)) => Some(open_braces),
                _ => None,
            };
            match (kind, open_braces) {
                (TokenKind::OpenQuote, _) => return self.open(kind, Mode::Quoted, range),
                (TokenKind::OpenHeredoc, _) => {
                    let marker = lexer.slice().trim_start_matches(['<', '-']).trim_end();
                    self.check_heredoc_opener(lexer.slice(), range.start);
                    return self.open(kind, Mode::Heredoc { marker }, range);
                }
                (TokenKind::CloseSequence, None) => return self.invalid(range.start),
                (TokenKind::CloseSequence, _) | (TokenKind::CloseBrace, Some(0)) => {
                    return self.close(range);
                }
                (TokenKind::OpenBrace, Some(open_braces)) => *open_braces += 1,
                (TokenKind::CloseBrace, Some(open_braces)) => *open_braces -= 1,
                (TokenKind::Comment, _) => self.check_comment(lexer.slice(), range.start),
                (TokenKind::ConflictMarker, _) => self.conflict(lexer.slice(), range.clone()),
                _ => {}
            }
            self.push(kind, range);
        }
        self.at = self.excerpt.text.len();
    }

    fn check_comment(&mut self, comment: &str, start: usize) {
        if comment.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/")) {
            self.out.swallowed = true;
            let unclosed = Diagnostic::error(SYNTAX, "Unclosed comment");
            self.report(start..start + 2, unclosed.with_help("End it with `*/`."));
        }
    }

    fn check_heredoc_opener(&mut self, opener: &str, start: usize) {
        let spaces = opener.trim_end().len()..opener.trim_end_matches(['\r', '\n']).len();
        if !spaces.is_empty() {
            let padded = Diagnostic::error(SYNTAX, "Spaces after the start of a heredoc");
            let padded = padded.with_help("Delete them. The line must end with the marker.");
            self.report(start + spaces.start..start + spaces.end, padded);
        }
    }

    fn conflict(&mut self, marker: &str, range: Range<usize>) {
        if !self.in_conflict {
            let conflict = Diagnostic::error(SYNTAX, "Unresolved merge conflict")
                .with_help("Keep one side, and delete the other side and the markers.");
            self.report(range, conflict);
        }
        self.in_conflict = !marker.starts_with('>');
        self.out.swallowed = true;
    }

    fn invalid(&mut self, start: usize) {
        let Some(character) = self.excerpt.text[start..].chars().next() else { return };
        let range = start..start + character.len_utf8();
        if self.check_encoding(range.clone()) {
            let (summary, help) = explain_character(character);
            self.report(range.clone(), Diagnostic::error(SYNTAX, summary).with_help(help));
        }
        self.push(TokenKind::Invalid, range);
    }

    /// Reports a byte in `range` that is not UTF-8. Returns whether there was none.
    fn check_encoding(&mut self, range: Range<usize>) -> bool {
        let Some(span) = self.excerpt.first_undecoded(range) else { return true };
        self.out.diagnostics.push(
            Diagnostic::error(ENCODING, "This text is not UTF-8")
                .at(span)
                .with_help("Save the file as UTF-8. It may now be Latin-1 or Windows-1252."),
        );
        false
    }

    /// Emits the text before the first piece that `ends` it, and returns that piece.
    fn text_until(&mut self, ends: impl Fn(Piece) -> bool) -> Option<(Piece, Range<usize>)> {
        let base = self.at;
        let mut pieces = Piece::lexer(self.rest()).spanned();
        let end = pieces.find_map(|(piece, range)| {
            Some((piece.ok().filter(|&piece| ends(piece))?, base + range.start..base + range.end))
        });
        let text_end = match &end {
            Some((Piece::LineFeed, range)) if !ends(Piece::Quote) => range.end,
            Some((_, range)) => range.start,
            None => self.excerpt.text.len(),
        };
        if text_end > base {
            self.check_encoding(base..text_end);
            self.push(TokenKind::Text, base..text_end);
        }
        end
    }

    fn open_sequence(&mut self, range: Range<usize>) {
        let kind = match self.excerpt.text.as_bytes()[range.start] {
            b'$' => TokenKind::OpenInterpolation,
            _ => TokenKind::OpenDirective,
        };
        self.open(kind, Mode::Sequence { open_braces: 0 }, range);
    }

    fn quoted(&mut self) {
        match self.text_until(|piece| !matches!(piece, Piece::Plain | Piece::Backslash)) {
            Some((Piece::Quote, range)) => self.close(range),
            Some((Piece::Sequence, range)) => self.open_sequence(range),
            Some(_) => self.unclosed_string(),
            None => {}
        }
    }

    /// Closes every string and sequence that was opened on this line.
    fn unclosed_string(&mut self) {
        let line_start = self.excerpt.text[..self.at].rfind('\n').map_or(0, |at| at + 1);
        let mut outermost = self.at..self.at;
        let mut in_sequence = false;
        while let Some((mode @ (Mode::Quoted | Mode::Sequence { .. }), opener)) = self.modes.last()
            && (outermost.is_empty() || opener.start >= line_start)
        {
            in_sequence |= matches!(mode, Mode::Sequence { .. });
            outermost = opener.clone();
            self.close(self.at..self.at);
        }
        let help = if in_sequence {
            "An interpolation on this line lacks its `}`, or a string within it its quote."
        } else if self.excerpt.text[line_start..self.at].contains(['“', '”']) {
            "Curly quotes do not end a string. Use a straight `\"`."
        } else {
            "A quoted string ends on its own line. For several lines, use `\\n` or a heredoc."
        };
        self.out.swallowed = true;
        let unclosed = Diagnostic::error(SYNTAX, "Unclosed string").with_help(help);
        self.report(outermost.start.max(line_start)..self.at, unclosed);
    }

    fn template_line(&mut self) {
        if let Some((Mode::Heredoc { marker }, _)) = self.modes.last()
            && self.excerpt.text[..self.at].ends_with('\n')
            && let Some((line, _)) = self.rest().split_once('\n')
            && line.trim() == *marker
        {
            return self.close(self.at..self.at + line.trim_end_matches('\r').len());
        }
        let end = self.text_until(|piece| matches!(piece, Piece::Sequence | Piece::LineFeed));
        if let Some((Piece::Sequence, range)) = end {
            self.open_sequence(range);
        }
    }

    fn finish(mut self) -> Lexed {
        let end = self.at..self.at;
        match self.modes.last().cloned() {
            None | Some((Mode::Template, _)) => return self.out,
            Some((Mode::Quoted, _)) => self.unclosed_string(),
            Some((Mode::Sequence { .. }, opener)) => {
                let unclosed = Diagnostic::error(SYNTAX, "Unclosed template sequence")
                    .with_help("End it with `}`. For literal text, write `$${` or `%%{`.");
                self.report(opener, unclosed);
            }
            // The peers blame the end of the file.
            Some((Mode::Heredoc { marker }, opener)) => {
                let opener = self.excerpt.span(opener.start..opener.start + 2);
                let unclosed = Diagnostic::error(SYNTAX, "Unclosed heredoc")
                    .with_label(opener, "it starts here")
                    .with_help(format!("End it with `{marker}` alone on a line, then a newline."));
                self.report(end.clone(), unclosed);
            }
        }
        self.out.swallowed = true;
        while !self.modes.is_empty() {
            self.close(end.clone());
        }
        self.out
    }
}

fn explain_character(character: char) -> (String, &'static str) {
    let code = format!("U+{:04X}", u32::from(character));
    let (summary, help) = match character {
        '“' | '”' | '‘' | '’' => ("Curly quote", "Use a straight `\"`."),
        '\'' => ("Single quotes are not valid", "Use `\"` for strings."),
        '`' => ("Backticks are not valid", "Use `\"` for strings, or a heredoc for several lines."),
        ';' => ("Semicolons are not valid", "Put each argument on a line of its own."),
        '$' => ("Interpolation outside a string", "Write the expression without `${` and `}`."),
        '&' | '|' | '^' => {
            ("Unsupported operator", "The logical operators are `&&`, `||` and `!`.")
        }
        '\r' => ("Carriage return without a line feed", "Save the file with LF or CRLF endings."),
        '\u{feff}' => ("Byte order mark inside the file", "Delete this invisible character."),
        _ if character.is_whitespace() => {
            return (format!("Unusual space {code}"), "Replace it with an ordinary space.");
        }
        _ if character.is_control() => {
            return (format!("Control character {code}"), "Delete this invisible character.");
        }
        _ => {
            let summary = format!("Invalid character `{character}` ({code})");
            return (summary, "It can appear only in a string or a comment.");
        }
    };
    (summary.to_owned(), help)
}
