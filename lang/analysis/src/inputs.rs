//! The values that plan would give to a root module's variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_config::module::Table;
use subsoil_config::{FileKind, Module, files};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::{Attribute, Expr, ExprKind};
use subsoil_value::Value;

use crate::codes::UNDECLARED_REFERENCE;
use crate::eval::Evaluator;
use crate::{Variable, Workspace};

/// Where values come from, beside the files that are read unasked.
#[derive(Debug, Clone)]
pub enum Given {
    /// `TF_VAR_name`, which every file overrides.
    Environment(String, String),
    /// `-var name=value`
    Flag(String, String),
    /// `-var-file`
    File(PathBuf),
}

#[derive(Debug, Clone, Default)]
pub struct Inputs {
    values: Table<SmolStr, Input>,
    /// Mistakes in the files, which need no variable's declaration to be seen.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone)]
enum Input {
    Written(Arc<Attribute>),
    Text { text: String, from_flag: bool },
}

impl Inputs {
    /// Reads `terraform.tfvars` and `*.auto.tfvars` in `dir`, and what is `given`. As in the peers,
    /// the environment comes first and flags last, and a later value wins.
    pub fn read(workspace: &Workspace, dir: &Path, given: &[Given]) -> Self {
        let entries = workspace.files.list(dir).unwrap_or_default();
        let named = |is_wanted: fn(&str) -> bool| {
            let entries = entries.iter().filter(move |entry| {
                !entry.is_dir && is_wanted(entry.name.trim_end_matches(".json"))
            });
            entries.map(|entry| Given::File(files::join(dir, &entry.name)))
        };
        let automatic = named(|name| name == "terraform.tfvars")
            .chain(named(|name| name.ends_with(".auto.tfvars")));
        let (environment, flags): (Vec<_>, Vec<_>) =
            given.iter().cloned().partition(|given| matches!(given, Given::Environment(..)));

        let mut inputs = Self::default();
        for given in environment.into_iter().chain(automatic).chain(flags) {
            let from_flag = matches!(given, Given::Flag(..));
            match given {
                Given::Environment(name, text) | Given::Flag(name, text) => {
                    inputs.values.insert(name.into(), Input::Text { text, from_flag });
                }
                Given::File(path) => inputs.read_file(workspace, &path),
            }
        }
        inputs
    }

    fn read_file(&mut self, workspace: &Workspace, path: &Path) {
        let file = match workspace.file(path, FileKind::Variables) {
            Ok(file) => file,
            Err(unreadable) => return self.diagnostics.push(unreadable),
        };
        let before = self.diagnostics.len();
        self.diagnostics.extend_from_slice(&file.diagnostics);
        if file.diagnostics.is_empty() {
            FileKind::Variables.shape().check(&file.body, None, false, &mut self.diagnostics);
        }
        // A broken line may hold a secret, and nothing says whose it is.
        for span in self.diagnostics[before..].iter().filter_map(|diagnostic| diagnostic.span) {
            let line = file.source.line_range(file.source.line(span.start));
            let value = file.source.text()[line.clone()]
                .find(['=', ':'])
                .map_or(line.end, |at| line.start + at + 1);
            file.source.conceal(file.source.span(value..line.end));
        }
        let written = file
            .body
            .attributes
            .iter()
            .map(|each| (each.name.text.clone(), Input::Written(each.clone())));
        self.values.extend(written);
    }

    /// Where a file sets the variable called `name`.
    pub fn written(&self, name: &str) -> Option<&Attribute> {
        match self.values.get(name)? {
            Input::Written(attribute) => Some(attribute),
            Input::Text { .. } => None,
        }
    }

    /// The value of a root variable. `None` if plan would have to ask for it.
    pub fn value(&self, variable: &Variable, evaluator: &mut Evaluator) -> Option<Value> {
        let parsed;
        let expr = match self.values.get(&variable.name.text) {
            None => return variable.omitted(),
            Some(Input::Written(attribute)) => &attribute.value,
            Some(Input::Text { text, .. }) => {
                parsed = parse_text(text, variable, evaluator);
                &parsed
            }
        };
        let mut literal = Evaluator::literal(evaluator.environment);
        let value = literal.evaluate(expr);
        evaluator.faults.append(&mut literal.faults);
        Some(variable.accept(evaluator, value, expr))
    }

    /// Reports each `-var` that `module` has no variable for.
    pub fn undeclared(&self, module: &Module) -> Vec<Diagnostic> {
        let flags = self
            .values
            .iter()
            .filter(|(_, input)| matches!(input, Input::Text { from_flag: true, .. }));
        let undeclared =
            flags.map(|(name, _)| name).filter(|name| !module.variables.contains_key(*name));
        let report = |name: &SmolStr| {
            Diagnostic::error(
                UNDECLARED_REFERENCE,
                format!("`-var` sets `{name}`, which the root module does not declare"),
            )
            .suggesting(
                name,
                Default::default(),
                module.variables.keys().map(SmolStr::as_str),
            )
        };
        undeclared.map(report).collect()
    }
}

/// Text is a string, unless the variable's type calls for more.
fn parse_text(text: &str, variable: &Variable, evaluator: &mut Evaluator) -> Expr {
    let file = evaluator
        .environment
        .workspace
        .sources
        .add(format!("<value for var.{}>", variable.name), text);
    let span = file.span(0..text.len());
    if variable.marks.is_sensitive() {
        file.conceal(span);
    }
    if variable.declared.is_none() || variable.ty.is_primitive() {
        return Expr { kind: ExprKind::String(text.into()), span };
    }
    let parsed = subsoil_syntax::parse_expression(&file);
    for mut mistake in parsed.diagnostics {
        if variable.marks.is_sensitive() {
            mistake.summary = format!("The value for `var.{}` is not an expression", variable.name);
        }
        evaluator.refuse(mistake);
    }
    parsed.tree
}
