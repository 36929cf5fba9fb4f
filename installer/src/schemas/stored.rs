//! A cached schema. Only the blocks that are asked for are decoded, each of them once.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use serde::Deserialize;
use smol_str::SmolStr;
use subsoil_config::Mode;
use subsoil_config::schema::{
    Attribute, Block, Description, Function, NestedBlock, Parameter, ProviderSchema,
};
use subsoil_value::Type;

use super::format::{self, Contents, Header, Index, Names, Offset};
use crate::cache::{Bucket, Cache, Key, open_used, write_atomically};

/// The cached schemas. Each is one file, which is replaced as a whole if it is damaged.
pub struct Store(pub Bucket);

impl Store {
    pub fn new(cache: &Cache) -> Self {
        Self(cache.bucket("schemas", format::VERSION))
    }

    pub fn get(&self, key: Key) -> Option<Arc<Stored>> {
        Stored::open(open_used(&self.0.path(key))?)
    }

    /// Of several runs that ask at once, one calls `build` and the others wait for its result.
    pub fn get_or_build<E>(
        &self,
        key: Key,
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Arc<Stored>, E> {
        if let Some(stored) = self.get(key) {
            return Ok(stored);
        }
        // A cache that cannot be written costs time, not correctness.
        let _lock = self.0.lock(key);
        if let Some(stored) = self.get(key) {
            return Ok(stored);
        }
        let bytes = build()?;
        let _ = write_atomically(&self.0.path(key), &bytes);
        let stored = self.get(key).or_else(|| Stored::open(Cursor::new(bytes)));
        Ok(stored.expect("a schema that was just written can be read"))
    }
}

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

pub struct Stored {
    records: Vec<u8>,
    config: Offset,
    resources: [Table; Mode::ALL.len()],
    functions: Table,
    pub needs_priming: bool,
    decoded: Mutex<Decoded>,
    /// For the descriptions.
    file: Mutex<Box<dyn Source>>,
}

/// The places of names among the records, in the names' order, with what each one names.
type Table = Vec<(Range<usize>, Offset)>;

#[derive(Default)]
struct Decoded {
    blocks: HashMap<Offset, Arc<Block>>,
    types: HashMap<Offset, Type>,
}

impl Stored {
    /// `None` if the file is not whole.
    fn open(mut file: impl Source + 'static) -> Option<Arc<Self>> {
        let mut header = [0; Header::SIZE];
        file.read_exact(&mut header).ok()?;
        let header = Header::read(header);
        let records = read_at(&mut file, Header::SIZE, header.records_size)?;
        if file.seek(SeekFrom::End(0)).ok()? != u64::from(header.file_size)
            || crc32fast::hash(&records) != header.checksum
        {
            return None;
        }
        let index: Index = record(&records, header.index)?;
        let table = |names: Names| {
            let place = |name: &str| {
                let start = name.as_ptr().addr() - records.as_ptr().addr();
                start..start + name.len()
            };
            names.into_iter().map(|(name, offset)| (place(name), offset)).collect()
        };
        Some(Arc::new(Self {
            config: index.config,
            resources: index.resources.map(table),
            functions: table(index.functions),
            needs_priming: index.needs_priming,
            records,
            decoded: Mutex::default(),
            file: Mutex::new(Box::new(file)),
        }))
    }

    fn find(&self, table: &Table, name: &str) -> Option<Offset> {
        let found =
            table.binary_search_by_key(&name.as_bytes(), |(at, _)| &self.records[at.clone()]);
        Some(table[found.ok()?].1)
    }

    fn names(&self, table: &Table) -> Vec<SmolStr> {
        table
            .iter()
            .map(|(at, _)| String::from_utf8_lossy(&self.records[at.clone()]).into())
            .collect()
    }

    fn decoder(&self) -> Decoder<'_> {
        let decoded = self.decoded.lock().unwrap_or_else(PoisonError::into_inner);
        Decoder { records: &self.records, decoded }
    }
}

impl ProviderSchema for Stored {
    fn config(&self) -> Arc<Block> {
        self.decoder().block(self.config).unwrap_or_default()
    }

    fn resource(&self, mode: Mode, kind: &str) -> Option<Arc<Block>> {
        let offset = self.find(&self.resources[mode as usize], kind)?;
        self.decoder().block(offset)
    }

    fn resource_kinds(&self, mode: Mode) -> Vec<SmolStr> {
        self.names(&self.resources[mode as usize])
    }

    fn function(&self, name: &str) -> Option<Arc<Function>> {
        let offset = self.find(&self.functions, name)?;
        self.decoder().function(offset).map(Arc::new)
    }

    fn function_names(&self) -> Vec<SmolStr> {
        self.names(&self.functions)
    }

    fn describe(&self, Description(offset): Description) -> Option<String> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let start = Header::SIZE + self.records.len() + offset as usize;
        let length = u32::from_le_bytes(read_at(&mut *file, start, 4)?.try_into().ok()?);
        String::from_utf8(read_at(&mut *file, start + 4, length)?).ok()
    }
}

struct Decoder<'a> {
    records: &'a [u8],
    decoded: MutexGuard<'a, Decoded>,
}

impl Decoder<'_> {
    fn block(&mut self, offset: Offset) -> Option<Arc<Block>> {
        if let Some(known) = self.decoded.blocks.get(&offset) {
            return Some(known.clone());
        }
        let stored: format::Block = record(self.records, offset)?;
        let attributes = stored.attributes.iter().map(|each| self.attribute(each));
        let attributes = attributes.collect::<Option<_>>()?;
        let blocks = stored.blocks.iter().map(|each| {
            let format::NestedBlock { name, nesting, min, max, block } = *each;
            Some(NestedBlock { name: name.into(), nesting, min, max, block: self.block(block)? })
        });
        let blocks = blocks.collect::<Option<_>>()?;
        let mut block = Block::new(attributes, blocks, stored.deprecated.map(SmolStr::new));
        block.description = stored.description.map(Description);
        Some(self.decoded.blocks.entry(offset).or_insert(Arc::new(block)).clone())
    }

    fn attribute(&mut self, stored: &format::Attribute) -> Option<Attribute> {
        let (ty, nested) = match stored.contents {
            Contents::Type(offset) => (self.ty(offset)?, None),
            Contents::Nested(nesting, offset) => {
                let inside = self.block(offset)?;
                (nesting.constraint(&inside), Some((nesting, inside)))
            }
        };
        Some(Attribute {
            name: stored.name.into(),
            ty,
            nested,
            required: stored.required,
            optional: stored.optional,
            computed: stored.computed,
            sensitive: stored.sensitive,
            write_only: stored.write_only,
            deprecated: stored.deprecated.map(SmolStr::new),
            description: stored.description.map(Description),
        })
    }

    fn ty(&mut self, offset: Offset) -> Option<Type> {
        if let Some(known) = self.decoded.types.get(&offset) {
            return Some(known.clone());
        }
        let ty = format::parse_type(record(self.records, offset)?)?;
        Some(self.decoded.types.entry(offset).or_insert(ty).clone())
    }

    fn function(&mut self, offset: Offset) -> Option<Function> {
        let stored: format::Function = record(self.records, offset)?;
        let returns = self.ty(stored.returns)?;
        let mut parameter = |&format::Parameter { name, ty, nullable }| {
            Some(Parameter { name: name.into(), ty: self.ty(ty)?, nullable })
        };
        Some(Function {
            parameters: stored.parameters.iter().map(&mut parameter).collect::<Option<_>>()?,
            variadic: stored.variadic.as_ref().and_then(parameter),
            returns,
            summary: stored.summary.into(),
            description: stored.description.map(Description),
        })
    }
}

fn record<'a, T: Deserialize<'a>>(records: &'a [u8], offset: Offset) -> Option<T> {
    postcard::from_bytes(records.get(offset as usize..)?).ok()
}

fn read_at(file: &mut impl Source, start: usize, length: u32) -> Option<Vec<u8>> {
    if u64::from(length) > format::MAX_SIZE {
        return None;
    }
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(start as u64)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}
