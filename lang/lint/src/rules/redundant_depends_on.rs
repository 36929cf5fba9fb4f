use subsoil_config::module::Resource;
use subsoil_config::{File, Mode, Reference, Subject};
use subsoil_syntax::ast::{Attribute, Expr};
use subsoil_syntax::{Diagnostic, Fix, Span};

use crate::fix::edits::{after, own_lines, rewrite};
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A resource's `depends_on` lists a resource that its arguments already refer to.
    ///
    /// Module calls and data sources are left alone: there `depends_on` does more than a reference.
    ///
    /// ```hcl
    /// resource "aws_subnet" "main" {
    ///   vpc_id     = aws_vpc.main.id
    ///   depends_on = [aws_vpc.main]
    /// }
    /// ```
    ///
    /// The fix removes the entry, so that what remains is only what no expression shows:
    ///
    /// ```hcl
    /// resource "aws_subnet" "main" {
    ///   vpc_id = aws_vpc.main.id
    /// }
    /// ```
    "redundant-depends-on", Notice, Own, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for resource in lint.module.resources.values().filter(|each| each.address.mode == Mode::Managed)
    {
        let entries = &resource.meta.depends_on;
        for (index, entry) in entries.iter().enumerate() {
            let Some(Reference { subject: target @ Subject::Resource(address), .. }) =
                &Reference::of(entry)
            else {
                continue;
            };
            let Some(reference) = reference_to(resource, target) else { continue };
            let mut finding = RULE
                .finding(entry.span, format!("This resource already depends on `{address}`"))
                .with_label(reference, "through this reference");
            // An override file may be absent elsewhere, and its reference with it.
            let list = resource
                .block
                .body
                .attribute("depends_on")
                .filter(|_| reference.file == entry.span.file);
            finding.fix =
                list.and_then(|list| removal(lint.file(entry.span), list, entries, index));
            found.push(finding);
        }
    }
}

fn reference_to(resource: &Resource, target: &Subject) -> Option<Span> {
    let mut found = None;
    let mut search = |attribute: &Attribute| {
        attribute.value.free_traversals(&mut |expr, _, _| {
            let matching = Reference::of(expr).filter(|reference| reference.subject == *target);
            found = found.or(matching.map(|reference| reference.span));
        });
    };
    resource.meta.repetition.attribute().into_iter().for_each(&mut search);
    resource.config.walk(&mut search);
    found
}

fn removal(file: &File, list: &Attribute, entries: &[Expr], index: usize) -> Option<Fix> {
    let entry = entries[index].span;
    if file.body.json || file.source.text()[..entry.range().start].ends_with('"') {
        return None;
    }
    let span = match (index.checked_sub(1), entries.get(index + 1)) {
        (_, Some(next)) => Span { end: next.span.start, ..entry },
        (Some(previous), None) => after(entry, entries[previous].span),
        (None, None) => with_blank_line_above(file, own_lines(file, list.span())?),
    };
    rewrite(file, "Remove the entry", [(span, "")])
}

/// `lines`, and the blank line that set them apart if no code follows right below.
fn with_blank_line_above(file: &File, lines: Span) -> Span {
    let source = &file.source;
    let text = |line| source.text()[source.line_range(line)].trim();
    let (above, below) = (source.line(lines.start) - 1, source.line(lines.end));
    if text(above).is_empty() && matches!(text(below), "" | "}") {
        return source.span(source.line_range(above).start..lines.range().end);
    }
    lines
}
