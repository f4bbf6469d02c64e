//! Results that take a scan of a run's events, kept with its dataset so that only the first request pays.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::{RunReader, RunRecord, Store, tables};

/// Names a result, and the code that worked it out.
#[derive(Clone, Copy)]
pub struct Derivation<'a> {
    /// Other code may give other numbers, so a result is only ever found by the code that stored it.
    pub build: &'a str,
    pub name: &'a str,
}

impl Derivation<'_> {
    fn folder(&self) -> String {
        format!("derived/{}/", self.build)
    }

    fn document_name(&self) -> String {
        self.folder() + self.name
    }
}

impl RunReader {
    /// One that cannot be read is as good as absent, since it can be worked out again.
    pub fn derived<T: DeserializeOwned>(&self, derivation: Derivation) -> Option<T> {
        tables::document(&self.snapshot, self.record().dataset, &derivation.document_name()).ok()
    }
}

impl Store {
    /// Does nothing if the run has been imported again since. Drop the reader first: with a rollback journal it
    /// would block this write.
    pub fn keep_derived<T: Serialize + DeserializeOwned>(
        &self,
        run: &RunRecord,
        derivation: Derivation,
        value: &T,
    ) -> Result<()> {
        let data = tables::pack_document(value)?;
        let drop_stale = "DELETE FROM documents WHERE dataset = ? AND name GLOB 'derived/*' AND instr(name, ?) != 1";
        let insert = "INSERT OR REPLACE INTO documents SELECT dataset, ?, ? FROM runs WHERE dataset = ?";
        self.write_unsynced(|transaction| {
            transaction.execute(drop_stale, params![run.dataset, derivation.folder()])?;
            transaction.execute(insert, params![derivation.document_name(), data, run.dataset])?;
            Ok(())
        })
    }
}
