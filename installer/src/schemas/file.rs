//! Schemas from a file that holds the output of `providers schema -json`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use subsoil_config::schema::Nesting;
use subsoil_config::{Mode, ProviderAddress};
use subsoil_syntax::Diagnostic;

use super::codes::INVALID_SCHEMA_FILE;
use super::format::{self, Contents, Index, MAX_SIZE, NestingName, Offset, Writer};
use super::stored::{Store, Stored};
use crate::cache::{Cache, Key};
use crate::providers::digest::identity;

/// The schemas in a file. They are cached, so that the file is read again only if it changes.
pub struct SchemaFile(pub(super) Vec<(ProviderAddress, Arc<Stored>)>);

impl SchemaFile {
    pub fn read(path: &Path, cache: &Cache) -> Result<Self, Diagnostic> {
        let (store, files) = (Store::new(cache), cache.bucket("schema-files", format::VERSION));
        // A pipe has other contents each time.
        let identity = identity(Path::new(""), &[path.into()]).ok().filter(|_| path.is_file());
        let find = |keys: Vec<(String, Key)>| {
            keys.iter().map(|(name, key)| Some((name.parse().ok()?, store.get(*key)?))).collect()
        };
        if let Some(schemas) = identity.and_then(|identity| files.read(identity)).and_then(find) {
            return Ok(Self(schemas));
        }
        let (schemas, keys): (_, Vec<_>) = import(path, &store).map_err(|cause| {
            let summary = format!("Cannot read schemas from {}", path.display());
            Diagnostic::error(INVALID_SCHEMA_FILE, summary)
                .with_detail(format!("The cause: {cause}."))
                .with_help("Give -schema the output of `tofu providers schema -json`.")
        })?;
        let _ = identity.map(|identity| files.write(identity, &keys));
        Ok(Self(schemas))
    }
}

type Imported = (Vec<(ProviderAddress, Arc<Stored>)>, Vec<(String, Key)>);

fn import(path: &Path, store: &Store) -> Result<Imported, Box<dyn std::error::Error>> {
    let file = std::fs::File::open(path)?;
    let mut text = String::new();
    if file.metadata()?.len() > MAX_SIZE
        || file.take(MAX_SIZE + 1).read_to_string(&mut text)? as u64 > MAX_SIZE
    {
        return Err(format!("it is larger than the limit of {} MiB", MAX_SIZE >> 20).into());
    }
    let document: Document = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    let version = document.format_version;
    if !version.starts_with("0.") && !version.starts_with("1.") {
        return Err(format!("its format_version is {version:.20}, and only 1.x is known").into());
    }
    if document.provider_schemas.is_empty() && document.terraform_version.is_some() {
        return Err("it is a plan or a state".into());
    }
    let each = document.provider_schemas.into_iter().map(|(name, json)| {
        let address = name.parse().map_err(|_| format!("{name:?} is not a provider's address"))?;
        let key = Key::of(["json", json.get()]);
        let stored = store.get_or_build(key, || convert(json));
        let stored = stored.map_err(|cause| format!("in the schema of {name}, {cause}"))?;
        Ok(((address, stored), (name, key)))
    });
    each.collect()
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `provider_schemas`")]
struct Document<'a> {
    format_version: String,
    /// Only other documents of the peers have it.
    terraform_version: Option<String>,
    #[serde(default, borrow)]
    provider_schemas: BTreeMap<String, &'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Provider<'a> {
    provider: Schema<'a>,
    resource_schemas: BTreeMap<String, Schema<'a>>,
    data_source_schemas: BTreeMap<String, Schema<'a>>,
    ephemeral_resource_schemas: BTreeMap<String, Schema<'a>>,
    action_schemas: BTreeMap<String, Schema<'a>>,
    functions: BTreeMap<String, Function<'a>>,
}

#[derive(Default, Deserialize)]
struct Schema<'a> {
    #[serde(default, borrow)]
    block: Block<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    attributes: BTreeMap<String, Attribute<'a>>,
    block_types: BTreeMap<String, Nested<'a>>,
    description: String,
    deprecated: bool,
    deprecation_message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Attribute<'a> {
    r#type: Option<&'a RawValue>,
    nested_type: Option<Nested<'a>>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
    description: String,
    deprecated: bool,
    deprecation_message: String,
}

/// A nested block, with `block` and its limits, or a nested attribute's type, with `attributes`.
#[derive(Deserialize)]
struct Nested<'a> {
    #[serde(with = "NestingName")]
    nesting_mode: Nesting,
    #[serde(default, borrow)]
    block: Block<'a>,
    #[serde(default)]
    min_items: u32,
    #[serde(default)]
    max_items: u32,
    #[serde(default)]
    attributes: BTreeMap<String, Attribute<'a>>,
}

#[derive(Deserialize)]
struct Function<'a> {
    #[serde(default, borrow)]
    parameters: Vec<Parameter<'a>>,
    variadic_parameter: Option<Parameter<'a>>,
    return_type: &'a RawValue,
    #[serde(default)]
    summary: String,
    #[serde(default)]
    description: String,
}

#[derive(Deserialize)]
struct Parameter<'a> {
    #[serde(default)]
    name: String,
    #[serde(borrow)]
    r#type: &'a RawValue,
    #[serde(default)]
    is_nullable: bool,
}

fn convert(json: &RawValue) -> Result<Vec<u8>, String> {
    let provider: Provider = serde_json::from_str(json.get()).map_err(|error| error.to_string())?;
    let mut out = Writer::default();
    let mut index =
        Index { config: block(&provider.provider.block, &mut out)?, ..Index::default() };
    for mode in Mode::ALL {
        let schemas = match mode {
            Mode::Managed => &provider.resource_schemas,
            Mode::Data => &provider.data_source_schemas,
            Mode::Ephemeral => &provider.ephemeral_resource_schemas,
            Mode::Action => &provider.action_schemas,
        };
        for (name, schema) in schemas {
            index.resources[mode as usize].push((name, block(&schema.block, &mut out)?));
        }
    }
    for (name, signature) in &provider.functions {
        index.functions.push((name, function(signature, &mut out)?));
    }
    Ok(out.finish(index))
}

fn block(given: &Block, out: &mut Writer) -> Result<Offset, String> {
    let blocks = given.block_types.iter().map(|(name, nested)| {
        let Nested { nesting_mode: nesting, min_items: min, max_items: max, .. } = *nested;
        Ok(format::NestedBlock { name, nesting, min, max, block: block(&nested.block, out)? })
    });
    let record = format::Block {
        blocks: blocks.collect::<Result<_, String>>()?,
        attributes: attributes(&given.attributes, out)?,
        deprecated: given.deprecated.then_some(&given.deprecation_message),
        description: out.description(&given.description),
    };
    Ok(out.record(&record))
}

fn attributes<'a>(
    given: &'a BTreeMap<String, Attribute>,
    out: &mut Writer,
) -> Result<Vec<format::Attribute<'a>>, String> {
    let each = given.iter().map(|(name, given)| {
        let contents = match (&given.nested_type, given.r#type) {
            (Some(nested), _) => {
                let attributes = attributes(&nested.attributes, out)?;
                let inside = format::Block { attributes, ..format::Block::default() };
                Contents::Nested(nested.nesting_mode, out.record(&inside))
            }
            (None, Some(ty)) => Contents::Type(out.ty(ty.get())?),
            (None, None) => return Err(format!("the attribute {name:?} has no type")),
        };
        Ok(format::Attribute {
            name,
            contents,
            required: given.required,
            optional: given.optional,
            computed: given.computed,
            sensitive: given.sensitive,
            write_only: given.write_only,
            deprecated: given.deprecated.then_some(&given.deprecation_message),
            description: out.description(&given.description),
        })
    });
    each.collect()
}

fn function<'a>(given: &'a Function, out: &mut Writer) -> Result<Offset, String> {
    let mut parameter = |given: &'a Parameter| {
        let ty = out.ty(given.r#type.get());
        ty.map(|ty| format::Parameter { name: &given.name, ty, nullable: given.is_nullable })
    };
    let record = format::Function {
        parameters: given.parameters.iter().map(&mut parameter).collect::<Result<_, _>>()?,
        variadic: given.variadic_parameter.as_ref().map(parameter).transpose()?,
        returns: out.ty(given.return_type.get())?,
        summary: &given.summary,
        description: out.description(&given.description),
    };
    Ok(out.record(&record))
}
