//! A folder for each rank, named `<host>_global<rank>_local<rank>_pid<pid>`, as FlagScale and `profboard record` write
//! them. Nothing clears the root above them between jobs.

use std::collections::BTreeMap;

use profboard_model::Process;
use regex::regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankFolder {
    pub host: String,
    pub rank: Option<u32>,
    pub local_rank: Option<u32>,
    pub pid: Option<i64>,
}

impl RankFolder {
    pub fn parse(name: &str) -> Option<Self> {
        let fields = regex!("^(.+)_global([0-9]+|na)_local([0-9]+|na)_pid([0-9]+)$").captures(name)?;
        let (rank, local_rank, pid) = (fields[2].parse().ok(), fields[3].parse().ok(), fields[4].parse().ok());
        Some(Self { host: fields[1].to_owned(), rank, local_rank, pid })
    }

    /// The innermost rank's folder on a path, and the root that it lies in.
    pub(crate) fn around(folder: &str) -> Option<(&str, Self)> {
        let (root, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        match Self::parse(name) {
            Some(found) => Some((root, found)),
            None if root.is_empty() => None,
            None => Self::around(root),
        }
    }

    pub fn name(&self) -> String {
        let number = |rank: Option<u32>| rank.map_or_else(|| "na".to_owned(), |rank| rank.to_string());
        format!(
            "{}_global{}_local{}_pid{}",
            self.host,
            number(self.rank),
            number(self.local_rank),
            self.pid.unwrap_or(0)
        )
    }

    pub(crate) fn process(&self) -> Process {
        Process { host: Some(self.host.clone()), rank: self.rank, pid: self.pid }
    }

    /// What a job has only one of: the global rank, or failing that the local rank of a host.
    pub fn seat(&self) -> String {
        match (self.rank, self.local_rank) {
            (Some(rank), _) => format!("rank {rank}"),
            (None, Some(local_rank)) => format!("{} local rank {local_rank}", self.host),
            (None, None) => self.name(),
        }
    }
}

/// For results without times. Each rank's lowest pid goes to the first job, and so on.
pub(crate) fn split_by_pid<T>(mut ranks: Vec<(RankFolder, T)>) -> Vec<Vec<(RankFolder, T)>> {
    ranks.sort_by_key(|(folder, _)| folder.pid);
    let mut jobs: Vec<Vec<_>> = Vec::new();
    let mut taken: BTreeMap<String, usize> = BTreeMap::new();
    for rank in ranks {
        let job = taken.entry(rank.0.seat()).or_default();
        match jobs.get_mut(*job) {
            Some(job) => job.push(rank),
            None => jobs.push(vec![rank]),
        }
        *job += 1;
    }
    jobs
}

/// `number` counts from 1, among the `count` jobs of the root. FlagScale's root is `<experiment>/hipprof_report`.
pub(crate) fn job_name(root: &str, number: usize, count: usize) -> String {
    let mut folders = root.rsplit('/').filter(|name| !name.is_empty());
    let name = folders.clone().find(|name| *name != "hipprof_report").or_else(|| folders.next()).unwrap_or("FlagScale");
    if count > 1 { format!("{name} run {number}") } else { name.to_owned() }
}
