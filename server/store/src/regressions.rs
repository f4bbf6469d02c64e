//! The lasting changes for the worse that were found in projects' histories, and what became of each.

use rusqlite::{Connection, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::tables::{execute, json_column, select};
use crate::{ChangedProject, Store, now};

#[derive(Clone, Debug, PartialEq)]
pub struct Regression<T> {
    pub id: i64,
    pub project: String,
    /// Its first run.
    pub run: String,
    pub is_run_deleted: bool,
    pub finding: T,
    pub found_at: i64,
    pub gone_at: Option<i64>,
    pub accepted_at: Option<i64>,
    pub accepted_by: Option<String>,
    pub is_announced: bool,
    pub comments: u64,
}

/// What a search of a history has to say of one regression.
pub struct Sighting<T> {
    /// `None` for a new one.
    pub id: Option<i64>,
    pub run: String,
    pub finding: T,
    pub is_gone: bool,
}

fn regressions_where<T: DeserializeOwned>(
    connection: &Connection,
    condition: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<Regression<T>>> {
    let query = format!(
        "SELECT regressions.id, project, run, deleted_at NOT NULL, finding, found_at, gone_at, accepted_at, accepted_by,
                is_announced, (SELECT count(*) FROM comments WHERE regression = regressions.id)
         FROM regressions JOIN run_projects USING (run) JOIN runs ON runs.id = run
         WHERE {condition} ORDER BY regressions.id DESC"
    );
    select(connection, &query, parameters, |row| {
        Ok(Regression {
            id: row.get(0)?,
            project: row.get(1)?,
            run: row.get(2)?,
            is_run_deleted: row.get(3)?,
            finding: json_column(row, 4)?,
            found_at: row.get(5)?,
            gone_at: row.get(6)?,
            accepted_at: row.get(7)?,
            accepted_by: row.get(8)?,
            is_announced: row.get(9)?,
            comments: row.get(10)?,
        })
    })
}

impl Store {
    /// The latest found first.
    pub fn regressions<T: DeserializeOwned>(&self) -> Result<Vec<Regression<T>>> {
        regressions_where(&*self.snapshot()?, "true", [])
    }

    /// The open ones that were found after this time and have not been announced, in projects that are at rest.
    pub fn unannounced_regressions<T: DeserializeOwned>(&self, since: i64) -> Result<Vec<Regression<T>>> {
        let condition = "NOT is_announced AND gone_at IS NULL AND accepted_at IS NULL AND found_at > ?
                         AND project NOT IN (SELECT project FROM changed_projects)";
        regressions_where(&*self.snapshot()?, condition, [since])
    }

    pub fn regression<T: DeserializeOwned>(&self, id: i64) -> Result<Option<Regression<T>>> {
        Ok(regressions_where(&*self.snapshot()?, "regressions.id = ?", [id])?.pop())
    }

    /// Keeps the outcome of a search of a project's history. `sightings` is given the regressions that are known. It
    /// does nothing if a later search has been kept meanwhile.
    pub fn settle_project<T: Serialize + DeserializeOwned>(
        &self,
        project: &ChangedProject,
        series: Option<&impl Serialize>,
        sightings: impl Fn(Vec<Regression<T>>) -> Vec<Sighting<T>>,
    ) -> Result<()> {
        let name = &project.name;
        self.write_unsynced(|transaction| {
            if !transaction.prepare_cached("SELECT 1 FROM changed_projects WHERE project = ?")?.exists([name])? {
                return Ok(());
            }
            for Sighting { id, run, finding, is_gone } in sightings(regressions_where(transaction, "project = ?", [name])?) {
                let keep = "INSERT INTO regressions (id, run, finding, found_at, gone_at)
                            SELECT ?1, id, ?3, ?4, iif(?5, ?4, NULL) FROM runs WHERE id = ?2
                            ON CONFLICT (id) DO UPDATE SET run = ?2, finding = ?3, gone_at = iif(?5, coalesce(gone_at, ?4), NULL)";
                execute(transaction, keep, params![id, run, serde_json::to_string(&finding)?, now(), is_gone])?;
            }
            execute(transaction, "DELETE FROM project_series WHERE project = ?", [name])?;
            if let Some(series) = series {
                execute(transaction, "INSERT INTO project_series VALUES (?, ?)", [name, &serde_json::to_string(series)?])?;
            }
            execute(transaction, "DELETE FROM changed_projects WHERE project = ? AND mark = ?", (name, project.mark))?;
            Ok(())
        })
    }

    /// Of two people who accept it at once, the first is kept.
    pub fn set_accepted(&self, id: i64, is_accepted: bool, by: Option<&str>) -> Result<()> {
        let change = "UPDATE regressions SET accepted_at = iif(?2, ?3, NULL), accepted_by = iif(?2, ?4, NULL)
                      WHERE id = ?1 AND (accepted_at NOT NULL) != ?2";
        self.write(|transaction| execute(transaction, change, params![id, is_accepted, now(), by]).map(drop))
    }

    pub fn set_announced(&self, id: i64) -> Result<()> {
        let change = "UPDATE regressions SET is_announced = true WHERE id = ?";
        self.write(|transaction| execute(transaction, change, [id]).map(drop))
    }
}
