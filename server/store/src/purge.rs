//! Removing what nobody can reach any more, and giving its disk space back.

use std::time::Duration;

use rusqlite::Transaction;

use crate::database::BUSY_TIMEOUT;
use crate::error::{Error, Result};
use crate::tables::{DATASET_TABLES, select};
use crate::{Store, now, projects, room};

/// How long a deleted run can be brought back.
pub const DELETION_GRACE_SECONDS: i64 = 7 * 24 * 60 * 60;
/// Rows or pages. It keeps each transaction short.
const STEP: usize = 1000;
pub(crate) const MARK_RESIDUE: &str = "INSERT OR IGNORE INTO residue VALUES (true)";
/// How long readers are waited for before the log is emptied: in passing, and when it holds what was purged.
const BRIEFLY: Duration = Duration::from_millis(250);
const PATIENTLY: Duration = Duration::from_secs(20);

impl Store {
    /// Removes expired deletions, and all that importers which are gone left behind. Cheap where there is nothing.
    pub fn purge(&self) -> Result<()> {
        self.sweep_scratch()?;
        let expiry = now() - DELETION_GRACE_SECONDS;
        for id in self.column_of::<String>("SELECT id FROM runs WHERE deleted_at <= ?", [expiry])? {
            let delete = "DELETE FROM runs WHERE id = ? AND deleted_at <= ?";
            self.with_room(|| self.write(|transaction| Ok(transaction.execute(delete, (&id, expiry))?)))?;
        }
        for owner in self.column_of::<String>("SELECT DISTINCT owner FROM datasets WHERE owner NOT NULL", [])? {
            if !self.importer_is_alive(&owner) {
                let disown = "UPDATE datasets SET owner = NULL WHERE owner = ?";
                self.with_room(|| self.write_unsynced(|transaction| Ok(transaction.execute(disown, [&owner])?)))?;
            }
        }
        let garbage = "SELECT id FROM datasets WHERE owner IS NULL AND id NOT IN (SELECT dataset FROM runs)";
        self.column_of(garbage, [])?.into_iter().try_for_each(|dataset| self.discard_dataset(dataset))?;
        self.remove_residue()
    }

    /// Removes runs for good, now, and leaves nothing of them to read in the store's files.
    pub fn purge_runs(&self, ids: &[String]) -> Result<()> {
        for id in ids {
            let delete = |transaction: &Transaction| {
                projects::mark_changed(transaction, id)?;
                transaction.execute("DELETE FROM runs WHERE id = ?", [id])?;
                Ok(transaction.execute_batch(MARK_RESIDUE)?)
            };
            self.with_room(|| self.write(delete))?;
        }
        self.purge()
    }

    /// SQLite moves rows between pages, and can leave copies that a deletion does not blank. Only a rewrite is sure
    /// to drop them. On a disk without room for one, it waits for a later purge.
    fn remove_residue(&self) -> Result<()> {
        let is_marked = !self.column_of::<bool>("SELECT is_present FROM residue", [])?.is_empty();
        if !is_marked {
            return Ok(());
        }
        let rewritten = self.rewrite();
        self.checkpoint("TRUNCATE", PATIENTLY)?;
        rewritten
    }

    fn rewrite(&self) -> Result<()> {
        let writer = self.writer();
        if room::fits_twice_more(self.folder(), &writer)? {
            writer.execute_batch("VACUUM; DELETE FROM residue")?;
        }
        Ok(())
    }

    pub(crate) fn column_of<T: rusqlite::types::FromSql>(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<T>> {
        select(&*self.snapshot()?, query, parameters, |row| Ok(row.get(0)?))
    }

    /// Deletes a dataset, unless a run points to it. Its own row goes last, so an interrupted call is taken up again.
    pub(crate) fn discard_dataset(&self, dataset: i64) -> Result<()> {
        if !self.column_of::<i64>("SELECT 1 FROM runs WHERE dataset = ?", [dataset])?.is_empty() {
            return Ok(());
        }
        for table in DATASET_TABLES {
            let delete =
                format!("DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE dataset = ? LIMIT ?)");
            self.in_steps(|transaction, rows| Ok(transaction.execute(&delete, (dataset, rows))?))?;
        }
        self.in_steps(|transaction, pages| {
            // The pragma frees one page for each row that is read from it.
            let freed: Vec<()> = select(transaction, &format!("PRAGMA incremental_vacuum({pages})"), [], |_| Ok(()))?;
            Ok(freed.len())
        })?;
        self.in_steps(|transaction, _| Ok(transaction.execute("DELETE FROM datasets WHERE id = ?", [dataset])?))?;
        self.checkpoint("TRUNCATE", BRIEFLY)?;
        room::keep_reserve(self.folder());
        Ok(())
    }

    /// Repeats `step` until it does less than it was asked to. On a full disk it is asked for less at a time.
    fn in_steps(&self, step: impl Fn(&Transaction, usize) -> Result<usize>) -> Result<()> {
        let mut size = STEP;
        loop {
            match self.with_room(|| self.write_unsynced(|transaction| step(transaction, size))) {
                Ok(done) if done < size => return Ok(()),
                Ok(_) => {}
                Err(Error::Full(_)) if size > 1 => size /= 2,
                Err(error) => return Err(error),
            }
        }
    }

    /// For a write that leads to freeing space. On a full disk it is tried again, in the room of the log and the reserve.
    fn with_room<T>(&self, write: impl Fn() -> Result<T>) -> Result<T> {
        match write() {
            Err(Error::Full(_)) => {
                room::release_reserve(self.folder());
                self.checkpoint("RESTART", BRIEFLY).and_then(|()| write())
            }
            outcome => outcome,
        }
    }

    /// Moves the log into the file, which only then shrinks. A slower reader puts that off until a later write.
    fn checkpoint(&self, mode: &str, patience: Duration) -> Result<()> {
        let writer = self.writer();
        writer.busy_timeout(patience)?;
        let outcome = writer.execute_batch(&format!("PRAGMA wal_checkpoint({mode})"));
        writer.busy_timeout(BUSY_TIMEOUT)?;
        Ok(outcome?)
    }
}
