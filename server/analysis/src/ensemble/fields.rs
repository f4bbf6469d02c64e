//! What the runs of an ensemble are filtered, ordered and grouped by.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use itertools::chain;
use profboard_api::{self as api, FacetValue, FieldFacet};

use crate::names::lower_case_words;
use crate::profile::{number, plain_value};
use crate::statistics::varying;

pub type Fields = BTreeMap<String, String>;

pub(super) const NAME: &str = "name";
/// A facet lists this many values, and the chosen ones.
const LISTED_VALUES: usize = 24;
/// A field with more values than this would make more lines than there are colours.
pub(super) const MAX_GROUPS: usize = 8;
/// The likeliest axes and groups, the best first.
const SIZES: [&str; 9] = [
    "jobsize",
    "mpi.world.size",
    "ranks",
    "gpus",
    "ProblemSizeRunParam",
    "problem_size",
    "size",
    "threads",
    "numhosts",
];
const KINDS: [&str; 13] = [
    "project",
    "study",
    "executable",
    "variant",
    "tuning",
    "version",
    "gpu",
    "arch",
    "cluster",
    "compiler",
    "rajaperf_compiler_options",
    "format",
    "iterations",
];
/// A field with one of these words, or its plural, counts what works in parallel.
const WORKERS: [&str; 14] = [
    "jobsize", "rank", "nrank", "thread", "nthread", "gpu", "ngpu", "node", "numhost", "core", "proc", "nproc", "np",
    "task",
];

/// Whether the field says what was run.
pub(crate) fn is_setting(field: &str) -> bool {
    KINDS.contains(&field) || SIZES.contains(&field)
}

pub(super) fn counts_workers(field: &str) -> bool {
    let words = lower_case_words(field);
    let is_worker = |word: &String| WORKERS.contains(&word.strip_suffix('s').unwrap_or(word)) || word == "processes";
    // `size_per_rank` counts no ranks.
    field.ends_with("world.size")
        || field.ends_with("world_size")
        || words.iter().take_while(|word| *word != "per").any(is_worker)
}

/// A size that has three values or more among the runs, and how many.
pub(crate) fn swept_size(runs: &[Fields]) -> Option<(&'static str, usize)> {
    let varying = Varying::new(runs);
    SIZES.into_iter().find_map(|field| Some((field, varying.0.get(field)?.len())).filter(|(_, sizes)| *sizes >= 3))
}

/// The fields that say what was run, the best group first, and with each whether it is a size.
pub(super) fn settings() -> impl Iterator<Item = (&'static str, bool)> {
    KINDS.map(|field| (field, false)).into_iter().chain(SIZES.map(|field| (field, true)))
}

/// A tag overrules a metadata field of the same name, and both overrule what is known of the run.
pub fn fields(run: &api::Run, gpus: usize, metadata: &BTreeMap<String, String>) -> Fields {
    let own = [
        (NAME, run.name.clone()),
        ("folder", run.folder.clone()),
        ("format", run.format.clone()),
        ("arch", run.arch.join(" + ")),
        ("gpu", run.products.join(" + ")),
        ("gpus", if gpus > 0 { gpus.to_string() } else { String::new() }),
    ];
    let given = metadata.iter().chain(&run.tags).map(|(field, value)| (field.as_str(), plain_value(value).to_owned()));
    let all = own.into_iter().chain(given).filter(|(field, value)| !value.is_empty() && !field.contains('='));
    all.map(|(field, value)| (field.to_owned(), value)).collect()
}

/// Numbers by their size, then the rest.
pub(super) fn natural_order(a: &str, b: &str) -> Ordering {
    let size = |text| number(text).unwrap_or(f64::INFINITY);
    size(a).total_cmp(&size(b)).then_with(|| api::format::natural_order(a, b)).then_with(|| a.cmp(b))
}

/// The values that are wanted of each field.
pub struct Filter<'a>(BTreeMap<&'a str, BTreeSet<&'a str>>);

impl<'a> Filter<'a> {
    pub fn new(terms: &'a [String]) -> Result<Self, String> {
        let mut wanted: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for term in terms {
            let (field, value) =
                term.split_once('=').ok_or_else(|| format!("the filter '{term}' is not field=value"))?;
            wanted.entry(field).or_default().insert(plain_value(value));
        }
        Ok(Self(wanted))
    }

    fn failed<'b>(&'b self, run: &'b Fields) -> impl Iterator<Item = &'a str> + 'b {
        let fails = |field: &str, values: &BTreeSet<&str>| run.get(field).is_none_or(|own| !values.contains(&**own));
        self.0.iter().filter(move |(field, values)| fails(field, values)).map(|(field, _)| *field)
    }

    pub fn keeps(&self, run: &Fields) -> bool {
        self.failed(run).next().is_none()
    }

    /// The fields that are filtered on, or that could narrow the runs further.
    pub fn facets(&self, runs: &[Fields]) -> Vec<FieldFacet> {
        let mut counts: BTreeMap<&str, BTreeMap<&str, u64>> = BTreeMap::new();
        for (field, values) in &self.0 {
            counts.insert(field, values.iter().map(|value| (*value, 0)).collect());
        }
        let mut kept = 0;
        for run in runs {
            let failed: Vec<&str> = self.failed(run).take(2).collect();
            kept += u64::from(failed.is_empty());
            for (field, value) in run.iter().filter(|(field, _)| failed.iter().all(|failed| failed == field)) {
                *counts.entry(field).or_default().entry(value).or_default() += 1;
            }
        }
        counts.retain(|field, values| self.0.contains_key(field) || values.values().any(|runs| *runs < kept));
        let facet = |(field, values): (&str, BTreeMap<&str, u64>)| {
            let is_chosen = |value| self.0.get(field).is_some_and(|chosen| chosen.contains(value));
            let value = |(value, runs)| FacetValue { is_chosen: is_chosen(value), value: str::to_owned(value), runs };
            let mut values: Vec<FacetValue> = values.into_iter().map(value).collect();
            values.sort_by_key(|value| Reverse((value.is_chosen, value.runs)));
            let listed = values.partition_point(|value| value.is_chosen).max(LISTED_VALUES).min(values.len());
            let more = values.drain(listed..).count() as u64;
            values.sort_by(|a, b| natural_order(&a.value, &b.value));
            FieldFacet { field: field.to_owned(), values, more }
        };
        let mut facets: Vec<FieldFacet> = counts.into_iter().map(facet).collect();
        facets.sort_by_cached_key(|facet| {
            let place = chain!(&KINDS[..2], &["folder"], &SIZES, &KINDS).position(|known| *known == facet.field);
            (place.unwrap_or(usize::MAX), facet.values.len() > MAX_GROUPS, facet.values.len() < 2)
        });
        facets
    }
}

/// The fields that have several values among the runs.
pub(super) struct Varying<'a>(pub BTreeMap<&'a str, BTreeSet<&'a str>>);

impl<'a> Varying<'a> {
    pub fn new(runs: impl IntoIterator<Item = &'a Fields>) -> Self {
        Self(varying(runs.into_iter().flatten().map(|(field, value)| (field.as_str(), value.as_str()))))
    }

    pub fn likely_axis(&self) -> &'a str {
        SIZES.into_iter().chain(KINDS).find(|field| self.0.contains_key(field)).unwrap_or(NAME)
    }
}
