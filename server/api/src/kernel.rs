//! Kernels, their dispatches and their counters.

use serde::{Deserialize, Serialize};

/// `GET /runs/{id}/kernels` lists a page of these, largest total first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Kernel {
    /// A hash of the name: the same in every run, and what links use.
    pub key: String,
    pub name: String,
    /// Short, and yet unlike that of any other kernel in the run.
    pub short_name: String,
    pub source_names: Vec<String>,
    /// Of the run's kernel time, from 0 to 1.
    pub share: Option<f64>,
    /// Calls on different models of GPU have no common mean or quantiles, so then only calls and total are given.
    #[serde(flatten)]
    pub durations: Durations,
    /// Only in a run on several models of GPU.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_model: Vec<ModelDurations>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ModelDurations {
    pub arch: Option<String>,
    pub product: Option<String>,
    #[serde(flatten)]
    pub durations: Durations,
}

/// Quantiles are exact, with linear interpolation between neighbours.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Durations {
    pub calls: Option<u64>,
    pub total_ns: Option<i64>,
    pub mean_ns: Option<i64>,
    pub min_ns: Option<i64>,
    pub median_ns: Option<i64>,
    pub p95_ns: Option<i64>,
    pub max_ns: Option<i64>,
}

/// `GET /runs/{id}/counters` lists a page of these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CounterTotal {
    pub kernel: String,
    pub kernel_key: String,
    pub counter: String,
    pub unit: Option<String>,
    pub dispatches: Option<u64>,
    /// Null for a counter that cannot be added over dispatches, or whose values were lost for some.
    pub sum: Option<f64>,
    pub mean: Option<f64>,
}

/// `GET /runs/{id}/kernels/{key}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct KernelDetail {
    pub kernel: Kernel,
    pub headline: String,
    /// Largest total first. The query's `limit` shortens it.
    pub shapes: Vec<Breakdown>,
    #[serde(default)]
    pub total_shapes: u64,
    pub devices: Vec<Breakdown>,
    pub ranks: Vec<Breakdown>,
    pub resources: Vec<ResourceUse>,
    pub counters: Vec<CounterTotal>,
    /// How many of its dispatches are listed singly.
    pub listed_dispatches: u64,
    /// Whether it has [`crate::Hotspots`].
    pub has_pc_samples: bool,
    pub histogram: Vec<Bin>,
    /// Duration over dispatch order.
    pub sequence: Vec<Bucket>,
}

/// Some of a kernel's dispatches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Breakdown {
    pub label: String,
    /// Where they are those of one launch shape.
    pub shape: Option<Shape>,
    #[serde(flatten)]
    pub durations: Durations,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Shape {
    /// In work-items.
    pub grid: Option<[u64; 3]>,
    pub workgroup: Option<[u64; 3]>,
    pub workgroups: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ResourceUse {
    pub calls: Option<u64>,
    pub vgprs: Option<u32>,
    pub accum_vgprs: Option<u32>,
    pub sgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
}

/// Dispatches that took from `from_ns` up to `to_ns`. Over a wide range, bins grow by a constant factor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Bin {
    pub from_ns: f64,
    pub to_ns: f64,
    pub count: u64,
}

/// Consecutive dispatches of a kernel, numbered from 1. In a short series each has a bucket of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Bucket {
    pub first: u64,
    pub last: u64,
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

/// The query of `GET /runs/{id}/kernels/{key}/dispatches`, which lists a page of [`Dispatch`]es.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct DispatchQuery {
    #[param(inline)]
    pub sort: DispatchOrder,
    /// 100 when absent.
    pub limit: Option<u64>,
    pub offset: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DispatchOrder {
    #[default]
    First,
    Slowest,
    Fastest,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Dispatch {
    /// Its place among the kernel's dispatches, from 1.
    pub number: u64,
    /// The profiler's own dispatch id.
    pub source_id: Option<i64>,
    /// On the clock of its host; null where passes were replayed.
    pub start_ns: Option<i64>,
    pub duration_ns: Option<i64>,
    /// Its place on the timeline, as `FROM-TO`. Null where it has none.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub range: Option<crate::timeline::TimeRange>,
    pub shape: Shape,
    pub device: Option<String>,
    pub queue: Option<i64>,
    pub rank: Option<u32>,
}

/// The query of `GET /runs/{id}/kernels/{key}/counter`, which answers with the counter's [`Bucket`]s.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct CounterQuery {
    pub name: String,
}
