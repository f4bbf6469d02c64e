//! The part of a run that one rank or one device did.

use std::collections::{BTreeMap, BTreeSet};

use profboard_api::{Narrowing, Rank};
use profboard_model::{
    Batch, CounterColumn, CounterTotal, DeviceId, Dispatch, DispatchIndex, KernelTotal, LaneId, ProcessId, Ranks, Run,
    Span, SpanKind, SpanTotal, Summary,
};

use crate::views::process_label;
use crate::{Summarizer, tree};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the run has no {kind} {number}")]
pub struct NoSuchPart {
    kind: &'static str,
    number: u32,
}

pub fn ranks(run: &Run) -> Vec<Rank> {
    let ranked = Ranks::new(run).0.into_iter().zip(&run.processes);
    let labels: BTreeMap<u32, _> = ranked.filter_map(|(rank, process)| Some((rank?, process_label(process)))).collect();
    labels.into_iter().map(|(rank, label)| Rank { rank, label }).collect()
}

/// Decides what belongs to a part of a run.
pub struct Part {
    narrowing: Narrowing,
    ranks: Ranks,
    lanes: Vec<(Option<ProcessId>, Option<DeviceId>)>,
    devices_used: BTreeMap<Option<ProcessId>, BTreeSet<DeviceId>>,
}

impl Part {
    pub fn new(run: &Run, narrowing: &Narrowing) -> Result<Self, NoSuchPart> {
        let ranks = Ranks::new(run);
        if let Some(number) = narrowing.rank.filter(|rank| !ranks.0.contains(&Some(*rank))) {
            return Err(NoSuchPart { kind: "rank", number });
        }
        if let Some(number) = narrowing.device.filter(|device| *device as usize >= run.devices.len()) {
            return Err(NoSuchPart { kind: "device", number });
        }
        let lanes: Vec<_> = run.lanes.iter().map(|lane| (lane.process, lane.device)).collect();
        let totals = run.kernel_totals.iter().map(|total| (total.process, total.device));
        let mut devices_used: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (process, device) in lanes.iter().copied().chain(totals) {
            devices_used.entry(process).or_default().extend(device);
        }
        // The only device did everything, whether or not the records name it.
        let device = narrowing.device.filter(|_| run.devices.len() > 1);
        Ok(Self { narrowing: Narrowing { rank: narrowing.rank, device }, ranks, lanes, devices_used })
    }

    fn has_rank(&self, process: Option<ProcessId>) -> bool {
        self.narrowing.rank.is_none_or(|rank| self.ranks.of(process) == Some(rank))
    }

    /// Work on the host goes with every device that its process used.
    fn has_host_work(&self, process: Option<ProcessId>) -> bool {
        let uses = |device| self.devices_used.get(&process).is_some_and(|used| used.contains(&DeviceId(device)));
        self.has_rank(process) && self.narrowing.device.is_none_or(uses)
    }

    /// Work that names no device counts for one only if its process used no other.
    fn has_device_work(&self, process: Option<ProcessId>, device: Option<DeviceId>) -> bool {
        let only = || self.devices_used.get(&process).filter(|used| used.len() == 1)?.first().copied();
        self.has_rank(process)
            && self.narrowing.device.is_none_or(|wanted| device.or_else(only) == Some(DeviceId(wanted)))
    }

    fn lane(&self, lane: LaneId) -> (Option<ProcessId>, Option<DeviceId>) {
        self.lanes.get(lane.index()).copied().unwrap_or_default()
    }

    pub fn has_dispatch(&self, dispatch: &Dispatch) -> bool {
        let (process, device) = self.lane(dispatch.lane);
        self.has_device_work(process, device)
    }

    fn has_span(&self, kind: SpanKind, (process, device): (Option<ProcessId>, Option<DeviceId>)) -> bool {
        if kind == SpanKind::Copy { self.has_device_work(process, device) } else { self.has_host_work(process) }
    }

    /// Leaves in the run only the part's totals and regions. Its lists, which handles point into, stay whole.
    pub fn apply(&self, run: &mut Run) {
        let kernel = |total: &KernelTotal| self.has_device_work(total.process, total.device);
        let counter = |total: &CounterTotal| self.has_device_work(total.process, None);
        let span = |total: &SpanTotal| self.has_span(total.kind, (total.process, None));
        run.kernel_totals.retain(kernel);
        run.counter_totals.retain(counter);
        run.span_totals.retain(span);
        run.placed.kernels.retain(kernel);
        run.placed.counters.retain(counter);
        run.placed.copies.retain(span);

        let processes = || self.devices_used.iter().filter(|(process, _)| self.has_host_work(**process));
        if let Some(rank) = self.narrowing.rank {
            run.regions.retain(|region| region.rank == Some(rank));
            run.series.retain(|series| series.rank == Some(rank));
        }
        if self.narrowing.device.is_some() {
            let ranks: BTreeSet<_> = processes().map(|(process, _)| self.ranks.of(*process)).collect();
            run.regions.retain(|region| ranks.contains(&region.rank));
            if processes().any(|(_, used)| used.len() > 1) {
                tree::recount_gpu_times(run);
            }
        }
    }
}

/// Summarises a part from the whole run's events. Counters come after all dispatches.
pub struct PartSummarizer<'a> {
    part: &'a Part,
    summarizer: Summarizer,
    /// The run's numbers of the dispatches kept, which ascend.
    kept: Vec<DispatchIndex>,
}

impl<'a> PartSummarizer<'a> {
    pub fn new(part: &'a Part) -> Self {
        Self { part, summarizer: Summarizer::default(), kept: Vec::new() }
    }

    pub fn dispatches(&mut self, dispatches: &[(DispatchIndex, Dispatch)]) {
        let own = dispatches.iter().filter(|(_, dispatch)| self.part.has_dispatch(dispatch));
        let (numbers, own): (Vec<_>, Vec<_>) = own.copied().unzip();
        self.kept.extend(numbers);
        self.summarizer.add(&Batch::Dispatches(own));
    }

    pub fn spans(&mut self, spans: &[Span]) {
        let own = spans.iter().filter(|span| self.part.has_span(span.kind, self.part.lane(span.lane)));
        self.summarizer.add(&Batch::Spans(own.copied().collect()));
    }

    pub fn counter(&mut self, column: &CounterColumn) {
        let renumbered = |dispatch| Some(DispatchIndex(self.kept.binary_search(dispatch).ok()? as u32));
        let values = column.dispatches.iter().zip(&column.values);
        let (dispatches, values) = values.filter_map(|(dispatch, value)| Some((renumbered(dispatch)?, *value))).unzip();
        self.summarizer.add(&Batch::Counters(vec![CounterColumn { counter: column.counter, dispatches, values }]));
    }

    /// `run` has been through [`Part::apply`].
    pub fn finish(self, run: &Run) -> Summary {
        self.summarizer.finish(run)
    }
}
