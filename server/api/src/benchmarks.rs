//! Operator benchmarks: a value for each input, implementation and metric.

use serde::{Deserialize, Serialize};

use crate::{Measure, Outcome, format};

/// The `format` of the runs that have benchmarks.
pub const BENCHMARK_FORMAT: &str = "tritonbench";

/// `GET /runs/{id}/benchmarks` lists a page of these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkRow {
    pub operator: String,
    /// `fwd`, `bwd`, `fwd_bwd` or `fwd_no_grad`; null where the file does not say.
    pub mode: Option<String>,
    /// Null in the row that tells of a crash of the whole benchmark.
    pub input: Option<String>,
    /// Also null for a figure that describes the input.
    pub implementation: Option<String>,
    pub metric: Option<String>,
    /// In the metric's own unit: latency is in milliseconds. Null for a failure, and for a metric that holds text.
    pub value: Option<f64>,
    /// Of the value, where it has one that is known.
    pub unit: Option<String>,
    /// `ok`, `failed` or `wrong`.
    pub status: BenchmarkStatus,
    /// Of a latency: how far the furthest sample lies from the median, as a share of it.
    pub spread: Option<f64>,
    /// The message of a failure, or the metric's text.
    pub text: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum BenchmarkStatus {
    #[default]
    Ok,
    /// Timed, but its output differs from the baseline's.
    Wrong,
    Failed,
    /// Absent, as a skip file says that it should be.
    Skipped,
    /// Absent, although another run or another input has it.
    Missing,
}

impl BenchmarkStatus {
    pub const ALL: [Self; 5] = [Self::Ok, Self::Wrong, Self::Failed, Self::Skipped, Self::Missing];

    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "passed",
            Self::Wrong => "wrong",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Missing => "missing",
        }
    }
}

/// The query of `GET /benchmarks`, and of the page `/benchmarks`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct BenchmarkQuery {
    /// The ids of up to eight runs. When absent, the latest run of each GPU.
    pub run: Vec<String>,
    /// The benchmark to show in detail, by its `name`; the first when absent.
    pub benchmark: Option<String>,
    pub metric: Option<String>,
    /// The text of a skip file.
    pub skip: Option<String>,
}

/// `GET /benchmarks`: runs side by side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Benchmarks {
    pub headline: String,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
    pub runs: Vec<BenchmarkRun>,
    /// For each run after the first, what `GET /compare` says of it.
    pub outcomes: Vec<Outcome>,
    /// Of the first run.
    pub project: Option<String>,
    pub benchmarks: Vec<BenchmarkSummary>,
    /// Null where there are no benchmarks.
    pub detail: Option<BenchmarkDetail>,
    pub coverage: Vec<CoverageRow>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkRun {
    pub id: String,
    /// Its GPU where that tells the runs apart, or else its name.
    pub label: String,
}

/// One operator in one mode, with the fastest correct implementation taken at each input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkSummary {
    /// The operator and its mode, as in `layer_norm bwd`.
    pub name: String,
    /// The most direct measure of speed that its runs share.
    pub metric: Option<Measure>,
    /// The inputs that every run with results has one for. Means are over these.
    pub shared_inputs: u64,
    pub inputs: u64,
    /// One for each run; null where it has no correct result.
    pub runs: Vec<Option<BenchmarkBest>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkBest {
    /// The one that is fastest at the most inputs.
    pub implementation: String,
    /// The geometric mean of the best values.
    pub mean: Option<f64>,
    /// Its time over the first run's.
    pub time_ratio: Option<f64>,
    /// The same at the largest shared input alone, where launch costs weigh least. Null unless there are smaller ones.
    pub largest_time_ratio: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkDetail {
    pub name: String,
    /// The `row` of its trend.
    pub key: String,
    pub headline: String,
    pub metric: Measure,
    pub metrics: Vec<Measure>,
    /// Such as `(M, N, K)`.
    pub input_title: Option<String>,
    /// The smallest first.
    pub inputs: Vec<BenchmarkInput>,
    pub implementations: Vec<String>,
    /// For each run, one for each implementation.
    pub series: Vec<Vec<BenchmarkSeries>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkInput {
    pub name: String,
    /// The product of the numbers in its name. Either every input has one, or none.
    pub size: Option<f64>,
    /// Every series that has any correct value has one here, so it counts in the means.
    pub is_shared: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkSeries {
    /// One for each input.
    pub results: Vec<BenchmarkResult>,
    /// Geometric, over the shared inputs.
    pub mean: Option<f64>,
    pub wins: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BenchmarkResult {
    pub status: BenchmarkStatus,
    /// A wrong result has one too, but it never wins and is in no mean.
    pub value: Option<f64>,
    /// Of a latency: how far the furthest sample lies from the median, as a share of it.
    pub spread: Option<f64>,
    pub message: Option<String>,
    /// No correct implementation in its run is better at this input.
    pub is_winner: bool,
    /// Its speed as a share of the winner's. Null for a metric that is not of speed.
    pub share_of_best: Option<f64>,
}

impl BenchmarkResult {
    /// Its value, unless that is of a wrong result.
    pub fn correct_value(&self) -> Option<f64> {
        self.value.filter(|_| self.status == BenchmarkStatus::Ok)
    }

    /// As in `6.62 µs ±9.1%`, `6.62 µs, wrong` or `failed`.
    pub fn text(&self, metric: &Measure) -> String {
        let spread = self.spread.map(|share| format!(" ±{}", format::percent(share))).unwrap_or_default();
        match (self.value.map(|value| metric.format(value) + &spread), self.status) {
            (value, BenchmarkStatus::Ok) => format::or_unknown(value, |value| value),
            (Some(value), status) => format!("{value}, {}", status.word()),
            (None, status) => status.word().to_owned(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct CoverageRow {
    pub benchmark: String,
    /// Null for the row that tells of crashes of the whole benchmark.
    pub implementation: Option<String>,
    /// For each run, the statuses that occur.
    pub runs: Vec<Vec<Coverage>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Coverage {
    pub status: BenchmarkStatus,
    /// How many inputs have it; null for a whole benchmark.
    pub inputs: Option<u64>,
    /// For wrong and failed ones: where, and with what message.
    pub message: Option<String>,
}

/// What a row of a comparison of benchmarks is of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ComparedBenchmark {
    pub name: String,
    pub implementation: String,
    pub input: String,
    /// The one that it is judged by.
    pub metric: Measure,
    /// One for each side: the worst status of its repeats, and the geometric mean of the correct ones.
    pub results: Vec<BenchmarkResult>,
}
