//! Finds which files repeat each other. Databases come before traces, and traces before totals.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::database::TraceDatabase;
use super::recording::Recording;
use super::totals::{Sum, Totals};
use super::trace::{self, TraceFile};
use super::{flagscale, names};
use crate::input::InputFile;
use crate::plan::Planner;

const NO_EVENTS: &str = "hipprof recorded no events in it; check that the program ran on a device while tracing was on";

struct Grouper<'a> {
    planner: &'a mut Planner,
    recordings: Vec<Recording>,
    /// The recording that each folder and prefix belongs to.
    prefixes: BTreeMap<(String, String), usize>,
    /// What the `Total` rows of a recording's events would be. Worked out only if a renamed table needs it.
    sums: BTreeMap<usize, Vec<Sum>>,
}

pub(super) fn assemble(
    planner: &mut Planner,
    mut databases: Vec<TraceDatabase>,
    traces: Vec<TraceFile>,
    mut totals: Vec<Totals>,
) -> Vec<Recording> {
    let mut grouper = Grouper { planner, recordings: Vec::new(), prefixes: BTreeMap::new(), sums: BTreeMap::new() };
    // A rank's folder says more than a merge of it, a merge more than its inputs, and a copy taken early has less.
    databases.sort_by_key(|TraceDatabase { file, processes }| {
        Reverse((flagscale::place(file.folder()).is_some(), processes.len(), file.size()))
    });
    for database in databases {
        grouper.add_database(database);
    }
    for series in into_series(grouper.planner, traces) {
        grouper.add_traces(series);
    }
    totals.sort_by_key(|table| (exported_from(&table.prefix).is_some(), !table.is_kernels, !table.has_own_ending()));
    for table in totals {
        grouper.add_totals(table);
    }
    grouper.finish()
}

/// The numbered parts of each export together and in order, the largest export first.
fn into_series(planner: &mut Planner, traces: Vec<TraceFile>) -> Vec<Vec<TraceFile>> {
    let mut series: BTreeMap<(String, String), Vec<TraceFile>> = BTreeMap::new();
    for trace in traces {
        if trace.is_empty {
            planner.skip(trace.file.path(), NO_EVENTS);
        } else {
            series.entry((trace.file.folder().to_owned(), trace.series().0.to_owned())).or_default().push(trace);
        }
    }
    let mut series: Vec<Vec<TraceFile>> = series.into_values().collect();
    series.iter_mut().for_each(|parts| parts.sort_by_key(|trace| trace.series().1));
    series.sort_by_key(|parts| Reverse(parts.iter().map(|trace| trace.file.size()).sum::<u64>()));
    series
}

/// `P-X.db` is the prefix of totals exported again, under the prefix `P`, from `X.db`. Either may hold hyphens.
fn exported_from(prefix: &str) -> Option<impl Iterator<Item = String>> {
    names::strip_ending(prefix, ".db").filter(|stem| stem.contains('-'))?;
    let splits = || prefix.match_indices('-').map(|(at, _)| at);
    Some(
        splits()
            .map(|at| names::database_prefix(&prefix[at + 1..]))
            .chain(splits().rev().map(|at| prefix[..at].to_owned())),
    )
}

impl Grouper<'_> {
    /// `title` is the prefix that the recording is named after, once its neighbours are known.
    fn start(&mut self, file: &InputFile, title: &str) -> usize {
        let folder = file.folder().to_owned();
        let place = flagscale::place(&folder);
        self.recordings.push(Recording { name: title.to_owned(), place, folder, ..Recording::default() });
        self.recordings.len() - 1
    }

    fn claim(&mut self, file: &InputFile, prefix: &str, recording: usize) {
        self.prefixes.entry((file.folder().to_owned(), prefix.to_owned())).or_insert(recording);
    }

    fn owner(&self, file: &InputFile, prefix: &str) -> Option<usize> {
        self.prefixes.get(&(file.folder().to_owned(), prefix.to_owned())).copied()
    }

    fn skip_repeat(&mut self, file: &InputFile, recording: usize) {
        let original = self.recordings[recording].main_file().map_or("", InputFile::path);
        self.planner.skip(file.path(), format!("repeats {original}"));
    }

    fn add_database(&mut self, mut database: TraceDatabase) {
        let file = database.file.clone();
        if database.processes.is_empty() {
            return self.planner.skip(file.path(), NO_EVENTS);
        }
        let mut related = None;
        database.processes.retain(|traced| {
            let holder = self
                .recordings
                .iter()
                .position(|known| known.processes().any(|other| other.identity == traced.identity));
            related = related.or(holder);
            holder.is_none()
        });
        let prefix = names::database_prefix(file.name());
        let recording = related.unwrap_or_else(|| self.start(&file, &prefix));
        self.claim(&file, &prefix, recording);
        if database.processes.is_empty() {
            self.skip_repeat(&file, recording);
        } else {
            self.recordings[recording].databases.push(database);
        }
    }

    /// The recording whose database has each process of a trace, and whether all are had. The processes of a merged
    /// trace can be in different databases, or in none.
    fn databases_of(&self, series: &[TraceFile]) -> (BTreeMap<Option<i64>, usize>, bool) {
        let holder = |(pid, begin_ns): (Option<i64>, i64)| {
            let has = |database: &TraceDatabase| database.has_event(pid, begin_ns).unwrap_or(false);
            Some((pid, self.recordings.iter().position(|known| known.databases.iter().any(has))?))
        };
        let pids: BTreeSet<i64> = series.iter().flat_map(|trace| trace.pids.iter().copied()).collect();
        let first = series.first().and_then(|lead| holder(lead.first?));
        if let Some((_, recording)) = first
            && pids.is_subset(&self.recordings[recording].database_pids())
        {
            return (first.into_iter().collect(), true);
        }
        if pids.len() < 2 || self.recordings.iter().all(|known| known.database_pids().is_disjoint(&pids)) {
            return (BTreeMap::new(), false);
        }
        let firsts = trace::first_events(series).unwrap_or_default();
        let holders: BTreeMap<_, _> = firsts.clone().into_iter().filter_map(holder).collect();
        let is_all_held = holders.len() == firsts.len();
        (holders, is_all_held)
    }

    /// Goes by the events and not by the name: a new run under an old prefix can leave an old export in place.
    /// A file that cannot be searched is reported when it is read.
    fn add_traces(&mut self, series: Vec<TraceFile>) {
        let Some(lead) = series.first() else { return };
        let (holders, is_all_held) = self.databases_of(&series);
        let is_in_trace = |known: &Recording| {
            let is_related =
                |other: &&TraceFile| other.first == lead.first || other.shares_origin(lead) || other.may_include(lead);
            let has = |other: &TraceFile| lead.first.is_some_and(|first| other.has_event(first).unwrap_or(false));
            known.traces.iter().filter(is_related).any(has)
        };
        let continues = |known: &Recording| known.traces.iter().any(|other| other.shares_origin(lead));
        let find = |test: &dyn Fn(&Recording) -> bool| self.recordings.iter().position(test);

        let (recording, is_repeat) = if let Some(&recording) = holders.values().next() {
            self.recordings[recording].pids_in_databases.extend(holders.into_keys());
            (recording, is_all_held)
        } else if let Some(recording) = find(&is_in_trace) {
            (recording, true)
        } else if let Some(recording) = find(&continues) {
            (recording, false)
        } else {
            (self.start(&lead.file, lead.prefix()), false)
        };
        for trace in series {
            self.claim(&trace.file, trace.prefix(), recording);
            self.recordings[recording].api_names.named.extend(trace.api_names.clone());
            if is_repeat && let Err(error) = trace.check_end() {
                self.planner.fail(error);
            } else if is_repeat {
                self.skip_repeat(&trace.file, recording);
            } else {
                self.recordings[recording].traces.push(trace);
            }
        }
    }

    /// The recording in the table's folder that has the same calls and the same time, to the nanosecond.
    fn with_same_sum(&mut self, table: &Totals) -> Option<usize> {
        let mut neighbours =
            self.recordings.iter().enumerate().filter(|(_, known)| known.folder == table.file.folder());
        let found = neighbours.find(|(index, known)| {
            let of_events = self.sums.entry(*index).or_insert_with(|| {
                let databases = known.databases.iter().map(TraceDatabase::sums);
                databases.chain([trace::sums(&known.traces)]).flatten().flatten().collect()
            });
            of_events.contains(&table.sum)
                || known.totals.iter().any(|other| other.sum == table.sum && other.has_rows_of(table))
        });
        found.map(|(index, _)| index)
    }

    fn add_totals(&mut self, table: Totals) {
        let file = table.file.clone();
        if table.sum.calls == 0 {
            return self.planner.skip(file.path(), NO_EVENTS);
        }
        if table.is_of_ranges() {
            return self.planner.skip(file.path(), "totals of roctx ranges are not read; the .db file has the ranges");
        }
        let named = self.owner(&file, &table.prefix).filter(|_| table.has_own_ending());
        let source = || exported_from(&table.prefix)?.find_map(|prefix| self.owner(&file, &prefix));
        let repeated = if named.is_some() { None } else { source().or_else(|| self.with_same_sum(&table)) };
        let index = named.or(repeated).unwrap_or_else(|| self.start(&file, &table.prefix));
        if table.has_own_ending() {
            self.claim(&file, &table.prefix, index);
        }
        let recording = &mut self.recordings[index];
        let has_events = !recording.databases.is_empty() || !recording.traces.is_empty();
        let is_listed = |other: &Totals| other.ending() == table.ending() || other.sum == table.sum;
        if !has_events && !recording.totals.iter().any(is_listed) {
            return recording.totals.push(table);
        }
        if !table.is_kernels {
            recording.api_names.totals.extend(table.named_sums().unwrap_or_default());
        }
        self.skip_repeat(&file, index);
    }

    fn finish(mut self) -> Vec<Recording> {
        let mut in_folder: BTreeMap<String, usize> = BTreeMap::new();
        for recording in &self.recordings {
            *in_folder.entry(recording.folder.clone()).or_default() += 1;
        }
        for recording in &mut self.recordings {
            let alone = in_folder.get(&recording.folder) == Some(&1);
            recording.name =
                recording.main_file().map(|file| names::run_name(file, &recording.name, alone)).unwrap_or_default();
        }
        for (folder, count) in in_folder.into_iter().filter(|(_, count)| *count > 1) {
            self.planner
                .assume(&folder, format!("These {count} hipprof results have no process in common, so each is a run."));
        }
        self.recordings.sort_by(|a, b| (&a.folder, &a.name).cmp(&(&b.folder, &b.name)));
        self.recordings
    }
}
