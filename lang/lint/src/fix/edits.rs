//! What rules build their fixes from.
//!
//! A fix touches only the text around the user's expressions. It then keeps their comments, and a
//! report of it holds none of their values.

use subsoil_config::{File, Reference, Subject};
use subsoil_syntax::ast::{Expr, ExprKind, Step, StepKind};
use subsoil_syntax::{Edit, Fix, SourceFile, Sources, Span};

/// A safe fix, unless it would delete a comment.
pub(crate) fn rewrite<T: Into<String>>(
    file: &File,
    title: &str,
    edits: impl IntoIterator<Item = (Span, T)>,
) -> Option<Fix> {
    let edits = edits.into_iter().map(|(span, text)| Edit { span, replacement: text.into() });
    let edits = Vec::from_iter(edits);
    let deletes_comment =
        |edit: &Edit| file.comments.iter().any(|comment| edit.span.contains(*comment));
    (!edits.iter().any(deletes_comment)).then(|| Fix { title: title.into(), edits, safe: true })
}

/// What `outer` holds before `inner`.
pub(crate) fn before(outer: Span, inner: Span) -> Span {
    Span { end: inner.start, ..outer }
}

/// What `outer` holds after `inner`.
pub(crate) fn after(outer: Span, inner: Span) -> Span {
    Span { start: inner.end, ..outer }
}

pub(crate) fn line_ending(file: &SourceFile) -> &'static str {
    if file.text()[file.line_range(1).end..].starts_with('\r') { "\r\n" } else { "\n" }
}

/// Whether `expr` still parses once the brackets around it are gone, and with them their leave to
/// break lines anywhere.
pub(crate) fn stands_alone(file: &File, expr: &Expr) -> bool {
    let text = file.source.slice(expr.span);
    let parses = || {
        let argument = Sources::default().add("", format!("a = {text}\n"));
        subsoil_syntax::parse(&argument).diagnostics.is_empty()
    };
    !text.contains('\n') || parses()
}

/// Whether `expr` ends in a heredoc's marker, which nothing may follow on its line.
pub(crate) fn ends_in_heredoc(file: &File, expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |inner| {
        found |= inner.span.end == expr.span.end
            && matches!(inner.kind, ExprKind::String(_) | ExprKind::Template(_))
            && file.source.slice(inner.span).starts_with("<<");
    });
    found
}

/// Whether a step can be written right after `expr` and apply to its whole value.
pub(crate) fn takes_steps(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Traversal(_, steps) => {
            // A key right after a resource or module call would name one of its instances.
            let names_object = Reference::of(expr).is_some_and(|reference| {
                reference.rest.is_empty()
                    && matches!(reference.subject, Subject::Resource(_) | Subject::Module(_))
            });
            let is_plain =
                |step: &Step| matches!(step.kind, StepKind::Attribute(_) | StepKind::Index(_));
            !names_object && !steps.iter().any(Step::is_splat) && steps.last().is_some_and(is_plain)
        }
        ExprKind::Number(_)
        | ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Conditional(_) => false,
        _ => true,
    }
}

/// The lines that an argument or block has to itself, with the comment that trails it. `None` if
/// it shares a line with other code.
pub(crate) fn own_lines(file: &File, item: Span) -> Option<Span> {
    let source = &file.source;
    let (first, last) = (source.line(item.start), source.line(item.end));
    let start = source.line_range(first).start;
    let is_alone = is_trivia(file, source.span(start..item.range().start))
        && is_trivia(file, source.span(item.range().end..source.line_range(last).end));
    is_alone.then(|| source.span(start..line_start(source, last + 1)))
}

/// What to delete to remove a declaration: its lines, the comments that stand right above it, and
/// the blank lines below if as many are above.
pub(crate) fn declaration(file: &File, item: Span) -> Span {
    let source = &file.source;
    let Some(lines) = own_lines(file, item) else { return item };
    let mut first = source.line(lines.start);
    for comment in file.comments.iter().rev().filter(|comment| comment.end <= lines.start) {
        // A comment for the whole file is not the first declaration's.
        let is_attached = source.line(comment.end) + 1 == first
            && !source.slice(*comment).contains("tflint-ignore-file");
        match own_lines(file, *comment) {
            Some(above) if is_attached => first = source.line(above.start),
            _ => break,
        }
    }
    let next = source.line(item.end) + 1;
    let is_blank = |line: &usize| source.text()[source.line_range(*line)].trim().is_empty();
    let above = (1..first).rev().take_while(is_blank).count();
    let below = (next..source.line_starts().len()).take_while(is_blank).count();
    let end = line_start(source, next + if above == below { below } else { 0 });
    source.span(source.line_range(first).start..end)
}

fn line_start(source: &SourceFile, line: usize) -> usize {
    source.line_starts().get(line - 1).map_or(source.text().len(), |&start| start as usize)
}

/// Whether `span` holds only blanks and whole comments.
fn is_trivia(file: &File, mut span: Span) -> bool {
    let first = file.comments.partition_point(|comment| comment.end <= span.start);
    let end = span.end;
    for comment in file.comments[first..].iter().take_while(|comment| comment.start < end) {
        if !span.contains(*comment) || !file.source.slice(before(span, *comment)).trim().is_empty()
        {
            return false;
        }
        span = after(span, *comment);
    }
    file.source.slice(span).trim().is_empty()
}
