//! Holds a run's events in a few bytes each until the import ends, and gives them back in time order.

use std::cmp::Reverse;

use profboard_model::LaneId;
use profboard_model::timeline::{Event, EventKind};

use crate::packing::{PackedNumbers, merged};

/// Events of one lane and kind from one batch, in time order. Their names are kernel or label ids.
pub(super) struct PackedEvents {
    pub lane: LaneId,
    pub kind: EventKind,
    pub first_ns: i64,
    /// For each event, the time since the start before, the duration and the name.
    numbers: PackedNumbers,
}

/// Of two events that start together, the longer is the outer one.
pub(super) fn time_order(event: &Event) -> (i64, Reverse<i64>) {
    (event.start_ns, Reverse(event.end_ns))
}

impl PackedEvents {
    pub fn new(lane: LaneId, kind: EventKind, events: &mut [Event]) -> Self {
        events.sort_by_key(time_order);
        let first_ns = events.first().map_or(0, |event| event.start_ns);
        let mut previous = first_ns;
        let rows = events.iter().flat_map(|&Event { start_ns, end_ns, name }| {
            [(start_ns - std::mem::replace(&mut previous, start_ns)) as u64, (end_ns - start_ns) as u64, name.into()]
        });
        Self { lane, kind, first_ns, numbers: PackedNumbers::new(rows) }
    }

    /// With times counted from `origin_ns`.
    pub fn events(&self, origin_ns: i64) -> impl Iterator<Item = Event> {
        let (mut numbers, mut start_ns) = (self.numbers.iter(), self.first_ns - origin_ns);
        std::iter::from_fn(move || {
            start_ns += numbers.next()? as i64;
            Some(Event { start_ns, end_ns: start_ns + numbers.next()? as i64, name: numbers.next()? as u32 })
        })
    }
}

/// Joins lists that are each in time order. Every event comes with the place of its list.
pub(super) fn in_time_order(lists: Vec<impl Iterator<Item = Event>>) -> impl Iterator<Item = (usize, Event)> {
    merged(lists, time_order)
}
