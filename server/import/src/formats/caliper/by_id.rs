//! What a node's id stands for. Caliper counts ids from 0, and every record looks up several.

use rustc_hash::FxHashMap;

/// Ids from here on are hashed, so that one large id cannot claim much memory.
const LISTED: u64 = 1 << 16;

#[derive(Default)]
pub(super) struct ById {
    listed: Vec<Option<u32>>,
    others: FxHashMap<u64, u32>,
}

impl ById {
    #[inline]
    pub fn get(&self, id: u64) -> Option<u32> {
        if id < LISTED { *self.listed.get(id as usize)? } else { self.others.get(&id).copied() }
    }

    pub fn insert(&mut self, id: u64, value: u32) {
        if id < LISTED {
            self.listed.resize(self.listed.len().max(id as usize + 1), None);
            self.listed[id as usize] = Some(value);
        } else {
            self.others.insert(id, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_ids_come_back() {
        let (mut known, ids) = (ById::default(), [LISTED - 1, 3, LISTED, u64::MAX]);
        (0..).zip(ids).for_each(|(value, id)| known.insert(id, value));
        assert_eq!(ids.map(|id| known.get(id)), [0, 1, 2, 3].map(Some));
        assert_eq!([2, LISTED + 1].map(|id| known.get(id)), [None; 2]);
    }
}
