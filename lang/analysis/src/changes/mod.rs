//! What a change to a configuration does to the objects that it manages, and to its callers.
//!
//! The old revision stands in for the state: it is taken to have been applied.

mod address;
mod fate;
mod interface;
mod renames;
mod snapshot;

use std::path::PathBuf;

use foldhash::HashSet;

pub use self::address::Address;
use self::address::Move;
use self::fate::Fates;
pub use self::interface::InterfaceChange;
pub use self::renames::Rename;
pub use self::snapshot::Snapshot;
use crate::inspect::Branch;

#[derive(Default)]
pub struct Changes {
    /// Those that had `prevent_destroy` come first.
    pub destroyed: Vec<Destroyed>,
    pub renames: Vec<Rename>,
    pub interface: Vec<InterfaceChange>,
    /// The breaking changes of the modules that are called. `validate` says if a call suffers.
    pub below: Vec<InterfaceChange>,
    /// The calls whose source or version has changed, before and after.
    pub calls: Vec<(Branch, Branch)>,
    /// The calls that have changed and whose module could not be read, before or after.
    pub uncompared: Vec<String>,
    /// Whether any file of the user's modules differs.
    edited: bool,
}

pub struct Destroyed {
    /// As plan names it, after any moves.
    pub address: Address,
    /// The file and line that declared it.
    pub place: (PathBuf, usize),
    pub prevent_destroy: bool,
    /// Whether only other inputs than the present ones make it.
    pub dormant: bool,
    /// Whether a `removed` block asks for it.
    pub intended: bool,
    /// Whether the unambiguous renames would save it.
    pub renamed: bool,
}

impl Changes {
    pub fn between(old: &Snapshot, new: &Snapshot) -> Self {
        let proposed = renames::propose(old, new);
        let mut renames = Vec::new();
        for (Move { module, from, to }, unambiguous) in proposed.iter().cloned() {
            let rename =
                Rename { dir: new.modules[&module].module.dir.clone(), from, to, unambiguous };
            if !renames.contains(&rename) {
                renames.push(rename);
            }
        }

        let sure = proposed.into_iter().filter_map(|(each, sure)| sure.then_some(each));
        let after_writing =
            Fates::of(old, new, &Vec::from_iter(new.moves.iter().cloned().chain(sure)));
        let still_lost =
            HashSet::from_iter(after_writing.lost.iter().map(|(_, each)| &each.address));
        let Fates { lost, removed, .. } = Fates::of(old, new, &new.moves);
        let all = lost.into_iter().map(|each| (each, false));
        let all = all.chain(removed.into_iter().map(|each| (each, true)));
        let mut destroyed = Vec::from_iter(all.map(|((address, object), intended)| Destroyed {
            address,
            place: object.place.clone(),
            prevent_destroy: object.prevent_destroy,
            dormant: object.dormant,
            intended,
            renamed: !intended && !still_lost.contains(&object.address),
        }));
        destroyed.sort_by_key(|each| (!each.prevent_destroy, each.intended, each.dormant));

        let (calls, uncompared) = compare_calls(old, new);
        let edited = !own_text(old).eq(own_text(new));
        Self {
            destroyed,
            renames,
            interface: interface::compare(&old.modules[0], &new.modules[0]),
            below: compare_below(old, new),
            calls,
            uncompared,
            edited,
        }
    }

    /// Whether the change destroys something unasked, breaks a caller, or cannot be judged.
    pub fn is_harmful(&self) -> bool {
        self.is_breaking() || !self.uncompared.is_empty()
    }

    fn is_breaking(&self) -> bool {
        self.destroyed.iter().any(|each| !each.intended)
            || self.interface.iter().any(|each| each.breaking)
    }

    /// The part of a semantic version that a release of the change must raise.
    pub fn bump(&self) -> Option<&'static str> {
        if self.is_breaking() || !self.destroyed.is_empty() {
            Some("major")
        } else if !self.interface.is_empty() {
            Some("minor")
        } else {
            (self.edited || !self.calls.is_empty()).then_some("patch")
        }
    }
}

/// A module that several calls share is described once.
fn compare_below(old: &Snapshot, new: &Snapshot) -> Vec<InterfaceChange> {
    let (mut changes, mut seen) = (Vec::new(), HashSet::default());
    for (path, before) in old.modules.iter().skip(1) {
        if let Some(after) = new.modules.get(path)
            && seen.insert((&before.module.dir, &after.module.dir))
        {
            let breaking =
                interface::compare(before, after).into_iter().filter(|each| each.breaking);
            changes.extend(breaking.map(|each| InterfaceChange {
                address: format!("{}.{}", path.join("."), each.address),
                ..each
            }));
        }
    }
    changes
}

fn compare_calls(old: &Snapshot, new: &Snapshot) -> (Vec<(Branch, Branch)>, Vec<String>) {
    let (mut changed, mut uncompared) = (Vec::new(), Vec::new());
    for before in &old.calls {
        let after = new.calls.iter().find(|after| after.address == before.address);
        let is_rewritten = after.is_none_or(|after| {
            (&before.source, &before.constraint) != (&after.source, &after.constraint)
        });
        if is_rewritten && (!before.loaded || after.is_some_and(|after| !after.loaded)) {
            uncompared.push(before.address.clone());
        }
        let after = after.filter(|after| {
            is_rewritten || before.loaded && after.loaded && before.version != after.version
        });
        changed.extend(after.map(|after| (before.clone(), after.clone())));
    }
    (changed, uncompared)
}

/// The lines of the user's modules. Git may have changed their endings on checkout.
fn own_text(snapshot: &Snapshot) -> impl Iterator<Item = &str> {
    let own = snapshot.modules.values().filter(|called| !called.in_package);
    own.flat_map(|called| &called.module.files).flat_map(|file| file.source.text().lines())
}
