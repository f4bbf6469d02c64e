//! What has been read of runs lately, so that the next request need not read it again.

use std::any::{Any, TypeId};
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use crate::record::Version;
use crate::{RunReader, RunRecord, Store};

/// Enough to compare two runs of ten million dispatches.
const BUDGET_BYTES: u64 = 384 << 20;
const EXPECTED_ITEMS: usize = 4096;

/// The kind of value, and the run's version, so nothing here is ever out of date.
type Key = (TypeId, Version);
/// With the bytes that it holds.
type Value = (Arc<dyn Any + Send + Sync>, usize);

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Value> for ByBytes {
    fn weight(&self, _: &Key, (_, bytes): &Value) -> u64 {
        *bytes as u64 + 1
    }
}

pub(crate) struct Memory(Cache<Key, Value, ByBytes>);

impl Default for Memory {
    fn default() -> Self {
        // Shards would divide the budget, and one value can need much of it.
        let mut options = OptionsBuilder::new();
        let options = options.shards(1).weight_capacity(BUDGET_BYTES).estimated_items_capacity(EXPECTED_ITEMS).build();
        let options = options.expect("both capacities are given");
        Self(Cache::with_options(options, ByBytes, DefaultHashBuilder::default(), DefaultLifecycle::default()))
    }
}

fn key<T: Any>(run: &RunRecord) -> Key {
    (TypeId::of::<T>(), run.version())
}

fn typed<T: Any + Send + Sync>((value, _): Value) -> Arc<T> {
    value.downcast().expect("the key names the type")
}

impl Store {
    /// What [`RunReader::remember`] has kept for this state of the run.
    pub fn recall<T: Any + Send + Sync>(&self, run: &RunRecord) -> Option<Arc<T>> {
        self.memory().0.get(&key::<T>(run)).map(typed)
    }
}

impl RunReader {
    /// Keeps one value of each type. `read` must depend on nothing but this run, and says roughly how many bytes its
    /// value holds. Threads that ask at once wait for the first.
    pub fn remember<T: Any + Send + Sync, E>(&self, read: impl FnOnce() -> Result<(T, usize), E>) -> Result<Arc<T>, E> {
        let read = || read().map(|(value, bytes)| -> Value { (Arc::new(value), bytes) });
        self.snapshot.store().memory().0.get_or_insert_with(&key::<T>(self.record()), read).map(typed)
    }
}
