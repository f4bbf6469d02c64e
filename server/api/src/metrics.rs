//! Metrics derived from hardware counters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Bucket;

/// What counts are divided by. Ratios and rates are the same under each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Norm {
    #[default]
    PerKernel,
    PerWave,
    PerCycle,
    PerSecond,
}

impl Norm {
    pub const ALL: [Self; 4] = [Self::PerKernel, Self::PerWave, Self::PerCycle, Self::PerSecond];

    pub fn name(self) -> &'static str {
        match self {
            Self::PerKernel => "per_kernel",
            Self::PerWave => "per_wave",
            Self::PerCycle => "per_cycle",
            Self::PerSecond => "per_second",
        }
    }
}

/// For `GET /runs/{id}/metrics` and `GET /runs/{id}/metrics/series`, beside a selection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct MetricQuery {
    #[param(inline)]
    pub norm: Norm,
    /// Panels, tables or metrics by id (`17`, `17.2`, `17.2.read-bw`) or panels by part of their name, with commas between.
    pub panel: Option<String>,
    /// Words that must all occur in a metric's name, table, meaning or formula.
    pub search: Option<String>,
    /// A formula of the user's, which is then the only metric.
    pub formula: Option<String>,
}

/// `GET /runs/{id}/metrics`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Metrics {
    /// In the catalogue's order, and once for each of `gpus`.
    pub items: Vec<Metric>,
    pub total: u64,
    pub gpus: Vec<MetricGpu>,
    /// Ids and names of all the panels that these GPUs have.
    pub panels: Vec<(String, String)>,
}

/// What is wrong with a formula.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FormulaFault {
    /// Counted from 1.
    pub character: usize,
    pub cause: String,
}

/// The GPUs of one kind in a selection. Different kinds are never averaged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MetricGpu {
    pub label: String,
    pub arch: Option<String>,
    /// Indexes in the run's list of devices.
    pub devices: Vec<u32>,
    pub facts: BTreeMap<String, f64>,
    pub dispatches: Option<u64>,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Metric {
    /// Such as `17.2.read-bw`: the same on every architecture.
    pub id: String,
    pub panel: String,
    pub table: String,
    pub name: String,
    pub unit: String,
    pub meaning: String,
    /// The label of its [`MetricGpu`].
    pub gpu: String,
    /// For how many of the selected dispatches it is known. Null for a metric of channels.
    pub dispatches: Option<u64>,
    /// Over the dispatches for which it is known.
    pub mean: Option<f64>,
    /// Each dispatch weighted by its duration.
    pub weighted_mean: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Rated, and never measured: the same as the rated peak of rooflines and findings.
    pub peak: Option<f64>,
    /// The time-weighted mean, or else the plain one, over the peak.
    pub of_peak: Option<f64>,
    /// For a metric of L2 channels, each one's mean. The figures above are then over these.
    pub channels: Vec<Option<f64>>,
    pub formula: String,
    pub inputs: Vec<MetricInput>,
    /// The missing counters and device facts that leave it unknown.
    pub lacks: Vec<String>,
    /// A command that records the counters it needs.
    pub collect: Option<String>,
    /// Why no conclusion should rest on this value.
    pub doubt: Option<String>,
}

impl Metric {
    /// The figure to lead with: the time-weighted mean, or the plain one where durations are unknown.
    pub fn value(&self) -> Option<f64> {
        self.weighted_mean.or(self.mean)
    }

    /// The id of its table, such as `17.2`.
    pub fn table_id(&self) -> &str {
        self.id.rsplit_once('.').map_or("", |(table, _)| table)
    }
}

/// A term, counter or fact that a formula uses, directly or through a term.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MetricInput {
    pub name: String,
    /// A term's own formula.
    pub formula: Option<String>,
    pub mean: Option<f64>,
}

/// `GET /runs/{id}/metrics/series` lists one of these for each kind of GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MetricSeries {
    pub metric: Metric,
    /// The value over the selected dispatches, in order. Empty for totals, and for a metric of channels.
    pub sequence: Vec<Bucket>,
}

/// For `GET /compare/metrics`, beside the comparison's own query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ComparedMetricQuery {
    /// The key of a row of the comparison. Whole runs, when absent.
    pub row: Option<String>,
    #[param(inline)]
    pub norm: Norm,
    /// As for one run's metrics.
    pub panel: Option<String>,
    pub search: Option<String>,
}

/// `GET /compare/metrics`. All of it is empty where no run has counters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ComparedMetrics {
    /// The sides' letters. A side on several kinds of GPU has a column for each.
    pub columns: Vec<String>,
    pub items: Vec<ComparedMetric>,
    pub panels: Vec<(String, String)>,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ComparedMetric {
    pub id: String,
    pub table: String,
    pub name: String,
    pub unit: String,
    pub meaning: String,
    /// One for each column.
    pub cells: Vec<MetricCell>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct MetricCell {
    /// Time-weighted, and the mean over repeats.
    pub value: Option<f64>,
    /// Less the first column's. Null where either is unknown or doubtful.
    pub difference: Option<f64>,
    /// Over the first column's; also null where that is zero.
    pub ratio: Option<f64>,
    pub doubt: Option<String>,
}
