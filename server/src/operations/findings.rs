//! What stored runs say about their kernels and GPUs: findings, rooflines, and architectures side by side.

use profboard_analysis::compare::{MAX_SIDES, Profile};
use profboard_analysis::devices::Devices;
use profboard_analysis::gpus::{self, Gpu, Source, Studied};
use profboard_analysis::metrics::Selection;
use profboard_analysis::{architectures, findings, roofline, views};
use profboard_api as api;
use profboard_model::{KernelId, Run, Summary};
use profboard_store::{RunReader, Store};

use super::{Error, Result, devices, runs};

fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}

fn study(reader: &RunReader, run: &Run, devices: &Devices, only: Option<KernelId>) -> Result<Vec<Gpu>> {
    let dispatches = if run.counters.is_empty() { Vec::new() } else { reader.dispatches(only)? };
    let record = reader.record();
    let source =
        Source { run, format: &record.format, dispatches: &dispatches, devices, corrected: &record.correction.facts };
    Ok(gpus::study(&source, &mut |id| reader.counter(id))?)
}

pub fn findings(store: &Store, run: &str, query: api::FindingQuery) -> Result<api::Findings> {
    let (reader, devices) = (runs::open(store, run)?, devices::catalogue(store)?);
    let mut run = reader.run()?;
    devices.complete(&mut run);
    let query = api::MetricQuery { kernel: query.kernel, ..api::MetricQuery::default() };
    let only = Selection::of(&query, &run).map_err(invalid)?.kernels.pop();
    let summary = Summary { counters: reader.counter_summaries(only)?, ..reader.summary_without_counters()? };
    Ok(findings::findings(&run, &summary, &study(&reader, &run, &devices, only)?, only))
}

pub fn gpus(store: &Store, run: &str) -> Result<Vec<api::RunGpu>> {
    let (reader, devices) = (runs::open(store, run)?, devices::catalogue(store)?);
    let (mut run, record) = (reader.run()?, reader.record());
    devices.complete(&mut run);
    let corrected = &record.correction.facts;
    let source = Source { run: &run, format: &record.format, dispatches: &[], devices: &devices, corrected };
    let is_corrected = record.correction != Default::default();
    let gpus = gpus::study(&source, &mut |id| reader.counter(id))?;
    let summary = if gpus.len() > 1 { reader.summary_without_counters()? } else { Summary::default() };
    let described = |gpu: &Gpu| {
        let kernels = views::kernels(&run, &gpu.summary(&summary));
        api::RunGpu { is_corrected, kernels, ..gpu.describe(&source, &record.devices) }
    };
    Ok(gpus.iter().map(described).collect())
}

fn load(store: &Store, ids: &[String]) -> Result<Vec<Studied>> {
    if ids.len() > MAX_SIDES {
        return Err(invalid(format!("at most {MAX_SIDES} runs can stand side by side")));
    }
    let devices = devices::catalogue(store)?;
    let studied = |id: &String| {
        let reader = runs::open(store, id)?;
        let (mut run, summary) = (reader.run_with_regions()?, reader.summary_without_counters()?);
        devices.complete(&mut run);
        let gpus = study(&reader, &run, &devices, None)?;
        Ok(Studied { profile: Profile { listed: runs::describe(reader.record()), run, summary }, gpus })
    };
    ids.iter().map(studied).collect()
}

pub fn roofline(store: &Store, query: &api::RooflineQuery) -> Result<api::Roofline> {
    roofline::roofline(&load(store, &query.run)?, query).map_err(invalid)
}

pub fn architectures(store: &Store, query: &api::ArchitectureQuery) -> Result<api::Architectures> {
    let runs = load(store, &query.run)?;
    if runs.first().is_some_and(|first| !first.profile.run.benchmarks.is_empty()) {
        let query = api::BenchmarkQuery { run: query.run.clone(), ..Default::default() };
        let api::Benchmarks { headline, warnings, .. } = super::benchmarks::side_by_side(store, &query)?;
        return Ok(api::Architectures { headline, warnings, subject: api::Subject::Benchmarks, ..Default::default() });
    }
    architectures::architectures(&runs, query).map_err(invalid)
}

pub fn run_sets(store: &Store) -> Result<Vec<api::RunSet>> {
    let records = store.runs()?;
    let kept = records.iter().filter(|record| record.deleted_at.is_none());
    Ok(architectures::run_sets(&kept.map(|record| runs::describe(record)).collect::<Vec<_>>()))
}
