//! A map for the millions of nearly consecutive ids in a trace, at little more than the size of its values.

use rustc_hash::FxHashMap;

const PAGE: i64 = 16;

/// An id, and the process within which it is unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub scope: i64,
    pub id: i64,
}

impl Key {
    pub fn new(id: i64) -> Self {
        Self { scope: 0, id }
    }

    fn page_and_slot(self) -> (Self, usize) {
        (Self { id: self.id.div_euclid(PAGE), ..self }, self.id.rem_euclid(PAGE) as usize)
    }
}

/// An absent key has the default value.
#[derive(Default)]
pub(super) struct IdMap<T>(FxHashMap<Key, Box<[T; PAGE as usize]>>);

impl<T: Copy + Default> IdMap<T> {
    pub fn get(&self, key: Key) -> T {
        let (page, slot) = key.page_and_slot();
        self.0.get(&page).map(|page| page[slot]).unwrap_or_default()
    }

    pub fn slot(&mut self, key: Key) -> &mut T {
        let (page, slot) = key.page_and_slot();
        &mut self.0.entry(page).or_default()[slot]
    }
}
