//! What to fix first: idle time, work above its floor and kernels with a finding, ranked by the most that each could save.

use std::cmp::Reverse;

use indexmap::IndexMap;
use profboard_api::format::{self, duration, quoted};
use profboard_api::timeline::TimeSplit;
use profboard_api::{EfficiencyRow, Finding, FindingKind, Findings, Fix, KernelFindings, RunFinding, WorkSource};
use profboard_model::elapsed::Elapsed;
use profboard_model::{KernelId, Run, Summary};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{finding, percent, whole_run};
use crate::efficiency::Assessment;
use crate::views;

const MAX_FIXES: usize = 10;
/// Of the step. Less is not worth a place in the list, or among the findings about the run.
const MIN_FIX: f64 = 0.01;
const MIN_RUN_FINDING: f64 = 0.05;
const MOSTLY: f64 = 0.5;

pub struct Circumstances<'a> {
    /// Of the run, and the work of the steps that `usage` covers.
    pub summary: &'a Summary,
    pub steps: Option<(&'a Summary, &'a Assessment)>,
    pub usage: Option<(&'a Elapsed, &'a TimeSplit)>,
    /// Operators' headroom cannot be had for some kernels only.
    pub is_of_all_kernels: bool,
    pub straggler: Option<&'a str>,
    /// See [`crate::elapsed::shares_behind_host`].
    pub behind_host: &'a [(KernelId, f64)],
}

/// The time that savings are of, and each kernel's in it: all of that, and what nothing hides.
struct Exposure {
    ns: i64,
    name: &'static str,
    kernels: FxHashMap<KernelId, [f64; 2]>,
}

impl Exposure {
    fn new(&Circumstances { summary, steps, usage, behind_host, .. }: &Circumstances) -> Self {
        if let Some(ns) = steps.and_then(|(_, work)| work.benchmark_time_ns) {
            return Self { ns, name: "the benchmarks' time", kernels: FxHashMap::default() };
        }
        let Some((stretch, name)) = usage.map(|(elapsed, _)| whole_run::judged(elapsed)) else {
            let kernels = summary.kernels.iter().filter_map(|row| Some((row.kernel, [row.stats.total_ns? as f64; 2])));
            return Self {
                ns: summary.kernel_time_ns.unwrap_or(0),
                name: "the kernel time",
                kernels: kernels.collect(),
            };
        };
        let mut kernels = FxHashMap::from_iter(stretch.kernels.iter().map(|&(kernel, ns)| (kernel, [ns as f64; 2])));
        for &(kernel, ns) in &stretch.overlapped {
            kernels.entry(kernel).and_modify(|[all, exposed]| *exposed = (*all - ns as f64).max(0.0));
        }
        for &(kernel, share) in behind_host {
            kernels.entry(kernel).and_modify(|[all, exposed]| *exposed = exposed.min(*all * (1.0 - share)));
        }
        Self { ns: stretch.ns, name, kernels }
    }

    /// Of `ns` of a kernel's time in `summary`.
    fn part(&self, summary: &Summary, kernel: KernelId, ns: i64) -> [f64; 2] {
        let all = summary.of_kernel(kernel).and_then(|row| row.stats.total_ns).filter(|all| *all > 0);
        let times = self.kernels.get(&kernel).zip(all);
        times.map_or([0.0; 2], |(times, all)| times.map(|time| time * ns as f64 / all as f64))
    }

    /// `gain` is the share of the work's time that could go.
    fn fix(&self, mut finding: Finding, [all, exposed]: [f64; 2], gain: Option<f64>) -> Fix {
        let saving_ns = exposed * gain.unwrap_or(1.0);
        if exposed < 0.9 * all {
            let hidden = percent(1.0 - exposed / all);
            finding.evidence += &format!(
                " {} of its time is hidden behind other work or the host, and saves nothing.",
                format::capitalized(&hidden)
            );
        }
        let (share, is_rough) = (saving_ns / self.ns as f64, gain.is_none());
        Fix { finding, saving_ns: saving_ns.round() as i64, share, is_rough, kernel: None, row: None }
    }
}

/// Adds the findings about the run as a whole, and the ranked list, which then gives the headline.
pub fn with_fixes(mut found: Findings, run: &Run, circumstances: &Circumstances) -> Findings {
    let exposure = Exposure::new(circumstances);
    if let Some((elapsed, usage)) = circumstances.usage {
        found.run = whole_run::findings(elapsed, usage, circumstances.straggler);
    }
    let of_run = |RunFinding { finding, at_stake_ns, share }: &RunFinding| Fix {
        finding: finding.clone(),
        saving_ns: *at_stake_ns,
        share: *share,
        ..Fix::default()
    };
    let (mut fixes, mut explained) = (Vec::from_iter(found.run.iter().map(of_run)), FxHashSet::default());
    found.run.retain(|finding| finding.share >= MIN_RUN_FINDING);
    if let Some((summary, assessment)) = circumstances.steps {
        fixes.extend(of_work(assessment, summary, &exposure, &found.items, &mut explained));
    }
    for item in &found.items {
        let kernel = views::find_kernel(run, &item.key).filter(|kernel| !explained.contains(kernel));
        fixes.extend(kernel.and_then(|kernel| {
            of_kernel(item, exposure.part(circumstances.summary, kernel, item.total_ns?), &exposure)
        }));
    }
    fixes.retain(|fix| exposure.ns > 0 && fix.share >= MIN_FIX);
    fixes.sort_by_key(|fix| (fix.is_rough, Reverse(fix.saving_ns)));
    fixes.truncate(MAX_FIXES);
    let top = fixes.first().filter(|top| !top.is_rough);
    let lead = top.map(|top| {
        let time = duration(top.saving_ns as f64);
        format!(
            "{}. Fixing that could save up to {time}, {} of {}.",
            top.finding.title,
            percent(top.share),
            exposure.name
        )
    });
    let lead = lead.or((!found.items.is_empty()).then_some(found.headline.clone()));
    let sentences = Vec::from_iter(lead.into_iter().chain(unmeasured(run, &exposure, &found, circumstances)));
    let headline = if sentences.is_empty() { found.headline } else { sentences.join(" ") };
    found.diagnostics.extend(circumstances.steps.iter().flat_map(|(_, work)| work.head.diagnostics.iter().cloned()));
    found.diagnostics.extend((!circumstances.is_of_all_kernels).then(crate::diagnostics::some_kernels_only));
    Findings { headline, fixes, saved_of: exposure.name.to_owned(), ..found }
}

/// A list that is silent on most of the time must not pass for the whole story.
fn unmeasured(run: &Run, exposure: &Exposure, found: &Findings, circumstances: &Circumstances) -> Option<String> {
    if !circumstances.is_of_all_kernels {
        return None;
    }
    let mut kernels = FxHashMap::from_iter(exposure.kernels.iter().map(|(kernel, [_, exposed])| (*kernel, *exposed)));
    if let Some((summary, work)) = circumstances.steps {
        for (kernel, ns) in
            work.rows_with_kernels().filter(|(row, _)| row.peak.is_some() && !row.is_doubtful).flat_map(|(_, own)| own)
        {
            kernels.entry(kernel).and_modify(|left| *left -= exposure.part(summary, kernel, ns)[1]);
        }
    }
    let measures = |finding: &Finding| !matches!(finding.kind, FindingKind::Occupancy | FindingKind::Scratch);
    for item in found.items.iter().filter(|item| item.findings.iter().any(measures)) {
        views::find_kernel(run, &item.key).and_then(|kernel| kernels.remove(&kernel));
    }
    let share = (kernels.values().sum::<f64>() / exposure.ns as f64).min(1.0);
    let (largest, _) =
        kernels.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0))).filter(|_| share > MOSTLY)?;
    Some(format!(
        "{} of {} is in kernels whose headroom is not known, mainly in {}.",
        percent(share),
        exposure.name,
        quoted(&crate::names::of_run(run)[largest.index()])
    ))
}

fn of_kernel(item: &KernelFindings, times: [f64; 2], exposure: &Exposure) -> Option<Fix> {
    // A cause says more than the distance to a limit, which is the most that any cause could save.
    let is_limit = |finding: &&Finding| matches!(finding.kind, FindingKind::Unsaturated | FindingKind::LatencyBound);
    let by_gain = |a: &&Finding, b: &&Finding| b.gain.unwrap_or(-1.0).total_cmp(&a.gain.unwrap_or(-1.0));
    let limit = item.findings.iter().find(is_limit);
    let best = item.findings.iter().filter(|finding| !is_limit(finding)).min_by(by_gain).or(limit)?;
    let gain = best.gain.or(limit.and_then(|limit| limit.gain));
    let place = item.gpu.as_ref().map(|gpu| format!(" on {gpu}")).unwrap_or_default();
    let finding = Finding { title: format!("{}{place}: {}", quoted(&item.short_name), best.title), ..best.clone() };
    Some(Fix { kernel: Some(item.key.clone()), ..exposure.fix(finding, times, gain) })
}

/// One for each operator, over all its inputs. A kernel's own findings already use its counters.
fn of_work(
    assessment: &Assessment,
    summary: &Summary,
    exposure: &Exposure,
    items: &[KernelFindings],
    explained: &mut FxHashSet<KernelId>,
) -> Vec<Fix> {
    /// The row with the most headroom; its time in the step, all and exposed; and the exposed headroom.
    type Sum<'a> = (&'a EfficiencyRow, [f64; 2], f64, u64);
    let mut sums = IndexMap::<&str, Sum>::new();
    for (row, kernels) in assessment.rows_with_kernels().filter(|(row, _)| row.source != WorkSource::Counters) {
        let Some(headroom_ns) = row.headroom_ns else { continue };
        let (_, times, saving_ns, rows) = sums.entry(&row.operator).or_insert((row, [0.0; 2], 0.0, 0));
        *rows += 1;
        let parts = kernels.map(|(kernel, ns)| (Some(kernel), exposure.part(summary, kernel, ns)));
        let of_benchmark = (row.source == WorkSource::Benchmark).then_some((None, [row.total_ns as f64; 2]));
        for (kernel, [all, exposed]) in parts.chain(of_benchmark) {
            *times = [times[0] + all, times[1] + exposed];
            *saving_ns += exposed * headroom_ns as f64 / row.total_ns as f64;
            explained.extend(kernel);
        }
    }
    let findings = FxHashMap::from_iter(items.iter().map(|item| (item.key.as_str(), item)));
    let fix = |(row, times, saving_ns, rows): Sum| {
        let (gain, peak) = (Some(saving_ns / times[1]).filter(|gain| gain.is_finite())?, row.peak.as_ref()?);
        let is_memory = peak.name == crate::gpus::MEMORY.title;
        let text = if is_memory { format::bandwidth } else { format::flops };
        let rate = if is_memory { row.bytes_per_s } else { row.flops_per_s }?;
        let subject = match (row.source, rows) {
            (WorkSource::Operator, 1) => format!("At {} it", row.problem()),
            (WorkSource::Operator, _) => {
                format!("Of its {rows} shapes, {} has the most headroom. There it", row.problem())
            }
            _ => "It".to_owned(),
        };
        let peak_name = peak.name.replace("Memory", "memory");
        let mut evidence = format!(
            "{subject} reaches {}, of a {} {peak_name} peak of {}.",
            text(rate),
            peak.origin.words(),
            text(peak.value * 1e9)
        );
        if let Some(item) = row.kernels.first().and_then(|kernel| findings.get(kernel.key.as_str())) {
            evidence += &format!(" Its kernel has a finding: {}.", item.findings[0].title);
        }
        let title = format!("{} reaches {} of peak", quoted(&row.short_name), percent(1.0 - gain));
        let fix =
            exposure.fix(finding(FindingKind::BelowPeak, title, evidence, remedy(row, is_memory)), times, Some(gain));
        Some(Fix { row: Some(row.key.clone()), ..fix })
    };
    sums.into_values().filter_map(fix).collect()
}

fn remedy(row: &EfficiencyRow, is_bound_by_memory: bool) -> &'static str {
    match row.kind.as_str() {
        _ if row.operator.starts_with("triton_") => {
            "Try the compiler's `max-autotune`. A tensor that is changed in place counts once, so it may be nearer the peak than this."
        }
        "GEMM" if is_bound_by_memory => {
            "It mostly reads its matrices: use larger batches or narrower types, or tune this shape."
        }
        "GEMM" => "Tune this shape, as with PyTorch's TunableOp. Even a tuned GEMM stays well short of the rated peak.",
        "attention" => "Try another attention backend, or a newer release of this one.",
        "convolution" => {
            "Let the library search for an algorithm (`cudnn.benchmark`, also on ROCm), and try channels-last tensors."
        }
        "normalisation" | "elementwise" | "reduction" => {
            "Fuse it with its neighbours, as with `torch.compile`, and keep its tensors contiguous."
        }
        _ => "Record its counters to see what limits it.",
    }
}
