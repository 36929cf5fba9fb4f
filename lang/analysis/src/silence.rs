//! Silences warnings by their code: for a project in `subsoil.hcl`, or for one line by a comment.

use subsoil_syntax::{Diagnostic, SourceFile, Sources, TokenKind, lexer};

const MARKER: &str = "subsoil-ignore:";

/// Removes each warning whose code is `ignored`, or is listed in a `# subsoil-ignore: a, b` comment
/// at the end of its line or alone on the line above. Errors cannot be silenced.
pub fn remove_silenced(diagnostics: &mut Vec<Diagnostic>, sources: &Sources, ignored: &[String]) {
    let mut annotations = foldhash::HashMap::default();
    diagnostics.retain(|diagnostic| {
        let code = diagnostic.code.name;
        let mut on_its_line = || {
            let file = sources.get(diagnostic.span?.file);
            let silenced = annotations.entry(file.id()).or_insert_with(|| annotations_of(&file));
            Some(silenced.contains(&(file.line(diagnostic.span?.start), code.to_owned())))
        };
        diagnostic.is_error()
            || !ignored.iter().any(|name| name == code) && on_its_line() != Some(true)
    });
}

/// Each line and code that a comment silences.
fn annotations_of(file: &SourceFile) -> Vec<(usize, String)> {
    if !file.text().contains(MARKER) {
        return Vec::new();
    }
    let comments =
        lexer::lex(file).tokens.into_iter().filter(|token| token.kind == TokenKind::Comment);
    let annotated = comments.filter_map(|comment| {
        let (_, codes) = file.slice(comment.span).split_once(MARKER)?;
        let line = file.line(comment.span.start);
        let alone =
            file.text()[file.line_range(line).start..comment.span.start as usize].trim().is_empty();
        let codes = codes.split(',').filter_map(|code| code.split_whitespace().next());
        Some(codes.map(move |code| (line + usize::from(alone), code.to_owned())))
    });
    annotated.flatten().collect()
}
