//! Values that are worked out when first asked for, in whatever order references lead.

use std::cell::{Cell, OnceCell};

#[derive(Debug)]
pub struct Lazy<T> {
    value: OnceCell<T>,
    started: Cell<bool>,
}

impl<T> Lazy<T> {
    pub fn many(count: usize) -> Vec<Self> {
        std::iter::repeat_with(|| Self { value: OnceCell::new(), started: Cell::new(false) })
            .take(count)
            .collect()
    }

    /// `None` if working the value out has led back to itself.
    pub fn get(&self, make: impl FnOnce() -> T) -> Option<&T> {
        if !self.started.replace(true) {
            return Some(self.value.get_or_init(|| with_stack(make)));
        }
        self.value.get()
    }

    /// The value, if it has been worked out.
    pub fn peek(&self) -> Option<&T> {
        self.value.get()
    }

    /// Takes a value that is known from elsewhere, if there is one.
    pub fn offer(&self, known: Option<T>) {
        known.into_iter().for_each(|value| _ = self.get(|| value));
    }
}

/// Grows the stack if it runs short. Chains of references and expressions can both be very long.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, work)
}
