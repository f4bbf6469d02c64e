//! How far one piece of work is spread.

use std::sync::LazyLock;

/// Each thread holds some batches, so this bounds memory on a machine with many cores.
const MAX_THREADS: usize = 4;

pub fn worker_threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MAX_THREADS)
}
