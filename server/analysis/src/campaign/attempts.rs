//! Which runs are attempts at the same work, and which of those are repeats of one attempt.

use std::collections::BTreeSet;

use itertools::Itertools;
use profboard_api::{ATTEMPT_TAG, format};

use super::settings;
use crate::Profile;
use crate::names::lower_case_words;
use crate::profile::same_gpus;
use crate::trends::fields;
use crate::tuning::{is_number, tokens};
use crate::workloads::{self, Likeness};

/// What people call the run that they started from.
const BASELINE_WORDS: [&str; 9] =
    ["baseline", "base", "before", "original", "orig", "old", "reference", "ref", "naive"];
const REPEAT_WORDS: [&str; 2] = ["rep", "repeat"];
/// Tags that say what the work is.
const WORK_TAGS: [&str; 3] = ["workload", "size", "problem_size"];

/// The repeats of one attempt.
pub(super) type Pool<'a> = Vec<&'a Profile>;

fn is_baseline_word(word: &str) -> bool {
    BASELINE_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known))
}

pub(super) fn is_named_baseline(run: &Profile) -> bool {
    let texts = [&run.listed.name].into_iter().chain(run.listed.tags.values());
    texts.flat_map(|text| lower_case_words(text)).any(|word| is_baseline_word(&word))
}

/// In the order of their first items.
fn parted<T: Copy>(items: &[T], are_alike: impl Fn(T, T) -> bool) -> Vec<Vec<T>> {
    let mut parts: Vec<Vec<T>> = Vec::new();
    for &item in items {
        match parts.iter_mut().find(|part| are_alike(part[0], item)) {
            Some(part) => part.push(item),
            None => parts.push(vec![item]),
        }
    }
    parts
}

/// The runs of each piece of work, that with most runs first.
pub(super) fn works<'a>(runs: &[&'a Profile]) -> Vec<Vec<&'a Profile>> {
    let has_counters = |run: &Profile| run.has_kernels() && !run.run.counters.is_empty();
    let are_alike = |a: &Profile, b: &Profile| {
        same_gpus(&[a], &[b])
            && has_counters(a) == has_counters(b)
            && WORK_TAGS.iter().all(|tag| a.listed.tags.get(*tag) == b.listed.tags.get(*tag))
    };
    let programs = Likeness::new(runs, &workloads::all_conditions()).with_renames().groups(runs);
    let works = programs.iter().flat_map(|runs| parted(runs, are_alike)).flat_map(by_baselines);
    let by_name = |a: &[&Profile], b: &[&Profile]| format::natural_order(&a[0].listed.name, &b[0].listed.name);
    works.sorted_by(|a, b| b.len().cmp(&a.len()).then_with(|| by_name(a, b))).collect()
}

/// `n64_before` and `n128_before` each start a work of their own, with the runs that are named like them.
fn by_baselines(runs: Vec<&Profile>) -> Vec<Vec<&Profile>> {
    let counter = counter_place(&runs, &|_| ());
    let names = Vec::from_iter(runs.iter().map(|run| name_without(run, counter).concat()));
    let frame = |name: &String| {
        let tokens = tokens(name);
        let at = tokens.iter().rposition(|token| is_baseline_word(token))?;
        Some((tokens[..at].concat(), tokens[at + 1..].concat()))
    };
    let frames = Vec::from_iter(names.iter().filter_map(frame).unique());
    let fits = |name: &String, (start, end): &(String, String)| {
        name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
    };
    let frame_of = |name: &String| {
        frames.iter().filter(|frame| fits(name, frame)).max_by_key(|(start, end)| start.len() + end.len())
    };
    let framed = Vec::from_iter(names.iter().map(frame_of).zip(runs.iter().copied()));
    let parts = parted(&framed, |a, b| a.0 == b.0);
    match parts.iter().filter(|part| part[0].0.is_some() && part.len() > 1).count() {
        0 | 1 => vec![runs],
        _ => parts.into_iter().map(|part| part.into_iter().map(|(_, run)| run).collect()).collect(),
    }
}

/// A run's name in tokens, without its date, and without the number at this place from the end.
fn name_without(run: &Profile, place: Option<usize>) -> Vec<String> {
    let date = run.listed.date.as_deref().and_then(|date| date.get(..19)).map(|date| date.replace('T', " "));
    let name = date.map_or_else(|| run.listed.name.clone(), |date| run.listed.name.replace(&date, ""));
    let mut tokens = Vec::from_iter(tokens(&name).into_iter().map(str::to_owned));
    let counter = place.and_then(|place| tokens.iter().positions(|token| is_number(token)).rev().nth(place));
    counter.into_iter().for_each(|at| tokens[at].clear());
    tokens
}

/// Which number of the names, from the end, counts repeats. `try-1` to `try-9` may as well be nine attempts, so it takes
/// a word or a tag that says so, or two names that are both counted up from the start.
fn counter_place<K: Ord>(runs: &[&Profile], key: &dyn Fn(&Profile) -> K) -> Option<usize> {
    const MAX_PLACES: usize = 8;
    (0..MAX_PLACES).find(|&place| {
        let counted = runs.iter().filter_map(|&run| {
            let (whole, rest) = (name_without(run, None), name_without(run, Some(place)));
            let at = rest.iter().position(String::is_empty)?;
            let word = whole[..at].iter().rfind(|token| token.starts_with(char::is_alphabetic));
            let is_said = word.is_some_and(|word| REPEAT_WORDS.contains(&word.to_lowercase().as_str()))
                || run.listed.tags.get(REPEAT_WORDS[1]) == Some(&whole[at]);
            Some(((key(run), rest), (whole[at].parse::<usize>().ok()?, is_said)))
        });
        let mut series = Vec::from_iter(crate::statistics::grouped(counted).into_values());
        series.retain(|numbers| numbers.len() > 1);
        let counts_up = |numbers: &Vec<(usize, bool)>| {
            let sorted = Vec::from_iter(numbers.iter().map(|number| number.0).sorted());
            sorted[0] <= 1 && sorted.windows(2).all(|pair| pair[1] == pair[0] + 1)
        };
        let is_said = !series.is_empty() && series.iter().flatten().all(|number| number.1);
        is_said || series.len() > 1 && series.iter().all(counts_up)
    })
}

/// Repeats have one tag `attempt`, or else the same settings and kernels, and names that differ at most in a counter.
pub(super) fn pooled<'a>(runs: &[&'a Profile]) -> Vec<Pool<'a>> {
    let fields = Vec::from_iter(settings::varying(runs).into_iter().filter(|field| settings::is_chosen(field, runs)));
    let made_of = |run: &Profile| {
        let kernels = BTreeSet::from_iter(run.run.kernels.iter().map(|kernel| &kernel.name));
        let kernels = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, kernels);
        (Vec::from_iter(fields.iter().map(|field| fields::value(run, field))), kernels)
    };
    let counter = counter_place(runs, &made_of);
    let key = |run: &Profile| {
        run.listed.tags.get(ATTEMPT_TAG).cloned().ok_or_else(|| (made_of(run), name_without(run, counter)))
    };
    let keys = Vec::from_iter(runs.iter().map(|run| key(run)));
    let parts = parted(&Vec::from_iter(0..runs.len()), |a, b| keys[a] == keys[b]);
    parts.into_iter().map(|part| part.into_iter().map(|at| runs[at]).collect()).collect()
}

pub(super) fn label(repeats: &[&Profile]) -> String {
    match (repeats, repeats[0].listed.tags.get(ATTEMPT_TAG)) {
        ([only], _) => only.listed.name.clone(),
        (_, Some(attempt)) => format!("{} {attempt}", format::capitalized(ATTEMPT_TAG)),
        _ => workloads::shared_name(repeats),
    }
}
