//! Pairs the objects that a change loses with those that it adds, and words the `moved` blocks.

use std::path::PathBuf;

use smol_str::SmolStr;
use subsoil_config::module::Table;

use super::address::{Address, Move, Step, block_path};
use super::fate::Fates;
use super::snapshot::{Argument, Object, Snapshot};
use crate::instance::Key;

/// A `moved` block to add.
#[derive(Debug, Clone, PartialEq)]
pub struct Rename {
    /// The directory of the module that it belongs in.
    pub dir: PathBuf,
    pub from: Address,
    pub to: Address,
    /// Whether nothing else could be meant.
    pub unambiguous: bool,
}

/// What two objects of one type have in common.
#[derive(Clone, Copy, PartialEq)]
enum Trait {
    /// The same block declares them, with another kind of key.
    Block,
    Name,
    Keys,
    Arguments,
    /// The arguments whose values are known. Others are written differently in another module.
    KnownArguments,
}

/// The likenesses that settle a rename if just one lost and one new object share them.
const PROOFS: [&[Trait]; 6] = [
    &[Trait::Name, Trait::Keys, Trait::Arguments],
    &[Trait::Name, Trait::Arguments],
    &[Trait::Keys, Trait::Arguments],
    &[Trait::Arguments],
    &[Trait::Name, Trait::Keys, Trait::KnownArguments],
    &[Trait::Block, Trait::KnownArguments],
];

/// Those that only suggest one, each with whether several such objects are paired in order.
const HINTS: [(&[Trait], bool); 5] = [
    (&[Trait::Block], true),
    (&[Trait::Keys, Trait::Arguments], true),
    (&[Trait::Name, Trait::Keys], false),
    (&[Trait::Name], false),
    (&[Trait::Keys], false),
];

/// The moves that would save lost objects, each with whether it is unambiguous. Those come first.
pub(super) fn propose(old: &Snapshot, new: &Snapshot) -> Vec<(Move, bool)> {
    let (mut moves, mut proposed) = (new.moves.clone(), Vec::<(Move, bool)>::new());
    // One rename can show another, whose arguments refer to the first.
    loop {
        let fates = Fates::of(old, new, &moves);
        let round = Round { new, fates: &fates, proposed: &proposed };
        let proofs = PROOFS.iter().map(|&traits| (traits, false, true));
        let hints = HINTS.iter().map(|&(traits, in_order)| (traits, in_order, false));
        let found = proofs.chain(hints).find_map(|(traits, in_order, is_proof)| {
            let mut found = round.moves(&round.pairs(traits, in_order));
            found.retain(|each| !moves.contains(each));
            (!found.is_empty()).then_some((found, is_proof))
        });
        let Some((found, is_proof)) = found else { return proposed };
        let is_sure = is_proof && proposed.iter().all(|(each, sure)| *sure || !is_writable(each));
        moves.extend_from_slice(&found);
        proposed.extend(found.into_iter().map(|each| {
            let sure = is_sure && is_writable(&each);
            (each, sure)
        }));
    }
}

fn is_writable(each: &Move) -> bool {
    each.from.is_known() && each.to.is_known()
}

struct Round<'a> {
    new: &'a Snapshot,
    fates: &'a Fates<'a>,
    proposed: &'a [(Move, bool)],
}

type Pair<'a> = (&'a Address, &'a Address);

#[derive(Default, PartialEq, Eq, Hash)]
struct Likeness {
    kind: SmolStr,
    dormant: bool,
    names: Vec<SmolStr>,
    keys: Vec<Key>,
    arguments: Vec<(SmolStr, Argument)>,
}

impl<'a> Round<'a> {
    fn pairs(&self, traits: &[Trait], in_order: bool) -> Vec<Pair<'a>> {
        let mut groups = Table::<Likeness, [Vec<&Address>; 2]>::default();
        // Names such as `this` are common, so one alone proves nothing.
        let rests_on_name =
            traits.contains(&Trait::Name) && traits.contains(&Trait::KnownArguments);
        let is_known = |(_, argument): &(SmolStr, Argument)| matches!(argument, Argument::Known(_));
        for (address, object) in &self.fates.lost {
            if rests_on_name && !object.arguments.iter().any(is_known) {
                continue;
            }
            groups.entry(self.likeness(address, object, traits)).or_default()[0].push(address);
        }
        for object in &self.fates.fresh {
            if let Some(group) = groups.get_mut(&self.likeness(&object.address, object, traits)) {
                group[1].push(&object.address);
            }
        }
        let groups = groups
            .into_values()
            .filter(|[lost, fresh]| in_order || lost.len() == 1 && fresh.len() == 1);
        let pairs = groups.flat_map(|[lost, fresh]| lost.into_iter().zip(fresh));
        // One key of a collection in place of another is an ordinary change, and no rename.
        pairs.filter(|(from, to)| from.widened() != to.widened()).collect()
    }

    fn likeness(&self, address: &Address, object: &Object, traits: &[Trait]) -> Likeness {
        let mut likeness =
            Likeness { kind: object.kind.clone(), dormant: object.dormant, ..Likeness::default() };
        let arguments = object.arguments.iter();
        for each in traits {
            match each {
                Trait::Block => likeness.names = address.block(),
                Trait::Name => likeness.names = vec![address.last().0.clone()],
                Trait::Keys => {
                    likeness.keys.extend(address.keys().filter(|key| **key != Key::None).cloned())
                }
                Trait::Arguments => likeness.arguments.extend(
                    arguments
                        .clone()
                        .map(|(name, argument)| (name.clone(), self.renamed(argument))),
                ),
                Trait::KnownArguments => {
                    likeness.arguments.extend(arguments.clone().map(|(name, argument)| {
                        match argument {
                            Argument::Known(_) => (name.clone(), argument.clone()),
                            Argument::Written(_) => (name.clone(), Argument::Written(Vec::new())),
                        }
                    }))
                }
            }
        }
        likeness
    }

    /// An argument as it would be written after the moves known so far.
    fn renamed(&self, argument: &Argument) -> Argument {
        let Argument::Written(words) = argument else { return argument.clone() };
        let moves = self.new.moves.iter().chain(self.proposed.iter().map(|(each, _)| each));
        let rename = |word: &SmolStr| {
            moves.clone().fold(word.clone(), |word, each| {
                let rest = word.strip_prefix(&*each.from.last().0);
                match rest.filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                    Some(rest) => format!("{}{rest}", each.to.last().0).into(),
                    None => word,
                }
            })
        };
        Argument::Written(words.iter().map(rename).collect())
    }

    /// The fewest moves that bring each pair together.
    fn moves(&self, pairs: &[Pair]) -> Vec<Move> {
        let mut moves = Vec::<Move>::new();
        for &(from, to) in pairs {
            if moves.iter().any(|each| each.apply(from).is_some()) {
                continue;
            }
            let shared =
                from.0.iter().rev().zip(to.0.iter().rev()).take_while(|(a, b)| a == b).count();
            let shared = shared.min(from.0.len().min(to.0.len()) - 1);
            let candidates = (0..=shared).rev().flat_map(|cut| {
                let (from, to) = (&from.0[..from.0.len() - cut], &to.0[..to.0.len() - cut]);
                [true, false].into_iter().filter_map(move |whole| self.worded(from, to, whole))
            });
            moves.extend(candidates.into_iter().find(|each| self.is_harmless(each, pairs)));
        }
        moves
    }

    /// The move between two addresses, in the innermost module of the user's that holds both.
    fn worded(&self, from: &[Step], to: &[Step], whole: bool) -> Option<Move> {
        let (mut from, mut to) = (from.to_vec(), to.to_vec());
        if whole {
            let keys = [&mut from, &mut to]
                .map(|end| end.last_mut().map(|(_, key)| std::mem::replace(key, Key::None)));
            // The peers refuse to move what is still declared.
            if keys[0] != keys[1] || self.new.kind_of_key(&block_path(&from)).is_some() {
                return None;
            }
        }
        let common = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let common = common.min(from.len().min(to.len()) - 1);
        let suits = |depth: &usize| {
            let Some(home) = self.new.modules.get(&block_path(&from[..*depth])) else {
                return false;
            };
            // Keys may differ between the instances of a module, and a block in it speaks for all.
            let has_keys =
                from[*depth..].iter().chain(&to[*depth..]).any(|(_, key)| *key != Key::None);
            let is_single = from[..*depth].iter().all(|(_, key)| *key == Key::None)
                && self
                    .new
                    .modules
                    .values()
                    .filter(|other| other.module.dir == home.module.dir)
                    .count()
                    == 1;
            !home.in_package && (!has_keys || is_single)
        };
        let depth = (1..=common).rev().find(suits).unwrap_or(0);
        let each = Move {
            module: block_path(&from[..depth]),
            from: Address(from.split_off(depth)),
            to: Address(to.split_off(depth)),
        };
        (whole || !each.is_whole()).then_some(each)
    }

    /// Whether a move disturbs no object that survives, and contradicts no pair.
    fn is_harmless(&self, each: &Move, pairs: &[Pair]) -> bool {
        let back =
            Move { module: each.module.clone(), from: each.to.clone(), to: each.from.clone() };
        let is_touched = |kept| each.apply(kept).is_some() || back.apply(kept).is_some();
        let agrees = |(from, to): &Pair| {
            // Within a module that moves, a resource may move again.
            let arrives = |at: Address| {
                at == **to || back.apply(to).is_some() && each.from.last().0.starts_with("module.")
            };
            each.apply(from).is_none_or(arrives)
        };
        !self.fates.kept.iter().any(is_touched) && pairs.iter().all(agrees)
    }
}
