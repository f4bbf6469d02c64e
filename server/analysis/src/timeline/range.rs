//! The dispatches that start in a range of the timeline.

use std::ops::RangeInclusive;

use profboard_api::format;
use profboard_api::timeline::{self as api, TimeRange};
use profboard_model::timeline::Timeline;
use profboard_model::{Dispatch, KernelId, KernelSummary, ProcessId, Run, Scope, Summary, map_on_threads};

use super::places::process_of;
use crate::statistics::{duration_stats, known_sum};
use crate::views;

pub struct RangeFilter {
    /// For each lane that counts, the first and the last start that do, on its own clock.
    starts_of_lane: Vec<Option<RangeInclusive<i64>>>,
}

impl RangeFilter {
    pub fn new(run: &Run, timeline: &Timeline, range: TimeRange) -> Self {
        let starts = run.lanes.iter().zip(&timeline.clock_of_lane).map(|(lane, clock)| {
            let origin_ns = timeline.clocks.get((*clock)?)?.origin_ns;
            let counts = range.process.is_none_or(|process| process_of(run, lane) == Some(ProcessId(process)));
            counts.then(|| origin_ns.saturating_add(range.from_ns)..=origin_ns.saturating_add(range.to_ns - 1))
        });
        Self { starts_of_lane: starts.collect() }
    }

    #[inline]
    pub fn keeps(&self, dispatch: &Dispatch) -> bool {
        let starts = self.starts_of_lane.get(dispatch.lane.index()).and_then(Option::as_ref);
        dispatch.duration_ns.is_some() && starts.zip(dispatch.start_ns).is_some_and(|(all, one)| all.contains(&one))
    }

    /// No dispatch outside these times, as the files give them, is kept.
    pub fn extent(&self) -> RangeInclusive<i64> {
        let starts = || self.starts_of_lane.iter().flatten();
        starts().map(|all| *all.start()).min().unwrap_or(0)..=starts().map(|all| *all.end()).max().unwrap_or(0)
    }
}

/// Gathers the kernel table of a range.
pub struct RangeDurations {
    by_kernel: Vec<Vec<i64>>,
}

impl RangeDurations {
    pub fn new(run: &Run) -> Self {
        Self { by_kernel: vec![Vec::new(); run.kernels.len()] }
    }

    #[inline]
    pub fn add(&mut self, dispatch: &Dispatch) {
        if let Some(durations) = self.by_kernel.get_mut(dispatch.kernel.index()) {
            durations.extend(dispatch.duration_ns);
        }
    }

    pub fn table(self, run: &Run, range: TimeRange) -> api::RangeKernels {
        let rows = (0..).zip(self.by_kernel).filter(|(_, durations)| !durations.is_empty());
        let rows = map_on_threads(rows, |(kernel, mut durations)| KernelSummary {
            kernel: KernelId(kernel),
            scope: Scope::Whole,
            stats: duration_stats(&mut durations),
        });
        let dispatches = format::counted(rows.iter().filter_map(|row| row.stats.calls).sum(), "dispatch");
        let kernel_time_ns = known_sum(rows.iter().map(|row| row.stats.total_ns));
        let kernels = views::kernels(run, &Summary { kernels: rows, kernel_time_ns, ..Summary::default() });
        let process = range.process.and_then(|process| run.processes.get(process as usize));
        let whose = process.filter(|_| run.processes.len() > 1).map(|one| format!(" on {}", views::process_label(one)));
        let whose = whose.unwrap_or_default();
        let headline = match kernels.first() {
            None => format!("No kernel started{whose} in this range."),
            Some(top) => format!(
                "{dispatches} started{whose} in this range and took {}; {} of that is in {}.",
                format::nanoseconds(kernel_time_ns),
                format::or_unknown(top.share, format::percent),
                format::quoted(&top.short_name)
            ),
        };
        api::RangeKernels { headline, kernels }
    }
}
