//! Reads the runs of a folder into memory, as summaries.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use profboard_analysis::{Summarizer, views};
use profboard_import::{Context, Inputs, PlannedRun, Progress};
use profboard_model::{Batch, Dispatch, Run, Sink, SinkError, Summary};

use super::Args;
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
    import::note_files(&report(Vec::new(), plan));
    Ok(Folder { workloads, is_sound })
}

/// The outer error is a selection that the run cannot meet, and the inner one a file that cannot be read.
fn workload(planned: &PlannedRun, args: &Args) -> Result<Result<Workload, profboard_import::Error>> {
    let keeps_dispatches = args.list_stats || args.selection.names_dispatches();
    let mut sinks = (Summarizer::default(), DispatchList(keeps_dispatches.then(Vec::new)));
    let mut run = match planned.read(&mut sinks) {
        Ok(run) => run,
        Err(error) => return Ok(Err(error)),
    };
    let (mut summary, mut dispatches) = (sinks.0.finish(&run), sinks.1.0.unwrap_or_default());
    let ranking: Vec<String> = views::kernels(&run, &summary).into_iter().map(|kernel| kernel.name).collect();

    // Kernels are numbered by their rank, which is known only now; so a selection reads the files again.
    let filter: Option<Filter> =
        args.selection.resolve(&run, &ranking, &dispatches).with_context(|| planned.name.clone())?;
    if let Some(filter) = &filter {
        let mut summarizer = Summarizer::default();
        run = match planned.read(&mut filter.before(&mut summarizer)) {
            Ok(run) => filter.narrow_totals(run),
            Err(error) => return Ok(Err(error)),
        };
        summary = summarizer.finish(&run);
        anyhow::ensure!(!summary.kernels.is_empty(), "{}: no dispatch meets all of -k, -d and --gpu-id", planned.name);
        dispatches.retain(|(id, dispatch)| filter.keeps(*id, dispatch));
    }
    if !args.list_stats {
        dispatches = Vec::new();
    }
    let (name, format) = (planned.name.clone(), planned.format);
    Ok(Ok(Workload { name, format, run, summary, ranking, dispatches, is_narrowed: filter.is_some() }))
}

struct DispatchList(Option<Vec<(i64, Dispatch)>>);

impl Sink for DispatchList {
    fn write(&mut self, batch: &Batch) -> Result<(), SinkError> {
        if let (Some(list), Batch::Dispatches(dispatches)) = (&mut self.0, batch) {
            dispatches.iter().for_each(|dispatch| list.push((dispatch_id(list.len(), dispatch), *dispatch)));
        }
        Ok(())
    }
}
