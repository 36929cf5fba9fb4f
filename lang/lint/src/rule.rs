//! How a rule is declared.

use std::sync::Arc;

use subsoil_syntax::{Code, Diagnostic, Severity, Span};

use crate::config::Options;
use crate::lint::Lint;

pub struct Rule {
    pub code: Code,
    pub severity: Severity,
    pub group: Group,
    pub(crate) kind: Kind,
}

/// Decides whether a rule runs when nothing names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// TFLint's `recommended` preset, which is the default.
    Recommended,
    /// The rest of TFLint's `all` preset.
    All,
    /// TFLint's, but in no preset.
    Optional,
    /// Not TFLint's. These run unless `disabled_by_default` is set.
    Own,
}

pub(crate) enum Kind {
    Plain(fn(&Lint, &mut Vec<Diagnostic>)),
    /// Makes the check from the options in the rule's block.
    Configured(fn(&mut Options) -> Result<Check, Diagnostic>),
}

pub(crate) type Check = Arc<dyn Fn(&Lint, &mut Vec<Diagnostic>) + Send + Sync>;

impl Rule {
    /// The rule that reports `code`, if one does.
    pub fn of(code: &Code) -> Option<&'static Self> {
        crate::RULES.iter().copied().find(|rule| rule.code.name == code.name)
    }

    pub(crate) fn finding(&'static self, span: Span, summary: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.severity, &self.code, summary).at(span)
    }
}

/// Declares `RULE`. The doc comment is the explanation for users. Its first `hcl` example must be
/// reported and its second must not, which a test checks.
macro_rules! rule {
    (
        $(#[doc = $doc:literal])+
        $name:literal, $severity:ident, $group:ident, $kind:ident($function:ident)
    ) => {
        pub static RULE: $crate::Rule = $crate::Rule {
            code: subsoil_syntax::Code { name: $name, explanation: concat!($($doc, "\n"),+) },
            severity: subsoil_syntax::Severity::$severity,
            group: $crate::Group::$group,
            kind: $crate::rule::Kind::$kind($function),
        };
    };
}
pub(crate) use rule;
