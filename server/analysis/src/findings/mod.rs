//! A few plain sentences about each kernel, each with its evidence and a next step. `docs/efficiency.md` gives the rules.

mod advice;
mod fixes;
mod launch;
mod limits;
#[cfg(test)]
mod tests;
mod trust;
mod whole_run;

use std::cmp::Reverse;

pub use fixes::{Circumstances, with_fixes};
use itertools::Itertools;
use profboard_api::{Diagnostics, Finding, FindingKind, Findings, KernelFindings, format};
use profboard_model::{KernelId, Run, Summary};
pub(crate) use trust::{mixed_gpus, of_gpu as doubts_of_gpu};

use self::limits::Load;
use crate::gpus::{Gpu, MIN_CALL_NS};
use crate::metrics::Family;
use crate::statistics::share;
use crate::{names, views};

/// Of the run's kernel time.
const MINOR_SHARE: f64 = 0.02;

fn finding(kind: FindingKind, title: impl Into<String>, evidence: String, next_step: &str) -> Finding {
    Finding { kind, title: title.into(), evidence, next_step: next_step.to_owned(), gain: None }
}

/// `used` is the share of the kernel's time that remains once the finding is acted on.
fn with_gain(finding: Finding, used: f64) -> Finding {
    Finding { gain: Some((1.0 - used).clamp(0.0, 1.0)), ..finding }
}

/// A share in whole percent: the evidence is no finer.
fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "under 1%".to_owned() } else { format!("{:.0}%", share * 100.0) }
}

/// Of one kernel, or of all.
pub fn findings(run: &Run, summary: &Summary, gpus: &[Gpu], only: Option<KernelId>) -> Findings {
    let mut diagnostics = Diagnostics::from_iter(mixed_gpus(gpus));
    let mut items = Vec::new();
    for gpu in gpus {
        let own = gpu.summary(summary);
        let label = (gpus.len() > 1).then(|| gpu.label.clone());
        let doubts = trust::of_gpu(run, &own, gpu, only).into_iter();
        diagnostics.extend(doubts.map(|doubt| label.as_ref().map(|label| doubt.said_of(label)).unwrap_or(doubt)));
        let rows = own.kernels.iter().filter(|row| only.is_none_or(|only| only == row.kernel));
        for row in rows.sorted_by_key(|row| Reverse((row.stats.total_ns, row.stats.calls))) {
            let load = gpu.work.get(&row.kernel).map(|work| Load::new(gpu, work)).unwrap_or_default();
            let is_long = views::durations(&row.stats).mean_ns.is_some_and(|ns| ns >= MIN_CALL_NS);
            let of_launch = || launch::findings(gpu, run, &own, row, load.resident_waves);
            let mut findings = if is_long { of_kernel(&load, of_launch()) } else { Vec::from_iter(load.bound()) };
            if gpu.family == Family::Nvidia {
                findings.iter_mut().for_each(name_shared_memory);
            }
            findings.extend(advice::findings(run, row));
            if !findings.is_empty() {
                let (name, total_ns) = (&run.kernels[row.kernel.index()].name, row.stats.total_ns);
                items.push(KernelFindings {
                    key: names::key(name),
                    kernel: name.clone(),
                    short_name: names::of_run(run)[row.kernel.index()].clone(),
                    gpu: label.clone(),
                    total_ns,
                    share: share(total_ns, summary.kernel_time_ns),
                    findings,
                });
            }
        }
    }
    items.sort_by_key(|item| Reverse(item.total_ns));
    Findings { headline: headline(&items), total: items.len() as u64, items, diagnostics, ..Findings::default() }
}

/// A kernel at the limit of one unit gains nothing from more wavefronts, or from relief of another.
fn of_kernel(load: &Load, of_launch: Vec<Finding>) -> Vec<Finding> {
    let bound = load.bound();
    let is_scratch = |finding: &Finding| finding.kind == FindingKind::Scratch;
    let (scratch, mut causes): (Vec<_>, Vec<_>) = of_launch.into_iter().partition(is_scratch);
    // Idle lanes keep the vector units busy for nothing.
    let wastes_lanes =
        |finding: &Finding| finding.kind == FindingKind::NarrowWorkgroups && load.is_bound_by_vector_units();
    causes.retain(|finding| !load.is_saturated() || wastes_lanes(finding));
    let bound = bound.map(|bound| match causes.iter().any(wastes_lanes) {
        true => Finding {
            next_step: "Fill the idle lanes first: that takes fewer instructions for the same work.".to_owned(),
            ..bound
        },
        false => bound,
    });
    let has_idle_units = causes.iter().any(|finding| finding.kind == FindingKind::SmallGrid);
    // Shares of the whole GPU say little of a kernel that runs on a part of it.
    let mut findings = Vec::from_iter(bound.or_else(|| load.below_limits().filter(|_| !has_idle_units)));
    findings.extend(load.bank_conflicts().into_iter().chain(causes).chain(scratch));
    findings.sort_by_key(|finding| (finding.kind == FindingKind::Unsaturated, finding.kind as u8));
    findings
}

/// NVIDIA's name for the LDS.
fn name_shared_memory(finding: &mut Finding) {
    for text in [&mut finding.title, &mut finding.evidence, &mut finding.next_step] {
        *text = format::capitalized(&text.replace("the LDS", "LDS").replace("LDS", "shared memory"));
    }
}

fn headline(items: &[KernelFindings]) -> String {
    let Some(top) = items.first() else { return "The evidence supports no finding.".to_owned() };
    let share = top.share.map(|share| format!(", with {} of the kernel time", format::percent(share)));
    let titles: Vec<&str> = top.findings.iter().map(|finding| finding.title.as_str()).collect();
    let scope =
        if top.share.is_some_and(|share| share < MINOR_SHARE) { "Only minor kernels have findings. " } else { "" };
    format!("{scope}{}{}. {}.", format::quoted(&top.short_name), share.unwrap_or_default(), titles.join(". "))
}
