//! Operator benchmarks: their rows, and runs of them side by side.

mod coverage;
mod detail;
mod sentences;
mod summary;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;

use profboard_api::{self as api, BenchmarkQuery, BenchmarkRow, BenchmarkStatus};
use profboard_model::{Benchmark, Run, SkipList, benchmark_metric};
pub(crate) use sentences::{places, run_headline};

use crate::compare::compare;
use crate::diagnostics;
pub use crate::lineup::describe as describe_metric;
use crate::lineup::{Lined, caveats, line_up, status};
use crate::profile::{self, Profile, are_on_one_gpu, gpu_label};

/// Inputs times implementations times runs, in the benchmark that is shown in detail.
const MAX_RESULTS: usize = 200_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("'{0}' has no benchmarks")]
    Lacks(String),
    #[error("'{0}' has more than {MAX_RESULTS} results in these runs; choose fewer runs")]
    TooLarge(String),
}

/// Every value of a run, in the files' order.
pub fn rows(run: &Run) -> Vec<BenchmarkRow> {
    run.benchmarks.iter().flat_map(benchmark_rows).collect()
}

fn benchmark_rows(benchmark: &Benchmark) -> Vec<BenchmarkRow> {
    let of = |input: Option<&String>| BenchmarkRow {
        operator: benchmark.operator.clone(),
        mode: benchmark.mode.clone(),
        input: input.cloned(),
        ..BenchmarkRow::default()
    };
    let mut rows = Vec::new();
    for cell in &benchmark.cells {
        let row = |metric: Option<&String>, value: Option<f64>, text: Option<&String>| BenchmarkRow {
            implementation: Some(cell.implementation.clone()),
            metric: metric.cloned(),
            value,
            unit: metric.and_then(|metric| describe_metric(metric).unit),
            status: status(cell),
            spread: cell.spread.filter(|_| metric.is_some_and(|metric| metric == benchmark_metric::LATENCY)),
            text: text.or(cell.failure.as_ref()).cloned(),
            ..of(Some(&cell.input))
        };
        rows.extend(cell.values.iter().map(|(metric, value)| row(Some(metric), *value, None)));
        rows.extend(cell.texts.iter().map(|(metric, text)| row(Some(metric), None, Some(text))));
        rows.extend((cell.values.is_empty() && cell.failure.is_some()).then(|| row(None, None, None)));
    }
    for (input, values) in &benchmark.input_values {
        let row = |(name, value): (&String, &f64)| BenchmarkRow {
            metric: Some(name.clone()),
            value: Some(*value),
            ..of(Some(input))
        };
        rows.extend(values.iter().map(row));
    }
    let crash = |text: &String| BenchmarkRow { status: BenchmarkStatus::Failed, text: Some(text.clone()), ..of(None) };
    rows.extend(benchmark.crash.iter().map(crash));
    rows
}

/// `skipped` applies to every run, beside the skip list that each came with.
pub fn side_by_side(runs: &[&Profile], query: &BenchmarkQuery, skipped: &SkipList) -> Result<api::Benchmarks, Error> {
    if let Some(profile) = runs.iter().find(|profile| !profile.has_benchmarks()) {
        return Err(Error::Lacks(profile.listed.name.clone()));
    }
    let lined = line_up(runs.iter().map(|profile| &profile.run));
    let with_own = |profile: &&Profile| {
        let mut list = skipped.clone();
        list.merge(&profile.run.skipped_benchmarks);
        list
    };
    let skips: Vec<SkipList> = runs.iter().map(with_own).collect();
    let (labels, is_one_gpu) = (labels(runs), are_on_one_gpu(runs));
    let chosen = lined.iter().find(|benchmark| Some(&benchmark.name) == query.benchmark.as_ref());
    let chosen =
        chosen.or_else(|| lined.iter().find(|benchmark| benchmark.speed_metric(true).is_some())).or(lined.first());
    let is_large =
        |it: &&Lined| it.inputs.len().saturating_mul(it.implementations.len()).saturating_mul(runs.len()) > MAX_RESULTS;
    if let Some(benchmark) = chosen.filter(is_large) {
        return Err(Error::TooLarge(benchmark.name.clone()));
    }
    let detail = chosen.map(|chosen| detail::detail(chosen, query.metric.as_deref(), &labels, &skips, is_one_gpu));

    let sides = Vec::from_iter(runs.iter().map(|profile| vec![*profile]));
    let mut found = api::Diagnostics::from_iter(caveats(runs, &lined));
    if !is_one_gpu && detail.as_ref().is_some_and(|detail| detail.metric.name == benchmark_metric::SPEEDUP) {
        found.push(diagnostics::own_baselines());
    }
    if runs.len() > 1 {
        found.extend(profile::own_diagnostics(&sides, &labels));
    }
    let run = |(run, label): (&&Profile, String)| api::BenchmarkRun { id: run.listed.id.clone(), label };
    // A single run has nothing to be compared with.
    let outcomes = compare(&sides, &api::CompareQuery::default()).map(|all| all.outcomes).unwrap_or_default();
    Ok(api::Benchmarks {
        headline: sentences::headline(&lined, &labels, &outcomes, is_one_gpu),
        outcomes,
        diagnostics: found,
        runs: runs.iter().zip(labels).map(run).collect(),
        project: runs.first().and_then(|profile| profile.listed.tags.get(api::PROJECT_TAG).cloned()),
        benchmarks: lined.iter().map(|benchmark| summary::summary(benchmark, is_one_gpu)).collect(),
        detail,
        coverage: lined.iter().flat_map(|benchmark| coverage::rows(benchmark, &skips)).collect(),
    })
}

fn labels(runs: &[&Profile]) -> Vec<String> {
    const MAKERS: [&str; 3] = ["NVIDIA ", "AMD ", "Instinct "];
    let is_named = |profile: &&Profile| !profile.listed.arch.is_empty() || !profile.listed.products.is_empty();
    let without_maker =
        |label: String| MAKERS.iter().fold(&*label, |rest, word| rest.trim_start_matches(word)).to_owned();
    let gpus: Vec<String> = runs.iter().map(|profile| without_maker(gpu_label(&[profile]))).collect();
    if runs.iter().all(is_named) && BTreeSet::from_iter(&gpus).len() == runs.len() {
        return gpus;
    }
    profile::labels(&runs.iter().map(|profile| vec![*profile]).collect::<Vec<_>>())
}
