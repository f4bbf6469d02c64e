//! The figures that a run has one of, such as its time to first token or its energy.

use itertools::Itertools;
use profboard_api::{Combine, Diagnostic, Measure, MeasureChange, RunMeasure, Verdict, format};

use super::verdict::{self, SMALLEST_CHANGE};
use super::wholes::{self, RunCost, middle_half};
use crate::{Profile, diagnostics};

/// Nothing is known of a measure's noise, so it is taken to be that of a run that often waits for its host.
const DRIFT: f64 = 0.05;
/// From this many runs a side on, a figure that is no time or rate is taken to be as steady as a kernel.
const SHOWS_NOISE_FROM: usize = 3;
const NAMED_IN_HEADLINE: usize = 2;

/// Of a side's repeats.
pub(crate) fn typical(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Combine::Mean.of(middle_half(&values).iter().copied())
}

/// Those that both sides have, each over the runs that have it. Those from the files count only with `is_whole`, since
/// they are of all kernels. `gets_verdict` is false between different GPUs.
pub(super) fn changes(sides: [&[&Profile]; 2], is_whole: bool, gets_verdict: bool) -> Vec<MeasureChange> {
    let is_given = |run: &Profile, measure: &RunMeasure| run.listed.measures.contains(measure);
    let change = |first: RunMeasure| {
        let measure = first.measure();
        let of_run = |run: &&Profile| {
            let own = run.measures().find(|own| own.is_like(&first)).filter(|own| is_whole || is_given(run, own))?;
            // Start-up is in a figure from the files, and may be gone the next time.
            let elapsed = run.summary.elapsed.as_ref().filter(|_| !is_given(run, &own));
            Some((own.value, elapsed.map_or(0.0, |all| all.start_up_ns as f64 / all.whole.ns as f64)))
        };
        let runs = sides.map(|side| Vec::from_iter(side.iter().filter_map(of_run)));
        let [base, candidate] = runs.each_ref().map(|side| typical(side.iter().map(|run| run.0).collect()));
        let (base, candidate) = base.zip(candidate)?;
        let tested = costs(&measure, &runs).and_then(|[base, candidate]| wholes::judge([&base, &candidate]));
        let untested = if base == candidate { Verdict::Unchanged } else { Verdict::Inconclusive };
        let verdict = gets_verdict.then(|| tested.map_or(untested, |test| test.verdict));
        let ratio = Some(candidate / base).filter(|ratio| base > 0.0 && candidate > 0.0 && ratio.is_normal());
        Some(MeasureChange { measure, base, candidate, ratio, verdict })
    };
    sides[1].iter().flat_map(|run| run.measures()).unique_by(|own| own.name.clone()).filter_map(change).collect()
}

/// Each run has its value, and the share of start-up in that.
fn costs(measure: &Measure, sides: &[Vec<(f64, f64)>; 2]) -> Option<[Vec<RunCost>; 2]> {
    let is_repeated = sides.iter().all(|side| side.len() >= SHOWS_NOISE_FROM);
    let follows_the_host =
        measure.unit.as_deref().is_some_and(|unit| ["ns", "J"].contains(&unit) || unit.contains('/'));
    let drift = if is_repeated && !follows_the_host { verdict::DRIFT } else { DRIFT };
    let values = || sides.iter().flatten().map(|run| run.0);
    let (is_positive, largest) = (values().all(|value| value > 0.0), values().map(f64::abs).fold(0.0, f64::max));
    let sign = if measure.is_higher_better? { -1.0 } else { 1.0 };
    // With zero or less there is no ratio, so differences count as parts of the largest value. Only repeats can show
    // that such values are more than noise around zero.
    let cost = |value: f64| match is_positive {
        true => measure.cost(value),
        false => (is_repeated && largest > 0.0).then(|| (sign * value / largest).exp()),
    };
    let of_run = |&(value, start_up): &(f64, f64)| Some(RunCost { cost: cost(value)?, drift: drift.hypot(start_up) });
    let [base, candidate] = sides.each_ref().map(|side| side.iter().map(of_run).collect::<Option<Vec<_>>>());
    Some([base?, candidate?])
}

/// What the measures add to a headline. The worse come first.
pub(super) fn sentences(changes: &[MeasureChange]) -> String {
    let size = |change: &MeasureChange| change.ratio.map_or(f64::MAX, |ratio| ratio.ln().abs());
    let is_firm = |change: &&MeasureChange| match change.verdict {
        Some(verdict) => matches!(verdict, Verdict::Slower | Verdict::Faster),
        None => change.base != change.candidate && size(change) >= SMALLEST_CHANGE,
    };
    let moved = changes
        .iter()
        .filter(is_firm)
        .sorted_by(|a, b| b.is_worse().cmp(&a.is_worse()).then(size(b).total_cmp(&size(a))));
    let more = moved.len().checked_sub(NAMED_IN_HEADLINE).filter(|more| *more > 0);
    let more = more.map(|more| format!(" {} changed too.", format::counted(more as u64, "other measure")));
    moved.take(NAMED_IN_HEADLINE).map(|change| format!(" {}.", change.statement())).chain(more).collect()
}

/// The measures that people gave `side`, and that are not compared.
pub(crate) fn unmatched<'a>(side: &[&'a Profile], changes: &[MeasureChange]) -> Vec<&'a str> {
    let given = side.iter().flat_map(|run| &run.listed.measures).map(|own| own.name.as_str()).unique();
    given.filter(|name| changes.iter().all(|change| change.measure.name != *name)).collect()
}

pub(super) fn note_unmatched(sides: [&[&Profile]; 2], changes: &[MeasureChange]) -> Option<Diagnostic> {
    let names = unmatched(&sides.concat(), changes);
    (!names.is_empty()).then(|| diagnostics::unmatched_measures(names.into_iter().map(format::quoted).join(", ")))
}
