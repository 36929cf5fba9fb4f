//! What each token of a native file is, for an editor to colour it by.

use std::collections::BTreeMap;

use subsoil_config::Mode;
use subsoil_syntax::ast::{Body, Expr, ExprKind};
use subsoil_syntax::lexer::lex;
use subsoil_syntax::{Span, TokenKind};

use crate::Document;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Color {
    Comment,
    String,
    Number,
    Operator,
    Keyword,
    Type,
    Function,
    Variable,
    Property,
    /// The label that names what a block declares.
    Label,
}

/// By the offset at which a name, or the text of a quoted one, starts.
type Meanings = BTreeMap<u32, (Span, Color)>;

impl Document<'_> {
    /// In order, and not overlapping.
    pub fn colors(&self) -> Vec<(Span, Color)> {
        use TokenKind::*;
        if self.file.body.json {
            return Vec::new();
        }
        let mut meanings = Meanings::new();
        body(&self.file.body, &mut meanings);
        let color = |span: Span, kind: TokenKind| {
            let nearest = meanings.range(..=span.start).next_back().map(|(_, meaning)| meaning);
            let meaning = nearest.filter(|(name, _)| name.contains(span)).map(|(_, color)| *color);
            meaning.or(match kind {
                Comment => Some(Color::Comment),
                Number => Some(Color::Number),
                OpenQuote | CloseQuote | OpenHeredoc | CloseHeredoc | Text => Some(Color::String),
                OpenInterpolation | OpenDirective | CloseSequence => Some(Color::Keyword),
                Name => Some(match self.file.source.slice(span) {
                    "for" | "in" | "if" | "else" | "endif" | "endfor" => Color::Keyword,
                    "true" | "false" | "null" => Color::Keyword,
                    _ => Color::Variable,
                }),
                _ => (kind.is_operator() || kind == Arrow).then_some(Color::Operator),
            })
        };
        let tokens = lex(&self.file.source).tokens.into_iter();
        tokens.filter_map(|token| Some((token.span, color(token.span, token.kind)?))).collect()
    }
}

fn body(within: &Body, meanings: &mut Meanings) {
    let mut set = |span: Span, color| _ = meanings.insert(span.start, (span, color));
    for attribute in &within.attributes {
        set(attribute.name.span, Color::Property);
        attribute.value.walk(&mut |expr| expression(expr, attribute.name.text == "type", &mut set));
    }
    for block in &within.blocks {
        let is_typed = Mode::from_keyword(&block.kind).is_some() || block.kind.text == "dynamic";
        let labels = block.labels.iter().enumerate().map(|(index, label)| {
            (label.span, if index == 0 && is_typed { Color::Type } else { Color::Label })
        });
        let header = labels.chain([(block.kind.span, Color::Keyword)]);
        meanings.extend(header.map(|meaning| (meaning.0.start, meaning)));
        body(&block.body, meanings);
    }
}

fn expression(expr: &Expr, is_type: bool, set: &mut impl FnMut(Span, Color)) {
    match &expr.kind {
        ExprKind::Call(call) => set(call.name.span, Color::Function),
        ExprKind::Variable(name)
            if is_type && matches!(&**name, "string" | "number" | "bool" | "any") =>
        {
            set(expr.span, Color::Type);
        }
        ExprKind::Traversal(_, steps) => {
            steps
                .iter()
                .filter_map(|step| step.name())
                .for_each(|name| set(name.span, Color::Property));
        }
        ExprKind::Object(items) => {
            let named = items.iter().filter(|item| item.key.as_str().is_some());
            named.for_each(|item| set(item.key.span, Color::Property));
        }
        _ => {}
    }
}
