//! Results that take a scan of a run's events, kept with its dataset so that only the first request pays.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::{RunReader, RunRecord, Store, tables};

/// Another version may work things out differently, so each keeps its own.
fn document_name(name: &str) -> String {
    format!("derived/{}/{name}", env!("CARGO_PKG_VERSION"))
}

impl RunReader {
    /// One that cannot be read is as good as absent, since it can be worked out again.
    pub fn derived<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        tables::document(&self.snapshot, self.record().dataset, &document_name(name)).ok()
    }
}

impl Store {
    /// Does nothing if the run has been imported again since. Drop the reader first: with a rollback journal it
    /// would block this write.
    pub fn keep_derived<T: Serialize + DeserializeOwned>(&self, run: &RunRecord, name: &str, value: &T) -> Result<()> {
        let row = (document_name(name), tables::pack_document(value)?);
        let insert = "INSERT OR REPLACE INTO documents SELECT dataset, ?, ? FROM runs WHERE dataset = ?";
        self.write_unsynced(|transaction| Ok(transaction.execute(insert, params![row.0, row.1, run.dataset])?))?;
        Ok(())
    }
}
