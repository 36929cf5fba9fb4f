//! The syntax tree. JSON files are read into the same types.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::Span;

/// An identifier or a block label. The span of a quoted one includes the quotes.
#[derive(Debug, Clone, PartialEq)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.text.fmt(formatter)
    }
}

/// The contents of a file or a block. Items are shared, so that overrides merge cheaply.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Body {
    pub attributes: Vec<Arc<Attribute>>,
    pub blocks: Vec<Arc<Block>>,
    /// With the braces.
    pub span: Span,
    /// In JSON only a schema tells arguments from nested blocks, so an attribute may be either.
    pub json: bool,
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.attributes.iter().find(|attribute| attribute.name.text == name)
    }

    /// The expression of the attribute called `name`.
    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.value)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.blocks.iter().filter(move |block| block.kind.text == kind)
    }

    pub fn block(&self, kind: &str) -> Option<&Arc<Block>> {
        self.blocks.iter().find(|block| block.kind.text == kind)
    }

    /// Visits every attribute, those of nested blocks included.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Attribute)) {
        self.attributes.iter().for_each(|attribute| visit(attribute));
        self.blocks.iter().for_each(|block| block.body.walk(visit));
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub value: Expr,
}

impl Attribute {
    pub fn span(&self) -> Span {
        self.name.span.to(self.value.span)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub body: Body,
    /// The type and labels. In JSON, the opening brace.
    pub header: Span,
}

impl Block {
    pub fn span(&self) -> Span {
        self.header.to(self.body.span)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// As written.
    Number(SmolStr),
    /// A string or heredoc without sequences, decoded.
    String(SmolStr),
    Template(Vec<TemplatePart>),
    /// `"${value}"`, which gives the value unconverted.
    Wrapped(Box<Expr>),
    Tuple(Vec<Expr>),
    Object(Vec<ObjectItem>),
    /// A bare name: `var` in `var.region`, an iterator, or a keyword such as `string`.
    Variable(SmolStr),
    Traversal(Box<Expr>, Vec<Step>),
    Call(Box<Call>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    /// The condition and its two results.
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    Parenthesized(Box<Expr>),
    /// Text that did not parse. It has been reported.
    Error,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ObjectItem {
    /// A bare key is a [`ExprKind::String`].
    pub key: Expr,
    pub value: Expr,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub kind: StepKind,
    /// With the dot or the brackets.
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StepKind {
    Attribute(Name),
    Index(Expr),
    /// `.0`
    LegacyIndex(Expr),
    /// `[*]`: every later step applies to each element.
    Splat,
    /// `.*`: the dotted steps that follow apply to each element, and the rest to the result.
    AttributeSplat,
}

impl Step {
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            StepKind::Attribute(name) => Some(name),
            _ => None,
        }
    }

    pub fn key(&self) -> Option<&Expr> {
        match &self.kind {
            StepKind::Index(key) | StepKind::LegacyIndex(key) => Some(key),
            _ => None,
        }
    }

    pub fn is_splat(&self) -> bool {
        matches!(self.kind, StepKind::Splat | StepKind::AttributeSplat)
    }

    /// Whether this is a name or a literal index.
    pub fn is_static(&self) -> bool {
        use ExprKind::{Bool, Null, Number, String};
        let literal = |key: &Expr| matches!(key.kind, Null | Bool(_) | Number(_) | String(_));
        self.name().is_some() || self.key().is_some_and(literal)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// With its namespaces: `provider::aws::arn_parse`.
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub expand: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// `for key, value in collection`
#[derive(Debug, Clone, PartialEq)]
pub struct Loop {
    pub key: Option<Name>,
    pub value: Name,
    pub collection: Expr,
}

#[derive(Debug, Clone, PartialEq)]
pub struct For {
    pub over: Loop,
    /// Present if the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    /// Whether the value is followed by `...`.
    pub group: bool,
    pub condition: Option<Expr>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TemplatePart {
    /// Decoded, with strip markers and heredoc indentation applied.
    Text(SmolStr),
    Interpolation(Expr),
    If {
        condition: Box<Expr>,
        then: Vec<TemplatePart>,
        otherwise: Vec<TemplatePart>,
    },
    For {
        over: Box<Loop>,
        body: Vec<TemplatePart>,
    },
}

/// Receives the expressions directly inside another, each with the loop whose names it can see.
type ChildVisitor<'a, 'v> = &'v mut dyn FnMut(&'a Expr, &[&'a Loop]);

impl Expr {
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::String(text) => Some(text),
            _ => None,
        }
    }

    /// The name, if this is a bare one.
    pub fn as_keyword(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Variable(name) => Some(name),
            _ => None,
        }
    }

    /// The root name and the steps, if this is a name followed by any number of steps.
    pub fn as_traversal(&self) -> Option<(&str, &[Step])> {
        match &self.kind {
            ExprKind::Variable(root) => Some((root, &[])),
            ExprKind::Traversal(root, steps) => Some((root.as_keyword()?, steps)),
            _ => None,
        }
    }

    /// As [`Self::as_traversal`], if every step is a name or a literal index.
    pub fn as_static_traversal(&self) -> Option<(&str, &[Step])> {
        self.as_traversal().filter(|(_, steps)| steps.iter().all(Step::is_static))
    }

    /// The expression inside any parentheses and `"${…}"`.
    pub fn unwrapped(&self) -> &Expr {
        match &self.kind {
            ExprKind::Parenthesized(inner) | ExprKind::Wrapped(inner) => inner.unwrapped(),
            _ => self,
        }
    }

    /// Visits this expression and all inside it, outermost first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children(&mut |child, _| child.walk(visit));
    }

    /// Visits every traversal whose root is not an iterator of a loop within this expression.
    pub fn free_traversals<'a>(&'a self, visit: &mut impl FnMut(&'a Expr, &'a str, &'a [Step])) {
        self.free_traversals_within(&mut Vec::new(), visit);
    }

    fn free_traversals_within<'a>(
        &'a self,
        loops: &mut Vec<&'a Loop>,
        visit: &mut impl FnMut(&'a Expr, &'a str, &'a [Step]),
    ) {
        if let Some((root, steps)) = self.as_traversal() {
            if !loops.iter().any(|over| over.binds(root)) {
                visit(self, root, steps);
            }
            let keys = steps.iter().filter_map(Step::key);
            return keys.for_each(|key| key.free_traversals_within(loops, visit));
        }
        // The second argument of `convert` is a type, whose keywords refer to nothing.
        if let ExprKind::Call(call) = &self.kind
            && let ("convert" | "core::convert", [value, _]) = (&*call.name, &call.arguments[..])
        {
            return value.free_traversals_within(loops, visit);
        }
        self.children(&mut |child, entered| {
            loops.extend(entered);
            child.free_traversals_within(loops, visit);
            loops.truncate(loops.len() - entered.len());
        });
    }

    /// Visits the expressions directly inside this one, each with the loops entered on the way.
    pub fn children<'a>(&'a self, visit: ChildVisitor<'a, '_>) {
        let mut each = |exprs: &'a [Expr]| exprs.iter().for_each(|expr| visit(expr, &[]));
        match &self.kind {
            ExprKind::Null
            | ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Variable(_)
            | ExprKind::Error => {}
            ExprKind::Wrapped(inner)
            | ExprKind::Parenthesized(inner)
            | ExprKind::Unary(_, inner) => visit(inner, &[]),
            ExprKind::Tuple(elements) => each(elements),
            ExprKind::Call(call) => each(&call.arguments),
            ExprKind::Binary(_, operands) => each(&operands[..]),
            ExprKind::Conditional(parts) => each(&parts[..]),
            ExprKind::Template(parts) => template_children(parts, &mut Vec::new(), visit),
            ExprKind::Object(items) => {
                for item in items {
                    visit(&item.key, &[]);
                    visit(&item.value, &[]);
                }
            }
            ExprKind::Traversal(source, steps) => {
                visit(source, &[]);
                steps.iter().filter_map(Step::key).for_each(|key| visit(key, &[]));
            }
            ExprKind::For(each) => {
                visit(&each.over.collection, &[]);
                let inside = each.key.iter().chain([&each.value]).chain(&each.condition);
                inside.for_each(|expr| visit(expr, &[&each.over]));
            }
        }
    }
}

fn template_children<'a>(
    parts: &'a [TemplatePart],
    loops: &mut Vec<&'a Loop>,
    visit: ChildVisitor<'a, '_>,
) {
    for part in parts {
        match part {
            TemplatePart::Text(_) => {}
            TemplatePart::Interpolation(expr) => visit(expr, loops),
            TemplatePart::If { condition, then, otherwise } => {
                visit(condition, loops);
                template_children(then, loops, visit);
                template_children(otherwise, loops, visit);
            }
            TemplatePart::For { over, body } => {
                visit(&over.collection, loops);
                loops.push(over);
                template_children(body, loops, visit);
                loops.pop();
            }
        }
    }
}

impl Loop {
    pub fn binds(&self, name: &str) -> bool {
        self.value.text == name || self.key.as_ref().is_some_and(|key| key.text == name)
    }
}
