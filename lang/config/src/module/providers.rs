//! Provider requirements, configurations and references to them.

use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;
use subsoil_syntax::ast::{Attribute, Block, Body, Expr, ExprKind, Name, Step};
use subsoil_syntax::lexer::is_identifier;
use subsoil_syntax::{Diagnostic, Span};

use super::meta::own_part;
use super::{not_static, static_list, unquoted};
use crate::codes::{
    INVALID_NAME, INVALID_PROVIDER_REQUIREMENT, MISSING_ARGUMENT, UNSUPPORTED_ARGUMENT,
};
use crate::shape::{other_dialect, top_level, unsupported_block};
use crate::{Constraints, Dialect, Invalid, ProviderAddress};

/// An entry of `required_providers`.
#[derive(Debug, Clone)]
pub struct ProviderRequirement {
    pub name: Name,
    pub address: ProviderAddress,
    pub constraints: Constraints,
    /// `configuration_aliases`: further configurations that a caller must pass.
    pub aliases: Vec<ProviderRef>,
}

/// A `provider` block.
#[derive(Debug, Clone)]
pub struct ProviderConfig {
    pub name: Name,
    pub alias: Option<SmolStr>,
    /// From the deprecated `version` argument.
    pub constraints: Constraints,
    pub block: Arc<Block>,
    /// What the provider's schema governs.
    pub config: Body,
}

/// `aws`, `aws.west` or, in OpenTofu, `aws.region[key]`.
#[derive(Debug, Clone)]
pub struct ProviderRef {
    pub name: SmolStr,
    pub alias: Option<SmolStr>,
    pub key: Option<Expr>,
    pub span: Span,
}

impl ProviderRef {
    pub(super) fn parse(expr: &Expr, out: &mut Vec<Diagnostic>) -> Option<Self> {
        let read = |(name, steps): (&str, &[Step])| {
            let (alias, key) = match steps {
                [] => (None, None),
                [alias] => (Some(alias.name()?), None),
                [alias, key] => (Some(alias.name()?), Some(key.key()?.clone())),
                _ => return None,
            };
            Some(Self {
                name: name.into(),
                alias: alias.map(|alias| alias.text.clone()),
                key,
                span: expr.span,
            })
        };
        let parsed = unquoted(expr).as_traversal().and_then(read);
        if parsed.is_none() {
            out.push(not_static(
                expr,
                "Expected a provider configuration, such as `aws` or `aws.west`",
            ));
        }
        parsed
    }

    /// Whether the two name one configuration.
    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.alias == other.alias
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}

impl ProviderConfig {
    pub(super) fn new(
        name: &Name,
        block: &Arc<Block>,
        dialect: Option<Dialect>,
        out: &mut Vec<Diagnostic>,
    ) -> Self {
        let body = &block.body;
        check_local_name(name, out);
        let alias = body.value("alias").and_then(|alias| Some((alias.as_str()?, alias.span)));
        if let Some((alias, span)) = alias.filter(|(alias, _)| !is_identifier(alias)) {
            out.push(
                Diagnostic::error(INVALID_NAME, format!("`{alias}` is not a valid alias")).at(span),
            );
        }
        if let Some(Attribute { name, .. }) = body.attribute("for_each").map(Arc::as_ref) {
            let unaliased =
                Diagnostic::error(MISSING_ARGUMENT, "A provider with `for_each` needs an `alias`");
            let unaliased = body.value("alias").is_none().then(|| unaliased.at(name.span));
            out.extend(
                other_dialect(name, name.span, Some(Dialect::OpenTofu), dialect).or(unaliased),
            );
        }
        let mut config = own_part(body, top_level("provider"), None, out);
        let is_reserved = |name: &Name| {
            matches!(&**name, "count" | "depends_on" | "source") && body.attribute(name).is_some()
        };
        for reserved in config.attributes.extract_if(.., |attribute| is_reserved(&attribute.name)) {
            let summary = format!("A `provider` block cannot have `{}`", reserved.name);
            out.push(Diagnostic::error(UNSUPPORTED_ARGUMENT, summary).at(reserved.name.span));
        }
        let is_reserved = |block: &mut Arc<Block>| {
            matches!(&*block.kind, "lifecycle" | "locals") && body.block(&block.kind).is_some()
        };
        out.extend(
            config
                .blocks
                .extract_if(.., is_reserved)
                .map(|block| unsupported_block(&block.kind, [], [])),
        );
        let version = body.value("version").filter(|version| version.as_str().is_some());
        Self {
            name: name.clone(),
            alias: alias.map(|(alias, _)| alias.into()),
            constraints: version.map(|version| constraints(version, out)).unwrap_or_default(),
            block: block.clone(),
            config,
        }
    }

    /// Whether the block configures nothing, and so only says that the provider is used.
    pub fn is_empty(&self) -> bool {
        self.config.attributes.is_empty() && self.config.blocks.is_empty()
    }
}

pub(super) fn requirement(entry: &Attribute, out: &mut Vec<Diagnostic>) -> ProviderRequirement {
    let name = &entry.name;
    check_local_name(name, out);
    let mut requirement = ProviderRequirement {
        name: name.clone(),
        address: ProviderAddress::implied(name),
        constraints: Constraints::default(),
        aliases: Vec::new(),
    };
    let ExprKind::Object(items) = &entry.value.kind else {
        requirement.constraints = constraints(&entry.value, out);
        return requirement;
    };
    for item in items {
        match item.key.as_str().unwrap_or_default() {
            "source" => {
                let address = literal(&item.value, "source", str::parse, out);
                requirement.address = address.unwrap_or(requirement.address);
            }
            "version"
                if matches!(item.value.kind, ExprKind::Number(_))
                    || requirement.address.is_builtin() =>
            {
                let summary = "`version` takes a string, and the built-in provider has none";
                out.push(malformed(summary.to_owned(), item.value.span));
            }
            "version" => requirement.constraints = constraints(&item.value, out),
            "configuration_aliases" => {
                for alias in static_list(&item.value, out) {
                    match ProviderRef::parse(alias, out) {
                        Some(alias) if alias.name != name.text => {
                            out.push(malformed(
                                format!("An alias here must start with `{name}.`"),
                                alias.span,
                            ));
                        }
                        alias => requirement.aliases.extend(alias),
                    }
                }
            }
            key => {
                let unknown =
                    malformed(format!("A provider requirement has no `{key}`"), item.key.span);
                out.push(unknown.suggesting(
                    key,
                    item.key.span,
                    ["source", "version", "configuration_aliases"],
                ));
            }
        }
    }
    requirement
}

fn constraints(expr: &Expr, out: &mut Vec<Diagnostic>) -> Constraints {
    literal(expr, "version constraint", Constraints::for_provider, out).unwrap_or_default()
}

fn literal<T>(
    expr: &Expr,
    what: &str,
    parse: fn(&str) -> Result<T, Invalid>,
    out: &mut Vec<Diagnostic>,
) -> Option<T> {
    let summary = format!("Invalid provider {what}");
    let parsed = match &expr.unwrapped().kind {
        ExprKind::String(text) | ExprKind::Number(text) => parse(text)
            .map_err(|error| error.diagnostic(INVALID_PROVIDER_REQUIREMENT, &summary, expr.span)),
        _ => Err(malformed(summary, expr.span).with_detail("It must be a literal string.")),
    };
    parsed.map_err(|diagnostic| out.push(diagnostic)).ok()
}

fn check_local_name(name: &Name, out: &mut Vec<Diagnostic>) {
    let invalid = || {
        Diagnostic::error(INVALID_NAME, format!("`{name}` is not a valid provider name"))
            .at(name.span)
    };
    match ProviderAddress::parse_part(name) {
        Ok(normal) if normal == name.text => {}
        Ok(normal) => out.push(invalid().with_help(format!("Write it as `{normal}`."))),
        Err(error) => out.push(invalid().with_detail(error.reason)),
    }
}

fn malformed(summary: String, span: Span) -> Diagnostic {
    Diagnostic::error(INVALID_PROVIDER_REQUIREMENT, summary).at(span)
}
