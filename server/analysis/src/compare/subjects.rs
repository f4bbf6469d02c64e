//! What each subject supplies to a comparison: its rows in each run, and how their names match.

use profboard_api::{CompareQuery, Subject};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::items::{self, Item, RegionTree};
use super::{Error, benchmarks, groups};
use crate::names::{self, PATH_SEPARATOR};
use crate::{Profile, tree};

/// What all of these runs could be compared by.
pub(super) fn possible(runs: &[&Profile]) -> Vec<Subject> {
    let has_tree = |profile: &Profile| profile.has_regions() || tree::has_ranges(&profile.run, &profile.summary);
    let subjects = [
        (Subject::Kernels, all(runs, Profile::has_kernels)),
        (Subject::Operators, all(runs, Profile::has_operators)),
        (Subject::Kinds, all(runs, Profile::has_kernels)),
        (Subject::Modules, all(runs, Profile::has_modules)),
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

/// For each run. Fails with the first run that lacks such rows.
pub(super) fn rows<'a>(
    subject: Subject,
    runs: &[&'a Profile],
    query: &CompareQuery,
) -> Result<Vec<Vec<Item<'a>>>, Error> {
    let gpu_time = || query.gpu_time || !all(runs, Profile::has_host_regions) && all(runs, Profile::has_gpu_regions);
    let gpu_time = subject == Subject::Regions && gpu_time();
    match subject {
        Subject::Kernels | Subject::Kinds => require(runs, Profile::has_kernels, "kernels")?,
        Subject::Operators => require(runs, Profile::has_operators, "operators")?,
        Subject::Modules => require(runs, Profile::has_modules, "modules")?,
        Subject::Benchmarks => require(runs, Profile::has_benchmarks, "benchmarks")?,
        Subject::Regions if gpu_time => require(runs, Profile::has_gpu_regions, "GPU times of regions")?,
        Subject::Regions => require(runs, Profile::has_host_regions, "timed regions")?,
    }
    Ok(match subject {
        Subject::Kernels => runs.iter().map(|profile| items::kernels(profile)).collect(),
        Subject::Operators | Subject::Kinds | Subject::Modules => groups::items(runs, subject, query)?,
        Subject::Benchmarks => benchmarks::items(runs),
        Subject::Regions => {
            let items = if all(runs, Profile::is_suite) { RegionTree::benchmarks } else { RegionTree::regions };
            runs.par_iter().map(|profile| items(&RegionTree::new(&profile.run.regions, gpu_time))).collect()
        }
    })
}

/// `runs` has the indices of each run's names.
pub(super) fn short_names(subject: Subject, names: &[&str], runs: &[Vec<usize>]) -> Vec<String> {
    match subject {
        Subject::Kernels => names::short_names(names),
        Subject::Regions => short_paths(names, runs),
        _ => names.iter().map(|name| (*name).to_owned()).collect(),
    }
}

/// Of each path, as little of its end as tells it from the other paths in the runs that have it.
fn short_paths(paths: &[&str], runs: &[Vec<usize>]) -> Vec<String> {
    /// The ending that has one more name.
    fn longer<'a>(path: &'a str, ending: Option<&str>) -> Option<&'a str> {
        let before =
            ending.map_or(Some(path), |ending| path[..path.len() - ending.len()].strip_suffix(PATH_SEPARATOR))?;
        Some(&path[before.rfind(PATH_SEPARATOR).map_or(0, |at| at + PATH_SEPARATOR.len())..])
    }
    let mut short = paths.to_vec();
    // Most runs of a history have the same paths.
    let runs = FxHashSet::from_iter(runs);
    // Only paths that share an ending can share a longer one, so each round looks at fewer.
    let mut endings = Vec::from_iter(paths.iter().map(|path| longer(path, None)));
    while endings.iter().any(Option::is_some) {
        let mut ambiguous = FxHashSet::default();
        for run in &runs {
            let mut seen = FxHashSet::default();
            ambiguous.extend(run.iter().filter_map(|&name| endings[name]).filter(|ending| !seen.insert(*ending)));
        }
        for (at, ending) in endings.iter_mut().enumerate() {
            if let Some(own) = ending.take() {
                short[at] = own;
                *ending = longer(paths[at], Some(own)).filter(|_| ambiguous.contains(own));
            }
        }
    }
    short.into_iter().map(str::to_owned).collect()
}
