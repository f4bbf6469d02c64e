//! The lasting changes for the worse in a project's history, and its latest results.

use itertools::Itertools;
use profboard_api::{
    CompareQuery, PageLink, RegressionFinding, ResultSeries, Trend, TrendChange, TrendQuery, format, is_left_out, link,
};

use super::values::measure_names;
use super::{NoCounters, choice, fields, levels, of_workload};
use crate::Profile;
use crate::compare::Error;
use crate::compare::verdict::SMALLEST_CHANGE;
use crate::profile::same_gpus;
use crate::statistics::grouped;
use crate::workloads::{self, Likeness};

/// Fewer runs have no change to find.
pub const LEAST_RUNS: usize = 2 * levels::MIN_RUNS;
/// Runs that nobody put in a project count as a history only from this many days on. Fewer are likely an experiment.
const LEAST_DAYS: usize = 4;
/// So many runs after a change name it. A later search may place it a run or two away.
const NAMING_RUNS: usize = 3;
/// A regression has gone once no more than this part of it is left.
const GONE_BELOW: f64 = 0.25;
const SERIES_POINTS: usize = 30;
/// The settings of a benchmark suite, each of which has a history of its own.
const VARIANTS: [&str; 2] = ["variant", "tuning"];

#[derive(Default)]
pub struct SearchedHistory {
    pub series: Option<ResultSeries>,
    pub regressions: Vec<Found>,
}

pub struct Found {
    pub finding: RegressionFinding,
    /// Whether later runs are as good as those before it.
    pub is_gone: bool,
}

/// Whether two searches have found the same change.
pub fn are_same(a: &RegressionFinding, b: &RegressionFinding) -> bool {
    a.runs.iter().any(|run| b.runs.contains(run))
}

/// `runs` come oldest first.
pub fn search(runs: &[&Profile], project: Option<&str>) -> Result<SearchedHistory, Error> {
    let mut history = SearchedHistory::default();
    let latest = runs.iter().rfind(|run| !is_left_out(&run.listed.tags)).map(|run| &run.listed.id);
    let groups = Likeness::new(runs, &workloads::all_conditions()).groups(runs);
    for (workload, group) in workloads::describe(&groups).into_iter().zip(&groups) {
        for (words, runs) in lines_of_work(group) {
            if runs.len() < 2 || project.is_none() && choice::days(&runs) < LEAST_DAYS {
                continue;
            }
            let label = words.iter().fold(workload.label.clone(), |label, words| format!("{label}, {words}"));
            let (project, workload) = (project.map(str::to_owned), Some(runs[0].listed.id.clone()));
            let query = TrendQuery { project, workload, q: words, ..TrendQuery::default() };
            let trends = trends_of(&runs, &query)?;
            // Runs of one day and one upload are a study, and a line through them would tell of no progress.
            let is_history = choice::days(&runs) > 1 || !runs.iter().map(|run| &run.listed.upload).all_equal();
            let is_history = is_history || runs[0].listed.upload.is_none();
            history.series = history.series.or_else(|| series(&trends[0], latest.filter(|_| is_history)?));
            let found = trends.iter().flat_map(|trend| regressions(trend, &runs, &label));
            history.regressions.extend(merged(found.collect()));
        }
    }
    Ok(history)
}

/// The parts of a workload whose times follow one another, each with the words that find it.
fn lines_of_work<'a>(runs: &[&'a Profile]) -> Vec<(Option<String>, Vec<&'a Profile>)> {
    // Collecting counters slows kernels down.
    let has_counters = |run: &Profile| run.has_kernels() && !run.run.counters.is_empty();
    let are_all_counted = runs.iter().all(|run| has_counters(run));
    let varying = VARIANTS.into_iter().filter(|field| !runs.iter().map(|run| fields::value(run, field)).all_equal());
    let varying = Vec::from_iter(varying);
    let words = |run: &Profile| {
        let words =
            varying.iter().filter_map(|field| Some(format!("{field}={}", fields::value(run, field)?))).join(" ");
        Some(words).filter(|words| !words.is_empty())
    };
    let plain = runs.iter().copied().filter(|run| are_all_counted || !has_counters(run));
    grouped(plain.map(|run| (words(run), run))).into_iter().collect()
}

/// A trend, and the query that shows it.
struct Searched(Trend, TrendQuery);

/// That of the usual time comes first.
fn trends_of(runs: &[&Profile], query: &TrendQuery) -> Result<Vec<Searched>, Error> {
    let search = |query: TrendQuery| {
        let trend = of_workload(runs, &query, &NoCounters)?;
        let split = trend.choices.split.first().filter(|split| *split != fields::ARCH).cloned();
        Ok(Searched(trend, TrendQuery { split, ..query }))
    };
    let usual = search(query.clone())?;
    if runs.len() < LEAST_RUNS {
        return Ok(vec![usual]);
    }
    // A steady step can hide slower kernels, or more steps. One that has changed says more than they do.
    let times = usual.0.choices.times.iter().skip(1).filter(|_| usual.0.changes.is_empty());
    let times = Vec::from_iter(times.map(|&time| TrendQuery { time: Some(time), ..query.clone() }));
    let measures = measure_names(runs).into_iter().map(|name| TrendQuery { metric: Some(name), ..query.clone() });
    [Ok(usual)].into_iter().chain(times.into_iter().chain(measures).map(search)).collect()
}

fn series(Searched(trend, query): &Searched, latest: &str) -> Option<ResultSeries> {
    let has_value = |point: &profboard_api::TrendPoint| point.run == latest && point.value.is_some();
    let line = trend.lines.iter().find(|line| line.points.iter().any(has_value))?;
    let values =
        line.points.iter().filter(|point| !point.is_excluded).filter_map(|point| point.value).tail(SERIES_POINTS);
    let title =
        if trend.lines.len() > 1 { format!("{} with {}", trend.title, line.label) } else { trend.title.clone() };
    Some(ResultSeries { title, unit: trend.unit.clone(), values: values.collect(), link: link::trends(query) })
}

fn regressions(Searched(trend, query): &Searched, runs: &[&Profile], workload: &str) -> Vec<Found> {
    let Some(is_higher_better) = trend.is_higher_better else { return Vec::new() };
    let loss = |from: f64, to: f64| if is_higher_better { from - to } else { to - from };
    let profile = |id: &str| runs.iter().copied().find(|run| run.listed.id == id);
    let found = |change: &TrendChange| {
        let sides: CompareQuery = PageLink::parse(&change.link).query().ok()?;
        let after = Vec::from_iter(sides.candidate.first()?.split(',').take(NAMING_RUNS).map(str::to_owned));
        let (last, first) = (profile(sides.base.rsplit(',').next()?)?, profile(after.first()?)?);
        // Files without dates that came together have no order.
        let is_unordered = [last, first].iter().all(|run| run.listed.date.is_none())
            && last.listed.upload.is_some()
            && last.listed.upload == first.listed.upload;
        if is_unordered || !same_gpus(&[last], &[first]) {
            return None;
        }
        let later = trend.changes.iter().filter(|other| other.line == change.line && other.point > change.point);
        let least_left = later.map(|other| loss(change.before, other.after)).reduce(f64::min);
        let tolerated = (GONE_BELOW * loss(change.before, change.after)).max(SMALLEST_CHANGE * change.before.abs());
        let finding = RegressionFinding {
            headline: change.headline.clone(),
            measure: query.metric.clone(),
            ratio: change.ratio,
            workload: workload.to_owned(),
            runs: after,
            compare_link: change.link.clone(),
            trend_link: link::trends(query),
        };
        Some(Found { finding, is_gone: least_left.is_some_and(|left| left <= tolerated) })
    };
    trend.changes.iter().filter(|change| loss(change.before, change.after) > 0.0).filter_map(found).collect()
}

/// One cause makes one regression, however many figures show it. Time leads, and else the measure that moved most.
fn merged(mut all: Vec<Found>) -> Vec<Found> {
    let size = |found: &Found| {
        found.finding.measure.as_ref().and(found.finding.ratio).map_or(f64::MAX, |ratio| ratio.ln().abs())
    };
    all.sort_by(|a, b| a.is_gone.cmp(&b.is_gone).then(size(b).total_cmp(&size(a))));
    let mut causes: Vec<(Found, Vec<String>)> = Vec::new();
    for found in all {
        match causes.iter_mut().find(|(first, _)| are_same(&first.finding, &found.finding)) {
            Some((_, others)) => others.extend(found.finding.measure.filter(|_| !found.is_gone)),
            None => causes.push((found, Vec::new())),
        }
    }
    let with_others = |(mut found, others): (Found, Vec<String>)| {
        found.finding.headline += &match &others[..] {
            [] => String::new(),
            [only] => format!(" {} got worse too.", format::quoted(only)),
            [first, rest @ ..] => {
                format!(
                    " {} and {} got worse too.",
                    format::quoted(first),
                    format::counted(rest.len() as u64, "other measure")
                )
            }
        };
        found
    };
    causes.into_iter().map(with_others).collect()
}
