//! Providers: choosing, fetching and verifying them, and finding those that are installed.
//!
//! Every package is fetched and verified before the root is touched, and the lock file is written
//! last, so a failed run changes nothing there.

pub mod codes;
pub(crate) mod digest;
mod installed;
mod lock_file;
mod mirror;
mod placement;
mod selection;
mod sources;
mod store;

use std::path::{Path, PathBuf};
use std::{io, thread};

use subsoil_analysis::tree::{Requirement, Tree};
use subsoil_config::{Dialect, ProviderAddress, Version};
use subsoil_registry::{Memo, Registry};
use subsoil_syntax::{Diagnostic, Sources};

pub use installed::{Provider, installed};
pub use lock_file::LOCK_FILE;
pub use store::Origin;

use self::installed::{dev_overrides, executable, providers_directory, unpacked};
use self::lock_file::{LockFile, Locked};
use self::selection::{Needs, Selection};
use self::store::{Package, Store};
use crate::answers::Answers;
use crate::cache::{Cache, write_atomically};
use crate::failure::{Failure, Result};
use crate::fetcher::Report;
use crate::parallel;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Choose versions anew, whatever the lock file says.
    pub upgrade: bool,
    /// Never write the lock file.
    pub readonly: bool,
    /// If there are any, the only places to look.
    pub plugin_dirs: Vec<PathBuf>,
    /// Take the version that was last chosen, if that was lately or the sources cannot be asked.
    pub reuse_answers: bool,
}

/// What [`Providers::install`] did.
#[derive(Debug, Default)]
pub struct Outcome {
    pub providers: Vec<Installed>,
    pub lock_file_written: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Installed {
    /// The address, without the default registry's host.
    pub name: String,
    pub version: Version,
    pub origin: Origin,
    /// The ID of the key that signed the release.
    pub signer: Option<String>,
}

/// The provider installer for one root.
pub struct Providers<'a> {
    root: &'a Path,
    /// `providers` in the data directory.
    directory: PathBuf,
    registry: &'a Registry,
    cache: &'a Cache,
    options: Options,
    lock: LockFile,
    overrides: Vec<(ProviderAddress, PathBuf)>,
    store: Store<'a>,
    answers: Answers,
    packages: Memo<(ProviderAddress, Version), Result<Package>>,
}

impl<'a> Providers<'a> {
    /// Reads the lock file and the CLI configuration.
    pub fn new(
        root: &'a Path,
        registry: &'a Registry,
        cache: &'a Cache,
        sources: &Sources,
        options: Options,
        report: Report<'a>,
    ) -> Result<Self, Diagnostic> {
        if options.upgrade && options.readonly {
            let summary = "-upgrade must write the lock file, which -lockfile=readonly forbids";
            return Err(Diagnostic::error(codes::STALE_LOCK_FILE, summary));
        }
        Ok(Self {
            root,
            directory: providers_directory(root),
            registry,
            cache,
            lock: LockFile::read(root, sources)?,
            overrides: dev_overrides(registry)?,
            store: Store::new(cache, registry.http(), options.upgrade, report),
            answers: Answers::new(cache),
            options,
            packages: Memo::default(),
        })
    }

    /// Does `work`, such as installing modules, while getting the packages that the lock file
    /// names. A failure of theirs is reported later, if the provider is still required.
    pub fn prefetch_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let dialect = self.registry.default_dialect();
        let likely = self.lock.0.iter().filter(|(address, _)| {
            let registry_of = address.host.as_ref().and_then(Dialect::of_registry);
            !self.options.upgrade
                && self.overridden(address).is_none()
                && registry_of.is_none_or(|other| other == dialect)
        });
        let likely: Vec<_> = likely.collect();
        let get = |(address, locked): &(&ProviderAddress, &Locked)| {
            self.package(address, &locked.version).is_ok()
        };
        thread::scope(|scope| {
            if !likely.is_empty() {
                scope.spawn(|| parallel::map(&likely, get));
            }
            work()
        })
    }

    /// Gets the providers onto this machine, writing nothing in the root.
    pub fn resolve(&self, requirements: &[Requirement]) -> Vec<Result<Provider, Diagnostic>> {
        let needs = Vec::from_iter(self.needs(requirements));
        parallel::map(&needs, |(address, needs)| {
            if let Some(directory) = self.overridden(address) {
                return overriding(address.clone(), directory);
            }
            let Selection { address, locked, package, .. } = self.select(address, needs)?;
            Ok(Provider { address, executable: package.executable, locked: Some(locked) })
        })
    }

    /// Installs the providers in the root and records them in its lock file.
    ///
    /// Destroying a resource that was removed from the configuration still takes its provider.
    /// Only the state can tell, so a root that may have state keeps all that it has locked.
    pub fn install(&self, tree: &Tree) -> Result<Outcome, Vec<Diagnostic>> {
        let requirements = &tree.provider_requirements();
        let mut needs = self.needs(requirements);
        if self.may_have_state(tree) && !self.options.upgrade {
            // An entry under the other peer's registry gives way to that of this one.
            let required =
                |address| requirements.iter().any(|need| need.address.may_equal(address));
            let unused = self.lock.0.keys().filter(|address| !required(address));
            needs.extend(unused.map(|address| (address.clone(), Vec::new())));
        }
        let mut outcome = Outcome::default();
        let mut lock = LockFile::default();
        for (address, directory) in &self.overrides {
            if needs.remove(address).is_some() {
                lock.0.extend(self.lock.0.get(address).map(|old| (address.clone(), old.clone())));
                outcome.warnings.push(self.override_warning(address, directory));
            }
        }
        if self.options.readonly {
            self.check_readonly(&needs).map_err(|error| vec![error])?;
        }

        let results =
            parallel::map(&Vec::from_iter(needs), |(address, needs)| self.select(address, needs));
        let errors: Vec<_> = results.iter().filter_map(|r| r.as_ref().err().cloned()).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        let unwritable = |error: io::Error| {
            let mut diagnostic = Failure::from(error).at(None);
            diagnostic.summary = "Cannot write providers".to_owned();
            vec![diagnostic]
        };
        for selection in results.into_iter().flatten() {
            self.link(&selection).map_err(unwritable)?;
            self.add_to_outcome(&selection, &mut outcome);
            lock.0.insert(selection.address, selection.locked);
        }
        self.save(&lock, &mut outcome).map_err(unwritable)?;
        Ok(outcome)
    }

    fn needs<'r>(&self, requirements: &'r [Requirement]) -> Needs<'r> {
        let mut needs = Needs::new();
        for requirement in requirements {
            let address = requirement.address.qualified(self.registry.default_dialect());
            needs.entry(address).or_default().push(requirement);
        }
        needs
    }

    fn may_have_state(&self, tree: &Tree) -> bool {
        let local = ["terraform.tfstate", "terraform.tfstate.d"];
        tree.root().has_backend || local.iter().any(|name| self.root.join(name).exists())
    }

    fn overridden(&self, address: &ProviderAddress) -> Option<&Path> {
        self.overrides.iter().find(|(other, _)| other == address).map(|(_, path)| path.as_path())
    }

    fn override_warning(&self, address: &ProviderAddress, directory: &Path) -> Diagnostic {
        let summary = format!("Provider {} is overridden", self.name(address));
        Diagnostic::warning(codes::PROVIDER_NOTICE, summary).with_detail(format!(
            "dev_overrides takes it from {}, so it was not installed.",
            directory.display()
        ))
    }

    /// As with the peers, a read-only lock file must name exactly the providers that are needed.
    fn check_readonly(&self, needs: &Needs) -> Result<(), Diagnostic> {
        let missing = needs.iter().find(|(address, _)| !self.lock.0.contains_key(address));
        let mut unused =
            self.lock.0.iter().filter(|(address, _)| self.overridden(address).is_none());
        let (detail, span) = if let Some((address, needs)) = missing {
            (format!("It has no entry for {address}."), needs.first().map(|need| need.span))
        } else if let Some((address, locked)) = unused.find(|(other, _)| !needs.contains_key(other))
        {
            (format!("It has an entry for {address}, which is no longer required."), locked.span)
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(codes::STALE_LOCK_FILE, format!("{LOCK_FILE} is out of date"))
            .at(span)
            .with_detail(detail)
            .with_help("Run `subsoil init` without -lockfile=readonly, and commit the result."))
    }

    /// Puts a package in the root. With a plugin cache it goes there, and the root links to it.
    fn link(&self, Selection { address, locked, package, .. }: &Selection) -> io::Result<()> {
        let destination = unpacked(&self.directory, address, &locked.version);
        let shared = self.registry.config().ok().and_then(|config| config.plugin_cache());
        let Some(shared) = shared.filter(|_| package.origin != Origin::InPlace) else {
            return self.place(package, &destination);
        };
        let directory = unpacked(&shared, address, &locked.version);
        self.place(package, &directory)?;
        self.place(&Package { directory, origin: Origin::InPlace, ..package.clone() }, &destination)
    }

    fn add_to_outcome(&self, selection: &Selection, outcome: &mut Outcome) {
        let name = self.name(&selection.address);
        outcome.warnings.extend(selection.warnings.iter().map(|text| {
            Diagnostic::warning(codes::PROVIDER_NOTICE, format!("The registry warns about {name}"))
                .with_detail(text.replace(char::is_control, " "))
        }));
        outcome.providers.push(Installed {
            name,
            version: selection.locked.version.clone(),
            origin: selection.package.origin,
            signer: selection.package.attested.signer.clone(),
        });
    }

    fn save(&self, lock: &LockFile, outcome: &mut Outcome) -> io::Result<()> {
        if lock.selects_same(&self.lock) {
            return Ok(());
        }
        if self.options.readonly {
            let summary = format!("{LOCK_FILE} lacks checksums for this platform");
            outcome.warnings.push(Diagnostic::warning(codes::STALE_LOCK_FILE, summary).with_help(
                "Run `subsoil init` without -lockfile=readonly, or `plan` may refuse the providers.",
            ));
            return Ok(());
        }
        let path = self.root.join(LOCK_FILE);
        // Roots often share one lock file through symlinks.
        let path = path.canonicalize().unwrap_or(path);
        outcome.lock_file_written = true;
        write_atomically(&path, lock.render(self.registry.default_dialect()).as_bytes())
    }

    /// An address as people write it.
    fn name(&self, address: &ProviderAddress) -> String {
        let default = self.registry.default_dialect().default_registry();
        let host = address.host.clone().filter(|host| *host != default);
        ProviderAddress { host, ..address.clone() }.to_string()
    }
}

fn overriding(address: ProviderAddress, directory: &Path) -> Result<Provider, Diagnostic> {
    let Some(executable) = executable(directory, &address) else {
        let summary = format!("Cannot find provider {address}");
        return Err(Diagnostic::error(codes::PROVIDER_NOT_FOUND, summary).with_detail(format!(
            "dev_overrides names {}, which has no terraform-provider-{}.",
            directory.display(),
            address.name
        )));
    };
    Ok(Provider { address, executable, locked: None })
}

impl From<subsoil_registry::Error> for Failure {
    fn from(error: subsoil_registry::Error) -> Self {
        let failure = Self::new(crate::codes::FETCH_FAILED, "Request failed", error.message);
        error.help.into_iter().fold(failure, Self::with_help)
    }
}

fn untrusted(detail: String) -> Failure {
    Failure::new(codes::UNTRUSTED_PROVIDER, "Untrusted provider", detail)
        .with_help("It was not installed. Tell the provider's authors, or those of the mirror.")
}
