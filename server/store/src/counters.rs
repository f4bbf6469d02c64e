//! Reading counter values.

use std::collections::HashMap;

use profboard_model::{CounterColumn, CounterId, Counters, DispatchIndex};
use rusqlite::params;

use crate::chunks::codec::{Column, add_floats};
use crate::error::{Error, Result};
use crate::{RunReader, tables};

const MAX_REMEMBERED_DISPATCHES: usize = 1 << 22;

/// Decoded lists of dispatches, by their packed form. The counters of one pass share a few.
#[derive(Default)]
pub(crate) struct CountedLists {
    lists: HashMap<Vec<u8>, Counted>,
    dispatches: usize,
}

impl CountedLists {
    fn get(&mut self, packed: &[u8]) -> Result<&Counted> {
        if !self.lists.contains_key(packed) {
            if self.dispatches > MAX_REMEMBERED_DISPATCHES {
                *self = Self::default();
            }
            let counted = Counted::decode(packed)?;
            self.dispatches += counted.dispatches.len();
            self.lists.insert(packed.to_vec(), counted);
        }
        Ok(&self.lists[packed])
    }
}

/// The dispatches of one chunk of a counter.
struct Counted {
    dispatches: Vec<DispatchIndex>,
    /// Each follows the one before, as they nearly always do.
    is_unbroken: bool,
}

impl Counted {
    fn decode(packed: &[u8]) -> Result<Self> {
        let dispatches: Vec<_> =
            Column::decode(packed)?.integers().iter().map(|&at| DispatchIndex(at as u32)).collect();
        let is_unbroken = dispatches.is_sorted_by(|a, b| a.index() + 1 == b.index());
        Ok(Self { dispatches, is_unbroken })
    }

    fn add_values(&self, packed: &[u8], values: &mut Vec<f64>) -> Result<()> {
        let before = values.len();
        add_floats(packed, values)?;
        let is_whole = values.len() - before == self.dispatches.len();
        is_whole.then_some(()).ok_or_else(|| Error::damaged("a counter's values and dispatches differ in number"))
    }

    /// Puts its values in the rows that they have among `wanted`, which rise. `rows` grows as far as is needed.
    fn place(&self, packed: &[u8], wanted: &[DispatchIndex], rows: &mut Vec<f64>) -> Result<()> {
        let Some(first) = self.dispatches.first().filter(|_| self.is_unbroken) else {
            return self.place_scattered(packed, wanted, rows);
        };
        let row_of = |index: usize| wanted.partition_point(|known| known.index() < index);
        let own = row_of(first.index())..row_of(first.index() + self.dispatches.len());
        if own.start == rows.len() && own.len() == self.dispatches.len() {
            self.add_values(packed, rows)?;
        } else if !own.is_empty() {
            let mut values = Vec::new();
            self.add_values(packed, &mut values)?;
            rows.resize(rows.len().max(own.end), f64::NAN);
            own.for_each(|row| rows[row] = values[wanted[row].index() - first.index()]);
        }
        Ok(())
    }

    fn place_scattered(&self, packed: &[u8], wanted: &[DispatchIndex], rows: &mut Vec<f64>) -> Result<()> {
        let mut values = Vec::new();
        self.add_values(packed, &mut values)?;
        rows.resize(wanted.len(), f64::NAN);
        let mut next = 0;
        for (dispatch, value) in self.dispatches.iter().zip(values) {
            // Values nearly always come in order, so the row after the last is tried before any search.
            let follows = |row: usize| wanted.get(row).is_some_and(|known| known < dispatch);
            if follows(next) || next > 0 && !follows(next - 1) {
                next = wanted.partition_point(|known| known < dispatch);
            }
            if wanted.get(next) == Some(dispatch) {
                rows[next] = value;
                next += 1;
            }
        }
        Ok(())
    }
}

impl RunReader {
    /// Every value of one counter, in the importer's order.
    pub fn counter(&self, counter: CounterId) -> Result<CounterColumn> {
        let mut column = CounterColumn { counter, ..CounterColumn::default() };
        self.each_counter_chunk(counter, |counted, packed| {
            column.dispatches.extend_from_slice(&counted.dispatches);
            counted.add_values(packed, &mut column.values)
        })?;
        Ok(column)
    }

    fn each_counter_chunk(
        &self,
        counter: CounterId,
        mut take: impl FnMut(&Counted, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let query =
            "SELECT dispatches, data FROM counter_chunks WHERE dataset = ? AND counter = ? ORDER BY batch, rowid";
        let mut counted = self.counted.borrow_mut();
        tables::select(&self.snapshot, query, params![self.record().dataset, counter.0], |row| {
            let blob = |at| row.get_ref(at)?.as_blob().map_err(Error::damaged);
            take(counted.get(blob(0)?)?, blob(1)?)
        })
    }
}

impl Counters for RunReader {
    type Error = Error;

    fn values(&self, counter: CounterId, dispatches: &[DispatchIndex]) -> Result<Vec<f64>> {
        let mut rows = Vec::with_capacity(dispatches.len());
        self.each_counter_chunk(counter, |counted, packed| counted.place(packed, dispatches, &mut rows))?;
        rows.resize(dispatches.len(), f64::NAN);
        Ok(rows)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::subsequence;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::chunks::codec::{encode_floats, encode_integers};

    /// Chunks that share no dispatch, in any order: unbroken, with gaps, or shuffled.
    fn chunks() -> impl Strategy<Value = Vec<Vec<i64>>> {
        let chunk = |first: i64| {
            let all = Vec::from_iter(first..first + 5);
            prop_oneof![3 => Just(all.clone()), 1 => subsequence(all.clone(), 0..=5), 1 => Just(all).prop_shuffle()]
        };
        let in_order = || Vec::from([0, 5, 10, 15].map(chunk));
        prop_oneof![in_order(), in_order().prop_shuffle()]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn each_wanted_dispatch_gets_its_own_value(
            chunks in chunks(),
            wanted in prop_oneof![Just(Vec::from_iter(0..22)), subsequence(Vec::from_iter(0..22_u32), 0..=22)],
        ) {
            let (indices, mut rows) = (Vec::from_iter(wanted.iter().copied().map(DispatchIndex)), Vec::new());
            for chunk in &chunks {
                let values = encode_floats(&Vec::from_iter(chunk.iter().map(|&at| at as f64 * 3.0)));
                Counted::decode(&encode_integers(chunk)).unwrap().place(&values, &indices, &mut rows).unwrap();
            }
            for (row, &at) in wanted.iter().enumerate() {
                let expected = chunks.concat().contains(&at.into()).then_some(f64::from(at) * 3.0);
                prop_assert_eq!(rows.get(row).copied().filter(|value| !value.is_nan()), expected);
            }
        }
    }

    #[test]
    fn too_few_values_are_damage() {
        let counted = Counted::decode(&encode_integers(&[0, 1, 2])).unwrap();
        assert!(counted.place(&encode_floats(&[1.0]), &[DispatchIndex(2)], &mut Vec::new()).is_err());
    }
}
