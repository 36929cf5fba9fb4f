//! Turns a provider's answer about its schema into the form that is cached.

use foldhash::HashMap;
use prost::Message;
use prost::bytes::Bytes;
use subsoil_config::Mode;
use subsoil_config::schema::Nesting;

use super::{Protocol, messages};
use crate::schemas::format::{self, Contents, Index, Offset, Writer};

/// How deep blocks and attributes may nest.
const MAX_DEPTH: usize = 100;

pub fn convert(answer: &messages::SchemaResponse, protocol: Protocol) -> Result<Vec<u8>, String> {
    let mut converter = Converter { protocol, out: Writer::default(), seen: HashMap::default() };
    let config = answer.provider.as_ref().map(|schema| schema.block.clone()).unwrap_or_default();
    let mut index = Index {
        config: converter.add(&decode(&config)?, 0, true)?,
        needs_priming: answer
            .capabilities
            .as_ref()
            .is_none_or(|it| !it.get_provider_schema_optional),
        ..Index::default()
    };
    let tables = [
        (Mode::Managed, &answer.resources),
        (Mode::Data, &answer.data_sources),
        (Mode::Ephemeral, &answer.ephemeral_resources),
    ];
    let resources =
        tables.into_iter().flat_map(|(mode, table)| table.iter().map(move |each| (mode, each)));
    let actions = answer.actions.iter().map(|(name, each)| (Mode::Action, (name, &each.schema)));
    for (mode, (name, schema)) in resources.chain(actions) {
        index.resources[mode as usize].push((name, converter.block(&schema.block, 0)?));
    }
    for (name, function) in &answer.functions {
        index.functions.push((name, converter.function(function)?));
    }
    Ok(converter.out.finish(index))
}

struct Converter {
    protocol: Protocol,
    out: Writer,
    /// The blocks done so far, by their encoding.
    seen: HashMap<Bytes, Offset>,
}

type Attribute = (messages::Attribute, messages::Attribute6);

impl Converter {
    fn block(&mut self, encoded: &Bytes, depth: usize) -> Result<Offset, String> {
        if let Some(known) = self.seen.get(encoded) {
            return Ok(*known);
        }
        let offset = self.add(&decode(encoded)?, depth, false)?;
        self.seen.insert(encoded.clone(), offset);
        Ok(offset)
    }

    fn add(
        &mut self,
        given: &messages::Block,
        depth: usize,
        is_config: bool,
    ) -> Result<Offset, String> {
        if depth > MAX_DEPTH {
            return Err(format!("its blocks nest more than {MAX_DEPTH} deep"));
        }
        let attributes = given.attributes.iter().map(|each| self.decode_attribute(each));
        let attributes = attributes.collect::<Result<Vec<_>, _>>()?;
        let mut record = format::Block {
            deprecated: given.deprecated.then_some(&given.deprecation_message),
            description: self.out.description(&given.description),
            ..format::Block::default()
        };
        for attribute in &attributes {
            let mut attribute = self.attribute(attribute, depth)?;
            // A provider calls its own arguments required unless its environment holds a default,
            // and it has not seen the environment in which it will plan.
            attribute.optional |= is_config && std::mem::take(&mut attribute.required);
            record.attributes.push(attribute);
        }
        for nested in &given.blocks {
            record.blocks.push(format::NestedBlock {
                name: &nested.name,
                nesting: nesting(nested.nesting)?,
                min: nested.min,
                max: nested.max,
                block: self.block(&nested.block, depth + 1)?,
            });
        }
        Ok(self.out.record(&record))
    }

    fn decode_attribute(&self, encoded: &Bytes) -> Result<Attribute, String> {
        let rest = match self.protocol {
            Protocol::Six => decode(encoded)?,
            Protocol::Five => {
                let messages::Attribute5 { write_only, deprecation_message } = decode(encoded)?;
                messages::Attribute6 { nested: None, write_only, deprecation_message }
            }
        };
        Ok((decode(encoded)?, rest))
    }

    fn attribute<'a>(
        &mut self,
        (given, rest): &'a Attribute,
        depth: usize,
    ) -> Result<format::Attribute<'a>, String> {
        let contents = match &rest.nested {
            None => Contents::Type(self.out.ty(&given.ty)?),
            Some(object) => {
                let attributes = object.attributes.clone();
                let inside = messages::Block { attributes, ..messages::Block::default() };
                Contents::Nested(nesting(object.nesting)?, self.add(&inside, depth + 1, false)?)
            }
        };
        Ok(format::Attribute {
            name: &given.name,
            contents,
            required: given.required,
            optional: given.optional,
            computed: given.computed,
            sensitive: given.sensitive,
            write_only: rest.write_only,
            deprecated: given.deprecated.then_some(&rest.deprecation_message),
            description: self.out.description(&given.description),
        })
    }

    fn function<'a>(&mut self, given: &'a messages::Function) -> Result<Offset, String> {
        let mut parameter =
            |messages::Parameter { name, ty, nullable }: &'a messages::Parameter| {
                self.out.ty(ty).map(|ty| format::Parameter { name, ty, nullable: *nullable })
            };
        let record = format::Function {
            parameters: given.parameters.iter().map(&mut parameter).collect::<Result<_, _>>()?,
            variadic: given.variadic.as_ref().map(parameter).transpose()?,
            returns: self.out.ty(&given.returns.ty)?,
            summary: &given.summary,
            description: self.out.description(&given.description),
        };
        Ok(self.out.record(&record))
    }
}

fn decode<T: Message + Default>(encoded: &Bytes) -> Result<T, String> {
    T::decode(encoded.clone()).map_err(|error| error.to_string())
}

fn nesting(number: i32) -> Result<Nesting, String> {
    Ok(match number {
        1 => Nesting::Single,
        2 => Nesting::List,
        3 => Nesting::Set,
        4 => Nesting::Map,
        5 => Nesting::Group,
        _ => return Err(format!("{number} is not a kind of nesting")),
    })
}
