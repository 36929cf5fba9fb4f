//! A connection to a language server. The tests and the benchmark share it.

use std::io::BufReader;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId, Response};
use serde_json::Value;

/// A server that says nothing for this long has failed.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Wire {
    pub server: Child,
    messages: Receiver<Message>,
    requests: i32,
}

impl Wire {
    pub fn start(command: &mut Command) -> Self {
        let server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = server.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = sender.send(message);
            }
        });
        Self { server, messages, requests: 0 }
    }

    pub fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification { method: method.to_owned(), params });
    }

    pub fn request(&mut self, method: &str, params: Value) -> RequestId {
        self.requests += 1;
        self.send(Request { id: self.requests.into(), method: method.to_owned(), params });
        self.requests.into()
    }

    /// The next message. A request from the server has been granted.
    #[track_caller]
    pub fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(PATIENCE).expect("the server said no more");
        if let Message::Request(request) = &message {
            self.send(Response::new_ok(request.id.clone(), Value::Null));
        }
        message
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
