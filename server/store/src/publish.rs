//! Making datasets visible as runs.

use rusqlite::{OptionalExtension, Transaction, params};

use crate::error::{Error, Result};
use crate::tables::{Destination, ROWS_PER_TRANSACTION, Tables, execute};
use crate::writer::new_dataset;
use crate::{DatasetWriter, RunEdit, RunRecord, Store, edit, now, projects, record};

/// A run that has been read, and that nobody sees yet.
pub struct Finished<'scratch> {
    pub(crate) writer: DatasetWriter<'scratch>,
    pub(crate) format: String,
    pub(crate) unwritten: Option<Tables>,
}

impl Finished<'_> {
    /// Writes the rest, and returns the dataset, which a run must point to by the end of the transaction.
    pub(crate) fn write(&self, transaction: &Transaction) -> Result<i64> {
        let own = self.writer.dataset;
        let dataset = own.map_or_else(|| new_dataset(transaction, None), |own| release(transaction, own))?;
        if let Some(tables) = &self.unwritten {
            tables.write(Destination::Open(transaction), dataset, &self.format)?;
        }
        Ok(dataset)
    }
}

/// Tells apart jobs that are made of the same files.
pub struct Seating {
    /// Of which rank each file was read as.
    pub hash: String,
    /// The run's id where the usual one belongs to another seating.
    pub spare_id: String,
}

/// One import, which all its runs share.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Upload {
    pub id: Option<String>,
    /// A token's name, or a user's.
    pub by: Option<String>,
}

/// A dataset, and what it is published as.
pub struct Publication<'scratch> {
    pub dataset: Finished<'scratch>,
    pub id: String,
    pub seating: Option<Seating>,
    /// The name that the files suggest. A run that is already stored keeps its own, and is also found by this one.
    pub name: String,
    /// The file or folder that it was read from.
    pub origin: String,
    /// A run that is already stored keeps its first.
    pub upload: Upload,
    /// What the user said about the run with this import. It changes nothing that people have set before.
    pub edit: RunEdit,
}

pub struct Published {
    pub run: RunRecord,
    /// The run as it was, if it was stored already.
    pub before: Option<RunRecord>,
}

impl Publication<'_> {
    /// Whether no more should go into the same call of [`Store::publish`].
    pub fn fill_a_transaction(group: &[Self]) -> bool {
        const MAX_RUNS: usize = 32;
        let rows = group.iter().filter_map(|one| one.dataset.unwritten.as_ref()).map(Tables::rows);
        group.len() >= MAX_RUNS || rows.sum::<usize>() >= ROWS_PER_TRANSACTION
    }

    fn free_or_own_id(&self, transaction: &Transaction) -> Result<&str> {
        let Some(Seating { hash, spare_id }) = &self.seating else { return Ok(&self.id) };
        let mut query = transaction.prepare_cached("SELECT seating FROM runs WHERE id = ?")?;
        let mut seating_of = |id| query.query_row([id], |row| row.get::<_, Option<String>>(0)).optional();
        let is_taken = seating_of(&self.id)?.flatten().is_some_and(|stored| stored != *hash);
        Ok(if is_taken || seating_of(spare_id)?.is_some() { spare_id } else { &self.id })
    }

    fn write(&self, transaction: &Transaction) -> Result<Published> {
        let (id, dataset) = (self.free_or_own_id(transaction)?, self.dataset.write(transaction)?);
        let before = record::load(transaction, id)?;
        projects::mark_changed(transaction, id)?;
        let (seating, Upload { id: upload, by }) = (self.seating.as_ref().map(|seating| &seating.hash), &self.upload);
        execute(
            transaction,
            "INSERT INTO runs (id, dataset, name, imported_at, seating, upload, imported_by) VALUES (?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET dataset = excluded.dataset, seating = excluded.seating, deleted_at = NULL",
            params![id, dataset, self.name, now(), seating, upload, by],
        )?;
        let unset = before.as_ref().map(|_| edit::of_unset_fields(transaction, id, &self.edit)).transpose()?;
        execute(transaction, "INSERT OR IGNORE INTO origins VALUES (?, ?, ?)", [id, &self.origin, &self.name])?;
        edit::apply(transaction, id, unset.as_ref().unwrap_or(&self.edit))?;
        let run = record::load(transaction, id)?.ok_or_else(|| Error::damaged("a published run is missing"))?;
        Ok(Published { run, before })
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
    pub fn publish(&self, mut group: Vec<Publication>) -> Vec<Result<Published>> {
        let written: Result<Vec<_>> =
            self.write_unsynced(|transaction| group.iter().map(|one| one.write(transaction)).collect());
        let written = match written {
            Ok(written) => written,
            Err(error) if group.len() == 1 => return vec![Err(error)],
            Err(_) => return group.into_iter().flat_map(|one| self.publish(vec![one])).collect(),
        };
        // They are the runs' now, and not the writers' to delete.
        group.iter_mut().for_each(|one| one.dataset.writer.dataset = None);
        for replaced in written.iter().filter_map(|one| Some(one.before.as_ref()?.dataset)) {
            // No crash can keep this and lose the step before, and the next purge finishes what fails here.
            let _ = self.discard_dataset(replaced);
        }
        written.into_iter().map(Ok).collect()
    }
}
