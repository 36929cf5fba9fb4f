//! Resolves one reference: that it names something, may be used here, and fits the schema.

use subsoil_config::schema::{Block, Nesting};
use subsoil_config::shape::other_dialect;
use subsoil_config::{Dialect, Mode, Reference, ResourceAddress, Subject};
use subsoil_syntax::ast::{Expr, Name, Step, StepKind};
use subsoil_syntax::{Diagnostic, Span, suggest};
use subsoil_value::Value;

use super::uses::Site;
use super::{Deferred, Object, Reader, deprecated};
use crate::codes::{CYCLE, INVALID_REFERENCE, UNDECLARED_REFERENCE};
use crate::eval::Evaluator;

impl Reader<'_> {
    pub(super) fn expression(&mut self, expr: &Expr, site: &Site) {
        expr.free_traversals(&mut |traversal, root, steps| {
            if site.iterators.contains(&root) {
                return;
            }
            let outcome = match Reference::parse(root, steps, traversal.span) {
                Some(reference) => self.reference(&reference, root, traversal.span, site),
                None => Err(self.malformed(root, traversal.span)),
            };
            // A broken file may have lost the declaration.
            let is_echo = |mistake: &Diagnostic| {
                mistake.code == UNDECLARED_REFERENCE && self.module.is_damaged()
            };
            self.out.diagnostics.extend(outcome.err().filter(|mistake| !is_echo(mistake)));
        });
    }

    fn reference(
        &mut self,
        reference: &Reference,
        root: &str,
        whole: Span,
        site: &Site,
    ) -> Result<(), Diagnostic> {
        let (module, span) = (self.module, reference.span);
        let invalid = |summary: &str| Err(Diagnostic::error(INVALID_REFERENCE, summary).at(span));
        let one_of = |name: &Name, known: &[&'static str]| match known.contains(&&**name) {
            true => Ok(()),
            false => Err(Diagnostic::error(
                INVALID_REFERENCE,
                format!("`{root}` has no attribute `{name}`"),
            )
            .at(span)
            .with_detail(format!("It has `{}`.", known.join("`, `")))
            .suggesting(name, name.span, known.iter().copied())),
        };
        let survives = match &reference.subject {
            Subject::Each(name) => name.text == "key",
            subject => matches!(
                subject,
                Subject::Own | Subject::Count(_) | Subject::Path(_) | Subject::Engine(_)
            ),
        };
        if site.destroying && !survives {
            return invalid(
                "A provisioner that runs on destroy can use only `self`, `count.index` and `each.key`",
            );
        }
        let object = match &reference.subject {
            Subject::Own if site.own => return Ok(()),
            Subject::Own => {
                return invalid(
                    "`self` exists only in provisioners, connections and postconditions",
                );
            }
            Subject::Count(name) if site.count => return one_of(name, &["index"]),
            Subject::Count(_) => {
                return invalid("`count.index` exists only in a block that has `count`");
            }
            Subject::Each(name) if site.each => return one_of(name, &["key", "value"]),
            Subject::Each(_) => match site.iterators.last() {
                Some(iterator) => {
                    return invalid(&format!("This block's iterator is `{iterator}`, not `each`"));
                }
                None => return invalid("`each` exists only in a block that has `for_each`"),
            },
            Subject::Path(name) => return one_of(name, &["module", "root", "cwd"]),
            Subject::Engine(name) => {
                let only = (root == "tofu").then_some(Dialect::OpenTofu);
                other_dialect(root, span, only, self.checker.environment.dialect)
                    .map_or(Ok(()), Err)?;
                return one_of(name, &["workspace", "applying"]);
            }
            Subject::Variable(name) => {
                Object::Variable(declared(&module.variables, name, "variable", span)?)
            }
            Subject::Local(name) => {
                Object::Local(declared(&module.locals, name, "local value", span)?)
            }
            Subject::Module(name) => {
                let call = declared(&module.calls, name, "module call", span)?;
                let mut steps = reference.rest.iter().take_while(|step| step.is_static());
                let output = steps.by_ref().take(2).find_map(Step::name);
                self.check_output_use(&call, reference.rest);
                output.map_or(Object::Call(call.clone()), |output| {
                    Object::Result(call, output.text.clone())
                })
            }
            Subject::Resource(address) => {
                let Some((index, _, resource)) = module.resources.get_full(address) else {
                    return Err(self.undeclared_resource(address, span));
                };
                if resource.check.is_some() && resource.check.as_ref() != site.check {
                    return invalid(
                        "A data source in a `check` block can be used only in that block",
                    );
                }
                self.resource_steps(index, resource.meta.repetition.is_keyed(), reference, whole)?;
                let is_own = site.owner.is_some_and(|owner| matches!(self.out.graph.object(owner), Object::Resource(own) if own == address));
                if is_own && site.waiting {
                    return Ok(());
                } else if is_own && let Some(block) = site.block {
                    let circular =
                        Diagnostic::error(CYCLE, format!("`{address}` refers to itself")).at(span);
                    let deferred = Deferred { block, diagnostic: circular, at_validate: false };
                    self.out.deferred.push(deferred);
                    return Ok(());
                }
                Object::Resource(address.clone())
            }
        };
        // A validation is no part of the value that it tests.
        let is_validated = |owner| {
            matches!(object, Object::Variable(_)) && *self.out.graph.object(owner) == object
        };
        if let Some(owner) = site.owner.filter(|&owner| !is_validated(owner)) {
            self.out.graph.link(owner, object, span);
        }
        Ok(())
    }

    fn malformed(&self, root: &str, span: Span) -> Diagnostic {
        let module = self.module;
        let help = match root {
            "var" | "local" | "module" | "count" | "each" | "path" | "terraform" | "tofu" => {
                format!("Follow `{root}` with a dot and a name.")
            }
            _ if Mode::from_keyword(root).is_some() => format!("Write `{root}.TYPE.NAME`."),
            _ if module.variables.contains_key(root) => format!("Did you mean `var.{root}`?"),
            _ if module.locals.contains_key(root) => format!("Did you mean `local.{root}`?"),
            _ => format!(
                "If it is text, write `\"{root}\"`. In a string, `$${{` keeps `${{` as text."
            ),
        };
        Diagnostic::error(INVALID_REFERENCE, format!("`{root}` alone refers to nothing"))
            .at(span)
            .with_help(help)
    }

    fn undeclared_resource(&self, address: &ResourceAddress, span: Span) -> Diagnostic {
        let prefixes = [
            ("locals", "local"),
            ("vars", "var"),
            ("variable", "var"),
            ("variables", "var"),
            ("modules", "module"),
        ];
        let meant = prefixes
            .iter()
            .find(|(wrong, _)| address.kind == *wrong)
            .map(|(_, right)| format!("{right}.{}", address.name));
        let other_modes =
            Mode::ALL.into_iter().map(|mode| ResourceAddress { mode, ..address.clone() });
        let meant = meant.or(other_modes
            .filter(|other| self.module.resources.contains_key(other))
            .map(|other| other.to_string())
            .next());
        let same_kind = self
            .module
            .resources
            .keys()
            .filter(|other| other.mode == address.mode && other.kind == address.kind);
        let same_name = self
            .module
            .resources
            .keys()
            .filter(|other| other.mode == address.mode && other.name == address.name);
        let meant = meant
            .or_else(|| {
                Some(
                    ResourceAddress {
                        name: suggest::nearest(&address.name, same_kind.map(|other| &*other.name))?
                            .into(),
                        ..address.clone()
                    }
                    .to_string(),
                )
            })
            .or_else(|| {
                Some(
                    ResourceAddress {
                        kind: suggest::nearest(&address.kind, same_name.map(|other| &*other.kind))?
                            .into(),
                        ..address.clone()
                    }
                    .to_string(),
                )
            });
        let undeclared = Diagnostic::error(
            UNDECLARED_REFERENCE,
            format!("No {} `{address}` is declared", address.mode.noun()),
        )
        .at(span);
        match meant {
            Some(meant) => undeclared.meaning(span, &meant),
            None => undeclared,
        }
    }

    /// Checks the literal steps after a resource's name. The peers do this even inside `try`.
    fn resource_steps(
        &mut self,
        index: usize,
        keyed: bool,
        reference: &Reference,
        whole: Span,
    ) -> Result<(), Diagnostic> {
        let name = || self.checker.environment.workspace.sources.text(reference.span);
        let invalid = |summary| Diagnostic::error(INVALID_REFERENCE, summary).at(whole);
        let literal = reference.rest.iter().take_while(|step| step.is_static()).count();
        let steps = match (&reference.rest[..literal], keyed) {
            ([Step { kind: StepKind::Attribute(attribute), .. }, ..], true) => {
                let help = format!(
                    "Pick one, as in `{0}[0].{attribute}` or `{0}[\"key\"].{attribute}`.",
                    name()
                );
                return Err(invalid(format!(
                    "`{}` has several instances, so it needs a key",
                    name()
                ))
                .with_help(help));
            }
            ([first, ..], false) if first.key().is_some() => {
                return Err(invalid(format!(
                    "`{}` has no `count` or `for_each`, so it takes no key",
                    name()
                )));
            }
            ([_, steps @ ..], true) | (steps, _) => steps,
        };
        if let Some(schema) = self.out.schemas[index].clone().filter(|_| !steps.is_empty()) {
            self.schema_steps(&schema, steps, whole, true);
        }
        Ok(())
    }

    fn schema_steps(&mut self, schema: &Block, steps: &[Step], whole: Span, is_read: bool) {
        let nested = steps.first().and_then(Step::name).and_then(|name| schema.block(name));
        match (nested.map(|nested| (nested.nesting, &nested.block)), steps) {
            // The peers take any key for a list of blocks.
            (Some((Nesting::List | Nesting::Map, inner)), [_, key, rest @ ..])
                if key.key().is_some() =>
            {
                return self.schema_steps(inner, rest, whole, is_read);
            }
            (Some((Nesting::Single | Nesting::Group, inner)), [_, rest @ ..]) => {
                return self.schema_steps(inner, rest, whole, is_read);
            }
            _ => {}
        }
        let mut checked = steps;
        if let Some(name) = steps.first().and_then(Step::name)
            && let Some(attribute) = schema.attribute(name)
        {
            if let Some(message) = attribute.deprecated.as_ref().filter(|_| is_read) {
                self.report(deprecated(&format!("`{name}`"), message, name.span));
            }
            // OpenTofu does not look into a nested attribute.
            if attribute.nested.is_some()
                && self.checker.environment.dialect != Some(Dialect::Terraform)
            {
                checked = &[];
            }
        }
        let mut evaluator = Evaluator::literal(&self.checker.environment);
        evaluator.traverse(Value::unknown(schema.ty().clone()), checked, whole, is_read);
        self.out.diagnostics.extend(evaluator.into_errors());
    }

    /// Checks an entry of `ignore_changes`.
    pub(super) fn ignored_path(&mut self, index: usize, path: &Expr) {
        let Some((schema, (root, steps))) =
            self.out.schemas[index].clone().zip(path.as_traversal())
        else {
            return;
        };
        let span =
            Span { end: steps.first().map_or(path.span.end, |step| step.span.start), ..path.span };
        let first = Step { kind: StepKind::Attribute(Name { text: root.into(), span }), span };
        self.schema_steps(&schema, &[&[first], steps].concat(), path.span, false);
    }
}

fn declared<V>(
    table: &subsoil_config::module::Table<smol_str::SmolStr, V>,
    name: &Name,
    noun: &str,
    span: Span,
) -> Result<smol_str::SmolStr, Diagnostic> {
    if table.contains_key(&name.text) {
        return Ok(name.text.clone());
    }
    let undeclared =
        Diagnostic::error(UNDECLARED_REFERENCE, format!("No {noun} `{name}` is declared")).at(span);
    Err(undeclared.suggesting(name, name.span, table.keys().map(|name| name.as_str())))
}

impl crate::Checker<'_> {
    /// Checks the references of an expression that stands in no block of the root module, such as
    /// one typed at the console.
    pub fn check_references(&self, expr: &Expr) -> Vec<Diagnostic> {
        let node = crate::Tree::ROOT;
        let out = super::Structure {
            schemas: self.structure(node).schemas.clone(),
            ..Default::default()
        };
        let mut reader = Reader { checker: self, node, module: self.tree.root(), out };
        reader.expression(expr, &Site::default());
        reader.out.diagnostics
    }
}
