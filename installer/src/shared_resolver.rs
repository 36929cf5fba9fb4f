//! One resolver for the roots that are being installed at once.

use std::sync::{Mutex, PoisonError};

use subsoil_syntax::Diagnostic;

use crate::cache::Cache;
use crate::receipts::Receipts;
use crate::resolver::{Request, Resolved, Resolver};

/// Roots take turns, and each turn also fetches for those that wait, so that all is fetched in
/// parallel and a repository is asked once for all of them. Rayon's threads must not use it.
pub struct SharedResolver<'a> {
    resolver: Mutex<Resolver<'a>>,
    waiting: Mutex<Vec<Request>>,
    pub(crate) is_offline: bool,
    pub(crate) receipts: Receipts,
}

impl<'a> SharedResolver<'a> {
    pub fn new(resolver: Resolver<'a>, cache: &Cache) -> Self {
        let is_offline = resolver.is_offline();
        Self {
            resolver: Mutex::new(resolver),
            waiting: Mutex::default(),
            is_offline,
            receipts: Receipts::new(cache),
        }
    }

    pub fn resolver(&self) -> &Mutex<Resolver<'a>> {
        &self.resolver
    }

    pub(crate) fn resolve(&self, requests: &[Request]) -> Vec<Result<Resolved, Diagnostic>> {
        if requests.is_empty() {
            return Vec::new();
        }
        let waiting = || self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting().extend_from_slice(requests);
        let mut resolver = self.resolver.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = std::mem::take(&mut *waiting());
        if batch.len() > requests.len() {
            resolver.resolve_pinned(&batch);
        }
        resolver.resolve_pinned(requests)
    }
}
