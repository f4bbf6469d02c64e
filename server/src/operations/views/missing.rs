//! The runs that a link needs and the store no longer has.

use std::collections::{BTreeMap, BTreeSet};

use profboard_api::{MissingRun, MissingRuns, PageLink, SAVED_PARAMETER};
use profboard_store::Store;

use super::Time;
use crate::operations::{Error, Result, runs, trends};

const ID_LENGTH: usize = 16;

pub fn missing_runs(store: &Store, text: &str) -> Result<MissingRuns> {
    let link = PageLink::parse(text);
    let saved_with = match link.get(SAVED_PARAMETER).map(|view| super::runs_of(store, view)) {
        None | Some(Err(Error::NotFound(_))) => Vec::new(),
        Some(runs) => runs?,
    };
    let needed: BTreeSet<&str> = link.runs().into_iter().chain(saved_with.iter().map(String::as_str)).collect();
    let records = store.runs()?;
    let by_id: BTreeMap<&str, _> = records.iter().map(|record| (record.id.as_str(), record)).collect();
    let if_missing = |run: &str| {
        let name = match by_id.get(run) {
            Some(record) => record.deleted_at.map(|_| Some(record.name.clone()))?,
            None => match runs::open(store, run) {
                Err(Error::Deleted { name, .. }) => Some(name),
                Err(Error::NotFound(_)) if is_id(run) => None,
                // It is there, or is no run's id: a tag, or a mistake that the page itself reports.
                _ => return None,
            },
        };
        Some(MissingRun { run: run.to_owned(), name })
    };
    let runs: Vec<MissingRun> = needed.into_iter().filter_map(if_missing).collect();

    let is_missing = |id: &str| runs.iter().any(|missing| missing.run == id);
    let mut workload = None;
    if link.path == "trends" && link.get("workload").is_some_and(is_missing) {
        workload = saved_with.iter().find(|id| !is_missing(id)).cloned();
        if workload.is_none() {
            let query = link.query().map_err(Error::Invalid)?;
            workload = trends::workload_at(store, &query, Time::Now)?.runs.into_iter().next();
        }
    }
    Ok(MissingRuns { link: text.to_owned(), runs, workload })
}

fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
