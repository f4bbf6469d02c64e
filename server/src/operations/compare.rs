//! Comparisons of stored runs.

use profboard_analysis::Profile;
use profboard_analysis::compare::{self, MAX_SIDES, RowSample, WarmupSkipper};
use profboard_analysis::devices::Devices;
use profboard_analysis::metrics::{self, Catalogue, Samples, Selection};
use profboard_analysis::narrow::PartSummarizer;
use profboard_api::{self as api, CompareQuery};
use profboard_model::{Dispatch, DispatchIndex, KernelId, Run};
use profboard_store::{RunReader, Store};

use super::{Error, Result, devices, narrow, runs, sides, timeline};

/// Counters and metrics are read for this many runs of a side.
pub const MEASURED_RUNS: usize = 5;

impl From<compare::Error> for Error {
    fn from(error: compare::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

pub fn load(store: &Store, query: &CompareQuery) -> Result<Vec<Vec<Profile>>> {
    if !(1..MAX_SIDES).contains(&query.candidate.len()) {
        return Err(compare::Error::Sides.into());
    }
    let texts = [&query.base].into_iter().chain(&query.candidate);
    let load = |side: &String| match timeline::range_side(store, side)? {
        Some((reader, range)) => Ok(vec![timeline::profile(&reader, range)?]),
        None => sides::whole(store, &sides::resolve(store, side)?),
    };
    let mut sides: Vec<Vec<Profile>> = texts.map(load).collect::<Result<_>>()?;
    sides::prepare(store, &mut sides, query)?;
    Ok(sides)
}

pub fn borrowed(sides: &[Vec<Profile>]) -> Vec<Vec<&Profile>> {
    sides.iter().map(|side| side.iter().collect()).collect()
}

pub fn compare(store: &Store, query: &CompareQuery) -> Result<api::Comparison> {
    let loaded = load(store, query)?;
    let sides = borrowed(&loaded);
    Ok(compare::compare(&sides, &compare::across_vendors(&sides, query))?)
}

/// The page of a comparison that was made from `query`, with its runs fixed by their ids.
pub fn link(query: &CompareQuery, comparison: &api::Comparison) -> String {
    let ids = |side: &api::Side| side.runs.iter().map(api::Run::side).collect::<Vec<_>>().join(",");
    let mut sides = comparison.sides.iter().map(ids);
    api::link::compare(&CompareQuery {
        base: sides.next().unwrap_or_default(),
        candidate: sides.collect(),
        ..query.clone()
    })
}

pub fn row(store: &Store, query: &CompareQuery, key: &str) -> Result<api::RowDetail> {
    let loaded = load(store, query)?;
    let sides = borrowed(&loaded);
    let query = &compare::across_vendors(&sides, query);
    let missing = || Error::NotFound(format!("the comparison has no row '{key}'"));
    if matches!(query.by, Some(api::Subject::Operators | api::Subject::Kinds)) {
        return compare::group_detail(&sides, query, key)?.ok_or_else(missing);
    }
    let mut samples = compare::row_kernels(&sides, query, key)?.ok_or_else(missing)?;
    let devices = devices::catalogue(store)?;
    for (side, samples) in sides.iter().zip(&mut samples) {
        let with_kernels = side.iter().zip(samples).filter(|(_, sample)| !sample.kernels.is_empty());
        let mut measured = 0;
        for (profile, sample) in with_kernels {
            let reader = runs::open(store, &profile.listed.id)?;
            sample.durations = durations(&reader, profile, &sample.kernels, query)?;
            if profile.listed.range.is_none() && !profile.run.counters.is_empty() && measured < MEASURED_RUNS {
                measure(&reader, &profile.run, &devices, query, sample)?;
                measured += 1;
            }
        }
    }
    Ok(compare::row_detail(&sides, &samples))
}

fn durations(reader: &RunReader, profile: &Profile, kernels: &[KernelId], query: &CompareQuery) -> Result<Vec<i64>> {
    let (part, warmup) = (narrow::part(&profile.run, &query.part())?, query.warmup);
    let (mut skipper, mut durations) = (WarmupSkipper::new(&profile.run, warmup), Vec::new());
    let range = timeline::filter_of(reader, profile)?;
    let mut take = |dispatch: &Dispatch| {
        if part.has_dispatch(dispatch) && (warmup == 0 || skipper.keeps(dispatch)) {
            durations.extend(dispatch.duration_ns);
        }
    };
    for &kernel in kernels {
        match &range {
            Some(range) => reader.scan_dispatches_near(Some(range.extent()), Some(kernel), |batch| {
                batch.iter().map(|(_, dispatch)| dispatch).filter(|dispatch| range.keeps(dispatch)).for_each(&mut take)
            })?,
            None => (reader.calls(kernel)?.iter()).for_each(|((_, lane), duration_ns)| {
                take(&Dispatch { kernel, lane, duration_ns, ..Dispatch::default() })
            }),
        }
    }
    durations.extend(skipper.leftovers().iter().filter_map(|dispatch| dispatch.duration_ns));
    Ok(durations)
}

/// Those of these kernels, or else of all, that counters and metrics are taken from: the part's, without the warm-up
/// unless that is all there is.
pub fn counted_dispatches(
    reader: &RunReader,
    run: &Run,
    kernels: &[KernelId],
    query: &CompareQuery,
) -> Result<Vec<(DispatchIndex, Dispatch)>> {
    let mut all =
        narrow::dispatches(reader, run, &query.part(), kernels.first().copied().filter(|_| kernels.len() == 1))?;
    all.retain(|(_, dispatch)| kernels.is_empty() || kernels.contains(&dispatch.kernel));
    if query.warmup == 0 {
        return Ok(all);
    }
    let mut skipper = WarmupSkipper::new(run, query.warmup);
    let kept: Vec<_> = all.iter().copied().filter(|(_, dispatch)| skipper.keeps(dispatch)).collect();
    Ok(if kept.is_empty() { all } else { kept })
}

fn measure(
    reader: &RunReader,
    run: &Run,
    devices: &Devices,
    query: &CompareQuery,
    sample: &mut RowSample,
) -> Result<()> {
    if query.warmup == 0 && query.part() == api::Narrowing::default() {
        for &kernel in &sample.kernels {
            sample.counters.extend(reader.counter_summaries(Some(kernel))?);
        }
    } else {
        let part = narrow::part(run, &query.part())?;
        let mut summarizer = PartSummarizer::new(&part);
        summarizer.dispatches(&counted_dispatches(reader, run, &sample.kernels, query)?);
        narrow::scan_counters(reader, run, |column| summarizer.counter(column))?;
        sample.counters = summarizer.finish(run).counters;
        sample.counters.retain(|row| sample.kernels.contains(&row.kernel));
    }
    let derived = derived_metrics(reader, run, devices, &sample.kernels, query, |_| true)?.into_iter();
    sample.metrics = derived
        .filter_map(|metric| Some((metric_name(&metric.table, &metric.name), Some(metric.unit), metric.mean?)))
        .collect();
    Ok(())
}

/// Tables share metric names, such as `Utilization`.
pub fn metric_name(table: &str, name: &str) -> String {
    format!("{table}: {name}")
}

/// The wanted metrics that are beyond doubt, over these kernels or else all. None where kinds of GPU are mixed.
pub fn derived_metrics(
    reader: &RunReader,
    run: &Run,
    devices: &Devices,
    kernels: &[KernelId],
    query: &CompareQuery,
    is_wanted: impl Fn(&metrics::Metric) -> bool,
) -> Result<Vec<api::Metric>> {
    let (dispatches, mut run) = (counted_dispatches(reader, run, kernels, query)?, run.clone());
    devices.complete(&mut run);
    let selection = Selection { kernels: kernels.to_vec(), ..Selection::default() };
    let gpus = Samples::by_gpu(&run, &reader.record().format, &dispatches, &selection);
    let Ok(Ok([mut samples])) = gpus.map(<[Samples; 1]>::try_from) else { return Ok(Vec::new()) };
    let catalogue = Catalogue::new(samples.family(), api::Norm::PerKernel);
    let wanted: Vec<_> = catalogue.metrics().iter().filter(|metric| is_wanted(metric)).cloned().collect();
    let (_, mut metrics) = metrics::report(&mut samples, &catalogue, &wanted, &reader)?;
    metrics.retain(|metric| metric.doubt.is_none());
    Ok(metrics)
}
