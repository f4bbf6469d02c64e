//! The change in total time, split by its causes.

use profboard_api::{Subject, Verdict, WaterfallStep};

use super::pairing::PairedRow;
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

    /// In the change of total time.
    pub fn share(&self) -> RowShare {
        let (change_ns, is_within_noise) = (self.change.change_ns.unwrap_or(0), self.is_within_noise());
        RowShare { is_on: self.is_on, is_within_noise, change_ns, causes: self.causes }
    }
}

/// One row's part in a change.
#[derive(Clone, Copy)]
pub(super) struct RowShare {
    pub is_on: [bool; 2],
    pub is_within_noise: bool,
    pub change_ns: i64,
    /// They add up to the change, where both sides have the row.
    pub causes: Causes,
}

pub(super) fn steps(subject: Subject, rows: &[RowShare]) -> Vec<WaterfallStep> {
    let noun = subject.noun();
    let step = |label: String, part: &dyn Fn(&RowShare) -> i64| {
        let parts = || rows.iter().map(part).filter(|part| *part != 0);
        let change_ns = parts().fold(0, i64::saturating_add);
        WaterfallStep { label, change_ns, rows: parts().count() as u64, is_neutral: false }
    };
    let neutral = |step| WaterfallStep { is_neutral: true, ..step };
    let speed = |row: &RowShare| if row.is_within_noise { 0 } else { row.causes.speed_ns };
    let only = |row: &RowShare, is_on| if row.is_on == is_on { row.change_ns } else { 0 };
    let steps = [
        step(format!("Slower {noun}s"), &|row| speed(row).max(0)),
        step(format!("Faster {noun}s"), &|row| speed(row).min(0)),
        step("More calls".into(), &|row| row.causes.calls_ns.max(0)),
        step("Fewer calls".into(), &|row| row.causes.calls_ns.min(0)),
        neutral(step(format!("Other {}", subject.sizes()), &|row| row.causes.shapes_ns)),
        step(format!("New {noun}s"), &|row| only(row, [false, true])),
        step(format!("Removed {noun}s"), &|row| only(row, [true, false])),
        neutral(step("Not confirmed".into(), &|row| row.causes.speed_ns - speed(row))),
    ];
    steps.into_iter().filter(|step| step.rows > 0).collect()
}
