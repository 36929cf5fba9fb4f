//! What can be fetched, and what the fetchers of one run share.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use subsoil_registry::Registry;

use crate::archive::Archive;
use crate::cache::{Bucket, Cache};
use crate::{getters, git, query};

/// A transfer, named by an address without secrets.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Began(&'a str),
    Ended(&'a str),
}

pub type Report<'a> = &'a (dyn Fn(Progress) + Sync);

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

impl<'a> Fetcher<'a> {
    pub fn new(cache: &Cache, registry: &'a Registry, update: bool, report: Report<'a>) -> Self {
        Self {
            registry,
            packages: cache.bucket("packages", 1),
            repositories: cache.bucket("git", 1),
            downloads: cache.bucket("downloads", 1),
            signers: getters::Signers::default(),
            update,
            began: SystemTime::now(),
            report,
            git_settings: OnceLock::new(),
        }
    }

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
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Directory(_))
            || matches!(self, Self::Archive(archive) if archive.is_local())
    }
}
