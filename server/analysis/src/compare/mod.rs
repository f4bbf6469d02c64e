//! Comparisons of runs: which rows belong together, what changed in them, and whether the change is real.
//! `docs/comparing.md` explains the method.

pub(crate) mod benchmarks;
mod detail;
pub(crate) mod elapsed;
pub(crate) mod fairness;
mod figures;
mod groups;
pub(crate) mod headline;
mod items;
pub(crate) mod measures;
mod pairing;
mod scope;
mod selection;
mod shared;
mod sides;
mod subjects;
mod suggestions;
pub(crate) mod table;
#[cfg(test)]
pub(crate) mod tests;
mod trees;
pub(crate) mod unjudged;
pub(crate) mod verdict;
mod waterfall;
mod wholes;

use std::cmp::Reverse;
use std::ops::Range;

pub use detail::{RowSample, row_detail, row_kernels};
pub use figures::metrics_side_by_side;
pub use groups::{across_vendors, group_detail};
pub use profboard_api::MAX_SIDES;
use profboard_api::{self as api, CompareQuery, ComparedRow, Comparison, Outcome};
use profboard_model::Run;
pub(crate) use shared::MEDIAN_FROM;
pub use trees::tree_difference;

use self::pairing::{PairedRow, Pairing};
use self::selection::Fate;
use self::table::{MatchedRow, MatchedRows};
use crate::profile::{self, Profile};
use crate::selection::SelectionError;
use crate::statistics::{geometric_mean, known_sum, share};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("a comparison needs a baseline and 1 to {} candidates, each of at least one run", MAX_SIDES - 1)]
    Sides,
    #[error("'{run}' has no {wanted} to compare")]
    Lacks { run: String, wanted: &'static str },
    #[error(transparent)]
    Selection(#[from] SelectionError),
}

/// Compares each later side with the first. A side is one run, or repeats of it.
pub fn compare(sides: &[Vec<&Profile>], query: &CompareQuery) -> Result<Comparison, Error> {
    comparison(sides, query, true)
}

/// The same rows, never reduced to one repetition.
pub(crate) fn as_run(sides: &[Vec<&Profile>], query: &CompareQuery) -> Result<Comparison, Error> {
    comparison(sides, query, false)
}

fn comparison(sides: &[Vec<&Profile>], query: &CompareQuery, evens_out: bool) -> Result<Comparison, Error> {
    if !(2..=MAX_SIDES).contains(&sides.len()) || sides.iter().any(Vec::is_empty) {
        return Err(Error::Sides);
    }
    let table = MatchedRows::build(&sides.concat(), query, evens_out)?;
    let fates = selection::fates(&table, &sides.concat(), query)?;
    let shown: Vec<usize> = (0..fates.len()).filter(|&row| fates[row] == Fate::Shown).collect();
    let ranges = run_ranges(sides);
    let labels = profile::labels(sides);

    let all_have = |has: fn(&Profile) -> bool| sides.iter().flatten().all(|profile| has(profile));
    let mut diagnostics = api::Diagnostics::from_iter(fairness::other_gpus(sides));
    diagnostics.extend(fairness::of_runs(sides, &labels, &table, query));
    diagnostics.extend(table.unknown_kind_share.map(crate::diagnostics::unknown_kinds));
    let (mut outcomes, mut changes) = (Vec::new(), Vec::new());
    for side in 1..sides.len() {
        let gpus = profile::differing_gpus(&sides[0], &sides[side]);
        let has_losses = [0, side].map(|side| sides[side].iter().any(|run| run.listed.losses().next().is_some()));
        // Every row is judged, so that hiding some does not change the verdicts of the rest.
        let pairing = Pairing::new(&table, [ranges[0].clone(), ranges[side].clone()], gpus, has_losses).keep(&shown);
        diagnostics.extend(fairness::of_rows(&pairing, (sides.len() > 2).then_some(&labels[side])));
        diagnostics.extend(fairness::advice(&pairing, all_have(Profile::has_regions)));
        let mut outcome = outcome(&pairing);
        let pair = [&sides[0][..], &sides[side][..]];
        let is_whole = !elapsed::leaves_out_kernels(&query.selection) && !query.selection.hide_setup;
        outcome.measures = measures::changes(pair, is_whole, pairing.other_gpus.is_none());
        diagnostics.extend(measures::note_unmatched(pair, &outcome.measures));
        if table.subject.adds_up() {
            diagnostics.extend(elapsed::lead(&mut outcome, &pairing, pair, query));
            diagnostics.extend(outcome.elapsed.as_ref().and_then(|_| fairness::other_tracing(pair, &labels[side])));
            diagnostics.extend(elapsed::mostly_idle(&outcome, &pairing));
        }
        outcomes.push(outcome);
        changes.push(pairing.rows.into_iter().map(|row| row.change));
    }

    let compared = |row: &MatchedRow| {
        let changes: Vec<api::Change> = changes.iter_mut().filter_map(Iterator::next).collect();
        ComparedRow {
            name: table.row_name(row),
            change: changes.first().cloned().unwrap_or_default(),
            cells: ranges.iter().map(|runs| table.cell(row, runs.clone())).collect(),
            changes,
            pair: row.pair.clone(),
            benchmark: None,
        }
    };
    let mut rows: Vec<ComparedRow> = shown.iter().map(|&row| &table.rows[row]).map(compared).collect();
    rows.sort_by_cached_key(|row| {
        let largest_change = row.changes.iter().filter_map(|change| Some(change.change_ns?.unsigned_abs())).max();
        Reverse((largest_change, row.cells.iter().flatten().map(|cell| cell.total_ns).max()))
    });

    let side = |(index, label): (usize, String)| api::Side {
        label,
        runs: sides[index].iter().map(|profile| profile.listed.clone()).collect(),
        total_ns: known_sum(rows.iter().filter_map(|row| Some(row.cells[index].as_ref()?.total_ns)))
            .filter(|_| table.subject.adds_up()),
    };
    let hidden = table.rows.iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Hidden);
    let mut comparison = Comparison {
        sides: labels.into_iter().enumerate().map(side).collect(),
        outcomes,
        subject: table.subject,
        subjects: subjects::possible(&sides.concat()),
        has_gpu_region_times: all_have(Profile::has_gpu_regions),
        ranks: shared_parts(sides, |run| crate::selection::ranks(run).iter().map(|rank| rank.rank).collect()),
        devices: shared_parts(sides, |run| (0..run.devices.len() as u32).collect()),
        hidden: hidden.map(|(row, _)| table.row_name(row)).collect(),
        suggestions: suggestions::among(&rows, &table.rules),
        total: rows.len() as u64,
        offset: 0,
        rows,
        differences: sides::differences(sides),
        diagnostics,
        scope: Vec::new(),
    };
    comparison.scope = scope::lines(&comparison, sides, &table, query);
    if !table.subject.adds_up() {
        benchmarks::finish(&mut comparison, sides);
    }
    for (side, outcome) in (1..).zip(&mut comparison.outcomes) {
        let invalid =
            [("baseline", &sides[0]), ("candidate", &sides[side])].map(|(role, runs)| sides::invalid(role, runs));
        outcome.headline = invalid.concat() + &outcome.headline + &measures::sentences(&outcome.measures);
    }
    Ok(comparison)
}

/// Where each side's runs lie among all of them.
fn run_ranges(sides: &[Vec<&Profile>]) -> Vec<Range<usize>> {
    let range = |next: &mut usize, side: &Vec<&Profile>| {
        *next += side.len();
        Some(*next - side.len()..*next)
    };
    sides.iter().scan(0, range).collect()
}

/// Where the rows do not add up, [`benchmarks::finish`] words it.
fn outcome(pairing: &Pairing) -> Outcome {
    let ratios = || pairing.rows.iter().filter_map(|row| row.change.ratio);
    let shift = verdict::common_shift(&Vec::from_iter(ratios().map(f64::ln))).map(f64::exp);
    let mut outcome = Outcome { shift, geometric_mean: geometric_mean(ratios().map(Some)), ..Outcome::default() };
    if pairing.table.subject.adds_up() {
        let [base, candidate] = [0, 1].map(|side| known_sum(pairing.rows.iter().map(|row| row.totals[side])));
        outcome.total_ratio = share(candidate, base);
        let shares = base.and(candidate).map(|_| Vec::from_iter(pairing.rows.iter().map(PairedRow::share)));
        outcome.waterfall = waterfall::steps(pairing.table.subject, &shares.unwrap_or_default());
        headline::summarize(pairing, &mut outcome);
    }
    outcome
}

fn shared_parts(sides: &[Vec<&Profile>], parts: fn(&Run) -> std::collections::BTreeSet<u32>) -> Vec<u32> {
    let of_runs = sides.iter().flatten().map(|profile| parts(&profile.run));
    of_runs.reduce(|shared, own| &shared & &own).unwrap_or_default().into_iter().collect()
}
