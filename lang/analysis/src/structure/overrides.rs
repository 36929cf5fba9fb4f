//! What the peers ask of a block before and while an override file changes it.

use subsoil_config::shape::missing_argument;
use subsoil_syntax::Diagnostic;

use super::Reader;
use crate::codes::NOT_CONSTANT;

impl Reader<'_> {
    pub(super) fn check_overrides(&mut self) {
        let (changes, bases): (Vec<_>, Vec<_>) =
            self.module.files.iter().partition(|file| file.is_override());
        if changes.is_empty() {
            return;
        }
        // A default that no longer fits the type is blamed on the block that changed the type.
        for change in changes.iter().flat_map(|file| file.body.blocks_of("variable")) {
            let merged =
                change.labels.first().and_then(|name| self.module.variables.get(&name.text));
            let Some(default) = merged.and_then(|variable| variable.argument("default")) else {
                continue;
            };
            let is_mismatch = |each: &&mut Diagnostic| {
                each.span == Some(default.span) && each.code != NOT_CONSTANT
            };
            if let Some(mismatch) = self.out.diagnostics.iter_mut().find(is_mismatch) {
                *mismatch =
                    mismatch.clone().at(change.header).with_label(default.span, "the default");
            }
        }
        // A required argument must be in the original block, even if an override sets it.
        for (resource, schema) in self.module.resources.values().zip(&self.out.schemas) {
            let mut blocks = bases.iter().flat_map(|file| &file.body.blocks);
            let Some((base, schema)) =
                blocks.find(|base| base.header == resource.block.header).zip(schema.as_ref())
            else {
                continue;
            };
            let overridden = schema.attributes.iter().filter(|each| {
                each.required && resource.block.body.attribute(&each.name).is_some()
            });
            let missing = overridden
                .filter_map(|each| missing_argument(&base.body, base.header, &each.name, |_| true));
            self.out.diagnostics.extend(
                missing.map(|missing| missing.with_detail("An override file cannot supply it.")),
            );
        }
    }
}
