use profboard_api as api;

use super::output::Format;
use super::target::{DataFolder, Target, TargetArgs};
use super::{Outcome, runs};
use crate::operations::edit;

/// Change the tags or the date of runs
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct Args {
    /// A run's id or name
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// Set this tag; may be repeated
    #[arg(long, group = "change", value_name = "KEY=VALUE", value_parser = edit::tag)]
    tag: Vec<(String, String)>,
    /// Remove this tag; may be repeated
    #[arg(long, group = "change", value_name = "KEY")]
    untag: Vec<String>,
    /// When the application ran, such as 2026-03-01; empty for what the files say
    #[arg(long, group = "change")]
    date: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open_to_write(data)?;
        let removed = self.untag.into_iter().map(|key| (key, None));
        let change = api::BulkEdit {
            runs: self.runs.iter().map(|run| target.run_id(run)).collect::<Result<_, _>>()?,
            tags: removed.chain(self.tag.into_iter().map(|(key, value)| (key, Some(value)))).collect(),
            date: self.date,
        };
        let edited = match &target {
            Target::Local(store) => edit::edit_many(store, &change)?,
            Target::Remote(remote) => remote.send::<api::Page<api::Run>>("PATCH", "runs", &change)?.items,
        };
        self.format.print(&edited, |edited| runs::table(edited))
    }
}
