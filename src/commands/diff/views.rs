//! The result of `diff` as text, Markdown and JSON.

use std::path::PathBuf;

use serde_json::json;
use subsoil_analysis::changes::{Changes, Destroyed, InterfaceChange, Rename};

use super::{block, file_for};
use crate::commands::tree;
use crate::report::markdown::{self, code};
use crate::report::{count, plain};

pub struct Review<'a> {
    pub revision: &'a str,
    /// Whether the revision has no module here.
    pub is_new: bool,
    pub changes: &'a Changes,
    /// The files that `-write` added to.
    pub written: &'a [PathBuf],
}

/// A heading, and for each entry its subject and what is said of it.
type Section = (&'static str, Vec<(String, String)>);

impl Review<'_> {
    pub fn text(&self) -> String {
        let mut text = String::new();
        for (heading, entries) in self.sections().iter().filter(|(_, entries)| !entries.is_empty())
        {
            text += &format!("{heading}\n");
            text.extend(entries.iter().map(|(subject, remark)| format!("  {subject}  {remark}\n")));
            text += "\n";
        }
        for (heading, blocks) in self.blocks() {
            let lines = blocks.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n");
            text += &format!("{heading}\n{}\n", String::from_iter(lines));
        }
        plain(&format!("{text}{}\n", self.verdict()))
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("{}\n\n", markdown::text(&self.verdict()));
        for (heading, entries) in self.sections() {
            let rows =
                entries.iter().map(|(subject, remark)| [code(subject), markdown::text(remark)]);
            text += &markdown::section(&format!("### {heading}"), ["Address", "Details"], rows);
        }
        for (heading, blocks) in self.blocks() {
            text += &format!("### {heading}\n\n{}", markdown::block("hcl", &blocks));
        }
        text.trim_end().to_owned() + "\n"
    }

    pub fn json(&self) -> serde_json::Value {
        let changes = self.changes;
        let destroyed = changes.destroyed.iter().map(|each| {
            json!({
                "address": each.address.to_string(),
                "file": each.place.0.display().to_string(),
                "line": each.place.1,
                "prevent_destroy": each.prevent_destroy,
                "dormant": each.dormant,
                "intended": each.intended,
            })
        });
        let moves = changes.renames.iter().map(|each| {
            json!({
                "file": file_for(each).display().to_string(),
                "from": each.from.to_string(),
                "to": each.to.to_string(),
                "unambiguous": each.unambiguous,
                "written": each.unambiguous && !self.written.is_empty(),
            })
        });
        let interface = |each: &InterfaceChange| json!({ "address": each.address, "kind": each.kind, "description": each.description, "breaking": each.breaking });
        let calls = changes.calls.iter();
        let calls = calls
            .map(|(old, new)| json!({ "before": tree::to_json(old), "after": tree::to_json(new) }));
        json!({
            "format_version": "1",
            "revision": self.revision,
            "destroyed": Vec::from_iter(destroyed),
            "moves": Vec::from_iter(moves),
            "interface": Vec::from_iter(changes.interface.iter().map(interface)),
            "called_interfaces": Vec::from_iter(changes.below.iter().map(interface)),
            "calls": Vec::from_iter(calls),
            "uncompared": changes.uncompared,
            "bump": changes.bump(),
        })
    }

    fn sections(&self) -> [Section; 9] {
        let changes = self.changes;
        let destroyed = |wanted: fn(&Destroyed) -> bool| {
            let entry = |each: &Destroyed| {
                let other = if each.dormant && each.prevent_destroy {
                    ", if other inputs made it"
                } else {
                    ""
                };
                (
                    each.address.to_string(),
                    format!("was at {}:{}{other}", each.place.0.display(), each.place.1),
                )
            };
            changes.destroyed.iter().filter(|each| wanted(each)).map(entry).collect()
        };
        let interface = |all: &[InterfaceChange], breaking| {
            let entry = |each: &InterfaceChange| (each.address.clone(), each.description.clone());
            all.iter().filter(|each| each.breaking == breaking).map(entry).collect()
        };
        let calls = changes.calls.iter();
        let calls = calls.map(|(old, new)| {
            (old.address.clone(), format!("{} → {}", tree::origin(old), tree::origin(new)))
        });
        let uncompared = changes.uncompared.iter();
        let uncompared = uncompared
            .map(|call| (call.clone(), "has changed, and its module could not be read".into()));
        [
            (
                "Destroyed, though it had prevent_destroy",
                destroyed(|each| each.prevent_destroy && !each.intended),
            ),
            (
                "Destroyed",
                destroyed(|each| !each.prevent_destroy && !each.intended && !each.dormant),
            ),
            (
                "Destroyed where other inputs made it",
                destroyed(|each| !each.prevent_destroy && !each.intended && each.dormant),
            ),
            ("Destroyed as a removed block asks", destroyed(|each| each.intended)),
            ("Not compared", uncompared.collect()),
            ("Breaks callers", interface(&changes.interface, true)),
            ("Other changes for callers", interface(&changes.interface, false)),
            ("Breaking changes in called modules", interface(&changes.below, true)),
            ("Module versions", calls.collect()),
        ]
    }

    /// The `moved` blocks, under a heading for each degree of certainty.
    fn blocks(&self) -> impl Iterator<Item = (&'static str, String)> {
        let sure = if self.written.is_empty() {
            "Renamed: -write adds these blocks"
        } else {
            "Renamed: these blocks were added"
        };
        [(sure, true), ("Perhaps renamed: add these blocks if so", false)].into_iter().filter_map(
            |(heading, sure)| {
                let placed =
                    |each: &Rename| format!("# {}\n{}", file_for(each).display(), block(each));
                let renames = self.changes.renames.iter().filter(|each| each.unambiguous == sure);
                let blocks = Vec::from_iter(renames.map(placed));
                (!blocks.is_empty()).then(|| (heading, blocks.join("\n")))
            },
        )
    }

    fn verdict(&self) -> String {
        let (changes, revision) = (self.changes, self.revision);
        let breaking = changes.interface.iter().filter(|each| each.breaking).count();
        match changes.bump() {
            _ if self.is_new => format!("This module is new since {revision}."),
            None => format!("The configuration is the same as at {revision}."),
            Some(bump) => format!(
                "Since {revision}: {} destroyed{}, {}. A release needs a {bump} version.",
                count(changes.destroyed.len(), "resource"),
                if changes.uncompared.is_empty() { "" } else { " among those compared" },
                count(breaking, "breaking change"),
            ),
        }
    }
}
