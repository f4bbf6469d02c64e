//! From files to published runs.

use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use profboard_analysis::corrections::Corrections;
use profboard_analysis::timeline::TimelineBuilder;
use profboard_analysis::{Intake, Summarizer, with_root_region};
use profboard_api as api;
use profboard_import::{Context, Grouping, Inputs, Limits, Note, Plan, PlannedRun, Progress};
use profboard_model::{Run, Summary};
use profboard_pipeline::in_order;
use profboard_store::{DatasetWriter, RunEdit, Scratch, Store};

use super::measures::{self, WrittenMeasures};
use super::publisher::{Publisher, ReadRun};
use super::{Result, edit, kinds, memory, regressions, seating, timeline};

/// What the user said about an import, checked.
#[derive(Default)]
pub struct Options {
    pub edit: RunEdit,
    pub measures: WrittenMeasures,
    /// The name of the token that it came with.
    pub by: Option<String>,
    /// The edit's GPU applies only where the files name none.
    pub only_unnamed: bool,
    pub grouping: Grouping,
}

impl Options {
    pub fn checked(options: &api::ImportOptions) -> Result<Self> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let tags = options.tag.iter().map(|tag| edit::tag(tag).map(|(key, value)| (key, Some(value))));
        let project = given(&options.project).map(|name| Ok((api::PROJECT_TAG.to_owned(), Some(name))));
        let measures =
            options.measure.iter().map(|text| measures::split(text).map(|(name, value)| (name, Some(value))));
        let edit = edit::checked(&api::RunEdit {
            name: given(&options.name),
            tags: tags.chain(project).collect::<Result<_>>()?,
            arch: given(&options.arch),
            device: given(&options.device),
            ..api::RunEdit::default()
        })?;
        Ok(Self {
            edit,
            measures: measures.collect::<Result<_>>()?,
            by: None,
            only_unnamed: options.only_unnamed,
            grouping: grouping(options.grouping),
        })
    }
}

pub fn grouping(grouping: api::Grouping) -> Grouping {
    match grouping {
        api::Grouping::Auto => Grouping::Auto,
        api::Grouping::OneRun => Grouping::OneRun,
        api::Grouping::Separate => Grouping::Separate,
    }
}

/// One import. Dropping it removes every file that it unpacked or received.
pub struct Import {
    store: Store,
    scratch: Scratch,
    limits: Limits,
    progress: Arc<Progress>,
}

/// Runs that are ready do not wait for one of this size, to be published with it.
const SLOW_RUN_BYTES: u64 = 4 << 20;

impl Import {
    pub fn begin(store: &Store, limits: Limits) -> Result<Self> {
        Ok(Self { store: store.clone(), scratch: store.scratch()?, limits, progress: Arc::default() })
    }

    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.progress)
    }

    /// Where to put the file with this number, for one that is not on the disk yet.
    pub fn place_for(&self, number: usize) -> PathBuf {
        self.scratch.path().join(format!("received-{number}"))
    }

    fn watch_memory(&self) -> impl Sized {
        memory::watch(self.progress(), self.limits.memory_bytes)
    }

    fn inputs(&self) -> Inputs {
        Inputs::new(Context { scratch: self.scratch.path().to_owned(), limits: self.limits, progress: self.progress() })
    }

    /// Finds the runs among files, each given by its owner's path for it and by its place on this machine.
    pub fn plan_files(&self, files: Vec<(String, PathBuf)>, grouping: Grouping) -> Plan {
        let (mut inputs, _watch) = (self.inputs(), self.watch_memory());
        // Closing a second handle to the store's file would release SQLite's locks on it.
        let is_store = |location: &PathBuf| location.parent() == Some(self.store.folder());
        for (path, location) in files.into_iter().filter(|(_, location)| !is_store(location)) {
            inputs.add_file(&path, location);
        }
        inputs.plan(grouping)
    }

    pub fn files(&self, files: Vec<(String, PathBuf)>, options: &Options) -> api::ImportReport {
        self.publish_and_search(self.plan_files(files, options.grouping), options)
    }

    fn publish_and_search(&self, plan: Plan, options: &Options) -> api::ImportReport {
        let mut report = self.publish(plan, options, || true);
        // The runs are in, whatever becomes of this. A search that fails is made again when someone asks.
        report.regressions = regressions::opened_by(&self.store, &report.runs).unwrap_or_default();
        report
    }

    /// Imports files and folders of this machine.
    pub fn paths(&self, paths: &[PathBuf], options: &Options) -> api::ImportReport {
        let holds_store = |path: &PathBuf| path.canonicalize().is_ok_and(|path| self.store.folder().starts_with(path));
        let plan = if paths.iter().any(holds_store) {
            let (mut files, failed) = Inputs::list(paths, &self.limits);
            files.retain(|(_, location)| !location.starts_with(self.store.folder().join("scratch")));
            let mut plan = self.plan_files(files, options.grouping);
            plan.failed.extend(failed);
            plan
        } else {
            let (mut inputs, _watch) = (self.inputs(), self.watch_memory());
            inputs.add_paths(paths);
            inputs.plan(options.grouping)
        };
        self.publish_and_search(plan, options)
    }

    /// Reads several runs at once and publishes them in the plan's order, for as long as `is_still_valid`.
    pub fn publish(&self, mut plan: Plan, options: &Options, is_still_valid: impl Fn() -> bool) -> api::ImportReport {
        let compiled = || -> Result<_> {
            let rules = self.store.kind_rules()?;
            Ok((Corrections::new(&rules)?, rules))
        };
        let (corrections, rules) = match compiled() {
            Ok(both) => both,
            Err(error) => return refusal("", error),
        };
        let _watch = self.watch_memory();
        let planned = take(&mut plan.runs);
        let mut publisher = Publisher::new(&self.store, options, planned.len(), plan);
        let read =
            |at: usize| (at, self.progress.cause_to_stop().is_none().then(|| self.read(&planned[at], &corrections)));
        let publish = |(at, read): (usize, Option<_>)| {
            let run = &planned[at];
            match read.filter(|_| self.progress.cause_to_stop().is_none()) {
                None => return Err(failure(run, self.progress.cause_to_stop().unwrap_or_default())),
                Some(_) if !is_still_valid() => return Err(failure(run, "the files changed while they were read")),
                Some(Ok(read)) => publisher.add(run, read),
                Some(Err(failure)) => publisher.fail(failure),
            }
            if planned.get(at + 1).is_some_and(|next| next.bytes() >= SLOW_RUN_BYTES) {
                publisher.flush();
            }
            Ok(())
        };
        if let Err(failure) = in_order(|give| (0..planned.len()).try_for_each(give), read, publish) {
            publisher.fail(failure);
        }
        publisher.flush();
        // Whoever corrected a kind meanwhile could not see these runs yet.
        if self.store.kind_rules().is_ok_and(|now| now != rules)
            && let Err(error) = kinds::apply(&self.store)
        {
            publisher.fail(Note::new("", format!("the runs lack the latest corrections of kinds: {error}")));
        }
        publisher.finish()
    }

    fn read(&self, planned: &PlannedRun, corrections: &Corrections) -> Result<ReadRun<'_>, Note> {
        let read = || {
            let mut sinks = (self.store.begin_dataset(&self.scratch), Intake::new(self.store.spill()));
            let read = rayon::in_place_scope(|scope| {
                // The files keep their digests, so the id below is then there at once.
                scope.spawn(|_| drop(planned.id()));
                planned.read_seated(&mut sinks)
            });
            let ((mut run, seats), id) =
                read.and_then(|read| Ok((read, planned.id()?))).map_err(|error| planned.failure(error))?;
            corrections.apply(&mut run);
            let (mut dataset, intake) = sinks;
            let (summarizer, events) = intake.audit(&mut run);
            let finish = || -> Result<_> {
                let summary = summarize(&mut dataset, summarizer, events, &run)?;
                let (id, seating) = seating::identify(&self.store, id, seats, &run, &summary)?;
                let (devices, unread) = (run.devices.clone(), run.unread.iter().cloned().collect());
                let metadata = run.metadata.clone();
                Ok(ReadRun {
                    id,
                    seating,
                    devices,
                    metadata,
                    unread,
                    dataset: dataset.finish(planned.format, run, summary)?,
                })
            };
            finish().map_err(|error| failure(planned, error))
        };
        // A fault in one importer must not cost the runs beside it.
        catch_unwind(AssertUnwindSafe(read))
            .unwrap_or_else(|_| Err(failure(planned, "reading it panicked, which is a fault in profboard")))
    }
}

/// Also writes the run's timeline to its dataset.
pub(super) fn summarize(
    dataset: &mut DatasetWriter,
    summarizer: Summarizer,
    events: TimelineBuilder,
    run: &Run,
) -> Result<Summary> {
    if events.is_empty() {
        return Ok(Summary { elapsed: with_root_region(run, None), ..summarizer.finish(run) });
    }
    let writer = dataset.timeline()?;
    let mut summary = Summary::default();
    let elapsed = rayon::in_place_scope(|scope| {
        scope.spawn(|_| summary = summarizer.finish(run));
        timeline::write(events, run, writer)
    })?;
    summary.elapsed = with_root_region(run, elapsed);
    Ok(summary)
}

fn failure(planned: &PlannedRun, cause: impl ToString) -> Note {
    Note::new(planned.origin(), cause.to_string())
}

/// What became of a plan's files.
pub fn report(plan: Plan) -> api::ImportReport {
    let assumption = |Note { path, text }| api::Assumption { path, assumption: text };
    api::ImportReport {
        skipped: plan.skipped.into_iter().map(|Note { path, text }| api::Skipped { path, reason: text }).collect(),
        failed: plan.failed.into_iter().map(|Note { path, text }| api::Failed { path, error: text }).collect(),
        assumptions: plan.assumptions.into_iter().map(assumption).collect(),
        ..api::ImportReport::default()
    }
}

/// The report of an import that failed as a whole.
pub fn refusal(path: impl Into<String>, cause: impl ToString) -> api::ImportReport {
    report(Plan { failed: vec![Note::new(path, cause.to_string())], ..Plan::default() })
}
