//! Metrics derived from a run's counters.

use profboard_analysis::distribution;
use profboard_analysis::metrics::{self, Catalogue, Metric, Samples, Selection};
use profboard_api as api;
use profboard_model::Run;
use profboard_store::{RunReader, Store};

use super::{Error, Result, devices, narrow, runs};

pub fn metrics(store: &Store, run: &str, query: &api::MetricQuery) -> Result<api::Metrics> {
    let reader = runs::open(store, run)?;
    let mut run = run_of_rank(&reader, query)?;
    devices::catalogue(store)?.complete(&mut run);
    let (record, mut answer) = (reader.record(), api::Metrics::default());
    // The run may have changed since.
    let open_again = || store.open_run(&record.id).ok()?.filter(|own| own.record() == record);
    for mut samples in select(&reader, &run, query)? {
        let catalogue = Catalogue::new(samples.family(), query.norm);
        let wanted = wanted(&catalogue, &run, query)?;
        let (gpu, items) = metrics::report_on_threads(&mut samples, &catalogue, &wanted, &reader, open_again)?;
        catalogue.add_panels(&mut answer.panels);
        answer.gpus.push(gpu);
        answer.items.extend(items);
    }
    answer.total = answer.items.len() as u64;
    Ok(answer)
}

/// One metric or formula over the selected dispatches, for each kind of GPU that has it.
pub fn series(store: &Store, run: &str, query: &api::MetricQuery) -> Result<Vec<api::MetricSeries>> {
    let reader = runs::open(store, run)?;
    let mut run = run_of_rank(&reader, query)?;
    devices::catalogue(store)?.complete(&mut run);
    let mut answer = Vec::new();
    for mut samples in select(&reader, &run, query)? {
        let catalogue = Catalogue::new(samples.family(), query.norm);
        let wanted = wanted(&catalogue, &run, query)?;
        if wanted.len() > 1 {
            return Err(Error::invalid("a series is of one metric: give a formula, or a metric's id as the panel"));
        }
        let (_, described) = metrics::report(&mut samples, &catalogue, &wanted, &reader)?;
        for (metric, Metric { formula, .. }) in described.into_iter().zip(&wanted) {
            let values = if samples.has_dispatches() { samples.values(formula) } else { Vec::new() };
            answer.push(api::MetricSeries { metric, sequence: distribution::sequence(values.into_iter()) });
        }
    }
    Ok(answer)
}

fn rank(query: &api::MetricQuery) -> api::Narrowing {
    api::Narrowing { rank: query.rank, device: None }
}

fn run_of_rank(reader: &RunReader, query: &api::MetricQuery) -> Result<Run> {
    let mut run = reader.run()?;
    narrow::part(&run, &rank(query))?.apply(&mut run);
    Ok(run)
}

/// The selected dispatches for each kind of GPU, with no counters loaded yet.
pub fn select<'a>(reader: &'a RunReader, run: &'a Run, query: &api::MetricQuery) -> Result<Vec<Samples<'a>>> {
    let selection = Selection::of(query, run).map_err(Error::invalid)?;
    let dispatches = narrow::dispatches(reader, run, &rank(query), selection.kernels.first().copied())?;
    Samples::by_gpu(run, &reader.record().format, &dispatches, &selection).map_err(Error::invalid)
}

fn wanted(catalogue: &Catalogue, run: &Run, query: &api::MetricQuery) -> Result<Vec<Metric>> {
    match &query.formula {
        Some(text) => Ok(vec![catalogue.formula(text, run).map_err(Error::invalid)?.into()]),
        None => chosen(catalogue, &query.panel, &query.search),
    }
}

pub fn chosen(catalogue: &Catalogue, panel: &Option<String>, search: &Option<String>) -> Result<Vec<Metric>> {
    let mut metrics = catalogue.select(panel.as_deref().unwrap_or_default()).map_err(Error::invalid)?;
    metrics.retain(|metric| search.as_ref().is_none_or(|words| metric.mentions(words)));
    Ok(metrics)
}
