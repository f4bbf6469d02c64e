//! A change of elapsed time in a sentence or two.

use profboard_api::{COMPUTE_BAR, ElapsedChange, Outcome, Per, Verdict, WaterfallStep, format};
use profboard_model::elapsed::State;

use super::bars::{MIX_BAR, OVERLAP_BAR, label};
use crate::compare::headline::{LARGE, MEASURED_ONCE, lost_data, neutral, unconfirmed};
use crate::compare::pairing::Pairing;
use crate::compare::verdict::SMALLEST_CHANGE;
use crate::compare::waterfall::RowShare;

/// Two ratios that are this close, in logarithms, tell the same story.
const ALIKE_WITHIN: f64 = 0.05;

fn times([base, candidate]: [i64; 2]) -> String {
    format!("{} → {}", format::duration(base as f64), format::duration(candidate as f64))
}

/// Confirmed or, where there are no verdicts, too large to pass over.
fn is_firm(verdict: Option<Verdict>, ratio: f64) -> bool {
    verdict.map_or(ratio.ln().abs() >= SMALLEST_CHANGE, |verdict| matches!(verdict, Verdict::Slower | Verdict::Faster))
}

fn is_notable(change: &ElapsedChange) -> bool {
    let is_large = change.judged_ratio.ln().abs() > LARGE.ln() || change.verdict == Some(Verdict::Suspect);
    !change.work_may_differ && (is_large || is_firm(change.verdict, change.judged_ratio))
}

pub(crate) fn mix_ns(change: &ElapsedChange) -> Option<i64> {
    change.waterfall.iter().find(|bar| bar.label == MIX_BAR).map(|bar| bar.change_ns)
}

/// ` on MI300X than on H100`, where the sides' GPUs differ.
fn on_gpus(pairing: &Pairing) -> Option<String> {
    pairing.other_gpus.as_ref().map(|[base, candidate]| format!(" on {candidate} than on {base}"))
}

/// The ratio, with no full stop, and what keeps it from being a verdict. Only a first sentence says what it is of.
fn statement(change: &ElapsedChange, pairing: &Pairing, is_first: bool) -> (String, Option<&'static str>) {
    let all = [change.base_ns, change.candidate_ns];
    let (subject, figures) = match (change.per, mix_ns(change)) {
        (Per::Run, _) if change.has_start_up() => ("Without start-up, the run".to_owned(), times(change.steady_ns())),
        (Per::Run, _) => (format!("The {}", change.noun()), times(all)),
        (_, Some(_)) if !change.work_may_differ => (format!("A {}", change.noun()), "at the same batch sizes".into()),
        _ if change.is_mean => (format!("The {}", change.noun()), times(all)),
        _ => (format!("A {}", change.noun()), times(all)),
    };
    let first = |words: &'static str| if is_first { words } else { "" };
    let once = if pairing.is_measured_once() { first(MEASURED_ONCE) } else { "" };
    let (ratio, time) = (change.judged_ratio, format!("{}time", first("elapsed ")));
    let plain = format!("{subject} is {}{} ({figures}){once}", longer_or_shorter(ratio), first(" in elapsed time"));
    match change.verdict {
        _ if change.work_may_differ && mix_ns(change).is_some() => {
            (plain, Some("with no winner: the sides have too few batch sizes in common"))
        }
        _ if change.work_may_differ => (plain, Some("with no winner: the work may differ")),
        verdict if is_firm(verdict, ratio) => {
            let (how, gpus) = (format::time_ratio(ratio), on_gpus(pairing).filter(|_| is_first).unwrap_or_default());
            (format!("{subject} is {how}{}{gpus} ({figures}){once}", first(" in elapsed time")), None)
        }
        _ if ratio == 1.0 && all[0] == all[1] && !change.has_start_up() => {
            (format!("{subject} takes exactly the same {time} ({}){once}", format::duration(all[0] as f64)), None)
        }
        _ if ratio.ln().abs() < SMALLEST_CHANGE => {
            (format!("{subject} takes about the same {time} ({figures}){once}"), None)
        }
        Some(Verdict::Suspect) => (plain, Some("which only more repeats could confirm")),
        _ => (plain, Some(unconfirmed(ratio, pairing.is_measured_once(), pairing.has_losses == [false; 2]))),
    }
}

fn longer_or_shorter(ratio: f64) -> String {
    neutral(ratio).replace("higher", "longer").replace("lower", "shorter")
}

fn sentence((claim, doubt): (String, Option<&str>)) -> String {
    format!("{claim}{}.", doubt.map(|doubt| format!(", {doubt}")).unwrap_or_default())
}

/// Where kernel time moves the other way, under half as far, or over twice as far.
fn disagreement(change: &ElapsedChange) -> Option<String> {
    let kernel_ratio = change.kernel_ratio.filter(|_| !change.work_may_differ)?;
    let (own, kernels) = (change.judged_ratio.ln(), kernel_ratio.ln());
    let is_apart = !(0.5..=2.0).contains(&(kernels / own)) && (kernels - own).abs() >= SMALLEST_CHANGE;
    let how = match kernels.abs() {
        _ if !is_apart || !is_notable(change) && kernels.abs() < ALIKE_WITHIN => return None,
        ..SMALLEST_CHANGE => "about the same".to_owned(),
        _ if (0.0..1.0).contains(&(kernels / own)) => format!("only {}", format::time_ratio(kernel_ratio)),
        _ => format::time_ratio(kernel_ratio),
    };
    Some(format!(", although kernel time is {how}"))
}

/// What has the largest part in the judged change, and how large. Idle time is taken together, as `HostLate`.
fn largest_part(change: &ElapsedChange) -> Option<(State, f64)> {
    let [base, candidate] = change.start_up_ns.unwrap_or_default();
    let start_up_ns = candidate as f64 - base as f64;
    let idle_ns: f64 = State::ALL.into_iter().filter(|state| state.is_idle()).map(|state| ns_of(change, state)).sum();
    let busy = [State::Compute, State::Communication, State::Copy].map(|state| (state, ns_of(change, state)));
    let parts = Vec::from_iter(busy.into_iter().chain([(State::HostLate, idle_ns - start_up_ns)]));
    let all_ns: f64 = parts.iter().map(|(_, ns)| ns).sum();
    let shares = parts.into_iter().map(|(state, ns)| (state, ns / all_ns));
    shares.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, share)| share.is_finite() && change.is_split)
}

fn ns_of(change: &ElapsedChange, state: State) -> f64 {
    change.waterfall.iter().find(|bar| bar.label == label(state)).map_or(0.0, |bar| bar.change_ns as f64)
}

/// The largest part of the change, unless that is the durations of kernels.
pub(crate) fn cause_beside_kernels(change: &ElapsedChange) -> Option<String> {
    let sign = change.judged_ratio.ln().signum();
    let [more, less, longer] = if sign > 0.0 { ["more", "less", "longer"] } else { ["less", "more", "less"] };
    Some(match largest_part(change)?.0 {
        State::Compute => {
            let size = |bar: &&WaterfallStep| (bar.change_ns as f64 * sign) as i64;
            change.compute.iter().max_by_key(size).filter(|bar| bar.label == OVERLAP_BAR)?;
            format!("{less} overlap of kernels")
        }
        State::Communication => format!("{more} communication that compute does not hide"),
        State::Copy => format!("{more} time in copies"),
        _ => {
            let causes = State::ALL.into_iter().filter(|state| state.is_idle());
            let top = causes.max_by(|&a, &b| (ns_of(change, a) * sign).total_cmp(&(ns_of(change, b) * sign)))?;
            // The bars of a run hold its start-up, whose causes are not known apart.
            let [base, candidate] = change.start_up_ns.unwrap_or_default();
            let is_clear = base.abs_diff(candidate) as f64 <= ns_of(change, top).abs() / 2.0;
            match top {
                State::HostLate if is_clear => format!("{more} idle time: the GPU waits {longer} for the host"),
                State::Launching if is_clear => format!("{more} idle time while work is being launched"),
                State::Queued if is_clear => format!("{more} idle time between work that is already queued"),
                _ => format!("{more} idle time"),
            }
        }
    })
}

/// The same, of a time that was plotted whatever the batch sizes.
pub(crate) fn cause_of_plotted(change: &ElapsedChange) -> Option<String> {
    let is_mix =
        mix_ns(change).is_some_and(|ns| ns as f64 / (change.candidate_ns as f64 - change.base_ns as f64) >= 0.5);
    is_mix.then(|| MIX_BAR.to_lowercase()).or_else(|| cause_beside_kernels(change))
}

fn cause(change: &ElapsedChange, pairing: &Pairing, shares: &[RowShare]) -> Option<String> {
    let (part, rest) = match (100.0 * largest_part(change)?.1).round() {
        110.0.. => ("The main".to_owned(), "; other parts moved the other way"),
        100.0.. => ("All of the".to_owned(), ""),
        percent => (format!("{percent}% of the"), ""),
    };
    let in_kernels = || {
        // Rows that are not kernels have only their changes in whole runs.
        let is_like_total = change.steps.is_none_or(|[base, candidate]| base == candidate);
        let of_runs = pairing.rows.iter().filter(|_| shares.is_empty() && is_like_total).map(|row| row.share());
        let shares = Vec::from_iter(shares.iter().copied().chain(of_runs).map(|share| share.change_ns as f64));
        let all_ns = shares.iter().map(|ns| ns.abs()).sum::<f64>() * change.judged_ratio.ln().signum();
        let parts = pairing.rows.iter().zip(shares).map(|(row, ns)| (row, ns / all_ns));
        let top =
            parts.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(row, part)| *part >= 0.25 && row.is_on == [true; 2]);
        let top = top.map(|(row, _)| format!(", mainly in {}", pairing.quoted(row)));
        format!("{}{}", COMPUTE_BAR.to_lowercase(), top.unwrap_or_default())
    };
    Some(format!("{part} change is {}{rest}.", cause_beside_kernels(change).unwrap_or_else(in_kernels)))
}

pub(super) fn of_change(change: &ElapsedChange, pairing: &Pairing, shares: &[RowShare]) -> String {
    let first = match (statement(change, pairing, true), disagreement(change)) {
        ((claim, Some(_)), Some(although)) => format!("{claim}{although}. These runs do not confirm the change."),
        ((claim, None), Some(although)) => format!("{claim}{although}."),
        (statement, None) => sentence(statement),
    };
    let cause = is_notable(change).then(|| cause(change, pairing, shares)).flatten();
    let with = if change.per == Per::Run { "start-up" } else { "the changed mix of batch sizes" };
    let as_run = ((change.ratio / change.judged_ratio).ln().abs() >= SMALLEST_CHANGE)
        .then(|| format!("With {with}: {}.", times([change.base_ns, change.candidate_ns])));
    Vec::from_iter([Some(first), cause, as_run].into_iter().flatten()).join(" ")
}

/// What the other classes of steps, their numbers and the run as a whole add to the first headline.
fn further_sentences(outcome: &Outcome, first: &ElapsedChange, pairing: &Pairing) -> Vec<String> {
    let mut sentences = Vec::new();
    for change in outcome.distinct_elapsed() {
        let is_news = change.per == Per::Step || (change.judged_ratio / first.judged_ratio).ln().abs() > ALIKE_WITHIN;
        let is_unjudged = change.work_may_differ && change.per == Per::Step && change.ratio.ln().abs() > LARGE.ln();
        if change.name != first.name && is_news && (is_notable(change) || is_unjudged) {
            let is_unexplained = sentences.is_empty() && !is_notable(first);
            sentences.push(sentence(statement(change, pairing, false)));
            let cause = cause_beside_kernels(change).filter(|_| is_unexplained);
            sentences.extend(cause.map(|cause| format!("The main cause is {cause}.")));
        }
        if change.name != first.name
            && change.per == Per::Run
            && (change.ratio / change.judged_ratio).ln().abs() > LARGE.ln()
        {
            sentences.push(format!("The run with its start-up: {}.", times([change.base_ns, change.candidate_ns])));
        }
        if let Some(counts) = change.steps.filter(|[base, candidate]| base != candidate) {
            let [base, candidate] = counts.map(format::mean_count);
            sentences
                .push(format!("The number of {}s goes from {base} to {candidate}.", format::step_noun(&change.name)));
        }
    }
    sentences.extend(lost_data(pairing).map(|clause| format::capitalized(&clause) + "."));
    sentences
}

/// Puts elapsed time before the headline on the rows.
pub(super) fn lead(outcome: &mut Outcome, pairing: &Pairing) {
    let Some(first) = &outcome.elapsed else { return };
    let rows = std::mem::take(&mut outcome.headline);
    let is_kernel_time = pairing.table.subject.is_kernel_time();
    let range = times([first.base_ns, first.candidate_ns]);
    if !is_kernel_time && first.per == Per::Run {
        // Regions add up to the root, so their sentence says it already, and names the cause.
        let agrees = |ratio: f64| {
            (ratio / first.ratio).ln().abs() < 0.005 && is_firm(outcome.verdict, ratio) == is_firm(first.verdict, ratio)
        };
        if first.work_may_differ {
            outcome.headline = format!("{rows} Elapsed time, for work that may differ: {range}.");
            return;
        } else if outcome.ratio.is_some_and(agrees) {
            outcome.headline = format!("Elapsed time {range}: {}", format::uncapitalized(&rows));
            return;
        }
    }
    let headline = [vec![first.headline.clone()], further_sentences(outcome, first, pairing)].concat().join(" ");
    let rows = match on_gpus(pairing).filter(|gpus| headline.contains(gpus)) {
        Some(gpus) => rows.replacen(&gpus, "", 1),
        None => rows,
    };
    outcome.headline = headline;
    outcome.rows_headline = Some(if is_kernel_time { rows } else { format!("By region: {rows}") });
}
