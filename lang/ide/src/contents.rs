//! What a body may hold: the language's own arguments and blocks, a provider's, or a module's inputs.

use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_analysis::Variable;
use subsoil_analysis::eval::Environment;
use subsoil_config::module::Declaration;
use subsoil_config::schema::{self, Description, Nesting, ProviderSchema, builtin};
use subsoil_config::shape::{DYNAMIC, Form, Shape};
use subsoil_config::{FileKind, Mode, Module};
use subsoil_syntax::ast::{Block, Body, Expr, ExprKind};
use subsoil_value::Type;

use crate::Document;
use crate::document::description;
use crate::trail::Trail;

#[derive(Clone, Default)]
pub(crate) struct Contents<'a> {
    pub shape: Option<&'static Shape>,
    pub schema: Option<Schema>,
    /// The schema of the block within: the `content` of a `dynamic`, or the `config` of an action.
    inner: Option<Schema>,
    /// The module whose variables the body sets.
    inputs: Option<&'a Module>,
}

/// A block's schema, and the provider that has its descriptions.
#[derive(Clone)]
pub(crate) struct Schema {
    pub block: Arc<schema::Block>,
    provider: Option<Arc<dyn ProviderSchema>>,
}

/// An argument or a type of nested block.
pub(crate) struct Member {
    pub name: SmolStr,
    pub kind: MemberKind,
    pub required: bool,
    pub deprecated: bool,
    pub doc: Option<String>,
}

pub(crate) enum MemberKind {
    Argument(Type),
    Block { labels: &'static [&'static str], single: bool },
}

impl Schema {
    fn builtin(block: Arc<schema::Block>) -> Self {
        Self { block, provider: None }
    }

    pub fn describe(&self, description: Option<Description>) -> Option<String> {
        self.provider.as_ref()?.describe(description?)
    }

    /// The schema within a nested block or a nested attribute.
    pub fn nested(&self, name: &str) -> Option<Self> {
        let block = match (self.block.block(name), self.block.attribute(name)) {
            (Some(nested), _) => nested.block.clone(),
            (_, Some(schema::Attribute { nested: Some((_, inside)), .. })) => inside.clone(),
            (_, attribute) => attribute?.as_blocks()?.block,
        };
        Some(Self { block, provider: self.provider.clone() })
    }

    fn members(&self) -> impl Iterator<Item = Member> {
        let settable = self.block.attributes.iter().filter(|each| !each.is_read_only());
        let arguments = settable.map(|each| Member {
            name: each.name.clone(),
            kind: MemberKind::Argument(each.ty.clone()),
            required: each.required,
            deprecated: each.deprecated.is_some(),
            doc: self.describe(each.description),
        });
        arguments.chain(self.block.blocks.iter().map(|each| Member {
            name: each.name.clone(),
            kind: MemberKind::Block {
                labels: if each.nesting == Nesting::Map { &["key"] } else { &[] },
                single: each.max == 1 || matches!(each.nesting, Nesting::Single | Nesting::Group),
            },
            required: each.min > 0,
            deprecated: each.block.deprecated.is_some(),
            doc: self.describe(each.block.description),
        }))
    }
}

impl Member {
    fn of_shape(shape: &'static Shape) -> Self {
        let kind = MemberKind::Block { labels: shape.labels, single: shape.single };
        let doc = Some(shape.doc.to_owned());
        Self { name: shape.kind.into(), kind, required: false, deprecated: false, doc }
    }

    pub fn is_in(&self, body: &Body) -> bool {
        let makes = |block: &Arc<Block>| block.labels.iter().any(|kind| kind.text == self.name);
        body.attribute(&self.name).is_some()
            || body.block(&self.name).is_some()
            || body.blocks_of("dynamic").any(makes)
    }
}

impl<'a> Document<'a> {
    /// What the last of `blocks`, each within the one before, may hold.
    pub(crate) fn contents(&self, blocks: &[&Block]) -> Contents<'a> {
        let inputs = (self.kind == FileKind::Variables).then_some(&**self.module());
        let file = Contents { shape: Some(self.kind.shape()), inputs, ..Contents::default() };
        blocks.iter().fold(file, |outer, block| self.enter(&outer, block))
    }

    pub(crate) fn enter(&self, outer: &Contents<'a>, block: &Block) -> Contents<'a> {
        let label = block.labels.first().map_or("", |label| label);
        if block.kind.text == "dynamic" {
            let inner = outer.schema.as_ref().and_then(|schema| schema.nested(label));
            return Contents { shape: Some(&DYNAMIC), inner, ..Contents::default() };
        }
        let mut contents = outer.nested(&block.kind);
        match contents.shape.map_or("", |shape| shape.kind) {
            "module" if self.kind == FileKind::Configuration => {
                contents.inputs = self.callee(label).map(Arc::as_ref);
            }
            "variables" => contents.inputs = Some(self.module()),
            "provider" => {
                let provider = self.provider(label);
                contents.schema =
                    provider.clone().map(|of| Schema { block: of.config(), provider });
            }
            "provisioner" => contents.schema = builtin::provisioner(label).map(Schema::builtin),
            "action" => contents.inner = self.resource_schema(block),
            "resource" | "data" | "ephemeral" => contents.schema = self.resource_schema(block),
            _ => {}
        }
        contents
    }

    pub(crate) fn resource_schema(&self, block: &Block) -> Option<Schema> {
        let (mode, kind) = (Mode::from_keyword(&block.kind)?, block.labels.first()?);
        let chosen = block.body.value("provider").and_then(Expr::as_traversal);
        let provider = self.provider(chosen.map(|(name, _)| name).or(kind.split('_').next())?)?;
        Some(Schema { block: provider.resource(mode, kind)?, provider: Some(provider) })
    }

    /// The required first. Among equals, the language's own come last.
    pub(crate) fn members(&self, contents: &Contents) -> Vec<Member> {
        let mut members = Vec::from_iter(contents.schema.iter().flat_map(Schema::members));
        for declaration in contents.inputs.iter().flat_map(|module| module.variables.values()) {
            members.push(Member {
                name: declaration.name.text.clone(),
                kind: MemberKind::Argument(self.variable(declaration).ty),
                required: declaration.argument("default").is_none(),
                deprecated: declaration.argument("deprecated").is_some(),
                doc: description(declaration),
            });
        }
        if let Some(shape) = contents.shape {
            let arguments = shape.arguments.iter().filter(|each| self.allows(each.only));
            members.extend(arguments.map(|each| Member {
                name: each.name.into(),
                kind: MemberKind::Argument(match each.form {
                    Form::Text => Type::String,
                    Form::Flag => Type::Bool,
                    Form::Value | Form::Literal | Form::Static => Type::Any,
                }),
                required: each.required,
                deprecated: false,
                doc: Some(each.doc.to_owned()),
            }));
            let blocks = shape.blocks.iter().filter(|each| each.kind != "_");
            members.extend(blocks.filter(|each| self.allows(each.only)).map(Member::of_shape));
        }
        if contents.schema.as_ref().is_some_and(|schema| !schema.block.blocks.is_empty()) {
            members.push(Member::of_shape(&DYNAMIC));
        }
        members.sort_by_key(|member| (!member.required, member.deprecated));
        members
    }

    pub(crate) fn member(&self, blocks: &[&Block], name: &str) -> Option<Member> {
        self.members(&self.contents(blocks)).into_iter().find(|member| member.name == name)
    }

    pub(crate) fn variable(&self, declaration: &Declaration) -> Variable {
        let environment = Environment::new(self.workspace, &self.module().dir, None);
        Variable::read(&environment, declaration, &mut Vec::new())
    }

    /// The type that the innermost of `exprs` should have. They are the first of the trail's.
    pub(crate) fn expected(&self, trail: &Trail, exprs: &[&Expr]) -> Option<Type> {
        let name = &trail.attribute?.name;
        let whole = match (&trail.blocks[..], &**name) {
            ([block], "default") if block.kind.text == "variable" => {
                self.variable(self.module().variables.get(&block.labels.first()?.text)?).ty
            }
            (blocks, name) => match self.member(blocks, name)?.kind {
                MemberKind::Argument(ty) => ty,
                MemberKind::Block { .. } => return None,
            },
        };
        exprs.windows(2).try_fold(whole, |ty, pair| expected_within(pair[0], ty, pair[1]))
    }
}

impl<'a> Contents<'a> {
    /// What a nested block may hold, as far as its type alone says.
    pub fn nested(&self, kind: &str) -> Self {
        let shape = self.shape.and_then(|shape| shape.block(kind));
        let (schema, inputs) = match shape.map(|shape| shape.kind) {
            None => (self.schema.as_ref().and_then(|schema| schema.nested(kind)), None),
            Some("_") => (self.schema.clone(), self.inputs),
            Some("connection") => (Some(Schema::builtin(builtin::connection())), None),
            Some(_) => (self.inner.clone(), None),
        };
        Self { shape, schema, inner: None, inputs }
    }
}

/// The type that `part` should have, if `whole` should have `ty`.
fn expected_within(whole: &Expr, ty: Type, part: &Expr) -> Option<Type> {
    const KEEP_THE_TYPE: [&str; 7] =
        ["merge", "concat", "coalesce", "try", "tolist", "toset", "tomap"];
    match &whole.kind {
        ExprKind::Object(items) => {
            let item = items.iter().find(|item| item.value.span == part.span)?;
            match ty.as_object() {
                Some(object) => Some(object.get(item.key.as_str()?)?.ty.clone()),
                None => Some(ty.element()),
            }
        }
        ExprKind::Tuple(_) => Some(ty.element()),
        ExprKind::For(each) => (each.value.span == part.span).then(|| ty.element()),
        ExprKind::Conditional(parts) if parts[0].span == part.span => Some(Type::Bool),
        ExprKind::Conditional(_) | ExprKind::Parenthesized(_) | ExprKind::Wrapped(_) => Some(ty),
        ExprKind::Call(call) => KEEP_THE_TYPE.contains(&&*call.name).then_some(ty),
        _ => None,
    }
}
