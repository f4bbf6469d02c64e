//! Finds the same dispatch in two passes, which are separate executions of the program.

use profboard_model::clean_kernel_name;
use rustc_hash::FxHashMap;

use super::columns::Columns;
use crate::error::Result;
use crate::read::table::Row;

/// What a dispatch is known by. Missing numbers are -1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PairingKey {
    kernel: u32,
    grid: i64,
    id: i64,
}

/// Numbers kernel names without making them kernels of the run, which only the leading pass does.
#[derive(Default)]
pub(super) struct Keys {
    by_spelling: FxHashMap<String, u32>,
    by_name: FxHashMap<String, u32>,
}

impl Keys {
    pub fn of(&mut self, row: &Row, columns: &Columns) -> Result<PairingKey> {
        let spelling = row.text(columns.kernel);
        let kernel = self.by_spelling.get(spelling).copied().unwrap_or_else(|| {
            let next = self.by_name.len() as u32;
            let kernel = *self.by_name.entry(clean_kernel_name(spelling)).or_insert(next);
            self.by_spelling.insert(spelling.to_owned(), kernel);
            kernel
        });
        Ok(PairingKey {
            kernel,
            grid: row.integer(columns.grid)?.unwrap_or(-1),
            id: row.integer(columns.id)?.unwrap_or(-1),
        })
    }
}

/// For each row of `other`, the row of `leading` that is the same dispatch.
pub(super) fn pair(leading: &[PairingKey], other: &[PairingKey]) -> Vec<Option<u32>> {
    let found = |pairs: &[Option<u32>]| pairs.iter().flatten().count();
    let by_ordinal = merge(leading, other, |key| PairingKey { id: 0, ..key });
    if leading.len() == other.len() {
        // Omniperf 1.x could shorten the names in pmc_perf.csv alone.
        let is_renamed = found(&by_ordinal) < leading.len()
            && leading.iter().zip(other).all(|(a, b)| (a.id, a.grid) == (b.id, b.grid));
        return if is_renamed { (0..leading.len() as u32).map(Some).collect() } else { by_ordinal };
    }
    // Where rows were taken out of one table, counting launches would pair the wrong ones.
    let by_id = merge(leading, other, |key| key);
    if found(&by_id) == found(&by_ordinal) { by_id } else { by_ordinal }
}

/// Pairs the nth row of a group on one side with the nth on the other, in the order of their dispatch ids.
fn merge(leading: &[PairingKey], other: &[PairingKey], group: impl Fn(PairingKey) -> PairingKey) -> Vec<Option<u32>> {
    let sorted = |keys: &[PairingKey]| {
        let mut rows: Vec<u32> = (0..keys.len() as u32).collect();
        rows.sort_by_key(|&row| keys[row as usize]);
        rows
    };
    let mut pairs = vec![None; other.len()];
    let mut candidates = sorted(leading).into_iter().peekable();
    for row in sorted(other) {
        let wanted = group(other[row as usize]);
        while candidates.next_if(|&candidate| group(leading[candidate as usize]) < wanted).is_some() {}
        pairs[row as usize] = candidates.next_if(|&candidate| group(leading[candidate as usize]) == wanted);
    }
    pairs
}
