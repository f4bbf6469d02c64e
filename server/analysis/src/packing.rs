//! Keeps the events of a large run small while it is imported, and brings them back in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

/// Numbers, each in as few bytes as it needs, at seven bits a byte. The zeros at the low end of the first byte count
/// the others, so reading one takes no branch. After a byte of all zeros come 64 plain bits.
pub(crate) struct PackedNumbers(Box<[u8]>);

/// A number is read and written as a whole word, so this many spare bytes follow the last.
const WORD_BYTES: usize = size_of::<u64>();

impl PackedNumbers {
    pub fn new<const N: usize>(rows: impl ExactSizeIterator<Item = [u64; N]>) -> Self {
        let (mut bytes, mut end) = (vec![0; (1 + WORD_BYTES) * (N * rows.len() + 1)], 0);
        for row in rows {
            for number in row {
                let length = (number | 1).ilog2() as usize / 7 + 1;
                let (start, word) =
                    if length > WORD_BYTES { (end + 1, number) } else { (end, (number << 1 | 1) << (length - 1)) };
                bytes[start..][..WORD_BYTES].copy_from_slice(&word.to_le_bytes());
                end += length.min(1 + WORD_BYTES);
            }
        }
        Self(bytes[..end + WORD_BYTES].into())
    }

    pub fn iter(&self) -> Unpacked<'_> {
        Unpacked(&self.0)
    }
}

pub(crate) struct Unpacked<'a>(&'a [u8]);

impl Iterator for Unpacked<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        let bytes: &[u8; 1 + WORD_BYTES] = self.0.first_chunk()?;
        let ([first @ .., _], [_, rest @ ..]) = (bytes, bytes);
        let word = u64::from_le_bytes(*first);
        let length = (word | 1 << 8).trailing_zeros() as usize + 1;
        self.0 = &self.0[length..];
        Some(if length > WORD_BYTES {
            u64::from_le_bytes(*rest)
        } else {
            word << (64 - 8 * length) >> (64 - 7 * length)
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

    /// Ties, the whole range, and every packed length.
    fn number() -> impl Strategy<Value = u64> {
        prop_oneof![0..9_u64, any::<u64>(), (any::<u64>(), 0..64).prop_map(|(number, shift)| number >> shift)]
    }

    proptest! {
        #![proptest_config(crate::statistics::seeded())]

        #[test]
        fn packed_lists_merge_as_a_stable_sort_would(mut lists in vec(vec(number(), 0..20), 0..6)) {
            lists.iter_mut().for_each(|list| list.sort_unstable());
            let packed: Vec<_> = lists.iter().map(|list| PackedNumbers::new(list.iter().map(|&one| [one]))).collect();
            let mut sorted: Vec<_> = (0..).zip(lists).flat_map(|(at, list)| list.into_iter().map(move |one| (at, one))).collect();
            sorted.sort_by_key(|(_, number)| *number);
            prop_assert_eq!(merged(packed.iter().map(PackedNumbers::iter), |number| *number).collect::<Vec<_>>(), sorted);
        }
    }
}
