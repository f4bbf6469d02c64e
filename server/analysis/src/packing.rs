//! Keeps the events of a large run small while it is imported, and brings them back in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

/// Numbers, each in as few bytes as it needs.
pub(crate) struct PackedNumbers(Box<[u8]>);

impl PackedNumbers {
    pub fn new<const N: usize>(rows: impl ExactSizeIterator<Item = [u64; N]>) -> Self {
        let mut bytes = Vec::with_capacity(3 * N * rows.len());
        for row in rows {
            for mut number in row {
                while number >= 0x80 {
                    bytes.push(number as u8 | 0x80);
                    number >>= 7;
                }
                bytes.push(number as u8);
            }
        }
        Self(bytes.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        let mut bytes = self.0.iter();
        std::iter::from_fn(move || {
            let (mut number, mut shift) = (0, 0);
            loop {
                let byte = *bytes.next()?;
                number |= u64::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    return Some(number);
                }
                shift += 7;
            }
        })
    }
}

/// Joins lists that are each in the order of `key`. Of equal items, that of the earlier list comes first.
///
/// A run's lists are its batches, which hardly overlap. So a list is followed for as long as it leads, where a general
/// merge would go through its heap for every item.
pub(crate) fn merged<T, K: Ord>(
    lists: impl IntoIterator<Item = impl Iterator<Item = T>>,
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = (usize, T)> {
    let mut lists: Vec<_> = lists.into_iter().map(Iterator::peekable).collect();
    let heads = lists.iter_mut().enumerate().filter_map(|(list, items)| Some(Reverse((key(items.peek()?), list))));
    let mut waiting: BinaryHeap<_> = heads.collect();
    let mut leading = waiting.pop().map(|Reverse((_, list))| list);
    std::iter::from_fn(move || {
        let list = leading?;
        let item = lists[list].next()?;
        match (lists[list].peek().map(|next| (key(next), list)), waiting.peek_mut()) {
            (Some(own), Some(mut rival)) if rival.0 < own => leading = Some(std::mem::replace(&mut rival.0, own).1),
            (Some(_), _) => {}
            (None, rival) => leading = rival.map(|rival| PeekMut::pop(rival).0.1),
        }
        Some((list, item))
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::statistics::seeded())]

        #[test]
        fn packed_lists_merge_as_a_stable_sort_would(mut lists in vec(vec(prop_oneof![0..9_u64, any::<u64>()], 0..20), 0..6)) {
            lists.iter_mut().for_each(|list| list.sort_unstable());
            let packed: Vec<_> = lists.iter().map(|list| PackedNumbers::new(list.iter().map(|&one| [one]))).collect();
            let mut sorted: Vec<_> = (0..).zip(lists).flat_map(|(at, list)| list.into_iter().map(move |one| (at, one))).collect();
            sorted.sort_by_key(|(_, number)| *number);
            prop_assert_eq!(merged(packed.iter().map(PackedNumbers::iter), |number| *number).collect::<Vec<_>>(), sorted);
        }
    }
}
