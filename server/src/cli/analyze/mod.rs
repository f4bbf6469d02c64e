//! A report on result folders, with no store.

mod comparison;
mod counters;
mod events;
mod load;
mod report;
mod selection;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use profboard_analysis::metrics::Family;

use self::counters::MetricArgs;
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
    #[arg(short, long, required_unless_present = "list_metrics")]
    path: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    metrics: MetricArgs,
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
        if let Some(arch) = &self.metrics.list_metrics {
            let family = arch.as_ref().map_or_else(|| self.family(), |arch| Ok(Family::of_arch(arch)))?;
            output::print(&self.metrics.list(family)?)?;
            return Ok(ExitCode::SUCCESS);
        }
        let kernels = if self.list_stats { usize::MAX } else { self.max_stat_num };
        let layout = Layout { time_unit: self.time_unit, kernels };
        let (mut is_sound, mut sides) = (true, Vec::new());
        for path in &self.path {
            let folder = load::folder(path, &self)?;
            is_sound &= folder.is_sound;
            for workload in &folder.workloads {
                let counted = self.metrics.sections(workload, layout, self.path.len() > 1)?;
                output::print(&(report::workload(workload, layout, counted) + "\n"))?;
            }
            if self.path.len() > 1 && !folder.workloads.is_empty() {
                sides.push(comparison::side(path, folder.workloads).with_context(|| path.display().to_string())?);
            }
        }
        if sides.len() == self.path.len() {
            output::print(&comparison::report(&sides, layout)?)?;
        }
        Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// That of the first GPU in the first folder.
    fn family(&self) -> anyhow::Result<Family> {
        let path = self.path.first().context("--list-metrics needs an architecture, such as gfx942, or a --path")?;
        let folder = load::folder(path, self)?;
        let load::Workload { run, format, .. } = folder.workloads.first().context("the folder holds no run")?;
        Ok(Family::of(run.devices.first().and_then(|device| device.arch.as_ref()), run, format))
    }
}
