use subsoil_config::module::Table;
use subsoil_config::shape::CONFIGURATION;
use subsoil_syntax::ast::{Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Fix, SourceFile, json};

use crate::fix::edits::line_ending;
use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A JSON configuration file is an array. The documented form is one object.
    ///
    /// ```hcl
    /// # main.tf.json
    /// [{ "locals": { "a": 1 } }, { "locals": { "b": 2 } }]
    /// ```
    ///
    /// The fix merges the elements, and keeps separate blocks separate:
    ///
    /// ```hcl
    /// # main.tf.json
    /// { "locals": { "a": 1, "b": 2 } }
    /// ```
    "terraform_json_syntax", Warning, Recommended, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for file in lint.module.files.iter().filter(|file| file.body.json) {
        let source = &*file.source;
        if !source.slice(file.body.span).starts_with('[') {
            continue;
        }
        let root = json::parse(source).tree;
        let mut finding = RULE.finding(
            source.span(root.span.range().start..root.span.range().start + 1),
            "This file is an array, not an object",
        );
        finding.fix = as_object(Json::read(source, &root)).map(|object| {
            let text = (object.print("") + "\n").replace('\n', line_ending(source));
            Fix::safe("Merge into one object", source.span(0..source.text().len()), text)
        });
        found.push(finding);
    }
}

/// Keys and scalars are as written, so that no digit of a number is lost.
#[derive(Clone)]
enum Json<'a> {
    Scalar(&'a str),
    Array(Vec<Json<'a>>),
    Object(Vec<(&'a str, Json<'a>)>),
}

fn as_object<'a>(root: Json<'a>) -> Option<Json<'a>> {
    let Json::Array(elements) = root else { return None };
    let blocks = by_key(&elements)?.into_iter().map(|(key, values)| {
        // Blocks without labels merge only if each argument stands for itself.
        let depth = match key.trim_matches('"') {
            "locals" | "terraform" => 1,
            kind => CONFIGURATION.block(kind).map_or(0, |shape| shape.labels.len()),
        };
        let flat = || {
            values.iter().flat_map(|value| match value {
                Json::Array(elements) => elements.clone(),
                _ => vec![value.clone()],
            })
        };
        (key, merge(&values, depth).unwrap_or_else(|| Json::Array(flat().collect())))
    });
    Some(Json::Object(blocks.collect()).sorted())
}

/// Merges objects down to `depth`. `None` if two values meet below it.
fn merge<'a>(values: &[Json<'a>], depth: usize) -> Option<Json<'a>> {
    if let [only] = values {
        return Some(only.clone());
    }
    let below = depth.checked_sub(1)?;
    let merged =
        by_key(values)?.into_iter().map(|(key, values)| Some((key, merge(&values, below)?)));
    merged.collect::<Option<_>>().map(Json::Object)
}

fn by_key<'a>(objects: &[Json<'a>]) -> Option<Table<&'a str, Vec<Json<'a>>>> {
    let mut groups = Table::<_, Vec<_>>::default();
    for object in objects {
        let Json::Object(entries) = object else { return None };
        entries.iter().for_each(|(key, value)| groups.entry(*key).or_default().push(value.clone()));
    }
    Some(groups)
}

impl<'a> Json<'a> {
    fn read(source: &'a SourceFile, value: &Expr) -> Self {
        match &value.kind {
            ExprKind::Tuple(all) => {
                Self::Array(all.iter().map(|each| Self::read(source, each)).collect())
            }
            ExprKind::Object(items) => Self::Object(
                items
                    .iter()
                    .map(|item| (source.slice(item.key.span), Self::read(source, &item.value)))
                    .collect(),
            ),
            _ => Self::Scalar(source.slice(value.span)),
        }
    }

    /// Sorts keys as TFLint does, except where their order is that of provisioners or of blocks.
    fn sorted(self) -> Self {
        match self {
            Self::Scalar(_) => self,
            Self::Array(all) => Self::Array(all.into_iter().map(Self::sorted).collect()),
            Self::Object(mut entries) => {
                if entries.iter().all(|(key, _)| *key != "\"dynamic\"") {
                    entries.sort_by_key(|(key, _)| key.trim_matches('"'));
                }
                let sort = |(key, value): (_, Self)| {
                    (key, if key == "\"provisioner\"" { value } else { value.sorted() })
                };
                Self::Object(entries.into_iter().map(sort).collect())
            }
        }
    }

    fn print(&self, indent: &str) -> String {
        let inner = format!("{indent}  ");
        let (open, lines, close): (_, Vec<_>, _) = match self {
            Self::Scalar(text) => return (*text).to_owned(),
            Self::Array(all) => ('[', all.iter().map(|each| each.print(&inner)).collect(), ']'),
            Self::Object(all) => (
                '{',
                all.iter().map(|(key, value)| format!("{key}: {}", value.print(&inner))).collect(),
                '}',
            ),
        };
        if lines.is_empty() {
            return format!("{open}{close}");
        }
        format!("{open}\n{inner}{}\n{indent}{close}", lines.join(&format!(",\n{inner}")))
    }
}
