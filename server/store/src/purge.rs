//! Removing what nobody can reach any more, and giving its disk space back.

use std::time::Duration;

use crate::database::BUSY_TIMEOUT;
use crate::error::Result;
use crate::tables::{DATASET_TABLES, select};
use crate::{Store, now};

/// How long a deleted run can be brought back.
pub const DELETION_GRACE_SECONDS: i64 = 7 * 24 * 60 * 60;
/// These keep each transaction short, and its log small enough for a disk that is nearly full.
const ROWS_PER_TRANSACTION: usize = 1000;
const PAGES_PER_TRANSACTION: usize = 1000;

impl Store {
    /// Removes expired deletions, and all that importers which are gone left behind. Cheap where there is nothing.
    pub fn purge(&self) -> Result<()> {
        self.sweep_scratch()?;
        let expiry = now() - DELETION_GRACE_SECONDS;
        for id in self.column_of::<String>("SELECT id FROM runs WHERE deleted_at <= ?", [expiry])? {
            self.write(|transaction| {
                Ok(transaction.execute("DELETE FROM runs WHERE id = ? AND deleted_at <= ?", (&id, expiry))?)
            })?;
        }
        for owner in self.column_of::<String>("SELECT DISTINCT owner FROM datasets WHERE owner NOT NULL", [])? {
            if !self.importer_is_alive(&owner) {
                let disown = "UPDATE datasets SET owner = NULL WHERE owner = ?";
                self.write_unsynced(|transaction| Ok(transaction.execute(disown, [&owner])?))?;
            }
        }
        let garbage = "SELECT id FROM datasets WHERE owner IS NULL AND id NOT IN (SELECT dataset FROM runs)";
        self.column_of(garbage, [])?.into_iter().try_for_each(|dataset| self.discard_dataset(dataset))
    }

    /// Removes a run for good, now.
    pub fn purge_run(&self, id: &str) -> Result<()> {
        self.write(|transaction| Ok(transaction.execute("DELETE FROM runs WHERE id = ?", [id])?))?;
        self.purge()
    }

    fn column_of<T: rusqlite::types::FromSql>(&self, query: &str, parameters: impl rusqlite::Params) -> Result<Vec<T>> {
        select(&*self.snapshot()?, query, parameters, |row| Ok(row.get(0)?))
    }

    /// Deletes a dataset, unless a run points to it. Its own row goes last, so an interrupted call is taken up again.
    pub(crate) fn discard_dataset(&self, dataset: i64) -> Result<()> {
        if !self.column_of::<i64>("SELECT 1 FROM runs WHERE dataset = ?", [dataset])?.is_empty() {
            return Ok(());
        }
        // On a full disk, the log's own space is the only room for the deletion.
        let _ = self.checkpoint("RESTART");
        for table in DATASET_TABLES {
            let delete =
                format!("DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE dataset = ? LIMIT ?)");
            let step = (dataset, ROWS_PER_TRANSACTION);
            while self.write_unsynced(|transaction| Ok(transaction.execute(&delete, step)?))? == ROWS_PER_TRANSACTION {}
        }
        self.shrink()?;
        self.write_unsynced(|transaction| Ok(transaction.execute("DELETE FROM datasets WHERE id = ?", [dataset])?))?;
        self.checkpoint("TRUNCATE")
    }

    fn shrink(&self) -> Result<()> {
        let vacuum = format!("PRAGMA incremental_vacuum({PAGES_PER_TRANSACTION})");
        // The pragma frees one page for each row that is read from it.
        let step = |transaction: &rusqlite::Transaction| select::<(), Vec<()>>(transaction, &vacuum, [], |_| Ok(()));
        while self.write_unsynced(step)?.len() == PAGES_PER_TRANSACTION {}
        Ok(())
    }

    /// Moves the log into the file, which only then shrinks. A slow reader puts that off until a later write.
    fn checkpoint(&self, mode: &str) -> Result<()> {
        let writer = self.writer();
        writer.busy_timeout(Duration::from_millis(250))?;
        let outcome = writer.execute_batch(&format!("PRAGMA wal_checkpoint({mode})"));
        writer.busy_timeout(BUSY_TIMEOUT)?;
        Ok(outcome?)
    }
}
