use std::sync::Arc;

use subsoil_config::Mode;
use subsoil_config::module::{Declaration, Table};
use subsoil_syntax::ast::{Expr, ExprKind, ObjectItem};
use subsoil_syntax::{Diagnostic, Span};
use subsoil_value::functions::Pattern;

use crate::config::{Options, invalid};
use crate::lint::Lint;
use crate::rule::{Check, rule};

rule! {
    /// A name does not follow the project's convention, which is `snake_case` unless set otherwise.
    ///
    /// ```hcl
    /// variable "subnetIds" {}
    /// ```
    ///
    /// Rename it. A renamed resource or module call also needs a `moved` block.
    ///
    /// ```hcl
    /// variable "subnet_ids" {}
    /// ```
    ///
    /// | Option | Default | Meaning |
    /// | --- | --- | --- |
    /// | `format` | `"snake_case"` | Or `"mixed_snake_case"`, `"none"`, or a key of `custom_formats` |
    /// | `custom` | | A regular expression, which wins over `format` |
    /// | `custom_formats` | | A map of `{ description = "…", regex = "…" }` |
    /// | `check`, `data`, `locals`, `module`, `output`, `resource`, `variable` | | A block with `format` or `custom` for that kind of name |
    "terraform_naming_convention", Notice, All, Configured(configure)
}

const KINDS: [&str; 7] = ["check", "data", "locals", "module", "output", "resource", "variable"];

#[derive(Clone)]
enum Convention {
    Any,
    Snake { mixed: bool },
    Custom { description: String, pattern: Arc<Pattern> },
}

fn configure(options: &mut Options) -> Result<Check, Diagnostic> {
    let what = "a map of objects with a `description` and a `regex`";
    let formats = options.get("custom_formats", what, custom_formats)?.unwrap_or_default().0;
    let default =
        Convention::read(options, &formats)?.unwrap_or(Convention::Snake { mixed: false });
    let mut conventions = Vec::new();
    for kind in KINDS {
        let mut block = options.block(kind)?;
        conventions
            .push((kind, Convention::read(&mut block, &formats)?.unwrap_or(default.clone())));
        block.finish()?;
    }
    Ok(Arc::new(move |lint, found| {
        for (kind, convention) in &conventions {
            let report = |(name, span)| {
                let summary =
                    format!("The name `{name}` does not match {}", convention.refuses(name)?);
                Some(RULE.finding(span, summary))
            };
            found.extend(names(lint, kind).into_iter().filter_map(report));
        }
    }))
}

fn names<'a>(lint: &Lint<'a>, kind: &str) -> Vec<(&'a str, Span)> {
    let module = lint.module;
    let declared = |each: &'a Declaration| (&*each.name, each.block.header);
    match kind {
        "check" => module.checks.values().map(declared).collect(),
        "output" => module.outputs.values().map(declared).collect(),
        "variable" => module.variables.values().map(declared).collect(),
        "locals" => module.locals.values().map(|local| (&*local.name, local.name.span)).collect(),
        "module" => module.calls.values().map(|call| (&*call.name, call.block.header)).collect(),
        _ => {
            let of_kind = module
                .resources
                .iter()
                .filter(|(address, _)| Some(address.mode) == Mode::from_keyword(kind));
            of_kind.map(|(address, resource)| (&*address.name, resource.block.header)).collect()
        }
    }
}

/// By name: a description, and a regular expression with its place.
type Formats = Table<String, (String, String, Span)>;

fn custom_formats(map: &Expr) -> Option<Formats> {
    let ExprKind::Object(formats) = &map.kind else { return None };
    let read = |ObjectItem { key, value }: &ObjectItem| {
        let ExprKind::Object(items) = &value.kind else { return None };
        let text = |name| {
            Some(
                items
                    .iter()
                    .find(|item| item.key.as_str() == Some(name))?
                    .value
                    .as_str()?
                    .to_owned(),
            )
        };
        Some((key.as_str()?.to_owned(), (text("description")?, text("regex")?, value.span)))
    };
    formats.iter().map(read).collect()
}

impl Convention {
    fn read(options: &mut Options, formats: &Formats) -> Result<Option<Self>, Diagnostic> {
        let (custom, format) = (options.text("custom")?, options.text("format")?);
        if let Some((regex, span)) = custom.filter(|(regex, _)| !regex.is_empty()) {
            return Self::custom(format!("`{regex}`"), &regex, span).map(Some);
        }
        let Some((format, span)) = format else { return Ok(None) };
        Ok(Some(match (formats.get(&format), &*format.to_lowercase()) {
            (_, "none") => Self::Any,
            (Some((description, regex, span)), _) => {
                Self::custom(format!("the format `{description}`"), regex, *span)?
            }
            (None, "snake_case") => Self::Snake { mixed: false },
            (None, "mixed_snake_case") => Self::Snake { mixed: true },
            (None, _) => {
                return Err(invalid(format!("There is no format called `{format}`"), span));
            }
        }))
    }

    fn custom(description: String, regex: &str, span: Span) -> Result<Self, Diagnostic> {
        let compiled =
            Pattern::get(regex).and_then(|pattern| pattern.regex().map(drop).map(|()| pattern));
        let pattern =
            compiled.map_err(|error| invalid(format!("Cannot use this pattern: {error}"), span))?;
        Ok(Self::Custom { description, pattern })
    }

    /// What `name` fails to match, if it does.
    fn refuses(&self, name: &str) -> Option<&str> {
        let (matches, description) = match self {
            Self::Any => return None,
            Self::Custom { description, pattern } => {
                (pattern.regex().is_ok_and(|regex| regex.is_match(name)), description.as_str())
            }
            Self::Snake { mixed } => {
                let fits =
                    |c: char| c.is_ascii_alphanumeric() && (*mixed || !c.is_ascii_uppercase());
                let words_fit =
                    name.split('_').all(|word| !word.is_empty() && word.chars().all(fits));
                let description = if *mixed { "mixed_snake_case" } else { "snake_case" };
                (words_fit && name.starts_with(char::is_alphabetic), description)
            }
        };
        (!matches).then_some(description)
    }
}
