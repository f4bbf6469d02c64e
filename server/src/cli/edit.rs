use profboard_api as api;

use super::output::Format;
use super::target::{DataFolder, Target, TargetArgs};
use super::{Outcome, runs};
use crate::operations::runs::Purpose;
use crate::operations::{edit, measures};

/// Change the name, the tags, the measures, the date or the GPU of runs
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct Args {
    /// A run's id or name
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// A new name, for one run
    #[arg(long, group = "change")]
    name: Option<String>,
    /// Set this tag; may be repeated
    #[arg(long, group = "change", value_name = "KEY=VALUE", value_parser = edit::tag)]
    tag: Vec<(String, String)>,
    /// Remove this tag; may be repeated
    #[arg(long, group = "change", value_name = "KEY")]
    untag: Vec<String>,
    /// Put the runs in this project
    #[arg(long, group = "change", value_name = "NAME")]
    project: Option<String>,
    /// Set this measure, such as ttft=120ms; may be repeated
    #[arg(long, group = "change", value_name = "NAME=VALUE", value_parser = measures::split)]
    measure: Vec<(String, String)>,
    /// Remove this measure; may be repeated
    #[arg(long, group = "change", value_name = "NAME")]
    unmeasure: Vec<String>,
    /// When the application ran, such as 2026-03-01; empty for what the files say
    #[arg(long, group = "change")]
    date: Option<String>,
    /// The GPU's architecture, such as gfx936; empty for what the files say
    #[arg(long, group = "change")]
    arch: Option<String>,
    /// The GPU's model, such as BW1000; empty for what the files say
    #[arg(long, group = "change")]
    device: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open_to_write(data)?;
        let changes = |removed: Vec<String>, set: Vec<(String, String)>| {
            removed
                .into_iter()
                .map(|key| (key, None))
                .chain(set.into_iter().map(|(key, value)| (key, Some(value))))
                .collect()
        };
        let project = self.project.map(|name| (api::PROJECT_TAG.to_owned(), name));
        let change = api::BulkEdit {
            runs: self.runs.iter().map(|run| target.resolve(run, Purpose::Change)).collect::<Result<_, _>>()?,
            tags: changes(self.untag, self.tag.into_iter().chain(project).collect()),
            measures: changes(self.unmeasure, self.measure),
            name: self.name,
            date: self.date,
            arch: self.arch,
            device: self.device,
        };
        let edited = match &target {
            Target::Local(store) => edit::edit_many(store, &change)?,
            Target::Remote(remote) => remote.send::<api::Page<api::Run>>("PATCH", "runs", &change)?.items,
        };
        self.format.print(&edited, |edited| runs::table(edited))
    }
}
