//! The one queue through which the editor, the disk and other threads reach the server.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lsp_server::{Message, RequestId};
use serde::Deserialize;
use serde_json::Value;
use subsoil_analysis::Interruption;

use super::jobs::Finished;
use super::overlay::Change;

pub enum Event {
    Message(Message),
    Changed(PathBuf, Change),
    Finished(RequestId, Option<Finished>),
    /// The editor said so, or has gone.
    Exit,
}

pub struct Inbox {
    sender: Sender<Event>,
    receiver: Receiver<Event>,
    shared: Arc<Shared>,
}

/// What the reading thread tells the server ahead of the queue.
#[derive(Default)]
struct Shared {
    cancelled: Mutex<HashSet<RequestId>>,
    interruption: Arc<Interruption>,
}

impl Inbox {
    /// Starts reading standard input.
    pub fn open() -> Self {
        let (sender, receiver) = mpsc::channel();
        let inbox = Self { sender, receiver, shared: Arc::default() };
        let (sender, shared) = (inbox.sender(), inbox.shared.clone());
        std::thread::spawn(move || {
            shared.read(&sender);
            _ = sender.send(Event::Exit);
        });
        inbox
    }

    pub fn sender(&self) -> Sender<Event> {
        self.sender.clone()
    }

    /// Is raised by each message from the editor.
    pub fn interruption(&self) -> Arc<Interruption> {
        self.shared.interruption.clone()
    }

    /// The next event. `None` if `patience` runs out first.
    pub fn next(&self, patience: Option<Duration>) -> Option<Event> {
        self.shared.interruption.clear();
        match patience {
            Some(patience) => self.receiver.recv_timeout(patience).ok(),
            None => self.receiver.recv().ok(),
        }
    }

    /// Whether a cancellation of the request is further back in the queue.
    pub fn is_cancelled(&self, id: &RequestId) -> bool {
        self.shared.cancelled().contains(id)
    }

    /// Forgets a cancellation that has reached the front of the queue, and gives its request.
    pub fn settle_cancellation(&self, params: &Value) -> Option<RequestId> {
        self.shared.cancelled().take(&RequestId::deserialize(&params["id"]).ok()?)
    }
}

impl Shared {
    fn read(&self, sender: &Sender<Event>) {
        let mut input = io::stdin().lock();
        loop {
            let message = match Message::read(&mut input) {
                Ok(Some(message)) => message,
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    // The error quotes the message, which may hold a secret.
                    eprintln!("Ignoring a malformed message.");
                    continue;
                }
                Ok(None) | Err(_) => return,
            };
            if let Message::Notification(notification) = &message {
                match &*notification.method {
                    "exit" => return,
                    "$/cancelRequest" => {
                        self.cancelled().extend(RequestId::deserialize(&notification.params["id"]));
                    }
                    _ => {}
                }
            }
            _ = sender.send(Event::Message(message));
            self.interruption.raise();
        }
    }

    fn cancelled(&self) -> MutexGuard<'_, HashSet<RequestId>> {
        self.cancelled.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
