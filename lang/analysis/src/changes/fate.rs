//! What plan does with each object of the old revision: keep, forget or destroy it.

use foldhash::HashSet;
use subsoil_config::Dialect;

use super::address::{Address, Move, block_path};
use super::snapshot::{Object, Snapshot};
use crate::instance::Key;

pub(super) struct Fates<'a> {
    /// The objects that have no place any more, each with the address that moves left it at.
    pub lost: Vec<(Address, &'a Object)>,
    /// Those that a `removed` block has destroyed.
    pub removed: Vec<(Address, &'a Object)>,
    /// The objects of the new revision that no old one becomes.
    pub fresh: Vec<&'a Object>,
    /// Where the objects that survive end up.
    pub kept: Vec<Address>,
}

impl<'a> Fates<'a> {
    pub fn of(old: &'a Snapshot, new: &'a Snapshot, moves: &[Move]) -> Self {
        let arrivals = Vec::from_iter(
            old.objects.iter().map(|object| follow(implied(&object.address, new, moves), moves)),
        );
        let staying = old.objects.iter().zip(&arrivals);
        let staying = staying.filter(|(object, at)| !object.dormant && object.address == **at);
        let occupied = HashSet::from_iter(staying.map(|(_, at)| at));

        let (mut lost, mut removed, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        let mut claimed = vec![false; new.objects.len()];
        for (object, at) in old.objects.iter().zip(&arrivals) {
            // The peers move nothing onto an object that exists.
            let at = if at.is_known() && occupied.contains(at) { &object.address } else { at };
            let block = at.block();
            let heirs = new.objects_of(&block).filter(|(_, heir)| match object.dormant {
                true => at.widened() == heir.address.widened(),
                false => !heir.dormant && at.may_equal(&heir.address),
            });
            let removal = new.removals.iter().filter(|(path, _)| block.starts_with(path));
            if heirs.map(|(index, _)| claimed[index] = true).count() > 0 {
                kept.push(at.clone());
            } else if let Some((_, destroys)) = removal.max_by_key(|(path, _)| path.len()) {
                removed.extend(destroys.then(|| (at.clone(), object)));
            } else if !new.unread.iter().any(|call| block.starts_with(call)) {
                lost.push((at.clone(), object));
            }
        }
        let fresh = new.objects.iter().zip(claimed).filter(|(_, claimed)| !claimed);
        Self { lost, removed, kept, fresh: fresh.map(|(object, _)| object).collect() }
    }
}

/// Applies each move at most once, so that a cycle ends.
fn follow(mut address: Address, moves: &[Move]) -> Address {
    let mut used = Vec::new();
    loop {
        let unused = moves.iter().enumerate().filter(|(index, _)| !used.contains(index));
        let applicable =
            unused.filter_map(|(index, each)| Some((index, each, each.apply(&address)?)));
        let Some((index, _, to)) = applicable.max_by_key(|(_, each, _)| each.precedence()) else {
            return address;
        };
        used.push(index);
        address = to;
    }
}

/// When a resource gains or loses `count`, its only instance and the first are the same object,
/// unless a `moved` block speaks of it. OpenTofu does the same for module calls.
fn implied(address: &Address, new: &Snapshot, moves: &[Move]) -> Address {
    let mut address = address.clone();
    let last = address.0.len() - 1;
    let first = if new.dialect == Some(Dialect::OpenTofu) { 0 } else { last };
    for depth in first..=last {
        let path = block_path(&address.0[..=depth]);
        let key = &mut address.0[depth].1;
        let implied = match (&*key, new.kind_of_key(&path)) {
            (Key::None, Some(Key::AnyIndex)) => Key::Index(0),
            (Key::Index(0) | Key::AnyIndex, Some(Key::None)) => Key::None,
            _ => continue,
        };
        if !moves.iter().any(|each| each.mentions(&path)) {
            *key = implied;
        }
    }
    address
}
