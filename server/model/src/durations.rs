//! Millions of durations, in little memory.

use crate::{DispatchIndex, LaneId};

const UNKNOWN: u32 = u32::MAX;
/// Four seconds or more.
const LONG: u32 = u32::MAX - 1;

/// Items in order, each with a duration that nearly always takes four bytes.
#[derive(Clone, Debug, Default)]
pub struct DurationList<T> {
    items: Vec<(T, u32)>,
    /// The position and the duration of each that is [`LONG`].
    long: Vec<(usize, i64)>,
}

/// One kernel's dispatches, with just enough to choose among them.
pub type Calls = DurationList<(DispatchIndex, LaneId)>;

impl<T: Copy> DurationList<T> {
    #[inline]
    pub fn push(&mut self, item: T, duration_ns: Option<i64>) {
        let packed = duration_ns.map_or(UNKNOWN, |duration| {
            u32::try_from(duration).ok().filter(|short| *short < LONG).unwrap_or_else(|| {
                self.long.push((self.items.len(), duration));
                LONG
            })
        });
        self.items.push((item, packed));
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.items[..]) + size_of_val(&self.long[..])
    }

    pub fn item(&self, position: usize) -> Option<T> {
        Some(self.items.get(position)?.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (T, Option<i64>)> + Clone {
        self.items.iter().enumerate().map(|(position, &(item, packed))| match packed {
            UNKNOWN => (item, None),
            LONG => (item, Some(self.long[self.long.partition_point(|(other, _)| *other < position)].1)),
            short => (item, Some(short.into())),
        })
    }
}

impl<T: Copy + Default> FromIterator<(T, Option<i64>)> for DurationList<T> {
    fn from_iter<I: IntoIterator<Item = (T, Option<i64>)>>(items: I) -> Self {
        let mut list = Self::default();
        items.into_iter().for_each(|(item, duration_ns)| list.push(item, duration_ns));
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_and_unknown_durations_come_back() {
        let edges = [LONG - 1, LONG, UNKNOWN].map(|edge| Some(i64::from(edge)));
        let items: Vec<_> = (0..).zip([Some(i64::MAX), None, Some(0)].into_iter().chain(edges)).collect();
        assert_eq!(items.iter().copied().collect::<DurationList<u8>>().iter().collect::<Vec<_>>(), items);
    }
}
