//! Why one GPU beats another: what its hardware offers, and what its software reaches of that.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use profboard_api::format::{duration, percent, quoted, speedup};
use profboard_api::{ComparedRow, EfficiencyRow, GapRow, GpuGap, WorkSource};

use super::Assessment;
use super::demand::Demand;
use crate::gpus::MIN_CALL_NS;
use crate::names;

const MAX_PARTS: usize = 30;
/// Of the kernel time. Less is not worth a fix.
const MIN_RECOVERABLE: f64 = 0.02;
/// From here on, savings look too small for the shares of peak unless the reason is given.
const NOTABLE_SHORT_SHARE: f64 = 0.2;

/// What tells one piece of work from another, on any GPU.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    name: &'a str,
    shapes: Option<String>,
    amounts: Option<[Option<u64>; 2]>,
}

/// Vendors' operators for the larger kinds of work have different names and arguments, so those go by their kind.
fn identity(row: &EfficiencyRow) -> Identity<'_> {
    let amounts = Some([row.flops_per_call, row.bytes_per_call].map(|amount| amount.map(f64::to_bits)));
    let (name, shapes) = match (row.source, row.kind.as_str()) {
        (WorkSource::Counters, _) => {
            return Identity { name: names::without_parameters(&row.operator), shapes: None, amounts: None };
        }
        (WorkSource::Operator, "elementwise" | "reduction" | "other") => (&*row.operator, Some(row.problem())),
        (WorkSource::Benchmark, _) => (&*row.operator, None),
        (_, kind @ "convolution") => (kind, row.inputs.clone()),
        (_, kind) => (kind, row.gemm.as_ref().map(|gemm| format!("{} {} {}", gemm.m, gemm.n, gemm.k))),
    };
    Identity { name, shapes, amounts }
}

/// One piece of work on one side, for one run or step: the mean over repeats.
struct Done<'a> {
    row: &'a EfficiencyRow,
    demand: &'a Demand,
    calls: f64,
    ns: f64,
    floor_ns: f64,
}

/// A run's work, and the number of steps that it is of, where that is how the sides compare.
pub type AssessedRun<'a> = (&'a Assessment, Option<u64>);

/// What one run counts for, in the mean run or step of its side.
fn weight(side: &[AssessedRun], steps: Option<u64>) -> f64 {
    1.0 / (side.len() as f64 * steps.unwrap_or(1).max(1) as f64)
}

fn pooled<'a>(side: &[AssessedRun<'a>]) -> IndexMap<Identity<'a>, Done<'a>> {
    let mut all = IndexMap::new();
    for &(run, steps) in side {
        for (row, (demand, _)) in run.rows.iter().zip(&run.bases).filter(|(row, _)| !row.is_doubtful) {
            let (Some(reached), weight) = (row.share_of_peak, weight(side, steps)) else { continue };
            let done = all.entry(identity(row)).or_insert(Done { row, demand, calls: 0.0, ns: 0.0, floor_ns: 0.0 });
            done.calls += weight * row.calls as f64;
            done.ns += weight * row.total_ns as f64;
            done.floor_ns += weight * reached * row.total_ns as f64;
        }
    }
    all
}

/// Times and floors on the GPU and on its reference, for the GPU's calls.
#[derive(Clone, Copy, Default)]
struct GapSums {
    ns: [f64; 2],
    floor_ns: [f64; 2],
    recoverable_ns: f64,
    /// The GPU's time in calls that are too short to have headroom.
    short_ns: f64,
}

impl GapSums {
    fn plus(self, other: Self) -> Self {
        let pair = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let (recoverable_ns, short_ns) = (self.recoverable_ns + other.recoverable_ns, self.short_ns + other.short_ns);
        Self { ns: pair(self.ns, other.ns), floor_ns: pair(self.floor_ns, other.floor_ns), recoverable_ns, short_ns }
    }

    fn row(self, name: &str, problem: String) -> GapRow {
        let Self { ns, floor_ns, recoverable_ns, .. } = self;
        let share_of_peak = [floor_ns[0] / ns[0], floor_ns[1] / ns[1]];
        GapRow {
            name: name.to_owned(),
            problem,
            total_ns: ns.map(|ns| ns.round() as i64),
            share_of_peak,
            speedup: ns[1] / ns[0],
            hardware: floor_ns[1] / floor_ns[0],
            software: share_of_peak[0] / share_of_peak[1],
            recoverable_ns: recoverable_ns.round() as i64,
        }
    }
}

/// Of the baseline and the candidate, each with its repeats. Empty unless they share work whose floor is known.
pub fn gaps(sides: [&[AssessedRun]; 2]) -> Vec<GpuGap> {
    let done = sides.map(pooled);
    let mut gaps = Vec::from_iter([1, 0].into_iter().filter_map(|side| gap(sides, &done, side)));
    gaps.sort_by(|a, b| b.recoverable_share.unwrap_or(0.0).total_cmp(&a.recoverable_share.unwrap_or(0.0)));
    gaps.truncate(1 + usize::from(gaps.get(1).is_some_and(|gap| gap.recoverable_share >= Some(MIN_RECOVERABLE))));
    gaps
}

fn gap(sides: [&[AssessedRun]; 2], done: &[IndexMap<Identity, Done>; 2], side: usize) -> Option<GpuGap> {
    let [(gpu, peaks), (reference, other_peaks)] =
        [sides[side].first()?.0.gpu.as_ref()?, sides[1 - side].first()?.0.gpu.as_ref()?];
    let sums = |own: &Done, other: &Done| {
        let mut floor_ns = [own.floor_ns, other.floor_ns / other.calls * own.calls];
        // Counters count what each GPU did, so the baseline's count stands for the work.
        if own.row.source == WorkSource::Counters {
            let base = if side == 0 { own } else { other };
            let floor = |peaks| Some(base.demand.floor(peaks)?.ns / base.row.calls as f64 * own.calls);
            floor_ns = [floor(peaks)?, floor(other_peaks)?];
        }
        let ns = [own.ns, other.ns / other.calls * own.calls];
        let at_parity_ns = (floor_ns[0] * ns[1] / floor_ns[1]).max(floor_ns[0]);
        // No peak shortens a launch.
        let least_ns = (MIN_CALL_NS as f64 * own.calls).min(ns[1]);
        let is_long = own.ns >= MIN_CALL_NS as f64 * own.calls;
        let recoverable_ns = if is_long { (ns[0] - at_parity_ns.max(least_ns)).max(0.0) } else { 0.0 };
        let short_ns = if is_long { 0.0 } else { own.ns };
        floor_ns.iter().all(|ns| *ns > 0.0).then_some(GapSums { ns, floor_ns, recoverable_ns, short_ns })
    };
    let shared =
        done[side].iter().filter_map(|(identity, own)| Some((own.row, sums(own, done[1 - side].get(identity)?)?)));
    let shared =
        shared.sorted_by_key(|(_, sums)| Reverse((sums.recoverable_ns as i64, sums.ns[0] as i64))).collect_vec();
    let all = shared.iter().map(|(_, sums)| *sums).reduce(GapSums::plus)?;
    let (short_share, all) = (all.short_ns / all.ns[0], all.row("", String::new()));
    // Work of no kind is named by itself.
    let mut kinds = IndexMap::<(&str, bool), GapSums>::new();
    for (row, sums) in &shared {
        let is_named =
            row.kind == "other" && (kinds.len() < MAX_PARTS || kinds.contains_key(&(&*row.short_name, true)));
        let known = kinds.entry((if is_named { &row.short_name } else { &row.kind }, is_named)).or_default();
        *known = known.plus(*sums);
    }
    let kinds = kinds.into_iter().map(|((name, is_named), sums)| (sums.row(name, String::new()), is_named));
    let kinds = kinds.sorted_by_key(|(row, _)| Reverse((row.recoverable_ns, row.total_ns[0]))).collect_vec();

    let kernel_ns =
        sides[side].iter().map(|(run, steps)| Some(run.kernel_time_ns? as f64 * weight(sides[side], *steps)));
    let (kernel_ns, is_per_step) = (kernel_ns.sum::<Option<f64>>(), sides[side][0].1.is_some());
    let is_of_kernels = shared.iter().all(|(row, _)| row.source != WorkSource::Benchmark);
    let (whole_ns, whole) =
        kernel_ns.filter(|ns| *ns > 0.0 && is_of_kernels).map_or((all.total_ns[0] as f64, "that work's time"), |ns| {
            (ns, if is_per_step { "a step's kernel time" } else { "its kernel time" })
        });
    let recoverable_share = all.recoverable_ns as f64 / whole_ns;
    let covered = if is_of_kernels {
        format!(" ({} of {whole})", percent((all.total_ns[0] as f64 / whole_ns).min(1.0)))
    } else {
        String::new()
    };
    let short = if short_share >= NOTABLE_SHORT_SHARE {
        let (limit, share) = (duration(MIN_CALL_NS as f64), percent(short_share));
        format!(" Calls under {limit} take {share} of it; they are mostly launch time, so no saving is counted there.")
    } else {
        String::new()
    };
    Some(GpuGap {
        headline: match recoverable_share >= MIN_RECOVERABLE {
            true => headline(gpu, reference, &kinds, &format!("{} of {whole}", percent(recoverable_share))),
            false => format!("{gpu} has little to gain from reaching as much of its peaks as {reference} does."),
        },
        explanation: format!(
            "In the work that both did{covered}, {gpu} against {reference} is {}. By its peaks alone it would be {}; it reaches {} of them, against {}.{short}",
            speedup(all.speedup),
            speedup(all.hardware),
            percent(all.share_of_peak[0]),
            percent(all.share_of_peak[1]),
        ),
        gpu: gpu.clone(),
        side: side as u32,
        reference: reference.clone(),
        is_per_step,
        recoverable_ns: all.recoverable_ns,
        recoverable_share: Some(recoverable_share),
        kinds: kinds.into_iter().map(|(row, _)| row).collect(),
        parts: shared.iter().take(MAX_PARTS).map(|(row, sums)| sums.row(&row.short_name, row.problem())).collect(),
    })
}

/// Each row says whether its name is from the program's code.
fn headline(gpu: &str, reference: &str, kinds: &[(GapRow, bool)], share: &str) -> String {
    let name = |(row, is_code): &(GapRow, bool)| if *is_code { quoted(&row.name) } else { row.name.clone() };
    let saving = |kind: &(GapRow, bool)| format!("{} in {}", duration(kind.0.recoverable_ns as f64), name(kind));
    let rest_ns: f64 = kinds.iter().skip(2).map(|(row, _)| row.recoverable_ns as f64).sum();
    let mut savings = Vec::from_iter(kinds.iter().take(2).filter(|(row, _)| row.recoverable_ns > 0).map(saving));
    savings.extend((rest_ns > 0.0).then(|| format!("{} elsewhere", duration(rest_ns))));
    let last = savings.pop().unwrap_or_default();
    let savings = if savings.is_empty() { last } else { format!("{} and {last}", savings.join(", ")) };
    let [own, other] = kinds[0].0.share_of_peak.map(percent);
    format!(
        "On {gpu}, fix {} first: it reaches {own} of peak, against {other} on {reference}. With the same \
         efficiency it would save {savings}: {share}.",
        name(&kinds[0])
    )
}

/// Between two GPUs, what the one with more to gain loses most comes first, and not what it already does faster.
pub fn rank_by_loss<Row>(rows: &mut [Row], gap: &GpuGap, compared: impl Fn(&Row) -> &ComparedRow) {
    let sign = if gap.side == 0 { -1 } else { 1 };
    rows.sort_by_key(|row| Reverse(compared(row).change.change_ns.map(|ns| ns.saturating_mul(sign))));
}
