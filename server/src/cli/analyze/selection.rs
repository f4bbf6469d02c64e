//! The selection of a report. Kernels and GPUs are picked by the numbers that the report shows, as in rocprof-compute.

use std::collections::BTreeSet;

use anyhow::Result;
use profboard_analysis::selection::check_numbers;
use profboard_api::{self as api, DispatchIds, Selection};
use profboard_model::Run;

use crate::cli::selection::{CutArgs, Selects};

#[derive(clap::Args)]
pub struct NumberedArgs {
    /// Only these kernels, by their number in the report
    #[arg(short, long, num_args = 1.., value_delimiter = ',', value_name = "NUMBER")]
    kernel: Vec<i64>,
    /// Only these dispatches, by the profiler's dispatch id
    #[arg(short, long, num_args = 1.., value_delimiter = ',', value_name = "ID")]
    dispatch: Vec<i64>,
    /// Only these GPUs, by the profiler's number for them
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "ID", conflicts_with = "device_index")]
    gpu_id: Vec<i64>,
    #[command(flatten)]
    pub cuts: CutArgs,
}

impl NumberedArgs {
    /// `ranking` holds all of the run's kernels, largest total first.
    pub fn selection(&self, run: &Run, ranking: &[api::Kernel]) -> Result<Selection> {
        let each = |numbers: &[i64]| Vec::from_iter(numbers.iter().map(|&number| number..=number));
        check_numbers("kernel", &each(&self.kernel), &BTreeSet::from_iter(0..ranking.len() as i64))?;
        check_numbers("GPU", &each(&self.gpu_id), &run.devices.iter().filter_map(|device| device.number).collect())?;
        let devices = (0..).zip(&run.devices).filter(|(_, gpu)| gpu.number.is_some_and(|id| self.gpu_id.contains(&id)));
        let mut selection = self.cuts.selection();
        selection.device.extend(devices.map(|(index, _)| index));
        selection.kernel = self.kernel.iter().map(|&number| ranking[number as usize].key.clone()).collect();
        selection.dispatch = (!self.dispatch.is_empty()).then(|| DispatchIds(each(&self.dispatch)));
        Ok(selection)
    }

    pub fn picks_any(&self) -> bool {
        !(self.kernel.is_empty() && self.dispatch.is_empty() && self.gpu_id.is_empty())
    }
}
