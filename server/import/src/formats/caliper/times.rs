//! Inclusive and exclusive times of a call tree, from whichever of the two the file has.

use super::CaliperFile;
use super::attribute::{Attribute, AttributeId, Attributes};
use super::metric::{Quantity, Statistic};
use super::sums::Sums;
use super::units::Units;

/// A mean over the ranks that entered a region.
#[derive(Clone, Copy)]
pub(super) struct Amount {
    pub mean: f64,
    ranks: Option<f64>,
}

impl Amount {
    /// Over all ranks. Only totals can be added to or taken from those of other regions.
    fn total(self) -> Option<f64> {
        self.ranks.map(|ranks| self.mean * ranks)
    }
}

/// The attribute that best gives a quantity for one rank.
pub(super) struct Gauge {
    pub attribute: AttributeId,
    /// Of a mean over ranks, the attributes with the sum, the least and the most.
    companions: Option<[Option<AttributeId>; 3]>,
    /// The number of ranks that a total is assumed to add up.
    pub shared_by: u32,
    is_single_rank: bool,
}

impl Gauge {
    pub fn choose(source: &CaliperFile, attributes: &Attributes, quantity: Quantity, inclusive: bool) -> Option<Self> {
        let is_usable = |attribute: &Attribute| {
            let metric = &attribute.metric;
            (metric.quantity, metric.inclusive) == (quantity, inclusive)
                && matches!(metric.statistic, Statistic::Total | Statistic::RankMean)
        };
        // A runtime's own host clock is the one that its device events are on.
        let (id, attribute) =
            attributes.iter().filter(|(_, attribute)| is_usable(attribute)).min_by_key(|(_, known)| {
                (known.metric.statistic != Statistic::RankMean, !known.metric.base.ends_with(".host.duration"))
            })?;
        let metric = &attribute.metric;
        let companion = |statistic| {
            let mut all = attributes.iter().map(|(id, other)| (id, &other.metric));
            all.find(|(_, other)| {
                (&other.base, other.inclusive, other.statistic) == (&metric.base, inclusive, statistic)
            })
            .map(|(id, _)| id)
        };
        let is_mean = metric.statistic == Statistic::RankMean;
        let is_merged = !is_mean && metric.steps > 1 && source.may_merge_ranks;
        Some(Self {
            attribute: id,
            companions: is_mean.then(|| [Statistic::Total, Statistic::RankMin, Statistic::RankMax].map(companion)),
            shared_by: source.globals.world_size().filter(|_| is_merged).unwrap_or(1),
            is_single_rank: source.globals.world_size() == Some(1),
        })
    }

    /// Whether a reading is all that one process spent, and so belongs in a run's totals.
    pub fn is_total(&self) -> bool {
        self.companions.is_none() && self.shared_by == 1
    }

    pub fn read(&self, attributes: &Attributes, units: &Units, sums: &Sums) -> Option<Amount> {
        let entry = sums.entry(self.attribute)?;
        let mean = units.convert(sums, entry) / f64::from(self.shared_by);
        let Some(companions) = self.companions else { return Some(Amount { mean, ranks: Some(1.0) }) };
        let [sum, least, most] = companions.map(|companion| sums.get(companion?));
        let counted = attributes[self.attribute].working_state.and_then(|count| sums.get(count));
        let divided = sum.filter(|_| entry.value > 0.0).map(|sum| (sum / entry.value).round());
        let alone = (self.is_single_rank || (least.is_some() && least == most)).then_some(1.0);
        Some(Amount { mean, ranks: counted.or(divided).or(alone).filter(|ranks| *ranks >= 1.0) })
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Time {
    pub inclusive: Option<Amount>,
    pub exclusive: Option<Amount>,
    below: Option<Below>,
}

/// The inclusive times of a region's children.
#[derive(Clone, Copy)]
struct Below {
    means: f64,
    total: Option<f64>,
    most_ranks: Option<f64>,
    count: f64,
}

impl Time {
    pub fn add_child(&mut self, child: &Self) {
        let Some(child) = child.inclusive else { return };
        let below = self.below.get_or_insert(Below { means: 0.0, total: Some(0.0), most_ranks: Some(1.0), count: 0.0 });
        below.means += child.mean;
        below.total = below.total.zip(child.total()).map(|(a, b)| a + b);
        below.most_ranks = below.most_ranks.zip(child.ranks).map(|(a, b)| a.max(b));
        below.count += 1.0;
    }

    /// Works out the missing one of the two times, once every child has been added. Where the file has exclusive
    /// times, a difference would only be rounding.
    pub fn complete(&mut self, has_exclusive_times: bool) {
        match (self.inclusive, self.exclusive, self.below) {
            (Some(_), Some(_), _) | (None, None, None) => {}
            (Some(only), None, None) | (None, Some(only), None) => {
                (self.inclusive, self.exclusive) = (Some(only), Some(only))
            }
            (None, own, Some(below)) => {
                let ranks = own.map_or(below.most_ranks, |own| own.ranks);
                let children = below.total.zip(ranks).map_or(below.means, |(total, ranks)| total / ranks);
                self.inclusive = Some(Amount { mean: own.map_or(0.0, |own| own.mean) + children, ranks });
            }
            (Some(_), None, Some(_)) if has_exclusive_times => {}
            (Some(whole), None, Some(below)) => {
                let rest = below.total.zip(whole.ranks).map(|(children, ranks)| whole.mean - children / ranks);
                // Each value is rounded to a microsecond or to six digits. Children that pass that ran in parallel.
                let rounding = (below.count + 1.0) * 1e3 + whole.mean * 1e-5;
                let rest = rest.filter(|rest| *rest >= -rounding);
                self.exclusive = rest.map(|rest| Amount { mean: rest.max(0.0), ranks: whole.ranks });
            }
        }
    }
}
