//! `.terraform.lock.hcl`, read and written as the peers do.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use subsoil_config::{Dialect, ProviderAddress, Version};
use subsoil_syntax::ast::{Block, Expr, ExprKind};
use subsoil_syntax::{Diagnostic, Sources, Span};

use super::codes;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// The selected providers, by addresses that have a host.
#[derive(Debug, Clone, Default)]
pub(super) struct LockFile(pub BTreeMap<ProviderAddress, Locked>);

#[derive(Debug, Clone)]
pub(super) struct Locked {
    pub version: Version,
    /// For people only.
    pub constraints: String,
    /// Those of all platforms. A package must have one of them.
    pub hashes: BTreeSet<String>,
    pub span: Option<Span>,
}

impl Locked {
    /// Whether a package with these hashes may be used. An entry without any takes every package.
    pub fn admits<'a>(&self, hashes: impl IntoIterator<Item = &'a String>) -> bool {
        self.hashes.is_empty() || hashes.into_iter().any(|hash| self.hashes.contains(hash))
    }
}

impl LockFile {
    /// A root without the file has an empty one.
    pub fn read(root: &Path, sources: &Sources) -> Result<Self, Diagnostic> {
        let path = if root == "." { LOCK_FILE.into() } else { root.join(LOCK_FILE) };
        let file = match fs_err::read(&path) {
            Ok(bytes) => sources.add(path, bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => return Err(invalid(None, format!("It cannot be read: {error}."))),
        };
        if let Some(start) = file.text().find("<<<<<<<") {
            let marker = file.span(start..start + "<<<<<<<".len());
            return Err(invalid(marker, "It has an unresolved merge conflict."));
        }
        let parsed = subsoil_syntax::parse(&file);
        if let Some(mistake) = parsed.diagnostics.iter().find(|found| found.is_error()) {
            return Err(invalid(mistake.span, format!("{}.", mistake.summary)));
        }
        let mut providers = BTreeMap::new();
        for block in parsed.tree.blocks_of("provider") {
            let (address, locked) = read_entry(block)?;
            if providers.insert(address, locked).is_some() {
                return Err(invalid(block.header, "This provider has two entries."));
            }
        }
        Ok(Self(providers))
    }

    /// Like the peers, subsoil does not rewrite the file when only constraints have changed.
    pub fn selects_same(&self, other: &Self) -> bool {
        let same = |(a, b): (&Locked, &Locked)| a.version == b.version && a.hashes == b.hashes;
        self.0.keys().eq(other.0.keys()) && self.0.values().zip(other.0.values()).all(same)
    }

    /// The bytes that the dialect's own `init` writes.
    pub fn render(&self, dialect: Dialect) -> String {
        let mut text = format!(
            "# This file is maintained automatically by \"{} init\".\n\
             # Manual edits may be lost in future updates.\n",
            dialect.program()
        );
        for (address, Locked { version, constraints, hashes, .. }) in &self.0 {
            text += &format!("\nprovider \"{address}\" {{\n");
            text += &match constraints.as_str() {
                "" => format!("  version = \"{version}\"\n"),
                _ => format!("  version     = \"{version}\"\n  constraints = {constraints:?}\n"),
            };
            if !hashes.is_empty() {
                let lines: String = hashes.iter().map(|hash| format!("    {hash:?},\n")).collect();
                text += &format!("  hashes = [\n{lines}  ]\n");
            }
            text += "}\n";
        }
        text
    }
}

fn read_entry(block: &Block) -> Result<(ProviderAddress, Locked), Diagnostic> {
    let address = match &block.labels[..] {
        [label] => label.parse::<ProviderAddress>().ok().filter(|address| address.host.is_some()),
        _ => None,
    };
    let address = address
        .ok_or_else(|| invalid(block.header, "The label must be \"HOST/NAMESPACE/TYPE\"."))?;
    let text = |expr: &Expr| {
        expr.as_str().map(str::to_owned).ok_or_else(|| invalid(expr.span, "This must be a string."))
    };
    let written = block.body.value("version");
    let written = written.ok_or_else(|| invalid(block.header, "This entry has no version."))?;
    let version = text(written)?.parse::<Version>().map_err(|e| invalid(written.span, e.reason))?;
    let constraints = block.body.value("constraints").map(text).transpose()?.unwrap_or_default();
    let hashes = match block.body.value("hashes") {
        None => BTreeSet::new(),
        Some(Expr { kind: ExprKind::Tuple(items), .. }) => {
            items.iter().map(text).collect::<Result<_, _>>()?
        }
        Some(other) => return Err(invalid(other.span, "This must be a list of hashes.")),
    };
    Ok((address, Locked { version, constraints, hashes, span: Some(written.span) }))
}

fn invalid(span: impl Into<Option<Span>>, detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::INVALID_LOCK_FILE, format!("Invalid {LOCK_FILE}"))
        .at(span)
        .with_detail(detail)
        .with_help("Repair or restore it, or delete it and run `subsoil init` to choose anew.")
}
