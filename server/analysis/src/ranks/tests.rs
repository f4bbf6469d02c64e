use profboard_model::{Device, Dispatch, Lane, Process, Region, RegionAttribute, RegionTime, RunBuilder};

use super::*;
use crate::Summarizer;

/// Dispatches as rank, device, kernel and duration.
fn of_kernels(dispatches: &[(u32, i64, &str, i64)], query: &RankQuery) -> Balance {
    let mut summarizer = Summarizer::default();
    let mut builder = RunBuilder::new(&mut summarizer);
    for &(rank, number, name, duration) in dispatches {
        let process = Some(builder.process(Process { rank: Some(rank), ..Process::default() }));
        let device = Some(builder.device(Device { number: Some(number), ..Device::default() }));
        let (kernel, lane) = (builder.kernel(name), builder.lane(Lane { process, device, ..Lane::default() }));
        builder.dispatch(Dispatch { kernel, lane, duration_ns: Some(duration), ..Dispatch::default() }).unwrap();
    }
    let run = builder.finish().unwrap();
    balance(&run, &summarizer.finish(&run), false, query)
}

fn path(text: &str) -> Vec<String> {
    text.split('/').map(str::to_owned).collect()
}

#[test]
fn waiting_in_communication_does_not_hide_uneven_work() {
    let dispatches = [(0, 0, "gemm", 20), (0, 0, "ncclDevKernel", 50), (1, 1, "gemm", 60), (1, 1, "ncclDevKernel", 10)];
    let balance = of_kernels(&dispatches, &RankQuery::default());
    assert_eq!(balance.members.iter().map(|member| member.total_ns).collect::<Vec<_>>(), [70, 70]);
    assert_eq!(
        balance.headline,
        "Rank 1 has the most time outside communication, at 1.50× the mean. The most expensive imbalance is 1.50× in \
         `gemm` (Rank 1), 20 ns above the mean. 42.9% of kernel time is in communication."
    );
    assert_eq!((balance.busiest, balance.straggler), (Some(1), None));
}

#[test]
fn a_device_that_never_ran_a_kernel_counts_in_its_mean() {
    let balance = of_kernels(&[(0, 0, "a", 30), (0, 0, "b", 10), (0, 1, "b", 10)], &RankQuery::default());
    let row = &balance.rows[0];
    assert_eq!((balance.is_by_device, balance.communication_share), (true, None));
    assert_eq!((&row.times_ns[..], row.mean_ns, row.imbalance), (&[Some(30), None][..], 15.0, Some(2.0)));
}

#[test]
fn regions_of_one_name_add_up_and_mpi_takes_what_it_calls() {
    let processes = [0, 1].map(|rank| Process { rank: Some(rank), ..Process::default() }).into();
    let mut run = Run { processes, ..Run::default() };
    for (rank, place, ns) in
        [(0, "a/f", 10), (0, "b/f", 20), (1, "a/f", 10), (1, "MPI_Wait", 5), (1, "MPI_Wait/sync", 5)]
    {
        let host = RegionTime { inclusive_ns: None, exclusive_ns: Some(ns) };
        run.regions.push(Region { path: path(place).iter().collect(), rank: Some(rank), host, ..Region::default() });
    }
    let balance = balance(&run, &Summary::default(), true, &RankQuery::default());
    let rows: Vec<_> = balance.rows.iter().map(|row| (&*row.name.kernel, row.max_ns, row.imbalance)).collect();
    assert_eq!(rows, [("f", 30.0, Some(1.5)), ("MPI_Wait", 10.0, Some(2.0))]);
    assert_eq!((balance.straggler, balance.communication_share), (Some(0), Some(0.2)));
}

#[test]
fn statistics_over_ranks_give_an_imbalance_but_no_straggler() {
    let name = |statistic: &str| format!("{statistic}#inclusive#sum#time.duration");
    let mut run = Run { metadata: [("jobsize".to_owned(), "4".to_owned())].into(), ..Run::default() };
    let mean = RegionAttribute { name: name("avg"), ns_per_unit: Some(1e9), inclusive: true, ..Default::default() };
    run.region_attributes.push(mean);
    for (place, times) in
        [("main", [10.0, 10.0, 10.0, 40.0]), ("main/f", [3.0, 4.0, 6.0, 16.0]), ("main/MPI_Gather", [2.0; 4])]
    {
        let values = ["min", "avg", "max", "sum"].map(name).into_iter().zip(times).collect();
        run.regions.push(Region { path: path(place).iter().collect(), values, ..Region::default() });
    }
    assert_eq!(
        balance(&run, &Summary::default(), true, &RankQuery::default()).headline,
        "The most expensive imbalance is 1.50× in `f`, 2.00 s above the mean. 5.0% of host time is in MPI, RCCL or NCCL."
    );
}
