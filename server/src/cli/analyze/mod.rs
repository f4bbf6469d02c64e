//! A report on result folders, with no store.

mod comparison;
mod load;
mod report;
mod selection;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use self::report::{Layout, TimeUnit};
use self::selection::Selection;
use super::import::GroupingArgs;
use super::limits::LimitArgs;
use super::target::DataFolder;
use super::{Outcome, output};

/// Print a report on a result folder, without storing anything
#[derive(clap::Args)]
pub struct Args {
    /// A result folder, file or archive; give it twice to compare
    #[arg(short, long, required = true)]
    path: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Show every time in this unit [default: whichever suits each]
    #[arg(short, long, value_enum)]
    time_unit: Option<TimeUnit>,
    /// List every kernel and every dispatch, with the numbers that -k and -d take
    #[arg(long)]
    list_stats: bool,
    /// How many kernels to show
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    max_stat_num: usize,
    #[command(flatten)]
    grouping: GroupingArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self, _: &DataFolder) -> Outcome {
        let kernels = if self.list_stats { usize::MAX } else { self.max_stat_num };
        let layout = Layout { time_unit: self.time_unit, kernels };
        let (mut is_sound, mut sides) = (true, Vec::new());
        for path in &self.path {
            let folder = load::folder(path, &self)?;
            is_sound &= folder.is_sound;
            for workload in &folder.workloads {
                output::print(&(report::workload(workload, layout) + "\n"))?;
            }
            if self.path.len() > 1 && !folder.workloads.is_empty() {
                sides.push(comparison::side(folder.workloads).with_context(|| path.display().to_string())?);
            }
        }
        if sides.len() == self.path.len() {
            output::print(&comparison::report(&sides, layout)?)?;
        }
        Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
