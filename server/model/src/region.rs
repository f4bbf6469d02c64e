//! Call trees.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What one rank, or all ranks together, measured at one place in a call tree. A run has one per path and rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// From the root. Empty for the time outside every region, which is not the total.
    pub path: Vec<String>,
    pub rank: Option<u32>,
    /// The source's own attributes and values, as written.
    pub values: BTreeMap<String, f64>,
    /// Elapsed time for one rank. Where the source has only statistics over ranks, their mean.
    pub host: RegionTime,
    pub gpu: RegionTime,
    pub visits: Option<u64>,
    /// How often a benchmark repeated the work within the region's time.
    pub repetitions: Option<f64>,
    pub bytes_per_repetition: Option<f64>,
    pub flops_per_repetition: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegionTime {
    pub inclusive_ns: Option<i64>,
    pub exclusive_ns: Option<i64>,
}

/// Describes a key of [`Region::values`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegionAttribute {
    pub name: String,
    pub alias: Option<String>,
    pub unit: Option<String>,
    /// For a time, what a value is multiplied by to give nanoseconds.
    pub ns_per_unit: Option<f64>,
    /// Whether a value already covers the regions below.
    pub inclusive: bool,
    /// Whether values of different regions or ranks can be added.
    pub additive: bool,
}

/// One measurement of a loop, taken in blocks of iterations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoopSeries {
    pub path: Vec<String>,
    pub rank: Option<u32>,
    pub attribute: RegionAttribute,
    /// Each block's first iteration and its value as written, in order.
    pub points: Vec<(i64, f64)>,
}
