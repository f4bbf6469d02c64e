//! Making datasets visible as runs.

use rusqlite::{Transaction, params};

use crate::error::{Error, Result};
use crate::tables::{Destination, ROWS_PER_TRANSACTION, Tables, execute, select};
use crate::writer::new_dataset;
use crate::{DatasetWriter, RunEdit, RunRecord, Store, edit, now, record};

/// A run that has been read, and that nobody sees yet.
pub struct Finished<'scratch> {
    pub(crate) writer: DatasetWriter<'scratch>,
    pub(crate) format: &'static str,
    pub(crate) unwritten: Option<Tables>,
}

/// A dataset, and what it is published as.
pub struct Publication<'scratch> {
    pub dataset: Finished<'scratch>,
    pub id: String,
    /// The name that the files suggest. A run that is already stored keeps its own, and is also found by this one.
    pub name: String,
    /// The file or folder that it was read from.
    pub origin: String,
    /// What the user said about the run with this import.
    pub edit: RunEdit,
}

impl Publication<'_> {
    /// Whether no more should go into the same call of [`Store::publish`].
    pub fn fill_a_transaction(group: &[Self]) -> bool {
        const MAX_RUNS: usize = 32;
        let rows = group.iter().filter_map(|one| one.dataset.unwritten.as_ref()).map(Tables::rows);
        group.len() >= MAX_RUNS || rows.sum::<usize>() >= ROWS_PER_TRANSACTION
    }

    /// Also returns the dataset that the run had before.
    fn write(&self, transaction: &Transaction) -> Result<(RunRecord, Option<i64>)> {
        let Self { dataset: Finished { writer, format, unwritten }, id, name, origin, edit } = self;
        let dataset = writer.dataset.map_or_else(|| new_dataset(transaction, None), |own| release(transaction, own))?;
        unwritten.iter().try_for_each(|tables| tables.write(Destination::Open(transaction), dataset, format))?;
        let mut replaced: Vec<i64> =
            select(transaction, "SELECT dataset FROM runs WHERE id = ?", [id], |row| Ok(row.get(0)?))?;
        execute(
            transaction,
            "INSERT INTO runs (id, dataset, name, imported_at) VALUES (?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET dataset = excluded.dataset, deleted_at = NULL",
            params![id, dataset, name, now()],
        )?;
        execute(transaction, "INSERT OR IGNORE INTO origins VALUES (?, ?, ?)", [id, origin, name])?;
        edit::apply(transaction, id, edit)?;
        let record = record::load(transaction, id)?.ok_or_else(|| Error::damaged("a published run is missing"))?;
        Ok((record, replaced.pop()))
    }
}

/// Takes a dataset from its importer.
fn release(transaction: &Transaction, dataset: i64) -> Result<i64> {
    match execute(transaction, "UPDATE datasets SET owner = NULL WHERE id = ? AND owner NOT NULL", [dataset])? {
        0 => Err(Error::damaged("the import's scratch folder was removed while it ran, and its data with it")),
        _ => Ok(dataset),
    }
}

impl Store {
    /// Makes the runs visible, in their order, and [`Store::sync`] then makes them durable. A run with the same id, even
    /// a deleted one, gets the new data and keeps the rest.
    ///
    /// They share a transaction, since a commit costs more than a small run's rows. One that fails costs no other.
    pub fn publish(&self, mut group: Vec<Publication>) -> Vec<Result<RunRecord>> {
        let written: Result<Vec<_>> =
            self.write_unsynced(|transaction| group.iter().map(|one| one.write(transaction)).collect());
        let written = match written {
            Ok(written) => written,
            Err(error) if group.len() == 1 => return vec![Err(error)],
            Err(_) => return group.into_iter().flat_map(|one| self.publish(vec![one])).collect(),
        };
        // They are the runs' now, and not the writers' to delete.
        group.iter_mut().for_each(|one| one.dataset.writer.dataset = None);
        for replaced in written.iter().filter_map(|(_, replaced)| *replaced) {
            // No crash can keep this and lose the step before, and the next purge finishes what fails here.
            let _ = self.discard_dataset(replaced);
        }
        written.into_iter().map(|(record, _)| Ok(record)).collect()
    }
}
