//! Whether a candidate passes: no confirmed regression, no broken budget, and nothing large that cannot be judged.

mod budget;
mod coverage;
mod doubts;
mod measures;
#[cfg(test)]
mod tests;
mod waiting;

pub use budget::{Budget, BudgetError};
pub use coverage::coverage;
use profboard_api::format::{self, quoted};
use profboard_api::{
    Check, CheckItem, CheckKind, CheckStatus, CompareQuery, ComparedRow, Comparison, Outcome, Subject, Verdict,
};
use profboard_model::elapsed::Phase;
use rustc_hash::FxHashMap;

use self::budget::RowLimits;
use crate::compare::elapsed::{self, units};
use crate::{Profile, compare};

const TOTAL: &str = "total";
/// Keeps a limit of 10% from failing on 1.1 - 1.
const ROUNDING: f64 = 1e-9;

/// What the candidate is held to, beside its budget.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    Found,
    /// It is the first run, or is meant to have none.
    NotDue,
    /// Earlier runs are there, but none of them fits.
    Unfit,
}

pub struct Rules {
    pub budget: Budget,
    /// The run as a whole may take longer, as with more steps.
    pub per_step: bool,
}

/// `comparison` is of `sides` by `query`, and has one candidate. Without a baseline it is of the candidate with itself,
/// and only budgets apply. `findings` are those of [`coverage`].
pub fn check(
    comparison: Comparison,
    (sides, query): (&[Vec<&Profile>], &CompareQuery),
    baseline: Baseline,
    rules: &Rules,
    mut findings: Vec<CheckItem>,
) -> Result<Check, compare::Error> {
    let (has_baseline, budget) = (baseline == Baseline::Found, &rules.budget);
    if has_baseline {
        findings.extend(regressions(&comparison, &sides[1], rules));
        findings.extend(doubts::of(&comparison, sides, rules));
        findings.extend(measures::against_baseline(&comparison.outcomes[0], sides, budget));
    }
    let compared = comparison.outcomes.first().filter(|_| has_baseline);
    findings.extend(budget.measure.iter().flat_map(|limits| measures::limits(limits, &sides[1], compared)));
    findings.extend(doubts::invalid_runs(&sides[usize::from(!has_baseline)..]));
    let is_regions = comparison.subject == Subject::Regions;
    let are_benchmarks = is_regions && sides.iter().flatten().all(|profile| profile.is_suite());
    // A budget names kernels, unless other rows were asked for.
    let by_kernel = (comparison.subject == Subject::Operators && query.by.is_none())
        .then(|| compare::compare(sides, query))
        .transpose()?;
    let as_run = are_benchmarks.then(|| compare::as_run(sides, query)).transpose()?;
    let budgeted = by_kernel.as_ref().unwrap_or(&comparison);
    let mut limits = Limits {
        findings: &mut findings,
        as_run: as_run.as_ref().unwrap_or(budgeted),
        compared: has_baseline.then_some(budgeted),
        time: if is_regions && !are_benchmarks { "exclusive time" } else { "time" },
    };
    limits.of_elapsed_time(budget, &sides[1]);
    limits.of_total(budget);
    budget.kernel.iter().for_each(|row_limits| limits.of_rows(row_limits));
    // What a benchmark run lacks is a lost benchmark, which a skip file can excuse.
    if !findings.is_empty() && comparison.subject != Subject::Benchmarks {
        findings.extend(doubts::lost_data(if has_baseline { &sides[0] } else { &[] }, &sides[1]));
    }
    if baseline == Baseline::Unfit && findings.is_empty() {
        let message = "There are earlier runs, but none fits as a baseline. Name one, give a budget, or tag this run \
                       new-baseline=true.";
        findings.push(doubts::finding("baseline", message.to_owned()));
    }
    findings.sort_by_key(|finding| (finding.passed, finding.kind == CheckKind::Unjudged));

    let (status, result) = result(&findings);
    let result = if rules.per_step && has_baseline { format!("{result}, judging steps alone") } else { result };
    let summary = comparison.outcomes.first().filter(|_| has_baseline).map_or("", |outcome| &outcome.headline);
    let (headline, scope) = (format!("{result}. {summary}").trim_end().to_owned(), comparison.scope.clone());
    Ok(Check { status, headline, findings, scope, comparison: has_baseline.then_some(comparison), ..Check::default() })
}

fn result(findings: &[CheckItem]) -> (CheckStatus, String) {
    let kinds = [
        (CheckKind::Regression, "confirmed regression"),
        (CheckKind::Budget, "broken budget"),
        (CheckKind::Coverage, "lost benchmark"),
    ];
    let of_kind = |kind: CheckKind| findings.iter().filter(move |finding| finding.kind == kind);
    let failures = kinds.iter().filter_map(|&(kind, noun)| {
        let count = of_kind(kind).filter(|finding| !finding.passed).count();
        (count > 0).then(|| format::counted(count as u64, noun))
    });
    let failures = failures.collect::<Vec<_>>().join(" and ");
    if !failures.is_empty() {
        (CheckStatus::Failed, format!("Failed: {failures}"))
    } else if of_kind(CheckKind::Unjudged).next().is_some() {
        (CheckStatus::Inconclusive, "Cannot tell: there is not enough evidence to pass or fail".to_owned())
    } else if findings.is_empty() {
        (CheckStatus::Skipped, "Skipped: there is no baseline and no budget".to_owned())
    } else {
        let checked = kinds.iter().filter(|(kind, _)| of_kind(*kind).next().is_some()).map(|(_, noun)| *noun);
        (CheckStatus::Passed, format!("Passed: no {}", checked.collect::<Vec<_>>().join(" and no ")))
    }
}

fn regressions(comparison: &Comparison, candidate: &[&Profile], rules: &Rules) -> Vec<CheckItem> {
    let Some(outcome) = comparison.outcomes.first().filter(|outcome| outcome.verdict.is_some()) else {
        return Vec::new();
    };
    let finding =
        |name: &str, passed, message| CheckItem { kind: CheckKind::Regression, name: name.to_owned(), passed, message };
    let (budget, is_outweighed) = (&rules.budget, waiting::outweighs_kernels(outcome, rules));
    let waiting_rows = waiting::waiting_rows(comparison, candidate);
    let all_ns = comparison.sides.last().and_then(|side| side.total_ns).unwrap_or(0) as f64;
    let slower = comparison.rows.iter().filter(|row| row.change.verdict == Some(Verdict::Slower)).map(|row| {
        let ratio = row.change.ratio.or(row.change.total_ratio);
        let time = row.cells.last().and_then(|cell| cell.as_ref()?.total_ns);
        let is_tolerated = budget.tolerates(ratio) || time.is_some_and(|ns| (ns as f64) < budget.min_share.0 * all_ns);
        let is_waiting = waiting_rows.iter().any(|other| other.name.key == row.name.key);
        let interval = row.change.interval.map(format::time_interval);
        let details = [
            interval.map(|interval| format!("95% interval {interval}")),
            row.change.change_ns.map(|ns| format!("{} in total", format::change(ns as f64))),
            is_tolerated.then(|| "which the budget tolerates".to_owned()),
            is_outweighed.then(|| "which passes, since elapsed time fell".to_owned()),
            is_waiting.then(|| "which includes waiting, and is judged by elapsed time".to_owned()),
        ];
        let details: Vec<String> = details.into_iter().flatten().chain(row.change.notes.iter().cloned()).collect();
        let size = ratio.filter(|ratio| *ratio > 1.0).map_or_else(|| "slower".to_owned(), format::time_ratio);
        let name = &row.name.short_name;
        finding(
            name,
            is_tolerated || is_outweighed || is_waiting,
            format!("{} is {size} ({}).", quoted(name), details.join("; ")),
        )
    });
    let slower = Vec::from_iter(slower);
    let mut findings = waiting::regressions(outcome, rules, slower.iter().any(|finding| !finding.passed));
    findings.extend(slower);
    // New kernels and more calls slow a program down without any kernel being slower.
    if findings.iter().all(|finding| finding.passed) && !rules.per_step {
        let passed = outcome.verdict != Some(Verdict::Slower)
            || budget.tolerates(outcome.total_ratio)
            || waiting::excuses_total(comparison, candidate, rules);
        let headline = outcome.rows_headline.as_ref().unwrap_or(&outcome.headline);
        findings.push(finding(TOTAL, passed, format!("In total: {headline}")));
    }
    findings
}

struct Limits<'a> {
    findings: &'a mut Vec<CheckItem>,
    /// Limits on time and calls are on all that the candidate ran, whatever the baseline repeated.
    as_run: &'a Comparison,
    /// For limits on an increase, where there is a baseline.
    compared: Option<&'a Comparison>,
    /// What a row's time is called.
    time: &'static str,
}

impl Limits<'_> {
    fn hold(&mut self, [name, key, what]: [&str; 3], value: Option<f64>, limit: Option<f64>, text: fn(f64) -> String) {
        let subject = if name == TOTAL { "all".to_owned() } else { quoted(name) };
        self.limit([name, key, &format!("{what} in {subject}")], value, limit, text);
    }

    /// A limit on what is unknown is not met.
    fn limit(&mut self, [name, key, what]: [&str; 3], value: Option<f64>, limit: Option<f64>, text: fn(f64) -> String) {
        let Some(limit) = limit else { return };
        let passed = value.is_some_and(|value| value <= limit + ROUNDING);
        let message = match value {
            Some(value) => {
                let side = if passed { "within" } else { "over" };
                format!("The {what} is {}, {side} the limit of {}.", text(value), text(limit))
            }
            None => {
                format!("The {what} is unknown, so the limit of {} cannot be checked.", text(limit))
            }
        };
        self.findings.push(CheckItem { kind: CheckKind::Budget, name: format!("{name} {key}"), passed, message });
    }

    fn hold_increase(&mut self, name: &str, ratio: Option<f64>, limit: Option<budget::Share>) {
        let limit = limit.filter(|_| self.compared.is_some()).map(|limit| limit.0);
        self.hold([name, "max_increase", "increase of time"], ratio.map(|ratio| ratio - 1.0), limit, format::percent);
    }

    fn of_elapsed_time(&mut self, budget: &Budget, candidate: &[&Profile]) {
        let main_phase = units::shared_phases(candidate).first().copied();
        for (given, limits) in budget.on_elapsed_time() {
            let phase = given.map(|phase| main_phase.filter(|_| phase == Phase::Step).unwrap_or(phase));
            let name = given.map_or(waiting::ELAPSED, Phase::name);
            let what = phase.map_or_else(
                || "elapsed time without start-up".to_owned(),
                |phase| format!("elapsed time of a {}", format::step_noun(phase.name())),
            );
            let max_ns = limits.max_time.map(|time| time.0);
            self.limit([name, "max_time", &what], elapsed::judged_ns(candidate, phase), max_ns, format::duration);
            let mut changes =
                self.compared.iter().flat_map(|compared| &compared.outcomes).flat_map(Outcome::all_elapsed);
            let change = changes.find(|change| change.name == phase.map_or("run", Phase::name));
            let increase = change.map(|change| change.judged_ratio - 1.0);
            let limit = limits.max_increase.filter(|_| self.compared.is_some()).map(|limit| limit.0);
            self.limit([name, "max_increase", &format!("increase in the {what}")], increase, limit, format::percent);
        }
    }

    fn of_total(&mut self, budget: &Budget) {
        let time = self.as_run.sides.last().and_then(|side| side.total_ns).map(|ns| ns as f64);
        let what = if self.as_run.subject.is_kernel_time() { "kernel time" } else { "time" };
        self.hold([TOTAL, "max_time", what], time, budget.total.max_time.map(|time| time.0), format::duration);
        let ratio = self.compared.and_then(|compared| compared.outcomes.first()?.total_ratio);
        self.hold_increase(TOTAL, ratio, budget.total.max_increase);
    }

    fn of_rows(&mut self, limits: &RowLimits) {
        let compared = self.compared.iter().flat_map(|compared| &compared.rows);
        let ratios: FxHashMap<_, _> = compared.map(|row| (&row.name.key, row.change.total_ratio)).collect();
        let candidates = self.as_run.rows.iter().filter_map(|row| Some((row, row.cells.last()?.as_ref()?)));
        let matched = Vec::from_iter(candidates.filter(|(row, _)| limits.applies_to(row)));
        for &(ComparedRow { name, cells, .. }, cell) in &matched {
            let ratio = ratios.get(&name.key).copied().flatten();
            let (name, time) = (cell.short_name.as_str(), cell.total_ns.map(|ns| ns as f64));
            self.hold([name, "max_time", self.time], time, limits.max_time.map(|time| time.0), format::duration);
            let (what, per_call) = (format!("{} per call", self.time), limits.max_per_call.map(|time| time.0));
            self.hold([name, "max_per_call", &what], cell.per_call_ns, per_call, format::duration);
            let calls = limits.max_calls.map(|calls| calls as f64);
            self.hold([name, "max_calls", "number of calls"], cell.calls, calls, |calls| {
                format::count(calls.ceil() as u64)
            });
            self.hold_increase(name, ratio, limits.max_increase.filter(|_| cells[0].is_some()));
        }
        // Otherwise a rename, or a slip of the pen, would switch the limit off for good.
        if matched.is_empty() {
            let (name, noun) = (&limits.name.text, self.as_run.subject.noun());
            let message = format!("The budget names {}, which matches no {noun} of the run.", quoted(name));
            self.findings.push(CheckItem { kind: CheckKind::Budget, name: name.clone(), passed: false, message });
        }
    }
}
