//! Lets an editor abandon a check that is in the way of the user's next keystroke.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Work is abandoned by unwinding, so no caller needs to know of it, and no partial result is kept.
#[derive(Debug, Default)]
pub struct Interruption {
    heeded: AtomicBool,
    raised: AtomicBool,
}

struct Interrupted;

impl Interruption {
    /// May be called from any thread.
    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
    }

    pub fn clear(&self) {
        self.raised.store(false, Relaxed);
    }

    /// Runs `work`, unless this is raised before it ends.
    pub fn unless_raised<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.heeded.store(true, Relaxed);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.heeded.store(false, Relaxed);
        match outcome {
            Ok(result) => Some(result),
            Err(cause) if cause.is::<Interrupted>() => None,
            Err(panic) => resume_unwind(panic),
        }
    }

    /// A point at which work may be abandoned.
    pub(crate) fn checkpoint(&self) {
        if self.raised.load(Relaxed) && self.heeded.load(Relaxed) {
            resume_unwind(Box::new(Interrupted));
        }
    }
}
