//! What is kept for each project. The runs without one are those of the project "".

use std::collections::HashMap;

use rusqlite::Transaction;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::tables::{execute, json_column, select};
use crate::{RunRecord, Store, record};

/// A project whose runs have changed since its history was last searched.
#[derive(Clone, Debug)]
pub struct ChangedProject {
    pub name: String,
    pub changed_at: i64,
    pub(crate) mark: i64,
}

/// Marks the project that this run is in now.
pub(crate) fn mark_changed(transaction: &Transaction, run: &str) -> Result<()> {
    let mark = "REPLACE INTO changed_projects (project) SELECT project FROM run_projects WHERE run = ?";
    execute(transaction, mark, [run]).map(drop)
}

impl Store {
    pub fn changed_projects(&self) -> Result<Vec<ChangedProject>> {
        select(&*self.snapshot()?, "SELECT project, changed_at, mark FROM changed_projects", [], |row| {
            let (name, changed_at, mark) = row.try_into()?;
            Ok(ChangedProject { name, changed_at, mark })
        })
    }

    /// Those that ran last, the latest first, without the deleted ones. It reads no other project's records.
    pub fn latest_runs_of(&self, project: &str, most: usize) -> Result<Vec<RunRecord>> {
        let snapshot = self.snapshot()?;
        let query = "SELECT id FROM runs JOIN overviews USING (dataset) JOIN run_projects ON run = id
                     WHERE project = ? AND deleted_at IS NULL
                     ORDER BY coalesce(runs.date, overviews.date, imported_at) DESC, runs.rowid DESC LIMIT ?";
        let ids: Vec<String> = select(&snapshot, query, (project, most), |row| Ok(row.get(0)?))?;
        ids.iter().filter_map(|id| record::load(&snapshot, id).transpose()).collect()
    }

    pub fn count_runs_of(&self, project: &str) -> Result<usize> {
        let query = "SELECT count(*) FROM runs JOIN run_projects ON run = id WHERE project = ? AND deleted_at IS NULL";
        Ok(self.snapshot()?.query_row(query, [project], |row| row.get(0))?)
    }

    /// By project, what [`Self::settle_project`] was last given.
    pub fn project_series<T: DeserializeOwned>(&self) -> Result<HashMap<String, T>> {
        let query = "SELECT project, series FROM project_series";
        select(&*self.snapshot()?, query, [], |row| Ok((row.get::<_, String>(0)?, json_column(row, 1)?)))
    }

    /// Each with its project, the oldest first.
    pub fn pairing_rules(&self) -> Result<Vec<(String, String)>> {
        let query = "SELECT project, pattern FROM pairing_rules ORDER BY rowid";
        select(&*self.snapshot()?, query, [], |row| Ok(row.try_into()?))
    }

    /// Adds a rule or removes it. False where that changes nothing.
    pub fn set_pairing_rule(&self, project: &str, pattern: &str, is_kept: bool) -> Result<bool> {
        let change = match is_kept {
            true => "INSERT OR IGNORE INTO pairing_rules VALUES (?, ?)",
            false => "DELETE FROM pairing_rules WHERE project = ? AND pattern = ?",
        };
        // A run's record has its project's rules, so whatever was worked out under the old ones is forgotten.
        let revise = "UPDATE runs SET revision = random() WHERE id IN (SELECT run FROM run_projects WHERE project = ?)";
        self.write(|transaction| {
            let is_changed = execute(transaction, change, [project, pattern])? > 0;
            if is_changed {
                execute(transaction, revise, [project])?;
                execute(transaction, "REPLACE INTO changed_projects (project) VALUES (?)", [project])?;
            }
            Ok(is_changed)
        })
    }
}
