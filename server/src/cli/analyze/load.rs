//! Reads the runs of a folder into memory.

use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use profboard_api as api;
use profboard_import::{Context, Inputs, Progress};
use tempfile::TempDir;

use super::Args;
use crate::cli::{import, progress};
use crate::operations::import::{grouping, report};
use crate::operations::listings;
use crate::operations::view::{RunView, UnstoredRun};

pub struct Folder {
    pub workloads: Vec<Workload>,
    /// Whether it held data, and nothing in it failed.
    pub is_sound: bool,
    /// It holds the members of archives, which a view may read again.
    _scratch: TempDir,
}

pub struct Workload {
    pub view: RunView,
    /// All of the run's kernels, largest total first. `-k` counts in this list.
    pub ranking: Vec<api::Kernel>,
}

pub fn folder(path: &Path, args: &Args) -> Result<Folder> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let progress = Arc::<Progress>::default();
    let context = Context { scratch: scratch.path().into(), limits: args.limits.limits(), progress: progress.clone() };
    let mut runs = Vec::new();
    let mut plan = progress::during(&progress, || {
        let mut inputs = Inputs::new(context);
        inputs.add_paths(&[path.to_owned()]);
        let mut plan = inputs.plan(grouping(args.grouping.grouping()));
        for planned in take(&mut plan.runs) {
            match UnstoredRun::read(planned, path.display().to_string()) {
                Ok(run) => runs.push(run),
                Err(failure) => plan.failed.push(failure),
            }
        }
        plan
    });
    plan.skipped.clear();
    let is_sound = plan.failed.is_empty() && !runs.is_empty();
    import::note_files(&report(plan));
    let workloads = runs.into_iter().map(|run| {
        let whole = RunView::unstored(run)?;
        workload(&whole, args).with_context(|| whole.listed().name.clone())
    });
    Ok(Folder { workloads: workloads.collect::<Result<_>>()?, is_sound, _scratch: scratch })
}

fn workload(whole: &RunView, args: &Args) -> Result<Workload> {
    let ranking = listings::kernels(whole)?;
    let view = whole.select(&args.selection.selection(whole.run(), &ranking)?)?;
    let is_empty = args.selection.picks_any() && view.summary()?.kernels.is_empty();
    anyhow::ensure!(!is_empty, "no dispatch meets all of -k, -d and --gpu-id");
    Ok(Workload { view, ranking })
}
