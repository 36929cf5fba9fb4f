//! `subsoil tree`

use std::process::ExitCode;

use serde_json::json;
use subsoil_analysis::inspect::{Branch, branches};

use crate::project::{Context, Failure};
use crate::report::{Stream, plain};
use crate::survey::{Survey, SurveyFlags};

#[derive(clap::Args)]
pub struct Flags {
    /// Print the calls as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    survey: SurveyFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let survey = Survey::of(context, &flags.survey)?;
    let calls = branches(&survey.tree)?;
    if flags.json {
        let calls = Vec::from_iter(calls.iter().map(to_json));
        Stream::Stdout.write_json(&json!({ "format_version": "1", "calls": calls }));
    } else {
        Stream::Stdout.write(plain(&drawing(&calls)));
    }
    survey.finish()
}

pub fn to_json(call: &Branch) -> serde_json::Value {
    json!({
        "address": call.address,
        "source": call.source,
        "constraint": call.constraint,
        "version": call.version,
        "loaded": call.loaded,
        "shared": call.users > 1,
    })
}

/// A call's source, and its version or else its constraint.
pub fn origin(call: &Branch) -> String {
    match call.version.as_ref().or(call.constraint.as_ref()) {
        Some(version) => format!("{} {version}", call.source),
        None => call.source.clone(),
    }
}

fn drawing(calls: &[Branch]) -> String {
    // From the bottom up, it is known at each depth whether a later call needs the line to go on.
    let (mut lines, mut continues) = (Vec::new(), Vec::new());
    for call in calls.iter().rev() {
        continues.resize(call.depth + 1, false);
        let above = continues[..call.depth].iter().map(|&on| if on { "│   " } else { "    " });
        let fork = if continues[call.depth] { "├── " } else { "└── " };
        let mut line = format!("{}{fork}{}  {}", String::from_iter(above), call.name, origin(call));
        if let Some((wanted, _)) = call
            .constraint
            .as_ref()
            .zip(call.version.as_ref())
            .filter(|(wanted, got)| wanted != got)
        {
            line += &format!(" (from {wanted})");
        }
        if call.users > 1 {
            line += &format!("  [shared by {}]", call.users);
        } else if !call.loaded {
            line += "  [not read]";
        }
        lines.push(line + "\n");
        continues[call.depth] = true;
    }
    [".\n".to_owned()].into_iter().chain(lines.into_iter().rev()).collect()
}
