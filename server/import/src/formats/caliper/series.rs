//! Spot's time series: a loop measured in blocks of iterations.

use std::collections::BTreeMap;

use profboard_model::{LoopSeries, RunBuilder};

use super::attribute::Field;
use super::record::{Names, PathId, Record};
use super::sums::Sums;
use super::tree::described;
use super::units::Units;

#[derive(Default)]
pub(super) struct Blocks {
    /// By loop, rank and first iteration.
    sums: BTreeMap<(PathId, Option<u32>, i64), Sums>,
    has_unnumbered: bool,
}

impl Blocks {
    pub fn add(&mut self, names: &Names, record: &Record) {
        match record.whole(Field::Block) {
            Some(block) => {
                self.sums.entry((record.path, record.rank(), block)).or_default().add_record(&names.attributes, record)
            }
            // A loop's summary has no block, and repeats what the blocks say.
            None => self.has_unnumbered = true,
        }
    }

    pub fn sums(&self) -> impl Iterator<Item = &Sums> {
        self.sums.values()
    }

    pub fn finish(&self, builder: &mut RunBuilder, names: &Names, units: &Units, doubts: &mut Vec<String>) {
        if self.has_unnumbered && self.sums.is_empty() {
            doubts.push("the time series numbers no iterations, so it was left out.".to_owned());
        }
        let mut series: BTreeMap<_, Vec<(i64, f64)>> = BTreeMap::new();
        for (&(path, rank, block), sums) in &self.sums {
            for entry in sums.iter().filter(|entry| !names.attributes[entry.attribute].hidden) {
                let points = series.entry((path, entry.attribute, rank)).or_default();
                points.extend(entry.value.is_finite().then_some((block, entry.value)));
            }
        }
        for ((path, attribute, rank), points) in series {
            units.rely_on(attribute);
            let attribute = described(&names.attributes[attribute], units);
            builder.run.series.push(LoopSeries { path: names.path(path), rank, attribute, points });
        }
    }
}
