//! Runs work that mostly waits for the network, on more threads than there are cores.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

const MAX_AT_ONCE: usize = 16;

/// Applies `work` to every item, and returns the results in the items' order.
pub fn map<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let worker = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < items.len()
        {
            results[index].get_or_init(|| work(&items[index]));
        }
    };
    thread::scope(|scope| {
        for _ in 1..items.len().min(MAX_AT_ONCE) {
            scope.spawn(worker);
        }
        worker();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
