//! The shared storage of a collection, with a summary of everything inside it.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::{Marks, Value};
use crate::{Provenance, Type};

pub(super) struct Node<T> {
    pub(super) content: T,
    pub(super) summary: Summary,
    pub(super) provenance: Provenance,
    /// Given for a list, set or map. Worked out on demand for a tuple or object.
    pub(super) ty: OnceLock<Type>,
    hash: OnceLock<u64>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) marks: Marks,
    pub(super) unknown: bool,
    pub(super) early_unknown: bool,
    pub(super) loose: bool,
    pub(super) depth: u16,
    pub(super) weight: u32,
}

/// The entries of a map or object. Dereferences to a slice of them, sorted by key.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Fields(pub(super) Box<[(SmolStr, Value)]>);

impl<T> Node<T> {
    pub(super) fn new(
        content: T,
        mut summary: Summary,
        ty: Option<Type>,
        provenance: Provenance,
    ) -> Arc<Self> {
        // An empty collection still carries its type, which can grow like a value.
        if let Some((weight, depth)) = ty.as_ref().map(Type::size) {
            (summary.weight, summary.depth) =
                (summary.weight.max(weight), summary.depth.max(depth));
        }
        let ty = ty.map_or_else(OnceLock::new, OnceLock::from);
        Arc::new(Self { content, summary, provenance, ty, hash: OnceLock::new() })
    }
}

impl Summary {
    pub(super) fn of<'a>(children: impl Iterator<Item = &'a Value>) -> Self {
        let empty = Self { depth: 1, weight: 1, ..Self::default() };
        children.map(Value::summary).fold(empty, |all, child| Self {
            marks: all.marks | child.marks,
            unknown: all.unknown || child.unknown,
            early_unknown: all.early_unknown || child.early_unknown,
            loose: all.loose || child.loose,
            depth: all.depth.max(child.depth.saturating_add(1)),
            weight: all.weight.saturating_add(child.weight),
        })
    }
}

impl<T: PartialEq> PartialEq for Node<T> {
    fn eq(&self, other: &Self) -> bool {
        self.summary.weight == other.summary.weight
            && self.content == other.content
            && self.ty.get().zip(other.ty.get()).is_none_or(|(a, b)| a == b)
    }
}

impl<T: Eq> Eq for Node<T> {}

impl<T: Hash> Hash for Node<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(
            *self
                .hash
                .get_or_init(|| foldhash::quality::FixedState::default().hash_one(&self.content)),
        );
    }
}

impl Fields {
    pub fn get(&self, key: &str) -> Option<&Value> {
        let index = self.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok()?;
        Some(&self.0[index].1)
    }

    pub fn keys(&self) -> impl Iterator<Item = &SmolStr> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }
}

impl Deref for Fields {
    type Target = [(SmolStr, Value)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
