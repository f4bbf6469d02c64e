//! Reading one run's data.

use std::ops::RangeInclusive;

use profboard_model::{
    CounterColumn, CounterId, CounterSummary, Dispatch, DispatchIndex, KernelId, Region, Run, Span, Summary,
};
use rusqlite::{OptionalExtension, params};

use crate::chunks::codec::Column;
use crate::chunks::events::{self, DISPATCHES, KERNEL, SPANS};
use crate::database::Snapshot;
use crate::error::{Error, Result};
use crate::{RunRecord, Store, record, tables};

/// One run as it was when this was opened, whatever is imported or deleted meanwhile. Drop it soon: it holds a
/// connection, and keeps the log from being reused.
pub struct RunReader {
    pub(crate) snapshot: Snapshot,
    record: RunRecord,
}

impl Store {
    /// Opens the run with exactly this id, even if it is deleted.
    pub fn open_run(&self, id: &str) -> Result<Option<RunReader>> {
        let snapshot = self.snapshot()?;
        Ok(record::load(&snapshot, id)?.map(|record| RunReader { snapshot, record }))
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

    pub fn summary(&self) -> Result<Summary> {
        Ok(Summary { counters: self.counter_summaries(None)?, ..self.summary_without_counters()? })
    }

    /// Much the quicker on a run with thousands of counters.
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
        let mut batch = Vec::new();
        for (first_row, rows) in self.chunks(DISPATCHES, window_ns)? {
            let kernels = self.column(DISPATCHES, first_row, KERNEL)?;
            let is_wanted = |&row: &usize| kernel.is_none_or(|kernel| kernels.get(row) == Some(kernel.0.into()));
            let wanted: Vec<usize> = (0..rows).filter(is_wanted).collect();
            if !wanted.is_empty() {
                let dispatch = events::dispatch_rows(kernels, |name| self.column(DISPATCHES, first_row, name))?;
                batch.clear();
                batch.extend(wanted.into_iter().map(|row| (DispatchIndex((first_row + row) as u32), dispatch(row))));
                take(&batch);
            }
        }
        Ok(())
    }

    /// All of [`Self::scan_dispatches`] at once.
    pub fn dispatches(&self, kernel: Option<KernelId>) -> Result<Vec<(DispatchIndex, Dispatch)>> {
        let mut all = Vec::new();
        self.scan_dispatches(kernel, |batch| all.extend_from_slice(batch))?;
        Ok(all)
    }

    /// Hands over the spans in batches. With a window of time, batches that lie wholly outside it are left out.
    pub fn scan_spans(&self, window_ns: Option<RangeInclusive<i64>>, mut take: impl FnMut(&[Span])) -> Result<()> {
        for (first_row, rows) in self.chunks(SPANS, window_ns)? {
            take(&self.span_batch(first_row, rows)?);
        }
        Ok(())
    }

    /// Every dispatch, for a caller that asks for one batch after another.
    pub fn into_dispatch_batches(self) -> Result<impl Iterator<Item = Result<Vec<(DispatchIndex, Dispatch)>>>> {
        Ok(self.chunks(DISPATCHES, None)?.into_iter().map(move |(first_row, rows)| {
            let column = |name: &str| self.column(DISPATCHES, first_row, name);
            let dispatch = events::dispatch_rows(column(KERNEL)?, column)?;
            Ok((0..rows).map(|row| (DispatchIndex((first_row + row) as u32), dispatch(row))).collect())
        }))
    }

    /// Like [`Self::into_dispatch_batches`].
    pub fn into_span_batches(self) -> Result<impl Iterator<Item = Result<Vec<Span>>>> {
        Ok(self.chunks(SPANS, None)?.into_iter().map(move |(first_row, rows)| self.span_batch(first_row, rows)))
    }

    fn span_batch(&self, first_row: usize, rows: usize) -> Result<Vec<Span>> {
        let span = events::span_rows(|name| self.column(SPANS, first_row, name))?;
        (0..rows).map(span).collect::<Option<_>>().ok_or_else(|| Error::damaged("a span is of no known kind"))
    }

    /// Every value of one counter, in the importer's order.
    pub fn counter(&self, counter: CounterId) -> Result<CounterColumn> {
        let query =
            "SELECT dispatches, data FROM counter_chunks WHERE dataset = ? AND counter = ? ORDER BY batch, rowid";
        let mut column = CounterColumn { counter, ..CounterColumn::default() };
        tables::select::<(), ()>(&self.snapshot, query, params![self.record.dataset, counter.0], |row| {
            let decode = |at| Column::decode(row.get_ref(at)?.as_blob().map_err(Error::damaged)?);
            column.dispatches.extend(decode(0)?.integers().iter().map(|&index| DispatchIndex(index as u32)));
            column.values.extend(decode(1)?.floats());
            Ok(())
        })?;
        Ok(column)
    }

    /// The first row and the row count of each.
    fn chunks(&self, kind: &str, window_ns: Option<RangeInclusive<i64>>) -> Result<Vec<(usize, usize)>> {
        let query = "SELECT first_row, rows FROM event_chunks
                     WHERE dataset = ?1 AND kind = ?2 AND (?3 IS NULL OR (max_ns >= ?3 AND min_ns <= ?4))
                     ORDER BY first_row";
        let (from, to) = window_ns.map(RangeInclusive::into_inner).unzip();
        tables::select(&self.snapshot, query, params![self.record.dataset, kind, from, to], |row| Ok(row.try_into()?))
    }

    fn column(&self, kind: &str, first_row: usize, name: &str) -> Result<Column> {
        let query = "SELECT data FROM event_columns WHERE dataset = ? AND kind = ? AND first_row = ? AND name = ?";
        let key = params![self.record.dataset, kind, first_row, name];
        let data: Option<Vec<u8>> = self.snapshot.prepare_cached(query)?.query_row(key, |row| row.get(0)).optional()?;
        data.map_or_else(|| Ok(Column::default()), |data| Column::decode(&data))
    }
}
