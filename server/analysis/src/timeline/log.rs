//! Holds a run's events in a few bytes each until the import ends, and gives them back in time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use profboard_model::LaneId;
use profboard_model::timeline::{Event, EventKind};

/// Events of one lane and kind from one batch, in time order. Their names are kernel or label ids.
pub(super) struct PackedEvents {
    pub lane: LaneId,
    pub kind: EventKind,
    pub first_ns: i64,
    /// For each event, as variable-length numbers: the time since the start before, the duration and the name.
    bytes: Vec<u8>,
}

/// Of two events that start together, the longer is the outer one.
pub(super) fn time_order(event: &Event) -> (i64, Reverse<i64>) {
    (event.start_ns, Reverse(event.end_ns))
}

impl PackedEvents {
    pub fn new(lane: LaneId, kind: EventKind, events: &mut [Event]) -> Self {
        events.sort_by_key(time_order);
        let first_ns = events.first().map_or(0, |event| event.start_ns);
        let (mut bytes, mut previous) = (Vec::with_capacity(8 * events.len()), first_ns);
        for event in events {
            for mut number in [event.start_ns - previous, event.end_ns - event.start_ns, event.name.into()] {
                while number >= 0x80 {
                    bytes.push(number as u8 | 0x80);
                    number >>= 7;
                }
                bytes.push(number as u8);
            }
            previous = event.start_ns;
        }
        bytes.shrink_to_fit();
        Self { lane, kind, first_ns, bytes }
    }

    /// With times counted from `origin_ns`.
    pub fn events(&self, origin_ns: i64) -> impl Iterator<Item = Event> {
        let (mut bytes, mut start_ns) = (self.bytes.iter(), self.first_ns - origin_ns);
        let mut number = move || {
            let (mut number, mut shift) = (0, 0);
            loop {
                let byte = *bytes.next()?;
                number |= i64::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    return Some(number);
                }
                shift += 7;
            }
        };
        std::iter::from_fn(move || {
            start_ns += number()?;
            Some(Event { start_ns, end_ns: start_ns + number()?, name: number()? as u32 })
        })
    }
}

/// Joins lists that are each in time order. Every event comes with the place of its list.
pub(super) fn in_time_order(mut lists: Vec<impl Iterator<Item = Event>>) -> impl Iterator<Item = (usize, Event)> {
    let entry = |list: usize, event: Event| Reverse((time_order(&event), list, event.name));
    let firsts = lists.iter_mut().enumerate().filter_map(|(list, events)| Some(entry(list, events.next()?)));
    let mut next: BinaryHeap<_> = firsts.collect();
    std::iter::from_fn(move || {
        let mut earliest = next.peek_mut()?;
        let Reverse(((start_ns, Reverse(end_ns)), list, name)) = *earliest;
        match lists[list].next() {
            Some(event) => *earliest = entry(list, event),
            None => drop(PeekMut::pop(earliest)),
        }
        Some((list, Event { start_ns, end_ns, name }))
    })
}
