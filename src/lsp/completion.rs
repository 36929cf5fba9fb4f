//! `textDocument/completion`

use lsp_server::RequestId;
use serde_json::{Value, json};
use subsoil_config::Version;
use subsoil_ide::{Completion, Item, ItemKind, Offer};

use super::jobs::Finished;
use super::text::Range;
use super::{Answer, Server};

impl Server {
    pub(super) fn completion(&self, id: &RequestId, params: &Value) -> Answer {
        self.at(params, |document, offset| {
            let Some(Completion { span, offer }) = document.complete(offset) else {
                return Ok(Value::Null);
            };
            let range = self.range(span);
            let registry = || self.jobs.registry(&self.context, document.tree.options.dialect);
            let finished = move |versions| Finished::Versions(range, versions);
            match offer {
                Offer::Items(items) => return Ok(self.completion_list(range, items)),
                Offer::ModuleVersions(package) => {
                    let registry = registry();
                    self.start(id, move || {
                        finished(registry.module_versions(&package).map(|all| all.to_vec()))
                    });
                }
                Offer::ProviderVersions(provider) => {
                    let registry = registry();
                    self.start(id, move || {
                        let releases = registry
                            .provider_releases(&provider.qualified(registry.default_dialect()));
                        finished(releases.map(|all| all.versions))
                    });
                }
            }
            Ok(Value::Null)
        })
    }

    /// The newest first, and releases before prereleases.
    pub(super) fn version_list(&self, range: Range, mut versions: Vec<Version>) -> Value {
        versions.sort_by(|a, b| (a.is_prerelease(), b).cmp(&(b.is_prerelease(), a)));
        self.completion_list(range, versions.iter().map(|each| Item::new(ItemKind::Version, each)))
    }

    fn completion_list(&self, range: Range, items: impl IntoIterator<Item = Item>) -> Value {
        const SNIPPET: u8 = 2;
        const DEPRECATED: u8 = 1;
        let item = |(index, item): (usize, Item)| {
            let snippet = item.snippet.filter(|_| self.client.snippets);
            let mut out = json!({
                "label": item.label,
                "kind": item_kind(item.kind),
                "sortText": format!("{index:05}"),
                "textEdit": { "range": range, "newText": snippet.as_ref().unwrap_or(&item.label) },
            });
            let optional = [
                ("insertTextFormat", snippet.map(|_| SNIPPET.into())),
                ("detail", item.detail.map(Value::from)),
                ("documentation", item.doc.map(|doc| self.markup(None, Some(&doc)))),
                ("tags", item.deprecated.then(|| json!([DEPRECATED]))),
            ];
            for (name, value) in optional {
                value.into_iter().for_each(|value| out[name] = value);
            }
            out
        };
        let mut list = json!({ "isIncomplete": false });
        list["items"] = items.into_iter().enumerate().map(item).collect();
        list
    }
}

/// The protocol's `CompletionItemKind`.
fn item_kind(kind: ItemKind) -> u8 {
    match kind {
        ItemKind::Function => 3,
        ItemKind::Attribute => 5,
        ItemKind::Reference => 6,
        ItemKind::Type => 7,
        ItemKind::Argument => 10,
        ItemKind::Version => 12,
        ItemKind::Keyword => 14,
        ItemKind::Directory => 19,
        ItemKind::Block => 22,
    }
}
