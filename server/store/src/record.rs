//! What a list of runs shows of each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use profboard_model::elapsed::MainSteps;
use profboard_model::{Arch, Device, Diagnostic, RunMeasure};
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::tables::{json_column, select};
use crate::{Store, Upload, tables};

#[derive(Clone, Debug, PartialEq)]
pub struct RunRecord {
    pub id: String,
    pub name: String,
    /// The other names that it was imported under.
    pub other_names: Vec<String>,
    /// The paths that it was imported from.
    pub origins: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub notes: String,
    /// Those that people gave it, by name.
    pub measures: Vec<RunMeasure>,
    pub comments: u64,
    /// Of its project.
    pub pairing_rules: Vec<String>,
    /// When the application ran, according to the user or else the files. In Unix seconds, like the other times.
    pub date: Option<i64>,
    pub imported_at: i64,
    pub upload: Upload,
    pub deleted_at: Option<i64>,
    pub correction: DeviceCorrection,

    pub format: String,
    /// With the correction applied.
    pub devices: Vec<Device>,
    /// What the files say, where the correction gives another base architecture.
    pub overruled_arch: Option<Arch>,
    pub dispatches: Option<u64>,
    pub kernels: Option<u64>,
    pub kernel_time_ns: Option<i64>,
    pub elapsed_ns: Option<i64>,
    pub main_steps: Option<MainSteps>,
    pub regions: u64,
    /// Roughly what it takes in memory with its summary.
    pub held_bytes: u64,
    pub diagnostics: Vec<Diagnostic>,
    pub metadata: BTreeMap<String, String>,

    /// Whether it is known which rank each of its files was read as.
    pub is_seated: bool,

    pub(crate) dataset: i64,
    revision: i64,
}

/// A run's dataset and revision. Any import or edit changes it, whichever process makes it.
pub(crate) type Version = (i64, i64);

impl RunRecord {
    /// Whether the two have the same events. An import can replace them, and an edit does not.
    pub fn has_data_of(&self, other: &Self) -> bool {
        self.dataset == other.dataset
    }

    pub(crate) fn version(&self) -> Version {
        (self.dataset, self.revision)
    }
}

/// What the user says about a run's GPUs. It overrules the files, which stay as they were read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceCorrection {
    pub arch: Option<Arch>,
    pub product: Option<String>,
    pub facts: BTreeMap<String, f64>,
}

impl DeviceCorrection {
    /// A run whose files name no GPU gets one.
    pub fn apply(&self, devices: &mut Vec<Device>) {
        if devices.is_empty() && *self != Self::default() {
            devices.push(Device::default());
        }
        for device in devices {
            device.arch = self.arch.clone().or(device.arch.take());
            device.product = self.product.clone().or(device.product.take());
            device.facts.extend(self.facts.clone());
            device.corrected.extend(self.facts.keys().cloned());
        }
    }
}

/// The last list of runs. Other processes write to the store too, so it counts only while its versions are the stored ones.
#[derive(Default)]
pub(crate) struct RecordCache {
    versions: Vec<Version>,
    records: Arc<[Arc<RunRecord>]>,
}

impl Store {
    /// Every run, deleted ones included, the latest import first.
    pub fn runs(&self) -> Result<Arc<[Arc<RunRecord>]>> {
        let snapshot = self.snapshot()?;
        let query = "SELECT dataset, revision FROM runs ORDER BY rowid DESC";
        let versions: Vec<Version> = select(&snapshot, query, [], |row| Ok(row.try_into()?))?;
        let mut cache = self.record_cache();
        if cache.versions != versions {
            let known: HashMap<_, _> = cache.records.iter().map(|record| (record.version(), record)).collect();
            let record = |version: &Version| match known.get(version) {
                Some(&record) => Some(Ok(Arc::clone(record))),
                None => Some(load_dataset(&snapshot, version.0).transpose()?.map(Arc::new)),
            };
            *cache = RecordCache { records: versions.iter().filter_map(record).collect::<Result<_>>()?, versions };
        }
        Ok(Arc::clone(&cache.records))
    }

    /// The run with exactly this id, even if it is deleted.
    pub fn run(&self, id: &str) -> Result<Option<RunRecord>> {
        load(&*self.snapshot()?, id)
    }
}

fn load_dataset(connection: &Connection, dataset: i64) -> Result<Option<RunRecord>> {
    let mut query = connection.prepare_cached("SELECT id FROM runs WHERE dataset = ?")?;
    let id: String = query.query_row([dataset], |row| row.get(0))?;
    load(connection, &id)
}

pub(crate) fn load(connection: &Connection, id: &str) -> Result<Option<RunRecord>> {
    let query = "SELECT dataset, revision, name, notes, coalesce(runs.date, overviews.date), imported_at, deleted_at,
                        correction, format, dispatches, kernels, kernel_time_ns, regions, diagnostics, seating NOT NULL,
                        elapsed_ns, main_steps, held_bytes, upload, imported_by,
                        (SELECT count(*) FROM comments WHERE run = runs.id),
                        (SELECT json_group_array(pattern) FROM pairing_rules JOIN run_projects USING (project) WHERE run = runs.id)
                 FROM runs JOIN overviews USING (dataset) WHERE id = ?";
    let record = |row: &Row| {
        let (dataset, name): (i64, String) = (row.get(0)?, row.get(2)?);
        let correction: DeviceCorrection = json_column(row, 7)?;
        let mut devices = tables::devices(connection, dataset)?;
        let is_overruled = |arch: &Arch| correction.arch.as_ref().is_some_and(|said| said.base() != arch.base());
        let overruled_arch = devices.iter().filter_map(|device| device.arch.clone()).find(is_overruled);
        correction.apply(&mut devices);
        let origins = "SELECT DISTINCT path FROM origins WHERE run = ?";
        let other_names = "SELECT DISTINCT name FROM origins WHERE run = ? AND name != ?";
        let measures = "SELECT name, value, unit, is_higher_better FROM measures WHERE run = ?";
        Ok(RunRecord {
            id: id.to_owned(),
            other_names: select(connection, other_names, [id, &name], |row| Ok(row.get::<_, String>(0)?))?,
            name,
            origins: select(connection, origins, [id], |row| Ok(row.get::<_, String>(0)?))?,
            tags: select(connection, "SELECT key, value FROM tags WHERE run = ?", [id], |row| {
                Ok(<(String, String)>::try_from(row)?)
            })?,
            notes: row.get(3)?,
            measures: select(connection, measures, [id], |row| {
                let (name, value, unit, is_higher_better) = row.try_into()?;
                Ok(RunMeasure { name, value, unit, is_higher_better })
            })?,
            comments: row.get(20)?,
            pairing_rules: json_column(row, 21)?,
            upload: Upload { id: row.get(18)?, by: row.get(19)? },
            date: row.get(4)?,
            imported_at: row.get(5)?,
            deleted_at: row.get(6)?,
            correction,
            format: row.get(8)?,
            devices,
            overruled_arch,
            dispatches: row.get(9)?,
            kernels: row.get(10)?,
            kernel_time_ns: row.get(11)?,
            elapsed_ns: row.get(15)?,
            main_steps: json_column(row, 16)?,
            regions: row.get(12)?,
            held_bytes: row.get(17)?,
            diagnostics: json_column(row, 13)?,
            metadata: tables::metadata(connection, dataset)?,
            is_seated: row.get(14)?,
            dataset,
            revision: row.get(1)?,
        })
    };
    Ok(select::<_, Vec<_>>(connection, query, [id], record)?.pop())
}
