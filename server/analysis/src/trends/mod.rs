//! A figure over many runs, and the changes in it.

mod benchmarks;
mod causes;
pub(crate) mod choice;
pub(crate) mod fields;
mod levels;
pub mod regressions;
#[cfg(test)]
mod tests;
pub(crate) mod values;
mod waited;

use std::collections::BTreeMap;

pub use choice::{Workload, same_work, workload};
use profboard_api::{
    CompareQuery, Diagnostic, NEW_BASELINE_TAG, Subject, Trend, TrendChoices, TrendLine, TrendPoint, TrendQuery,
    TrendScale, format,
};
pub use values::{MetricReader, NoCounters, Reading};

use self::fields::Axis;
use self::values::Plotted;
use crate::compare::Error;
use crate::compare::table::MatchedRows;
use crate::statistics::grouped;
use crate::{Profile, diagnostics};

const UNKNOWN_LINE: &str = "unknown";

/// `runs` come oldest first. The list of projects is left for the caller to fill in.
pub fn trend(runs: &[&Profile], query: &TrendQuery, metrics: &dyn MetricReader) -> Result<Trend, Error> {
    let chosen = choice::choose(runs, query);
    let mut trend = of_workload(&chosen.runs, query, metrics)?;
    trend.choices.workloads = chosen.choices;
    trend.diagnostics.extend(chosen.diagnostic);
    Ok(trend)
}

fn of_workload(runs: &[&Profile], query: &TrendQuery, metrics: &dyn MetricReader) -> Result<Trend, Error> {
    let having = |has: fn(&Profile) -> bool| runs.iter().copied().filter(|profile| has(profile)).collect::<Vec<_>>();
    let (with_kernels, with_regions) = (having(Profile::has_kernels), having(Profile::has_host_regions));
    let with_benchmarks = having(Profile::has_benchmarks);
    let subjects =
        [(Subject::Kernels, &with_kernels), (Subject::Regions, &with_regions), (Subject::Benchmarks, &with_benchmarks)];
    let subjects = subjects.iter().filter(|(_, runs)| !runs.is_empty()).map(|(subject, _)| *subject).collect();
    let commoner = if with_regions.len() > with_kernels.len() { Subject::Regions } else { Subject::Kernels };
    let are_benchmarks = with_benchmarks.len() > with_kernels.len().max(with_regions.len());
    let subject = query.by.unwrap_or(if are_benchmarks { Subject::Benchmarks } else { commoner });
    let mut usable = match subject {
        Subject::Kernels => with_kernels,
        Subject::Benchmarks => with_benchmarks,
        _ => with_regions,
    };

    let mut found = Vec::from_iter(left_out(runs.len() - usable.len(), &format!("{}s", subject.noun())));
    let choices = TrendChoices { subjects, ..fields::choices(&usable) };
    let x = query.x.as_deref().unwrap_or(fields::DATE);
    let with_subject = usable.len();
    usable.retain(|profile| fields::value(profile, x).is_some());
    found.extend(left_out(with_subject - usable.len(), &format!("a value of '{x}'")));

    let table = MatchedRows::new(&usable, &CompareQuery { by: Some(subject), ..CompareQuery::default() })?;
    let values = Plotted::new(&usable, &table, query, metrics);
    let untimed = values.of_runs.iter().filter(|value| value.is_none() && values.elapsed.is_some()).count();
    found.extend(left_out(untimed, "this elapsed time"));
    let axis = Axis::new(&usable, x);
    let lines = lines_of(&usable, &axis, query.split.as_deref().unwrap_or(fields::ARCH));
    let point = |&run: &usize| TrendPoint {
        run: usable[run].listed.id.clone(),
        name: usable[run].listed.name.clone(),
        x: axis.places[run].0,
        label: axis.places[run].1.clone(),
        value: values.of_runs[run],
        is_excluded: profboard_api::is_left_out(&usable[run].listed.tags),
        is_new_baseline: usable[run].listed.tags.contains_key(NEW_BASELINE_TAG),
    };
    let line = |(label, runs): (&String, &Vec<usize>)| TrendLine {
        label: label.clone(),
        points: runs.iter().map(point).collect(),
    };
    let mut trend = Trend {
        subject,
        lines: lines.iter().map(line).collect(),
        choices: TrendChoices {
            rows: if subject == Subject::Benchmarks { benchmarks::rows(&usable) } else { values::ranked_rows(&table) },
            metrics: values::metric_names(&usable, metrics),
            times: values.times.clone(),
            ..choices
        },
        title: values.title.clone(),
        unit: values.unit.clone(),
        is_higher_better: values.is_higher_better,
        x: axis.described.clone(),
        gpus: profboard_api::gpus_of(usable.iter().map(|profile| &profile.listed)),
        ..Trend::default()
    };

    // Over a problem size or the like, every point is expected to differ from the last.
    let is_sweep =
        trend.x.scale == TrendScale::Number && usable.iter().all(|profile| !profile.listed.tags.contains_key(x));
    let history = causes::History { runs: &usable, query, values: &values };
    let mut is_flat = true;
    for (line, runs) in lines.values().enumerate().filter(|_| !is_sweep) {
        for [before, after] in levels::on_line(&trend.lines[line].points) {
            is_flat = false;
            match causes::explain(&trend, &history, (line, runs), [&before, &after])? {
                Some(change) => trend.changes.push(change),
                None => found.push(diagnostics::several_programs()),
            }
        }
    }
    let size = |change: &profboard_api::TrendChange| change.ratio.map_or(f64::INFINITY, |ratio| ratio.abs().ln().abs());
    trend.changes.sort_by(|a, b| size(b).total_cmp(&size(a)));
    trend.headline = headline(&trend, is_sweep);
    if query.split.is_none() && !is_sweep && is_flat {
        // Two configurations that take turns on one line drown each other's changes.
        let has_change = |runs: &Vec<usize>| !levels::on_line(&runs.iter().map(point).collect::<Vec<_>>()).is_empty();
        let tells = |field: &String| lines_of(&usable, &axis, field).values().any(has_change);
        if let Some(field) = trend.choices.split.iter().skip(fields::BUILT_IN_SPLITS).position(tells) {
            let splits = &mut trend.choices.split;
            splits[..=fields::BUILT_IN_SPLITS + field].rotate_right(1);
            let mut split =
                of_workload(runs, &TrendQuery { split: Some(splits[0].clone()), ..query.clone() }, metrics)?;
            split.choices.split = trend.choices.split;
            return Ok(split);
        }
    }
    if is_flat && !is_sweep && query.time.is_none() && values.elapsed.is_some() && subject == Subject::Kernels {
        // A steady step can hide slower kernels, or more steps.
        let queries = values.times.iter().skip(1).map(|&time| TrendQuery { time: Some(time), ..query.clone() });
        let mut moved = queries.filter(|other| {
            let of_runs = Plotted::new(&usable, &table, other, metrics).of_runs;
            let points = |runs: &Vec<usize>| {
                Vec::from_iter(runs.iter().map(|run| TrendPoint { value: of_runs[*run], ..point(run) }))
            };
            lines.values().any(|runs| !levels::on_line(&points(runs)).is_empty())
        });
        let other = moved.next().map(|other| of_workload(runs, &other, metrics)).transpose()?;
        if let Some(change) = other.as_ref().and_then(|other| other.changes.first()) {
            let clause = format::uncapitalized(&change.headline);
            trend.headline = format!("{} has no lasting change, but {clause}", trend.title);
        }
    }
    trend.diagnostics.extend([found, values.diagnostics, about_runs(&usable, x == fields::DATE)].concat());
    Ok(trend)
}

/// The runs of each line, in the axis's order.
fn lines_of(runs: &[&Profile], axis: &Axis, split: &str) -> BTreeMap<String, Vec<usize>> {
    let label = |run: usize| fields::value(runs[run], split).unwrap_or_else(|| UNKNOWN_LINE.to_owned());
    let mut lines = grouped((0..runs.len()).map(|run| (label(run), run)));
    lines.values_mut().for_each(|runs| runs.sort_by(|&a, &b| axis.places[a].0.total_cmp(&axis.places[b].0)));
    lines
}

fn headline(trend: &Trend, is_sweep: bool) -> String {
    let plotted = trend.lines.iter().flat_map(|line| &line.points).filter(|point| point.value.is_some()).count();
    let runs = format::counted(plotted as u64, "run");
    match &trend.changes[..] {
        [] if plotted == 0 => "No run has this to plot.".to_owned(),
        [] if is_sweep => format!("{runs} over {}.", format::quoted(&trend.x.name)),
        [] if trend.lines.iter().all(|line| line.points.len() < 2 * levels::MIN_RUNS) => {
            format!("{runs}; finding a change needs {} on one line.", 2 * levels::MIN_RUNS)
        }
        [] => format!("No lasting change in {runs}."),
        [only] => only.headline.clone(),
        [largest, ..] => format!("{} That is the largest of {} changes.", largest.headline, trend.changes.len()),
    }
}

pub(crate) fn left_out(count: usize, lacking: &str) -> Option<Diagnostic> {
    (count > 0).then(|| diagnostics::runs_left_out(lacking, count))
}

pub(crate) fn about_runs(runs: &[&Profile], is_by_date: bool) -> Vec<Diagnostic> {
    let count = |holds: &dyn Fn(&profboard_api::Run) -> bool| {
        Some(runs.iter().filter(|profile| holds(&profile.listed)).count()).filter(|count| *count > 0)
    };
    let found = [
        count(&|run| is_by_date && run.date.is_none()).map(diagnostics::undated_runs),
        count(&|run| run.is_synthetic()).map(diagnostics::synthetic_runs),
        count(&|run| run.cautions().next().is_some()).map(diagnostics::runs_with_warnings),
        count(&|run| run.losses().next().is_some()).map(diagnostics::runs_with_losses),
    ];
    found.into_iter().flatten().collect()
}
