//! What a provider says about its resources, its configuration and its functions.

pub mod builtin;

use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;
use subsoil_value::{Provenance, Type};

use crate::{Mode, ProviderAddress};

/// The schemas at hand for one root module.
pub trait Schemas: Send + Sync {
    fn provider(&self, address: &ProviderAddress) -> Option<Arc<dyn ProviderSchema>>;
}

/// For a check that has no schema but the built-in provider's.
pub struct NoSchemas;

impl Schemas for NoSchemas {
    fn provider(&self, _: &ProviderAddress) -> Option<Arc<dyn ProviderSchema>> {
        None
    }
}

/// One provider's schema. Large ones are read a piece at a time, as they are asked for.
pub trait ProviderSchema: Send + Sync {
    /// The schema of its `provider` block.
    fn config(&self) -> Arc<Block>;
    fn resource(&self, mode: Mode, kind: &str) -> Option<Arc<Block>>;
    fn resource_kinds(&self, mode: Mode) -> Vec<SmolStr>;
    fn function(&self, name: &str) -> Option<Arc<Function>>;
    fn function_names(&self) -> Vec<SmolStr>;

    /// The text of one of this schema's descriptions, as Markdown or plain text.
    fn describe(&self, _: Description) -> Option<String> {
        None
    }
}

/// Stands for a description, which is most of a schema's size and is read only when shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Description(pub u32);

#[derive(Debug, Default)]
pub struct Block {
    /// Sorted by name.
    pub attributes: Vec<Attribute>,
    /// Sorted by name.
    pub blocks: Vec<NestedBlock>,
    /// The provider's message, which may be empty.
    pub deprecated: Option<SmolStr>,
    pub description: Option<Description>,
    ty: OnceLock<Type>,
}

#[derive(Debug, Clone)]
pub struct Attribute {
    pub name: SmolStr,
    /// What values are converted to. For a nested attribute, see [`Nesting::constraint`].
    pub ty: Type,
    /// The attributes inside a nested attribute, which have flags of their own.
    pub nested: Option<(Nesting, Arc<Block>)>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    /// The provider's message, which may be empty.
    pub deprecated: Option<SmolStr>,
    pub description: Option<Description>,
}

#[derive(Debug, Clone)]
pub struct NestedBlock {
    pub name: SmolStr,
    pub nesting: Nesting,
    pub min: u32,
    /// Zero for no limit.
    pub max: u32,
    pub block: Arc<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Nesting {
    Single,
    /// As `Single`, but never null.
    Group,
    List,
    Set,
    /// Keyed by the block's label.
    Map,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub returns: Type,
    pub summary: SmolStr,
    pub description: Option<Description>,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: SmolStr,
    pub ty: Type,
    pub nullable: bool,
}

const DECLARED: Provenance = Provenance { origin: None, declared: true };

impl Block {
    pub fn new(
        mut attributes: Vec<Attribute>,
        mut blocks: Vec<NestedBlock>,
        deprecated: Option<SmolStr>,
    ) -> Self {
        attributes.sort_by(|a, b| a.name.cmp(&b.name));
        blocks.sort_by(|a, b| a.name.cmp(&b.name));
        Self { attributes, blocks, deprecated, description: None, ty: OnceLock::new() }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        let found = self.attributes.binary_search_by(|attribute| attribute.name.as_str().cmp(name));
        found.ok().map(|index| &self.attributes[index])
    }

    pub fn block(&self, name: &str) -> Option<&NestedBlock> {
        let found = self.blocks.binary_search_by(|block| block.name.as_str().cmp(name));
        found.ok().map(|index| &self.blocks[index])
    }

    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(|attribute| attribute.name.as_str())
    }

    pub fn block_names(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().map(|block| block.name.as_str())
    }

    /// The type of the object that such a block makes.
    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| {
            let attributes =
                self.attributes.iter().map(|each| (&each.name, each.ty.without_optionals()));
            let blocks = self.blocks.iter().map(|each| (&each.name, each.ty()));
            let all = attributes
                .chain(blocks)
                .map(|(name, ty)| subsoil_value::Attribute::required(name.clone(), ty));
            Type::object_from(all, DECLARED)
        })
    }
}

impl Attribute {
    /// An optional attribute with no other flag.
    pub fn new(name: impl Into<SmolStr>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            nested: None,
            required: false,
            optional: true,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: None,
            description: None,
        }
    }

    /// Whether only the provider sets it.
    pub fn is_read_only(&self) -> bool {
        self.computed && !self.optional
    }

    /// A list or set of objects may also be written as blocks, each setting only some attributes.
    /// This is the schema of those blocks.
    pub fn as_blocks(&self) -> Option<NestedBlock> {
        let (nesting, element) = match &self.ty {
            _ if self.nested.is_some() => return None,
            Type::List(element) => (Nesting::List, element),
            Type::Set(element) => (Nesting::Set, element),
            _ => return None,
        };
        let attributes = element.as_object()?.attributes().iter();
        let attributes =
            attributes.map(|each| Self::new(each.name.clone(), each.ty.clone())).collect();
        let block = Arc::new(Block::new(attributes, Vec::new(), self.deprecated.clone()));
        Some(NestedBlock { name: self.name.clone(), nesting, min: 0, max: 0, block })
    }
}

impl NestedBlock {
    /// The type of all such blocks together.
    pub fn ty(&self) -> Type {
        let element = self.block.ty().clone();
        match self.nesting {
            // Blocks that differ in type make a tuple or an object.
            Nesting::List if element.has_any() => Type::seq(element),
            Nesting::Map if element.has_any() => Type::record(element),
            nesting => nesting.around(element),
        }
    }
}

impl Nesting {
    /// The type constraint of a nested attribute, in which only required attributes must be given.
    pub fn constraint(self, inside: &Block) -> Type {
        let attributes = inside.attributes.iter().map(|each| subsoil_value::Attribute {
            optional: !each.required,
            ..subsoil_value::Attribute::required(each.name.clone(), each.ty.clone())
        });
        self.around(Type::object_from(attributes, DECLARED))
    }

    fn around(self, element: Type) -> Type {
        match self {
            Self::Single | Self::Group => element,
            Self::List => Type::list(element),
            Self::Set => Type::set(element),
            Self::Map => Type::map(element),
        }
    }
}
