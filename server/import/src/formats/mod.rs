//! A module for each family of formats.

mod allocations;
mod arguments;
mod caliper;
mod hipprof;
mod mislabelled;
mod nsight;
mod operators;
mod pytorch;
mod rocprof;
mod rocprof_compute;
mod rotation;
mod serving;
#[cfg(test)]
mod tests;
pub(crate) mod tritonbench;

use crate::plan::Planner;

/// Each takes its files from those that the ones before it left. A rocprof-compute folder is made of rocprof files,
/// and hipprof's counter CSV differs from rocprof's in one column, so rocprof comes after both. TritonBench's
/// tables lie inside logs, which other formats skip, so it is first.
const FORMATS: &[fn(&mut Planner)] = &[
    tritonbench::plan,
    pytorch::plan,
    nsight::plan,
    rocprof_compute::plan,
    caliper::plan,
    hipprof::plan,
    rocprof::plan,
    serving::plan,
];

pub(crate) fn plan(planner: &mut Planner) {
    for format in FORMATS {
        format(planner);
    }
}
