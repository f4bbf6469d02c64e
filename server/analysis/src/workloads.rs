//! Tells runs of different work apart, since a line or a ranking through unrelated runs would mean nothing.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use profboard_api::TrendWorkload;
use rustc_hash::FxHashSet;

use crate::Profile;
use crate::names::{self, LIKE_NAMES};
use crate::profile::{CONDITIONS, gpu_label, plain_value};
use crate::tuning::PairingRules;

/// Runs are of one program when this part of their kernel or region names is shared.
const SHARED_FROM: f64 = 1.0 / 3.0;
/// A kernel with this part of a run's time tells what work the run does.
pub(crate) const MAIN_FROM: f64 = 0.05;

/// What runs of one workload have in common.
pub(crate) struct Likeness<'a> {
    /// The metadata in which they agree.
    conditions: &'a [&'a str],
    rules: PairingRules,
    /// Whether the main kernel may have got another name, as it does from one attempt to the next.
    allows_renames: bool,
}

struct Program<'a> {
    /// Without their tuned parts.
    names: FxHashSet<Cow<'a, str>>,
    main_kernels: Vec<&'a str>,
    conditions: Vec<Option<Cow<'a, str>>>,
}

/// Only Caliper states the size of a job. Of other runs, several GPUs are counted.
fn condition<'a>(profile: &'a Profile, key: &str) -> Option<Cow<'a, str>> {
    let gpus = || profile.run.devices.iter().filter(|device| device.number.is_some()).count();
    match profile.run.metadata.get(key) {
        Some(value) => Some(plain_value(value).into()),
        None if key == "jobsize" && gpus() > 1 => Some(gpus().to_string().into()),
        None => None,
    }
}

/// The largest first.
pub(crate) fn main_kernels(profile: &Profile) -> Vec<&str> {
    let least_ns = profile.summary.kernels.iter().filter_map(|row| row.stats.total_ns).map(|ns| ns as f64).sum::<f64>()
        * MAIN_FROM;
    let main = profile
        .summary
        .kernels
        .iter()
        .filter(|row| row.stats.total_ns.is_some_and(|ns| ns > 0 && ns as f64 >= least_ns));
    let main = main.sorted_by_key(|row| Reverse(row.stats.total_ns));
    main.filter_map(|row| Some(profile.run.kernels.get(row.kernel.index())?.name.as_str())).collect()
}

impl<'a> Likeness<'a> {
    pub fn new(runs: &[&Profile], conditions: &'a [&'a str]) -> Self {
        Self { conditions, rules: PairingRules::of(runs), allows_renames: false }
    }

    pub fn with_renames(self) -> Self {
        Self { allows_renames: true, ..self }
    }

    fn program<'p>(&self, profile: &'p Profile) -> Program<'p> {
        let mut names = FxHashSet::from_iter(profile.run.kernels.iter().map(|kernel| self.rules.stem(&kernel.name)));
        if names.is_empty() {
            names.extend(profile.run.regions.sites().filter_map(|region| region.path.last()).map(Cow::from));
            names.extend(profile.run.benchmarks.iter().map(|benchmark| Cow::from(&benchmark.operator)));
        }
        let value = |key: &&str| condition(profile, key);
        Program { names, main_kernels: main_kernels(profile), conditions: self.conditions.iter().map(value).collect() }
    }

    fn holds(&self, a: &Program, b: &Program) -> bool {
        let shares_names = || {
            let shared = a.names.iter().filter(|name| b.names.contains(&***name)).count();
            shared as f64 >= SHARED_FROM * (a.names.len() + b.names.len() - shared) as f64
        };
        let is_renamed = || {
            let main = a.main_kernels.first().zip(b.main_kernels.first()).filter(|_| self.allows_renames);
            main.is_some_and(|(a, b)| names::likeness(&names::word_set(a), &names::word_set(b)) >= LIKE_NAMES)
        };
        let is_other_work = || {
            let [only_a, only_b] = [(&a.main_kernels, &b.names), (&b.main_kernels, &a.names)].map(|(own, others)| {
                Vec::from_iter(own.iter().copied().filter(|name| !others.contains(&*self.rules.stem(name))))
            });
            self.rules.tell_other_work([&only_a, &only_b])
        };
        a.conditions == b.conditions && (shares_names() || is_renamed()) && !is_other_work()
    }

    /// The runs of each workload, in the order that they come.
    pub fn groups<'p>(&self, runs: &[&'p Profile]) -> Vec<Vec<&'p Profile>> {
        // A run is held to the latest of each group, so that a program may change a little at a time.
        let mut groups: Vec<(Program, Vec<&Profile>)> = Vec::new();
        for &profile in runs {
            let work = self.program(profile);
            match groups.iter_mut().rev().find(|(latest, _)| self.holds(latest, &work)) {
                Some((latest, members)) => {
                    *latest = work;
                    members.push(profile);
                }
                None => groups.push((work, vec![profile])),
            }
        }
        groups.into_iter().map(|(_, members)| members).collect()
    }

    /// The first of `runs` that does the same work as `other`.
    pub fn find<'p>(&self, runs: &[&'p Profile], other: &Profile) -> Option<&'p Profile> {
        let wanted = self.program(other);
        runs.iter().copied().find(|run| self.holds(&self.program(run), &wanted))
    }
}

pub(crate) fn all_conditions() -> Vec<&'static str> {
    CONDITIONS.iter().map(|(key, _)| *key).collect()
}

/// Each workload of some runs, with the ids of its runs. `runs` come oldest first.
pub fn of_runs(runs: &[&Profile]) -> Vec<(TrendWorkload, Vec<String>)> {
    let groups = Likeness::new(runs, &all_conditions()).groups(runs);
    let ids = |group: &Vec<&Profile>| group.iter().map(|run| run.listed.id.clone()).collect();
    describe(&groups).into_iter().zip(groups.iter().map(ids)).collect()
}

/// Each by what its runs' names share, and where that is not enough by what tells it from its namesakes.
pub(crate) fn describe(groups: &[Vec<&Profile>]) -> Vec<TrendWorkload> {
    let mut labels = Vec::from_iter(groups.iter().map(|runs| shared_name(runs)));
    let rules = PairingRules::of(&groups.concat());
    let main_kernel = |run: &Profile| Some(rules.stem(names::base_name(main_kernels(run).first()?)).into_owned());
    let marks = |run: &Profile| {
        let value = |(key, _): (&str, _)| Some(format!("{key} {}", condition(run, key)?));
        let marks = CONDITIONS.map(value).into_iter().chain([Some(gpu_label(&[run])), main_kernel(run)]);
        Vec::from_iter(marks.map(Option::unwrap_or_default))
    };
    let (mut marks, last) =
        (Vec::from_iter(groups.iter().map(|runs| marks(runs[0]).into_iter())), CONDITIONS.len() + 1);
    for at in 0..=last {
        let marks = Vec::from_iter(marks.iter_mut().filter_map(Iterator::next));
        let namesakes = (0..groups.len()).into_group_map_by(|&group| labels[group].clone());
        for namesakes in namesakes.into_values().filter(|namesakes| namesakes.len() > 1) {
            let own = Vec::from_iter(namesakes.iter().map(|&group| marks[group].clone()));
            for (&group, text) in
                namesakes.iter().zip(&own).filter(|(_, text)| !text.is_empty() && !own.iter().all_equal())
            {
                labels[group] += &format!(", {}", if at == last { telling_start(text, &own) } else { text });
            }
        }
    }
    let workload = |(runs, label): (&Vec<&Profile>, _)| TrendWorkload {
        key: runs[0].listed.id.clone(),
        label,
        runs: runs.len() as u64,
    };
    groups.iter().zip(labels).map(workload).collect()
}

/// As many of a name's words as tell it from the others.
fn telling_start<'a>(name: &'a str, all: &[String]) -> &'a str {
    let mut starts = name.match_indices('_').map(|(end, _)| &name[..end]);
    starts.find(|start| all.iter().all(|other| other == name || !other.starts_with(start))).unwrap_or(name)
}

/// The words that all the runs' names have, or else the parts of words, or else the latest run's name.
pub(crate) fn shared_name(runs: &[&Profile]) -> String {
    let latest = &runs[runs.len() - 1].listed.name;
    let shared = |separators: &[char], joint| {
        let words = Vec::from_iter(runs.iter().map(|run| BTreeSet::from_iter(run.listed.name.split(separators))));
        let own =
            latest.split(separators).filter(|word| !word.is_empty() && words.iter().all(|own| own.contains(word)));
        Some(Vec::from_iter(own).join(joint)).filter(|shared| !shared.is_empty())
    };
    let label = shared(&[' ', ',', '/'], " ").or_else(|| shared(&[' ', ',', '/', '_', '-'], " "));
    label.unwrap_or_else(|| format!("{latest} and others"))
}
