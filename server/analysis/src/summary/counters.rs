//! Counter sums for each kernel.

use std::collections::BTreeMap;

use profboard_model::{CounterColumn, CounterId, CounterSummary, KernelId, Run};
use rustc_hash::FxHashMap;

use crate::statistics::known_sum;

#[derive(Default)]
pub(super) struct CounterSums {
    sums: FxHashMap<(KernelId, CounterId), (u64, f64)>,
    /// One column's sums by kernel, which spares hashing for each value. All are `None` between columns.
    open: Vec<Option<(u64, f64)>>,
}

impl CounterSums {
    pub fn add(&mut self, column: &CounterColumn, kernel_of_dispatch: &[KernelId]) {
        let mut opened = Vec::new();
        for (&dispatch, value) in column.dispatches.iter().zip(&column.values) {
            let Some(&kernel) = kernel_of_dispatch.get(dispatch.index()) else { continue };
            if kernel.index() >= self.open.len() {
                self.open.resize(kernel.index() + 1, None);
            }
            let (dispatches, sum) = self.open[kernel.index()].get_or_insert_with(|| {
                opened.push(kernel);
                self.sums.get(&(kernel, column.counter)).copied().unwrap_or_default()
            });
            (*dispatches, *sum) = (*dispatches + 1, *sum + value);
        }
        let closed = |kernel: KernelId| Some(((kernel, column.counter), self.open[kernel.index()].take()?));
        self.sums.extend(opened.into_iter().filter_map(closed));
    }

    pub fn summarize(self, run: &Run) -> Vec<CounterSummary> {
        let single = self.sums.into_iter().map(|((kernel, counter), (count, sum))| (kernel, counter, Some(count), sum));
        let totals = run.counter_totals.iter().map(|total| (total.kernel, total.counter, total.dispatches, total.sum));
        type CounterInstances = BTreeMap<CounterId, (Option<u64>, f64)>;
        let mut by_name: BTreeMap<(KernelId, &str), CounterInstances> = BTreeMap::new();
        for (kernel, counter, dispatches, sum) in single.chain(totals) {
            let instances = by_name.entry((kernel, &run.counters[counter.index()].name)).or_default();
            let known = instances.entry(counter).or_insert((Some(0), 0.0));
            *known = (known_sum([known.0, dispatches]), known.1 + sum);
        }
        let summaries = by_name.into_iter().filter_map(|((kernel, name), mut instances)| {
            // A column without an instance number already is the sum of those with one.
            let is_whole = |id: &CounterId| run.counters[id.index()].instance.is_none();
            if instances.keys().any(is_whole) {
                instances.retain(|id, _| is_whole(id));
            }
            let counter = &run.counters[instances.keys().next()?.index()];
            let dispatches = instances.values().map(|instance| instance.0).max().flatten();
            let sum: f64 = instances.values().map(|instance| instance.1).sum();
            let averaged_instances = if counter.additive { 1 } else { instances.len() };
            let mean = dispatches.map(|count| sum / count as f64 / averaged_instances as f64);
            Some(CounterSummary {
                kernel,
                counter: name.to_owned(),
                unit: counter.unit.clone(),
                dispatches,
                sum: (counter.additive && sum.is_finite()).then_some(sum),
                mean: mean.filter(|mean| mean.is_finite()),
            })
        });
        summaries.collect()
    }
}
