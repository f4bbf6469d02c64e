use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use profboard_api::{self as api};
use profboard_import::Limits;
use profboard_model::Arch;
use profboard_store::Store;

use super::limits::LimitArgs;
use super::output::{self, Format};
use super::target::{DataFolder, Target, TargetArgs};
use super::{Outcome, progress, runs};
use crate::operations::import::{Import, Options, refusal};
use crate::operations::{edit, measures};

const SKIPPED_SHOWN: usize = 10;

/// Import result folders, files or archives
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    grouping: GroupingArgs,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// What the user says about the runs of an import.
#[derive(clap::Args)]
pub struct LabelArgs {
    /// The run's name; where there are several runs, it goes in front of their own
    #[arg(long)]
    name: Option<String>,
    /// A tag for every run; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = |text: &str| edit::tag(text).map(|_| text.to_owned()))]
    tag: Vec<String>,
    /// The project that the runs belong to
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// A result of your own, such as ttft=120ms, accuracy=0.93:higher or fom=@metadata_field:higher; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = |text: &str| measures::split(text).map(|_| text.to_owned()))]
    measure: Vec<String>,
    /// The GPU's architecture, such as gfx936, for files that do not say
    #[arg(long)]
    arch: Option<Arch>,
    /// The GPU's model, such as "BW200", for files that do not say
    #[arg(long, value_parser = edit::model)]
    device: Option<String>,
}

impl LabelArgs {
    pub fn options(&self, grouping: api::Grouping) -> api::ImportOptions {
        api::ImportOptions {
            wait: false,
            name: self.name.clone(),
            tag: self
                .tag
                .iter()
                .cloned()
                .chain(self.project.iter().map(|name| format!("{}={name}", api::PROJECT_TAG)))
                .collect(),
            project: None,
            measure: self.measure.clone(),
            arch: self.arch.clone().map(String::from),
            device: self.device.clone(),
            only_unnamed: false,
            grouping,
        }
    }
}

#[derive(clap::Args)]
pub struct GroupingArgs {
    /// Make one run of all the files of a format
    #[arg(long, conflicts_with = "separate")]
    one_run: bool,
    /// Make a run of each process
    #[arg(long)]
    separate: bool,
}

impl GroupingArgs {
    pub fn grouping(&self) -> api::Grouping {
        match (self.one_run, self.separate) {
            (true, _) => api::Grouping::OneRun,
            (_, true) => api::Grouping::Separate,
            _ => api::Grouping::Auto,
        }
    }
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let options = self.labels.options(self.grouping.grouping());
        let (report, link_base) = import(data, &self.target, &self.paths, &options, self.limits.limits());
        let link = |base: &String, run: &api::Run| format!("{base}{}", api::link::run(&run.id));
        let links: Vec<String> =
            link_base.iter().flat_map(|base| report.runs.iter().map(|run| link(base, run))).collect();
        if self.format.json {
            self.format.print(&report, |_| String::new())?;
            links.iter().for_each(|link| output::note(link));
        } else {
            if !report.runs.is_empty() {
                output::print(&[vec![describe_runs(&report)], links].concat().join("\n"))?;
            }
            note_files(&report);
        }
        Ok(if report.failed.is_empty() && !report.runs.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Also returns what links start with, where the runs went to a server.
pub fn import(
    data: &DataFolder,
    target: &TargetArgs,
    paths: &[PathBuf],
    options: &api::ImportOptions,
    limits: Limits,
) -> (api::ImportReport, Option<String>) {
    let attempt = || -> Result<_> {
        let checked = Options::checked(options)?;
        match target.open_to_write(data)? {
            Target::Local(store) => Ok((import_here(&store, paths, &checked, limits)?, None)),
            Target::Remote(remote) => remote.import(paths, options, &limits).map(|(report, base)| (report, Some(base))),
        }
    };
    attempt().unwrap_or_else(|error| {
        let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        (refusal(paths.join(", "), format!("{error:#}")), None)
    })
}

pub fn import_here(store: &Store, paths: &[PathBuf], options: &Options, limits: Limits) -> Result<api::ImportReport> {
    let import = Import::begin(store, limits)?;
    Ok(progress::during(&import.progress(), || import.paths(paths, options)))
}

pub fn describe_runs(report: &api::ImportReport) -> String {
    let mut lines = vec![report.outcome(report.known.len()) + ".", runs::table(&report.runs)];
    for run in &report.runs {
        lines.extend(output::diagnostics(&Vec::from_iter(run.diagnostics.iter().map(|own| own.said_of(&run.name)))));
    }
    lines.join("\n")
}

/// Says on stderr what was stored already, what was assumed, what was skipped and what failed.
pub fn note_files(report: &api::ImportReport) {
    let note = |kind: &str, path: &str, text: &str| {
        output::note(&output::clean(&format!("{kind}: {path}{}{text}", if path.is_empty() { "" } else { ": " })));
    };
    report.regressions.iter().for_each(|found| note("regression", "", &found.finding.headline));
    report.known.iter().for_each(|known| note("known", &known.name, &known.note));
    report.assumptions.iter().for_each(|assumed| note("assumed", &assumed.path, &assumed.assumption));
    if !report.assumptions.is_empty() {
        output::note("To group the files otherwise, give --one-run or --separate.");
    }
    report.unread.iter().take(SKIPPED_SHOWN).for_each(|own| note("not read", &own.path, &own.kinds.join("; ")));
    if let more @ 1.. = report.unread.len().saturating_sub(SKIPPED_SHOWN) {
        note("not read", "", &format!("parts of {more} more runs; `import --json` lists them all"));
    }
    let is_failed = |skipped: &&api::Skipped| report.failed.iter().any(|failed| failed.path == skipped.path);
    let skipped: Vec<_> = report.skipped.iter().filter(|skipped| !is_failed(skipped)).collect();
    skipped.iter().take(SKIPPED_SHOWN).for_each(|skipped| note("skipped", &skipped.path, &skipped.reason));
    if skipped.len() > SKIPPED_SHOWN {
        note("skipped", "", &format!("{} more; `import --json` lists them all", skipped.len() - SKIPPED_SHOWN));
    }
    report.failed.iter().for_each(|failed| note("failed", &failed.path, &failed.error));
}
