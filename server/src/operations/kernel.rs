//! One kernel of a run, in depth.

use profboard_analysis::views;
use profboard_api as api;
use profboard_model::{CounterId, KernelId, Run, Summary};
use profboard_store::{RunReader, Store};

use super::{Error, Result, runs};

fn open(store: &Store, run: &str, key: &str) -> Result<(RunReader, Run, KernelId)> {
    let reader = runs::open(store, run)?;
    let run = reader.run()?;
    let kernel = views::find_kernel(&run, key).ok_or_else(|| not_found(&reader, key))?;
    Ok((reader, run, kernel))
}

fn not_found(reader: &RunReader, key: &str) -> Error {
    Error::NotFound(format!("the run '{}' has no kernel with the key '{key}'", reader.record().name))
}

pub fn detail(store: &Store, run: &str, key: &str) -> Result<api::KernelDetail> {
    let (reader, run, kernel) = open(store, run, key)?;
    let summary = Summary { counters: reader.counter_summaries(Some(kernel))?, ..reader.summary_without_counters()? };
    let mut durations = Vec::new();
    reader.scan_dispatches(Some(kernel), |batch| {
        durations.extend(batch.iter().map(|(_, dispatch)| dispatch.duration_ns))
    })?;
    views::kernel_detail(&run, &summary, kernel, &durations).ok_or_else(|| not_found(&reader, key))
}

pub fn dispatches(store: &Store, run: &str, key: &str, query: &api::DispatchQuery) -> Result<api::Page<api::Dispatch>> {
    let (reader, run, kernel) = open(store, run, key)?;
    let mut dispatches = Vec::new();
    reader.scan_dispatches(Some(kernel), |batch| dispatches.extend(batch.iter().map(|(_, dispatch)| *dispatch)))?;
    Ok(views::dispatch_page(&run, &dispatches, query))
}

pub fn counter(store: &Store, run: &str, key: &str, name: &str) -> Result<Vec<api::Bucket>> {
    let (reader, run, kernel) = open(store, run, key)?;
    let instances = (0..).map(CounterId).zip(&run.counters).filter(|(_, counter)| counter.name == name);
    let columns = instances.map(|(id, _)| reader.counter(id)).collect::<Result<Vec<_>, _>>()?;
    if columns.is_empty() {
        return Err(Error::NotFound(format!("the run '{}' has no counter '{name}'", reader.record().name)));
    }
    let mut dispatches = Vec::new();
    reader.scan_dispatches(Some(kernel), |batch| dispatches.extend(batch.iter().map(|(index, _)| *index)))?;
    Ok(views::counter_sequence(&run, &dispatches, &columns))
}
