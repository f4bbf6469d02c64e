//! Operator benchmarks of stored runs.

use std::collections::BTreeSet;

use profboard_analysis::benchmarks;
use profboard_analysis::compare::MAX_SIDES;
use profboard_api as api;
use profboard_model::SkipList;
use profboard_store::Store;

use super::view::RunView;
use super::{Error, Result, profiles, runs, sides};

/// How many GPUs a query that names no runs shows.
const DEFAULT_RUNS: usize = 4;

pub fn rows(view: &RunView) -> Result<Vec<api::BenchmarkRow>> {
    Ok(benchmarks::rows(view.run()))
}

pub fn skip_list(text: Option<&str>) -> Result<SkipList> {
    profboard_import::parse_skip_list(text.unwrap_or_default())
        .map_err(|error| Error::Invalid(format!("the skip file is not valid: {error}")))
}

pub fn side_by_side(store: &Store, query: &api::BenchmarkQuery) -> Result<api::Benchmarks> {
    let skipped = skip_list(query.skip.as_deref())?;
    let ids = if query.run.is_empty() { latest_of_each_gpu(store)? } else { query.run.clone() };
    if ids.len() > MAX_SIDES {
        return Err(Error::Invalid(format!("at most {MAX_SIDES} runs can be set side by side")));
    }
    let profiles: Vec<_> = ids.iter().map(|id| Ok(profiles::whole(&runs::open(store, id)?)?)).collect::<Result<_>>()?;
    benchmarks::side_by_side(&Vec::from_iter(profiles.iter().map(|profile| &**profile)), query, &skipped)
        .map_err(|error| Error::Invalid(error.to_string()))
}

/// Of the latest run's project, and never samples beside measurements.
fn latest_of_each_gpu(store: &Store) -> Result<Vec<String>> {
    let query = api::RunQuery { format: Some(api::BENCHMARK_FORMAT.to_owned()), ..Default::default() };
    let mut all: Vec<api::Run> =
        sides::history(store, query)?.iter().rev().map(|record| runs::describe(record)).collect();
    all.sort_by_key(api::Run::is_synthetic);
    let kind = |run: &api::Run| (run.is_synthetic(), run.tags.get(api::PROJECT_TAG).cloned());
    let wanted = all.first().map(kind);
    let mut seen = BTreeSet::new();
    all.retain(|run| Some(kind(run)) == wanted && seen.insert((run.arch.clone(), run.products.clone())));
    if all.iter().any(|run| !run.arch.is_empty()) {
        all.retain(|run| !run.arch.is_empty() || !run.products.is_empty());
    }
    Ok(all.into_iter().take(DEFAULT_RUNS).rev().map(|run| run.id).collect())
}
