//! One kernel of a run, in depth.

use std::sync::Arc;

use profboard_analysis::views;
use profboard_api::{self as api, Narrowing};
use profboard_model::{Calls, CounterId, Dispatch, DispatchIndex, KernelId, Run};
use profboard_store::{RunReader, Store};

use super::{Error, Result, narrow, profiles, runs};

fn open(store: &Store, run: &str, key: &str) -> Result<(RunReader, Run, KernelId)> {
    let reader = runs::open(store, run)?;
    let run = reader.run()?;
    let kernel = views::find_kernel(&run, key).ok_or_else(|| not_found(&reader, key))?;
    Ok((reader, run, kernel))
}

fn not_found(reader: &RunReader, key: &str) -> Error {
    Error::NotFound(format!("the run '{}' has no kernel with the key '{key}'", reader.record().name))
}

/// The kernel's calls in a part of the run.
fn calls(reader: &RunReader, run: &Run, kernel: KernelId, narrowing: &Narrowing) -> Result<Arc<Calls>> {
    let all = reader.calls(kernel)?;
    if *narrowing == Narrowing::default() {
        return Ok(all);
    }
    let part = narrow::part(run, narrowing)?;
    Ok(Arc::new(
        all.iter().filter(|&((_, lane), _)| part.has_dispatch(&Dispatch { lane, ..Dispatch::default() })).collect(),
    ))
}

pub fn detail(store: &Store, run: &str, key: &str, part: &Narrowing) -> Result<api::KernelDetail> {
    let (reader, mut summary) = narrow::open(store, run, part, profiles::summary)?;
    let run = reader.run()?;
    let kernel = views::find_kernel(&run, key).ok_or_else(|| not_found(&reader, key))?;
    let is_whole = *part == Narrowing::default();
    if is_whole {
        summary.counters = reader.counter_summaries(Some(kernel))?;
    }
    let calls = calls(&reader, &run, kernel, part)?;
    views::kernel_detail(&run, &summary, kernel, &calls).ok_or_else(|| match is_whole {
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
    let calls = calls(&reader, &run, kernel, part)?;
    Ok(views::dispatch_page(&run, &calls, query, |indices| reader.dispatches_at(indices))?)
}

pub fn counter(store: &Store, run: &str, key: &str, part: &Narrowing, name: &str) -> Result<Vec<api::Bucket>> {
    let (reader, run, kernel) = open(store, run, key)?;
    let instances = (0..).map(CounterId).zip(&run.counters).filter(|(_, counter)| counter.name == name);
    let columns = instances.map(|(id, _)| reader.counter(id)).collect::<Result<Vec<_>, _>>()?;
    if columns.is_empty() {
        return Err(Error::NotFound(format!("the run '{}' has no counter '{name}'", reader.record().name)));
    }
    let dispatches: Vec<DispatchIndex> =
        calls(&reader, &run, kernel, part)?.iter().map(|((index, _), _)| index).collect();
    Ok(views::counter_sequence(&run, &dispatches, &columns))
}
