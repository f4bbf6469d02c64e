//! Trends over stored runs.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use profboard_analysis::trends::{self, MetricReader, Reading, Workload};
use profboard_analysis::{Profile, diagnostics};
use profboard_api::{self as api, PROJECT_TAG, format};
use profboard_model::KernelId;
use profboard_store::{RunRecord, Store};

use super::compare::{derived_metrics, metric_name};
use super::members::{self, Members};
use super::view::RunView;
use super::views::Time;
use super::{Error, Result, profiles, runs, search, sides};

pub fn trend(store: &Store, query: &api::TrendQuery) -> Result<api::Trend> {
    let records = sides::history(store, run_query(query))?;
    let Members { profiles, diagnostics: left_out } = latest_members(store, &records, query)?;
    let oldest_first: Vec<&Profile> = profiles.iter().rev().map(|profile| &**profile).collect();
    let mut query = query.clone();
    if let Some(named) = workload_run(&query) {
        let reader = runs::open(store, named)?;
        let named = profiles::whole(&reader)?;
        let Some(member) = member_like(&oldest_first, &named, &query) else {
            // If its runs are missing because the selection does not fit them, that is the cause to give.
            members::load(store, &[reader.record()], &query.selection, query.by)?;
            let none = diagnostics::no_run_of_workload(&format::quoted(&named.listed.name));
            return Ok(api::Trend {
                headline: none.text.clone(),
                diagnostics: [none].into_iter().collect(),
                ..api::Trend::default()
            });
        };
        query.workload = Some(member);
    }
    let query = &query;
    let latest_counted = oldest_first.iter().copied().rfind(|profile| !profile.run.counters.is_empty());
    let mut trend =
        with_metrics(store, latest_counted, &query.selection, |metrics| trends::trend(&oldest_first, query, metrics))??;

    let plotted: BTreeSet<&String> = trend.lines.iter().flat_map(|line| &line.points).map(|point| &point.run).collect();
    let shown = records.iter().filter(|record| plotted.contains(&record.id));
    let projects: BTreeSet<_> = shown.map(|record| record.tags.get(PROJECT_TAG)).collect();
    if projects.len() > 1 && query.split.as_deref() != Some(PROJECT_TAG) {
        trend.diagnostics.push(diagnostics::several_projects());
    }
    trend.diagnostics.extend(left_out);
    trend.choices.projects = search::projects(store)?;
    Ok(trend)
}

/// The runs that the trend was of at that time, deleted ones too. There are none if the run that names its workload has
/// been purged.
pub fn workload_at(store: &Store, query: &api::TrendQuery, time: Time) -> Result<Workload> {
    let mut records = time.runs(store, run_query(query))?;
    records.reverse();
    records.sort_by_key(|record| sides::time(record));
    let profiles = latest_members(store, &records, query)?.profiles;
    let oldest_first: Vec<&Profile> = profiles.iter().rev().map(|profile| &**profile).collect();
    let mut query = query.clone();
    if let Some(named) = workload_run(&query) {
        let named = store.open_run(named)?.map(|reader| profiles::whole(&reader)).transpose()?;
        let Some(member) = named.and_then(|named| member_like(&oldest_first, &named, &query)) else {
            return Ok(Workload::default());
        };
        query.workload = Some(member);
    }
    Ok(trends::workload(&oldest_first, &query))
}

fn run_query(query: &api::TrendQuery) -> api::RunQuery {
    let api::TrendQuery { project, q, arch, tag, .. } = query.clone();
    api::RunQuery { project, q, arch, tag, ..Default::default() }
}

fn workload_run(query: &api::TrendQuery) -> Option<&str> {
    query.workload.as_deref().filter(|workload| *workload != api::ALL_WORKLOADS)
}

/// The run that names a workload may be too old to be shown, or filtered out. Another of the same work then stands for it.
fn member_like(runs: &[&Profile], named: &Profile, query: &api::TrendQuery) -> Option<String> {
    let itself = runs.iter().copied().find(|run| run.listed.id == named.listed.id);
    itself.or_else(|| trends::same_work(runs, named, query)).map(|run| run.listed.id.clone())
}

/// `records` come oldest first.
fn latest_members(store: &Store, records: &[Arc<RunRecord>], query: &api::TrendQuery) -> Result<Members> {
    members::load(store, &Vec::from_iter(records.iter().rev().map(|record| &**record)), &query.selection, query.by)
}

/// Lets `work` read counters and derived metrics from the store, and fails if any reading did.
pub fn with_metrics<T>(
    store: &Store,
    latest_counted: Option<&Profile>,
    selection: &api::Selection,
    work: impl FnOnce(&dyn MetricReader) -> T,
) -> Result<T> {
    let metrics = StoredMetrics { store, latest_counted, selection, failure: RefCell::default() };
    let outcome = work(&metrics);
    metrics.failure.into_inner().map_or(Ok(outcome), Err)
}

struct StoredMetrics<'a> {
    store: &'a Store,
    /// Finding out which metrics a run has takes all its counters, so one run stands for the rest.
    latest_counted: Option<&'a Profile>,
    selection: &'a api::Selection,
    failure: RefCell<Option<Error>>,
}

impl StoredMetrics<'_> {
    fn noting_failure<T: Default>(&self, read: impl FnOnce() -> Result<T>) -> T {
        read().unwrap_or_else(|error| {
            self.failure.replace(Some(error));
            T::default()
        })
    }
}

impl MetricReader for StoredMetrics<'_> {
    fn derived_names(&self, profile: &Profile) -> Vec<String> {
        if self.latest_counted.is_none_or(|latest| latest.listed.id != profile.listed.id) {
            return Vec::new();
        }
        let derived =
            self.noting_failure(|| derived_metrics(&RunView::whole(self.store, &profile.listed.id)?, |_| true));
        let known = derived.iter().filter(|metric| metric.mean.is_some());
        known.map(|metric| metric_name(&metric.table, &metric.name)).collect()
    }

    fn read(&self, profile: &Profile, name: &str, kernels: Option<&[KernelId]>) -> Option<Reading> {
        if profile.run.counters.is_empty() || kernels.is_some_and(<[_]>::is_empty) {
            return None;
        }
        self.noting_failure(|| {
            let view = RunView::whole(self.store, &profile.listed.id)?.select(self.selection)?;
            if profile.run.counters.iter().all(|counter| counter.name != name) {
                let is_wanted =
                    |metric: &profboard_analysis::metrics::MetricRecipe| metric_name(metric.table, metric.name) == name;
                let view = kernels.map_or_else(|| view.clone(), |kernels| view.of_kernels(kernels));
                let metric = derived_metrics(&view, is_wanted)?.pop();
                return Ok(metric.and_then(|metric| Some(Reading { value: metric.mean?, unit: Some(metric.unit) })));
            }
            let mut rows = view.counter_summaries(kernels)?;
            rows.retain(|row| row.counter == name);
            Ok(Reading::of_counter(&rows))
        })
    }
}
