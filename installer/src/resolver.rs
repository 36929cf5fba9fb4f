//! From a call's address to a directory in the cache. Nothing here writes into a root.
//!
//! Calls are resolved in batches. First each finds its route, through a registry and any
//! indirection, to a repository or an archive. Then each of those is fetched once, all in parallel.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use subsoil_analysis::{Packages, RemoteCall};
use subsoil_config::source::{Getter, RegistryPackage, RemoteSource, clean_path};
use subsoil_config::{Constraints, ModuleSource, Version, files};
use subsoil_registry::{Memo, Registry, choose_version};
use subsoil_syntax::Diagnostic;

use crate::answers::{Answer, Answers};
use crate::archive::{self, Archive};
use crate::cache::{Bucket, Cache, Key};
use crate::failure::{Failure, Result};
use crate::lock_file::Pin;
use crate::package::{Package, find_subdir};
use crate::pinned::{Pinned, changed, explain, not_cached};
use crate::{codes, getters, git, listing, parallel, query};

const MAX_INDIRECTIONS: usize = 10;

/// A transfer, named by an address without secrets.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Began(&'a str),
    Ended(&'a str),
}

pub type Report<'a> = &'a (dyn Fn(Progress) + Sync);

/// A call, and what the lock file holds it to.
pub(crate) type Request = (RemoteCall, Option<Pin>);

/// Where a call's module was found.
#[derive(Debug, Clone)]
pub struct Resolved {
    pub contents: Contents,
    /// The module's directory within the package, with any glob expanded.
    pub subdir: String,
    /// For a registry address.
    pub version: Option<Version>,
    /// For a package.
    pub(crate) pin: Option<Pin>,
}

#[derive(Debug, Clone)]
pub enum Contents {
    Package(Arc<Package>),
    /// A directory named by an absolute path, which is used where it is.
    Link(PathBuf),
}

impl Contents {
    pub fn package(&self) -> Option<&Package> {
        match self {
            Self::Package(package) => Some(package),
            Self::Link(_) => None,
        }
    }
}

impl Resolved {
    pub fn module_directory(&self) -> PathBuf {
        let top = match &self.contents {
            Contents::Package(package) => &package.directory,
            Contents::Link(directory) => directory,
        };
        files::join(top, &self.subdir)
    }
}

/// What the fetchers of one run share.
pub(crate) struct Fetcher<'a> {
    pub registry: &'a Registry,
    pub packages: Bucket,
    pub repositories: Bucket,
    pub downloads: Bucket,
    pub signers: getters::Signers,
    /// Whether to ask again where a registry's release is.
    pub update: bool,
    pub began: SystemTime,
    report: Report<'a>,
    git_settings: OnceLock<git::Settings>,
}

impl Fetcher<'_> {
    pub fn git_settings(&self) -> &git::Settings {
        self.git_settings.get_or_init(git::Settings::read)
    }

    /// Reports a transfer that lasts until the result is dropped.
    pub fn announce(&self, url: &str) -> impl Drop {
        struct Transfer<'a>(Report<'a>, String);
        impl Drop for Transfer<'_> {
            fn drop(&mut self) {
                self.0(Progress::Ended(&self.1));
            }
        }
        let shown = query::shown(url);
        (self.report)(Progress::Began(&shown));
        Transfer(self.report, shown)
    }
}

/// What has to be fetched.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Git(git::Address),
    Archive(Archive),
    Other(getters::Address),
    Directory(PathBuf),
}

impl Target {
    fn is_local(&self) -> bool {
        matches!(self, Self::Directory(_))
            || matches!(self, Self::Archive(archive) if archive.is_local())
    }
}

/// Which part of what was fetched is the package, and where in that a registry's module is.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Trim {
    crop: Option<String>,
    subdir: Option<String>,
}

/// What the cache remembers of a registry's release, so that it needs no request.
#[derive(Serialize, Deserialize)]
struct Release {
    package: Key,
    trim: Trim,
    /// For a package from git, the settings that it was checked out with.
    git_settings: Option<Key>,
    commit: Option<String>,
}

#[derive(Clone)]
struct Route {
    end: End,
    trim: Trim,
    version: Option<Version>,
    /// Where among the cache's releases to remember the outcome.
    release: Option<Key>,
}

#[derive(Clone)]
enum End {
    Cached(Arc<Package>),
    Fetch(Target),
}

/// Resolves calls for one run, in which no address is asked for twice.
///
/// It holds the cache's locks while rayon's threads write files, so those threads must not use it.
pub struct Resolver<'a> {
    fetcher: Fetcher<'a>,
    releases: Bucket,
    answers: Answers,
    pinned: Pinned,
    noted: Memo<Key, ()>,
    release_routes: Memo<Key, Result<Route>>,
    recalled: Memo<Key, Option<(Arc<Package>, Trim)>>,
    pointers: Memo<String, Result<RemoteSource>>,
    fetched: HashMap<Target, Result<Arc<Package>>>,
}

impl<'a> Resolver<'a> {
    /// With `update`, what the cache remembers of registries' releases is checked again.
    pub fn new(cache: &Cache, registry: &'a Registry, update: bool, report: Report<'a>) -> Self {
        let fetcher = Fetcher {
            registry,
            packages: cache.bucket("packages", 1),
            repositories: cache.bucket("git", 1),
            downloads: cache.bucket("downloads", 1),
            signers: getters::Signers::default(),
            update,
            began: SystemTime::now(),
            report,
            git_settings: OnceLock::new(),
        };
        Self {
            pinned: Pinned::new(cache, fetcher.packages.clone()),
            fetcher,
            releases: cache.bucket("releases", 2),
            answers: Answers::new(cache),
            noted: Memo::default(),
            release_routes: Memo::default(),
            recalled: Memo::default(),
            pointers: Memo::default(),
            fetched: HashMap::new(),
        }
    }

    /// Resolves calls that belong to no root, and so to no lock file.
    pub fn resolve(&mut self, calls: &[&RemoteCall]) -> Vec<Result<Resolved, Diagnostic>> {
        self.resolve_pinned(&Vec::from_iter(calls.iter().map(|&call| (call.clone(), None))))
    }

    pub(crate) fn resolve_pinned(
        &mut self,
        requests: &[Request],
    ) -> Vec<Result<Resolved, Diagnostic>> {
        let offline = self.is_offline();
        let remembered =
            |call| self.answers.recall::<Pin>(self.question(call).filter(|_| offline)?);
        let requests = Vec::from_iter(
            requests
                .iter()
                .map(|(call, pin)| (call, pin.clone().or_else(|| Some(remembered(call)?.value)))),
        );
        // Threads are worth starting only for what may take a request.
        let cached = Vec::from_iter(
            requests.iter().map(|(call, pin)| self.route_cached(call, pin.as_ref()?)),
        );
        let open =
            Vec::from_iter(requests.iter().zip(&cached).filter(|(_, cached)| cached.is_none()));
        let mut routed =
            parallel::map(&open, |((call, pin), _)| self.route(call, pin.as_ref())).into_iter();
        let routes = Vec::from_iter(
            cached.into_iter().filter_map(|cached| cached.map(Ok).or_else(|| routed.next())),
        );
        self.fetch(routes.iter().flatten().filter_map(|route| match &route.end {
            End::Fetch(target) => Some(target),
            End::Cached(_) => None,
        }));
        let finish = |((call, pin), route): (&(&RemoteCall, Option<Pin>), Result<Route>)| {
            let resolved = route.and_then(|route| self.finish(call, pin.as_ref(), route));
            resolved.map_err(|failure| explain(failure, call, pin.as_ref(), offline).at(call.span))
        };
        requests.iter().zip(routes).map(finish).collect()
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.fetcher.registry.is_offline()
    }

    /// The module as an earlier run resolved it, if the cache still has that.
    pub(crate) fn last_answer(&self, call: &RemoteCall) -> Option<Answer<Resolved>> {
        let Answer { value: pin, is_recent } = self.answers.recall(self.question(call)?)?;
        let value = self.finish(call, Some(&pin), self.route_cached(call, &pin)?).ok()?;
        Some(Answer { value, is_recent })
    }

    /// All that decides which package a call gets.
    fn question(&self, call: &RemoteCall) -> Option<Key> {
        let registry = self.fetcher.registry;
        Some(match &call.source {
            ModuleSource::Registry(source) => Key::of([
                registry.identity(&registry.host(source.package.host.as_ref())).ok()?,
                source.package.path(),
                call.version.clone().unwrap_or_default().to_string(),
            ]),
            // A file on this machine is read in no time, and changes without notice.
            ModuleSource::Remote(source) if source.package.getter == Getter::File => return None,
            ModuleSource::Remote(source) => Key::of([source.package.to_string()]),
            ModuleSource::Local(_) => return None,
        })
    }

    fn route_cached(&self, call: &RemoteCall, pin: &Pin) -> Option<Route> {
        let (package, crop) = self.pinned.find(&call.source, pin)?;
        let trim = Trim { crop, subdir: pin.subdir.clone() };
        Some(Route { end: End::Cached(package), trim, version: pin.version(), release: None })
    }

    fn route(&self, call: &RemoteCall, pin: Option<&Pin>) -> Result<Route> {
        let mut route = match &call.source {
            ModuleSource::Registry(source) => {
                let wanted = call.version.clone().unwrap_or_default();
                self.route_registry(&source.package, &wanted, pin.and_then(Pin::version))?
            }
            ModuleSource::Remote(source) => {
                let (target, crop) = self.target(source)?;
                let trim = Trim { crop, subdir: None };
                Route { end: End::Fetch(target), trim, version: None, release: None }
            }
            ModuleSource::Local(path) => {
                return Err(Failure::address(format!("{path} is not remote.")));
            }
        };
        let End::Fetch(target) = &mut route.end else { return Ok(route) };
        if let Some(pin) = pin {
            // What the pin leads to need not be what the registry gives today, nor the reverse.
            route.release = None;
            let commit = pin.commit.as_ref().and_then(|commit| commit.parse().ok());
            match (&mut *target, commit) {
                (Target::Git(address), Some(commit)) => address.hold_to(commit),
                (Target::Other(getters::Address::Hg(hg)), Some(commit)) => hg.hold_to(commit),
                (Target::Archive(archive), _) => archive.release = None,
                _ => {}
            }
        }
        if self.is_offline() && !target.is_local() {
            return Err(not_cached(call, pin));
        }
        Ok(route)
    }

    fn route_registry(
        &self,
        package: &RegistryPackage,
        wanted: &Constraints,
        locked: Option<Version>,
    ) -> Result<Route> {
        let registry = self.fetcher.registry;
        let failed = |error| Failure::of_request("Cannot get the module from its registry", error);
        let identity = registry.identity(&registry.host(package.host.as_ref())).map_err(failed)?;
        let key = |version: &Version| Key::of([&identity, &package.path(), &version.to_string()]);
        let recall = |version: &Version| {
            let (cached, trim) = self.recalled.get(key(version), || self.recall(key(version)))?;
            Some(Route {
                end: End::Cached(cached),
                trim,
                version: Some(version.clone()),
                release: None,
            })
        };
        let locate = |version: Version| {
            self.release_routes.get(key(&version), || {
                let location = registry.module_location(package, &version).map_err(failed)?;
                let (mut target, crop) = self.target(&location)?;
                let (trim, release) = (Trim { crop, subdir: location.subdir }, Some(key(&version)));
                if let Target::Archive(archive) = &mut target {
                    archive.release = release;
                }
                Ok(Route { end: End::Fetch(target), trim, version: Some(version), release })
            })
        };
        if let Some(version) = locked {
            return locate(version);
        }
        if let Some(route) = wanted.exact().filter(|exact| wanted.allows(exact)).and_then(recall) {
            return Ok(route);
        }
        let versions = registry.module_versions(package).map_err(failed)?;
        let version = choose_version(&package.to_string(), &versions, wanted).map_err(|error| {
            let help = error.help.unwrap_or_else(|| "Publish a version first.".to_owned());
            Failure::new(codes::MODULE_NOT_FOUND, "No matching version", error.message)
                .with_help(help)
        })?;
        recall(&version).map_or_else(|| locate(version), Ok)
    }

    fn recall(&self, key: Key) -> Option<(Arc<Package>, Trim)> {
        let release: Release = self.releases.read(key).filter(|_| !self.fetcher.update)?;
        let entry = self.fetcher.packages.get(release.package)?;
        let current =
            release.git_settings.is_none_or(|then| then == self.fetcher.git_settings().key());
        let package = Package { commit: release.commit, ..Package::new(entry, false) };
        current.then(|| (Arc::new(package), release.trim))
    }

    /// Follows any indirection. Also gives the directory that it made the whole package.
    fn target(&self, source: &RemoteSource) -> Result<(Target, Option<String>)> {
        let (mut package, mut crop) = (source.package.clone(), None);
        for _ in 0..=MAX_INDIRECTIONS {
            let url = &package.url;
            let target = match package.getter {
                Getter::Git => Target::Git(git::Address::parse(url)?),
                Getter::Http | Getter::File => match Archive::parse(url)? {
                    Some(archive) => Target::Archive(archive),
                    None if package.getter == Getter::File => Target::Directory(directory_at(url)?),
                    None => {
                        let next = self
                            .pointers
                            .get(url.clone(), || archive::follow(&self.fetcher, url))?;
                        crop = join(next.subdir.as_deref(), crop.as_deref());
                        package = next.package;
                        continue;
                    }
                },
                Getter::Hg | Getter::S3 | Getter::Gcs | Getter::Oci => {
                    getters::target(package.getter, url)?
                }
            };
            return Ok((target, crop));
        }
        let url = query::shown(&source.package.url);
        Err(Failure::address(format!("{url} points on more than {MAX_INDIRECTIONS} times.")))
    }

    fn fetch<'t>(&mut self, targets: impl Iterator<Item = &'t Target>) {
        let mut seen = HashSet::new();
        // One job for each repository, and one for everything else.
        let mut jobs: Vec<Vec<&Target>> = Vec::new();
        for target in
            targets.filter(|target| !self.fetched.contains_key(target) && seen.insert(*target))
        {
            let shares = |job: &&mut Vec<&Target>| matches!((job[0], target), (Target::Git(a), Target::Git(b)) if a.remote == b.remote);
            match jobs.iter_mut().find(shares) {
                Some(job) => job.push(target),
                None => jobs.push(vec![target]),
            }
        }
        let results = parallel::map(&jobs, |job| match job[0] {
            Target::Git(first) => {
                let revisions = job.iter().filter_map(|target| match target {
                    Target::Git(address) => Some(&address.revision),
                    _ => None,
                });
                git::fetch(&self.fetcher, &first.remote, &revisions.collect::<Vec<_>>())
            }
            Target::Archive(archive) => vec![archive.fetch(&self.fetcher)],
            Target::Other(address) => vec![address.fetch(&self.fetcher)],
            Target::Directory(_) => Vec::new(),
        });
        for (job, results) in jobs.into_iter().zip(results) {
            self.fetched.extend(job.into_iter().cloned().zip(results));
        }
    }

    fn finish(&self, call: &RemoteCall, locked: Option<&Pin>, route: Route) -> Result<Resolved> {
        let Route { end, trim, version, release } = route;
        let in_cache = !matches!(end, End::Fetch(Target::Directory(_)));
        let whole = match end {
            End::Cached(package) => package,
            End::Fetch(Target::Directory(directory)) => {
                if version.is_none() && trim.crop.is_none() {
                    let subdir = find_subdir(&directory, call.source.subdir().unwrap_or("."))?;
                    return Ok(Resolved {
                        contents: Contents::Link(directory),
                        subdir,
                        version: None,
                        pin: None,
                    });
                }
                // The root must not depend on a registry that is a directory, so this is copied.
                let key = Key::of([format!("{directory:?} {:?}", self.fetcher.began)]);
                Arc::new(Package {
                    key,
                    items: listing::list(&directory)?,
                    directory,
                    fetched: true,
                    commit: None,
                })
            }
            End::Fetch(target) => {
                let package = self.fetched[&target].clone()?;
                let is_git = matches!(target, Target::Git(_));
                if let Some(key) = release.filter(|_| !target.is_local()) {
                    let git_settings = is_git.then(|| self.fetcher.git_settings().key());
                    let (package, trim, commit) =
                        (package.key, trim.clone(), package.commit.clone());
                    self.releases.write(key, &Release { package, trim, git_settings, commit })?;
                }
                package
            }
        };
        let package = match &trim.crop {
            Some(pattern) => Arc::new(whole.crop(pattern)?),
            None => whole.clone(),
        };
        let found = Pin {
            version: version.as_ref().map(ToString::to_string),
            commit: package.commit.clone(),
            subdir: trim.subdir,
            hash: Some(self.pinned.hash(&package, in_cache)?),
        };
        let pin = match locked.filter(|locked| locked.hash.is_some()) {
            Some(locked) if locked.hash != found.hash => return Err(changed(call, locked, &found)),
            // The same files may come from a mirror, which has no commit.
            Some(locked) => locked.clone(),
            None => found,
        };
        if in_cache {
            self.pinned.note(&call.source, &pin, whole.key, trim.crop.as_deref());
        }
        if let Some(question) = self.question(call).filter(|_| in_cache && locked.is_none()) {
            self.noted.get(question, || self.answers.note(question, &pin));
        }
        let subdir = join(pin.subdir.as_deref(), call.source.subdir());
        let subdir = find_subdir(&package.directory, subdir.as_deref().unwrap_or("."))?;
        Ok(Resolved { contents: Contents::Package(package), subdir, version, pin: Some(pin) })
    }
}

/// Reads remote modules straight from the cache, fetching what it lacks. For a root, with its lock
/// file, there is [`crate::AtHand`].
impl Packages for Resolver<'_> {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        let resolved = self.resolve(&calls.iter().collect::<Vec<_>>());
        resolved.into_iter().map(|resolved| Ok(resolved?.module_directory())).collect()
    }

    fn transfers(&self) -> bool {
        true
    }
}

fn join(outer: Option<&str>, inner: Option<&str>) -> Option<String> {
    match (outer, inner) {
        (Some(outer), Some(inner)) => Some(clean_path(&format!("{outer}/{inner}"))),
        _ => outer.or(inner).map(str::to_owned),
    }
}

fn directory_at(url: &str) -> Result<PathBuf> {
    let path = archive::parse_url(url)?.to_file_path().ok();
    let path = path.and_then(|path| path.canonicalize().ok()).filter(|path| path.is_dir());
    path.ok_or_else(|| {
        let detail = format!("{} is not a directory on this machine.", query::shown(url));
        Failure::new(codes::MODULE_NOT_FOUND, "No such directory", detail)
    })
}
