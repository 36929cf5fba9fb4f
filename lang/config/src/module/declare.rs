//! Builds a module from its files.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::map::Entry;
use subsoil_syntax::ast::{Block, ExprKind, Name};
use subsoil_syntax::lexer::is_identifier;
use subsoil_syntax::{Diagnostic, Span};

use super::{
    Call, Declaration, Import, Module, Moved, ProviderConfig, Removed, Resource, Table, overrides,
    providers,
};
use crate::codes::{
    CONFLICTING_ARGUMENTS, DUPLICATE_DECLARATION, INVALID_NAME, MISSING_ARGUMENT,
    UNSUPPORTED_ARGUMENT,
};
use crate::shape::{CONFIGURATION, unsupported_block};
use crate::{Dialect, File, Mode};

/// A module call could not set a variable with one of these names.
pub const RESERVED_VARIABLES: [&str; 10] = [
    "source",
    "version",
    "providers",
    "provider",
    "count",
    "for_each",
    "lifecycle",
    "depends_on",
    "locals",
    "_",
];

impl Module {
    /// `files` are the configuration files of `dir`, in order of name.
    pub fn new(dir: PathBuf, files: Vec<Arc<File>>, dialect: Option<Dialect>) -> Self {
        let mut module = Self { dir, ..Self::default() };
        for file in &files {
            CONFIGURATION.check(&file.body, dialect, file.is_override(), &mut module.diagnostics);
        }
        let blocks = overrides::merge(&files, &mut module.diagnostics);
        module.declare_settings(&blocks);
        for block in &blocks {
            module.declare(block, dialect);
        }
        module.files = files;
        module
    }

    fn declare(&mut self, block: &Arc<Block>, dialect: Option<Dialect>) {
        let out = &mut self.diagnostics;
        let declaration = |name: &Name| Declaration { name: name.clone(), block: block.clone() };
        let header = |declaration: &Declaration| declaration.block.header;
        if block.kind.text != "provider" {
            out.extend(block.labels.iter().filter_map(check_name));
        }
        match (&*block.kind, &block.labels[..]) {
            ("variable", [name, ..]) => {
                let is_set = |flag| {
                    block.body.value(flag).is_some_and(|value| value.kind == ExprKind::Bool(true))
                };
                if let Some(flag) = ["sensitive", "ephemeral"]
                    .into_iter()
                    .find(|flag| is_set("const") && is_set(flag))
                {
                    let summary = format!("A `const` variable cannot be {flag}");
                    out.push(Diagnostic::error(CONFLICTING_ARGUMENTS, summary).at(block.header));
                }
                if RESERVED_VARIABLES.contains(&&**name) {
                    let reserved = Diagnostic::error(INVALID_NAME, format!("`{name}` is reserved"));
                    out.push(
                        reserved
                            .at(name.span)
                            .with_detail("It has its own meaning in a `module` block."),
                    );
                }
                insert(
                    &mut self.variables,
                    name.text.clone(),
                    declaration(name),
                    "variable",
                    header,
                    out,
                );
            }
            ("output", [name, ..]) => {
                insert(
                    &mut self.outputs,
                    name.text.clone(),
                    declaration(name),
                    "output",
                    header,
                    out,
                );
            }
            ("locals", _) => {
                for local in &block.body.attributes {
                    out.extend(check_name(&local.name));
                    let name = local.name.text.clone();
                    insert(
                        &mut self.locals,
                        name,
                        local.clone(),
                        "local value",
                        |local| local.name.span,
                        out,
                    );
                }
            }
            ("module", [name, ..]) => {
                let call = Call::new(name, block, dialect, out);
                insert(
                    &mut self.calls,
                    name.text.clone(),
                    call,
                    "module call",
                    |call| call.block.header,
                    out,
                );
            }
            ("provider", [name, ..]) => {
                let config = ProviderConfig::new(name, block, dialect, out);
                let same = |other: &&ProviderConfig| {
                    other.name.text == name.text && other.alias == config.alias
                };
                match self.providers.iter().find(same) {
                    Some(first) => out.push(duplicate(
                        "provider configuration",
                        name,
                        block.header,
                        first.block.header,
                    )),
                    None => self.providers.push(config),
                }
            }
            ("check", [name, ..]) => {
                let mut scoped = block.body.blocks_of("data");
                if let Some(lifecycle) = scoped.find_map(|data| data.body.block("lifecycle")) {
                    out.push(unsupported_block(&lifecycle.kind, [], []));
                }
                if block.body.block("assert").is_none() {
                    out.push(
                        Diagnostic::error(MISSING_ARGUMENT, "A check needs an `assert` block")
                            .at(block.header),
                    );
                }
                insert(
                    &mut self.checks,
                    name.text.clone(),
                    declaration(name),
                    "check",
                    header,
                    out,
                );
                for data in block.body.blocks_of("data") {
                    self.declare_resource(Mode::Data, data, Some(name));
                }
            }
            ("moved", _) => self.moved.extend(Moved::new(block, out)),
            ("removed", _) => self.removed.extend(Removed::new(block, out)),
            ("import", _) => {
                let import = Import::new(block, &self.imports, out);
                self.imports.extend(import);
            }
            (kind, _) => {
                if let Some(mode) = Mode::from_keyword(kind) {
                    self.declare_resource(mode, block, None);
                }
            }
        }
    }

    fn declare_resource(&mut self, mode: Mode, block: &Arc<Block>, check: Option<&Name>) {
        let out = &mut self.diagnostics;
        let Some(resource) = Resource::new(mode, block, check, out) else { return };
        let address = resource.address.clone();
        insert(
            &mut self.resources,
            address,
            resource,
            mode.noun(),
            |resource| resource.block.header,
            out,
        );
    }

    /// Reads the `terraform` blocks.
    fn declare_settings(&mut self, blocks: &[Arc<Block>]) {
        let out = &mut self.diagnostics;
        let bodies = || {
            blocks.iter().filter(|block| block.kind.text == "terraform").map(|block| &block.body)
        };
        let nested = |kind| bodies().flat_map(move |body| body.blocks_of(kind));
        self.required_versions
            .extend(bodies().filter_map(|body| body.value("required_version")).cloned());

        for kind in ["required_providers", "backend", "cloud", "encryption"] {
            if let Some((first, second)) = nested(kind).next().zip(nested(kind).nth(1)) {
                out.push(duplicate("block", kind, second.header, first.header));
            }
        }
        self.has_backend = nested("backend").chain(nested("cloud")).next().is_some();
        if let Some((backend, cloud)) = nested("backend").next().zip(nested("cloud").next()) {
            let conflict =
                Diagnostic::error(CONFLICTING_ARGUMENTS, "Both `backend` and `cloud` are set");
            out.push(
                conflict
                    .at(backend.header)
                    .with_label(cloud.header, "this also says where state is kept"),
            );
        }
        for entry in nested("required_providers").flat_map(|block| &block.body.attributes) {
            let requirement = providers::requirement(entry, out);
            self.required_providers.insert(entry.name.text.clone(), requirement);
        }
        let unsupported = |summary, span| Diagnostic::error(UNSUPPORTED_ARGUMENT, summary).at(span);
        for experiments in bodies().filter_map(|body| body.value("experiments")) {
            let experimental = unsupported("No release has experiments", experiments.span);
            out.push(experimental.with_help("Remove this. Those that succeeded are always on."));
        }
        let editions = bodies().filter_map(|body| body.value("language"));
        for edition in editions.filter(|edition| edition.as_keyword() != Some("TF2021")) {
            out.push(unsupported("The only edition of the language is `TF2021`", edition.span));
        }
    }
}

pub(super) fn check_name(name: &Name) -> Option<Diagnostic> {
    (!is_identifier(name)).then(|| {
        Diagnostic::error(INVALID_NAME, format!("`{name}` is not a valid name"))
            .at(name.span)
            .with_help("Start with a letter or `_`, and go on with letters, digits, `_` and `-`.")
    })
}

/// Adds a declaration unless one of that name exists.
fn insert<K: Hash + Eq + std::fmt::Display, V>(
    table: &mut Table<K, V>,
    key: K,
    value: V,
    noun: &str,
    span: fn(&V) -> Span,
    out: &mut Vec<Diagnostic>,
) {
    match table.entry(key) {
        Entry::Vacant(entry) => _ = entry.insert(value),
        Entry::Occupied(first) => {
            out.push(duplicate(noun, first.key(), span(&value), span(first.get())))
        }
    }
}

pub(super) fn duplicate(
    noun: &str,
    name: impl std::fmt::Display,
    span: Span,
    first: Span,
) -> Diagnostic {
    Diagnostic::error(DUPLICATE_DECLARATION, format!("Duplicate {noun} `{name}`"))
        .at(span)
        .with_label(first, "first declared here")
}
