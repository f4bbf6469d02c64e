//! Which workload a trend is of.

use std::collections::BTreeSet;

use profboard_api::{ALL_WORKLOADS, Diagnostic, TrendQuery, TrendWorkload};

use super::fields;
use crate::workloads::{self, Likeness};
use crate::{Profile, diagnostics};

const MAX_CHOICES: usize = 100;

pub(crate) struct Chosen<'a> {
    pub runs: Vec<&'a Profile>,
    /// The one in use first. Empty where all the runs do the same work.
    pub choices: Vec<TrendWorkload>,
    pub diagnostic: Option<Diagnostic>,
}

/// The metadata in which the runs of one workload agree.
fn conditions(query: &TrendQuery) -> Vec<&'static str> {
    // Over anything but the date, sizes are what the user is looking at.
    let is_history = query.x.as_deref().is_none_or(|x| x == fields::DATE);
    workloads::all_conditions().into_iter().filter(|key| is_history && query.split.as_deref() != Some(key)).collect()
}

fn takes_all(query: &TrendQuery) -> bool {
    let names_its_runs =
        query.project.is_some() || !query.tag.is_empty() || query.row.is_some() || query.metric.is_some();
    query.workload.as_deref().map_or(names_its_runs, |workload| workload == ALL_WORKLOADS)
}

/// The first of `runs` that does the same work as `other`, which is not among them.
pub fn same_work<'a>(runs: &[&'a Profile], other: &Profile, query: &TrendQuery) -> Option<&'a Profile> {
    Likeness::new(runs, &conditions(query)).find(runs, other)
}

/// What a trend is of.
#[derive(Default)]
pub struct Workload {
    /// Their ids, oldest first.
    pub runs: Vec<String>,
    /// Whether runs of other work are left out.
    pub is_one_program: bool,
}

pub fn workload(runs: &[&Profile], query: &TrendQuery) -> Workload {
    let runs = choose(runs, query).runs.iter().map(|run| run.listed.id.clone()).collect();
    Workload { runs, is_one_program: !takes_all(query) }
}

/// `runs` come oldest first, and so do those that are chosen.
pub(super) fn choose<'a>(runs: &[&'a Profile], query: &TrendQuery) -> Chosen<'a> {
    let mut groups = Likeness::new(runs, &conditions(query)).groups(runs);
    groups.sort_by_cached_key(|members| std::cmp::Reverse((days(members), members.len())));
    among(runs, groups, query.workload.as_deref(), takes_all(query))
}

/// Of `groups`, the one with the run `asked` for, or else all the runs or the first.
pub(crate) fn among<'a>(
    runs: &[&'a Profile],
    mut groups: Vec<Vec<&'a Profile>>,
    asked: Option<&str>,
    takes_all: bool,
) -> Chosen<'a> {
    if groups.len() < 2 {
        return Chosen { runs: runs.to_vec(), choices: Vec::new(), diagnostic: None };
    }
    let is_asked_for = |members: &Vec<&Profile>| members.iter().any(|run| Some(run.listed.id.as_str()) == asked);
    let chosen = groups.iter().position(is_asked_for).or((!takes_all).then_some(0));

    let mut choices = workloads::describe(&groups);
    choices.push(TrendWorkload {
        key: ALL_WORKLOADS.to_owned(),
        label: "All together".to_owned(),
        runs: runs.len() as u64,
    });
    choices[..=chosen.unwrap_or(groups.len())].rotate_right(1);
    choices.drain(MAX_CHOICES.min(groups.len())..groups.len());
    let diagnostic = match chosen {
        None => Some(diagnostics::several_workloads(groups.len())),
        Some(_) if asked.is_some() => None,
        Some(chosen) => Some(diagnostics::other_work_left_out(runs.len() - groups[chosen].len())),
    };
    Chosen { runs: chosen.map_or_else(|| runs.to_vec(), |chosen| groups.swap_remove(chosen)), choices, diagnostic }
}

pub(crate) fn days(runs: &[&Profile]) -> usize {
    runs.iter().filter_map(|run| run.listed.day()).collect::<BTreeSet<_>>().len()
}
