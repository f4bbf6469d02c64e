//! Which region launched a trace's kernels and copies. The events themselves carry no region.

use std::collections::BTreeMap;

use profboard_model::{
    CounterId, CounterTotal, KernelId, KernelTotal, Lane, LaneId, ProcessId, Run, SpanKind, SpanTotal, Tally,
};

use super::record::{Names, PathId};

#[derive(Default)]
pub(super) struct Sites {
    kernels: BTreeMap<(PathId, LaneId, KernelId), Tally>,
    copies: BTreeMap<(PathId, LaneId, &'static str), Tally>,
    counters: BTreeMap<(PathId, ProcessId, KernelId, CounterId), (u64, f64)>,
}

impl Sites {
    pub fn kernel(&mut self, site: (PathId, LaneId, KernelId), ns: Option<i64>) {
        self.kernels.entry(site).or_insert(Tally::NONE).add(ns, None);
    }

    pub fn copy(&mut self, site: (PathId, LaneId, &'static str), ns: Option<i64>, bytes: Option<i64>) {
        self.copies.entry(site).or_insert(Tally::NONE).add(ns, bytes);
    }

    pub fn counter(&mut self, site: (PathId, ProcessId, KernelId, CounterId), value: f64) {
        let (dispatches, sum) = self.counters.entry(site).or_default();
        (*dispatches, *sum) = (*dispatches + 1, *sum + value);
    }

    pub fn finish(self, run: &mut Run, names: &Names, lanes: &BTreeMap<LaneId, Lane>) {
        for ((path, lane, kernel), work) in self.kernels {
            let lane = lanes[&lane];
            run.placed.kernels.push(KernelTotal {
                kernel,
                device: lane.device,
                process: lane.process,
                region: names.path(path),
                calls: Some(work.calls),
                total_ns: work.ns,
                ..KernelTotal::default()
            });
        }
        for ((path, lane, label), work) in self.copies {
            run.placed.copies.push(SpanTotal {
                kind: SpanKind::Copy,
                label: label.to_owned(),
                process: lanes[&lane].process,
                region: names.path(path),
                calls: Some(work.calls),
                total_ns: work.ns,
                bytes: work.bytes,
            });
        }
        let counters = self.counters.into_iter().filter(|(_, (_, sum))| sum.is_finite());
        run.placed.counters.extend(counters.map(|((path, process, kernel, counter), (dispatches, sum))| {
            CounterTotal {
                kernel,
                counter,
                process: Some(process),
                region: names.path(path),
                dispatches: Some(dispatches),
                sum,
            }
        }));
    }
}
