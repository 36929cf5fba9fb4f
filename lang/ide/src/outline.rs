//! The layout of a file: its headings, what can be folded, and how a selection grows.

use subsoil_config::{File, Mode};
use subsoil_syntax::Span;
use subsoil_syntax::ast::{Attribute, Block, Body, ExprKind};

use crate::Document;
use crate::trail::touches;

pub struct Heading {
    /// The address by which expressions know it, if they do.
    pub name: String,
    pub kind: HeadingKind,
    pub span: Span,
    /// The part of `span` that names it.
    pub header: Span,
    pub children: Vec<Heading>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeadingKind {
    Variable,
    Local,
    Output,
    Call,
    Resource,
    Block,
    Argument,
}

/// The blocks and arguments of a file, in order.
pub fn outline(file: &File) -> Vec<Heading> {
    headings(&file.body, None)
}

fn headings(body: &Body, parent: Option<&str>) -> Vec<Heading> {
    let argument = |attribute: &Attribute| {
        let (name, kind) = match parent {
            Some("locals") => (format!("local.{}", attribute.name), HeadingKind::Local),
            _ => (attribute.name.to_string(), HeadingKind::Argument),
        };
        Heading {
            name,
            kind,
            span: attribute.span(),
            header: attribute.name.span,
            children: Vec::new(),
        }
    };
    let block = |block: &Block| {
        let labels = String::from_iter(block.labels.iter().map(|label| format!(".{label}")));
        let (prefix, kind) = match (parent, &*block.kind) {
            (None, "variable") => ("var", HeadingKind::Variable),
            (None, "output") => ("output", HeadingKind::Output),
            (None, "module") => ("module", HeadingKind::Call),
            (None, "resource") if !labels.is_empty() => ("", HeadingKind::Resource),
            (None, kind) if Mode::from_keyword(kind).is_some() => (kind, HeadingKind::Resource),
            (_, kind) => (kind, HeadingKind::Block),
        };
        let name =
            if prefix.is_empty() { labels[1..].to_owned() } else { format!("{prefix}{labels}") };
        let children = headings(&block.body, Some(&block.kind));
        Heading { name, kind, span: block.span(), header: block.header, children }
    };
    let arguments = body.attributes.iter().map(|each| argument(each));
    let mut all = Vec::from_iter(arguments.chain(body.blocks.iter().map(|each| block(each))));
    all.sort_by_key(|heading| heading.span.start);
    all
}

impl Document<'_> {
    /// Bodies and bracketed expressions, with their brackets. Some may fit on one line.
    pub fn folds(&self) -> Vec<Span> {
        fn bodies(body: &Body, spans: &mut Vec<Span>) {
            for block in &body.blocks {
                spans.push(block.body.span);
                bodies(&block.body, spans);
            }
        }
        let mut spans = Vec::new();
        bodies(&self.file.body, &mut spans);
        self.file.body.walk(&mut |attribute| {
            attribute.value.walk(&mut |expr| {
                use ExprKind::{Call, For, Object, Parenthesized, String, Template, Tuple};
                if matches!(
                    expr.kind,
                    Call(_)
                        | For(_)
                        | Object(_)
                        | Parenthesized(_)
                        | String(_)
                        | Template(_)
                        | Tuple(_)
                ) {
                    spans.push(expr.span);
                }
            });
        });
        spans.sort();
        spans
    }

    /// Comments, with those that start consecutive lines as one.
    pub fn comment_folds(&self) -> Vec<Span> {
        let source = &self.file.source;
        let starts_its_line = |comment: &&Span| {
            let line = source.line_range(source.line(comment.start)).start;
            self.text().get(line..comment.start as usize).is_some_and(|lead| lead.trim().is_empty())
        };
        let comments = Vec::from_iter(self.file.comments.iter().filter(starts_its_line));
        let runs = comments
            .chunk_by(|above, below| source.line(above.end) + 1 == source.line(below.start));
        runs.map(|run| run[0].to(*run[run.len() - 1])).collect()
    }

    /// Ever smaller spans around `offset`, starting with the whole file.
    pub fn selections(&self, offset: u32) -> Vec<Span> {
        let trail = self.trail(offset);
        let mut spans = vec![self.file.source.span(0..self.text().len())];
        spans.extend(trail.blocks.iter().flat_map(|block| [block.span(), block.body.span]));
        if let Some(block) = trail.header {
            spans.extend([block.span(), block.header, block.kind.span]);
            spans.extend(block.labels.iter().map(|label| label.span));
        }
        spans.extend(trail.attribute.iter().flat_map(|at| [at.span(), at.name.span]));
        spans.extend(trail.exprs.iter().map(|expr| expr.span));
        spans.extend(trail.steps().last().and_then(|step| step.name()).map(|name| name.span));
        spans.retain(|span| touches(*span, offset));
        spans.dedup_by(|inner, outer| inner == outer || !outer.contains(*inner));
        spans
    }
}
