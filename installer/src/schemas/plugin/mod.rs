//! A running provider, spoken to over plugin protocol 5 or 6. It is never configured.
//!
//! The provider prints a line that says where it listens, and then serves gRPC there: HTTP/2
//! requests whose bodies are one protobuf message after a five-byte header.

pub mod messages;
mod process;
mod schema;
mod value;

use std::io::{self, Read};
use std::net::SocketAddr;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;
use std::{env, thread};

use prost::Message;
use prost::bytes::Bytes;
use reqwest::blocking::{Client, RequestBuilder};
use subsoil_config::Mode;
use subsoil_config::schema::Block;
use subsoil_registry::Platform;
use subsoil_syntax::Diagnostic;
use subsoil_value::Value;

use self::process::Process;
use super::codes::PROVIDER_FAILED;
use super::format::MAX_SIZE;
use crate::providers::Provider;

const TIMEOUT_VARIABLE: &str = "SUBSOIL_PROVIDER_TIMEOUT";
const DEFAULT_TIMEOUT_SECONDS: u32 = 60;
const FRAME_HEADER: usize = 5;

#[derive(Debug, Clone, Copy)]
enum Protocol {
    Five,
    Six,
}

pub struct Plugin<'a> {
    provider: &'a Provider,
    process: Process,
    connection: Connection,
}

struct Connection {
    protocol: Protocol,
    client: Client,
    authority: String,
}

/// What went wrong with a provider.
enum Fault {
    Silent,
    /// It may have died. If not, this is the cause.
    Broken(String),
    /// Whole sentences.
    Other(String),
}

impl<'a> Plugin<'a> {
    pub fn start(provider: &'a Provider) -> Result<Self, Diagnostic> {
        let mut process = Process::start(&provider.executable)
            .map_err(|error| failure(provider, unstartable(&error)))?;
        let connection = match process.first_line(timeout()) {
            Ok(line) => Connection::open(&line),
            Err(RecvTimeoutError::Timeout) => Err(Fault::Silent),
            Err(RecvTimeoutError::Disconnected) => {
                Err(Fault::Broken("it closed its output".into()))
            }
        };
        let connection = connection.map_err(|fault| fault.report(provider, &mut process))?;
        Ok(Self { provider, process, connection })
    }

    /// The schema, in the form that is cached.
    pub fn schema(&mut self) -> Result<Vec<u8>, Diagnostic> {
        let answer = self.ask_schema()?;
        let refusal = answer.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        let converted = match refusal {
            Some(error) => {
                Err(format!("{}. {}", error.summary, error.detail.trim_end_matches('.')))
            }
            None => schema::convert(&answer, self.connection.protocol),
        };
        converted
            .map_err(|cause| failure(self.provider, format!("Its schema is invalid: {cause}.")))
    }

    pub fn ask_schema(&mut self) -> Result<messages::SchemaResponse, Diagnostic> {
        self.call(["GetSchema", "GetProviderSchema"], &())
    }

    /// What the provider finds wrong with a resource of this mode and type, or with its own block.
    pub fn validate(
        &mut self,
        resource: Option<(Mode, &str)>,
        schema: &Block,
        config: &Value,
    ) -> Result<Vec<messages::Diagnostic>, Diagnostic> {
        let config = messages::DynamicValue { msgpack: value::encode(config, schema) };
        let Some((mode, kind)) = resource else {
            let methods = ["PrepareProviderConfig", "ValidateProviderConfig"];
            let answer = self.call(methods, &messages::ProviderRequest { config });
            return answer.map(|answer: messages::ProviderResponse| answer.diagnostics);
        };
        let methods = match mode {
            Mode::Managed => ["ValidateResourceTypeConfig", "ValidateResourceConfig"],
            Mode::Data => ["ValidateDataSourceConfig", "ValidateDataResourceConfig"],
            Mode::Ephemeral => ["ValidateEphemeralResourceConfig"; 2],
            Mode::Action => ["ValidateActionConfig"; 2],
        };
        let capabilities = (mode == Mode::Managed)
            .then_some(messages::ClientCapabilities { write_only_attributes_allowed: true });
        let request = messages::ResourceRequest { kind: kind.to_owned(), config, capabilities };
        self.call(methods, &request).map(|answer: messages::ResourceResponse| answer.diagnostics)
    }

    /// Calls a method, given by its names in protocols 5 and 6.
    fn call<T: Message + Default>(
        &mut self,
        [five, six]: [&str; 2],
        message: &impl Message,
    ) -> Result<T, Diagnostic> {
        let method = match self.connection.protocol {
            Protocol::Five => format!("tfplugin5.Provider/{five}"),
            Protocol::Six => format!("tfplugin6.Provider/{six}"),
        };
        let answer = self.connection.call(&method, message);
        answer.map_err(|fault| fault.report(self.provider, &mut self.process))
    }
}

impl Connection {
    fn open(handshake: &str) -> Result<Self, Fault> {
        let fields: Vec<_> = handshake.split('|').collect();
        let ["1", version, network, address, ..] = fields[..] else {
            let start = format!("{handshake:.80}");
            return Err(Fault::Other(format!(
                "It printed {start:?} instead of a plugin's greeting."
            )));
        };
        let protocol = match (version, fields.get(4)) {
            ("5", Some(&"grpc")) => Protocol::Five,
            ("6", Some(&"grpc")) => Protocol::Six,
            _ => {
                return Err(Fault::Other(format!(
                    "It speaks plugin protocol {version:.8}, and only 5 and 6 over gRPC are known."
                )));
            }
        };
        let builder = subsoil_registry::http::client_builder()
            .no_proxy()
            .timeout(None)
            .http2_prior_knowledge()
            .http2_initial_stream_window_size(MAX_SIZE as u32)
            .http2_initial_connection_window_size(MAX_SIZE as u32);
        let is_local = |address: SocketAddr| address.ip().is_loopback();
        let (builder, authority) = match network {
            #[cfg(unix)]
            "unix" => (builder.unix_socket(address), "localhost"),
            "tcp" if address.parse().is_ok_and(is_local) => (builder, address),
            _ => {
                return Err(Fault::Other(format!(
                    "It listens at {address:?}, which is not local."
                )));
            }
        };
        let client = builder.build().map_err(|error| Fault::of(&error))?;
        let connection = Self { protocol, client, authority: authority.to_owned() };

        // From here on, what it prints comes as a stream, and it stalls if nobody takes that.
        let output = connection.request("plugin.GRPCStdio/StreamStdio", &());
        thread::spawn(|| output.send().and_then(|mut stream| stream.copy_to(&mut io::sink())));
        Ok(connection)
    }

    fn request(&self, method: &str, message: &impl Message) -> RequestBuilder {
        let message = message.encode_to_vec();
        let length = (message.len() as u32).to_be_bytes();
        self.client
            .post(format!("http://{}/{method}", self.authority))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body([&[0][..], &length, &message].concat())
    }

    fn call<T: Message + Default>(&self, method: &str, message: &impl Message) -> Result<T, Fault> {
        let request = self.request(method, message).timeout(timeout());
        let response = request.send().map_err(|error| Fault::of(&error))?;
        // A call that fails has no body, so its status comes among the headers.
        if let Some(reason) = response.headers().get("grpc-message").filter(|it| !it.is_empty()) {
            let reason = percent_encoding::percent_decode(reason.as_bytes()).decode_utf8_lossy();
            return Err(Fault::Other(format!("It refused {method}: {reason:.500}.")));
        }
        let mut body = Vec::new();
        response.take(MAX_SIZE).read_to_end(&mut body).map_err(|error| Fault::of(&error))?;
        let length = body.len().checked_sub(FRAME_HEADER);
        if length.is_none_or(|length| body[1..FRAME_HEADER] != (length as u32).to_be_bytes()) {
            return Err(Fault::Broken(format!("its answer to {method} is incomplete")));
        }
        T::decode(Bytes::from(body).slice(FRAME_HEADER..))
            .map_err(|error| Fault::Other(format!("Its answer to {method} is invalid: {error}.")))
    }
}

impl Fault {
    fn of(error: &(dyn std::error::Error + 'static)) -> Self {
        let inner = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        let error = inner.map_or(error, |inner| inner);
        if error.downcast_ref().is_some_and(reqwest::Error::is_timeout) {
            return Self::Silent;
        }
        error.source().map_or_else(|| Self::Broken(error.to_string()), Self::of)
    }

    fn report(self, provider: &Provider, process: &mut Process) -> Diagnostic {
        match self {
            Self::Silent => {
                failure(provider, format!("It gave no answer for {} s.", timeout().as_secs()))
                    .with_help(format!("{TIMEOUT_VARIABLE} sets how many seconds to wait."))
            }
            Self::Broken(cause) => {
                let unreachable = || format!("The connection to it failed: {cause}.");
                failure(provider, process.ending().unwrap_or_else(unreachable))
            }
            Self::Other(detail) => failure(provider, detail),
        }
    }
}

fn timeout() -> Duration {
    let seconds = env::var(TIMEOUT_VARIABLE).ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into())
}

fn unstartable(error: &io::Error) -> String {
    const EXEC_FORMAT_ERROR: i32 = 8;
    match error.kind() {
        _ if cfg!(unix) && error.raw_os_error() == Some(EXEC_FORMAT_ERROR) => {
            format!("It is not a program for this platform, {}.", Platform::current())
        }
        io::ErrorKind::NotFound => "Its interpreter or dynamic loader is missing.".to_owned(),
        _ => format!("It cannot be started: {error}."),
    }
}

fn failure(provider: &Provider, detail: String) -> Diagnostic {
    Diagnostic::error(PROVIDER_FAILED, format!("Provider {} failed", provider.address))
        .with_detail(printable(&detail))
        .with_help(format!("The program is {}.", provider.executable.display()))
}

/// A provider's text, without what would steer a terminal.
pub fn printable(text: &str) -> String {
    text.trim().replace(|c: char| c.is_control() && c != '\n', " ")
}
