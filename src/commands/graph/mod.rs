//! `subsoil graph`

mod drawing;

use std::collections::HashSet;
use std::process::ExitCode;

use serde_json::json;
use subsoil_analysis::dependencies::{Cause, Dependencies, Link, Overview, Pulled};
use subsoil_config::Mode;
use subsoil_syntax::Sources;

use crate::project::{Context, Failure};
use crate::report::{Stream, count, plain};
use crate::survey::{Survey, SurveyFlags};

#[derive(clap::Args)]
pub struct Flags {
    /// How to print it. The default is dot, or text with -target
    #[arg(long, short, default_value_if("json", "true", "json"))]
    format: Option<Format>,
    /// The same as -format=json
    #[arg(long)]
    json: bool,
    /// List what `plan -target` takes in for this address, and why; may be repeated
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<String>,
    /// Open module calls this many levels deep
    #[arg(long, value_name = "N", default_value = "0", conflicts_with = "target")]
    depth: usize,
    /// Also draw the edges that a longer way implies
    #[arg(long)]
    all_edges: bool,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
    Json,
    Text,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let (survey, sources) = (Survey::of(context, &flags.survey)?, &context.workspace.sources);
    let checker = survey.checker(context);
    let dependencies = Dependencies::new(&checker)?;
    let pulled = (!flags.target.is_empty()).then(|| dependencies.pulled_in(&flags.target));
    let pulled = pulled
        .transpose()
        .map_err(|unknown| [survey.unavailable.clone(), vec![unknown]].concat())?;

    let overview = |reduced: bool| {
        let mut overview =
            dependencies.overview(if pulled.is_some() { usize::MAX } else { flags.depth });
        if let Some(pulled) = &pulled {
            let wanted = HashSet::<_>::from_iter(pulled.iter().map(|each| &each.address));
            overview.retain(|node| wanted.contains(&node.address));
        }
        if reduced {
            overview.reduce();
        }
        overview
    };
    match (flags.format, &pulled) {
        (None | Some(Format::Text), Some(pulled)) => Stream::Stdout.write(reasons(sources, pulled)),
        (Some(Format::Json), Some(pulled)) => {
            Stream::Stdout.write_json(&reasons_json(sources, pulled))
        }
        (Some(Format::Text), None) => Stream::Stdout.write(drawing::text(&overview(false))),
        (Some(Format::Json), None) => Stream::Stdout.write_json(&overview_json(&overview(false))),
        (Some(Format::Mermaid), _) => {
            Stream::Stdout.write(drawing::mermaid(&overview(!flags.all_edges)))
        }
        (None | Some(Format::Dot), _) => {
            Stream::Stdout.write(drawing::dot(&overview(!flags.all_edges)))
        }
    }
    survey.finish()
}

fn overview_json(overview: &Overview) -> serde_json::Value {
    let nodes = overview.nodes.iter().map(|node| {
        json!({ "address": node.address, "module": node.module, "kind": node.mode.map_or("module", Mode::keyword) })
    });
    let address = |index: usize| &overview.nodes[index].address;
    let edges =
        overview.edges().map(|(from, to)| json!({ "from": address(from), "to": address(to) }));
    json!({ "format_version": "1", "nodes": Vec::from_iter(nodes), "edges": Vec::from_iter(edges) })
}

/// A cause's name in JSON, and its words in a chain.
fn wording(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::Reference => ("reference", "refers to"),
        Cause::DependsOn => ("depends_on", "depends_on"),
        Cause::Provider => ("provider", "is configured by"),
        Cause::Enclosure => ("enclosure", "is inside"),
        Cause::Contents => ("contents", "waits for"),
    }
}

fn place(sources: &Sources, link: &Link) -> Option<(String, usize)> {
    let file = sources.get(link.span?.file);
    Some((file.path().display().to_string(), file.line(link.span?.start)))
}

fn reasons(sources: &Sources, pulled: &[Pulled]) -> String {
    let (dormant, live): (Vec<_>, Vec<_>) = pulled.iter().partition(|each| each.dormant);
    let mut text = String::new();
    for Pulled { address, target, chain, .. } in &live {
        if chain.is_empty() {
            text += &format!("{address}  (targeted)\n");
            continue;
        }
        text += &format!("\n{address}\n    {target}\n");
        for link in chain {
            let place = place(sources, link).map(|(file, line)| format!("  ({file}:{line})"));
            text += &format!(
                "    {} {}{}\n",
                wording(link.cause).1,
                link.to,
                place.unwrap_or_default()
            );
        }
    }
    text += &format!("\nPlan takes in {}.\n", count(live.len(), "resource"));
    if !dormant.is_empty() {
        text += "These are reached too, but have no instance with the present inputs:\n";
        text.extend(dormant.iter().map(|each| format!("    {}\n", each.address)));
    }
    plain(text.trim_start())
}

fn reasons_json(sources: &Sources, pulled: &[Pulled]) -> serde_json::Value {
    let link = |link: &Link| {
        let (file, line) = place(sources, link).unzip();
        json!({ "cause": wording(link.cause).0, "to": link.to, "file": file, "line": line })
    };
    let resources = pulled.iter().map(|each| {
        let chain = Vec::from_iter(each.chain.iter().map(link));
        json!({ "address": each.address, "target": each.target, "dormant": each.dormant, "chain": chain })
    });
    json!({ "format_version": "1", "resources": Vec::from_iter(resources) })
}
