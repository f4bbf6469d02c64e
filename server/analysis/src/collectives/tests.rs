use std::convert::Infallible;

use profboard_api::{CollectiveCall, Collectives};
use profboard_model::{Batch, Cause, Collector, Device, Lane, Launch, Process, RunBuilder, Sink};
use proptest::prelude::*;

use super::*;
use crate::timeline::TimelineBuilder;

const US: i64 = 1000;

/// One rank's kernel, in microseconds.
#[derive(Clone)]
struct Given {
    rank: u32,
    start: i64,
    end: i64,
    stream: i64,
    kernel: &'static str,
    message: Option<Message>,
}

fn given(rank: u32, start: i64, end: i64) -> Given {
    Given { rank, start, end, stream: 0, kernel: "ncclDevKernel_AllReduce_Sum_f32", message: None }
}

/// A collective that ends at `end`, with each rank's duration.
fn call(end: i64, durations: &[i64]) -> Vec<Given> {
    (0..).zip(durations).map(|(rank, duration)| given(rank, end - duration, end)).collect()
}

struct Found {
    report: Collectives,
    calls: Vec<CollectiveCall>,
    shifts_ns: Vec<Option<i64>>,
}

/// Each rank begins with a short kernel at its `first`, and has a clock of its own unless there is a host.
fn found_with(all: &[Given], firsts: &[i64], host: Option<&str>, doubt: Option<Cause>) -> Found {
    let mut events = Collector::default();
    let mut builder = RunBuilder::new(&mut events);
    let starts = (0..).zip(firsts).map(|(rank, &first)| Given { kernel: "fill", ..given(rank, first, first + 1) });
    for Given { rank, start, end, stream, kernel, message } in starts.chain(all.iter().cloned()) {
        let process = Some(builder.process(Process { rank: Some(rank), host: host.map(str::to_owned), pid: None }));
        let device = Some(builder.device(Device { number: Some(rank.into()), ..Device::default() }));
        let lane = builder.lane(Lane { process, device, stream: Some(stream), ..Lane::default() });
        let launch = message.map(|message| {
            builder.launch_in(
                Launch::default(),
                profboard_model::LaunchContext { message: Some(message), ..Default::default() },
            )
        });
        let (start_ns, duration_ns) = (Some(start * US), Some((end - start) * US));
        let (kernel, launch) = (builder.kernel(kernel), launch.unwrap_or_default());
        builder.dispatch(Dispatch { kernel, launch, lane, start_ns, duration_ns, ..Dispatch::default() }).unwrap();
    }
    doubt.into_iter().for_each(|doubt| builder.report(doubt));
    let run = builder.finish().unwrap();
    let mut timeline = TimelineBuilder::default();
    timeline.write(&Batch::Dispatches(events.dispatches.clone())).unwrap();
    let built = timeline.finish::<Infallible>(&run, &mut |_, _| Ok(())).unwrap().unwrap();
    let mut log = CollectiveLog::new(&run, &built.timeline);
    events.dispatches.iter().for_each(|dispatch| log.add(dispatch, || true));
    let matched = log.finish();
    let (report, _) = matched.report(built.elapsed.map(|elapsed| elapsed.whole.ns));
    Found { report, calls: matched.calls(), shifts_ns: matched.shifts_ns.clone() }
}

fn found(all: &[Given], ranks: usize) -> Found {
    found_with(all, &vec![0; ranks], None, None)
}

fn last_ranks(found: &Found) -> Vec<Option<u32>> {
    found.calls.iter().map(|call| call.last_rank).collect()
}

#[test]
fn the_straggler_is_the_rank_that_spends_least_time_in_collectives() {
    let message = Message { operation: "allreduce".into(), bytes: Some(3_000_000), ..Message::default() };
    let mut all = [call(40_000, &[30_100, 100, 29_100]), call(90_000, &[200, 400, 300])].concat();
    all.iter_mut().for_each(|one| one.message = Some(message.clone()));
    let Found { report, calls, .. } = found(&all, 3);
    let figures = calls.iter().map(|call| (call.transfer_ns, call.wait_ns, call.last_rank));
    assert_eq!(
        Vec::from_iter(figures),
        [(Some(100 * US), Some(59_000 * US), Some(1)), (Some(200 * US), Some(300 * US), Some(0))]
    );
    assert!((calls[0].bus_bytes_per_s.unwrap() / 40e9 - 1.0).abs() < 1e-9);
    assert_eq!((report.straggler, report.late_ranks[0].worst.to_string()), (Some(1), "9900000-39900000:1".to_owned()));
    assert!(
        report.headline.starts_with("Rank 1 is the straggler: it arrives last at 1 of 2 collectives"),
        "{report:?}"
    );
}

#[test]
fn slight_or_shared_waiting_names_nobody() {
    let slight = found(&[call(50_000, &[110, 100]), call(90_000, &[120, 100])].concat(), 2).report;
    assert_eq!((slight.straggler, slight.headline.starts_with("No rank delays the others")), (None, true));
    let shared = found(&[call(50_000, &[9000, 100]), call(90_000, &[100, 8000])].concat(), 2).report;
    assert_eq!((shared.straggler, shared.headline.starts_with("No single rank")), (None, true));
}

#[test]
fn with_ranks_missing_only_whole_groups_are_split() {
    let of_group = |name: &str, size, end| {
        let message =
            Message { operation: "allreduce".into(), group: Some(name.into()), group_size: Some(size), bytes: None };
        call(end, &[500, 100]).into_iter().map(move |one| Given {
            stream: size.into(),
            message: Some(message.clone()),
            ..one
        })
    };
    let missing = || Some(Cause::MissingRanks { found: 2, ranks: 8 });
    let grouped = found_with(
        &Vec::from_iter(of_group("world", 8, 1000).chain(of_group("pair", 2, 2000))),
        &[0, 0],
        None,
        missing(),
    );
    assert_eq!(last_ranks(&grouped), [Some(1)]);
    assert!(grouped.report.notes[1].contains("in 2 communication kernels: the run lacks some of their ranks"));
    let unnamed = found_with(&call(1000, &[500, 100]), &[0, 0], None, missing());
    assert_eq!((unnamed.calls.len(), unnamed.report.straggler, unnamed.report.wait_ns), (0, None, None));
    assert_eq!((unnamed.report.operations[0].total_ns, unnamed.report.operations[0].wait_ns), (300 * US, None));
}

#[test]
fn kernels_that_do_not_end_together_are_not_split() {
    let apart = [given(0, 100, 200), given(1, 5000, 5300)];
    assert_eq!(last_ranks(&found_with(&apart, &[0, 0], Some("node"), None)), []);
    let mut with_broadcast = [call(1000, &[500, 100]), call(2000, &[500, 100])].concat();
    with_broadcast.extend(
        [given(0, 3000, 3010), given(1, 4000, 4500)].map(|one| Given { kernel: "ncclDevKernel_Broadcast", ..one }),
    );
    assert_eq!(last_ranks(&found(&with_broadcast, 2)), [Some(1), Some(1), None]);
}

#[test]
fn streams_that_run_in_another_order_are_matched_kernel_by_kernel() {
    let steps = [10_000, 23_000, 31_000].into_iter().flat_map(|at| {
        let gathers = call(at + 300, &[200, 2000]).into_iter();
        call(at, &[900, 100]).into_iter().chain(gathers.map(|one| Given {
            stream: 1,
            kernel: "ncclDevKernel_AllGather",
            ..one
        }))
    });
    assert_eq!(last_ranks(&found(&Vec::from_iter(steps), 2)), [Some(0), Some(1)].repeat(3));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// Whatever the clocks' origins, and wherever each recording begins.
    #[test]
    fn the_last_rank_and_the_clocks_are_found(
        calls in prop::collection::vec((0..3_usize, 1..900_i64), 12..40),
        skipped in prop::array::uniform3(0..4_usize),
        firsts in prop::array::uniform3(0..500_i64),
    ) {
        let mut all = Vec::new();
        for (at, &(last, wait)) in calls.iter().enumerate() {
            let (end, durations) = (2000 * (at as i64 + 1).pow(2), [0, 1, 2].map(|rank| if rank == last { 50 } else { 50 + wait }));
            all.extend(call(end, &durations).into_iter().filter(|one| at >= skipped[one.rank as usize]));
        }
        let found = found_with(&all, &firsts, None, None);
        let shared = &calls[skipped.into_iter().max().unwrap()..];
        prop_assert_eq!(last_ranks(&found), Vec::from_iter(shared.iter().map(|(last, _)| Some(*last as u32))));
        prop_assert_eq!(found.report.wait_ns, Some(shared.iter().map(|(_, wait)| 2 * wait * US).sum::<i64>()));
        let earliest = firsts.into_iter().min().unwrap();
        prop_assert_eq!(found.shifts_ns, firsts.map(|first| Some((first - earliest) * US)));
    }
}

#[test]
fn ranks_that_are_as_late_share_the_blame() {
    let report = found(&call(50_000, &[30_100, 30_100, 106, 100, 103]), 5).report;
    assert_eq!(
        report.headline,
        "No single rank is the straggler. These cause 100% of the waiting: Rank 2, Rank 3, Rank 4."
    );
}

#[test]
fn regular_collectives_are_matched_by_the_clocks_where_one_recording_begins_later() {
    let all = (1..12).flat_map(|step| call(10_000 * step, &[[100, 3000], [3000, 100]][step as usize % 2]));
    let found = found(&Vec::from_iter(all.filter(|one| one.rank == 0 || one.end > 10_000)), 2);
    assert_eq!(last_ranks(&found), [Some(0), Some(1)].repeat(5));
}
