//! What `plan -target` takes in, and why.

use foldhash::HashSet;
use subsoil_config::Target;
use subsoil_config::module::Table;
use subsoil_syntax::{Diagnostic, Span, parse_expression, suggest};

use super::{Cause, Dependencies, Vertex};
use crate::Instance;
use crate::codes::UNKNOWN_ADDRESS;
use crate::structure::Object;

/// A resource that plan takes in.
pub struct Pulled {
    pub address: String,
    /// The targeted resource that needs it, or itself.
    pub target: String,
    /// The shortest way from `target` to it. Empty if it is targeted.
    pub chain: Vec<Link>,
    /// Whether the present inputs give it no instance.
    pub dormant: bool,
}

pub struct Link {
    pub cause: Cause,
    pub to: String,
    pub span: Option<Span>,
}

/// Each vertex that was reached, with the index of the one that led to it and how.
type Reached = Table<Vertex, Option<(usize, Cause, Option<Span>)>>;

impl Dependencies<'_> {
    /// The resources at `addresses` and all that they need, nearest first.
    pub fn pulled_in(&self, addresses: &[String]) -> Result<Vec<Pulled>, Diagnostic> {
        let mut reached = Reached::default();
        for address in addresses {
            reached.extend(self.targeted(address)?.into_iter().map(|vertex| (vertex, None)));
        }
        let mut next = 0;
        while let Some((vertex, _)) = reached.get_index(next) {
            for need in self.needs(vertex) {
                reached.entry(need.vertex).or_insert(Some((next, need.cause, need.span)));
            }
            next += 1;
        }

        let live = self.live()?;
        let resources = reached.keys().enumerate();
        let resources = resources.filter(|(_, (_, object))| matches!(object, Object::Resource(_)));
        let pulled = resources.map(|(index, vertex)| {
            let ((target, chain), address) = (self.chain(&reached, index), self.name(vertex));
            Pulled { dormant: !live.contains(&address), address, target, chain }
        });
        Ok(pulled.collect())
    }

    fn chain(&self, reached: &Reached, mut index: usize) -> (String, Vec<Link>) {
        let mut chain = Vec::new();
        loop {
            let (vertex, way) = reached.get_index(index).expect("ways lead to vertices");
            let Some((from, cause, span)) = *way else {
                chain.reverse();
                return (self.name(vertex), chain);
            };
            // An argument and its variable have one name. So have a call and its expansion.
            let to = self.name(vertex);
            let is_echo = reached.get_index(from).is_some_and(|(from, _)| self.name(from) == to);
            let is_output = matches!(vertex.1, Object::Output(_)) && cause == Cause::Reference;
            chain.extend((!is_echo && !is_output).then_some(Link { cause, to, span }));
            index = from;
        }
    }

    /// The resources that have an instance, or may have.
    fn live(&self) -> Result<HashSet<String>, Diagnostic> {
        let mut live = HashSet::default();
        Instance::root(self.checker).census(&mut |counted| {
            let calls = counted.calls.iter().map(|(name, ..)| format!("module.{name}."));
            live.insert(calls.chain([counted.resource.address.to_string()]).collect());
        })?;
        Ok(live)
    }

    /// The resources that an address names. Dependencies are between blocks, so keys do not count.
    fn targeted(&self, address: &str) -> Result<Vec<Vertex>, Diagnostic> {
        let source = self.checker.environment.workspace.sources.add("<target>", address);
        let parsed = parse_expression(&source);
        let target = Target::parse(&parsed.tree).ok().filter(|_| parsed.diagnostics.is_empty());
        let target = target.ok_or_else(|| {
            Diagnostic::error(UNKNOWN_ADDRESS, format!("`{address}` is not an address"))
                .with_help("Write one such as `aws_vpc.main` or `module.network.aws_subnet.this`.")
        })?;
        let prefix =
            String::from_iter(target.calls.iter().map(|(name, _)| format!("module.{name}.")));
        let resources = self.scopes.iter().enumerate().flat_map(|(index, scope)| {
            scope.module.resources.keys().map(move |each| (index, Object::Resource(each.clone())))
        });
        let wanted = match &target.resource {
            Some((resource, _)) => format!("{prefix}{resource}"),
            None if self.scopes.iter().any(|scope| scope.prefix == prefix) => {
                let is_inside =
                    |(scope, _): &Vertex| self.scopes[*scope].prefix.starts_with(&prefix);
                return Ok(resources.filter(is_inside).collect());
            }
            None => prefix.trim_end_matches('.').to_owned(),
        };
        if let Some(vertex) = resources.clone().find(|vertex| self.name(vertex) == wanted) {
            return Ok(vec![vertex]);
        }
        let calls = self.scopes.iter().map(|scope| scope.prefix.trim_end_matches('.').to_owned());
        let known = Vec::from_iter(resources.map(|vertex| self.name(&vertex)).chain(calls));
        let mut unknown =
            Diagnostic::error(UNKNOWN_ADDRESS, format!("The configuration has no `{wanted}`"));
        unknown.help = suggest::nearest(&wanted, known.iter().map(String::as_str))
            .map(|nearest| format!("Did you mean `{nearest}`?"));
        Err(unknown)
    }
}
