//! Comparisons of runs.

use std::mem::take;
use std::sync::Arc;

use profboard_analysis::compare::{self, RowSample};
use profboard_analysis::efficiency;
use profboard_analysis::metrics::{self, Catalogue, Samples};
use profboard_analysis::profile::same_gpus;
use profboard_analysis::selection::{key_of, pair_keys};
use profboard_api::{self as api, CompareQuery, TableQuery};
use profboard_store::Store;

use super::lists::{self, Listed};
use super::sides::{self, Sides};
use super::view::RunView;
use super::{Error, Result};

/// Counters and metrics are read for this many runs of a side.
pub const MEASURED_RUNS: usize = 5;

impl From<compare::Error> for Error {
    fn from(error: compare::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

fn compare(store: &Store, query: &CompareQuery) -> Result<api::Comparison> {
    of_sides(&Sides::open(store, query)?, query)
}

/// `table` picks among its rows. All else covers every row.
pub fn page(store: &Store, query: &CompareQuery, table: &TableQuery) -> Result<api::Comparison> {
    let all = sides::remembered(store, query, "rows", || {
        let mut comparison = compare(store, query)?;
        let rows = take(&mut comparison.rows);
        Ok(Listed::sized(comparison, rows))
    })?;
    let (api::Page { items: rows, total }, offset) = lists::page(&all.rows, table, |bytes| Ok(store.claim(bytes)?))?;
    Ok(api::Comparison { rows, total, offset, ..all.head.clone() })
}

pub fn of_sides(sides: &Sides, query: &CompareQuery) -> Result<api::Comparison> {
    let profiles = sides.profiles();
    let mut comparison = sides.compare(&compare::across_vendors(&profiles, query))?;
    for (side, outcome) in (1..).zip(&mut comparison.outcomes) {
        if !same_gpus(&profiles[0], &profiles[side]) {
            outcome.gaps = super::efficiency::gaps([&sides.views[0], &sides.views[side]], &query.selection)?;
        }
    }
    if let [api::Outcome { gaps, .. }] = &comparison.outcomes[..] {
        gaps.first().inspect(|gap| efficiency::rank_by_loss(&mut comparison.rows, gap, |row| row));
    }
    Ok(comparison)
}

/// The page of a comparison that was made from `query`, with its runs fixed by their ids and its rows by their keys.
pub fn link(query: &CompareQuery, comparison: &api::Comparison) -> String {
    let id = |run: &api::Run| if run.range == query.selection.range { run.id.clone() } else { run.side() };
    let mut sides = comparison.sides.iter().map(|side| Vec::from_iter(side.runs.iter().map(id)).join(","));
    let hide = query.selection.hide.iter().map(|text| key_of(text)).collect();
    api::link::compare(&CompareQuery {
        base: sides.next().unwrap_or_default(),
        candidate: sides.collect(),
        pair: query.pair.iter().map(|text| pair_keys(text).join(".")).collect(),
        selection: api::Selection { hide, ..query.selection.clone() },
        ..query.clone()
    })
}

pub fn no_such_row(key: &str) -> Error {
    Error::NotFound(format!("the comparison has no row '{key}'"))
}

fn remembered_row(store: &Store, query: &CompareQuery, key: &str) -> Result<Arc<Listed<api::RowPart, api::RowDetail>>> {
    sides::remembered(store, query, key, || {
        let mut detail = whole_row(store, query, key)?;
        let parts = take(&mut detail.parts);
        Ok(Listed::sized(detail, parts))
    })
}

/// `table` picks among its parts.
pub fn row(store: &Store, query: &CompareQuery, key: &str, table: &TableQuery) -> Result<api::RowDetail> {
    let all = remembered_row(store, query, key)?;
    let (api::Page { items: mut parts, total }, _) = lists::page(&all.rows, table, |bytes| Ok(store.claim(bytes)?))?;
    let (mut detail, most) =
        (all.head.clone(), table.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX));
    detail.shapes.iter_mut().for_each(|shapes| shapes.truncate(most));
    parts.iter_mut().flat_map(|part| &mut part.sides).flatten().for_each(|side| side.kernels.truncate(most));
    Ok(api::RowDetail { parts, total_parts: total, ..detail })
}

pub fn row_kernels(
    store: &Store,
    query: &CompareQuery,
    key: &str,
    table: &TableQuery,
) -> Result<api::Page<api::PartKernel>> {
    let all = sides::remembered(store, query, key, || {
        let mut kernels = Vec::new();
        for api::RowPart { inputs, sides, .. } in &remembered_row(store, query, key)?.rows {
            for (side, own) in (0..).zip(sides) {
                let own = own.iter().flat_map(|own| own.kernels.iter().cloned());
                kernels.extend(own.map(|kernel| api::PartKernel { side, inputs: inputs.clone(), kernel }));
            }
        }
        Ok(Listed::sized((), kernels))
    })?;
    Ok(lists::page(&all.rows, table, |bytes| Ok(store.claim(bytes)?))?.0)
}

fn whole_row(store: &Store, query: &CompareQuery, key: &str) -> Result<api::RowDetail> {
    let sides = Sides::open(store, query)?;
    let profiles = sides.profiles();
    let query = &compare::across_vendors(&profiles, query);
    if query.by.is_some_and(api::Subject::groups_kernels) {
        return compare::group_detail(&profiles, query, key)?.ok_or_else(|| no_such_row(key));
    }
    let mut samples = compare::row_kernels(&profiles, query, key)?.ok_or_else(|| no_such_row(key))?;
    for (views, samples) in sides.views.iter().zip(&mut samples) {
        let mut measured = 0;
        for (view, sample) in views.iter().zip(samples).filter(|(_, sample)| !sample.kernels.is_empty()) {
            for &kernel in &sample.kernels {
                sample.durations.extend(view.calls(kernel)?.iter().filter_map(|(_, duration_ns)| duration_ns));
            }
            if !view.run().counters.is_empty() && measured < MEASURED_RUNS {
                measure(view, sample)?;
                measured += 1;
            }
        }
    }
    Ok(compare::row_detail(&profiles, &samples))
}

fn measure(view: &RunView, sample: &mut RowSample) -> Result<()> {
    sample.counters = view.counter_summaries(Some(&sample.kernels))?;
    let derived = derived_metrics(&view.of_kernels(&sample.kernels), |_| true)?.into_iter();
    sample.metrics = derived
        .filter_map(|metric| Some((metric_name(&metric.table, &metric.name), Some(metric.unit), metric.mean?)))
        .collect();
    Ok(())
}

/// Tables share metric names, such as `Utilization`.
pub fn metric_name(table: &str, name: &str) -> String {
    format!("{table}: {name}")
}

/// The wanted metrics that are beyond doubt. None where kinds of GPU are mixed.
pub fn derived_metrics(view: &RunView, is_wanted: impl Fn(&metrics::MetricRecipe) -> bool) -> Result<Vec<api::Metric>> {
    let run = view.completed_run()?;
    let gpus = Samples::by_gpu(&run, &view.listed().format, &view.dispatches()?, &[]);
    let Ok(Ok([mut samples])) = gpus.map(<[Samples; 1]>::try_from) else { return Ok(Vec::new()) };
    let catalogue = Catalogue::new(samples.family(), api::Norm::PerKernel);
    let wanted: Vec<_> = catalogue.metrics().iter().filter(|metric| is_wanted(metric)).cloned().collect();
    let (_, mut metrics) = metrics::report(&mut samples, &catalogue, &wanted, &view.counters()?)?;
    // A difference of counters from separate passes can fall below zero, and then counts nothing.
    metrics.retain(|metric| metric.doubt.is_none() && metric.mean.is_none_or(|mean| mean >= 0.0));
    Ok(metrics)
}
