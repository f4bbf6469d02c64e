//! The figure that a trend of benchmark cells plots.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use profboard_api::{RowName, TrendQuery};
use profboard_model::benchmark_metric::{ACCURACY, OF_SPEED, SPEEDUP};

use super::values::Plotted;
use crate::compare::benchmarks::{Measured, measured};
use crate::lineup::{describe, line_up};
use crate::names::PATH_SEPARATOR;
use crate::profile::are_on_one_gpu;
use crate::statistics::geometric_mean;
use crate::{Profile, diagnostics, names};

pub(super) fn metric_names(runs: &[&Profile]) -> Vec<String> {
    let cells = runs.iter().flat_map(|profile| &profile.run.benchmarks).flat_map(|benchmark| &benchmark.cells);
    let names: BTreeSet<&String> = cells.flat_map(|cell| cell.values.keys()).filter(|name| *name != ACCURACY).collect();
    names.into_iter().cloned().collect()
}

/// Each benchmark, then each of its implementations, then each of their inputs, with the keys of the cells below it.
fn groups(all: &IndexMap<String, Measured>) -> IndexMap<String, (String, BTreeSet<String>)> {
    let mut groups: IndexMap<String, (String, BTreeSet<String>)> = IndexMap::new();
    for depth in 1..=3 {
        for (key, cell) in all {
            let name = cell.path[..depth].join(PATH_SEPARATOR);
            groups.entry(names::key(&name)).or_insert((name, BTreeSet::new())).1.insert(key.clone());
        }
    }
    groups
}

pub(super) fn rows(runs: &[&Profile]) -> Vec<RowName> {
    let groups = groups(&measured(runs, &line_up(runs.iter().map(|profile| &profile.run))));
    groups.into_iter().map(|(key, (name, _))| RowName { key, short_name: name.clone(), kernel: name }).collect()
}

/// The geometric mean of the chosen cells that are correct in every run. A run with none of them has no point.
pub(super) fn values(runs: &[&Profile], query: &TrendQuery) -> Plotted {
    let all = measured(runs, &line_up(runs.iter().map(|profile| &profile.run)));
    let (name, keys) = query.row.as_ref().map(|key| groups(&all).swap_remove(key).unwrap_or_default()).unzip();
    let is_chosen = |(key, _): &(&String, &Measured)| keys.as_ref().is_none_or(|keys| keys.contains(*key));
    let chosen: Vec<&Measured> = all.iter().filter(is_chosen).map(|(_, cell)| cell).collect();
    let shared = |metric: &str| -> Vec<&Measured> {
        let has_any = |run: &usize| chosen.iter().any(|cell| cell.value(*run, metric).is_some());
        let with_any: Vec<usize> = (0..runs.len()).filter(has_any).collect();
        let is_in_all = |cell: &&Measured| with_any.iter().all(|run| cell.value(*run, metric).is_some());
        chosen.iter().copied().filter(|cell| !with_any.is_empty() && is_in_all(cell)).collect()
    };
    let usual = || OF_SPEED.into_iter().find(|metric| !shared(metric).is_empty());
    let metric = describe(query.metric.as_deref().or_else(usual).unwrap_or(OF_SPEED[0]));
    let covered = shared(&metric.name);

    let found = [
        (covered.len() < chosen.len()).then(|| diagnostics::mean_of_shared(covered.len(), chosen.len())),
        (metric.name == SPEEDUP && !are_on_one_gpu(runs)).then(diagnostics::own_baselines),
    ];
    let is_time = metric.is_time();
    let value = |run| match covered[..] {
        [only] => only.value(run, &metric.name),
        _ => geometric_mean(covered.iter().map(|cell| cell.value(run, &metric.name))),
    };
    let of = name.filter(|name| !name.is_empty()).map(|name| format!(" of {name}")).unwrap_or_default();
    Plotted {
        title: format!("{}{of}{}", metric.title, if chosen.len() > 1 { " (geometric mean)" } else { "" }),
        unit: metric.base_unit().map(str::to_owned),
        is_time,
        is_higher_better: metric.is_higher_better,
        of_runs: (0..runs.len()).map(|run| value(run).map(|value| metric.in_base_unit(value))).collect(),
        keys,
        diagnostics: found.into_iter().flatten().collect(),
        ..Plotted::default()
    }
}
