//! What a change consists of.

use itertools::Itertools;
use profboard_api::{
    ChangeCause, Combine, CompareQuery, ComparedRow, Comparison, Measure, Per, Subject, Trend, TrendChange, TrendPoint,
    TrendQuery, TrendScale, Verdict, format, link,
};
use profboard_model::elapsed::Phase;

use super::values::Plotted;
use crate::Profile;
use crate::compare::elapsed::words;
use crate::compare::verdict::centre_and_sigma;
use crate::compare::{self, Error};
use crate::statistics::{known_sum, median, share};

/// How many runs on each side of a change its comparison takes.
const COMPARED_RUNS: usize = 20;
const MAX_CAUSES: usize = 5;
/// A row with less than this part of the movement is no cause.
const MIN_PART: f64 = 0.05;

pub(super) struct History<'a> {
    pub runs: &'a [&'a Profile],
    pub query: &'a TrendQuery,
    pub values: &'a Plotted,
}

/// `levels` are indices of the line's points, and `runs` has each point's place in the history. `None` where the
/// levels are of different programs.
pub(super) fn explain(
    trend: &Trend,
    history: &History,
    (line, runs): (usize, &[usize]),
    levels: [&[usize]; 2],
) -> Result<Option<TrendChange>, Error> {
    let values = history.values;
    let points = &trend.lines[line].points;
    let [before, after] =
        levels.map(|level| median(level.iter().filter_map(|&at| points[at].value).collect()).unwrap_or(0.0));
    let usual = levels.map(|level| without_strays(points, level, (after - before).abs()));
    let nearest =
        [&usual[0][usual[0].len().saturating_sub(COMPARED_RUNS)..], &usual[1][..usual[1].len().min(COMPARED_RUNS)]];
    let sides = nearest.map(|level| level.iter().map(|&at| history.runs[runs[at]]).collect::<Vec<_>>());
    let [base, candidate] = sides.each_ref().map(|side| side.iter().map(|profile| &profile.listed.id).join(","));
    let by = (trend.subject == Subject::Regions).then_some(Subject::Regions);
    let query = CompareQuery { base, candidate: vec![candidate], by, ..CompareQuery::default() };
    let comparison = compare::compare(&sides, &query)?;
    let is_shared = |row: &&ComparedRow| row.cells.iter().all(Option::is_some);
    if values.keys.is_none() && 2 * comparison.rows.iter().filter(is_shared).count() < comparison.rows.len().div_ceil(2)
    {
        return Ok(None);
    }

    let name = values.elapsed.map(|phase| phase.map_or("run", Phase::name));
    let elapsed = comparison.outcomes[0].all_elapsed().find(|change| Some(change.name.as_str()) == name);
    // The plotted time of a step follows the mix of batch sizes, and so does `ratio`.
    let ratio = elapsed.map(|change| if change.per == Per::Run { change.judged_ratio } else { change.ratio });
    let ratio = ratio.or_else(|| compared_ratio(&comparison, history));
    let ratio =
        ratio.or(Some(after / before).filter(|_| before > 0.0 && after >= 0.0)).filter(|ratio| ratio.is_finite());
    let other_cause = elapsed.and_then(words::cause_of_plotted);
    let is_of_rows = values.is_time && other_cause.is_none();
    let is_rise = after > before;
    let causes = if is_of_rows { causes(&comparison, values, is_rise) } else { Vec::new() };

    let first = &points[levels[1][0]];
    let when = match trend.x.scale {
        TrendScale::Date => format!("on {}", first.label.split(' ').next().unwrap_or_default()),
        _ => format!("at {} {}", trend.x.name, format::quoted(&first.label)),
    };
    let what = match ratio.filter(|ratio| values.is_time && *ratio > 0.0) {
        Some(ratio) => format!("became {}", format::time_ratio(ratio)),
        None if trend.subject == Subject::Benchmarks => {
            let metric = Measure { unit: values.unit.clone(), ..Measure::default() };
            format!("went from {} to {}", metric.format(before), metric.format(after))
        }
        None if values.is_higher_better.is_some() => {
            let [before, after] =
                [before, after].map(|value| format::measure(value, values.unit.as_deref().unwrap_or_default()));
            let way = if values.is_higher_better == Some(is_rise) { "better" } else { "worse" };
            let size = ratio.filter(|ratio| *ratio > 0.0).map(|ratio| format::ratio(ratio.max(1.0 / ratio)) + " ");
            format!("became {}{way} ({before} → {after})", size.unwrap_or_default())
        }
        None => format!("went from {} to {}", format::quantity(before), format::quantity(after)),
    };
    let whose = (trend.lines.len() > 1).then(|| format!(" with {}", format::quoted(&trend.lines[line].label)));
    let names: Vec<String> = causes.iter().take(2).map(|cause| format::quoted(&cause.name.short_name)).collect();
    let why = if !crate::profile::same_gpus(&sides[0], &sides[1]) {
        ", when the GPU changed".to_owned()
    } else if let Some(cause) = other_cause {
        format!(", mainly through {cause}")
    } else if names.is_empty() || values.keys.as_ref().is_some_and(|keys| keys.len() == 1) {
        String::new()
    } else {
        format!(", mainly in {}", names.join(" and "))
    };
    Ok(Some(TrendChange {
        line: line as u32,
        point: levels[1][0] as u32,
        headline: format!("{}{} {what} {when}{why}.", trend.title, whose.unwrap_or_default()),
        before,
        after,
        ratio,
        causes,
        link: link::compare(&CompareQuery { selection: history.query.selection.clone(), ..query }),
    }))
}

/// One run far off its level would distort the change in a comparison of means.
fn without_strays(points: &[TrendPoint], level: &[usize], change: f64) -> Vec<usize> {
    let values: Vec<f64> = level.iter().filter_map(|&at| points[at].value).collect();
    let (centre, sigma) = centre_and_sigma(&values).unwrap_or_default();
    let is_near =
        |at: &usize| points[*at].value.is_some_and(|value| (value - centre).abs() <= (4.0 * sigma).max(change / 2.0));
    level.iter().copied().filter(is_near).collect()
}

/// The rows of the change's comparison that make up the plotted figure.
fn covered<'a>(comparison: &'a Comparison, values: &Plotted) -> Vec<&'a ComparedRow> {
    comparison.rows.iter().filter(|row| values.keys.as_ref().is_none_or(|keys| keys.contains(&row.name.key))).collect()
}

/// The ratio of the plotted time, as the comparison has it. `None` where the comparison does not show that figure.
fn compared_ratio(comparison: &Comparison, history: &History) -> Option<f64> {
    let History { runs, query, values } = history;
    let rows = covered(comparison, values);
    let total = |side: usize| known_sum(rows.iter().filter_map(|row| Some(row.cells[side].as_ref()?.total_ns)));
    match rows[..] {
        _ if !values.is_time || query.metric.is_some() || values.elapsed.is_some() => None,
        _ if !comparison.subject.adds_up() => Combine::GeometricMean.of(rows.iter().filter_map(|row| row.change.ratio)),
        // A suite's total is of the benchmarks that every run has.
        _ if query.row.is_none() && runs.iter().all(|run| run.is_suite()) => comparison.outcomes[0].ratio,
        _ if query.row.is_none() || !query.per_call => share(total(1), total(0)),
        [row] => row.change.mean_ratio,
        _ => None,
    }
}

/// The comparison has ranked its rows already.
fn causes(comparison: &Comparison, values: &Plotted, is_rise: bool) -> Vec<ChangeCause> {
    let adds_up = comparison.subject.adds_up();
    let cause = |row: &ComparedRow| {
        let change_ns = row.change.change_ns.filter(|ns| *ns != 0 && (*ns > 0) == is_rise)?;
        let total_ratio = if adds_up { row.change.total_ratio } else { row.change.ratio };
        Some(ChangeCause { name: row.name.clone(), change_ns, total_ratio, verdict: row.change.verdict })
    };
    let mut rows = covered(comparison, values);
    // New rows that only take the place of removed ones, as after a rename, cause nothing.
    let is_one_sided = |row: &&ComparedRow| row.cells.iter().any(Option::is_none);
    let towards = |row: &ComparedRow| row.change.change_ns.unwrap_or(0) as f64 * if is_rise { 1.0 } else { -1.0 };
    let one_sided = Vec::from_iter(rows.iter().copied().filter(is_one_sided).map(towards));
    if one_sided.iter().sum::<f64>() < MIN_PART * rows.iter().map(|row| towards(row).max(0.0)).sum::<f64>() {
        rows.retain(|row| !is_one_sided(row));
    }
    let moved: Vec<ChangeCause> = rows.into_iter().filter_map(cause).collect();
    let all_ns: f64 = moved.iter().map(|cause| cause.change_ns as f64).sum();
    let matters = |cause: &ChangeCause| match adds_up {
        true => cause.change_ns as f64 / all_ns >= MIN_PART,
        false => matches!(cause.verdict, Some(Verdict::Slower | Verdict::Faster)),
    };
    moved.into_iter().filter(matters).take(MAX_CAUSES).collect()
}
