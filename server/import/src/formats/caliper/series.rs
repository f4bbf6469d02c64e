//! Time series: a loop measured in blocks of iterations.

use std::collections::BTreeMap;

use profboard_model::{Cause, LoopSeries, RunBuilder};

use super::record::{Names, PathId, Record};
use super::sums::Sums;
use super::tree::described;
use super::units::Units;

/// A run is read whole for every page, so its series must stay small.
const MAX_BLOCKS: usize = 20_000;

#[derive(Default)]
pub(super) struct Blocks {
    /// By loop, rank and first iteration.
    sums: BTreeMap<(PathId, Option<u32>, i64), Sums>,
    is_full: bool,
}

impl Blocks {
    /// A record that names no `first_iteration` is passed over.
    pub fn add(&mut self, names: &Names, record: &Record, rank: Option<u32>, first_iteration: Option<i64>) {
        let Some(block) = first_iteration.map(|first| (record.path, rank, first)) else { return };
        if self.sums.len() < MAX_BLOCKS || self.sums.contains_key(&block) {
            self.sums.entry(block).or_default().add_record(&names.attributes, record);
        } else {
            self.is_full = true;
        }
    }

    pub fn sums(&self) -> impl Iterator<Item = &Sums> {
        self.sums.values()
    }

    pub fn finish(&self, builder: &mut RunBuilder, names: &Names, units: &Units, doubts: &mut Vec<Cause>) {
        if self.is_full {
            doubts.push(Cause::ShortenedSeries { blocks: MAX_BLOCKS });
        }
        let mut series: BTreeMap<_, Vec<(i64, f64)>> = BTreeMap::new();
        for (&(path, rank, block), sums) in &self.sums {
            for entry in sums.iter().filter(|entry| !names.attributes[entry.attribute].hidden) {
                let points = series.entry((path, entry.attribute, rank)).or_default();
                // Every record of a block states the block's length.
                let is_length = names.attributes[entry.attribute].name == "loop.iterations";
                let value = if is_length { entry.value / entry.weight } else { entry.value };
                points.extend(value.is_finite().then_some((block, value)));
            }
        }
        for ((path, attribute, rank), points) in series {
            units.rely_on(attribute);
            let attribute = described(&names.attributes[attribute], units);
            builder.run.series.push(LoopSeries { path: names.path(path), rank, attribute, points });
        }
    }
}
