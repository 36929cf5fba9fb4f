//! The graph in DOT, in Mermaid and as a list. An arrow leads to what is depended on.

use std::collections::BTreeMap;

use subsoil_analysis::dependencies::{Overview, Shown};
use subsoil_config::Mode;

use crate::report::plain;

pub fn text(overview: &Overview) -> String {
    let entries = overview.nodes.iter().zip(&overview.needs).map(|(node, needs)| {
        let needs = needs.iter().map(|&need| format!("    {}\n", overview.nodes[need].address));
        format!("{}\n{}", node.address, String::from_iter(needs))
    });
    plain(&String::from_iter(entries))
}

pub fn dot(overview: &Overview) -> String {
    let quoted = |text: &str| {
        format!(
            "\"{}\"",
            plain(text)
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;")
                .replace('\n', "\\n")
        )
    };
    let mut text = String::from(
        "digraph {\n  graph [rankdir=RL, nodesep=0.15, ranksep=0.7, fontname=Helvetica]\n  \
         node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11, height=0.3, color=\"#8c959f\"]\n  \
         edge [color=\"#6e7781\", arrowsize=0.7]\n",
    );
    for (module, nodes) in by_module(overview) {
        if !module.is_empty() {
            let (name, label) = (quoted(&format!("cluster_{module}")), quoted(module));
            text += &format!(
                "  subgraph {name} {{\n    graph [label={label}, style=rounded, color=\"#bf8700\"]\n"
            );
        }
        for (_, node) in nodes {
            let indent = if module.is_empty() { "" } else { "  " };
            // On two lines, since the width of a drawing is that of its longest chain.
            let (kind, name) = node.name.rsplit_once('.').unwrap_or_default();
            let label = quoted(&format!("{kind}\n{name}"));
            let (name, fill) = (quoted(&node.address), look(node).1);
            text += &format!("  {indent}{name} [label={label}, fillcolor=\"{fill}\"]\n");
        }
        text += if module.is_empty() { "" } else { "  }\n" };
    }
    let name = |index: usize| quoted(&overview.nodes[index].address);
    text.extend(overview.edges().map(|(from, to)| format!("  {} -> {}\n", name(from), name(to))));
    text + "}\n"
}

pub fn mermaid(overview: &Overview) -> String {
    // Mermaid reads HTML and Markdown in a label, so all else is written as an entity.
    let quoted = |text: &str| {
        let spelt = text.char_indices().map(|(at, character)| match character {
            '_' if text[..at].ends_with(char::is_alphanumeric) => character.to_string(),
            _ if character.is_alphanumeric() || ".-".contains(character) => character.to_string(),
            _ => format!("#{};", u32::from(character)),
        });
        format!("\"{}\"", String::from_iter(spelt))
    };
    let (mut text, mut classes) = (String::from("flowchart RL\n"), BTreeMap::new());
    for (number, (module, nodes)) in by_module(overview).into_iter().enumerate() {
        if !module.is_empty() {
            text += &format!("  subgraph m{number} [{}]\n", quoted(module));
        }
        for (index, node) in nodes {
            let (class, fill) = look(node);
            classes.insert(class, fill);
            text += &format!("  n{index}({}):::{class}\n", quoted(&node.name));
        }
        text += if module.is_empty() { "" } else { "  end\n" };
    }
    text.extend(overview.edges().map(|(from, to)| format!("  n{from} --> n{to}\n")));
    text.extend(
        classes.iter().map(|(class, fill)| format!("  classDef {class} fill:{fill},color:#000\n")),
    );
    text
}

/// The name of a node's kind, and its colour.
fn look(node: &Shown) -> (&'static str, &'static str) {
    match node.mode {
        Some(Mode::Managed) => ("resource", "#ddf4ff"),
        Some(_) => ("data", "#f6f8fa"),
        None => ("module", "#fff1b8"),
    }
}

fn by_module(overview: &Overview) -> BTreeMap<&str, Vec<(usize, &Shown)>> {
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    for (index, node) in overview.nodes.iter().enumerate() {
        modules.entry(&*node.module).or_default().push((index, node));
    }
    modules
}
