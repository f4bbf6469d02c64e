//! Keeps the runs of a list together by project, workload or upload.

use std::collections::HashMap;
use std::sync::Arc;

use profboard_analysis::workloads;
use profboard_api::{self as api, RunGroup, RunGrouping, format, link};
use profboard_store::{RunRecord, Store, Topic};

use super::{Result, members, runs, sides};

/// By run id.
type Workloads = HashMap<String, Arc<api::TrendWorkload>>;

/// A group comes where its first run did, and keeps its runs' order.
pub fn grouped(
    store: &Store,
    records: Vec<Arc<RunRecord>>,
    by: RunGrouping,
) -> Result<Vec<(Arc<RunRecord>, Arc<RunGroup>)>> {
    let workloads = if by == RunGrouping::Workload { workloads_of(store, &records)? } else { Arc::default() };
    let key = |record: &RunRecord| match by {
        RunGrouping::Project => api::project_of(&record.tags).map(str::to_owned),
        RunGrouping::Workload => workloads.get(&record.id).map(|workload| workload.key.clone()),
        RunGrouping::Upload => record.upload.id.clone(),
    };
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<Arc<RunRecord>>>::new());
    for record in records {
        let place = *places.entry(key(&record)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(record);
    }
    let describe = |first: &RunRecord| match (by, key(first)) {
        (RunGrouping::Project, Some(name)) => (name.clone(), Some(link::project(&name))),
        (RunGrouping::Project, None) => ("No project".to_owned(), None),
        (RunGrouping::Workload, Some(key)) => {
            let project = api::project_of(&first.tags).map(str::to_owned);
            let query = api::TrendQuery { workload: Some(first.id.clone()), project, ..Default::default() };
            (workloads.get(&first.id).map_or(key, |workload| workload.label.clone()), Some(link::trends(&query)))
        }
        (RunGrouping::Workload, None) => ("Other runs".to_owned(), None),
        (RunGrouping::Upload, upload @ Some(_)) => {
            let when = format::date(&runs::rfc3339(first.imported_at).unwrap_or_default());
            let by = first.upload.by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
            (
                format!("Imported {when} UTC{by}"),
                Some(link::campaign(&api::CampaignQuery { upload, ..Default::default() })),
            )
        }
        (RunGrouping::Upload, None) => ("Earlier imports".to_owned(), None),
    };
    let with_group = |own: Vec<Arc<RunRecord>>| {
        let (label, link) = describe(&own[0]);
        let group = Arc::new(RunGroup { label, runs: own.len() as u64, link });
        own.into_iter().map(move |record| (record, Arc::clone(&group)))
    };
    Ok(groups.into_iter().flat_map(with_group).collect())
}

/// Of as many of the latest runs as a trend would take.
fn workloads_of(store: &Store, records: &[Arc<RunRecord>]) -> Result<Arc<Workloads>> {
    const ENTRY_BYTES: u64 = 100;
    let mut latest = Vec::from_iter(records.iter().map(|record| &**record));
    latest.sort_by_key(|record| std::cmp::Reverse((sides::time(record), &record.id)));
    store.remember(Topic::new(latest.iter().copied(), "workloads"), 0, || {
        let profiles = members::load(store, &latest, &api::Selection::default(), None)?.profiles;
        let mut by_run = Workloads::new();
        for (workload, ids) in workloads::of_runs(&Vec::from_iter(profiles.iter().rev().map(|profile| &**profile))) {
            let workload = Arc::new(workload);
            by_run.extend(ids.into_iter().map(|id| (id, Arc::clone(&workload))));
        }
        Ok((by_run, ENTRY_BYTES * latest.len() as u64))
    })
}
