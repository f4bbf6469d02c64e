//! Finds the counters that cannot be trusted, in any format: those that some dispatches lack, and those that did not
//! count. `docs/diagnostics.md` gives the rules.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use profboard_model::{Cause, Diagnostic, KernelId, LaunchId, Run};

use super::counters::{CounterSums, RecordedCounter};
use crate::metrics::Family;
use crate::names;

/// These tick in every dispatch.
const NEVER_ZERO: [&str; 13] = [
    "SQ_WAVES",
    "Wavefronts",
    "SQ_INSTS",
    "SQ_BUSY_CYCLES",
    "SQ_BUSY_CU_CYCLES",
    "SQ_WAVE_CYCLES",
    "GRBM_GUI_ACTIVE",
    "GRBM_COUNT",
    "sm__inst_executed.sum",
    "smsp__inst_executed.sum",
    "sm__cycles_elapsed.avg",
    "sm__cycles_elapsed.max",
    "gpc__cycles_elapsed.max",
];
const VECTOR: [&str; 4] = ["SQ_INSTS_VALU", "SQ_ACTIVE_INST_VALU", "VALUInsts", "VALUBusy"];
const SCALAR: [&str; 4] = ["SQ_INSTS_SALU", "SQ_ACTIVE_INST_SCA", "SALUInsts", "SALUBusy"];
/// Their addresses and data come from vector instructions.
const VECTOR_MEMORY: [&str; 5] =
    ["SQ_INSTS_VMEM", "SQ_INSTS_VMEM_RD", "SQ_INSTS_VMEM_WR", "SQ_INSTS_FLAT", "SQ_INSTS_LDS"];
/// Each list adds up to the lookups in L2, from which even a kernel's code comes.
const LOOKUPS: [&[&str]; 5] =
    [&["TCC_HIT", "TCC_MISS"], &["TCC_REQ"], &["GL2C_HIT", "GL2C_MISS"], &["GL2C_REQ"], &["lts__t_sectors.sum"]];
/// Each list adds up to traffic that one kernel can do without, but hardly all of a program's.
const TRAFFIC: [&[&str]; 8] = [
    &["FETCH_SIZE"],
    &["FetchSize"],
    &["TCP_REQ"],
    &["GL2C_EA_RDREQ_32B", "GL2C_EA_RDREQ_64B", "GL2C_EA_RDREQ_128B"],
    &["TCC_EA_RDREQ"],
    &["TCC_EA0_RDREQ"],
    &["TCC_EA0_RDREQ_DRAM_32B"],
    &["GC_EA_SE_SARB_DRAM_RD_SIZE_REQ"],
];
/// Writes, and reads by other ways. Where one of these counts, the hardware did.
const OTHER_TRAFFIC: [&str; 9] = [
    "WRITE_SIZE",
    "WriteSize",
    "GL2C_MC_WRREQ",
    "TCC_EA_WRREQ",
    "TCC_EA0_WRREQ",
    "TCC_EA0_WRREQ_WRITE_DRAM_32B",
    "GC_EA_SE_SARB_DRAM_WR_SIZE_REQ",
    "TCC_EA0_RDREQ",
    "TCC_EA1_RDREQ",
];
/// A dispatch with this many lookups in L2 uses all its channels.
const MANY_LOOKUPS: f64 = 10_000.0;

/// A kernel with an empty body gets no more vector registers than this, and seldom runs longer.
const EMPTY_VGPRS: u32 = 8;
const EMPTY_NS: f64 = 20_000.0;
const EMPTY_WORDS: [&str; 5] = ["empty", "null", "noop", "nop", "dummy"];
const NAMED_COUNTERS: usize = 3;

/// The codes that are decided here, and those that earlier versions gave in their place.
const CODES: [&str; 6] = [
    "zero_counters",
    "only_zero_counters",
    "partial_counters",
    "uncounted_kernels",
    "zero_radeon_counters",
    "uneven_counters",
];

#[derive(Default)]
struct CountedKernel<'run> {
    name: &'run str,
    /// Those that are listed singly.
    dispatches: u64,
    longest_ns: f64,
    vgprs: Option<u32>,
    /// By name, without `_sum`.
    counters: BTreeMap<&'run str, RecordedCounter<'run>>,
}

pub(super) fn settle(
    run: &mut Run,
    sums: &CounterSums,
    launches: impl Iterator<Item = (KernelId, LaunchId, Option<i64>)>,
) {
    let kernels = counted_kernels(run, sums, launches);
    let (false_zeros, zeros) = false_zeros(run, &kernels);
    let gaps = sums.has_single_values().then(|| gaps(run, &kernels)).flatten();
    run.false_zeros = false_zeros;
    run.diagnostics.retain(|diagnostic| !CODES.contains(&diagnostic.code.as_str()));
    run.diagnostics.extend(zeros.iter().chain(&gaps).map(|cause| Diagnostic::new(None, cause)));
}

fn counted_kernels<'run>(
    run: &'run Run,
    sums: &CounterSums,
    launches: impl Iterator<Item = (KernelId, LaunchId, Option<i64>)>,
) -> Vec<CountedKernel<'run>> {
    let mut kernels =
        Vec::from_iter(run.kernels.iter().map(|kernel| CountedKernel { name: &kernel.name, ..Default::default() }));
    let single = launches.map(|(kernel, launch, ns)| (kernel, launch, ns.map(|ns| ns as f64), 1));
    let totals = run.kernel_totals.iter().map(|total| {
        (total.kernel, total.launch, total.total_ns.zip(total.calls).map(|(ns, calls)| ns as f64 / calls as f64), 0)
    });
    for (kernel, launch, ns, listed) in single.chain(totals) {
        let own = &mut kernels[kernel.index()];
        own.dispatches += listed;
        own.longest_ns = own.longest_ns.max(ns.unwrap_or(0.0));
        own.vgprs = own.vgprs.max(run.launch(launch).resources.vgprs);
    }
    for ((kernel, name), recorded) in sums.recorded(run) {
        kernels[kernel as usize].counters.insert(name.trim_end_matches("_sum"), recorded);
    }
    kernels
}

fn gaps(run: &Run, kernels: &[CountedKernel]) -> Option<Cause> {
    // GPUs of different kinds have different counters, and Nsight Compute leaves out those that do not apply.
    let may_differ = !run.devices.iter().map(|device| &device.arch).all_equal()
        || !run.counters.iter().any(|it| block(&it.name).is_some());
    let counted = |kernel: &CountedKernel| {
        // A ratio has no value where it would divide by zero.
        let counts =
            kernel.counters.values().filter(|own| own.counter.additive && !may_differ).filter_map(|own| own.dispatches);
        let most = kernel.counters.values().filter_map(|own| own.dispatches).max();
        counts.min().or(most).unwrap_or(0).min(kernel.dispatches)
    };
    let dispatches: u64 = kernels.iter().map(|kernel| kernel.dispatches).sum();
    let whole: u64 = kernels.iter().map(counted).sum();
    let unfilled =
        run.diagnostic(&Cause::UnfilledCounters { dispatches: 0 }).and_then(|it| it.figures.get("dispatches"));
    if (dispatches - whole) as f64 <= unfilled.copied().unwrap_or(0.0) || run.diagnostic(&Cause::KernelFilter).is_some()
    {
        return None;
    }
    // A filter passes over whole kernels. A profiler that stops early seldom does so just between two.
    let lacking = Vec::from_iter(kernels.iter().filter(|kernel| counted(kernel) < kernel.dispatches));
    let is_filtered = lacking.iter().all(|kernel| kernel.counters.is_empty());
    Some(match is_filtered {
        true => Cause::UncountedKernels { kernels: kernels.len() - lacking.len(), all: kernels.len() },
        false => Cause::PartialCounters { counted: whole, dispatches },
    })
}

/// The hardware block of one of AMD's raw counters.
fn block(counter: &str) -> Option<&str> {
    let (block, _) = counter.split_once('_')?;
    let is_raw = !block.contains(char::is_lowercase) && !["FETCH", "WRITE"].contains(&block);
    is_raw.then_some(block)
}

impl CountedKernel<'_> {
    fn recorded(&self, names: &[&'static str]) -> Vec<&'static str> {
        names.iter().copied().filter(|name| self.counters.contains_key(name)).collect()
    }

    fn is_zero(&self, name: &str) -> bool {
        self.counters.get(name).is_some_and(|own| own.sum == 0.0)
    }

    /// In any dispatch, for a counter without instances.
    fn is_ever_zero(&self, name: &str) -> bool {
        self.is_zero(name) || self.counters.get(name).is_some_and(|own| own.zeros > 0 && own.counter.instance.is_none())
    }

    fn counts_any(&self, names: &[&'static str]) -> bool {
        self.recorded(names).iter().any(|name| !self.is_zero(name))
    }

    /// Whether all these, in all their instances, are zero equally often, and count much in the other dispatches.
    fn is_zero_at_times(&self, names: &[&str]) -> bool {
        let all: Option<Vec<_>> = names.iter().map(|name| self.counters.get(name)).collect();
        let Some(all @ [first, ..]) = all.as_deref() else { return false };
        let counted = first.dispatches.unwrap_or(0).saturating_sub(first.zeros);
        first.zeros > 0
            && all.iter().all(|own| [own.zeros, own.most_zeros] == [first.zeros; 2])
            && all.iter().map(|own| own.sum).sum::<f64>() >= MANY_LOOKUPS * counted as f64
    }

    /// Whether its instructions were counted, and none of them goes to memory.
    fn only_computes(&self) -> bool {
        (self.is_zero("SQ_INSTS_VMEM") || self.is_zero("SQ_INSTS_VMEM_RD") && self.is_zero("SQ_INSTS_VMEM_WR"))
            && (self.counts_any(&VECTOR) || self.counts_any(&SCALAR))
    }

    fn is_named_empty(&self) -> bool {
        names::lower_case_words(names::base_name(self.name)).iter().any(|word| EMPTY_WORDS.contains(&word.as_str()))
    }

    /// Its counters that are zero, and cannot be. `is_always_zero` is over all kernels.
    fn stuck(&self, is_always_zero: impl Fn(&str) -> bool) -> Vec<&'static str> {
        let mut stuck = Vec::from_iter(NEVER_ZERO.into_iter().filter(|name| self.is_ever_zero(name)));
        if !self.counters.values().any(|own| own.zeros > 0 || own.sum == 0.0) || self.is_named_empty() {
            return stuck;
        }
        let accesses_memory = self.counts_any(&VECTOR_MEMORY);
        let has_body = self.vgprs > Some(EMPTY_VGPRS) || self.longest_ns > EMPTY_NS || accesses_memory;
        let is_always = |names: &[&str]| names.iter().all(|name| is_always_zero(name));

        let is_none = |names: &&[&str]| {
            names.iter().all(|name| self.is_zero(name)) && (has_body || is_always(names))
                || self.is_zero_at_times(names)
        };
        let lookups = LOOKUPS.into_iter().filter(is_none).filter(|_| !self.only_computes());
        let lookups = Vec::from_iter(lookups.flatten().copied());

        // A kernel can leave early, or wait, with scalar instructions alone.
        let (vector, scalar) = (self.recorded(&VECTOR), self.recorded(&SCALAR));
        let lacks_vector = vector.iter().all(|name| self.is_ever_zero(name));
        let lacks_scalar =
            if scalar.is_empty() { is_always(&vector) } else { scalar.iter().all(|name| self.is_ever_zero(name)) };
        if lacks_vector
            && (lacks_scalar && (has_body || !lookups.is_empty()) || accesses_memory && !self.counts_any(&VECTOR))
        {
            stuck.extend(vector);
        }
        stuck.extend(lookups);
        let only_hits = self.is_zero("TCC_MISS") && self.counts_any(&["TCC_HIT"]);
        if has_body && !only_hits && !self.only_computes() {
            let is_none = |names: &&[&str]| names.iter().all(|name| self.is_zero(name)) && is_always(names);
            // A program may only write.
            let reads_nothing = |names: &&[&str]| names.contains(&"TCP_REQ") || !self.counts_any(&OTHER_TRAFFIC);
            stuck.extend(TRAFFIC.into_iter().filter(is_none).filter(reads_nothing).flatten());
        }
        stuck
    }

    /// The counters whose zeros are in doubt, where the `stuck` ones did not count: those of the same hardware blocks,
    /// of blocks that counted nothing, and derived ones.
    fn doubted(&self, stuck: &[&str]) -> impl Iterator<Item = &str> {
        let counting =
            BTreeSet::from_iter(self.counters.iter().filter(|(_, own)| own.sum != 0.0).map(|(name, _)| block(name)));
        let failed = BTreeSet::from_iter(stuck.iter().map(|name| block(name).map(str::to_owned)));
        // Where only some dispatches failed, a counter that is zero in the sound ones too is rightly so.
        let is_throughout = stuck.iter().any(|name| self.is_zero(name));
        let is_doubted = move |own: &&RecordedCounter| {
            let block = block(&own.counter.name);
            let has_failed =
                block.is_none() || failed.contains(&block.map(str::to_owned)) || !counting.contains(&block);
            if own.sum == 0.0 { is_throughout && has_failed } else { own.zeros > 0 && (has_failed || !is_throughout) }
        };
        self.counters.values().filter(is_doubted).map(|own| own.counter.name.as_str())
    }
}

fn false_zeros(run: &Run, kernels: &[CountedKernel]) -> (BTreeMap<String, BTreeSet<KernelId>>, Option<Cause>) {
    let recorded = || kernels.iter().flat_map(|kernel| &kernel.counters);
    let counting = BTreeSet::from_iter(recorded().filter(|(_, own)| own.sum != 0.0).map(|(name, _)| *name));
    let mut false_zeros: BTreeMap<String, BTreeSet<KernelId>> = BTreeMap::new();
    let (mut stuck_counters, mut stuck_kernels) = (Vec::new(), 0);
    for (id, kernel) in (0..).map(KernelId).zip(kernels) {
        let stuck = kernel.stuck(|name| !counting.contains(name));
        if !stuck.is_empty() {
            for name in kernel.doubted(&stuck) {
                false_zeros.entry(name.to_owned()).or_default().insert(id);
            }
            stuck_counters.extend(stuck);
            stuck_kernels += 1;
        }
    }
    if stuck_kernels == 0 {
        return (false_zeros, (counting.is_empty() && recorded().next().is_some()).then_some(Cause::OnlyZeroCounters));
    }
    let mut names = Vec::from_iter(stuck_counters.into_iter().unique().map(str::to_owned));
    if names.len() > NAMED_COUNTERS + 1 {
        let more = names.drain(NAMED_COUNTERS..).count();
        names.push(format!("{more} more"));
    }
    let counters = match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    };
    let is_radeon =
        run.devices.iter().filter_map(|gpu| gpu.arch.as_ref()).any(|arch| Family::of_arch(arch) == Family::Rdna);
    let advice = match is_radeon {
        true => "Radeon GPUs count only in a stable power state: set the performance level to stable_std.",
        false => "Record again, with no other profiler on the GPU.",
    };
    let all = kernels.iter().filter(|kernel| !kernel.counters.is_empty()).count();
    (false_zeros, Some(Cause::ZeroCounters { counters, kernels: stuck_kernels, all, advice }))
}
