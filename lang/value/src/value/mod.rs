//! Values: known, null or unknown, and marked or not at any depth.

mod marks;
mod node;
mod set;
mod unknown;

use std::sync::Arc;

use smol_str::SmolStr;
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub use self::marks::Marks;
pub use self::node::Fields;
use self::node::{Node, Summary};
pub use self::unknown::{Bounds, Unknown};
use crate::limits::BYTES_PER_WEIGHT;
use crate::types::sorted_by_name;
use crate::{Attribute, Number, Provenance, Type};

/// A value. Cloning it is cheap. `==` is structural identity; see [`equals`](crate::equals) for the
/// language's equality.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    repr: Repr,
    marks: Marks,
    /// See [`Value::is_loose`].
    loose: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Null(Type),
    Unknown(Arc<Unknown>),
    Bool(bool),
    Number(Number),
    String(SmolStr),
    List(Items),
    Set(Items),
    Tuple(Items),
    Map(Arc<Node<Fields>>),
    Object(Arc<Node<Fields>>),
}

type Items = Arc<Node<Box<[Value]>>>;

/// The top of a value, to match on. It says nothing of the value's own marks.
#[derive(Debug, Clone, Copy)]
pub enum View<'a> {
    Null,
    Unknown(&'a Unknown),
    Bool(bool),
    Number(&'a Number),
    String(&'a SmolStr),
    List(&'a [Value]),
    Set(&'a [Value]),
    Tuple(&'a [Value]),
    Map(&'a Fields),
    Object(&'a Fields),
}

impl Value {
    /// The literal `null`.
    pub const NULL: Self = Self::of(Repr::Null(Type::Any));

    const fn of(repr: Repr) -> Self {
        Self { repr, marks: Marks::NONE, loose: false }
    }

    pub fn null(ty: Type) -> Self {
        let inferred = ty.has_inferred();
        Self::of(Repr::Null(ty)).loosen(inferred)
    }

    /// An unknown that may be null and is not `at_apply`. Build an [`Unknown`] for any other.
    pub fn unknown(ty: Type) -> Self {
        Unknown::new(ty).into()
    }

    /// An unknown of any type.
    pub fn any() -> Self {
        Self::unknown(Type::Any)
    }

    /// A string, normalised to NFC.
    pub fn string(text: impl Into<SmolStr>) -> Self {
        Self::of(Repr::String(normalize(text.into())))
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::of(Repr::Tuple(items_node(items, None)))
    }

    /// A list of items that already have the type `element`.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::of(Repr::List(items_node(items, Some(Type::list(element)))))
    }

    /// A set of items that already have the type `element`. Their marks move to the set.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        let mut marks = Marks::NONE;
        let items = items.into_iter().map(|item| {
            marks |= item.deep_marks();
            item.unmarked_deep()
        });
        let items = set::arrange(items.collect());
        Self::of(Repr::Set(items_node(items, Some(Type::set(element))))).with_marks(marks)
    }

    /// A map of values that already have the type `element`. Of equal keys, the last wins.
    pub fn map<K: Into<SmolStr>>(
        element: Type,
        entries: impl IntoIterator<Item = (K, Value)>,
    ) -> Self {
        Self::of(Repr::Map(fields_node(entries, Some(Type::map(element)), Provenance::default())))
    }

    /// An object. Of equal keys, the last wins.
    pub fn object<K: Into<SmolStr>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::object_from(entries, Provenance::default())
    }

    pub fn object_from<K: Into<SmolStr>>(
        entries: impl IntoIterator<Item = (K, Value)>,
        provenance: Provenance,
    ) -> Self {
        Self::of(Repr::Object(fields_node(entries, None, provenance)))
    }

    pub fn view(&self) -> View<'_> {
        match &self.repr {
            Repr::Null(_) => View::Null,
            Repr::Unknown(unknown) => View::Unknown(unknown),
            Repr::Bool(truth) => View::Bool(*truth),
            Repr::Number(number) => View::Number(number),
            Repr::String(text) => View::String(text),
            Repr::List(node) => View::List(&node.content),
            Repr::Set(node) => View::Set(&node.content),
            Repr::Tuple(node) => View::Tuple(&node.content),
            Repr::Map(node) => View::Map(&node.content),
            Repr::Object(node) => View::Object(&node.content),
        }
    }

    pub fn ty(&self) -> Type {
        match &self.repr {
            Repr::Null(ty) => ty.clone(),
            Repr::Unknown(unknown) => unknown.ty.clone(),
            Repr::Bool(_) => Type::Bool,
            Repr::Number(_) => Type::Number,
            Repr::String(_) => Type::String,
            Repr::List(node) | Repr::Set(node) | Repr::Tuple(node) => {
                node.ty.get_or_init(|| Type::tuple(node.content.iter().map(Self::ty))).clone()
            }
            Repr::Map(node) | Repr::Object(node) => {
                let fields = node.content.iter();
                let attributes =
                    fields.map(|(key, value)| Attribute::required(key.clone(), value.ty()));
                node.ty.get_or_init(|| Type::object_from(attributes, node.provenance)).clone()
            }
        }
    }

    /// Where the shape of an object, known or not, came from.
    pub fn provenance(&self) -> Provenance {
        match &self.repr {
            Repr::Object(node) => node.provenance,
            Repr::Null(ty) => ty.provenance(),
            Repr::Unknown(unknown) => unknown.ty.provenance(),
            _ => Provenance::default(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.repr, Repr::Null(_))
    }

    /// Whether the top of the value is known. It may still hold unknowns.
    pub fn is_known(&self) -> bool {
        !matches!(self.repr, Repr::Unknown(_))
    }

    pub fn is_wholly_known(&self) -> bool {
        !self.summary().unknown
    }

    /// Whether the value is or holds an unknown that is not `at_apply`, which plan may know.
    pub fn has_early_unknown(&self) -> bool {
        self.summary().early_unknown
    }

    /// Whether the type only approximates the real one, here or deeper. `Any` then stands for any
    /// type rather than for the type of `null`, and a set's element type holds only if it has
    /// elements.
    pub fn is_loose(&self) -> bool {
        self.summary().loose
    }

    /// Declares, if `loose`, that the type only approximates the real one.
    pub fn loosen(mut self, loose: bool) -> Self {
        self.loose |= loose && !self.summary().loose && !self.ty().is_primitive();
        self
    }

    /// The size that the value would have if nothing in it were shared.
    pub fn weight(&self) -> usize {
        self.summary().weight as usize
    }

    pub fn depth(&self) -> usize {
        self.summary().depth.into()
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let View::Unknown(unknown) = self.view() { Some(unknown) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let View::Bool(truth) = self.view() { Some(truth) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let View::Number(number) = self.view() { Some(number) } else { None }
    }

    pub fn as_str(&self) -> Option<&SmolStr> {
        if let View::String(text) = self.view() { Some(text) } else { None }
    }

    /// The elements of a known list, set or tuple.
    pub fn as_items(&self) -> Option<&[Value]> {
        match self.view() {
            View::List(items) | View::Set(items) | View::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a known map or object.
    pub fn as_fields(&self) -> Option<&Fields> {
        match self.view() {
            View::Map(fields) | View::Object(fields) => Some(fields),
            _ => None,
        }
    }

    /// The values directly inside a known collection, without its marks.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let fields = self.as_fields().into_iter().flat_map(Fields::values);
        self.as_items().unwrap_or_default().iter().chain(fields)
    }

    /// The same collection around other children, which must have the same types.
    pub fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Self {
        let Some(fields) = self.as_fields() else {
            return self.with_items(self.children().map(change));
        };
        let entries = fields.iter().map(|(key, value)| (key.clone(), change(value)));
        let changed = match self.view() {
            View::Map(_) => Self::map(self.ty().element(), entries),
            _ => Self::object_from(entries, self.provenance()),
        };
        changed.with_marks(self.marks).loosen(self.loose)
    }

    /// The same kind of list, set or tuple around other items. Any other value is left as it is.
    pub(crate) fn with_items(&self, items: impl IntoIterator<Item = Value>) -> Self {
        let changed = match self.view() {
            View::List(_) => Self::list(self.ty().element(), items).loosen(self.is_loose()),
            View::Set(_) => Self::set(self.ty().element(), items).loosen(self.is_loose()),
            View::Tuple(_) => Self::tuple(items),
            _ => return self.clone(),
        };
        changed.with_marks(self.marks)
    }

    /// The marks on the value itself.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The marks on the value and on anything inside it.
    pub fn deep_marks(&self) -> Marks {
        self.summary().marks
    }

    /// Adds marks to the value itself.
    pub fn with_marks(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    /// Removes the marks on the value itself.
    pub fn unmarked(mut self) -> Self {
        self.marks = Marks::NONE;
        self
    }

    pub fn unmarked_deep(self) -> Self {
        let top = self.unmarked();
        if top.deep_marks().is_empty() {
            return top;
        }
        top.map_children(|child| child.clone().unmarked_deep())
    }

    fn summary(&self) -> Summary {
        let sized = |(weight, depth)| Summary { weight, depth, ..Summary::default() };
        let inner = match &self.repr {
            Repr::Bool(_) => sized((1, 0)),
            Repr::Number(number) => sized((number.weight(), 0)),
            Repr::String(text) => sized((1 + (text.len() / BYTES_PER_WEIGHT) as u32, 0)),
            Repr::Null(ty) => sized(ty.size()),
            Repr::Unknown(unknown) => Summary {
                unknown: true,
                early_unknown: !unknown.at_apply,
                ..sized(unknown.ty.size())
            },
            Repr::List(node) | Repr::Set(node) | Repr::Tuple(node) => node.summary,
            Repr::Map(node) | Repr::Object(node) => node.summary,
        };
        Summary { marks: inner.marks | self.marks, loose: inner.loose || self.loose, ..inner }
    }
}

fn normalize(text: SmolStr) -> SmolStr {
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() }
}

fn items_node(items: impl IntoIterator<Item = Value>, ty: Option<Type>) -> Items {
    let items: Box<[Value]> = items.into_iter().collect();
    let summary = Summary::of(items.iter());
    Node::new(items, summary, ty, Provenance::default())
}

fn fields_node<K: Into<SmolStr>>(
    entries: impl IntoIterator<Item = (K, Value)>,
    ty: Option<Type>,
    provenance: Provenance,
) -> Arc<Node<Fields>> {
    let entries = entries.into_iter().map(|(key, value)| (normalize(key.into()), value));
    let fields = Fields(sorted_by_name(entries, |(key, _)| key));
    let mut summary = Summary::of(fields.values());
    let key_weight = fields.keys().map(|key| key.len() / BYTES_PER_WEIGHT).sum::<usize>();
    summary.weight = summary.weight.saturating_add(key_weight.try_into().unwrap_or(u32::MAX));
    Node::new(fields, summary, ty, provenance)
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::of(Repr::Bool(truth))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::of(Repr::Number(number))
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Number::from(number).into()
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Number::from(count).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::string(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::string(text)
    }
}

impl From<SmolStr> for Value {
    fn from(text: SmolStr) -> Self {
        Self::string(text)
    }
}
