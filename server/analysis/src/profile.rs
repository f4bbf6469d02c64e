//! A run with its summary, and what tells runs apart: their GPUs, names and metadata.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use profboard_api as api;
use profboard_model::{KernelParts, Run, Stats, Summary, fact};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::devices::is_same_model;
use crate::diagnostics;

const SHORT_ID: usize = 6;

/// One run, as the analyses of several runs need it.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub listed: api::Run,
    /// With its regions.
    pub run: Run,
    /// Its counters are not needed.
    pub summary: Summary,
}

impl Profile {
    /// Calls on different kinds of GPU have no common mean, so a run on several keeps only its kernels' totals.
    pub fn unaveraged(mut self) -> Self {
        if self.listed.is_mixed() {
            let Summary { kernels, by_shape, by_device, by_process, .. } = &mut self.summary;
            kernels.iter_mut().for_each(|row| row.stats = total_only(row.stats));
            (*by_shape, *by_device, *by_process) =
                (totals_only(by_shape), totals_only(by_device), totals_only(by_process));
        }
        self
    }

    /// Those that people gave it, then those from its files that have other names.
    pub(crate) fn measures(&self) -> impl Iterator<Item = api::RunMeasure> {
        let given = &self.listed.measures;
        let read = self.summary.measures.iter().filter(|read| given.iter().all(|own| own.name != read.name));
        given.iter().cloned().chain(read.map(crate::views::measure))
    }

    pub(crate) fn has_kernels(&self) -> bool {
        !self.summary.kernels.is_empty()
    }

    pub(crate) fn has_operators(&self) -> bool {
        self.summary.operators.iter().any(|row| row.operator.is_some())
    }

    pub(crate) fn has_modules(&self) -> bool {
        self.summary.operators.iter().any(|row| row.module.is_some())
    }

    pub(crate) fn has_regions(&self) -> bool {
        self.has_host_regions() || self.has_gpu_regions()
    }

    pub(crate) fn has_host_regions(&self) -> bool {
        self.run.regions.contents().has_host_times
    }

    pub(crate) fn has_gpu_regions(&self) -> bool {
        self.run.regions.contents().has_gpu_times
    }

    /// Whether its regions are benchmarks that a suite such as RAJAPerf repeats and times.
    pub(crate) fn is_suite(&self) -> bool {
        self.run.regions.contents().is_suite
    }

    pub(crate) fn has_benchmarks(&self) -> bool {
        !self.run.benchmarks.is_empty()
    }
}

fn total_only(Stats { total_ns, estimated_ns, .. }: Stats) -> Stats {
    Stats { total_ns, estimated_ns, ..Stats::default() }
}

fn totals_only<K: Serialize + DeserializeOwned>(kernels: &KernelParts<K>) -> KernelParts<K> {
    kernels.iter().map(|parts| parts.into_iter().map(|(part, stats)| (part, total_only(stats))).collect()).collect()
}

/// Metadata by which Caliper tells of other machines or other work.
pub(crate) const CONDITIONS: [(&str, &str); 5] = [
    ("cluster", "ran on different clusters"),
    ("jobsize", "ran with different numbers of ranks, so the work of each may differ"),
    ("problem_size", "have different problem sizes"),
    ("ProblemSizeRunParam", "have different problem sizes"),
    ("iterations", "have different numbers of iterations"),
];

fn each<'a>(side: &[&'a Profile], values: fn(&'a Profile) -> &'a [String]) -> BTreeSet<&'a str> {
    side.iter().flat_map(|profile| values(profile)).map(String::as_str).collect()
}

fn architectures<'a>(side: &[&'a Profile]) -> BTreeSet<&'a str> {
    each(side, |profile| &profile.listed.arch)
}

fn products<'a>(side: &[&'a Profile]) -> BTreeSet<&'a str> {
    each(side, |profile| &profile.listed.products)
}

fn compute_units(side: &[&Profile]) -> BTreeSet<u64> {
    let devices = side.iter().flat_map(|profile| &profile.run.devices);
    devices.filter_map(|device| Some(*device.facts.get(fact::COMPUTE_UNITS)? as u64)).collect()
}

/// False only where what is known of both sides shows different models.
pub fn same_gpus(a: &[&Profile], b: &[&Profile]) -> bool {
    fn agree<T: PartialEq>(a: BTreeSet<T>, b: BTreeSet<T>) -> bool {
        a.is_empty() || b.is_empty() || a == b
    }
    let covers = |all: &BTreeSet<&str>, wanted: &BTreeSet<&str>| {
        all.is_empty() || wanted.iter().all(|wanted| all.iter().any(|product| is_same_model(product, wanted)))
    };
    agree(architectures(a), architectures(b))
        && agree(compute_units(a), compute_units(b))
        && covers(&products(a), &products(b))
        && covers(&products(b), &products(a))
}

/// Such as `AMD Instinct MI300X`, or `gfx90a with 104 CUs`.
pub fn gpu_label(side: &[&Profile]) -> String {
    let join = |names: BTreeSet<&str>| Vec::from_iter(names).join(" and ");
    match (products(side), architectures(side), Vec::from_iter(compute_units(side)).as_slice()) {
        (products, ..) if !products.is_empty() => join(products),
        (_, architectures, _) if architectures.is_empty() => "an unnamed GPU".to_owned(),
        (_, architectures, [units]) => format!("{} with {units} CUs", join(architectures)),
        (_, architectures, _) => join(architectures),
    }
}

/// The labels of both sides' GPUs, if they are different models.
pub(crate) fn differing_gpus(a: &[&Profile], b: &[&Profile]) -> Option<[String; 2]> {
    (!same_gpus(a, b)).then(|| [gpu_label(a), gpu_label(b)])
}

pub(crate) fn are_on_one_gpu(runs: &[&Profile]) -> bool {
    runs.iter().enumerate().all(|(at, run)| runs[..at].iter().all(|other| same_gpus(&[run], &[other])))
}

/// Short, and each unlike the others.
pub(crate) fn labels(sides: &[Vec<&Profile>]) -> Vec<String> {
    let plain: Vec<String> = sides.iter().map(|side| label(side)).collect();
    let marks: [fn(usize, &Profile) -> String; 4] = [
        |_, _| String::new(),
        |_, Profile { listed, .. }| {
            format!(" ({})", if listed.arch.is_empty() { listed.format.clone() } else { listed.arch.join(", ") })
        },
        |_, first| format!(" ({})", first.listed.id.chars().take(SHORT_ID).collect::<String>()),
        |side, _| format!(" ({})", side + 1),
    ];
    let marked = |mark: fn(usize, &Profile) -> String| -> Vec<String> {
        let has_twin = |label: &String| plain.iter().filter(|other| *other == label).count() > 1;
        let label = |(side, label): (usize, &String)| {
            if has_twin(label) { format!("{label}{}", mark(side, sides[side][0])) } else { label.clone() }
        };
        plain.iter().enumerate().map(label).collect()
    };
    marks.into_iter().map(marked).find(|labels| BTreeSet::from_iter(labels).len() == labels.len()).unwrap_or(plain)
}

fn label(side: &[&Profile]) -> String {
    let first = &side[0].listed.name;
    // Repeats tend to be named alike but for a number at the end.
    let stem = |name: &'_ str| name.trim_end_matches(|c: char| !c.is_alphabetic()).to_owned();
    match side.len() {
        1 => first.clone(),
        runs if side.iter().all(|profile| profile.listed.name == *first) => format!("{first} ×{runs}"),
        runs if !stem(first).is_empty() && side.iter().all(|profile| stem(&profile.listed.name) == stem(first)) => {
            format!("{}… ×{runs}", stem(first))
        }
        runs => format!("{first} and {} more", runs - 1),
    }
}

/// One number may be written as `1048576` in one file and as `1048576.000000` in another.
pub(crate) fn plain_value(value: &str) -> &str {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    value.strip_suffix(".000000").filter(|whole| is_digits(whole)).unwrap_or(value)
}

/// A commit such as `12e4567` can look like a number, unlike Caliper's `1.04858e+06`.
pub fn number(text: &str) -> Option<f64> {
    let is_plain = !text.contains(['e', 'E']) || text.contains(['+', '-', '.']);
    text.trim().parse().ok().filter(|number: &f64| number.is_finite() && is_plain)
}

/// Which sides are synthetic, and the runs' own diagnostics: each once, with the sides that have it.
pub(crate) fn own_diagnostics(sides: &[Vec<&Profile>], labels: &[String]) -> Vec<api::Diagnostic> {
    let mut own: IndexMap<&str, (&api::Diagnostic, IndexSet<String>)> = IndexMap::new();
    let mut synthetic = IndexSet::new();
    for (side, label) in sides.iter().zip(labels) {
        let label = format!("'{label}'");
        for diagnostic in side.iter().flat_map(|profile| &profile.listed.diagnostics) {
            own.entry(&diagnostic.text).or_insert((diagnostic, IndexSet::new())).1.insert(label.clone());
        }
        synthetic.extend(side.iter().any(|profile| profile.listed.is_synthetic()).then_some(label));
    }
    let synthetic = (!synthetic.is_empty()).then(|| diagnostics::synthetic(&synthetic.iter().join(", ")));
    let own = own.into_values().map(|(diagnostic, labels)| diagnostic.said_of(&labels.iter().join(", ")));
    synthetic.into_iter().chain(own).collect()
}
