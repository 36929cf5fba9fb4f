//! `subsoil explain`, and the reference page that is made from the same declarations.

use std::process::ExitCode;

use subsoil_lint::{Group, RULES, Rule};
use subsoil_syntax::{Code, suggest};

use crate::report::{Stream, plain, severity_name};

#[derive(clap::Args)]
pub struct Flags {
    /// A rule's name or a finding's code. Without one, all are listed
    code: Option<String>,

    /// Print the whole reference as Markdown
    #[arg(long, conflicts_with = "code")]
    markdown: bool,
}

/// Every code, under the heading of its section.
fn sections() -> [(&'static str, Vec<&'static Code>); 5] {
    let rules = |own| {
        RULES.iter().filter(move |rule| (rule.group == Group::Own) == own).map(|rule| &rule.code)
    };
    let sorted = |lists: &[&[&'static Code]]| {
        let mut codes = lists.concat();
        codes.sort_by_key(|code| code.name);
        codes
    };
    [
        (
            "Validation",
            sorted(&[
                subsoil_syntax::codes::ALL,
                subsoil_config::codes::ALL,
                subsoil_analysis::codes::ALL,
            ]),
        ),
        ("TFLint's rules", rules(false).collect()),
        ("Further rules", rules(true).collect()),
        ("Formatting and lint settings", sorted(&[subsoil_lint::codes::ALL])),
        (
            "Installation",
            sorted(&[
                subsoil_registry::codes::ALL,
                subsoil_installer::codes::ALL,
                subsoil_installer::providers::codes::ALL,
                subsoil_installer::schemas::codes::ALL,
            ]),
        ),
    ]
}

pub fn run(flags: &Flags) -> ExitCode {
    let sections = sections();
    let codes = || sections.iter().flat_map(|(_, codes)| codes);
    let text = match &flags.code {
        None if flags.markdown => {
            sections.iter().fold(PREFACE.to_owned(), |page, (heading, codes)| {
                let entries: String =
                    codes.iter().map(|code| format!("\n### {}", entry(code))).collect();
                format!("{page}\n## {heading}\n{entries}")
            })
        }
        None => codes().map(|code| format!("{:36} {}\n", code.name, code.headline())).collect(),
        Some(name) => match codes().find(|code| code.name == name) {
            Some(code) => entry(code),
            None => {
                let advice = match suggest::nearest(name, codes().map(|code| code.name)) {
                    Some(nearest) => format!("Did you mean `{nearest}`?"),
                    None => "`subsoil explain` lists them.".to_owned(),
                };
                Stream::Stderr
                    .write(format!("Error: No code is called `{}`. {advice}\n", plain(name)));
                return ExitCode::FAILURE;
            }
        },
    };
    Stream::Stdout.write(text);
    ExitCode::SUCCESS
}

const PREFACE: &str = "\
# Rules and codes

Every finding names one of these. `subsoil explain CODE` prints its entry, and
`subsoil explain -markdown` prints this page.
";

fn entry(code: &Code) -> String {
    let facts = Rule::of(code).map(|rule| {
        let when = match rule.group {
            Group::Recommended => "in the `recommended` preset, which is the default",
            Group::All => "in the `all` preset",
            Group::Optional => "in no preset",
            Group::Own => "on by default",
        };
        format!("A {}, {when}.\n\n", severity_name(rule.severity))
    });
    format!("{}\n\n{}{}", code.name, facts.unwrap_or_default(), code.markdown())
}
