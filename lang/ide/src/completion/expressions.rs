//! Completes references, attributes, keys, functions and keywords.

use subsoil_config::shape::Form;
use subsoil_config::{FileKind, Reference};
use subsoil_syntax::ast::{Expr, ExprKind, Name, Step, StepKind};
use subsoil_syntax::lexer::is_identifier;
use subsoil_value::Type;

use super::bodies::{assignment, with_need};
use super::{Item, ItemKind};
use crate::Document;
use crate::document::description;
use crate::scope::shown_type;
use crate::trail::Trail;

impl Document<'_> {
    /// `expr` is the placeholder, or has it as a step or as the name of its function.
    pub(super) fn complete_expression(&self, trail: &Trail, expr: &Expr) -> Vec<Item> {
        let name = trail.attribute.map_or("", |attribute| &attribute.name);
        let contents = self.contents(&trail.blocks);
        let form = match contents.shape.and_then(|shape| shape.argument(name)) {
            _ if self.kind == FileKind::Variables => Form::Literal,
            argument => argument.map_or(Form::Value, |argument| argument.form),
        };
        if let Some(object) = trail.keyed_object() {
            return self.complete_key(trail, object).unwrap_or_default();
        } else if !matches!(
            expr.kind,
            ExprKind::Variable(_) | ExprKind::Traversal(..) | ExprKind::Call(_)
        ) {
            return Vec::new();
        }
        let names = match (form, name) {
            (Form::Value, _) => self.names_in_scope(trail),
            (Form::Static, "type") => types(),
            (Form::Static, "provider" | "providers") => self.provider_configurations(),
            (Form::Static, "when") => keywords(["create", "destroy"]),
            (Form::Static, "on_failure") => keywords(["fail", "continue"]),
            (Form::Static, "command") => keywords(["plan", "apply"]),
            (Form::Static, "ignore_changes") => {
                let schema = self.contents(&trail.blocks[..1]).schema;
                let blocks = schema.iter().map(|schema| &schema.block);
                let names = blocks.flat_map(|of| of.attribute_names().chain(of.block_names()));
                names.map(|name| Item::new(ItemKind::Attribute, name)).collect()
            }
            (Form::Static, _) => self.addresses(),
            (Form::Flag, _) => keywords(["true", "false"]),
            (Form::Literal | Form::Text, _) => keywords(["true", "false", "null"]),
        };
        let Some((_, steps)) = trail.steps().split_last() else {
            let functions = (form == Form::Value).then(|| self.functions(expr));
            return names.into_iter().chain(functions.into_iter().flatten()).collect();
        };
        match expr.as_traversal() {
            // Too few names to refer to anything yet, as in `var.` or `data.aws_ami.`.
            Some((root, _))
                if !trail.binds(root) && Reference::parse(root, steps, expr.span).is_none() =>
            {
                let typed = steps.iter().filter_map(Step::name).map(|name| format!("{name}."));
                let typed = format!("{root}.{}", String::from_iter(typed));
                let rest = |item: Item| {
                    Some(Item { label: item.label.strip_prefix(&typed)?.to_owned(), ..item })
                };
                names.into_iter().filter_map(rest).collect()
            }
            _ if form == Form::Value => self.complete_attribute(trail, expr, steps),
            _ => Vec::new(),
        }
    }

    /// The attributes of what `steps`, the first of those of `traversal`, lead to.
    fn complete_attribute(&self, trail: &Trail, traversal: &Expr, steps: &[Step]) -> Vec<Item> {
        let value = self.receiver(trail, traversal, steps.len());
        let attributes: Vec<_> = match (value.as_fields(), shown_type(&value)) {
            (Some(fields), _) if value.marks().is_empty() => {
                fields.iter().map(|(name, field)| (name.clone(), field.ty())).collect()
            }
            (_, Type::Object(object)) => object
                .attributes()
                .iter()
                .map(|each| (each.name.clone(), each.ty.clone()))
                .collect(),
            _ => Vec::new(),
        };
        let describe = |name: Name| {
            let last = Step { span: name.span, kind: StepKind::Attribute(name) };
            self.describe(trail, traversal.as_traversal()?.0, &[steps, &[last]].concat())
        };
        let named = attributes.into_iter().filter(|(name, _)| is_identifier(name));
        let item = |(text, ty): (smol_str::SmolStr, Type)| Item {
            detail: Some(ty.friendly_name()),
            doc: describe(Name { text: text.clone(), span: traversal.span }),
            ..Item::new(ItemKind::Attribute, text)
        };
        named.map(item).collect()
    }

    /// The keys that `object` lacks, the required first.
    fn complete_key(&self, trail: &Trail, object: &Expr) -> Option<Vec<Item>> {
        let ExprKind::Object(present) = &object.kind else { return None };
        let wanted = match trail.blocks.last().map_or("", |block| &block.kind) {
            "required_providers" => Type::object([
                ("source", Type::String),
                ("version", Type::String),
                ("configuration_aliases", Type::list(Type::Any)),
            ]),
            _ => self.expected(trail, &trail.exprs[..trail.exprs.len() - 1])?,
        };
        let rest_of_line = self.text().get(trail.offset as usize..)?.lines().next();
        let is_bare = !rest_of_line.is_some_and(|rest| rest.contains(['=', ':', '"']));
        let mut missing = Vec::from_iter(wanted.as_object()?.attributes());
        missing.retain(|each| present.iter().all(|item| item.key.as_str() != Some(&each.name)));
        missing.sort_by_key(|each| each.optional);
        let item = |each: &subsoil_value::Attribute| Item {
            detail: Some(with_need(each.ty.friendly_name(), !each.optional)),
            snippet: is_bare.then(|| assignment(&each.name, &each.ty)),
            ..Item::new(ItemKind::Argument, &each.name)
        };
        Some(missing.into_iter().filter(|each| is_identifier(&each.name)).map(item).collect())
    }

    /// Everything that an expression can start with but a function, the nearest first.
    fn names_in_scope(&self, trail: &Trail) -> Vec<Item> {
        let module = self.module();
        let loops = trail.loops.iter().rev().flat_map(|over| over.key.iter().chain([&over.value]));
        let mut near = Vec::from_iter(loops.map(|name| name.to_string()));
        near.extend(trail.dynamics().map(|(name, _)| name.to_string()));
        let is_repeated_by = |name: &str| {
            let argument = trail.blocks.first().and_then(|top| top.body.attribute(name));
            argument.is_some_and(|argument| Some(&**argument) != trail.attribute)
        };
        let special = [
            ("each.key", is_repeated_by("for_each")),
            ("each.value", is_repeated_by("for_each")),
            ("count.index", is_repeated_by("count")),
            ("self", self.enclosing_resource(trail).is_some()),
        ];
        near.extend(special.iter().filter(|(_, exists)| *exists).map(|(name, _)| name.to_string()));

        let mut items = Vec::from_iter(near.iter().map(reference));
        items.extend(module.variables.values().map(|declaration| Item {
            detail: Some(self.variable(declaration).ty.friendly_name()),
            doc: description(declaration),
            ..reference(format!("var.{}", declaration.name))
        }));
        items.extend(module.locals.keys().map(|name| reference(format!("local.{name}"))));
        items.extend(self.addresses());
        if self.kind == FileKind::Test {
            items.extend(module.outputs.keys().map(|name| reference(format!("output.{name}"))));
        }
        items
            .extend(["path.module", "path.root", "path.cwd", "terraform.workspace"].map(reference));
        items.extend(keywords(["true", "false", "null"]));
        items
    }

    fn addresses(&self) -> Vec<Item> {
        let calls = self.module().calls.keys().map(|name| reference(format!("module.{name}")));
        calls.chain(self.module().resources.keys().map(reference)).collect()
    }

    fn provider_configurations(&self) -> Vec<Item> {
        let module = self.module();
        let configured = module.providers.iter().map(|config| (&config.name.text, &config.alias));
        let passed = module.required_providers.values().flat_map(|entry| &entry.aliases);
        let all = configured.chain(passed.map(|passed| (&passed.name, &passed.alias)));
        let aliased = all.filter_map(|(name, alias)| Some(format!("{name}.{}", alias.as_ref()?)));
        module.provider_names().keys().map(reference).chain(aliased.map(reference)).collect()
    }

    fn functions(&self, placeholder: &Expr) -> Vec<Item> {
        let has_arguments = matches!(placeholder.kind, ExprKind::Call(_));
        let item = |signature: crate::Signature| Item {
            snippet: (!has_arguments).then(|| format!("{}($0)", signature.name)),
            detail: Some(signature.text),
            doc: signature.doc,
            ..Item::new(ItemKind::Function, signature.name)
        };
        self.signatures().into_iter().map(item).collect()
    }
}

fn reference(label: impl ToString) -> Item {
    Item::new(ItemKind::Reference, label)
}

fn keywords<const N: usize>(words: [&str; N]) -> Vec<Item> {
    words.map(|word| Item::new(ItemKind::Keyword, word)).into()
}

fn types() -> Vec<Item> {
    let types = [
        ("string", ""),
        ("number", ""),
        ("bool", ""),
        ("any", ""),
        ("list", "($0)"),
        ("set", "($0)"),
        ("map", "($0)"),
        ("object", "({\n\t$0\n})"),
        ("tuple", "([$0])"),
        ("optional", "($0)"),
    ];
    let item = |(name, rest)| Item {
        snippet: Some(format!("{name}{rest}")),
        ..Item::new(ItemKind::Type, name)
    };
    types.map(item).into()
}
