//! Which rank of a job this process is, by the variables that launchers set.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use profboard_import::RankFolder;

/// The global rank, the local rank and the job's size. torchrun runs inside MPI, and that inside Slurm, so the
/// innermost comes first.
const LAUNCHERS: [[&str; 3]; 7] = [
    ["RANK", "LOCAL_RANK", "WORLD_SIZE"],
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE"],
    ["PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"],
    ["PALS_RANKID", "PALS_LOCAL_RANKID", "PMI_SIZE"],
    ["FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE"],
    ["SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"],
];
/// Slurm numbers its batch, extern and interactive steps from here.
const FIRST_SPECIAL_STEP: u32 = 0xffff_fff0;

fn number(variable: &str) -> Option<u32> {
    std::env::var(variable).ok()?.trim().parse().ok()
}

/// A batch script and salloc's shell have `SLURM_PROCID=0` too, though srun started nothing.
fn is_slurm_script() -> bool {
    let is_in_step = number("SLURM_STEP_ID").is_some_and(|step| step < FIRST_SPECIAL_STEP);
    number("SLURM_PROCID") == Some(0) && number("SLURM_JOB_ID").is_some() && !is_in_step
}

pub struct Rank {
    pub global: Option<u32>,
    local: Option<u32>,
    job_size: Option<u32>,
}

impl Rank {
    /// `None` outside a launcher, and in a job of one process.
    pub fn of_this_process() -> Option<Self> {
        let [global, local, size] = LAUNCHERS.into_iter().find(|[global, ..]| number(global).is_some())?;
        let is_alone = number(size) == Some(1) || global == "SLURM_PROCID" && is_slurm_script();
        (!is_alone).then(|| Self { global: number(global), local: number(local), job_size: number(size) })
    }

    /// For a process that --launcher started: it may be the only one, or have no variables at all.
    pub fn of_launched_process() -> Self {
        let first = || LAUNCHERS.iter().find_map(|[global, ..]| number(global)).filter(|_| !is_slurm_script());
        Self::of_this_process().unwrap_or_else(|| Self {
            global: first(),
            local: first(),
            job_size: first().map(|_| 1),
        })
    }

    pub fn folder(&self) -> RankFolder {
        let host = rustix::system::uname().nodename().to_string_lossy().replace('/', "-");
        RankFolder { host, rank: self.global, local_rank: self.local, pid: Some(std::process::id().into()) }
    }
}

/// What all ranks of this job agree on, and other jobs do not have.
pub fn job_id() -> Option<String> {
    let text = |variable| std::env::var(variable).ok().filter(|text| !text.is_empty() && text != "none");
    let in_slurm = || Some(format!("{}.{}", text("SLURM_JOB_ID")?, text("SLURM_STEP_ID")?));
    let by_srun = || in_slurm().filter(|_| number("OMPI_COMM_WORLD_RANK").is_none() && !is_slurm_script());
    by_srun()
        .or_else(|| ["TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE", "PALS_APID", "FLUX_JOB_ID"].into_iter().find_map(text))
}

/// Global ranks, written like `0,4-7`.
#[derive(Clone)]
pub struct RankSet(Vec<RangeInclusive<u32>>);

impl RankSet {
    pub fn holds(&self, rank: &Rank) -> bool {
        rank.global.is_some_and(|rank| self.0.iter().any(|range| range.contains(&rank)))
    }

    pub fn first(&self) -> u32 {
        self.0.iter().map(|range| *range.start()).min().unwrap_or(0)
    }

    fn last(&self) -> u32 {
        self.0.iter().map(|range| *range.end()).max().unwrap_or(0)
    }

    pub fn is_only_first(&self) -> bool {
        self.last() == 0
    }

    /// Fails alike in every rank of the job.
    pub fn check(&self, rank: &Rank) -> Result<(), String> {
        match (rank.global, rank.job_size) {
            (None, _) => Err("--ranks was given, but the launcher set no rank that profboard knows".to_owned()),
            (_, Some(size)) if self.last() >= size => {
                Err(format!("--ranks names rank {}, but the job has {size}, counted from 0", self.last()))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for RankSet {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(first.trim().parse::<u32>().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
        };
        text.split(',').map(range).collect::<Option<_>>().map(Self).ok_or("write ranks like 0 or 0,4-7")
    }
}

impl fmt::Display for RankSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let part = |range: &RangeInclusive<u32>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        formatter.write_str(&self.0.iter().map(part).collect::<Vec<_>>().join(","))
    }
}
