//! Benchmarks in a sentence or two.

use indexmap::IndexMap;
use profboard_api::format::quoted;
use profboard_api::{BenchmarkBest, BenchmarkDetail, BenchmarkStatus, BenchmarkSummary, Outcome, format};
use profboard_model::Run;
use profboard_model::benchmark_metric::SPEEDUP;

use super::summary::{fastest, leader, summary};
use crate::compare::verdict::SMALLEST_CHANGE;
use crate::lineup::{Lined, line_up};
use crate::statistics::geometric_mean;

/// `a`, `a and b`, `a, b and c`.
fn listed(mut parts: Vec<String>) -> String {
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

/// The first few inputs, and how many more there are.
pub(crate) fn places<'a>(inputs: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 2;
    let more = inputs.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!("{more} more"));
    listed(inputs.take(SHOWN).map(str::to_owned).chain(more).collect())
}

pub(crate) fn run_headline(run: &Run) -> String {
    headline(&line_up([run].into_iter()), &[], &[], true)
}

pub(super) fn headline(lined: &[Lined], labels: &[String], outcomes: &[Outcome], is_one_gpu: bool) -> String {
    let first = if labels.len() > 1 { across_runs(lined, labels, outcomes, is_one_gpu) } else { within_run(lined) };
    [Some(first), left_out(lined, labels), troubles(lined)].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn within_run(lined: &[Lined]) -> String {
    let has_winner =
        |lined: &Lined| lined.runs.iter().flatten().any(|own| fastest(lined, own, None).iter().any(Option::is_some));
    let contests: Vec<&Lined> =
        lined.iter().filter(|lined| lined.implementations.len() > 1 && has_winner(lined)).collect();
    let lead = |lined: &&Lined| {
        let bests: Vec<_> = lined.runs.iter().flatten().flat_map(|own| fastest(lined, own, None)).flatten().collect();
        let (name, wins) = leader(bests.iter())?;
        let inputs = format::counted(bests.len() as u64, "input");
        Some((quoted(name), format!("{wins} of {inputs} of {}", quoted(&lined.name))))
    };
    const SHOWN: usize = 3;
    let mut leaders: IndexMap<String, Vec<String>> = IndexMap::new();
    contests.iter().take(SHOWN).filter_map(lead).for_each(|(name, wins)| leaders.entry(name).or_default().push(wins));
    let clause = |(at, (name, wins)): (usize, (String, Vec<String>))| {
        format!("{name}{} at {}", if at == 0 { " is fastest" } else { "" }, listed(wins))
    };
    let clauses: Vec<String> = leaders.into_iter().enumerate().map(clause).collect();
    let rest = (lined.len() - contests.len().min(SHOWN)) as u64;
    let results =
        lined.iter().flat_map(|lined| lined.runs.iter().flatten()).map(|own| own.benchmark.cells.len() as u64);
    match (clauses.is_empty(), rest) {
        (true, _) => format!("{} in {}.", format::counted(results.sum(), "result"), format::counted(rest, "benchmark")),
        (_, 0) => format!("{}.", clauses.join("; ")),
        _ => format!("{}; the run has {}.", clauses.join("; "), format::counted(rest, "more benchmark")),
    }
}

fn on_run(labels: &[String], run: usize) -> String {
    if labels.len() > 1 { format!(" on {}", labels[run]) } else { String::new() }
}

/// Helion's files have no results of the baseline, only speed-ups over it.
fn left_out(lined: &[Lined], labels: &[String]) -> Option<String> {
    let place = |run: usize| {
        let inputs: u64 = lined.iter().map(|lined| unbeaten(lined, run)).sum();
        (inputs > 0).then(|| format::counted(inputs, "input") + &on_run(labels, run))
    };
    let places: Vec<String> = (0..labels.len().max(1)).filter_map(place).collect();
    (!places.is_empty()).then(|| format!("A reference that the files leave out is faster still at {}.", listed(places)))
}

/// At how many inputs every speed-up is below 1, which only a baseline that is not among the cells allows.
fn unbeaten(lined: &Lined, run: usize) -> u64 {
    let best = |input: &&str| lined.runs.get(run)?.as_ref()?.best(input, SPEEDUP, true);
    lined.inputs.iter().filter_map(best).filter(|best| best.value < 1.0).count() as u64
}

/// It opens with the comparison's ratio. What the best implementations reach is another question, which comes after.
fn across_runs(lined: &[Lined], labels: &[String], outcomes: &[Outcome], is_one_gpu: bool) -> String {
    let summaries: Vec<_> = lined.iter().map(|lined| summary(lined, is_one_gpu)).collect();
    let ratios = |summary: &BenchmarkSummary, ratio: fn(&BenchmarkBest) -> Option<f64>| -> Option<Vec<f64>> {
        summary.runs.iter().skip(1).map(|run| ratio(run.as_ref()?)).collect()
    };
    // Each entry has a ratio for every later run.
    let clauses = |entries: &[Vec<f64>]| {
        let clause = |(run, label): (usize, &String)| {
            let ratio = geometric_mean(entries.iter().map(|ratios| Some(ratios[run])))?;
            let is_level = ratio.ln().abs() < SMALLEST_CHANGE;
            Some(format!(
                "{label} is {}",
                if is_level { "about as fast".to_owned() } else { format::time_ratio(ratio) }
            ))
        };
        labels[1..].iter().enumerate().map(clause).collect::<Option<Vec<String>>>().map(listed)
    };
    let per_input =
        |summary: &BenchmarkSummary| Some(vec![ratios(summary, |it| it.time_ratio)?; summary.shared_inputs as usize]);
    let inputs: Vec<Vec<f64>> = summaries.iter().filter_map(per_input).flatten().collect();
    let largest: Vec<_> = summaries.iter().filter_map(|summary| ratios(summary, |it| it.largest_time_ratio)).collect();
    let place = if largest.len() > 1 { "each benchmark's largest input" } else { "the largest input" };
    let compared: Option<Vec<f64>> = outcomes.iter().map(|outcome| outcome.ratio).collect();
    let shared = format::counted(inputs.len() as u64, "shared input");
    let sentences = [
        clauses(compared.as_slice()).map(|clauses| format!("by the geometric mean of the shared results, {clauses}.")),
        clauses(&inputs).map(|clauses| format!("taking the fastest correct implementation at {shared}, {clauses}.")),
        clauses(&largest).map(|clauses| format!("at {place}, {clauses}.")),
    ];
    let mut sentences = sentences.into_iter().flatten();
    let Some(first) = sentences.next() else {
        return "These runs share no input at which all have a correct result that can be compared.".to_owned();
    };
    sentences
        .fold(format!("Against {}, {first}", labels[0]), |text, next| format!("{text} {}", format::capitalized(&next)))
}

fn troubles(lined: &[Lined]) -> Option<String> {
    let all = || lined.iter().flat_map(|lined| lined.runs.iter().flatten()).map(|own| own.benchmark);
    let count = |status| all().flat_map(|own| &own.cells).filter(|cell| super::status(cell) == status).count() as u64;
    let (wrong, crashed) = (count(BenchmarkStatus::Wrong), all().filter(|own| own.crash.is_some()).count() as u64);
    let parts = [
        (wrong, "result", if wrong == 1 { "is wrong" } else { "are wrong" }),
        (count(BenchmarkStatus::Failed), "call", "failed"),
        (crashed, "benchmark", "crashed"),
    ];
    let parts = parts.into_iter().filter(|(count, ..)| *count > 0);
    let parts: Vec<String> =
        parts.map(|(count, noun, verb)| format!("{} {verb}", format::counted(count, noun))).collect();
    (!parts.is_empty()).then(|| format!("{}.", listed(parts)))
}

pub(super) fn detail_headline(detail: &BenchmarkDetail, lined: &Lined, labels: &[String]) -> String {
    let shared = detail.inputs.iter().filter(|input| input.is_shared).count() as u64;
    let all = format::counted(detail.inputs.len() as u64, "input");
    let Some(is_higher_better) = detail.metric.is_higher_better else {
        let name = quoted(&detail.metric.name);
        return format!("Neither more nor less {name} is known to be better, so there are no winners.");
    };
    let best = |(run, series): (usize, &Vec<profboard_api::BenchmarkSeries>)| {
        let means = series.iter().zip(&detail.implementations).filter_map(|(series, name)| Some((series.mean?, name)));
        let (mean, name) =
            means.min_by(|a, b| if is_higher_better { b.0.total_cmp(&a.0) } else { a.0.total_cmp(&b.0) })?;
        Some(format!("{}{} ({})", quoted(name), on_run(labels, run), detail.metric.format(mean)))
    };
    let bests: Vec<String> = detail.series.iter().enumerate().filter_map(best).collect();
    let text = match shared {
        _ if detail.inputs.is_empty() => "It crashed before its first result.".to_owned(),
        _ if detail.metrics.is_empty() => "None of its results has a time or any other number.".to_owned(),
        _ if bests.is_empty() => {
            "At no input does every implementation have a correct result, so there are no means.".into()
        }
        _ if shared == detail.inputs.len() as u64 => format!("Best by geometric mean over {all}: {}.", listed(bests)),
        _ => format!("Best by geometric mean over the {shared} of {all} where all are correct: {}.", listed(bests)),
    };
    left_out(std::slice::from_ref(lined), labels).iter().fold(text, |text, more| format!("{text} {more}"))
}
