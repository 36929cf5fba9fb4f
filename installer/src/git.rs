//! Packages in git repositories.
//!
//! However many revisions of a repository are wanted, there is at most one listing of its refs and
//! one transfer, without history, into a bare store in the cache. Each commit is then checked out
//! once, as a cache entry. The user's `git` does all that touches the network.

mod checkout;
mod refs;
mod settings;
mod transport;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use git2::Oid;
use refs::Refs;
pub(crate) use settings::Settings;
use transport::{Remote, Transport};

use crate::cache::Key;
use crate::failure::{Failure, Result, sentence};
use crate::fetcher::Fetcher;
use crate::package::Package;
use crate::{codes, listing, query};

/// A repository and a revision of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub remote: Remote,
    pub revision: Revision,
}

/// The `ref` of an address.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Revision {
    Commit(Oid),
    /// A name, or what only history can resolve, such as a short id or `main~1`.
    Named {
        name: String,
        /// With `depth`, the peers take a branch before a tag of the same name.
        prefer_branch: bool,
    },
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let (url, [name, depth, ssh_key]) = query::take_options(url, ["ref", "depth", "sshkey"]);
        let name = name.unwrap_or_else(|| "HEAD".to_owned());
        let revision = match name.parse() {
            Ok(commit) if name.len() == 40 => Revision::Commit(commit),
            _ => {
                let depth = depth.and_then(|depth| depth.parse::<u32>().ok());
                Revision::Named { name, prefer_branch: depth.is_some_and(|depth| depth > 0) }
            }
        };
        Ok(Self { remote: Remote::new(url, ssh_key)?, revision })
    }

    /// Takes `commit` for whatever a name means today.
    pub fn hold_to(&mut self, commit: Oid) {
        if let Revision::Named { .. } = self.revision {
            self.revision = Revision::Commit(commit);
        }
    }
}

/// The package for each of `revisions`.
pub(crate) fn fetch(
    fetcher: &Fetcher,
    remote: &Remote,
    revisions: &[&Revision],
) -> Vec<Result<Arc<Package>>> {
    let repository = Repository { fetcher, remote, key: Key::of([query::anonymous(&remote.url)]) };
    repository.packages(revisions).unwrap_or_else(|failure| vec![Err(failure); revisions.len()])
}

/// The names of the tags in the repository at `url`.
pub(crate) fn tags(settings: &Settings, url: &str) -> Result<Vec<String>> {
    let remote = Address::parse(url)?.remote;
    let refs = Transport::new(&remote, settings)?.list_refs(false)?;
    let names = refs.lines().filter_map(|line| Some(line.split_once("\trefs/tags/")?.1));
    Ok(names.filter(|name| !name.ends_with("^{}")).map(str::to_owned).collect())
}

struct Repository<'a> {
    fetcher: &'a Fetcher<'a>,
    remote: &'a Remote,
    key: Key,
}

/// What is known of a revision before anything is transferred.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Want {
    Commit(Oid),
    /// An expression that needs the repository's history.
    Expression(String),
}

type Packages = HashMap<Want, Result<Arc<Package>>>;

impl Repository<'_> {
    fn packages(&self, revisions: &[&Revision]) -> Result<Vec<Result<Arc<Package>>>> {
        let transport = Transport::new(self.remote, self.fetcher.git_settings())?;
        let refs = Refs::list(&transport, revisions)?;
        let wants: Vec<_> = revisions.iter().map(|revision| refs.resolve(revision)).collect();
        let mut missing: BTreeSet<_> = wants.iter().flatten().cloned().collect();
        let mut found = Packages::new();
        self.take_cached(&mut missing, &mut found);
        if !missing.is_empty() {
            let _lock = self.fetcher.repositories.lock(self.key)?;
            self.take_cached(&mut missing, &mut found);
            if !missing.is_empty() {
                let _task = self.fetcher.announce(&self.remote.url);
                found.extend(self.transfer_or_rebuild(&transport, &refs, &missing)?);
            }
        }
        Ok(wants.into_iter().map(|want| found[&want?].clone()).collect())
    }

    fn package_key(&self, commit: Oid) -> Key {
        let settings = self.fetcher.git_settings().key();
        Key::of([self.key.to_string(), commit.to_string(), settings.to_string()])
    }

    fn take_cached(&self, missing: &mut BTreeSet<Want>, found: &mut Packages) {
        missing.retain(|want| {
            let Want::Commit(commit) = want else { return true };
            let Some(entry) = self.fetcher.packages.get(self.package_key(*commit)) else {
                return true;
            };
            found.insert(want.clone(), Ok(Arc::new(Package::new(entry, false).at_commit(*commit))));
            false
        });
    }

    /// The stores are only a cache of the remote, so one that gives trouble is begun afresh.
    fn transfer_or_rebuild(
        &self,
        transport: &Transport,
        refs: &Refs,
        wants: &BTreeSet<Want>,
    ) -> Result<Packages> {
        let stores = self.fetcher.repositories.path(self.key);
        let existed = stores.exists();
        match self.transfer(transport, refs, wants) {
            Err(Trouble::Store(_)) if existed => {
                listing::remove(&stores)?;
                self.transfer(transport, refs, wants)
            }
            outcome => outcome,
        }
        .map_err(|(Trouble::Store(failure) | Trouble::Other(failure))| failure)
    }

    fn transfer(
        &self,
        transport: &Transport,
        refs: &Refs,
        wants: &BTreeSet<Want>,
    ) -> Result<Packages, Trouble> {
        let mut stores = Vec::new();
        let expressions = || {
            wants.iter().filter_map(|want| match want {
                Want::Expression(expression) => Some(expression.as_str()),
                Want::Commit(_) => None,
            })
        };
        let history = || {
            let store = self.store("history")?;
            let with_head = expressions().any(|expression| expression.starts_with("HEAD"));
            transport.fetch_history(&store.path, with_head)?;
            Ok::<_, Trouble>(store)
        };
        let needs_history = expressions().next().is_some();
        if needs_history {
            stores.push(history()?);
        }
        let shallow = self.store("shallow")?;
        let absent: Vec<_> = wants
            .iter()
            .filter(|want| stores.iter().all(|store| store.find(want).is_none()))
            .filter_map(|want| match want {
                Want::Commit(commit) if !shallow.has_fetched(*commit) => Some(*commit),
                _ => None,
            })
            .collect();
        let complete = transport.fetch_commits(&shallow.path, &absent)?;
        stores.push(shallow);
        // Some servers give out nothing but whole branches and tags.
        if !complete && !needs_history {
            stores.insert(0, history()?);
        }

        let mut checkouts = checkout::Checkouts::new(transport);
        let mut found = Packages::new();
        for want in wants {
            let located = stores.iter().find_map(|store| Some((store, store.find(want)?)));
            let package = match located {
                None => Err(refs.not_found(want)),
                Some((store, commit)) => {
                    let named = if let Want::Commit(id) = want { *id } else { commit };
                    let key = self.package_key(named);
                    match checkouts.check_out(&self.fetcher.packages, key, store, commit) {
                        Ok(package) => Ok(Arc::new(package.at_commit(named))),
                        Err(Trouble::Other(failure)) => Err(failure),
                        Err(trouble) => return Err(trouble),
                    }
                }
            };
            found.insert(want.clone(), package);
        }
        Ok(found)
    }

    /// Single commits and history are kept apart, so that neither is ever cut or deepened.
    fn store(&self, name: &str) -> Result<Store, Trouble> {
        let path = self.fetcher.repositories.path(self.key).join(name);
        let repository = if path.exists() {
            git2::Repository::open_bare(&path)?
        } else {
            fs_err::create_dir_all(&path)?;
            let mut options = git2::RepositoryInitOptions::new();
            git2::Repository::init_opts(&path, options.bare(true).external_template(false))?
        };
        // The repository's lock is held, so these can only be what an interrupted `git` left.
        listing::remove(&path.join("shallow.lock"))?;
        for entry in path.join("objects/pack").read_dir().into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(b"tmp_") {
                listing::remove(&entry.path())?;
            }
        }
        Ok(Store { path, repository })
    }
}

/// A bare repository in the cache.
struct Store {
    path: PathBuf,
    repository: git2::Repository,
}

impl Store {
    /// A commit gets its ref only when all its objects have arrived.
    fn has_fetched(&self, commit: Oid) -> bool {
        self.repository.refname_to_id(&transport::ref_for(commit)).is_ok()
            && self.find(&Want::Commit(commit)).is_some()
    }

    fn find(&self, want: &Want) -> Option<Oid> {
        let object = match want {
            Want::Commit(commit) => self.repository.find_object(*commit, None),
            Want::Expression(expression) => self
                .repository
                .revparse_single(&format!("origin/{expression}"))
                .or_else(|_| self.repository.revparse_single(expression)),
        };
        Some(object.ok()?.peel_to_commit().ok()?.id())
    }
}

/// A failure, and whether a damaged store could be its cause.
enum Trouble {
    Store(Failure),
    Other(Failure),
}

impl From<git2::Error> for Trouble {
    fn from(error: git2::Error) -> Self {
        let detail = sentence(&error.message());
        Self::Store(Failure::new(codes::FETCH_FAILED, "Cannot read the repository", detail))
    }
}

impl From<std::io::Error> for Trouble {
    fn from(error: std::io::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}
