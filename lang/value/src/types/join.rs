//! Describes values of which only "one of these" is known. Nothing here converts.

use super::{Attribute, Provenance, Type};

impl Type {
    /// A type that describes every value of `self` and every value of `other`.
    pub fn join(&self, other: &Type) -> Type {
        match (self, other) {
            _ if self == other && self.provenance() == other.provenance() => self.clone(),
            (Self::Object(a), Self::Object(b)) if self.same_layout(other) => {
                let pairs = a.attributes().iter().zip(b.attributes());
                let joined =
                    pairs.map(|(a, b)| Attribute::required(a.name.clone(), a.ty.join(&b.ty)));
                Self::object_from(joined, a.provenance.either(b.provenance))
            }
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::tuple(a.iter().zip(b.iter()).map(|(a, b)| a.join(b)))
            }
            _ => {
                let element = || Self::join_all(self.children().chain(other.children()));
                if self.same_kind(other) && self.uniform_element().is_some() {
                    self.map_children(|_| element())
                } else if self.is_sequence() && other.is_sequence() {
                    Self::seq(element())
                } else if self.is_mapping() && other.is_mapping() {
                    Self::record(element())
                } else {
                    Self::Any
                }
            }
        }
    }

    /// The join of all the types, or `Any` if there are none.
    pub fn join_all<'a>(types: impl IntoIterator<Item = &'a Type>) -> Type {
        let mut types = types.into_iter();
        let first = types.next().cloned().unwrap_or(Self::Any);
        types.fold(first, |joined, ty| joined.join(ty))
    }

    /// A type that describes every element or attribute. `Any` if there is none.
    pub fn element(&self) -> Type {
        Self::join_all(self.children())
    }

    /// Whether a value of this type can equal one of `other`, nulls aside.
    pub fn overlaps(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            _ if self == other => true,
            (Self::Seq(_), other) | (other, Self::Seq(_)) => other.is_sequence(),
            (Self::Record(_), other) | (other, Self::Record(_)) => other.is_mapping(),
            // The element type of a set may be inferred, and then says nothing of an empty one.
            (Self::Set(_), Self::Set(_)) => true,
            (Self::List(a), Self::List(b)) | (Self::Map(a), Self::Map(b)) => a.overlaps(b),
            _ => {
                self.same_layout(other)
                    && self.children().zip(other.children()).all(|(a, b)| a.overlaps(b))
            }
        }
    }

    pub(crate) fn provenance(&self) -> Provenance {
        self.as_object().map(|object| object.provenance).unwrap_or_default()
    }
}

impl Provenance {
    /// The provenance of a shape that two others agree on: a declaration, if there is one.
    pub(crate) fn either(self, other: Self) -> Self {
        if self.declared || (!other.declared && self.origin.is_some()) { self } else { other }
    }
}
