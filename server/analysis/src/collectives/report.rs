//! Matched collectives in the API's words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use profboard_api::timeline::TimeRange;
use profboard_api::{CollectiveCall, Collectives, LateRank, OperationRow, format};
use profboard_model::{Cause, DeviceId, Ranks};

use super::matching::Refusal;
use super::operation::Operation;
use super::{Arrival, Collective, Delay, Matched, participant};
use crate::statistics::{grouped, percentile};
use crate::{names, selection, views};

/// Of the elapsed time. Where the average rank waits for less, nobody is a straggler.
const NOTABLE_WAIT: f64 = 0.02;
/// A straggler causes at least this share of the waiting, and this multiple of an even share.
const STRAGGLER_SHARE: f64 = 0.4;
const STRAGGLER_FACTOR: f64 = 1.5;
const NAMED_RANKS: usize = 4;
const MAX_OPERATIONS: usize = 200;

pub fn unavailable(cause: &str) -> Collectives {
    Collectives { headline: format!("No collectives: {cause}."), ..Collectives::default() }
}

fn sum(times: impl IntoIterator<Item = i64>) -> i64 {
    times.into_iter().fold(0, i64::saturating_add)
}

/// What the ranks are called. One process can drive several GPUs, which then stand for them.
struct RankNames {
    is_by_device: bool,
    /// By lane.
    numbers: Vec<u32>,
    labels: BTreeMap<u32, String>,
}

impl RankNames {
    fn label(&self, rank: u32) -> String {
        self.labels.get(&rank).cloned().unwrap_or_else(|| format!("Rank {rank}"))
    }
}

impl<'a> Matched<'a> {
    fn selected(&self) -> impl Iterator<Item = &Collective<'a>> + Clone {
        self.collectives.iter().filter(|call| call.last().unwrap_or(&call.arrivals[0]).is_selected)
    }

    fn shift_ns(&self, arrival: &Arrival) -> i64 {
        self.shifts_ns[arrival.clock].unwrap_or(0)
    }

    fn names(&self) -> RankNames {
        let (run, ranks) = (self.run, Ranks::new(self.run));
        let mut labels = BTreeMap::from_iter(selection::ranks(run).into_iter().map(|rank| (rank.rank, rank.label)));
        let is_by_device = labels.len() < 2 && run.devices.len() > 1;
        if is_by_device {
            labels = (0..run.devices.len() as u32).map(|at| (at, views::device_label(run, DeviceId(at)))).collect();
        }
        let numbers = run.lanes.iter().map(|lane| match is_by_device {
            true => lane.device.map_or(0, |device| device.0),
            false => ranks.of(lane.process).unwrap_or(0),
        });
        RankNames { is_by_device, numbers: numbers.collect(), labels }
    }

    /// Selected or not.
    pub fn count(&self) -> u64 {
        self.collectives.len() as u64
    }

    pub fn calls(&self) -> Vec<CollectiveCall> {
        let names = self.names();
        let calls = self.selected().map(|call| {
            let (ranks, transfer_ns) = (call.arrivals.len() as u32, call.last().map(Arrival::duration_ns));
            let starts = call.arrivals.iter().map(|arrival| arrival.start_ns.saturating_add(self.shift_ns(arrival)));
            CollectiveCall {
                operation: call.operation().map(|operation| operation.name().to_owned()),
                ranks,
                bytes: call.bytes(),
                start_ns: starts.min().unwrap_or(0),
                transfer_ns,
                wait_ns: call.wait_ns(),
                last_rank: call.last().map(|last| names.numbers[last.lane.index()]),
                bus_bytes_per_s: bus_bytes_per_s(call.operation(), call.bytes(), Some(ranks), transfer_ns),
            }
        });
        calls.sorted_by_key(|call| call.start_ns).collect()
    }

    /// All but the single calls, and what may explain the straggler. `elapsed_ns` is of the selected time.
    pub fn report(&self, elapsed_ns: Option<i64>) -> (Collectives, Option<Delay>) {
        let names = self.names();
        let split = || self.selected().filter_map(|call| Some((call, call.last()?, call.wait_ns()?)));
        let blamed = split().flat_map(|(call, _, ns)| {
            let share_ns = ns / call.latecomers().count() as i64;
            call.latecomers().map(move |late| (call, late, share_ns))
        });
        let by_rank = grouped(blamed.map(|blamed| (names.numbers[blamed.1.lane.index()], blamed)));
        let late_ranks = by_rank.iter().filter_map(|(&rank, calls)| {
            let (worst, last, _) = calls.iter().max_by_key(|(.., ns)| *ns)?;
            let shifted = |ns: i64| ns.saturating_add(self.shift_ns(last)).max(0);
            let (from_ns, process) = (shifted(worst.lateness()?.start), self.run.lanes[last.lane.index()].process);
            Some(LateRank {
                rank,
                label: names.label(rank),
                last_arrivals: calls.len() as u64,
                caused_wait_ns: sum(calls.iter().map(|(.., ns)| *ns)),
                worst: TimeRange {
                    from_ns,
                    to_ns: shifted(last.start_ns).max(from_ns.saturating_add(1)),
                    process: process.map(|process| process.0),
                },
            })
        });
        let transfers = split().map(|(call, last, _)| last.duration_ns().saturating_mul(call.arrivals.len() as i64));
        let mut report = Collectives {
            notes: self.notes(),
            is_by_device: names.is_by_device,
            wait_ns: split().next().map(|_| sum(split().map(|(.., ns)| ns))),
            transfer_ns: split().next().map(|_| sum(transfers)),
            late_ranks: late_ranks.sorted_by_key(|late| Reverse(late.caused_wait_ns)).collect(),
            operations: self.operations(),
            total_calls: self.selected().count() as u64,
            ..Collectives::default()
        };
        let arrivals = split().flat_map(|(call, ..)| &call.arrivals);
        let ranks = BTreeSet::from_iter(arrivals.map(|arrival| names.numbers[arrival.lane.index()])).len();
        judge(&mut report, ranks, split().count() as u64, elapsed_ns);
        let delay = report.straggler.and_then(|rank| {
            let late = Vec::from_iter(by_rank[&rank].iter().map(|&(call, own, _)| (call, own.lane)));
            Delay::new(self.run, &self.collectives, &late, |lane| names.label(names.numbers[lane.index()]))
        });
        (report, delay)
    }

    fn operations(&self) -> Vec<OperationRow> {
        let matched = self.selected().flat_map(|call| {
            let key = (call.operation(), Some(call.arrivals.len() as u32), call.bytes());
            call.arrivals.iter().map(move |arrival| (key, arrival, call.last().map(Arrival::duration_ns)))
        });
        let unmatched =
            self.unmatched.iter().flat_map(|(_, own)| own).filter(|one| one.is_selected).map(|one| {
                ((one.operation, one.message.and_then(|message| message.group_size), one.bytes()), one, None)
            });
        let rows = grouped(matched.chain(unmatched).map(|(key, arrival, transfer_ns)| {
            ((key, key.0.is_none().then_some(arrival.kernel)), (arrival, transfer_ns))
        }));
        let rows = rows.into_iter().map(|(((operation, ranks, bytes), _), own)| {
            let users = own.iter().map(|(arrival, _)| participant(self.run, arrival.lane)).unique().count();
            let split = || own.iter().filter_map(|(arrival, transfer_ns)| Some((arrival, (*transfer_ns)?)));
            let transfer_ns = percentile(&mut Vec::from_iter(split().map(|(_, ns)| ns)), 50);
            let kernel = || names::short_names(&[&self.run.kernels[own[0].0.kernel.index()].name]).remove(0);
            OperationRow {
                operation: operation.map_or_else(kernel, |operation| operation.name().to_owned()),
                ranks,
                bytes,
                calls: own.len().div_ceil(users) as u64,
                total_ns: sum(own.iter().map(|(arrival, _)| arrival.duration_ns())) / users as i64,
                wait_ns: transfer_ns.map(|_| sum(split().map(|(own, ns)| own.duration_ns() - ns)) / users as i64),
                transfer_ns,
                bus_bytes_per_s: bus_bytes_per_s(operation, bytes, ranks, transfer_ns),
            }
        });
        rows.sorted_by_key(|row| Reverse(row.total_ns)).take(MAX_OPERATIONS).collect()
    }

    fn notes(&self) -> Vec<String> {
        let counts =
            self.unmatched.iter().map(|(refusal, own)| (*refusal, own.iter().filter(|one| one.is_selected).count()));
        let apart =
            self.selected().filter(|call| !call.is_split && call.operation().is_none_or(Operation::waits_for_all));
        let counts = grouped(counts.chain(apart.map(|call| (Refusal::EndsApart, call.arrivals.len()))));
        let counts = counts.into_iter().map(|(refusal, counts)| (refusal, counts.iter().sum::<usize>() as u64));
        let notes = counts.filter(|(_, count)| *count > 0).map(|(refusal, count)| {
            let cause = match refusal {
                Refusal::MissingRanks => {
                    "the run lacks some of their ranks, and the one that came last may be among those. Import the \
                     files of all ranks together"
                }
                Refusal::OneRank => "no other rank in the run takes part in them",
                Refusal::EndsApart => {
                    "they do not end together with those of the other ranks. The ranks may be in several groups, or \
                     recorded at different times"
                }
                Refusal::CutOff => "they lie outside another rank's recording",
                Refusal::PointToPoint => "they send or receive, and need not end together",
            };
            format!(
                "Waiting and transfer cannot be separated in {}: {cause}.",
                format::counted(count, "communication kernel")
            )
        });
        let mut notes = Vec::from_iter(notes);
        let knows_all_ranks = self.run.metadata.contains_key("world_size")
            || self.run.diagnostic(&Cause::MissingRanks { found: 0, ranks: 0 }).is_some();
        if !knows_all_ranks && self.selected().any(|call| call.is_split) {
            notes.push(
                "The files do not say how many ranks the job had. If some are missing, waiting for those counts as \
                 transfer."
                    .to_owned(),
            );
        }
        notes
    }
}

fn bus_bytes_per_s(
    operation: Option<Operation>,
    bytes: Option<i64>,
    ranks: Option<u32>,
    ns: Option<i64>,
) -> Option<f64> {
    operation?.bus_bytes_per_s(bytes?, ranks.filter(|ranks| *ranks > 1)?, ns?)
}

/// Gives the report its straggler and its headline. `ranks` took part in the `split` collectives.
fn judge(report: &mut Collectives, ranks: usize, split: u64, elapsed_ns: Option<i64>) {
    let noun = if report.is_by_device { "device" } else { "rank" };
    let (Some(top), Some(wait_ns), Some(transfer_ns)) = (report.late_ranks.first(), report.wait_ns, report.transfer_ns)
    else {
        report.headline = match report.operations.is_empty() {
            true => "No communication kernel ran here.".to_owned(),
            false => "Who is late cannot be known: no collective could be split into waiting and transfer.".to_owned(),
        };
        return;
    };
    let (wait, each) = (wait_ns as f64, wait_ns as f64 / ranks as f64);
    let waiting = format!(
        "Waiting is {} of the time in collectives, {} for the average {noun}",
        format::percent(wait / (wait + transfer_ns as f64).max(1.0)),
        format::duration(each)
    );
    let caused = top.caused_wait_ns as f64 / wait;
    let is_notable = wait_ns > 0 && elapsed_ns.is_none_or(|ns| each >= NOTABLE_WAIT * ns as f64);
    let stands_out = caused >= STRAGGLER_SHARE.max(STRAGGLER_FACTOR / ranks as f64);
    let record = format!(
        "arrives last at {} of {}, and causes {} of the waiting",
        format::count(top.last_arrivals),
        format::counted(split, "collective"),
        format::percent(caused)
    );
    report.notes.insert(0, waiting + ".");
    report.straggler = (is_notable && stands_out).then_some(top.rank);
    report.headline = match (is_notable, stands_out) {
        (false, _) => format!("No {noun} delays the others."),
        (true, true) => format!("{} is the straggler: it {record}.", top.label),
        (true, false) => {
            let named = &report.late_ranks[..report.late_ranks.len().min(NAMED_RANKS)];
            let labels = named.iter().map(|late| &late.label).join(", ");
            let share = format::percent(sum(named.iter().map(|late| late.caused_wait_ns)) as f64 / wait);
            format!("No single {noun} is the straggler. These cause {share} of the waiting: {labels}.")
        }
    };
}
