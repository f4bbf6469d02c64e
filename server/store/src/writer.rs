//! Writing a dataset, and publishing it as a run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use profboard_model::{Batch, CounterColumn, Run, Sink, SinkError, Summary};
use rusqlite::{OptionalExtension, Transaction, params};

use crate::chunks::codec;
use crate::chunks::events::EventChunk;
use crate::error::{Error, Result};
use crate::tables::Destination;
use crate::{RunEdit, RunRecord, Scratch, Store, TimelineWriter, edit, now, record, tables};

/// Enough for the importer to read on while a commit waits for the disk.
const BATCHES_AHEAD: usize = 6;

/// With where to say that it has been taken up.
type Queued = (Batch, SyncSender<()>);

/// What a finished dataset is published as.
pub struct Publication<'a> {
    pub id: &'a str,
    pub format: &'a str,
    /// The name that the files suggest. A run that is already stored keeps its own, and is also found by this one.
    pub name: &'a str,
    /// The file or folder that it was read from.
    pub origin: &'a str,
    /// What the user said about the run with this import.
    pub edit: &'a RunEdit,
}

/// Commits batches under a dataset that no reader sees. Dropped without being published, it deletes them again.
pub struct DatasetWriter<'scratch> {
    store: Store,
    dataset: i64,
    /// Compresses and commits while the importer reads on. It starts with the first batch.
    worker: Option<(SyncSender<Queued>, JoinHandle<Result<()>>)>,
    is_published: bool,
    _owner: &'scratch Scratch,
}

impl Store {
    /// The dataset is safe from [`Store::purge`] while `scratch` lives.
    pub fn begin_dataset<'scratch>(&self, scratch: &'scratch Scratch) -> Result<DatasetWriter<'scratch>> {
        let dataset = self.write_unsynced(|transaction| {
            transaction.execute("INSERT INTO datasets (owner) VALUES (?)", [scratch.name()])?;
            Ok(transaction.last_insert_rowid())
        })?;
        Ok(DatasetWriter { store: self.clone(), dataset, worker: None, is_published: false, _owner: scratch })
    }
}

impl Sink for DatasetWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        let (sender, _) = self.worker.get_or_insert_with(|| {
            let (sender, batches) = sync_channel(BATCHES_AHEAD);
            let (store, dataset) = (self.store.clone(), self.dataset);
            (sender, std::thread::spawn(move || commit_batches(&store, dataset, batches)))
        });
        let (receipt, taken) = sync_channel(1);
        // Batches of counters are too large to pile up.
        let is_large = matches!(batch, Batch::Counters(_));
        if sender.send((batch.clone(), receipt)).is_err() || is_large && taken.recv().is_err() {
            return self.finish_batches().map_err(|error| SinkError(error.to_string()));
        }
        Ok(())
    }

    /// Each counter of a batch is a chunk, and there may be a thousand. Short chunks are slow to read.
    fn counter_values_per_batch(&self) -> usize {
        1 << 22
    }
}

impl DatasetWriter<'_> {
    pub fn timeline(&self) -> TimelineWriter {
        TimelineWriter::new(self.store.clone(), self.dataset)
    }

    fn finish_batches(&mut self) -> Result<()> {
        let Some((sender, worker)) = self.worker.take() else { return Ok(()) };
        drop(sender);
        worker.join().unwrap_or_else(|_| Err(Error::damaged("the thread that writes chunks stopped")))
    }

    /// Makes the run visible, and [`Store::sync`] then makes it durable. A run with this id, even a deleted one, gets
    /// the new data and keeps the rest.
    pub fn publish(mut self, publication: &Publication, run: Run, summary: Summary) -> Result<Arc<RunRecord>> {
        self.finish_batches()?;
        let small = if tables::is_small(&run, &summary) {
            Some((run, summary))
        } else {
            tables::write(Destination::Store(&self.store), self.dataset, publication.format, run, summary)?;
            None
        };
        let (record, replaced) = self.store.write_unsynced(|transaction| {
            if let Some((run, summary)) = small {
                tables::write(Destination::Open(transaction), self.dataset, publication.format, run, summary)?;
            }
            let replaced = point_run_at(transaction, self.dataset, publication)?;
            edit::apply(transaction, publication.id, publication.edit)?;
            Ok((record::load(transaction, publication.id)?, replaced))
        })?;
        self.is_published = true;
        if let Some(replaced) = replaced {
            // No crash can keep this and lose the step before, and the next purge finishes what fails here.
            let _ = self.store.discard_dataset(replaced);
        }
        record.map(Arc::new).ok_or_else(|| Error::damaged("a published run is missing"))
    }
}

impl Drop for DatasetWriter<'_> {
    fn drop(&mut self) {
        if !self.is_published {
            let _ = self.finish_batches();
            let _ = self.store.discard_dataset(self.dataset);
        }
    }
}

/// Returns the dataset that the run had before.
fn point_run_at(transaction: &Transaction, dataset: i64, publication: &Publication) -> Result<Option<i64>> {
    let Publication { id, name, origin, .. } = publication;
    if transaction.execute("UPDATE datasets SET owner = NULL WHERE id = ? AND owner NOT NULL", [dataset])? == 0 {
        return Err(Error::damaged("the import's scratch folder was removed while it ran, and its data with it"));
    }
    let replaced = transaction.query_row("SELECT dataset FROM runs WHERE id = ?", [id], |row| row.get(0)).optional()?;
    transaction.execute(
        "INSERT INTO runs (id, dataset, name, imported_at) VALUES (?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET dataset = excluded.dataset, deleted_at = NULL",
        params![id, dataset, name, now()],
    )?;
    transaction.execute("INSERT OR IGNORE INTO origins VALUES (?, ?, ?)", [id, origin, name])?;
    Ok(replaced)
}

fn commit_batches(store: &Store, dataset: i64, batches: Receiver<Queued>) -> Result<()> {
    let mut rows_by_kind = BTreeMap::new();
    for (number, (batch, receipt)) in batches.into_iter().enumerate() {
        let _ = receipt.send(());
        let chunk = match &batch {
            Batch::Dispatches(dispatches) => EventChunk::of_dispatches(dispatches),
            Batch::Spans(spans) => EventChunk::of_spans(spans),
            Batch::Counters(columns) => {
                commit_counters(store, dataset, number, columns)?;
                continue;
            }
        };
        if chunk.rows > 0 {
            let rows = rows_by_kind.entry(chunk.kind).or_insert(0);
            commit_events(store, dataset, *rows, &chunk)?;
            *rows += chunk.rows;
        }
    }
    Ok(())
}

fn commit_events(store: &Store, dataset: i64, first_row: usize, chunk: &EventChunk) -> Result<()> {
    store.write_unsynced(|transaction| {
        transaction.prepare_cached("INSERT INTO event_chunks VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
            dataset,
            chunk.kind,
            first_row,
            chunk.rows,
            chunk.min_ns,
            chunk.max_ns
        ])?;
        let mut insert = transaction.prepare_cached("INSERT INTO event_columns VALUES (?, ?, ?, ?, ?)")?;
        for (name, data) in &chunk.columns {
            insert.execute(params![dataset, chunk.kind, first_row, name, data])?;
        }
        Ok(())
    })
}

fn commit_counters(store: &Store, dataset: i64, batch: usize, columns: &[CounterColumn]) -> Result<()> {
    let mut chunks: Vec<(&CounterColumn, Vec<u8>, Vec<u8>)> = Vec::with_capacity(columns.len());
    for column in columns {
        let dispatches = match chunks.last() {
            // The counters of one pass cover the same dispatches.
            Some((last, dispatches, _)) if last.dispatches == column.dispatches => dispatches.clone(),
            _ => codec::encode_integers(&column.dispatches.iter().map(|index| index.0.into()).collect::<Vec<_>>()),
        };
        chunks.push((column, dispatches, codec::encode_floats(&column.values)));
    }
    store.write_unsynced(|transaction| {
        let mut insert = transaction.prepare_cached("INSERT INTO counter_chunks VALUES (?, ?, ?, ?, ?)")?;
        for (column, dispatches, values) in &chunks {
            insert.execute(params![dataset, column.counter.0, batch, dispatches, values])?;
        }
        Ok(())
    })
}
