//! Metrics derived from hardware counters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Bucket;

/// What counts are divided by. Ratios and rates are the same under each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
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

/// For `GET /runs/{id}/metrics` and `GET /runs/{id}/metrics/series`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct MetricQuery {
    /// A kernel's key, its name, or a part of the name that no other has. All kernels, when absent.
    pub kernel: Option<String>,
    /// The profiler's dispatch ids, such as `3,10-20`.
    pub dispatch: Option<String>,
    /// A device's index in the run.
    pub device: Option<u32>,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub norm: Norm,
    /// Panels, tables or metrics by id (`17`, `17.2`, `17.2.read-bw`) or panels by part of their name, with commas between.
    pub panel: Option<String>,
    /// A formula of the user's, which is then the only metric.
    pub formula: Option<String>,
}

/// `GET /runs/{id}/metrics`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Metrics {
    /// In the catalogue's order, and once for each of `gpus`.
    pub items: Vec<Metric>,
    pub total: u64,
    pub gpus: Vec<MetricGpu>,
}

/// The GPUs of one kind in a selection. Different kinds are never averaged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricGpu {
    pub label: String,
    pub arch: Option<String>,
    /// Indexes in the run's list of devices.
    pub devices: Vec<u32>,
    pub facts: BTreeMap<String, f64>,
    pub dispatches: Option<u64>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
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
    pub peak: Option<f64>,
    /// For a metric of L2 channels, each one's mean. The figures above are then over these.
    pub channels: Vec<Option<f64>>,
    pub formula: String,
    pub inputs: Vec<MetricInput>,
    /// The counters and device facts for want of which it is unknown.
    pub lacks: Vec<String>,
    /// A command that records the counters it needs.
    pub collect: Option<String>,
    /// Why no conclusion should rest on this value.
    pub doubt: Option<String>,
}

/// A term, counter or fact that a formula uses, directly or through a term.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricInput {
    pub name: String,
    /// A term's own formula.
    pub formula: Option<String>,
    pub mean: Option<f64>,
}

/// `GET /runs/{id}/metrics/series` lists one of these for each kind of GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricSeries {
    pub metric: Metric,
    /// The value over the selected dispatches, in order. Empty for totals, and for a metric of channels.
    pub sequence: Vec<Bucket>,
}
