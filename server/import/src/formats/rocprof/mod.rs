//! AMD's rocprof family. Each format finds [`source::Source`]s, [`group`] makes runs of them, and their readers
//! write to a [`recorder::Recorder`].

mod agent;
mod database;
mod group;
mod id_map;
mod location;
mod recorder;
mod rocpd;
mod settings;
mod source;

use crate::plan::Planner;

pub(super) fn plan(planner: &mut Planner) {
    // Richest first: of several sources for one process, the first is read.
    let finders = [rocpd::find];
    let sources = finders.into_iter().flat_map(|find| find(planner)).collect();
    group::plan_runs(planner, sources);
}
