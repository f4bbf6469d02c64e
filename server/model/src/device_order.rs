//! Which GPUs a run has, and in which order. Equal jobs get equal lists, whichever GPU happened to start first.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Device, DeviceId, ProcessId, Ranks, Run, fact};

/// For each of a run's devices, the ranks that used it.
type Users = Vec<BTreeSet<u32>>;

pub(crate) fn settle(run: &mut Run) {
    let ranks = Ranks::new(run);
    split_by_rank(run, &ranks);
    sort(run, &ranks);
}

/// Every place where the run names a device, with the process that used it there.
fn references(run: &mut Run) -> impl Iterator<Item = (Option<ProcessId>, &mut DeviceId)> {
    let lanes = run.lanes.iter_mut().map(|lane| (lane.process, &mut lane.device));
    let totals = run.kernel_totals.iter_mut().chain(&mut run.placed.kernels);
    let totals = totals.map(|total| (total.process, &mut total.device));
    lanes.chain(totals).filter_map(|(process, device)| Some((process, device.as_mut()?)))
}

fn users(run: &mut Run, ranks: &Ranks) -> Users {
    let mut users = vec![BTreeSet::new(); run.devices.len()];
    for (process, device) in references(run) {
        users[device.index()].extend(ranks.of(process));
    }
    users
}

/// A scheduler shows each rank only its own GPUs, and most profilers number those from 0.
fn split_by_rank(run: &mut Run, ranks: &Ranks) {
    let users = users(run, ranks);
    let apart: Vec<usize> = (0..users.len()).filter(|&device| stands_for_several(run, &users, device)).collect();
    let mut own_devices = BTreeMap::new();
    for device in apart {
        let mut owners = users[device].iter().copied();
        run.devices[device].rank = owners.next();
        for rank in owners {
            own_devices.insert((device, Some(rank)), DeviceId(run.devices.len() as u32));
            run.devices.push(Device { rank: Some(rank), ..run.devices[device].clone() });
        }
    }
    for (process, device) in references(run) {
        *device = *own_devices.get(&(device.index(), ranks.of(process))).unwrap_or(device);
    }
}

/// Whether the ranks that used this number each meant a GPU of their own by it.
fn stands_for_several(run: &Run, users: &Users, index: usize) -> bool {
    let device = &run.devices[index];
    if device.number.is_none() || users[index].len() < 2 {
        return false;
    }
    // Only AMD's driver tells the SIMDs, and its number for a GPU is the same in every process of a host.
    let has_drivers_number = device.facts.contains_key(fact::SIMDS_PER_CU);
    if device.host.is_none() {
        return !has_drivers_number || run.processes.iter().any(|process| process.rank.is_some());
    }
    // Ranks that use different numbers see the whole host, so those that agree do share a GPU.
    let mut neighbours = run.devices.iter().zip(users).filter(|(other, _)| other.host == device.host);
    !has_drivers_number && neighbours.all(|(_, others)| *others == users[index])
}

/// Hosts go by their lowest rank, since their names change from job to job.
fn sort(run: &mut Run, ranks: &Ranks) {
    let first_users: Vec<u32> = users(run, ranks).iter().map(|users| *users.first().unwrap_or(&u32::MAX)).collect();
    let mut hosts: BTreeMap<&Option<String>, (u32, bool)> = BTreeMap::new();
    for (device, &first_user) in run.devices.iter().zip(&first_users) {
        let (lowest_rank, is_split) = hosts.entry(&device.host).or_insert((first_user, false));
        *lowest_rank = first_user.min(*lowest_rank);
        *is_split |= device.rank.is_some();
    }
    let mut order: Vec<usize> = (0..run.devices.len()).collect();
    order.sort_by_key(|&index| {
        let Device { host, number, arch, product, .. } = &run.devices[index];
        let (lowest_rank, is_split) = hosts[host];
        (
            lowest_rank,
            host,
            is_split.then_some(first_users[index]),
            number,
            arch.as_ref().map(|arch| arch.base()),
            product,
        )
    });
    let mut new_ids = vec![DeviceId(0); order.len()];
    (0..).zip(&order).for_each(|(new, &old)| new_ids[old] = DeviceId(new));
    run.devices = order.into_iter().map(|old| run.devices[old].clone()).collect();
    references(run).for_each(|(_, device)| *device = new_ids[device.index()]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Collector, Lane, Process, RunBuilder};

    /// For each use, given as host, rank and number, the index of its device. An empty host is unknown.
    fn indices(uses: &[(&str, u32, i64)], has_drivers_number: bool) -> Vec<u32> {
        let mut sink = Collector::default();
        let mut builder = RunBuilder::new(&mut sink);
        for &(host, rank, number) in uses {
            let host = Some(host.to_owned()).filter(|host| !host.is_empty());
            let mut device = Device { host: host.clone(), number: Some(number), ..Device::default() };
            device.set_fact(fact::SIMDS_PER_CU, has_drivers_number.then_some(4.0));
            let process = Some(builder.process(Process { host, pid: None, rank: Some(rank) }));
            let device = Some(builder.device(device));
            builder.lane(Lane { process, device, ..Lane::default() });
        }
        let run = builder.finish().unwrap();
        let mut again = run.clone();
        again.settle();
        assert_eq!(again, run);
        run.lanes[1..].iter().map(|lane| lane.device.unwrap().0).collect()
    }

    #[test]
    fn devices_go_by_their_hosts_ranks_and_then_by_number() {
        assert_eq!(indices(&[("a", 0, 5), ("a", 0, 2)], false), [1, 0]);
        assert_eq!(indices(&[("a", 2, 0), ("z", 1, 0), ("z", 0, 1)], false), [2, 0, 1]);
    }

    #[test]
    fn ranks_that_all_see_gpu_0_have_one_each() {
        assert_eq!(indices(&[("a", 1, 0), ("a", 0, 0), ("a", 2, 0)], false), [1, 0, 2]);
        assert_eq!(indices(&[("a", 0, 0), ("a", 0, 1), ("a", 1, 0), ("a", 1, 1)], false), [0, 1, 2, 3]);
        assert_eq!(indices(&[("", 0, 0), ("", 1, 1), ("", 2, 0), ("", 3, 1)], false), [0, 1, 2, 3]);
    }

    #[test]
    fn ranks_share_a_gpu_where_its_number_is_the_hosts() {
        assert_eq!(indices(&[("a", 0, 4), ("a", 1, 4)], true), [0, 0]);
        assert_eq!(indices(&[("a", 0, 0), ("a", 1, 1), ("a", 2, 0), ("a", 3, 1)], false), [0, 1, 0, 1]);
    }
}
