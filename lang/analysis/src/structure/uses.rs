//! Walks every expression of a module, with what may be referred to from where it stands.

use smol_str::SmolStr;
use subsoil_config::module::{Meta, Provisioner, Repetition, Resource};
use subsoil_config::{Reference, Subject};
use subsoil_syntax::ast::{Block, Body, Expr};
use subsoil_syntax::{Diagnostic, Severity, Span};

use super::{Object, Reader};
use crate::codes::{INVALID_CONDITION, INVALID_REFERENCE, UNDECLARED_REFERENCE};

/// Where an expression stands.
#[derive(Clone, Default)]
pub(super) struct Site<'a> {
    /// The object in the graph that depends on what is referred to.
    pub owner: Option<usize>,
    /// The header of the innermost resource or `content` block.
    pub block: Option<Span>,
    pub count: bool,
    pub each: bool,
    pub own: bool,
    /// In `depends_on` or a provisioner, where a resource may name itself.
    pub waiting: bool,
    /// In a provisioner that runs on destruction.
    pub destroying: bool,
    pub check: Option<&'a SmolStr>,
    /// Those of the enclosing `dynamic` blocks.
    pub iterators: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    pub(super) fn check_uses(&mut self) {
        let module = self.module;
        for (name, variable) in &module.variables {
            for rule in variable.block.body.blocks_of("validation") {
                let site = self.site(Object::Variable(name.clone()));
                self.body(&rule.body, &site);
                self.require_reference(rule, Some(name));
            }
        }
        for (name, local) in &module.locals {
            let site = self.site(Object::Local(name.clone()));
            self.expression(&local.value, &site);
        }
        for (name, output) in &module.outputs {
            let site = self.site(Object::Output(name.clone()));
            self.expressions(output.argument("value"), &site);
            let dependencies = Meta::new(&output.block.body, &mut self.out.diagnostics).depends_on;
            self.depends_on(&dependencies, &site);
            self.rules(&output.block.body, "precondition", &site);
        }
        for (index, resource) in module.resources.values().enumerate() {
            self.resource(index, resource);
        }
        for (name, call) in &module.calls {
            let expansion = self.site(Object::Expansion(name.clone()));
            let inside = self.meta(&call.meta, expansion);
            for argument in &call.arguments {
                let owner =
                    self.site(Object::Argument(name.clone(), argument.name.text.clone())).owner;
                self.expression(&argument.value, &Site { owner, ..inside.clone() });
            }
            let keys = call.providers.iter().filter_map(|passed| passed.in_parent.key.as_ref());
            self.expressions(keys, &inside);
        }
        for config in &module.providers {
            let before = self.out.diagnostics.len();
            let site = self.site(Object::Provider(config.name.text.clone(), config.alias.clone()));
            let site = self.repeated_by_hand(&config.block, site);
            self.body(&config.config, &site);
            // The peers never look into a configuration that nothing uses.
            if self.out.diagnostics.len() > before && !self.checker.uses_provider(self.node, config)
            {
                self.out.diagnostics[before..]
                    .iter_mut()
                    .for_each(|each| each.severity = Severity::Warning);
            }
        }
        for (name, check) in &module.checks {
            self.rules(&check.block.body, "assert", &Site { check: Some(name), ..Site::default() });
        }
        for import in &module.imports {
            let site = self.repeated_by_hand(&import.block, Site::default());
            let arguments =
                ["id", "identity"].into_iter().filter_map(|name| import.block.body.value(name));
            self.expressions(arguments.chain(import.to.keys()), &site);
        }
        for removed in &module.removed {
            self.provisioners(
                &removed.block.body,
                &removed.provisioners,
                &Site { count: true, each: true, ..Site::default() },
            );
        }
    }

    fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>, site: &Site) {
        for expr in all {
            self.expression(expr, site);
        }
    }

    fn site(&mut self, owner: Object) -> Site<'a> {
        Site { owner: Some(self.out.graph.index(owner)), ..Site::default() }
    }

    /// Checks the meta-arguments, and gives the site of what is repeated.
    fn meta(&mut self, meta: &Meta, site: Site<'a>) -> Site<'a> {
        self.expressions(meta.repetition.attribute().map(|argument| &argument.value), &site);
        self.depends_on(&meta.depends_on, &Site { waiting: true, ..site.clone() });
        Site {
            count: matches!(meta.repetition, Repetition::Count(_)),
            each: matches!(meta.repetition, Repetition::ForEach(_)),
            ..site
        }
    }

    /// As [`Self::meta`], for a block that has only `for_each`.
    fn repeated_by_hand(&mut self, block: &Block, site: Site<'a>) -> Site<'a> {
        let collection = block.body.value("for_each");
        self.expressions(collection, &site);
        Site { each: collection.is_some(), ..site }
    }

    fn resource(&mut self, index: usize, resource: &'a Resource) {
        let owner = self.out.graph.index(Object::Resource(resource.address.clone()));
        let provider = &resource.provider;
        self.out.graph.link(
            owner,
            Object::Provider(provider.name.clone(), provider.alias.clone()),
            provider.span,
        );
        let outside =
            Site { owner: Some(owner), check: resource.check.as_ref(), ..Site::default() };
        let site =
            Site { block: Some(resource.block.header), ..self.meta(&resource.meta, outside) };
        self.expressions(&provider.key, &site);
        self.body(&resource.config, &site);
        self.provisioners(&resource.block.body, &resource.provisioners, &site);

        let Some(lifecycle) = resource.lifecycle() else { return };
        self.rules(lifecycle, "precondition", &site);
        let mark = self.out.deferred.len();
        self.rules(lifecycle, "postcondition", &Site { own: true, ..site.clone() });
        let by_name =
            self.out.deferred.drain(mark..).map(|each| each.diagnostic.with_help("Write `self`."));
        self.out.diagnostics.extend(by_name);
        let conditions = lifecycle
            .blocks_of("action_trigger")
            .filter_map(|trigger| trigger.body.value("condition"));
        let unordered = Site { owner: None, own: true, ..site.clone() };
        self.expressions(conditions.chain(&resource.actions), &unordered);
        for trigger in &resource.triggers {
            let before = self.out.diagnostics.len();
            self.expression(trigger, &site);
            // With an empty state nothing is replaced, so plan reads no attribute.
            for mistake in &mut self.out.diagnostics[before..] {
                if mistake.code != UNDECLARED_REFERENCE {
                    mistake.severity = Severity::Warning;
                }
            }
            self.defer(before, resource.block.header, false);
        }
        for path in &resource.ignore_changes {
            self.ignored_path(index, path);
        }
    }

    fn provisioners(&mut self, parent: &'a Body, provisioners: &'a [Provisioner], site: &Site<'a>) {
        let site = |destroying| Site { own: true, waiting: true, destroying, ..site.clone() };
        if let Some(connection) = parent.block("connection").filter(|_| !provisioners.is_empty()) {
            self.body(&connection.body, &site(provisioners.iter().any(|each| each.on_destroy)));
        }
        for provisioner in provisioners {
            let site = site(provisioner.on_destroy);
            self.body(&provisioner.config, &site);
            if let Some(connection) = provisioner.block.body.block("connection") {
                self.body(&connection.body, &site);
            }
        }
    }

    fn body(&mut self, body: &'a Body, site: &Site<'a>) {
        let mark = self.out.diagnostics.len();
        self.expressions(body.attributes.iter().map(|attribute| &attribute.value), site);
        // The peers resolve the arguments in a `dynamic` block only for the blocks that it makes.
        if let Some(content) = site.block.filter(|_| !site.iterators.is_empty()) {
            self.defer(mark, content, true);
        }
        for block in &body.blocks {
            let ("dynamic", [kind, ..]) = (&*block.kind, &block.labels[..]) else {
                self.body(&block.body, site);
                continue;
            };
            self.expressions(block.body.value("for_each"), site);
            let mut inside = site.clone();
            let iterator = block.body.value("iterator").and_then(Expr::as_keyword);
            inside.iterators.push(iterator.unwrap_or(kind));
            self.expressions(block.body.value("labels"), &inside);
            for content in &block.body.blocks {
                inside.block = Some(content.header);
                self.body(&content.body, &inside);
            }
        }
    }

    fn rules(&mut self, parent: &'a Body, kind: &'a str, site: &Site<'a>) {
        for rule in parent.blocks_of(kind) {
            self.body(&rule.body, site);
            self.require_reference(rule, None);
        }
    }

    /// A condition must refer to something, and a validation's to its `variable`.
    fn require_reference(&mut self, rule: &Block, variable: Option<&SmolStr>) {
        let Some(condition) = rule.body.value("condition") else { return };
        let mut refers = false;
        condition.free_traversals(&mut |traversal, _, _| {
            let subject = Reference::of(traversal).map(|reference| reference.subject);
            refers |= variable.is_none_or(|variable| matches!(subject, Some(Subject::Variable(name)) if name.text == *variable));
        });
        if !refers {
            let wanted = variable.map_or("anything".to_owned(), |name| format!("`var.{name}`"));
            self.report(
                Diagnostic::error(
                    INVALID_CONDITION,
                    format!("This condition does not refer to {wanted}"),
                )
                .at(condition.span),
            );
        }
    }

    fn depends_on(&mut self, dependencies: &[Expr], site: &Site) {
        for dependency in dependencies {
            let inside = Reference::of(dependency).and_then(|reference| {
                let key = reference.rest.first().is_some_and(|step| step.key().is_some());
                let output = matches!(reference.subject, Subject::Module(_));
                let inside = reference.rest.get(usize::from(key) + usize::from(output));
                inside.filter(|_| {
                    !matches!(reference.subject, Subject::Variable(_) | Subject::Local(_)) || !key
                })
            });
            match inside {
                None => self.expression(dependency, site),
                Some(step) => {
                    let summary = "`depends_on` takes a whole object, not one of its attributes";
                    let fix = subsoil_syntax::Fix::guess(
                        "Remove the attribute",
                        step.span.to(dependency.span),
                        "",
                    );
                    self.report(
                        Diagnostic::error(INVALID_REFERENCE, summary)
                            .at(dependency.span)
                            .with_fix(fix),
                    );
                }
            }
        }
    }
}
