//! TFLint's `tflint-ignore` and `tflint-ignore-file` comments.

use foldhash::HashMap;
use subsoil_syntax::ast::ExprKind;
use subsoil_syntax::{Diagnostic, SourceFile, Sources, Span, TokenKind, json, lexer};

use crate::codes::LINT_CONFIGURATION;

struct Annotation {
    span: Span,
    /// The comment's line, which it covers with the next. `None` covers the file.
    line: Option<usize>,
    rules: Vec<String>,
}

pub(crate) fn remove_ignored(found: &mut Vec<Diagnostic>, sources: &Sources) {
    let mut by_file = HashMap::default();
    found.retain(|diagnostic| {
        let Some(span) = diagnostic.span else { return true };
        let file = sources.get(span.file);
        !by_file.entry(span.file).or_insert_with(|| annotations(&file)).iter().any(|annotation| {
            annotation.line.is_none_or(|line| (line..=line + 1).contains(&file.line(span.start)))
                && annotation.rules.iter().any(|rule| rule == "all" || rule == diagnostic.code.name)
        })
    });
}

/// Reports each `tflint-ignore-file` comment that does not start the file.
pub(crate) fn misplaced(file: &SourceFile) -> impl Iterator<Item = Diagnostic> {
    let is_misplaced = |annotation: &Annotation| {
        annotation.line.is_none() && annotation.span.range().start > file.line_range(1).start
    };
    annotations(file).into_iter().filter(is_misplaced).map(|annotation| {
        Diagnostic::error(LINT_CONFIGURATION, "`tflint-ignore-file` must start the file")
            .at(annotation.span)
    })
}

fn annotations(file: &SourceFile) -> Vec<Annotation> {
    if memchr::memmem::find(file.bytes(), b"tflint-ignore").is_none() {
        return Vec::new();
    }
    let for_file = |text: &str, span| {
        Some(Annotation { span, line: None, rules: rules_after("tflint-ignore-file: ", text)? })
    };
    if file.is_json() {
        let ExprKind::Object(items) = json::parse(file).tree.kind else { return Vec::new() };
        let comments = items.iter().filter(|item| item.key.as_str() == Some("//"));
        return comments
            .filter_map(|item| for_file(item.value.as_str()?, file.span(0..0)))
            .collect();
    }
    let tokens = lexer::lex(file).tokens.into_iter();
    let comments = tokens.filter(|token| token.kind == TokenKind::Comment);
    let read = |span: Span| match rules_after("tflint-ignore: ", file.slice(span)) {
        Some(rules) => Some(Annotation { span, line: Some(file.line(span.start)), rules }),
        None => for_file(file.slice(span), span),
    };
    comments.filter_map(|comment| read(comment.span)).collect()
}

/// As in TFLint, the list runs to the next comment sign, so a reason needs one before it.
fn rules_after(marker: &str, comment: &str) -> Option<Vec<String>> {
    let list = comment.split_once(marker)?.1.split(['\n', '*', '/', '#']).next()?;
    Some(list.split(',').map(|rule| rule.trim().to_owned()).collect())
}
