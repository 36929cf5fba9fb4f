//! Checks the addresses of `moved`, `removed` and `import` blocks against what is declared.

use subsoil_config::module::{Import, Moved, Repetition};
use subsoil_config::{ResourceAddress, Target};
use subsoil_syntax::ast::Expr;
use subsoil_syntax::{Diagnostic, Span, suggest};
use subsoil_value::{Type, entries, equals};

use super::Instance;
use super::expansion::for_each;
use crate::Checker;
use crate::codes::{
    CONTRADICTED_ADDRESS, INVALID_VALUE, MOVED_TO_NOTHING, SENSITIVE_VALUE, UNKNOWN_UNTIL_APPLY,
};
use crate::eval::{Evaluator, Keys, Pass, Proof};

/// What an address leads to.
enum Found {
    /// A declared block, at this header, and the instance if the address names one.
    Declared(Span),
    /// A declared block without that instance.
    NoInstance(Span),
    /// No block, but perhaps one with this similar address.
    Nothing(Option<String>),
    Unknown,
}

impl Instance<'_> {
    pub(super) fn refactorings(&self) {
        let module = self.module;
        module.imports.iter().for_each(|import| self.import(import));
        let mut evaluator = self.evaluator(Keys::default());
        for removed in module.removed.iter().filter(|_| self.pass != Pass::Concrete) {
            self.provisioners(&mut evaluator, &removed.block.body, &removed.provisioners);
        }
        if self.pass != Pass::Peer && !module.is_damaged() {
            for (position, moved) in module.moved.iter().enumerate() {
                self.moved(&mut evaluator, moved, &module.moved[..position]);
            }
            for removed in &module.removed {
                if let Found::Declared(header) = self.find(&mut evaluator, &removed.from, false) {
                    evaluator.refuse(still_declared(&removed.from, "removed", header));
                }
            }
        }
        self.settle(evaluator, true);
    }

    fn moved(&self, evaluator: &mut Evaluator, moved: &Moved, earlier: &[Moved]) {
        let (from, to) = (moved.from.to_string(), moved.to.to_string());
        let names_instances = is_about_instances(moved);
        let contradiction = |summary: String| {
            Diagnostic::error(CONTRADICTED_ADDRESS, summary).at(moved.block.header)
        };
        let alike = Vec::from_iter(
            earlier.iter().filter(|other| is_about_instances(other) == names_instances),
        );
        let onward = |at: &String| {
            alike
                .iter()
                .find(|other| other.from.to_string() == *at)
                .map(|other| other.to.to_string())
        };
        if std::iter::successors(Some(to.clone()), onward)
            .take(alike.len() + 1)
            .any(|reached| reached == from)
        {
            evaluator.refuse(contradiction(format!("`{from}` is moved back to where it was")));
            return;
        }
        // Within a called module, plan looks only at the instances that exist. There may be none.
        for other in
            alike.iter().filter(|_| moved.from.calls.is_empty() || moved.from.resource.is_none())
        {
            let summary = match (other.from.to_string() == from, other.to.to_string() == to) {
                (true, false) => format!("`{from}` is moved to two places"),
                (false, true) => format!("Two objects are moved to `{to}`"),
                _ => continue,
            };
            evaluator
                .refuse(contradiction(summary).with_label(other.block.header, "the other move"));
        }
        if let Found::Declared(header) = self.find(evaluator, &moved.from, names_instances) {
            evaluator.refuse(still_declared(&moved.from, "moved", header));
        }
        // An instance that only some inputs leave out is no mistake, so only this pass looks.
        if self.pass != Pass::Typed {
            return;
        }
        let lost = Diagnostic::error(MOVED_TO_NOTHING, format!("`{to}` is not declared"))
            .at(moved.to.span);
        let mut lost = lost.with_detail("The object would be destroyed, not moved.");
        match self.find(evaluator, &moved.to, names_instances) {
            Found::Nothing(similar) => {
                lost.help = similar.map(|similar| format!("Did you mean `{similar}`?"))
            }
            Found::NoInstance(header) => {
                lost = lost.with_label(header, "this has no such instance")
            }
            Found::Declared(_) | Found::Unknown => return,
        }
        if !self.checker.continues(&moved.to) {
            evaluator.warn(lost);
        }
    }

    fn import(&self, import: &Import) {
        let body = &import.block.body;
        let mut outer = self.evaluator(Keys::default());
        let collection =
            body.attribute("for_each").map(|argument| for_each(&mut outer, argument, true));
        self.settle(outer, true);
        let known = collection
            .as_ref()
            .filter(|_| self.pass == Pass::Concrete)
            .and_then(|collection| entries(collection).ok()?);
        let all = match (&collection, known) {
            (None, _) => vec![(Keys::default(), true)],
            (_, Some(elements)) => elements
                .into_iter()
                .map(|each| (Keys { index: None, each: Some(each) }, true))
                .collect(),
            (Some(collection), None) => vec![(self.any_keys(collection, Type::Any), false)],
        };
        for (keys, exists) in all {
            let mut evaluator = self.evaluator(keys);
            if let Some(id) = body.value("id") {
                check_id(&mut evaluator, id);
            }
            if let Some(identity) = body.value("identity") {
                evaluator.evaluate(identity);
            }
            let to = &import.to;
            let missing = |what| {
                Diagnostic::error(
                    CONTRADICTED_ADDRESS,
                    format!("There is no {what} `{to}` to import into"),
                )
                .at(to.span)
            };
            match self.find(&mut evaluator, to, true) {
                _ if self.pass == Pass::Peer || self.module.is_damaged() => {}
                Found::NoInstance(header) => {
                    evaluator.refuse(missing("instance").with_label(header, "declared here"));
                }
                Found::Nothing(similar) => {
                    let help = similar.map(|similar| format!("Did you mean `{similar}`?"));
                    let help = help.unwrap_or(
                        "Declare it, or have `plan -generate-config-out` write it.".to_owned(),
                    );
                    evaluator.refuse(missing("resource").with_help(help));
                }
                Found::Declared(_) | Found::Unknown => {}
            }
            self.settle(evaluator, exists);
        }
    }

    /// Follows `target` from this module. With `instance`, a missing last key names the instance
    /// that has none, rather than the whole block.
    fn find(&self, evaluator: &mut Evaluator, target: &Target, instance: bool) -> Found {
        let (mut node, mut found) = (Some(self.node), Found::Unknown);
        let mut sure = true;
        for (depth, (name, key)) in target.calls.iter().enumerate() {
            let Some(module) = node.map(|node| &self.checker.tree[node].module) else {
                return Found::Unknown;
            };
            let Some(call) = module.calls.get(name) else {
                let similar = suggest::nearest(name, module.calls.keys().map(|name| name.as_str()));
                return Found::Nothing(similar.map(|similar| {
                    target.to_string().replacen(
                        &format!("module.{name}"),
                        &format!("module.{similar}"),
                        1,
                    )
                }));
            };
            let is_last = target.resource.is_none() && depth + 1 == target.calls.len();
            let has = if is_last && !instance {
                Some(true)
            } else {
                self.has_instance(evaluator, &call.meta.repetition, key.as_ref(), depth == 0)
            };
            sure &= has == Some(true);
            found = if has == Some(false) && instance {
                return Found::NoInstance(call.block.header);
            } else {
                Found::Declared(call.block.header)
            };
            node = node.and_then(|node| self.checker.child(node, name));
        }
        if let Some((address, key)) = &target.resource {
            let Some(module) = node.map(|node| &self.checker.tree[node].module) else {
                return Found::Unknown;
            };
            let Some(resource) = module.resources.get(address) else {
                let alike = module
                    .resources
                    .keys()
                    .filter(|other| other.mode == address.mode && other.kind == address.kind);
                let similar =
                    suggest::nearest(&address.name, alike.map(|other| other.name.as_str()));
                let renamed = |name: &str| Target {
                    resource: Some((
                        ResourceAddress { name: name.into(), ..address.clone() },
                        key.clone(),
                    )),
                    ..target.clone()
                };
                return Found::Nothing(similar.map(|name| renamed(name).to_string()));
            };
            let has = if instance {
                self.has_instance(
                    evaluator,
                    &resource.meta.repetition,
                    key.as_ref(),
                    target.calls.is_empty(),
                )
            } else {
                Some(true)
            };
            sure &= has == Some(true);
            found = if has == Some(false) {
                return Found::NoInstance(resource.block.header);
            } else {
                Found::Declared(resource.block.header)
            };
        }
        if sure { found } else { Found::Unknown }
    }

    /// Whether a block has the instance with `key`, if that can be told. How a block repeats is
    /// evaluated only if it is `here`, in this module.
    fn has_instance(
        &self,
        evaluator: &mut Evaluator,
        repetition: &Repetition,
        key: Option<&Expr>,
        here: bool,
    ) -> Option<bool> {
        let (argument, key) = match (repetition, key.map(|key| evaluator.evaluate(key))) {
            (Repetition::Single, None) => return Some(true),
            (Repetition::Enabled(_), None) => return None,
            (Repetition::Count(argument), Some(key)) if key.ty() != Type::String => (argument, key),
            (Repetition::ForEach(argument), Some(key)) if key.ty() != Type::Number => {
                (argument, key)
            }
            _ => return Some(false),
        };
        let instances = here.then(|| self.evaluator(Keys::default()).evaluate(&argument.value))?;
        if let Some(count) = instances.as_number() {
            return Some(key.as_number()?.compare(count).is_lt());
        }
        let keys = entries(&instances).ok()??.into_iter();
        let matches: Option<Vec<bool>> = keys.map(|(other, _)| equals(&other, &key)).collect();
        Some(matches?.contains(&true))
    }
}

impl Checker<'_> {
    /// Whether an `import` block anywhere may bring this resource in, so that plan knows its id.
    pub(super) fn is_imported(&self, address: &ResourceAddress) -> bool {
        let mut imports = self.tree.nodes().flat_map(|(_, node)| &node.module.imports);
        imports.any(|import| {
            import.to.resource.as_ref().is_some_and(|(imported, _)| imported == address)
        })
    }

    /// Whether another `moved` or `removed` block, in any module, may take an object on from `to`.
    fn continues(&self, to: &Target) -> bool {
        let takes_over = |from: &Target| match (&from.resource, &to.resource, from.calls.last()) {
            (Some((from, _)), Some((to, _)), _) => from == to,
            (None, _, Some((call, _))) => to.calls.iter().any(|(name, _)| name == call),
            _ => false,
        };
        self.tree.modules().any(|module| {
            let moves_on = module
                .moved
                .iter()
                .filter(|moved| moved.to.span != to.span)
                .map(|moved| &moved.from);
            moves_on.chain(module.removed.iter().map(|removed| &removed.from)).any(takes_over)
        })
    }
}

/// Plan looks the object up, so it needs the identifier then.
fn check_id(evaluator: &mut Evaluator, expr: &Expr) {
    let id = evaluator.evaluate_as(expr, &Type::String, "Invalid `id`");
    let (code, problem) = match id.as_unknown() {
        Some(unknown) if unknown.at_apply => (UNKNOWN_UNTIL_APPLY, "is not known until apply"),
        _ if id.marks().is_sensitive() => (SENSITIVE_VALUE, "cannot be sensitive"),
        _ if id.as_str().is_some_and(|id| id.is_empty()) => (INVALID_VALUE, "is empty"),
        _ => return,
    };
    if evaluator.pass == Pass::Concrete {
        evaluator.fault(
            Proof::Value,
            Diagnostic::error(code, format!("The `id` to import {problem}")).at(expr.span),
        );
    }
}

/// If either end has a key, an end without one means the instance that has none.
fn is_about_instances(moved: &Moved) -> bool {
    last_key(&moved.from).or(last_key(&moved.to)).is_some()
}

fn last_key(target: &Target) -> Option<&Expr> {
    match &target.resource {
        Some((_, key)) => key.as_ref(),
        None => target.calls.last()?.1.as_ref(),
    }
}

fn still_declared(from: &Target, verb: &str, header: Span) -> Diagnostic {
    Diagnostic::error(CONTRADICTED_ADDRESS, format!("`{from}` is {verb}, but it is still declared"))
        .at(from.span)
        .with_label(header, "declared here")
}
