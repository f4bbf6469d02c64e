//! How far one piece of work is spread.

use std::sync::{LazyLock, Mutex};
use std::thread::{self, ScopedJoinHandle};

/// Each thread holds some batches, so this bounds memory on a machine with many cores.
const MAX_THREADS: usize = 4;
/// Hashing or splitting less input than this is over before a thread of its own pays.
pub const WORTH_A_THREAD_BYTES: u64 = 256 << 10;

pub fn worker_threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MAX_THREADS)
}

/// `work` for each item, in their order. A thread takes the next item whenever it is free.
pub fn map_on_threads<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items = Vec::from_iter(items);
    let (threads, waiting) = (worker_threads().min(items.len()), Mutex::new(items.into_iter().enumerate()));
    let next = || waiting.lock().ok()?.next();
    let work_through = || Vec::from_iter(std::iter::from_fn(next).map(|(place, item)| (place, work(item))));
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work_through)).collect();
        Vec::from_iter(work_through().into_iter().chain(helpers.into_iter().flat_map(joined)))
    });
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The thread's result. If it panicked, so does this one.
pub fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_items() {
        for count in 0..10 {
            let items = Vec::from_iter(0..count);
            assert!(map_on_threads(&items, |item| item * 2).into_iter().eq(items.iter().map(|item| item * 2)));
        }
    }
}
