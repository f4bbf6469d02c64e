//! hipprof, the profiler of Hygon's DTK.
//!
//! It writes one execution up to three times over: as a database, as a JSON trace exported from that, and as tables of
//! totals. Only the richest is read. Counter files come from executions of their own.

mod api_names;
mod counter_csv;
mod counter_text;
mod counters;
mod database;
mod event;
mod flagscale;
mod grouping;
mod launch;
mod names;
mod recording;
#[cfg(test)]
mod tests;
mod totals;
mod trace;
mod trace_event;

use std::collections::BTreeSet;

use crate::input::InputFile;
use crate::plan::Planner;

const FORMAT: &str = "hipprof";

pub(super) fn plan(planner: &mut Planner) {
    let databases = planner.take_sound(database::TraceDatabase::recognise);
    let traces = planner.take_sound(|file| trace::TraceFile::recognise(file).map(Ok));
    let totals = planner.take_sound(totals::Totals::recognise);
    let counter_files = planner.take_sound(|file| counters::CounterFile::recognise(file).map(Ok));

    for (file, column) in
        planner.take(|file| totals::missing_column(file).or_else(|| counter_csv::missing_column(file)))
    {
        planner.fail(file.error(format!("it looks like hipprof's output, but its header has no column {column}")));
    }

    let recordings = grouping::assemble(planner, databases, traces, totals);
    let traced = recordings.iter().map(|recording| recording.folder.clone()).collect();
    explain_timelines(planner, &traced);
    for recording in flagscale::plan(planner, recordings) {
        planner.add_run(recording.name.clone(), FORMAT, recording.into_parts());
    }
    counters::plan(planner, counter_files, &traced);

    let is_log = |file: &InputFile| {
        file.head().lines().any(|line| line.starts_with("HIP_PROF:") || line.starts_with("HIP PROF:"))
    };
    for file in planner.take_if(is_log) {
        planner.skip(file.path(), "hipprof's console log; the results are in the .db, .json and .csv files");
    }
}

fn explain_timelines(planner: &mut Planner, traced: &BTreeSet<String>) {
    let ends = |file: &InputFile, ending| names::strip_ending(file.name(), ending).is_some();
    // rocprofv3 ends the names of its own with `_results`.
    let is_ours = |file: &InputFile| ends(file, ".pftrace") && !ends(file, "_results.pftrace");
    for file in planner.take_if(is_ours) {
        let reason = if traced.contains(file.folder()) {
            "a Perfetto timeline; the other results in its folder were read in its place"
        } else {
            "Perfetto timelines are not read; bring the .db file that hipprof wrote beside it, \
             or a JSON trace (--output-type 0)"
        };
        planner.skip(file.path(), reason);
    }
}
