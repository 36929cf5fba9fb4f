//! Why a package could not be had. One failure may concern many calls.

use std::io;

use subsoil_config::secret::redact;
use subsoil_syntax::{Code, Diagnostic, Span};

use crate::codes;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// A diagnostic that has no place yet, and whose text may still hold secrets.
#[derive(Debug, Clone)]
pub(crate) struct Failure(Diagnostic);

impl Failure {
    pub fn new(code: &'static Code, summary: &str, detail: impl Into<String>) -> Self {
        Self(Diagnostic::error(code, summary).with_detail(detail))
    }

    pub fn address(detail: impl Into<String>) -> Self {
        Self::new(codes::UNUSABLE_ADDRESS, "Unusable module address", detail)
    }

    pub fn package(detail: impl Into<String>) -> Self {
        Self::new(codes::INVALID_PACKAGE, "Invalid module package", detail)
    }

    pub fn code(&self) -> &'static Code {
        self.0.code
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// What the HTTP client or a registry reported.
    pub fn of_request(summary: &str, error: subsoil_registry::Error) -> Self {
        let code = if error.is_not_found() { codes::MODULE_NOT_FOUND } else { codes::FETCH_FAILED };
        let mut failure = Self::new(code, summary, error.message);
        failure.0.help = error.help;
        failure
    }

    /// The diagnostic to show, without secrets or a server's control characters.
    pub fn at(self, span: impl Into<Option<Span>>) -> Diagnostic {
        let clean = |text: &str| redact(text).replace(|c: char| c.is_control() && c != '\n', " ");
        let mut diagnostic = self.0.at(span);
        diagnostic.detail = clean(&diagnostic.detail);
        diagnostic.help = diagnostic.help.as_deref().map(clean);
        diagnostic
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let failure = Self::new(codes::INSTALL_FAILED, "Cannot write modules", sentence(&error));
        match error.kind() {
            StorageFull | QuotaExceeded => failure.with_help("Free some space and try again."),
            PermissionDenied | ReadOnlyFilesystem => failure.with_help(
                "Make the directory writable. SUBSOIL_CACHE_DIR moves the cache, and TF_DATA_DIR \
                 the installed modules.",
            ),
            _ => failure,
        }
    }
}

/// A library's message with a capital letter and a full stop.
pub(crate) fn sentence(message: &impl ToString) -> String {
    let mut text = format!("{}.", message.to_string().trim_end_matches('.'));
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// Offers the name that `wanted` was probably meant to be, or else some of the `names`.
pub(crate) fn alternatives(wanted: &str, kind: &str, names: &[&str]) -> String {
    const SHOWN: usize = 8;
    let mut ranked = names.to_vec();
    let shared = |name: &str| name.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count();
    ranked.sort_by_key(|name| std::cmp::Reverse(shared(name)));
    let nearest = subsoil_syntax::suggest::nearest(wanted, ranked.iter().copied().take(1))
        .or_else(|| subsoil_syntax::suggest::nearest(wanted, ranked.iter().copied()));
    let guess = nearest.map(|name| format!("Did you mean `{name}`? ")).unwrap_or_default();
    match ranked.len() {
        0 => format!("There are no {kind}."),
        1..=SHOWN => format!("{guess}The {kind} are: {}.", ranked.join(", ")),
        all => format!("{guess}The nearest of {all} {kind} are: {}.", ranked[..SHOWN].join(", ")),
    }
}
