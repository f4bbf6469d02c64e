//! What each subject supplies to a comparison: its rows in each run, and how their names match.

use profboard_api::{CompareQuery, Subject};
use rustc_hash::FxHashSet;

use super::items::{self, Item, RegionTree};
use super::{Error, benchmarks, groups};
use crate::names::{self, PATH_SEPARATOR};
use crate::{Profile, tree};

/// For each run.
type Supplied<'a> = Result<Vec<Vec<Item<'a>>>, Error>;

pub(super) trait Supplier {
    /// Fails with the first run that lacks such rows.
    fn rows<'a>(&self, runs: &[&'a Profile], query: &CompareQuery) -> Supplied<'a>;

    /// A looser name for a row that brings none of its own. Level 0 is the stricter of the two.
    fn alias(&self, _name: &str, _level: usize) -> Option<String> {
        None
    }

    /// `runs` has the indices of each run's names.
    fn short_names(&self, names: &[&str], _runs: &[Vec<usize>]) -> Vec<String> {
        names.iter().map(|name| (*name).to_owned()).collect()
    }
}

pub(super) fn supplier(subject: Subject) -> &'static dyn Supplier {
    match subject {
        Subject::Kernels => &KernelRows,
        Subject::Operators => &OperatorRows,
        Subject::Kinds => &KindRows,
        Subject::Regions => &RegionRows,
        Subject::Benchmarks => &BenchmarkRows,
    }
}

/// What all of these runs could be compared by.
pub(super) fn possible(runs: &[&Profile]) -> Vec<Subject> {
    let has_tree = |profile: &Profile| profile.has_regions() || tree::has_ranges(&profile.run, &profile.summary);
    let subjects = [
        (Subject::Kernels, all(runs, Profile::has_kernels)),
        (Subject::Operators, all(runs, Profile::has_operators)),
        (Subject::Kinds, all(runs, Profile::has_kernels)),
        (Subject::Regions, all(runs, has_tree)),
        (Subject::Benchmarks, all(runs, Profile::has_benchmarks)),
    ];
    subjects.into_iter().filter_map(|(subject, is_possible)| is_possible.then_some(subject)).collect()
}

pub(super) fn choose(runs: &[&Profile], query: &CompareQuery) -> Subject {
    let wants_regions = query.gpu_time || !all(runs, Profile::has_kernels);
    match query.by {
        Some(subject) => subject,
        None if runs.first().is_some_and(|run| run.has_benchmarks()) => Subject::Benchmarks,
        None if wants_regions && all(runs, Profile::has_regions) => Subject::Regions,
        None => Subject::Kernels,
    }
}

fn all(runs: &[&Profile], has: fn(&Profile) -> bool) -> bool {
    runs.iter().all(|profile| has(profile))
}

fn require(runs: &[&Profile], has: fn(&Profile) -> bool, wanted: &'static str) -> Result<(), Error> {
    let lacking = runs.iter().find(|profile| !has(profile));
    lacking.map_or(Ok(()), |profile| Err(Error::Lacks { run: profile.listed.name.clone(), wanted }))
}

struct KernelRows;
struct OperatorRows;
struct KindRows;
struct RegionRows;
struct BenchmarkRows;

impl Supplier for KernelRows {
    fn rows<'a>(&self, runs: &[&'a Profile], _: &CompareQuery) -> Supplied<'a> {
        require(runs, Profile::has_kernels, "kernels")?;
        Ok(runs.iter().map(|profile| items::kernels(profile)).collect())
    }

    fn alias(&self, name: &str, level: usize) -> Option<String> {
        Some(if level == 0 { names::without_parameters(name).replace(' ', "") } else { names::base_name(name).into() })
    }

    fn short_names(&self, names: &[&str], _: &[Vec<usize>]) -> Vec<String> {
        names::short_names(names)
    }
}

impl Supplier for OperatorRows {
    fn rows<'a>(&self, runs: &[&'a Profile], query: &CompareQuery) -> Supplied<'a> {
        require(runs, Profile::has_operators, "operators").and_then(|()| groups::items(runs, Subject::Operators, query))
    }
}

impl Supplier for KindRows {
    fn rows<'a>(&self, runs: &[&'a Profile], query: &CompareQuery) -> Supplied<'a> {
        require(runs, Profile::has_kernels, "kernels").and_then(|()| groups::items(runs, Subject::Kinds, query))
    }
}

impl Supplier for BenchmarkRows {
    fn rows<'a>(&self, runs: &[&'a Profile], _: &CompareQuery) -> Supplied<'a> {
        require(runs, Profile::has_benchmarks, "benchmarks").map(|()| benchmarks::items(runs))
    }
}

impl Supplier for RegionRows {
    fn rows<'a>(&self, runs: &[&'a Profile], query: &CompareQuery) -> Supplied<'a> {
        let gpu_time = query.gpu_time || !all(runs, Profile::has_host_regions) && all(runs, Profile::has_gpu_regions);
        if gpu_time {
            require(runs, Profile::has_gpu_regions, "GPU times of regions")?;
        } else {
            require(runs, Profile::has_host_regions, "timed regions")?;
        }
        let items = if all(runs, Profile::is_suite) { RegionTree::benchmarks } else { RegionTree::regions };
        Ok(runs.iter().map(|profile| items(&RegionTree::new(&profile.run.regions, gpu_time))).collect())
    }

    /// Of each path, as little of its end as tells it from the other paths in the runs that have it.
    fn short_names(&self, paths: &[&str], runs: &[Vec<usize>]) -> Vec<String> {
        fn endings(path: &str) -> impl Iterator<Item = &str> {
            path.rmatch_indices(PATH_SEPARATOR).map(|(at, _)| &path[at + PATH_SEPARATOR.len()..]).chain([path])
        }
        let mut ambiguous = FxHashSet::default();
        // Most runs of a history have the same paths.
        for run in FxHashSet::from_iter(runs) {
            let mut seen = FxHashSet::default();
            ambiguous.extend(run.iter().flat_map(|&name| endings(paths[name])).filter(|ending| !seen.insert(*ending)));
        }
        paths
            .iter()
            .map(|path| endings(path).find(|ending| !ambiguous.contains(ending)).unwrap_or(path).to_owned())
            .collect()
    }
}
