//! FlagScale's report folders: one for each rank, named `<host>_global<rank>_local<rank>_pid<pid>`, in a root that
//! nothing clears between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use profboard_model::Process;
use regex::Regex;

use super::recording::Recording;
use super::{FORMAT, names};
use crate::plan::Planner;

/// Ranks of one job start within minutes of each other.
const SAME_JOB_SECONDS: u64 = 3600;

static RANK_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(.+)_global([0-9]+|na)_local([0-9]+|na)_pid([0-9]+)$").expect("the pattern is valid")
});

pub(super) fn place(folder: &str) -> Option<Process> {
    let fields = RANK_FOLDER.captures(names::folder_name(folder))?;
    Some(Process { host: Some(fields[1].to_owned()), rank: fields[2].parse().ok(), pid: fields[4].parse().ok() })
}

/// What a job has only one of: the global rank, or failing that the local rank of a host.
fn seat(recording: &Recording) -> String {
    let name = names::folder_name(&recording.folder);
    match RANK_FOLDER.captures(name) {
        Some(fields) if &fields[2] != "na" => format!("rank {}", &fields[2]),
        Some(fields) if &fields[3] != "na" => format!("{} local rank {}", &fields[1], &fields[3]),
        _ => name.to_owned(),
    }
}

/// Cuts at the longest pause between starts, until no rank occurs twice. `ranks` are in order of time.
fn split_by_time(ranks: Vec<Recording>) -> Vec<Vec<Recording>> {
    let (mut pending, mut jobs) = (vec![ranks], Vec::new());
    while let Some(mut ranks) = pending.pop() {
        let pause = |at: usize| ranks[at].date().zip(ranks[at - 1].date()).map_or(0, |(a, b)| a.abs_diff(b));
        let has_repeats = ranks.iter().map(seat).collect::<BTreeSet<_>>().len() < ranks.len();
        match (1..ranks.len()).max_by_key(|&at| pause(at)).filter(|&at| has_repeats || pause(at) > SAME_JOB_SECONDS) {
            Some(at) => pending.extend([ranks.split_off(at), ranks]),
            None => jobs.push(ranks),
        }
    }
    jobs
}

/// Totals have no times. Each rank's lowest pid goes to the first job, and so on.
fn split_by_pid(mut ranks: Vec<Recording>) -> Vec<Vec<Recording>> {
    ranks.sort_by_key(|rank| rank.place.as_ref().map(|place| place.pid));
    let mut jobs: Vec<Vec<Recording>> = Vec::new();
    let mut taken: BTreeMap<String, usize> = BTreeMap::new();
    for rank in ranks {
        let job = taken.entry(seat(&rank)).or_default();
        match jobs.get_mut(*job) {
            Some(job) => job.push(rank),
            None => jobs.push(vec![rank]),
        }
        *job += 1;
    }
    jobs
}

/// The documented root is `<experiment>/hipprof_report`.
fn job_name(root: &str) -> &str {
    let mut folders = root.rsplit('/').filter(|name| !name.is_empty());
    folders.clone().find(|name| *name != "hipprof_report").or_else(|| folders.next()).unwrap_or("FlagScale")
}

/// Makes runs of the recordings that lie in ranks' folders, and returns the others.
pub(super) fn plan(planner: &mut Planner, recordings: Vec<Recording>) -> Vec<Recording> {
    let (ranks, others): (Vec<_>, Vec<_>) = recordings.into_iter().partition(|recording| recording.place.is_some());
    let mut roots: BTreeMap<String, Vec<Recording>> = BTreeMap::new();
    for rank in ranks {
        roots.entry(rank.folder.rsplit_once('/').map_or("", |(root, _)| root).to_owned()).or_default().push(rank);
    }
    for (root, mut ranks) in roots {
        ranks.sort_by_key(Recording::date);
        let is_dated = ranks.iter().all(|rank| rank.date().is_some());
        let jobs = if is_dated { split_by_time(ranks) } else { split_by_pid(ranks) };
        let count = jobs.len();
        if count > 1 {
            let basis = if is_dated { "start times" } else { "process ids, since no times were recorded" };
            planner.assume(
                &root,
                format!(
                    "FlagScale ran {count} times into this folder. The ranks were sorted into runs by their {basis}."
                ),
            );
        }
        for (number, mut job) in (1..).zip(jobs) {
            let name = if count > 1 { format!("{} run {number}", job_name(&root)) } else { job_name(&root).to_owned() };
            job.sort_by_key(|rank| rank.place.as_ref().map(|place| place.rank));
            job.iter_mut().for_each(|rank| rank.name = format!("{name} {}", seat(rank)));
            planner.add_run(name, FORMAT, job.into_iter().flat_map(Recording::into_parts).collect());
        }
    }
    others
}
