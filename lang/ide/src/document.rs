//! One file, with all that is known around it.

use std::sync::Arc;

use subsoil_analysis::{Tree, Workspace};
use subsoil_config::module::Declaration;
use subsoil_config::schema::{ProviderSchema, Schemas, builtin};
use subsoil_config::shape::available;
use subsoil_config::{Dialect, File, FileKind, Module};
use subsoil_syntax::Span;

use crate::trail::Trail;

#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub workspace: &'a Workspace,
    /// Its root is the module that the file is part of, sets the variables of, or tests.
    pub tree: &'a Tree,
    pub schemas: &'a dyn Schemas,
    pub file: &'a File,
    pub kind: FileKind,
}

impl<'a> Document<'a> {
    pub(crate) fn module(&self) -> &'a Arc<Module> {
        self.tree.root()
    }

    pub(crate) fn text(&self) -> &'a str {
        self.file.source.text()
    }

    pub(crate) fn trail(&self, offset: u32) -> Trail<'a> {
        Trail::find(&self.file.body, offset)
    }

    /// The module that the call called `name` leads to.
    pub(crate) fn callee(&self, name: &str) -> Option<&'a Arc<Module>> {
        Some(&self.tree[self.tree[Tree::ROOT].children.get(name)?.node].module)
    }

    pub(crate) fn provider(&self, local_name: &str) -> Option<Arc<dyn ProviderSchema>> {
        match self.module().provider_address(local_name) {
            address if address.is_builtin() => Some(Arc::new(builtin::Provider)),
            address => self.schemas.provider(&address),
        }
    }

    pub(crate) fn allows(&self, only: Option<Dialect>) -> bool {
        available(only, self.tree.options.dialect)
    }
}

/// The `description` of a variable or an output.
pub(crate) fn description(declaration: &Declaration) -> Option<String> {
    Some(declaration.argument("description")?.as_str()?.trim().to_owned())
}

/// The span of a name without the quotes that it may have.
pub(crate) fn unquoted(file: &File, span: Span) -> Span {
    match file.source.slice(span).as_bytes() {
        [b'"', .., b'"'] => Span { start: span.start + 1, end: span.end - 1, ..span },
        _ => span,
    }
}

/// `text` with the line endings that `file` has.
pub(crate) fn with_line_endings(file: &File, text: String) -> String {
    if file.source.text().contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}
