//! Failures, worded for the user.

use subsoil_config::secret::redact;
use subsoil_syntax::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong and what to do about it, in whole sentences that hold no secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub help: Option<String>,
    /// The status of the reply, if there was one. A missing local file counts as 404.
    pub status: Option<u16>,
    /// The reply's `WWW-Authenticate` header.
    pub challenge: Option<Box<str>>,
}

impl Error {
    pub fn new(message: impl AsRef<str>) -> Self {
        Self {
            message: redact(message.as_ref()).into_owned(),
            help: None,
            status: None,
            challenge: None,
        }
    }

    pub fn with_help(self, help: impl AsRef<str>) -> Self {
        Self { help: Some(redact(help.as_ref()).into_owned()), ..self }
    }

    pub fn diagnostic(self, summary: String) -> Diagnostic {
        let mut diagnostic =
            Diagnostic::error(crate::codes::LOOKUP_FAILED, summary).with_detail(self.message);
        diagnostic.help = self.help;
        diagnostic
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self.status, Some(404 | 410))
    }

    pub(crate) fn is_denied(&self) -> bool {
        matches!(self.status, Some(401 | 403))
    }
}
