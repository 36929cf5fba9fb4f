//! The grammar of bodies: arguments and blocks, with recovery at the end of each.

use std::collections::HashMap;
use std::sync::Arc;

use chumsky::prelude::*;

use super::{Mistake, Rule, expression, name, skip_until, template};
use crate::TokenKind::{self, *};
use crate::ast::{self, Attribute, Block, Body, Expr, ExprKind};
use crate::codes::DUPLICATE_ARGUMENT;
use crate::source::Excerpt;
use crate::{Diagnostic, Span};

#[derive(Clone)]
enum Item {
    Attribute(Arc<Attribute>),
    Block(Arc<Block>),
    Broken,
}

/// What follows the first name of an item.
#[derive(Clone)]
enum Tail {
    Value(Expr),
    Block(Vec<ast::Name>, Body),
}

pub(super) fn file<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, Body> {
    let expression = expression::expression(excerpt);
    let skip = skip_until(starts_next_item);
    let error = skip.map_with(|(), extra| Expr { kind: ExprKind::Error, span: extra.span() });
    let line_end = just(Newline).ignored().or(end()).rewind();
    let newlines = just(Newline).repeated();

    recursive(move |body| {
        let value = expression.clone().then_ignore(line_end).recover_with(via_parser(error));
        let one_line =
            name(excerpt).then_ignore(just(Assign)).then(expression).map(|(name, value)| Body {
                attributes: vec![Arc::new(Attribute { name, value })],
                ..Body::default()
            });
        let contents =
            choice((just(Newline).ignore_then(body), one_line, empty().to(Body::default())))
                .then_ignore(just(CloseBrace))
                .recover_with(via_parser(
                    skip_until(|_, _| false).then(just(CloseBrace)).to(Body::default()),
                ));
        let braces = just(OpenBrace)
            .ignore_then(contents)
            .map_with(|body, extra| Body { span: extra.span(), ..body })
            .then_ignore(line_end.recover_with(via_parser(skip)));
        let labels = template::label(excerpt).or(name(excerpt)).repeated().collect();

        let tail = choice((
            just(Assign).ignore_then(value).map(Tail::Value),
            labels.then(braces).map(|(labels, body)| Tail::Block(labels, body)),
        ));
        // The failed attempt at a newline puts it among the expected tokens, for the advice.
        let broken = none_of([CloseBrace]).rewind().ignore_then(skip).to(Item::Broken);
        let item = name(excerpt).then(tail).map(item).or(just(Newline).to(Item::Broken));
        item.recover_with(via_parser(broken))
            .then_ignore(newlines)
            .repeated()
            .collect()
            .validate(|items, _, emitter| assemble(items, |mistake| emitter.emit(mistake)))
            .boxed()
    })
}

/// Where to resume after a mistake: at a new line that does not continue the broken one.
fn starts_next_item(last: Option<TokenKind>, ahead: [Option<TokenKind>; 3]) -> bool {
    let unfinished = last.is_some_and(|last| last.is_operator() || matches!(last, Assign | Colon));
    match ahead {
        [Some(Newline), Some(Name), Some(Assign)] => true,
        [Some(Newline), None | Some(Newline | CloseBrace), _] => true,
        [Some(Newline), Some(Name), Some(Name | OpenQuote | OpenBrace)] => true,
        [Some(Newline), Some(Name | OpenQuote), _] => last.is_some() && !unfinished,
        _ => false,
    }
}

fn item((name, tail): (ast::Name, Tail)) -> Item {
    match tail {
        Tail::Value(value) => Item::Attribute(Arc::new(Attribute { name, value })),
        Tail::Block(labels, body) => {
            let header = name.span.to(labels.last().unwrap_or(&name).span);
            Item::Block(Arc::new(Block { kind: name, labels, body, header }))
        }
    }
}

fn assemble(items: Vec<Item>, mut emit: impl FnMut(Mistake)) -> Body {
    let mut body = Body::default();
    for item in items {
        match item {
            Item::Attribute(attribute) => body.attributes.push(attribute),
            Item::Block(block) => body.blocks.push(block),
            Item::Broken => {}
        }
    }
    body.drop_duplicates(|diagnostic| emit(Mistake::Explained(diagnostic)));
    body
}

impl Body {
    /// Reports and removes each attribute whose name an earlier one has.
    pub fn drop_duplicates(&mut self, mut report: impl FnMut(Diagnostic)) {
        let all = &self.attributes;
        let repeats =
            |at: usize| all[..at].iter().any(|other| other.name.text == all[at].name.text);
        if all.len() <= 32 && !(1..all.len()).any(repeats) {
            return;
        }
        let mut seen = HashMap::<_, Span>::with_capacity(all.len());
        self.attributes.retain(|attribute| {
            let name = &attribute.name;
            let first = *seen.entry(name.text.clone()).or_insert(name.span);
            if first != name.span {
                let summary = format!("`{name}` is set twice");
                let duplicate = Diagnostic::error(DUPLICATE_ARGUMENT, summary).at(name.span);
                report(duplicate.with_label(first, "first set here"));
            }
            first == name.span
        });
    }
}
