//! Fixes what a link leaves open, since that may mean other runs next month.

use std::sync::Arc;

use profboard_api::{self as api, PageLink, SAVED_PARAMETER};
use profboard_store::{RunRecord, Store};

use crate::operations::{Error, Result, benchmarks, ensembles, runs, search, sides, trends};

/// When the store is looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Now,
    /// In Unix seconds.
    At(i64),
}

impl Time {
    /// The runs that the query kept at this time, the latest import first. Purged ones cannot be known.
    pub fn runs(self, store: &Store, query: api::RunQuery) -> Result<Vec<Arc<RunRecord>>> {
        let mut records = search::find(store, &query)?;
        if let Self::At(time) = self {
            records.extend(search::find(store, &api::RunQuery { deleted: true, ..query })?);
            records.retain(|run| run.imported_at <= time && run.deleted_at.is_none_or(|deleted| deleted >= time));
            records.sort_by_key(|run| std::cmp::Reverse(run.imported_at));
        }
        Ok(records)
    }
}

pub struct Pinned {
    pub link: PageLink,
    /// For a trend or an ensemble, the ids of its runs.
    pub runs: Option<Vec<String>>,
}

pub fn pinned(store: &Store, mut link: PageLink) -> Result<Pinned> {
    link.set(SAVED_PARAMETER, []);
    if link.path == "benchmarks" && link.get("run").is_none() {
        let shown = benchmarks::side_by_side(store, &link.query().map_err(Error::Invalid)?)?.runs;
        link.set("run", shown.into_iter().map(|run| run.id));
    }
    if let Some(run) = link.own_run() {
        link.path = link.path.replacen(&api::link::run(run), &api::link::run(&as_ids(store, run)?), 1);
    }
    let names = link.run_parameters();
    for (name, runs) in &mut link.parameters {
        if names.contains(&name.as_str()) && !runs.is_empty() {
            *runs = as_ids(store, runs)?;
        }
    }
    pinned_at(store, link, Time::Now)
}

fn as_ids(store: &Store, runs: &str) -> Result<String> {
    match sides::split_range(store, runs)? {
        (run, Some(range)) => Ok(format!("{}@{range}", runs::open(store, run)?.record().id)),
        _ if runs.contains([',', '=']) => Ok(sides::ids(&sides::resolve(store, runs)?)),
        _ => Ok(runs::open(store, runs)?.record().id.clone()),
    }
}

/// Gives a trend its workload, and an ensemble its runs.
pub fn pinned_at(store: &Store, mut link: PageLink, time: Time) -> Result<Pinned> {
    let runs = match link.path.as_str() {
        "trends" => {
            let workload = trends::workload_at(store, &link.query().map_err(Error::Invalid)?, time)?;
            if workload.is_one_program && link.get("workload").is_none() {
                link.set("workload", workload.runs.first().cloned());
            }
            Some(workload.runs)
        }
        // Its list may name runs that have been purged since, and must go on naming them.
        "ensembles" if time != Time::Now && link.get("runs").is_some() => None,
        "ensembles" => {
            let members = ensembles::members_at(store, &link.query().map_err(Error::Invalid)?, time)?;
            if !members.is_empty() {
                link.set("runs", [members.join(",")]);
            }
            Some(members)
        }
        _ => None,
    };
    Ok(Pinned { link, runs })
}
