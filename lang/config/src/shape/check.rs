//! Checks a body against its shape. Provider schemas share the wording.

use subsoil_syntax::ast::{Block, Body, Name};
use subsoil_syntax::{Diagnostic, Span};

use super::{Rest, Shape, available};
use crate::Dialect;
use crate::codes::{
    DUPLICATE_DECLARATION, MISSING_ARGUMENT, OTHER_DIALECT, UNSUPPORTED_ARGUMENT,
    UNSUPPORTED_BLOCK, WRONG_LABELS,
};

impl Shape {
    /// Reports what `body` may not hold or lacks. The top-level blocks of an override file are
    /// `partial`, and may lack required arguments.
    pub fn check(
        &self,
        body: &Body,
        dialect: Option<Dialect>,
        partial: bool,
        out: &mut Vec<Diagnostic>,
    ) {
        let arguments = || self.arguments.iter().map(|argument| argument.name);
        let blocks = || self.blocks.iter().map(|block| block.kind);
        for name in body.attributes.iter().map(|attribute| &attribute.name) {
            match self.argument(name) {
                _ if self.rest != Rest::Nothing => {}
                None => out.push(unsupported_argument(name, arguments(), blocks())),
                Some(argument) => {
                    out.extend(other_dialect(name, name.span, argument.only, dialect))
                }
            }
        }
        for (index, block) in body.blocks.iter().enumerate() {
            let kind = &block.kind;
            let Some(shape) = self.block(kind) else {
                out.extend(match self.rest {
                    Rest::Anything => None,
                    Rest::Nothing => Some(unsupported_block(kind, arguments(), blocks())),
                    Rest::Arguments(_) => Some(unsupported_block(kind, [&**kind], [])),
                });
                continue;
            };
            out.extend(other_dialect(kind, kind.span, shape.only, dialect));
            if shape.single
                && let Some(first) =
                    body.blocks[..index].iter().find(|first| first.kind.text == kind.text)
            {
                let summary = format!("Only one `{kind}` block is allowed here");
                let duplicate = Diagnostic::error(DUPLICATE_DECLARATION, summary).at(block.header);
                out.push(duplicate.with_label(first.header, "the first one"));
            }
            shape.check_block(block, dialect, partial, out);
        }
    }

    /// Checks the labels and the body of a block of this shape.
    pub fn check_block(
        &self,
        block: &Block,
        dialect: Option<Dialect>,
        partial: bool,
        out: &mut Vec<Diagnostic>,
    ) {
        out.extend(check_labels(block, self.labels));
        self.check(&block.body, dialect, false, out);
        let required = self.arguments.iter().filter(|argument| argument.required && !partial);
        let is_known = |name: &str| self.argument(name).is_some();
        out.extend(required.filter_map(|argument| {
            missing_argument(&block.body, block.header, argument.name, is_known)
        }));
    }
}

/// Reports `name` if it belongs to the dialect that is not in use.
pub fn other_dialect(
    name: &str,
    span: Span,
    only: Option<Dialect>,
    dialect: Option<Dialect>,
) -> Option<Diagnostic> {
    let only = only.filter(|_| !available(only, dialect))?;
    let product = match only {
        Dialect::Terraform => "Terraform",
        Dialect::OpenTofu => "OpenTofu",
    };
    let diagnostic = Diagnostic::error(OTHER_DIALECT, format!("Only {product} has `{name}`"));
    Some(
        diagnostic
            .at(span)
            .with_help(format!("If this project uses {product}, pass `-dialect={only}`.")),
    )
}

pub fn check_labels(block: &Block, wanted: &[&str]) -> Option<Diagnostic> {
    let (problem, span) = match block.labels.get(wanted.len()) {
        Some(extra) => ("Too many labels".to_owned(), extra.span),
        None => (format!("Missing {}", wanted.get(block.labels.len())?), block.header),
    };
    let labels: String =
        wanted.iter().map(|label| format!(" \"{}\"", label.to_uppercase())).collect();
    let diagnostic = Diagnostic::error(WRONG_LABELS, format!("{problem} for `{}`", block.kind));
    Some(diagnostic.at(span).with_help(format!("Write `{}{labels} {{`.", block.kind)))
}

pub fn unsupported_argument<'a>(
    name: &Name,
    arguments: impl IntoIterator<Item = &'a str>,
    blocks: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let summary = format!("Unsupported argument `{name}`");
    let diagnostic = Diagnostic::error(UNSUPPORTED_ARGUMENT, summary).at(name.span);
    let blocks = Vec::from_iter(blocks);
    if blocks.contains(&&**name) {
        return diagnostic
            .with_help(format!("It is a block: write `{name} {{ … }}`, without `=`."));
    }
    diagnostic.suggesting(name, name.span, arguments.into_iter().chain(blocks))
}

pub fn unsupported_block<'a>(
    kind: &Name,
    arguments: impl IntoIterator<Item = &'a str>,
    blocks: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let summary = format!("Unsupported block type `{kind}`");
    let diagnostic = Diagnostic::error(UNSUPPORTED_BLOCK, summary).at(kind.span);
    if arguments.into_iter().any(|name| name == &**kind) {
        return diagnostic.with_help(format!("It is an argument: write `{kind} = …`."));
    }
    diagnostic.suggesting(kind, kind.span, blocks)
}

/// Reports that `body` lacks the argument `name`, if it does. Where an argument that is not
/// `known` is a near miss for it, the report says so, as the two are one mistake.
pub fn missing_argument(
    body: &Body,
    header: Span,
    name: &str,
    known: impl Fn(&str) -> bool,
) -> Option<Diagnostic> {
    if body.attribute(name).is_some() {
        return None;
    }
    let summary = format!("Missing required argument `{name}`");
    let mut written = body.attributes.iter().map(|attribute| &attribute.name);
    let misspelt = written.find(|other| {
        !known(other) && subsoil_syntax::suggest::typo_distance(other, name).is_some()
    });
    let diagnostic = Diagnostic::error(MISSING_ARGUMENT, summary).at(header);
    Some(diagnostic.with_label(misspelt.map(|other| other.span), "is this it, misspelt?"))
}
