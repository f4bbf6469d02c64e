//! How evenly a run's time is spread over its ranks or devices. `docs/ranks.md` explains the figures.

mod map;
mod spread;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

pub use map::heat_map;
use profboard_api::{Balance, BalanceRow, Collectives, Member, RankQuery, Subject, format};
use profboard_model::{Run, Summary};

use self::spread::{Spread, Times};
use crate::statistics::share;

/// Rows that list every member's time, for the heat map.
const MAPPED_WORK_ROWS: usize = 20;
const MAPPED_COMMUNICATION_ROWS: usize = 6;
const MAX_ROWS: usize = 5000;
/// Less than this above the mean is no straggler.
const BALANCED: f64 = 1.02;

/// Whether there are several of anything to set side by side, or collectives.
pub fn applies(run: &Run) -> bool {
    crate::selection::ranks(run).len() > 1
        || run.devices.len() > 1
        || spread::has_statistics(run)
        || !run.messages.is_empty()
}

/// `run` has its regions, if it has any. `has_regions` also counts those that could be made from its ranges.
pub fn balance(run: &Run, summary: &Summary, has_regions: bool, query: &RankQuery) -> Balance {
    let (of_ranks, of_devices) = (Spread::of_kernels(run, summary, false), Spread::of_kernels(run, summary, true));
    let has_ranked_regions = has_regions && (crate::selection::ranks(run).len() > 1 || spread::has_statistics(run));
    let has_kernels = of_ranks.is_plural() || of_devices.is_plural();
    let possible = [(Subject::Kernels, has_kernels), (Subject::Regions, has_ranked_regions)];
    let subjects: Vec<Subject> = possible.into_iter().filter(|known| known.1).map(|known| known.0).collect();
    let subject = query.by.filter(|by| subjects.contains(by)).or(subjects.first().copied()).unwrap_or_default();
    let has_both = subject == Subject::Kernels && of_ranks.is_plural() && of_devices.is_plural();
    let is_by_device = subject == Subject::Kernels && (has_both && query.devices || !of_ranks.is_plural());
    let spread = match subject {
        Subject::Regions => Spread::of_regions(run),
        _ if is_by_device => of_devices,
        _ => of_ranks,
    };

    let mut balance = Balance { subject, subjects, is_by_device, has_both, ..Balance::default() };
    let mut rows = Vec::new();
    if spread.is_plural() {
        rows = fill(&mut balance, spread);
    } else if subject == Subject::Regions {
        let (stated, communication_share) = spread::statistics(run);
        rows.extend(stated.into_iter().map(|row| (row, Times::new())));
        balance.communication_share = communication_share;
        balance.notes.push(
            "The file has only statistics over ranks, so it cannot name a straggler. Times include the regions below, \
             and cover the ranks that entered a region."
                .to_owned(),
        );
    }
    rows.sort_by(|(a, _), (b, _)| {
        a.is_communication.cmp(&b.is_communication).then(b.excess_ns.total_cmp(&a.excess_ns))
    });
    let first_communication = rows.partition_point(|(row, _)| !row.is_communication);
    for (at, (mut row, times)) in rows.into_iter().enumerate() {
        let mapped =
            if row.is_communication { first_communication + MAPPED_COMMUNICATION_ROWS } else { MAPPED_WORK_ROWS };
        if at < mapped {
            row.times_ns = vec![None; balance.members.len()];
            times.into_iter().for_each(|(member, ns)| row.times_ns[member as usize] = Some(ns));
            row.over_mean = row.times_ns.iter().map(|time| quotient((*time)? as f64, row.mean_ns)).collect();
        }
        balance.rows.push(row);
    }
    if first_communication > MAX_ROWS {
        balance.rows.drain(MAX_ROWS..first_communication);
        balance.notes.push(format!("Only the {} most imbalanced are listed.", format::count(MAX_ROWS as u64)));
    }
    (balance.headline, balance.total) = (headline(&balance), balance.rows.len() as u64);
    balance
}

/// Where the rows are kernels, the collectives say who is late.
pub fn add_straggler(balance: &mut Balance, collectives: &Collectives) {
    let straggler = collectives.straggler.filter(|_| collectives.is_by_device == balance.is_by_device);
    let place = balance.members.iter().position(|member| Some(member.number) == straggler);
    balance.straggler = place.map(|at| at as u32);
}

fn quotient(part: f64, whole: f64) -> Option<f64> {
    Some(part / whole).filter(|value| value.is_finite())
}

/// The first of the largest.
fn largest(times: impl Iterator<Item = i64>) -> Option<(u32, i64)> {
    (0..).zip(times).reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// Gives the balance its members, and returns the rows with their figures.
fn fill(balance: &mut Balance, spread: Spread) -> Vec<(BalanceRow, Times)> {
    let count = spread.members.len() as f64;
    let mut times = vec![[0_i64; 2]; spread.members.len()];
    for (row, own) in &spread.rows {
        for &(member, ns) in own {
            let sum = &mut times[member as usize][usize::from(row.is_communication)];
            *sum = sum.saturating_add(ns);
        }
    }
    let [work, communication] = [0, 1].map(|part| times.iter().map(|time| time[part] as f64).sum::<f64>());
    let member = |((number, label), &[work_ns, communication_ns]): ((u32, String), &[i64; 2])| {
        let total_ns = work_ns.saturating_add(communication_ns);
        Member {
            label,
            number,
            total_ns,
            work_ns,
            work_over_mean: quotient(work_ns as f64, work / count),
            communication_ns,
            communication_share: share(Some(communication_ns), Some(total_ns)),
        }
    };
    balance.members = spread.members.into_iter().zip(&times).map(member).collect();
    balance.busiest = largest(times.iter().map(|time| time[0])).map(|(at, _)| at);
    balance.imbalance = balance.busiest.and_then(|at| balance.members[at as usize].work_over_mean);
    // A rank can be late without more kernel time, which only its collectives show.
    balance.straggler = balance.busiest.filter(|_| balance.subject == Subject::Regions || communication == 0.0);
    // A run that shows no communication may just not have recorded it.
    balance.communication_share = quotient(communication, work + communication).filter(|share| *share > 0.0);

    let complete = |(mut row, own): (BalanceRow, Times)| {
        // A member that never ran the row counts with zero.
        let absent = (0..count as u32).find(|&member| own.get(member as usize).is_none_or(|(at, _)| *at != member));
        let times = || own.iter().copied().chain(absent.map(|member| (member, 0)));
        let (slowest, most) = times().max_by_key(|&(member, ns)| (ns, Reverse(member))).unwrap_or_default();
        (row.min_ns, row.max_ns) = (times().map(|(_, ns)| ns).min().unwrap_or(0) as f64, most as f64);
        row.mean_ns = times().map(|(_, ns)| ns as f64).sum::<f64>() / count;
        (row.imbalance, row.excess_ns) = (quotient(row.max_ns, row.mean_ns), row.max_ns - row.mean_ns);
        (BalanceRow { slowest: Some(slowest), ..row }, own)
    };
    if spread.untimed > 0 {
        let untimed = format::counted(spread.untimed, balance.subject.noun());
        balance.notes.push(format!("Left out, since a time is unknown: {untimed}."));
    }
    spread.rows.into_iter().map(complete).collect()
}

fn headline(balance: &Balance) -> String {
    let members = if balance.is_by_device { "devices" } else { "ranks" };
    let member = |at: Option<u32>| balance.members.get(at? as usize);
    let (time, libraries) = match balance.subject {
        Subject::Regions => ("host time", "MPI, RCCL or NCCL"),
        _ => ("kernel time", "communication"),
    };
    let work = if balance.communication_share.is_some() { "time outside communication" } else { time };
    let straggler = member(balance.busiest).zip(balance.imbalance).map(|(member, imbalance)| {
        let ratio = format::ratio(imbalance);
        match imbalance < BALANCED {
            true => format!(
                "Work is even over the {members}: {}, with the most {work}, is at {ratio} the mean.",
                member.label
            ),
            false if balance.subject == Subject::Regions => {
                format!("{} is the straggler, at {ratio} the mean {work}.", member.label)
            }
            false => format!("{} has the most {work}, at {ratio} the mean.", member.label),
        }
    });
    let row = balance.rows.first().filter(|row| !row.is_communication).and_then(|row| {
        let ratio = format::ratio(row.imbalance.filter(|imbalance| *imbalance >= BALANCED)?);
        let place = member(row.slowest).map(|member| format!(" ({})", member.label)).unwrap_or_default();
        let (name, excess) = (format::quoted(&row.name.short_name), format::duration(row.excess_ns));
        Some(format!("The most expensive imbalance is {ratio} in {name}{place}, {excess} above the mean."))
    });
    let share =
        balance.communication_share.map(|share| format!("{} of {time} is in {libraries}.", format::percent(share)));
    let sentences: Vec<String> = [straggler, row, share].into_iter().flatten().collect();
    match sentences.is_empty() {
        true if balance.rows.is_empty() => "This run has times for only one rank and one device.".to_owned(),
        true => "The ranks are even.".to_owned(),
        false => sentences.join(" "),
    }
}
