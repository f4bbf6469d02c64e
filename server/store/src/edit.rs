//! Changing what people say about a run, and deleting it.

use std::collections::BTreeMap;

use profboard_model::{Arch, RunMeasure};
use rusqlite::{Transaction, params};

use crate::error::Result;
use crate::tables::{execute, json_column, select};
use crate::{DeviceCorrection, RunRecord, Store, now, projects, record};

/// What is `None` or absent stays as it is. An inner `None` takes back what the user said before.
#[derive(Clone, Debug, Default)]
pub struct RunEdit {
    pub name: Option<String>,
    pub notes: Option<String>,
    pub date: Option<Option<i64>>,
    pub tags: BTreeMap<String, Option<String>>,
    /// By name.
    pub measures: BTreeMap<String, Option<RunMeasure>>,
    pub arch: Option<Option<Arch>>,
    pub product: Option<Option<String>>,
    pub facts: BTreeMap<String, Option<f64>>,
}

impl Store {
    /// `None` where there is no such run.
    pub fn edit_run(&self, id: &str, edit: &RunEdit) -> Result<Option<RunRecord>> {
        self.write(|transaction| {
            projects::mark_changed(transaction, id)?;
            apply(transaction, id, edit)?;
            record::load(transaction, id)
        })
    }

    /// Hides a run or brings it back. Its data stays until it is purged. `None` where there is no such run.
    pub fn set_deleted(&self, id: &str, is_deleted: bool) -> Result<Option<RunRecord>> {
        self.write(|transaction| {
            transaction.execute(
                "UPDATE runs SET deleted_at = iif(?, coalesce(deleted_at, ?), NULL), revision = random() WHERE id = ?",
                params![is_deleted, now(), id],
            )?;
            projects::mark_changed(transaction, id)?;
            record::load(transaction, id)
        })
    }
}

/// The part of an edit that overwrites nothing which people have set on this run.
pub(crate) fn of_unset_fields(transaction: &Transaction, id: &str, edit: &RunEdit) -> Result<RunEdit> {
    let query = "SELECT name IN (SELECT name FROM origins WHERE run = id), notes = '', date IS NULL, correction
                 FROM runs WHERE id = ?";
    let (is_unnamed, lacks_notes, is_undated, correction): (bool, bool, bool, String) =
        transaction.prepare_cached(query)?.query_row([id], |row| row.try_into())?;
    let correction: DeviceCorrection = serde_json::from_str(&correction)?;
    let keys: Vec<String> = select(transaction, "SELECT key FROM tags WHERE run = ?", [id], |row| Ok(row.get(0)?))?;
    let measured: Vec<String> =
        select(transaction, "SELECT name FROM measures WHERE run = ?", [id], |row| Ok(row.get(0)?))?;
    let mut edit = edit.clone();
    edit.name.take_if(|_| !is_unnamed);
    edit.notes.take_if(|_| !lacks_notes);
    edit.date.take_if(|_| !is_undated);
    edit.arch.take_if(|_| correction.arch.is_some());
    edit.product.take_if(|_| correction.product.is_some());
    edit.tags.retain(|key, _| !keys.contains(key));
    edit.measures.retain(|name, _| !measured.contains(name));
    edit.facts.retain(|fact, _| !correction.facts.contains_key(fact));
    Ok(edit)
}

pub(crate) fn apply(transaction: &Transaction, id: &str, edit: &RunEdit) -> Result<()> {
    let query = "SELECT correction FROM runs WHERE id = ?";
    let known: Vec<DeviceCorrection> = select(transaction, query, [id], |row| json_column(row, 0))?;
    let Some(mut correction) = known.into_iter().next() else { return Ok(()) };
    correction.arch = edit.arch.clone().unwrap_or(correction.arch);
    correction.product = edit.product.clone().unwrap_or(correction.product);
    for (fact, value) in &edit.facts {
        match value.filter(|value| value.is_finite()) {
            Some(value) => correction.facts.insert(fact.clone(), value),
            None => correction.facts.remove(fact),
        };
    }
    execute(
        transaction,
        "UPDATE runs SET name = coalesce(?, name), notes = coalesce(?, notes), date = iif(?, ?, date), correction = ?,
                         revision = random()
         WHERE id = ?",
        params![
            edit.name,
            edit.notes,
            edit.date.is_some(),
            edit.date.flatten(),
            serde_json::to_string(&correction)?,
            id
        ],
    )?;
    for (key, value) in &edit.tags {
        match value {
            Some(value) => execute(transaction, "INSERT OR REPLACE INTO tags VALUES (?, ?, ?)", [id, key, value])?,
            None => execute(transaction, "DELETE FROM tags WHERE run = ? AND key = ?", [id, key])?,
        };
    }
    for (name, measure) in &edit.measures {
        match measure {
            Some(RunMeasure { value, unit, is_higher_better, .. }) => {
                let row = params![id, name, value, unit, is_higher_better];
                execute(transaction, "REPLACE INTO measures VALUES (?, ?, ?, ?, ?)", row)?
            }
            None => execute(transaction, "DELETE FROM measures WHERE run = ? AND name = ?", [id, name])?,
        };
    }
    projects::mark_changed(transaction, id)
}
