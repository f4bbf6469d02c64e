//! Workload folders of rocprof-compute and its predecessor Omniperf.

mod columns;
mod date;
mod dispatches;
mod folder;
mod long;
mod pairing;
mod roofline;
mod sysinfo;
#[cfg(test)]
mod tests;
mod wide;
mod workload;

use std::collections::BTreeMap;

use profboard_model::{Cause, Process, RunBuilder};

use self::dispatches::Describer;
use self::workload::{Counters, Workload};
use crate::error::Result;
use crate::plan::{ImportPart, Planner};

const FORMAT: &str = "rocprof-compute";

pub(super) fn plan(planner: &mut Planner) {
    let mut jobs: BTreeMap<(String, String), Vec<Workload>> = BTreeMap::new();
    for workload in folder::claim(planner) {
        match workload.job() {
            Some(job) => jobs.entry(job).or_default().push(workload),
            None => planner.add_alone(FORMAT, part(workload)),
        }
    }
    for ((folder, _), workloads) in jobs {
        if workloads.len() > 1 {
            let count = workloads.len();
            let assumption = format!(
                "Its {count} folders are named after ranks or hosts and ran one command, so they make one run."
            );
            planner.assume(&folder, assumption);
        }
        let name = workloads[0].name_at(&folder);
        planner.add_run(name, FORMAT, workloads.into_iter().map(part).collect());
    }
}

fn part(workload: Workload) -> ImportPart {
    ImportPart::new(workload.name(), workload.files(), move |builder| read(&workload, builder))
}

fn read(workload: &Workload, builder: &mut RunBuilder) -> Result<()> {
    builder.run.replayed = true;
    let device = match &workload.system {
        Some(system) => system.describe(builder),
        None => {
            builder.report(Cause::NoSysinfo);
            Default::default()
        }
    };
    if let Some(table) = &workload.roofline {
        roofline::read(table, builder)?;
    }
    let process = builder.process(Process { host: device.host.clone(), pid: None, rank: workload.rank() });
    let mut describer = Describer::new(device, process);
    match &workload.counters {
        Counters::Wide(files) => wide::read(files, &mut describer, builder),
        Counters::Long(tables) => long::read(tables, &mut describer, builder),
    }
}
