//! `subsoil inspect`

use std::path::Path;
use std::process::ExitCode;

use serde_json::Value as Json;
use subsoil_analysis::inspect::describe;
use subsoil_analysis::{CheckOptions, Checker};
use subsoil_installer::schemas::Running;

use crate::project::{Context, Failure};
use crate::report::{Stream, markdown, plain};
use crate::schemas::SchemaFlags;
use crate::survey::{Survey, SurveyFlags};

#[derive(clap::Args)]
pub struct Flags {
    /// Print the data that policies test, as JSON
    #[arg(long)]
    json: bool,
    /// Print tables for a README
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Give root variables the values that plan would. Implied by -var and -var-file
    #[arg(long)]
    with_inputs: bool,
    #[command(flatten)]
    survey: SurveyFlags,
    #[command(flatten)]
    schemas: SchemaFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let (dir, survey) = (Path::new("."), Survey::of(context, &flags.survey)?);
    let registry = context.registry(&context.settings(dir)?);
    let (schemas, failures) =
        context.schemas(dir, &survey.tree, &registry, &flags.schemas, Running::IfNeeded);
    // What is wrong with installed providers is for `validate` to say.
    if !failures.is_empty() && !flags.schemas.is_empty() {
        return Err(failures.into());
    }
    let with_inputs = flags.with_inputs || !flags.survey.tree.variables.is_empty();
    let options = CheckOptions { with_inputs, ..CheckOptions::default() };
    let description = describe(&Checker::new(&context.workspace, &survey.tree, &schemas, options));
    let description =
        description.to_json().ok().and_then(|text| serde_json::from_str::<Json>(&text).ok());
    let description = description.ok_or_else(|| {
        let summary = "The module's values are too large or too deep to print";
        subsoil_syntax::Diagnostic::error(subsoil_syntax::codes::LIMIT, summary)
    })?;

    survey.warn(context);
    if flags.json {
        Stream::Stdout.write_json(&description);
    } else {
        let text = if flags.markdown { tables(&description) } else { listing(&description) };
        Stream::Stdout.write(text.trim_end().to_owned() + "\n");
    }
    Ok(ExitCode::SUCCESS)
}

fn members<'a>(description: &'a Json, part: &str) -> impl Iterator<Item = &'a Json> + use<'a> {
    description[part].as_object().into_iter().flat_map(|all| all.values())
}

fn field<'a>(member: &'a Json, name: &str) -> &'a str {
    member[name].as_str().unwrap_or_default()
}

/// A variable's default as source text, or else the word that stands for it.
fn default(variable: &Json) -> Result<String, &'static str> {
    match ["required", "sensitive", "ephemeral"].into_iter().find(|flag| variable[*flag] == true) {
        Some(flag) => Err(flag),
        None => Ok(variable["default"].to_string()),
    }
}

fn listing(description: &Json) -> String {
    let section = |heading: &str, part, line: &dyn Fn(&Json) -> String| {
        let entries = String::from_iter(members(description, part).map(|member| {
            let prose = field(member, "description").lines().map(|line| format!("      {line}\n"));
            format!("  {}\n{}", line(member).trim_end(), String::from_iter(prose))
        }));
        if entries.is_empty() { entries } else { format!("{heading}\n{entries}\n") }
    };
    let typed = |member: &Json| format!("{}: {}", field(member, "name"), field(member, "type"));
    let sourced =
        |member: &Json| ["name", "source", "version"].map(|name| field(member, name)).join("  ");
    let sections = [
        section("Variables", "variables", &|variable| match default(variable) {
            Ok(value) => format!("{} = {value}", typed(variable)),
            Err(word) => format!("{} ({word})", typed(variable)),
        }),
        section("Outputs", "outputs", &|output| {
            typed(output) + if output["sensitive"] == true { " (sensitive)" } else { "" }
        }),
        section("Resources", "resources", &|resource| {
            ["address", "repetition"].map(|name| field(resource, name)).join("  ")
        }),
        section("Providers", "providers", &sourced),
        section("Module calls", "calls", &sourced),
    ];
    plain(&sections.concat())
}

fn tables(description: &Json) -> String {
    let code = |member: &Json, name: &str| markdown::code(field(member, name));
    let prose = |member: &Json| markdown::text(field(member, "description"));
    let sourced = |part| {
        members(description, part)
            .map(|each| ["name", "source", "version"].map(|name| code(each, name)))
    };
    let engine = description["required_version"].as_str().map(|version| [markdown::code(version)]);
    let resources = members(description, "resources")
        .map(|each| [code(each, "address"), code(each, "provider")]);
    let variables = members(description, "variables").map(|each| {
        let default =
            default(each).map_or_else(|word| format!("*{word}*"), |value| markdown::code(&value));
        [code(each, "name"), prose(each), code(each, "type"), default]
    });
    let outputs = members(description, "outputs")
        .map(|each| [code(each, "name"), prose(each), code(each, "type")]);
    [
        markdown::section("## Requirements", ["Terraform or OpenTofu"], engine),
        markdown::section("## Providers", ["Name", "Source", "Version"], sourced("providers")),
        markdown::section("## Modules", ["Name", "Source", "Version"], sourced("calls")),
        markdown::section("## Resources", ["Address", "Provider"], resources),
        markdown::section("## Inputs", ["Name", "Description", "Type", "Default"], variables),
        markdown::section("## Outputs", ["Name", "Description", "Type"], outputs),
    ]
    .concat()
}
