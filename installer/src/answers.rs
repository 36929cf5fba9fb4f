//! What registries and repositories last said that a constraint or a ref means.
//!
//! Installing always asks anew. Checking runs on every commit, so it reuses a recent answer, and an
//! older one where it cannot ask.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{Bucket, Cache, Key};

const RECENT: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Answers(pub Bucket);

pub(crate) struct Answer<T> {
    pub value: T,
    pub is_recent: bool,
}

impl Answers {
    pub fn new(cache: &Cache) -> Self {
        Self(cache.bucket("answers", 1))
    }

    pub fn recall<T: DeserializeOwned>(&self, question: Key) -> Option<Answer<T>> {
        let (value, given): (T, SystemTime) = self.0.read(question)?;
        Some(Answer { value, is_recent: given.elapsed().is_ok_and(|age| age < RECENT) })
    }

    /// An answer that cannot be kept is only asked for again. One that is no news is not written,
    /// since each write makes an open editor check again.
    pub fn note(&self, question: Key, value: &impl Serialize) {
        let last = self.recall::<serde_json::Value>(question).filter(|last| last.is_recent);
        if last.is_none_or(|last| serde_json::to_value(value).is_ok_and(|new| new != last.value)) {
            _ = self.0.write(question, &(value, SystemTime::now()));
        }
    }
}
