//! What stored runs say about their kernels and GPUs: findings, rooflines, and architectures side by side.

use profboard_analysis::compare::MAX_SIDES;
use profboard_analysis::devices::Devices;
use profboard_analysis::gpus::{self, Gpu, Source, Studied};
use profboard_analysis::metrics::Selection;
use profboard_analysis::{architectures, findings, roofline, views};
use profboard_api::{self as api, Narrowing};
use profboard_model::{KernelId, Run, Summary};
use profboard_store::{RunReader, Store};

use super::{Error, Result, devices, narrow, profiles, runs};

fn study(
    reader: &RunReader,
    run: &Run,
    devices: &Devices,
    part: &Narrowing,
    only: Option<KernelId>,
) -> Result<Vec<Gpu>> {
    let dispatches = if run.counters.is_empty() { Vec::new() } else { narrow::dispatches(reader, run, part, only)? };
    let record = reader.record();
    let source = Source { run, format: &record.format, dispatches: &dispatches, devices };
    Ok(gpus::study(&source, &reader)?)
}

pub fn findings(store: &Store, run: &str, query: api::FindingQuery) -> Result<api::Findings> {
    let (part, devices) = (Narrowing { rank: query.rank, device: query.device }, devices::catalogue(store)?);
    let (reader, mut summary) = narrow::open(store, run, &part, RunReader::summary_without_counters)?;
    let mut run = reader.run()?;
    narrow::part(&run, &part)?.apply(&mut run);
    devices.complete(&mut run);
    let query = api::MetricQuery { kernel: query.kernel, ..api::MetricQuery::default() };
    let only = Selection::of(&query, &run).map_err(Error::invalid)?.kernels.pop();
    if part == Narrowing::default() {
        summary.counters = reader.counter_summaries(only)?;
    }
    summary.counters.retain(|row| only.is_none_or(|only| row.kernel == only));
    Ok(findings::findings(&run, &summary, &study(&reader, &run, &devices, &part, only)?, only))
}

pub fn gpus(store: &Store, run: &str, part: &Narrowing) -> Result<Vec<api::RunGpu>> {
    let (reader, summary) = narrow::open(store, run, part, profiles::summary)?;
    let (mut run, record, devices) = (reader.run()?, reader.record(), devices::catalogue(store)?);
    devices.complete(&mut run);
    let source = Source { run: &run, format: &record.format, dispatches: &[], devices: &devices };
    let is_corrected = record.correction != Default::default();
    let gpus = gpus::study(&source, &reader)?;
    let summary = if gpus.len() > 1 { summary } else { Summary::default() };
    let described = |gpu: &Gpu| {
        let kernels = views::kernels(&run, &gpu.summary(&summary));
        api::RunGpu { is_corrected, kernels, ..gpu.describe(&source, &record.devices) }
    };
    Ok(gpus.iter().map(described).collect())
}

/// `part_of` gives the part that counts of the run in each place.
fn load(store: &Store, ids: &[String], part_of: impl Fn(usize) -> Narrowing) -> Result<Vec<Studied>> {
    if ids.len() > MAX_SIDES {
        return Err(Error::invalid(format!("at most {MAX_SIDES} runs can stand side by side")));
    }
    let devices = devices::catalogue(store)?;
    let studied = |(place, id): (usize, &String)| {
        let (reader, part) = (runs::open(store, id)?, part_of(place));
        let mut profile = profiles::owned(&reader)?;
        narrow::profile(store, &mut profile, &part)?;
        devices.complete(&mut profile.run);
        Ok(Studied { gpus: study(&reader, &profile.run, &devices, &part, None)?, profile })
    };
    ids.iter().enumerate().map(studied).collect()
}

pub fn roofline(store: &Store, query: &api::RooflineQuery) -> Result<api::Roofline> {
    let part_of = |place| match place == 0 || query.narrow_all {
        true => Narrowing { rank: query.rank, device: query.device },
        false => Narrowing::default(),
    };
    roofline::roofline(&load(store, &query.run, part_of)?, query).map_err(Error::invalid)
}

pub fn architectures(store: &Store, query: &api::ArchitectureQuery) -> Result<api::Architectures> {
    let runs = load(store, &query.run, |_| Narrowing::default())?;
    if runs.first().is_some_and(|first| !first.profile.run.benchmarks.is_empty()) {
        let query = api::BenchmarkQuery { run: query.run.clone(), ..Default::default() };
        let api::Benchmarks { headline, outcomes, diagnostics, .. } = super::benchmarks::side_by_side(store, &query)?;
        return Ok(api::Architectures {
            headline,
            outcomes,
            diagnostics,
            subject: api::Subject::Benchmarks,
            ..Default::default()
        });
    }
    architectures::architectures(&runs, query).map_err(Error::invalid)
}

pub fn run_sets(store: &Store) -> Result<Vec<api::RunSet>> {
    let records = store.runs()?;
    let kept = records.iter().filter(|record| record.deleted_at.is_none());
    Ok(architectures::run_sets(&kept.map(|record| runs::describe(record)).collect::<Vec<_>>()))
}
