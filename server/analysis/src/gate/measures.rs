//! What the gate makes of the measures that people give their runs.

use profboard_api::{CheckItem, CheckKind, MeasureChange, Outcome, RunMeasure, Verdict, format};

use super::budget::MeasureLimits;
use super::waiting::TOO_LARGE_TO_PASS;
use super::{Budget, ROUNDING, doubts};
use crate::Profile;
use crate::amount::Amount;
use crate::compare::measures::{typical, unmatched};

/// A limit on a measure stands in for a verdict that these runs cannot give.
pub(super) fn against_baseline(outcome: &Outcome, sides: &[Vec<&Profile>], budget: &Budget) -> Vec<CheckItem> {
    let is_given = |name: &str| sides[1].iter().flat_map(|run| &run.listed.measures).any(|own| own.name == name);
    let judged = |change: &MeasureChange| {
        let (name, statement) = (&change.measure.name, change.statement());
        let limits = budget.measure.iter().find(|limits| limits.name == *name);
        let allowed = limits.and_then(|limits| limits.max_worsening);
        let is_allowed = change.cost_ratio().zip(allowed).is_some_and(|(ratio, allowed)| ratio - 1.0 <= allowed.0);
        let is_tolerated = is_allowed || budget.tolerates(change.cost_ratio());
        let is_large = change.is_worse() && change.cost_ratio().is_none_or(|ratio| ratio >= TOO_LARGE_TO_PASS);
        let (passed, remark) = match change.verdict? {
            Verdict::Slower if is_tolerated => (true, ", which the budget tolerates"),
            Verdict::Slower => (false, ""),
            _ if is_large && !is_tolerated && limits.is_none() => {
                let message = format!("{statement}, which these runs cannot confirm. Add repeats, or a limit on it.");
                return Some(doubts::finding(name, message));
            }
            Verdict::Faster | Verdict::Unchanged => (true, ""),
            _ => (true, ", which is not confirmed"),
        };
        Some(CheckItem {
            kind: CheckKind::Regression,
            name: name.clone(),
            passed,
            message: format!("{statement}{remark}."),
        })
    };
    // Leaving a measure out must not be a way to pass. One that the baseline's latest run no longer has is given up.
    let lost = unmatched(&sides[0][sides[0].len() - 1..], &outcome.measures).into_iter().map(|name| {
        let message = format!("The candidate lacks {}, or has it in another unit or direction.", format::quoted(name));
        doubts::finding(name, message)
    });
    outcome.measures.iter().filter(|change| is_given(&change.measure.name)).filter_map(judged).chain(lost).collect()
}

/// `compared` is absent without a baseline.
pub(super) fn limits(limits: &MeasureLimits, candidate: &[&Profile], compared: Option<&Outcome>) -> Vec<CheckItem> {
    let name = format::quoted(&limits.name);
    let item = |key: &str, passed, message| CheckItem {
        kind: CheckKind::Budget,
        name: format!("{} {key}", limits.name).trim_end().to_owned(),
        passed,
        message,
    };
    let own = Vec::from_iter(candidate.iter().filter_map(|run| run.measures().find(|own| own.name == limits.name)));
    let value = typical(own.iter().filter(|one| one.is_like(&own[0])).map(|one| one.value).collect());
    let Some((measure, value)) = own.first().map(RunMeasure::measure).zip(value) else {
        return vec![item("", false, format!("The budget names {name}, which is no measure of the run."))];
    };
    let bound = |key: &str, sign: f64, limit: &Amount| {
        if measure.unit.as_deref().unwrap_or_default() != limit.unit {
            return item(key, false, format!("{name} is {}, and its limit has another unit.", measure.format(value)));
        }
        let passed = sign * (value - limit.value) <= ROUNDING * limit.value.abs();
        let side = if passed {
            "within"
        } else if sign > 0.0 {
            "over"
        } else {
            "under"
        };
        item(
            key,
            passed,
            format!("{name} is {}, {side} the limit of {}.", measure.format(value), measure.format(limit.value)),
        )
    };
    let worsening = limits.max_worsening.zip(compared).and_then(|(limit, outcome)| {
        let change = outcome.measures.iter().find(|change| change.measure.name == limits.name)?;
        let passed = !change.is_worse() || change.cost_ratio().is_some_and(|ratio| ratio - 1.0 <= limit.0 + ROUNDING);
        let side = if passed { "within" } else { "over" };
        Some(item(
            "max_worsening",
            passed,
            format!("{}, {side} the limit of {}.", change.statement(), format::percent(limit.0)),
        ))
    });
    let bounds = [("max", 1.0, &limits.max), ("min", -1.0, &limits.min)].into_iter();
    bounds.filter_map(|(key, sign, limit)| Some(bound(key, sign, limit.as_ref()?))).chain(worsening).collect()
}
