//! How much of the time each GPU was running a kernel.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BinaryHeap};

use profboard_model::{Activity, DeviceId, Dispatch, LaneId, Run};

/// The kernels' intervals, kept small: sorted lists of gaps and lengths, one for each lane of each batch.
#[derive(Default)]
pub(super) struct Intervals {
    lists: Vec<(LaneId, PackedList)>,
    has_untimed: bool,
}

/// Disjoint intervals in order, as variable-length steps from `origin`.
struct PackedList {
    origin: i64,
    steps: Vec<u8>,
}

impl PackedList {
    fn new(sorted: impl Iterator<Item = (i64, i64)>, origin: i64) -> Self {
        let (mut steps, mut position) = (Vec::new(), origin);
        for (start, end) in sorted {
            for edge in [start.max(position), end.max(position)] {
                let mut step = edge.abs_diff(position);
                while step >= 0x80 {
                    steps.push(step as u8 | 0x80);
                    step >>= 7;
                }
                steps.push(step as u8);
                position = edge;
            }
        }
        steps.shrink_to_fit();
        Self { origin, steps }
    }

    fn intervals(&self) -> impl Iterator<Item = (i64, i64)> {
        let mut edges = self.steps.split_inclusive(|byte| *byte < 0x80).scan(self.origin, |position, bytes| {
            *position = position
                .wrapping_add_unsigned(bytes.iter().rev().fold(0, |step, byte| step << 7 | u64::from(byte & 0x7f)));
            Some(*position)
        });
        std::iter::from_fn(move || Some((edges.next()?, edges.next()?)))
    }
}

impl Intervals {
    pub fn extend(&mut self, dispatches: &[Dispatch]) {
        let timed = dispatches.iter().filter_map(|dispatch| {
            let start = dispatch.start_ns?;
            Some((dispatch.lane, start, start.checked_add(dispatch.duration_ns?)?))
        });
        let mut timed: Vec<(LaneId, i64, i64)> = timed.collect();
        self.has_untimed |= timed.len() < dispatches.len();
        timed.sort();
        for lane in timed.chunk_by(|a, b| a.0 == b.0) {
            self.lists.push((lane[0].0, PackedList::new(lane.iter().map(|&(_, start, end)| (start, end)), lane[0].1)));
        }
    }

    pub fn activity(&self, run: &Run) -> Vec<Activity> {
        if self.has_untimed {
            return Vec::new();
        }
        let mut by_device: BTreeMap<(Option<DeviceId>, Option<&str>), Vec<&PackedList>> = BTreeMap::new();
        for (lane, list) in &self.lists {
            let lane = run.lanes[lane.index()];
            let host = lane.process.and_then(|process| run.processes[process.index()].host.as_deref());
            by_device.entry((lane.device, host)).or_default().push(list);
        }
        by_device.into_iter().filter_map(|((device, _), lists)| union(device, &lists)).collect()
    }
}

fn union(device: Option<DeviceId>, lists: &[&PackedList]) -> Option<Activity> {
    let mut sources: Vec<_> = lists.iter().map(|list| list.intervals()).collect();
    let mut next: BinaryHeap<_> =
        sources.iter_mut().enumerate().filter_map(|(index, source)| Some(Reverse((source.next()?, index)))).collect();
    let first = next.peek()?.0.0.0;
    let (mut reached, mut busy_ns) = (first, 0_i64);
    while let Some(mut earliest) = next.peek_mut() {
        let Reverse(((start, end), index)) = *earliest;
        if end > reached {
            busy_ns = busy_ns.checked_add(end.checked_sub(start.max(reached))?)?;
            reached = end;
        }
        match sources[index].next() {
            Some(interval) => *earliest = Reverse((interval, index)),
            None => drop(PeekMut::pop(earliest)),
        }
    }
    Some(Activity { device, elapsed_ns: reached.checked_sub(first)?, busy_ns })
}
