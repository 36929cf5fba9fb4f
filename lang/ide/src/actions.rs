//! Edits that write what a configuration lacks.

use subsoil_config::{FileKind, Reference, Subject};
use subsoil_syntax::ast::Block;
use subsoil_syntax::{Fix, Span};
use subsoil_value::Type;

use crate::Document;
use crate::contents::{Contents, MemberKind};
use crate::document::with_line_endings;
use crate::trail::Trail;

impl Document<'_> {
    pub fn actions(&self, offset: u32) -> Vec<Fix> {
        let trail = self.trail(offset);
        self.declare_variable(&trail).into_iter().chain(self.fill_required(&trail)).collect()
    }

    /// Declares the variable that the cursor refers to, beside the module's others.
    fn declare_variable(&self, trail: &Trail) -> Option<Fix> {
        let reference =
            Reference::of(trail.expr()?).filter(|_| self.kind == FileKind::Configuration)?;
        let Subject::Variable(name) = reference.subject else { return None };
        if self.module().variables.contains_key(&name.text) {
            return None;
        }
        let files =
            self.module().files.iter().filter(|file| !file.body.json && !file.is_override());
        let home = files.max_by_key(|file| {
            let variables = file.body.blocks_of("variable").count();
            (file.name().starts_with("variables."), variables, file.source.id() == name.span.file)
        })?;
        let ty = self.expected(trail, &trail.exprs).filter(|_| reference.rest.is_empty());
        let text = home.source.text();
        let gap = match text.trim_start_matches('\u{feff}') {
            "" => "",
            text if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        // A long type is abbreviated when shown, and so cannot be written.
        let ty = ty.map(|ty| ty.to_string()).filter(|ty| !ty.contains("..."));
        let block = format!(
            "{gap}variable \"{name}\" {{\n  type = {}\n}}\n",
            ty.as_deref().unwrap_or("any")
        );
        let end = home.source.span(text.len()..text.len());
        Some(Fix::guess(
            format!("Declare the variable `{name}`"),
            end,
            with_line_endings(home, block),
        ))
    }

    /// Adds what the block at the cursor must have, with empty values.
    fn fill_required(&self, trail: &Trail) -> Option<Fix> {
        let blocks = Vec::from_iter(trail.blocks.iter().copied().chain(trail.header));
        let block = blocks.last().filter(|block| !block.body.json && !self.file.is_override())?;
        let indent = "  ".repeat(blocks.len() - 1);
        let lines =
            self.required_lines(&self.contents(&blocks), Some(block), &format!("{indent}  "));
        let inside =
            self.file.source.slice(block.body.span).strip_prefix('{')?.strip_suffix('}')?;
        if lines.is_empty() {
            return None;
        }
        let (kept, text) = match inside.trim() {
            "" => (0, format!("\n{lines}{indent}")),
            one_line if !inside.contains('\n') => {
                (0, format!("\n{indent}  {one_line}\n{lines}{indent}"))
            }
            _ => (inside.trim_end().len(), format!("\n{lines}{indent}")),
        };
        let braces = block.body.span;
        let span = Span { start: braces.start + 1 + kept as u32, end: braces.end - 1, ..braces };
        Some(Fix::guess("Fill in the required arguments", span, with_line_endings(self.file, text)))
    }

    fn required_lines(&self, contents: &Contents, block: Option<&Block>, indent: &str) -> String {
        let mut missing = self.members(contents);
        missing.retain(|each| each.required && block.is_none_or(|block| !each.is_in(&block.body)));
        let arguments = missing.iter().filter(|each| matches!(each.kind, MemberKind::Argument(_)));
        let width = arguments.map(|each| each.name.chars().count()).max().unwrap_or(0);
        let line = |member: &crate::contents::Member| {
            let name = member.name.as_str();
            match &member.kind {
                MemberKind::Argument(ty) => format!("{indent}{name:width$} = {}\n", empty(ty)),
                MemberKind::Block { labels, .. } => {
                    let inside =
                        self.required_lines(&contents.nested(name), None, &format!("{indent}  "));
                    format!(
                        "{indent}{name}{} {{\n{inside}{indent}}}\n",
                        " \"\"".repeat(labels.len())
                    )
                }
            }
        };
        missing.iter().map(line).collect()
    }
}

fn empty(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "false",
        Type::Number => "0",
        _ if ty.is_mapping() => "{}",
        _ if ty.is_sequence() || ty.is_set() => "[]",
        _ => "\"\"",
    }
}
