//! Ensembles of stored runs.

use profboard_analysis::ensemble::{self, Fields, Filter};
use profboard_api::{self as api, format};
use profboard_store::{RunRecord, Store};

use super::trends::{MAX_ROWS, MAX_RUNS, with_metrics};
use super::{Error, Result, profiles, runs, search, trees};

pub fn ensemble(store: &Store, query: &api::EnsembleQuery) -> Result<api::Ensemble> {
    let filter = Filter::new(&query.filter).map_err(Error::Invalid)?;
    let mut records = search::find(store, &api::RunQuery { q: query.q.clone(), ..api::RunQuery::default() })?;
    if let Some(ids) = &query.runs {
        records.retain(|record| ids.split(',').any(|id| id == record.id));
    }
    let of_record =
        |record: &RunRecord| ensemble::fields(&runs::describe(record), record.devices.len(), &record.metadata);
    let fields: Vec<Fields> = records.iter().map(|record| of_record(record)).collect();
    let kept: Vec<_> = records.iter().zip(&fields).filter(|(_, fields)| filter.keeps(fields)).collect();

    let (mut loaded, mut rows) = (Vec::new(), 0_u64);
    for &(record, fields) in kept.iter().take(MAX_RUNS) {
        let mut profile = profiles::owned(&runs::open(store, &record.id)?)?;
        trees::add_ranges_if_wanted(store, [&mut profile], query.by)?;
        rows = rows.saturating_add(record.kernels.unwrap_or(0)).saturating_add(profile.run.regions.len() as u64);
        loaded.push(ensemble::Run { profile, fields: fields.clone() });
        if rows >= MAX_ROWS {
            break;
        }
    }
    let latest_counted = loaded.iter().map(|run| &run.profile).find(|profile| !profile.run.counters.is_empty());
    let mut answer = with_metrics(store, latest_counted, |metrics| ensemble::ensemble(&loaded, query, metrics))??;
    if loaded.len() < kept.len() {
        let (shown, all) = (format::count(loaded.len() as u64), format::count(kept.len() as u64));
        answer.warnings.push(format!("Only the latest {shown} of {all} runs are charted. Filter them further."));
    }
    Ok(api::Ensemble { kept: kept.len() as u64, runs: records.len() as u64, facets: filter.facets(&fields), ..answer })
}
