//! The figure that a trend plots, for each run.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use profboard_api::{Diagnostic, RowName, RunMeasure, Subject, TimeKind, TrendQuery, format};
use profboard_model::elapsed::Phase;
use profboard_model::{CounterSummary, KernelId};
use rustc_hash::FxHashSet;

use super::{fields, waited};
use crate::compare::table::{MatchedRow, MatchedRows};
use crate::names::PATH_SEPARATOR;
use crate::profile::number;
use crate::statistics::{known_sum, varying, weighted_mean};
use crate::{Profile, diagnostics};

const MAX_ROW_CHOICES: usize = 500;

/// Counters and derived metrics, which a [`Profile`] does not hold.
pub trait MetricReader {
    fn derived_names(&self, profile: &Profile) -> Vec<String>;

    /// Per dispatch, over these kernels or else over all.
    fn read(&self, profile: &Profile, name: &str, kernels: Option<&[KernelId]>) -> Option<Reading>;
}

/// For figures that a [`Profile`] holds.
pub struct NoCounters;

impl MetricReader for NoCounters {
    fn derived_names(&self, _: &Profile) -> Vec<String> {
        Vec::new()
    }

    fn read(&self, _: &Profile, _: &str, _: Option<&[KernelId]>) -> Option<Reading> {
        None
    }
}

pub struct Reading {
    pub value: f64,
    pub unit: Option<String>,
}

impl Reading {
    /// The mean over all dispatches, from one counter's rows for several kernels.
    pub fn of_counter(rows: &[CounterSummary]) -> Option<Self> {
        let weighted = rows.iter().filter_map(|row| Some((row.mean?, row.dispatches? as f64)));
        Some(Self { value: weighted_mean(weighted)?, unit: rows[0].unit.clone() })
    }
}

#[derive(Default)]
pub(crate) struct Plotted {
    pub title: String,
    pub unit: Option<String>,
    pub is_time: bool,
    pub is_higher_better: Option<bool>,
    pub of_runs: Vec<Option<f64>>,
    /// For one row, the keys of the names that its figure covers.
    pub keys: Option<BTreeSet<String>>,
    pub diagnostics: Vec<Diagnostic>,
    /// Where it is an elapsed time: the phase of the steps, or none for whole runs.
    pub elapsed: Option<Option<Phase>>,
    /// What could be plotted in its place, the default first.
    pub times: Vec<TimeKind>,
}

impl Plotted {
    pub fn new(runs: &[&Profile], table: &MatchedRows, query: &TrendQuery, metrics: &dyn MetricReader) -> Self {
        if let Some(measure) = query.metric.as_deref().and_then(|name| Self::of_measure(runs, name)) {
            return measure;
        } else if table.subject == Subject::Benchmarks {
            return super::benchmarks::values(runs, query);
        }
        let row = query.row.as_deref().and_then(|key| table.find(key));
        let mut diagnostics = Vec::new();
        let covered: Vec<&MatchedRow> = match row {
            Some(row) => table.rows.iter().filter(|other| covers(table, row, other)).collect(),
            None if query.row.is_some() => Vec::new(),
            None if table.subject == Subject::Regions && runs.iter().all(|profile| profile.is_suite()) => {
                table.rows.iter().filter(|row| row.entries.iter().all(Option::is_some)).collect()
            }
            None => table.rows.iter().collect(),
        };
        if query.row.is_none() && covered.len() < table.rows.len() {
            diagnostics.push(diagnostics::total_of_shared(covered.len()));
        }
        if table.per_repetition {
            diagnostics.push(diagnostics::per_repetition());
        }
        let keys =
            row.map(|_| covered.iter().flat_map(|row| &row.names).map(|&name| table.names[name].key.clone()).collect());
        let row_name = row.map(|row| table.row_name(row).short_name);

        if let Some(metric) = &query.metric {
            let read = |(run, profile): (usize, &&Profile)| match fields::value(profile, metric) {
                Some(text) => Some(Reading { value: text.trim().parse().ok()?, unit: None }),
                None if query.row.is_some() => {
                    metrics.read(profile, metric, Some(&row?.entries[run].as_ref()?.kernels))
                }
                None => metrics.read(profile, metric, None),
            };
            let readings: Vec<Option<Reading>> = runs.iter().enumerate().map(read).collect();
            let is_field = runs.iter().any(|profile| fields::value(profile, metric).is_some());
            let title = row_name.filter(|_| !is_field).map_or(metric.clone(), |name| format!("{metric} of {name}"));
            let unit = readings.iter().flatten().find_map(|reading| reading.unit.clone());
            let of_runs = readings.into_iter().map(|reading| Some(reading?.value).filter(|value| value.is_finite()));
            return Self {
                title,
                unit,
                is_time: false,
                of_runs: of_runs.collect(),
                keys,
                diagnostics,
                ..Self::default()
            };
        }
        let mut waited = if query.row.is_none() { waited::times(runs, &query.selection) } else { Vec::new() };
        // Suites that differ in their benchmarks or repetitions are as long as those make them.
        let usual = waited.iter().find(|time| time.is_common && diagnostics.is_empty());
        let usual = usual.map_or(TimeKind::Total, |time| time.kind);
        let mut times = Vec::from_iter(waited.iter().map(|time| time.kind).chain([TimeKind::Total]));
        times.sort_by_key(|kind| *kind != usual);
        let wanted = query.time.unwrap_or(usual);
        let in_ns = Self {
            unit: Some("ns".to_owned()),
            is_time: true,
            is_higher_better: Some(false),
            times,
            ..Self::default()
        };
        waited.retain(|time| time.kind == wanted);
        if let Some(waited::Waited { phase, title, of_runs, .. }) = waited.pop() {
            return Self { title, of_runs, elapsed: Some(phase), ..in_ns };
        } else if wanted != TimeKind::Total && query.row.is_none() {
            diagnostics.push(diagnostics::no_such_time(wanted.words(table.subject)[1], table.subject.total_name()));
        }
        let time = |run: usize| {
            let mut entries = covered.iter().filter_map(|row| row.entries[run].as_ref()).peekable();
            entries.peek()?;
            let total = known_sum(entries.map(|entry| entry.whole.total_ns))? as f64;
            match row.filter(|_| query.per_call) {
                Some(row) => Some(total / row.entries[run].as_ref()?.whole.calls.filter(|calls| *calls > 0)? as f64),
                None => Some(total),
            }
        };
        let title = match (row_name, table.subject) {
            (Some(name), _) if query.per_call => format!("Time per call of {name}"),
            (Some(name), _) => format!("Time in {name}"),
            (None, subject) => format::capitalized(subject.total_name()),
        };
        let of_runs = (0..runs.len()).map(time).collect();
        Self { title, of_runs, keys, diagnostics, ..in_ns }
    }

    /// In the unit of the last run that has it.
    fn of_measure(runs: &[&Profile], name: &str) -> Option<Self> {
        let own = Vec::from_iter(runs.iter().map(|run| run.measures().find(|own| own.name == name)));
        let last = own.iter().flatten().next_back()?;
        let (measure, unlike) = (last.measure(), own.iter().flatten().filter(|own| !own.is_like(last)).count());
        let value =
            |own: &Option<RunMeasure>| Some(measure.in_base_unit(own.as_ref().filter(|own| own.is_like(last))?.value));
        Some(Self {
            title: name.to_owned(),
            unit: measure.base_unit().map(str::to_owned),
            is_higher_better: measure.is_higher_better,
            of_runs: own.iter().map(value).collect(),
            diagnostics: Vec::from_iter(super::left_out(
                unlike,
                &format!("{} in this unit and direction", format::quoted(name)),
            )),
            ..Self::default()
        })
    }
}

/// A region covers those below it.
fn covers(table: &MatchedRows, row: &MatchedRow, other: &MatchedRow) -> bool {
    let is_below = |&outer: &usize| {
        let rest = |&inner: &usize| table.names[inner].full.strip_prefix(&table.names[outer].full);
        other.names.iter().filter_map(rest).any(|rest| rest.starts_with(PATH_SEPARATOR))
    };
    row.names == other.names || table.subject == Subject::Regions && row.names.iter().any(is_below)
}

pub(crate) fn ranked_rows(table: &MatchedRows) -> Vec<RowName> {
    let mut rows: Vec<&MatchedRow> = table.rows.iter().collect();
    let time = |row: &MatchedRow| {
        row.entries.iter().flatten().filter_map(|entry| entry.whole.total_ns).fold(0, i64::saturating_add)
    };
    rows.sort_by_cached_key(|row| Reverse(time(row)));
    rows.into_iter().take(MAX_ROW_CHOICES).map(|row| table.row_name(row)).collect()
}

pub(crate) fn measure_names(runs: &[&Profile]) -> Vec<String> {
    BTreeSet::from_iter(runs.iter().flat_map(|run| run.measures()).map(|own| own.name)).into_iter().collect()
}

/// The measures, the metadata that varies and is all numbers, then counters and derived metrics.
pub(crate) fn metric_names(runs: &[&Profile], metrics: &dyn MetricReader) -> Vec<String> {
    if runs.iter().all(|profile| profile.has_benchmarks()) {
        return [measure_names(runs), super::benchmarks::metric_names(runs)].concat();
    }
    let metadata = runs.iter().flat_map(|profile| &profile.run.metadata);
    let mut fields = varying(metadata.map(|(field, value)| (field, number(value).map(f64::to_bits))));
    fields.retain(|field, values| !values.contains(&None) && !field.starts_with("launchda"));
    let counters: FxHashSet<&String> =
        runs.iter().flat_map(|profile| &profile.run.counters).map(|counter| &counter.name).collect();
    let derived = runs.iter().flat_map(|profile| metrics.derived_names(profile));
    let measured: BTreeSet<String> = counters.into_iter().cloned().chain(derived).collect();
    measure_names(runs).into_iter().chain(fields.into_keys().cloned()).chain(measured).unique().collect()
}
