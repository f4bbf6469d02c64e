//! What the gate makes of elapsed time.

use std::collections::BTreeSet;

use profboard_api::{CheckItem, CheckKind, ComparedRow, Comparison, ElapsedChange, Outcome, Per, Verdict};

use super::{Rules, doubts};
use crate::compare::elapsed::words::{cause_beside_kernels, mix_ns};
use crate::{Profile, kinds};

pub(super) const ELAPSED: &str = "elapsed";
/// A host can hold up one run by much, so only this large a slowdown keeps a check from passing while unconfirmed.
pub(super) const TOO_LARGE_TO_PASS: f64 = 1.5;

fn gated<'a>(outcome: &'a Outcome, rules: &Rules) -> impl Iterator<Item = &'a ElapsedChange> {
    let per_step = rules.per_step;
    outcome.all_elapsed().filter(move |change| change.verdict.is_some() && !(per_step && change.per == Per::Run))
}

fn name(change: &ElapsedChange) -> &str {
    if change.per == Per::Run { ELAPSED } else { &change.name }
}

/// One cause makes one finding: slower rows make slower steps, and those a slower run.
pub(super) fn regressions(outcome: &Outcome, rules: &Rules, has_failed_rows: bool) -> Vec<CheckItem> {
    let mut findings: Vec<CheckItem> = Vec::new();
    for change in gated(outcome, rules) {
        let is_slower = change.verdict == Some(Verdict::Slower);
        let follows_steps = change.per == Per::Run && findings.iter().any(|finding| !finding.passed);
        if follows_steps || is_slower && has_failed_rows && cause_beside_kernels(change).is_none() {
            continue;
        }
        let is_tolerated = is_slower && rules.budget.tolerates(Some(change.judged_ratio));
        let other_counts = outcome.all_elapsed().filter_map(|other| other.steps).any(|[base, own]| own > base);
        let remark = match change.per {
            _ if is_tolerated => " The budget tolerates it.",
            Per::Run if is_slower && other_counts => " It has more steps; --per-step judges steps alone.",
            _ => "",
        };
        let (name, message) = (name(change).to_owned(), format!("{}{remark}", change.headline));
        findings.push(CheckItem { kind: CheckKind::Regression, name, passed: !is_slower || is_tolerated, message });
    }
    findings
}

/// Whether people wait less, and mostly not thanks to the kernels' durations. Kernels take longer when they share the
/// GPU or have no pauses between them, and that is then the price of the gain.
pub(super) fn outweighs_kernels(outcome: &Outcome, rules: &Rules) -> bool {
    let is_gain = |change: &ElapsedChange| {
        change.verdict == Some(Verdict::Faster)
            && change.kernel_ratio.is_some_and(|kernels| kernels.ln() > change.judged_ratio.ln() / 2.0)
    };
    outcome.elapsed.as_ref().is_some_and(is_gain)
        && gated(outcome, rules).all(|change| change.verdict != Some(Verdict::Slower) && !change.work_may_differ)
}

/// The rows of kernels that communicate, where elapsed time judges them instead. Their durations hold the waiting for
/// other ranks, which the least jitter changes by much.
pub(super) fn waiting_rows<'a>(comparison: &'a Comparison, candidate: &[&Profile]) -> Vec<&'a ComparedRow> {
    let is_judged = comparison.outcomes[0].elapsed.as_ref().is_some_and(|change| !change.work_may_differ);
    let kernels = candidate.iter().flat_map(|profile| &profile.run.kernels).filter(|_| is_judged);
    let names = BTreeSet::from_iter(kernels.filter(|kernel| kinds::communicates(kernel)).map(|kernel| &kernel.name));
    comparison.rows.iter().filter(|row| names.contains(&row.name.kernel)).collect()
}

/// Whether a slower total of the rows says nothing that elapsed time does not say better.
pub(super) fn excuses_total(comparison: &Comparison, candidate: &[&Profile], rules: &Rules) -> bool {
    let growth = |row: &ComparedRow| row.change.change_ns.unwrap_or(0) as f64;
    let waiting: f64 = waiting_rows(comparison, candidate).into_iter().map(growth).sum();
    outweighs_kernels(&comparison.outcomes[0], rules)
        || waiting > 0.0 && waiting >= 0.8 * comparison.rows.iter().map(growth).sum::<f64>()
}

pub(super) fn doubt(outcome: &Outcome, candidate_runs: usize, rules: &Rules) -> Option<CheckItem> {
    if rules.per_step && outcome.all_elapsed().all(|change| change.per == Per::Run) {
        let message = "Steps alone were to be judged, but the runs have no steps that compare.";
        return Some(doubts::finding("step", message.to_owned()));
    }
    // Without steps, start-up that recurs cannot be told from a host that has become slow between kernels that run once.
    let counts_start_up = candidate_runs > 1 && outcome.all_elapsed().all(|change| change.per == Per::Run);
    let is_open = |change: &&ElapsedChange| {
        let ratio = if counts_start_up { change.judged_ratio.max(change.ratio) } else { change.judged_ratio };
        change.verdict != Some(Verdict::Slower)
            && (!change.work_may_differ || mix_ns(change).is_some())
            && ratio >= TOO_LARGE_TO_PASS
            && !rules.budget.tolerates(Some(ratio))
    };
    let open = gated(outcome, rules).find(is_open).filter(|_| rules.budget.on_elapsed_time().next().is_none())?;
    Some(doubts::finding(name(open), format!("{} Add repeats, or a limit on elapsed time.", open.headline)))
}
