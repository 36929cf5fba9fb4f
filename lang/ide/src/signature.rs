//! The signatures of functions, and which call the cursor is in.

use subsoil_config::Dialect;
use subsoil_syntax::TokenKind::{CloseBrace, Comma, DoubleColon, Name, OpenParen};
use subsoil_syntax::lexer::lex;
use subsoil_value::functions::{self, Arity, Peer, Special};

use crate::Document;

pub struct Signature {
    pub name: String,
    /// `join(separator string, lists... list(string)) string`
    pub text: String,
    /// Each as it is in `text`.
    pub parameters: Vec<String>,
    pub doc: Option<String>,
    variadic: bool,
}

impl Signature {
    fn of_builtin(function: &functions::Function) -> Self {
        Self {
            name: function.name.to_owned(),
            text: function.signature(),
            parameters: function.params.iter().map(ToString::to_string).collect(),
            doc: Some(function.doc.to_owned()),
            variadic: function.params.last().is_some_and(|last| last.arity == Arity::Repeated),
        }
    }
}

impl Document<'_> {
    /// The innermost call that is open at `offset`, and the index of the parameter being given.
    /// It is found among the tokens, since a call that is being typed seldom parses.
    pub fn signature_help(&self, offset: u32) -> Option<(Signature, usize)> {
        let source = &self.file.source;
        let tokens = lex(source).tokens;
        let before = &tokens[..tokens.partition_point(|token| token.span.start < offset)];
        let floor = self.trail(offset).attribute.map_or(0, |attribute| attribute.name.span.start);
        let (mut depth, mut commas) = (0usize, 0);
        for (index, token) in before.iter().enumerate().rev() {
            if token.span.start < floor || floor == 0 && token.kind == CloseBrace && depth == 0 {
                break;
            } else if token.kind.is_closer() {
                depth += 1;
            } else if token.kind.closer().is_none() {
                commas += usize::from(token.kind == Comma && depth == 0);
            } else if depth > 0 {
                depth -= 1;
            } else if token.kind == OpenParen && index > 0 && before[index - 1].kind == Name {
                let mut first = index - 1;
                while first >= 2 && before[first - 1].kind == DoubleColon {
                    first -= 2;
                }
                let name = source.slice(before[first].span.to(before[index - 1].span));
                let Some(signature) = self.signature(name) else {
                    commas = 0;
                    continue;
                };
                let last = signature.parameters.len().saturating_sub(1);
                let active = if signature.variadic { commas.min(last) } else { commas };
                return Some((signature, active));
            } else {
                commas = 0;
            }
        }
        None
    }

    pub(crate) fn signature(&self, name: &str) -> Option<Signature> {
        if let Some(function) = functions::lookup(name) {
            return Some(Signature::of_builtin(function));
        }
        let (provider, short) = name.strip_prefix("provider::")?.split_once("::")?;
        let provider = self.provider(provider)?;
        let function = provider.function(short)?;
        let fixed = function.parameters.iter().map(|each| format!("{} {}", each.name, each.ty));
        let rest = function.variadic.iter().map(|each| format!("{}... {}", each.name, each.ty));
        let parameters = Vec::from_iter(fixed.chain(rest));
        let doc = function.description.and_then(|description| provider.describe(description));
        Some(Signature {
            name: name.to_owned(),
            text: format!("{name}({}) {}", parameters.join(", "), function.returns),
            parameters,
            doc: doc.or_else(|| Some(function.summary.to_string())),
            variadic: function.variadic.is_some(),
        })
    }

    /// Every function that the module can call.
    pub(crate) fn signatures(&self) -> Vec<Signature> {
        let dialect = |peer| match peer {
            Peer::Terraform => Dialect::Terraform,
            Peer::OpenTofu => Dialect::OpenTofu,
        };
        let builtin = functions::all().filter(|function| {
            self.allows(function.only.map(dialect)) && function.special() != Some(Special::Type)
        });
        let mut all = Vec::from_iter(builtin.map(Signature::of_builtin));
        all.sort_by(|a, b| a.name.cmp(&b.name));
        for provider in self.module().required_providers.keys() {
            let names = self.provider(provider).into_iter().flat_map(|of| of.function_names());
            all.extend(
                names.flat_map(|name| self.signature(&format!("provider::{provider}::{name}"))),
            );
        }
        all
    }
}
