//! Reads the runs of a folder into memory.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use profboard_analysis::devices::Devices;
use profboard_analysis::{Summarizer, views};
use profboard_import::{Context, Inputs, PlannedRun, Progress};
use profboard_model::{Dispatch, DispatchIndex, Run, Summary};

use super::Args;
use super::events::Events;
use super::selection::{Filter, dispatch_id};
use crate::cli::{import, progress};
use crate::operations::import::{grouping, report};

pub struct Folder {
    pub workloads: Vec<Workload>,
    /// Whether it held data, and nothing in it failed.
    pub is_sound: bool,
}

/// A run, narrowed to the selection.
pub struct Workload {
    pub name: String,
    pub format: &'static str,
    pub run: Run,
    pub summary: Summary,
    pub events: Events,
    /// The names of all its kernels, largest total first. `-k` counts in this list.
    pub ranking: Vec<String>,
    /// With the ids that `-d` takes. Kept only for `--list-stats`.
    pub dispatches: Vec<(i64, Dispatch)>,
    pub is_narrowed: bool,
}

pub fn folder(path: &Path, args: &Args) -> Result<Folder> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let progress = Arc::<Progress>::default();
    let context = Context { scratch: scratch.path().into(), limits: args.limits.limits(), progress: progress.clone() };
    let mut workloads = Vec::new();
    let mut plan = progress::during(&progress, || {
        let mut inputs = Inputs::new(context);
        inputs.add_paths(&[path.to_owned()]);
        let mut plan = inputs.plan(grouping(args.grouping.grouping()));
        for planned in &plan.runs {
            match workload(planned, args)? {
                Ok(workload) => workloads.push(workload),
                Err(error) => plan.failed.push(planned.failure(error)),
            }
        }
        anyhow::Ok(plan)
    })?;
    plan.skipped.clear();
    let is_sound = plan.failed.is_empty() && !workloads.is_empty();
    import::note_files(&report(plan));
    Ok(Folder { workloads, is_sound })
}

/// The outer error is a selection that the run cannot meet, and the inner one a file that cannot be read.
fn workload(planned: &PlannedRun, args: &Args) -> Result<Result<Workload, profboard_import::Error>> {
    let keeps_dispatches = args.list_stats || args.selection.names_dispatches();
    let (mut run, mut summary, mut events) = match read(planned, None, keeps_dispatches) {
        Ok(parts) => parts,
        Err(error) => return Ok(Err(error)),
    };
    let numbered = |(index, dispatch): &(DispatchIndex, Dispatch)| (dispatch_id(index.index(), dispatch), *dispatch);
    let mut dispatches: Vec<_> = events.dispatches.iter().filter(|_| keeps_dispatches).map(numbered).collect();
    let ranking: Vec<String> = views::kernels(&run, &summary).into_iter().map(|kernel| kernel.name).collect();

    // Kernels are numbered by their rank, which is known only now; so a selection reads the files again.
    let filter: Option<Filter> =
        args.selection.resolve(&run, &ranking, &dispatches).with_context(|| planned.name.clone())?;
    if filter.is_some() || events.is_dropped && !run.counters.is_empty() {
        drop(events);
        (run, summary, events) = match read(planned, filter.as_ref(), !run.counters.is_empty()) {
            Ok(parts) => parts,
            Err(error) => return Ok(Err(error)),
        };
    }
    if let Some(filter) = &filter {
        anyhow::ensure!(!summary.kernels.is_empty(), "{}: no dispatch meets all of -k, -d and --gpu-id", planned.name);
        dispatches.retain(|(id, dispatch)| filter.keeps(*id, dispatch));
    }
    if !args.list_stats {
        dispatches = Vec::new();
    }
    Devices::new(Vec::new()).complete(&mut run);
    let (name, format) = (planned.name.clone(), planned.format);
    Ok(Ok(Workload { name, format, run, summary, events, ranking, dispatches, is_narrowed: filter.is_some() }))
}

fn read(
    planned: &PlannedRun,
    filter: Option<&Filter>,
    keeps_all: bool,
) -> Result<(Run, Summary, Events), profboard_import::Error> {
    let mut sinks = (Summarizer::default(), Events::new(keeps_all));
    let run = match filter {
        Some(filter) => filter.narrow_totals(planned.read(&mut filter.before(&mut sinks))?),
        None => planned.read(&mut sinks)?,
    };
    let summary = sinks.0.finish(&run);
    Ok((run, summary, sinks.1))
}
