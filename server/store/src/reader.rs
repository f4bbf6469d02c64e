//! Reading one run's data.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use profboard_model::{CounterSummary, Dispatch, DispatchIndex, KernelId, Region, Run, Sample, Span, Summary};

use crate::chunks::events::{
    self, DISPATCH_COLUMNS, DISPATCHES, DURATION_COLUMNS, SAMPLE_COLUMNS, SAMPLES, SPAN_COLUMNS, SPANS, TIMING_COLUMNS,
};
use crate::counters::CountedLists;
use crate::database::Snapshot;
use crate::error::Result;
use crate::{RunRecord, Store, record, tables};

/// One run as it was when this was opened, whatever is imported or deleted meanwhile. Drop it soon: it holds a
/// connection, and keeps the log from being reused.
pub struct RunReader {
    pub(crate) snapshot: Snapshot,
    record: RunRecord,
    pub(crate) counted: RefCell<CountedLists>,
}

impl Store {
    /// Opens the run with exactly this id, even if it is deleted.
    pub fn open_run(&self, id: &str) -> Result<Option<RunReader>> {
        let snapshot = self.snapshot()?;
        Ok(record::load(&snapshot, id)?.map(|record| RunReader { snapshot, record, counted: RefCell::default() }))
    }
}

impl RunReader {
    pub fn record(&self) -> &RunRecord {
        &self.record
    }

    /// With the user's date and device corrections, and without its regions.
    pub fn run(&self) -> Result<Run> {
        let run = tables::run(&self.snapshot, self.record.dataset)?;
        Ok(Run { date: self.record.date, devices: self.record.devices.clone(), ..run })
    }

    pub fn run_with_regions(&self) -> Result<Run> {
        Ok(Run { regions: self.regions()?, ..self.run()? })
    }

    pub fn regions(&self) -> Result<Vec<Region>> {
        tables::regions(&self.snapshot, self.record.dataset)
    }

    /// A run can have thousands of counters, so [`Self::counter_summaries`] gives those.
    pub fn summary_without_counters(&self) -> Result<Summary> {
        tables::summary(&self.snapshot, self.record.dataset)
    }

    /// Of one kernel, or of all.
    pub fn counter_summaries(&self, kernel: Option<KernelId>) -> Result<Vec<CounterSummary>> {
        tables::counter_summaries(&self.snapshot, self.record.dataset, kernel)
    }

    /// Hands over the dispatches of one kernel, or of all, in batches and in the importer's order.
    pub fn scan_dispatches(
        &self,
        kernel: Option<KernelId>,
        take: impl FnMut(&[(DispatchIndex, Dispatch)]),
    ) -> Result<()> {
        self.scan_dispatches_near(None, kernel, take)
    }

    /// Like [`Self::scan_dispatches`]. With a window of time, batches that lie wholly outside it are left out.
    pub fn scan_dispatches_near(
        &self,
        window_ns: Option<RangeInclusive<i64>>,
        kernel: Option<KernelId>,
        mut take: impl FnMut(&[(DispatchIndex, Dispatch)]),
    ) -> Result<()> {
        let (chunks, of_kernel) = (self.chunks(DISPATCHES, window_ns)?, |chunk| Ok(events::dispatches(&chunk, kernel)));
        self.scan_chunks(DISPATCHES, chunks, DISPATCH_COLUMNS, of_kernel, |batch| {
            if !batch.is_empty() {
                take(&batch);
            }
            Ok(())
        })
    }

    /// Like [`Self::scan_dispatches_near`] for every kernel, but quicker: the dispatches lack their source ids and
    /// correlations, and without a window their starts.
    pub fn scan_timings(&self, window_ns: Option<RangeInclusive<i64>>, mut take: impl FnMut(&Dispatch)) -> Result<()> {
        let columns = if window_ns.is_some() { TIMING_COLUMNS } else { DURATION_COLUMNS };
        self.scan_chunks(DISPATCHES, self.chunks(DISPATCHES, window_ns)?, columns, Ok, |chunk| {
            (0..chunk.rows).for_each(|row| take(&events::timing(&chunk, row)));
            Ok(())
        })
    }

    /// All of [`Self::scan_dispatches`] at once.
    pub fn dispatches(&self, kernel: Option<KernelId>) -> Result<Vec<(DispatchIndex, Dispatch)>> {
        let mut all = Vec::new();
        self.scan_dispatches(kernel, |batch| all.extend_from_slice(batch))?;
        Ok(all)
    }

    /// Hands over the spans in batches. With a window of time, batches that lie wholly outside it are left out.
    pub fn scan_spans(&self, window_ns: Option<RangeInclusive<i64>>, mut take: impl FnMut(&[Span])) -> Result<()> {
        self.scan_chunks(SPANS, self.chunks(SPANS, window_ns)?, SPAN_COLUMNS, events::spans, |batch| {
            take(&batch);
            Ok(())
        })
    }

    /// In the importer's order.
    pub fn samples(&self) -> Result<Vec<Sample>> {
        let mut all = Vec::new();
        self.scan_chunks(SAMPLES, self.chunks(SAMPLES, None)?, SAMPLE_COLUMNS, events::samples, |batch| {
            all.extend(batch);
            Ok(())
        })?;
        Ok(all)
    }

    /// Every dispatch, for a caller that asks for one batch after another.
    pub fn into_dispatch_batches(self) -> Result<impl Iterator<Item = Result<Vec<(DispatchIndex, Dispatch)>>>> {
        Ok(self.chunks(DISPATCHES, None)?.into_iter().map(move |rows| {
            Ok(events::dispatches(&self.fetch_chunk(DISPATCHES, rows, DISPATCH_COLUMNS)?.decode()?, None))
        }))
    }

    /// Like [`Self::into_dispatch_batches`].
    pub fn into_span_batches(self) -> Result<impl Iterator<Item = Result<Vec<Span>>>> {
        let batch = move |reader: &Self, rows| events::spans(reader.fetch_chunk(SPANS, rows, SPAN_COLUMNS)?.decode()?);
        Ok(self.chunks(SPANS, None)?.into_iter().map(move |rows| batch(&self, rows)))
    }
}
