//! Types, which double as type constraints.

mod display;
mod join;

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use subsoil_syntax::Span;

use crate::Value;

/// A type. Cloning, comparing and hashing are cheap, however large it is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// In a constraint or an unknown value, any type. Also the type of the literal `null`.
    Any,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<TupleType>),
    Object(Arc<ObjectType>),
    /// Inferred: a tuple or list of unknown length whose elements, if any, have this type.
    Seq(Arc<Type>),
    /// Inferred: an object or map of unknown keys whose values, if any, have this type.
    Record(Arc<Type>),
}

/// The element types of a tuple. Dereferences to a slice of them.
pub struct TupleType {
    elements: Box<[Type]>,
    facts: Facts,
}

pub struct ObjectType {
    attributes: Box<[Attribute]>,
    pub provenance: Provenance,
    facts: Facts,
    without_optionals: OnceLock<Type>,
}

/// Where an object's shape came from. Equality of types and values ignores it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Provenance {
    pub origin: Option<Span>,
    /// Whether a variable's type, a provider schema or a module's outputs gave the shape.
    pub declared: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: SmolStr,
    pub ty: Type,
    pub optional: bool,
    /// What an omitted or null optional attribute becomes.
    pub default: Option<Value>,
}

/// What would otherwise take a walk over the whole type, which may share its parts many times.
#[derive(Clone, Copy, Default)]
struct Facts {
    any: bool,
    inferred: bool,
    optional: bool,
    depth: u16,
    weight: u32,
    hash: u64,
}

impl Type {
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    pub fn seq(element: Type) -> Self {
        Self::Seq(Arc::new(element))
    }

    pub fn record(element: Type) -> Self {
        Self::Record(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Self {
        let elements: Box<[Type]> = elements.into_iter().collect();
        let facts = Facts::of(elements.iter(), &elements);
        Self::Tuple(Arc::new(TupleType { elements, facts }))
    }

    /// An object type with required attributes and no provenance.
    pub fn object<K: Into<SmolStr>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Self {
        let attributes = attributes.into_iter().map(|(name, ty)| Attribute::required(name, ty));
        Self::object_from(attributes, Provenance::default())
    }

    /// An object type. Of attributes with the same name, the last wins.
    pub fn object_from(
        attributes: impl IntoIterator<Item = Attribute>,
        provenance: Provenance,
    ) -> Self {
        let attributes = sorted_by_name(attributes, |attribute| &attribute.name);
        let mut facts = Facts::of(attributes.iter().map(|attribute| &attribute.ty), &attributes);
        facts.optional |= attributes.iter().any(|attribute| attribute.optional);
        if provenance.declared {
            // Provider schemas are huge, but no expression makes them grow.
            facts.weight = 1;
        }
        let without_optionals = OnceLock::new();
        Self::Object(Arc::new(ObjectType { attributes, provenance, facts, without_optionals }))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// Whether this is a list, a tuple or a `Seq`.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Tuple(_) | Self::Seq(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Set(_))
    }

    /// Whether this is a map, an object or a `Record`.
    pub fn is_mapping(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_) | Self::Record(_))
    }

    /// Whether `Any`, `Seq` or `Record` occurs anywhere inside.
    pub fn has_any(&self) -> bool {
        self.facts().any
    }

    /// Whether an optional attribute occurs anywhere inside.
    pub fn has_optional(&self) -> bool {
        self.facts().optional
    }

    /// Whether `Seq` or `Record` occurs anywhere inside.
    pub fn has_inferred(&self) -> bool {
        self.facts().inferred
    }

    pub fn as_object(&self) -> Option<&ObjectType> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The type of the values that conversion to this constraint gives.
    pub fn without_optionals(&self) -> Type {
        match self {
            _ if !self.facts().optional => self.clone(),
            Self::Object(object) => {
                let strip = || object.map_types(|attribute| attribute.ty.without_optionals());
                object.without_optionals.get_or_init(strip).clone()
            }
            _ => self.map_children(Self::without_optionals),
        }
    }

    /// The types directly inside this one.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Type> {
        let (elements, attributes): (&[Type], &[Attribute]) = match self {
            Self::Tuple(tuple) => (tuple, &[]),
            Self::Object(object) => (&[], object.attributes()),
            _ => (self.uniform_element().map_or(&[], std::slice::from_ref), &[]),
        };
        elements.iter().chain(attributes.iter().map(|attribute| &attribute.ty))
    }

    /// The same kind of type, around other children.
    pub(crate) fn map_children(&self, mut change: impl FnMut(&Type) -> Type) -> Type {
        match self {
            Self::Any | Self::Bool | Self::Number | Self::String => self.clone(),
            Self::List(element) => Self::list(change(element)),
            Self::Set(element) => Self::set(change(element)),
            Self::Map(element) => Self::map(change(element)),
            Self::Seq(element) => Self::seq(change(element)),
            Self::Record(element) => Self::record(change(element)),
            Self::Tuple(tuple) => Self::tuple(tuple.iter().map(change)),
            Self::Object(object) => object.map_types(|attribute| change(&attribute.ty)),
        }
    }

    /// The element type of a list, set, map, `Seq` or `Record`.
    pub(crate) fn uniform_element(&self) -> Option<&Type> {
        match self {
            Self::List(element)
            | Self::Set(element)
            | Self::Map(element)
            | Self::Seq(element)
            | Self::Record(element) => Some(element),
            _ => None,
        }
    }

    /// Whether both are tuples of one length, or objects with the same attribute names.
    pub(crate) fn same_layout(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Tuple(a), Self::Tuple(b)) => a.len() == b.len(),
            (Self::Object(a), Self::Object(b)) => a.names().eq(b.names()),
            _ => false,
        }
    }

    pub(crate) fn same_kind(&self, other: &Type) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub(crate) fn size(&self) -> (u32, u16) {
        let facts = self.facts();
        (facts.weight, facts.depth)
    }

    fn facts(&self) -> Facts {
        match self {
            Self::Tuple(tuple) => tuple.facts,
            Self::Object(object) => object.facts,
            Self::Any | Self::Bool | Self::Number | Self::String => {
                Facts { any: matches!(self, Self::Any), weight: 1, ..Facts::default() }
            }
            Self::List(element) | Self::Set(element) | Self::Map(element) => {
                Facts::default().holding(element)
            }
            Self::Seq(element) | Self::Record(element) => {
                Facts { any: true, inferred: true, ..Facts::default() }.holding(element)
            }
        }
    }
}

impl Facts {
    fn of<'a>(children: impl Iterator<Item = &'a Type>, content: &impl Hash) -> Self {
        let hash = foldhash::quality::FixedState::default().hash_one(content);
        let empty = Self { hash, weight: 1, depth: 1, ..Self::default() };
        children.fold(empty, Self::holding)
    }

    fn holding(self, child: &Type) -> Self {
        let child = child.facts();
        Self {
            any: self.any || child.any,
            inferred: self.inferred || child.inferred,
            optional: self.optional || child.optional,
            depth: self.depth.max(child.depth.saturating_add(1)),
            weight: self.weight.saturating_add(child.weight),
            hash: self.hash,
        }
    }
}

impl Attribute {
    pub fn required(name: impl Into<SmolStr>, ty: Type) -> Self {
        Self { name: name.into(), ty, optional: false, default: None }
    }

    pub fn optional(name: impl Into<SmolStr>, ty: Type, default: Option<Value>) -> Self {
        Self { name: name.into(), ty, optional: true, default }
    }
}

impl ObjectType {
    /// The attributes, sorted by name.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub fn names(&self) -> impl Iterator<Item = &SmolStr> {
        self.attributes.iter().map(|attribute| &attribute.name)
    }

    pub fn get(&self, name: &str) -> Option<&Attribute> {
        let found = self.attributes.binary_search_by(|attribute| attribute.name.as_str().cmp(name));
        found.ok().map(|index| &self.attributes[index])
    }

    /// The same names and provenance with other types, all required.
    fn map_types(&self, mut change: impl FnMut(&Attribute) -> Type) -> Type {
        let attributes = self.attributes.iter();
        let attributes = attributes.map(|old| Attribute::required(old.name.clone(), change(old)));
        Type::object_from(attributes, self.provenance)
    }
}

/// Sorts by name. Of items with the same name, the last is kept.
pub(crate) fn sorted_by_name<T>(
    items: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> &SmolStr,
) -> Box<[T]> {
    let mut items: Vec<T> = items.into_iter().collect();
    if !items.is_sorted_by(|a, b| name(a) < name(b)) {
        items.reverse();
        items.sort_by(|a, b| name(a).cmp(name(b)));
        items.dedup_by(|a, b| name(a) == name(b));
    }
    items.into()
}

impl Deref for TupleType {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        &self.elements
    }
}

// `Arc` compares pointers first for an `Eq` type, and the hash settles most of the rest.
macro_rules! compare_by_content {
    ($node:ty, $content:ident) => {
        impl PartialEq for $node {
            fn eq(&self, other: &Self) -> bool {
                self.facts.hash == other.facts.hash && self.$content == other.$content
            }
        }

        impl Eq for $node {}

        impl Hash for $node {
            fn hash<H: Hasher>(&self, state: &mut H) {
                state.write_u64(self.facts.hash);
            }
        }
    };
}

compare_by_content!(TupleType, elements);
compare_by_content!(ObjectType, attributes);
