//! Follows a failure back to where its value came from, across module calls.

use smol_str::SmolStr;
use subsoil_config::module::Call;
use subsoil_config::{Reference, Subject};
use subsoil_syntax::ast::{Body, Expr, Step};
use subsoil_syntax::{Diagnostic, Label, Span};

use super::Instance;
use crate::Tree;
use crate::eval::Pass;
use crate::tree::NodeId;

/// How many local values a trail looks through, and how many places it shows in one module.
const MOST_LOCALS: usize = 64;
const MOST_PLACES: usize = 2;

#[derive(Debug, Clone)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The module that the diagnostic points into.
    pub node: NodeId,
    /// The variables that the failing value came from, in the module that the trail has reached.
    variables: Vec<SmolStr>,
    /// Whether the fault is that of whoever set the first of them, as with a failed validation.
    blames_setter: bool,
}

impl Instance<'_> {
    /// Records a diagnostic about the expression at `context`.
    pub(super) fn found(&self, mut diagnostic: Diagnostic, context: Span) {
        let variables = if self.pass == Pass::Concrete {
            self.trace(context, &mut diagnostic)
        } else {
            Vec::new()
        };
        self.findings.borrow_mut().push(Finding {
            diagnostic,
            node: self.node,
            variables,
            blames_setter: false,
        });
    }

    pub(super) fn found_invalid(&self, diagnostic: Diagnostic, variable: &SmolStr) {
        let variables = vec![variable.clone()];
        self.findings.borrow_mut().push(Finding {
            diagnostic,
            node: self.node,
            variables,
            blames_setter: true,
        });
    }

    /// Takes over a finding from the module that `call` calls, and extends its trail.
    pub(super) fn adopt(&self, finding: &Finding, call: &Call) {
        let mut finding = finding.clone();
        let known = |other: &Finding| {
            other.diagnostic.span == finding.diagnostic.span
                && other.diagnostic.severity == finding.diagnostic.severity
        };
        let leaves_package =
            self.checker.tree[finding.node].in_package && !self.checker.tree[self.node].in_package;
        let arguments = Vec::from_iter(
            finding.variables.iter().filter_map(|name| call.argument(name)).take(MOST_PLACES),
        );
        if !leaves_package && !finding.blames_setter && self.findings.borrow().iter().any(known) {
            return;
        }
        // Installed code is not the user's to change, so the report goes where they can act.
        let is_callers_fault =
            finding.blames_setter || leaves_package && !finding.variables.is_empty();
        if is_callers_fault {
            let place = arguments.first().map_or(call.block.header, |argument| argument.value.span);
            if !self.reported.borrow_mut().insert((Some(place), finding.diagnostic.is_error())) {
                return;
            }
            finding.move_to(place, self.node);
        }
        finding.variables = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            if position > 0 || !is_callers_fault {
                add_label(
                    &mut finding.diagnostic,
                    argument.value.span,
                    format!("`var.{}` is set here", argument.name),
                );
            }
            finding.variables.extend(self.trace(argument.value.span, &mut finding.diagnostic));
        }
        if arguments.is_empty() && !is_callers_fault {
            add_label(&mut finding.diagnostic, call.block.header, "through this call".to_owned());
        }
        self.findings.borrow_mut().push(finding);
    }

    /// Ends the trails. In the root module they lead to the files that set its variables.
    pub(super) fn into_findings(self) -> Vec<Finding> {
        let mut findings = self.findings.into_inner();
        let inputs = &self.checker.tree.options.inputs;
        for finding in findings
            .iter_mut()
            .filter(|_| self.node == Tree::ROOT && self.checker.options.with_inputs)
        {
            for name in std::mem::take(&mut finding.variables).iter().take(MOST_PLACES) {
                match inputs.written(name) {
                    Some(written) if finding.blames_setter => {
                        finding.move_to(written.value.span, self.node)
                    }
                    Some(written) => add_label(
                        &mut finding.diagnostic,
                        written.value.span,
                        format!("`var.{name}` is set here"),
                    ),
                    None => {}
                }
            }
        }
        findings
    }

    /// Labels the local values and outputs that the expression at `context` reads, and returns the
    /// variables that it reads, directly or not.
    fn trace(&self, context: Span, diagnostic: &mut Diagnostic) -> Vec<SmolStr> {
        let Some(file) = self.module.files.iter().find(|file| file.source.id() == context.file)
        else {
            return Vec::new();
        };
        let mut collections = Vec::new();
        let Some(enclosing) = expression_at(&file.body, context, &mut collections) else {
            return Vec::new();
        };
        let mut pending = traversals(enclosing);
        // With none of its own, it reads iterators, whose values come from around it.
        if pending.iter().any(|traversal| context.contains(traversal.span)) {
            pending.retain(|traversal| context.contains(traversal.span));
        }
        let (mut variables, mut seen, mut shown) = (Vec::new(), Vec::new(), 0);
        let mut show = |span, message| {
            shown += 1;
            if shown <= MOST_PLACES {
                add_label(diagnostic, span, message);
            }
        };
        let mut next = 0;
        while let Some(traversal) = pending.get(next).filter(|_| seen.len() < MOST_LOCALS) {
            next += 1;
            let Some(Reference { subject, rest, .. }) = Reference::of(traversal) else { continue };
            match subject {
                Subject::Variable(name) if !variables.contains(&name.text) => {
                    variables.push(name.text.clone())
                }
                Subject::Local(name) => {
                    let local = self.module.locals.get(&name.text);
                    if let Some(local) = local.filter(|local| !seen.contains(&local.name.span)) {
                        seen.push(local.name.span);
                        show(local.name.span, "the value comes from here".to_owned());
                        pending.extend(traversals(&local.value));
                    }
                }
                Subject::Module(name) => {
                    let child = self
                        .checker
                        .child(self.node, name)
                        .map(|child| &self.checker.tree[child].module);
                    let output = child
                        .zip(rest.iter().find_map(Step::name))
                        .and_then(|(child, name)| child.outputs.get(&name.text));
                    if let Some(output) = output {
                        show(output.block.header, "the value comes from here".to_owned());
                    }
                }
                Subject::Resource(address) if self.module.resources.contains_key(&address) => {
                    let repetition = self.module.resources[&address].meta.repetition.attribute();
                    let repetition =
                        repetition.filter(|argument| !seen.contains(&argument.name.span));
                    seen.extend(repetition.map(|argument| argument.name.span));
                    pending.extend(
                        repetition.into_iter().flat_map(|argument| traversals(&argument.value)),
                    );
                }
                Subject::Each(_) | Subject::Count(_) | Subject::Resource(_) => {
                    pending.extend(collections.drain(..).flat_map(traversals))
                }
                _ => {}
            }
        }
        variables
    }
}

impl Finding {
    fn move_to(&mut self, place: Span, node: NodeId) {
        let message = if std::mem::take(&mut self.blames_setter) {
            "this does not hold"
        } else {
            "it fails here"
        };
        let inside = self
            .diagnostic
            .span
            .replace(place)
            .map(|span| Label { span, message: message.to_owned() });
        self.diagnostic.labels.splice(..0, inside);
        (self.diagnostic.fix, self.node) = (None, node);
    }
}

fn add_label(diagnostic: &mut Diagnostic, span: Span, message: String) {
    if diagnostic.span != Some(span) && diagnostic.labels.iter().all(|label| label.span != span) {
        diagnostic.labels.push(Label { span, message });
    }
}

fn traversals(expr: &Expr) -> Vec<&Expr> {
    let mut found = Vec::new();
    expr.free_traversals(&mut |traversal, _, _| found.push(traversal));
    found
}

/// The whole expression that holds `span`. Also collects what the blocks around it repeat over.
fn expression_at<'a>(
    body: &'a Body,
    span: Span,
    collections: &mut Vec<&'a Expr>,
) -> Option<&'a Expr> {
    if let Some(attribute) =
        body.attributes.iter().find(|attribute| attribute.value.span.contains(span))
    {
        return Some(&attribute.value);
    }
    let block = body.blocks.iter().find(|block| block.body.span.contains(span))?;
    collections.extend(block.body.value("for_each").or(block.body.value("count")));
    expression_at(&block.body, span, collections)
}
