//! What is known about a value that is not.

use smol_str::SmolStr;

use super::{Repr, Value, View};
use crate::Type;

/// The longest list of unknown elements that an unknown list of known length turns into.
const LONGEST_EXPANSION: i64 = 1024;

/// An unknown value. Refinements hold if it turns out not to be null.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unknown {
    pub ty: Type,
    /// Certainly still unknown at plan, like a resource's id, rather than merely unknown to us.
    pub at_apply: bool,
    pub not_null: bool,
    /// What a string starts with.
    pub prefix: SmolStr,
    /// The range of a number, or of a collection's length.
    pub bounds: Bounds,
}

/// An inclusive range. `None` leaves that side open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl Unknown {
    pub fn new(ty: Type) -> Self {
        let (prefix, bounds) = Default::default();
        Self { ty, at_apply: false, not_null: false, prefix, bounds }
    }

    /// An unknown that is not null and is computed from `inputs`. It is `at_apply` if they hold an
    /// unknown and all that they hold are.
    pub fn result<'a>(ty: Type, inputs: impl IntoIterator<Item = &'a Value>) -> Self {
        Self { at_apply: Value::all_at_apply(inputs), not_null: true, ..Self::new(ty) }
    }
}

/// Refinements that leave only one possibility give a known value, as in the peers.
impl From<Unknown> for Value {
    fn from(unknown: Unknown) -> Self {
        let exact = unknown.bounds.exact().filter(|_| unknown.not_null);
        let element = |ty: &Type| {
            Value::from(Unknown { at_apply: unknown.at_apply, ..Unknown::new(ty.clone()) })
        };
        let open = unknown.ty.has_any();
        let value = match (&unknown.ty, exact) {
            (Type::Number, Some(number)) => Value::from(number),
            (Type::List(ty), Some(length @ 0..=LONGEST_EXPANSION)) => {
                Value::list((**ty).clone(), vec![element(ty); length as usize])
            }
            (Type::Set(ty), Some(length @ 0..=1)) => {
                Value::set((**ty).clone(), vec![element(ty); length as usize])
            }
            (Type::Map(ty), Some(0)) => Value::map((**ty).clone(), None::<(SmolStr, Value)>),
            _ => Value::of(Repr::Unknown(unknown.into())),
        };
        value.loosen(open)
    }
}

impl Bounds {
    pub fn between(min: usize, max: usize) -> Self {
        Self { min: Some(min as i64), max: Some(max as i64) }
    }

    pub(crate) fn exact(self) -> Option<i64> {
        self.min.filter(|_| self.min == self.max)
    }

    /// The smallest range that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self {
            min: self.min.zip(other.min).map(|(a, b)| a.min(b)),
            max: self.max.zip(other.max).map(|(a, b)| a.max(b)),
        }
    }

    /// Whether everything in this range is less than everything in `other`.
    pub(crate) fn is_below(self, other: Self) -> bool {
        self.max.zip(other.min).is_some_and(|(max, min)| max < min)
    }
}

impl Value {
    /// Whether the values hold at least one unknown, and every one of them is `at_apply`.
    pub fn all_at_apply<'a>(values: impl IntoIterator<Item = &'a Value>) -> bool {
        let mut unknowns = values.into_iter().filter(|value| !value.is_wholly_known()).peekable();
        unknowns.peek().is_some() && unknowns.all(|value| !value.has_early_unknown())
    }

    /// Whether the elements can be gone through one by one. The order and number of a set's depend
    /// on all of them, but plan takes those that it cannot know as they are.
    pub fn has_known_entries(&self) -> bool {
        match self.view() {
            View::Set(items) => items.len() == 1 || !self.has_early_unknown(),
            _ => self.is_known(),
        }
    }

    /// Whether the value is certainly not null.
    pub fn is_not_null(&self) -> bool {
        self.as_unknown().map_or(!self.is_null(), |unknown| unknown.not_null)
    }

    /// The range of a number, or of the number of elements or attributes.
    pub fn bounds(&self) -> Bounds {
        let exactly = |length| Bounds::between(length, length);
        match self.view() {
            View::Number(number) => {
                let whole = |upward| number.to_whole(upward).ok()?.to_i64();
                Bounds { min: whole(false), max: whole(true) }
            }
            // Unknown elements of a set may turn out to be equal.
            View::Set(items) if !self.is_wholly_known() => Bounds::between(1, items.len()),
            View::List(items) | View::Set(items) | View::Tuple(items) => exactly(items.len()),
            View::Map(fields) | View::Object(fields) => exactly(fields.len()),
            View::Unknown(unknown) => match &unknown.ty {
                Type::Tuple(tuple) => exactly(tuple.len()),
                Type::Object(object) => exactly(object.attributes().len()),
                Type::Any | Type::Bool | Type::String => Bounds::default(),
                Type::Number => unknown.bounds,
                _ => Bounds { min: unknown.bounds.min.or(Some(0)), ..unknown.bounds },
            },
            View::Null | View::Bool(_) | View::String(_) => Bounds::default(),
        }
    }

    /// Changes what is known of an unknown value. Any other is left as it is.
    pub fn refine(self, change: impl FnOnce(&mut Unknown)) -> Self {
        let Some(unknown) = self.as_unknown() else { return self };
        let mut unknown = unknown.clone();
        change(&mut unknown);
        Self::from(unknown).with_marks(self.marks).loosen(self.loose)
    }

    /// An unknown part of this unknown value, with its marks and its `at_apply`.
    pub fn unknown_part(&self, ty: Type) -> Self {
        let unknown = Unknown { at_apply: Self::all_at_apply([self]), ..Unknown::new(ty) };
        Self::from(unknown).with_marks(self.marks).loosen(self.is_loose())
    }
}
