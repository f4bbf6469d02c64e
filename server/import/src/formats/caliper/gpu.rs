//! Kernels, copies and counters of a profile, which keeps only their totals.

use std::collections::BTreeSet;

use profboard_model::{Cause, CounterTotal, KernelTotal, RunBuilder, SpanKind, SpanTotal, direction};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attribute::Attribute;
use super::metric::{Quantity, Statistic};
use super::profile::{Profile, device, process};
use super::record::{Names, TextId, whole_number};
use super::sums::{Entry, Sums};

pub(super) fn is_kernel(names: &Names, activity: TextId) -> bool {
    names.text(activity).to_ascii_lowercase().contains("kernel")
}

/// The direction of an activity that is a copy or a fill.
pub(super) fn copy_label(names: &Names, activity: TextId, stated: Option<TextId>) -> Option<&'static str> {
    let activity = names.text(activity).to_ascii_lowercase();
    let label = direction::from_text(stated.map_or(&activity, |stated| names.text(stated)));
    (label != direction::UNKNOWN || activity.contains("copy") || activity.contains("memcpy")).then_some(label)
}

/// A counter record has a kernel and no activity. JSON gives its columns no prefix to know them by.
pub(super) fn is_counter(attribute: &Attribute, has_activity: bool) -> bool {
    let metric = &attribute.metric;
    let is_bare = metric.quantity == Quantity::Other && metric.steps == 0 && !attribute.name.contains(['.', ' ']);
    metric.statistic == Statistic::Total
        && !metric.inclusive
        && !attribute.hidden
        && (metric.quantity == Quantity::Counter || (is_bare && !has_activity))
}

impl Profile<'_> {
    fn whole(&self, sums: &Sums, quantity: Quantity, statistic: Statistic) -> Option<i64> {
        let entry = sums.find(&self.names.attributes, quantity, statistic)?;
        self.units.rely_on(entry.attribute);
        whole_number(self.units.convert(sums, entry))
    }

    fn calls(&self, sums: &Sums) -> Option<u64> {
        self.whole(sums, Quantity::Calls, Statistic::Total).map(i64::unsigned_abs)
    }

    fn time(&self, sums: &Sums, statistic: Statistic) -> Option<i64> {
        self.whole(sums, Quantity::GpuTime, statistic)
    }
}

pub(super) fn add_totals(builder: &mut RunBuilder, profile: &Profile, doubts: &mut Vec<Cause>) {
    let &Profile { source, names, cells, .. } = profile;
    let mut launches: FxHashMap<_, Option<u64>> = FxHashMap::default();
    let first_total = builder.run.kernel_totals.len();
    let mut has_unnamed_kernels = false;
    for (place, cell) in cells {
        let sums = &cell.sums;
        has_unnamed_kernels |= place.kernel.is_none() && place.activity.is_some_and(|kind| is_kernel(names, kind));
        if source.lists_activities || (place.kernel.is_none() && place.activity.is_none()) {
            continue;
        }
        let (calls, total_ns) = (profile.calls(sums), profile.time(sums, Statistic::Total));
        let process = place.rank.map(|_| builder.process(process(source, place.rank)));
        let region = names.path(place.path);
        if let Some(name) = place.kernel.filter(|_| total_ns.is_some() || place.activity.is_some()) {
            let kernel = builder.kernel(names.text(name));
            let known = launches.entry((place.path, place.rank, kernel)).or_insert(Some(0));
            *known = known.zip(calls).and_then(|(known, calls)| known.checked_add(calls));
            // The extremes are rounded, where the total may be exact.
            let extreme = |statistic| total_ns.filter(|_| calls == Some(1)).or_else(|| profile.time(sums, statistic));
            let total = KernelTotal {
                kernel,
                device: place.device.map(|number| builder.device(device(source, place.rank, number))),
                process,
                region,
                calls,
                total_ns,
                min_ns: extreme(Statistic::Min),
                max_ns: extreme(Statistic::Max),
                ..KernelTotal::default()
            };
            builder.run.kernel_totals.push(total);
        } else if let Some(label) = place.activity.and_then(|kind| copy_label(names, kind, place.copy_direction)) {
            let (label, bytes) = (label.to_owned(), profile.whole(sums, Quantity::Bytes, Statistic::Total));
            let total = SpanTotal { kind: SpanKind::Copy, label, process, region, calls, total_ns, bytes };
            builder.run.span_totals.push(total);
        }
    }
    if has_unnamed_kernels {
        doubts.push(Cause::UnlistedKernels);
    }
    let times: Vec<i64> = builder.run.kernel_totals[first_total..].iter().filter_map(|total| total.total_ns).collect();
    if source.layout.is_json() && times.iter().all(|ns| ns % 1000 == 0) && times.iter().any(|ns| *ns < 100_000) {
        doubts.push(Cause::CoarseJson);
    }
    if source.lists_activities {
        return;
    }

    let mut timed: FxHashSet<_> = launches.keys().map(|(.., kernel)| *kernel).collect();
    let mut ratios = BTreeSet::new();
    for (place, cell) in cells {
        let Some(name) = place.kernel else { continue };
        let is_counter = |entry: &Entry| is_counter(&names.attributes[entry.attribute], place.activity.is_some());
        for entry in cell.sums.iter().filter(is_counter) {
            let counter = names.attributes[entry.attribute].metric.counter();
            if !counter.additive {
                ratios.insert(counter.name.clone());
            }
            let (kernel, region) = (builder.kernel(names.text(name)), names.path(place.path));
            let process = place.rank.map(|_| builder.process(process(source, place.rank)));
            if timed.insert(kernel) {
                let untimed = KernelTotal { kernel, process, region: region.clone(), ..KernelTotal::default() };
                builder.run.kernel_totals.push(untimed);
            }
            let dispatches = launches.get(&(place.path, place.rank, kernel)).copied().flatten();
            let counter = builder.counter(counter);
            let total = CounterTotal { kernel, counter, process, region, dispatches, sum: entry.value };
            builder.run.counter_totals.push(total);
        }
    }
    if !ratios.is_empty() {
        doubts.push(Cause::SummedRatios { counters: Vec::from_iter(ratios).join(", ") });
    }
}
