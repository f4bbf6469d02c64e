//! A run and its summary as the API's rows. Pages, the terminal and reports all start from these.

mod kernel;

use std::cmp::Reverse;

use itertools::Itertools;
pub(crate) use kernel::kernel_ids;
pub use kernel::{counter_sequence, counter_values, dispatch_page, find_kernel, kernel_detail, shape_label, shapes};
use profboard_api as api;
use profboard_model::elapsed::{Elapsed, MainSteps};
use profboard_model::{
    CounterSummary, Device, DeviceId, KernelId, KernelSummary, Process, Region, Run, SpanKind, Stats, Summary,
};

use crate::names;
use crate::statistics::{grouped, merged, share};

pub fn measure(measure: &profboard_model::RunMeasure) -> api::RunMeasure {
    let profboard_model::RunMeasure { name, unit, value, is_higher_better } = measure.clone();
    api::RunMeasure { name, value, unit, is_higher_better }
}

pub fn typical_step(MainSteps { phase, steps, median_ns }: MainSteps) -> api::TypicalStep {
    api::TypicalStep { name: phase.name().to_owned(), steps, median_ns }
}

/// The run with the figures of this summary, which may be of a selection.
pub fn with_totals(run: api::Run, summary: &Summary) -> api::Run {
    api::Run {
        dispatches: summary.dispatches,
        kernels: summary.kernel_count,
        kernel_time_ns: summary.kernel_time_ns,
        elapsed_ns: summary.elapsed.as_ref().map(|elapsed| elapsed.whole.ns),
        step: summary.elapsed.as_ref().and_then(Elapsed::main_steps).map(typical_step),
        ..run
    }
}

/// The base architecture ids of these GPUs, each once.
pub fn architectures(devices: &[Device]) -> Vec<String> {
    devices.iter().filter_map(|device| Some(device.arch.as_ref()?.base().to_owned())).sorted().dedup().collect()
}

/// The models of these GPUs, each once.
pub fn products(devices: &[Device]) -> Vec<String> {
    devices.iter().filter_map(|device| device.product.clone()).sorted().dedup().collect()
}

pub fn device_label(run: &Run, id: DeviceId) -> String {
    let Some(device) = run.devices.get(id.index()) else { return "GPU".to_owned() };
    let name = device.number.map_or_else(|| "GPU".to_owned(), |number| format!("GPU {number}"));
    match (device.rank, &device.host) {
        (Some(rank), _) => format!("{name} of rank {rank}"),
        (_, Some(host)) if run.devices.iter().any(|other| other.host != device.host) => format!("{name} on {host}"),
        _ => name,
    }
}

pub fn process_label(process: &Process) -> String {
    match (process.rank, process.pid, &process.host) {
        (Some(rank), ..) => format!("Rank {rank}"),
        (None, Some(pid), Some(host)) => format!("Process {pid} on {host}"),
        (None, Some(pid), None) => format!("Process {pid}"),
        (None, None, _) => "Process".to_owned(),
    }
}

pub fn durations(stats: &Stats) -> api::Durations {
    let Stats { calls, total_ns, min_ns, median_ns, p95_ns, max_ns, .. } = *stats;
    let mean_ns = total_ns
        .zip(calls.filter(|calls| *calls > 0))
        .map(|(total, calls)| (total as f64 / calls as f64).round() as i64);
    api::Durations { calls, total_ns, mean_ns, min_ns, median_ns, p95_ns, max_ns }
}

/// Largest total first, and of equals the first to be named.
fn by_size(row: &KernelSummary) -> impl Ord + use<> {
    (Reverse((row.stats.total_ns, row.stats.calls)), row.kernel)
}

/// Every kernel, largest total first.
pub fn kernels(run: &Run, summary: &Summary) -> Vec<api::Kernel> {
    let is_mixed = has_several_models(run);
    summary
        .kernels
        .iter()
        .sorted_unstable_by_key(|row| by_size(row))
        .map(|row| kernel_row(run, summary, row, is_mixed))
        .collect()
}

/// One of [`kernels`]. `None` for a kernel that never ran.
pub fn kernel(run: &Run, summary: &Summary, id: KernelId) -> Option<api::Kernel> {
    Some(kernel_row(run, summary, summary.of_kernel(id)?, has_several_models(run)))
}

pub fn largest_kernel(run: &Run, summary: &Summary) -> Option<api::Kernel> {
    kernel(run, summary, summary.kernels.iter().min_by_key(|row| by_size(row))?.kernel)
}

fn kernel_row(run: &Run, summary: &Summary, row: &KernelSummary, is_mixed: bool) -> api::Kernel {
    let (kernel, Stats { calls, total_ns, .. }) = (&run.kernels[row.kernel.index()], row.stats);
    let models = if is_mixed { by_model(run, summary, row.kernel) } else { Vec::new() };
    api::Kernel {
        key: names::key(&kernel.name),
        name: kernel.name.clone(),
        short_name: names::of_run(run)[row.kernel.index()].clone(),
        source_names: kernel.source_names.clone(),
        share: share(total_ns, summary.kernel_time_ns),
        durations: match models.len() {
            0 | 1 => durations(&row.stats),
            _ => api::Durations { calls, total_ns, ..api::Durations::default() },
        },
        by_model: models,
    }
}

fn model(device: &Device) -> (Option<&str>, Option<&str>) {
    (device.arch.as_ref().map(|arch| arch.base()), device.product.as_deref())
}

fn has_several_models(run: &Run) -> bool {
    !run.devices.iter().map(model).all_equal()
}

fn by_model(run: &Run, summary: &Summary, kernel: KernelId) -> Vec<api::ModelDurations> {
    let parts =
        summary.by_device.of(kernel).into_iter().map(|(device, stats)| (model(&run.devices[device.index()]), stats));
    let models = grouped(parts).into_iter().map(|((arch, product), parts)| api::ModelDurations {
        arch: arch.map(str::to_owned),
        product: product.map(str::to_owned),
        durations: durations(&merged(&parts)),
    });
    models.collect()
}

pub fn counters(run: &Run, summary: &Summary) -> Vec<api::CounterTotal> {
    summary.counters.iter().map(|row| counter_total(run, row)).collect()
}

fn counter_total(run: &Run, row: &CounterSummary) -> api::CounterTotal {
    let kernel = &run.kernels[row.kernel.index()].name;
    api::CounterTotal {
        kernel: kernel.clone(),
        kernel_key: names::key(kernel),
        counter: row.counter.clone(),
        unit: row.unit.clone(),
        dispatches: row.dispatches,
        sum: row.sum,
        mean: row.mean,
    }
}

pub fn copies(summary: &Summary) -> Vec<api::CopyTotal> {
    let copies = summary.spans_of(SpanKind::Copy).map(|span| api::CopyTotal {
        direction: span.label,
        calls: span.calls,
        bytes: span.bytes,
        total_ns: span.total_ns,
        bytes_per_second: share(span.bytes, span.total_ns).map(|bytes_per_ns| bytes_per_ns * 1e9),
    });
    copies.collect()
}

/// All host calls, or all marked ranges, largest total first.
pub fn call_totals(summary: &Summary, kind: SpanKind) -> Vec<api::CallTotal> {
    let totals = summary.spans_of(kind).map(|span| api::CallTotal {
        name: span.label,
        calls: span.calls,
        total_ns: span.total_ns,
    });
    totals.sorted_by_key(|total| Reverse(total.total_ns)).collect()
}

/// The places of the run's regions, parents before their children.
pub fn region_order(run: &Run) -> Vec<usize> {
    let sites = (0..run.regions.len())
        .into_group_map_by(|&at| &run.regions[at].path)
        .into_iter()
        .sorted_by_key(|(path, _)| *path);
    sites.flat_map(|(_, ranks)| ranks.into_iter().sorted_by_key(|&at| run.regions[at].rank)).collect()
}

pub fn region(region: &Region) -> api::Region {
    api::Region {
        path: region.path.names().into_iter().map(str::to_owned).collect(),
        rank: region.rank,
        values: region.values.clone().into(),
        host_inclusive_ns: region.host.inclusive_ns,
        host_exclusive_ns: region.host.exclusive_ns,
        gpu_inclusive_ns: region.gpu.inclusive_ns,
        gpu_exclusive_ns: region.gpu.exclusive_ns,
        visits: region.visits,
    }
}
