//! Merges override files into the blocks that they change.

use std::sync::Arc;

use subsoil_syntax::ast::{Attribute, Block, Body, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Span};

use crate::File;
use crate::codes::INVALID_OVERRIDE;

/// The top-level blocks of all `files`, as overridden.
pub(super) fn merge(files: &[Arc<File>], out: &mut Vec<Diagnostic>) -> Vec<Arc<Block>> {
    let blocks_of = |overriding| {
        files
            .iter()
            .filter(move |file| file.is_override() == overriding)
            .flat_map(|file| &file.body.blocks)
    };
    let mut blocks: Vec<_> = blocks_of(false).cloned().collect();
    for change in blocks_of(true) {
        match &*change.kind {
            "locals" => change
                .body
                .attributes
                .iter()
                .for_each(|local| override_local(&mut blocks, local, out)),
            "terraform" => override_settings(&mut blocks, change),
            kind @ ("moved" | "removed" | "import" | "check") => {
                out.push(invalid(
                    format!("A `{kind}` block cannot be in an override file"),
                    change.header,
                ));
            }
            _ => override_block(&mut blocks, change, out),
        }
    }
    blocks
}

fn invalid(summary: String, span: Span) -> Diagnostic {
    Diagnostic::error(INVALID_OVERRIDE, summary).at(span)
}

fn nothing_to_override(what: &str, span: Span) -> Diagnostic {
    invalid(format!("No {what} to override"), span)
        .with_detail("An override file only changes what another file of the module declares.")
}

fn override_local(blocks: &mut [Arc<Block>], local: &Arc<Attribute>, out: &mut Vec<Diagnostic>) {
    let declares = |block: &&mut Arc<Block>| {
        block.kind.text == "locals" && block.body.attribute(&local.name).is_some()
    };
    match blocks.iter_mut().find(declares) {
        Some(block) => set(&mut Arc::make_mut(block).body, local),
        None => {
            out.push(nothing_to_override(&format!("local value `{}`", local.name), local.name.span))
        }
    }
}

/// Each setting replaces its like in every `terraform` block, and each provider requirement too.
fn override_settings(blocks: &mut Vec<Arc<Block>>, change: &Arc<Block>) {
    let mut change = Block::clone(change);
    let group = |block: &Block| {
        if block.kind.text == "cloud" { "backend".into() } else { block.kind.text.clone() }
    };
    for base in blocks.iter_mut().filter(|block| block.kind.text == "terraform") {
        let base = &mut Arc::make_mut(base).body;
        base.attributes.retain(|attribute| change.body.attribute(&attribute.name).is_none());
        if let Some(required) =
            base.blocks.iter_mut().find(|block| block.kind.text == "required_providers")
        {
            for changed in
                change.body.blocks.extract_if(.., |block| block.kind.text == "required_providers")
            {
                merge_body(&mut Arc::make_mut(required).body, &changed.body);
            }
        }
        base.blocks
            .retain(|block| change.body.blocks.iter().all(|other| group(other) != group(block)));
    }
    blocks.push(Arc::new(change));
}

fn override_block(blocks: &mut Vec<Arc<Block>>, change: &Arc<Block>, out: &mut Vec<Diagnostic>) {
    let is_provider = change.kind.text == "provider";
    let alias = |block: &Block| {
        block.body.value("alias").filter(|_| is_provider).and_then(Expr::as_str).map(str::to_owned)
    };
    let same = |block: &&mut Arc<Block>| {
        block.kind.text == change.kind.text
            && block
                .labels
                .iter()
                .map(|label| &label.text)
                .eq(change.labels.iter().map(|label| &label.text))
            && alias(block) == alias(change)
    };
    let Some(base) = blocks.iter_mut().find(same) else {
        if is_provider && alias(change).is_none() {
            return blocks.push(change.clone());
        }
        let labels: String = change.labels.iter().map(|label| format!(" \"{label}\"")).collect();
        return out.push(nothing_to_override(&format!("`{}{labels}`", change.kind), change.header));
    };
    if let Some(Expr { kind: ExprKind::Tuple(dependencies), span }) =
        change.body.value("depends_on")
        && !dependencies.is_empty()
    {
        out.push(invalid("`depends_on` cannot be overridden".to_owned(), *span));
    }
    let lifecycle = change.body.block("lifecycle").map(|block| &block.body);
    for rule in change.body.blocks.iter().chain(lifecycle.iter().flat_map(|body| &body.blocks)) {
        if rule.body.attribute("error_message").is_some()
            && matches!(&*rule.kind, "validation" | "precondition" | "postcondition")
        {
            out.push(invalid(format!("A `{}` block cannot be overridden", rule.kind), rule.header));
        }
    }
    merge_body(&mut Arc::make_mut(base).body, &change.body);
}

/// Arguments replace those of their name, and nested blocks all of their type. `lifecycle` merges.
fn merge_body(base: &mut Body, change: &Body) {
    let kind = |block: &Block| match (&*block.kind, block.labels.first()) {
        ("dynamic", Some(label)) => label.text.clone(),
        _ => block.kind.text.clone(),
    };
    change.attributes.iter().for_each(|attribute| set(base, attribute));
    base.json |= change.json;
    base.blocks.retain(|block| {
        let replaced = change.blocks.iter().any(|other| kind(other) == kind(block));
        block.kind.text == "lifecycle" || !replaced && change.attribute(&kind(block)).is_none()
    });
    for block in &change.blocks {
        match base
            .blocks
            .iter_mut()
            .find(|base| base.kind.text == "lifecycle" && block.kind.text == "lifecycle")
        {
            Some(lifecycle) => merge_body(&mut Arc::make_mut(lifecycle).body, &block.body),
            None => base.blocks.push(block.clone()),
        }
    }
}

fn set(body: &mut Body, attribute: &Arc<Attribute>) {
    match body.attributes.iter_mut().find(|old| old.name.text == attribute.name.text) {
        Some(old) => *old = attribute.clone(),
        None => body.attributes.push(attribute.clone()),
    }
}
