//! Finding the regressions in projects' histories, and keeping track of them.

use std::sync::{Mutex, PoisonError};

use profboard_analysis::trends::regressions::{self, Found, LEAST_RUNS, SearchedHistory};
use profboard_api::{self as api, RegressionFinding, RegressionState};
use profboard_store::{ChangedProject, RunRecord, Sighting, Store};

use super::{Error, Result, members, runs};

/// The latest runs of a project are searched, until there are this many or they would take this much memory.
const MAX_RUNS: usize = 400;
const MAX_HELD_BYTES: u64 = 128 << 20;

pub type Stored = profboard_store::Regression<RegressionFinding>;

/// Searches the projects whose runs have changed, as far as they are `wanted`.
pub fn refresh(store: &Store, wanted: impl Fn(&ChangedProject) -> bool) -> Result<()> {
    // Those who ask at once wait for one search, and do not each make their own.
    static SEARCHING: Mutex<()> = Mutex::new(());
    let next = |done: &[String]| -> Result<_> {
        Ok(store.changed_projects()?.into_iter().find(|project| wanted(project) && !done.contains(&project.name)))
    };
    let mut done = Vec::new();
    while next(&done)?.is_some() {
        let _searching = SEARCHING.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(project) = next(&done)? else { break };
        search(store, &project)?;
        done.push(project.name);
    }
    Ok(())
}

fn search(store: &Store, project: &ChangedProject) -> Result<()> {
    let mut records = store.latest_runs_of(&project.name, MAX_RUNS)?;
    let held = records.iter().scan(0, |bytes, record| {
        *bytes += record.held_bytes;
        Some(*bytes)
    });
    records.truncate(held.take_while(|bytes| *bytes <= MAX_HELD_BYTES).count().max(2 * LEAST_RUNS));
    let latest: Vec<&RunRecord> = if records.len() < LEAST_RUNS { Vec::new() } else { records.iter().collect() };
    let mut profiles = Vec::new();
    for record in latest.into_iter().rev() {
        // A run that cannot be read says so on its own page, and must not keep the others from being searched.
        profiles.extend(members::load(store, &[record], &api::Selection::default(), None).unwrap_or_default().profiles);
    }
    let name = Some(project.name.as_str()).filter(|name| !name.is_empty());
    let SearchedHistory { series, regressions } =
        regressions::search(&Vec::from_iter(profiles.iter().map(|run| &**run)), name)?;
    // A change needs earlier runs to be seen against, so one at the old end of what was searched may well be missed.
    let is_whole = records.len() == store.count_runs_of(&project.name)?;
    let judged = if is_whole { &records[..] } else { &records[..records.len() / 2] };
    let sightings = |known| sightings(known, &regressions, |run| judged.iter().any(|record| record.id == run));
    Ok(store.settle_project(project, series.as_ref(), sightings)?)
}

/// `is_judged` says of a run whether a change at it would have been found.
fn sightings(
    mut known: Vec<Stored>,
    found: &[Found],
    is_judged: impl Fn(&str) -> bool,
) -> Vec<Sighting<RegressionFinding>> {
    let mut all = Vec::new();
    for Found { finding, is_gone } in found {
        let same = known.iter().position(|known| regressions::are_same(&known.finding, finding));
        let id = same.map(|at| known.remove(at).id);
        if id.is_some() || !is_gone {
            all.push(Sighting { id, run: finding.runs[0].clone(), finding: finding.clone(), is_gone: *is_gone });
        }
    }
    let missed = known.into_iter().filter(|known| known.is_run_deleted || is_judged(&known.run));
    all.extend(missed.map(|Stored { id, run, finding, .. }| Sighting { id: Some(id), run, finding, is_gone: true }));
    all
}

pub fn describe(stored: Stored) -> api::Regression {
    let state = match (stored.accepted_at, stored.gone_at) {
        (Some(_), _) => RegressionState::Accepted,
        (_, Some(_)) => RegressionState::Gone,
        _ => RegressionState::Open,
    };
    api::Regression {
        id: stored.id,
        project: Some(stored.project).filter(|name| !name.is_empty()),
        state,
        finding: stored.finding,
        found_at: runs::rfc3339(stored.found_at).unwrap_or_default(),
        closed_at: stored.accepted_at.or(stored.gone_at).and_then(runs::rfc3339),
        accepted_by: stored.accepted_by,
        comments: stored.comments,
    }
}

pub fn list(store: &Store, query: &api::RegressionQuery) -> Result<api::Page<api::Regression>> {
    let all = store
        .regressions()?
        .into_iter()
        .filter(|one: &Stored| query.project.as_ref().is_none_or(|name| one.project == *name));
    let kept = all.map(describe).filter(|one| query.state.is_none_or(|state| one.state == state));
    Ok(api::Paging::default().page(kept.collect()))
}

pub fn find(store: &Store, id: &str) -> Result<api::Regression> {
    let stored = id.parse().ok().map(|id| store.regression(id)).transpose()?.flatten();
    stored.map(describe).ok_or_else(|| Error::NotFound(format!("there is no regression '{id}'")))
}

pub fn edit(store: &Store, id: &str, edit: &api::RegressionEdit, by: Option<&str>) -> Result<api::Regression> {
    store.set_accepted(find(store, id)?.id, edit.accepted, by)?;
    find(store, id)
}

/// Searches the projects of some runs that have just been imported, and gives the open regressions that start with them.
pub fn opened_by(store: &Store, imported: &[api::Run]) -> Result<Vec<api::Regression>> {
    let is_theirs = |project: &str| imported.iter().any(|run| run.project().unwrap_or_default() == project);
    refresh(store, |project| is_theirs(&project.name))?;
    let mut open = list(store, &api::RegressionQuery { project: None, state: Some(RegressionState::Open) })?.items;
    open.retain(|one| imported.iter().any(|run| one.finding.runs.contains(&run.id)));
    Ok(open)
}
