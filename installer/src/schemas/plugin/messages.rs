//! The messages of plugin protocols 5 and 6, as far as they are used. The two differ only in the
//! names of methods and in the last fields of an attribute.
//!
//! Blocks and attributes stay encoded until they are needed, since most blocks are repeats.

use std::collections::BTreeMap;

use prost::Message;
use prost::bytes::Bytes;

#[derive(Message)]
pub struct SchemaResponse {
    #[prost(message, tag = "1")]
    pub provider: Option<Schema>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub data_sources: BTreeMap<String, Schema>,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(message, tag = "6")]
    pub capabilities: Option<ServerCapabilities>,
    #[prost(btree_map = "string, message", tag = "7")]
    pub functions: BTreeMap<String, Function>,
    #[prost(btree_map = "string, message", tag = "8")]
    pub ephemeral_resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "11")]
    pub actions: BTreeMap<String, ActionSchema>,
}

#[derive(Message)]
pub struct ServerCapabilities {
    #[prost(bool, tag = "2")]
    pub get_provider_schema_optional: bool,
}

#[derive(PartialEq, Message)]
pub struct Schema {
    /// A [`Block`].
    #[prost(bytes = "bytes", tag = "2")]
    pub block: Bytes,
}

#[derive(PartialEq, Message)]
pub struct ActionSchema {
    #[prost(message, required, tag = "1")]
    pub schema: Schema,
}

#[derive(Message)]
pub struct Block {
    /// Each is an [`Attribute`], and an [`Attribute5`] or an [`Attribute6`].
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub attributes: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub blocks: Vec<NestedBlock>,
    #[prost(string, tag = "4")]
    pub description: String,
    #[prost(bool, tag = "6")]
    pub deprecated: bool,
    #[prost(string, tag = "7")]
    pub deprecation_message: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub ty: String,
    #[prost(string, tag = "3")]
    pub description: String,
    #[prost(bool, tag = "4")]
    pub required: bool,
    #[prost(bool, tag = "5")]
    pub optional: bool,
    #[prost(bool, tag = "6")]
    pub computed: bool,
    #[prost(bool, tag = "7")]
    pub sensitive: bool,
    #[prost(bool, tag = "9")]
    pub deprecated: bool,
}

#[derive(Message)]
pub struct Attribute5 {
    #[prost(bool, tag = "10")]
    pub write_only: bool,
    #[prost(string, tag = "11")]
    pub deprecation_message: String,
}

#[derive(Message)]
pub struct Attribute6 {
    #[prost(message, tag = "10")]
    pub nested: Option<Object>,
    #[prost(bool, tag = "11")]
    pub write_only: bool,
    #[prost(string, tag = "12")]
    pub deprecation_message: String,
}

#[derive(Message)]
pub struct Object {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub attributes: Vec<Bytes>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
}

#[derive(Message)]
pub struct NestedBlock {
    #[prost(string, tag = "1")]
    pub name: String,
    /// A [`Block`].
    #[prost(bytes = "bytes", tag = "2")]
    pub block: Bytes,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
    #[prost(uint32, tag = "4")]
    pub min: u32,
    #[prost(uint32, tag = "5")]
    pub max: u32,
}

#[derive(PartialEq, Message)]
pub struct Function {
    #[prost(message, repeated, tag = "1")]
    pub parameters: Vec<Parameter>,
    #[prost(message, tag = "2")]
    pub variadic: Option<Parameter>,
    #[prost(message, required, tag = "3")]
    pub returns: Return,
    #[prost(string, tag = "4")]
    pub summary: String,
    #[prost(string, tag = "5")]
    pub description: String,
}

#[derive(PartialEq, Message)]
pub struct Parameter {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub ty: String,
    #[prost(bool, tag = "3")]
    pub nullable: bool,
}

#[derive(PartialEq, Message)]
pub struct Return {
    #[prost(string, tag = "1")]
    pub ty: String,
}

#[derive(Message)]
pub struct ProviderRequest {
    #[prost(message, required, tag = "1")]
    pub config: DynamicValue,
}

#[derive(Message)]
pub struct ProviderResponse {
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<Diagnostic>,
}

/// For every kind of resource.
#[derive(Message)]
pub struct ResourceRequest {
    #[prost(string, tag = "1")]
    pub kind: String,
    #[prost(message, required, tag = "2")]
    pub config: DynamicValue,
    /// Only for a managed resource.
    #[prost(message, tag = "3")]
    pub capabilities: Option<ClientCapabilities>,
}

#[derive(Message)]
pub struct ResourceResponse {
    #[prost(message, repeated, tag = "1")]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub struct ClientCapabilities {
    #[prost(bool, tag = "2")]
    pub write_only_attributes_allowed: bool,
}

#[derive(Message)]
pub struct DynamicValue {
    #[prost(bytes, tag = "1")]
    pub msgpack: Vec<u8>,
}

#[derive(Message)]
pub struct Diagnostic {
    #[prost(int32, tag = "1")]
    severity: i32,
    #[prost(string, tag = "2")]
    pub summary: String,
    #[prost(string, tag = "3")]
    pub detail: String,
    #[prost(message, required, tag = "4")]
    pub path: Path,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        const WARNING: i32 = 2;
        self.severity != WARNING
    }
}

#[derive(Message)]
pub struct Path {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<Step>,
}

/// Exactly one field is set.
#[derive(Message)]
pub struct Step {
    #[prost(string, optional, tag = "1")]
    pub attribute: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub key: Option<String>,
    #[prost(uint64, optional, tag = "3")]
    pub index: Option<u64>,
}
