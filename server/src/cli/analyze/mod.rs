//! A report on result folders. It calls the operations of the other commands, on runs that are never stored.

mod comparison;
mod counters;
mod load;
mod report;
mod selection;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use profboard_analysis::metrics::Family;
use profboard_analysis::selection::check_hidden;

use self::counters::MetricArgs;
use self::report::{Layout, TimeUnit};
use self::selection::NumberedArgs;
use super::import::GroupingArgs;
use super::limits::LimitArgs;
use super::selection::Selects;
use super::target::DataFolder;
use super::{Outcome, output};

/// Print a report on a result folder, without storing anything
#[derive(clap::Args)]
pub struct Args {
    /// A result folder, file or archive; give it twice to compare
    #[arg(short, long, required_unless_present = "list_metrics")]
    path: Vec<PathBuf>,
    #[command(flatten)]
    selection: NumberedArgs,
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
        let folders: Vec<_> = self.path.iter().map(|path| load::folder(path, &self)).collect::<Result<_, _>>()?;
        let workloads = || folders.iter().flat_map(|folder| &folder.workloads);
        let cuts = self.selection.cuts.selection();
        check_hidden(&cuts, &Vec::from_iter(workloads().map(|workload| workload.view.run())))?;
        let is_compared = folders.len() > 1;
        for workload in workloads() {
            let mut sections = report::sections(workload, layout, self.list_stats)?;
            sections.extend(self.metrics.sections(&workload.view, layout, is_compared)?);
            sections.retain(|section| !section.is_empty());
            output::print(&(sections.join("\n\n") + "\n"))?;
        }
        if is_compared && folders.iter().all(|folder| !folder.workloads.is_empty()) {
            let side =
                |(path, folder): (&PathBuf, _)| comparison::side(folder).with_context(|| path.display().to_string());
            let sides = self.path.iter().zip(&folders).map(side).collect::<Result<_, _>>()?;
            output::print(&comparison::report(sides, cuts, layout)?)?;
        }
        let is_sound = folders.iter().all(|folder| folder.is_sound);
        Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// That of the first GPU in the first folder.
    fn family(&self) -> anyhow::Result<Family> {
        let path = self.path.first().context("--list-metrics needs an architecture, such as gfx942, or a --path")?;
        let folder = load::folder(path, self)?;
        let view = &folder.workloads.first().context("the folder holds no run")?.view;
        let arch = view.run().devices.first().and_then(|device| device.arch.as_ref());
        Ok(Family::of(arch, view.run(), &view.listed().format))
    }
}
