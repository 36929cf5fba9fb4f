//! Addresses of instances, and the `moved` blocks that change them.

use std::fmt;

use smol_str::{SmolStr, format_smolstr};
use subsoil_config::Target;
use subsoil_syntax::ast::{Expr, ExprKind};

use crate::instance::Key;

/// `module.NAME` or `TYPE.NAME`, and a key.
pub(super) type Step = (SmolStr, Key);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(pub(super) Vec<Step>);

/// The names in an address without their keys, which say what block declares it.
pub(super) type BlockPath = Vec<SmolStr>;

pub(super) fn call_step(name: &str) -> SmolStr {
    format_smolstr!("module.{name}")
}

pub(super) fn block_path(steps: &[Step]) -> BlockPath {
    steps.iter().map(|(name, _)| name.clone()).collect()
}

impl Address {
    pub(super) fn of(target: &Target) -> Self {
        let key = |key: &Option<Expr>| match key.as_ref().map(|key| &key.kind) {
            Some(ExprKind::Number(index)) => index.parse().map_or(Key::AnyIndex, Key::Index),
            Some(ExprKind::String(name)) => Key::Name(name.clone()),
            _ => Key::None,
        };
        let calls = target.calls.iter().map(|(name, index)| (call_step(name), key(index)));
        let resource = target.resource.iter();
        Self(
            calls
                .chain(resource.map(|(each, index)| (each.to_string().into(), key(index))))
                .collect(),
        )
    }

    pub(super) fn block(&self) -> BlockPath {
        block_path(&self.0)
    }

    pub(super) fn last(&self) -> &Step {
        self.0.last().expect("an address has a step")
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.0.iter().map(|(_, key)| key)
    }

    pub fn is_known(&self) -> bool {
        self.keys().all(Key::is_known)
    }

    /// Whether two addresses of one block may be of the same instance.
    pub(super) fn may_equal(&self, other: &Self) -> bool {
        self.keys().zip(other.keys()).all(|(key, other)| key.may_equal(other))
    }

    /// The address that stands for all instances with the same kinds of key.
    pub(super) fn widened(&self) -> Self {
        Self(self.0.iter().map(|(name, key)| (name.clone(), key.widened())).collect())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let steps = self.0.iter().map(|(name, key)| format!("{name}{key}"));
        f.write_str(&Vec::from_iter(steps).join("."))
    }
}

/// A `moved` block. It applies within every instance of its module.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Move {
    pub module: BlockPath,
    pub from: Address,
    pub to: Address,
}

impl Move {
    /// With no key at either end, all instances move and keep their keys.
    pub fn is_whole(&self) -> bool {
        self.from.last().1 == Key::None && self.to.last().1 == Key::None
    }

    /// Where it takes `address`, if it applies.
    pub fn apply(&self, address: &Address) -> Option<Address> {
        let (module, inside) = address.0.split_at_checked(self.module.len())?;
        let (moving, rest) = inside.split_at_checked(self.from.0.len())?;
        let exact = moving.len() - usize::from(self.is_whole());
        let names = module.iter().chain(moving).map(|(name, _)| name);
        let applies = names.eq(self.module.iter().chain(self.from.0.iter().map(|(name, _)| name)))
            && moving[..exact]
                .iter()
                .zip(self.from.keys())
                .all(|((_, key), from)| key.may_equal(from));
        applies.then(|| {
            let mut to = self.to.0.clone();
            if let Some((_, key)) = moving.get(exact) {
                to[self.to.0.len() - 1].1 = key.clone();
            }
            Address([module, &to, rest].concat())
        })
    }

    /// Whether either end is in the block at `path`.
    pub fn mentions(&self, path: &[SmolStr]) -> bool {
        let inside = path.strip_prefix(&self.module[..]);
        inside.is_some_and(|inside| [&self.from, &self.to].iter().any(|end| end.block() == inside))
    }

    /// As in the peers, what is inside a module moves before the module does.
    pub fn precedence(&self) -> (usize, bool) {
        (self.module.len() + self.from.0.len(), !self.is_whole())
    }
}
