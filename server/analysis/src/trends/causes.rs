//! What a step consists of.

use std::cmp::Reverse;

use profboard_api::{
    BenchmarkMetric, CompareQuery, ComparedRow, Comparison, StepCause, Subject, Trend, TrendPoint, TrendScale,
    TrendStep, format, link,
};

use super::values::Values;
use crate::Profile;
use crate::compare::headline::slower_or_faster;
use crate::compare::table::{Row, Table};
use crate::compare::verdict::centre_and_sigma;
use crate::compare::{self, Error};
use crate::statistics::median;

/// How many runs on each side of a step its comparison takes.
const COMPARED_RUNS: usize = 20;
const MAX_CAUSES: usize = 5;
/// A row with less than this part of the movement is no cause.
const MIN_PART: f64 = 0.05;

pub(super) struct History<'a> {
    pub runs: &'a [&'a Profile],
    pub table: &'a Table,
    pub values: &'a Values,
}

/// `levels` are indices of the line's points, and `runs` has each point's place in the history. `None` where the
/// levels are of different programs.
pub(super) fn explain(
    trend: &Trend,
    history: &History,
    (line, runs): (usize, &[usize]),
    levels: [&[usize]; 2],
) -> Result<Option<TrendStep>, Error> {
    let values = history.values;
    let points = &trend.lines[line].points;
    let [before, after] =
        levels.map(|level| median(level.iter().filter_map(|&at| points[at].value).collect()).unwrap_or(0.0));
    let usual = levels.map(|level| without_strays(points, level, (after - before).abs()));
    let nearest =
        [&usual[0][usual[0].len().saturating_sub(COMPARED_RUNS)..], &usual[1][..usual[1].len().min(COMPARED_RUNS)]];
    let sides = nearest.map(|level| level.iter().map(|&at| history.runs[runs[at]]).collect::<Vec<_>>());
    let [base, candidate] = sides
        .each_ref()
        .map(|side| side.iter().map(|profile| profile.listed.id.as_str()).collect::<Vec<_>>().join(","));
    let by = (trend.subject == Subject::Regions).then_some(Subject::Regions);
    let query = CompareQuery { base, candidate: vec![candidate], by, ..CompareQuery::default() };
    let comparison = compare::compare(&sides, &query)?;
    let is_shared = |row: &&ComparedRow| row.cells.iter().all(Option::is_some);
    if values.keys.is_none() && 2 * comparison.rows.iter().filter(is_shared).count() < comparison.rows.len().div_ceil(2)
    {
        return Ok(None);
    }

    let ratio = Some(after / before).filter(|ratio| ratio.is_finite());
    let level_runs = levels.map(|level| level.iter().map(|&at| runs[at]).collect::<Vec<_>>());
    let causes = if values.is_time { causes(history, &level_runs, after > before, &comparison) } else { Vec::new() };

    let first = &points[levels[1][0]];
    let when = match trend.x.scale {
        TrendScale::Date => format!("on {}", first.label.split(' ').next().unwrap_or_default()),
        _ => format!("at {} {}", trend.x.name, format::quoted(&first.label)),
    };
    let what = match ratio.filter(|ratio| values.is_time && *ratio > 0.0) {
        Some(ratio) => format!("became {}", slower_or_faster(ratio)),
        None if trend.subject == Subject::Benchmarks => {
            let metric = BenchmarkMetric { unit: values.unit.clone(), ..BenchmarkMetric::default() };
            format!("went from {} to {}", metric.format(before), metric.format(after))
        }
        None => format!("went from {} to {}", format::quantity(before), format::quantity(after)),
    };
    let whose = if trend.lines.len() > 1 {
        format!(" with {}", format::quoted(&trend.lines[line].label))
    } else {
        String::new()
    };
    let names: Vec<String> = causes.iter().take(2).map(|cause| format::quoted(&cause.name.short_name)).collect();
    let why = if !crate::profile::same_gpus(&sides[0], &sides[1]) {
        ", when the GPU changed".to_owned()
    } else if names.is_empty() || values.keys.as_ref().is_some_and(|keys| keys.len() == 1) {
        String::new()
    } else {
        format!(", most of all in {}", names.join(" and "))
    };
    Ok(Some(TrendStep {
        line: line as u32,
        point: levels[1][0] as u32,
        headline: format!("{}{whose} {what} {when}{why}.", trend.title),
        before,
        after,
        ratio,
        causes,
        link: link::compare(&query),
    }))
}

/// One run far off its level would outweigh the step in a comparison of means.
fn without_strays(points: &[TrendPoint], level: &[usize], step: f64) -> Vec<usize> {
    let values: Vec<f64> = level.iter().filter_map(|&at| points[at].value).collect();
    let (centre, sigma) = centre_and_sigma(&values).unwrap_or_default();
    let is_near =
        |at: &usize| points[*at].value.is_some_and(|value| (value - centre).abs() <= (4.0 * sigma).max(2.0 * step));
    level.iter().copied().filter(is_near).collect()
}

/// By medians, like the step itself, so that one bad night is not taken for its cause.
fn causes(history: &History, levels: &[Vec<usize>; 2], is_rise: bool, comparison: &Comparison) -> Vec<StepCause> {
    let History { table, values, .. } = history;
    if table.subject == Subject::Benchmarks {
        return super::benchmarks::causes(comparison, values, is_rise).take(MAX_CAUSES).collect();
    }
    let keys = |row: &Row| row.names.iter().map(|&name| &table.names[name].key).collect::<Vec<_>>();
    let is_covered =
        |row: &&Row| values.keys.as_ref().is_none_or(|covered| keys(row).iter().any(|key| covered.contains(*key)));
    let moved = table.rows.iter().filter(is_covered).filter_map(|row| {
        let time =
            |&run: &usize| row.entries[run].as_ref().map_or(Some(0.0), |entry| Some(entry.whole.total_ns? as f64));
        let [before, after] = levels.each_ref().map(|runs| median(runs.iter().map(time).collect::<Option<_>>()?));
        let (before, after) =
            before.zip(after).filter(|(before, after)| before != after && (after > before) == is_rise)?;
        Some((row, before, after))
    });
    let mut moved: Vec<(&Row, f64, f64)> = moved.collect();
    moved.sort_by_key(|(_, before, after)| Reverse((after - before).abs() as u64));
    let all_ns: f64 = moved.iter().map(|(_, before, after)| after - before).sum();
    let cause = |(row, before, after): (&Row, f64, f64)| StepCause {
        name: table.row_name(row),
        change_ns: (after - before) as i64,
        total_ratio: Some(after / before).filter(|ratio| ratio.is_normal()),
        verdict: comparison
            .rows
            .iter()
            .find(|compared| keys(row).contains(&&compared.name.key))
            .and_then(|row| row.change.verdict),
    };
    moved
        .into_iter()
        .filter(|(_, before, after)| (after - before) / all_ns >= MIN_PART)
        .take(MAX_CAUSES)
        .map(cause)
        .collect()
}
