//! Writes an installation that has been decided: staged, renamed into place, and recorded.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use subsoil_analysis::tree::ResolvedCall;
use subsoil_config::{Module, ModuleSource, files};

use super::{REDIRECTED, Run};
use crate::cache::Key;
use crate::manifest::{Manifest, Record};
use crate::package::Package;
use crate::resolver::Contents;
use crate::stage::Stage;
use crate::{layout, listing, reach};

/// A call that is to be installed, and the paths in its package that it must own, if not all.
struct Placement<'a> {
    key: &'a str,
    contents: &'a Contents,
    private: Option<Vec<PathBuf>>,
}

impl Run<'_, '_> {
    /// Returns the changes, if there are any. They are undone unless they are committed.
    pub(super) fn apply(&mut self, calls: &[ResolvedCall]) -> io::Result<Option<Stage>> {
        let owners = owners(calls);
        let manifest = self.manifest(calls, &owners);
        if self.previous.is_none() {
            let previous = Manifest::read(&self.modules);
            if previous == manifest || calls.is_empty() && !self.modules.path().exists() {
                return Ok(None);
            }
            self.hold_root()?;
        }
        let previous = self.previous.take().unwrap_or_default();
        // Pins alone are not worth failing for, in a root that cannot be written to.
        let suffices =
            previous == manifest || self.hold.is_none() && previous.suits_peers_as(&manifest);
        if self.fresh.is_empty() && self.was_redirected.is_empty() && suffices {
            return Ok(None);
        }
        let mut stage = Stage::new(&self.modules.path())?;
        let mut placements = self.placements(calls, &owners);
        let shared = self.share(&mut placements, &stage);
        build(&stage, &placements, &shared)?;

        let redirected = &self.locking.redirected.0;
        if !redirected.is_empty() {
            let keys = Vec::from_iter(redirected.union(&self.was_redirected).map(String::as_str));
            fs_err::write(stage.path(REDIRECTED), keys.join("\n"))?;
            stage.publish(REDIRECTED)?;
        }
        for name in shared.keys() {
            stage.publish(name)?;
        }
        // Files must never stand under a record of something else, even if the run is killed here.
        let (changed, others): (Vec<_>, Vec<_>) =
            placements.iter().map(|each| each.key).partition(|key| {
                previous.records.get(*key).is_some_and(|old| *old != manifest.records[*key])
            });
        others.iter().try_for_each(|key| stage.publish(key))?;
        changed.iter().try_for_each(|key| stage.withdraw(key))?;
        fs_err::write(stage.path(Manifest::FILE), manifest.to_json()?)?;
        stage.publish(Manifest::FILE)?;
        changed.iter().try_for_each(|key| stage.publish(key))?;
        self.unused(&previous, &manifest).iter().try_for_each(|name| stage.withdraw(name))?;
        if redirected.is_empty() {
            stage.withdraw(REDIRECTED)?;
        }
        Ok(Some(stage))
    }

    fn manifest(&self, calls: &[ResolvedCall], owners: &[Option<usize>]) -> Manifest {
        let mut records: Vec<Record> = Vec::new();
        for (call, owner) in calls.iter().zip(owners) {
            let (key, source) = (call.key.clone(), call.edge.source.to_string());
            records.push(if let Some(kept) = self.kept.get(&key) {
                Record { source, ..kept.clone() }
            } else if let Some(fresh) = self.fresh.get(&key) {
                let dir = files::join(&self.modules.recorded, Path::new(&key).join(&fresh.subdir));
                let version = fresh.version.as_ref().map(ToString::to_string);
                Record { key, source, version, dir: Record::spell(&dir), pin: fresh.pin.clone() }
            } else {
                // The module was read somewhere else, but lies the same way from its caller.
                let (read_at, recorded) = match call.parent {
                    Some(parent) => (&calls[parent].module.dir, &*records[parent].dir),
                    None => (&self.modules.root, "."),
                };
                let here = &call.module.dir;
                let linked = owner.is_some_and(|owner| self.is_link(&calls[owner].key));
                let dir = if linked || here.is_absolute() != read_at.is_absolute() {
                    here.clone()
                } else {
                    files::join(Path::new(recorded), files::relative(read_at, here))
                };
                Record { key, source, version: None, dir: Record::spell(&dir), pin: None }
            });
        }
        let root = Record { dir: ".".into(), ..Record::default() };
        records.into_iter().chain([root]).collect()
    }

    fn placements<'a>(
        &'a self,
        calls: &'a [ResolvedCall],
        owners: &[Option<usize>],
    ) -> Vec<Placement<'a>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (call, owner) in calls.iter().zip(owners) {
            if let Some(owner) = owner {
                groups.entry(&*calls[*owner].key).or_default().push(&**call.module);
            }
        }
        let place = |(key, modules): (&'a str, Vec<&Module>)| {
            let contents = &self.fresh.get(key)?.contents;
            let private = contents.package().filter(|_| !self.mode.copy).and_then(|package| {
                let inside =
                    modules.iter().map(|module| files::relative(&package.directory, &module.dir));
                let private = layout::private_paths(package, inside.collect())?;
                (!modules.iter().any(|module| reach::may_leave_its_directory(module)))
                    .then_some(private)
            });
            Some(Placement { key, contents, private })
        };
        groups.into_par_iter().filter_map(place).collect()
    }

    /// Chooses the packages that the root needs a new copy of, by the name of the copy. A call that
    /// would have a copy to itself gets it in its own directory.
    fn share<'a>(
        &self,
        placements: &mut [Placement<'a>],
        stage: &Stage,
    ) -> HashMap<PathBuf, &'a Package> {
        let mut sharers = HashMap::<Key, usize>::new();
        for placement in placements.iter().filter(|placement| placement.private.is_some()) {
            placement
                .contents
                .package()
                .inspect(|package| *sharers.entry(package.key).or_default() += 1);
        }
        let can_link = !sharers.is_empty() && layout::can_link(&stage.path(""));
        let mut shared = HashMap::new();
        for placement in placements.iter_mut().filter(|placement| placement.private.is_some()) {
            let Some(package) = placement.contents.package() else { continue };
            let name = layout::shared_copy(package);
            if can_link && !self.renews_copies && self.modules.path().join(&name).is_dir() {
                continue;
            } else if can_link && sharers[&package.key] > 1 {
                shared.insert(name, package);
            } else {
                placement.private = None;
            }
        }
        shared
    }

    /// What subsoil or a peer installed and no call uses any longer. The directory may also hold
    /// files of the user's, so only what a record or the layout accounts for is named.
    fn unused(&self, previous: &Manifest, manifest: &Manifest) -> BTreeSet<PathBuf> {
        let modules = self.modules.path();
        let holds = |record: &Record, key: &str| {
            Path::new(&record.dir).starts_with(files::join(&self.modules.recorded, key))
        };
        let was_package = |record: &&Record| {
            let remote = !matches!(record.source.parse(), Ok(ModuleSource::Local(_)));
            remote && Path::new(&record.key).file_name().is_some_and(|name| *name == *record.key)
        };
        let gone = previous.records.values().filter(was_package).filter(|old| {
            let live = self.kept.contains_key(&old.key) || self.fresh.contains_key(&old.key);
            !live
                && holds(old, &old.key)
                && !manifest.records.values().any(|new| holds(new, &old.key))
        });
        let keys = self.kept.keys().chain(self.fresh.keys());
        let used: HashSet<_> =
            keys.filter_map(|key| layout::shared_copy_of(&modules.join(key))).collect();
        let copies = layout::shared_copies(&modules).filter(|name| !used.contains(name));
        gone.map(|old| PathBuf::from(&old.key)).chain(copies).collect()
    }
}

/// For each call, the index of the remote call whose package holds its module, if one does.
fn owners(calls: &[ResolvedCall]) -> Vec<Option<usize>> {
    let mut owners = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        owners.push(match call.edge.source {
            ModuleSource::Local(_) => call.parent.and_then(|parent| owners[parent]),
            _ => Some(index),
        });
    }
    owners
}

fn build(
    stage: &Stage,
    placements: &[Placement],
    shared: &HashMap<PathBuf, &Package>,
) -> io::Result<()> {
    let copies = || {
        shared
            .par_iter()
            .try_for_each(|(name, package)| layout::copy_whole(package, &stage.path(name)))
    };
    let place = |placement: &Placement| {
        let to = stage.path(placement.key);
        match (placement.contents, &placement.private) {
            (Contents::Link(directory), _) => listing::symlink(directory, &to),
            (Contents::Package(package), None) => layout::copy_whole(package, &to),
            (Contents::Package(package), Some(private)) => {
                layout::copy_sparse(package, private, &to)
            }
        }
    };
    let (copied, placed) = rayon::join(copies, || placements.par_iter().try_for_each(place));
    copied.and(placed)
}
