//! Joins the results in ranks' folders into jobs, whatever their format.

use std::collections::BTreeMap;
use std::mem::take;

use super::{Grouping, ImportPart, PlannedRun, Planner, shared_path};
use crate::input::InputFile;
use crate::ranks::{self, RankFolder};

/// By the name of the folder.
type Ranks = BTreeMap<String, (RankFolder, Vec<ImportPart>)>;

/// The root and the rank's folder that hold all these files.
pub(super) fn rank_folder<'a>(files: impl Iterator<Item = &'a InputFile>) -> Option<(String, RankFolder)> {
    RankFolder::around(&shared_path(files.map(InputFile::folder))).map(|(root, folder)| (root.to_owned(), folder))
}

impl Planner {
    /// For a format that has sorted ranks' folders into jobs by itself.
    pub fn add_job(&mut self, name: String, format: &'static str, parts: Vec<ImportPart>) {
        let first = self.plan.runs.len();
        self.add_run(name, format, parts);
        self.plan.runs[first..].iter_mut().for_each(|run| run.is_whole_job = true);
    }

    pub(super) fn join_ranks(&mut self) {
        if self.grouping != Grouping::Auto {
            return;
        }
        let mut roots: BTreeMap<(String, &'static str), Ranks> = BTreeMap::new();
        for run in take(&mut self.plan.runs) {
            match rank_folder(run.files()).filter(|_| !run.is_whole_job) {
                Some((root, folder)) => {
                    let ranks = roots.entry((root, run.format)).or_default();
                    ranks.entry(folder.name()).or_insert((folder, Vec::new())).1.extend(run.parts);
                }
                None => self.plan.runs.push(run),
            }
        }
        for ((root, format), ranks) in roots {
            let jobs = ranks::split_by_pid(ranks.into_values().collect());
            let count = jobs.len();
            if count > 1 {
                self.assume(
                    &root,
                    format!("{count} jobs wrote here. Their ranks were sorted into runs by process id."),
                );
            }
            for (number, mut job) in (1..).zip(jobs) {
                job.sort_by_key(|(folder, _)| folder.rank);
                let parts = job.into_iter().flat_map(|(_, parts)| parts).collect();
                let name = ranks::job_name(&root, number, count);
                self.plan.runs.push(PlannedRun { name, format, result: Default::default(), parts, is_whole_job: true });
            }
        }
    }
}
