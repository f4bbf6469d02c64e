//! Ensembles of stored runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use profboard_analysis::ensemble::{self, Fields, Filter};
use profboard_analysis::{Profile, diagnostics};
use profboard_api as api;
use profboard_store::{RunRecord, Store};

use super::trends::with_metrics;
use super::views::{self, Time};
use super::{Error, Result, members, runs};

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
    let mut records = time.runs(
        store,
        api::RunQuery { project: query.project.clone(), q: query.q.clone(), ..api::RunQuery::default() },
    )?;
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

    let kept_records = Vec::from_iter(kept.iter().map(|(record, _)| &***record));
    let members = members::load(store, &kept_records, &query.selection, query.by)?;
    let fields_by_id: BTreeMap<&String, &Fields> = kept.iter().map(|(record, fields)| (&record.id, *fields)).collect();
    let with_fields = |profile: Arc<Profile>| ensemble::EnsembleRun {
        fields: fields_by_id[&profile.listed.id].clone(),
        profile: Arc::unwrap_or_clone(profile),
    };
    let loaded = Vec::from_iter(members.profiles.into_iter().map(with_fields));
    let latest_counted = loaded.iter().map(|run| &run.profile).find(|profile| !profile.run.counters.is_empty());
    let latest_counted = latest_counted.filter(|_| time == Time::Now);
    let mut answer =
        with_metrics(store, latest_counted, &query.selection, |metrics| ensemble::ensemble(&loaded, query, metrics))??;
    if missing > 0 {
        answer.diagnostics.push(diagnostics::deleted_runs(missing));
    }
    answer.diagnostics.extend(members.diagnostics);
    Ok(api::Ensemble { kept: kept.len() as u64, runs: records.len() as u64, facets: filter.facets(&fields), ..answer })
}
