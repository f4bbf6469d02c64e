//! FlagScale's report folders. hipprof's databases have dates, which sort the ranks of several jobs better than pids do.

use std::collections::{BTreeMap, BTreeSet};

use profboard_model::Process;

use super::recording::Recording;
use super::{FORMAT, names};
use crate::plan::Planner;
use crate::ranks::{self, RankFolder};

/// Ranks of one job start within minutes of each other.
const SAME_JOB_SECONDS: u64 = 3600;

type Rank = (RankFolder, Recording);

pub(super) fn place(folder: &str) -> Option<Process> {
    RankFolder::parse(names::folder_name(folder)).map(|folder| folder.process())
}

/// Cuts at the longest pause between starts, until no rank occurs twice. `ranks` are in order of time.
fn split_by_time(ranks: Vec<Rank>) -> Vec<Vec<Rank>> {
    let (mut pending, mut jobs) = (vec![ranks], Vec::new());
    while let Some(mut ranks) = pending.pop() {
        let pause = |at: usize| ranks[at].1.date().zip(ranks[at - 1].1.date()).map_or(0, |(a, b)| a.abs_diff(b));
        let has_repeats = ranks.iter().map(|(folder, _)| folder.seat()).collect::<BTreeSet<_>>().len() < ranks.len();
        match (1..ranks.len()).max_by_key(|&at| pause(at)).filter(|&at| has_repeats || pause(at) > SAME_JOB_SECONDS) {
            Some(at) => pending.extend([ranks.split_off(at), ranks]),
            None => jobs.push(ranks),
        }
    }
    jobs
}

/// Makes runs of the recordings that lie in ranks' folders, and returns the others.
pub(super) fn plan(planner: &mut Planner, recordings: Vec<Recording>) -> Vec<Recording> {
    let (mut roots, mut others) = (BTreeMap::<String, Vec<Rank>>::new(), Vec::new());
    for recording in recordings {
        match RankFolder::around(&recording.folder).filter(|_| recording.place.is_some()) {
            Some((root, folder)) => roots.entry(root.to_owned()).or_default().push((folder, recording)),
            None => others.push(recording),
        }
    }
    for (root, mut ranks) in roots {
        ranks.sort_by_key(|(_, recording)| recording.date());
        let is_dated = ranks.iter().all(|(_, recording)| recording.date().is_some());
        let jobs = if is_dated { split_by_time(ranks) } else { ranks::split_by_pid(ranks) };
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
            let name = ranks::job_name(&root, number, count);
            job.sort_by_key(|(folder, _)| folder.rank);
            let parts = job.into_iter().flat_map(|(folder, recording)| {
                Recording { name: format!("{name} {}", folder.seat()), ..recording }.into_parts()
            });
            planner.add_job(name.clone(), FORMAT, parts.collect());
        }
    }
    others
}
