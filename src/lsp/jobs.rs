//! The requests that wait on the network. Each has a thread, so the server goes on answering.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lsp_server::RequestId;
use serde_json::Value;
use subsoil_config::settings::Settings;
use subsoil_config::{Dialect, Version};
use subsoil_registry::Registry;
use subsoil_syntax::Diagnostic;

use super::events::Event;
use super::text::Range;
use super::{Refusal, Server, alert, respond};
use crate::project::Context;

#[derive(Default)]
pub struct Jobs {
    waiting: RefCell<HashSet<RequestId>>,
    /// Each remembers its answers, so typing a version makes one request.
    registries: RefCell<HashMap<Option<Dialect>, Arc<Registry>>>,
}

pub enum Finished {
    /// To complete the text in the range.
    Versions(Range, subsoil_registry::Result<Vec<Version>>),
    /// With what could not be installed.
    Installation(Vec<Diagnostic>),
}

impl Jobs {
    /// Whether a job will answer the request.
    pub fn answers(&self, id: &RequestId) -> bool {
        self.waiting.borrow().contains(id)
    }

    /// The work goes on, since the cache keeps what it brings.
    pub fn cancel(&self, id: RequestId) {
        if self.waiting.borrow_mut().remove(&id) {
            respond(id, Err(Refusal::cancelled()));
        }
    }

    pub fn registry(&self, context: &Context, dialect: Option<Dialect>) -> Arc<Registry> {
        let new = || Arc::new(context.registry(&Settings { dialect, ..Settings::default() }));
        self.registries.borrow_mut().entry(dialect).or_insert_with(new).clone()
    }
}

impl Server {
    pub(super) fn start(&self, id: &RequestId, work: impl FnOnce() -> Finished + Send + 'static) {
        let (id, events) = (id.clone(), self.inbox.sender());
        self.jobs.waiting.borrow_mut().insert(id.clone());
        std::thread::spawn(move || {
            events.send(Event::Finished(id, catch_unwind(AssertUnwindSafe(work)).ok())).is_ok()
        });
    }

    /// A job that panicked has no outcome.
    pub(super) fn finish(&mut self, id: RequestId, outcome: Option<Finished>) {
        let answer = match outcome {
            Some(Finished::Versions(range, Ok(versions))) => Ok(self.version_list(range, versions)),
            Some(Finished::Versions(_, Err(error))) => {
                // The registry would remember the failure too.
                self.jobs.registries.take();
                eprintln!("Cannot list versions: {}", error.message);
                Ok(Value::Null)
            }
            Some(Finished::Installation(failures)) => {
                for failure in failures {
                    alert(&subsoil_config::secret::redact(&format!(
                        "{}. {}",
                        failure.summary, failure.detail
                    )));
                }
                self.surroundings_changed();
                Ok(Value::Null)
            }
            None => Err(Refusal::panicked()),
        };
        if self.jobs.waiting.borrow_mut().remove(&id) {
            respond(id, answer);
        }
    }
}
