//! One kernel of a run, in depth.

use profboard_analysis::{hotspots, views};
use profboard_api as api;
use profboard_model::{CounterId, DispatchIndex, KernelId, Summary};

use super::view::RunView;
use super::{Error, Result};

fn not_found(view: &RunView, key: &str) -> Error {
    Error::NotFound(format!("the run '{}' has no kernel with the key '{key}'", view.listed().name))
}

fn find(view: &RunView, key: &str) -> Result<KernelId> {
    views::find_kernel(view.run(), key).ok_or_else(|| not_found(view, key))
}

pub fn detail(view: &RunView, key: &str, limit: api::ListLimit) -> Result<api::KernelDetail> {
    let (kernel, shapes) = (find(view, key)?, shapes(view, key, &limit.into())?);
    let summary = Summary { counters: view.counter_summaries(Some(&[kernel]))?, ..view.summary()?.into_owned() };
    views::kernel_detail(view.run(), &summary, kernel, &*view.calls(kernel)?, shapes).ok_or_else(|| {
        match view.selection() {
            selection if selection.is_whole() => not_found(view, key),
            selection => Error::NotFound(view.mismatch().unwrap_or_else(|| {
                format!("this kernel has no dispatch in the selection {}", api::link::query(selection))
            })),
        }
    })
}

pub fn shapes(view: &RunView, key: &str, query: &api::TableQuery) -> Result<api::Page<api::Breakdown>> {
    const BYTES_PER_SHAPE: u64 = 500;
    let (kernel, summary) = (find(view, key)?, view.summary()?);
    // Each launch is a shape at most, and so is each call.
    let calls = summary.of_kernel(kernel).and_then(|row| row.stats.calls).unwrap_or(0);
    let bytes = BYTES_PER_SHAPE * calls.min(view.run().launches.len() as u64);
    view.page(
        &view.listed_rows(&format!("shapes of {key}"), bytes, || Ok(((), views::shapes(&summary, kernel))))?.rows,
        query,
    )
}

pub fn dispatches(view: &RunView, key: &str, query: &api::DispatchQuery) -> Result<api::Page<api::Dispatch>> {
    let calls = view.calls(find(view, key)?)?;
    let timeline = view.reader()?.timeline()?;
    views::dispatch_page(view.run(), &calls, timeline.as_ref(), query, |indices| {
        Ok(view.reader()?.dispatches_at(indices)?)
    })
}

pub fn counter(view: &RunView, key: &str, name: &str) -> Result<Vec<api::Bucket>> {
    let dispatches: Vec<DispatchIndex> = view.calls(find(view, key)?)?.iter().map(|((index, _), _)| index).collect();
    let counters = view.counters()?;
    let instances = (0..).map(CounterId).zip(&view.run().counters).filter(|(_, counter)| counter.name == name);
    let columns = instances.map(|(id, _)| counters.column(id)).collect::<Result<Vec<_>>>()?;
    if columns.is_empty() {
        return Err(Error::NotFound(format!("the run '{}' has no counter '{name}'", view.listed().name)));
    }
    Ok(views::counter_sequence(view.run(), &dispatches, &columns))
}

pub fn hotspots(view: &RunView, key: &str) -> Result<api::Hotspots> {
    hotspots::of_kernel(view.run(), find(view, key)?)
        .ok_or_else(|| Error::NotFound(format!("the run '{}' has no PC samples of this kernel", view.listed().name)))
}
