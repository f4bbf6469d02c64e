//! One kernel of a run, in depth.

use profboard_analysis::views;
use profboard_api::{self as api, Narrowing};
use profboard_model::{CounterId, Dispatch, DispatchIndex, KernelId, Run};
use profboard_store::{RunReader, Store};

use super::{Error, Result, narrow, runs};

fn open(store: &Store, run: &str, key: &str) -> Result<(RunReader, Run, KernelId)> {
    let reader = runs::open(store, run)?;
    let run = reader.run()?;
    let kernel = views::find_kernel(&run, key).ok_or_else(|| not_found(&reader, key))?;
    Ok((reader, run, kernel))
}

fn not_found(reader: &RunReader, key: &str) -> Error {
    Error::NotFound(format!("the run '{}' has no kernel with the key '{key}'", reader.record().name))
}

/// The kernel's dispatches in a part of the run.
fn scan<T>(
    (reader, run, kernel): (&RunReader, &Run, KernelId),
    part: &Narrowing,
    take: impl Fn(&(DispatchIndex, Dispatch)) -> T,
) -> Result<Vec<T>> {
    let (part, mut taken) = (narrow::part(run, part)?, Vec::new());
    reader.scan_dispatches(Some(kernel), |batch| {
        taken.extend(batch.iter().filter(|(_, dispatch)| part.has_dispatch(dispatch)).map(&take))
    })?;
    Ok(taken)
}

pub fn detail(store: &Store, run: &str, key: &str, part: &Narrowing) -> Result<api::KernelDetail> {
    let (reader, mut summary) = narrow::open(store, run, part, RunReader::summary_without_counters)?;
    let run = reader.run()?;
    let kernel = views::find_kernel(&run, key).ok_or_else(|| not_found(&reader, key))?;
    let is_whole = *part == Narrowing::default();
    if is_whole {
        summary.counters = reader.counter_summaries(Some(kernel))?;
    }
    let durations = scan((&reader, &run, kernel), part, |(_, dispatch)| dispatch.duration_ns)?;
    views::kernel_detail(&run, &summary, kernel, &durations).ok_or_else(|| match is_whole {
        true => not_found(&reader, key),
        false => Error::NotFound("this kernel did not run on that rank or device".to_owned()),
    })
}

pub fn dispatches(
    store: &Store,
    run: &str,
    key: &str,
    part: &Narrowing,
    query: &api::DispatchQuery,
) -> Result<api::Page<api::Dispatch>> {
    let (reader, run, kernel) = open(store, run, key)?;
    let dispatches = scan((&reader, &run, kernel), part, |(_, dispatch)| *dispatch)?;
    Ok(views::dispatch_page(&run, &dispatches, query))
}

pub fn counter(store: &Store, run: &str, key: &str, part: &Narrowing, name: &str) -> Result<Vec<api::Bucket>> {
    let (reader, run, kernel) = open(store, run, key)?;
    let instances = (0..).map(CounterId).zip(&run.counters).filter(|(_, counter)| counter.name == name);
    let columns = instances.map(|(id, _)| reader.counter(id)).collect::<Result<Vec<_>, _>>()?;
    if columns.is_empty() {
        return Err(Error::NotFound(format!("the run '{}' has no counter '{name}'", reader.record().name)));
    }
    let dispatches = scan((&reader, &run, kernel), part, |(index, _)| *index)?;
    Ok(views::counter_sequence(&run, &dispatches, &columns))
}
