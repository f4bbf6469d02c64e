//! How far one piece of work is spread.

use std::sync::LazyLock;

/// Each thread holds some batches, so this bounds memory on a machine with many cores.
const MAX_THREADS: usize = 4;

pub fn worker_threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MAX_THREADS)
}

/// `work` for each item, in their order. Each thread takes a stretch of them.
pub fn map_on_threads<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let work_through = |share: &[T]| share.iter().map(&work).collect::<Vec<_>>();
    let mut shares = items.chunks(items.len().div_ceil(worker_threads()).max(1));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let helpers: Vec<_> = shares.map(|share| scope.spawn(move || work_through(share))).collect();
        let helped = helpers.into_iter().map(|one| one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [work_through(own)].into_iter().chain(helped).flatten().collect()
    })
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
