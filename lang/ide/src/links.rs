//! The strings that name other files.

use std::path::PathBuf;

use smol_str::SmolStr;
use subsoil_analysis::Tree;
use subsoil_analysis::tree::Edge;
use subsoil_config::{Version, files};
use subsoil_syntax::Span;
use subsoil_syntax::ast::{Expr, ExprKind, TemplatePart};

use crate::Document;
use crate::document::unquoted;

impl Document<'_> {
    /// Each module source and each `"${path.module}/…"`, with the file that it leads to.
    pub fn links(&self) -> Vec<(Span, PathBuf)> {
        let mut links = Vec::new();
        for (_, edge) in self.calls() {
            let files = &self.tree[edge.node].module.files;
            let main = files.iter().find(|file| file.name().starts_with("main.")).or(files.first());
            links.extend(main.map(|file| (edge.span, file.source.path().to_owned())));
        }
        self.file.body.walk(&mut |attribute| {
            attribute
                .value
                .walk(&mut |expr| links.extend(self.file_named(expr).map(|to| (expr.span, to))));
        });
        links.into_iter().map(|(span, path)| (unquoted(self.file, span), path)).collect()
    }

    /// The release that each call of a registry's module resolved to, and what asks for it.
    pub fn resolved_versions(&self) -> Vec<(Span, &Version)> {
        let place = |name: &str, source: Span| {
            let version = self.module().calls.get(name).and_then(|call| call.version());
            version
                .map(|version| version.span)
                .filter(|at| at.file == source.file)
                .unwrap_or(source)
        };
        let calls = self.calls();
        calls
            .filter_map(|(name, edge)| Some((place(name, edge.span), edge.version.as_ref()?)))
            .collect()
    }

    /// The calls whose source is in this file and has been found.
    fn calls(&self) -> impl Iterator<Item = (&SmolStr, &Edge)> {
        let edges = self.tree[Tree::ROOT].children.iter().chain(&self.tree.test_modules);
        edges.filter(|(_, edge)| edge.span.file == self.file.source.id())
    }

    fn file_named(&self, expr: &Expr) -> Option<PathBuf> {
        let ExprKind::Template(parts) = &expr.kind else { return None };
        let [TemplatePart::Interpolation(base), TemplatePart::Text(rest)] = &parts[..] else {
            return None;
        };
        let rest = rest
            .strip_prefix('/')
            .filter(|_| self.file.source.slice(base.span) == "path.module")?;
        let path = files::join(&self.module().dir, rest);
        (!self.workspace.files.is_dir(&path).ok()?).then_some(path)
    }
}
