//! Runs with their regions and summaries. Most pages start from these, so the store keeps the latest in memory.

use std::sync::Arc;

use profboard_analysis::Profile;
use profboard_model::{Kernel, Region};
use profboard_store::{Error, RunReader, RunRecord, Store};

use super::{Result, runs};

/// What a short text, or an entry of a map, takes with all its overhead.
const ENTRY_BYTES: usize = 96;

pub fn whole(reader: &RunReader) -> Result<Arc<Profile>, Error> {
    reader.remember(|| {
        let (run, summary) = (reader.run_with_regions()?, reader.summary_without_counters()?);
        let profile = Profile { listed: runs::describe(reader.record()), run, summary };
        let bytes = rough_bytes(&profile);
        Ok((profile, bytes))
    })
}

/// Opens the run only if it is not in memory.
pub fn of_record(store: &Store, record: &RunRecord) -> Result<Arc<Profile>> {
    store.recall(record).map_or_else(|| Ok(whole(&runs::open(store, &record.id)?)?), Ok)
}

fn rough_bytes(Profile { run, summary, .. }: &Profile) -> usize {
    let names = |kernel: &Kernel| kernel.name.len() + kernel.source_names.iter().map(String::len).sum::<usize>();
    let region = |region: &Region| 4 + region.path.len() + region.values.len();
    let entries = [
        40 + run.metadata.len() + run.labels.len() + run.counters.len() + run.launches.len() + run.lanes.len(),
        2 * (run.kernels.len() + run.operators.len() + summary.kernels.len()),
        4 * (run.kernel_totals.len() + run.counter_totals.len() + run.span_totals.len()),
        summary.resources.len() + summary.spans.len() + summary.operators.len(),
        run.regions.iter().map(region).sum(),
    ];
    ENTRY_BYTES * entries.iter().sum::<usize>() + run.kernels.iter().map(names).sum::<usize>()
}
