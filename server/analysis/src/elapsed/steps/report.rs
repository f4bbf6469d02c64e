//! A run's steps one by one, and the slowest against a typical one.

use std::cmp::Reverse;

use itertools::Itertools;
use profboard_api::timeline::TimeRange;
use profboard_api::{self as api, TimeParts, format};
use profboard_model::elapsed::{Elapsed, Phase, StepSource, Stretch};
use profboard_model::{KernelId, Run, SpanKind, Summary};

use super::{Omission, Step, StepList, names};
use crate::elapsed::activity::Activities;
use crate::elapsed::describe::{sentences, step_classes, time_parts};
use crate::elapsed::stretch::TallySum;
use crate::elapsed::usage::{Period, measure};
use crate::statistics::grouped;

const MAX_ROWS: usize = 200;
const MAX_RULES: usize = 12;
/// A step that is slower than the typical one by less is no outlier.
const OUTLIER_SHARE: f64 = 0.02;

pub fn no_steps(cause: &str) -> api::Steps {
    api::Steps { headline: format!("No steps were found: {cause}."), ..api::Steps::default() }
}

/// The first of `gpus` that has steps gives their numbers and ranges. `elapsed` is of all of `gpus`.
pub fn report(
    activities: &Activities,
    gpus: &[usize],
    steps: &StepList,
    elapsed: &Elapsed,
    phase: Phase,
) -> api::Steps {
    let Some(&first) = gpus.iter().find(|&&gpu| steps.of_gpu(gpu).next().is_some()) else {
        return no_steps("the selected GPUs ran none");
    };
    let own = || steps.of_gpu(first).filter(|step| step.phase == phase);
    let (width, mut seen) = (own().count().div_ceil(MAX_ROWS).max(1), 0);
    let mut groups = Vec::<[Step; 2]>::new();
    for step in own() {
        match groups.last_mut() {
            Some([_, last]) if seen % width > 0 && last.left_out == step.left_out => *last = step,
            _ => groups.push([step.clone(), step]),
        }
        seen += 1;
    }
    let rows = StepRows { activities, gpus, steps, first, phase };
    let counted = || own().filter(Step::is_counted);
    let contrast = counted().max_by_key(Step::length_ns).zip(super::median_step(counted()));
    let contrast = contrast.filter(|(slowest, typical)| counted().count() > 2 && slowest.number != typical.number);
    api::Steps {
        headline: sentences(elapsed),
        found_by: Some(match steps.found_by {
            StepSource::Markers(_) => api::StepEvidence::Markers,
            StepSource::Kernels(_) => api::StepEvidence::Kernels,
        }),
        classes: step_classes(elapsed),
        items: rows.measured(&groups).into_iter().map(|(row, _)| row).collect(),
        typical: super::median_step(counted())
            .and_then(|step| rows.measured(&[[step.clone(), step]]).pop())
            .map(|(row, _)| row),
        slowest: contrast.and_then(|(slowest, typical)| rows.contrast(slowest, typical)),
        notes: rows.notes(),
        rules: Vec::new(),
    }
}

struct StepRows<'a> {
    activities: &'a Activities<'a>,
    gpus: &'a [usize],
    steps: &'a StepList,
    first: usize,
    phase: Phase,
}

fn short_name(run: &Run, kernel: KernelId) -> String {
    format::quoted(&crate::names::short_names(&[&run.kernels[kernel.index()].name])[0])
}

impl StepRows<'_> {
    /// The mean step of each group, which is given by its first and last steps. The groups are in time order.
    fn measured(&self, groups: &[[Step; 2]]) -> Vec<(api::StepRow, Stretch)> {
        let mut sums = vec![(TallySum::default(), 0); groups.len()];
        let group_of = |step: &Step| {
            let at = groups.partition_point(|[_, last]| last.number < step.number);
            groups.get(at).filter(|[first, _]| first.number <= step.number && step.phase == self.phase).map(|_| at)
        };
        for &gpu in self.gpus {
            let periods =
                self.steps.of_gpu(gpu).filter_map(|step| Some(Period { tally: group_of(&step)?, time: step.time }));
            let tallies =
                measure(self.activities, gpu, periods.inspect(|period| sums[period.tally].1 += 1), groups.len());
            sums.iter_mut().zip(tallies).for_each(|((sum, _), tally)| sum.add(&tally));
        }
        let (run, process) = (self.activities.run, self.activities.main_user(self.first).map(|process| process.0));
        let rows = groups.iter().zip(sums).map(|([first, last], (sum, count))| {
            let mean = sum.mean(count).unwrap_or_default();
            let row = api::StepRow {
                first: first.number as u64,
                last: last.number as u64,
                class: self.phase.name().to_owned(),
                name: first
                    .label
                    .filter(|_| first.number == last.number)
                    .map(|label| run.labels[label as usize].clone()),
                left_out: first.left_out.map(|omission| match omission {
                    Omission::WarmUp => "warm-up".to_owned(),
                    Omission::Last => "no later step marks its end".to_owned(),
                }),
                elapsed_ns: mean.ns,
                parts: time_parts(mean.split.unwrap_or_default()),
                range: TimeRange { from_ns: first.time.start, to_ns: last.time.end.max(first.time.start + 1), process },
            };
            (row, mean)
        });
        rows.collect()
    }

    fn contrast(&self, slowest: Step, typical: Step) -> Option<api::SlowestStep> {
        let one = |step: Step| self.measured(&[[step.clone(), step]]).pop();
        let ((step, slow), (typical, usual)) = one(slowest).zip(one(typical))?;
        let more_ns = step.elapsed_ns - typical.elapsed_ns;
        let mut headline =
            format!("The slowest is step {}, at {}", step.first, format::duration(step.elapsed_ns as f64));
        if (more_ns as f64) < OUTLIER_SHARE * typical.elapsed_ns as f64 {
            headline += &format!(": within {:.0}% of the typical one.", 100.0 * OUTLIER_SHARE);
            return Some(api::SlowestStep { headline, step, typical });
        }
        let changes = step.parts.times().into_iter().zip(typical.parts.times()).map(|(slow, usual)| slow - usual);
        let (part, change_ns) = changes.enumerate().max_by_key(|(_, change)| *change)?;
        headline += &format!(
            ": {} more than the typical one. The largest change is {} in “{}”",
            format::duration(more_ns as f64),
            format::change(change_ns as f64),
            TimeParts::TITLES[part]
        );
        let usual_ns = |kernel| usual.kernels.iter().find(|(other, _)| *other == kernel).map_or(0, |(_, ns)| *ns);
        let kernels = slow.kernels.iter().filter(|_| part == 0).map(|&(kernel, ns)| (ns - usual_ns(kernel), kernel));
        if let Some((ns, kernel)) = kernels.max() {
            headline += &format!(", with {} in {}", format::change(ns as f64), short_name(self.activities.run, kernel));
        }
        Some(api::SlowestStep { headline: headline + ".", step, typical })
    }

    fn notes(&self) -> Vec<String> {
        let all = || self.steps.of_gpu(self.first);
        let mut notes = vec![match &self.steps.found_by {
            StepSource::Markers(family) if all().count() == 1 => format!(
                "The one {} range gives no period, so its step lasts until both the range and its GPU work have ended.",
                format::quoted(family)
            ),
            StepSource::Markers(family) => format!(
                "The {} ranges mark the steps. A step lasts from its first GPU work to the next step's first.",
                format::quoted(family)
            ),
            StepSource::Kernels(anchor) => format!(
                "A step here is a repeating unit of kernels that begins with {}. It may be a layer or a solver's iteration.",
                short_name(self.activities.run, *anchor)
            ),
        }];
        if matches!(self.steps.found_by, StepSource::Markers(_)) && !self.activities.has_launches(self.first) {
            notes.push(
                "The files have no launch calls, so a step has the kernels that start during its range. That holds only \
                 if the host waits for the GPU in each step."
                    .to_owned(),
            );
        }
        let count = |omission| all().filter(|step| step.left_out == Some(omission)).count() as u64;
        let warm_up = Some(count(Omission::WarmUp)).filter(|count| *count > 0);
        let warm_up = warm_up.map(|count| format!("{} of warm-up", format::counted(count, "step")));
        let last = (count(Omission::Last) > 0).then(|| "the last step, since no later one marks its end".to_owned());
        let left_out = warm_up.into_iter().chain(last).join(", and ");
        notes.extend((!left_out.is_empty()).then(|| format!("Left out of the figures: {left_out}.")));
        let with_steps = self.gpus.iter().filter(|&&gpu| self.steps.of_gpu(gpu).next().is_some()).count();
        notes.extend((self.gpus.len() > 1).then(|| match with_steps == self.gpus.len() {
            true => format!("Times are the mean over {with_steps} GPUs."),
            false => {
                format!("Only {with_steps} of the {} GPUs ran these steps, and times are theirs.", self.gpus.len())
            }
        }));
        notes
    }
}

/// What else steps could be cut at: the ranges that take longest, and the kernels that repeat least often.
pub fn rules(run: &Run, summary: &Summary) -> Vec<api::StepRuleOption> {
    let markers = summary.spans_of(SpanKind::Marker).filter(|span| span.total_ns > Some(0));
    let families = grouped(markers.map(|span| (names::family(&span.label), span.total_ns.unwrap_or(0))));
    let families = families.into_iter().filter(|(family, _)| !family.is_empty());
    let families = families.sorted_by_key(|(_, times)| Reverse(times.iter().fold(0, |sum, ns| ns.saturating_add(sum))));
    let ranges = families.take(MAX_RULES).map(|(family, _)| (format!("Range {family}"), family));
    let kernels = summary.kernels.iter().filter(|row| row.stats.calls > Some(2));
    let kernels = kernels.sorted_by_key(|row| Reverse(row.stats.total_ns)).unique_by(|row| row.stats.calls);
    let kernels = Vec::from_iter(kernels.take(MAX_RULES).sorted_by_key(|row| row.stats.calls));
    let full_names = Vec::from_iter(kernels.iter().map(|row| run.kernels[row.kernel.index()].name.as_str()));
    let anchors =
        itertools::izip!(&kernels, &full_names, crate::names::short_names(&full_names)).map(|(row, name, short)| {
            (
                format!("Kernel {short} ({})", format::counted(row.stats.calls.unwrap_or(0), "launch")),
                crate::names::key(name),
            )
        });
    let all = ranges.chain([("Repeating kernels".to_owned(), super::SEQUENCE.to_owned())]).chain(anchors);
    all.map(|(label, step_by)| api::StepRuleOption { step_by, label }).collect()
}
