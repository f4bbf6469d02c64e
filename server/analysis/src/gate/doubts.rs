//! What keeps a check in which nothing failed from being a pass.

use profboard_api::UnjudgedCause::UntimedCalls;
use profboard_api::{CheckItem, CheckKind, ComparedRow, Comparison, Diagnostic, Subject, Verdict, format};
use profboard_model::Severity;

use super::budget::RowLimits;
use super::{Budget, Rules, TOTAL, waiting};
use crate::Profile;
use crate::compare::benchmarks;
use crate::compare::headline::LARGE;
use crate::compare::unjudged::{self, MATERIAL};

pub(super) fn finding(name: &str, message: String) -> CheckItem {
    CheckItem { kind: CheckKind::Unjudged, name: name.to_owned(), passed: false, message }
}

/// A limit on time stands in for a verdict, and is itself broken where the time is unknown.
pub(super) fn of(comparison: &Comparison, sides: &[Vec<&Profile>], rules: &Rules) -> Vec<CheckItem> {
    let (outcome, budget) = (&comparison.outcomes[0], &rules.budget);
    let is_total_gated = !rules.per_step && !waiting::excuses_total(comparison, &sides[1], rules);
    let of_rows = match outcome.verdict {
        _ if budget.total.are_given() || budget.on_elapsed_time().next().is_some() => None,
        None => other_gpus(budget),
        Some(_) => unjudged_time(comparison, budget)
            .or_else(|| unconfirmed_slowdown(comparison, budget).filter(|_| is_total_gated)),
    };
    let of_time =
        of_rows.map(|message| finding(TOTAL, message)).or_else(|| waiting::doubt(outcome, sides[1].len(), rules));
    unmeasured_benchmarks(comparison, sides).into_iter().chain(of_time).collect()
}

/// What is missing from the candidate makes it look faster. `base` may be empty.
pub(super) fn lost_data(base: &[&Profile], candidate: &[&Profile]) -> Vec<CheckItem> {
    // Tracing the same few ranks each time is a choice.
    let is_usual = |loss: &Diagnostic| {
        loss.code == Diagnostic::MISSING_RANKS && base.iter().all(|run| run.listed.losses().any(|other| other == loss))
    };
    let of_run = |run: &&Profile| {
        let (name, loss) = (&run.listed.name, run.listed.losses().find(|loss| !is_usual(loss))?);
        Some(finding(name, format!("Data is missing or wrong in '{name}'. {}", loss.text)))
    };
    // A baseline without an elapsed time would let a candidate pass on its kernel time alone.
    let of_base = |run: &&Profile| {
        let name = &run.listed.name;
        let doubt = run.run.doubt_of_idle_time().filter(|doubt| doubt.severity == Severity::DataLoss)?;
        Some(finding(name, format!("The baseline '{name}' cannot be trusted. {}", doubt.text)))
    };
    candidate.iter().filter_map(of_run).chain(base.iter().filter_map(of_base)).collect()
}

pub(super) fn invalid_runs(sides: &[Vec<&Profile>]) -> Vec<CheckItem> {
    let invalid = sides.iter().flatten().map(|run| &run.listed).filter(|run| run.invalid().is_some());
    invalid
        .map(|run| finding(&run.name, format!("'{}' is marked invalid, so its times do not count.", run.name)))
        .collect()
}

fn other_gpus(budget: &Budget) -> Option<String> {
    let message = "The sides ran on different GPUs, so there are no verdicts, and there is no budget to check.";
    budget.kernel.is_empty().then(|| message.to_owned())
}

fn is_limited(row: &ComparedRow, budget: &Budget) -> bool {
    let limits_time = |limits: &RowLimits| {
        limits.max_time.is_some()
            || limits.max_per_call.is_some()
            || limits.max_increase.is_some() && row.cells[0].is_some()
    };
    budget.kernel.iter().any(|limits| limits.applies_to(row) && limits_time(limits))
}

fn unjudged_time(comparison: &Comparison, budget: &Budget) -> Option<String> {
    let open = comparison.rows.iter().filter(|row| row.change.unjudged.is_some() && !is_limited(row, budget));
    let open: Vec<_> = open.filter_map(|row| Some((row.name.short_name.as_str(), row.change.unjudged?))).collect();
    let share: f64 = open.iter().map(|(_, unjudged)| unjudged.share).sum();
    let mut cells = comparison.rows.iter().filter_map(|row| row.cells.last()?.as_ref());
    let has_total = cells.any(|cell| cell.total_ns != Some(0));
    if !has_total && comparison.subject.adds_up() {
        return Some(format!("Every {} of the candidate has a time of 0.", comparison.subject.noun()));
    }
    let causes = unjudged::clauses(comparison.subject, open.into_iter()).join("; ");
    (share >= MATERIAL).then(|| format!("{} of the time cannot be judged: {causes}.", format::percent(share.min(1.0))))
}

fn unconfirmed_slowdown(comparison: &Comparison, budget: &Budget) -> Option<String> {
    if comparison.outcomes[0].verdict == Some(Verdict::Slower) {
        return None;
    }
    let ratio = if comparison.subject.adds_up() { judged_ratio(comparison) } else { comparison.outcomes[0].ratio? };
    (ratio >= LARGE && ratio - 1.0 > budget.tolerance.0).then(|| {
        format!(
            "The candidate looks {}, which these runs can neither confirm nor rule out. \
             Add repeats, or leave out a slow start with --warmup.",
            format::time_ratio(ratio)
        )
    })
}

/// Of the total time of the rows that can be judged.
fn judged_ratio(comparison: &Comparison) -> f64 {
    let judged = || comparison.rows.iter().filter(|row| row.change.unjudged.is_none_or(|it| it.cause == UntimedCalls));
    let time =
        |side: usize| judged().filter_map(|row| row.cells[side].as_ref()?.total_ns).map(|ns| ns as f64).sum::<f64>();
    time(1) / time(0)
}

fn unmeasured_benchmarks(comparison: &Comparison, sides: &[Vec<&Profile>]) -> Option<CheckItem> {
    let are_benchmarks = comparison.subject == Subject::Benchmarks;
    let names = if are_benchmarks { benchmarks::without_common_metric(&sides.concat()) } else { Vec::new() };
    let list = names.iter().map(|name| format::quoted(name)).collect::<Vec<_>>().join(", ");
    (!names.is_empty()).then(|| finding("benchmarks", format!("The runs share no latency or rate of {list}.")))
}
