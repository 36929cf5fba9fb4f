//! The language server: the protocol around `subsoil_ide` and `check`.
//!
//! One thread owns all state. It takes every waiting event before it checks anything, so a burst of
//! edits costs one check. The module that was edited is checked at once. The rest of the workspace
//! follows while the editor is quiet, and gives way to its next message.

mod actions;
mod capabilities;
mod completion;
mod documents;
mod events;
mod findings;
mod jobs;
mod modules;
mod overlay;
mod queries;
mod roots;
mod text;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};
use subsoil_analysis::Workspace;

use self::capabilities::Client;
use self::documents::Opened;
use self::events::{Event, Inbox};
use self::findings::Findings;
use self::modules::Modules;
use self::overlay::Overlay;
use self::roots::{Roots, Setup};
use crate::commands::check::supply::{self, SupplyFlags};
use crate::project::{Context, Failure};

/// How long the editor must be quiet before modules other than the edited one are checked.
const QUIET: Duration = Duration::from_millis(25);

struct Server {
    context: Context,
    overlay: Arc<Overlay>,
    inbox: Inbox,
    client: Client,
    folders: Vec<PathBuf>,
    opened: HashMap<PathBuf, Opened>,
    roots: Roots,
    modules: Modules,
    findings: Findings,
    jobs: jobs::Jobs,
}

/// Why a request has no result.
struct Refusal(ErrorCode, String);

type Answer = Result<Value, Refusal>;

impl Refusal {
    fn invalid(what: &str) -> Self {
        Self(ErrorCode::InvalidParams, format!("The request has no valid `{what}`."))
    }

    fn failed(reason: impl Into<String>) -> Self {
        Self(ErrorCode::RequestFailed, reason.into())
    }

    fn panicked() -> Self {
        Self(ErrorCode::InternalError, "subsoil failed. Its log has the cause.".to_owned())
    }

    fn cancelled() -> Self {
        Self(ErrorCode::RequestCanceled, "The request was cancelled.".to_owned())
    }
}

/// Speaks the protocol on standard input and output until the editor says to exit.
pub fn serve(context: &Context, flags: SupplyFlags) -> Result<ExitCode, Failure> {
    let cache = crate::commands::cache()?.unguarded();
    let offline = supply::registries(context, true);
    let setup = Box::leak(Box::new(Setup { cache, flags, offline }));
    let roots = Roots::new(setup)?;
    let inbox = Inbox::open();
    let parameters = loop {
        match inbox.next(None) {
            Some(Event::Message(Message::Request(request))) if request.method == "initialize" => {
                respond(request.id, Ok(Client::new(&request.params).welcome()));
                break request.params;
            }
            Some(Event::Message(Message::Request(request))) => {
                let reason = "The server has not been initialized.".to_owned();
                respond(request.id, Err(Refusal(ErrorCode::ServerNotInitialized, reason)));
            }
            Some(Event::Exit) => return Ok(ExitCode::FAILURE),
            _ => {}
        }
    };
    let overlay = Arc::new(Overlay::new(inbox.sender()));
    setup.cache.catalogues().iter().for_each(|dir| overlay.consult_listing(dir));
    let mut workspace = Workspace::new(overlay.clone());
    workspace.interruption = inbox.interruption();
    let mut server = Server {
        context: Context { workspace, global: context.global.clone() },
        overlay,
        inbox,
        client: Client::new(&parameters),
        folders: capabilities::folders(&parameters),
        opened: HashMap::new(),
        roots,
        modules: Modules::default(),
        findings: Findings::default(),
        jobs: jobs::Jobs::default(),
    };
    let code = server.run();
    std::mem::forget(server);
    Ok(code)
}

impl Server {
    fn run(&mut self) -> ExitCode {
        let (mut last_event, mut shut_down) = (Instant::now(), false);
        loop {
            let patience = match () {
                () if shut_down => None,
                () if self.findings.is_urgent() => Some(Duration::ZERO),
                () => {
                    (!self.modules.is_settled()).then(|| QUIET.saturating_sub(last_event.elapsed()))
                }
            };
            let Some(event) = self.inbox.next(patience) else {
                self.guarded(Self::check_next);
                continue;
            };
            match event {
                Event::Exit => {
                    return if shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE };
                }
                Event::Message(Message::Request(Request { id, .. })) if shut_down => {
                    let reason = "The server has been shut down.".to_owned();
                    respond(id, Err(Refusal(ErrorCode::InvalidRequest, reason)));
                }
                Event::Message(Message::Request(request)) => {
                    shut_down = request.method == "shutdown";
                    self.request(request);
                }
                Event::Message(Message::Notification(notification)) => {
                    self.guarded(|server| server.notification(notification));
                }
                Event::Message(Message::Response(_)) => {}
                Event::Changed(path, change) => {
                    _ = self.guarded(|server| server.changed_on_disk(&path, change))
                }
                Event::Finished(id, outcome) => {
                    _ = self.guarded(|server| server.finish(id, outcome))
                }
            }
            last_event = Instant::now();
        }
    }

    /// A panic is a bug in one answer, and no reason to take the others away. It has been printed.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).ok()
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        if self.inbox.is_cancelled(&id) {
            return respond(id, Err(Refusal::cancelled()));
        }
        let answer = self.guarded(|server| server.answer(&id, &method, &params));
        if !self.jobs.answers(&id) {
            respond(id, answer.unwrap_or_else(|| Err(Refusal::panicked())));
        }
    }

    fn answer(&mut self, id: &RequestId, method: &str, params: &Value) -> Answer {
        match method {
            "shutdown" => Ok(Value::Null),
            "textDocument/codeAction" => self.code_actions(params),
            "textDocument/completion" => self.completion(id, params),
            "textDocument/definition" | "textDocument/declaration" => self.definition(params),
            "textDocument/diagnostic" => self.pull_diagnostics(params),
            "textDocument/documentHighlight" => self.highlights(params),
            "textDocument/documentLink" => self.links(params),
            "textDocument/documentSymbol" => self.document_symbols(params),
            "textDocument/foldingRange" => self.folding_ranges(params),
            "textDocument/formatting" => self.formatting(params),
            "textDocument/hover" => self.hover(params),
            "textDocument/inlayHint" => self.inlay_hints(params),
            "textDocument/prepareRename" => self.prepare_rename(params),
            "textDocument/references" => self.references(params),
            "textDocument/rename" => self.rename(params),
            "textDocument/selectionRange" => self.selection_ranges(params),
            "textDocument/semanticTokens/full" => self.semantic_tokens(params),
            "textDocument/signatureHelp" => self.signature_help(params),
            "workspace/executeCommand" => self.execute_command(id, params),
            "workspace/symbol" => self.workspace_symbols(params),
            _ => Err(Refusal(ErrorCode::MethodNotFound, format!("There is no method `{method}`."))),
        }
    }

    fn notification(&mut self, Notification { method, params }: Notification) {
        match &*method {
            "initialized" => self.client.register_watchers(),
            "textDocument/didOpen" => _ = self.open(params),
            "textDocument/didChange" => _ = self.change(params),
            "textDocument/didClose" => _ = self.close(&params),
            "workspace/didChangeWatchedFiles" => self.told_of_changes(&params),
            "workspace/didChangeWorkspaceFolders" => self.change_folders(&params["event"]),
            "$/cancelRequest" => {
                if let Some(id) = self.inbox.settle_cancellation(&params) {
                    self.jobs.cancel(id);
                }
            }
            _ => {}
        }
    }
}

/// If the editor has gone, the end of its input ends the server.
fn send(message: impl Into<Message>) {
    _ = message.into().write(&mut std::io::stdout().lock());
}

fn respond(id: RequestId, answer: Answer) {
    send(match answer {
        Ok(result) => Response { id, response_result: Ok(result) },
        Err(Refusal(code, reason)) => Response::new_err(id, code as i32, reason),
    });
}

fn notify(method: &str, params: Value) {
    send(Notification { method: method.to_owned(), params });
}

/// Asks the editor for something. No answer matters to the server.
fn ask(method: &str, params: Value) {
    use std::sync::atomic::{AtomicI32, Ordering};
    static NEXT: AtomicI32 = AtomicI32::new(0);
    let id = NEXT.fetch_add(1, Ordering::Relaxed).into();
    send(Request { id, method: method.to_owned(), params });
}

/// Shows the user an error.
fn alert(message: &str) {
    notify("window/showMessage", json!({ "type": 1, "message": message }));
}
