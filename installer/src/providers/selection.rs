//! Chooses each provider's version, and gets its package.

use std::collections::BTreeMap;

use subsoil_analysis::tree::Requirement;
use subsoil_config::{Constraints, Dialect, ProviderAddress, Version};
use subsoil_registry::config::Source;
use subsoil_registry::{Platform, choose_version};
use subsoil_syntax::Diagnostic;

use super::installed::unpacked;
use super::lock_file::{LOCK_FILE, Locked};
use super::sources::describe;
use super::store::{Package, Wanted};
use super::{Providers, codes};
use crate::answers::Answer;
use crate::cache::Key;
use crate::failure::{Failure, Result};

/// All the requirements for one provider.
pub(super) type Needs<'r> = BTreeMap<ProviderAddress, Vec<&'r Requirement>>;

pub(super) struct Selection {
    pub address: ProviderAddress,
    /// The entry that the lock file should have.
    pub locked: Locked,
    pub package: Package,
    /// From the registry.
    pub warnings: Vec<String>,
}

impl Providers<'_> {
    pub(super) fn select(
        &self,
        address: &ProviderAddress,
        needs: &[&Requirement],
    ) -> Result<Selection, Diagnostic> {
        let mut constraints = Constraints::default();
        needs.iter().for_each(|need| constraints.extend(&need.constraints));
        let selection = self.choose(address, &constraints).and_then(|(version, warnings)| {
            let package = self.package(address, &version)?;
            let earlier = self.locked(address, &version).into_iter().flat_map(|old| &old.hashes);
            // terraform records only the hashes that are signed; tofu also takes the source's word.
            let believed = package.attested.signer.is_some()
                || self.registry.default_dialect() == Dialect::OpenTofu;
            let attested = package.attested.hashes.iter().filter(|_| believed);
            let hashes = earlier.chain(attested).chain([&package.h1]).cloned();
            let (constraints, hashes) = (constraints.to_string(), hashes.collect());
            let locked = Locked { version, constraints, hashes, span: None };
            Ok(Selection { address: address.clone(), locked, package, warnings })
        });
        selection.map_err(|failure| self.explain(failure, address, needs))
    }

    /// The version, and what the registry had to say.
    pub(super) fn choose(
        &self,
        address: &ProviderAddress,
        constraints: &Constraints,
    ) -> Result<(Version, Vec<String>)> {
        if let Some(locked) = self.lock.0.get(address).filter(|_| !self.options.upgrade) {
            let version = &locked.version;
            if constraints.allows(version) {
                return Ok((version.clone(), Vec::new()));
            }
            let detail =
                format!("{LOCK_FILE} selects {version}, but \"{constraints}\" is required.");
            return Err(not_found(detail).with_help("Run `subsoil init -upgrade` to choose anew."));
        }
        if let Some(version) = constraints.exact() {
            return Ok((version.clone(), Vec::new()));
        }
        let sources = self.sources(address)?;
        let question = |constraints: String| {
            Key::of([address.to_string(), describe(&sources, address), constraints])
        };
        let questions = [question(constraints.to_string()), question("the latest".into())];
        // A directory is asked in no time, and changes without notice.
        let reuses = self.options.reuse_answers
            && !sources.iter().all(|source| matches!(source, Source::Directory(_)));
        let recall = |question| {
            let Answer::<String> { value, is_recent } =
                self.answers.recall(question).filter(|_| reuses)?;
            Some((value.parse().ok().filter(|version| constraints.allows(version))?, is_recent))
        };
        if let Some((version, true)) = recall(questions[0]) {
            return Ok((version, Vec::new()));
        }
        match self.choose_among_releases(address, constraints) {
            Ok((version, warnings)) => {
                questions
                    .iter()
                    .for_each(|question| self.answers.note(*question, &version.to_string()));
                Ok((version, warnings))
            }
            Err(failure) => match questions.into_iter().find_map(recall) {
                Some((version, _)) if failure.code() == crate::codes::FETCH_FAILED => {
                    Ok((version, Vec::new()))
                }
                _ => Err(failure),
            },
        }
    }

    fn choose_among_releases(
        &self,
        address: &ProviderAddress,
        constraints: &Constraints,
    ) -> Result<(Version, Vec<String>)> {
        let releases = self.releases(address)?;
        if releases.versions.is_empty() {
            return Err(self.unknown(address)?);
        }
        // A project that moves between the peers keeps its versions, though not its hashes.
        let twins = self.lock.0.iter().filter(|(other, _)| {
            !self.options.upgrade
                && ProviderAddress { host: None, ..address.clone() }.may_equal(other)
        });
        let kept = constraints.best(twins.map(|(_, locked)| &locked.version));
        let version = match kept.filter(|version| releases.versions.contains(version)) {
            Some(version) => version.clone(),
            None => choose_version(&self.name(address), &releases.versions, constraints).map_err(
                |error| not_found(error.message).with_help(error.help.unwrap_or_default()),
            )?,
        };
        Ok((version, releases.warnings))
    }

    pub(super) fn package(&self, address: &ProviderAddress, version: &Version) -> Result<Package> {
        self.packages.get((address.clone(), version.clone()), || {
            let wanted = Wanted { address, version, locked: self.locked(address, version) };
            match self.at_hand(&wanted)? {
                Some(package) => Ok(package),
                None => {
                    self.fetch(&wanted)?.map_or_else(|| Err(self.absent(address, version)?), Ok)
                }
            }
        })
    }

    /// The package in the root or in the plugin cache, if the lock file vouches for it.
    fn at_hand(&self, wanted: &Wanted) -> Result<Option<Package>> {
        let config = self.registry.config()?;
        let vouched = wanted.locked.is_some_and(|locked| !locked.hashes.is_empty());
        let own = vouched.then(|| self.directory.clone());
        let shared = config.plugin_cache().filter(|_| vouched || config.trusts_plugin_cache());
        Ok(own.into_iter().chain(shared).find_map(|base| {
            self.store.in_place(&unpacked(&base, wanted.address, wanted.version), wanted).ok()
        }))
    }

    pub(super) fn locked(&self, address: &ProviderAddress, version: &Version) -> Option<&Locked> {
        self.lock.0.get(address).filter(|locked| locked.version == *version)
    }

    /// Says why no source gave a package.
    fn absent(&self, address: &ProviderAddress, version: &Version) -> Result<Failure> {
        let versions = self.releases(address)?.versions;
        if versions.is_empty() {
            return self.unknown(address);
        }
        let places = describe(&self.sources(address)?, address);
        if versions.contains(version) {
            let platform = Platform::current();
            return Ok(not_found(format!(
                "Version {version} has no build for {platform} in {places}."
            ))
            .with_help("Choose another version, or ask the provider's authors for a build."));
        }
        let mut help = subsoil_registry::available(&versions);
        if self.locked(address, version).is_some() {
            help += " Run `subsoil init -upgrade` to choose anew.";
        }
        Ok(not_found(format!("Version {version} is not in {places}.")).with_help(help))
    }

    fn unknown(&self, address: &ProviderAddress) -> Result<Failure> {
        let sources = self.sources(address)?;
        if sources.is_empty() {
            return Ok(not_found(format!("No installation method is meant for {address}."))
                .with_help("Check provider_installation in the CLI configuration."));
        }
        let help = if address.namespace == "hashicorp" {
            "A provider from another namespace needs a `source` in the required_providers block \
             of every module that uses it."
        } else {
            "Check the `source` in required_providers."
        };
        Ok(not_found(format!("{address} is not in {}.", describe(&sources, address)))
            .with_help(help))
    }

    /// Puts a failure at the provider's first constraint, and shows the others.
    pub(super) fn explain(
        &self,
        failure: Failure,
        address: &ProviderAddress,
        needs: &[&Requirement],
    ) -> Diagnostic {
        let mut constrained = needs.iter().filter(|need| !need.constraints.is_empty());
        let first = constrained.next().or(needs.first());
        let mut diagnostic = failure.at(first.map(|need| need.span));
        diagnostic.summary = format!("Cannot install provider {}", self.name(address));
        if diagnostic.code != codes::PROVIDER_NOT_FOUND {
            return diagnostic;
        }
        constrained.fold(diagnostic, |diagnostic, need| {
            diagnostic.with_label(need.span, format!("requires \"{}\"", need.constraints))
        })
    }
}

pub(super) fn not_found(detail: String) -> Failure {
    Failure::new(codes::PROVIDER_NOT_FOUND, "Provider not found", detail)
}
