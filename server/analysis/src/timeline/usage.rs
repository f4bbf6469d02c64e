//! Splits a GPU's time into compute, communication, copies and idle.

use profboard_model::timeline::{Event, EventKind, Gap, NameId, Usage};

pub(super) const LONGEST_GAPS: usize = 10;

/// The time covered by intervals that come in the order of their starts.
#[derive(Clone, Copy, Default)]
struct Union {
    reached_ns: i64,
    covered_ns: i64,
}

impl Union {
    #[inline]
    fn add(&mut self, start_ns: i64, end_ns: i64) {
        self.covered_ns += (end_ns - start_ns.max(self.reached_ns)).max(0);
        self.reached_ns = self.reached_ns.max(end_ns);
    }
}

/// `events` are a GPU's kernels and copies in time order. Without `bounds`, the stretch is from the first to the last.
pub(super) fn measure(
    communicating: &[NameId],
    tracks: Vec<usize>,
    events: impl Iterator<Item = (EventKind, Event)>,
    bounds: Option<(i64, i64)>,
) -> Usage {
    let mut events = events.peekable();
    let (from_ns, to_ns) = bounds.unwrap_or((events.peek().map_or(0, |(_, first)| first.start_ns), i64::MAX));
    let [mut compute, mut communication, mut kernels, mut all] = [Union { reached_ns: from_ns, covered_ns: 0 }; 4];
    let (mut gaps, mut before) = (Vec::new(), None::<NameId>);
    for (kind, event) in events.filter(|(_, event)| event.end_ns >= from_ns && event.start_ns <= to_ns) {
        let (start_ns, end_ns) = (event.start_ns.max(from_ns), event.end_ns.min(to_ns));
        keep_if_long(&mut gaps, Gap { start_ns: all.reached_ns, end_ns: start_ns, before, after: Some(event.name) });
        if end_ns >= all.reached_ns {
            before = Some(event.name);
        }
        all.add(start_ns, end_ns);
        if kind == EventKind::Kernel {
            kernels.add(start_ns, end_ns);
            let communicates = communicating.binary_search(&event.name).is_ok();
            if communicates { &mut communication } else { &mut compute }.add(start_ns, end_ns);
        }
    }
    let end_ns = bounds.map_or(all.reached_ns, |(_, to_ns)| to_ns);
    keep_if_long(&mut gaps, Gap { start_ns: all.reached_ns, end_ns, before, after: None });
    let communication_ns = kernels.covered_ns - compute.covered_ns;
    Usage {
        tracks,
        compute_ns: compute.covered_ns,
        communication_ns,
        copy_ns: all.covered_ns - kernels.covered_ns,
        idle_ns: end_ns - from_ns - all.covered_ns,
        hidden_communication_ns: communication.covered_ns - communication_ns,
        gaps,
    }
}

#[inline]
fn keep_if_long(longest: &mut Vec<Gap>, gap: Gap) {
    let length = |gap: &Gap| gap.end_ns - gap.start_ns;
    if length(&gap) > longest.get(LONGEST_GAPS - 1).map_or(0, length) {
        longest.insert(longest.partition_point(|other| length(other) >= length(&gap)), gap);
        longest.truncate(LONGEST_GAPS);
    }
}
