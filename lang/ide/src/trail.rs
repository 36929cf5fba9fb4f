//! What encloses a place in a file, from the outside in.

use subsoil_syntax::Span;
use subsoil_syntax::ast::{Attribute, Block, Body, Expr, ExprKind, Loop, Name, Step};

pub(crate) struct Trail<'a> {
    pub offset: u32,
    /// The blocks in whose bodies the place is.
    pub blocks: Vec<&'a Block>,
    /// The innermost body.
    pub body: &'a Body,
    /// The block of `body` on whose type or labels the place is.
    pub header: Option<&'a Block>,
    pub attribute: Option<&'a Attribute>,
    /// Empty on the attribute's name.
    pub exprs: Vec<&'a Expr>,
    /// The loops whose names can be seen.
    pub loops: Vec<&'a Loop>,
}

/// A cursor just after a word is still on it.
pub(crate) fn touches(span: Span, offset: u32) -> bool {
    span.start <= offset && offset <= span.end
}

impl<'a> Trail<'a> {
    pub fn find(body: &'a Body, offset: u32) -> Self {
        let mut trail = Self {
            offset,
            blocks: Vec::new(),
            body,
            header: None,
            attribute: None,
            exprs: Vec::new(),
            loops: Vec::new(),
        };
        let is_inside = |body: &Body| body.span.start < offset && offset < body.span.end;
        while let Some(block) = trail.body.blocks.iter().find(|block| is_inside(&block.body)) {
            trail.blocks.push(block);
            trail.body = &block.body;
        }
        let is_on = |block: &&Block| {
            block.labels.iter().chain([&block.kind]).any(|name| touches(name.span, offset))
        };
        trail.header = trail.body.blocks.iter().map(|block| &**block).find(is_on);
        let mut attributes = trail.body.attributes.iter().map(|attribute| &**attribute);
        trail.attribute = attributes.find(|attribute| touches(attribute.span(), offset));

        let mut next = trail.attribute.map(|attribute| &attribute.value);
        while let Some(expr) = next.take().filter(|expr| touches(expr.span, offset)) {
            trail.exprs.push(expr);
            expr.children(&mut |child, loops| {
                let is_root = matches!(&expr.kind, ExprKind::Traversal(source, _)
                    if std::ptr::eq(&**source, child) && child.as_keyword().is_some());
                if next.is_none() && !is_root && touches(child.span, offset) {
                    next = Some(child);
                    trail.loops.extend(loops);
                }
            });
        }
        trail
    }

    /// The innermost expression. A name and its steps count as one.
    pub fn expr(&self) -> Option<&'a Expr> {
        self.exprs.last().copied()
    }

    /// The steps of the innermost expression up to the one that the place is on.
    pub fn steps(&self) -> &'a [Step] {
        let Some(ExprKind::Traversal(_, steps)) = self.expr().map(|expr| &expr.kind) else {
            return &[];
        };
        &steps[..steps.partition_point(|step| step.span.start < self.offset)]
    }

    /// The object on one of whose keys the place is.
    pub fn keyed_object(&self) -> Option<&'a Expr> {
        let [.., object, key] = self.exprs[..] else { return None };
        let ExprKind::Object(items) = &object.kind else { return None };
        let is_key = key.as_str().is_some() && items.iter().any(|item| item.key.span == key.span);
        is_key.then_some(object)
    }

    /// The iterator and the collection of each `dynamic` block whose content holds the place.
    pub fn dynamics(&self) -> impl Iterator<Item = (Name, &'a Expr)> {
        let entered = self.blocks.split_last().map_or(&[][..], |(_, outer)| outer);
        entered.iter().filter_map(|block| Some((iterator(block)?, block.body.value("for_each")?)))
    }

    /// Whether `name` stands for an iterator here.
    pub fn binds(&self, name: &str) -> bool {
        self.loops.iter().any(|over| over.binds(name))
            || self.dynamics().any(|(iterator, _)| iterator.text == name)
    }
}

/// The name of the current element, if this is a `dynamic` block.
pub(crate) fn iterator(block: &Block) -> Option<Name> {
    let label = block.labels.first().filter(|_| block.kind.text == "dynamic")?;
    let chosen = block.body.value("iterator");
    let chosen =
        chosen.and_then(|expr| Some(Name { text: expr.as_keyword()?.into(), span: expr.span }));
    Some(chosen.unwrap_or_else(|| label.clone()))
}

/// A traversal with only its first `count` steps. Any other expression stays whole.
pub(crate) fn shortened(expr: &Expr, count: usize) -> Expr {
    let ExprKind::Traversal(source, steps) = &expr.kind else { return expr.clone() };
    let span = steps[..count].last().map_or(source.span, |last| expr.span.to(last.span));
    Expr { kind: ExprKind::Traversal(source.clone(), steps[..count].to_vec()), span }
}
