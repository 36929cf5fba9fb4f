//! Asks the providers' own validators about blocks, and places their answers in the source.

use std::sync::Arc;

use subsoil_analysis::Configured;
use subsoil_config::schema::Block;
use subsoil_syntax::ast::{self, Body, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Severity, Span};

use super::codes::PROVIDER_VALIDATION;
use super::plugin::messages::{self, Step};
use super::plugin::{Plugin, printable};
use super::{Found, RootSchemas};
use crate::parallel;

impl RootSchemas {
    /// What the providers find wrong with these blocks. Each provider is started once.
    pub fn ask_providers(&self, blocks: &[Configured]) -> Vec<Diagnostic> {
        let groups = self.found.iter().filter_map(|(address, found)| {
            let blocks = Vec::from_iter(blocks.iter().filter(|block| block.provider == *address));
            (!blocks.is_empty()).then_some((found, blocks))
        });
        let answers = parallel::map(&Vec::from_iter(groups), |(found, blocks)| {
            let mut out = Vec::new();
            let outcome = ask(found, blocks, &mut out);
            out.extend(outcome.err());
            out
        });
        let mut seen = foldhash::HashSet::default();
        answers.iter().flatten().filter(|diagnostic| seen.insert(*diagnostic)).cloned().collect()
    }
}

fn ask(found: &Found, blocks: &[&Configured], out: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    let provider = found.provider.as_ref().ok_or_else(|| {
        let summary = format!("Provider {} was not asked", blocks[0].provider);
        Diagnostic::warning(PROVIDER_VALIDATION, summary)
            .with_detail("Only its schema is at hand.")
            .with_help("Run `subsoil init` to install it.")
    })?;
    let mut plugin = Plugin::start(provider)?;
    if found.schema.needs_priming {
        plugin.ask_schema()?;
    }
    for block in blocks {
        let resource = block.resource.as_ref().map(|(mode, kind)| (*mode, kind.as_str()));
        let answers = plugin.validate(resource, &block.schema, &block.value);
        let answers = answers.map_err(|failure| failure.at(block.header))?;
        let answers = answers.iter().filter(|answer| {
            answer.is_error() || !block.quiet && !repeats_schema(&block.schema, answer)
        });
        out.extend(answers.map(|answer| report(block, answer)));
    }
    Ok(())
}

/// Whether it gives a deprecation message that the check against the schema has given.
fn repeats_schema(mut schema: &Block, answer: &messages::Diagnostic) -> bool {
    let mut message = &schema.deprecated;
    for name in answer.path.steps.iter().filter_map(|step| step.attribute.as_ref()) {
        if let Some(attribute) = schema.attribute(name) {
            message = &attribute.deprecated;
            schema = attribute.nested.as_ref().map_or(schema, |(_, inside)| inside);
        } else if let Some(nested) = schema.block(name) {
            (schema, message) = (&nested.block, &nested.block.deprecated);
        }
    }
    message.as_deref() == Some(&answer.detail)
}

fn report(block: &Configured, answer: &messages::Diagnostic) -> Diagnostic {
    let severity = if answer.is_error() { Severity::Error } else { Severity::Warning };
    let summary = printable(&answer.summary).replace('\n', " ");
    let mut diagnostic =
        Diagnostic::new(severity, PROVIDER_VALIDATION, summary.trim_end_matches('.'))
            .with_detail(printable(&answer.detail));
    match locate(block.header, &block.body, &answer.path.steps) {
        Place::Value(span) => diagnostic.at(span),
        Place::Body(header, blocks) => {
            if block.resource.is_none() && header == block.header && blocks.is_empty() {
                // It is about nothing that is written, so a variable may set it right.
                diagnostic.severity = Severity::Warning;
                diagnostic.help = Some("The provider was asked without your environment.".into());
            }
            let label = |diagnostic: Diagnostic, span| diagnostic.with_label(span, "this block");
            blocks.into_iter().fold(diagnostic.at(header), label)
        }
    }
}

/// What a path leads to.
enum Place {
    Value(Span),
    /// The header of the innermost block on the way, and those of the blocks in it that the path
    /// may mean. The peers blame the same line.
    Body(Span, Vec<Span>),
}

fn locate(header: Span, body: &Body, path: &[Step]) -> Place {
    let Some((Step { attribute: Some(name), .. }, rest)) = path.split_first() else {
        return Place::Body(header, Vec::new());
    };
    if let Some(value) = body.value(name) {
        return Place::Value(part(value, rest));
    }
    let is_dynamic = |block: &ast::Block| {
        block.kind.text == "dynamic" && block.labels.first().is_some_and(|label| label.text == name)
    };
    let blocks = body.blocks.iter().filter(|block| block.kind.text == name || is_dynamic(block));
    let blocks: Vec<&ast::Block> = blocks.map(Arc::as_ref).collect();
    let (selector, rest) = match rest {
        [selector @ Step { attribute: None, .. }, rest @ ..] => (Some(selector), rest),
        _ => (None, rest),
    };
    let chosen = match (&blocks[..], selector) {
        ([only], _) => Some(*only),
        // How many blocks each `dynamic` makes is not known here.
        _ if blocks.iter().any(|block| is_dynamic(block)) => None,
        (_, Some(Step { index: Some(index), .. })) => blocks.get(*index as usize).copied(),
        (_, Some(Step { key: Some(key), .. })) => {
            blocks.iter().copied().find(|block| block.labels.iter().any(|label| label.text == key))
        }
        _ => None,
    };
    match chosen {
        Some(block) if rest.is_empty() => Place::Body(header, vec![block.header]),
        Some(block) => {
            let block = block
                .body
                .block("content")
                .filter(|_| is_dynamic(block))
                .map_or(block, Arc::as_ref);
            locate(block.header, &block.body, rest)
        }
        None => Place::Body(header, blocks.iter().map(|block| block.header).collect()),
    }
}

/// The smallest part of an expression that is sure to hold what the path leads to.
fn part(expr: &Expr, path: &[Step]) -> Span {
    let Some((step, rest)) = path.split_first() else { return expr.span };
    let inner = match (&expr.kind, step.attribute.as_ref().or(step.key.as_ref())) {
        (ExprKind::Tuple(items), None) => step.index.and_then(|index| items.get(index as usize)),
        (ExprKind::Object(items), Some(key)) => {
            items.iter().rfind(|item| item.key.as_str() == Some(key)).map(|item| &item.value)
        }
        // In JSON, a lone block is not written in a list.
        (ExprKind::Object(_), None) => Some(expr),
        _ => None,
    };
    inner.map_or(expr.span, |inner| part(inner, rest))
}
