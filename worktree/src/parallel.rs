//! Threads that end with their call. A pool would outlive the SQLite extension when its host
//! unloads it or forks.

use std::{
    panic::resume_unwind,
    thread::{self, ScopedJoinHandle},
};

use parking_lot::Mutex;

/// Does `here` on this thread and `beside` on another, at the same time.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), wait_for(beside))
    })
}

/// Maps `items` on up to `threads` threads, in no particular order.
pub(crate) fn map<T: Send, R: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if threads <= 1 {
        return items.map(work).collect();
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(threads);
    let items = Mutex::new(items);
    let worker = || std::iter::from_fn(|| items.lock().next()).map(&work).collect::<Vec<R>>();
    thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let mut results = worker();
        results.extend(helpers.into_iter().flat_map(wait_for));
        results
    })
}

fn wait_for<T>(helper: ScopedJoinHandle<T>) -> T {
    helper.join().unwrap_or_else(|panic| resume_unwind(panic))
}
