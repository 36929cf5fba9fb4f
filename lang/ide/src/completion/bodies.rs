//! Completes the names of arguments and blocks, and the labels that name a type.

use subsoil_config::Mode;
use subsoil_config::schema::builtin;
use subsoil_syntax::Span;
use subsoil_syntax::lexer::is_identifier;
use subsoil_value::Type;

use super::{Item, ItemKind};
use crate::Document;
use crate::contents::{Contents, MemberKind};
use crate::trail::Trail;

impl Document<'_> {
    pub(super) fn complete_member(&self, trail: &Trail) -> Vec<Item> {
        let contents = self.contents(&trail.blocks);
        let line = &self.text()[self.file.source.line_range(self.file.source.line(trail.offset))];
        // A name that already has its value or its body needs no snippet.
        let is_bare = !line.contains(['=', '"']) && trail.header.is_none();
        let mut items = Vec::new();
        for member in self.members(&contents) {
            let name = &member.name;
            let (kind, detail, snippet) = match &member.kind {
                MemberKind::Block { single: true, .. } | MemberKind::Argument(_)
                    if member.is_in(trail.body) =>
                {
                    continue;
                }
                MemberKind::Argument(ty) => {
                    (ItemKind::Argument, ty.friendly_name(), assignment(name, ty))
                }
                MemberKind::Block { labels, .. } => (
                    ItemKind::Block,
                    "block".to_owned(),
                    self.block_snippet(&contents, name, labels),
                ),
            };
            items.push(Item {
                detail: Some(with_need(detail, member.required)),
                snippet: is_bare.then_some(snippet),
                doc: member.doc,
                deprecated: member.deprecated,
                ..Item::new(kind, name)
            });
        }
        items
    }

    /// A block with its labels and its required arguments.
    fn block_snippet(&self, outer: &Contents, kind: &str, labels: &[&str]) -> String {
        if kind == "dynamic" {
            return "dynamic \"${1:type}\" {\n\tfor_each = $2\n\tcontent {\n\t\t$0\n\t}\n}".into();
        }
        let mut stops = 1..;
        let labels =
            labels.iter().zip(&mut stops).map(|(label, n)| format!(" \"${{{n}:{label}}}\""));
        let labels = String::from_iter(labels);
        let members = self.members(&outer.nested(kind));
        let required = members
            .iter()
            .filter(|member| member.required && matches!(member.kind, MemberKind::Argument(_)));
        let lines = required.zip(stops).map(|(member, n)| format!("\t{} = ${n}\n", member.name));
        let body = Some(String::from_iter(lines)).filter(|lines| !lines.is_empty());
        format!("{kind}{labels} {{\n{}}}", body.as_deref().unwrap_or("\t$0\n"))
    }

    /// The types that could stand at `word`, if it starts a block's first label. A header that is
    /// being typed has no body yet, so this reads the line.
    pub(super) fn complete_label(&self, word: Span) -> Option<Vec<Item>> {
        let line = self.file.source.line_range(self.file.source.line(word.start)).start;
        let kind = self.text().get(line..word.start as usize)?.strip_suffix('"')?.trim();
        let providers = || self.module().provider_names().into_keys();
        let mut names: Vec<String> = match (kind, Mode::from_keyword(kind)) {
            (_, Some(mode)) => {
                let schemas =
                    providers().chain(["terraform"]).filter_map(|name| self.provider(name));
                schemas.flat_map(|schema| schema.resource_kinds(mode)).map(Into::into).collect()
            }
            ("provider", _) => providers().map(Into::into).collect(),
            ("provisioner", _) => builtin::PROVISIONERS.map(Into::into).into(),
            ("backend", _) => builtin::BACKENDS.map(Into::into).into(),
            ("dynamic", _) => {
                let schema = self.contents(&self.trail(line as u32).blocks).schema;
                schema.iter().flat_map(|of| of.block.block_names()).map(Into::into).collect()
            }
            // Any other label is the author's to choose.
            _ => {
                let first = kind.split_once(" \"").map_or(kind, |(first, _)| first);
                return (is_identifier(first) && !kind.contains(['=', '$'])).then(Vec::new);
            }
        };
        names.sort();
        names.dedup();
        Some(names.into_iter().map(|name| Item::new(ItemKind::Type, name)).collect())
    }
}

/// The snippet that sets an argument or a key.
pub(super) fn assignment(name: &str, ty: &Type) -> String {
    match ty {
        Type::Object(_) | Type::Map(_) => format!("{name} = {{\n\t$0\n}}"),
        _ if ty.is_sequence() || ty.is_set() => format!("{name} = [$0]"),
        _ => format!("{name} = $0"),
    }
}

pub(super) fn with_need(detail: String, required: bool) -> String {
    if required { format!("{detail}, required") } else { detail }
}
