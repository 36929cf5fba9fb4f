//! The arguments that providers call sensitive.

use std::sync::Arc;

use subsoil_config::module::Resource;
use subsoil_config::shape::json_blocks;
use subsoil_config::{Module, schema};
use subsoil_syntax::Span;
use subsoil_syntax::ast::{Body, Expr, ExprKind};

use crate::Linter;

/// A sensitive or write-only argument that is set.
pub(crate) struct Secret<'a> {
    pub attribute: &'a schema::Attribute,
    /// Of the argument's name.
    pub span: Span,
    pub value: &'a Expr,
    /// The schema of the block that it is in.
    pub schema: &'a schema::Block,
    /// The names of everything that is set beside it.
    pub siblings: &'a [&'a str],
    /// `None` in a `provider` block.
    pub resource: Option<&'a Resource>,
}

/// Keeps a module's secrets out of the quotations that come with its findings.
pub(crate) fn conceal(linter: Linter, module: &Module) {
    let sensitive = module.variables.values().filter(|variable| {
        variable.argument("sensitive").is_some_and(|flag| flag.kind != ExprKind::Bool(false))
    });
    let defaults = sensitive.filter_map(|variable| variable.argument("default"));
    defaults.for_each(|default| linter.workspace.conceal(default));
    visit(linter, module, &mut |secret| linter.workspace.conceal(secret.value));
}

pub(crate) fn visit(linter: Linter, module: &Module, visit: &mut dyn FnMut(Secret)) {
    let mut providers = foldhash::HashMap::default();
    let mut provider = |name: &str| {
        let load = || linter.schemas.provider(&module.provider_address(name));
        providers.entry(name.to_owned()).or_insert_with(load).clone()
    };
    for config in module.providers.iter().filter(|config| !config.is_empty()) {
        if let Some(provider) = provider(&config.name) {
            Walk { visit, resource: None }.body(&config.config, &provider.config());
        }
    }
    for resource in module.resources.values() {
        if let Some(provider) = provider(&resource.provider.name)
            && let Some(schema) = provider.resource(resource.address.mode, &resource.address.kind)
        {
            Walk { visit, resource: Some(resource) }.body(&resource.config, &schema);
        }
    }
}

struct Walk<'a> {
    visit: &'a mut dyn FnMut(Secret),
    resource: Option<&'a Resource>,
}

impl Walk<'_> {
    fn body(&mut self, body: &Body, schema: &schema::Block) {
        let arguments =
            body.attributes.iter().map(|each| (&*each.name, each.name.span, &each.value));
        self.arguments(&Vec::from_iter(arguments), schema);

        let in_json = body.attributes.iter().filter(|each| schema.block(&each.name).is_some());
        let in_json = in_json.flat_map(|each| json_blocks(each, 0, &mut Vec::new()));
        for block in body.blocks.iter().map(Arc::clone).chain(in_json) {
            let (kind, content) = match (&*block.kind, block.labels.first()) {
                ("dynamic", Some(kind)) => (kind, block.body.block("content")),
                _ => (&block.kind, Some(&block)),
            };
            if let Some((nested, content)) = schema.block(kind).zip(content) {
                self.body(&content.body, &nested.block);
            }
        }
    }

    /// The value of a nested attribute, as far as it is written out.
    fn nested(&mut self, value: &Expr, schema: &schema::Block, keyed: bool) {
        match &value.kind {
            ExprKind::Tuple(all) => all.iter().for_each(|each| self.nested(each, schema, false)),
            ExprKind::Object(items) if keyed => {
                items.iter().for_each(|item| self.nested(&item.value, schema, false));
            }
            ExprKind::Object(items) => {
                let named = items
                    .iter()
                    .filter_map(|item| Some((item.key.as_str()?, item.key.span, &item.value)));
                self.arguments(&Vec::from_iter(named), schema);
            }
            _ => {}
        }
    }

    fn arguments(&mut self, arguments: &[(&str, Span, &Expr)], schema: &schema::Block) {
        for &(name, span, value) in arguments {
            let Some(attribute) = schema.attribute(name) else { continue };
            if attribute.sensitive || attribute.write_only {
                let siblings = &Vec::from_iter(arguments.iter().map(|argument| argument.0));
                (self.visit)(Secret {
                    attribute,
                    span,
                    value,
                    schema,
                    siblings,
                    resource: self.resource,
                });
            } else if let Some((nesting, inner)) = &attribute.nested {
                self.nested(value, inner, *nesting == schema::Nesting::Map);
            }
        }
    }
}
