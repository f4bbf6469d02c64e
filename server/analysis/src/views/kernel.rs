//! One kernel in depth.

use std::cmp::Reverse;

use itertools::Itertools;
use profboard_api::timeline::TimeRange;
use profboard_api::{self as api, format};
use profboard_model::timeline::Timeline;
use profboard_model::{Calls, CounterColumn, Dispatch, DispatchIndex, KernelId, Run, Shape, Stats, Summary};
use rustc_hash::FxHashMap;

use crate::{distribution, names};

const DEFAULT_PAGE: u64 = 100;

pub fn find_kernel(run: &Run, key: &str) -> Option<KernelId> {
    kernel_ids(run).get(key).copied()
}

/// Kernels by the keys that links and comparisons use.
pub(crate) fn kernel_ids(run: &Run) -> &FxHashMap<String, KernelId> {
    let keyed =
        || run.kernels.iter().enumerate().rev().map(|(at, kernel)| (names::key(&kernel.name), KernelId(at as u32)));
    run.kernels.memo().by_key.get_or_init(|| keyed().collect())
}

/// Such as `grid 1024×64, workgroup 256`.
pub fn shape_label(shape: &Shape) -> String {
    let size = |sizes| format::or_unknown(sizes, format::dimensions);
    format!("grid {}, workgroup {}", size(shape.grid), size(shape.workgroup))
}

fn api_shape(shape: &Shape) -> api::Shape {
    api::Shape { grid: shape.grid, workgroup: shape.workgroup, workgroups: shape.workgroups() }
}

/// Largest total first.
pub fn shapes(summary: &Summary, kernel: KernelId) -> Vec<api::Breakdown> {
    let rows = summary.by_shape.of(kernel).into_iter().sorted_by_key(|(_, stats)| Reverse(stats.total_ns));
    let row =
        |(shape, stats)| api::Breakdown { shape: Some(api_shape(&shape)), ..breakdown(shape_label(&shape), &stats) };
    rows.map(row).collect()
}

fn breakdown(label: String, stats: &Stats) -> api::Breakdown {
    api::Breakdown { label, shape: None, durations: super::durations(stats) }
}

/// `None` for a kernel that never ran. `shapes` is a page of its [`shapes`].
pub fn kernel_detail(
    run: &Run,
    summary: &Summary,
    id: KernelId,
    calls: &Calls,
    shapes: api::Page<api::Breakdown>,
) -> Option<api::KernelDetail> {
    let kernel = super::kernel(run, summary, id)?;
    let devices =
        summary.by_device.of(id).into_iter().map(|(device, stats)| breakdown(super::device_label(run, device), &stats));
    let processes = summary.by_process.of(id).into_iter();
    let ranks =
        processes.map(|(process, stats)| breakdown(super::process_label(&run.processes[process.index()]), &stats));
    let resources = summary.resources_of(id).map(|used| api::ResourceUse {
        calls: used.calls,
        vgprs: used.resources.vgprs,
        accum_vgprs: used.resources.accum_vgprs,
        sgprs: used.resources.sgprs,
        lds_bytes: used.resources.lds_bytes,
        scratch_bytes: used.resources.scratch_bytes,
    });
    let counters = summary.counters.iter().filter(|row| row.kernel == id).map(|row| super::counter_total(run, row));
    let known: Vec<i64> = calls.iter().filter_map(|(_, duration)| duration).collect();
    Some(api::KernelDetail {
        headline: headline(&kernel, shapes.total),
        kernel,
        shapes: shapes.items,
        total_shapes: shapes.total,
        devices: devices.collect(),
        ranks: ranks.collect(),
        resources: resources.collect(),
        counters: counters.collect(),
        listed_dispatches: calls.len() as u64,
        has_pc_samples: run.pc_samples.iter().any(|(instruction, _)| instruction.kernel == id),
        histogram: distribution::histograms(&[&known]).concat(),
        sequence: distribution::sequence(calls.iter().map(|(_, duration)| duration.map(|ns| ns as f64))),
    })
}

fn headline(kernel: &api::Kernel, shapes: u64) -> String {
    let times = &kernel.durations;
    let calls = times.calls.map_or_else(|| "Its calls".to_owned(), |calls| format::counted(calls, "dispatch"));
    let Some(total) = times.total_ns else { return format!("{calls}, of a duration that the files do not give.") };
    let share =
        kernel.share.map(|share| format!(", {} of the run's kernel time", format::percent(share))).unwrap_or_default();
    let each = match (times.calls, times.median_ns, times.mean_ns) {
        (Some(1), ..) | (_, None, None) => String::new(),
        (_, Some(median), _) if shapes > 1 => {
            format!("; the median over {shapes} launch shapes is {}", format::duration(median as f64))
        }
        (_, Some(median), _) => format!("; the median is {}", format::duration(median as f64)),
        (_, None, Some(mean)) => format!("; the mean is {}", format::duration(mean as f64)),
    };
    format!("{calls} took {}{share}{each}.", format::duration(total as f64))
}

/// The positions of the calls on a page. Calls of equal duration keep their order, and unknown ones come last.
fn positions(calls: &Calls, query: &api::DispatchQuery) -> Vec<usize> {
    let offset = usize::try_from(query.offset.unwrap_or(0)).unwrap_or(usize::MAX);
    let limit = usize::try_from(query.limit.unwrap_or(DEFAULT_PAGE)).unwrap_or(usize::MAX);
    let end = offset.saturating_add(limit).min(calls.len());
    let sign = match query.sort {
        api::DispatchOrder::First => return (offset..end).collect(),
        api::DispatchOrder::Slowest => -1,
        api::DispatchOrder::Fastest => 1,
    };
    let ranked = calls.iter().map(|(_, duration)| duration.map_or(i64::MAX, |ns| sign * ns)).zip(0..);
    ranked.k_smallest(end).skip(offset).map(|(_, position)| position).collect()
}

/// `read` gives the whole of the few dispatches that are shown.
pub fn dispatch_page<E>(
    run: &Run,
    calls: &Calls,
    timeline: Option<&Timeline>,
    query: &api::DispatchQuery,
    read: impl FnOnce(&[DispatchIndex]) -> Result<Vec<Dispatch>, E>,
) -> Result<api::Page<api::Dispatch>, E> {
    let positions = positions(calls, query);
    let indices: Vec<DispatchIndex> = positions.iter().filter_map(|&at| Some(calls.item(at)?.0)).collect();
    let items = positions.into_iter().zip(read(&indices)?).map(|(at, dispatch)| {
        let lane = run.lanes[dispatch.lane.index()];
        let range = || {
            let timeline = timeline?;
            let clock = timeline.clocks.get((*timeline.clock_of_lane.get(dispatch.lane.index())?)?)?;
            let from_ns =
                dispatch.start_ns?.checked_sub(clock.origin_ns).filter(|ns| (0..=timeline.end_ns).contains(ns))?;
            Some(TimeRange { from_ns, to_ns: from_ns.checked_add(dispatch.duration_ns?.max(1))?, process: None })
        };
        api::Dispatch {
            range: range(),
            number: at as u64 + 1,
            source_id: dispatch.source_id,
            start_ns: dispatch.start_ns.filter(|_| !run.replayed),
            duration_ns: dispatch.duration_ns,
            shape: api_shape(&run.launch(dispatch.launch).shape),
            device: lane.device.map(|device| super::device_label(run, device)),
            queue: lane.queue,
            rank: lane.process.and_then(|process| run.processes[process.index()].rank),
        }
    });
    Ok(api::Page { items: items.collect(), total: calls.len() as u64 })
}

/// A counter over a kernel's dispatches.
pub fn counter_sequence(run: &Run, dispatches: &[DispatchIndex], columns: &[CounterColumn]) -> Vec<api::Bucket> {
    distribution::sequence(counter_values(run, dispatches, columns).into_iter())
}

/// A counter's value for each of the dispatches. `columns` are those of its instances, combined as in the summary.
pub fn counter_values(run: &Run, dispatches: &[DispatchIndex], columns: &[CounterColumn]) -> Vec<Option<f64>> {
    let counter = |column: &CounterColumn| &run.counters[column.counter.index()];
    let has_whole = columns.iter().any(|column| counter(column).instance.is_none());
    let mut sums: FxHashMap<DispatchIndex, (f64, u32)> =
        dispatches.iter().map(|&dispatch| (dispatch, (0.0, 0))).collect();
    for column in columns.iter().filter(|column| !has_whole || counter(column).instance.is_none()) {
        for (dispatch, value) in column.dispatches.iter().zip(&column.values) {
            if let Some((sum, instances)) = sums.get_mut(dispatch) {
                (*sum, *instances) = (*sum + value, *instances + 1);
            }
        }
    }
    let additive = columns.iter().all(|column| counter(column).additive);
    let value = |dispatch| match sums[dispatch] {
        (_, 0) => None,
        (sum, instances) => Some(if additive { sum } else { sum / f64::from(instances) }),
    };
    dispatches.iter().map(value).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::statistics::seeded())]

        #[test]
        fn a_page_is_that_of_a_stable_sort(
            durations in prop::collection::vec(prop::option::of(0_i64..9), 0..40),
            offset in 0_usize..45,
            limit in 0_usize..20,
        ) {
            let calls: Calls = durations.iter().map(|&duration| (Default::default(), duration)).collect();
            let [first, mut slowest, mut fastest] = [(); 3].map(|()| Vec::from_iter(0..durations.len()));
            slowest.sort_by_key(|&at| Reverse(durations[at]));
            fastest.sort_by_key(|&at| durations[at].unwrap_or(i64::MAX));
            let sorts = [api::DispatchOrder::First, api::DispatchOrder::Slowest, api::DispatchOrder::Fastest];
            for (sort, order) in sorts.into_iter().zip([first, slowest, fastest]) {
                let query = api::DispatchQuery { sort, limit: Some(limit as u64), offset: Some(offset as u64) };
                prop_assert_eq!(positions(&calls, &query), Vec::from_iter(order.into_iter().skip(offset).take(limit)));
            }
        }
    }
}
