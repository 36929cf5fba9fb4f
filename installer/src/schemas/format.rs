//! The form in which a schema is cached, and the writing of it.
//!
//! ```text
//! header        the index's place, the size of all records, their checksum, the file's size
//! records       types, blocks and functions, each distinct one once, then the index
//! descriptions  each distinct one once, after its length
//! ```
//!
//! A record refers to earlier ones by their offsets, so any one can be decoded on its own.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use subsoil_config::Mode;
use subsoil_config::schema::Nesting;
use subsoil_value::Type;

/// Of the cache's buckets. It changes with anything in this file.
pub const VERSION: u32 = 1;

/// The largest schema that is read, in any form. Providers send no more either.
pub const MAX_SIZE: u64 = 256 << 20;

/// Where a record or a description starts.
pub type Offset = u32;

pub struct Header {
    pub index: Offset,
    pub records_size: u32,
    pub checksum: u32,
    pub file_size: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Index<'a> {
    pub config: Offset,
    /// For each [`Mode`], sorted by name.
    #[serde(borrow)]
    pub resources: [Names<'a>; Mode::ALL.len()],
    /// Sorted by name.
    pub functions: Names<'a>,
    /// Whether a new process answers other requests only after one for its schema.
    pub needs_priming: bool,
}

pub type Names<'a> = Vec<(&'a str, Offset)>;

#[derive(Default, Serialize, Deserialize)]
pub struct Block<'a> {
    #[serde(borrow)]
    pub attributes: Vec<Attribute<'a>>,
    pub blocks: Vec<NestedBlock<'a>>,
    pub deprecated: Option<&'a str>,
    pub description: Option<Offset>,
}

#[derive(Serialize, Deserialize)]
pub struct Attribute<'a> {
    pub name: &'a str,
    pub contents: Contents,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: Option<&'a str>,
    pub description: Option<Offset>,
}

#[derive(Serialize, Deserialize)]
pub enum Contents {
    Type(Offset),
    Nested(#[serde(with = "NestingName")] Nesting, Offset),
}

#[derive(Serialize, Deserialize)]
pub struct NestedBlock<'a> {
    pub name: &'a str,
    #[serde(with = "NestingName")]
    pub nesting: Nesting,
    pub min: u32,
    pub max: u32,
    pub block: Offset,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Nesting", rename_all = "lowercase")]
pub enum NestingName {
    Single,
    Group,
    List,
    Set,
    Map,
}

#[derive(Serialize, Deserialize)]
pub struct Function<'a> {
    #[serde(borrow)]
    pub parameters: Vec<Parameter<'a>>,
    pub variadic: Option<Parameter<'a>>,
    pub returns: Offset,
    pub summary: &'a str,
    pub description: Option<Offset>,
}

#[derive(Serialize, Deserialize)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub ty: Offset,
    pub nullable: bool,
}

impl Header {
    pub const SIZE: usize = 16;

    pub fn read(bytes: [u8; Self::SIZE]) -> Self {
        let [index, records_size, checksum, file_size] =
            std::array::from_fn(|field| u32::from_le_bytes(bytes.as_chunks().0[field]));
        Self { index, records_size, checksum, file_size }
    }

    fn bytes(&self) -> Vec<u8> {
        [self.index, self.records_size, self.checksum, self.file_size]
            .map(u32::to_le_bytes)
            .concat()
    }
}

/// Collects the parts of one provider's schema, innermost first.
#[derive(Default)]
pub struct Writer {
    records: Interner,
    descriptions: Interner,
    /// By their JSON text.
    types: HashMap<String, Offset>,
}

impl Writer {
    pub fn record(&mut self, record: &impl Serialize) -> Offset {
        self.records.add(postcard::to_allocvec(record).expect("records have only plain fields"))
    }

    /// Adds a type, given in the JSON form of schemas.
    pub fn ty(&mut self, json: &str) -> Result<Offset, String> {
        if let Some(known) = self.types.get(json) {
            return Ok(*known);
        }
        let ty = parse_type(json).ok_or_else(|| format!("{json:.80} is not a type"))?;
        let offset = self.record(&ty.to_json().to_string());
        self.types.insert(json.to_owned(), offset);
        Ok(offset)
    }

    pub fn description(&mut self, text: &str) -> Option<Offset> {
        let length = (text.len() as u32).to_le_bytes();
        (!text.is_empty()).then(|| self.descriptions.add([&length, text.as_bytes()].concat()))
    }

    /// The contents of the file.
    pub fn finish(mut self, mut index: Index) -> Vec<u8> {
        index.resources.iter_mut().chain([&mut index.functions]).for_each(|names| names.sort());
        let index = self.record(&index);
        let (records, descriptions) = (self.records.bytes, self.descriptions.bytes);
        let header = Header {
            index,
            records_size: records.len() as u32,
            checksum: crc32fast::hash(&records),
            file_size: (Header::SIZE + records.len() + descriptions.len()) as u32,
        };
        [header.bytes(), records, descriptions].concat()
    }
}

pub fn parse_type(json: &str) -> Option<Type> {
    Type::from_json(&serde_json::from_str(json).ok()?)
}

#[derive(Default)]
struct Interner {
    bytes: Vec<u8>,
    offsets: HashMap<Vec<u8>, Offset>,
}

impl Interner {
    fn add(&mut self, item: Vec<u8>) -> Offset {
        *self.offsets.entry(item).or_insert_with_key(|item| {
            self.bytes.extend_from_slice(item);
            (self.bytes.len() - item.len()) as Offset
        })
    }
}
