//! Signs that a run's counters or device facts cannot be trusted.

use profboard_api::Diagnostic;
use profboard_model::{Cause, CounterSummary, KernelId, Run, Scope, Summary, fact};

use super::limits::IMPOSSIBLE;
use crate::diagnostics;
use crate::gpus::{Gpu, MEMORY};
use crate::metrics::MAX_CYCLE_EXCESS;
use crate::statistics::{grouped, weighted_mean};

/// In a call this long, the profiler's overhead cannot explain extra cycles.
const LONG_CALL_NS: f64 = 1e6;
/// These tick in every dispatch.
const NEVER_ZERO: [&str; 4] = ["SQ_WAVES", "SQ_BUSY_CYCLES", "GRBM_GUI_ACTIVE", "GRBM_COUNT"];
/// Fewer counters can all be zero by chance.
const MANY_COUNTERS: usize = 8;

pub(crate) fn mixed_gpus(gpus: &[Gpu]) -> Option<Diagnostic> {
    let labels: Vec<&str> = gpus.iter().map(|gpu| gpu.label.as_str()).collect();
    (gpus.len() > 1).then(|| diagnostics::several_gpus(labels.join(", ")))
}

/// The kernels whose counters did not count, and a warning about them.
pub(super) fn zero_counters(summary: &Summary, only: Option<KernelId>) -> (Vec<KernelId>, Option<Diagnostic>) {
    let rows = summary.counters.iter().filter(|row| only.is_none_or(|only| only == row.kernel));
    let kernels = grouped(rows.map(|row| (row.kernel, row)));
    let is_zero = |row: &&CounterSummary| row.sum.or(row.mean) == Some(0.0);
    let always_ticks = |row: &&CounterSummary| NEVER_ZERO.contains(&row.counter.trim_end_matches("_sum"));
    let cause = |rows: &[&CounterSummary]| match rows.iter().copied().filter(always_ticks).find(is_zero) {
        stuck if rows.iter().all(is_zero) && (stuck.is_some() || rows.len() >= MANY_COUNTERS) => {
            Some("Every counter is zero".to_owned())
        }
        stuck => stuck.map(|row| format!("{}, which every dispatch raises, is zero", row.counter)),
    };
    let (dead, causes): (Vec<KernelId>, Vec<String>) =
        kernels.iter().filter_map(|(kernel, rows)| Some((*kernel, cause(rows)?))).unzip();
    let place = (dead.len() < kernels.len()).then(|| format!(" in {} of {} kernels", dead.len(), kernels.len()));
    let warning = causes.first().map(|cause| diagnostics::zero_counters(cause, place.unwrap_or_default(), dead.len()));
    (dead, warning)
}

pub(crate) fn of_gpu(run: &Run, summary: &Summary, gpu: &Gpu, only: Option<KernelId>) -> Vec<Diagnostic> {
    let wholes = summary.kernels.iter().filter(|row| row.scope == Scope::Whole);
    let wholes = wholes.filter(|row| only.is_none_or(|only| only == row.kernel));
    let counted: Vec<_> = wholes.filter_map(|row| Some((row.stats, gpu.work.get(&row.kernel)?))).collect();
    // The time-weighted excess of cycles, over the kernels whose calls are at least this long.
    let excess = |min_call_ns: f64| {
        let parts = counted.iter().filter_map(|(stats, work)| {
            let time = stats.total_ns? as f64;
            (time / stats.calls? as f64 >= min_call_ns).then_some((work.get("overcount")?, time))
        });
        weighted_mean(parts).filter(|excess| *excess > MAX_CYCLE_EXCESS)
    };
    let mut warnings = Vec::new();
    match (excess(LONG_CALL_NS), excess(0.0)) {
        (Some(excess), _) => {
            let dies = gpu.device.facts.get(fact::DIES).copied().unwrap_or(1.0);
            warnings.push(diagnostics::wrong_dies_or_clock(excess, dies));
        }
        (None, excess) => warnings.extend(excess.map(diagnostics::excess_cycles)),
    }
    let is_said = run.diagnostics.iter().any(|diagnostic| diagnostic.is(&Cause::NoClock));
    if !counted.is_empty() && !gpu.device.facts.contains_key(fact::CLOCK_MHZ) && !is_said {
        warnings.push(diagnostics::no_clock());
    }
    let fastest = counted.iter().filter_map(|(_, work)| work.rate(MEMORY)).fold(0.0, f64::max);
    if let Some(peak) = gpu.peaks.best(MEMORY).filter(|peak| fastest >= peak.value * IMPOSSIBLE) {
        warnings.push(diagnostics::above_memory_peak(peak.origin.words(), fastest, peak.value));
    }
    if gpu.peaks.is_partition && !counted.is_empty() {
        warnings.push(diagnostics::partition());
    }
    warnings
}
