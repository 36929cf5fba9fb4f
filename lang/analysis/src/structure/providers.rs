//! Checks that each provider configuration in use exists, and is passed on properly.

use subsoil_config::Module;
use subsoil_config::module::{Call, ProviderConfig, ProviderRef};
use subsoil_syntax::{Diagnostic, Span};

use super::Reader;
use crate::Checker;
use crate::codes::PROVIDER_CONFIGURATION;
use crate::tree::NodeId;

impl Reader<'_> {
    pub(super) fn check_providers(&mut self) {
        let (checker, module) = (self.checker, self.module);
        self.out.configures_provider = module
            .providers
            .iter()
            .find(|config| !config.is_empty())
            .map(|config| config.block.header);
        if checker.is_root(self.node) && !module.is_damaged() {
            for used in aliases_needed(module)
                .filter(|used| !expected_aliases(module).any(|alias| alias.is_same(used)))
            {
                let aliases =
                    module.providers.iter().filter(|config| config.name.text == used.name);
                let known = Vec::from_iter(aliases.filter_map(|config| {
                    Some(format!("{}.{}", config.name, config.alias.as_ref()?))
                }));
                let missing =
                    error(format!("No provider configuration `{used}` is declared"), used.span);
                self.report(missing.suggesting(
                    &used.to_string(),
                    used.span,
                    known.iter().map(String::as_str),
                ));
            }
        }
        for used in uses(module) {
            let repeated = configuration(module, used)
                .map(|config| config.block.body.attribute("for_each").is_some());
            match (repeated, &used.key) {
                (Some(true), None) => self.report(error(
                    format!("`{used}` has `for_each`, so it needs a key"),
                    used.span,
                )),
                (Some(false), Some(_)) => self.report(error(
                    format!("`{used}` has no `for_each`, so it takes no key"),
                    used.span,
                )),
                _ => {}
            }
        }
        for (name, call) in &module.calls {
            let Some(child) = checker.child(self.node, name) else { continue };
            let configures = checker.structure(child).configures_provider;
            self.out.configures_provider = self.out.configures_provider.or(configures);
            let repeated = call.meta.repetition.attribute().map(|attribute| &attribute.name);
            let waits = call
                .block
                .body
                .attribute("depends_on")
                .filter(|_| !call.meta.depends_on.is_empty());
            if let Some((argument, config)) =
                repeated.or(waits.map(|attribute| &attribute.name)).zip(configures)
            {
                let conflict = error(
                    format!("A module that configures a provider cannot take `{argument}`"),
                    argument.span,
                );
                self.report(conflict.with_label(config, "move this to the caller"));
            }
            self.check_passing(call, &checker.tree[child].module);
        }
    }

    fn check_passing(&mut self, call: &Call, child: &Module) {
        let is_passed = |wanted: &ProviderRef| {
            call.providers.iter().any(|passed| passed.in_child.is_same(wanted))
        };
        let mut wanted = Vec::<&ProviderRef>::new();
        for alias in expected_aliases(child).chain(aliases_needed(child)) {
            if alias.alias.is_some()
                && !is_passed(alias)
                && !wanted.iter().any(|other| other.is_same(alias))
            {
                wanted.push(alias);
                let missing = error(
                    format!("The module needs the provider configuration `{alias}`"),
                    call.block.header,
                );
                self.report(
                    missing
                        .with_label(alias.span, "needed here")
                        .with_help(format!("Add `{alias} = …` to the call's `providers`.")),
                );
            }
        }
        for passed in &call.providers {
            let (inner, outer) = (&passed.in_child, &passed.in_parent);
            if let Some(own) = configuration(child, inner).filter(|config| !config.is_empty()) {
                let conflict = error(format!("The module configures `{inner}` itself"), inner.span);
                self.report(conflict.with_label(own.block.header, "configured here"));
            }
            let (wanted, given) =
                (child.provider_address(&inner.name), self.module.provider_address(&outer.name));
            let is_wanted = child.provider_names().contains_key(&*inner.name);
            if is_wanted && !wanted.may_equal(&given) {
                let mismatch = error(
                    format!("The module's `{inner}` is `{wanted}`, but `{outer}` is `{given}`"),
                    outer.span,
                );
                self.report(
                    mismatch.with_help("Give both the same `source` in `required_providers`."),
                );
            } else if self.checker.is_root(self.node)
                && is_wanted
                && outer.alias.is_none()
                && !self.module.required_providers.contains_key(&outer.name)
                && configuration(self.module, outer).is_none()
            {
                let missing = error(
                    format!("This module does not declare the provider `{outer}`"),
                    outer.span,
                );
                self.report(
                    missing.with_help(
                        "Add it to `required_providers`, or give it a `provider` block.",
                    ),
                );
            }
        }
    }
}

impl Checker<'_> {
    /// Whether any resource may use `config`, a provider block of `node`. If not, plan ignores it.
    pub(crate) fn uses_provider(&self, node: NodeId, config: &ProviderConfig) -> bool {
        let module = &self.tree[node].module;
        let address = module.provider_address(&config.name);
        let is_it =
            |used: &ProviderRef| used.name == config.name.text && used.alias == config.alias;
        let is_used_below = || {
            let others = self.tree.modules().filter(|other| other.dir != module.dir);
            others.into_iter().any(|other| {
                other.resources.values().any(|resource| {
                    other.provider_address(&resource.provider.name).may_equal(&address)
                })
            })
        };
        let inherits = |call: &Call| config.alias.is_none() && call.providers.is_empty();
        module.resources.values().any(|resource| is_it(&resource.provider))
            || module.calls.values().any(|call| {
                inherits(call) || call.providers.iter().any(|passed| is_it(&passed.in_parent))
            }) && is_used_below()
    }
}

fn configuration<'a>(module: &'a Module, used: &ProviderRef) -> Option<&'a ProviderConfig> {
    module
        .providers
        .iter()
        .find(|config| config.name.text == used.name && config.alias == used.alias)
}

/// Those of `configuration_aliases`.
fn expected_aliases(module: &Module) -> impl Iterator<Item = &ProviderRef> {
    module
        .required_providers
        .values()
        .flat_map(|requirement| &requirement.aliases)
        .filter(|alias| configuration(module, alias).is_none())
}

/// The aliases that `module` uses and has no `provider` block for. Aliases are never inherited.
fn aliases_needed(module: &Module) -> impl Iterator<Item = &ProviderRef> {
    uses(module).filter(|used| used.alias.is_some() && configuration(module, used).is_none())
}

fn uses(module: &Module) -> impl Iterator<Item = &ProviderRef> {
    let passed = module.calls.values().flat_map(|call| &call.providers);
    let passed = passed.map(|passed| &passed.in_parent);
    module.resources.values().map(|resource| &resource.provider).chain(passed)
}

fn error(summary: String, span: Span) -> Diagnostic {
    Diagnostic::error(PROVIDER_CONFIGURATION, summary).at(span)
}
