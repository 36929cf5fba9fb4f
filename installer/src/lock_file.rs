//! `.subsoil.lock.hcl`: what each of a root's remote calls resolved to.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use subsoil_analysis::RemoteCall;
use subsoil_config::files::{self, Files};
use subsoil_config::{ModuleSource, Version};
use subsoil_syntax::ast::Block;
use subsoil_syntax::lexer::escape_templates;
use subsoil_syntax::{Diagnostic, SourceFile, Sources, Span};

use crate::{codes, contents, query};

pub const MODULE_LOCK_FILE: &str = ".subsoil.lock.hcl";
const FORMAT: &str = "1";

/// All that it takes to get the same package again, and to know it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pin {
    /// For a registry address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Where in the package the registry said that the module is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subdir: Option<String>,
    /// Missing for what a peer installed, which may since have been edited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

impl Pin {
    pub fn version(&self) -> Option<Version> {
        self.version.as_ref()?.parse().ok()
    }

    /// Whether `other` agrees with all that this says.
    pub fn admits(&self, other: &Self) -> bool {
        let agrees = |(ours, theirs): (&Option<String>, _)| ours.is_none() || ours == theirs;
        self.fields()
            .map(|(_, ours)| ours)
            .zip(other.fields().map(|(_, theirs)| theirs))
            .all(agrees)
    }

    fn fields(&self) -> impl Iterator<Item = (&'static str, &Option<String>)> {
        let Self { version, commit, subdir, hash } = self;
        [("version", version), ("commit", commit), ("subdir", subdir), ("hash", hash)].into_iter()
    }
}

/// A remote call, or with an empty pin a local one that leads to some.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub source: String,
    pub pin: Pin,
}

impl Entry {
    pub fn new(source: &ModuleSource, pin: Pin) -> Self {
        Self { source: without_secrets(source), pin }
    }

    pub fn is_from(&self, source: &ModuleSource) -> bool {
        self.source == without_secrets(source)
    }
}

pub(crate) fn without_secrets(source: &ModuleSource) -> String {
    match source {
        ModuleSource::Remote(source) => query::publishable(&source.to_string()),
        other => other.to_string(),
    }
}

/// The entries, by the key of their call.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct LockFile(pub BTreeMap<String, Entry>);

/// A mistake in the file: where it is, and a sentence.
type Mistake = (Span, String);

impl LockFile {
    /// A root without the file has an empty one.
    pub fn read(root: &Path, sources: &Sources) -> Result<Self, Diagnostic> {
        Self::read_within(&files::Disk, root, sources)
    }

    pub fn read_within(
        files: &dyn Files,
        root: &Path,
        sources: &Sources,
    ) -> Result<Self, Diagnostic> {
        let path = files::join(root, MODULE_LOCK_FILE);
        let invalid = |detail: String| {
            Diagnostic::error(codes::INVALID_MODULE_LOCK, format!("Invalid {}", path.display()))
                .with_detail(detail)
                .with_help(
                    "Repair it or restore it from version control. Or delete it and run `subsoil \
                     get` to lock what is installed, or run `subsoil get -update` to choose anew.",
                )
        };
        let file = match files.read(&path) {
            Ok(bytes) => sources.add(&path, bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => return Err(invalid(format!("It cannot be read: {error}."))),
        };
        Self::parse(&file).map_err(|(span, reason)| {
            let line = 1 + file.text()[..span.range().start].matches('\n').count();
            invalid(format!("Line {line}: {reason}")).at(span)
        })
    }

    fn parse(file: &SourceFile) -> Result<Self, Mistake> {
        const MARKER: &str = "<<<<<<<";
        if let Some(start) = file.text().find(MARKER) {
            let reason = "A merge conflict is unresolved. Keep the entries of either side.";
            return Err((file.span(start..start + MARKER.len()), reason.to_owned()));
        }
        let (parsed, top) = (subsoil_syntax::parse(file), file.span(0..0));
        if let Some(mistake) = parsed.diagnostics.iter().find(|found| found.is_error()) {
            return Err((mistake.span.unwrap_or(top), format!("{}.", mistake.summary)));
        }
        let format = parsed.tree.value("format").ok_or((top, "`format` is missing.".to_owned()))?;
        if file.slice(format.span) != FORMAT {
            let reason = format!("This subsoil reads only format {FORMAT}. Try a newer one.");
            return Err((format.span, reason));
        }
        let mut entries = BTreeMap::new();
        for block in &parsed.tree.blocks {
            let ([key], "module") = (&block.labels[..], &*block.kind.text) else {
                return Err((block.header, "An entry begins with `module \"NAME\"`.".to_owned()));
            };
            if entries.insert(key.to_string(), read_entry(block)?).is_some() {
                return Err((block.header, "This call has two entries. Keep one.".to_owned()));
            }
        }
        Ok(Self(entries))
    }

    /// The pin of `call`, unless its source has changed or its constraint rules the version out.
    pub fn pin(&self, call: &RemoteCall) -> Option<&Pin> {
        let pin = &self.0.get(&call.key).filter(|entry| entry.is_from(&call.source))?.pin;
        match &call.source {
            ModuleSource::Registry(_) => {
                let version = pin.version()?;
                call.version.as_ref().is_none_or(|wanted| wanted.allows(&version)).then_some(pin)
            }
            _ => Some(pin),
        }
    }

    pub fn render(&self) -> String {
        let mut text = format!(
            "# Written by `subsoil get` and `subsoil init`. Keep it in version control.\n\
             format = {FORMAT}\n"
        );
        for (key, Entry { source, pin }) in &self.0 {
            let pinned = pin.fields().filter_map(|(name, value)| Some((name, value.as_ref()?)));
            let fields = Vec::from_iter([("source", source)].into_iter().chain(pinned));
            let width = fields.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
            text += &format!("\nmodule {} {{\n", quoted(key));
            for (name, value) in fields {
                text += &format!("  {name:width$} = {}\n", quoted(value));
            }
            text += "}\n";
        }
        text
    }
}

fn quoted(text: &str) -> String {
    escape_templates(&serde_json::Value::from(text).to_string())
}

fn read_entry(block: &Block) -> Result<Entry, Mistake> {
    let (mut source, mut pin) = (None, Pin::default());
    for attribute in &block.body.attributes {
        let (name, text) = (&*attribute.name.text, attribute.value.as_str().unwrap_or_default());
        let (field, is_valid) = match name {
            "source" => (&mut source, !text.is_empty()),
            "version" => (&mut pin.version, text.parse::<Version>().is_ok()),
            "commit" => (&mut pin.commit, text.len() == 40 && hex::decode(text).is_ok()),
            "subdir" => (&mut pin.subdir, !text.is_empty()),
            "hash" => (&mut pin.hash, contents::is_hash(text)),
            _ => return Err((attribute.name.span, format!("An entry has no `{name}`."))),
        };
        if !is_valid {
            return Err((attribute.value.span, format!("This is not a {name}.")));
        }
        *field = Some(text.to_owned());
    }
    let source = source.ok_or((block.header, "This entry has no source.".to_owned()))?;
    Ok(Entry { source, pin })
}
