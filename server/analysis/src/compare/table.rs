//! The kernels or regions of several runs, lined up by name.

use std::ops::Range;

use itertools::Itertools;
use profboard_api::{Cell, CompareQuery, MatchedBy, RowName, Subject};
use profboard_model::{KernelId, Stats};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::items::{Alias, Item, Sizes};
use super::{Error, groups, subjects};
use crate::kinds::Kind;
use crate::selection::{key_of, pair_keys};
use crate::statistics::{known_sum, merged};
use crate::tuning::PairingRules;
use crate::{Profile, names};

pub(crate) struct MatchedRows {
    pub subject: Subject,
    /// The runs repeat their benchmarks unequally often, so every time is that of one repetition.
    pub per_repetition: bool,
    pub rules: PairingRules,
    pub names: Vec<MatchedName>,
    pub rows: Vec<MatchedRow>,
    /// By full name, where the rows are operators.
    pub kinds: FxHashMap<String, Kind>,
    /// Where the rows are kinds, and too much time is of unknown kind to judge them: the largest share in any run.
    pub unknown_kind_share: Option<f64>,
}

pub(crate) struct MatchedName {
    pub key: String,
    pub full: String,
    pub short: String,
    aliases: [Option<Alias>; 2],
}

/// How little of a name has to agree.
#[derive(Clone, Copy)]
enum Looseness {
    /// A kernel without its parameters, or a region without its root.
    Near,
    /// A kernel without the parts that a rule calls tuned.
    Untuned,
    /// The bare name.
    Far,
}

pub(crate) struct MatchedRow {
    /// Indices of [`MatchedRows::names`], those of earlier runs first.
    pub names: Vec<usize>,
    /// One for each run. Boxed, since over unrelated runs most are absent.
    pub entries: Vec<Option<Box<Entry>>>,
    pub pair: Option<String>,
}

/// A row in one run.
pub(crate) struct Entry {
    pub names: SmallVec<[usize; 1]>,
    pub kernels: SmallVec<[KernelId; 1]>,
    pub whole: Stats,
    /// Of a region, with those below it.
    pub inclusive_ns: Option<i64>,
    pub cost: Option<f64>,
    pub shapes: Sizes,
}

impl MatchedRows {
    pub fn new(runs: &[&Profile], query: &CompareQuery) -> Result<Self, Error> {
        Self::build(runs, query, true)
    }

    /// Without `evens_out`, times and calls stay as they were run, however often benchmarks were repeated.
    pub fn build(runs: &[&Profile], query: &CompareQuery, evens_out: bool) -> Result<Self, Error> {
        let subject = subjects::choose(runs, query);
        let mut items = subjects::rows(subject, runs, query)?;
        let per_repetition = evens_out && subject == Subject::Regions && even_out_repetitions(runs, &mut items);
        let kinds = if subject == Subject::Operators { groups::operator_kinds(runs) } else { FxHashMap::default() };
        let unknown_kind_share = (subject == Subject::Kinds).then(|| groups::much_of_unknown_kind(runs)).flatten();
        let mut table = Self {
            subject,
            per_repetition,
            rules: PairingRules::of(runs),
            names: Vec::new(),
            rows: Vec::new(),
            kinds,
            unknown_kind_share,
        };

        let mut by_key: FxHashMap<String, usize> = FxHashMap::default();
        let mut by_spelling: FxHashMap<&str, usize> = FxHashMap::default();
        let mut ids: Vec<Vec<usize>> = Vec::new();
        for run in &items {
            let of_run = run.iter().map(|item| {
                *by_spelling.entry(&item.name).or_insert_with(|| {
                    *by_key.entry(names::key(&item.name)).or_insert_with_key(|key| {
                        let full = item.name.to_string();
                        let aliases = item.aliases.clone();
                        table.names.push(MatchedName { key: key.clone(), full, short: String::new(), aliases });
                        table.names.len() - 1
                    })
                })
            });
            ids.push(of_run.collect());
        }
        runs.first().into_iter().for_each(|first| table.shorten_names(first, &ids));

        let hand: Vec<Vec<usize>> = (query.pair.iter())
            .map(|pair| pair_keys(pair).iter().filter_map(|key| by_key.get(key).copied()).collect())
            .collect();
        let kept_apart = query.pair.iter().filter_map(|pair| by_key.get(&key_of(pair)).copied()).collect();
        let mut groups = table.match_loosely(&ids, &kept_apart);
        hand.iter().for_each(|names| groups.join(names));

        let mut row_of = vec![0; table.names.len()];
        for name in 0..table.names.len() {
            let first = groups.first(name);
            if first == name {
                row_of[name] = table.rows.len();
                let entries = runs.iter().map(|_| None).collect();
                table.rows.push(MatchedRow { names: Vec::new(), entries, pair: None });
            }
            row_of[name] = row_of[first];
            table.rows[row_of[name]].names.push(name);
        }
        for (pair, names) in query.pair.iter().zip(&hand) {
            names.iter().for_each(|&name| table.rows[row_of[name]].pair = Some(pair_keys(pair).join(".")));
        }
        for (run, (items, ids)) in items.into_iter().zip(ids).enumerate() {
            for (item, name) in items.into_iter().zip(ids) {
                Entry::add(&mut table.rows[row_of[name]].entries[run], name, item);
            }
        }
        for at in 0..table.rows.len() {
            // A tuned parameter changes how a kernel is launched, and its rule says that the work stays the same.
            if table.rows[at].names.iter().tuple_windows().any(|(&a, &b)| table.are_tunings(a, b)) {
                table.rows[at].entries.iter_mut().flatten().for_each(|entry| entry.shapes = Sizes::default());
            }
        }
        Ok(table)
    }

    fn are_tunings(&self, a: usize, b: usize) -> bool {
        let stems = [a, b].map(|name| self.alias(name, Looseness::Untuned));
        stems[0].is_some() && stems[0] == stems[1]
    }

    /// A looser name joins others only if no run has two of it: `f<1>` and `f<2>` leave `f<3>` unmatched.
    fn match_loosely(&self, ids: &[Vec<usize>], kept_apart: &FxHashSet<usize>) -> Groups {
        let mut groups = Groups((0..self.names.len()).collect());
        if ids.iter().all(|run| run.len() == self.names.len()) {
            return groups;
        }
        for level in [Looseness::Near, Looseness::Untuned, Looseness::Far] {
            let aliases: Vec<Option<String>> = (0..self.names.len()).map(|name| self.alias(name, level)).collect();
            let mut families: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
            for (name, alias) in aliases.iter().enumerate().filter(|(name, _)| !kept_apart.contains(name)) {
                alias.iter().for_each(|alias| families.entry(alias).or_default().push(name));
            }
            for run in ids {
                let mut seen = FxHashSet::default();
                for alias in run.iter().filter_map(|&name| aliases[name].as_deref()) {
                    if !seen.insert(alias) {
                        families.remove(alias);
                    }
                }
            }
            families.values().for_each(|names| groups.join(names));
        }
        groups
    }

    fn alias(&self, name: usize, level: Looseness) -> Option<String> {
        let MatchedName { full, aliases, .. } = &self.names[name];
        match (self.subject, level) {
            (Subject::Kernels, Looseness::Near) => Some(names::without_parameters(full).replace(' ', "")),
            (Subject::Kernels, Looseness::Untuned) => {
                Some(self.rules.stem(full)).filter(|stem| stem != full).map(String::from)
            }
            (Subject::Kernels, Looseness::Far) => Some(names::base_name(full).into()),
            (_, Looseness::Near) => aliases[0].as_ref().map(Alias::text),
            (_, Looseness::Untuned) => None,
            (_, Looseness::Far) => aliases[1].as_ref().map(Alias::text),
        }
    }

    fn shorten_names(&mut self, first: &Profile, runs: &[Vec<usize>]) {
        let full: Vec<&str> = self.names.iter().map(|name| name.full.as_str()).collect();
        let are_its_kernels =
            self.subject == Subject::Kernels && first.run.kernels.iter().map(|kernel| &kernel.name).eq(&full);
        let short = match are_its_kernels {
            true => names::of_run(&first.run).to_vec(),
            false => subjects::short_names(self.subject, &full, runs),
        };
        self.names.iter_mut().zip(short).for_each(|(name, short)| name.short = short);
    }

    pub fn matched_by(&self, row: &MatchedRow, base: &Entry, candidate: &Entry) -> MatchedBy {
        let (first, second) = (base.names[0], candidate.names[0]);
        if base.names == candidate.names && base.names.len() == 1 {
            MatchedBy::Name
        } else if row.pair.is_some() {
            MatchedBy::Hand
        } else if self.subject.has_dispatches()
            && self.alias(first, Looseness::Near) == self.alias(second, Looseness::Near)
        {
            MatchedBy::NameWithoutParameters
        } else if self.are_tunings(first, second) {
            MatchedBy::Rule
        } else {
            MatchedBy::BaseName
        }
    }

    pub fn row_name(&self, row: &MatchedRow) -> RowName {
        let name = &self.names[row.names[0]];
        RowName { key: name.key.clone(), kernel: name.full.clone(), short_name: name.short.clone() }
    }

    /// The row that has a name with this key.
    pub fn find(&self, key: &str) -> Option<&MatchedRow> {
        self.rows.iter().find(|row| row.names.iter().any(|&name| self.names[name].key == key))
    }

    pub fn cell(&self, row: &MatchedRow, runs: Range<usize>) -> Option<Cell> {
        let side = &row.entries[runs];
        let name = &self.names[side.iter().flatten().next()?.names[0]];
        let PerRun { calls, total_ns, per_call_ns } = PerRun::of_entries(side);
        Some(Cell { key: name.key.clone(), short_name: name.short.clone(), calls, total_ns, per_call_ns })
    }
}

impl Entry {
    fn add(slot: &mut Option<Box<Self>>, name: usize, item: Item) {
        let Item { kernel, whole, inclusive_ns, cost, shapes, .. } = item;
        let Some(entry) = slot else {
            *slot = Some(Box::new(Self {
                names: smallvec![name],
                kernels: kernel.into_iter().collect(),
                whole,
                inclusive_ns,
                cost,
                shapes,
            }));
            return;
        };
        entry.names.push(name);
        entry.kernels.extend(kernel);
        entry.shapes = Sizes::default();
        entry.inclusive_ns = known_sum([entry.inclusive_ns, inclusive_ns]);
        entry.cost = entry.cost.zip(cost).map(|(own, other)| own + other);
        entry.whole = merged(&[entry.whole, whole]);
    }
}

/// Calls and time for one run: the mean over repeats, of which those without the kernel count with none.
#[derive(Clone, Copy)]
pub(super) struct PerRun {
    pub calls: Option<f64>,
    pub total_ns: Option<i64>,
    pub per_call_ns: Option<f64>,
}

impl PerRun {
    pub fn of_entries(runs: &[Option<Box<Entry>>]) -> Self {
        Self::of(runs.iter().flatten().map(|entry| &entry.whole), runs.len())
    }

    pub fn of<'a>(parts: impl Iterator<Item = &'a Stats> + Clone, runs: usize) -> Self {
        let calls = known_sum(parts.clone().map(|stats| stats.calls));
        let total = known_sum(parts.map(|stats| stats.total_ns));
        Self {
            calls: calls.map(|calls| calls as f64 / runs as f64),
            total_ns: total.map(|total| total / runs as i64),
            per_call_ns: total.zip(calls.filter(|calls| *calls > 0)).map(|(total, calls)| total as f64 / calls as f64),
        }
    }
}

/// Sets of names, each known by its first.
struct Groups(Vec<usize>);

impl Groups {
    fn first(&self, mut name: usize) -> usize {
        while self.0[name] != name {
            name = self.0[name];
        }
        name
    }

    fn join(&mut self, names: &[usize]) {
        let firsts: Vec<usize> = names.iter().map(|&name| self.first(name)).collect();
        let earliest = firsts.iter().copied().min().unwrap_or_default();
        firsts.into_iter().for_each(|first| self.0[first] = earliest);
    }
}

/// Says whether it had to.
fn even_out_repetitions(runs: &[&Profile], items: &mut [Vec<Item>]) -> bool {
    let mut counts = FxHashMap::default();
    let differ = runs.iter().all(|profile| profile.is_suite())
        && items.iter().flatten().any(|item| *counts.entry(&item.name).or_insert(item.whole.calls) != item.whole.calls);
    if differ {
        items.iter_mut().flatten().for_each(Item::reduce_to_one_repetition);
    }
    differ
}
