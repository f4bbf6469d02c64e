//! What a step consists of.

use profboard_api::{CompareQuery, ComparedRow, StepCause, Subject, Trend, TrendScale, TrendStep, format, link};

use super::values::Values;
use crate::compare::headline::slower_or_faster;
use crate::compare::verdict::median;
use crate::compare::{self, Error, Profile};

/// How many runs on each side of a step its comparison takes.
const COMPARED_RUNS: usize = 20;
const MAX_CAUSES: usize = 5;
/// A row with less than this part of the movement is no cause.
const MIN_PART: f64 = 0.05;

/// `levels` are indices of the line's points and of `runs`. `None` where they are runs of different programs.
pub(super) fn explain(
    trend: &Trend,
    line: usize,
    runs: &[&Profile],
    levels: [&[usize]; 2],
    values: &Values,
) -> Result<Option<TrendStep>, Error> {
    let points = &trend.lines[line].points;
    let nearest =
        [&levels[0][levels[0].len().saturating_sub(COMPARED_RUNS)..], &levels[1][..levels[1].len().min(COMPARED_RUNS)]];
    let sides = nearest.map(|level| level.iter().map(|&at| runs[at]).collect::<Vec<_>>());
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

    let [before, after] =
        levels.map(|level| median(level.iter().filter_map(|&at| points[at].value).collect()).unwrap_or(0.0));
    let ratio = Some(after / before).filter(|ratio| ratio.is_finite());
    let covered =
        comparison.rows.iter().filter(|row| values.keys.as_ref().is_none_or(|keys| keys.contains(&row.name.key)));
    let moved = covered
        .filter_map(|row| Some((row, row.change.change_ns.filter(|ns| *ns != 0 && (*ns > 0) == (after > before))?)));
    let moved: Vec<(&ComparedRow, i64)> = moved.filter(|_| values.is_time).collect();
    let all_ns: f64 = moved.iter().map(|(_, ns)| *ns as f64).sum();
    let causes =
        moved.into_iter().filter(|(_, ns)| *ns as f64 / all_ns >= MIN_PART).take(MAX_CAUSES).map(|(row, change_ns)| {
            StepCause {
                name: row.name.clone(),
                change_ns,
                total_ratio: row.change.total_ratio,
                verdict: row.change.verdict,
            }
        });
    let causes: Vec<StepCause> = causes.collect();

    let first = &points[levels[1][0]];
    let when = match trend.x.scale {
        TrendScale::Date => format!("on {}", first.label.split(' ').next().unwrap_or_default()),
        _ => format!("at {} `{}`", trend.x.name, first.label),
    };
    let what = match ratio.filter(|ratio| values.is_time && *ratio > 0.0) {
        Some(ratio) => format!("became {}", slower_or_faster(ratio)),
        None => format!("went from {} to {}", format::quantity(before), format::quantity(after)),
    };
    let whose = if trend.lines.len() > 1 { format!(" with `{}`", trend.lines[line].label) } else { String::new() };
    let names: Vec<String> = causes.iter().take(2).map(|cause| format!("`{}`", cause.name.short_name)).collect();
    let why = if !compare::same_gpus(&sides[0], &sides[1]) {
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
