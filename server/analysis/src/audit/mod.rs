//! Finds the recordings that cannot be right, from a run's batches alone, so that every format is judged alike.
//! `docs/diagnostics.md` gives the rules.

mod launches;
mod overlaps;
mod strays;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use profboard_model::{Batch, Diagnostic, Dispatch, Lane, LaneId, Run, Sink, SinkError, Span, SpanKind};

use self::launches::LaunchLog;
use self::overlaps::Overlaps;
use self::strays::Extremes;

/// Holds about a byte for each dispatch, and eight for each host call.
#[derive(Default)]
pub struct Auditor {
    launches: LaunchLog,
    overlaps: Overlaps,
    extremes: Extremes,
}

const SECOND_NS: f64 = 1e9;
/// No program pauses this long, and no call takes this long by chance, without other events to show it.
const ABSURD_NS: f64 = 3600.0 * SECOND_NS;

/// A start and an end.
type StartAndEnd = (i64, i64);

/// `None` also for times so large that sums of them could overflow.
#[inline]
fn times(start_ns: Option<i64>, duration_ns: Option<i64>) -> Option<StartAndEnd> {
    let start_ns = start_ns.filter(|ns| (-(1 << 61)..1 << 62).contains(ns))?;
    Some((start_ns, start_ns + duration_ns.filter(|ns| (0..1 << 60).contains(ns))?))
}

#[inline]
fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if index >= list.len() {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

/// What is kept for each lane, by the process that it belongs to.
fn by_process<T>(run: &Run, lanes: Vec<T>) -> impl Iterator<Item = Vec<(LaneId, T)>> + use<T> {
    let mut processes: Vec<Vec<_>> = Vec::new();
    for (id, (lane, kept)) in (0..).map(LaneId).zip(run.lanes.iter().zip(lanes)) {
        slot(&mut processes, place_of_process(lane)).push((id, kept));
    }
    processes.into_iter()
}

fn place_of_process(lane: &Lane) -> usize {
    lane.process.map_or(0, |process| process.index() + 1)
}

impl Sink for Auditor {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        match batch {
            Batch::Dispatches(all) => self.add_dispatches(all),
            Batch::Spans(all) => all.iter().for_each(|span| self.add_span(span)),
            _ => {}
        }
        Ok(())
    }
}

impl Auditor {
    fn add_dispatches(&mut self, all: &[Dispatch]) {
        let mut all = Cow::Borrowed(all);
        if !all.is_sorted_by_key(|dispatch| dispatch.start_ns) {
            all.to_mut().sort_by_key(|dispatch| dispatch.start_ns);
        }
        for dispatch in all.iter() {
            let times = times(dispatch.start_ns, dispatch.duration_ns);
            self.launches.add_work(dispatch.lane, dispatch.correlation, times);
            if let Some(times) = times {
                self.overlaps.add(dispatch, times);
                self.extremes.add(dispatch.lane, times, true, false);
            }
        }
    }

    fn add_span(&mut self, span: &Span) {
        let (times, is_copy) = (times(span.start_ns, span.duration_ns), span.kind == SpanKind::Copy);
        if is_copy {
            self.launches.add_work(span.lane, span.correlation, times);
        }
        let Some(times) = times else { return };
        if span.kind == SpanKind::HostCall {
            self.launches.add_call(span, times);
        }
        self.extremes.add(span.lane, times, is_copy, span.kind == SpanKind::HostCall);
    }

    /// Gives the run its doubts, in place of any that it had. It must come before the run is summarized.
    pub fn finish(self, run: &mut Run) {
        run.diagnostics.retain(|known| !Diagnostic::OF_EVENTS.contains(&known.code.as_str()));
        run.overlong.clear();
        let processes = self.extremes.by_process(run);
        let (overlong, mut causes) = self.overlaps.judge(run, &processes);
        // Each counter pass is an execution of its own, so the gaps between dispatches tell nothing.
        if !run.replayed {
            causes.splice(..0, self.launches.judge(run));
            causes.extend(strays::judge(&processes));
        }
        run.overlong = overlong;
        run.diagnostics.extend(causes.iter().map(|cause| Diagnostic::new(None, cause)));
    }
}
