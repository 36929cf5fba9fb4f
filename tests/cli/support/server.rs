//! An HTTP server on loopback: fixed replies, a module registry and real git, with a log,
//! authentication and faults.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;

use super::repository::{Repository, git};

#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
    }

    pub fn json(value: serde_json::Value) -> Self {
        Self::ok(value.to_string()).header("Content-Type", "application/json")
    }

    pub fn redirect(url: &str) -> Self {
        Self::status(302).header("Location", url)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    /// The size of the git pack, or of the file under `/files/`, that was sent in reply.
    pub download: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// Replies with this status instead.
    Status(u16),
    /// Sends half of a download and hangs up.
    Truncate,
    /// Sends half of a download and waits for the client to hang up.
    Stall,
}

#[derive(Default)]
struct State {
    routes: HashMap<String, Reply>,
    versions: HashMap<String, Vec<serde_json::Value>>,
    guards: Vec<(String, String)>,
    faults: Vec<(String, Fault)>,
    log: Vec<Request>,
    stalled: bool,
    stopped: bool,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    repositories: TempDir,
}

/// Serves until dropped. Discovery answers from the start, with `modules.v1` at `/v1/modules/`.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let repositories = TempDir::new().unwrap();
        let shared =
            Arc::new(Shared { state: Mutex::default(), changed: Condvar::new(), repositories });
        let server = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.state().stopped) {
                let shared = shared.clone();
                // A client that hangs up is not the server's error.
                thread::spawn(move || shared.serve(stream).ok());
            }
        });
        let services = json!({ "modules.v1": "/v1/modules/" });
        server.route("/.well-known/terraform.json", Reply::json(services));
        server
    }

    /// `127.0.0.1:PORT`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// CLI configuration that sends the named registries here.
    pub fn host_blocks(&self, hosts: &[&str]) -> String {
        let services =
            format!("services = {{ \"modules.v1\" = \"{}\" }}", self.url("/v1/modules/"));
        hosts.iter().map(|host| format!("host \"{host}\" {{\n  {services}\n}}\n")).collect()
    }

    /// Answers `path` with `reply` from now on, and returns its URL. An `ETag` is honoured.
    pub fn route(&self, path: &str, reply: Reply) -> String {
        self.shared.state().routes.insert(path.to_owned(), reply);
        self.url(path)
    }

    /// Serves `/files/NAME`, and returns its URL.
    pub fn file(&self, name: &str, contents: impl Into<Vec<u8>>) -> String {
        self.route(&format!("/files/{name}"), Reply::ok(contents))
    }

    /// A new repository, served at `/git/NAME.git`.
    pub fn repository(&self, name: &str) -> Repository {
        let path = self.shared.repositories.path().join(format!("{name}.git"));
        Repository::init(path, self.url(&format!("/git/{name}.git")))
    }

    /// Lists a version of `NAMESPACE/NAME/SYSTEM`, to be fetched from `location`.
    pub fn publish(&self, module: &str, version: &str, location: &str) {
        let listing = {
            let mut state = self.shared.state();
            let versions = state.versions.entry(module.to_owned()).or_default();
            versions.push(json!({ "version": version }));
            json!({ "modules": [{ "versions": versions }] })
        };
        self.route(&format!("/v1/modules/{module}/versions"), Reply::json(listing));
        let download = Reply::status(204).header("X-Terraform-Get", location);
        self.route(&format!("/v1/modules/{module}/{version}/download"), download);
    }

    /// Answers 401 under `prefix` unless the `Authorization` header is exactly this.
    pub fn require(&self, prefix: &str, authorization: &str) {
        self.shared.state().guards.push((prefix.to_owned(), authorization.to_owned()));
    }

    /// Spoils the next `times` replies under `prefix`.
    pub fn fault(&self, prefix: &str, fault: Fault, times: usize) {
        self.shared.state().faults.extend(vec![(prefix.to_owned(), fault); times]);
    }

    /// Returns once a [`Fault::Stall`] has struck.
    pub fn wait_for_stall(&self) {
        let patience = Duration::from_secs(60);
        let waiting = |state: &mut State| !state.stalled;
        let waited = self.shared.changed.wait_timeout_while(self.shared.state(), patience, waiting);
        assert!(std::mem::take(&mut waited.unwrap().0.stalled), "the download never began");
    }

    /// The requests under `prefix` since the last reset.
    pub fn requests(&self, prefix: &str) -> Vec<Request> {
        let state = self.shared.state();
        state.log.iter().filter(|request| request.path.starts_with(prefix)).cloned().collect()
    }

    /// The sizes of the git packs and files sent since the last reset.
    pub fn downloads(&self) -> Vec<usize> {
        self.requests("").iter().filter_map(|request| request.download).collect()
    }

    pub fn reset(&self) {
        self.shared.state().log.clear();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.state().stopped = true;
        // Wakes the listener, so that it sees the flag.
        TcpStream::connect(self.address).ok();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Answers one request and closes the connection.
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let (mut request, body) = read_request(&mut BufReader::new(&stream))?;
        let reply = self.answer(&request, &body);
        let is_file = request.path.starts_with("/files/") && request.method == "GET";
        let is_pack = reply.body.windows(7).any(|bytes| bytes == b"PACK\0\0\0");
        request.download =
            (reply.status == 200 && (is_file || is_pack)).then_some(reply.body.len());
        let cut = request.download.and_then(|_| self.take_fault(&request, true));
        self.state().log.push(request.clone());

        let mut head = format!("HTTP/1.1 {} Reply\r\nConnection: close\r\n", reply.status);
        for (name, value) in &reply.headers {
            head += &format!("{name}: {value}\r\n");
        }
        stream
            .write_all(format!("{head}Content-Length: {}\r\n\r\n", reply.body.len()).as_bytes())?;
        if request.method != "HEAD" {
            stream
                .write_all(&reply.body[..reply.body.len() / if cut.is_some() { 2 } else { 1 }])?;
        }
        if cut == Some(Fault::Stall) {
            self.state().stalled = true;
            self.changed.notify_all();
            stream.read_to_end(&mut Vec::new())?;
        }
        Ok(())
    }

    fn take_fault(&self, request: &Request, cutting: bool) -> Option<Fault> {
        let faults = &mut self.state().faults;
        let due = faults.iter().position(|(prefix, fault)| {
            request.path.starts_with(prefix) && matches!(fault, Fault::Status(_)) != cutting
        })?;
        Some(faults.remove(due).1)
    }

    fn answer(&self, request: &Request, body: &[u8]) -> Reply {
        if let Some(Fault::Status(status)) = self.take_fault(request, false) {
            return Reply::status(status);
        }
        let state = self.state();
        for (prefix, expected) in &state.guards {
            let given = request.headers.get("authorization");
            if request.path.starts_with(prefix) && given != Some(expected) {
                let scheme = expected.split(' ').next().unwrap();
                let challenge = format!("{scheme} realm=\"test\"");
                return Reply::status(401).header("WWW-Authenticate", &challenge);
            }
        }
        if let Some(reply) = state.routes.get(&request.path) {
            let known = request.headers.get("if-none-match");
            let same = reply.headers.iter().any(|(name, tag)| name == "ETag" && Some(tag) == known);
            return if same { Reply::status(304) } else { reply.clone() };
        }
        drop(state);
        match request.path.strip_prefix("/git/") {
            Some(path) => answer_git(self.repositories.path(), path, request, body),
            None => Reply::status(404),
        }
    }
}

fn read_request(reader: &mut impl BufRead) -> io::Result<(Request, Vec<u8>)> {
    let mut lines = reader.lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut words = first.split(' ');
    let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut headers = HashMap::new();
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    let (method, path, query) = (method.to_owned(), path.to_owned(), query.to_owned());
    Ok((Request { method, path, query, headers, download: None }, body))
}

/// Runs `git http-backend` as a CGI program.
fn answer_git(root: &Path, path: &str, request: &Request, body: &[u8]) -> Reply {
    let header = |name: &str| request.headers.get(name).map_or("", String::as_str);
    let mut backend = git(root)
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", root)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("GIT_PROTOCOL", header("git-protocol"))
        .env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", format!("/{path}"))
        .env("QUERY_STRING", &request.query)
        .env("CONTENT_TYPE", header("content-type"))
        .env("CONTENT_LENGTH", body.len().to_string())
        .env("HTTP_CONTENT_ENCODING", header("content-encoding"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // The backend does not read the body of a request that it refuses.
    backend.stdin.take().unwrap().write_all(body).ok();
    let output = backend.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let mut reply = Reply::ok(&output[end + 4..]);
    for line in str::from_utf8(&output[..end]).unwrap().lines() {
        match line.split_once(": ").unwrap() {
            ("Status", status) => reply.status = status[..3].parse().unwrap(),
            ("Content-Length", _) => {}
            (name, value) => reply = reply.header(name, value),
        }
    }
    reply
}
