//! The change in total time, split by its causes.

use profboard_api::{Verdict, WaterfallStep};

use super::pairing::{PairedRow, Pairing};
use super::table::PerRun;

/// Parts that add up to the change of a row that both sides have.
#[derive(Clone, Copy, Default)]
pub(super) struct Causes {
    pub speed_ns: i64,
    pub calls_ns: i64,
    pub shapes_ns: i64,
}

impl Causes {
    /// Where launch shapes changed, `common_shapes` has the amounts at those that both sides use.
    pub fn new([base, candidate]: [PerRun; 2], calls_compare: bool, common_shapes: Option<&Vec<[PerRun; 2]>>) -> Self {
        let Some((before, after)) = base.total_ns.zip(candidate.total_ns) else { return Self::default() };
        let more_calls = || Some((candidate.calls? - base.calls?) * base.per_call_ns?);
        let calls_ns = more_calls().filter(|_| calls_compare).map_or(0, |ns| ns.round() as i64);
        let rest = after.saturating_sub(before).saturating_sub(calls_ns);
        let slowdown =
            |[base, candidate]: &[PerRun; 2]| Some(candidate.calls? * (candidate.per_call_ns? - base.per_call_ns?));
        let speed_ns =
            common_shapes.map_or(rest, |shapes| shapes.iter().filter_map(slowdown).sum::<f64>().round() as i64);
        Self { speed_ns, calls_ns, shapes_ns: rest.saturating_sub(speed_ns) }
    }
}

impl PairedRow<'_> {
    pub fn is_within_noise(&self) -> bool {
        matches!(self.finding, Some(Verdict::Unchanged | Verdict::Inconclusive))
    }
}

/// Every row must have its times.
pub(super) fn steps(pairing: &Pairing) -> Vec<WaterfallStep> {
    let noun = pairing.table.subject.noun();
    let step = |label: String, part: &dyn Fn(&PairedRow) -> i64| {
        let parts = || pairing.rows.iter().map(part).filter(|part| *part != 0);
        let change_ns = parts().fold(0, i64::saturating_add);
        WaterfallStep { label, change_ns, rows: parts().count() as u64, is_neutral: false }
    };
    let neutral = |step| WaterfallStep { is_neutral: true, ..step };
    let speed = |row: &PairedRow| if row.is_within_noise() { 0 } else { row.causes.speed_ns };
    let only = |row: &PairedRow, is_on| row.change.change_ns.filter(|_| row.is_on == is_on).unwrap_or(0);
    let steps = [
        step(format!("Slower {noun}s"), &|row| speed(row).max(0)),
        step(format!("Faster {noun}s"), &|row| speed(row).min(0)),
        step("More calls".into(), &|row| row.causes.calls_ns.max(0)),
        step("Fewer calls".into(), &|row| row.causes.calls_ns.min(0)),
        neutral(step(format!("Other {}", pairing.table.subject.sizes()), &|row| row.causes.shapes_ns)),
        step(format!("New {noun}s"), &|row| only(row, [false, true])),
        step(format!("Vanished {noun}s"), &|row| only(row, [true, false])),
        neutral(step("Not confirmed".into(), &|row| row.causes.speed_ns - speed(row))),
    ];
    steps.into_iter().filter(|step| step.rows > 0).collect()
}
