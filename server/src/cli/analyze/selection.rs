//! Which dispatches a report covers.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail};
use profboard_model::{Batch, CounterColumn, DeviceId, Dispatch, DispatchIndex, KernelId, Run, Sink, SinkError};

#[derive(clap::Args)]
pub struct Selection {
    /// Only these kernels, by their number in the report
    #[arg(short, long, num_args = 1.., value_delimiter = ',', value_name = "NUMBER")]
    kernel: Vec<i64>,
    /// Only these dispatches, by the profiler's dispatch id
    #[arg(short, long, num_args = 1.., value_delimiter = ',', value_name = "ID")]
    dispatch: Vec<i64>,
    /// Only these GPUs, by the profiler's number for them
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "ID")]
    gpu_id: Vec<i64>,
}

/// The profiler's own number, or the dispatch's position where it gave none.
pub fn dispatch_id(position: usize, dispatch: &Dispatch) -> i64 {
    dispatch.source_id.unwrap_or(position as i64)
}

impl Selection {
    pub fn names_dispatches(&self) -> bool {
        !self.dispatch.is_empty()
    }

    /// `None` where everything is selected. A number that does not exist is an error that lists those that do.
    pub fn resolve(&self, run: &Run, ranking: &[String], dispatches: &[(i64, Dispatch)]) -> Result<Option<Filter>> {
        if self.kernel.is_empty() && self.dispatch.is_empty() && self.gpu_id.is_empty() {
            return Ok(None);
        }
        check("kernel", &self.kernel, 0..ranking.len() as i64)?;
        check("dispatch", &self.dispatch, dispatches.iter().map(|(id, _)| *id))?;
        check("GPU", &self.gpu_id, run.devices.iter().filter_map(|device| device.number))?;
        let names: Vec<&String> = self.kernel.iter().map(|&number| &ranking[number as usize]).collect();
        let kernels = (0..).zip(&run.kernels).filter(|(_, kernel)| names.contains(&&kernel.name));
        let devices = (0..).zip(&run.devices).filter(|(_, gpu)| gpu.number.is_some_and(|id| self.gpu_id.contains(&id)));
        Ok(Some(Filter {
            kernels: kernels.map(|(id, _)| KernelId(id)).collect(),
            dispatches: self.dispatch.iter().copied().collect(),
            devices: devices.map(|(id, _)| DeviceId(id)).collect(),
            lane_devices: run.lanes.iter().map(|lane| lane.device).collect(),
        }))
    }
}

fn check(what: &str, wanted: &[i64], valid: impl Iterator<Item = i64>) -> Result<()> {
    let valid: BTreeSet<i64> = valid.collect();
    match wanted.iter().find(|number| !valid.contains(number)) {
        Some(number) if valid.is_empty() => bail!("there is no {what} {number}: the files number none"),
        Some(number) => bail!("there is no {what} {number}; the valid ones are {}", ranges(&valid)),
        None => Ok(()),
    }
}

fn ranges(numbers: &BTreeSet<i64>) -> String {
    const SHOWN: usize = 30;
    let numbers: Vec<i64> = numbers.iter().copied().collect();
    let mut stretches = numbers.chunk_by(|a, b| a + 1 == *b).map(|stretch| match stretch {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => stretch.iter().map(i64::to_string).collect::<Vec<_>>().join(", "),
    });
    let shown = stretches.by_ref().take(SHOWN).collect::<Vec<_>>().join(", ");
    if stretches.next().is_some() { format!("{shown}, … (--list-stats lists them all)") } else { shown }
}

/// A selection in one run's own ids. An empty set keeps everything.
pub struct Filter {
    kernels: HashSet<KernelId>,
    dispatches: HashSet<i64>,
    devices: HashSet<DeviceId>,
    lane_devices: Vec<Option<DeviceId>>,
}

impl Filter {
    pub fn keeps(&self, id: i64, dispatch: &Dispatch) -> bool {
        let device = self.lane_devices.get(dispatch.lane.index()).copied().flatten();
        (self.dispatches.is_empty() || self.dispatches.contains(&id)) && self.keeps_work(dispatch.kernel, device)
    }

    fn keeps_work(&self, kernel: KernelId, device: Option<DeviceId>) -> bool {
        (self.kernels.is_empty() || self.kernels.contains(&kernel))
            && (self.devices.is_empty() || device.is_some_and(|device| self.devices.contains(&device)))
    }

    /// Leaves out the totals that are not known to belong to the selection.
    pub fn narrow_totals(&self, mut run: Run) -> Run {
        run.kernel_totals.retain(|total| self.dispatches.is_empty() && self.keeps_work(total.kernel, total.device));
        run.counter_totals.retain(|total| self.dispatches.is_empty() && self.keeps_work(total.kernel, None));
        run
    }

    /// A sink that passes the selected dispatches and their counters on, numbered afresh.
    pub fn before<'a>(&'a self, sink: &'a mut dyn Sink) -> impl Sink + 'a {
        Filtered { filter: self, sink, renumbered: Vec::new(), kept: 0 }
    }
}

struct Filtered<'a> {
    filter: &'a Filter,
    sink: &'a mut dyn Sink,
    renumbered: Vec<Option<DispatchIndex>>,
    kept: u32,
}

impl Filtered<'_> {
    fn admit(&mut self, dispatch: &Dispatch) -> bool {
        let is_kept = self.filter.keeps(dispatch_id(self.renumbered.len(), dispatch), dispatch);
        self.renumbered.push(is_kept.then_some(DispatchIndex(self.kept)));
        self.kept += u32::from(is_kept);
        is_kept
    }

    fn narrow(&self, column: &CounterColumn) -> Option<CounterColumn> {
        let pairs = column.dispatches.iter().zip(&column.values);
        let (dispatches, values): (Vec<_>, Vec<_>) =
            pairs.filter_map(|(index, value)| Some(((*self.renumbered.get(index.index())?)?, *value))).unzip();
        (!values.is_empty()).then_some(CounterColumn { counter: column.counter, dispatches, values })
    }
}

impl Sink for Filtered<'_> {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        let narrowed = match batch {
            Batch::Dispatches(all) => Batch::Dispatches(all.iter().filter(|one| self.admit(one)).copied().collect()),
            Batch::Counters(columns) => Batch::Counters(columns.iter().filter_map(|one| self.narrow(one)).collect()),
            Batch::Spans(_) | Batch::Samples(_) => return self.sink.write(batch),
        };
        self.sink.write(&narrowed)
    }
}
