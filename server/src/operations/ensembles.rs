//! Ensembles of stored runs.

use std::collections::BTreeSet;
use std::sync::Arc;

use profboard_analysis::diagnostics;
use profboard_analysis::ensemble::{self, Fields, Filter};
use profboard_api as api;
use profboard_store::{RunRecord, Store};

use super::trends::{MAX_ROWS, MAX_RUNS, profile_even_if_deleted, with_metrics};
use super::views::{self, Time};
use super::{Error, Result, runs, trees};

pub fn ensemble(store: &Store, query: &api::EnsembleQuery) -> Result<api::Ensemble> {
    ensemble_at(store, query, Time::Now)
}

/// The ids of the runs that the ensemble was of at that time, deleted ones too.
pub fn members_at(store: &Store, query: &api::EnsembleQuery, time: Time) -> Result<Vec<String>> {
    // The counters of a deleted run cannot be read.
    let query = api::EnsembleQuery { metric: query.metric.clone().filter(|_| time == Time::Now), ..query.clone() };
    Ok(ensemble_at(store, &query, time)?.members.into_iter().map(|member| member.id).collect())
}

fn named_runs(store: &Store, runs: &str) -> Result<BTreeSet<String>> {
    match runs.strip_prefix(api::RUNS_OF_VIEW) {
        Some(view) => Ok(views::runs_of(store, view)?.into_iter().collect()),
        None => Ok(runs.split(',').filter(|id| !id.is_empty()).map(str::to_owned).collect()),
    }
}

fn ensemble_at(store: &Store, query: &api::EnsembleQuery, time: Time) -> Result<api::Ensemble> {
    let filter = Filter::new(&query.filter).map_err(Error::Invalid)?;
    let mut records = time.runs(store, api::RunQuery { q: query.q.clone(), ..api::RunQuery::default() })?;
    let mut missing = 0;
    if let Some(runs) = &query.runs {
        let ids = named_runs(store, runs)?;
        records.retain(|record| ids.contains(&record.id));
        let all = store.runs()?;
        missing = ids.len() - all.iter().filter(|run| run.deleted_at.is_none() && ids.contains(&run.id)).count();
    }
    let of_record =
        |record: &RunRecord| ensemble::fields(&runs::describe(record), record.devices.len(), &record.metadata);
    let fields: Vec<Fields> = records.iter().map(|record| of_record(record)).collect();
    let kept: Vec<_> = records.iter().zip(&fields).filter(|(_, fields)| filter.keeps(fields)).collect();

    let (mut loaded, mut rows) = (Vec::new(), 0_u64);
    for &(record, fields) in kept.iter().take(MAX_RUNS) {
        let mut profile = profile_even_if_deleted(store, record)?;
        if record.deleted_at.is_none() {
            trees::add_tree_if_wanted(store, &mut profile, query.by)?;
        }
        rows = rows.saturating_add(record.kernels.unwrap_or(0)).saturating_add(profile.run.regions.len() as u64);
        loaded.push(ensemble::EnsembleRun { profile: Arc::unwrap_or_clone(profile), fields: fields.clone() });
        if rows >= MAX_ROWS {
            break;
        }
    }
    let latest_counted = loaded.iter().map(|run| &run.profile).find(|profile| !profile.run.counters.is_empty());
    let latest_counted = latest_counted.filter(|_| time == Time::Now);
    let mut answer = with_metrics(store, latest_counted, |metrics| ensemble::ensemble(&loaded, query, metrics))??;
    if missing > 0 {
        answer.diagnostics.push(diagnostics::deleted_runs(missing));
    }
    if loaded.len() < kept.len() {
        answer.diagnostics.push(diagnostics::only_latest_runs(loaded.len(), kept.len()));
    }
    Ok(api::Ensemble { kept: kept.len() as u64, runs: records.len() as u64, facets: filter.facets(&fields), ..answer })
}
