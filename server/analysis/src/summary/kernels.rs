//! Duration statistics for each kernel: whole, and by launch shape, device and process.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use profboard_model::{
    Dispatch, DispatchIndex, DurationList, KernelId, KernelSummary, KernelTotal, LaneId, LaunchId, ResourceUse,
    Resources, Run, Scope, Shape, Stats, Summary,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::statistics::{duration_stats, known_sum};

/// Every dispatch, in twelve bytes. Those of one kernel, launch and lane are a group.
#[derive(Default)]
pub(super) struct DispatchLog {
    groups: IndexSet<(KernelId, LaunchId, LaneId), FxBuildHasher>,
    kernels: Vec<KernelId>,
    /// The group and the duration of each dispatch.
    by_kernel: Vec<DurationList<u32>>,
}

/// The dispatches and totals of one kernel that fall in one scope.
#[derive(Default)]
struct Members<'a> {
    durations: Vec<i64>,
    untimed: u64,
    totals: Vec<&'a KernelTotal>,
}

impl DispatchLog {
    pub fn extend(&mut self, dispatches: &[Dispatch]) {
        self.kernels.extend(dispatches.iter().map(|dispatch| dispatch.kernel));
        for dispatch in dispatches {
            let group = self.groups.insert_full((dispatch.kernel, dispatch.launch, dispatch.lane)).0;
            if dispatch.kernel.index() >= self.by_kernel.len() {
                self.by_kernel.resize(dispatch.kernel.index() + 1, DurationList::default());
            }
            self.by_kernel[dispatch.kernel.index()].push(group as u32, dispatch.duration_ns);
        }
    }

    pub fn kernel_of(&self, dispatch: DispatchIndex) -> Option<KernelId> {
        self.kernels.get(dispatch.index()).copied()
    }

    /// The kernel, launch and duration of each dispatch.
    pub fn launches(&self) -> impl Iterator<Item = (KernelId, LaunchId, Option<i64>)> {
        self.by_kernel.iter().flat_map(DurationList::iter).map(|(group, duration)| {
            let (kernel, launch, _) = self.groups[group as usize];
            (kernel, launch, duration)
        })
    }

    pub fn summarize(&self, run: &Run) -> Summary {
        let mut totals_of = vec![Vec::new(); run.kernels.len()];
        run.kernel_totals.iter().for_each(|total| totals_of[total.kernel.index()].push(total));

        let mut summary = Summary { listed_dispatches: self.kernels.len() as u64, ..Summary::default() };
        let none = DurationList::default();
        for (kernel, totals) in totals_of.into_iter().enumerate() {
            let dispatches = self.by_kernel.get(kernel).unwrap_or(&none);
            self.summarize_kernel(run, KernelId(kernel as u32), dispatches, &totals, &mut summary);
        }
        let wholes: Vec<Stats> =
            summary.kernels.iter().filter(|row| row.scope == Scope::Whole).map(|row| row.stats).collect();
        // A run that recorded no kernels may well have launched some.
        if !wholes.is_empty() {
            summary.kernel_count = Some(wholes.len() as u64);
            summary.dispatches = known_sum(wholes.iter().map(|stats| stats.calls));
            summary.kernel_time_ns = known_sum(wholes.iter().map(|stats| stats.total_ns));
        }
        summary
    }

    fn summarize_kernel(
        &self,
        run: &Run,
        kernel: KernelId,
        dispatches: &DurationList<u32>,
        totals: &[&KernelTotal],
        summary: &mut Summary,
    ) {
        let mut calls_of_group: FxHashMap<u32, u64> = FxHashMap::default();
        dispatches.iter().for_each(|(group, _)| *calls_of_group.entry(group).or_default() += 1);
        let mut whole = None;

        // One kind of scope at a time, so that a hot kernel's durations are held once.
        for kind in 0..4 {
            let scope = |launch: LaunchId, device: Option<_>, process: Option<_>| match kind {
                0 => Some(Scope::Whole),
                1 => Some(run.launches[launch.index()].shape)
                    .filter(|shape| *shape != Shape::default())
                    .map(Scope::Shape),
                2 => device.map(Scope::Device),
                _ => process.map(Scope::Process),
            };
            let mut scopes: IndexSet<Scope, FxBuildHasher> = IndexSet::default();
            let slot_of_group: FxHashMap<u32, usize> = (calls_of_group.keys())
                .filter_map(|&group| {
                    let (_, launch, lane) = self.groups[group as usize];
                    let lane = run.lanes[lane.index()];
                    Some((group, scopes.insert_full(scope(launch, lane.device, lane.process)?).0))
                })
                .collect();
            let total_slots: Vec<_> = (totals.iter())
                .filter_map(|total| {
                    Some((scopes.insert_full(scope(total.launch, total.device, total.process)?).0, *total))
                })
                .collect();
            // Most kernels run on one device, in one process.
            let has_all = slot_of_group.len() == calls_of_group.len() && total_slots.len() == totals.len();
            if let Some(stats) = whole.filter(|_| has_all && scopes.len() == 1) {
                summary.kernels.push(KernelSummary { kernel, scope: scopes[0], stats });
                continue;
            } else if scopes.is_empty() {
                continue;
            }
            let mut members: Vec<Members> = scopes.iter().map(|_| Members::default()).collect();
            total_slots.into_iter().for_each(|(slot, total)| members[slot].totals.push(total));
            for (group, duration) in dispatches.iter() {
                match (slot_of_group.get(&group), duration) {
                    (Some(&slot), Some(duration)) => members[slot].durations.push(duration),
                    (Some(&slot), None) => members[slot].untimed += 1,
                    (None, _) => {}
                }
            }
            let sorted: BTreeMap<Scope, Members> = scopes.into_iter().zip(members).collect();
            summary.kernels.extend(sorted.into_iter().map(|(scope, members)| KernelSummary {
                kernel,
                scope,
                stats: members.stats(),
            }));
            whole = whole.or(summary.kernels.last().map(|row| row.stats));
        }

        let single = calls_of_group.iter().map(|(&group, &calls)| (self.groups[group as usize].1, Some(calls)));
        let mut uses: BTreeMap<Resources, Option<u64>> = BTreeMap::new();
        for (launch, calls) in single.chain(totals.iter().map(|total| (total.launch, total.calls))) {
            let sum = uses.entry(run.launches[launch.index()].resources).or_insert(Some(0));
            *sum = known_sum([*sum, calls]);
        }
        uses.remove(&Resources::default());
        summary.resources.extend(uses.into_iter().map(|(resources, calls)| ResourceUse { kernel, resources, calls }));
    }
}

impl Members<'_> {
    fn stats(mut self) -> Stats {
        let mut parts: Vec<Stats> = self.totals.iter().map(|total| total_stats(total)).collect();
        if !self.durations.is_empty() {
            parts.push(duration_stats(&mut self.durations));
        }
        if self.untimed > 0 {
            parts.push(Stats { calls: Some(self.untimed), ..Stats::default() });
        }
        if let [only] = parts[..] {
            return only;
        }
        let all =
            |field: fn(&Stats) -> Option<i64>| parts.iter().map(field).collect::<Option<Vec<_>>>().unwrap_or_default();
        Stats {
            calls: known_sum(parts.iter().map(|part| part.calls)),
            total_ns: known_sum(parts.iter().map(|part| part.total_ns)),
            min_ns: all(|part| part.min_ns).into_iter().min(),
            max_ns: all(|part| part.max_ns).into_iter().max(),
            ..Stats::default()
        }
    }
}

/// A total has no quantiles, unless it is of a single call.
fn total_stats(total: &KernelTotal) -> Stats {
    match (total.calls, total.total_ns) {
        (Some(1), Some(duration)) => duration_stats(&mut [duration]),
        (calls, total_ns) => Stats { calls, total_ns, min_ns: total.min_ns, max_ns: total.max_ns, ..Stats::default() },
    }
}
