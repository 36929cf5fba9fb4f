//! The grammar of expressions.

use std::iter::Peekable;
use std::vec;

use chumsky::prelude::*;

use super::{Expected, Mistake, Rule, keyword, name, template};
use crate::Span;
use crate::TokenKind::*;
use crate::ast::{
    self, BinaryOperator, Call, Expr, ExprKind, For, Loop, ObjectItem, Step, StepKind,
    UnaryOperator,
};
use crate::source::Excerpt;

pub(super) fn expression<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, Expr> {
    recursive(|expression| {
        let term = choice((
            name_or_call(excerpt, expression.clone()),
            template::delimited(excerpt, expression.clone()),
            number(excerpt),
            brackets(excerpt, expression.clone()),
            braces(excerpt, expression.clone()),
            (expression.clone().delimited_by(just(OpenParen), just(CloseParen)))
                .map(|inner| ExprKind::Parenthesized(Box::new(inner))),
        ))
        .map_with(|kind, extra| Expr { kind, span: extra.span() })
        .labelled(Expected::Expression);

        let steps = step(excerpt, expression.clone()).repeated().collect::<Vec<_>>();
        let operand = term.then(steps).map(|(source, steps)| match steps.last() {
            None => source,
            Some(last) => {
                let span = source.span.to(last.span);
                Expr { kind: ExprKind::Traversal(Box::new(source), steps), span }
            }
        });

        let results = just(Question).ignore_then(expression.clone()).then_ignore(just(Colon));
        let results = results.then(expression).boxed();
        operators(operand.boxed())
            .then(results.or_not())
            .map(|(condition, results)| match results {
                None => condition,
                Some((then, otherwise)) => {
                    let span = condition.span.to(otherwise.span);
                    Expr {
                        kind: ExprKind::Conditional(Box::new([condition, then, otherwise])),
                        span,
                    }
                }
            })
            .boxed()
    })
}

/// Operators are read as a flat run and nested afterwards. Most operands have none, and this way
/// finding that out takes one look, where a Pratt parser takes one for each level.
fn operators<'a>(operand: impl Rule<'a, Expr>) -> impl Rule<'a, Expr> {
    use BinaryOperator as Op;
    let prefix = select! {
        Minus = extra => (UnaryOperator::Negate, extra.span()),
        Not = extra => (UnaryOperator::Not, extra.span()),
    };
    let prefixed = prefix.repeated().at_least(1).foldr(
        operand.clone(),
        |(operator, span): (_, Span), operand| Expr {
            span: span.to(operand.span),
            kind: ExprKind::Unary(operator, Box::new(operand)),
        },
    );
    let operand = operand.or(prefixed.boxed());
    let infix = select! {
        Or => (Op::Or, 1),
        And => (Op::And, 2),
        Equal => (Op::Equal, 3),
        NotEqual => (Op::NotEqual, 3),
        Less => (Op::Less, 4),
        LessOrEqual => (Op::LessOrEqual, 4),
        Greater => (Op::Greater, 4),
        GreaterOrEqual => (Op::GreaterOrEqual, 4),
        Plus => (Op::Add, 5),
        Minus => (Op::Subtract, 5),
        Star => (Op::Multiply, 6),
        Slash => (Op::Divide, 6),
        Percent => (Op::Modulo, 6),
    };
    let rest = infix.then(operand.clone()).repeated().collect::<Vec<_>>();
    operand.then(rest).map(|(first, rest)| {
        if rest.is_empty() { first } else { nest(first, &mut rest.into_iter().peekable(), 0) }
    })
}

/// An operator, how tightly it binds, and the operand after it.
type Run = Peekable<vec::IntoIter<((BinaryOperator, u8), Expr)>>;

/// Applies to `left` the next operators that bind more tightly than `power`.
fn nest(mut left: Expr, rest: &mut Run, power: u8) -> Expr {
    while let Some(((operator, binds), right)) = rest.next_if(|((_, binds), _)| *binds > power) {
        let right = nest(right, rest, binds);
        let span = left.span.to(right.span);
        left = Expr { kind: ExprKind::Binary(operator, Box::new([left, right])), span };
    }
    left
}

fn number<'a>(excerpt: &'a Excerpt) -> impl Rule<'a, ExprKind> {
    just(Number).validate(|_, extra, emitter| {
        let text = excerpt.slice(extra.span());
        if text.parse::<f64>().is_ok() {
            return ExprKind::Number(text.into());
        }
        let help = "Versions and addresses are strings: put quotes around them.";
        emitter.emit(Mistake::new(extra.span(), "Invalid number", help));
        ExprKind::Error
    })
}

fn name_or_call<'a>(
    excerpt: &'a Excerpt,
    expression: impl Rule<'a, Expr>,
) -> impl Rule<'a, ExprKind> {
    let expand = just(Ellipsis).to(true).or(just(Comma).to(false)).or_not();
    let arguments =
        expression.separated_by(just(Comma)).at_least(1).collect().then(expand).or_not();
    let arguments = arguments.delimited_by(just(OpenParen), just(CloseParen)).boxed();
    let namespaces = just(DoubleColon).ignore_then(name(excerpt)).repeated().collect::<Vec<_>>();
    name(excerpt).then(namespaces.then(arguments).or_not()).map(|(first, call)| {
        let Some((rest, arguments)) = call else {
            return match &*first {
                "null" => ExprKind::Null,
                "true" => ExprKind::Bool(true),
                "false" => ExprKind::Bool(false),
                _ => ExprKind::Variable(first.text),
            };
        };
        let name = rest.into_iter().fold(first, |name, part| ast::Name {
            text: format!("{name}::{part}").into(),
            span: name.span.to(part.span),
        });
        let (arguments, expand) = arguments.unwrap_or_default();
        ExprKind::Call(Box::new(Call { name, arguments, expand: expand == Some(true) }))
    })
}

fn step<'a>(excerpt: &'a Excerpt, expression: impl Rule<'a, Expr>) -> impl Rule<'a, Step> {
    let legacy_index = just(Number).validate(|_, extra, emitter| {
        let span: Span = extra.span();
        let text = excerpt.slice(span);
        if text.contains('.') {
            let help = "Write the indexes in brackets, as in `[0][1]`.";
            emitter.emit(Mistake::new(span, "Dotted indexes cannot follow each other", help));
            return StepKind::LegacyIndex(Expr { kind: ExprKind::Error, span });
        }
        StepKind::LegacyIndex(Expr { kind: ExprKind::Number(text.into()), span })
    });
    let dotted = choice((
        name(excerpt).map(StepKind::Attribute),
        just(Star).to(StepKind::AttributeSplat),
        legacy_index,
    ));
    let index = just(Star).to(StepKind::Splat).or(expression.map(StepKind::Index));
    just(Dot)
        .ignore_then(dotted)
        .or(index.delimited_by(just(OpenBracket), just(CloseBracket)))
        .map_with(|kind, extra| Step { kind, span: extra.span() })
}

/// `for key, value in collection`
pub(super) fn loop_head<'a>(
    excerpt: &'a Excerpt,
    expression: impl Rule<'a, Expr>,
) -> impl Rule<'a, Loop> {
    keyword(excerpt, "for")
        .ignore_then(name(excerpt))
        .then(just(Comma).ignore_then(name(excerpt)).or_not())
        .then_ignore(keyword(excerpt, "in"))
        .then(expression)
        .map(|((first, second), collection)| match second {
            Some(value) => Loop { key: Some(first), value, collection },
            None => Loop { key: None, value: first, collection },
        })
        .boxed()
}

/// The inside of a `for` expression, whose `result` is a key, a value and whether to group.
fn for_expression<'a>(
    excerpt: &'a Excerpt,
    expression: impl Rule<'a, Expr>,
    result: impl Rule<'a, ((Option<Expr>, Expr), bool)>,
) -> impl Rule<'a, ExprKind> {
    loop_head(excerpt, expression.clone())
        .then_ignore(just(Colon))
        .then(result)
        .then(keyword(excerpt, "if").ignore_then(expression).or_not())
        .map(|((over, ((key, value), group)), condition)| {
            ExprKind::For(Box::new(For { over, key, value, group, condition }))
        })
        .boxed()
}

fn brackets<'a>(excerpt: &'a Excerpt, expression: impl Rule<'a, Expr>) -> impl Rule<'a, ExprKind> {
    let result = expression.clone().map(|value| ((None, value), false));
    let elements = expression.clone().separated_by(just(Comma)).allow_trailing().collect();
    let tuple = keyword(excerpt, "for").not().ignore_then(elements).map(ExprKind::Tuple);
    let inside = for_expression(excerpt, expression, result).or(tuple).boxed();
    inside.delimited_by(just(OpenBracket), just(CloseBracket))
}

fn braces<'a>(excerpt: &'a Excerpt, expression: impl Rule<'a, Expr>) -> impl Rule<'a, ExprKind> {
    let result = (expression.clone().map(Some).then_ignore(just(Arrow)).then(expression.clone()))
        .then(just(Ellipsis).or_not().map(|ellipsis| ellipsis.is_some()));

    let key = expression.clone().map(|Expr { kind, span }| match kind {
        ExprKind::Variable(_) | ExprKind::Null | ExprKind::Bool(_) => {
            Expr { kind: ExprKind::String(excerpt.slice(span).into()), span }
        }
        kind => Expr { kind, span },
    });
    let item = key.then_ignore(one_of([Assign, Colon])).then(expression.clone());
    let newlines = just(Newline).repeated();
    let items = item
        .map(|(key, value)| ObjectItem { key, value })
        .separated_by(one_of([Comma, Newline]).then(newlines))
        .allow_trailing()
        .collect();
    let object = keyword(excerpt, "for").not().then(newlines).ignore_then(items);

    let inside = for_expression(excerpt, expression, result).or(object.map(ExprKind::Object));
    inside.boxed().delimited_by(just(OpenBrace), just(CloseBrace))
}
