//! Duration statistics for each kernel: whole, and by launch shape, device and process.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use profboard_model::{
    Dispatch, DispatchIndex, KernelId, KernelSummary, KernelTotal, LaneId, LaunchId, ResourceUse, Resources, Run,
    Scope, Shape, Stats, Summary,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::statistics::{duration_stats, known_sum};

const UNKNOWN: u32 = u32::MAX;
/// Four seconds or more: the duration is in `long_durations`.
const LONG: u32 = u32::MAX - 1;

/// Every dispatch, in eight bytes.
#[derive(Default)]
pub(super) struct DispatchLog {
    groups: IndexSet<(KernelId, LaunchId, LaneId), FxBuildHasher>,
    group_of: Vec<u32>,
    durations: Vec<u32>,
    long_durations: FxHashMap<u32, i64>,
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
        for dispatch in dispatches {
            let index = self.group_of.len() as u32;
            self.group_of.push(self.groups.insert_full((dispatch.kernel, dispatch.launch, dispatch.lane)).0 as u32);
            self.durations.push(dispatch.duration_ns.map_or(UNKNOWN, |duration| {
                u32::try_from(duration).ok().filter(|short| *short < LONG).unwrap_or_else(|| {
                    self.long_durations.insert(index, duration);
                    LONG
                })
            }));
        }
    }

    pub fn kernel_of(&self, dispatch: DispatchIndex) -> Option<KernelId> {
        Some(self.groups[*self.group_of.get(dispatch.index())? as usize].0)
    }

    /// The kernel, launch and duration of each dispatch.
    pub fn launches(&self) -> impl Iterator<Item = (KernelId, LaunchId, Option<i64>)> {
        (0..).zip(&self.group_of).map(|(index, &group)| {
            let (kernel, launch, _) = self.groups[group as usize];
            (kernel, launch, self.duration(index))
        })
    }

    fn duration(&self, index: u32) -> Option<i64> {
        match self.durations[index as usize] {
            UNKNOWN => None,
            LONG => self.long_durations.get(&index).copied(),
            short => Some(short.into()),
        }
    }

    pub fn summarize(&self, run: &Run) -> Summary {
        let mut dispatches_of = vec![Vec::new(); run.kernels.len()];
        for (index, &group) in self.group_of.iter().enumerate() {
            dispatches_of[self.groups[group as usize].0.index()].push(index as u32);
        }
        let mut totals_of = vec![Vec::new(); run.kernels.len()];
        run.kernel_totals.iter().for_each(|total| totals_of[total.kernel.index()].push(total));

        let mut summary = Summary { listed_dispatches: self.group_of.len() as u64, ..Summary::default() };
        for (kernel, (dispatches, totals)) in dispatches_of.into_iter().zip(totals_of).enumerate() {
            self.summarize_kernel(run, KernelId(kernel as u32), &dispatches, &totals, &mut summary);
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
        dispatches: &[u32],
        totals: &[&KernelTotal],
        summary: &mut Summary,
    ) {
        let mut calls_of_group: FxHashMap<u32, u64> = FxHashMap::default();
        dispatches.iter().for_each(|&index| *calls_of_group.entry(self.group_of[index as usize]).or_default() += 1);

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
            let mut members: Vec<Members> = scopes.iter().map(|_| Members::default()).collect();
            total_slots.into_iter().for_each(|(slot, total)| members[slot].totals.push(total));
            for &index in dispatches {
                match (slot_of_group.get(&self.group_of[index as usize]), self.duration(index)) {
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
