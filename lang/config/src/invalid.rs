//! Why a string is not the address, version or constraint that it should be.

use subsoil_syntax::{Code, Diagnostic, Fix, Span};

use crate::secret::redact;

/// A parse failure. Its reason holds no secret, and neither does its help.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}{}", self.help().map(|help| format!(" {help}")).unwrap_or_default())]
pub struct Invalid {
    /// Whole sentences.
    pub reason: String,
    /// The text that was probably meant, in full.
    pub suggestion: Option<String>,
}

impl Invalid {
    pub(crate) fn new(reason: impl AsRef<str>) -> Self {
        Self { reason: redact(reason.as_ref()).into_owned(), suggestion: None }
    }

    pub(crate) fn suggesting(self, text: impl Into<Option<String>>) -> Self {
        Self { suggestion: text.into(), ..self }
    }

    pub fn help(&self) -> Option<String> {
        self.suggestion.as_ref().map(|text| format!("Did you mean \"{}\"?", redact(text)))
    }

    /// An error about the string literal at `span`, quotes included.
    pub fn diagnostic(&self, code: &'static Code, summary: &str, span: Span) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(code, summary).at(span).with_detail(&self.reason);
        diagnostic.help = self.help();
        // A fix travels in reports, and is written between quotes as it stands.
        let plain = |text: &&String| redact(text) == **text && !text.contains(['"', '\\', '{']);
        diagnostic.fix =
            self.suggestion.as_ref().filter(plain).map(|text| {
                Fix::guess(format!("Change to \"{text}\""), span, format!("\"{text}\""))
            });
        diagnostic
    }
}
