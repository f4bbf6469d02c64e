//! Guesses at which runs are one workload on several GPUs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::Itertools;
use profboard_api::{BENCHMARK_FORMAT, PROJECT_TAG, Run, RunSet};
use regex::Regex;

use crate::compare::MAX_SIDES;
use crate::devices;

const MAX_SETS: usize = 100;

/// A GPU in a run's name, with any stepping: `MI300X_A1`, `h100`, `gfx90a`.
static GPU_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(^|[^a-z0-9])(mi\d+[a-z]?(_[a-z]\d)?|gfx\d\w{2,3}|sm_?\d+[af]?|(g?[abhvlkz]|bw|rtx ?)\d{2,4}[a-z]?)([^a-z0-9]|$)";
    Regex::new(pattern).expect("the pattern is part of the program")
});

/// The name without its GPU, and the project with its commit. Benchmarks line up by operator, so their project is enough.
fn workloads(run: &Run) -> impl Iterator<Item = String> {
    // Twice, since neighbours as in `copy-mi210/MI210` share their separator.
    let stem = GPU_WORD.replace_all(&GPU_WORD.replace_all(&run.name, " "), " ").into_owned();
    let stem = stem.split_whitespace().join(" ").trim_matches(['/', '-', '_', ' ']).to_owned();
    let version = run.tags.get("project").zip(run.tags.get("commit"));
    let version = version.map(|(project, commit)| format!("{project} at {commit}"));
    let stem = Some(stem).filter(|stem| !stem.is_empty());
    if run.format == BENCHMARK_FORMAT {
        let suite = run.tags.get(PROJECT_TAG).cloned().or(stem).map(|name| format!("{name} benchmarks"));
        return suite.into_iter().chain(None);
    }
    stem.into_iter().chain(version)
}

/// `runs` come newest first, and each GPU gets its newest. The sets with the most GPUs come first.
pub fn run_sets(runs: &[Run]) -> Vec<RunSet> {
    let mut groups: BTreeMap<String, BTreeMap<(&[String], String), &Run>> = BTreeMap::new();
    for run in runs.iter().filter(|run| run.kernel_time_ns.is_some() || run.format == BENCHMARK_FORMAT) {
        let products: Vec<String> = run.products.iter().map(|product| devices::short_name(product)).collect();
        let gpu = if products.is_empty() { run.arch.join(" and ") } else { products.join(" and ") };
        for workload in workloads(run).filter(|_| !gpu.is_empty()) {
            groups.entry(workload).or_default().entry((&run.arch, gpu.clone())).or_insert(run);
        }
    }
    let sets = groups.into_iter().filter(|(_, members)| members.len() > 1).map(|(name, members)| {
        let (gpus, runs) = members.into_iter().take(MAX_SIDES).map(|((_, gpu), run)| (gpu, run.id.clone())).unzip();
        RunSet { name, runs, gpus }
    });
    let mut seen = BTreeSet::new();
    let sets = sets.filter(|set| seen.insert(set.runs.clone()));
    sets.sorted_by_key(|set| Reverse(set.runs.len())).take(MAX_SETS).collect()
}
