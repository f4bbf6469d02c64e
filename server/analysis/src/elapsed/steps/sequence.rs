//! Steps from the order of kernels alone: the longest piece that repeats, cut at each launch of one kernel.

use std::cmp::Reverse;

use profboard_model::KernelId;
use profboard_model::elapsed::StepSource;

use super::{GpuSteps, Vote, signature, usual_signature};
use crate::elapsed::activity::Activities;

/// Like pieces must hold these shares of the GPU's kernels and of their compute time.
const KERNEL_COVERAGE: f64 = 0.7;
const TIME_COVERAGE: f64 = 0.5;
/// Data can decide which kernels a step runs. Enough pieces of enough kernels are then alike if they are as long.
const LENGTH_TOLERANCE: f64 = 0.05;
const MIN_VARYING_PIECES: u64 = 5;
const MIN_VARYING_KERNELS: u64 = 20;
/// Up to this many variants of a step can take turns, if at most this share of the launches sets them apart.
const MAX_VARIANTS: u64 = 4;
const VARIANT_SHARE: f64 = 0.1;

pub(super) fn find(
    activities: &Activities,
    busiest: usize,
    anchor: Option<KernelId>,
) -> Option<(StepSource, Vec<GpuSteps>)> {
    let anchor = anchor.or_else(|| best_anchor(activities, busiest))?;
    let gpus = Vec::from_iter((0..activities.timeline.usage.len()).map(|gpu| cut(activities, gpu, anchor)));
    (!gpus[busiest].edges.is_empty()).then_some((StepSource::Kernels(anchor), gpus))
}

/// Sums over kernels that follow each other, so a piece is the difference of two.
#[derive(Clone, Copy, Default)]
struct KernelSums {
    signature: u64,
    kernels: u64,
    ns: f64,
}

/// Hands over each piece between two launches of one kernel, with that kernel. Returns the sums over all kernels.
fn pieces(activities: &Activities, gpu: usize, mut take: impl FnMut(usize, KernelSums)) -> KernelSums {
    let (mut latest, mut sums) = (vec![None::<KernelSums>; activities.run.kernels.len()], KernelSums::default());
    let mut communicates = vec![false; latest.len()];
    activities.timeline.communicating_kernels.iter().for_each(|kernel| communicates[kernel.index()] = true);
    for event in activities.kernels(gpu) {
        let kernel = event.label.index as usize;
        if let Some(start) = latest[kernel].replace(sums) {
            let signature = sums.signature.wrapping_sub(start.signature);
            take(kernel, KernelSums { signature, kernels: sums.kernels - start.kernels, ns: sums.ns - start.ns });
        }
        sums.signature = sums.signature.wrapping_add(signature(event.label.index));
        sums.kernels += 1;
        // A collective can wait for other ranks for any time, especially at start-up.
        sums.ns += if communicates[kernel] { 0.0 } else { (event.end_ns - event.start_ns) as f64 };
    }
    sums
}

/// The like pieces of one anchor.
#[derive(Clone, Copy, Default)]
struct LikePieces {
    pieces: u64,
    kernels: u64,
    ns: f64,
    /// How many pieces of any anchor ended before its first like one.
    first: u64,
}

impl LikePieces {
    fn has_parts_of(&self, kernels: u64) -> bool {
        (2..=MAX_VARIANTS).any(|variants| variants * kernels == self.kernels / self.pieces)
    }

    fn add(&mut self, piece: KernelSums, seen: u64) {
        let first = if self.pieces == 0 { seen } else { self.first };
        *self = Self { pieces: self.pieces + 1, kernels: self.kernels + piece.kernels, ns: self.ns + piece.ns, first };
    }
}

/// Units nest, as layers do in a token. The longest that covers enough is the step.
fn best_anchor(activities: &Activities, gpu: usize) -> Option<KernelId> {
    let mut votes = vec![[Vote::default(); 2]; activities.run.kernels.len()];
    let all = pieces(activities, gpu, |anchor, piece| {
        let [signature, length] = &mut votes[anchor];
        signature.add(piece.signature, piece.kernels);
        length.add(piece.kernels, piece.kernels);
    });
    let (mut repeats, mut seen) = (vec![[LikePieces::default(); 2]; votes.len()], 0);
    pieces(activities, gpu, |anchor, piece| {
        seen += 1;
        let ([signature, length], [same, as_long]) = (votes[anchor].map(|vote| vote.winner), &mut repeats[anchor]);
        if piece.signature == signature {
            same.add(piece, seen);
        }
        if length >= MIN_VARYING_KERNELS && piece.kernels.abs_diff(length) as f64 <= LENGTH_TOLERANCE * length as f64 {
            as_long.add(piece, seen);
        }
    });
    let covers = |like: &LikePieces| {
        like.pieces > 1
            && like.kernels as f64 >= KERNEL_COVERAGE * all.kernels as f64
            && like.ns >= TIME_COVERAGE * all.ns
    };
    let anchors = (0..).map(KernelId).zip(repeats).filter_map(|(anchor, [same, as_long])| {
        let as_long = Some(as_long).filter(|like| like.pieces >= MIN_VARYING_PIECES);
        Some((anchor, [Some(same), as_long].into_iter().flatten().find(covers)?))
    });
    let (anchor, like) =
        anchors.max_by_key(|(_, like)| (like.kernels / like.pieces, like.kernels, Reverse(like.first)))?;
    let may_have_variants = votes.iter().any(|[_, length]| like.has_parts_of(length.winner));
    Some(may_have_variants.then(|| anchor_of_variants(activities, gpu, like)).flatten().unwrap_or(anchor))
}

/// Steps can take turns, as those of a solver do that sweeps first in x and then first in y. Only the whole round then
/// repeats, but some kernel cuts it into equal parts that are nearly alike.
fn anchor_of_variants(activities: &Activities, gpu: usize, round: LikePieces) -> Option<KernelId> {
    let (mut parts, mut seen) = (vec![LikePieces::default(); activities.run.kernels.len()], 0);
    let mut launches = vec![1; parts.len()];
    let all = pieces(activities, gpu, |anchor, piece| {
        (seen, launches[anchor]) = (seen + 1, launches[anchor] + 1);
        if round.has_parts_of(piece.kernels) {
            parts[anchor].add(piece, seen);
        }
    });
    let anchors = (0..).map(KernelId).zip(parts).filter(|(_, parts)| parts.kernels >= round.kernels);
    let (anchor, parts) = anchors.max_by_key(|(_, parts)| (parts.kernels, Reverse(parts.first)))?;
    let common: u64 = launches.into_iter().filter(|count| *count >= parts.pieces).sum();
    (common as f64 >= (1.0 - VARIANT_SHARE) * all.kernels as f64).then_some(anchor)
}

fn cut(activities: &Activities, gpu: usize, anchor: KernelId) -> GpuSteps {
    let (mut edges, mut signatures) = (Vec::new(), Vec::<u64>::new());
    // The last piece ends when it has as many kernels as the one before, whatever the program goes on to do.
    let (mut kernels_before, mut kernels, mut end_ns) = (0, 0, 0);
    for event in activities.kernels(gpu) {
        if event.label.index == anchor.0 && edges.last().is_none_or(|&before| before < event.start_ns) {
            edges.push(event.start_ns);
            signatures.push(0);
            (kernels_before, kernels, end_ns) = (kernels, 0, event.end_ns);
        }
        let Some(own) = signatures.last_mut() else { continue };
        *own = own.wrapping_add(signature(event.label.index));
        kernels += 1;
        end_ns = if kernels <= kernels_before { end_ns.max(event.end_ns) } else { end_ns };
    }
    if edges.len() < 2 {
        return GpuSteps::default();
    }
    edges.push(end_ns);
    signatures.pop();
    let usual = usual_signature(signatures.iter().copied());
    GpuSteps { edges, ..GpuSteps::default() }.leave_out_unsteady(|at| usual.is_none_or(|usual| usual == signatures[at]))
}
