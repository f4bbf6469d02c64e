//! The time in a comparison that no verdict covers.

use profboard_api::{Subject, Unjudged, UnjudgedCause, format};

use super::pairing::{PairedRow, Pairing};
use super::table::Entry;
use crate::statistics::grouped;

/// From this share of the time on, what cannot be judged could hide a regression that matters.
pub(crate) const MATERIAL: f64 = 0.05;

/// Notes in each row what cannot be judged of it.
pub(super) fn mark(pairing: &mut Pairing) {
    let time = |row: &PairedRow| row.totals.into_iter().flatten().max().unwrap_or(0) as f64;
    let all_ns: f64 = pairing.rows.iter().map(time).sum();
    let all_calls: f64 = pairing.rows.iter().map(|row| calls(pairing, row)).sum();
    let unjudged = |row: &PairedRow| {
        let (cause, ns) = match estimated_ns(pairing, row) {
            _ if row.is_on == [false, false] => return None,
            _ if row.change.change_ns.is_none() => (UnjudgedCause::UnknownTime, time(row)),
            _ if !pairing.counts(row) => (UnjudgedCause::OneSided, time(row)),
            _ if row.change.work_may_differ && row.is_on != [true, true] => (UnjudgedCause::OppositeWork, time(row)),
            _ if row.change.work_may_differ => (UnjudgedCause::OtherWork, time(row)),
            0.0 => return None,
            estimated_ns => (UnjudgedCause::UntimedCalls, estimated_ns),
        };
        let is_sized = ns > 0.0 || cause != UnjudgedCause::UnknownTime;
        let share = if is_sized { ns / all_ns.max(1.0) } else { calls(pairing, row) / all_calls.max(1.0) };
        Some(Unjudged { cause, share })
    };
    let found: Vec<Option<Unjudged>> = pairing.rows.iter().map(unjudged).collect();
    for (row, unjudged) in pairing.rows.iter_mut().zip(found) {
        row.change.unjudged = unjudged;
        if unjudged.is_some_and(|unjudged| unjudged.cause == UnjudgedCause::UntimedCalls) {
            row.change.notes.push("calls without a time count as the mean of the others".to_owned());
        }
    }
}

/// The mean over a side's runs, on the side where it is larger.
fn larger_mean(pairing: &Pairing, row: &PairedRow, figure: fn(&Entry) -> f64) -> f64 {
    let mean =
        |runs: &[Option<Box<Entry>>]| runs.iter().flatten().map(|entry| figure(entry)).sum::<f64>() / runs.len() as f64;
    pairing.entries(row.row).map(mean).into_iter().fold(0.0, f64::max)
}

fn calls(pairing: &Pairing, row: &PairedRow) -> f64 {
    larger_mean(pairing, row, |entry| entry.whole.calls.unwrap_or(1) as f64)
}

fn estimated_ns(pairing: &Pairing, row: &PairedRow) -> f64 {
    larger_mean(pairing, row, |entry| entry.whole.estimated_ns as f64)
}

/// A clause for each cause among these rows, which are given by their short names.
pub(crate) fn clauses<'a>(subject: Subject, rows: impl Iterator<Item = (&'a str, Unjudged)>) -> Vec<String> {
    let by_cause = grouped(rows.map(|(name, unjudged)| (unjudged.cause, name)));
    let clause = |(cause, names): (UnjudgedCause, Vec<&str>)| {
        let (rows, are) = match names[..] {
            [only] => (format::quoted(only), "is"),
            _ => (format::counted(names.len() as u64, subject.noun()), "are"),
        };
        let sizes = subject.sizes();
        match cause {
            UnjudgedCause::UnknownTime => format!("{rows} {are} of unknown time, and left out"),
            UnjudgedCause::OneSided => format!("{rows} {are} on one side only, and not included"),
            UnjudgedCause::OppositeWork => {
                format!("the sides do opposite work in {rows}, such as a forward and an inverse pass")
            }
            UnjudgedCause::UntimedCalls => {
                format!("some calls of {rows} have no time, and count as the mean of the others")
            }
            UnjudgedCause::OtherWork if subject.has_dispatches() => {
                format!("{sizes} differ for {rows}, so the work may differ and there is no verdict on it")
            }
            UnjudgedCause::OtherWork => format!("{sizes} differ for {rows}, so there is no verdict on that work"),
        }
    };
    by_cause.into_iter().map(clause).collect()
}
