//! Diagnostics as plain data. Terminal, JSON and editor output are views of it.

use crate::Span;

/// A kind of finding. Its name is stable: users silence and look up findings by it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub name: &'static str,
    /// Markdown. The first paragraph can stand alone.
    pub explanation: &'static str,
}

impl Code {
    /// The explanation, without the space that starts each line of a doc comment.
    pub fn markdown(&self) -> String {
        let lines = self.explanation.lines().map(|line| line.strip_prefix(' ').unwrap_or(line));
        lines.flat_map(|line| [line, "\n"]).collect()
    }

    /// The first sentence of the explanation, on one line.
    pub fn headline(&self) -> String {
        let lines = self.explanation.lines().map(str::trim).take_while(|line| !line.is_empty());
        let paragraph = Vec::from_iter(lines).join(" ");
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }
}

/// Declares a crate's [`Code`]s and an `ALL` list. Each doc comment is the explanation for users.
#[macro_export]
macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $constant:ident = $name:literal;)+) => {
        $(
            $(#[doc = $doc])+
            pub const $constant: &$crate::Code =
                &$crate::Code { name: $name, explanation: concat!($($doc, "\n"),+) };
        )+
        /// Every code of this crate.
        pub const ALL: &[&$crate::Code] = &[$($constant),+];
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Notice,
}

/// A related place, such as the declaration that a value conflicts with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

/// Edits that resolve a diagnostic.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    /// Whether the edits keep the configuration's meaning, and so may be applied unasked.
    pub safe: bool,
}

impl Fix {
    /// A replacement that keeps the meaning.
    pub fn safe(title: impl Into<String>, span: Span, replacement: impl Into<String>) -> Self {
        let edits = vec![Edit { span, replacement: replacement.into() }];
        Self { title: title.into(), edits, safe: true }
    }

    /// A replacement that a person should confirm.
    pub fn guess(title: impl Into<String>, span: Span, replacement: impl Into<String>) -> Self {
        Self { safe: false, ..Self::safe(title, span, replacement) }
    }
}

/// A finding. Boxed, so that it is cheap to return in a `Result`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Diagnostic(Box<Finding>);

/// The fields of a [`Diagnostic`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub code: &'static Code,
    pub severity: Severity,
    /// A headline without a final full stop.
    pub summary: String,
    /// Whole sentences that explain the headline. May be empty.
    pub detail: String,
    /// The smallest range that is responsible.
    pub span: Option<Span>,
    pub labels: Vec<Label>,
    /// What to do next, in whole sentences.
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &'static Code, summary: impl Into<String>) -> Self {
        Self(Box::new(Finding {
            code,
            severity,
            summary: summary.into(),
            detail: String::new(),
            span: None,
            labels: Vec::new(),
            help: None,
            fix: None,
        }))
    }

    pub fn error(code: &'static Code, summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, summary)
    }

    pub fn warning(code: &'static Code, summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, summary)
    }

    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = span.into();
        self
    }

    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    pub fn with_label(mut self, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        self.labels.extend(span.into().map(|span| Label { span, message: message.into() }));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn with_fix(mut self, fix: Fix) -> Self {
        self.fix = Some(fix);
        self
    }

    /// Adds "did you mean", with a fix, if a candidate is close to `name`, written at `span`.
    pub fn suggesting<'a>(
        self,
        name: &str,
        span: Span,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let Some(nearest) = crate::suggest::nearest(name, candidates) else { return self };
        // In quotes or in JSON the span covers more than the name, and a fix would break it.
        if span.range().len() != name.len() {
            return self.with_help(format!("Did you mean `{nearest}`?"));
        }
        self.meaning(span, nearest)
    }

    /// Adds "did you mean", with a fix that puts `meant` at `span`.
    pub fn meaning(self, span: Span, meant: &str) -> Self {
        let fix = Fix::guess(format!("Change to `{meant}`"), span, meant);
        self.with_help(format!("Did you mean `{meant}`?")).with_fix(fix)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Finding {
        &mut self.0
    }
}
