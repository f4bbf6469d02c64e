//! One benchmark by one metric: every input and implementation of every run.

use std::collections::BTreeSet;

use profboard_api::{BenchmarkDetail, BenchmarkInput, BenchmarkResult, BenchmarkSeries, Measure};
use profboard_model::SkipList;
use profboard_model::benchmark_metric::{ACCURACY, LATENCY, OF_SPEED};

use super::{coverage, sentences, status};
use crate::lineup::{Best, Lined, describe, size};
use crate::statistics::geometric_mean;

pub(super) fn detail(
    lined: &Lined,
    wanted: Option<&str>,
    labels: &[String],
    skips: &[SkipList],
    is_one_gpu: bool,
) -> BenchmarkDetail {
    let metrics = metrics(lined);
    let name = wanted.filter(|wanted| metrics.contains(wanted)).or(lined.speed_metric(is_one_gpu));
    let metric = describe(name.or(metrics.first().copied()).unwrap_or(LATENCY));
    let mut series: Vec<Vec<BenchmarkSeries>> =
        skips.iter().enumerate().map(|(run, skips)| of_run(lined, run, &metric, skips)).collect();

    let is_measured = |series: &&BenchmarkSeries| series.results.iter().any(|result| result.correct_value().is_some());
    let measured: Vec<&BenchmarkSeries> = series.iter().flatten().filter(is_measured).collect();
    let sizes: Option<Vec<f64>> = lined.inputs.iter().map(|input| size(input)).collect();
    let sizes = sizes.filter(|sizes| sizes.len() == 1 || sizes.first() != sizes.last());
    let input = |(at, name): (usize, &&str)| BenchmarkInput {
        name: (*name).to_owned(),
        size: sizes.as_ref().map(|sizes| sizes[at]),
        is_shared: !measured.is_empty() && measured.iter().all(|series| series.results[at].correct_value().is_some()),
    };
    let inputs: Vec<BenchmarkInput> = lined.inputs.iter().enumerate().map(input).collect();
    for series in series.iter_mut().flatten() {
        let shared = series.results.iter().zip(&inputs).filter(|(_, input)| input.is_shared);
        series.mean = geometric_mean(shared.map(|(result, _)| result.correct_value()));
    }
    let mut detail = BenchmarkDetail {
        name: lined.name.clone(),
        key: crate::names::key(&lined.name),
        headline: String::new(),
        metric,
        metrics: metrics.into_iter().map(describe).collect(),
        input_title: lined.runs.iter().flatten().find_map(|own| own.benchmark.input_title.clone()),
        inputs,
        implementations: lined.implementations.iter().map(|name| (*name).to_owned()).collect(),
        series,
    };
    detail.headline = sentences::detail_headline(&detail, lined, labels);
    detail
}

/// Those of speed first. Accuracy shows as a status, so it is offered only where there is nothing else.
fn metrics<'a>(lined: &Lined<'a>) -> Vec<&'a str> {
    let cells = lined.runs.iter().flatten().flat_map(|own| &own.benchmark.cells);
    let known = cells.flat_map(|cell| &cell.values).filter(|(_, value)| value.is_some());
    let mut names = Vec::from_iter(known.map(|(name, _)| name.as_str()).collect::<BTreeSet<_>>());
    names.sort_by_key(|name| OF_SPEED.iter().position(|speed| speed == name).unwrap_or(OF_SPEED.len()));
    if names.len() > 1 {
        names.retain(|name| *name != ACCURACY);
    }
    names
}

fn of_run(lined: &Lined, run: usize, metric: &Measure, skips: &SkipList) -> Vec<BenchmarkSeries> {
    let own = lined.runs[run].as_ref();
    let best = |input: &&str| own?.best(input, &metric.name, metric.is_higher_better?);
    let winners: Vec<Option<Best>> = lined.inputs.iter().map(best).collect();
    let time = |value| metric.cost(value).filter(|_| OF_SPEED.contains(&metric.name.as_str()));
    let series = |implementation: &&str| {
        let result = |(input, best): (&&str, &Option<Best>)| {
            let Some((own, cell)) = own.and_then(|own| Some((own, own.cell(input, implementation)?))) else {
                let (status, message) = coverage::absence(lined, run, skips, Some(implementation));
                return BenchmarkResult { status, message, ..BenchmarkResult::default() };
            };
            let value = own.value(cell, &metric.name);
            BenchmarkResult {
                status: status(cell),
                value,
                share_of_best: best.as_ref().and_then(|best| Some(time(best.value)? / time(value?)?)),
                spread: cell.spread.filter(|_| metric.name == LATENCY),
                message: cell.failure.clone(),
                is_winner: best.as_ref().is_some_and(|best| best.implementations.contains(implementation)),
            }
        };
        let results: Vec<BenchmarkResult> = lined.inputs.iter().zip(&winners).map(result).collect();
        BenchmarkSeries { wins: results.iter().filter(|result| result.is_winner).count() as u64, mean: None, results }
    };
    lined.implementations.iter().map(series).collect()
}
