//! Kernels' arithmetic rates against the limits of their GPU.

use serde::{Deserialize, Serialize};

/// The query of `GET /roofline`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct RooflineQuery {
    /// One to eight runs. Arrows start at the first.
    pub run: Vec<String>,
    /// Only this kernel of the first run, by its key, and its matches in the others.
    #[param(ignore)]
    pub kernel: Option<String>,
    /// Whose bytes count: `HBM` (the default), `L2`, `L1` or `LDS`.
    pub level: Option<String>,
    /// Whose operations count, such as `FP32` or `MFMA_F16`. All together, when absent.
    pub precision: Option<String>,
    #[serde(flatten)]
    #[param(ignore, value_type = String)]
    pub selection: crate::Selection,
    /// The selection applies to every run, and not only to the first.
    pub narrow_all: bool,
}

/// `GET /roofline`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Roofline {
    pub headline: String,
    /// One for each kind of GPU in each run.
    pub gpus: Vec<RooflineGpu>,
    /// Values and titles of the query's `level` that have something to show.
    pub levels: Vec<(String, String)>,
    /// The same for `precision`.
    pub precisions: Vec<(String, String)>,
    /// The title of the level shown.
    pub level: String,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RooflineGpu {
    pub run: String,
    pub label: String,
    /// Of the level shown, in GB/s.
    pub bandwidth: Option<Ceiling>,
    /// Of the precisions that the kernels mostly use, in GFLOP/s.
    pub compute: Vec<Ceiling>,
    /// Largest total first.
    pub points: Vec<RooflinePoint>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Ceiling {
    pub name: String,
    pub value: f64,
    pub origin: CeilingOrigin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CeilingOrigin {
    /// By benchmarks that came with the run.
    Measured,
    /// By the device catalogue.
    #[default]
    Rated,
    /// Worked out from the run's device facts.
    Facts,
}

impl CeilingOrigin {
    pub fn words(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Rated => "rated",
            Self::Facts => "rated by device facts",
        }
    }
}

/// A kernel's sums, divided.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RooflinePoint {
    pub key: String,
    pub kernel: String,
    pub short_name: String,
    pub total_ns: Option<i64>,
    /// Of the kernel time on this GPU.
    pub share: Option<f64>,
    pub gflops: f64,
    /// Operations for each byte.
    pub intensity: f64,
    pub gb_per_s: f64,
    /// The precision of most of its operations.
    pub precision: Option<String>,
    /// How near it is to the roof above it, from 0 to 1.
    pub of_roof: Option<f64>,
    /// The name of that roof.
    pub roof: Option<String>,
    /// Whether that roof is measured or rated.
    pub roof_origin: Option<CeilingOrigin>,
    /// The place of the same kernel among the first GPU's points.
    pub baseline: Option<u32>,
}

impl RooflinePoint {
    /// Such as `Memory, measured`.
    pub fn roof_in_words(&self) -> Option<String> {
        Some(format!("{}, {}", self.roof.as_ref()?, self.roof_origin?.words()))
    }
}
