//! What a kernel's counters say holds it back.

use profboard_api::{CeilingOrigin, Finding, FindingKind, format};

use super::{finding, percent, with_gain};
use crate::gpus::{Gpu, MEMORY, Work};
use crate::metrics::{Family, MAX_CYCLE_EXCESS, SHARE_SLACK};

/// A unit that is this busy sets the pace.
const BOUND: f64 = 0.7;
/// Streaming kernels reach only 70 to 90% of a rated bandwidth.
const BOUND_OF_RATED_MEMORY: f64 = 0.6;
/// Enough, where memory is the busiest unit and wavefronts mostly wait.
const BOUND_WHILE_WAITING: f64 = 0.5;
const MOSTLY_WAITING: f64 = 0.6;
/// Latency is blamed only while every unit stays below this.
const IDLE: f64 = 0.45;
/// Below this nothing moves at all.
const STALLED: f64 = 0.03;
/// A clock under this share of its top speed is why busy units fall short of their peak.
const THROTTLED: f64 = 0.85;
/// A rate this far above a peak shows that the peak is wrong.
pub(super) const IMPOSSIBLE: f64 = 1.25;
/// Of the kernel's cycles.
const MIN_CONFLICT_SHARE: f64 = 0.1;
/// For each useful cycle.
const MIN_CONFLICTS: f64 = 0.25;

/// A part of the GPU, and what to say of a kernel that it holds back.
#[derive(Clone, Copy, PartialEq)]
struct Unit {
    name: &'static str,
    kind: FindingKind,
    title: &'static str,
    next_step: &'static str,
}

struct Use {
    unit: Unit,
    share: f64,
    bound_from: f64,
    evidence: String,
}

/// How busy a kernel kept each unit, by the figures that are beyond doubt.
#[derive(Default)]
pub(super) struct Load {
    /// The busiest first.
    uses: Vec<Use>,
    /// Whether every unit is accounted for, so that idleness can be claimed.
    is_complete: bool,
    waiting: Option<f64>,
    conflict_share: Option<f64>,
    conflicts: Option<f64>,
    /// On an average compute unit.
    pub resident_waves: Option<f64>,
}

impl Unit {
    const MEMORY: Self = Self {
        name: "memory bandwidth",
        kind: FindingKind::MemoryBound,
        title: "Bound by memory bandwidth",
        next_step: "Move fewer bytes: reuse data in registers or LDS, fuse it with its neighbours, or use narrower types.",
    };
    const L2: Self = Self {
        name: "L2 bandwidth",
        kind: FindingKind::CacheBound,
        title: "Bound by L2 bandwidth",
        next_step: "Send fewer requests: coalesce accesses, or keep larger tiles in LDS and registers.",
    };
    const L1: Self = Self {
        name: "L1 bandwidth",
        kind: FindingKind::CacheBound,
        title: "Bound by L1 bandwidth",
        next_step: "Make fewer and wider loads, coalesce them, or keep reused values in registers.",
    };
    const LDS: Self = Self {
        name: "the LDS",
        kind: FindingKind::CacheBound,
        title: "Bound by the LDS",
        next_step: "Read it less often: keep larger tiles in registers, and use wider accesses.",
    };
    const VECTOR: Self = Self {
        name: "the vector units",
        kind: FindingKind::ComputeBound,
        title: "Bound by vector compute",
        next_step: "Only fewer or cheaper instructions help: see the instruction mix, and whether packed or matrix instructions fit.",
    };
    const MATRIX: Self = Self {
        name: "the matrix units",
        kind: FindingKind::ComputeBound,
        title: "Bound by matrix compute",
        next_step: "Little is left to tune. Only less arithmetic or a narrower type makes it much faster.",
    };
}

fn memory(gpu: &Gpu, work: &Work) -> Option<Use> {
    let (rate, peak) = work.rate(MEMORY).zip(gpu.peaks.best(MEMORY))?;
    let share = Some(rate / peak.value).filter(|share| *share < IMPOSSIBLE)?;
    let is_measured = peak.origin == CeilingOrigin::Measured;
    let has_last_level = matches!(gpu.family, Family::Gfx94x | Family::Gfx950 | Family::Rdna);
    let evidence = format!(
        "It moves {} beyond L2{}, {} of the {} {}.",
        format::bandwidth(rate * 1e9),
        if has_last_level { " (Infinity Cache hits included)" } else { "" },
        percent(share),
        if is_measured { "measured" } else { "rated" },
        format::bandwidth(peak.value * 1e9)
    );
    let bound_from = if is_measured { BOUND } else { BOUND_OF_RATED_MEMORY };
    Some(Use { unit: Unit::MEMORY, share, bound_from, evidence })
}

/// By its busy cycles, which count every instruction, or by its share of the floating-point peak if that is higher.
fn arithmetic(gpu: &Gpu, work: &Work, unit: Unit, busy: Option<f64>) -> Option<Use> {
    let by_rate = work.unit_share(unit == Unit::MATRIX, |limit| gpu.peaks.best(limit));
    let by_rate = by_rate.filter(|share| *share < IMPOSSIBLE);
    let main = work.precision().filter(|limit| limit.is_matrix() == (unit == Unit::MATRIX));
    let rate = main.and_then(|limit| Some((limit, work.rate(limit)?, gpu.peaks.best(limit)?)));
    let rate = rate.map(|(limit, rate, peak)| {
        let kind = if peak.origin == CeilingOrigin::Measured { "measured" } else { "rated" };
        let (flops, share) = (format::flops(rate * 1e9), percent(rate / peak.value));
        let packed = if gpu.undercounts(limit) { ", counting packed instructions as plain ones" } else { "" };
        let clock = work.get("overcount").filter(|share| *share < THROTTLED);
        let clock = clock.map(|share| format!(" The clock ran at {} of its top speed.", percent(share)));
        format!("Its {} rate is {flops}, {share} of the {kind} peak{packed}.{}", limit.title, clock.unwrap_or_default())
    });
    let busy_text = busy.map(|busy| format!("T{} are busy in {} of the cycles.", &unit.name[1..], percent(busy)));
    let evidence = Vec::from_iter(busy_text.into_iter().chain(rate)).join(" ");
    let share = busy.into_iter().chain(by_rate.filter(|_| !evidence.is_empty())).reduce(f64::max)?;
    Some(Use { unit, share, bound_from: BOUND, evidence })
}

impl Load {
    pub fn new(gpu: &Gpu, work: &Work) -> Self {
        let has_sound_cycles = work.get("overcount").is_some_and(|excess| excess <= MAX_CYCLE_EXCESS);
        let possible = |share: &f64| (0.0..=1.0 + SHARE_SLACK / 100.0).contains(share);
        let share = |id: &str| work.get(id).map(|percent| percent / 100.0).filter(possible);
        let of_cycles = |id: &str| share(id).filter(|_| has_sound_cycles);
        let plain = |unit, share: Option<f64>, text: &str| {
            share.map(|share| Use { unit, share, bound_from: BOUND, evidence: text.replace("{}", &percent(share)) })
        };
        let (vector, matrix) = (of_cycles("2.1.valu-utilization"), of_cycles("2.1.mfma-utilization"));
        let uses =
            [
                plain(Unit::MEMORY, share("2.1.dram-throughput"), "DRAM throughput is {} of its rated peak.")
                    .or(memory(gpu, work)),
                plain(Unit::L2, share("17.1.peak-bandwidth"), "L2 gets {} of the requests that it can take.")
                    .or(plain(Unit::L2, share("2.1.l2-cache-throughput"), "L2 throughput is {} of its rated peak.")),
                plain(Unit::L1, share("16.1.bandwidth"), "The vector L1 gets {} of the accesses that it can take."),
                plain(Unit::LDS, of_cycles("12.1.utilization"), "The LDS is busy in {} of the cycles."),
                arithmetic(gpu, work, Unit::VECTOR, vector),
                plain(Unit::MATRIX, share("2.1.tensor-pipe"), "The tensor cores are busy in {} of the cycles.")
                    .or(arithmetic(gpu, work, Unit::MATRIX, matrix)),
            ];
        let is_complete = uses.iter().all(Option::is_some) && vector.and(matrix).is_some();
        let mut uses: Vec<Use> = uses.into_iter().flatten().collect();
        uses.sort_by(|a, b| b.share.total_cmp(&a.share));
        let waves = work.get("2.1.wavefront-occupancy").filter(|_| has_sound_cycles);
        Self {
            uses,
            is_complete,
            waiting: work.get("waiting_share").filter(possible),
            conflict_share: work.get("conflict_share").filter(|share| has_sound_cycles && possible(share)),
            conflicts: work.get("2.1.lds-bank-conflicts-access"),
            resident_waves: waves.zip(gpu.device.facts.get(profboard_model::fact::COMPUTE_UNITS)).map(|(a, b)| a / b),
        }
    }

    fn at_limit(&self) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|one| one.share >= one.bound_from)
    }

    pub fn is_saturated(&self) -> bool {
        self.at_limit().next().is_some()
    }

    pub fn is_bound_by_vector_units(&self) -> bool {
        self.at_limit().next().is_some_and(|one| one.unit == Unit::VECTOR)
    }

    fn mostly_waiting(&self) -> Option<String> {
        let waiting = self.waiting.filter(|share| *share >= MOSTLY_WAITING)?;
        Some(format!("Wavefronts spend {} of their time waiting for memory or a barrier.", percent(waiting)))
    }

    pub fn bound(&self) -> Option<Finding> {
        let (first, more) = match Vec::from_iter(self.at_limit())[..] {
            [] => {
                let is_memory = |one: &&Use| one.unit == Unit::MEMORY && one.share >= BOUND_WHILE_WAITING;
                (self.uses.first().filter(is_memory)?, Some(self.mostly_waiting()?))
            }
            [only] => (only, None),
            [first, second, ..] => (first, Some(format!("Next comes {}.", listed([second])))),
        };
        let Unit { kind, title, next_step, .. } = first.unit;
        let evidence = Vec::from_iter([first.evidence.clone()].into_iter().chain(more)).join(" ");
        let found = finding(kind, title, evidence, next_step);
        // Asking less of any other unit can save far more than the unit has left.
        Some(if first.unit == Unit::MATRIX { with_gain(found, first.share) } else { found })
    }

    /// For a kernel that is at no limit.
    pub fn below_limits(&self) -> Option<Finding> {
        let busiest = self.uses.first().filter(|_| self.is_complete)?;
        let units = listed(self.uses.iter().take(3));
        let found = match self.mostly_waiting().filter(|_| busiest.share < IDLE) {
            Some(waiting) => finding(
                FindingKind::LatencyBound,
                "Bound by latency",
                format!("{waiting} No unit is near its limit: {units}."),
                if busiest.share < STALLED {
                    "Almost no data moves: look for page faults, as on the first touch of managed memory, and for contended atomics."
                } else {
                    "Keep more loads in flight, by prefetching or with more wavefronts, and use fewer barriers."
                },
            ),
            None => finding(
                FindingKind::Unsaturated,
                "No unit is at its limit",
                format!("The busiest are {units}."),
                "Overlap loads with arithmetic, as by double buffering, so that these work at the same time.",
            ),
        };
        Some(with_gain(found, busiest.share))
    }

    /// Conflicts cost nothing while another unit sets the pace.
    pub fn bank_conflicts(&self) -> Option<Finding> {
        let share = self.conflict_share.filter(|share| *share >= MIN_CONFLICT_SHARE)?;
        let is_hidden = self.at_limit().next().is_some_and(|one| one.unit != Unit::LDS);
        let each = self.conflicts.map(|n| format!(": {} extra cycles for each useful one", format::three_digits(n)));
        (!is_hidden && self.conflicts.is_none_or(|conflicts| conflicts >= MIN_CONFLICTS)).then(|| {
            let found = finding(
                FindingKind::BankConflicts,
                "LDS bank conflicts",
                format!("Conflicts keep the LDS busy in {} of the cycles{}.", percent(share), each.unwrap_or_default()),
                "Pad or swizzle the rows of shared arrays, so that neighbouring lanes reach different banks.",
            );
            with_gain(found, 1.0 - share)
        })
    }
}

fn listed<'a>(uses: impl IntoIterator<Item = &'a Use>) -> String {
    uses.into_iter().map(|one| format!("{} at {}", one.unit.name, percent(one.share))).collect::<Vec<_>>().join(", ")
}
