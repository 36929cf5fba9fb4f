//! From a call's address to a directory in the cache. Nothing here writes into a root.
//!
//! Calls are resolved in batches. First each finds its route, through a registry and any
//! indirection, to a repository or an archive. Then each of those is fetched once, all in parallel.

mod route;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use subsoil_analysis::{Packages, RemoteCall};
use subsoil_config::source::{Getter, RemoteSource};
use subsoil_config::{ModuleSource, Version, files};
use subsoil_registry::{Memo, Registry};
use subsoil_syntax::Diagnostic;

use self::route::{End, Release, Route, Trim, join};
use crate::answers::{Answer, Answers};
use crate::cache::{Bucket, Cache, Key};
use crate::failure::Result;
use crate::fetcher::{Fetcher, Report, Target};
use crate::lock_file::Pin;
use crate::package::{Package, find_subdir};
use crate::pinned::{Pinned, changed, explain};
use crate::{git, listing, parallel};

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
        let fetcher = Fetcher::new(cache, registry, update, report);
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
