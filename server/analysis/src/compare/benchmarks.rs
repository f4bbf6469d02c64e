//! Benchmark cells as the rows of a comparison: one for each operator, mode, implementation and input.
//!
//! Each is judged by the cost of its own measure. Many results have a rate and no latency, and so ratios but no times.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use profboard_api::format::quoted;
use profboard_api::{
    BenchmarkResult, BenchmarkStatus, Cell, ComparedBenchmark, ComparedRow, Comparison, Measure, Outcome, Verdict,
    format,
};
use profboard_model::benchmark_metric::LATENCY;
use profboard_model::{BenchmarkCell, Stats};
use rustc_hash::FxHashMap;

use super::headline::{MEASURED_ONCE, unconfirmed};
use super::items::Item;
use super::run_ranges;
use super::verdict::{self, Series};
use crate::lineup::{Lined, Own, caveats, describe, line_up, status};
use crate::names::PATH_SEPARATOR;
use crate::profile::{are_on_one_gpu, differing_gpus};
use crate::statistics::mean;
use crate::{Profile, diagnostics, names};

/// One cell over all runs.
pub(crate) struct Measured<'a> {
    /// The benchmark, the implementation and the input.
    pub path: [String; 3],
    /// What it is judged by.
    pub measure: Measure,
    pub cells: Vec<Option<&'a BenchmarkCell>>,
    /// For each run, why the benchmark gave no result at all.
    crashes: Vec<Option<&'a String>>,
}

impl Measured<'_> {
    pub fn name(&self) -> String {
        self.path.join(PATH_SEPARATOR)
    }

    /// The time of a wrong result is no evidence of anything.
    pub fn value(&self, run: usize, metric: &str) -> Option<f64> {
        self.cells[run].filter(|cell| cell.has_passed())?.value(metric)
    }

    fn cost(&self, run: usize) -> Option<f64> {
        self.measure.cost(self.value(run, &self.measure.name)?)
    }
}

/// By the keys of their names.
pub(crate) fn measured<'a>(runs: &[&Profile], lined: &[Lined<'a>]) -> IndexMap<String, Measured<'a>> {
    let (mut all, is_one_gpu) = (IndexMap::<String, Measured>::new(), are_on_one_gpu(runs));
    for benchmark in lined {
        let Some(metric) = benchmark.speed_metric(is_one_gpu) else { continue };
        let crash =
            |own: &Option<Own<'a>>| Some(own.as_ref()?.benchmark).filter(|it| it.cells.is_empty())?.crash.as_ref();
        let crashes: Vec<_> = benchmark.runs.iter().map(crash).collect();
        let mut keys: FxHashMap<(&str, &str), usize> = FxHashMap::default();
        for (run, own) in benchmark.runs.iter().enumerate() {
            for cell in own.iter().flat_map(|own| &own.benchmark.cells) {
                let at = *keys.entry((&cell.implementation, &cell.input)).or_insert_with(|| {
                    let path = [benchmark.name.clone(), cell.implementation.clone(), cell.input.clone()];
                    let (key, cells) = (names::key(&path.join(PATH_SEPARATOR)), vec![None; runs.len()]);
                    let new = Measured { path, measure: describe(metric), cells, crashes: crashes.clone() };
                    all.get_index_of(&key).unwrap_or_else(|| all.insert_full(key, new).0)
                });
                all[at].cells[run] = Some(cell);
            }
        }
    }
    all
}

pub(super) fn items(runs: &[&Profile]) -> Vec<Vec<Item<'static>>> {
    let all = measured(runs, &line_up(runs.iter().map(|profile| &profile.run)));
    let item = |measured: &Measured, run| {
        let cost = measured.cost(run)?;
        let total_ns = measured.measure.is_time().then(|| cost.round() as i64);
        let whole = Stats { calls: Some(1), total_ns, ..Stats::default() };
        Some(Item { name: measured.name().into(), whole, cost: Some(cost), ..Item::default() })
    };
    (0..runs.len()).map(|run| all.values().filter_map(|measured| item(measured, run)).collect()).collect()
}

/// Gives the rows their results, and sums the comparison up by the geometric mean, since a total over inputs would be
/// that of the largest.
pub(super) fn finish(comparison: &mut Comparison, sides: &[Vec<&Profile>]) {
    let (runs, ranges) = (sides.concat(), run_ranges(sides));
    let lined = line_up(runs.iter().map(|profile| &profile.run));
    let all = measured(&runs, &lined);
    for row in &mut comparison.rows {
        annotate(row, &all, &ranges);
    }
    comparison.rows.sort_by_cached_key(|row| {
        let is_gone = row.changes.iter().any(|change| change.ratio.is_none());
        let sizes = row.changes.iter().filter_map(|change| Some(change.ratio?.ln().abs().to_bits()));
        Reverse((is_gone && row.cells[0].is_some(), sizes.max()))
    });
    let unfit = without_common_metric(&runs);
    let left_out = [
        (all.len().saturating_sub(comparison.rows.len()), "result", "hidden, filtered out or correct on no side"),
        (unfit.len(), "benchmark", "without a latency or rate that the runs share"),
    ];
    let left_out = left_out.into_iter().filter(|(count, ..)| *count > 0);
    let left_out: String = left_out
        .map(|(count, noun, why)| format!(" Left out: {} {why}.", format::counted(count as u64, noun)))
        .collect();
    for (index, outcome) in comparison.outcomes.iter_mut().enumerate() {
        let gpus = differing_gpus(&sides[0], &sides[index + 1]);
        let rows: Vec<_> = comparison.rows.iter().filter_map(|row| Some((row, all.get(&row.name.key)?))).collect();
        summarize(outcome, &rows, index, [ranges[0].clone(), ranges[index + 1].clone()], gpus, &left_out);
    }
    comparison.suggestions.retain(|it| input_of(&it.base.kernel) == input_of(&it.candidate.kernel));
    comparison.diagnostics.extend(caveats(&runs, &lined));
    comparison.diagnostics.extend(unfit.iter().map(|name| diagnostics::no_common_measure(&quoted(name))));
}

/// The names of the benchmarks whose speeds cannot be compared between these runs.
pub(crate) fn without_common_metric(runs: &[&Profile]) -> Vec<String> {
    let (lined, is_one_gpu) = (line_up(runs.iter().map(|profile| &profile.run)), are_on_one_gpu(runs));
    let unfit = lined.into_iter().filter(|it| it.speed_metric(is_one_gpu).is_none() && !it.inputs.is_empty());
    unfit.map(|benchmark| benchmark.name).collect()
}

fn input_of(name: &str) -> Option<&str> {
    name.rsplit(PATH_SEPARATOR).next()
}

fn result(measured: &Measured, runs: Range<usize>) -> BenchmarkResult {
    let worst = measured.cells[runs.clone()].iter().flatten().max_by_key(|cell| status(cell));
    let crash = measured.crashes[runs.clone()].iter().find_map(|crash| *crash);
    let of_cells = worst.map_or(BenchmarkStatus::Missing, |cell| status(cell));
    BenchmarkResult {
        status: if crash.is_some() { BenchmarkStatus::Failed } else { of_cells },
        spread: worst.and_then(|cell| cell.spread).filter(|_| runs.len() == 1 && measured.measure.name == LATENCY),
        value: measured.measure.combine.of(runs.filter_map(|run| measured.value(run, &measured.measure.name))),
        message: crash.or(worst.and_then(|cell| cell.failure.as_ref())).cloned(),
        ..BenchmarkResult::default()
    }
}

fn annotate(row: &mut ComparedRow, all: &IndexMap<String, Measured>, ranges: &[Range<usize>]) {
    let Some(measured) = all.get(&row.name.key) else { return };
    // In a row that was paired by hand, each side has a cell of its own.
    let of_side = |(cell, runs): (&Option<Cell>, &Range<usize>)| {
        result(cell.as_ref().and_then(|cell| all.get(&cell.key)).unwrap_or(measured), runs.clone())
    };
    let results: Vec<BenchmarkResult> = row.cells.iter().zip(ranges).map(of_side).collect();
    let trouble = |side: usize| {
        let place = if side == 0 { " in the baseline" } else { "" };
        match &results[side].message {
            Some(message) => Some(format!("failed{place}: {}", message.lines().next().unwrap_or_default())),
            None => (results[side].status == BenchmarkStatus::Wrong).then(|| format!("wrong result{place}")),
        }
    };
    for (index, change) in row.changes.iter_mut().enumerate() {
        change.notes.extend([trouble(index + 1), trouble(0)].into_iter().flatten());
        // Noise is told from how the rows scatter, which between GPUs is no noise.
        change.interval = change.verdict.and(change.interval);
        change.change_ns = change.ratio.and(change.change_ns);
        if !measured.measure.is_time() && change.ratio.is_some() {
            change.notes.push(format!("from {}", measured.measure.title.to_lowercase()));
        }
    }
    row.change = row.changes.first().cloned().unwrap_or_default();
    let [name, implementation, input] = measured.path.clone();
    row.benchmark = Some(ComparedBenchmark { name, implementation, input, metric: measured.measure.clone(), results });
}

fn summarize(
    outcome: &mut Outcome,
    rows: &[(&ComparedRow, &Measured)],
    candidate: usize,
    runs: [Range<usize>; 2],
    gpus: Option<[String; 2]>,
    left_out: &str,
) {
    let ratios = || rows.iter().filter_map(|(row, _)| Some((&row.name.short_name, row.changes[candidate].ratio?)));
    let verdict = verdict_on_mean(rows, &runs);
    let place = gpus.as_ref().map(|[base, candidate]| format!(" on {candidate} than on {base}")).unwrap_or_default();
    let is_once = runs.iter().all(|runs| runs.len() == 1);
    let shared = format::counted(ratios().count() as u64, "shared result");
    let scope = format!("by the geometric mean of {shared}{}", if is_once { MEASURED_ONCE } else { "" });
    let first = match (outcome.geometric_mean, verdict) {
        (None, _) => "No result is correct on both sides".to_owned(),
        (Some(ratio), Verdict::Slower | Verdict::Faster) => format!("{}{place}, {scope}", format::time_ratio(ratio)),
        (Some(ratio), Verdict::Suspect) => {
            format!("Time is {} {scope}, which only repeats could confirm", super::headline::neutral(ratio))
        }
        (Some(ratio), _) => {
            let words = unconfirmed(ratio, is_once, left_out.is_empty() && ratios().count() == rows.len());
            format!("Time is {} {scope}, {words}", super::headline::neutral(ratio))
        }
    };
    let is_confirmed = |(row, _): &&(&ComparedRow, &Measured)| {
        gpus.is_some() || matches!(row.changes[candidate].verdict, Some(Verdict::Slower | Verdict::Faster))
    };
    let confirmed = rows.iter().filter(is_confirmed).filter_map(|(row, _)| Some((row, row.changes[candidate].ratio?)));
    let furthest = confirmed.max_by(|a, b| a.1.ln().abs().total_cmp(&b.1.ln().abs()));
    let furthest = furthest.map(|(row, ratio)| {
        format!("; {} moved most, and is {}", quoted(&row.name.short_name), format::time_ratio(ratio))
    });

    let lost = rows.iter().filter(|(row, _)| row.cells[0].is_some() && row.cells[candidate + 1].is_none());
    let fates = lost.map(|(_, measured)| result(measured, runs[1].clone()).status).collect_vec();
    let counts = BenchmarkStatus::ALL.map(|wanted| (fates.iter().filter(|fate| **fate == wanted).count(), wanted));
    let lost = counts.into_iter().filter(|&(count, fate)| count > 0 && fate != BenchmarkStatus::Ok);
    let lost = lost.map(|(count, fate)| format!("{count} {}", fate.word())).join(", ");
    let lost = if lost.is_empty() { lost } else { format!(" Correct in the baseline but not here: {lost}.") };
    outcome.headline = format!("{first}{}.{lost}{left_out}", furthest.unwrap_or_default());
    outcome.verdict = gpus.is_none().then_some(verdict);
    outcome.ratio = outcome.geometric_mean;
    outcome.total_ratio = outcome.geometric_mean;
}

/// Each run gives one value: the mean logarithm of the cells that every run has.
fn verdict_on_mean(rows: &[(&ComparedRow, &Measured)], runs: &[Range<usize>; 2]) -> Verdict {
    let is_everywhere = |measured: &&Measured| runs.iter().cloned().flatten().all(|run| measured.cost(run).is_some());
    let shared: Vec<&Measured> = rows.iter().map(|(_, measured)| *measured).filter(is_everywhere).collect();
    if shared.is_empty() {
        return Verdict::Inconclusive;
    }
    let log = |run| mean(&shared.iter().filter_map(|it| it.cost(run)).map(f64::ln).collect::<Vec<_>>());
    let series = Series { values: runs.clone().map(|runs| runs.map(log).collect()), time_ns: 1.0, ..Series::default() };
    verdict::judge_total(series)
}
