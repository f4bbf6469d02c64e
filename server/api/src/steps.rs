//! A run's elapsed time, and its steps.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::DispatchIds;
use crate::timeline::TimeRange;

/// Why a GPU was idle. Each gap is judged by the launch of the work that ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct IdleCauses {
    /// The host had not begun the launch.
    pub host_late_ns: i64,
    /// The launch had begun, and the work had not.
    pub launching_ns: i64,
    /// The launch was over before the GPU fell idle.
    pub queued_ns: i64,
    /// The files have no launch.
    pub unknown_ns: i64,
}

/// What the average GPU did in a stretch of time. The parts add up to its length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct TimeParts {
    pub compute_ns: i64,
    /// With no compute kernel running.
    pub communication_ns: i64,
    /// With no kernel running.
    pub copy_ns: i64,
    pub idle: IdleCauses,
}

impl TimeParts {
    /// In the order of [`Self::times`].
    pub const TITLES: [&str; 7] = [
        "Compute",
        "Exposed communication",
        "Copies",
        "Idle: host late",
        "Idle: launching",
        "Idle: queued",
        "Idle: unknown",
    ];
    pub const MEANINGS: [&str; 7] = [
        "A compute kernel runs",
        "A communication kernel runs, and no compute kernel",
        "A copy or a fill runs, and no kernel",
        "The host has not begun to launch the next work",
        "The launch has begun, and the work has not",
        "The next work is launched, and waits for its turn or for another stream",
        "The files have no launch call for the next work",
    ];

    pub fn times(&self) -> [i64; 7] {
        let IdleCauses { host_late_ns, launching_ns, queued_ns, unknown_ns } = self.idle;
        [self.compute_ns, self.communication_ns, self.copy_ns, host_late_ns, launching_ns, queued_ns, unknown_ns]
    }

    pub fn total_ns(&self) -> i64 {
        self.times().iter().sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RunTime {
    /// From the first GPU work to the last, or of a Caliper run's root region.
    pub whole_ns: i64,
    pub parts: Option<TimeParts>,
    /// The one that takes the most time comes first. Empty where no steps were found.
    pub classes: Vec<StepClass>,
    /// The few kernels with the most of the compute time of a step of the first class. Empty without steps.
    pub step_kernels: Vec<StepKernel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct StepKernel {
    pub short_name: String,
    pub share: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct StepClass {
    /// `prefill`, `decode`, `mixed` or else `step`.
    pub name: String,
    pub steps: u64,
    /// How many of them the figures rest on.
    pub counted: u64,
    pub median_ns: i64,
    pub p95_ns: i64,
    /// They add up to the median.
    pub parts: TimeParts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct StepQuery {
    /// The class whose steps are listed. The first when absent.
    pub class: Option<String>,
}

/// `GET /runs/{id}/steps`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Steps {
    pub headline: String,
    /// Null where there are no steps.
    pub found_by: Option<StepEvidence>,
    pub classes: Vec<StepClass>,
    /// The steps of one class. Where there are over 200, neighbours are averaged.
    pub items: Vec<StepRow>,
    /// The median of that class's counted steps.
    #[serde(default)]
    pub typical: Option<StepRow>,
    /// Null with fewer than three counted steps.
    pub slowest: Option<SlowestStep>,
    /// How the steps were found, and which were left out.
    pub notes: Vec<String>,
    /// Values for `step_by` that the run has: its ranges, and its commonest kernels.
    pub rules: Vec<StepRuleOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepEvidence {
    Markers,
    Kernels,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct StepRuleOption {
    pub step_by: String,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct StepRow {
    /// Steps count from 1, through all classes. The two differ for an average.
    pub first: u64,
    pub last: u64,
    pub class: String,
    /// Of its range.
    pub name: Option<String>,
    /// Why it is not counted.
    pub left_out: Option<String>,
    pub elapsed_ns: i64,
    pub parts: TimeParts,
    /// On the first selected GPU.
    #[schema(value_type = String)]
    pub range: TimeRange,
}

impl StepRow {
    pub fn title(&self) -> String {
        if self.first == self.last {
            format!("Step {}", self.first)
        } else {
            format!("Steps {} to {}", self.first, self.last)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SlowestStep {
    pub headline: String,
    pub step: StepRow,
    /// The one nearest to the median.
    pub typical: StepRow,
}

/// Some of a run's steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepChoice {
    /// The median step of the class that takes the most time. It makes any table one of a step.
    Typical,
    /// The counted steps of that class.
    Steady,
    /// Those of the class with this name.
    Class(String),
    Numbers(DispatchIds),
}

impl FromStr for StepChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refusal = |_| "write typical, steady, prefill, decode, mixed, or numbers such as 3,10-20".to_owned();
        match text {
            "typical" => Ok(Self::Typical),
            "steady" => Ok(Self::Steady),
            "step" | "prefill" | "decode" | "mixed" => Ok(Self::Class(text.to_owned())),
            numbers => numbers.parse().map(Self::Numbers).map_err(refusal),
        }
    }
}

impl fmt::Display for StepChoice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Typical => out.write_str("typical"),
            Self::Steady => out.write_str("steady"),
            Self::Class(name) => out.write_str(name),
            Self::Numbers(numbers) => numbers.fmt(out),
        }
    }
}

impl Serialize for StepChoice {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
