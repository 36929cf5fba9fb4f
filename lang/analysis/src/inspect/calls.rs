//! The module calls of a configuration, nested as they are made.

use foldhash::HashMap;
use subsoil_config::source::RemoteSource;
use subsoil_config::{ModuleSource, secret};
use subsoil_syntax::Diagnostic;
use subsoil_syntax::ast::Expr;

use crate::Tree;
use crate::tree::NodeId;

#[derive(Debug, Clone, PartialEq)]
pub struct Branch {
    /// Such as `module.network.module.subnets`.
    pub address: String,
    pub name: String,
    /// 0 for a call in the root module.
    pub depth: usize,
    /// Without credentials.
    pub source: String,
    /// The `version` argument.
    pub constraint: Option<String>,
    pub version: Option<String>,
    /// Whether the module could be read.
    pub loaded: bool,
    /// How many calls use the same package, or the same local directory. At least 1.
    pub users: usize,
}

/// Every call, each followed by those that its module makes.
pub fn branches(tree: &Tree) -> Result<Vec<Branch>, Diagnostic> {
    // It refuses a tree that is too large to be spelt out.
    tree.calls()?;
    let mut found = Vec::new();
    collect(tree, Tree::ROOT, &mut Vec::new(), &mut found);

    let mut users = HashMap::<String, usize>::default();
    for package in found.iter().filter_map(|(_, package)| package.clone()) {
        *users.entry(package).or_default() += 1;
    }
    let counted = |(branch, package): (Branch, Option<String>)| Branch {
        users: package.map_or(1, |package| users[&package]),
        ..branch
    };
    Ok(found.into_iter().map(counted).collect())
}

fn collect<'a>(
    tree: &'a Tree,
    node: NodeId,
    path: &mut Vec<&'a str>,
    found: &mut Vec<(Branch, Option<String>)>,
) {
    for (name, call) in &tree[node].module.calls {
        path.push(name);
        let edge = tree[node].children.get(name);
        let version = edge.and_then(|edge| Some(edge.version.as_ref()?.to_string()));
        let package = edge.map(|edge| match &edge.source {
            ModuleSource::Local(_) => tree[edge.node].module.dir.display().to_string(),
            ModuleSource::Registry(source) => format!("{:?} {version:?}", source.package),
            ModuleSource::Remote(RemoteSource { package, .. }) => package.to_string(),
        });
        let written = call.source().and_then(Expr::as_str).map(str::to_owned);
        let source = written.or(edge.map(|edge| edge.source.to_string())).unwrap_or_default();
        let branch = Branch {
            address: format!("module.{}", path.join(".module.")),
            name: name.to_string(),
            depth: path.len() - 1,
            source: secret::redact(&source).into_owned(),
            constraint: call.version().and_then(Expr::as_str).map(str::to_owned),
            version,
            loaded: edge.is_some(),
            users: 1,
        };
        found.push((branch, package));
        edge.into_iter().for_each(|edge| collect(tree, edge.node, path, found));
        path.pop();
    }
}
